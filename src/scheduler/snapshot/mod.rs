//! The cluster as the scheduler reads it: flat columns, bitsets and counts, in search order.
//!
//! It follows the cluster's log, so no attempt starts from nothing. Whatever a change spoils is
//! made again only when a pod needs it.

mod assumed;
mod columns;
mod follow;
mod masks;
mod node_index;
mod nominations;
mod order;
mod tallies;
mod tally;
mod terms;
mod topology;

use std::sync::Arc;

use rustc_hash::FxHashMap;

pub use columns::{Amount, Columns, ResourceColumns, Rounded};
pub use follow::{Freed, Happening};
pub use masks::{Masks, NodeRule, RuleId};
pub use nominations::Nominations;
pub use order::NodeOrder;
pub use tallies::{Counted, Tallies, TallyId, TallyKey};
pub use tally::Tally;
pub use terms::{Pull, Term, TermId, Terms};
pub use topology::{Layout, Topologies, Topology, TopologyId};

use crate::cluster::{ClassId, Cluster, HostPort, IdVec, NodeId, PodId, ResourceId};
use crate::model::Text;
use crate::model::node::Node;

/// What follows from the nodes alone, whatever pods are on them.
#[derive(Clone, Debug, Default)]
pub struct Shape {
    pub order: NodeOrder,
    pub masks: Masks,
    pub topologies: Topologies,
}

impl Shape {
    /// The domain in which a tally counts the pods of the node at `position`, if it does.
    #[inline]
    pub fn counted_domain(&self, key: &TallyKey, position: usize) -> Option<usize> {
        let is_eligible = key
            .eligible
            .is_none_or(|rule| self.masks.bits(rule).get(position));
        self.topologies
            .get(key.topology)
            .domain(position)
            .filter(|_| is_eligible)
    }
}

#[derive(Clone, Debug, Default)]
pub struct NodeState {
    /// As last seen; `None` once it is gone.
    object: Option<Arc<Node>>,
    /// A set, as upstream: when one of two pods that share a port goes, the port is free.
    pub ports: Vec<HostPort>,
}

/// Which plans no longer hold.
#[derive(Clone, Debug, Default)]
pub struct Outdated {
    pub all: bool,
    pub classes: Vec<ClassId>,
}

impl Outdated {
    #[inline]
    pub fn any(&self) -> bool {
        self.all || !self.classes.is_empty()
    }
}

#[derive(Clone, Debug, Default)]
pub struct Snapshot {
    pub shape: Shape,
    pub columns: Columns,
    pub terms: Terms,
    pub tallies: Tallies,
    pub nominations: Nominations,
    pub nodes: IdVec<NodeId, NodeState>,
    /// The `clock` when each node, its pods or its nominations last changed.
    pub node_changed_at: IdVec<NodeId, u64>,
    /// How many placed pods mount each claim, by namespace and name.
    pub claim_users: FxHashMap<(Text, Text), i32>,
    /// Each priority in order, with how many placed pods have it.
    priorities: Vec<(i32, i32)>,
    /// Goes up with every change that it reads.
    pub clock: u64,
    /// Goes up with every change to a node.
    pub node_version: u64,
    pub outdated: Outdated,
    /// What may wake a parked pod. The queue takes these.
    pub happenings: Vec<Happening>,
    /// Where a pod may now fit that did not. The queue takes these.
    pub freed: Vec<Freed>,
    /// How much of the cluster's log it has read.
    read: usize,
    assumed: Vec<(PodId, NodeId)>,
}

impl Snapshot {
    #[inline(always)]
    pub fn node_count(&self) -> usize {
        self.shape.order.nodes().len()
    }

    #[inline(always)]
    pub fn node_at(&self, position: usize) -> NodeId {
        self.shape.order.nodes()[position]
    }

    #[inline(always)]
    pub fn tally(&self, id: TallyId) -> (&Tally, &Topology) {
        let (key, tally) = self.tallies.get(id);
        (tally, self.shape.topologies.get(key.topology))
    }

    /// The nodes that pass a rule, as a word a block. `None` if all do.
    #[inline(always)]
    pub fn passing(&self, rule: RuleId) -> Option<&[u64]> {
        let masks = &self.shape.masks;
        (masks.count(rule) < self.node_count()).then(|| &masks.bits(rule).0[..])
    }

    /// Whether any placed pod has a priority below this.
    pub fn has_pods_below(&self, priority: i32) -> bool {
        let mut lower = self
            .priorities
            .iter()
            .take_while(|(other, _)| *other < priority);
        lower.any(|(_, count)| *count > 0)
    }

    /// Brings the search order and the columns up to date.
    #[inline]
    pub fn refresh_columns(&mut self, cluster: &Cluster) {
        if self.shape.order.refresh() {
            let moved = self
                .shape
                .order
                .moved
                .iter()
                .map(|&position| position as usize);
            self.clock += 1;
            self.columns
                .lay_out(cluster, &self.shape.order, moved, self.clock);
            self.nominations.follow(&self.shape.order);
        }
    }

    /// Makes sure that there are columns for all resources up to `last`. The order must be fresh.
    #[inline]
    pub fn need_columns(&mut self, last: ResourceId, cluster: &mut Cluster) {
        if !self.columns.has(last) {
            self.commit(cluster);
            self.columns.extend_to(last);
            self.read_all_nodes(cluster);
        }
    }

    /// Fills the columns anew. The order must be fresh.
    pub fn read_all_nodes(&mut self, cluster: &Cluster) {
        debug_assert!(!self.is_ahead());
        self.clock += 1;
        self.columns
            .lay_out(cluster, &self.shape.order, 0..self.node_count(), self.clock);
    }

    /// Brings up to date the masks and tallies that one plan reads.
    pub fn refresh(&mut self, cluster: &Cluster, rules: &[RuleId], tallies: &[TallyId]) {
        debug_assert!(!self.is_ahead());
        let Shape {
            order,
            masks,
            topologies,
        } = &mut self.shape;
        masks.trim(order.nodes().len());
        for &rule in rules {
            masks.refresh(rule, cluster, order);
        }
        for &tally in tallies {
            topologies.refresh(self.tallies.get(tally).0.topology, cluster, order);
        }
        self.tallies.round += 1;
        for &tally in tallies {
            self.tallies.keep(tally);
        }
        for &tally in tallies {
            self.tallies
                .refresh(tally, cluster, &self.shape, &self.terms);
        }
    }
}
