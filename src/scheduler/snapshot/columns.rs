//! What each node has and has left, in search order.

use fearless_simd::prelude::*;
use fearless_simd::{Simd, f64x8};

use super::NodeOrder;
use crate::cluster::{Cluster, Id, Node, Requests, ResourceId, Resources};
use crate::scheduler::lanes::{Lanes, STRETCH, Singles, WIDTH, set_bit};

/// How long before it is read a node is fetched from memory.
const NODES_AHEAD: usize = 12;

/// One resource on the nodes of a block, in single precision. Most attempts read no more.
#[derive(Clone, Debug, Default)]
pub struct Rounded {
    pub free: Singles,
    /// The percentage of the node that one unit is.
    pub percent_a_unit: Singles,
    /// The nodes that have none of the resource.
    pub lacking: u64,
    /// The nodes on which a percentage in use may be within 1/10,000 of a whole one, and not be it.
    pub finely_divided: u64,
    /// The nodes with pods whose absent requests count as a default in the Fit score.
    pub defaulted: u64,
}

/// The same, exactly.
#[derive(Clone, Debug, Default)]
pub struct Exact {
    pub allocatable: Lanes,
    /// Negative on an overcommitted node.
    pub free: Lanes,
}

/// What the Fit score takes to be free, which counts defaults for absent requests.
#[derive(Clone, Debug, Default)]
struct FreeWhenScored {
    rounded: Singles,
    exact: Lanes,
}

/// Each list has an entry for each block.
#[derive(Clone, Debug, Default)]
pub struct ResourceColumns {
    pub rounded: Vec<Rounded>,
    pub exact: Vec<Exact>,
    /// Only cpu and memory have it, and only blocks with `defaulted` nodes keep it up to date.
    when_scored: Vec<FreeWhenScored>,
    /// The least of `Exact::free`. It is padded to whole stretches.
    least_free: Vec<f64>,
    /// No node has less than this.
    pub allocatable_min: f64,
}

/// An amount of at least 1, made ready to be compared with many blocks.
#[derive(Clone, Copy)]
pub struct Amount {
    exact: f64,
    rounded: f32,
    /// Rounding keeps the order, so a node that is rounded to this or more surely has the amount.
    surely_enough: f32,
}

impl Amount {
    #[inline(always)]
    pub fn new(exact: f64) -> Amount {
        let rounded = exact as f32;
        let is_inexact = exact >= Singles::EXACT_MAX;
        Amount {
            exact,
            rounded,
            surely_enough: f32::from_bits(rounded.to_bits() + u32::from(is_inexact)),
        }
    }
}

/// A percentage of `allocatable` is a multiple of gcd(100, `allocatable`) / `allocatable`.
fn is_finely_divided(allocatable: i64) -> bool {
    match allocatable {
        ..=10_000 => false,
        10_001..=100_000 => allocatable % 10 != 0,
        100_001..=1_000_000 => allocatable % 100 != 0,
        _ => true,
    }
}

impl ResourceColumns {
    #[inline]
    pub fn free_at(&self, position: usize) -> f64 {
        self.exact[position / WIDTH].free.0[position % WIDTH]
    }

    /// What the Fit score takes to be free on the nodes of a block, exactly and rounded.
    #[inline(always)]
    pub fn free_when_scored(&self, block: usize) -> (&Lanes, &Singles) {
        let rounded = &self.rounded[block];
        match rounded.defaulted {
            0 => (&self.exact[block].free, &rounded.free),
            _ => (
                &self.when_scored[block].exact,
                &self.when_scored[block].rounded,
            ),
        }
    }

    /// A bit for each block of a stretch in which some node lacks `amount`.
    #[inline(always)]
    pub fn blocks_short_of<S: Simd>(&self, simd: S, stretch: usize, amount: f64) -> u8 {
        let least = f64x8::from_slice(simd, &self.least_free.as_chunks::<STRETCH>().0[stretch]);
        least.simd_lt(amount).to_bitmask() as u8
    }

    /// The nodes of a block that have `amount` free.
    #[inline(always)]
    pub fn with_free<S: Simd>(&self, simd: S, block: usize, amount: Amount) -> u64 {
        let rounded = &self.rounded[block];
        let sure = rounded.free.at_least(simd, amount.surely_enough);
        let is_exact = amount.surely_enough == amount.rounded;
        if is_exact || sure == u64::MAX || sure == rounded.free.at_least(simd, amount.rounded) {
            return sure;
        }
        self.exact[block].free.at_least(simd, amount.exact)
    }

    fn resize(&mut self, nodes: usize) {
        if self.rounded.is_empty() {
            self.allocatable_min = f64::MAX;
        }
        self.rounded
            .resize_with(nodes.div_ceil(WIDTH), Rounded::default);
        self.exact
            .resize_with(nodes.div_ceil(WIDTH), Exact::default);
        self.least_free.truncate(nodes.div_ceil(WIDTH));
        self.least_free
            .resize(nodes.div_ceil(WIDTH).next_multiple_of(STRETCH), 0.0);
        // The lanes after the last node must never look as if they had room.
        if let (Some(rounded), lane @ 1..) = (self.rounded.get_mut(nodes / WIDTH), nodes % WIDTH) {
            rounded.free.0[lane..].fill(0.0);
            self.exact[nodes / WIDTH].free.0[lane..].fill(0.0);
            self.least_free[nodes / WIDTH] = self.exact[nodes / WIDTH].free.least();
        }
    }

    #[inline(always)]
    fn set_allocatable(&mut self, (block, lane): (usize, usize), amount: i64) {
        let (rounded, exact) = (&mut self.rounded[block], &mut self.exact[block]);
        if amount as f64 != exact.allocatable.0[lane] || amount == 0 {
            exact.allocatable.0[lane] = amount as f64;
            rounded.percent_a_unit.0[lane] = (100.0 / amount as f64) as f32;
            set_bit(&mut rounded.lacking, lane, amount == 0);
            set_bit(&mut rounded.finely_divided, lane, is_finely_divided(amount));
        }
        if (amount as f64) < self.allocatable_min {
            self.allocatable_min = amount as f64;
        }
    }

    #[inline(always)]
    fn set_free(&mut self, (block, lane): (usize, usize), free: f64, when_scored: f64) {
        let rounded = &mut self.rounded[block];
        let (exact, least) = (&mut self.exact[block].free, &mut self.least_free[block]);
        let before = std::mem::replace(&mut exact.0[lane], free);
        if (before == *least) & (free > before) {
            *least = exact.least();
        } else {
            *least = if free < *least { free } else { *least };
        }
        rounded.free.0[lane] = free as f32;
        if when_scored != free || rounded.defaulted != 0 {
            self.set_free_when_scored((block, lane), when_scored);
        }
    }

    fn set_free_when_scored(&mut self, (block, lane): (usize, usize), free: f64) {
        let (rounded, exact) = (&mut self.rounded[block], &self.exact[block]);
        if self.when_scored.len() <= block {
            self.when_scored.resize_with(block + 1, Default::default);
        }
        let when_scored = &mut self.when_scored[block];
        if rounded.defaulted == 0 {
            (when_scored.rounded, when_scored.exact) = (rounded.free, exact.free);
        }
        when_scored.exact.0[lane] = free;
        when_scored.rounded.0[lane] = free as f32;
        set_bit(&mut rounded.defaulted, lane, free != exact.free.0[lane]);
    }

    /// `scored` is what the Fit score counts in place of `amount`.
    #[inline(always)]
    fn take(&mut self, (block, lane): (usize, usize), amount: i64, scored: i64) {
        let free = self.exact[block].free.0[lane] - amount as f64;
        let when_scored = self.free_when_scored(block).0.0[lane] - scored as f64;
        self.set_free((block, lane), free, when_scored);
    }
}

#[derive(Clone, Debug)]
pub struct Columns {
    /// As far as any pod has needed them.
    by_resource: Vec<ResourceColumns>,
    /// For each block, the snapshot's clock when one of its nodes last changed. It is padded
    /// to whole stretches.
    pub changed_at: Vec<u64>,
}

impl Default for Columns {
    fn default() -> Columns {
        Columns {
            by_resource: vec![ResourceColumns::default(); ResourceId::PODS.index() + 1],
            changed_at: Vec::new(),
        }
    }
}

impl Columns {
    #[inline(always)]
    pub fn of(&self, resource: ResourceId) -> &ResourceColumns {
        &self.by_resource[resource.index()]
    }

    #[inline]
    pub fn has(&self, resource: ResourceId) -> bool {
        resource.index() < self.by_resource.len()
    }

    /// Adds the columns up to `last`. Every node must then be read again.
    pub fn extend_to(&mut self, last: ResourceId) {
        self.by_resource
            .resize_with(last.index() + 1, ResourceColumns::default);
    }

    /// Follows a new order, in which only the nodes at `positions` have to be read.
    pub fn lay_out(
        &mut self,
        cluster: &Cluster,
        order: &NodeOrder,
        positions: impl Iterator<Item = usize> + Clone,
        clock: u64,
    ) {
        let nodes = order.nodes();
        for columns in &mut self.by_resource {
            columns.resize(nodes.len());
        }
        let blocks = nodes.len().div_ceil(WIDTH);
        self.changed_at.resize(blocks.next_multiple_of(STRETCH), 0);
        self.changed_at[blocks.saturating_sub(1)..].fill(clock);
        let mut upcoming = positions.clone().skip(NODES_AHEAD);
        for position in positions {
            if let Some(soon) = upcoming.next() {
                cluster.prefetch_amounts(nodes[soon]);
            }
            self.read_node(position, cluster.node(nodes[position]), clock);
        }
    }

    #[inline(always)]
    pub fn read_node(&mut self, position: usize, node: &Node, clock: u64) {
        let at = (position / WIDTH, position % WIDTH);
        for (index, columns) in self.by_resource.iter_mut().enumerate() {
            columns.set_allocatable(at, node.allocatable.get(ResourceId::from_index(index)));
        }
        self.read_requests(position, node, clock);
    }

    /// What `read_requests` would find once the pod is on the node.
    #[inline(always)]
    pub fn add_pod(
        &mut self,
        position: usize,
        requests: &Requests,
        resources: &Resources,
        clock: u64,
    ) {
        let at = (position / WIDTH, position % WIDTH);
        let [cpu, memory, pods] = self
            .by_resource
            .first_chunk_mut()
            .expect("these three have columns");
        cpu.take(at, requests.cpu_millis, requests.scored_cpu_millis);
        memory.take(at, requests.memory_bytes, requests.scored_memory_bytes);
        pods.take(at, 1, 1);
        for &(resource, amount) in resources.others(requests.other) {
            if let Some(columns) = self.by_resource.get_mut(resource.index()) {
                columns.take(at, amount, amount);
            }
        }
        self.changed_at[at.0] = clock;
    }

    /// As `read_node`, for a node of which only the pods have changed.
    #[inline(always)]
    pub fn read_requests(&mut self, position: usize, node: &Node, clock: u64) {
        let at = (position / WIDTH, position % WIDTH);
        let scored = [node.scored_cpu_millis, node.scored_memory_bytes];
        let (allocatable, requested) = (node.allocatable.as_slice(), node.requested.as_slice());
        for (index, columns) in self.by_resource.iter_mut().enumerate() {
            let [has, requested] =
                [allocatable, requested].map(|amounts| amounts.get(index).copied().unwrap_or(0));
            let scored = scored.get(index).copied().unwrap_or(requested);
            columns.set_free(at, (has - requested) as f64, (has - scored) as f64);
        }
        self.changed_at[at.0] = clock;
    }
}
