//! The order in which pods are tried: the active queue, then the backoff queue.

use std::cmp::Reverse;
use std::collections::{BinaryHeap, VecDeque};
use std::ops::Range;

use crate::cluster::PodId;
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

/// Pods with one standing whose sequence numbers follow one another, as those of a new workload do.
#[derive(Clone, Debug)]
struct Run {
    rank: Rank,
    backoff_seconds: u32,
    sequences: Range<u64>,
}

/// A priority queue that costs next to nothing for turns that arrive in order, as new pods do.
#[derive(Clone, Debug, Default)]
struct Ordered {
    runs: VecDeque<Run>,
    /// The pods of all runs, each with its lot.
    in_runs: VecDeque<(PodId, u32)>,
    others: BinaryHeap<Reverse<Turn>>,
}

impl Ordered {
    #[inline(always)]
    fn push(&mut self, turn: Turn) {
        let Holder::Pod {
            pod,
            lot,
            backoff_seconds,
        } = turn.holder
        else {
            return self.others.push(Reverse(turn));
        };
        let (rank, sequence) = (turn.rank, turn.sequence);
        match self.runs.back_mut() {
            Some(run)
                if (run.rank, run.sequences.end, run.backoff_seconds)
                    == (rank, sequence, backoff_seconds) =>
            {
                run.sequences.end += 1
            }
            Some(run) if (rank, sequence) < (run.rank, run.sequences.end) => {
                return self.others.push(Reverse(turn));
            }
            _ => self.runs.push_back(Run {
                rank,
                backoff_seconds,
                sequences: sequence..sequence + 1,
            }),
        }
        self.in_runs.push_back((pod, lot));
    }

    #[inline(always)]
    fn first_in_runs(&self) -> Option<Turn> {
        let (run, &(pod, lot)) = (self.runs.front()?, self.in_runs.front()?);
        let holder = Holder::Pod {
            pod,
            lot,
            backoff_seconds: run.backoff_seconds,
        };
        Some(Turn {
            rank: run.rank,
            sequence: run.sequences.start,
            holder,
        })
    }

    #[inline(always)]
    fn pop_if(&mut self, accept: impl FnOnce(&Turn) -> bool) -> Option<Turn> {
        if let Some(Reverse(other)) = self.others.peek()
            && self.first_in_runs().is_none_or(|first| *other < first)
        {
            return accept(other)
                .then(|| self.others.pop())?
                .map(|Reverse(turn)| turn);
        }
        let first = self.first_in_runs().filter(accept)?;
        self.in_runs.pop_front();
        self.runs.pop_front_if(|run| {
            run.sequences.start += 1;
            run.sequences.is_empty()
        });
        Some(first)
    }

    #[inline]
    fn is_empty(&self) -> bool {
        self.runs.is_empty() && self.others.is_empty()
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
        self.active.in_runs.get(LOOK_AHEAD).map(|(pod, _)| *pod)
    }

    #[inline]
    pub fn is_empty(&self) -> bool {
        self.active.is_empty() && self.backing_off.is_empty()
    }
}
