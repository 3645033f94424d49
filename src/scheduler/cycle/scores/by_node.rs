//! The sheet with a lane for each node. It takes any plugin on any cluster.

use fearless_simd::Simd;
use fearless_simd::prelude::*;

use super::{Count, Extent, Sheet, Term, View};
use crate::scheduler::lanes::{
    Lanes, Range, STRETCH, Section, Slice, WIDTH, slices_of, splat, vectors,
};
use crate::scheduler::snapshot::RuleId;

/// Each list has an entry for each block of the window.
#[derive(Clone, Debug, Default)]
pub struct ByNode {
    pub totals: Vec<Lanes>,
    /// The nodes that the present plugin scores.
    scored: Vec<Slice>,
    raw: Vec<Lanes>,
}

/// Adds `scale` times what each node counts, and returns the nodes that count anything, if only 0.
#[inline(always)]
fn add_counts<S: Simd>(
    simd: S,
    view: &View,
    (count, scale): (Count, f64),
    block: usize,
    sums: &mut Lanes,
) -> u64 {
    let snapshot = view.attempt.snapshot;
    match count {
        Count::Rule(rule) => {
            sums.add_where(simd, snapshot.shape.masks.bits(rule).0[block], scale);
            u64::MAX
        }
        Count::Tally(id) => {
            let (tally, topology) = snapshot.tally(id);
            tally.add_to(simd, topology, block, scale, sums);
            topology.labelled().map_or(u64::MAX, |all| all[block])
        }
    }
}

#[inline(always)]
fn sum_block<S: Simd>(simd: S, view: &View, terms: &[Term], block: usize) -> Lanes {
    let mut sums = Lanes::default();
    for term in terms {
        let mut counts = Lanes::default();
        let counted = add_counts(simd, view, (term.count, 1.0), block, &mut counts);
        let nodes = view
            .passing(term.only)
            .map_or(counted, |only| counted & only[block]);
        for at in vectors::<S>() {
            sums.add_to_some(simd, at, nodes, term.of::<S>(counts.load(simd, at)));
        }
    }
    sums
}

/// Whole numbers add up to the same in any order, so the counts need no lanes of their own.
#[inline(always)]
fn sum_block_of_multiples<S: Simd>(simd: S, view: &View, terms: &[Term], block: usize) -> Lanes {
    let mut sums = Lanes::default();
    for term in terms {
        add_counts(simd, view, (term.count, term.scale), block, &mut sums);
    }
    sums
}

impl Sheet for ByNode {
    #[inline(always)]
    fn sum<S: Simd>(
        &mut self,
        simd: S,
        view: &View,
        only: Option<RuleId>,
        terms: &[Term],
    ) -> Extent {
        self.scored.clear();
        self.scored.extend(view.slices(only));
        if self.raw.len() < self.scored.len() {
            self.raw.resize(self.scored.len(), Lanes::default());
        }
        let is_multiple =
            |term: &Term| term.only.is_none() && term.offset == 0.0 && term.scale.fract() == 0.0;
        let (are_multiples, mut range) = (terms.iter().all(is_multiple), Range::new(simd));
        for (slice, raw) in self.scored.iter().zip(&mut self.raw) {
            *raw = if are_multiples {
                sum_block_of_multiples(simd, view, terms, slice.block)
            } else {
                sum_block(simd, view, terms, slice.block)
            };
            range.include(raw, slice.nodes);
        }
        Extent {
            least: range.least(),
            greatest: range.greatest(),
        }
    }

    #[inline(always)]
    fn add_normalised<S: Simd>(
        &mut self,
        simd: S,
        weight: f64,
        score: impl Fn(S::f64s) -> S::f64s,
    ) {
        for ((slice, raw), totals) in self.scored.iter().zip(&self.raw).zip(&mut self.totals) {
            for at in vectors::<S>() {
                totals.add_to_some(simd, at, slice.nodes, score(raw.load(simd, at)) * weight);
            }
        }
    }

    fn add_each(&mut self, view: &View, score: impl Fn(usize) -> f64) {
        for (slice, totals) in slices_of(view.window).zip(&mut self.totals) {
            for position in slice.positions() {
                totals.0[position % WIDTH] += score(position);
            }
        }
    }
}

impl ByNode {
    /// Narrows the window to the nodes with the greatest total.
    #[inline(always)]
    pub fn keep_best<S: Simd>(&self, simd: S, window: &mut [Section]) {
        let mut greatest = splat(simd, f64::MIN);
        for (slice, totals) in slices_of(window).zip(&self.totals) {
            greatest = greatest.max(totals.greatest(simd, slice.nodes));
        }
        let greatest = greatest.reduce_max();
        let mut totals = self.totals.iter();
        for section in window {
            for (slice, totals) in section.slices().zip(&mut totals) {
                section.nodes.0[slice.block % STRETCH] &= totals.at_least(simd, greatest);
            }
        }
    }
}
