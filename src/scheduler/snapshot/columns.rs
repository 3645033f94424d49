//! What each node has and has left, in search order.

use fearless_simd::Simd;

use super::NodeOrder;
use crate::cluster::{Cluster, Id, Node, ResourceId};
use crate::scheduler::lanes::{Bits, Column, Lanes, WIDTH};

#[derive(Clone, Debug, Default)]
pub struct ResourceColumns {
    pub allocatable: Column,
    /// No node has less than this.
    pub allocatable_min: f64,
    /// Negative on an overcommitted node.
    pub free: Column,
    /// The nodes that have none of the resource.
    pub lacking: Bits,
    /// The nodes that have none of it left.
    exhausted: Bits,
    /// The nodes with pods whose absent requests count as a default in the Fit score.
    defaulted: Bits,
    /// What is free with those defaults counted. Only cpu and memory have it.
    free_when_scored: Column,
}

impl ResourceColumns {
    /// What the Fit score takes to be free. Most blocks need no column of their own to be read.
    #[inline(always)]
    pub fn free_when_scored(&self, block: usize) -> &Lanes {
        if self.defaulted.0[block] == 0 {
            &self.free.0[block]
        } else {
            &self.free_when_scored.0[block]
        }
    }

    /// The nodes of a block that have `amount` free, which is at least 1.
    #[inline(always)]
    pub fn with_free<S: Simd>(&self, simd: S, block: usize, amount: f64) -> u64 {
        if amount == 1.0 {
            !self.exhausted.0[block]
        } else {
            self.free.0[block].at_least(simd, amount)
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
            for bits in [
                &mut columns.lacking,
                &mut columns.exhausted,
                &mut columns.defaulted,
            ] {
                bits.reset(count);
            }
            // The lanes after the last node must never look as if they had room.
            columns.exhausted.0.fill(u64::MAX);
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
            if (allocatable as f64) < columns.allocatable_min {
                columns.allocatable_min = allocatable as f64;
            }
            columns.lacking.set(position, allocatable == 0);
        }
        self.read_requests(position, node, clock);
    }

    #[inline]
    pub fn read_requests(&mut self, position: usize, node: &Node, clock: u64) {
        let scored = [node.scored_cpu_millis, node.scored_memory_bytes];
        for (index, columns) in self.by_resource.iter_mut().enumerate() {
            let resource = ResourceId::from_index(index);
            let (allocatable, requested) =
                (node.allocatable.get(resource), node.requested.get(resource));
            columns.free[position] = (allocatable - requested) as f64;
            columns.exhausted.set(position, requested >= allocatable);
            if let Some(&scored) = scored.get(index) {
                columns.free_when_scored[position] = (allocatable - scored) as f64;
                columns.defaulted.set(position, scored != requested);
            }
        }
        self.changed_at[position / WIDTH] = clock;
    }
}
