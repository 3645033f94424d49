//! What both Cluster Autoscaler and the descheduler need to know about a pod.

use crate::cluster::{Amounts, Cluster, Pod, Requests, ResourceId};
use crate::model::node::Node;
use crate::model::pod::PodSpec;

pub fn is_daemon(cluster: &Cluster, pod: &Pod) -> bool {
    cluster.daemon_set_of(pod).is_some()
}

pub fn tolerates(spec: &PodSpec, node: &Node) -> bool {
    !node
        .untolerated_taints(&spec.tolerations)
        .any(|taint| taint.is_hard())
}

/// Whether the node's labels and taints allow the pod.
pub fn may_run_on(spec: &PodSpec, node: &Node) -> bool {
    spec.selects_node(node) && tolerates(spec, node)
}

/// Whether one more pod's requests stay within `allocatable`.
pub fn has_room(
    cluster: &Cluster,
    requests: &Requests,
    allocatable: &Amounts,
    requested: &Amounts,
) -> bool {
    let native = [
        (ResourceId::CPU, requests.cpu_millis),
        (ResourceId::MEMORY, requests.memory_bytes),
        (ResourceId::PODS, 1),
    ];
    let mut asked = native
        .iter()
        .chain(cluster.resources.others(requests.other));
    asked.all(|&(resource, amount)| {
        amount == 0 || amount <= allocatable.get(resource) - requested.get(resource)
    })
}
