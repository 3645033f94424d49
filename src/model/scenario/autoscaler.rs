//! What drives the autoscalers: Cluster Autoscaler's flags, and the load on workloads.

use schemars::JsonSchema;
use serde::de::IntoDeserializer;
use serde::{Deserialize, Deserializer};

use crate::model::{Map, Quantity, Text};
use crate::time::Span;

/// Cluster Autoscaler's flags, in camel case and with its defaults.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub struct AutoscalerFlags {
    pub scan_interval: Span,
    /// `least-waste`, `most-pods`, `least-nodes`, `random`, `price` or `priority`, or several with commas.
    #[serde(deserialize_with = "expanders")]
    #[schemars(with = "String")]
    pub expander: Vec<Expander>,
    /// For the `priority` expander: a number for each pool's name. The highest wins.
    pub priorities: Map<i32>,
    pub balance_similar_node_groups: bool,
    pub new_pod_scale_up_delay: Span,
    pub expendable_pods_priority_cutoff: i32,
    pub max_node_provision_time: Span,
    pub max_nodes_per_scaleup: u32,
    /// 0 for no limit.
    pub max_nodes_total: u32,
    pub enforce_node_group_min_size: bool,
    pub scale_down_enabled: bool,
    pub scale_down_utilization_threshold: f64,
    pub scale_down_gpu_utilization_threshold: f64,
    pub scale_down_unneeded_time: Span,
    pub scale_down_unready_time: Span,
    pub scale_down_delay_after_add: Span,
    pub scale_down_delay_after_delete: Span,
    pub scale_down_delay_after_failure: Span,
    pub unremovable_node_recheck_timeout: Span,
    pub max_scale_down_parallelism: u32,
    pub max_drain_parallelism: u32,
    pub max_pod_eviction_time: Span,
    pub max_graceful_termination_sec: u32,
    pub skip_nodes_with_system_pods: bool,
    pub skip_nodes_with_local_storage: bool,
    pub skip_nodes_with_custom_controller_pods: bool,
    pub ignore_daemonsets_utilization: bool,
    pub max_total_unready_percentage: f64,
    pub ok_total_unready_count: u32,
}

impl Default for AutoscalerFlags {
    fn default() -> AutoscalerFlags {
        AutoscalerFlags {
            scan_interval: Span::seconds(10),
            expander: vec![Expander::LeastWaste],
            priorities: Map::default(),
            balance_similar_node_groups: false,
            new_pod_scale_up_delay: Span::ZERO,
            expendable_pods_priority_cutoff: -10,
            max_node_provision_time: Span::minutes(15),
            max_nodes_per_scaleup: 1000,
            max_nodes_total: 0,
            enforce_node_group_min_size: false,
            scale_down_enabled: true,
            scale_down_utilization_threshold: 0.5,
            scale_down_gpu_utilization_threshold: 0.5,
            scale_down_unneeded_time: Span::minutes(10),
            scale_down_unready_time: Span::minutes(20),
            scale_down_delay_after_add: Span::minutes(10),
            scale_down_delay_after_delete: Span::ZERO,
            scale_down_delay_after_failure: Span::minutes(3),
            unremovable_node_recheck_timeout: Span::minutes(5),
            max_scale_down_parallelism: 10,
            max_drain_parallelism: 1,
            max_pod_eviction_time: Span::minutes(2),
            max_graceful_termination_sec: 600,
            skip_nodes_with_system_pods: true,
            skip_nodes_with_local_storage: true,
            skip_nodes_with_custom_controller_pods: true,
            ignore_daemonsets_utilization: false,
            max_total_unready_percentage: 45.0,
            ok_total_unready_count: 3,
        }
    }
}

/// A way to choose which pool grows.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Expander {
    LeastWaste,
    MostPods,
    LeastNodes,
    Random,
    Price,
    Priority,
}

fn expanders<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Vec<Expander>, D::Error> {
    String::deserialize(deserializer)?
        .split(',')
        .map(|name| Expander::deserialize(name.trim().into_deserializer()))
        .collect()
}

/// The cpu that a workload really uses, shared by its Ready pods.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Load {
    /// `NAMESPACE/NAME`, or `NAME` in the default namespace.
    pub workload: Text,
    /// Points in time order. The load is linear between them.
    pub cpu: Vec<LoadPoint>,
    /// The points repeat this often.
    pub period: Option<Span>,
}

#[derive(Clone, Copy, Debug, PartialEq, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct LoadPoint {
    pub at: Span,
    pub value: Quantity,
}
