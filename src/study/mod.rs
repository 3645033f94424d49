//! Questions that take many runs, and their statistics.
//!
//! [`Sweep`] says how likely an outcome is, [`Plan`] finds the cheapest cluster that passes,
//! [`Drills`] takes away each node and zone in turn, and [`fit()`] counts the replicas that still
//! fit. They run on rayon's current pool, and give the same result on any number of threads.

mod axis;
mod design;
mod drill;
mod error;
mod figure;
mod fit;
mod grid;
mod loss;
mod packed;
mod plan;
mod results;
mod run;
mod shards;
mod statistics;
mod sweep;
mod tally;

pub use drill::Drills;
pub use error::StudyError;
pub use figure::{Figure, Group};
pub use fit::fit;
pub use plan::{Candidate, Measure, Plan, PlanReport, Survive};
pub use results::{FailureCount, Figures, Point, SweepReport};
pub use run::{Failure, Run};
pub use shards::merge;
pub use statistics::{Estimate, Statistics};
pub use sweep::Sweep;

pub(crate) use axis::Axis;
pub(crate) use design::Shard;
pub(crate) use grid::check_pass_rate;
pub(crate) use run::Picker;
pub(crate) use shards::{Journal, Part};
pub(crate) use sweep::CheckedSweep;
