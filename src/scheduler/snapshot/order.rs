//! The order in which kube-scheduler searches nodes: one from each zone in turn.

use crate::cluster::{IdVec, NodeId};
use crate::model::Text;
use crate::model::node::{FailureDomain, Node};

#[derive(Clone, Debug)]
struct Zone {
    name: FailureDomain<Text>,
    nodes: Vec<NodeId>,
}

#[derive(Clone, Debug, Default)]
pub struct NodeOrder {
    zones: Vec<Zone>,
    nodes: Vec<NodeId>,
    positions: IdVec<NodeId, Option<u32>>,
    /// Goes up whenever a node is added or removed.
    pub version: u64,
    is_stale: bool,
    /// The positions to which the last rebuild gave another node.
    pub moved: Vec<u32>,
}

impl NodeOrder {
    pub fn nodes(&self) -> &[NodeId] {
        &self.nodes
    }

    /// `None` for a node that is gone, and for every node until the order is rebuilt.
    #[inline]
    pub fn position(&self, node: NodeId) -> Option<usize> {
        self.last_position(node).filter(|_| !self.is_stale)
    }

    /// Where the last rebuild put a node, unless it has been removed since.
    #[inline]
    pub fn last_position(&self, node: NodeId) -> Option<usize> {
        Some(self.positions.get(node).copied().flatten()? as usize)
    }

    /// Follows a node that is added, changed or removed. A new zone shows only at the next rebuild.
    pub fn update(&mut self, id: NodeId, before: Option<&Node>, after: Option<&Node>) {
        let (was, is) = (
            before.map(Node::failure_domain),
            after.map(Node::failure_domain),
        );
        if was == is {
            return;
        }
        if let Some(index) = was.and_then(|name| self.find_zone(name)) {
            self.zones[index].nodes.retain(|node| *node != id);
            self.zones.retain(|zone| !zone.nodes.is_empty());
        }
        if let Some(name) = is {
            match self.find_zone(name) {
                Some(index) => self.zones[index].nodes.push(id),
                None => self.zones.push(Zone {
                    name: (name.0.cloned(), name.1.cloned()),
                    nodes: vec![id],
                }),
            }
        }
        if was.is_none() || is.is_none() {
            *self.positions.entry(id) = None;
            self.is_stale = true;
            self.version += 1;
        }
    }

    fn find_zone(&self, name: FailureDomain<&Text>) -> Option<usize> {
        self.zones
            .iter()
            .position(|zone| (zone.name.0.as_ref(), zone.name.1.as_ref()) == name)
    }

    /// Whether it had to be rebuilt.
    #[inline]
    pub fn refresh(&mut self) -> bool {
        let was_stale = std::mem::take(&mut self.is_stale);
        if was_stale {
            self.rebuild();
        }
        was_stale
    }

    fn rebuild(&mut self) {
        self.nodes.clear();
        let mut zones: Vec<_> = self.zones.iter().map(|zone| &zone.nodes[..]).collect();
        let mut rounds = 0..0;
        while let Some(shortest) = zones.iter().map(|nodes| nodes.len()).min() {
            rounds = rounds.end..shortest;
            for round in rounds.clone() {
                self.nodes.extend(zones.iter().map(|nodes| nodes[round]));
            }
            zones.retain(|nodes| nodes.len() > shortest);
        }
        self.moved.resize(self.nodes.len(), 0);
        let mut count = 0;
        for (&node, position) in self.nodes.iter().zip(0..) {
            self.moved[count] = position;
            count += usize::from(self.positions[node].replace(position) != Some(position));
        }
        self.moved.truncate(count);
    }
}
