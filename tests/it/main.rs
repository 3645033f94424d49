//! The tests that go through the command line or the library, as one binary.

mod decisions;
mod random_clusters;
mod scheduler_invariants;
mod input;
mod support;
