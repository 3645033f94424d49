//! The loss of a node or of a zone.

use std::collections::BTreeMap;

use crate::cluster::{Cluster, NodeId};
use crate::engine::Simulation;
use crate::model::Text;

/// Nodes that are deleted at once, with no drain.
#[derive(Clone, Debug)]
pub(crate) struct Loss {
    /// The name of the node or zone.
    pub target: Text,
    pub nodes: Vec<NodeId>,
}

impl Loss {
    /// One for each node, in the order in which they were added.
    pub fn of_nodes(cluster: &Cluster) -> Vec<Loss> {
        let loss = |&id: &NodeId| Loss {
            target: cluster.node(id).name().clone(),
            nodes: vec![id],
        };
        cluster.node_ids().iter().map(loss).collect()
    }

    /// One for each zone, by name. A node without a zone is in none.
    pub fn of_zones(cluster: &Cluster) -> Vec<Loss> {
        let mut zones = BTreeMap::<Text, Vec<NodeId>>::new();
        for (id, node) in cluster.nodes() {
            if let Some(zone) = node.object.zone() {
                zones.entry(zone.clone()).or_default().push(id);
            }
        }
        let loss = |(target, nodes)| Loss { target, nodes };
        zones.into_iter().map(loss).collect()
    }

    /// Deletes the nodes. What follows happens when the run goes on.
    pub fn inflict(&self, simulation: &mut Simulation) {
        let cluster = simulation.cluster_mut();
        for &node in &self.nodes {
            cluster.remove_node(node);
        }
    }
}
