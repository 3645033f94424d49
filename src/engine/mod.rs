//! The loop that runs a Scenario, and the recorder that watches it.

mod error;
mod explain;
mod inspect;
mod recorder;
mod simulation;
mod tick;

pub use error::SimulationError;
pub use simulation::{RunOptions, Simulation};
