//! The charts and `report.html` of the commands that make many runs.

mod drill;
mod grid;
mod plan;
mod sweep;
mod sweep_charts;

pub use drill::write_drill_report;
pub use plan::write_plan_report;
pub(super) use sweep::sweep_verdict;
pub use sweep::write_sweep_report;
pub(super) use sweep_charts::{label_of, unit_of};

type OrderedSet<T> = indexmap::IndexSet<T, rustc_hash::FxBuildHasher>;
type OrderedMap<K, V> = indexmap::IndexMap<K, V, rustc_hash::FxBuildHasher>;
