//! How the cluster looks now, for the verdict.

use std::cmp::Reverse;

use crate::cluster::{Cluster, Node, OrderedMap, PodId, ResourceId};
use crate::model::keys;
use crate::outcome::{NodeCondition, NodeEnding, PendingGroup};

/// Taints that only repeat that a node is cordoned or not Ready.
const MIRRORED_TAINTS: [&str; 3] = [
    keys::TAINT_UNSCHEDULABLE,
    keys::TAINT_NOT_READY,
    keys::TAINT_UNREACHABLE,
];

pub fn condition_of(node: &Node) -> NodeCondition {
    let taints = node.taints().iter();
    let own = taints.filter(|taint| !MIRRORED_TAINTS.contains(&&*taint.key));
    NodeCondition {
        not_ready: !node.object.is_ready(),
        cordoned: node.is_cordoned(),
        taints: own.map(|taint| taint.to_string().into()).collect(),
    }
}

pub fn node_endings(cluster: &Cluster) -> Vec<NodeEnding> {
    let ending = |(_, node): (_, &Node)| {
        let share = |resource| {
            node.requested.get(resource) as f64 / node.allocatable.get(resource).max(1) as f64
        };
        NodeEnding {
            name: node.name().clone(),
            zone: node.object.zone().cloned(),
            pods: node.pods.len() as u32,
            cpu_share: share(ResourceId::CPU),
            memory_share: share(ResourceId::MEMORY),
            condition: condition_of(node),
        }
    };
    cluster.nodes().map(ending).collect()
}

/// The waiting pods by workload, largest group first, each with the pod that has waited longest.
/// Pods without a workload go by class. The groups have no messages yet.
pub fn pending_groups(cluster: &Cluster) -> Vec<(PodId, PendingGroup)> {
    let mut groups = OrderedMap::<_, (PodId, u64)>::default();
    let waiting = cluster.pods().filter(|(_, pod)| pod.state.is_waiting());
    for (id, pod) in waiting.take(cluster.pod_counts().waiting as usize) {
        let key = pod
            .owner
            .map(|owner| cluster.workload_of(owner))
            .ok_or(pod.class);
        let (oldest, pods) = groups.entry(key).or_insert((id, 0));
        *pods += 1;
        if pod.serial < cluster.pod(*oldest).serial {
            *oldest = id;
        }
    }
    groups.sort_by_cached_key(|_, &(id, pods)| (Reverse(pods), cluster.pod(id).serial));
    let describe = |(key, (id, pods)): (Result<_, _>, _)| {
        let example = cluster.pod_path(id);
        let workload = key.map_or_else(|_| example.clone(), |owner| cluster.owner(owner).path());
        let group = PendingGroup {
            workload: workload.into(),
            pods,
            example: example.into(),
            message: None,
        };
        (id, group)
    };
    groups.into_iter().map(describe).collect()
}
