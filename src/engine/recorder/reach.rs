//! The nodes and zones that a workload's node affinity allows. Workloads with equal rules share them.

use std::sync::Arc;

use fixedbitset::FixedBitSet;
use rustc_hash::FxHashMap;

use crate::cluster::{Cluster, Id, IdVec, NodeId, OrderedSet, id_type};
use crate::model::node::Node;
use crate::model::pod::PodSpec;
use crate::model::selector::NodeSelector;
use crate::model::{Labels, Text};

id_type!(ZoneId);
id_type!(ReachId);

#[derive(Clone, Debug)]
pub struct Reach {
    /// Only its node selector and required node affinity matter.
    spec: Arc<PodSpec>,
    allowed: FixedBitSet,
    pub nodes: u32,
    nodes_in_zone: IdVec<ZoneId, u32>,
    /// Those that have any of its nodes.
    pub zones: Vec<ZoneId>,
    /// A workload on fewer nodes than this has an empty one, so that its skew does not change when
    /// another empty node comes or goes.
    pub wide_from: u32,
}

impl Reach {
    #[inline]
    pub fn allows(&self, node: NodeId) -> bool {
        self.allowed.contains(node.index())
    }

    /// Returns whether that gave it a zone or took one away.
    fn set(&mut self, node: NodeId, zone: Option<ZoneId>, is_allowed: bool) -> bool {
        if self.allows(node) == is_allowed {
            return false;
        }
        self.allowed.grow(node.index() + 1);
        self.allowed.set(node.index(), is_allowed);
        let step = if is_allowed { 1 } else { -1 };
        self.nodes = self.nodes.wrapping_add_signed(step);
        let Some(zone) = zone else {
            return false;
        };
        let nodes = self.nodes_in_zone.entry(zone);
        *nodes = nodes.wrapping_add_signed(step);
        match (*nodes, is_allowed) {
            (1, true) => self.zones.push(zone),
            (0, false) => self.zones.retain(|other| *other != zone),
            _ => return false,
        }
        true
    }

    fn is_width_outdated(&self) -> bool {
        self.nodes < self.wide_from || self.nodes / 4 > self.wide_from
    }
}

/// The nodes as the tallies know them, which may lag behind the cluster until the tick ends.
#[derive(Clone, Debug, Default)]
pub struct Reaches {
    all: IdVec<ReachId, Reach>,
    by_rules: FxHashMap<(Labels, Option<NodeSelector>), ReachId>,
    zone_names: OrderedSet<Text>,
    objects: IdVec<NodeId, Option<Arc<Node>>>,
    zone_of: IdVec<NodeId, Option<ZoneId>>,
    /// Whether a change may have altered the skew of a workload that is not wide.
    has_shifted: bool,
}

impl Reaches {
    #[inline]
    pub fn get(&self, id: ReachId) -> &Reach {
        &self.all[id]
    }

    /// The zone of a node that some reach allows.
    #[inline]
    pub fn zone_of(&self, node: NodeId) -> Option<ZoneId> {
        self.zone_of[node]
    }

    pub fn intern(&mut self, spec: &Arc<PodSpec>) -> ReachId {
        let required = spec.affinity.node_affinity.required.clone();
        let known = self.by_rules.entry((spec.node_selector.clone(), required));
        *known.or_insert_with(|| {
            let mut reach = Reach {
                spec: Arc::clone(spec),
                allowed: FixedBitSet::with_capacity(self.objects.len()),
                nodes: 0,
                nodes_in_zone: IdVec::default(),
                zones: Vec::new(),
                wide_from: 0,
            };
            for (id, object) in self.objects.iter() {
                let is_allowed = object.as_ref().is_some_and(|node| spec.selects_node(node));
                reach.set(id, self.zone_of[id], is_allowed);
            }
            reach.wide_from = reach.nodes / 2;
            self.all.push(reach)
        })
    }

    pub fn refresh_node(&mut self, cluster: &Cluster, id: NodeId) {
        let node = cluster.node(id);
        let object = node.is_present.then_some(&node.object);
        let name = object.and_then(|node| node.zone());
        let zone = name.map(|name| ZoneId::from_index(self.zone_names.insert_full(name.clone()).0));
        let old_zone = std::mem::replace(self.zone_of.entry(id), zone);
        *self.objects.entry(id) = object.cloned();
        for reach in self.all.values_mut() {
            let is_allowed = object.is_some_and(|node| reach.spec.selects_node(node));
            self.has_shifted |= reach.set(id, old_zone, false) | reach.set(id, zone, is_allowed);
            self.has_shifted |= reach.is_width_outdated();
        }
    }

    /// Whether every workload must be looked at again, which also decides anew which are wide.
    pub fn take_shift(&mut self) -> bool {
        if self.has_shifted {
            for reach in self.all.values_mut() {
                reach.wide_from = reach.nodes / 2;
            }
        }
        std::mem::take(&mut self.has_shifted)
    }
}
