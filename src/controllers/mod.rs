//! Everything in a cluster that acts by itself, but the scheduler and the autoscalers.
//!
//! Each controller notes what concerns it while it reads the log, and does the work when it acts.

mod kubelet;
mod loops;
mod node_lifecycle;
mod pod_gc;
mod taint_eviction;
mod timers;
mod workloads;

use crate::cluster::{Change, Cluster, NodeId};
use crate::model::scenario::Scenario;
use crate::time::{Activity, Time, earliest};
use kubelet::Kubelet;
use loops::Loops;
use node_lifecycle::NodeLifecycle;
use pod_gc::PodCollector;
use taint_eviction::TaintEviction;
use workloads::Workloads;

pub use workloads::{create_member, daemon_class, daemon_runs_on};

/// kube-controller-manager and every node's kubelet.
#[derive(Clone, Debug)]
pub struct Controllers {
    workloads: Workloads,
    nodes: NodeLifecycle,
    kubelet: Kubelet,
    taints: TaintEviction,
    collector: PodCollector,
    loops: Loops,
    /// The first `act` leaves chance alone, so that the runs of all seeds can share its result.
    may_draw: bool,
}

impl Controllers {
    pub fn new(scenario: &Scenario) -> Controllers {
        let spec = &scenario.spec;
        Controllers {
            workloads: Workloads::new(spec.seed, spec.duration.is_some()),
            nodes: NodeLifecycle::new(spec.seed),
            kubelet: Kubelet::new(spec.seed, spec.timing.clone()),
            taints: TaintEviction::default(),
            collector: PodCollector::default(),
            loops: Loops::default(),
            may_draw: false,
        }
    }

    pub fn reseed(&mut self, seed: u64) {
        self.workloads.reseed(seed);
        self.nodes.reseed(seed);
        self.kubelet.reseed(seed);
    }

    pub fn observe(&mut self, cluster: &Cluster, changes: &[Change]) {
        for change in changes {
            match *change {
                Change::Pod(ref change) => {
                    self.workloads.observe_pod(cluster, change);
                    self.kubelet.observe_pod(cluster, change);
                    self.taints.observe_pod(change);
                    self.collector.observe_pod(cluster, change);
                    self.loops.observe_pod(cluster, change);
                }
                Change::PodReclassified { ref change, was } => {
                    self.workloads.observe_reclassified(cluster, change, was);
                    self.taints.review_pod(change);
                }
                Change::PodDeadline(pod) => self.kubelet.observe_deadline(cluster, pod),
                Change::NodeAdded(node) | Change::NodeRemoved(node) => {
                    self.observe_node(cluster, node);
                }
                Change::NodeChanged(node, what) => {
                    if what.taints || what.labels {
                        self.loops.forget_all();
                    }
                    self.observe_node(cluster, node);
                }
                Change::Owner(owner) => {
                    self.workloads.observe_owner(cluster, owner);
                    self.loops.forget(owner);
                }
                Change::Object(kind) => self.workloads.observe_object(kind),
            }
        }
    }

    #[inline(never)]
    fn observe_node(&mut self, cluster: &Cluster, node: NodeId) {
        self.workloads.observe_node(cluster, node);
        self.nodes.observe_node(node);
        self.kubelet.observe_node(cluster, node);
        self.taints.observe_node(cluster, node);
        self.collector.observe_node(cluster, node);
    }

    /// Every change must have been observed first.
    pub fn act(&mut self, cluster: &mut Cluster) {
        let may_draw = std::mem::replace(&mut self.may_draw, true);
        // The workloads' indexes follow the log, so they go before anything else adds to it.
        self.workloads.act(cluster, may_draw);
        self.nodes.act(cluster);
        self.kubelet.act(cluster, may_draw);
        self.taints.act(cluster);
        self.collector.act(cluster);
    }

    #[inline]
    pub fn next_wake(&self) -> Option<Time> {
        let of_pods = earliest(self.kubelet.next_wake(), self.collector.next_wake());
        let of_nodes = earliest(self.nodes.next_wake(), self.taints.next_wake());
        earliest(self.workloads.next_wake(), earliest(of_pods, of_nodes))
    }

    /// Whether any of them is at least so busy.
    #[inline]
    pub fn is_at_least(&self, activity: Activity) -> bool {
        let is_waiting = || {
            self.nodes.next_wake().is_some()
                || self.taints.next_wake().is_some()
                || self.collector.is_waiting()
        };
        self.kubelet.activity() >= activity
            || self.workloads.activity() >= activity
            || activity_of(false, is_waiting()) >= activity
    }

    /// A loop that has been repeating itself for an hour.
    pub fn endless(&self, cluster: &Cluster) -> Option<String> {
        self.loops.describe(cluster)
    }
}

fn activity_of(is_unsettled: bool, is_waiting: bool) -> Activity {
    match (is_unsettled, is_waiting) {
        (true, _) => Activity::Unsettled,
        (false, true) => Activity::Waiting,
        (false, false) => Activity::Idle,
    }
}
