//! What is known of one stretch's room and resource scores, and working out what is not.
//!
//! The work is done in short passes, in which the processor can overlap one block with the next.

use fearless_simd::prelude::*;
use fearless_simd::{Simd, u64x8};

use super::Attempt;
use crate::scheduler::lanes::{
    Digits, Lanes, Precision, STRETCH, Section, Singles, Words, positions, stretch_of,
};
use crate::scheduler::snapshot::Amount;

/// What some blocks' results hold for: each one's last change, plus the cache's version. Both only
/// ever go up, so their sum changes whenever either does.
#[derive(Clone, Debug, Default)]
struct Stamps(Words);

impl Stamps {
    /// Stamps the blocks in which a section has nodes, and gives a bit for each that was stale.
    #[inline(always)]
    fn renew<S: Simd>(
        &mut self,
        simd: S,
        attempt: &Attempt,
        version: u64,
        section: &Section,
    ) -> u8 {
        let changes = &attempt.snapshot.columns.changed_at;
        let (old, new) = (
            self.0.load(simd),
            stretch_of(simd, changes, section.stretch) + version,
        );
        let is_stale = old.simd_ne(new) & section.nodes.load(simd).simd_ne(0);
        // A needless write would take the stamps out of another core's cache.
        if is_stale.any_true() {
            self.0.store(is_stale.select(new, old));
        }
        is_stale.to_bitmask() as u8
    }
}

#[inline(always)]
fn each_of(blocks: u8) -> impl Iterator<Item = usize> {
    // The remainder spares the checks of bounds.
    positions(0, blocks.into()).map(|block| block % STRETCH)
}

#[derive(Clone, Debug, Default)]
pub struct Known {
    room_stamps: Stamps,
    fits: Words,
    score_stamps: Stamps,
    /// Only the scores of nodes with room mean anything.
    scores: Digits,
}

impl Known {
    /// Keeps the nodes that have room.
    #[inline(always)]
    pub fn keep_fitting<S: Simd>(
        &mut self,
        simd: S,
        attempt: &Attempt,
        version: u64,
        section: &mut Section,
    ) {
        let stale = self.room_stamps.renew(simd, attempt, version, section);
        if stale != 0 {
            self.find_room(simd, attempt, section.stretch * STRETCH, stale);
        }
        section.keep(simd, self.fits.load(simd));
    }

    #[inline(always)]
    fn find_room<S: Simd>(&mut self, simd: S, attempt: &Attempt, first: usize, blocks: u8) {
        for block in each_of(blocks) {
            self.fits.0[block] = u64::MAX;
        }
        for &(resource, amount) in &attempt.demand.needs {
            let (columns, amount) = (attempt.snapshot.columns.of(resource), Amount::new(amount));
            for block in each_of(blocks) {
                self.fits.0[block] &= columns.with_free(simd, first + block, amount);
            }
        }
    }

    /// Makes sure of the scores of a section that `keep_fitting` has narrowed.
    #[inline(always)]
    pub fn score<S: Simd>(
        &mut self,
        simd: S,
        attempt: &Attempt,
        (version, precision): (u64, Precision),
        section: &Section,
    ) {
        let stale = self.score_stamps.renew(simd, attempt, version, section);
        if stale == 0 {
            return;
        }
        let (settings, columns) = (&attempt.plan.resources, &attempt.snapshot.columns);
        let (first, mut unsure) = (section.stretch * STRETCH, stale);
        if let Some(estimator) = attempt.demand.estimator(settings, columns) {
            for block in each_of(stale) {
                let (scores, is_sure) = estimator.score(simd, first + block, self.fits.0[block]);
                self.scores.set(simd, precision, block, &scores);
                unsure ^= u8::from(is_sure) << block;
            }
        }
        for block in each_of(unsure) {
            let scores = Singles::of(&attempt.exact_resource_scores(first + block));
            self.scores.set(simd, precision, block, &scores);
        }
    }

    #[inline(always)]
    pub fn scores<S: Simd>(&self, simd: S, precision: Precision, block: usize) -> Lanes {
        self.scores.of_block(simd, precision, block % STRETCH)
    }

    /// The best score of a section that has been scored, and the nodes that have it.
    #[inline(always)]
    pub fn best<S: Simd>(
        &self,
        simd: S,
        precision: Precision,
        section: &Section,
    ) -> (u64, u64x8<S>) {
        self.scores.best(simd, precision, section.nodes.load(simd))
    }
}
