//! The tests that go through the command line or the library, as one binary.

mod admission;
mod autoscaling;
mod claims;
mod controllers;
mod draw;
mod drill;
mod dumps;
mod examples;
mod first_use;
mod fit;
mod get;
mod input;
mod manual;
mod metrics;
mod objects;
mod output;
mod plan;
mod quota;
mod scheduler;
mod shards;
mod stories;
mod support;
mod sweep;
mod timeline;
mod written;
