//! Room and resource scores for the present requests, a block at a time.
//!
//! Pods of one size come in runs, and between two of them only the block just bound to changes.

use std::ops::Range;

use fearless_simd::prelude::*;
use fearless_simd::{Simd, dispatch};
use rayon::prelude::*;

use super::Attempt;
use crate::scheduler::lanes::Lanes;

/// A thread is worth waking for this many blocks.
const BLOCKS_A_THREAD: usize = 96;

/// The best resource score among the nodes of a block that have room, and the nodes that get it.
#[derive(Clone, Copy, Debug, Default)]
pub struct Top {
    pub score: f64,
    pub nodes: u64,
}

/// Each part comes with the stamp for which it holds.
#[derive(Clone, Copy, Debug, Default)]
struct Block {
    fits: (u64, u64),
    scored: u64,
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

impl Block {
    #[inline(always)]
    fn fits<S: Simd>(&mut self, simd: S, attempt: &Attempt, (block, stamp): (usize, u64)) -> u64 {
        if self.fits.0 != stamp {
            self.fits = (
                stamp,
                attempt.demand.fits(simd, &attempt.snapshot.columns, block),
            );
        }
        self.fits.1
    }

    #[inline(always)]
    fn score<S: Simd>(
        &mut self,
        simd: S,
        attempt: &Attempt,
        (block, stamp): (usize, u64),
        scores: &mut Lanes,
    ) {
        if self.scored != stamp {
            self.scored = stamp;
            let (settings, nodes) = (&attempt.plan.resources, (&attempt.snapshot.columns, block));
            attempt
                .demand
                .score(simd, settings, settings.weights, nodes, scores);
        }
    }

    #[inline(always)]
    fn top<S: Simd>(
        &mut self,
        simd: S,
        attempt: &Attempt,
        which: (usize, u64),
        scores: &mut Lanes,
    ) -> Top {
        if self.top.0 != which.1 {
            self.score(simd, attempt, which, scores);
            self.top = (
                which.1,
                top_of(simd, scores, self.fits(simd, attempt, which)),
            );
        }
        self.top.1
    }
}

#[inline(always)]
pub fn top_of<S: Simd>(simd: S, scores: &Lanes, nodes: u64) -> Top {
    let score = scores.greatest(simd, nodes).reduce_max();
    Top {
        score,
        nodes: nodes & scores.at_least(simd, score),
    }
}

/// Both parts only ever go up, so their sum changes whenever either does.
#[inline(always)]
fn stamped(attempt: &Attempt, version: u64, block: usize) -> (usize, u64) {
    (block, attempt.snapshot.columns.changed_at[block] + version)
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
    pub fn fits<S: Simd>(&mut self, simd: S, attempt: &Attempt, block: usize) -> u64 {
        self.blocks[block].fits(simd, attempt, stamped(attempt, self.version, block))
    }

    #[inline(always)]
    pub fn scores<S: Simd>(&mut self, simd: S, attempt: &Attempt, block: usize) -> &Lanes {
        self.blocks[block].score(
            simd,
            attempt,
            stamped(attempt, self.version, block),
            &mut self.scores[block],
        );
        &self.scores[block]
    }

    /// The best of `nodes`, which are in `block`.
    #[inline(always)]
    pub fn top<S: Simd>(&mut self, simd: S, attempt: &Attempt, block: usize, nodes: u64) -> Top {
        let which = stamped(attempt, self.version, block);
        let top = self.blocks[block].top(simd, attempt, which, &mut self.scores[block]);
        if top.nodes & nodes != 0 && nodes & !self.blocks[block].fits.1 == 0 {
            return Top {
                nodes: top.nodes & nodes,
                ..top
            };
        }
        top_of(simd, &self.scores[block], nodes)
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
            dispatch!(attempt.level, simd => {
                for ((cached, scores), block) in blocks.iter_mut().zip(scores).zip(window.start + share * each..) {
                    cached.top(simd, attempt, stamped(attempt, version, block), scores);
                }
            });
        });
    }
}
