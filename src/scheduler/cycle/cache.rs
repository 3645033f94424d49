//! Room and resource scores for the present requests, a block at a time.
//!
//! Pods of one size come in runs, and between two of them only the block just bound to changes.

use std::ops::Range;

use fearless_simd::prelude::*;
use fearless_simd::{Simd, dispatch};
use rayon::prelude::*;

use super::{Attempt, Slice};
use crate::scheduler::lanes::{Lanes, Singles, before, positions};
use crate::scheduler::snapshot::Amount;

/// A thread is worth waking for this many blocks.
const BLOCKS_A_THREAD: usize = 96;

/// The scores of this many blocks stay in the processor's first cache between two passes.
const BLOCKS_A_BATCH: usize = 32;

#[derive(Clone, Copy, Debug, Default)]
struct Block {
    /// What the rest holds for.
    stamp: u64,
    fits: u64,
    /// A score that no node with room exceeds, and those that have it, which may be none.
    top_score: f32,
    top_nodes: u64,
}

#[derive(Clone, Debug, Default)]
pub struct ResourceCache {
    blocks: Vec<Block>,
    /// Only the lanes of nodes with room mean anything.
    scores: Vec<Singles>,
    /// Goes up whenever the requests change.
    version: u64,
    /// The version for which threads have already run ahead.
    warmed: u64,
}

/// The blocks of the cache from `first` on, which one thread has to itself.
struct Part<'a> {
    version: u64,
    first: usize,
    blocks: &'a mut [Block],
    scores: &'a mut [Singles],
}

impl Part<'_> {
    /// Works out a batch of blocks: those whose bits are set, counted from the index `start`.
    /// Each pass is short, so that the processor can overlap one block with the next.
    #[inline(always)]
    fn assess<S: Simd>(&mut self, simd: S, attempt: &Attempt, start: usize, batch: u64) {
        let (demand, columns) = (attempt.demand, &attempt.snapshot.columns);
        let (blocks, scores) = (&mut self.blocks[start..], &mut self.scores[start..]);
        let first = self.first + start;
        for index in positions(0, batch) {
            blocks[index] = Block {
                stamp: columns.changed_at[first + index] + self.version,
                fits: u64::MAX,
                top_score: f32::MIN,
                top_nodes: 0,
            };
        }
        let mut with_room = batch;
        for &(resource, amount) in &demand.needs {
            let (columns, amount) = (columns.of(resource), Amount::new(amount));
            for index in positions(0, batch) {
                blocks[index].fits &= columns.with_free(simd, first + index, amount);
                with_room &= !(u64::from(blocks[index].fits == 0) << index);
            }
        }
        let mut unsure = with_room;
        if let Some(estimator) = demand.estimator(&attempt.plan.resources, columns) {
            for index in positions(0, with_room) {
                let (block, nodes) = (first + index, blocks[index].fits);
                unsure ^=
                    u64::from(estimator.score(simd, block, nodes, &mut scores[index])) << index;
            }
        }
        for index in positions(0, unsure) {
            scores[index] = Singles::of(&attempt.exact_resource_scores(first + index));
        }
        // The batch shares one top score, so that no block waits for its own maximum.
        let mut greatest = S::f32s::splat(simd, f32::MIN);
        for index in positions(0, with_room) {
            greatest = greatest.max(scores[index].greatest(simd, blocks[index].fits));
        }
        let top_score = greatest.reduce_max();
        for index in positions(0, with_room) {
            let block = &mut blocks[index];
            block.top_score = top_score;
            block.top_nodes = block.fits & scores[index].at_least(simd, top_score);
        }
    }
}

impl Attempt<'_> {
    #[inline(never)]
    pub fn exact_resource_scores(&self, block: usize) -> Lanes {
        let (settings, nodes) = (&self.plan.resources, (&self.snapshot.columns, block));
        dispatch!(self.level, simd => self.demand.score(simd, settings, settings.weights, nodes))
    }
}

impl ResourceCache {
    pub fn forget(&mut self) {
        self.version += 1;
    }

    #[inline]
    pub fn reserve(&mut self, blocks: usize) {
        if self.blocks.len() < blocks {
            self.blocks.resize(blocks, Block::default());
            self.scores.resize(blocks, Singles::default());
        }
    }

    /// Clears the bits of the nodes without room, in up to `CHUNK` blocks from `first` on.
    #[inline(always)]
    pub fn keep_fitting(&mut self, attempt: &Attempt, first: usize, words: &mut [u64]) {
        let range = first..first + words.len();
        let changes = &attempt.snapshot.columns.changed_at[range.clone()];
        let mut stale = 0;
        for (index, cached) in self.blocks[range.clone()].iter().enumerate() {
            // Both terms only ever go up, so their sum changes whenever either does.
            let is_stale = cached.stamp != changes[index] + self.version;
            stale |= u64::from(is_stale & (words[index] != 0)) << index;
        }
        if stale != 0 {
            self.refresh(attempt, first, stale);
        }
        for (nodes, cached) in words.iter_mut().zip(&self.blocks[range]) {
            *nodes &= cached.fits;
        }
    }

    #[inline(never)]
    fn refresh(&mut self, attempt: &Attempt, first: usize, stale: u64) {
        let mut part = Part {
            version: self.version,
            first,
            blocks: &mut self.blocks[first..],
            scores: &mut self.scores[first..],
        };
        dispatch!(attempt.level, simd => part.assess(simd, attempt, 0, stale));
    }

    /// For a block in which `keep_fitting` has left any node.
    #[inline(always)]
    pub fn scores(&self, block: usize) -> &Singles {
        &self.scores[block]
    }

    /// A score that no node of the window exceeds.
    #[inline(always)]
    pub fn ceiling(&self, window: &[Slice]) -> f32 {
        let tops = window
            .iter()
            .map(|slice| self.blocks[slice.block].top_score);
        tops.fold(f32::MIN, |most, top| if top > most { top } else { most })
    }

    /// The best score of the nodes of `slices`.
    #[inline(always)]
    pub fn best<S: Simd>(&self, simd: S, slices: impl Iterator<Item = Slice>) -> f32 {
        let mut best = S::f32s::splat(simd, f32::MIN);
        for slice in slices {
            best = best.max(self.scores[slice.block].greatest(simd, slice.nodes));
        }
        best.reduce_max()
    }

    /// Narrows a window of nodes that have room to those with the best score.
    #[inline(always)]
    pub fn keep_best<S: Simd>(&self, simd: S, window: &mut [Slice]) {
        let ceiling = self.ceiling(window);
        let at_ceiling = |slice: &Slice| {
            let block = &self.blocks[slice.block];
            slice.nodes & block.top_nodes & u64::from(block.top_score == ceiling).wrapping_neg()
        };
        if window.iter().any(|slice| at_ceiling(slice) != 0) {
            for slice in window {
                slice.nodes = at_ceiling(slice);
            }
            return;
        }
        let best = self.best(simd, window.iter().copied());
        for slice in window {
            slice.nodes &= self.scores[slice.block].at_least(simd, best);
        }
    }

    /// Fills a wide window on several threads. Each block is what it would have been anyway.
    #[inline]
    pub fn warm(&mut self, attempt: &Attempt, window: Range<usize>) {
        if window.len() >= 2 * BLOCKS_A_THREAD && self.warmed != self.version {
            self.warmed = self.version;
            self.warm_in_parallel(attempt, window);
        }
    }

    fn warm_in_parallel(&mut self, attempt: &Attempt, window: Range<usize>) {
        let each = window.len().div_ceil(rayon::current_num_threads());
        let (version, each) = (self.version, each.max(BLOCKS_A_THREAD));
        let shares = self.blocks[window.clone()]
            .par_chunks_mut(each)
            .zip(self.scores[window.clone()].par_chunks_mut(each));
        shares.enumerate().for_each(|(share, (blocks, scores))| {
            let count = blocks.len();
            let mut part = Part {
                version,
                first: window.start + share * each,
                blocks,
                scores,
            };
            for start in (0..count).step_by(BLOCKS_A_BATCH) {
                let batch = before(BLOCKS_A_BATCH.min(count - start));
                dispatch!(attempt.level, simd => part.assess(simd, attempt, start, batch));
            }
        });
    }
}
