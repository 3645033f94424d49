//! kube-scheduler's plugins, a file each under its upstream name, and the one list of them.

mod custom;
pub mod default_preemption;
mod image_locality;
pub mod inter_pod_affinity;
pub mod node_affinity;
mod node_ports;
pub mod node_resources;
mod node_unschedulable;
mod node_volume_limits;
pub mod pod_topology_spread;
mod taint_toleration;
pub mod volume_binding;
mod volume_restrictions;
pub mod volume_zone;
mod waking;

use fearless_simd::Simd;
pub use waking::{Parked, PluginSet};

use super::cycle::{Sheet, View};
use super::plan::Planner;

use crate::model::plugin::Plugins;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Plugin {
    SchedulingGates,
    PrioritySort,
    NodeUnschedulable,
    NodeName,
    TaintToleration,
    NodeAffinity,
    NodePorts,
    NodeResourcesFit,
    VolumeRestrictions,
    NodeVolumeLimits,
    VolumeBinding,
    VolumeZone,
    PodTopologySpread,
    InterPodAffinity,
    DynamicResources,
    DefaultPreemption,
    NodeResourcesBalancedAllocation,
    ImageLocality,
    DefaultBinder,
    /// One of the user's own, by its place in `Plugins`.
    Custom(usize),
}

impl Plugin {
    /// The default `multiPoint` list, in order, with names and weights.
    pub const DEFAULTS: [(Plugin, &str, u32); 19] = [
        (Plugin::SchedulingGates, "SchedulingGates", 0),
        (Plugin::PrioritySort, "PrioritySort", 0),
        (Plugin::NodeUnschedulable, "NodeUnschedulable", 0),
        (Plugin::NodeName, "NodeName", 0),
        (Plugin::TaintToleration, "TaintToleration", 3),
        (Plugin::NodeAffinity, "NodeAffinity", 2),
        (Plugin::NodePorts, "NodePorts", 0),
        (Plugin::NodeResourcesFit, "NodeResourcesFit", 1),
        (Plugin::VolumeRestrictions, "VolumeRestrictions", 0),
        (Plugin::NodeVolumeLimits, "NodeVolumeLimits", 0),
        (Plugin::VolumeBinding, "VolumeBinding", 0),
        (Plugin::VolumeZone, "VolumeZone", 0),
        (Plugin::PodTopologySpread, "PodTopologySpread", 2),
        (Plugin::InterPodAffinity, "InterPodAffinity", 2),
        (Plugin::DynamicResources, "DynamicResources", 0),
        (Plugin::DefaultPreemption, "DefaultPreemption", 0),
        (
            Plugin::NodeResourcesBalancedAllocation,
            "NodeResourcesBalancedAllocation",
            1,
        ),
        (Plugin::ImageLocality, "ImageLocality", 1),
        (Plugin::DefaultBinder, "DefaultBinder", 0),
    ];

    pub fn named(name: &str, custom: &Plugins) -> Option<Plugin> {
        let built_in = Plugin::DEFAULTS.iter().find(|(_, known, _)| *known == name);
        custom
            .position(name)
            .map(Plugin::Custom)
            .or(built_in.map(|(plugin, ..)| *plugin))
    }

    pub fn name(self, custom: &Plugins) -> &str {
        match self {
            Plugin::Custom(index) => &custom.0[index].name,
            _ => Plugin::DEFAULTS[self.rank()].1,
        }
    }

    /// Its place in `DEFAULTS`. The user's own plugins share the place after those.
    const fn rank(self) -> usize {
        match self {
            Plugin::SchedulingGates => 0,
            Plugin::PrioritySort => 1,
            Plugin::NodeUnschedulable => 2,
            Plugin::NodeName => 3,
            Plugin::TaintToleration => 4,
            Plugin::NodeAffinity => 5,
            Plugin::NodePorts => 6,
            Plugin::NodeResourcesFit => 7,
            Plugin::VolumeRestrictions => 8,
            Plugin::NodeVolumeLimits => 9,
            Plugin::VolumeBinding => 10,
            Plugin::VolumeZone => 11,
            Plugin::PodTopologySpread => 12,
            Plugin::InterPodAffinity => 13,
            Plugin::DynamicResources => 14,
            Plugin::DefaultPreemption => 15,
            Plugin::NodeResourcesBalancedAllocation => 16,
            Plugin::ImageLocality => 17,
            Plugin::DefaultBinder => 18,
            Plugin::Custom(_) => 19,
        }
    }

    pub fn filters(self, custom: &Plugins) -> bool {
        match self {
            Plugin::Custom(index) => custom.0[index].filter.is_some(),
            _ => (Plugin::NodeUnschedulable.rank()..=Plugin::InterPodAffinity.rank())
                .contains(&self.rank()),
        }
    }

    pub fn scores(self, custom: &Plugins) -> bool {
        match self {
            Plugin::Custom(index) => custom.0[index].score.is_some(),
            // It is a score plugin, though with the default feature gates it scores nothing.
            Plugin::VolumeBinding => true,
            _ => Plugin::DEFAULTS[self.rank()].2 > 0,
        }
    }

    pub fn is_post_filter(self) -> bool {
        matches!(self, Plugin::DynamicResources | Plugin::DefaultPreemption)
    }

    /// Whether it gives all its reasons for a node, rather than the first.
    pub fn reports_every_reason(self) -> bool {
        self == Plugin::VolumeBinding
    }

    /// Adds its checks to a plan, or rejects the pod outright.
    pub fn plan_filter(self, planner: &mut Planner) -> Result<(), String> {
        match self {
            Plugin::NodeUnschedulable => node_unschedulable::filter(planner),
            Plugin::TaintToleration => taint_toleration::filter(planner),
            Plugin::NodeAffinity => node_affinity::filter(planner)?,
            Plugin::NodePorts => node_ports::filter(planner),
            Plugin::NodeResourcesFit => node_resources::filter(planner),
            Plugin::VolumeRestrictions => volume_restrictions::filter(planner)?,
            Plugin::NodeVolumeLimits => node_volume_limits::filter(planner),
            Plugin::VolumeBinding => volume_binding::filter(planner)?,
            Plugin::VolumeZone => volume_zone::filter(planner)?,
            Plugin::PodTopologySpread => pod_topology_spread::filter(planner),
            Plugin::InterPodAffinity => inter_pod_affinity::filter(planner),
            Plugin::Custom(index) => custom::filter(planner, index),
            _ => {}
        }
        Ok(())
    }

    /// The two resource scores are the same for every class, and are in `node_resources::Settings`.
    pub fn plan_score(self, planner: &mut Planner, weight: f64) {
        match self {
            Plugin::TaintToleration => taint_toleration::score(planner, weight),
            Plugin::NodeAffinity => node_affinity::score(planner, weight),
            Plugin::PodTopologySpread => pod_topology_spread::score(planner, weight),
            Plugin::InterPodAffinity => inter_pod_affinity::score(planner, weight),
            Plugin::ImageLocality => image_locality::score(planner, weight),
            Plugin::Custom(index) => custom::score(planner, index, weight),
            _ => {}
        }
    }
}

/// A score that is worked out for a window of feasible nodes.
#[derive(Debug)]
pub enum Scorer {
    Taints(taint_toleration::SoftTaints),
    NodeAffinity(node_affinity::Preferences),
    Spread(pod_topology_spread::SoftSpread),
    PodAffinity(inter_pod_affinity::Attraction),
    Images(image_locality::Images),
    Custom(custom::Score),
}

impl Scorer {
    #[inline(always)]
    pub fn add_scores<S: Simd>(
        &self,
        simd: S,
        view: &mut View,
        weight: f64,
        sheet: &mut impl Sheet,
    ) {
        match self {
            Scorer::Taints(scorer) => scorer.add_scores(simd, view, weight, sheet),
            Scorer::NodeAffinity(scorer) => scorer.add_scores(simd, view, weight, sheet),
            Scorer::Spread(scorer) => scorer.add_scores(simd, view, weight, sheet),
            Scorer::PodAffinity(scorer) => scorer.add_scores(simd, view, weight, sheet),
            Scorer::Images(scorer) => scorer.add_scores(simd, view, weight, sheet),
            Scorer::Custom(scorer) => scorer.add_scores(view, weight, sheet),
        }
    }
}
