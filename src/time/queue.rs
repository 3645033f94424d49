//! Timers. Events come out by time, and first in, first out within one instant.

use std::cmp::Ordering;
use std::collections::BinaryHeap;

use super::Time;

/// Timers are sorted in batches of at least this many, and of this share of all that are left.
const BATCH_MIN: usize = 64;
const BATCHES: usize = 6;
const LOOK_AHEAD: usize = 8;

/// How much a part of the simulation still has to do. The busiest part decides for the whole.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Activity {
    /// Its timers, if any, change nothing by themselves: a run without a duration may end.
    Idle,
    /// A timer will change something, but the cluster counts as settled meanwhile.
    Waiting,
    /// Something is under way, such as a pod that is starting.
    Unsettled,
}

/// The earlier of two optional times. Every tick takes dozens, so it does not branch.
#[inline(always)]
pub fn earliest(left: Option<Time>, right: Option<Time>) -> Option<Time> {
    let time = left
        .unwrap_or(Time::NEVER)
        .min(right.unwrap_or(Time::NEVER));
    (time != Time::NEVER).then_some(time)
}

#[derive(Clone, Debug)]
struct Timer<E> {
    at: Time,
    sequence: u64,
    event: E,
}

impl<E> Timer<E> {
    /// One number, so that comparing two timers needs no branch.
    #[inline]
    fn turn(&self) -> i128 {
        i128::from(self.at.since_start().as_micros()) << 64 | i128::from(self.sequence)
    }
}

/// The timer that is due first is the greatest.
impl<E> Ord for Timer<E> {
    #[inline]
    fn cmp(&self, other: &Self) -> Ordering {
        other.turn().cmp(&self.turn())
    }
}

impl<E> PartialOrd for Timer<E> {
    #[inline]
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }

    #[inline]
    fn lt(&self, other: &Self) -> bool {
        other.turn() < self.turn()
    }

    #[inline]
    fn le(&self, other: &Self) -> bool {
        other.turn() <= self.turn()
    }
}

impl<E> PartialEq for Timer<E> {
    fn eq(&self, other: &Self) -> bool {
        self.sequence == other.sequence
    }
}

impl<E> Eq for Timer<E> {}

/// Events waiting for their time. There is no cancelling: the owner skips stale events.
///
/// Most timers are far off when they are set. They wait in no order and are sorted a batch at a
/// time as they come near, which is several times cheaper than one large heap.
#[derive(Clone, Debug)]
pub struct EventQueue<E> {
    /// The present batch, with the next one last.
    batch: Vec<Timer<E>>,
    /// Set since the batch was made, and due before `horizon`.
    near: BinaryHeap<Timer<E>>,
    /// These all come after those in `batch` and `near`.
    far: Vec<Timer<E>>,
    horizon: Time,
    /// `Time::NEVER` if there is none.
    next: Time,
    pushed: u64,
}

impl<E> Default for EventQueue<E> {
    fn default() -> Self {
        EventQueue {
            batch: Vec::new(),
            near: BinaryHeap::new(),
            far: Vec::new(),
            horizon: Time::EARLIEST,
            next: Time::NEVER,
            pushed: 0,
        }
    }
}

impl<E> EventQueue<E> {
    #[inline]
    pub fn push(&mut self, at: Time, event: E) {
        let timer = Timer {
            at,
            sequence: self.pushed,
            event,
        };
        self.pushed += 1;
        self.next = self.next.min(at);
        if at < self.horizon {
            self.near.push(timer)
        } else {
            self.far.push(timer)
        }
    }

    #[inline]
    pub fn next_time(&self) -> Option<Time> {
        (!self.is_empty()).then_some(self.next)
    }

    #[inline]
    pub fn is_empty(&self) -> bool {
        self.next == Time::NEVER
    }

    /// An event that will come out soon, though not next.
    #[inline]
    pub fn upcoming(&self) -> Option<&E> {
        self.batch
            .len()
            .checked_sub(LOOK_AHEAD)
            .map(|index| &self.batch[index].event)
    }

    /// The next event that is due at or before `now`.
    #[inline]
    pub fn pop_due(&mut self, now: Time) -> Option<E> {
        if self.next > now { None } else { self.pop() }
    }

    fn pop(&mut self) -> Option<E> {
        self.refill();
        let timer = if self.batch.last() > self.near.peek() {
            self.batch.pop()
        } else {
            self.near.pop()
        };
        self.refill();
        let time_of = |timer: Option<&Timer<E>>| timer.map_or(Time::NEVER, |timer| timer.at);
        self.next = time_of(self.batch.last()).min(time_of(self.near.peek()));
        timer.map(|timer| timer.event)
    }

    /// Makes a new batch once the last is used up, or once its horizon has proved too far.
    #[inline]
    fn refill(&mut self) {
        let is_crowded = self.near.len() > BATCH_MIN + self.batch.len() + self.far.len() / BATCHES;
        if is_crowded || (self.batch.is_empty() && self.near.is_empty()) {
            self.make_batch();
        }
    }

    fn make_batch(&mut self) {
        self.far.append(&mut self.batch);
        self.far.extend(self.near.drain());
        let kept = self
            .far
            .len()
            .saturating_sub(BATCH_MIN.max(self.far.len() / BATCHES));
        if kept > 0 {
            self.far.select_nth_unstable(kept);
        }
        self.batch.extend(self.far.drain(kept..));
        self.batch.sort_unstable();
        self.horizon = self.batch.first().map_or(Time::EARLIEST, |last| last.at);
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::time::{RandomStream, Span};

    #[test]
    fn events_come_out_by_time_then_in_the_order_pushed() {
        let mut random = RandomStream::new(1, "queue");
        let mut queue = EventQueue::default();
        let mut expected = Vec::new();
        let mut pushed = 0;
        for round in 0..200 {
            let now = Time::ZERO + Span::seconds(round);
            for _ in 0..[1, 3, 500][random.below(3)] {
                let at = now + Span::seconds(random.below(20) as i64);
                queue.push(at, pushed);
                expected.push((at, pushed));
                pushed += 1;
            }
            expected.sort();
            let due = expected.partition_point(|(at, _)| *at <= now);
            for (_, event) in expected.drain(..due) {
                assert_eq!(queue.pop_due(now), Some(event));
            }
            assert_eq!(queue.pop_due(now), None);
        }
    }
}
