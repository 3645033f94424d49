//! One scheduling cycle: filter, score and pick, or else diagnose and look for victims.

mod attempt;
mod cache;
mod diagnosis;
mod known;
mod plans;
mod scores;
mod search;
mod trial;
mod warmed;
mod workspace;

use std::sync::Arc;

use fearless_simd::{Level, dispatch};

pub use attempt::Attempt;
pub use diagnosis::{Diagnosis, Reasons};
pub use plans::Plans;
pub use scores::{ByNode, Count, Scores, Scratch, Sheet, Term, View};
pub use search::filter;
pub use trial::{Guest, Trial};
pub use workspace::{Failure, Terms, Workspace};

use super::Tuning;
use super::lanes::{Bits, Section};
use super::plan::Test;
use super::plugins::node_resources::Demand;
use super::profile::Profile;
use super::snapshot::Snapshot;
use crate::cluster::{ClassId, Cluster, NodeId, Pod, PodId, Requests};

/// Uniform in `0..count`, for a lot that is uniform in 32 bits.
#[inline(always)]
pub fn draw(lot: u32, count: usize) -> usize {
    ((u64::from(lot) * count as u64) >> 32) as usize
}

/// Decides where pods go. It has no queue and no clock.
#[derive(Clone, Debug)]
pub struct Placer {
    pub snapshot: Snapshot,
    pub plans: Plans,
    pub workspace: Workspace,
    pub takes_shortcuts: bool,
    demand: Demand,
    /// The profile, requests and scored requests that `demand` stands for.
    demand_key: Option<(usize, Requests, (i64, i64))>,
    /// Whether that was the size of one pod, rather than of its class.
    demand_is_own: bool,
    level: Level,
}

impl Placer {
    pub fn new(profiles: Vec<Profile>, tuning: Tuning, cluster: &mut Cluster) -> Placer {
        Placer {
            snapshot: Snapshot::default(),
            plans: Plans::new(profiles, cluster),
            workspace: Workspace::default(),
            takes_shortcuts: !tuning.without_shortcuts,
            demand: Demand::default(),
            demand_key: None,
            demand_is_own: false,
            level: tuning.vectors.level(),
        }
    }

    /// Brings up to date all that an attempt for this pod reads.
    #[inline(always)]
    pub fn prepare<'a>(
        &'a mut self,
        cluster: &'a mut Cluster,
        id: PodId,
    ) -> (Attempt<'a>, &'a mut Workspace) {
        let pod = cluster.pod(id);
        // While the snapshot is ahead, nothing else has changed since the last attempt.
        if !(self.snapshot.is_ahead() && self.is_like_the_last(pod)) {
            self.catch_up(cluster, id);
        } else if pod.has_own_requests() || self.demand_is_own {
            self.follow_size(cluster, id);
        }
        let (cluster, plan) = (&*cluster, self.plans.current());
        let pod = cluster.pod(id);
        let attempt = Attempt {
            cluster,
            snapshot: &self.snapshot,
            profile: self.plans.profile(plan.profile),
            plan,
            demand: &self.demand,
            id,
            pod,
            class: cluster.class(pod.class),
            level: self.level,
            by_block: self.takes_shortcuts,
        };
        (attempt, &mut self.workspace)
    }

    /// Whether the plan that served the last pod serves this one, and reads no node.
    #[inline(always)]
    fn is_like_the_last(&self, pod: &Pod) -> bool {
        self.plans.is_loaded(pod.class, &self.snapshot)
            && pod.pin.is_none()
            && pod.nominated.is_none()
    }

    fn catch_up(&mut self, cluster: &mut Cluster, id: PodId) {
        self.snapshot.commit(cluster);
        self.snapshot.follow(cluster);
        if !self.takes_shortcuts {
            self.forget(cluster);
        }
        self.load_plan(cluster.pod(id).class, cluster.pod(id).pin, cluster);
        self.follow_size(cluster, id);
        self.workspace.cache.reserve(self.snapshot.node_count());
    }

    /// Makes the demand that of this pod. Its plan must be loaded.
    #[inline]
    fn follow_size(&mut self, cluster: &mut Cluster, id: PodId) {
        let (pod, plan) = (cluster.pod(id), self.plans.current());
        let (class, requests) = (cluster.class(pod.class), *cluster.requests(pod));
        let scored = class
            .scored_while_waiting
            .unwrap_or((requests.scored_cpu_millis, requests.scored_memory_bytes));
        self.demand_is_own = pod.has_own_requests();
        if self.demand_key != Some((plan.profile, requests, scored)) {
            self.demand_key = Some((plan.profile, requests, scored));
            self.demand
                .set(&plan.resources, &cluster.resources, &requests, scored);
            self.snapshot
                .need_columns(self.demand.last_resource, cluster);
            self.workspace.cache.forget();
        }
    }

    #[inline]
    pub fn load_plan(&mut self, class: ClassId, pin: Option<NodeId>, cluster: &mut Cluster) {
        self.snapshot.refresh_columns(cluster);
        self.plans.load(class, pin, cluster, &mut self.snapshot);
    }

    fn forget(&mut self, cluster: &Cluster) {
        self.snapshot.refresh_columns(cluster);
        self.snapshot.read_all_nodes(cluster);
        self.snapshot.outdated.all = true;
        self.snapshot.tallies.forget_counts();
        self.demand_key = None;
    }

    /// The position of the node that the pod should get. The pod is not bound, and none is deleted.
    #[inline]
    pub fn decide(
        &mut self,
        cluster: &mut Cluster,
        pod: PodId,
        terms: Terms,
    ) -> Result<usize, Failure> {
        let (attempt, workspace) = self.prepare(cluster, pod);
        if let Some(position) = attempt.snapshot.last_assumed()
            && !attempt.pod.has_own_requests()
        {
            workspace.cache.mend(&attempt, position);
        }
        match workspace.choose(&attempt, terms.lot) {
            Some(position) => Ok(position),
            None if attempt.snapshot.is_ahead() => Err(self.commit_and_fail(cluster, pod, terms)),
            None => Err(workspace.fail(&attempt, terms)),
        }
    }

    #[cold]
    fn commit_and_fail(&mut self, cluster: &mut Cluster, pod: PodId, terms: Terms) -> Failure {
        self.snapshot.commit(cluster);
        let (attempt, workspace) = self.prepare(cluster, pod);
        workspace.fail(&attempt, terms)
    }

    /// The nodes that would take the pod if it were small enough.
    pub fn find_open_nodes(&mut self, cluster: &mut Cluster, pod: PodId, open: &mut Bits) {
        let (attempt, workspace) = self.prepare(cluster, pod);
        let count = attempt.snapshot.node_count();
        let (cache, sections) = (&mut workspace.cache, &mut workspace.scores.window);
        let checks = attempt.plan.checks.iter();
        sections.clear();
        dispatch!(attempt.level, simd => {
            Section::cover(simd, 0..count, sections);
            for check in checks.filter(|check| !matches!(check.test, Test::Room)) {
                attempt.narrow(simd, check, cache, sections);
            }
        });
        open.reset_padded(count);
        open.include(sections);
    }

    /// For the pod that was last decided on.
    #[inline]
    pub fn bind(&mut self, cluster: &mut Cluster, pod: PodId, position: usize) -> NodeId {
        self.snapshot.commit(cluster);
        let node = self.snapshot.node_at(position);
        if let Some(claims) = &self.plans.current().delayed_claims {
            Arc::clone(claims).bind(cluster, node);
        }
        cluster.bind_pod(pod, node);
        node
    }

    /// As `bind`, but the cluster may hear of it only at the next `Snapshot::commit`.
    #[inline]
    pub fn bind_soon(&mut self, cluster: &mut Cluster, pod: PodId, position: usize) {
        let can_wait = self.takes_shortcuts
            && self.plans.current().reads_snapshot_alone()
            && self.snapshot.nominations.is_empty();
        if can_wait {
            self.snapshot.assume(pod, position, cluster);
        } else {
            self.bind(cluster, pod, position);
        }
    }
}
