//! How many new nodes of one group the pending pods need: first fit, largest pods first.

use std::sync::Arc;

use rustc_hash::FxHashSet;

use super::Scan;
use super::rehearsal::Rehearsal;
use crate::cluster::{Amounts, NewPod, NodeId, Requests, ResourceId};
use crate::model::node::Node;
use crate::pools::NodeGroup;

/// Pending pods that are the same to the scheduler.
pub struct Batch {
    pub requests: Requests,
    /// Never empty.
    pub pods: Vec<NewPod>,
}

/// What growing one group would achieve.
pub struct Estimate {
    pub group: NodeGroup,
    pub template: Arc<Node>,
    /// For each batch, whether its pods can run on a new node.
    pub admits: Vec<bool>,
    /// The batches of which a pod found a place.
    pub helped: Vec<usize>,
    /// The new nodes that got a pod.
    pub nodes: u32,
    /// What those pods request, and as `pods` how many they are.
    pub requested: Amounts,
}

/// The nodes that one estimate has added to the rehearsal.
struct Packing<'a> {
    rehearsal: &'a mut Rehearsal,
    opened: Vec<NodeId>,
    is_new: FxHashSet<NodeId>,
    is_last_empty: bool,
    limit: usize,
}

impl Packing<'_> {
    fn open(&mut self, scan: &Scan, group: NodeGroup) -> NodeId {
        // No real node has a name like this.
        let name = format!("template node {}", self.opened.len());
        let node = self.rehearsal.add_node(scan.pools.template(group, &name));
        self.opened.push(node);
        self.is_new.insert(node);
        self.is_last_empty = true;
        node
    }

    fn pack(&mut self, scan: &Scan, group: NodeGroup, pod: &NewPod) -> bool {
        let mut placed = self
            .rehearsal
            .place(pod, |node| self.is_new.contains(&node));
        if placed.is_none() && !self.is_last_empty && self.opened.len() < self.limit {
            let fresh = self.open(scan, group);
            placed = self.rehearsal.place(pod, |node| node == fresh);
        }
        let node = placed.map(|(_, node)| node);
        self.is_last_empty &= node.as_ref() != self.opened.last();
        node.is_some()
    }
}

/// The shares of a node's cpu and memory that a pod takes, added up.
fn size(requests: &Requests, allocatable: &Amounts) -> f64 {
    let share = |amount, resource| amount as f64 / allocatable.get(resource).max(1) as f64;
    share(requests.cpu_millis, ResourceId::CPU) + share(requests.memory_bytes, ResourceId::MEMORY)
}

/// Opens at most `limit` nodes, and leaves the rehearsal as it found it.
pub fn estimate(
    scan: &Scan,
    rehearsal: &mut Rehearsal,
    group: NodeGroup,
    batches: &[Batch],
    limit: u32,
) -> Estimate {
    let mut packing = Packing {
        rehearsal,
        opened: Vec::new(),
        is_new: FxHashSet::default(),
        is_last_empty: false,
        limit: limit as usize,
    };
    let first = packing.open(scan, group);
    let fresh = packing.rehearsal.cluster().node(first).clone();
    let admits: Vec<_> = batches
        .iter()
        .map(|batch| packing.rehearsal.fits(&batch.pods[0], first))
        .collect();
    let mut order: Vec<_> = (0..batches.len()).filter(|&index| admits[index]).collect();
    let size_of = |index: &usize| size(&batches[*index].requests, &fresh.allocatable);
    order.sort_by(|left, right| size_of(right).total_cmp(&size_of(left)));

    let (mut helped, mut requested) = (Vec::new(), Amounts::default());
    for index in order {
        let batch = &batches[index];
        let packed = batch
            .pods
            .iter()
            .take_while(|pod| packing.pack(scan, group, pod))
            .count();
        if packed > 0 {
            helped.push(index);
        }
        (0..packed).for_each(|_| requested.add_pod(&batch.requests, &scan.cluster.resources, 1));
    }
    for &node in packing.opened.iter().rev() {
        packing.rehearsal.remove_node(node);
    }
    let nodes = packing.opened.len() as u32 - u32::from(packing.is_last_empty);
    Estimate {
        group,
        template: fresh.object,
        admits,
        helped,
        nodes,
        requested,
    }
}
