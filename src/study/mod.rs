//! Questions that take many runs, and their statistics.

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

pub use axis::Axis;
pub use design::Shard;
pub use drill::Drills;
pub use error::StudyError;
pub use figure::{Figure, Group};
pub use fit::fit;
pub use grid::check_pass_rate;
pub use plan::{Candidate, Measure, Plan, PlanReport, Survive};
pub use results::{FailureCount, Figures, Point, SweepReport};
pub use run::{Failure, Picker, Run};
pub use shards::{Journal, Part, merge};
pub use statistics::{Estimate, Statistics};
pub use sweep::{CheckedSweep, Sweep};
