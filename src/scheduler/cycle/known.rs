//! What is known of one stretch's room and resource scores, and working out what is not.
//!
//! The work is done in short passes, in which the processor can overlap one block with the next.

use fearless_simd::prelude::*;
use fearless_simd::{Simd, mask64x8, u64x8};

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
    /// A bit for each stale block in which a section has nodes.
    #[inline(always)]
    fn stale<S: Simd>(&self, simd: S, attempt: &Attempt, version: u64, section: &Section) -> u8 {
        let changes = stretch_of(simd, &attempt.snapshot.columns.changed_at, section.stretch);
        let is_stale = self.0.load(simd).simd_ne(changes + version);
        (is_stale & section.nodes.load(simd).simd_ne(0)).to_bitmask() as u8
    }

    #[inline(always)]
    fn renew<S: Simd>(&mut self, simd: S, job: Job) {
        let changes = stretch_of(simd, &job.attempt.snapshot.columns.changed_at, job.stretch);
        let is_renewed = mask64x8::from_bitmask(simd, job.blocks.into());
        self.0
            .store(is_renewed.select(changes + job.version, self.0.load(simd)));
    }
}

/// Some blocks of a stretch to work out, as a bit for each.
#[derive(Clone, Copy)]
pub struct Job<'a> {
    pub attempt: &'a Attempt<'a>,
    /// The cache's.
    pub version: u64,
    pub stretch: usize,
    pub blocks: u8,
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
        let (stretch, blocks) = (
            section.stretch,
            self.room_stamps.stale(simd, attempt, version, section),
        );
        if blocks != 0 {
            self.find_room(
                simd,
                Job {
                    attempt,
                    version,
                    stretch,
                    blocks,
                },
            );
        }
        section.keep(simd, self.fits.load(simd));
    }

    #[inline(always)]
    pub fn find_room<S: Simd>(&mut self, simd: S, job: Job) {
        let (attempt, first, blocks) = (job.attempt, job.stretch * STRETCH, job.blocks);
        self.room_stamps.renew(simd, job);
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

    /// The blocks of a section that have yet to be scored.
    #[inline(always)]
    pub fn unscored<S: Simd>(
        &self,
        simd: S,
        attempt: &Attempt,
        version: u64,
        section: &Section,
    ) -> u8 {
        self.score_stamps.stale(simd, attempt, version, section)
    }

    /// For blocks whose room is known.
    #[inline(always)]
    pub fn score<S: Simd>(&mut self, simd: S, job: Job, precision: Precision) {
        let (attempt, first, mut unsure) = (job.attempt, job.stretch * STRETCH, job.blocks);
        let (settings, columns) = (&attempt.plan.resources, &attempt.snapshot.columns);
        self.score_stamps.renew(simd, job);
        if let Some(estimator) = attempt.demand.estimator(settings, columns) {
            for block in each_of(job.blocks) {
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
