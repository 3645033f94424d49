//! Timers. Events come out by time, and first in, first out within one instant.

use std::cmp::{Ordering, Reverse};
use std::collections::{BinaryHeap, VecDeque};

use super::Time;

/// Timers are sorted in batches of about this many at least, and this share of all that are left.
const BATCH_MIN: usize = 64;
const BATCHES: usize = 6;
/// The times of this many timers decide where a batch ends.
const SAMPLES: usize = 48;
/// From this many timers on, sorting by digits is quicker than comparing.
const RADIX_SORT_MIN: usize = 512;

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

#[derive(Clone, Copy, Debug)]
struct Timer<E> {
    at: Time,
    event: E,
}

/// A timer in a heap, where its place no longer tells when it was pushed.
#[derive(Clone, Debug)]
struct Numbered<E> {
    /// The time and then the sequence, in one number so that comparing needs no branch.
    turn: Reverse<i128>,
    timer: Timer<E>,
}

impl<E> Ord for Numbered<E> {
    #[inline]
    fn cmp(&self, other: &Self) -> Ordering {
        self.turn.cmp(&other.turn)
    }
}

impl<E> PartialOrd for Numbered<E> {
    #[inline]
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl<E> PartialEq for Numbered<E> {
    fn eq(&self, other: &Self) -> bool {
        self.turn == other.turn
    }
}

impl<E> Eq for Numbered<E> {}

/// Events waiting for their time. There is no cancelling: the owner skips stale events.
///
/// Most timers are far off when they are set. They wait as they came and are sorted a batch at a
/// time as they come near, which is several times cheaper than one large heap.
#[derive(Clone, Debug)]
pub struct EventQueue<E> {
    /// `Time::NEVER` if there is none.
    next: Time,
    /// The present batch, in order.
    batch: VecDeque<Timer<E>>,
    /// Set since the batch was made, and due by `horizon`.
    near: BinaryHeap<Numbered<E>>,
    /// Due after `horizon`. Those of one time are in order.
    far: Vec<Timer<E>>,
    horizon: Time,
    pushed: u64,
}

impl<E> Default for EventQueue<E> {
    fn default() -> Self {
        EventQueue {
            next: Time::NEVER,
            batch: VecDeque::new(),
            near: BinaryHeap::new(),
            far: Vec::new(),
            horizon: Time::EARLIEST,
            pushed: 0,
        }
    }
}

impl<E: Copy> EventQueue<E> {
    #[inline]
    pub fn push(&mut self, at: Time, event: E) {
        self.next = self.next.min(at);
        if at > self.horizon {
            return self.far.push(Timer { at, event });
        }
        self.pushed += 1;
        self.near.push(Numbered {
            turn: Reverse(i128::from(at.since_start().as_micros()) << 64 | i128::from(self.pushed)),
            timer: Timer { at, event },
        });
    }

    pub fn clear(&mut self) {
        self.batch.clear();
        self.near.clear();
        self.far.clear();
        (self.next, self.horizon) = (Time::NEVER, Time::EARLIEST);
    }

    #[inline]
    pub fn next_time(&self) -> Option<Time> {
        (!self.is_empty()).then_some(self.next)
    }

    #[inline]
    pub fn is_empty(&self) -> bool {
        self.next == Time::NEVER
    }

    /// An event that will come out after `distance` others, or somewhat more.
    #[inline]
    pub fn upcoming(&self, distance: usize) -> Option<&E> {
        self.batch.get(distance).map(|timer| &timer.event)
    }

    #[inline(always)]
    pub fn is_due(&self, now: Time) -> bool {
        self.next <= now
    }

    /// The next event that is due at or before `now`.
    #[inline(always)]
    pub fn pop_due(&mut self, now: Time) -> Option<E> {
        if self.is_due(now) { self.pop() } else { None }
    }

    fn pop(&mut self) -> Option<E> {
        if let ([only], true) = (&self.far[..], self.batch.is_empty() && self.near.is_empty()) {
            let event = only.event;
            self.clear();
            return Some(event);
        }
        self.refill();
        let timer = self.pop_near();
        self.refill();
        let (of_batch, of_heap) = self.first_times();
        self.next = of_batch.min(of_heap);
        timer.map(|timer| timer.event)
    }

    #[inline(always)]
    fn first_times(&self) -> (Time, Time) {
        (
            self.batch.front().map_or(Time::NEVER, |timer| timer.at),
            self.near.peek().map_or(Time::NEVER, |first| first.timer.at),
        )
    }

    #[inline(always)]
    fn pop_near(&mut self) -> Option<Timer<E>> {
        match self.first_times() {
            (of_batch, of_heap) if of_heap < of_batch => self.near.pop().map(|first| first.timer),
            _ => self.batch.pop_front(),
        }
    }

    /// Makes a new batch once the last is used up, or once its horizon has proved too far.
    #[inline(always)]
    fn refill(&mut self) {
        let is_crowded = self.near.len() > BATCH_MIN + self.batch.len() + self.far.len() / BATCHES;
        if is_crowded || (self.batch.is_empty() && self.near.is_empty()) {
            self.make_batch();
        }
    }

    fn make_batch(&mut self) {
        while let Some(timer) = self.pop_near() {
            self.far.push(timer);
        }
        self.horizon = self.end_of_batch();
        let mut batch = Vec::from(std::mem::take(&mut self.batch));
        move_due(&mut self.far, &mut batch, self.horizon);
        if batch.len() < RADIX_SORT_MIN {
            batch.sort_by_key(|timer| timer.at);
        } else {
            radsort::sort_by_key(&mut batch, |timer| timer.at.since_start().as_micros());
        }
        self.batch = batch.into();
    }

    fn end_of_batch(&self) -> Time {
        let count = self.far.len();
        if count <= BATCH_MIN {
            let times = self.far.iter().map(|timer| timer.at);
            return times.max().unwrap_or(Time::EARLIEST);
        }
        let mut samples: [Time; SAMPLES] =
            std::array::from_fn(|index| self.far[index * count / SAMPLES].at);
        let rank = SAMPLES * BATCH_MIN.max(count / BATCHES) / count;
        *samples.select_nth_unstable(rank).1
    }
}

/// Moves the timers that are due by `horizon` into the empty list `due`. Both keep their order.
fn move_due<E: Copy>(timers: &mut Vec<Timer<E>>, due: &mut Vec<Timer<E>>, horizon: Time) {
    let Some(&filler) = timers.first() else {
        return;
    };
    // Each timer is written to both lists, as a branch would be mispredicted.
    let count = timers.iter().filter(|timer| timer.at <= horizon).count();
    due.resize(count + 1, filler);
    let (mut taken, mut kept) = (0, 0);
    for index in 0..timers.len() {
        let timer = timers[index];
        (due[taken], timers[kept]) = (timer, timer);
        taken += usize::from(timer.at <= horizon);
        kept += usize::from(timer.at > horizon);
    }
    timers.truncate(kept);
    due.truncate(taken);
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
            for _ in 0..[1, 3, 2000][random.below(3)] {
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
