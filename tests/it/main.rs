//! The tests that go through the command line or the library, as one binary.

mod admission;
mod autoscaling;
mod claims;
mod drill;
mod dumps;
mod examples;
mod fit;
mod get;
mod input;
mod objects;
mod quota;
mod scheduler;
mod support;
mod timeline;
mod metrics;
mod output;
mod support;
mod written;
