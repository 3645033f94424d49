//! Pending pods that have preempted others, by the node that is kept for them.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::NodeOrder;
use crate::cluster::{NodeId, PodId};
use crate::scheduler::lanes::Bits;

#[derive(Clone, Debug, Default)]
pub struct Nominations {
    by_node: FxHashMap<NodeId, SmallVec<[PodId; 2]>>,
    by_pod: FxHashMap<PodId, NodeId>,
    /// The nodes that have any, by position.
    nodes: Bits,
}

impl Nominations {
    #[inline(always)]
    pub fn is_empty(&self) -> bool {
        self.by_pod.is_empty()
    }

    pub fn on(&self, node: NodeId) -> &[PodId] {
        self.by_node.get(&node).map_or(&[], |pods| pods)
    }

    /// The nodes of a block that have any.
    #[inline(always)]
    pub fn in_block(&self, block: usize) -> u64 {
        self.nodes.0.get(block).copied().unwrap_or(0)
    }

    pub fn add(&mut self, pod: PodId, node: NodeId, order: &NodeOrder) {
        self.by_pod.insert(pod, node);
        self.by_node.entry(node).or_default().push(pod);
        if let Some(position) = order.position(node) {
            self.nodes.set(position, true);
        }
    }

    /// The node that it had.
    pub fn remove(&mut self, pod: PodId, order: &NodeOrder) -> Option<NodeId> {
        let node = self.by_pod.remove(&pod)?;
        let pods = self.by_node.get_mut(&node)?;
        pods.retain(|other| *other != pod);
        if pods.is_empty() {
            self.by_node.remove(&node);
            if let Some(position) = order.position(node) {
                self.nodes.set(position, false);
            }
        }
        Some(node)
    }

    pub fn follow(&mut self, order: &NodeOrder) {
        self.nodes.reset(0);
        for position in self.by_node.keys().filter_map(|&node| order.position(node)) {
            self.nodes.set(position, true);
        }
    }
}
