//! Room and resource scores for the present requests.
//!
//! Pods of one size come in runs, and between two of them only the block just bound to changes.

use std::ops::Range;

use fearless_simd::prelude::*;
use fearless_simd::{Simd, u64x8};

use super::Attempt;
use super::known::{Blocks, Known};
use super::warmed::{Digests, Job, Warmed};
use crate::scheduler::lanes::{Lanes, Precision, STRETCH, STRETCH_WIDTH, Section, all_if};

#[derive(Clone, Debug, Default)]
pub struct ResourceCache {
    stretches: Vec<Known>,
    /// Goes up whenever the requests change.
    version: u64,
    warmed: Warmed,
}

/// The cache, once it has the scores of a window.
#[derive(Clone, Copy)]
pub struct ResourceScores<'a> {
    stretches: &'a [Known],
    digests: Digests<'a>,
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
        let digests = self.warmed.digests(self.version, attempt);
        for section in sections {
            if let Some(digest) = digests.of(section) {
                section.keep(simd, digest.fits.load(simd));
                continue;
            }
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
        let digests = self.warmed.digests(self.version, attempt);
        for section in window {
            if digests.of(section).is_some() {
                continue;
            }
            let blocks = Blocks::of(simd, attempt, self.version, section);
            self.stretches[section.stretch].need_scores(simd, blocks, precision);
        }
        Some(ResourceScores {
            stretches: &self.stretches,
            digests,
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

    /// Lets threads work out a range of positions, if it is wide enough.
    #[inline]
    pub fn warm(&mut self, attempt: &Attempt, range: Range<usize>) {
        if self.warmed.is_worthwhile(self.version, &range)
            && let Some(precision) = attempt.cached_precision()
        {
            let job = Job {
                attempt,
                version: self.version,
                precision,
            };
            self.warmed.fill(&job, &mut self.stretches, range);
        }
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
            let (top, nodes) = self.best_of(simd, section);
            section.nodes.store(nodes);
            (section.note, best) = (top, best.max(top));
        }
        for section in sections {
            section.keep(simd, u64x8::splat(simd, all_if(section.note == best)));
        }
        f64::from(best as u32)
    }

    #[inline(always)]
    fn best_of<S: Simd>(&self, simd: S, section: &Section) -> (u64, u64x8<S>) {
        let nodes = section.nodes.load(simd);
        if let Some(digest) = self.digests.of(section)
            && let Some(best) = digest.best(simd, nodes)
        {
            return best;
        }
        let scores = &self.stretches[section.stretch].scores;
        scores.best(simd, self.precision, nodes)
    }
}
