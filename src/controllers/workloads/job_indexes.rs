//! The indexes of an Indexed Job, and the back-off that a Job or one index takes after failures.

use std::collections::{BTreeMap, BTreeSet};

use crate::controllers::timers::back_off;
use crate::time::{Span, Time};

const BACK_OFF_FIRST: Span = Span::seconds(10);
const BACK_OFF_LONGEST: Span = Span::minutes(10);

pub fn rest_after(failures: u32) -> Span {
    back_off(BACK_OFF_FIRST, failures, BACK_OFF_LONGEST)
}

/// Which indexes of an Indexed Job have a pod or have succeeded.
#[derive(Clone, Debug, Default)]
pub struct Indexes {
    /// All below this are taken, but for those in `freed`.
    frontier: u32,
    freed: BTreeSet<u32>,
    /// Runs of indexes that were taken in a dump, each by its first and last.
    taken: BTreeSet<(u32, u32)>,
    /// Under `backoffLimitPerIndex`: the failures of each index that has had any.
    failures: BTreeMap<u32, u32>,
    /// Indexes that are backing off, each after the time at which that ends.
    resting: BTreeSet<(Time, u32)>,
    /// How many have spent all their retries.
    pub failed: u32,
}

impl Indexes {
    /// From `status.completedIndexes`, such as `1,3-5`.
    pub fn completed(list: &str) -> Indexes {
        let run = |text: &str| {
            let (first, last) = text.split_once('-').unwrap_or((text, text));
            first.parse().ok().zip(last.parse().ok())
        };
        Indexes {
            taken: list.split(',').filter_map(run).collect(),
            ..Indexes::default()
        }
    }

    pub fn lowest_free(&mut self) -> u32 {
        while let Some(&(first, last)) = self.taken.first()
            && first <= self.frontier
        {
            self.frontier = self.frontier.max(last.saturating_add(1));
            self.taken.pop_first();
        }
        let freed = self.freed.first().copied();
        freed.map_or(self.frontier, |freed| freed.min(self.frontier))
    }

    pub fn take(&mut self, index: u32) {
        if !self.freed.remove(&index) && index >= self.frontier {
            self.taken.insert((index, index));
        }
    }

    pub fn free(&mut self, index: u32) {
        self.freed.insert(index);
    }

    /// Charges a failure to a freed index, which rests or, beyond `limit`, stays taken for good.
    pub fn fail(&mut self, index: u32, limit: u32, now: Time) {
        self.freed.remove(&index);
        let failures = self.failures.entry(index).or_default();
        *failures += 1;
        if *failures > limit {
            self.failed += 1;
        } else {
            self.resting.insert((now + rest_after(*failures), index));
        }
    }

    /// Frees the indexes that have rested enough. Returns how many still rest, and until when the
    /// first of them does.
    pub fn wake(&mut self, now: Time) -> (u32, Option<Time>) {
        while let Some(&(until, index)) = self.resting.first()
            && until <= now
        {
            self.resting.pop_first();
            self.free(index);
        }
        let next = self.resting.first().map(|&(until, _)| until);
        (self.resting.len() as u32, next)
    }
}
