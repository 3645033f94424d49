//! A count of some pods in each domain, and how filters and scores read it for a block of nodes.

use fearless_simd::prelude::*;
use fearless_simd::{Simd, u64x8};
use smallvec::SmallVec;

use super::topology::{Layout, Topology};
use crate::scheduler::lanes::{
    Bits, Lanes, Planes, Section, WIDTH, all_if, narrow_each, positions, stretch_of, vectors,
};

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

    /// Keeps the nodes whose domain counts more than `limit`, or else only the others. The limit is
    /// not negative.
    #[inline(always)]
    pub fn narrow<S: Simd>(
        &self,
        simd: S,
        topology: &Topology,
        (limit, keeps_over): (f64, bool),
        sections: &mut [Section],
    ) {
        let (limit, flip) = (limit as i64 as u64, all_if(!keeps_over));
        let is_over = |count: &u32| u64::from(*count) > limit;
        match &topology.layout {
            Layout::PerNode => {
                for section in sections {
                    section.keep(simd, self.by_node.over(simd, section.stretch, limit) ^ flip);
                }
            }
            Layout::Few(masks) => {
                for section in sections {
                    let mut over = u64x8::splat(simd, 0);
                    for (mask, count) in masks.iter().zip(&self.by_domain) {
                        over |= stretch_of(simd, &mask.0, section.stretch) & all_if(is_over(count));
                    }
                    section.keep(simd, over ^ flip);
                }
            }
            Layout::Many => narrow_each(sections, &|slice| {
                let counts = &self.by_domain[..];
                let over = topology
                    .domains_of(slice.block)
                    .iter()
                    .rfold(0, |over, &domain| {
                        over << 1 | u64::from(counts.get(domain as usize).is_some_and(is_over))
                    });
                slice.nodes & (over ^ flip)
            }),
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
        let (mut least, counts) = (u32::MAX, &self.by_domain[..]);
        for (block, mut domains) in self.eligible_domains.0.iter().copied().enumerate() {
            if let Some(domain) = except.filter(|domain| domain / WIDTH == block) {
                domains &= !(1 << (domain % WIDTH));
            }
            least = match topology.layout {
                _ if domains == 0 => continue,
                Layout::PerNode => least.min(self.by_node.least(block, domains)),
                _ => {
                    positions(block, domains).fold(least, |least, domain| least.min(counts[domain]))
                }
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
        if let Layout::PerNode = topology.layout {
            self.total += self.by_node.increase_each(domains) as i64;
            return;
        }
        for domain in domains {
            self.by_domain[domain] += 1;
            self.total += 1;
        }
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
