//! The tests that go through the command line or the library, as one binary.

mod admission;
mod autoscaling;
mod claims;
mod drill;
mod controllers;
mod decisions;
mod draw;
mod dumps;
mod examples;
mod fit;
mod get;
mod input;
mod metrics;
mod objects;
mod output;
mod quota;
mod scheduler;
mod support;
mod random_clusters;
mod scheduler_invariants;
mod stories;
mod timeline;
mod written;
