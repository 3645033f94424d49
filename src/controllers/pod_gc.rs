//! The pod garbage collector: removes pods that no kubelet will, and the surplus of finished pods.

use std::collections::{BTreeSet, VecDeque};

use super::timers::Timers;
use crate::cluster::{
    Cluster, Node, NodeId, PLACES_AHEAD, POD_AHEAD, PodChange, PodId, PodState, Removal,
};
use crate::time::{Span, Time, earliest};

const PERIOD: Span = Span::seconds(20);
/// How long a node must have been missed before its pods go.
const QUARANTINE: Span = Span::seconds(40);
const FINISHED_PODS_MAX: usize = 12_500;
const TAINT_OUT_OF_SERVICE: &str = "node.kubernetes.io/out-of-service";

#[derive(Clone, Debug, Default)]
pub struct PodCollector {
    /// Nodes that are gone or out of service, and still have pods.
    visits: Timers<NodeId>,
    /// Deleted nodes that may have left finished pods behind.
    gone: BTreeSet<NodeId>,
    /// In the order that they finished. Some may have been removed since.
    finished: VecDeque<PodId>,
    next_trim: Option<Time>,
}

fn is_out_of_service(node: &Node) -> bool {
    let mut taints = node.taints().iter();
    taints.any(|taint| &*taint.key == TAINT_OUT_OF_SERVICE) && !node.object.is_ready()
}

fn finished_count(cluster: &Cluster) -> usize {
    let counts = cluster.pod_counts();
    (counts.succeeded + counts.failed) as usize
}

/// The pods that belong to a node do not count as evicted when it is drained and taken away.
fn removal_with_node(cluster: &Cluster, node: NodeId, id: PodId) -> Removal {
    let pod = cluster.pod(id);
    let belongs_to_node = pod.pin.is_some() || cluster.is_static(pod);
    if belongs_to_node && cluster.node(node).is_cordoned() {
        Removal::Deleted
    } else {
        Removal::NodeLost
    }
}

impl PodCollector {
    #[inline(never)]
    pub fn observe_node(&mut self, cluster: &Cluster, id: NodeId) {
        let node = cluster.node(id);
        let next_run = cluster.now().next_multiple(PERIOD);
        if !node.is_present {
            if node.pods.is_empty() {
                self.gone.insert(id);
                self.next_trim.get_or_insert(next_run + QUARANTINE);
            } else {
                self.visits.ring_by(id, next_run + QUARANTINE);
            }
        } else if is_out_of_service(node) {
            self.visits.ring_by(id, next_run);
        }
    }

    #[inline]
    pub fn observe_pod(&mut self, cluster: &Cluster, change: &PodChange) {
        if change.step(PodState::is_finished) > 0 {
            self.note_finished(cluster, change.pod);
        } else if let Some(node) = change.node
            && (!change.before.exists() || change.gained(PodState::TERMINATING))
        {
            self.observe_node(cluster, node);
        }
    }

    #[inline]
    fn note_finished(&mut self, cluster: &Cluster, pod: PodId) {
        let count = finished_count(cluster);
        if self.finished.len() > 2 * count + 64 {
            self.finished.retain(|&pod| cluster.live_pod(pod).is_some());
        }
        self.finished.push_back(pod);
        if count > FINISHED_PODS_MAX && self.next_trim.is_none() {
            self.plan_trim(cluster);
        }
    }

    /// Out of line, or its division is done before every reading of the log.
    #[inline(never)]
    fn plan_trim(&mut self, cluster: &Cluster) {
        self.next_trim = Some(cluster.now().next_multiple(PERIOD));
    }

    #[inline]
    pub fn act(&mut self, cluster: &mut Cluster) {
        while let Some(node) = self.visits.pop_due(cluster.now()) {
            self.visit(cluster, node);
        }
        if self.next_trim.take_if(|at| *at <= cluster.now()).is_some() {
            self.trim(cluster);
        }
    }

    #[inline(never)]
    fn visit(&mut self, cluster: &mut Cluster, id: NodeId) {
        let node = cluster.node(id);
        let (is_gone, is_out) = (!node.is_present, is_out_of_service(node));
        for pod in node.pods.clone() {
            if is_gone || (is_out && cluster.pod(pod).state.has(PodState::TERMINATING)) {
                let why = if is_gone {
                    "no longer exists"
                } else {
                    "is out of service"
                };
                cluster.announce_pod(pod, "DeletionByPodGC", |_| format!("PodGC: node {why}"));
                cluster.delete_pod(pod, removal_with_node(cluster, id, pod), Some(Span::ZERO));
            }
        }
        if is_gone {
            self.gone.insert(id);
            self.next_trim = Some(cluster.now());
        }
    }

    #[inline(never)]
    fn trim(&mut self, cluster: &mut Cluster) {
        let mut gone = std::mem::take(&mut self.gone);
        gone.retain(|&node| !cluster.node(node).is_present);
        if !gone.is_empty() {
            for &id in &self.finished {
                let node = cluster.live_pod(id).and_then(|pod| pod.node);
                if node.is_some_and(|node| gone.contains(&node)) {
                    cluster.remove_pod(id);
                }
            }
        }
        while finished_count(cluster) > FINISHED_PODS_MAX
            && let Some(pod) = self.finished.pop_front()
        {
            if let Some(far) = self.finished.get(POD_AHEAD) {
                cluster.prefetch_pod(far.slot());
                cluster.prefetch_place_in_owner(self.finished[PLACES_AHEAD].slot());
            }
            if cluster.live_pod(pod).is_some() {
                cluster.remove_pod(pod);
            }
        }
    }

    #[inline]
    pub fn next_wake(&self) -> Option<Time> {
        earliest(self.visits.next_wake(), self.next_trim)
    }

    /// Clearing away finished pods keeps no run going.
    pub fn is_waiting(&self) -> bool {
        !self.visits.is_empty()
    }
}
