//! The figures of a run and of each workload, by field and by the name that users write.

use serde::{Deserialize, Serialize};

use crate::model::Text;

/// A metric's value as a number; `None` where it is unknown.
trait Figure {
    fn figure(self) -> Option<f64>;
}

impl Figure for u64 {
    fn figure(self) -> Option<f64> {
        Some(self as f64)
    }
}

impl Figure for f64 {
    fn figure(self) -> Option<f64> {
        Some(self)
    }
}

impl Figure for Option<f64> {
    fn figure(self) -> Option<f64> {
        self
    }
}

/// Declares a struct of figures together with their names, so that the two cannot drift apart.
macro_rules! figures {
    (
        $(#[$doc:meta])*
        $name:ident { $($(#[$other_doc:meta])* $other:ident: $other_type:ty,)* }
        $($(#[$field_doc:meta])* $key:literal => $field:ident: $type:ty,)*
    ) => {
        $(#[$doc])*
        #[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
        pub struct $name {
            $($(#[$other_doc])* pub $other: $other_type,)*
            $($(#[$field_doc])* #[serde(rename = $key)] pub $field: $type,)*
        }

        impl $name {
            /// The names of the figures, as in `summary.json`.
            pub const NAMES: &[&str] = &[$($key),*];

            /// The figures in the order of `NAMES`; `None` where one is unknown.
            pub fn values(&self) -> [Option<f64>; Self::NAMES.len()] {
                [$(self.$field.figure()),*]
            }

            /// The figure called `name`, if there is one and it is known.
            pub fn get(&self, name: &str) -> Option<f64> {
                match name {
                    $($key => self.$field.figure(),)*
                    _ => None,
                }
            }
        }
    };
}

figures! {
    /// The figures of a whole run.
    Metrics {}
    /// With those that came in the input.
    "podsCreated" => pods_created: u64,
    /// Bindings that the scheduler made.
    "podsScheduled" => pods_scheduled: u64,
    /// Pods that reached the phase Succeeded during the run.
    "podsCompleted" => pods_completed: u64,
    /// Pods without a node at the end.
    "pendingFinal" => pending_final: u64,
    /// The most pods without a node at the end of a tick.
    "pendingPeak" => pending_peak: u64,
    /// From creation to binding. A pod that still waits counts with its wait so far.
    "waitMeanSeconds" => wait_mean_seconds: f64,
    /// Nearest rank, to within 1%.
    "waitP50Seconds" => wait_p50_seconds: f64,
    /// Nearest rank, to within 1%.
    "waitP99Seconds" => wait_p99_seconds: f64,
    /// The longest wait.
    "waitMaxSeconds" => wait_max_seconds: f64,
    /// Pods removed by a drain, taint, lost node, autoscaler or descheduler.
    "evictions" => evictions: u64,
    /// Victims of preemption.
    "preemptions" => preemptions: u64,
    /// The longest drain.
    "drainSeconds" => drain_seconds: f64,
    /// The longest upgrade.
    "upgradeSeconds" => upgrade_seconds: f64,
    /// Nodes at the end.
    "nodesFinal" => nodes_final: u64,
    /// The most nodes at the end of a tick.
    "nodesPeak" => nodes_peak: u64,
    /// The hours that each node existed, added up.
    "nodeHours" => node_hours: f64,
    /// Unknown if a node is unpriced.
    "cost" => cost: Option<f64>,
    /// Unknown if a node is unpriced.
    "hourlyCostFinal" => hourly_cost_final: Option<f64>,
    /// Share of allocatable, weighted by time.
    "cpuRequestedMean" => cpu_requested_mean: f64,
    /// Share of allocatable, weighted by time.
    "memoryRequestedMean" => memory_requested_mean: f64,
    /// Most minus fewest pods, over schedulable nodes.
    "podsPerNodeSkewFinal" => pods_per_node_skew_final: u64,
}

figures! {
    /// The figures of one workload.
    WorkloadSummary {
        /// Such as `Deployment`.
        kind: Text,
    }
    /// Pods wanted at the end.
    "desired" => desired: u64,
    /// Ready pods at the end.
    "readyFinal" => ready_final: u64,
    /// Pods without a node at the end.
    "pendingFinal" => pending_final: u64,
    /// The fewest Ready pods, from when they first reached `desired`, if they did.
    "readyMin" => ready_min: u64,
    /// Time with fewer Ready pods than desired, over the same period.
    "secondsBelowDesired" => seconds_below_desired: f64,
    /// Time with no Ready pod although some were desired, over the same period.
    "secondsDown" => seconds_down: f64,
    /// Most minus fewest pods, over the zones that its node affinity allows.
    "zoneSkewFinal" => zone_skew_final: u64,
    /// The highest zone skew at the end of a tick.
    "zoneSkewPeak" => zone_skew_peak: u64,
    /// Most minus fewest pods, over the nodes that its node affinity allows.
    "nodeSkewFinal" => node_skew_final: u64,
    /// The highest node skew at the end of a tick.
    "nodeSkewPeak" => node_skew_peak: u64,
    /// Time in which its `load` exceeded the cpu that its Ready pods requested.
    "secondsOverloaded" => seconds_overloaded: f64,
}

figures! {
    /// How one resource was used.
    ResourceSummary {}
    /// Share of allocatable, weighted by time.
    "requestedMean" => requested_mean: f64,
    /// Free, but on nodes where no waiting pod that asks for it fits. In cores, bytes or devices.
    "strandedFinal" => stranded_final: f64,
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::scenario::RESOURCE_METRICS;

    #[test]
    fn every_figure_of_a_resource_can_be_expected() {
        assert_eq!(ResourceSummary::NAMES, RESOURCE_METRICS);
    }
}
