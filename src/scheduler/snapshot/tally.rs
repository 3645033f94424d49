//! A count of some pods in each domain, and how filters and scores read it for a block of nodes.

use fearless_simd::Simd;
use smallvec::SmallVec;

use super::topology::{Layout, Topology};
use crate::scheduler::lanes::{Bits, Lanes, Planes, WIDTH, positions, vectors};

#[derive(Clone, Debug, Default)]
pub struct Tally {
    /// The counts, where each node is a domain.
    pub by_node: Planes,
    /// The counts, under any other layout.
    pub by_domain: SmallVec<[u32; 4]>,
    /// The domains that have an eligible node. Empty without an `eligible` rule.
    pub eligible_domains: Bits,
    pub eligible_count: usize,
    pub total: i64,
    /// What the nodes were like when it was made; `None` if it has to be made again.
    pub(super) made_for: Option<(u64, u64)>,
    /// The `Tallies::round` in which it was last asked for.
    pub(super) used: u64,
}

impl Tally {
    #[inline]
    pub fn count_in(&self, topology: &Topology, domain: usize) -> u32 {
        match topology.layout {
            Layout::PerNode => self.by_node.get(domain),
            _ => self.by_domain[domain],
        }
    }

    /// The count of the domain of the node at `position`.
    pub fn count_at(&self, topology: &Topology, position: usize) -> f64 {
        let domain = topology.domain(position);
        domain.map_or(0.0, |domain| self.count_in(topology, domain).into())
    }

    /// Keeps the nodes whose domain counts more than `limit`, or else only the others, in the
    /// blocks from `first` on. The limit is not negative.
    #[inline(never)]
    pub fn narrow(
        &self,
        topology: &Topology,
        (limit, keeps_over): (f64, bool),
        first: usize,
        words: &mut [u64],
    ) {
        let (limit, flip) = (limit as u64, u64::from(!keeps_over).wrapping_neg());
        let is_over = |count: &u32| u64::from(*count) > limit;
        let (blocks, counts) = (words.iter_mut().zip(first..), &self.by_domain[..]);
        match &topology.layout {
            Layout::PerNode => {
                for (nodes, block) in blocks {
                    *nodes &= self.by_node.over(block, limit) ^ flip;
                }
            }
            Layout::Few(masks) => {
                if let Some(labelled) = topology.labelled().filter(|_| keeps_over) {
                    blocks.for_each(|(nodes, block)| *nodes &= labelled[block]);
                }
                for (mask, count) in masks.iter().zip(counts) {
                    let is_dropped = u64::from(is_over(count) != keeps_over).wrapping_neg();
                    for (nodes, domain) in words.iter_mut().zip(&mask.0[first..]) {
                        *nodes &= !(domain & is_dropped);
                    }
                }
            }
            Layout::Many => {
                for (nodes, block) in blocks.filter(|(nodes, _)| **nodes != 0) {
                    let over = topology.domains_of(block).iter().rfold(0, |over, &domain| {
                        over << 1 | u64::from(counts.get(domain as usize).is_some_and(is_over))
                    });
                    *nodes &= over ^ flip;
                }
            }
        }
    }

    /// Adds `scale` times the count of each node of a block. It is exact if `scale` is whole.
    #[inline(always)]
    pub fn add_to<S: Simd>(
        &self,
        simd: S,
        topology: &Topology,
        block: usize,
        scale: f64,
        lanes: &mut Lanes,
    ) {
        let counts = &self.by_domain[..];
        match &topology.layout {
            Layout::PerNode => {
                let mut amount = scale;
                for plane in self.by_node.digits() {
                    if plane[block] != 0 {
                        lanes.add_where(simd, plane[block], amount);
                    }
                    amount *= 2.0;
                }
            }
            Layout::Few(masks) => {
                for (mask, &count) in masks.iter().zip(counts) {
                    lanes.add_where(simd, mask.0[block], f64::from(count) * scale);
                }
            }
            Layout::Many => {
                let mut gathered = Lanes::default();
                for (lane, &domain) in gathered.0.iter_mut().zip(topology.domains_of(block)) {
                    *lane = counts.get(domain as usize).copied().unwrap_or(0).into();
                }
                for at in vectors::<S>() {
                    lanes.add(simd, at, gathered.load(simd, at) * scale);
                }
            }
        }
    }

    /// The smallest count of an eligible domain, leaving out `except`.
    #[inline]
    pub fn least(&self, topology: &Topology, except: Option<usize>) -> f64 {
        let mut least = u32::MAX;
        for (block, mut domains) in self.eligible_domains.0.iter().copied().enumerate() {
            if let Some(domain) = except.filter(|domain| domain / WIDTH == block) {
                domains &= !(1 << (domain % WIDTH));
            }
            least = match topology.layout {
                _ if domains == 0 => continue,
                Layout::PerNode => least.min(self.by_node.least(block, domains)),
                _ => positions(block, domains)
                    .fold(least, |least, domain| least.min(self.by_domain[domain])),
            };
            if least == 0 {
                break;
            }
        }
        least.into()
    }

    /// `step` is -1, 0 or 1.
    #[inline(always)]
    pub(super) fn add(&mut self, topology: &Topology, domain: usize, step: i32) {
        match (&topology.layout, step) {
            (Layout::PerNode, 1) => self.by_node.increase(domain),
            (Layout::PerNode, -1) => self.by_node.decrease(domain),
            (Layout::PerNode, _) => {}
            _ => self.by_domain[domain] = self.by_domain[domain].wrapping_add_signed(step),
        }
        self.total += i64::from(step);
    }

    /// Counts one more pod on the node at each of `positions`.
    #[inline(always)]
    pub(super) fn add_each(&mut self, topology: &Topology, positions: impl Iterator<Item = usize>) {
        let domains = positions.filter_map(|position| topology.domain(position));
        let added = match topology.layout {
            Layout::PerNode => self.by_node.increase_each(domains),
            _ => domains.map(|domain| self.by_domain[domain] += 1).count(),
        };
        self.total += added as i64;
    }

    pub(super) fn clear(&mut self, topology: &Topology) {
        self.by_domain.clear();
        match topology.layout {
            Layout::PerNode => self.by_node.reset(topology.domains),
            _ => self.by_domain.resize(topology.domains, 0),
        }
        self.total = 0;
    }

    /// About how much memory its counts take.
    pub(super) fn bytes(&self) -> usize {
        self.by_node.bytes_a_plane() + size_of_val(&self.by_domain[..])
    }
}
