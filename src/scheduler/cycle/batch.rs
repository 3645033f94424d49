//! Working out room and resource scores for some blocks of the cache.
//!
//! It takes several short passes, in which the processor can overlap one block with the next.

use fearless_simd::prelude::*;
use fearless_simd::{Simd, dispatch};

use super::Attempt;
use crate::scheduler::lanes::{Singles, positions};
use crate::scheduler::snapshot::Amount;

/// What is known of a block.
#[derive(Clone, Copy, Debug, Default)]
pub struct Block {
    /// What the rest holds for.
    pub stamp: u64,
    pub fits: u64,
    /// A score that no node with room exceeds, and those that have it, which may be none.
    pub top_score: f32,
    pub top_nodes: u64,
}

/// The cache from the block `first` on. A set of its blocks is a bit for each of the first 64.
pub struct Batch<'a> {
    pub attempt: &'a Attempt<'a>,
    /// The cache's version.
    pub version: u64,
    pub first: usize,
    pub blocks: &'a mut [Block],
    pub scores: &'a mut [Singles],
}

impl Batch<'_> {
    #[inline(never)]
    pub fn work_out(mut self, wanted: u64) {
        dispatch!(self.attempt.level, simd => {
            let with_room = self.find_room(simd, wanted);
            self.score(simd, with_room);
            self.find_tops(simd, with_room);
        });
    }

    /// Returns the blocks in which any node has room.
    #[inline(always)]
    fn find_room<S: Simd>(&mut self, simd: S, wanted: u64) -> u64 {
        let (first, blocks) = (self.first, &mut *self.blocks);
        let columns = &self.attempt.snapshot.columns;
        for index in positions(0, wanted) {
            blocks[index] = Block {
                stamp: columns.changed_at[first + index] + self.version,
                fits: u64::MAX,
                top_score: f32::MIN,
                top_nodes: 0,
            };
        }
        let mut with_room = wanted;
        for &(resource, amount) in &self.attempt.demand.needs {
            let (columns, amount) = (columns.of(resource), Amount::new(amount));
            for index in positions(0, wanted) {
                blocks[index].fits &= columns.with_free(simd, first + index, amount);
                with_room &= !(u64::from(blocks[index].fits == 0) << index);
            }
        }
        with_room
    }

    #[inline(always)]
    fn score<S: Simd>(&mut self, simd: S, wanted: u64) {
        let (attempt, first) = (self.attempt, self.first);
        let (blocks, scores) = (&*self.blocks, &mut *self.scores);
        let (settings, columns) = (&attempt.plan.resources, &attempt.snapshot.columns);
        let mut unsure = wanted;
        if let Some(estimator) = attempt.demand.estimator(settings, columns) {
            for index in positions(0, wanted) {
                let nodes = blocks[index].fits;
                let is_sure = estimator.score(simd, first + index, nodes, &mut scores[index]);
                unsure ^= u64::from(is_sure) << index;
            }
        }
        for index in positions(0, unsure) {
            scores[index] = Singles::of(&attempt.exact_resource_scores(first + index));
        }
    }

    /// The blocks share one top score, so that none waits for its own maximum.
    #[inline(always)]
    fn find_tops<S: Simd>(&mut self, simd: S, wanted: u64) {
        let (blocks, scores) = (&mut *self.blocks, &*self.scores);
        let mut greatest = S::f32s::splat(simd, f32::MIN);
        for index in positions(0, wanted) {
            greatest = greatest.max(scores[index].greatest(simd, blocks[index].fits));
        }
        let top_score = greatest.reduce_max();
        for index in positions(0, wanted) {
            let block = &mut blocks[index];
            block.top_score = top_score;
            block.top_nodes = block.fits & scores[index].at_least(simd, top_score);
        }
    }
}
