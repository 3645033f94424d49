//! A fast, exact discrete-event simulator of Kubernetes clusters.

mod api;
mod autoscalers;
pub mod cli;
mod cluster;
mod controllers;
mod engine;
pub mod input;
mod model;
pub mod outcome;
mod pools;
pub mod report;
mod scheduler;
pub mod study;
mod time;
mod timeline;
mod view;

pub use engine::{RunOptions, Simulation};
pub use model::Labels;
pub use model::plugin::{FilterPlugin, NodeView, Plugins, PodView, ScorePlugin};
pub use model::scenario::{Params, Scenario};
pub use scheduler::{Tuning, Vectors};
pub use time::{Span, Time};
