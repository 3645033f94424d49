//! How upgrades went: how long they took, what held them, and how far each workload dipped.

use std::collections::BTreeMap;

use crate::cluster::{Change, Cluster, IdVec, OwnerId, OwnerKind, PodState};
use crate::model::{Kind, Text};
use crate::outcome::{Availability, Summary, UpgradeReport};
use crate::time::{Span, Time};
use crate::timeline::drain::{Drains, Hold, NodeDrain};
use crate::timeline::task::TaskId;

#[derive(Clone, Debug)]
struct Entry {
    task: TaskId,
    pool: Text,
    started: Time,
    ended: Option<Time>,
    nodes_replaced: u64,
    pods_forced: u64,
    holds: Vec<Hold>,
    /// For the workloads that it watches.
    lowest: IdVec<OwnerId, Option<Availability>>,
}

#[derive(Clone, Debug, Default)]
pub struct UpgradeLog {
    entries: Vec<Entry>,
    /// The places of those under way.
    open: Vec<usize>,
}

impl UpgradeLog {
    pub fn open(&mut self, task: TaskId, pool: &Text, cluster: &Cluster) -> usize {
        let mut lowest = IdVec::default();
        for (id, owner) in cluster.owners() {
            let keeps_replicas = match owner.kind {
                OwnerKind::Workload(Kind::DaemonSet | Kind::Job | Kind::CronJob) => false,
                ref kind => *kind != OwnerKind::Stream,
            };
            let is_watched = keeps_replicas && owner.parent.is_none() && !owner.is_deleted;
            *lowest.entry(id) = is_watched.then(|| availability(cluster, id));
        }
        self.open.push(self.entries.len());
        self.entries.push(Entry {
            task,
            pool: pool.clone(),
            started: cluster.now(),
            ended: None,
            nodes_replaced: 0,
            pods_forced: 0,
            holds: Vec::new(),
            lowest,
        });
        self.entries.len() - 1
    }

    pub fn count(&mut self, entry: usize, nodes_replaced: u64, pods_forced: u64) {
        let entry = &mut self.entries[entry];
        (entry.nodes_replaced, entry.pods_forced) = (nodes_replaced, pods_forced);
    }

    pub fn add_holds(&mut self, entry: usize, drain: &NodeDrain, now: Time) {
        let ended = drain.holds.iter().map(|hold| Hold {
            until: hold.until.or(Some(now)),
            ..hold.clone()
        });
        self.entries[entry].holds.extend(ended);
    }

    /// It goes on watching workloads for the rest of this instant.
    pub fn close(&mut self, entry: usize, now: Time) {
        self.entries[entry].ended = Some(now);
    }

    #[inline]
    pub fn observe(&mut self, cluster: &Cluster, changes: &[Change]) {
        if self.open.is_empty() {
            return;
        }
        let entries = &mut self.entries;
        let is_open = |entry: &Entry| entry.ended.is_none_or(|ended| ended == cluster.now());
        self.open.retain(|&index| is_open(&entries[index]));
        for change in changes {
            if let Change::Pod(change) = change
                && change.step(PodState::is_healthy) < 0
                && let Some(owner) = change.owner
            {
                let workload = cluster.workload_of(owner);
                for &index in &self.open {
                    entries[index].note_loss(cluster, workload);
                }
            }
        }
    }

    pub fn report(&self, cluster: &Cluster, drains: &Drains, summary: &mut Summary) {
        let reports = self.entries.iter();
        summary.upgrades = reports.map(|entry| entry.report(cluster, drains)).collect();
        let length = |entry: &Entry| entry.ended.unwrap_or(cluster.now()) - entry.started;
        let longest = self.entries.iter().map(length).max();
        summary.metrics.upgrade_seconds = longest.unwrap_or_default().as_seconds();
    }
}

impl Entry {
    fn note_loss(&mut self, cluster: &Cluster, workload: OwnerId) {
        if let Some(lowest) = self.lowest.entry(workload) {
            let present = availability(cluster, workload);
            if present.ready_min < lowest.ready_min {
                *lowest = present;
            }
        }
    }

    fn report(&self, cluster: &Cluster, drains: &Drains) -> UpgradeReport {
        let ended = self.ended.unwrap_or(cluster.now());
        let running = drains.of_task(self.task).filter(|_| self.ended.is_none());
        let holds = (self.holds.iter()).chain(running.flat_map(|drain| &drain.holds));
        let (slowest_budget, held) = longest_hold(holds, ended).unzip();
        let watched = self.lowest.iter();
        let lowest = watched.filter_map(|(id, lowest)| Some((cluster.owner(id), (*lowest)?)));
        UpgradeReport {
            pool: self.pool.clone(),
            started_seconds: self.started.as_seconds(),
            ended_seconds: ended.as_seconds(),
            nodes_replaced: self.nodes_replaced,
            pods_forced: self.pods_forced,
            slowest_budget,
            slowest_budget_seconds: held.unwrap_or_default().as_seconds(),
            workloads: lowest
                .map(|(owner, low)| (owner.path().into(), low))
                .collect(),
        }
    }
}

fn availability(cluster: &Cluster, workload: OwnerId) -> Availability {
    Availability {
        desired: cluster.owner(workload).replicas.into(),
        ready_min: cluster.family_counts(workload).ready.into(),
    }
}

/// The budget that held some drain for the longest time. Holds that overlap count once.
fn longest_hold<'a>(holds: impl Iterator<Item = &'a Hold>, now: Time) -> Option<(Text, Span)> {
    let mut holds: Vec<&Hold> = holds.collect();
    holds.sort_by_key(|hold| hold.from);
    let mut by_budget = BTreeMap::<(&str, &str), (Span, Time)>::new();
    for hold in holds {
        let metadata = &hold.budget.metadata;
        let key = (metadata.namespace(), &*metadata.name);
        let (total, counted_until) = by_budget.entry(key).or_default();
        let until = hold.until.unwrap_or(now).max(*counted_until);
        *total += until - hold.from.max(*counted_until);
        *counted_until = until;
    }
    let totals = by_budget.into_iter().rev();
    let ((namespace, name), (total, _)) = totals.max_by_key(|(_, (total, _))| *total)?;
    Some((format!("{namespace}/{name}").into(), total))
}
