//! What a pool's new nodes look like.

use std::sync::Arc;

use smallvec::SmallVec;

use crate::model::node::{Node, NodeStatus};
use crate::model::rules::Taint;
use crate::model::scenario::{NodePool, NodeRow, PODS_DEFAULT};
use crate::model::storage::CsiNode;
use crate::model::{Labels, Meta, Object, Quantity, ResourceList, Text, keys};

/// A kubelet's labels: the name, the beta name and the usual value.
const PLATFORM_LABELS: [(&str, &str, &str); 2] = [
    ("kubernetes.io/os", "beta.kubernetes.io/os", "linux"),
    ("kubernetes.io/arch", "beta.kubernetes.io/arch", "amd64"),
];

/// The starts of the keys of taints that tell of one node's state, which a new node lacks.
const PASSING_TAINTS: [&str; 6] = [
    "node.kubernetes.io/",
    "node.cloudprovider.kubernetes.io/",
    "ToBeDeletedByClusterAutoscaler",
    "DeletionCandidateOfClusterAutoscaler",
    "karpenter.sh/disrupt",
    "karpenter.sh/unregistered",
];

/// A node without its identity.
#[derive(Debug)]
pub(super) struct Shape {
    model: Node,
    /// The labels whose value is the node's name.
    naming_labels: SmallVec<[Text; 1]>,
    volume_limits: Option<Arc<CsiNode>>,
}

impl Shape {
    /// As the pool describes it, with what a row of its file adds.
    pub fn described(pool: &NodePool, zone: Option<&Text>, row: &NodeRow) -> Shape {
        let mut labels = row.labels.clone();
        labels.fill_from(&pool.labels);
        let mut given = Labels::default();
        for (key, beta_key, usual) in PLATFORM_LABELS {
            let value = labels.value(key).unwrap_or(usual);
            given.insert(key, value);
            given.insert(beta_key, value);
        }
        given.insert(keys::POOL, pool.name.clone());
        given.insert(keys::HOSTNAME, "");
        if let Some(zone) = zone {
            given.insert(keys::ZONE, zone.clone());
        }
        labels.fill_from(&given);

        let mut allocatable = row.allocatable.clone();
        allocatable.fill_from(&pool.allocatable);
        if !allocatable.contains(keys::PODS) {
            allocatable.insert(keys::PODS, Quantity::from_units(PODS_DEFAULT));
        }
        Shape {
            model: model(
                labels,
                pool.taints.clone(),
                allocatable.clone(),
                allocatable,
            ),
            naming_labels: SmallVec::from_buf([keys::HOSTNAME.into()]),
            volume_limits: None,
        }
    }

    /// A copy of a node of the input, as it was when new.
    pub fn copied(node: &Node, volume_limits: Option<Arc<CsiNode>>) -> Shape {
        let Meta { name, labels, .. } = &node.metadata;
        let hostname = labels.get(keys::HOSTNAME);
        let naming = labels
            .iter()
            .filter(|(key, value)| (*value == name || Some(*value) == hostname) && !is_shared(key));
        let mut taints = node.spec.taints.clone();
        taints.retain(|taint| !is_passing(taint));
        let (capacity, allocatable) = (node.status.capacity.clone(), node.allocatable().clone());
        Shape {
            model: model(labels.clone(), taints, capacity, allocatable),
            naming_labels: naming.map(|(key, _)| key.clone()).collect(),
            volume_limits,
        }
    }

    pub fn zone(&self) -> Option<&Text> {
        self.model.zone()
    }

    pub fn node(&self, name: Text) -> Arc<Node> {
        let mut node = self.model.clone();
        for key in &self.naming_labels {
            node.metadata.labels.insert(key.clone(), name.clone());
        }
        node.metadata.name = name;
        Arc::new(node)
    }

    /// The CSINode that a node of this name comes with.
    pub fn volume_limits(&self, name: &str) -> Option<Object> {
        let spec = self.volume_limits.as_ref()?.spec.clone();
        let metadata = Meta::named(None, name);
        Some(Object::CsiNode(Arc::new(CsiNode { metadata, spec })))
    }
}

/// A node may be called what its zone or pool is, and a copy must stay in both.
fn is_shared(key: &str) -> bool {
    [keys::ZONE, keys::BETA_ZONE].contains(&key) || crate::api::POOL_LABELS.contains(&key)
}

fn is_passing(taint: &Taint) -> bool {
    let mut starts = PASSING_TAINTS.iter();
    starts.any(|start| taint.key.starts_with(start))
}

fn model(
    labels: Labels,
    taints: Vec<Taint>,
    capacity: ResourceList,
    allocatable: ResourceList,
) -> Node {
    let mut node = Node::default();
    node.metadata.labels = labels;
    node.spec.taints = taints;
    node.status = Arc::new(NodeStatus {
        capacity,
        allocatable,
        ..NodeStatus::default()
    });
    node
}
