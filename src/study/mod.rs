//! Questions that take many runs, and their statistics.

mod design;
mod figure;
mod packed;
mod results;
mod run;
mod statistics;
mod tally;

pub use design::Shard;
pub use figure::{Figure, Group};
pub use results::{FailureCount, Figures, Point, SweepReport};
pub use run::{Failure, Run};
pub use statistics::{Estimate, Statistics};
