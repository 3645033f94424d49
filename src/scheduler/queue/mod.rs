//! The scheduling queue: who is tried next, who is parked, and what wakes them.
//!
//! A *pass* tries every pod that is awake. Pods that fail are parked, and wake-ups are delivered,
//! only when the pass ends, as if the news reached the real queue just too late.

mod backlog;
mod line_turns;
mod parking;
mod room;
mod size_index;
mod turns;

use std::cmp::Reverse;

use backlog::{Line, LineKey};
pub use turns::Ticket;
use turns::{Holder, Rank, Standing, Turn, Turns};

use super::cycle::{Failure, Placer};
use super::lanes::Bits;
use super::plugins::PluginSet;
use super::plugins::default_preemption::Preemption;
use super::snapshot::Freed;
use crate::cluster::{ClassId, Cluster, IdVec, OrderedMap, PodId, Table, prefetch};
use crate::model::scheduler_config::SchedulerConfig;
use crate::time::Time;

/// A class is *crowded* from when this many of its pods wait at once. Whatever would wake one that
/// lacks room, or one that its other rules keep out, then wakes both: they can share a line.
const CROWD: u32 = 200;

/// A pod whose turn it is.
#[derive(Clone, Copy, Debug)]
pub struct Entry {
    pub ticket: Ticket,
    standing: Standing,
}

impl Entry {
    pub fn is_first_attempt(&self) -> bool {
        self.standing.backoff_seconds == 0
    }
}

#[derive(Clone, Copy, Debug)]
struct Failed {
    entry: Entry,
    rejecting: PluginSet,
    /// The line that it may join.
    line: Option<LineKey>,
    is_too_large: bool,
}

#[derive(Clone, Debug)]
pub struct Queue {
    turns: Turns,
    /// By pod slot: the sequence number of the pod's ticket, or 0. Any other ticket is void.
    valid: Table<u64>,
    issued: u64,
    /// In this pass.
    failed: Vec<Failed>,
    /// By class and the plugins that rejected them, so that each group wakes as one.
    parked: OrderedMap<(ClassId, PluginSet), Vec<Entry>>,
    lines: OrderedMap<LineKey, Line>,
    /// The lines that have begun their turn and not ended it, each with the slot that is next.
    searching: Vec<(usize, Option<usize>)>,
    /// The rank and sequence number of the pod that has just been tried.
    current: Option<(Rank, u64)>,
    freed_in_pass: Vec<Freed>,
    crowded: IdVec<ClassId, bool>,
    /// Working space for lines that have blocked pods.
    open: Bits,
    backoff_seconds_initial: u32,
    backoff_seconds_max: u32,
    /// When a parked pod is next retried just for having waited long.
    next_flush: Option<Time>,
    /// Up to when such a retry might find that a pod has missed its wake-up.
    doubt_until: Time,
}

impl Queue {
    pub fn new(config: &SchedulerConfig) -> Queue {
        Queue {
            turns: Turns::default(),
            valid: Table::default(),
            issued: 0,
            failed: Vec::new(),
            parked: OrderedMap::default(),
            lines: OrderedMap::default(),
            searching: Vec::new(),
            current: None,
            freed_in_pass: Vec::new(),
            crowded: IdVec::default(),
            open: Bits::default(),
            backoff_seconds_initial: config.pod_initial_backoff_seconds.unwrap_or(1).max(1),
            backoff_seconds_max: config.pod_max_backoff_seconds.unwrap_or(10).max(1),
            next_flush: None,
            doubt_until: Time::EARLIEST,
        }
    }

    #[inline]
    pub fn has_turns(&self) -> bool {
        !self.turns.is_empty()
    }

    /// Whether several pods that joined in a row are waiting for their turns.
    #[inline]
    pub fn has_run_ahead(&self) -> bool {
        self.turns.upcoming().is_some()
    }

    #[inline(always)]
    pub fn add(&mut self, pod: PodId, class: ClassId, lot: u32, cluster: &Cluster) {
        let (priority, now) = (cluster.class(class).priority, cluster.now());
        if cluster.class(class).counts.waiting >= CROWD {
            *self.crowded.entry(class) = true;
        }
        self.issued += 1;
        self.valid.set(pod.slot(), self.issued, 0);
        if let Some(next) = cluster.next_slot().and_then(|slot| self.valid.get(slot)) {
            prefetch(next);
        }
        let standing = Standing {
            priority: Reverse(priority),
            since: now,
            backoff_seconds: 0,
        };
        self.turns.push(Turn::of(
            Ticket {
                sequence: self.issued,
                pod,
                lot,
            },
            standing,
            now,
        ));
    }

    /// For a pod that no longer waits, or no longer as one of `class`.
    #[inline]
    pub fn remove(&mut self, pod: PodId, class: ClassId, cluster: &Cluster) {
        let Some(&sequence @ 1..) = self.valid.get(pod.slot()) else {
            return;
        };
        self.valid[pod.slot()] = 0;
        if !self.lines.is_empty() {
            self.leave_line(sequence, pod, class, cluster);
        }
    }

    fn leave_line(&mut self, sequence: u64, pod: PodId, class: ClassId, cluster: &Cluster) {
        for awaits_victims in [false, true] {
            let key = LineKey {
                class,
                other: cluster.requests_of(pod).other,
                awaits_victims,
            };
            if let Some(line) = self.lines.get_mut(&key)
                && let Some(slot) = line.slot_of(sequence)
            {
                line.take(slot);
            }
        }
    }

    #[inline]
    pub fn succeed(&mut self, entry: &Entry) {
        self.valid[entry.ticket.pod.slot()] = 0;
    }

    pub fn fail(&mut self, entry: Entry, failure: &Failure, cluster: &Cluster) {
        let pod = cluster.pod(entry.ticket.pod);
        let awaits_victims = failure.preemption == Preemption::Waits;
        let is_crowded = self.crowded.get(pod.class) == Some(&true);
        let is_blocked = is_crowded && !failure.varying.is_empty() && pod.nominated.is_none();
        let is_inert =
            is_blocked || (failure.is_too_large && (awaits_victims || pod.nominated.is_none()));
        self.failed.push(Failed {
            entry: Entry {
                standing: self.after_failure(entry.standing, cluster.now()),
                ..entry
            },
            rejecting: if is_crowded {
                failure.rejecting.widened(failure.varying)
            } else {
                failure.rejecting
            },
            is_too_large: failure.is_too_large,
            line: is_inert.then_some(LineKey {
                class: pod.class,
                other: cluster.requests(pod).other,
                awaits_victims,
            }),
        });
    }

    fn after_failure(&self, standing: Standing, now: Time) -> Standing {
        let doubled = standing.backoff_seconds.saturating_mul(2);
        let backoff_seconds = doubled
            .max(self.backoff_seconds_initial)
            .min(self.backoff_seconds_max);
        Standing {
            since: now,
            backoff_seconds,
            ..standing
        }
    }

    fn is_valid(&self, ticket: &Ticket) -> bool {
        self.valid[ticket.pod.slot()] == ticket.sequence
    }

    /// The next pod to try in this pass.
    #[inline(always)]
    pub fn next(&mut self, cluster: &mut Cluster, placer: &mut Placer) -> Option<Entry> {
        loop {
            placer.snapshot.follow(cluster);
            if !placer.snapshot.freed.is_empty() || !self.searching.is_empty() {
                self.notice_changes(placer);
            }
            self.current = None;
            let turn = self.turns.pop(cluster.now())?;
            if let Some(pod) = self.turns.upcoming() {
                cluster.prefetch_pod(pod.slot());
            }
            let (pod, lot, backoff_seconds) = match turn.holder {
                Holder::Pod {
                    pod,
                    lot,
                    backoff_seconds,
                } => (pod, lot, backoff_seconds),
                Holder::Line(line, version) => {
                    placer.snapshot.commit(cluster);
                    match self.advance_line(line as usize, version, turn, cluster, placer) {
                        Some(Entry { ticket, standing }) => {
                            (ticket.pod, ticket.lot, standing.backoff_seconds)
                        }
                        None => continue,
                    }
                }
            };
            let ticket = Ticket {
                sequence: turn.sequence,
                pod,
                lot,
            };
            if self.is_valid(&ticket) {
                self.current = Some((turn.rank, turn.sequence));
                let standing = Standing {
                    priority: turn.rank.priority,
                    since: turn.rank.since,
                    backoff_seconds,
                };
                return Some(Entry { ticket, standing });
            }
        }
    }

    /// When each pod that is parked last failed.
    pub fn last_failures(&self) -> impl Iterator<Item = (PodId, Time)> {
        let parked = self
            .parked
            .values()
            .flatten()
            .filter(|entry| self.is_valid(&entry.ticket));
        let in_lines = self.lines.values().flat_map(|line| {
            line.tickets()
                .map(|ticket| (ticket.pod, line.standing.since))
        });
        parked
            .map(|entry| (entry.ticket.pod, entry.standing.since))
            .chain(in_lines)
    }
}
