//! Room and resource scores of a very wide window, worked out on several threads.
//!
//! Each line of memory that one core writes and another reads costs more than scoring a block. So
//! a thread boils each stretch down to what the search will most likely ask of it.

use std::ops::Range;

use fearless_simd::prelude::*;
use fearless_simd::{Simd, dispatch, u64x8};
use rayon::prelude::*;

use super::Attempt;
use super::known::{Blocks, Known};
use crate::scheduler::lanes::{Precision, STRETCH_WIDTH, Section, Words};

/// A thread is worth waking for this many stretches.
const STRETCHES_A_THREAD: usize = 28;

/// What a thread has found in one stretch.
#[derive(Clone, Debug, Default)]
pub struct Digest {
    /// The nodes that have room.
    pub fits: Words,
    /// Those of them that have the best score.
    leaders: Words,
    top: u64,
}

impl Digest {
    #[inline(always)]
    fn score<S: Simd>(&mut self, simd: S, known: &mut Known, job: &Job, stretch: usize) {
        let attempt = job.attempt;
        let mut section = Section::of_range(simd, stretch, &(0..attempt.snapshot.node_count()));
        let fitting = known.fitting(simd, Blocks::of(simd, attempt, job.version, &section));
        section.keep(simd, fitting);
        let blocks = Blocks::of(simd, attempt, job.version, &section);
        known.need_scores(simd, blocks, job.precision);
        self.fits = section.nodes;
    }

    #[inline(always)]
    fn rank<S: Simd>(&mut self, simd: S, known: &Known, precision: Precision) {
        let (top, leaders) = known.scores.best(simd, precision, self.fits.load(simd));
        self.top = top;
        self.leaders.store(leaders);
    }

    /// The best score of some nodes with room and those that have it, if a leader is among them.
    #[inline(always)]
    pub fn best<S: Simd>(&self, simd: S, nodes: u64x8<S>) -> Option<(u64, u64x8<S>)> {
        let leaders = nodes & self.leaders.load(simd);
        leaders.simd_ne(0).any_true().then_some((self.top, leaders))
    }
}

/// What every thread needs to know.
pub struct Job<'a> {
    pub attempt: &'a Attempt<'a>,
    /// The cache's version.
    pub version: u64,
    pub precision: Precision,
}

impl Job<'_> {
    /// One thread's share. Ranking comes last, as reading scores that were just written stalls.
    fn work(&self, first_stretch: usize, stretches: &mut [Known], digests: &mut [Digest]) {
        dispatch!(self.attempt.level, simd => {
            for (index, known) in stretches.iter_mut().enumerate() {
                digests[index].score(simd, known, self, first_stretch + index);
            }
            for (digest, known) in digests.iter_mut().zip(&*stretches) {
                digest.rank(simd, known, self.precision);
            }
        });
    }
}

#[derive(Clone, Debug, Default)]
pub struct Warmed {
    first_stretch: usize,
    digests: Vec<Digest>,
    /// The cache's version and the snapshot's clock for which the digests hold.
    version: u64,
    clock: u64,
}

/// The digests that hold for an attempt.
#[derive(Clone, Copy, Default)]
pub struct Digests<'a> {
    first_stretch: usize,
    all: &'a [Digest],
}

impl<'a> Digests<'a> {
    #[inline(always)]
    pub fn of(self, section: &Section) -> Option<&'a Digest> {
        self.all
            .get(section.stretch.wrapping_sub(self.first_stretch))
    }
}

impl Warmed {
    /// Once the requests have been scored, too little changes from pod to pod.
    #[inline]
    pub fn is_worthwhile(&self, version: u64, range: &Range<usize>) -> bool {
        range.len() >= 2 * STRETCHES_A_THREAD * STRETCH_WIDTH && self.version != version
    }

    #[inline(always)]
    pub fn digests(&self, version: u64, attempt: &Attempt) -> Digests<'_> {
        if (self.version, self.clock) != (version, attempt.snapshot.clock) {
            return Digests::default();
        }
        Digests {
            first_stretch: self.first_stretch,
            all: &self.digests,
        }
    }

    /// Fills the stretches that have a range of positions with what they would have held anyway.
    pub fn fill(&mut self, job: &Job, stretches: &mut [Known], range: Range<usize>) {
        let first = range.start / STRETCH_WIDTH;
        let stretches = &mut stretches[first..range.end.div_ceil(STRETCH_WIDTH)];
        (self.version, self.clock) = (job.version, job.attempt.snapshot.clock);
        self.first_stretch = first;
        self.digests.resize_with(stretches.len(), Digest::default);
        let each = stretches.len().div_ceil(rayon::current_num_threads());
        let each = each.max(STRETCHES_A_THREAD);
        let digests = self.digests.par_chunks_mut(each);
        let shares = stretches.par_chunks_mut(each).zip(digests).enumerate();
        shares.for_each(|(share, (stretches, digests))| {
            job.work(first + share * each, stretches, digests);
        });
    }
}
