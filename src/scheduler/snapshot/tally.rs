//! A count of some pods in each domain, and how filters and scores read it for a block of nodes.

use fearless_simd::Simd;

use super::topology::{FEW_DOMAINS, Layout, Topology};
use super::{Shape, TallyKey};
use crate::cluster::NodeId;
use crate::scheduler::lanes::{Bits, Column, Lanes, Range, WIDTH, choose, positions, vectors};

const LANES_CLEARED_A_TURN: usize = 4;
static NO_COUNTS: Lanes = Lanes([0.0; WIDTH]);

#[derive(Clone, Debug, Default)]
pub struct Tally {
    /// By domain.
    pub counts: Column,
    /// The domains whose count is above 0.
    pub occupied: Bits,
    /// The domains that have an eligible node. Empty without an `eligible` rule.
    pub eligible_domains: Bits,
    pub eligible_count: usize,
    pub total: i64,
    /// What the nodes were like when it was made; `None` while it has no buffer.
    pub(super) made_for: Option<(u64, u64)>,
    /// The `Tallies::round` in which it was last asked for.
    pub(super) used: u64,
}

impl Tally {
    /// The count of the domain of the node at `position`.
    pub fn count_at(&self, topology: &Topology, position: usize) -> f64 {
        topology
            .domain(position)
            .map_or(0.0, |domain| self.counts[domain])
    }

    /// The nodes of a block whose domain counts more than `limit`, which is not negative.
    #[inline(always)]
    pub fn over<S: Simd>(&self, simd: S, topology: &Topology, block: usize, limit: f64) -> u64 {
        match &topology.layout {
            Layout::PerNode if limit == 0.0 || self.occupied.0[block] == 0 => {
                self.occupied.0[block]
            }
            Layout::PerNode => self.counts.0[block].at_least(simd, limit + 1.0),
            Layout::Few(masks) => {
                let mut nodes = 0;
                for (mask, count) in masks.iter().zip(&self.counts.0[0].0) {
                    nodes |= if *count > limit { mask.0[block] } else { 0 };
                }
                nodes
            }
            Layout::Many => self.gather(topology, block).at_least(simd, limit + 1.0),
        }
    }

    /// Adds `count * scale + offset` to the lanes of the nodes in `nodes` that have the key.
    #[inline(always)]
    pub fn add_to<S: Simd>(
        &self,
        simd: S,
        topology: &Topology,
        (block, nodes): (usize, u64),
        (scale, offset): (f64, f64),
        sums: &mut Lanes,
    ) {
        let gathered;
        let counts = match &topology.layout {
            Layout::Few(masks) => {
                for (mask, count) in masks.iter().zip(&self.counts.0[0].0) {
                    sums.add_where(simd, mask.0[block] & nodes, count * scale + offset);
                }
                return;
            }
            // Most blocks count no pod, and need not be fetched from memory.
            Layout::PerNode => std::hint::select_unpredictable(
                self.occupied.0[block] == 0,
                &NO_COUNTS,
                &self.counts.0[block],
            ),
            Layout::Many => {
                gathered = self.gather(topology, block);
                &gathered
            }
        };
        let nodes = nodes & topology.labelled.0[block];
        for at in vectors::<S>() {
            let old = sums.load(simd, at);
            let new = old + (counts.load(simd, at) * scale + offset);
            sums.store::<S>(at, choose(simd, nodes, at, new, old));
        }
    }

    fn gather(&self, topology: &Topology, block: usize) -> Lanes {
        let mut lanes = Lanes::default();
        for position in positions(block, topology.labelled.0[block]) {
            lanes.0[position % WIDTH] = self.count_at(topology, position);
        }
        lanes
    }

    /// The smallest count of an eligible domain, leaving out `except`.
    #[inline(always)]
    pub fn least<S: Simd>(&self, simd: S, except: Option<usize>) -> f64 {
        if self.eligible_count <= FEW_DOMAINS
            && let [domains] = self.eligible_domains.0[..]
        {
            let others = positions(0, domains).filter(|&domain| Some(domain) != except);
            return others
                .map(|domain| self.counts[domain])
                .fold(f64::MAX, f64::min);
        }
        let mut range = Range::new(simd);
        for (block, mut domains) in self.eligible_domains.0.iter().copied().enumerate() {
            if let Some(domain) = except.filter(|domain| domain / WIDTH == block) {
                domains &= !(1 << (domain % WIDTH));
            }
            if domains & !self.occupied.0[block] != 0 {
                return 0.0;
            }
            range.include(&self.counts.0[block], domains);
        }
        range.least()
    }

    #[inline]
    pub(super) fn add(&mut self, key: &TallyKey, shape: &Shape, node: NodeId, step: i32) {
        if let Some(domain) = shape
            .order
            .position(node)
            .and_then(|position| shape.counted_domain(key, position))
        {
            let count = &mut self.counts[domain];
            *count += f64::from(step);
            self.occupied.set(domain, *count > 0.0);
            self.total += i64::from(step);
        }
    }

    /// Counts one more pod in each of `domains`.
    #[inline(always)]
    pub(super) fn add_each(&mut self, domains: impl Iterator<Item = usize>) {
        let (counts, occupied) = (&mut self.counts.0[..], &mut self.occupied.0[..]);
        let mut added = 0;
        domains.for_each(|domain| {
            counts[domain / WIDTH].0[domain % WIDTH] += 1.0;
            occupied[domain / WIDTH] |= 1 << (domain % WIDTH);
            added += 1;
        });
        self.total += added;
    }

    pub(super) fn clear(&mut self, domains: usize) {
        for (lanes, mut occupied) in self
            .counts
            .0
            .iter_mut()
            .zip(self.occupied.0.iter().copied())
        {
            // A few lanes a turn, needed or not: a branch for each lane is mostly mispredicted.
            loop {
                for _ in 0..LANES_CLEARED_A_TURN {
                    lanes.0[occupied.trailing_zeros() as usize % WIDTH] = 0.0;
                    occupied &= occupied.wrapping_sub(1);
                }
                if occupied == 0 {
                    break;
                }
            }
        }
        self.counts
            .0
            .reserve_exact(domains.div_ceil(WIDTH).saturating_sub(self.counts.0.len()));
        self.counts
            .0
            .resize(domains.div_ceil(WIDTH), Lanes::default());
        self.occupied.reset(domains);
        self.total = 0;
    }
}
