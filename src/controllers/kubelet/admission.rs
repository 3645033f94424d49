//! The kubelet's own check of a pod that names its node, and so never met the scheduler.

use crate::cluster::{Amounts, Cluster, NodeId, Pod, PodId, ResourceId};
use crate::model::rules::Effect;

const CRITICAL_PRIORITY: i32 = 2_000_000_000;

pub struct Rejection {
    /// For `status.reason`.
    pub reason: String,
    pub event: &'static str,
    pub message: String,
}

/// The resources that are checked first, in order, and the event for running out of each.
const NATIVE: [(ResourceId, &str); 4] = [
    (ResourceId::PODS, "OutOfpods"),
    (ResourceId::CPU, "OutOfcpu"),
    (ResourceId::MEMORY, "OutOfmemory"),
    (ResourceId::EPHEMERAL_STORAGE, "OutOfephemeral-storage"),
];

fn require(holds: bool, predicate: &'static str, complaint: &str) -> Result<(), Rejection> {
    if holds {
        return Ok(());
    }
    Err(Rejection {
        reason: predicate.into(),
        event: predicate,
        message: format!("Predicate {predicate} failed: node(s) {complaint}"),
    })
}

/// The pods that were on the node first.
fn admitted(cluster: &Cluster, pod: PodId, node: NodeId) -> impl Iterator<Item = &Pod> {
    let on_node = cluster.node(node).pods.iter();
    let earlier = on_node.take_while(move |&&other| other != pod);
    earlier.map(|&other| cluster.pod(other))
}

fn check_resources(cluster: &Cluster, id: PodId, node_id: NodeId) -> Result<(), Rejection> {
    let (resources, node) = (&cluster.resources, cluster.node(node_id));
    let requests = cluster.requests_of(id);
    let mut taken = Amounts::default();
    for other in admitted(cluster, id, node_id) {
        taken.add_pod(cluster.requests(other), resources, 1);
    }
    let is_listed = |resource| node.object.allocatable().contains(resources.name(resource));
    let extended = resources.others(requests.other).iter();
    let extended = extended
        .filter(|&&(resource, _)| resource.is_scalar() && is_listed(resource))
        .map(|&(resource, _)| (resource, "OutOfResource"));
    for (resource, event) in NATIVE.into_iter().chain(extended) {
        let requested = resources.requested(requests, resource);
        let (used, capacity) = (taken.get(resource), node.allocatable.get(resource));
        if requested > 0 && used + requested > capacity {
            let name = resources.name(resource);
            return Err(Rejection {
                reason: format!("OutOf{name}"),
                event,
                message: format!(
                    "Node didn't have enough resource: {name}, requested: {requested}, \
                     used: {used}, capacity: {capacity}"
                ),
            });
        }
    }
    Ok(())
}

/// Whether a real kubelet would kill other pods, rather than reject this one.
pub fn would_make_room(cluster: &Cluster, pod: PodId, rejection: &Rejection) -> bool {
    let priority = cluster.class(cluster.pod(pod).class).priority;
    priority >= CRITICAL_PRIORITY && rejection.reason.starts_with("OutOf")
}

pub fn check(cluster: &Cluster, pod: PodId, node: NodeId) -> Result<(), Rejection> {
    check_resources(cluster, pod, node)?;
    let (class, object) = (
        cluster.class(cluster.pod(pod).class),
        &cluster.node(node).object,
    );
    let spec = &class.key.spec;
    let complaint = "didn't match Pod's node affinity/selector";
    require(spec.selects_node(object), "NodeAffinity", complaint)?;

    let clashes = class.host_ports.iter().any(|port| {
        admitted(cluster, pod, node)
            .flat_map(|other| &cluster.class(other.class).host_ports)
            .any(|taken| port.clashes_with(taken))
    });
    let complaint = "didn't have free ports for the requested pod ports";
    require(!clashes, "NodePorts", complaint)?;

    let mut untolerated = object.untolerated_taints(&spec.tolerations);
    let may_stay =
        class.key.is_static() || untolerated.all(|taint| taint.effect != Effect::NoExecute);
    let complaint = "had taints that the pod didn't tolerate";
    require(may_stay, "TaintToleration", complaint)
}
