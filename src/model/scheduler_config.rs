//! A `KubeSchedulerConfiguration`, as written.

use serde::Deserialize;

use super::pod::Present;
use super::rules::{NodeAffinity, SpreadConstraint};
use super::{Map, Text};

#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct SchedulerConfig {
    pub percentage_of_nodes_to_score: Option<u32>,
    pub pod_initial_backoff_seconds: Option<u32>,
    pub pod_max_backoff_seconds: Option<u32>,
    pub profiles: Vec<ProfileConfig>,
    /// Not modelled; read so that they can be named.
    pub extenders: Vec<Present>,
}

#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct ProfileConfig {
    pub scheduler_name: Option<Text>,
    pub percentage_of_nodes_to_score: Option<u32>,
    /// By extension point: `multiPoint`, `filter`, `score` and so on.
    pub plugins: Map<PluginChoice>,
    pub plugin_config: Vec<PluginConfig>,
}

#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(default)]
pub struct PluginChoice {
    pub enabled: Vec<PluginEntry>,
    pub disabled: Vec<PluginEntry>,
}

#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(default)]
pub struct PluginEntry {
    pub name: Text,
    /// 0 means 1, not the plugin's default weight.
    pub weight: u32,
}

#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(default)]
pub struct PluginConfig {
    pub name: Text,
    pub args: PluginArguments,
}

/// The arguments of all the built-in plugins. Each reads its own.
#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct PluginArguments {
    // NodeResourcesFit
    pub scoring_strategy: Option<ScoringStrategy>,
    pub ignored_resources: Vec<Text>,
    pub ignored_resource_groups: Vec<Text>,

    // NodeResourcesBalancedAllocation
    pub resources: Vec<ResourceWeight>,

    // PodTopologySpread
    pub defaulting_type: Option<Defaulting>,
    pub default_constraints: Vec<SpreadConstraint>,

    // InterPodAffinity
    pub hard_pod_affinity_weight: Option<u32>,
    pub ignore_preferred_terms_of_existing_pods: bool,

    // NodeAffinity
    pub added_affinity: NodeAffinity,

    // DefaultPreemption
    pub min_candidate_nodes_percentage: Option<u32>,
    pub min_candidate_nodes_absolute: Option<u32>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
pub enum Defaulting {
    System,
    List,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
pub enum StrategyType {
    #[default]
    LeastAllocated,
    MostAllocated,
    RequestedToCapacityRatio,
}

#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct ScoringStrategy {
    #[serde(rename = "type")]
    pub kind: StrategyType,
    #[serde(default)]
    pub resources: Vec<ResourceWeight>,
    #[serde(default)]
    pub requested_to_capacity_ratio: Shape,
}

#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(default)]
pub struct ResourceWeight {
    pub name: Text,
    /// 0 means 1.
    pub weight: u32,
}

#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(default)]
pub struct Shape {
    pub shape: Vec<ShapePoint>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Deserialize)]
#[serde(default)]
pub struct ShapePoint {
    pub utilization: u32,
    pub score: u32,
}
