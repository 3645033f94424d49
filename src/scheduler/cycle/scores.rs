//! Scoring a window of feasible nodes, and picking the best.

use fearless_simd::Simd;

use super::cache::{ResourceCache, keep_greatest};
use super::{Attempt, draw};
use crate::scheduler::lanes::{
    Bits, Divisor, Lanes, Range, WIDTH, choose, nth_lane, positions, vectors,
};
use crate::scheduler::snapshot::{RuleId, Topology};

/// Some nodes of one block.
#[derive(Clone, Copy, Debug)]
pub struct Slice {
    pub block: usize,
    pub nodes: u64,
}

impl Slice {
    /// `None` for no nodes.
    #[inline(always)]
    pub fn of(block: usize, nodes: u64) -> Option<Slice> {
        (nodes != 0).then_some(Slice { block, nodes })
    }

    pub fn single(position: usize) -> Slice {
        Slice {
            block: position / WIDTH,
            nodes: 1 << (position % WIDTH),
        }
    }

    pub fn positions(self) -> impl Iterator<Item = usize> {
        positions(self.block, self.nodes)
    }
}

/// The working space of the score plugins. Each fills `raw`, then adds it to `totals` normalised.
#[derive(Clone, Debug, Default)]
pub struct Scores {
    /// The feasible nodes, in search order.
    pub window: Vec<Slice>,
    /// The same, less those that the present plugin ignores.
    scored: Vec<Slice>,
    raw: Vec<Lanes>,
    /// For each slice of the window.
    pub totals: Vec<Lanes>,
    domains: Bits,
    logarithms: Vec<f64>,
}

impl Scores {
    /// Starts a plugin, which scores only the nodes in `only` if that is given.
    #[inline(always)]
    pub fn begin(&mut self, only: Option<&Bits>) {
        self.scored.clone_from(&self.window);
        if let Some(only) = only {
            self.scored
                .iter_mut()
                .for_each(|slice| slice.nodes &= only.0[slice.block]);
        }
        if self.raw.len() < self.window.len() {
            self.raw.resize(self.window.len(), Lanes::default());
        }
    }

    /// Has `add` sum up each block's raw values, and gives their range.
    #[inline(always)]
    pub fn fill_raw<S: Simd>(&mut self, simd: S, add: impl Fn(usize, &mut Lanes)) -> Range<S> {
        let mut range = Range::new(simd);
        for (slice, raw) in self.scored.iter().zip(&mut self.raw) {
            // A local stays in registers until it is whole.
            let mut sums = Lanes::default();
            add(slice.block, &mut sums);
            range.include(&sums, slice.nodes);
            for at in vectors::<S>() {
                raw.store::<S>(at, sums.load(simd, at));
            }
        }
        range
    }

    /// For a plugin whose raw value is the sum of the amounts of the rules that a node passes.
    #[inline(always)]
    pub fn sum_rules<S: Simd>(
        &mut self,
        simd: S,
        attempt: &Attempt,
        rules: &[(RuleId, f64)],
    ) -> Range<S> {
        self.begin(None);
        self.fill_raw(
            simd,
            #[inline(always)]
            |block, sums| {
                for &(rule, amount) in rules {
                    sums.add_where(
                        simd,
                        attempt.snapshot.shape.masks.bits(rule).0[block],
                        amount,
                    );
                }
            },
        )
    }

    /// Adds `score` of each node's sum of rules, as a whole percentage of the greatest sum.
    #[inline(always)]
    pub fn add_rule_percentages<S: Simd>(
        &mut self,
        simd: S,
        attempt: &Attempt,
        rules: &[(RuleId, f64)],
        weight: f64,
        score: impl Fn(S::f64s) -> S::f64s,
    ) {
        let most = Divisor::new(self.sum_rules(simd, attempt, rules).greatest().max(1.0));
        self.add_normalised(
            simd,
            weight,
            #[inline(always)]
            |raw| score(most.divide::<S>(raw, 100.0, 0.0)),
        );
    }

    #[inline(always)]
    pub fn add_normalised<S: Simd>(
        &mut self,
        simd: S,
        weight: f64,
        normalise: impl Fn(S::f64s) -> S::f64s,
    ) {
        for ((slice, raw), totals) in self.scored.iter().zip(&self.raw).zip(&mut self.totals) {
            for at in vectors::<S>() {
                let old = totals.load(simd, at);
                let new = old + normalise(raw.load(simd, at)) * weight;
                totals.store::<S>(at, choose(simd, slice.nodes, at, new, old));
            }
        }
    }

    /// Adds a score that is worked out for each position alone.
    pub fn add_each(&mut self, score: impl Fn(usize) -> f64) {
        for (slice, totals) in self.window.iter().zip(&mut self.totals) {
            slice
                .positions()
                .for_each(|position| totals.0[position % WIDTH] += score(position));
        }
    }

    #[inline(always)]
    pub fn node_count(&self) -> usize {
        self.scored
            .iter()
            .map(|slice| slice.nodes.count_ones() as usize)
            .sum()
    }

    /// How many values of the key the scored nodes have. Lacking it counts as one more.
    #[inline(always)]
    pub fn domain_count(&mut self, topology: &Topology) -> usize {
        let blocks = self.scored.iter().map(|slice| (slice.block, slice.nodes));
        let some_lack_it = blocks
            .clone()
            .any(|(block, nodes)| nodes & !topology.labelled.0[block] != 0);
        topology.count_domains(blocks, &mut self.domains) + usize::from(some_lack_it)
    }

    /// The natural logarithm of a number above 1.
    #[inline(always)]
    pub fn logarithm(&mut self, number: usize) -> f64 {
        if self.logarithms.len() <= number {
            self.logarithms.resize(number + 1, 0.0);
        }
        if self.logarithms[number] == 0.0 {
            self.logarithms[number] = libm::log(number as f64);
        }
        self.logarithms[number]
    }

    /// Narrows the window to the nodes with the best total.
    #[inline(always)]
    pub fn keep_best<S: Simd>(&mut self, simd: S, attempt: &Attempt, cache: &mut ResourceCache) {
        if attempt.plan.scorers.is_empty() && attempt.plan.checks_room {
            return cache.keep_best(simd, attempt, &mut self.window);
        }
        if self.totals.len() < self.window.len() {
            self.totals.resize(self.window.len(), Lanes::default());
        }
        for (slice, totals) in self.window.iter().zip(&mut self.totals) {
            *totals = *cache.scores(simd, attempt, slice.block);
        }
        for (_, weight, scorer) in &attempt.plan.scorers {
            scorer.add_scores(simd, attempt, *weight, self);
        }
        let totals = &self.totals;
        keep_greatest(
            simd,
            &mut self.window,
            #[inline(always)]
            |index, _| &totals[index],
        );
    }

    /// The position of the node of the window that the lot falls on, and how many there were.
    #[inline(always)]
    pub fn pick(&self, lot: u32) -> (usize, usize) {
        let count = self
            .window
            .iter()
            .map(|slice| slice.nodes.count_ones() as usize)
            .sum();
        let mut rank = draw(lot, count) as u32;
        for slice in &self.window {
            if rank < slice.nodes.count_ones() {
                return (slice.block * WIDTH + nth_lane(slice.nodes, rank), count);
            }
            rank -= slice.nodes.count_ones();
        }
        unreachable!("a window that is scored has nodes")
    }
}
