//! Room and resource scores for the present requests, a block at a time.
//!
//! Pods of one size come in runs, and between two of them only the block just bound to changes.

use std::ops::Range;

use fearless_simd::prelude::*;
use fearless_simd::{Simd, dispatch};
use rayon::prelude::*;

use super::{Attempt, Slice};
use crate::scheduler::lanes::{Lanes, splat};

/// A thread is worth waking for this many blocks.
const BLOCKS_A_THREAD: usize = 96;
/// The scores of this many blocks stay in the processor's first cache between two passes.
const BLOCKS_A_BATCH: usize = 16;

/// A score that none of a block's nodes exceeds, and the nodes that have it, which may be none.
#[derive(Clone, Copy, Debug, Default)]
struct Top {
    score: f64,
    nodes: u64,
}

/// Each part comes with the stamp for which it holds.
#[derive(Clone, Copy, Debug, Default)]
struct Block {
    fits: (u64, u64),
    scored: u64,
    /// Of the nodes that have room.
    top: (u64, Top),
}

#[derive(Clone, Debug, Default)]
pub struct ResourceCache {
    blocks: Vec<Block>,
    scores: Vec<Lanes>,
    /// Goes up whenever the requests change.
    version: u64,
    /// The version for which threads have already run ahead.
    warmed: u64,
}

/// The blocks of the cache from `first` on, which one thread has to itself.
struct Part<'a> {
    attempt: &'a Attempt<'a>,
    version: u64,
    first: usize,
    blocks: &'a mut [Block],
    scores: &'a mut [Lanes],
}

impl Part<'_> {
    /// Both terms only ever go up, so their sum changes whenever either does.
    #[inline(always)]
    fn stamp(&self, block: usize) -> u64 {
        self.attempt.snapshot.columns.changed_at[block] + self.version
    }

    #[inline(always)]
    fn fits<S: Simd>(&mut self, simd: S, block: usize) -> u64 {
        let (stamp, fits) = (self.stamp(block), &mut self.blocks[block - self.first].fits);
        if fits.0 != stamp {
            *fits = (
                stamp,
                self.attempt
                    .demand
                    .fits(simd, &self.attempt.snapshot.columns, block),
            );
        }
        fits.1
    }

    #[inline(always)]
    fn score<S: Simd>(&mut self, simd: S, block: usize) {
        let (stamp, index) = (self.stamp(block), block - self.first);
        if std::mem::replace(&mut self.blocks[index].scored, stamp) != stamp {
            let (settings, nodes) = (
                &self.attempt.plan.resources,
                (&self.attempt.snapshot.columns, block),
            );
            self.attempt.demand.score(
                simd,
                settings,
                settings.weights,
                nodes,
                &mut self.scores[index],
            );
        }
    }

    /// Finds the tops of a batch. They share one score, so that no block waits for its own maximum.
    #[inline(always)]
    fn find_tops<S: Simd>(&mut self, simd: S, batch: impl Iterator<Item = usize>) {
        let (mut stale, mut count) = ([0; BLOCKS_A_BATCH], 0);
        for block in batch {
            stale[count] = block;
            count += usize::from(self.blocks[block - self.first].top.0 != self.stamp(block));
        }
        if count == 0 {
            return;
        }
        for &block in &stale[..count] {
            self.score(simd, block);
        }
        let mut greatest = splat(simd, f64::MIN);
        for &block in &stale[..count] {
            let fits = self.fits(simd, block);
            greatest = greatest.max(self.scores[block - self.first].greatest(simd, fits));
        }
        let score = greatest.reduce_max();
        for &block in &stale[..count] {
            let (stamp, cached) = (self.stamp(block), &mut self.blocks[block - self.first]);
            let nodes = cached.fits.1 & self.scores[block - self.first].at_least(simd, score);
            cached.top = (stamp, Top { score, nodes });
        }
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
            self.scores.resize(blocks, Lanes::default());
        }
    }

    #[inline(always)]
    fn whole<'a>(&'a mut self, attempt: &'a Attempt) -> Part<'a> {
        Part {
            attempt,
            version: self.version,
            first: 0,
            blocks: &mut self.blocks,
            scores: &mut self.scores,
        }
    }

    #[inline(always)]
    pub fn fits<S: Simd>(&mut self, simd: S, attempt: &Attempt, block: usize) -> u64 {
        self.whole(attempt).fits(simd, block)
    }

    #[inline(always)]
    pub fn scores<S: Simd>(&mut self, simd: S, attempt: &Attempt, block: usize) -> &Lanes {
        self.whole(attempt).score(simd, block);
        &self.scores[block]
    }

    /// Narrows a window of nodes that have room to those with the best resource score.
    #[inline(always)]
    pub fn keep_best<S: Simd>(&mut self, simd: S, attempt: &Attempt, window: &mut [Slice]) {
        for batch in window.chunks(BLOCKS_A_BATCH) {
            self.whole(attempt)
                .find_tops(simd, batch.iter().map(|slice| slice.block));
        }
        let (mut best, mut bound) = (f64::MIN, f64::MIN);
        for slice in window.iter() {
            let top = self.blocks[slice.block].top.1;
            let reached = if top.nodes & slice.nodes != 0 {
                top.score
            } else {
                f64::MIN
            };
            best = if reached > best { reached } else { best };
            bound = if top.score > bound { top.score } else { bound };
        }
        if bound > best {
            // The tops say too little: the nodes that reach the highest are not in the window.
            let scores = &self.scores;
            return keep_greatest(
                simd,
                window,
                #[inline(always)]
                |_, slice| &scores[slice.block],
            );
        }
        for slice in window {
            let top = self.blocks[slice.block].top.1;
            slice.nodes &= if top.score == best { top.nodes } else { 0 };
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
        let (version, each) = (
            self.version,
            window
                .len()
                .div_ceil(rayon::current_num_threads())
                .max(BLOCKS_A_THREAD),
        );
        let shares = self.blocks[window.clone()]
            .par_chunks_mut(each)
            .zip(self.scores[window.clone()].par_chunks_mut(each));
        shares.enumerate().for_each(|(share, (blocks, scores))| {
            let (first, end) = (
                window.start + share * each,
                window.start + share * each + blocks.len(),
            );
            let mut part = Part {
                attempt,
                version,
                first,
                blocks,
                scores,
            };
            dispatch!(attempt.level, simd => {
                for start in (first..end).step_by(BLOCKS_A_BATCH) {
                    part.find_tops(simd, start..end.min(start + BLOCKS_A_BATCH));
                }
            });
        });
    }
}

/// Narrows a window to the nodes with the greatest value. `values` gets each slice with its index.
#[inline(always)]
pub fn keep_greatest<'a, S: Simd>(
    simd: S,
    window: &mut [Slice],
    values: impl Fn(usize, &Slice) -> &'a Lanes,
) {
    let mut greatest = splat(simd, f64::MIN);
    for (index, slice) in window.iter().enumerate() {
        greatest = greatest.max(values(index, slice).greatest(simd, slice.nodes));
    }
    let greatest = greatest.reduce_max();
    for (index, slice) in window.iter_mut().enumerate() {
        slice.nodes &= values(index, slice).at_least(simd, greatest);
    }
}
