//! The sheet with a lane for each kind of node.
//!
//! To most plugins a window has only a handful of kinds, such as "in this zone, with no replica
//! yet". Only those that can still win are then searched for their best resource score.

use fearless_simd::Simd;
use fearless_simd::prelude::*;

use super::kinds::Kinds;
use super::{Count, Extent, Sheet, Term, View};
use crate::scheduler::cycle::Slice;
use crate::scheduler::cycle::cache::ResourceCache;
use crate::scheduler::lanes::{Lanes, WIDTH, choose, splat, vectors};
use crate::scheduler::snapshot::{Layout, RuleId, TallyId};

/// Lanes are worked on in multiples of this, which is the widest vector.
const LANES_MIN: usize = 8;

#[derive(Clone, Debug, Default)]
pub struct ByKind {
    kinds: Kinds,
    /// The lanes in use. Those of kinds that are yet to be split off repeat the earlier ones.
    width: usize,
    /// What the present term counts.
    counts: Lanes,
    raw: Lanes,
    totals: Lanes,
    /// The kinds that the present plugin scores.
    scored: u64,
    /// The kinds that reach the best total, each with the resource score that this takes.
    winners: Vec<(usize, f32)>,
}

#[inline(always)]
fn lanes<S: Simd>(width: usize) -> impl Iterator<Item = usize> {
    vectors::<S>().take(width / S::f64s::LEN)
}

impl ByKind {
    /// Starts with the whole window as one kind.
    #[inline(always)]
    pub fn begin<S: Simd>(&mut self, simd: S, view: &View) {
        let blocks = view.attempt.snapshot.columns.changed_at.len();
        self.kinds.begin(simd, blocks, view.window);
        self.width = LANES_MIN;
        self.totals.0[..LANES_MIN].fill(0.0);
    }

    /// Whether the plugins told apart too many kinds, so that its totals mean nothing.
    #[inline(always)]
    pub fn has_given_up(&self) -> bool {
        self.kinds.present() == 0
    }

    /// Gives the kinds that have been split off the values of those that they came from.
    #[inline(always)]
    fn widen<S: Simd>(&mut self, simd: S) {
        while self.width < self.kinds.count() {
            for values in [&mut self.counts, &mut self.raw, &mut self.totals] {
                for at in lanes::<S>(self.width) {
                    values.store::<S>(at + self.width, values.load(simd, at));
                }
            }
            self.width *= 2;
        }
    }

    /// The kinds whose nodes are in a set, once no kind has nodes both in and outside it.
    #[inline(always)]
    fn split<S: Simd>(&mut self, simd: S, words: &[u64]) -> u64 {
        let inside = self.kinds.split(simd, words);
        self.widen(simd);
        inside
    }

    #[inline(always)]
    fn count<S: Simd>(&mut self, simd: S, kinds: u64, amount: f64) {
        for at in lanes::<S>(self.width) {
            let old = self.counts.load(simd, at);
            self.counts
                .store::<S>(at, choose(simd, kinds, at, old + amount, old));
        }
    }

    /// Returns the kinds that have a domain.
    #[inline(always)]
    fn count_tally<S: Simd>(&mut self, simd: S, view: &View, id: TallyId) -> u64 {
        let snapshot = view.attempt.snapshot;
        let (tally, topology) = snapshot.tally(id);
        match &topology.layout {
            Layout::PerNode => {
                for (plane, digit) in tally.by_node.digits().zip(0..) {
                    let kinds = self.split(simd, plane);
                    self.count(simd, kinds, f64::from(1_u32 << digit));
                }
                match topology.labelled() {
                    Some(labelled) => self.split(simd, labelled),
                    None => u64::MAX,
                }
            }
            Layout::Few(masks) => {
                let key = snapshot.tallies.get(id).0.topology;
                let domains = self.kinds.divide(simd, key, masks, topology.labelled());
                self.widen(simd);
                let mut labelled = 0;
                for (kinds, &count) in domains.zip(&tally.by_domain) {
                    self.count(simd, kinds, count.into());
                    labelled |= kinds;
                }
                labelled
            }
            Layout::Many => {
                self.kinds.give_up();
                0
            }
        }
    }

    #[inline(always)]
    fn add_term<S: Simd>(&mut self, simd: S, view: &View, term: &Term) {
        let mut counted = match term.count {
            Count::Rule(rule) => {
                let kinds = self.split(simd, &view.attempt.snapshot.shape.masks.bits(rule).0);
                self.count(simd, kinds, 1.0);
                u64::MAX
            }
            Count::Tally(id) => self.count_tally(simd, view, id),
        };
        if let Some(passing) = view.passing(term.only) {
            counted &= self.split(simd, passing);
        }
        for at in lanes::<S>(self.width) {
            let old = self.raw.load(simd, at);
            let new = old + term.of::<S>(self.counts.load(simd, at));
            self.raw.store::<S>(at, choose(simd, counted, at, new, old));
            self.counts.store::<S>(at, splat(simd, 0.0));
        }
    }

    /// The greatest of `values` among `kinds`, or with a `sign` of -1 the least.
    #[inline(always)]
    fn extreme<S: Simd>(&self, simd: S, values: &Lanes, kinds: u64, sign: f64) -> f64 {
        let mut most = splat(simd, f64::MIN);
        for at in lanes::<S>(self.width) {
            most = choose(
                simd,
                kinds,
                at,
                most.max(values.load(simd, at) * sign),
                most,
            );
        }
        most.reduce_max() * sign
    }

    /// Narrows the window to the nodes with the best total, their resource scores included.
    #[inline(always)]
    pub fn keep_best<S: Simd>(&mut self, simd: S, cache: &ResourceCache, window: &mut [Slice]) {
        let ceiling = f64::from(cache.ceiling(window));
        let (mut best, mut left) = (f64::MIN, self.kinds.present());
        let mut count = 0;
        self.winners.resize(WIDTH, (0, 0.0));
        while left != 0 {
            let lead = self.extreme(simd, &self.totals, left, 1.0);
            if lead + ceiling < best {
                break;
            }
            let leaders = left & self.reaching(simd, lead);
            left &= !leaders;
            let kind = self.kinds.join(simd, leaders);
            let words = self.kinds.nodes_of(kind);
            let resources = cache.best(simd, window.iter().map(|slice| slice.within(words)));
            let total = lead + f64::from(resources);
            count *= usize::from(total <= best);
            best = if total > best { total } else { best };
            self.winners[count] = (kind, resources);
            count += usize::from(total == best);
        }
        for slice in window {
            let (scores, mut nodes) = (cache.scores(slice.block), 0);
            for &(kind, resources) in &self.winners[..count] {
                let of_kind = self.kinds.nodes_of(kind)[slice.block];
                nodes |= of_kind & scores.at_least(simd, resources);
            }
            slice.nodes &= nodes;
        }
    }

    /// The kinds with at least this total.
    #[inline(always)]
    fn reaching<S: Simd>(&self, simd: S, total: f64) -> u64 {
        let mut kinds = 0;
        for at in lanes::<S>(self.width) {
            kinds |= self.totals.load(simd, at).simd_ge(total).to_bitmask() << at;
        }
        kinds
    }
}

impl Sheet for ByKind {
    #[inline(always)]
    fn sum<S: Simd>(
        &mut self,
        simd: S,
        view: &View,
        only: Option<RuleId>,
        terms: &[Term],
    ) -> Extent {
        for at in lanes::<S>(self.width) {
            self.raw.store::<S>(at, splat(simd, 0.0));
        }
        self.scored = match view.passing(only) {
            Some(passing) => self.split(simd, passing),
            None => u64::MAX,
        };
        for term in terms {
            if self.has_given_up() {
                break;
            }
            self.add_term(simd, view, term);
        }
        let kinds = self.scored & self.kinds.present();
        Extent {
            least: self.extreme(simd, &self.raw, kinds, -1.0),
            greatest: self.extreme(simd, &self.raw, kinds, 1.0),
        }
    }

    #[inline(always)]
    fn add_normalised<S: Simd>(
        &mut self,
        simd: S,
        weight: f64,
        score: impl Fn(S::f64s) -> S::f64s,
    ) {
        for at in lanes::<S>(self.width) {
            let old = self.totals.load(simd, at);
            let new = old + score(self.raw.load(simd, at)) * weight;
            self.totals
                .store::<S>(at, choose(simd, self.scored, at, new, old));
        }
    }

    fn add_each(&mut self, _: &View, _: impl Fn(usize) -> f64) {
        self.kinds.give_up();
    }
}
