//! One scheduling cycle: filter, score and pick, or else diagnose and look for victims.

mod attempt;
mod batch;
mod cache;
mod diagnosis;
mod plans;
mod scores;
mod search;
mod trial;
mod window;
mod workspace;

use std::sync::Arc;

use fearless_simd::Level;

pub use attempt::Attempt;
pub use diagnosis::{Diagnosis, Reasons};
pub use plans::Plans;
pub use scores::{ByNode, Count, Scores, Scratch, Sheet, Term, View};
pub use search::filter;
pub use trial::{Guest, Trial};
pub use window::Slice;
pub use workspace::{Failure, Terms, Workspace};

use super::Tuning;
use super::lanes::{Bits, WIDTH};
use super::plan::Test;
use super::plugins::node_resources::Demand;
use super::profile::Profile;
use super::snapshot::Snapshot;
use crate::cluster::{ClassId, Cluster, NodeId, PodId, Requests};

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
            level: tuning.vectors.level(),
        }
    }

    /// Brings up to date all that an attempt for this pod reads.
    #[inline]
    pub fn prepare<'a>(
        &'a mut self,
        cluster: &'a mut Cluster,
        id: PodId,
    ) -> (Attempt<'a>, &'a mut Workspace) {
        self.snapshot.follow(cluster);
        if !self.takes_shortcuts {
            self.forget(cluster);
        }
        self.load_plan(cluster.pod(id).class, cluster.pod(id).pin, cluster);
        let (cluster, plan) = (&*cluster, self.plans.current());
        let pod = cluster.pod(id);
        let (class, requests) = (cluster.class(pod.class), *cluster.requests(pod));
        let scored = class
            .scored_while_waiting
            .unwrap_or((requests.scored_cpu_millis, requests.scored_memory_bytes));
        if self.demand_key != Some((plan.profile, requests, scored)) {
            self.demand_key = Some((plan.profile, requests, scored));
            self.demand
                .set(&plan.resources, &cluster.resources, &requests, scored);
            self.snapshot
                .need_columns(self.demand.last_resource, cluster);
            self.workspace.cache.forget();
        }
        self.workspace
            .cache
            .reserve(self.snapshot.node_count().div_ceil(WIDTH));
        let attempt = Attempt {
            cluster,
            snapshot: &self.snapshot,
            profile: self.plans.profile(plan.profile),
            plan,
            demand: &self.demand,
            id,
            pod,
            class,
            level: self.level,
            by_block: self.takes_shortcuts,
        };
        (attempt, &mut self.workspace)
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

    /// Where the pod should go. Nothing is bound or deleted.
    #[inline]
    pub fn decide(
        &mut self,
        cluster: &mut Cluster,
        pod: PodId,
        terms: Terms,
    ) -> Result<NodeId, Failure> {
        let (attempt, workspace) = self.prepare(cluster, pod);
        match workspace.choose(&attempt, terms.lot) {
            Some(position) => Ok(attempt.snapshot.node_at(position)),
            None => Err(workspace.fail(&attempt, terms)),
        }
    }

    /// The nodes that would take the pod if it were small enough.
    pub fn find_open_nodes(&mut self, cluster: &mut Cluster, pod: PodId, open: &mut Bits) {
        let (attempt, workspace) = self.prepare(cluster, pod);
        let count = attempt.snapshot.node_count();
        open.reset(count);
        if count > 0 {
            search::fill_range(&mut open.0, 0, 0, count);
        }
        for check in attempt
            .plan
            .checks
            .iter()
            .filter(|check| !matches!(check.test, Test::Room))
        {
            attempt.narrow(check, &mut workspace.cache, 0, &mut open.0);
        }
    }

    /// For the pod that was last decided on.
    #[inline]
    pub fn bind(&mut self, cluster: &mut Cluster, pod: PodId, node: NodeId) {
        if let Some(claims) = &self.plans.current().delayed_claims {
            Arc::clone(claims).bind(cluster, node);
        }
        cluster.bind_pod(pod, node);
    }
}
