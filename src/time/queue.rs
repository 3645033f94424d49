//! Timers. Events come out by time, and first in, first out within one instant.

use std::cmp::Ordering;
use std::collections::BinaryHeap;

use super::Time;

/// A burst at least this large is sorted in one go, which is several times cheaper than a heap.
const BURST: usize = 64;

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

/// The earlier of two optional times.
pub fn earliest(left: Option<Time>, right: Option<Time>) -> Option<Time> {
    match (left, right) {
        (Some(left), Some(right)) => Some(left.min(right)),
        _ => left.or(right),
    }
}

#[derive(Clone, Debug)]
struct Timer<E> {
    at: Time,
    sequence: u64,
    event: E,
}

/// The timer that is due first is the greatest.
impl<E> Ord for Timer<E> {
    fn cmp(&self, other: &Self) -> Ordering {
        (other.at, other.sequence).cmp(&(self.at, self.sequence))
    }
}

impl<E> PartialOrd for Timer<E> {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl<E> PartialEq for Timer<E> {
    fn eq(&self, other: &Self) -> bool {
        self.sequence == other.sequence
    }
}

impl<E> Eq for Timer<E> {}

/// Events waiting for their time. There is no cancelling: the owner skips stale events.
#[derive(Clone, Debug)]
pub struct EventQueue<E> {
    /// Pushed since the last pop, in no order.
    incoming: Vec<Timer<E>>,
    /// Bursts, with the next one last.
    sorted: Vec<Timer<E>>,
    heap: BinaryHeap<Timer<E>>,
    next: Option<Time>,
    pushed: u64,
}

impl<E> Default for EventQueue<E> {
    fn default() -> Self {
        EventQueue {
            incoming: Vec::new(),
            sorted: Vec::new(),
            heap: BinaryHeap::new(),
            next: None,
            pushed: 0,
        }
    }
}

impl<E> EventQueue<E> {
    pub fn push(&mut self, at: Time, event: E) {
        let sequence = self.pushed;
        self.pushed += 1;
        self.incoming.push(Timer {
            at,
            sequence,
            event,
        });
        self.next = earliest(self.next, Some(at));
    }

    pub fn next_time(&self) -> Option<Time> {
        self.next
    }

    pub fn is_empty(&self) -> bool {
        self.next.is_none()
    }

    /// The next event that is due at or before `now`.
    #[inline]
    pub fn pop_due(&mut self, now: Time) -> Option<E> {
        if self.next? > now {
            return None;
        }
        self.pop()
    }

    fn pop(&mut self) -> Option<E> {
        self.file_incoming();
        let timer = if self.sorted.last() > self.heap.peek() {
            self.sorted.pop()
        } else {
            self.heap.pop()
        };
        self.next = self.sorted.last().max(self.heap.peek()).map(|next| next.at);
        timer.map(|timer| timer.event)
    }

    fn file_incoming(&mut self) {
        if self.incoming.len() >= BURST.max(self.sorted.len() / 2) {
            self.incoming.append(&mut self.sorted);
            self.incoming.sort_unstable();
            std::mem::swap(&mut self.incoming, &mut self.sorted);
        }
        while let Some(timer) = self.incoming.pop() {
            self.heap.push(timer);
        }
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
