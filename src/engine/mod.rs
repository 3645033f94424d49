//! The loop that runs a Scenario, and the recorder that watches it.

mod explain;
mod inspect;
mod recorder;
mod simulation;
mod tick;

pub use simulation::{RunOptions, Simulation};
