//! Room and resource scores for the present requests, a block at a time.
//!
//! Pods of one size come in runs, and between two of them only the block just bound to changes.

use std::ops::Range;

use fearless_simd::Simd;
use fearless_simd::prelude::*;
use rayon::prelude::*;

use super::batch::{Batch, Block};
use super::{Attempt, Slice};
use crate::scheduler::lanes::{Singles, before};

/// A thread is worth waking for this many blocks.
const BLOCKS_A_THREAD: usize = 224;

/// The scores of this many blocks stay in the processor's first cache between two passes.
const BLOCKS_A_BATCH: usize = 32;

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
            let batch = Batch {
                attempt,
                version: self.version,
                first,
                blocks: &mut self.blocks[first..],
                scores: &mut self.scores[first..],
            };
            batch.work_out(stale);
        }
        for (nodes, cached) in words.iter_mut().zip(&self.blocks[range]) {
            *nodes &= cached.fits;
        }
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
            let batches = blocks
                .chunks_mut(BLOCKS_A_BATCH)
                .zip(scores.chunks_mut(BLOCKS_A_BATCH));
            let firsts = (window.start + share * each..).step_by(BLOCKS_A_BATCH);
            for ((blocks, scores), first) in batches.zip(firsts) {
                let all = before(blocks.len());
                let batch = Batch {
                    attempt,
                    version,
                    first,
                    blocks,
                    scores,
                };
                batch.work_out(all);
            }
        });
    }
}
