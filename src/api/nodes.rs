//! The input's nodes, and the pools that their labels put them in.

use std::sync::Arc;

use crate::model::node::Node;
use crate::model::{Labels, Object, Text, keys};

/// The first of these that a node has names its pool.
pub const POOL_LABELS: [&str; 8] = [
    keys::POOL,
    "eks.amazonaws.com/nodegroup",
    "alpha.eksctl.io/nodegroup-name",
    "cloud.google.com/gke-nodepool",
    "karpenter.sh/nodepool",
    "karpenter.sh/provisioner-name",
    "kubernetes.azure.com/agentpool",
    "agentpool",
];

/// A node of the input, which a Scenario's pools may still change before it is loaded.
#[derive(Clone, Debug)]
pub struct InputNode {
    pub object: Arc<Node>,
    pub pool: Option<Text>,
    pub hourly_cost: Option<f64>,
    /// It is left out, and its pods start over.
    pub is_dropped: bool,
}

pub fn pool_of(labels: &Labels) -> Option<Text> {
    POOL_LABELS.iter().find_map(|key| labels.get(key)).cloned()
}

/// By name, which is the order in which a scheduler that has just started lists them.
pub fn input_nodes(objects: &[Object]) -> Vec<InputNode> {
    let nodes = objects.iter().filter_map(Object::body::<Node>);
    let mut nodes: Vec<_> = nodes
        .map(|object| InputNode {
            object: Arc::clone(object),
            pool: pool_of(&object.metadata.labels),
            hourly_cost: None,
            is_dropped: false,
        })
        .collect();
    nodes.sort_by(|one, other| one.object.metadata.name.cmp(&other.object.metadata.name));
    nodes
}
