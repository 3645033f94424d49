//! What each node has and has left, in search order.

use fearless_simd::Simd;

use super::NodeOrder;
use crate::cluster::{Cluster, Id, Node, ResourceId};
use crate::scheduler::lanes::{Bits, Column, Lanes, WIDTH, before};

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

/// What the columns hold of one node, by resource.
pub struct Row<'a> {
    allocatable: &'a [i64],
    requested: &'a [i64],
    /// As the Fit score counts the requests for cpu and memory.
    scored: [i64; 2],
}

impl Row<'_> {
    #[inline(always)]
    pub fn of(node: &Node) -> Row<'_> {
        Row {
            allocatable: node.allocatable.as_slice(),
            requested: node.requested.as_slice(),
            scored: [node.scored_cpu_millis, node.scored_memory_bytes],
        }
    }

    #[inline(always)]
    fn allocatable(&self, resource: usize) -> i64 {
        self.allocatable.get(resource).copied().unwrap_or(0)
    }

    #[inline(always)]
    fn requested(&self, resource: usize) -> i64 {
        self.requested.get(resource).copied().unwrap_or(0)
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
        let mut rows = Vec::with_capacity(WIDTH);
        for (block, ids) in order.nodes().chunks(WIDTH).enumerate() {
            rows.clear();
            rows.extend(ids.iter().map(|&id| Row::of(cluster.node(id))));
            self.read_nodes(block * WIDTH, &rows, clock);
        }
    }

    /// Reads nodes that follow one another in one block, from the position `first`.
    #[inline(always)]
    pub fn read_nodes(&mut self, first: usize, rows: &[Row], clock: u64) {
        for (resource, columns) in self.by_resource.iter_mut().enumerate() {
            let mut least = i64::MAX;
            let amounts = rows.iter().map(|row| {
                let amount = row.allocatable(resource);
                least = least.min(amount);
                (amount, amount == 0)
            });
            write(
                &mut columns.allocatable,
                &mut columns.lacking,
                first,
                amounts,
            );
            columns.allocatable_min = columns.allocatable_min.min(least as f64);
        }
        self.read_requests(first, rows, clock);
    }

    /// As `read_nodes`, for nodes of which only the pods have changed.
    #[inline(always)]
    pub fn read_requests(&mut self, first: usize, rows: &[Row], clock: u64) {
        for (resource, columns) in self.by_resource.iter_mut().enumerate() {
            let free = rows.iter().map(|row| {
                let free = row.allocatable(resource) - row.requested(resource);
                (free, free <= 0)
            });
            write(&mut columns.free, &mut columns.exhausted, first, free);
        }
        let scored = self.by_resource[..=ResourceId::MEMORY.index()].iter_mut();
        for (resource, columns) in scored.enumerate() {
            let free = rows.iter().map(|row| {
                let scored = row.scored[resource];
                (
                    row.allocatable(resource) - scored,
                    scored != row.requested(resource),
                )
            });
            write(
                &mut columns.free_when_scored,
                &mut columns.defaulted,
                first,
                free,
            );
        }
        self.changed_at[first / WIDTH] = clock;
    }
}

/// Sets an amount and a bit for each lane from the position `first`, within its block.
#[inline(always)]
fn write(
    column: &mut Column,
    bits: &mut Bits,
    first: usize,
    values: impl ExactSizeIterator<Item = (i64, bool)> + DoubleEndedIterator,
) {
    let (block, start) = (first / WIDTH, first % WIDTH);
    let written = before(values.len()) << start;
    let mut word = 0;
    let lanes = column.0[block].0[start..start + values.len()].iter_mut();
    for (lane, (amount, is_set)) in lanes.zip(values).rev() {
        *lane = amount as f64;
        word = word << 1 | u64::from(is_set);
    }
    bits.0[block] = bits.0[block] & !written | word << start;
}
