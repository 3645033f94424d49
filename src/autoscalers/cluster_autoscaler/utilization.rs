//! How full a node is, as scale-down sees it.

use crate::autoscalers::pods::is_daemon;
use crate::cluster::{Amounts, Cluster, NodeId, Pod, PodId, PodState, ResourceId};
use crate::model::scenario::AutoscalerFlags;
use crate::time::{Span, Time};

/// How long after its grace period a pod that is still there counts as stuck.
const STUCK_MARGIN: Span = Span::seconds(30);

#[derive(Clone, Copy, Debug)]
pub struct Utilization {
    /// Requested over allocatable, for the resource that decides.
    pub share: f64,
    pub resource: ResourceId,
    pub threshold: f64,
    /// When it changes by itself, as a terminating pod stops counting.
    pub valid_until: Time,
}

pub fn is_gpu(cluster: &Cluster, resource: ResourceId) -> bool {
    resource.is_scalar() && cluster.resources.name(resource).ends_with("/gpu")
}

/// From when the autoscaler overlooks a pod: an expendable one always, a terminating one once stuck.
fn overlooked_from(cluster: &Cluster, flags: &AutoscalerFlags, pod: &Pod) -> Time {
    let class = cluster.class(pod.class);
    if class.priority < flags.expendable_pods_priority_cutoff {
        Time::ZERO
    } else if pod.state.has(PodState::TERMINATING) {
        pod.deadline + Span::seconds(class.key.spec.grace_seconds()) + STUCK_MARGIN
    } else {
        Time::NEVER
    }
}

/// The pods that need another place before their node can go.
pub fn pods_to_move(cluster: &Cluster, flags: &AutoscalerFlags, node: NodeId) -> Vec<PodId> {
    let must_move = |id: &PodId| {
        let pod = cluster.pod(*id);
        overlooked_from(cluster, flags, pod) > cluster.now()
            && !is_daemon(cluster, pod)
            && !cluster.is_static(pod)
    };
    cluster
        .node(node)
        .pods
        .iter()
        .copied()
        .filter(must_move)
        .collect()
}

impl Utilization {
    /// The larger of cpu and memory; on a node with GPUs, those alone.
    pub fn of(cluster: &Cluster, flags: &AutoscalerFlags, node: NodeId) -> Utilization {
        let node = cluster.node(node);
        let (mut requested, mut allocatable) = (Amounts::default(), node.allocatable.clone());
        let mut valid_until = Time::NEVER;
        for pod in node.pods.iter().map(|&id| cluster.pod(id)) {
            let until = overlooked_from(cluster, flags, pod);
            if until <= cluster.now() {
                continue;
            }
            valid_until = valid_until.min(until);
            if flags.ignore_daemonsets_utilization && is_daemon(cluster, pod) {
                allocatable.add_pod(cluster.requests(pod), &cluster.resources, -1);
            } else {
                requested.add_pod(cluster.requests(pod), &cluster.resources, 1);
            }
        }
        let share =
            |resource| requested.get(resource) as f64 / allocatable.get(resource).max(1) as f64;
        let gpu = cluster
            .resources
            .ids()
            .find(|&id| node.allocatable.get(id) > 0 && is_gpu(cluster, id));
        let (resource, threshold) = match gpu {
            Some(gpu) => (gpu, flags.scale_down_gpu_utilization_threshold),
            None if share(ResourceId::CPU) >= share(ResourceId::MEMORY) => {
                (ResourceId::CPU, flags.scale_down_utilization_threshold)
            }
            None => (ResourceId::MEMORY, flags.scale_down_utilization_threshold),
        };
        Utilization {
            share: share(resource),
            resource,
            threshold,
            valid_until,
        }
    }

    pub fn is_low(&self) -> bool {
        self.share < self.threshold
    }
}
