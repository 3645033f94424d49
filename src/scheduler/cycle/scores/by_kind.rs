//! The sheet with a lane for each kind of node.
//!
//! To most plugins a window has only a handful of kinds, such as "in this zone, with no replica
//! yet". Only those that can still win are then searched for their best resource score.

use fearless_simd::prelude::*;
use fearless_simd::{Simd, u64x8};
use smallvec::SmallVec;

use super::kinds::Kinds;
use super::{Count, Extent, Sheet, Term, View};
use crate::scheduler::cycle::cache::ResourceScores;
use crate::scheduler::lanes::{Lanes, Section, all_if, choose, splat, vectors};
use crate::scheduler::snapshot::{Layout, RuleId, TallyId};

/// Lanes are worked on in multiples of this, which is the widest vector.
const LANES_MIN: usize = 8;

/// What a term counts, as amounts that some kinds add: one for each domain, or each binary digit.
type Counts = SmallVec<[(u64, f64); 8]>;

#[derive(Clone, Debug, Default)]
pub struct ByKind {
    kinds: Kinds,
    /// The lanes in use. Those of kinds that are yet to be split off repeat the earlier ones.
    width: usize,
    raw: Lanes,
    totals: Lanes,
    /// The kinds that the present plugin scores.
    scored: u64,
    /// The nodes of the kinds that are being searched.
    leaders: Vec<Section>,
}

#[inline(always)]
fn lanes<S: Simd>(width: usize) -> impl Iterator<Item = usize> {
    vectors::<S>().take(width / S::f64s::LEN)
}

/// Keeps the nodes that `others` has too, and says whether there are any.
#[inline(always)]
fn keep_common<S: Simd>(simd: S, sections: &mut [Section], others: &[Section]) -> bool {
    let mut any = u64x8::splat(simd, 0);
    for (section, other) in sections.iter_mut().zip(others) {
        section.keep(simd, other.nodes.load(simd));
        any |= section.nodes.load(simd);
    }
    any.simd_ne(0).any_true()
}

impl ByKind {
    /// Starts with the whole window as one kind.
    #[inline(always)]
    pub fn begin(&mut self, window: &[Section]) {
        self.kinds.begin(window);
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
            for values in [&mut self.raw, &mut self.totals] {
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

    /// Returns the kinds that have a domain.
    #[inline(always)]
    fn count_tally<S: Simd>(
        &mut self,
        simd: S,
        view: &View,
        id: TallyId,
        counts: &mut Counts,
    ) -> u64 {
        let snapshot = view.attempt.snapshot;
        let (tally, topology) = snapshot.tally(id);
        match &topology.layout {
            Layout::PerNode => {
                for (plane, digit) in tally.by_node.digits().zip(0..) {
                    counts.push((self.split(simd, plane), f64::from(1_u32 << digit)));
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
                    counts.push((kinds, count.into()));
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
        let mut counts = Counts::new();
        let mut counted = match term.count {
            Count::Rule(rule) => {
                let kinds = self.split(simd, &view.attempt.snapshot.shape.masks.bits(rule).0);
                counts.push((kinds, 1.0));
                u64::MAX
            }
            Count::Tally(id) => self.count_tally(simd, view, id, &mut counts),
        };
        if let Some(passing) = view.passing(term.only) {
            counted &= self.split(simd, passing);
        }
        for at in lanes::<S>(self.width) {
            let mut count = splat(simd, 0.0);
            for &(kinds, amount) in &counts {
                count = choose(simd, kinds, at, count + amount, count);
            }
            self.raw.add_to_some(simd, at, counted, term.of::<S>(count));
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
    pub fn keep_best<S: Simd>(
        &mut self,
        simd: S,
        resources: ResourceScores,
        window: &mut [Section],
    ) {
        let ceiling = resources.keep_best(simd, window);
        let mut left = self.kinds.present();
        if left.is_power_of_two() {
            return;
        }
        self.leaders.resize(window.len(), Section::default());
        let mut best = self.take_leaders(simd, &mut left);
        // Most often some node is the best by both measures.
        if keep_common(simd, window, &self.leaders) {
            return;
        }
        best += resources.keep_best(simd, &mut self.leaders);
        window.copy_from_slice(&self.leaders);
        while left != 0 && self.extreme(simd, &self.totals, left, 1.0) + ceiling >= best {
            let total =
                self.take_leaders(simd, &mut left) + resources.keep_best(simd, &mut self.leaders);
            let (keeps_old, takes_new) = (all_if(total <= best), all_if(total >= best));
            for (section, new) in window.iter_mut().zip(&self.leaders) {
                let old = section.nodes.load(simd) & keeps_old;
                section.nodes.store(old | new.nodes.load(simd) & takes_new);
            }
            best = if total > best { total } else { best };
        }
    }

    /// Takes the kinds with the greatest total out of `kinds` and into `leaders`, and gives that total.
    #[inline(always)]
    fn take_leaders<S: Simd>(&mut self, simd: S, kinds: &mut u64) -> f64 {
        let lead = self.extreme(simd, &self.totals, *kinds, 1.0);
        let leaders = *kinds & self.reaching(simd, lead);
        *kinds &= !leaders;
        self.kinds.gather(simd, leaders, &mut self.leaders);
        lead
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
        self.raw = Lanes::default();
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
            let scores = score(self.raw.load(simd, at)) * weight;
            self.totals.add_to_some(simd, at, self.scored, scores);
        }
    }

    fn add_each(&mut self, _: &View, _: impl Fn(usize) -> f64) {
        self.kinds.give_up();
    }
}
