//! Telling a loop from slow progress, so that a run without a duration can end.

use crate::time::{Span, Time};

/// For how long, and at least how often, work must be undone to count as a loop.
const LOOP_SPAN: Span = Span::minutes(60);
const LOOP_REPEATS_MIN: u32 = 3;

/// Work that undoes earlier work, in a spell during which nothing else has moved the cluster on.
#[derive(Clone, Debug, Default)]
pub struct Repeats {
    /// When the spell's first pod or node was removed.
    pub began: Option<Time>,
    count: u32,
    first: Time,
    /// What has been going on for long enough to be called a loop.
    pub endless: Option<String>,
}

impl Repeats {
    pub fn begin(&mut self, now: Time) {
        self.began.get_or_insert(now);
    }

    pub fn note(&mut self, now: Time, what: impl FnOnce() -> String) {
        if self.count == 0 {
            self.first = now;
        }
        self.count += 1;
        if self.count >= LOOP_REPEATS_MIN && now - self.first >= LOOP_SPAN {
            self.endless.get_or_insert_with(what);
        }
    }

    pub fn forget(&mut self) {
        *self = Repeats::default();
    }
}
