//! Which changes wake a parked pod. That depends on the plugins that rejected it.

use std::ops::{BitOr, BitOrAssign};

use super::{
    Plugin, inter_pod_affinity, node_affinity, node_ports, node_resources, node_unschedulable,
    node_volume_limits, pod_topology_spread, taint_toleration, volume_binding, volume_restrictions,
};
use crate::cluster::{ClassId, ClassKey, Cluster};
use crate::model::rules::SpreadConstraint;
use crate::scheduler::lanes::positions;
use crate::scheduler::snapshot::Happening;

impl Plugin {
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

/// A class of pod that waits for something to change.
pub struct Parked<'a> {
    pub cluster: &'a Cluster,

    pub class: ClassId,
    pub hard_spread: &'a [SpreadConstraint],
}

impl Parked<'_> {
    pub(super) fn key(&self) -> &ClassKey {
        &self.cluster.class(self.class).key
    }

    /// Whether the happening counts as the deletion of a placed pod because a nomination ended.
    pub(super) fn sees_nomination_end(&self, happening: &Happening) -> bool {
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
        positions(0, self.0.into()).any(|rank| plugin_at(rank).wakes(parked, happening))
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
