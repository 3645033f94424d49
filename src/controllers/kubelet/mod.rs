//! Every node's kubelet: it starts, finishes and stops the pods that are bound to it.

mod admission;
mod timing;

use super::timers::Timers;
use super::{activity_of, node_lifecycle};
use crate::cluster::{Cluster, IdVec, NewPod, NodeId, Pod, PodChange, PodId, PodState};
use crate::model::Text;
use crate::model::scenario::Timing;
use crate::time::{Activity, Span, Time, earliest};
use timing::Timings;

/// How many steps before its own a pod is fetched from memory.
const STEPS_AHEAD: usize = 16;

/// Something that a kubelet does to a pod.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Step {
    Admit,
    BeginStartup,
    BecomeReady,
    Succeed,
    Expire,
    BeginShutdown,
    Remove,
    /// Reports a pod as Ready again once its node is.
    Recover,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
enum Health {
    Working,
    /// It reports, but can only stop pods.
    NotReady,
    /// Silent, unreachable or absent.
    #[default]
    Down,
}

#[derive(Clone, Debug)]
pub struct Kubelet {
    timings: Timings,
    health: IdVec<NodeId, Health>,
    changed_nodes: Vec<NodeId>,
    /// Steps that are due now.
    steps: Vec<(PodId, Step)>,
    /// Steps that wait for their node to work again.
    held: IdVec<NodeId, Vec<(PodId, Step)>>,
    startups: Timers<PodId>,
    shutdowns: Timers<PodId>,
    /// The ends of `minReadySeconds`, `podsim/runtime` and `activeDeadlineSeconds`.
    availabilities: Timers<PodId>,
    completions: Timers<PodId>,
    expiries: Timers<PodId>,
    /// Set while `steps` wait for leave to draw.
    resumes: Option<Time>,
    started_message: Text,
    killing_message: Text,
}

fn min_ready(cluster: &Cluster, pod: &Pod) -> Span {
    let of_owner = pod.owner.map(|owner| cluster.owner(owner).min_ready());
    of_owner.unwrap_or_default()
}

fn fail(cluster: &mut Cluster, pod: PodId, reason: &str, message: String) {
    cluster.pod_detail_mut(pod).failure = Some((reason.into(), message.into()));
    cluster.finish_pod(pod, PodState::FAILED);
}

/// Deleting a static pod removes only its mirror in the API, which the kubelet then makes anew.
fn mirror_again(cluster: &mut Cluster, id: PodId) {
    let old = cluster.pod(id);
    let new = NewPod {
        node: old.node,
        state: PodState::RUNNING | PodState::READY | PodState::AVAILABLE,
        ..NewPod::new(old.name.clone(), old.class, cluster.now())
    };
    cluster.add_pod(new);
}

impl Kubelet {
    pub fn new(seed: u64, timing: Timing) -> Kubelet {
        Kubelet {
            timings: Timings::new(seed, timing),
            health: IdVec::default(),
            changed_nodes: Vec::new(),
            steps: Vec::new(),
            held: IdVec::default(),
            startups: Timers::default(),
            shutdowns: Timers::default(),
            availabilities: Timers::default(),
            completions: Timers::default(),
            expiries: Timers::default(),
            resumes: None,
            started_message: "Started the pod's containers".into(),
            killing_message: "Stopping the pod's containers".into(),
        }
    }

    pub fn reseed(&mut self, seed: u64) {
        self.timings.reseed(seed);
    }

    pub fn observe_node(&mut self, cluster: &Cluster, id: NodeId) {
        let node = cluster.node(id);
        let is_heard = !node.is_silent && !node_lifecycle::is_unreachable(&node.object);
        let health = match (node.is_present && is_heard, node.object.is_ready()) {
            (true, true) => Health::Working,
            (true, false) => Health::NotReady,
            (false, _) => Health::Down,
        };
        *self.health.entry(id) = health;
        // A node that is not Ready at the start is taken as it stands, with its pods.
        if health == Health::Working || cluster.now() > Time::ZERO {
            self.changed_nodes.push(id);
        }
    }

    #[inline]
    pub fn observe_pod(&mut self, cluster: &Cluster, change: &PodChange) {
        let (pod, before, after) = (change.pod, change.before, change.after);
        if !after.has(PodState::BOUND) && !before.has(PodState::BOUND) {
            self.startups.prefetch(pod.slot());
            return;
        }
        if !before.exists() {
            self.observe_arrival(cluster, change);
        } else if !after.is_active() {
            if before.is_active() {
                self.cancel_life(pod, before);
            }
            if !after.is_placed() {
                if before.is_placed() {
                    self.shutdowns.cancel(pod);
                }
            } else if change.gained(PodState::TERMINATING) {
                self.steps.push((pod, Step::BeginShutdown));
            }
        } else if change.gained(PodState::BOUND) {
            self.steps.push((pod, Step::BeginStartup));
        }
    }

    /// Looking at a timer is a trip to memory, so only those are looked at that may be set.
    #[inline]
    fn cancel_life(&mut self, pod: PodId, before: PodState) {
        if !before.has(PodState::RUNNING) {
            self.startups.cancel(pod);
        }
        self.availabilities.cancel(pod);
        self.completions.cancel(pod);
        self.expiries.cancel(pod);
    }

    /// For a pod that came with its node, from a dump or by `nodeName`.
    fn observe_arrival(&mut self, cluster: &Cluster, change: &PodChange) {
        let (id, state) = (change.pod, change.after);
        let pod = cluster.pod(id);
        if state.is_finished() {
            return;
        }
        if state.has(PodState::TERMINATING) {
            self.steps.push((id, Step::BeginShutdown));
        } else if state.has(PodState::RUNNING) {
            self.timings.learn_from(cluster, pod);
            self.adopt_running(cluster, id);
        } else if pod.detail.as_ref().is_some_and(|detail| detail.is_adopted) {
            self.steps.push((id, Step::BeginStartup));
        } else {
            self.steps.push((id, Step::Admit));
        }
    }

    fn adopt_running(&mut self, cluster: &Cluster, id: PodId) {
        let (pod, now) = (cluster.pod(id), cluster.now());
        let key = &cluster.class(pod.class).key;
        if let Some(seconds) = key.spec.active_deadline_seconds {
            let expiry = pod.start_time() + Span::seconds(seconds);
            self.expiries.ring_by(id, expiry.max(now));
        }
        if !pod.state.has(PodState::READY) {
            return;
        }
        if !pod.state.has(PodState::AVAILABLE) {
            let available = pod.ready_changed + min_ready(cluster, pod);
            self.availabilities.ring_by(id, available.max(now));
        }
        if let Some(runtime) = pod.runtime().or_else(|| timing::annotated_runtime(key)) {
            let end = pod.ready_changed + runtime;
            self.completions.ring_by(id, end.max(now));
        }
    }

    pub fn observe_deadline(&mut self, cluster: &Cluster, pod: PodId) {
        if self.shutdowns.due(pod).is_some() {
            self.shutdowns.ring_by(pod, cluster.pod(pod).deadline);
        }
    }

    #[inline]
    pub fn act(&mut self, cluster: &mut Cluster, may_draw: bool) {
        while let Some(node) = self.changed_nodes.pop() {
            self.follow_node(cluster, node);
        }
        if !self.steps.is_empty() {
            self.take_steps(cluster, may_draw);
        }
        let now = cluster.now();
        while let Some(pod) = self.shutdowns.pop_due_pod(cluster) {
            cluster.prefetch_departures(|turns| self.shutdowns.upcoming(turns));
            self.take(cluster, pod, Step::Remove);
        }
        while let Some(pod) = self.startups.pop_due_pod(cluster) {
            self.take(cluster, pod, Step::BecomeReady);
        }
        while let Some(pod) = self.availabilities.pop_due(now) {
            if cluster
                .live_pod(pod)
                .is_some_and(|pod| pod.state.is_healthy())
            {
                cluster.promote_pod(pod, PodState::AVAILABLE);
            }
        }
        while let Some(pod) = self.completions.pop_due_pod(cluster) {
            cluster.prefetch_departures(|turns| self.completions.upcoming(turns));
            self.take(cluster, pod, Step::Succeed);
        }
        while let Some(pod) = self.expiries.pop_due(now) {
            self.take(cluster, pod, Step::Expire);
        }
    }

    #[inline(never)]
    fn follow_node(&mut self, cluster: &mut Cluster, id: NodeId) {
        let node = cluster.node(id);
        if self.health[id] == Health::Working {
            if self.held.get(id).is_some() {
                self.steps.append(&mut self.held[id]);
            }
        } else if node.is_present && !node.object.is_ready() {
            for pod in node.pods.clone() {
                if cluster.pod(pod).state.has(PodState::READY) {
                    cluster.announce_pod(pod, "NodeNotReady", |_| "Node is not ready".into());
                    cluster.mark_pod_not_ready(pod);
                    self.availabilities.cancel(pod);
                    self.held.entry(id).push((pod, Step::Recover));
                }
            }
        }
    }

    #[inline(never)]
    fn take_steps(&mut self, cluster: &mut Cluster, may_draw: bool) {
        // Taking a step may add another.
        let (mut index, mut kept) = (0, 0);
        while let Some(&(pod, step)) = self.steps.get(index) {
            index += 1;
            if let Some((soon, _)) = self.steps.get(index + STEPS_AHEAD) {
                cluster.prefetch_pod(soon.slot());
            }
            if may_draw || step == Step::Admit {
                self.take(cluster, pod, step);
            } else {
                self.steps[kept] = (pod, step);
                kept += 1;
            }
        }
        self.steps.truncate(kept);
        self.resumes = (kept > 0).then_some(cluster.now());
    }

    #[inline(never)]
    fn take(&mut self, cluster: &mut Cluster, id: PodId, step: Step) {
        let is_stopping = matches!(step, Step::BeginShutdown | Step::Remove);
        let Some(pod) = cluster.live_pod(id) else {
            return;
        };
        let Some(node) = pod.node.filter(|_| is_stopping || pod.state.is_active()) else {
            return;
        };
        let health = self.health.get(node).copied().unwrap_or_default();
        if health == Health::Down || (health == Health::NotReady && !is_stopping) {
            self.held.entry(node).push((id, step));
            return;
        }
        match step {
            Step::Admit => self.admit(cluster, id, node),
            Step::BeginStartup => self.begin_startup(cluster, id),
            Step::BecomeReady => self.become_ready(cluster, id),
            Step::Recover => self.report_ready(cluster, id),
            Step::Succeed => cluster.finish_pod(id, PodState::SUCCEEDED),
            Step::Expire => {
                let message = "Pod was active on the node longer than the specified deadline";
                cluster.announce_pod(id, "DeadlineExceeded", |_| message.into());
                fail(cluster, id, "DeadlineExceeded", message.into());
            }
            Step::BeginShutdown => self.begin_shutdown(cluster, id),
            Step::Remove => self.remove(cluster, id),
        }
    }

    fn admit(&mut self, cluster: &mut Cluster, pod: PodId, node: NodeId) {
        match admission::check(cluster, pod, node) {
            Ok(()) => self.steps.push((pod, Step::BeginStartup)),
            Err(rejection) => {
                if admission::would_make_room(cluster, pod, &rejection) {
                    cluster.not_modelled("A kubelet killing other pods to make room for a critical pod with nodeName: the pod is rejected instead");
                }
                cluster.announce_pod(pod, rejection.event, |_| rejection.message.clone());
                let message = format!("Pod was rejected: {}", rejection.message);
                fail(cluster, pod, &rejection.reason, message);
            }
        }
    }

    #[inline]
    fn begin_startup(&mut self, cluster: &mut Cluster, id: PodId) {
        let (class, now) = (cluster.pod(id).class, cluster.now());
        self.completions.prefetch(id.slot());
        if let Some(limit) = self.timings.of(cluster, class).active_deadline {
            self.expiries.ring_by(id, now + limit);
        }
        match self.timings.draw_startup(cluster, class) {
            Some(startup) => self.startups.start(id, now + startup),
            None => cluster.promote_pod(id, PodState::RUNNING),
        }
    }

    #[inline]
    fn become_ready(&mut self, cluster: &mut Cluster, id: PodId) {
        cluster.journal_pod(id, "Started", || Some(self.started_message.clone()));
        self.report_ready(cluster, id);
        let pod = cluster.pod(id);
        let (class, own) = (pod.class, pod.runtime());
        if let Some(runtime) = own.or_else(|| self.timings.of(cluster, class).runtime) {
            self.completions.start(id, cluster.now() + runtime);
        }
    }

    #[inline]
    fn report_ready(&mut self, cluster: &mut Cluster, id: PodId) {
        let facts = PodState::RUNNING | PodState::READY;
        let wait = min_ready(cluster, cluster.pod(id));
        if wait == Span::ZERO {
            cluster.promote_pod(id, facts | PodState::AVAILABLE);
        } else {
            cluster.promote_pod(id, facts);
            self.availabilities.ring_by(id, cluster.now() + wait);
        }
    }

    fn begin_shutdown(&mut self, cluster: &mut Cluster, id: PodId) {
        cluster.journal_pod(id, "Killing", || Some(self.killing_message.clone()));
        let (pod, now) = (cluster.pod(id), cluster.now());
        let (class, deadline) = (pod.class, pod.deadline.max(now));
        let shutdown = self.timings.draw_shutdown(cluster, class);
        let end = shutdown.map_or(deadline, |shutdown| deadline.min(now + shutdown));
        self.shutdowns.ring_by(id, end);
    }

    fn remove(&mut self, cluster: &mut Cluster, id: PodId) {
        cluster.remove_pod(id);
        if self.timings.of(cluster, cluster.pod(id).class).is_static {
            mirror_again(cluster, id);
        }
    }

    #[inline]
    pub fn next_wake(&self) -> Option<Time> {
        let soon = earliest(self.startups.next_wake(), self.shutdowns.next_wake());
        let ends = earliest(self.completions.next_wake(), self.expiries.next_wake());
        let rare = earliest(self.availabilities.next_wake(), self.resumes);
        earliest(earliest(soon, ends), rare)
    }

    #[inline]
    pub fn activity(&self) -> Activity {
        let is_settled = self.startups.is_empty()
            && self.shutdowns.is_empty()
            && self.availabilities.is_empty()
            && self.steps.is_empty();
        let is_done = self.completions.is_empty() && self.expiries.is_empty();
        activity_of(!is_settled, !is_done)
    }
}
