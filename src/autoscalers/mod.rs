//! What resizes and rearranges a cluster by itself: the HorizontalPodAutoscaler, Cluster
//! Autoscaler and the descheduler.
//!
//! Upstream each looks at the cluster on a fixed period. Here each keeps to the same instants, but
//! sleeps through those at which it could only find what it found before.

mod cluster_autoscaler;
mod descheduler;
mod horizontal;
mod load;
mod pods;
mod repeats;

use crate::cluster::{Change, Cluster, PodState};
use crate::model::Kind;
use crate::model::scenario::Scenario;
use crate::outcome::Summary;
use crate::pools::Pools;
use crate::scheduler::Scheduler;
use crate::time::{Activity, Time};
use cluster_autoscaler::ClusterAutoscaler;
use descheduler::Descheduler;
use horizontal::PodAutoscalers;
use load::Loads;
use repeats::Repeats;

#[derive(Clone, Debug)]
pub struct Autoscalers {
    loads: Loads,
    horizontal: PodAutoscalers,
    nodes: Option<Box<ClusterAutoscaler>>,
    descheduler: Option<Descheduler>,
    /// Whether there is anything at all to run. If not, a tick costs two comparisons.
    is_needed: bool,
    due: Time,
}

impl Autoscalers {
    /// Fails if the descheduler would refuse its policy.
    pub fn new(scenario: &Scenario, cluster: &mut Cluster, pools: &Pools) -> Result<Self, String> {
        Ok(Autoscalers {
            loads: Loads::new(scenario, cluster),
            horizontal: PodAutoscalers::new(),
            nodes: ClusterAutoscaler::new(scenario, pools).map(Box::new),
            descheduler: Descheduler::new(scenario, cluster)?,
            is_needed: true,
            due: Time::ZERO,
        })
    }

    pub fn reseed(&mut self, seed: u64) {
        if let Some(nodes) = &mut self.nodes {
            nodes.reseed(seed);
        }
    }

    #[inline]
    pub fn observe(&mut self, cluster: &Cluster, changes: &[Change]) {
        if changes
            .iter()
            .any(|change| matches!(change, Change::Object(Kind::PodAutoscaler)))
        {
            self.horizontal.is_outdated = true;
            self.is_needed = true;
        }
        if self.is_needed {
            self.follow(cluster, changes);
        }
    }

    #[inline(never)]
    fn follow(&mut self, cluster: &Cluster, changes: &[Change]) {
        for change in changes {
            if !self.loads.is_empty() {
                change.for_each_count(cluster, |change| self.loads.count(cluster, &change));
            }
            if !self.horizontal.is_empty() {
                self.horizontal.observe(cluster, change);
            }
            if matches!(change, Change::Pod(change) if change.gained(PodState::SUCCEEDED)) {
                self.forget_loops();
            }
        }
        if let Some(nodes) = &mut self.nodes {
            nodes.observe(cluster, changes);
        }
        if let Some(descheduler) = &mut self.descheduler {
            descheduler.wake(cluster.now());
        }
        self.update_due();
    }

    /// One of the three acts at a time, so that each sees a cluster that has answered the last.
    #[inline]
    pub fn act(&mut self, cluster: &mut Cluster, scheduler: &Scheduler, pools: &mut Pools) {
        if self.due <= cluster.now() {
            self.run_due(cluster, scheduler, pools);
        }
    }

    #[inline(never)]
    fn run_due(&mut self, cluster: &mut Cluster, scheduler: &Scheduler, pools: &mut Pools) {
        let now = cluster.now();
        if self.horizontal.is_outdated || self.horizontal.due <= now {
            self.horizontal.act(cluster, &self.loads);
            self.is_needed = !self.horizontal.is_empty()
                || !self.loads.is_empty()
                || self.nodes.is_some()
                || self.descheduler.is_some();
        } else if let Some(nodes) = self.nodes.as_mut().filter(|nodes| nodes.due() <= now) {
            nodes.act(cluster, scheduler, pools);
        } else if let Some(descheduler) = &mut self.descheduler {
            descheduler.act(cluster);
        }
        self.update_due();
    }

    fn update_due(&mut self) {
        let horizontal = if self.horizontal.is_outdated {
            Time::ZERO
        } else {
            self.horizontal.due
        };
        let nodes = self.nodes.as_ref().map_or(Time::NEVER, |nodes| nodes.due());
        let descheduler = self.descheduler.as_ref().map_or(Time::NEVER, |one| one.due);
        self.due = horizontal.min(nodes).min(descheduler);
    }

    #[inline]
    pub fn next_wake(&self) -> Option<Time> {
        (self.due < Time::NEVER).then_some(self.due)
    }

    #[inline]
    pub fn activity(&self) -> Activity {
        if self.due < Time::NEVER {
            Activity::Waiting
        } else {
            Activity::Idle
        }
    }

    fn repeats(&mut self) -> impl Iterator<Item = &mut Repeats> {
        let of_nodes = self.nodes.iter_mut().map(|nodes| &mut nodes.repeats);
        of_nodes.chain(self.descheduler.iter_mut().map(|one| &mut one.repeats))
    }

    /// What repeats while something from outside still moves the cluster on is no loop.
    pub fn forget_loops(&mut self) {
        self.repeats().for_each(Repeats::forget);
    }

    /// A loop that has gone on for an hour.
    pub fn endless(&mut self, now: Time) -> Option<String> {
        if now < self.loads.level_from() {
            self.forget_loops();
        }
        self.repeats().find_map(|repeats| repeats.endless.clone())
    }

    pub fn report(&self, cluster: &Cluster, pools: &Pools, summary: &mut Summary) {
        self.loads.report(cluster, summary);
        summary.autoscaler = self
            .nodes
            .as_ref()
            .map(|nodes| nodes.report(cluster, pools));
    }
}
