//! What each node has and has left, in search order.

use super::NodeOrder;
use crate::cluster::{Cluster, Id, Node, ResourceId};
use crate::scheduler::lanes::{Column, WIDTH};

#[derive(Clone, Debug, Default)]
pub struct ResourceColumns {
    pub allocatable: Column,
    /// No node has less than this.
    pub allocatable_min: f64,
    /// Negative on an overcommitted node.
    pub free: Column,
    /// For cpu and memory, what is free once absent requests count as their defaults.
    free_when_scored: Column,
    /// A bit for each node that has none of the resource.
    pub lacking: Vec<u64>,
}

impl ResourceColumns {
    /// What the Fit score takes to be free.
    #[inline(always)]
    pub fn free_when_scored(&self) -> &Column {
        if self.free_when_scored.0.is_empty() {
            &self.free
        } else {
            &self.free_when_scored
        }
    }
}

#[derive(Clone, Debug, Default)]
pub struct Columns {
    by_resource: Vec<ResourceColumns>,
    /// For each block, the snapshot's clock when one of its nodes last changed.
    pub changed_at: Vec<u64>,
}

impl Columns {
    #[inline(always)]
    pub fn of(&self, resource: ResourceId) -> &ResourceColumns {
        &self.by_resource[resource.index()]
    }

    pub fn lacks_a_resource(&self, cluster: &Cluster) -> bool {
        self.by_resource.len() < cluster.resources.ids().len()
    }

    pub fn rebuild(&mut self, cluster: &Cluster, order: &NodeOrder, clock: u64) {
        let count = order.nodes().len();
        self.by_resource
            .resize_with(cluster.resources.ids().len(), ResourceColumns::default);
        for (columns, resource) in self.by_resource.iter_mut().zip(cluster.resources.ids()) {
            columns.allocatable.reset(count);
            columns.allocatable_min = f64::MAX;
            columns.free.reset(count);
            columns
                .free_when_scored
                .reset(if resource <= ResourceId::MEMORY {
                    count
                } else {
                    0
                });
            columns.lacking.clear();
            columns.lacking.resize(count.div_ceil(WIDTH), 0);
        }
        self.changed_at.resize(count.div_ceil(WIDTH), 0);
        for (position, &id) in order.nodes().iter().enumerate() {
            self.read_node(position, cluster.node(id), clock);
        }
    }

    #[inline]
    pub fn read_node(&mut self, position: usize, node: &Node, clock: u64) {
        for (index, columns) in self.by_resource.iter_mut().enumerate() {
            let allocatable = node.allocatable.get(ResourceId::from_index(index));
            columns.allocatable[position] = allocatable as f64;
            columns.allocatable_min = columns.allocatable_min.min(allocatable as f64);
            let lacking = &mut columns.lacking[position / WIDTH];
            *lacking = *lacking & !(1 << (position % WIDTH))
                | u64::from(allocatable == 0) << (position % WIDTH);
        }
        self.read_requests(position, node, clock);
    }

    #[inline]
    pub fn read_requests(&mut self, position: usize, node: &Node, clock: u64) {
        for (index, columns) in self.by_resource.iter_mut().enumerate() {
            let resource = ResourceId::from_index(index);
            columns.free[position] =
                (node.allocatable.get(resource) - node.requested.get(resource)) as f64;
        }
        let scored = [
            (ResourceId::CPU, node.scored_cpu_millis),
            (ResourceId::MEMORY, node.scored_memory_bytes),
        ];
        for (resource, requested) in scored {
            let free = node.allocatable.get(resource) - requested;
            self.by_resource[resource.index()].free_when_scored[position] = free as f64;
        }
        self.changed_at[position / WIDTH] = clock;
    }
}
