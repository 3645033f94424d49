//! A fast, exact discrete-event simulator of Kubernetes clusters.
//!
//! Read some YAML, make a [`Scenario`] of it, and run that as a [`Simulation`]:
//!
//! ```
//! use std::sync::Arc;
//!
//! use podsim::input::{Inputs, Options};
//! use podsim::{Params, RunOptions, Simulation};
//!
//! let yaml = "
//! apiVersion: podsim/v1
//! kind: Scenario
//! metadata: {name: too-many}
//! spec:
//!   nodePools: [{name: node, count: 2, allocatable: {cpu: 4, memory: 16Gi}}]
//!   arrivals: [{name: web, count: 10, requests: {cpu: 1}}]
//! ";
//! let scenario = Inputs::from_text(yaml, &Options::default())?.scenario(&Params::new())?;
//! let mut simulation = Simulation::new(Arc::new(scenario), &RunOptions::default())?;
//! simulation.run();
//!
//! // Eight cores hold eight of the ten pods.
//! assert_eq!(simulation.summary().metrics.pending_final, 2);
//! assert!(simulation.look("get pods")?.contains("Pending"));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! | to | see |
//! |---|---|
//! | Read files or text | [`input`] |
//! | Run, step to a time, look inside, or explain a pod | [`Simulation`] |
//! | Read the results | [`outcome`] |
//! | Run many seeds, size a cluster, or drill it | [`study`] |
//! | Add a scheduler plugin | [`FilterPlugin`], [`ScorePlugin`], [`Plugins`] |
//! | Have every podsim command in your own program | [`cli::main_with`] |
//!
//! The same input and seed give the same result on any machine and any number of threads.

#![forbid(unsafe_code)]
#![warn(missing_docs, unnameable_types)]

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
mod report;
mod scheduler;
pub mod study;
mod time;
mod timeline;
mod view;

pub use engine::{RunOptions, Simulation, SimulationError};
pub use model::plugin::{FilterPlugin, NodeView, Plugins, PodView, ScorePlugin};
pub use model::scenario::{Params, Scenario};
pub use model::{Labels, Map, Text};
pub use scheduler::{Tuning, Vectors};
pub use time::{Span, Time};
