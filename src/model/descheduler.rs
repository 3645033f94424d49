//! A `DeschedulerPolicy`, as written.

use serde::Deserialize;

use super::pod::Present;
use super::rules::WhenUnsatisfiable;
use super::selector::LabelSelector;
use super::{Labels, Map, Text};
use crate::time::Span;

#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct DeschedulerPolicy {
    pub profiles: Vec<DeschedulerProfile>,
    /// In the syntax of `kubectl -l`.
    pub node_selector: Option<Text>,
    pub max_no_of_pods_to_evict_per_node: Option<u32>,
    pub max_no_of_pods_to_evict_per_namespace: Option<u32>,
    pub max_no_of_pods_to_evict_total: Option<u32>,
    pub grace_period_seconds: Option<i64>,
}

#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct DeschedulerProfile {
    pub name: Text,
    pub plugin_config: Vec<DeschedulerPlugin>,
    pub plugins: EnabledPlugins,
}

impl DeschedulerProfile {
    pub fn arguments_of(&self, plugin: &str) -> DeschedulerArguments {
        let config = self.plugin_config.iter().find(|one| &*one.name == plugin);
        config.map(|one| one.args.clone()).unwrap_or_default()
    }
}

#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(default)]
pub struct EnabledPlugins {
    pub deschedule: PluginNames,
    pub balance: PluginNames,
}

#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(default)]
pub struct PluginNames {
    pub enabled: Vec<Text>,
}

#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(default)]
pub struct DeschedulerPlugin {
    pub name: Text,
    pub args: DeschedulerArguments,
}

/// The arguments of all the plugins. Each reads its own.
#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct DeschedulerArguments {
    pub namespaces: NamespaceFilter,
    pub label_selector: Option<LabelSelector>,

    // DefaultEvictor
    pub node_fit: bool,
    pub node_selector: Option<Text>,
    pub evict_daemon_set_pods: bool,
    pub evict_local_storage_pods: bool,
    pub evict_system_critical_pods: bool,
    pub ignore_pvc_pods: bool,
    #[serde(rename = "ignorePodsWithoutPDB")]
    pub ignore_pods_without_pdb: bool,
    pub pod_protections: PodProtections,
    pub priority_threshold: Option<PriorityThreshold>,
    pub min_replicas: u32,
    pub min_pod_age: Option<Span>,
    pub no_eviction_policy: Option<Text>,

    // LowNodeUtilization and HighNodeUtilization, in per cent
    pub thresholds: Map<f64>,
    pub target_thresholds: Map<f64>,
    pub use_deviation_thresholds: bool,
    pub number_of_nodes: u32,
    pub evictable_namespaces: NamespaceFilter,
    pub eviction_limits: EvictionLimits,
    /// Not modelled; read so that it can be named.
    pub metrics_utilization: Option<Present>,

    // RemoveDuplicates
    pub exclude_owner_kinds: Vec<Text>,

    // RemovePodsViolatingTopologySpreadConstraint
    pub constraints: Vec<WhenUnsatisfiable>,
    pub topology_balance_node_fit: Option<bool>,

    // RemovePodsViolatingNodeAffinity
    pub node_affinity_type: Vec<Text>,

    // RemovePodsViolatingNodeTaints
    pub include_prefer_no_schedule: bool,
    pub excluded_taints: Vec<Text>,
    pub included_taints: Vec<Text>,
}

impl DeschedulerArguments {
    pub fn selects_labels(&self, labels: &Labels) -> bool {
        let selector = self.label_selector.as_ref();
        selector.is_none_or(|selector| selector.matches(labels))
    }
}

#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(default)]
pub struct EvictionLimits {
    pub node: Option<u32>,
}

#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(default)]
pub struct NamespaceFilter {
    pub include: Vec<Text>,
    pub exclude: Vec<Text>,
}

impl NamespaceFilter {
    pub fn allows(&self, namespace: &Text) -> bool {
        (self.include.is_empty() || self.include.contains(namespace))
            && !self.exclude.contains(namespace)
    }
}

#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct PodProtections {
    pub default_disabled: Vec<Text>,
    pub extra_enabled: Vec<Text>,
}

/// A priority, or the name of a PriorityClass.
#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(default)]
pub struct PriorityThreshold {
    pub value: Option<i32>,
    pub name: Option<Text>,
}
