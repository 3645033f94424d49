//! Nodes, and what the pods on each have requested.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::{Amounts, Change, Cluster, IdVec, NodeChange, NodeId, PodId};
use crate::model::rules::{Effect, Taint};
use crate::model::{Labels, Meta, Text, keys, node};
use crate::time::Time;

/// What every binding reads comes first, so that it spans few cache lines.
#[derive(Clone, Debug)]
#[repr(C)]
pub struct Node {
    pub allocatable: Amounts,
    /// By `pods`.
    pub requested: Amounts,
    pub scored_cpu_millis: i64,
    pub scored_memory_bytes: i64,
    /// The pods that take room on it, in the order that they came.
    pub pods: Vec<PodId>,
    pub object: Arc<node::Node>,
    pub created: Time,
    /// The pool that it belongs to, if any.
    pub pool: Option<Text>,
    pub hourly_cost: Option<f64>,
    /// Counts the nodes added before it.
    pub arrival: u32,
    /// False once it is deleted, and for a name that only a pod has mentioned.
    pub is_present: bool,
    /// Its kubelet does nothing. The control plane learns of that only later.
    pub is_silent: bool,
}

impl Node {
    pub fn name(&self) -> &Text {
        &self.object.metadata.name
    }

    pub fn labels(&self) -> &Labels {
        &self.object.metadata.labels
    }

    pub fn taints(&self) -> &[Taint] {
        &self.object.spec.taints
    }

    pub fn is_cordoned(&self) -> bool {
        self.object.spec.unschedulable
    }

    fn absent(object: Arc<node::Node>) -> Node {
        Node {
            object,
            is_present: false,
            is_silent: false,
            created: Time::ZERO,
            arrival: 0,
            pool: None,
            hourly_cost: None,
            allocatable: Amounts::default(),
            requested: Amounts::default(),
            scored_cpu_millis: 0,
            scored_memory_bytes: 0,
            pods: Vec::new(),
        }
    }
}

#[derive(Clone, Debug, Default)]
pub(super) struct Nodes {
    pub all: IdVec<NodeId, Node>,
    by_name: Arc<FxHashMap<Text, NodeId>>,
    /// In the order that they were added.
    present: Vec<NodeId>,
    added: u32,
}

impl Nodes {
    fn intern(&mut self, name: &Text, object: impl FnOnce() -> Arc<node::Node>) -> NodeId {
        let ids = Arc::make_mut(&mut self.by_name);
        *ids.entry(name.clone())
            .or_insert_with(|| self.all.push(Node::absent(object())))
    }
}

/// A cordon shows as a taint too, and removing that taint by hand does not last.
fn mirror_cordon(object: &mut Arc<node::Node>) {
    let is_mirror = |taint: &Taint| {
        &*taint.key == keys::TAINT_UNSCHEDULABLE && taint.effect == Effect::NoSchedule
    };
    if object.spec.unschedulable == object.spec.taints.iter().any(is_mirror) {
        return;
    }
    let spec = &mut Arc::make_mut(object).spec;
    spec.taints.retain(|taint| !is_mirror(taint));
    if spec.unschedulable {
        spec.taints
            .push(Taint::new(keys::TAINT_UNSCHEDULABLE, Effect::NoSchedule));
    }
}

impl Cluster {
    #[inline]
    pub fn node(&self, id: NodeId) -> &Node {
        &self.nodes.all[id]
    }

    /// The nodes that exist, in the order that they were added.
    pub fn node_ids(&self) -> &[NodeId] {
        &self.nodes.present
    }

    pub fn nodes(&self) -> impl ExactSizeIterator<Item = (NodeId, &Node)> {
        self.nodes.present.iter().map(|&id| (id, self.node(id)))
    }

    /// The node of that name, if it exists.
    pub fn find_node(&self, name: &str) -> Option<NodeId> {
        self.nodes
            .by_name
            .get(name)
            .copied()
            .filter(|&id| self.node(id).is_present)
    }

    /// The id of a name, whether or not such a node exists.
    pub fn intern_node(&mut self, name: &Text) -> NodeId {
        self.nodes.intern(name, || {
            Arc::new(node::Node {
                metadata: Meta::named(None, name),
                ..node::Node::default()
            })
        })
    }

    /// Makes room for so many more nodes, so that their names need not be hashed over and over.
    pub fn expect_nodes(&mut self, count: usize) {
        Arc::make_mut(&mut self.nodes.by_name).reserve(count);
    }

    /// Adds a node whose name is not in use.
    pub fn add_node(
        &mut self,
        mut object: Arc<node::Node>,
        pool: Option<Text>,
        hourly_cost: Option<f64>,
    ) -> NodeId {
        mirror_cordon(&mut object);
        let id = self
            .nodes
            .intern(&object.metadata.name, || Arc::clone(&object));
        let created = object
            .metadata
            .creation_timestamp
            .map_or(self.now, |stamp| self.time_of(stamp));
        let node = &mut self.nodes.all[id];
        assert!(!node.is_present, "node {} was added twice", node.name());
        node.allocatable = self.resources.amounts(object.allocatable());
        (node.object, node.pool, node.hourly_cost) = (object, pool, hourly_cost);
        (node.is_present, node.is_silent) = (true, false);
        (node.created, node.arrival) = (created, self.nodes.added);
        self.nodes.added += 1;
        self.nodes.present.push(id);
        self.changes.push(Change::NodeAdded(id));
        id
    }

    /// Changes anything about a node but its name.
    pub fn edit_node(&mut self, id: NodeId, edit: impl FnOnce(&mut node::Node)) {
        let node = &mut self.nodes.all[id];
        let before = Arc::clone(&node.object);
        edit(Arc::make_mut(&mut node.object));
        mirror_cordon(&mut node.object);
        let after = &node.object;
        let change = NodeChange {
            labels: before.metadata.labels != after.metadata.labels,
            taints: before.spec.taints != after.spec.taints,
            unschedulable: before.spec.unschedulable != after.spec.unschedulable,
            allocatable: before.allocatable() != after.allocatable(),
            images: before.status.images != after.status.images,
            ready: before.is_ready() != after.is_ready(),
            silent: false,
        };
        if change.allocatable {
            node.allocatable = self.resources.amounts(after.allocatable());
        }
        if before != node.object {
            self.changes.push(Change::NodeChanged(id, change));
        }
    }

    pub fn set_silent(&mut self, id: NodeId, is_silent: bool) {
        if std::mem::replace(&mut self.nodes.all[id].is_silent, is_silent) != is_silent {
            let change = NodeChange {
                silent: true,
                ..NodeChange::default()
            };
            self.changes.push(Change::NodeChanged(id, change));
        }
    }

    /// Its pods stay bound to it until they are collected.
    pub fn remove_node(&mut self, id: NodeId) {
        let arrival = self.node(id).arrival;
        if std::mem::take(&mut self.nodes.all[id].is_present) {
            let all = &self.nodes.all;
            let index = self
                .nodes
                .present
                .partition_point(|&other| all[other].arrival < arrival);
            self.nodes.present.remove(index);
            self.changes.push(Change::NodeRemoved(id));
        }
    }
}
