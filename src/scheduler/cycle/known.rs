//! What is known of one stretch's room and resource scores, and working out what is not.

use fearless_simd::prelude::*;
use fearless_simd::{Simd, dispatch, mask64x8, u64x8};

use super::Attempt;
use crate::scheduler::lanes::{
    Digits, Precision, STRETCH, STRETCH_WIDTH, Section, Singles, WIDTH, Words, positions,
    stretch_of,
};
use crate::scheduler::snapshot::Amount;

/// Some blocks of one stretch, as one attempt asks about them.
#[derive(Clone, Copy)]
pub struct Blocks<'a> {
    attempt: &'a Attempt<'a>,
    /// The cache's version.
    version: u64,
    stretch: usize,
    bits: u8,
}

impl<'a> Blocks<'a> {
    /// Those in which a section has nodes.
    #[inline(always)]
    pub fn of<S: Simd>(simd: S, attempt: &'a Attempt, version: u64, section: &Section) -> Self {
        Blocks {
            attempt,
            version,
            stretch: section.stretch,
            bits: section.nodes.load(simd).simd_ne(0).to_bitmask() as u8,
        }
    }

    /// The one that has this position.
    #[inline(always)]
    pub fn at(attempt: &'a Attempt, version: u64, position: usize) -> Self {
        Blocks {
            attempt,
            version,
            stretch: position / STRETCH_WIDTH,
            bits: 1 << (position / WIDTH % STRETCH),
        }
    }

    /// Each one's index in the stretch, and its number in the cluster.
    #[inline(always)]
    fn each(self) -> impl Iterator<Item = (usize, usize)> {
        // The remainder spares the checks of bounds.
        let indexes = positions(0, self.bits.into()).map(|index| index % STRETCH);
        indexes.map(move |index| (index, self.stretch * STRETCH + index))
    }

    /// Each block's last change, plus the version. Both only ever go up, so their sum changes
    /// whenever either does.
    #[inline(always)]
    fn stamps<S: Simd>(self, simd: S) -> u64x8<S> {
        let changes = &self.attempt.snapshot.columns.changed_at;
        stretch_of(simd, changes, self.stretch) + self.version
    }

    /// Those that have changed since they got these stamps, if any have.
    #[inline(always)]
    fn stale<S: Simd>(self, simd: S, stamps: &Words) -> Option<Self> {
        let bits = self.bits & stamps.load(simd).simd_ne(self.stamps(simd)).to_bitmask() as u8;
        (bits != 0).then_some(Blocks { bits, ..self })
    }

    /// Sets their words.
    #[inline(always)]
    fn set<S: Simd>(self, simd: S, words: &mut Words, values: u64x8<S>) {
        let is_included = mask64x8::from_bitmask(simd, self.bits.into());
        words.store(is_included.select(values, words.load(simd)));
    }
}

#[derive(Clone, Debug, Default)]
pub struct Known {
    room_stamps: Words,
    fits: Words,
    score_stamps: Words,
    /// Only the scores of nodes with room mean anything.
    pub scores: Digits,
}

impl Known {
    /// The nodes that have room, which holds for these blocks.
    #[inline(always)]
    pub fn fitting<S: Simd>(&mut self, simd: S, blocks: Blocks) -> u64x8<S> {
        if let Some(stale) = blocks.stale(simd, &self.room_stamps) {
            self.find_room(simd, stale);
        }
        self.fits.load(simd)
    }

    /// Makes sure of the scores of blocks whose room is known.
    #[inline(always)]
    pub fn need_scores<S: Simd>(&mut self, simd: S, blocks: Blocks, precision: Precision) {
        if let Some(stale) = blocks.stale(simd, &self.score_stamps) {
            self.score_out_of_line(stale, precision);
        }
    }

    /// For blocks that are known to be stale.
    #[inline(never)]
    pub fn renew(&mut self, blocks: Blocks, precision: Precision) {
        dispatch!(blocks.attempt.level, simd => {
            self.find_room(simd, blocks);
            self.score(simd, blocks, precision);
        });
    }

    #[inline(always)]
    fn find_room<S: Simd>(&mut self, simd: S, blocks: Blocks) {
        let Attempt {
            demand, snapshot, ..
        } = blocks.attempt;
        blocks.set(simd, &mut self.room_stamps, blocks.stamps(simd));
        blocks.set(simd, &mut self.fits, u64x8::splat(simd, u64::MAX));
        for &(resource, amount) in &demand.needs {
            let columns = snapshot.columns.of(resource);
            let bits = blocks.bits & columns.blocks_short_of(simd, blocks.stretch, amount);
            for (index, block) in (Blocks { bits, ..blocks }).each() {
                self.fits.0[index] &= columns.with_free(simd, block, Amount::new(amount));
            }
        }
    }

    #[inline(never)]
    fn score_out_of_line(&mut self, blocks: Blocks, precision: Precision) {
        dispatch!(blocks.attempt.level, simd => self.score(simd, blocks, precision));
    }

    #[inline(always)]
    fn score<S: Simd>(&mut self, simd: S, blocks: Blocks, precision: Precision) {
        let (attempt, mut unsure) = (blocks.attempt, blocks);
        let (settings, columns) = (&attempt.plan.resources, &attempt.snapshot.columns);
        blocks.set(simd, &mut self.score_stamps, blocks.stamps(simd));
        if let Some(estimator) = attempt.demand.estimator(settings, columns) {
            for (index, block) in blocks.each() {
                let (scores, is_sure) = estimator.score(simd, block, self.fits.0[index]);
                self.scores.set(simd, precision, index, &scores);
                unsure.bits ^= u8::from(is_sure) << index;
            }
        }
        for (index, block) in unsure.each() {
            let scores = Singles::of(&attempt.exact_resource_scores(block));
            self.scores.set(simd, precision, index, &scores);
        }
    }
}
