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

use std::ops::{BitOr, BitOrAssign};

use fearless_simd::Simd;

use super::cycle::{Attempt, Scores};
use super::plan::Planner;
use super::snapshot::Happening;
use crate::cluster::{ClassId, Cluster};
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

    /// Whether a pod that this plugin rejected is worth another attempt.
    fn wakes(self, parked: &Parked, happening: &Happening) -> bool {
        match self {
            Plugin::NodeUnschedulable => node_unschedulable::wakes(happening),
            Plugin::TaintToleration => taint_toleration::wakes(parked, happening),
            Plugin::NodeAffinity => node_affinity::wakes(parked, happening),
            Plugin::NodePorts => node_ports::wakes(parked, happening),
            Plugin::NodeResourcesFit => node_resources::wakes(parked, happening),
            Plugin::VolumeRestrictions => volume_restrictions::wakes(parked, happening),
            Plugin::NodeVolumeLimits => node_volume_limits::wakes(parked, happening),
            Plugin::VolumeBinding | Plugin::VolumeZone => volume_binding::wakes(happening),
            Plugin::PodTopologySpread => pod_topology_spread::wakes(parked, happening),
            Plugin::InterPodAffinity => inter_pod_affinity::wakes(parked, happening),
            _ => true,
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
        attempt: &Attempt,
        weight: f64,
        scores: &mut Scores,
    ) {
        match self {
            Scorer::Taints(scorer) => scorer.add_scores(simd, attempt, weight, scores),
            Scorer::NodeAffinity(scorer) => scorer.add_scores(simd, attempt, weight, scores),
            Scorer::Spread(scorer) => scorer.add_scores(simd, attempt, weight, scores),
            Scorer::PodAffinity(scorer) => scorer.add_scores(simd, attempt, weight, scores),
            Scorer::Images(scorer) => scorer.add_scores(simd, attempt, weight, scores),
            Scorer::Custom(scorer) => scorer.add_scores(attempt, weight, scores),
        }
    }
}

/// A class of pod that waits for something to change.
pub struct Parked<'a> {
    pub cluster: &'a Cluster,

    pub class: ClassId,
    pub spread: &'a [crate::model::rules::SpreadConstraint],
}

impl Parked<'_> {
    fn key(&self) -> &crate::cluster::ClassKey {
        &self.cluster.class(self.class).key
    }

    /// Whether the happening counts as the deletion of a placed pod because a nomination ended.
    fn sees_nomination_end(&self, happening: &Happening) -> bool {
        matches!(happening, Happening::NominationEnded(priority) if self.cluster.class(self.class).priority <= *priority)
    }
}

/// The plugins that rejected a pod.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct PluginSet(u32);

impl PluginSet {
    /// Those whose filter or score fails without the step before it.
    pub const STATEFUL: PluginSet =
        PluginSet::of(&[Plugin::PodTopologySpread, Plugin::InterPodAffinity]);
    /// Those that never miss a change which lets a pod in.
    const RELIABLE: PluginSet = PluginSet::of(&[
        Plugin::NodeUnschedulable,
        Plugin::TaintToleration,
        Plugin::NodeAffinity,
        Plugin::NodePorts,
        Plugin::NodeResourcesFit,
        Plugin::VolumeBinding,
        Plugin::VolumeZone,
        Plugin::Custom(0),
    ]);
    /// Those that any change of taints wakes. A new node counts, as it sheds a not-ready taint.
    const WOKEN_BY_TAINTS: PluginSet = PluginSet::of(&[
        Plugin::NodeAffinity,
        Plugin::NodePorts,
        Plugin::NodeResourcesFit,
        Plugin::InterPodAffinity,
        Plugin::VolumeRestrictions,
        Plugin::VolumeBinding,
        Plugin::VolumeZone,
    ]);

    pub const fn of(plugins: &[Plugin]) -> PluginSet {
        match plugins {
            [] => PluginSet(0),
            [first, rest @ ..] => PluginSet(1 << first.rank() | PluginSet::of(rest).0),
        }
    }

    pub fn contains(self, plugin: Plugin) -> bool {
        self.0 >> plugin.rank() & 1 == 1
    }

    pub fn is_empty(self) -> bool {
        self.0 == 0
    }

    /// With all of `others`, if it has any of them.
    pub fn widened(self, others: PluginSet) -> PluginSet {
        if self.0 & others.0 == 0 {
            self
        } else {
            PluginSet(self.0 | others.0)
        }
    }

    /// Whether only the periodic retry may notice that the pod now fits.
    pub fn may_oversleep(self) -> bool {
        self.0 & !PluginSet::RELIABLE.0 != 0
    }

    pub fn wakes(self, parked: &Parked, happening: &Happening) -> bool {
        if let Happening::Node {
            before,
            after: Some(after),
        } = happening
        {
            let has_new_taints = before
                .as_ref()
                .is_none_or(|before| before.spec.taints != after.spec.taints);
            // An empty set is that of a pod which found no node at all.
            if has_new_taints && (self.0 == 0 || self.0 & PluginSet::WOKEN_BY_TAINTS.0 != 0) {
                return true;
            }
        }
        let plugin_at = |rank: usize| {
            Plugin::DEFAULTS
                .get(rank)
                .map_or(Plugin::Custom(0), |(plugin, ..)| *plugin)
        };
        super::lanes::positions(0, self.0.into())
            .any(|rank| plugin_at(rank).wakes(parked, happening))
    }
}

impl BitOr<Plugin> for PluginSet {
    type Output = PluginSet;
    fn bitor(self, plugin: Plugin) -> PluginSet {
        PluginSet(self.0 | 1 << plugin.rank())
    }
}

impl BitOrAssign<Plugin> for PluginSet {
    fn bitor_assign(&mut self, plugin: Plugin) {
        *self = *self | plugin;
    }
}
