//! Taking a pod as it stands: where it is, how far it has got, and since when.

use std::sync::Arc;

use jiff::Timestamp;

use super::pod_status::DISRUPTIONS;
use super::pods::Parts;
use super::{admission, assumptions, workloads};
use crate::cluster::{Cluster, NewPod, PodDetail, PodState, Removal};
use crate::model::meta::Condition;
use crate::model::pod::{Phase, Pod, PodSpec, PodStatus};
use crate::model::{Text, keys};
use crate::time::Span;

/// Stands for a template that is not in the input. Any number but 0, for not known, would do.
const REVISION_BEFORE_RELEASE: u64 = 1;

/// Whether a pod has a past, rather than being one to create.
pub fn is_adopted(pod: &Pod) -> bool {
    pod.metadata.is_from_dump() || (pod.spec.node_name.is_some() && pod.status.phase.is_some())
}

pub fn is_finished(pod: &Pod) -> bool {
    matches!(pod.status.phase, Some(Phase::Succeeded | Phase::Failed))
}

/// A kubelet's own pod, which the API only mirrors.
pub fn is_static(pod: &Pod) -> bool {
    pod.metadata.annotations.contains(keys::MIRROR_POD)
        || pod
            .metadata
            .controller()
            .is_some_and(|owner| &*owner.kind == "Node")
}

/// The parts of a pod that has a past. Only one written by hand has yet to be admitted.
pub fn parts_of(cluster: &mut Cluster, pod: &Pod) -> Result<Parts, String> {
    let mut parts = Parts::of(cluster, pod);
    if pod.metadata.is_from_dump() {
        assumptions::require_namespace(cluster, &parts.key.namespace)?;
        assumptions::name_unmodelled_fields(cluster, &pod.spec);
    } else if parts.admit(cluster).is_err() {
        // It runs, so it was let in under the rules of its day.
        admission::add_tolerations(Arc::make_mut(&mut parts.key.spec));
    }
    if let Some(owner) = parts.key.owner
        && parts.key.revision == 0
        && workloads::is_release_over(cluster, owner, pod)
    {
        parts.key.revision = REVISION_BEFORE_RELEASE;
    }
    if is_static(pod) {
        // Its value is a hash that differs on each node, and would make each pod a class.
        parts.key.annotations.insert(keys::MIRROR_POD, "mirror");
    }
    count_resize(Arc::make_mut(&mut parts.key.spec), &pod.status);
    Ok(parts)
}

/// During a resize, a container holds the most of what it wants, has and was promised.
fn count_resize(spec: &mut PodSpec, status: &PodStatus) {
    let pending = Condition::find(&status.conditions, "PodResizePending");
    let is_infeasible = pending.is_some_and(|one| one.reason.as_deref() == Some("Infeasible"));
    let sidecars = spec
        .init_containers
        .iter_mut()
        .filter(|one| one.is_sidecar());
    for container in spec.containers.iter_mut().chain(sidecars) {
        let mut statuses = status
            .container_statuses
            .iter()
            .chain(&status.init_container_statuses);
        let Some(own) = statuses.find(|one| one.name == container.name) else {
            continue;
        };
        let Some(actual) = &own.resources else {
            continue;
        };
        let requests = &mut container.resources.requests;
        if is_infeasible {
            *requests = actual.requests.clone();
        }
        for (name, &amount) in actual.requests.iter().chain(own.allocated_resources.iter()) {
            if requests.get(name).is_none_or(|wanted| *wanted < amount) {
                requests.insert(name.clone(), amount);
            }
        }
    }
}

fn state_of(pod: &Pod) -> PodState {
    let ready = Condition::find(&pod.status.conditions, "Ready");
    // Someone who writes only `phase: Running` means a healthy pod.
    let is_ready = ready.map_or(!pod.metadata.is_from_dump(), Condition::is_true);
    let state = match pod.status.phase {
        Some(Phase::Succeeded) => return PodState::SUCCEEDED,
        Some(Phase::Failed) => return PodState::FAILED,
        _ if pod.spec.node_name.is_none() => return PodState::EXISTS,
        Some(Phase::Running) if is_ready => PodState::RUNNING | PodState::READY,
        Some(Phase::Running | Phase::Unknown) => PodState::RUNNING,
        Some(Phase::Pending) | None => PodState::EXISTS,
    };
    match pod.metadata.deletion_timestamp {
        Some(_) => state | PodState::TERMINATING,
        None => state,
    }
}

/// Gives a new pod the past that its status tells of.
pub fn restore(cluster: &Cluster, pod: &Pod, new: &mut NewPod) {
    let (status, now) = (&pod.status, cluster.now());
    let past = |stamp: Option<Timestamp>| stamp.map(|stamp| cluster.time_of(stamp).min(now));
    let changed = |kind| past(Condition::find(&status.conditions, kind)?.last_transition_time);
    let start_time = past(status.start_time);
    new.state = state_of(pod);
    new.created = past(pod.metadata.creation_timestamp).unwrap_or(now);
    new.scheduled = changed("PodScheduled")
        .or(start_time)
        .unwrap_or(new.created);
    new.ready_changed = changed("Ready").unwrap_or(new.scheduled);
    let owner = cluster.class(new.class).key.owner;
    let min_ready = owner.map_or(Span::ZERO, |owner| cluster.owner(owner).min_ready());
    if new.state.has(PodState::READY) && new.ready_changed + min_ready <= now {
        new.state = new.state | PodState::AVAILABLE;
    }
    let nominated = status
        .nominated_node_name
        .as_ref()
        .filter(|_| new.node.is_none());
    new.nominated = nominated.and_then(|name| cluster.find_node(name));
    if new.state.has(PodState::TERMINATING) {
        restore_termination(cluster, pod, new);
    }
    let restarts = status
        .container_statuses
        .iter()
        .map(|one| one.restart_count);
    let failure = status
        .reason
        .clone()
        .filter(|_| new.state.has(PodState::FAILED));
    new.detail = Some(Arc::new(PodDetail {
        uid: pod.metadata.uid.clone(),
        is_adopted: true,
        last_applied: pod.metadata.last_applied.clone(),
        restarts: restarts.max().unwrap_or(0),
        // The scheduler takes a pod without a start time to have only just started.
        start_time: new.node.map(|_| start_time.unwrap_or(now)),
        failure: failure.map(|reason| (reason, Text::default())),
        ..PodDetail::default()
    }));
}

fn restore_termination(cluster: &Cluster, pod: &Pod, new: &mut NewPod) {
    let meta = &pod.metadata;
    let grace = meta
        .deletion_grace_period_seconds
        .unwrap_or(pod.spec.grace_seconds());
    let stated = meta.deletion_timestamp.map(|stamp| cluster.time_of(stamp));
    // One that is overdue still exists at time 0, and gets its time to shut down.
    let renewed = cluster.now() + Span::seconds(grace.max(1));
    new.deadline = stated
        .filter(|time| *time > cluster.now())
        .unwrap_or(renewed);
    let target = Condition::find(&pod.status.conditions, "DisruptionTarget");
    let reason = target
        .filter(|one| one.is_true())
        .and_then(|one| one.reason.as_deref());
    let known = DISRUPTIONS.iter().find(|(name, _)| Some(*name) == reason);
    new.removal = Some(known.map_or(Removal::Deleted, |(_, why)| *why));
}
