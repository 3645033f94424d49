//! The controllers of workloads, and the list of those that have something to look at.

mod adoption;
mod cron_job;
mod daemon_set;
mod deployment;
mod factory;
mod foreign;
mod job;
mod job_indexes;
mod owner_gc;
mod replica_set;
mod retirement;
mod stateful_claims;
mod stateful_member;
mod stateful_set;

use super::activity_of;
use super::timers::Timers;
use crate::cluster::{
    ClassId, Cluster, IdVec, NodeId, Owner, OwnerId, OwnerKind, PodChange, PodState,
};
use crate::model::Kind;
use crate::time::{Activity, RandomStream, Time, earliest};
use adoption::Adoption;
use cron_job::CronJob;
use daemon_set::DaemonSet;
use deployment::Deployment;
use factory::PodFactory;
use foreign::Foreign;
use job::Job;
use retirement::Retirement;
use stateful_set::StatefulSet;

pub use daemon_set::{daemon_class, daemon_runs_on};
pub use stateful_member::create_member;

const STREAM: &str = "workloads";

/// When each owner is next looked at.
#[derive(Clone, Debug, Default)]
struct Agenda {
    dirty: Vec<OwnerId>,
    is_dirty: IdVec<OwnerId, bool>,
    /// These keep a run going; `idle` ones do not.
    timers: Timers<OwnerId>,
    idle: Timers<OwnerId>,
}

impl Agenda {
    #[inline]
    fn mark(&mut self, owner: OwnerId) {
        if !std::mem::replace(self.is_dirty.entry(owner), true) {
            self.dirty.push(owner);
        }
    }
}

/// What the controllers of all owners work with.
#[derive(Clone, Debug)]
struct Tools {
    agenda: Agenda,
    factory: PodFactory,
    retirement: Retirement,
    random: RandomStream,
    may_draw: bool,
    /// Whether CronJobs fire: they would keep a run without a duration going for ever.
    has_duration: bool,
}

#[derive(Clone, Debug, Default)]
enum Controller {
    /// For a stream of arrivals, and once the owner is deleted.
    #[default]
    None,
    ReplicaSet,
    Deployment(Deployment),
    StatefulSet(Box<StatefulSet>),
    DaemonSet(Box<DaemonSet>),
    Job(Box<Job>),
    CronJob(Box<CronJob>),
    Foreign(Box<Foreign>),
}

impl Controller {
    fn of(cluster: &Cluster, owner: &Owner) -> Controller {
        match owner.kind {
            OwnerKind::Stream => Controller::None,
            OwnerKind::Foreign(_) => Controller::Foreign(Box::default()),
            OwnerKind::Workload(kind) => match kind {
                Kind::Deployment => Controller::Deployment(Deployment::default()),
                Kind::StatefulSet => Controller::StatefulSet(Box::default()),
                Kind::DaemonSet => Controller::DaemonSet(Box::default()),
                Kind::Job => Controller::Job(Box::new(Job::new(owner))),
                Kind::CronJob => Controller::CronJob(Box::new(CronJob::new(cluster.now()))),
                _ => Controller::ReplicaSet,
            },
        }
    }
}

#[derive(Clone, Debug)]
pub struct Workloads {
    controllers: IdVec<OwnerId, Controller>,
    /// The DaemonSets, real or stood in for, which follow the nodes.
    daemons: Vec<OwnerId>,
    adoption: Adoption,
    tools: Tools,
}

impl Workloads {
    pub fn new(seed: u64, has_duration: bool) -> Workloads {
        Workloads {
            controllers: IdVec::default(),
            daemons: Vec::new(),
            adoption: Adoption::default(),
            tools: Tools {
                agenda: Agenda::default(),
                factory: PodFactory::default(),
                retirement: Retirement::new(seed),
                random: RandomStream::new(seed, STREAM),
                may_draw: false,
                has_duration,
            },
        }
    }

    pub fn reseed(&mut self, seed: u64) {
        self.tools.random = RandomStream::new(seed, STREAM);
        self.tools.retirement = Retirement::new(seed);
    }

    pub fn observe_owner(&mut self, cluster: &Cluster, id: OwnerId) {
        let owner = cluster.owner(id);
        if self.controllers.get(id).is_none() {
            *self.controllers.entry(id) = Controller::of(cluster, owner);
            self.adoption.observe_new_owner(id, owner);
            if owner.kind.name() == Kind::DaemonSet.names().kind {
                self.daemons.push(id);
            }
        }
        self.adoption.observe_owner(id, owner);
        for concerned in owner.parent.into_iter().chain([id]) {
            if let Controller::Deployment(deployment) = &mut self.controllers[concerned] {
                deployment.unsettle();
            }
            self.tools.agenda.mark(concerned);
        }
    }

    #[inline]
    pub fn observe_pod(&mut self, cluster: &Cluster, change: &PodChange) {
        if change.step(|state| state.exists() && !state.is_finished()) < 0 {
            self.tools.factory.observe_room();
        }
        let Some(owner) = change.owner else {
            self.adoption.observe_stray(change);
            return;
        };
        let needs_sync = match &mut self.controllers[owner] {
            Controller::None => return,
            Controller::ReplicaSet => {
                self.tell_deployment(cluster, owner, change);
                change.step(PodState::is_active) != 0
            }
            Controller::Deployment(_) | Controller::CronJob(_) => false,
            Controller::StatefulSet(set) => {
                set.observe(cluster, owner, change, &mut self.tools.agenda)
            }
            Controller::DaemonSet(set) => set.observe_pod(cluster, change),
            Controller::Job(job) => job.observe(cluster, owner, change),
            Controller::Foreign(foreign) => foreign.observe(cluster, owner, change),
        };
        if needs_sync {
            self.tools.factory.observe_pod(cluster, owner, change);
            self.tools.agenda.mark(owner);
        }
    }

    #[inline]
    fn tell_deployment(&mut self, cluster: &Cluster, set: OwnerId, change: &PodChange) {
        if let Some(parent) = cluster.owner(set).parent
            && let Controller::Deployment(deployment) = &mut self.controllers[parent]
            && deployment.observe(change)
        {
            self.tools.agenda.mark(parent);
        }
    }

    pub fn observe_reclassified(&mut self, cluster: &Cluster, change: &PodChange, was: ClassId) {
        let left = PodChange {
            class: was,
            owner: cluster.class(was).key.owner,
            after: PodState::ABSENT,
            ..*change
        };
        let joined = PodChange {
            before: PodState::ABSENT,
            ..*change
        };
        self.observe_pod(cluster, &left);
        self.observe_pod(cluster, &joined);
        self.adoption.observe_relabelled(change.pod);
    }

    pub fn observe_node(&mut self, cluster: &Cluster, node: NodeId) {
        for &owner in &self.daemons {
            match &mut self.controllers[owner] {
                Controller::DaemonSet(set) => set.observe_node(node),
                Controller::Foreign(foreign) if !cluster.node(node).is_present => {
                    foreign.observe_lost_node();
                }
                _ => continue,
            }
            self.tools.agenda.mark(owner);
        }
    }

    pub fn observe_object(&mut self, kind: Kind) {
        self.tools.factory.observe_object(kind);
    }

    #[inline]
    pub fn act(&mut self, cluster: &mut Cluster, may_draw: bool) {
        let (tools, now) = (&mut self.tools, cluster.now());
        tools.may_draw = may_draw;
        while let Some(owner) = tools.factory.pop_retry(now) {
            tools.agenda.mark(owner);
        }
        while let Some(owner) = tools.agenda.timers.pop_due(now) {
            tools.agenda.mark(owner);
        }
        while let Some(owner) = tools.agenda.idle.pop_due(now) {
            tools.agenda.mark(owner);
        }
        // Once pods have changed hands, the controllers must hear of it before they count.
        if !self.adoption.act(cluster) && !tools.agenda.dirty.is_empty() {
            self.sync_dirty(cluster);
        }
    }

    #[inline(never)]
    fn sync_dirty(&mut self, cluster: &mut Cluster) {
        // A Deployment adds its ReplicaSets to the list as it goes.
        let mut index = 0;
        while let Some(&owner) = self.tools.agenda.dirty.get(index) {
            index += 1;
            self.tools.agenda.is_dirty[owner] = false;
            self.sync(cluster, owner);
        }
        self.tools.agenda.dirty.clear();
    }

    #[inline]
    fn sync(&mut self, cluster: &mut Cluster, id: OwnerId) {
        if cluster.owner(id).is_deleted {
            return self.collect(cluster, id);
        }
        let tools = &mut self.tools;
        if self.controllers.get(id).is_none() {
            // A Deployment has just made it, and the log has yet to say so.
            return replica_set::sync(cluster, id, tools);
        }
        match &mut self.controllers[id] {
            Controller::None => {}
            Controller::ReplicaSet => replica_set::sync(cluster, id, tools),
            Controller::Deployment(deployment) => deployment.sync(cluster, id, tools),
            Controller::StatefulSet(set) => set.sync(cluster, id, tools),
            Controller::DaemonSet(set) => set.sync(cluster, id, tools),
            Controller::Job(job) => job.sync(cluster, id, tools),
            Controller::CronJob(cron) => cron.sync(cluster, id, tools),
            Controller::Foreign(foreign) => foreign.sync(cluster, id, tools),
        }
    }

    #[cold]
    fn collect(&mut self, cluster: &mut Cluster, id: OwnerId) {
        if let Controller::StatefulSet(set) = std::mem::take(&mut self.controllers[id]) {
            set.release_claims(cluster, id);
        }
        self.tools.agenda.timers.cancel(id);
        self.tools.agenda.idle.cancel(id);
        self.tools.factory.forget(id);
        owner_gc::remove_dependents(cluster, id);
    }

    #[inline]
    pub fn next_wake(&self) -> Option<Time> {
        let agenda = &self.tools.agenda;
        let timers = earliest(agenda.timers.next_wake(), agenda.idle.next_wake());
        earliest(timers, self.tools.factory.next_wake())
    }

    #[inline]
    pub fn activity(&self) -> Activity {
        let of_timers = activity_of(false, !self.tools.agenda.timers.is_empty());
        of_timers.max(self.tools.factory.activity())
    }
}
