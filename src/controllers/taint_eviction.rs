//! Deletes the pods that do not tolerate their node's NoExecute taints, or no longer do.

use super::timers::Timers;
use crate::cluster::{Cluster, IdVec, Node, NodeId, Pod, PodChange, PodId, PodState, Removal};
use crate::model::meta::Condition;
use crate::model::rules::{Effect, Taint, Toleration};
use crate::time::{Span, Time};

#[derive(Clone, Debug, Default)]
pub struct TaintEviction {
    is_tainted: IdVec<NodeId, bool>,
    nodes_to_judge: Vec<NodeId>,
    pods_to_judge: Vec<PodId>,
    evictions: Timers<PodId>,
}

fn evicting_taints(node: &Node) -> impl Iterator<Item = &Taint> {
    let taints = node.taints().iter();
    taints.filter(|taint| taint.effect == Effect::NoExecute)
}

/// How long a pod may stay; `None` is for ever. Only the first toleration of a taint counts.
fn stay(node: &Node, tolerations: &[Toleration]) -> Option<Span> {
    let seconds = evicting_taints(node).filter_map(|taint| {
        let toleration = tolerations.iter().find(|one| one.tolerates(taint));
        toleration.map_or(Some(0), |one| one.toleration_seconds)
    });
    seconds.min().map(|seconds| Span::seconds(seconds.max(0)))
}

/// A dumped pod's clock has been running since its node stopped being Ready. Had it run out, the
/// pod would not be in the dump, so the taint must then have come later.
fn eviction_time(cluster: &Cluster, node: &Node, pod: &Pod, stay: Span) -> Time {
    let now = cluster.now();
    let already_running = Condition::find(&node.object.status.conditions, "Ready")
        .filter(|ready| now == Time::ZERO && !ready.is_true())
        .and_then(|ready| ready.last_transition_time)
        .map(|since| cluster.time_of(since).max(pod.scheduled) + stay);
    already_running.filter(|&at| at > now).unwrap_or(now + stay)
}

#[inline(never)]
fn evict(cluster: &mut Cluster, pod: PodId) {
    if cluster
        .live_pod(pod)
        .is_some_and(|pod| pod.state.is_active())
    {
        cluster.announce_pod(pod, "TaintManagerEviction", |cluster| {
            format!("Marking for deletion Pod {}", cluster.pod_path(pod))
        });
        cluster.delete_pod(pod, Removal::Tainted, None);
    }
}

impl TaintEviction {
    pub fn observe_node(&mut self, cluster: &Cluster, id: NodeId) {
        let is_tainted = evicting_taints(cluster.node(id)).next().is_some();
        if std::mem::replace(self.is_tainted.entry(id), is_tainted) || is_tainted {
            self.nodes_to_judge.push(id);
        }
    }

    #[inline]
    pub fn observe_pod(&mut self, change: &PodChange) {
        if !change.after.is_active() {
            self.evictions.cancel(change.pod);
        } else if change.gained(PodState::BOUND) {
            self.review_pod(change);
        }
    }

    #[inline]
    pub fn review_pod(&mut self, change: &PodChange) {
        if change.node.and_then(|node| self.is_tainted.get(node)) == Some(&true) {
            self.pods_to_judge.push(change.pod);
        }
    }

    #[inline]
    pub fn act(&mut self, cluster: &mut Cluster) {
        if !self.nodes_to_judge.is_empty() || !self.pods_to_judge.is_empty() {
            self.judge_all(cluster);
        }
        while let Some(pod) = self.evictions.pop_due(cluster.now()) {
            evict(cluster, pod);
        }
    }

    #[inline(never)]
    fn judge_all(&mut self, cluster: &Cluster) {
        for node in self.nodes_to_judge.drain(..) {
            self.pods_to_judge.extend(&cluster.node(node).pods);
        }
        for pod in std::mem::take(&mut self.pods_to_judge) {
            self.judge(cluster, pod);
        }
    }

    fn judge(&mut self, cluster: &Cluster, id: PodId) {
        let Some(pod) = cluster.live_pod(id).filter(|pod| pod.state.is_active()) else {
            return;
        };
        let key = &cluster.class(pod.class).key;
        // A static pod runs on whatever becomes of its mirror in the API.
        let Some(node) = pod.node.filter(|_| !key.is_static()) else {
            return;
        };
        let node = cluster.node(node);
        match stay(node, &key.spec.tolerations) {
            None => self.evictions.cancel(id),
            // A running clock is neither shortened nor extended.
            Some(stay) if stay > Span::ZERO && self.evictions.due(id).is_some() => {}
            Some(stay) => {
                let at = eviction_time(cluster, node, pod, stay);
                self.evictions.ring_by(id, at);
            }
        }
    }

    #[inline]
    pub fn next_wake(&self) -> Option<Time> {
        self.evictions.next_wake()
    }
}
