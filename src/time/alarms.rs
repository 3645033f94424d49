//! Timers that can be moved and cancelled, for things that are few and wait long.

use std::collections::{BTreeMap, BTreeSet};

use super::{Activity, Time};

/// At most one alarm for each key. Those of one instant ring in the order of their keys.
#[derive(Clone, Debug)]
pub struct Alarms<K> {
    by_key: BTreeMap<K, Time>,
    by_time: BTreeSet<(Time, K)>,
    /// `Time::NEVER` if there is none.
    next: Time,
}

impl<K> Default for Alarms<K> {
    fn default() -> Self {
        Alarms {
            by_key: BTreeMap::new(),
            by_time: BTreeSet::new(),
            next: Time::NEVER,
        }
    }
}

impl<K: Copy + Ord> Alarms<K> {
    /// Replaces the key's alarm. `None` cancels it.
    pub fn set(&mut self, key: K, at: Option<Time>) {
        if let Some(earlier) = self.by_key.remove(&key) {
            self.by_time.remove(&(earlier, key));
        }
        if let Some(at) = at {
            self.by_key.insert(key, at);
            self.by_time.insert((at, key));
        }
        self.next = self.by_time.first().map_or(Time::NEVER, |(at, _)| *at);
    }

    /// Makes the key's alarm ring no later than `at`.
    pub fn advance(&mut self, key: K, at: Time) {
        if self.time_of(key).is_none_or(|set| at < set) {
            self.set(key, Some(at));
        }
    }

    pub fn time_of(&self, key: K) -> Option<Time> {
        self.by_key.get(&key).copied()
    }

    pub fn keys(&self) -> impl Iterator<Item = K> {
        self.by_key.keys().copied()
    }

    #[inline]
    pub fn next_time(&self) -> Option<Time> {
        (self.next != Time::NEVER).then_some(self.next)
    }

    /// `Waiting` while any alarm is set.
    pub fn activity(&self) -> Activity {
        if !self.by_key.is_empty() {
            Activity::Waiting
        } else {
            Activity::Idle
        }
    }

    /// The next key whose alarm is due at or before `now`.
    #[inline]
    pub fn pop_due(&mut self, now: Time) -> Option<K> {
        if self.next <= now { self.pop() } else { None }
    }

    #[inline(never)]
    fn pop(&mut self) -> Option<K> {
        let &(_, key) = self.by_time.first()?;
        self.set(key, None);
        Some(key)
    }
}
