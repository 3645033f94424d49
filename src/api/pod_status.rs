//! A pod as the API would return it, rebuilt from its class and state.

use super::read::{owner_reference, stamp, uid};
use crate::cluster::{self, Cluster, PodId, PodState, Removal};
use crate::model::meta::{Condition, OwnerReference};
use crate::model::pod::{ContainerStatus, Phase, Pod, PodSpec, PodStatus, RestartPolicy};
use crate::model::selector::NodeSelector;
use crate::model::{Meta, Text};
use crate::time::Time;

const GATED: &str = "Scheduling is blocked due to non-empty scheduling gates";

/// The reason in a `DisruptionTarget` condition, and the removal that it stands for.
pub(super) const DISRUPTIONS: [(&str, Removal); 6] = [
    ("PreemptionByScheduler", Removal::Preempted),
    ("DeletionByTaintManager", Removal::Tainted),
    ("DeletionByPodGC", Removal::NodeLost),
    ("EvictionByEvictionAPI", Removal::Drained),
    ("EvictionByEvictionAPI", Removal::Autoscaled),
    ("EvictionByEvictionAPI", Removal::Descheduled),
];

pub fn pod_object(cluster: &Cluster, id: PodId) -> Pod {
    let pod = cluster.pod(id);
    Pod {
        metadata: metadata(cluster, pod),
        spec: spec(cluster, pod),
        status: status(cluster, pod),
    }
}

fn metadata(cluster: &Cluster, pod: &cluster::Pod) -> Meta {
    let key = &cluster.class(pod.class).key;
    let detail = pod.detail.as_deref();
    let own_uid = detail.and_then(|detail| detail.uid.clone());
    let is_terminating = pod.state.has(PodState::TERMINATING);
    let mirror = pod.node.filter(|_| key.is_static());
    let kubelet = mirror.map(|node| OwnerReference {
        api_version: "v1".into(),
        kind: "Node".into(),
        name: cluster.node(node).name().clone(),
        uid: None,
        controller: true,
    });
    let controller = pod.owner.map(|owner| owner_reference(cluster, owner));
    Meta {
        name: cluster.spell(&pod.name).into(),
        generate_name: None,
        namespace: Some(key.namespace.clone()),
        uid: own_uid.or_else(|| Some(uid("Pod", &key.namespace, &pod.serial.to_string()))),
        labels: key.labels.clone(),
        annotations: key.annotations.clone(),
        owner_references: controller.or(kubelet).into_iter().collect(),
        creation_timestamp: Some(stamp(cluster, pod.created)),
        deletion_timestamp: is_terminating.then(|| stamp(cluster, pod.deadline)),
        deletion_grace_period_seconds: is_terminating.then(|| key.spec.grace_seconds()),
        last_applied: detail.and_then(|detail| detail.last_applied.clone()),
    }
}

fn spec(cluster: &Cluster, pod: &cluster::Pod) -> PodSpec {
    let class = cluster.class(pod.class);
    let mut spec = PodSpec::clone(&class.key.spec);
    spec.node_name = pod.node.map(|node| cluster.node(node).name().clone());
    if let Some(node) = pod.pin {
        let name = cluster.node(node).name().clone();
        spec.affinity.node_affinity.required = Some(NodeSelector::pinned_to(name));
    }
    for volume in spec
        .volumes
        .iter_mut()
        .filter(|one| one.ephemeral.is_some())
    {
        volume.persistent_volume_claim = None;
    }
    if *cluster.requests(pod) != class.requests {
        show_drawn_requests(cluster, pod, &mut spec);
    }
    add_plain_defaults(&mut spec);
    spec
}

/// The defaults that change nothing in a run, and so are added only when a pod is read.
pub(super) fn add_plain_defaults(spec: &mut PodSpec) {
    spec.scheduler_name = Some(spec.scheduler().into());
    spec.termination_grace_period_seconds = Some(spec.grace_seconds());
    spec.restart_policy.get_or_insert(RestartPolicy::Always);
}

/// A pod that drew its size shows the difference from its class on its first container.
fn show_drawn_requests(cluster: &Cluster, pod: &cluster::Pod, spec: &mut PodSpec) {
    let (resources, usual) = (&cluster.resources, &cluster.class(pod.class).requests);
    if spec.containers.is_empty() {
        spec.containers.push(Default::default());
    }
    let first = &mut spec.containers[0].resources.requests;
    for resource in resources.ids() {
        let amount = |requests| resource.quantity(resources.requested(requests, resource));
        if amount(cluster.requests(pod)) != amount(usual) {
            let name = resources.name(resource);
            let stated = first.get(name).copied().unwrap_or_default();
            first.insert(
                name.clone(),
                stated + amount(cluster.requests(pod)) - amount(usual),
            );
        }
    }
}

fn status(cluster: &Cluster, pod: &cluster::Pod) -> PodStatus {
    let phases = [
        (PodState::SUCCEEDED, Phase::Succeeded),
        (PodState::FAILED, Phase::Failed),
        (PodState::RUNNING, Phase::Running),
    ];
    let phase = phases.into_iter().find(|(fact, _)| pod.state.has(*fact));
    let detail = pod.detail.as_deref();
    let (reason, message) = detail.and_then(|detail| detail.failure.clone()).unzip();
    let first_container = cluster.class(pod.class).key.spec.containers.first();
    let restarts = detail.map_or(0, |detail| detail.restarts);
    let restarted = first_container.filter(|_| restarts > 0);
    let restarted = restarted.map(|container| ContainerStatus {
        name: container.name.clone(),
        restart_count: restarts,
        ..ContainerStatus::default()
    });
    PodStatus {
        phase: Some(phase.map_or(Phase::Pending, |(_, phase)| phase)),
        reason,
        message: message.filter(|message| !message.is_empty()),
        conditions: conditions(cluster, pod),
        start_time: pod.node.map(|_| stamp(cluster, pod.start_time())),
        nominated_node_name: pod.nominated.map(|node| cluster.node(node).name().clone()),
        container_statuses: restarted.into_iter().collect(),
        init_container_statuses: Vec::new(),
    }
}

fn conditions(cluster: &Cluster, pod: &cluster::Pod) -> Vec<Condition> {
    let condition = |kind, holds, since: Time, reason: Option<&str>| Condition {
        reason: reason.map(Text::from),
        last_transition_time: Some(stamp(cluster, since)),
        ..Condition::new(kind, holds)
    };
    if pod.node.is_none() {
        let waiting = why_waiting(cluster, pod).map(|(reason, message)| Condition {
            message: Some(message),
            ..condition("PodScheduled", false, pod.created, Some(reason))
        });
        return waiting.into_iter().collect();
    }
    let is_ready = pod.state.has(PodState::READY);
    let completed = pod.state.has(PodState::SUCCEEDED).then_some("PodCompleted");
    let ready_changed = pod.ready_changed.max(pod.scheduled);
    let mut conditions = vec![
        condition("Ready", is_ready, ready_changed, completed),
        condition("PodScheduled", true, pod.scheduled, None),
    ];
    let disruption = DISRUPTIONS
        .iter()
        .find(|(_, why)| pod.removal == Some(*why));
    conditions.extend(disruption.map(|(reason, _)| Condition {
        reason: Some(Text::from(*reason)),
        ..Condition::new("DisruptionTarget", true)
    }));
    conditions
}

fn why_waiting(cluster: &Cluster, pod: &cluster::Pod) -> Option<(&'static str, Text)> {
    if !cluster
        .class(pod.class)
        .key
        .spec
        .scheduling_gates
        .is_empty()
    {
        return Some(("SchedulingGated", GATED.into()));
    }
    Some(("Unschedulable", pod.detail.as_ref()?.unschedulable.clone()?))
}
