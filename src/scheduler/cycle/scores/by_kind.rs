//! The sheet that scores each kind of node once.
//!
//! To most plugins a window has only a handful of kinds, such as "in this zone, with no replica
//! yet". Each term splits the kinds so far by what it counts. Only the kinds that can still win are
//! then searched for their best resource score.

use std::ops::Range;

use fearless_simd::prelude::*;
use fearless_simd::{Simd, u64x8};

use super::{Count, Extent, Sheet, Term, View};
use crate::scheduler::cycle::Slice;
use crate::scheduler::cycle::cache::ResourceCache;
use crate::scheduler::lanes::{STRETCH, splat};
use crate::scheduler::snapshot::{Layout, RuleId, TallyId, TopologyId};

/// Once this many kinds have been made, with those that were split, a lane a node is quicker.
const KINDS_MAX: usize = 64;
/// The count of a node that leaves a term out. It stays so whatever is added.
const UNCOUNTED: f64 = f64::NEG_INFINITY;

#[derive(Clone, Copy, Debug, Default)]
struct Kind {
    /// Its domain in `ByKind::split_by`, if it has one.
    domain: Option<u8>,
    /// Whether the present plugin gives it no score.
    is_ignored: bool,
    /// What the present term counts.
    count: f64,
    raw: f64,
    total: f64,
}

/// Some nodes, by which kinds are split.
#[derive(Clone, Copy)]
struct Part<'a> {
    words: &'a [u64],
    /// It has the nodes that `words` lacks.
    is_inverted: bool,
}

#[derive(Clone, Debug, Default)]
pub struct ByKind {
    /// The first block of each stretch that the window reaches into.
    stretches: Vec<usize>,
    /// `KINDS_MAX` of them, of which those before `current` have been split.
    kinds: Vec<Kind>,
    current: Range<usize>,
    /// For each kind, a word for each block of the cluster. Only those in `stretches` are set.
    words: Vec<u64>,
    words_a_kind: usize,
    /// The topology whose domains the kinds were last split by.
    split_by: Option<TopologyId>,
}

#[inline(always)]
fn load<S: Simd>(simd: S, words: &[u64], first: usize) -> u64x8<S> {
    u64x8::from_slice(simd, &words[first..first + STRETCH])
}

impl ByKind {
    /// Starts with the whole window as one kind.
    #[inline(always)]
    pub fn begin(&mut self, view: &View) {
        let blocks = view.attempt.snapshot.columns.changed_at.len();
        self.words_a_kind = blocks.next_multiple_of(STRETCH);
        if self.words.len() < self.words_a_kind * KINDS_MAX {
            self.words.resize(self.words_a_kind * KINDS_MAX, 0);
            self.kinds.resize(KINDS_MAX, Kind::default());
        }
        self.stretches.clear();
        for slice in view.window {
            let first = slice.block / STRETCH * STRETCH;
            // A window that wraps round may end in the stretch where it began.
            if self.stretches.last() != Some(&first) && self.stretches.first() != Some(&first) {
                self.stretches.push(first);
                self.words[first..first + STRETCH].fill(0);
            }
            self.words[slice.block] |= slice.nodes;
        }
        (self.kinds[0], self.current, self.split_by) = (Kind::default(), 0..1, None);
    }

    /// Whether the plugins told apart too many kinds, so that its totals mean nothing.
    #[inline(always)]
    pub fn has_given_up(&self) -> bool {
        self.current.is_empty()
    }

    fn give_up(&mut self) {
        self.current = 0..0;
    }

    #[inline(always)]
    fn current(&mut self) -> &mut [Kind] {
        &mut self.kinds[self.current.clone()]
    }

    #[inline(always)]
    fn nodes_of(&self, kind: usize) -> &[u64] {
        &self.words[kind * self.words_a_kind..][..self.words_a_kind]
    }

    /// Adds the kinds into which the current ones fall within `part`, as `mark` makes them.
    /// `end` is where the next kind goes.
    #[inline(always)]
    fn cut<S: Simd>(&mut self, simd: S, part: Part, end: &mut usize, mark: impl Fn(&mut Kind)) {
        if *end + self.current.len() > KINDS_MAX {
            self.give_up();
        }
        let flip = u64x8::splat(simd, u64::from(part.is_inverted).wrapping_neg());
        for old in self.current.clone() {
            let (from, to) = (old * self.words_a_kind, *end * self.words_a_kind);
            let mut any = u64x8::splat(simd, 0);
            for &first in &self.stretches {
                let inside = load(simd, part.words, first) ^ flip;
                let nodes = load(simd, &self.words, from + first) & inside;
                nodes.store_slice(&mut self.words[to + first..to + first + STRETCH]);
                any |= nodes;
            }
            let mut kind = self.kinds[old];
            mark(&mut kind);
            self.kinds[*end] = kind;
            *end += usize::from(any.simd_eq(0).any_false());
        }
    }

    #[inline(always)]
    fn end_cuts(&mut self, end: usize) {
        if !self.has_given_up() {
            self.current = self.current.end..end;
        }
    }

    /// Splits each kind in two. `mark` is told whether a half is in `words`.
    #[inline(always)]
    fn split<S: Simd>(&mut self, simd: S, words: &[u64], mark: impl Fn(&mut Kind, bool)) {
        let mut end = self.current.end;
        for is_inverted in [true, false] {
            let part = Part { words, is_inverted };
            self.cut(simd, part, &mut end, |kind| mark(kind, !is_inverted));
        }
        self.end_cuts(end);
    }

    /// Adds `inside` to the count of the nodes in `words`, and `outside` to that of the rest.
    #[inline(always)]
    fn count<S: Simd>(&mut self, simd: S, words: &[u64], inside: f64, outside: f64) {
        self.split(simd, words, |kind, is_inside| {
            kind.count += if is_inside { inside } else { outside };
        });
    }

    #[inline(always)]
    fn count_tally<S: Simd>(&mut self, simd: S, view: &View, id: TallyId) {
        let snapshot = view.attempt.snapshot;
        let (tally, topology) = snapshot.tally(id);
        match &topology.layout {
            Layout::PerNode => {
                let mut value = 1.0;
                for plane in tally.by_node.digits() {
                    self.count(simd, plane, value, 0.0);
                    value *= 2.0;
                }
                if let Some(labelled) = topology.labelled() {
                    self.count(simd, labelled, 0.0, UNCOUNTED);
                }
            }
            Layout::Few(masks) => {
                let key = snapshot.tallies.get(id).0.topology;
                if self.split_by.replace(key) != Some(key) {
                    let mut end = self.current.end;
                    for (mask, domain) in masks.iter().zip(0..) {
                        let part = Part {
                            words: &mask.0,
                            is_inverted: false,
                        };
                        self.cut(simd, part, &mut end, |kind| kind.domain = Some(domain));
                    }
                    if let Some(words) = topology.labelled() {
                        let is_inverted = true;
                        let part = Part { words, is_inverted };
                        self.cut(simd, part, &mut end, |kind| kind.domain = None);
                    }
                    self.end_cuts(end);
                }
                let counts = &tally.by_domain[..];
                for kind in self.current() {
                    let count = kind.domain.map(|domain| counts[usize::from(domain)]);
                    kind.count = count.map_or(UNCOUNTED, f64::from);
                }
            }
            Layout::Many => self.give_up(),
        }
    }

    #[inline(always)]
    fn add_term<S: Simd>(&mut self, simd: S, view: &View, term: &Term) {
        match term.count {
            Count::Rule(rule) => {
                let passing = view.attempt.snapshot.shape.masks.bits(rule);
                self.count(simd, &passing.0, 1.0, 0.0);
            }
            Count::Tally(id) => self.count_tally(simd, view, id),
        }
        if let Some(passing) = view.passing(term.only) {
            self.count(simd, passing, 0.0, UNCOUNTED);
        }
        for kind in self.current() {
            let count = std::mem::take(&mut kind.count);
            if count != UNCOUNTED {
                kind.raw += count * term.scale + term.offset;
            }
        }
    }

    /// Narrows the window to the nodes with the best total, their resource scores included.
    #[inline(always)]
    pub fn keep_best<S: Simd>(&mut self, simd: S, cache: &ResourceCache, window: &mut [Slice]) {
        let ceiling = f64::from(cache.ceiling(window));
        let (mut best, mut rivals) = (f64::MIN, [(0, 0.0); KINDS_MAX]);
        let mut count = 0;
        while let Some(kind) = self.take_leaders(simd, best - ceiling) {
            let words = self.nodes_of(kind.0);
            let slices = window.iter().map(|slice| slice.within(words));
            let resources = cache.best(simd, slices);
            let total = kind.1 + f64::from(resources);
            if total > best {
                (best, count) = (total, 0);
            }
            rivals[count] = (kind.0 as u32, resources);
            count += usize::from(total == best);
        }
        for slice in window {
            let (scores, mut winners) = (cache.scores(slice.block), 0);
            for &(kind, resources) in &rivals[..count] {
                let nodes = self.nodes_of(kind as usize)[slice.block];
                winners |= nodes & scores.at_least(simd, resources);
            }
            slice.nodes &= winners;
        }
    }

    /// Joins the kinds with the highest total into one, and gives that with its total, unless
    /// it is below `least`. They then no longer count.
    #[inline(always)]
    fn take_leaders<S: Simd>(&mut self, simd: S, least: f64) -> Option<(usize, f64)> {
        let (mut leader, mut total) = (0, f64::NEG_INFINITY);
        for kind in self.current.clone() {
            if self.kinds[kind].total > total {
                (leader, total) = (kind, self.kinds[kind].total);
            }
        }
        if total < least {
            return None;
        }
        for other in leader..self.current.end {
            if self.kinds[other].total != total {
                continue;
            }
            self.kinds[other].total = f64::NEG_INFINITY;
            let (from, to) = (other * self.words_a_kind, leader * self.words_a_kind);
            for &first in &self.stretches {
                let nodes =
                    load(simd, &self.words, from + first) | load(simd, &self.words, to + first);
                nodes.store_slice(&mut self.words[to + first..to + first + STRETCH]);
            }
        }
        Some((leader, total))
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
        for kind in self.current() {
            (kind.raw, kind.is_ignored) = (0.0, false);
        }
        if let Some(passing) = view.passing(only) {
            self.split(simd, passing, |kind, passes| kind.is_ignored = !passes);
        }
        for term in terms {
            self.add_term(simd, view, term);
        }
        let (mut least, mut greatest) = (f64::MAX, f64::MIN);
        for kind in self.current().iter().filter(|kind| !kind.is_ignored) {
            least = if kind.raw < least { kind.raw } else { least };
            greatest = if kind.raw > greatest {
                kind.raw
            } else {
                greatest
            };
        }
        Extent { least, greatest }
    }

    #[inline(always)]
    fn add_normalised<S: Simd>(
        &mut self,
        simd: S,
        weight: f64,
        score: impl Fn(S::f64s) -> S::f64s,
    ) {
        for kind in self.current() {
            if !kind.is_ignored {
                kind.total += score(splat(simd, kind.raw)).as_slice()[0] * weight;
            }
        }
    }

    fn add_each(&mut self, _: &View, _: impl Fn(usize) -> f64) {
        self.give_up();
    }
}
