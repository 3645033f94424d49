//! Parking pods that have failed, and waking them.

use super::backlog::Line;
use super::turns::Turn;
use super::{Failed, Queue};
use crate::cluster::{ClassId, Cluster};
use crate::scheduler::cycle::Placer;
use crate::scheduler::plugins::{Parked, Plugin, PluginSet};
use crate::scheduler::snapshot::Happening;
use crate::time::{Activity, Span, Time, earliest};

/// Every `FLUSH_PERIOD`, pods that have been parked for more than `PARKED_MAX` are tried again.
const FLUSH_PERIOD: Span = Span::seconds(30);
const PARKED_MAX: Span = Span::minutes(5);

fn flush_time(since: Time) -> Time {
    (since + PARKED_MAX).next_multiple(FLUSH_PERIOD)
}

fn is_woken(
    class: ClassId,
    rejecting: PluginSet,
    news: &[Happening],
    cluster: &mut Cluster,
    placer: &mut Placer,
) -> bool {
    let needs_plan = rejecting.contains(Plugin::PodTopologySpread) && !news.is_empty();
    let plan = needs_plan.then(|| placer.plans.of(class, cluster, &mut placer.snapshot));
    let parked = Parked {
        cluster,
        class,
        hard_spread: plan.map_or(&[], |plan| &plan.hard_spread),
    };
    news.iter()
        .any(|happening| rejecting.wakes(&parked, happening))
}

impl Queue {
    pub fn next_wake(&self) -> Option<Time> {
        self.next_flush
    }

    /// A periodic retry keeps a run going only if a pod may have slept through its chance.
    #[inline]
    pub fn activity(&self, now: Time) -> Activity {
        let may_oversleep = || {
            let mut groups = self
                .parked
                .iter()
                .filter(|((_, rejecting), _)| rejecting.may_oversleep());
            groups.any(|(_, entries)| entries.iter().any(|entry| self.is_valid(&entry.ticket)))
                || self
                    .lines
                    .values()
                    .any(|line| line.rejecting.may_oversleep() && !line.is_empty())
        };
        if self.has_turns() {
            Activity::Unsettled
        } else if now < self.doubt_until && may_oversleep() {
            Activity::Waiting
        } else {
            Activity::Idle
        }
    }

    pub(super) fn take_freed(&mut self, placer: &mut Placer) {
        let (freed, nodes) = (&mut placer.snapshot.freed, placer.snapshot.nodes.len());
        for line in self.lines.values_mut() {
            line.note_freed(freed, nodes);
        }
        freed.clear();
    }

    /// Parks the pods that failed in the pass that has just ended.
    #[inline]
    pub fn end_pass(&mut self, cluster: &Cluster, node_version: u64, uses_lines: bool) {
        if !self.failed.is_empty() || !self.lines.is_empty() {
            self.park_failed(cluster, node_version, uses_lines);
        }
        self.freed_in_pass.clear();
    }

    fn park_failed(&mut self, cluster: &Cluster, node_version: u64, uses_lines: bool) {
        self.lines.retain(|_, line| !line.is_empty());
        let mut failed = std::mem::take(&mut self.failed);
        failed.sort_unstable_by_key(|failed| failed.entry.ticket.sequence);
        for one in failed.drain(..) {
            self.next_flush = earliest(self.next_flush, Some(flush_time(one.entry.standing.since)));
            if !(uses_lines && self.join_line(&one, cluster, node_version)) {
                let class = cluster.pod(one.entry.ticket.pod).class;
                self.parked
                    .entry((class, one.rejecting))
                    .or_default()
                    .push(one.entry);
            }
        }
        self.failed = failed;
        self.lines.values_mut().for_each(Line::tidy);
    }

    fn join_line(
        &mut self,
        &Failed {
            entry,
            rejecting,
            line,
            is_too_large,
        }: &Failed,
        cluster: &Cluster,
        node_version: u64,
    ) -> bool {
        let Some(key) = line else {
            return false;
        };
        let line = self.lines.entry(key).or_insert_with(|| {
            let mut line = Line::new(entry.standing, rejecting, node_version);
            line.freed.clone_from(&self.freed_in_pass);
            line
        });
        let has_joined = (line.standing, line.rejecting) == (entry.standing, rejecting)
            && line.join(entry.ticket, cluster.requests_of(entry.ticket.pod));
        line.has_blocked_pods |= has_joined && !is_too_large;
        has_joined
    }

    /// Wakes the pods that the latest changes concern, and those that have been parked too long.
    /// With `one_by_one`, lines are broken up, so that each of their pods is really tried.
    #[inline]
    pub fn wake(&mut self, cluster: &mut Cluster, placer: &mut Placer, one_by_one: bool) {
        placer.snapshot.follow(cluster);
        let is_flush = self.next_flush.is_some_and(|time| time <= cluster.now());
        if self.parked.is_empty() && self.lines.is_empty() {
            self.next_flush = None;
            placer.snapshot.happenings.clear();
            placer.snapshot.freed.clear();
        } else if is_flush || !placer.snapshot.happenings.is_empty() {
            self.wake_by_news(cluster, placer, one_by_one);
            if is_flush {
                self.flush(cluster.now(), one_by_one);
            }
        }
    }

    #[inline(never)]
    fn wake_by_news(&mut self, cluster: &mut Cluster, placer: &mut Placer, one_by_one: bool) {
        let (now, mut news) = (
            cluster.now(),
            std::mem::take(&mut placer.snapshot.happenings),
        );
        self.take_freed(placer);
        if !news.is_empty() {
            self.doubt_until = flush_time(now);
        }
        let turns = &mut self.turns;
        self.parked.retain(|&(class, rejecting), entries| {
            let wakes = is_woken(class, rejecting, &news, cluster, placer);
            if wakes {
                entries
                    .iter()
                    .for_each(|entry| turns.push(Turn::of(entry.ticket, entry.standing, now)));
            }
            !wakes
        });
        for index in 0..self.lines.len() {
            let (key, line) = self.lines.get_index(index).expect("the index is in range");
            if !line.is_awake && is_woken(key.class, line.rejecting, &news, cluster, placer) {
                self.wake_line(index, now, one_by_one);
            }
        }
        news.clear();
        placer.snapshot.happenings = news;
    }

    #[inline(never)]
    fn flush(&mut self, now: Time, one_by_one: bool) {
        let (turns, mut next) = (&mut self.turns, None);
        let mut is_overdue = |since| {
            let time = flush_time(since);
            next = earliest(next, Some(if time > now { time } else { flush_time(now) }));
            time <= now
        };
        self.parked.retain(|_, entries| {
            for entry in entries.extract_if(.., |entry| is_overdue(entry.standing.since)) {
                turns.push(Turn::of(entry.ticket, entry.standing, now));
            }
            !entries.is_empty()
        });
        for index in 0..self.lines.len() {
            if is_overdue(self.lines[index].standing.since) && !self.lines[index].is_awake {
                self.wake_line(index, now, one_by_one);
            }
        }
        self.next_flush = next;
    }
}
