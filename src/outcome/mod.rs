//! What a run found, as plain data. Nothing here knows how a run works or how it is shown.

mod drill;
mod ending;
mod explanation;
mod history;
mod judge;
mod metrics;
mod series;
mod summary;

pub use drill::{Cause, DrillKind, DrillReport, Finding, FitReport, Problem};
pub(crate) use ending::without_preemption;
pub use ending::{Ending, NodeCondition, NodeEnding, PendingGroup};
pub use explanation::{Explanation, NodeDetail, NodeVerdict, Remedy, Victims};
pub use history::{
    ClusterSample, Event, History, NodeIndex, NodeLoad, NodeRecord, PodEnd, PodIndex, PodRecord,
    Subject, WorkloadIndex, WorkloadRecord, WorkloadSample,
};
pub use judge::ExpectationResult;
pub use metrics::{Metrics, ResourceSummary, WorkloadSummary};
pub use series::{Sample, Series};
pub use summary::{
    AutoscalerReport, Availability, CommandRecord, KeptNode, Named, PoolSummary, Summary,
    UpgradeReport,
};

/// Everything that is known of a finished run.
#[derive(Clone, Debug, Default)]
pub struct Outcome {
    /// The figures and the verdict: `summary.json`.
    pub summary: Summary,
    /// How the cluster looked at the end.
    pub ending: Ending,
    /// How it got there, if that was recorded.
    pub history: Option<History>,
}
