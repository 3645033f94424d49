//! Timers that can be moved and cancelled, at most one for each pod, node or owner.
//!
//! Unlike `time::Alarms`, these are indexed by dense numbers, as every pod sets some.

use crate::cluster::{Cluster, Id, POD_AHEAD, PodId, Table, prefetch};
use crate::time::{EventQueue, Span, Time};

/// Something with a small, dense number of its own.
pub trait Keyed: Copy {
    fn key(self) -> usize;
}

impl<I: Id> Keyed for I {
    fn key(self) -> usize {
        self.index()
    }
}

impl Keyed for PodId {
    fn key(self) -> usize {
        self.slot()
    }
}

#[derive(Clone, Debug)]
pub struct Timers<K> {
    /// May hold keys whose timers have since moved: `entries` has the truth.
    queue: EventQueue<u32>,
    /// `Time::NEVER` where none is set.
    entries: Table<(Time, K)>,
    count: usize,
}

impl<K> Default for Timers<K> {
    fn default() -> Self {
        Timers {
            queue: EventQueue::default(),
            entries: Table::default(),
            count: 0,
        }
    }
}

impl<K: Keyed> Timers<K> {
    #[inline]
    pub fn is_empty(&self) -> bool {
        self.count == 0
    }

    #[inline]
    pub fn due(&self, subject: K) -> Option<Time> {
        let (due, _) = self.entries.get(subject.key())?;
        (*due != Time::NEVER).then_some(*due)
    }

    /// Sets the timer, unless it is already set to ring no later.
    #[inline]
    pub fn ring_by(&mut self, subject: K, at: Time) {
        match self.due(subject) {
            Some(due) if due <= at => {}
            Some(_) => self.write(subject, at),
            None => self.start(subject, at),
        }
    }

    /// For a timer that is known not to be set, which then need not be fetched from memory first.
    #[inline]
    pub fn start(&mut self, subject: K, at: Time) {
        debug_assert!(self.due(subject).is_none(), "a timer was started twice");
        if at != Time::NEVER {
            self.count += 1;
            self.write(subject, at);
        }
    }

    #[inline(always)]
    fn write(&mut self, subject: K, at: Time) {
        let key = subject.key();
        self.entries.set(key, (at, subject), (Time::NEVER, subject));
        self.queue.push(at, key as u32);
    }

    #[inline]
    pub fn cancel(&mut self, subject: K) {
        if !self.is_empty() && self.due(subject).is_some() {
            self.entries[subject.key()].0 = Time::NEVER;
            self.count_off();
        }
    }

    /// With the last timer goes whatever is stale, so that an empty queue means none is set.
    #[inline]
    fn count_off(&mut self) {
        self.count -= 1;
        if self.count == 0 {
            self.queue.clear();
        }
    }

    #[inline(always)]
    pub fn pop_due(&mut self, now: Time) -> Option<K> {
        if self.queue.is_due(now) {
            self.pop(now)
        } else {
            None
        }
    }

    fn pop(&mut self, now: Time) -> Option<K> {
        loop {
            let (due, subject) = &mut self.entries[self.queue.pop_due(now)? as usize];
            if *due <= now {
                *due = Time::NEVER;
                let subject = *subject;
                self.count_off();
                return Some(subject);
            }
        }
    }

    #[inline]
    pub fn next_wake(&self) -> Option<Time> {
        self.queue.next_time()
    }
}

impl Timers<PodId> {
    /// As `pop_due`, while a pod whose timer rings soon is fetched from memory.
    #[inline(always)]
    pub fn pop_due_pod(&mut self, cluster: &Cluster) -> Option<PodId> {
        if self.queue.is_due(cluster.now()) {
            self.pop_pod(cluster)
        } else {
            None
        }
    }

    #[inline(never)]
    fn pop_pod(&mut self, cluster: &Cluster) -> Option<PodId> {
        let pod = self.pop(cluster.now())?;
        if let Some(slot) = self.upcoming(POD_AHEAD) {
            self.prefetch(slot);
            cluster.prefetch_pod(slot);
        }
        Some(pod)
    }

    /// The `PodId::slot` of a pod whose timer may ring after `distance` others.
    #[inline(always)]
    pub fn upcoming(&self, distance: usize) -> Option<usize> {
        self.queue.upcoming(distance).map(|&slot| slot as usize)
    }

    #[inline(always)]
    pub fn prefetch(&self, slot: usize) {
        if let Some(entry) = self.entries.get(slot) {
            prefetch(entry);
        }
    }
}

/// The wait after this many failures in a row: `first`, then twice as long each time.
pub fn back_off(first: Span, failures: u32, longest: Span) -> Span {
    (first * (1 << failures.saturating_sub(1).min(32))).min(longest)
}
