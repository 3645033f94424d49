//! The order in which pods are tried: the active queue, then the backoff queue.

use std::cmp::Reverse;
use std::collections::{BinaryHeap, VecDeque};

use crate::cluster::{PodId, prefetch};
use crate::time::{Span, Time};

const LOOK_AHEAD: usize = 4;
const SECOND: Span = Span::seconds(1);

/// What a pod's place in the queue rests on, besides its sequence number.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Standing {
    pub priority: Reverse<i32>,
    /// When it entered the queue, or last failed.
    pub since: Time,
    /// Zero until it has failed.
    pub backoff_seconds: u32,
}

impl Standing {
    /// When its backoff ends, if that is still to come.
    pub fn backs_off_until(&self, now: Time) -> Option<Time> {
        let end = (self.backoff_seconds > 0)
            .then(|| (self.since + SECOND * self.backoff_seconds.into()).floor_to(SECOND))?;
        (end >= now.floor_to(SECOND)).then_some(end)
    }
}

/// One stay of one pod in the queue.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Ticket {
    /// Counts the tickets issued before it, and settles ties: with no latency, many share a time.
    pub sequence: u64,
    pub pod: PodId,
    pub lot: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Holder {
    /// A line of the backlog, with the `Line::version` for which this turn stands.
    Line(u32, u32),
    Pod {
        pod: PodId,
        lot: u32,
        backoff_seconds: u32,
    },
}

/// The least goes first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Turn {
    pub rank: Rank,
    pub sequence: u64,
    pub holder: Holder,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Rank {
    /// `ACTIVE` unless it is backing off.
    until: Time,
    pub priority: Reverse<i32>,
    pub since: Time,
}

const ACTIVE: Time = Time::EARLIEST;

impl Rank {
    pub fn of(standing: Standing, now: Time) -> Rank {
        let until = standing.backs_off_until(now).unwrap_or(ACTIVE);
        Rank {
            until,
            priority: standing.priority,
            since: standing.since,
        }
    }
}

impl Turn {
    pub fn of(Ticket { sequence, pod, lot }: Ticket, standing: Standing, now: Time) -> Turn {
        Turn {
            rank: Rank::of(standing, now),
            sequence,
            holder: Holder::Pod {
                pod,
                lot,
                backoff_seconds: standing.backoff_seconds,
            },
        }
    }
}

/// A priority queue that costs next to nothing for turns that arrive in order, as new pods do.
#[derive(Clone, Debug, Default)]
struct Ordered {
    in_order: VecDeque<Turn>,
    others: BinaryHeap<Reverse<Turn>>,
}

impl Ordered {
    #[inline(always)]
    fn push(&mut self, turn: Turn) {
        if self.in_order.back().is_none_or(|last| *last < turn) {
            self.in_order.push_back(turn);
        } else {
            self.others.push(Reverse(turn));
        }
    }

    #[inline(always)]
    fn pop_if(&mut self, accept: impl FnOnce(&Turn) -> bool) -> Option<Turn> {
        match self.others.peek() {
            Some(Reverse(other)) if self.in_order.front().is_none_or(|first| other < first) => {
                accept(other)
                    .then(|| self.others.pop())?
                    .map(|Reverse(turn)| turn)
            }
            _ => self.in_order.pop_front_if(|first| accept(first)),
        }
    }

    fn is_empty(&self) -> bool {
        self.in_order.is_empty() && self.others.is_empty()
    }
}

#[derive(Clone, Debug, Default)]
pub struct Turns {
    active: Ordered,
    backing_off: Ordered,
}

impl Turns {
    #[inline(always)]
    pub fn push(&mut self, turn: Turn) {
        if turn.rank.until == ACTIVE {
            self.active.push(turn)
        } else {
            self.backing_off.push(turn)
        }
    }

    /// With no pod active, the scheduler takes one that is backing off without waiting.
    #[inline(always)]
    pub fn pop(&mut self, now: Time) -> Option<Turn> {
        while let Some(mut turn) = self
            .backing_off
            .pop_if(|turn| turn.rank.until < now.floor_to(SECOND))
        {
            turn.rank.until = ACTIVE;
            self.active.push(turn);
        }
        self.active
            .pop_if(|_| true)
            .or_else(|| self.backing_off.pop_if(|_| true))
    }

    /// A pod whose turn is likely to come soon, though not next.
    #[inline(always)]
    pub fn upcoming(&self) -> Option<PodId> {
        let turns = &self.active.in_order;
        turns.get(2 * LOOK_AHEAD).inspect(|turn| prefetch(*turn));
        match turns.get(LOOK_AHEAD)?.holder {
            Holder::Pod { pod, .. } => Some(pod),
            Holder::Line(..) => None,
        }
    }

    #[inline]
    pub fn is_empty(&self) -> bool {
        self.active.is_empty() && self.backing_off.is_empty()
    }
}
