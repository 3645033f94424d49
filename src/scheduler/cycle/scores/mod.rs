//! Scoring a window of feasible nodes.
//!
//! A score plugin states a raw value as a sum of terms, and how that is normalised. It does so to a
//! [`Sheet`], which works the sums out either for each node or once for each kind of node.

mod by_kind;
mod by_node;
mod kinds;

use fearless_simd::Simd;

use by_kind::ByKind;
pub use by_node::ByNode;

use super::Attempt;
use super::cache::ResourceScores;
use crate::scheduler::lanes::{Bits, Divisor, Section, Slice, slices_of};
use crate::scheduler::snapshot::{RuleId, TallyId, Topology};

/// What a term counts on each node.
#[derive(Clone, Copy, Debug)]
pub enum Count {
    /// 1 if the node passes, else 0.
    Rule(RuleId),
    /// The pods in its domain. A node without a domain leaves the term out.
    Tally(TallyId),
}

/// `count * scale + offset`.
#[derive(Clone, Copy, Debug)]
pub struct Term {
    pub count: Count,
    /// A node that fails this leaves the term out.
    pub only: Option<RuleId>,
    pub scale: f64,
    pub offset: f64,
}

impl Term {
    #[inline(always)]
    pub fn times(count: Count, scale: f64) -> Term {
        Term {
            count,
            only: None,
            scale,
            offset: 0.0,
        }
    }

    #[inline(always)]
    fn of<S: Simd>(&self, counts: S::f64s) -> S::f64s {
        counts * self.scale + self.offset
    }
}

/// The least and the greatest raw value.
#[derive(Clone, Copy, Debug)]
pub struct Extent {
    pub least: f64,
    pub greatest: f64,
}

/// Where the score plugins add up their scores, one plugin after the other.
pub trait Sheet {
    /// Sums up the raw values, in the order of the terms. With `only`, other nodes get no score.
    fn sum<S: Simd>(
        &mut self,
        simd: S,
        view: &View,
        only: Option<RuleId>,
        terms: &[Term],
    ) -> Extent;

    /// Adds to each total the score for its raw value.
    fn add_normalised<S: Simd>(&mut self, simd: S, weight: f64, score: impl Fn(S::f64s) -> S::f64s);

    /// Adds a score that is worked out for each position alone.
    fn add_each(&mut self, view: &View, score: impl Fn(usize) -> f64);

    /// Adds `score` of each node's sum, as a whole percentage of the greatest sum.
    #[inline(always)]
    fn add_percentages<S: Simd>(
        &mut self,
        simd: S,
        view: &View,
        (terms, weight): (&[Term], f64),
        score: impl Fn(S::f64s) -> S::f64s,
    ) {
        let most = Divisor::new(self.sum(simd, view, None, terms).greatest.max(1.0));
        self.add_normalised(
            simd,
            weight,
            #[inline(always)]
            |raw| score(most.divide::<S>(raw, 100.0, 0.0)),
        );
    }
}

/// What a score plugin sees.
pub struct View<'a> {
    pub attempt: &'a Attempt<'a>,
    pub window: &'a [Section],
    /// How many nodes the window has.
    pub feasible: usize,
    pub scratch: &'a mut Scratch,
}

#[derive(Clone, Debug, Default)]
pub struct Scratch {
    sections: Vec<Section>,
    domains: Bits,
    logarithms: Vec<f64>,
}

/// The nodes of a window that are in a set.
#[inline(always)]
fn narrowed<'a, S: Simd>(
    simd: S,
    window: &[Section],
    set: &[u64],
    space: &'a mut Vec<Section>,
) -> &'a [Section] {
    window.clone_into(space);
    for section in &mut *space {
        section.keep_within(simd, set);
    }
    space
}

impl<'a> View<'a> {
    /// The nodes that pass a rule. `None` if all do.
    #[inline(always)]
    fn passing(&self, rule: Option<RuleId>) -> Option<&'a [u64]> {
        self.attempt.snapshot.passing(rule?)
    }

    /// For each block of the window, its nodes that pass a rule.
    #[inline(always)]
    fn slices(&self, only: Option<RuleId>) -> impl Iterator<Item = Slice> + use<'a> {
        let passing = self.passing(only);
        slices_of(self.window).map(move |slice| passing.map_or(slice, |words| slice.within(words)))
    }

    /// How many of the window's nodes pass a rule.
    #[inline(always)]
    pub fn node_count<S: Simd>(&mut self, simd: S, only: Option<RuleId>) -> usize {
        match self.passing(only) {
            None => self.feasible,
            Some(passing) => {
                let mut count = 0;
                for section in narrowed(simd, self.window, passing, &mut self.scratch.sections) {
                    count += section.count(simd);
                }
                count
            }
        }
    }

    /// How many values of the key those nodes have. Lacking it counts as one more.
    #[inline(always)]
    pub fn domain_count<S: Simd>(
        &mut self,
        simd: S,
        only: Option<RuleId>,
        topology: &Topology,
    ) -> usize {
        let sections = match self.passing(only) {
            None => self.window,
            Some(passing) => narrowed(simd, self.window, passing, &mut self.scratch.sections),
        };
        let some_lack_it = topology.labelled().is_some_and(|labelled| {
            slices_of(sections).any(|slice| slice.nodes & !labelled[slice.block] != 0)
        });
        let domains = topology.count_domains(sections, &mut self.scratch.domains);
        domains + usize::from(some_lack_it)
    }

    /// The natural logarithm of a number above 1.
    #[inline(always)]
    pub fn logarithm(&mut self, number: usize) -> f64 {
        let known = &mut self.scratch.logarithms;
        if known.len() <= number {
            known.resize(number + 1, 0.0);
        }
        if known[number] == 0.0 {
            known[number] = libm::log(number as f64);
        }
        known[number]
    }

    #[inline(always)]
    fn add_scores<S: Simd>(&mut self, simd: S, sheet: &mut impl Sheet) {
        for (_, weight, scorer) in &self.attempt.plan.scorers {
            scorer.add_scores(simd, self, *weight, sheet);
        }
    }
}

#[derive(Clone, Debug, Default)]
pub struct Scores {
    /// The feasible nodes, in search order.
    pub window: Vec<Section>,
    by_kind: Box<ByKind>,
    by_node: ByNode,
    scratch: Scratch,
}

impl Scores {
    /// Narrows the window to the nodes with the best total.
    #[inline(always)]
    pub fn keep_best<S: Simd>(
        &mut self,
        simd: S,
        attempt: &Attempt,
        resources: Option<ResourceScores>,
        feasible: usize,
    ) {
        let Some(resources) = resources else {
            return self.keep_best_by_node(attempt, None, feasible);
        };
        if attempt.plan.scorers.is_empty() {
            resources.keep_best(simd, &mut self.window);
            return;
        }
        let mut view = View {
            attempt,
            window: &self.window,
            feasible,
            scratch: &mut self.scratch,
        };
        self.by_kind.begin(&self.window);
        view.add_scores(simd, &mut *self.by_kind);
        if self.by_kind.has_given_up() {
            return self.keep_best_by_node(attempt, Some(resources), feasible);
        }
        self.by_kind.keep_best(simd, resources, &mut self.window);
    }

    #[inline(never)]
    fn keep_best_by_node(
        &mut self,
        attempt: &Attempt,
        resources: Option<ResourceScores>,
        feasible: usize,
    ) {
        fearless_simd::dispatch!(attempt.level, simd => {
            let sheet = &mut self.by_node;
            sheet.totals.clear();
            for slice in slices_of(&self.window) {
                sheet.totals.push(match &resources {
                    Some(resources) => resources.of_block(simd, slice.block),
                    None => attempt.exact_resource_scores(slice.block),
                });
            }
            let mut view = View {
                attempt,
                window: &self.window,
                feasible,
                scratch: &mut self.scratch,
            };
            view.add_scores(simd, sheet);
            sheet.keep_best(simd, &mut self.window);
        });
    }
}
