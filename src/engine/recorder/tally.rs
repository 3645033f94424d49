//! One workload's pods on each node and in each zone, kept so that its skew is known at once.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::reach::{Reach, ZoneId};
use crate::cluster::{Id, NodeId};

/// Most minus fewest; 0 of none.
pub fn spread(counts: impl Iterator<Item = u32>) -> u32 {
    let widen = |(fewest, most): (u32, u32), count| (fewest.min(count), most.max(count));
    let (fewest, most) = counts.fold((u32::MAX, 0), widen);
    most.saturating_sub(fewest)
}

#[derive(Clone, Debug, Default)]
pub struct Tally {
    /// Only nodes with pods.
    on_node: FxHashMap<NodeId, u32>,
    /// How many nodes have 1, 2, ... pods. The last is never 0.
    nodes_with: SmallVec<[u32; 4]>,
    /// `nodes_with` is 0 before this position.
    first_in_use: usize,
    in_zone: SmallVec<[u32; 4]>,
}

impl Tally {
    pub fn reserve(&mut self, nodes: usize) {
        self.on_node
            .reserve(nodes.saturating_sub(self.on_node.len()));
    }

    /// How many nodes have any of its pods.
    pub fn nodes_in_use(&self) -> u32 {
        self.on_node.len() as u32
    }

    #[inline]
    pub fn add(&mut self, node: NodeId, zone: Option<ZoneId>) {
        let pods = self.on_node.entry(node).or_default();
        let before = *pods as usize;
        *pods += 1;
        if before == self.nodes_with.len() {
            self.nodes_with.push(0);
        }
        self.nodes_with[before] += 1;
        match before.checked_sub(1) {
            Some(position) => self.nodes_with[position] -= 1,
            None => self.first_in_use = 0,
        }
        if let Some(zone) = zone {
            if zone.index() >= self.in_zone.len() {
                self.in_zone.resize(zone.index() + 1, 0);
            }
            self.in_zone[zone.index()] += 1;
        }
    }

    /// A pod that changed hands in this tick may never have been added, and is ignored.
    #[inline]
    pub fn remove(&mut self, node: NodeId, zone: Option<ZoneId>) {
        let Some(pods) = self.on_node.get_mut(&node) else {
            return;
        };
        *pods -= 1;
        let after = *pods as usize;
        self.nodes_with[after] -= 1;
        if let Some(position) = after.checked_sub(1) {
            self.nodes_with[position] += 1;
            self.first_in_use = self.first_in_use.min(position);
        } else {
            self.on_node.remove(&node);
        }
        if self.nodes_with.last() == Some(&0) {
            self.nodes_with.pop();
        }
        if let Some(pods) = zone.and_then(|zone| self.in_zone.get_mut(zone.index())) {
            *pods = pods.saturating_sub(1);
        }
    }

    #[inline]
    pub fn node_skew(&mut self, reach: &Reach) -> u32 {
        let most = self.nodes_with.len();
        if self.nodes_in_use() < reach.nodes || most == 0 {
            return most as u32;
        }
        while self.nodes_with[self.first_in_use] == 0 {
            self.first_in_use += 1;
        }
        (most - 1 - self.first_in_use) as u32
    }

    #[inline]
    pub fn zone_skew(&self, reach: &Reach) -> u32 {
        let counts = &self.in_zone[..];
        let pods_in = |zone: &ZoneId| counts.get(zone.index()).copied().unwrap_or(0);
        spread(reach.zones.iter().map(pods_in))
    }
}
