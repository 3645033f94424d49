//! The sheet with a lane for each node. It takes any plugin on any cluster.

use fearless_simd::Simd;
use fearless_simd::prelude::*;

use super::{Count, Extent, Sheet, Term, View};
use crate::scheduler::cycle::Slice;
use crate::scheduler::lanes::{Lanes, Range, WIDTH, choose, splat, vectors};
use crate::scheduler::snapshot::RuleId;

/// Each list has an entry for each slice of the window.
#[derive(Clone, Debug, Default)]
pub struct ByNode {
    pub totals: Vec<Lanes>,
    /// The nodes that the present plugin scores.
    scored: Vec<Slice>,
    raw: Vec<Lanes>,
}

#[inline(always)]
fn add_term<S: Simd>(simd: S, view: &View, term: &Term, block: usize, sums: &mut Lanes) {
    let snapshot = view.attempt.snapshot;
    let nodes = view.passing(term.only).map_or(u64::MAX, |only| only[block]);
    let mut counts = Lanes::default();
    let nodes = match term.count {
        Count::Rule(rule) => {
            counts.add_where(simd, snapshot.shape.masks.bits(rule).0[block], 1.0);
            nodes
        }
        Count::Tally(id) => {
            let (tally, topology) = snapshot.tally(id);
            tally.fill(simd, topology, block, &mut counts);
            topology.labelled().map_or(nodes, |all| nodes & all[block])
        }
    };
    for at in vectors::<S>() {
        let old = sums.load(simd, at);
        let new = old + term.of::<S>(counts.load(simd, at));
        sums.store::<S>(at, choose(simd, nodes, at, new, old));
    }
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
        let mut range = Range::new(simd);
        for (slice, raw) in self.scored.iter().zip(&mut self.raw) {
            *raw = Lanes::default();
            for term in terms {
                add_term(simd, view, term, slice.block, raw);
            }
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
                let old = totals.load(simd, at);
                let new = old + score(raw.load(simd, at)) * weight;
                totals.store::<S>(at, choose(simd, slice.nodes, at, new, old));
            }
        }
    }

    fn add_each(&mut self, view: &View, score: impl Fn(usize) -> f64) {
        for (slice, totals) in view.window.iter().zip(&mut self.totals) {
            for position in slice.positions() {
                totals.0[position % WIDTH] += score(position);
            }
        }
    }
}

impl ByNode {
    /// Narrows the window to the nodes with the greatest total.
    #[inline(always)]
    pub fn keep_best<S: Simd>(&self, simd: S, window: &mut [Slice]) {
        let mut greatest = splat(simd, f64::MIN);
        for (slice, totals) in window.iter().zip(&self.totals) {
            greatest = greatest.max(totals.greatest(simd, slice.nodes));
        }
        let greatest = greatest.reduce_max();
        for (slice, totals) in window.iter_mut().zip(&self.totals) {
            slice.nodes &= totals.at_least(simd, greatest);
        }
    }
}
