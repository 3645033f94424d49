//! Room and resource scores for the present requests.
//!
//! Pods of one size come in runs, and between two of them only the block just bound to changes.

use std::ops::Range;

use fearless_simd::prelude::*;
use fearless_simd::{Simd, dispatch, u64x8};
use rayon::prelude::*;

use super::Attempt;
use super::known::{Blocks, Known};
use crate::scheduler::lanes::{Lanes, Precision, STRETCH, STRETCH_WIDTH, Section, all_if};

/// A thread is worth waking for this many stretches.
const STRETCHES_A_THREAD: usize = 28;

#[derive(Clone, Debug, Default)]
pub struct ResourceCache {
    stretches: Vec<Known>,
    /// Goes up whenever the requests change.
    version: u64,
    /// The version for which threads have already run ahead.
    warmed: u64,
}

/// The cache, once it has the scores of a window.
#[derive(Clone, Copy)]
pub struct ResourceScores<'a> {
    stretches: &'a [Known],
    precision: Precision,
}

impl ResourceCache {
    pub fn forget(&mut self) {
        self.version += 1;
    }

    #[inline]
    pub fn reserve(&mut self, nodes: usize) {
        if self.stretches.len() * STRETCH_WIDTH < nodes {
            self.stretches
                .resize_with(nodes.div_ceil(STRETCH_WIDTH), Known::default);
        }
    }

    /// Keeps the nodes that have room.
    #[inline(always)]
    pub fn keep_fitting<S: Simd>(&mut self, simd: S, attempt: &Attempt, sections: &mut [Section]) {
        for section in sections {
            let blocks = Blocks::of(simd, attempt, self.version, section);
            section.keep(simd, self.stretches[section.stretch].fitting(simd, blocks));
        }
    }

    /// Scores a window that the search has found. `None` if this attempt's scores cannot be kept.
    #[inline(always)]
    pub fn score<S: Simd>(
        &mut self,
        simd: S,
        attempt: &Attempt,
        window: &[Section],
    ) -> Option<ResourceScores<'_>> {
        let precision = attempt.cached_precision()?;
        for section in window {
            let blocks = Blocks::of(simd, attempt, self.version, section);
            self.stretches[section.stretch].need_scores(simd, blocks, precision);
        }
        Some(ResourceScores {
            stretches: &self.stretches,
            precision,
        })
    }

    /// Works out again the block of the node that the last pod got. Done now, it overlaps with a
    /// search that does not need it yet; later, one would have to wait for it.
    #[inline]
    pub fn mend(&mut self, attempt: &Attempt, position: usize) {
        if let Some(precision) = attempt.cached_precision() {
            let block = Blocks::at(attempt, self.version, position);
            self.stretches[position / STRETCH_WIDTH].renew(block, precision);
        }
    }

    /// Fills a wide range of positions on several threads, with what it would have held anyway.
    #[inline]
    pub fn warm(&mut self, attempt: &Attempt, range: Range<usize>) {
        if range.len() >= 2 * STRETCHES_A_THREAD * STRETCH_WIDTH
            && self.warmed != self.version
            && let Some(precision) = attempt.cached_precision()
        {
            self.warmed = self.version;
            self.warm_in_parallel(attempt, precision, range);
        }
    }

    fn warm_in_parallel(&mut self, attempt: &Attempt, precision: Precision, range: Range<usize>) {
        let (first, version) = (range.start / STRETCH_WIDTH, self.version);
        let stretches = &mut self.stretches[first..range.end.div_ceil(STRETCH_WIDTH)];
        let each = stretches.len().div_ceil(rayon::current_num_threads());
        let each = each.max(STRETCHES_A_THREAD);
        let shares = stretches.par_chunks_mut(each).enumerate();
        shares.for_each(|(share, stretches)| {
            let stretches = stretches.iter_mut().zip(first + share * each..);
            dispatch!(attempt.level, simd => for (known, stretch) in stretches {
                let mut section = Section::of_range(simd, stretch, &range);
                let fitting = known.fitting(simd, Blocks::of(simd, attempt, version, &section));
                section.keep(simd, fitting);
                known.need_scores(simd, Blocks::of(simd, attempt, version, &section), precision);
            });
        });
    }
}

impl ResourceScores<'_> {
    #[inline(always)]
    pub fn of_block<S: Simd>(&self, simd: S, block: usize) -> Lanes {
        let scores = &self.stretches[block / STRETCH].scores;
        scores.of_block(simd, self.precision, block % STRETCH)
    }

    /// Narrows some of the window's nodes to those with the best score, and gives that score.
    #[inline(always)]
    pub fn keep_best<S: Simd>(&self, simd: S, sections: &mut [Section]) -> f64 {
        let mut best = 0;
        for section in &mut *sections {
            let scores = &self.stretches[section.stretch].scores;
            let (top, nodes) = scores.best(simd, self.precision, section.nodes.load(simd));
            section.nodes.store(nodes);
            (section.note, best) = (top, best.max(top));
        }
        for section in sections {
            section.keep(simd, u64x8::splat(simd, all_if(section.note == best)));
        }
        f64::from(best as u32)
    }
}
