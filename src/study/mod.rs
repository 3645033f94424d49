//! Questions that take many runs, and their statistics.

mod design;
mod drill;
mod figure;
mod fit;
mod loss;
mod packed;
mod results;
mod run;
mod statistics;
mod tally;

pub use design::Shard;
pub use drill::Drills;
pub use figure::{Figure, Group};
pub use fit::fit;
pub use results::{FailureCount, Figures, Point, SweepReport};
pub use run::{Failure, Run};
pub use statistics::{Estimate, Statistics};
