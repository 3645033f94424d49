//! Removing a node: taint and cordon it, evict its pods, wait for them, and delete the machine.

use super::utilization::pods_to_move;
use crate::autoscalers::pods::is_daemon;
use crate::cluster::{Cluster, NodeId, PodId, Removal, Subject};
use crate::model::rules::{Effect, Taint};
use crate::model::scenario::AutoscalerFlags;
use crate::time::{Span, Time};

const DELETION_TAINT: &str = "ToBeDeletedByClusterAutoscaler";
const DELAY_AFTER_TAINT: Span = Span::seconds(5);
const EVICTION_RETRY_PERIOD: Span = Span::seconds(10);
const POLL_PERIOD: Span = Span::seconds(5);
/// How much longer than the longest grace period evicted pods may take to go.
const TERMINATION_MARGIN: Span = Span::seconds(30);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Ending {
    Removed,
    Failed,
}

#[derive(Clone, Debug)]
struct NodeRemoval {
    node: NodeId,
    is_empty: bool,
    was_cordoned: bool,
    /// Those that must go first, and have not yet.
    pods: Vec<PodId>,
    /// Whether all of them have been evicted.
    is_evicted: bool,
    due: Time,
    gives_up: Time,
}

/// The removals under way.
#[derive(Clone, Debug, Default)]
pub struct Removals(Vec<NodeRemoval>);

impl Removals {
    pub fn due(&self) -> Time {
        self.0
            .iter()
            .map(|removal| removal.due)
            .min()
            .unwrap_or(Time::NEVER)
    }

    pub fn nodes(&self) -> impl Iterator<Item = NodeId> {
        self.0.iter().map(|removal| removal.node)
    }

    pub fn includes(&self, node: NodeId) -> bool {
        self.nodes().any(|going| going == node)
    }

    /// The pods that are still to be evicted, whose replacements will need a place.
    pub fn pods_to_replace(&self, cluster: &Cluster) -> Vec<PodId> {
        let pods = self.0.iter().flat_map(|removal| &removal.pods).copied();
        pods.filter(|&id| {
            cluster
                .live_pod(id)
                .is_some_and(|pod| pod.state.is_active())
        })
        .collect()
    }

    pub fn has_slot(&self, flags: &AutoscalerFlags, is_empty: bool) -> bool {
        let drains = self.0.iter().filter(|removal| !removal.is_empty).count();
        self.0.len() < flags.max_scale_down_parallelism as usize
            && (is_empty || drains < flags.max_drain_parallelism as usize)
    }

    pub fn start(&mut self, cluster: &mut Cluster, flags: &AutoscalerFlags, node: NodeId) {
        let (pods, due) = (
            pods_to_move(cluster, flags, node),
            cluster.now() + DELAY_AFTER_TAINT,
        );
        self.0.push(NodeRemoval {
            is_empty: pods.is_empty(),
            was_cordoned: cluster.node(node).is_cordoned(),
            is_evicted: false,
            gives_up: due + flags.max_pod_eviction_time,
            node,
            pods,
            due,
        });
        cluster.edit_node(node, |object| {
            object
                .spec
                .taints
                .push(Taint::new(DELETION_TAINT, Effect::NoSchedule));
            object.spec.unschedulable = true;
        });
        cluster.announce(Subject::Node(node), "ScaleDown", |_| {
            "marked the node as toBeDeleted/unschedulable".into()
        });
    }

    /// Takes the steps that are due, and returns the removals that have ended.
    pub fn advance(
        &mut self,
        cluster: &mut Cluster,
        flags: &AutoscalerFlags,
    ) -> Vec<(NodeId, Ending)> {
        let mut ended = Vec::new();
        self.0
            .retain(|removal| cluster.node(removal.node).is_present);
        self.0.retain_mut(|removal| {
            let ending = (removal.due <= cluster.now())
                .then(|| removal.step(cluster, flags))
                .flatten();
            ended.extend(ending.map(|ending| (removal.node, ending)));
            ending.is_none()
        });
        ended
    }
}

impl NodeRemoval {
    fn step(&mut self, cluster: &mut Cluster, flags: &AutoscalerFlags) -> Option<Ending> {
        let now = cluster.now();
        let grace_max = Span::seconds(flags.max_graceful_termination_sec.into());
        if !self.is_evicted && self.evict(cluster, grace_max) {
            (self.is_evicted, self.gives_up) = (true, now + grace_max + TERMINATION_MARGIN);
        }
        self.pods.retain(|&id| {
            cluster
                .live_pod(id)
                .is_some_and(|pod| pod.state.is_placed())
        });
        if self.pods.is_empty() {
            self.delete_machine(cluster);
            return Some(Ending::Removed);
        }
        if now >= self.gives_up {
            self.give_up(cluster);
            return Some(Ending::Failed);
        }
        self.due = now
            + if self.is_evicted {
                POLL_PERIOD
            } else {
                EVICTION_RETRY_PERIOD
            };
        None
    }

    /// Returns whether no budget refused.
    fn evict(&self, cluster: &mut Cluster, grace_max: Span) -> bool {
        let mut is_done = true;
        for &id in &self.pods {
            let Some(pod) = cluster.live_pod(id).filter(|pod| pod.state.is_active()) else {
                continue;
            };
            let grace = Span::seconds(cluster.class(pod.class).key.spec.grace_seconds().max(0));
            match cluster.evict_pod(id, Removal::Autoscaled, Some(grace.min(grace_max))) {
                Ok(()) => cluster.announce_pod(id, "ScaleDown", |_| {
                    "deleting pod for node scale down".into()
                }),
                Err(_) => is_done = false,
            }
        }
        is_done
    }

    fn delete_machine(&self, cluster: &mut Cluster) {
        for id in cluster.node(self.node).pods.clone() {
            let pod = cluster.pod(id);
            let is_part_of_node = is_daemon(cluster, pod) || cluster.is_static(pod);
            let why = if is_part_of_node {
                Removal::Deleted
            } else {
                Removal::Autoscaled
            };
            cluster.delete_pod(id, why, Some(Span::ZERO));
        }
        cluster.announce(Subject::Node(self.node), "ScaleDown", |_| {
            "node removed by cluster autoscaler".into()
        });
        cluster.remove_node(self.node);
    }

    fn give_up(&self, cluster: &mut Cluster) {
        cluster.edit_node(self.node, |object| {
            object
                .spec
                .taints
                .retain(|taint| &*taint.key != DELETION_TAINT);
            object.spec.unschedulable = self.was_cordoned;
        });
        cluster.announce(Subject::Node(self.node), "ScaleDownFailed", |cluster| {
            format!(
                "failed to drain the node: pod {} is still there",
                cluster.pod_path(self.pods[0])
            )
        });
    }
}
