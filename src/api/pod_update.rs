//! Changing a pod that exists. Most of its spec is fixed.

use std::sync::Arc;

use super::admission::{add_defaults, add_tolerations, merge_label_keys};
use super::limits;
use super::pod_status::{add_plain_defaults, pod_object};
use super::pods::{Parts, forbidden};
use crate::cluster::{Cluster, PodId};
use crate::model::pod::{Pod, PodSpec};
use crate::model::rules::Toleration;

const IMMUTABLE: &str = "spec: Forbidden: pod updates may not change fields other than `spec.containers[*].image`,`spec.initContainers[*].image`,`spec.activeDeadlineSeconds`,`spec.tolerations` (only additions to existing tolerations),`spec.terminationGracePeriodSeconds` (allow it to be set to 1 if it was previously negative)";

/// Returns whether anything changed.
pub fn update(cluster: &mut Cluster, id: PodId, written: &Pod) -> Result<bool, String> {
    let pod = cluster.pod(id).clone();
    let old = cluster.class(pod.class).key.clone();
    let mut parts = Parts::of(cluster, written);
    let spec = Arc::make_mut(&mut parts.key.spec);
    // The pod as it is read, which shows more than its class holds.
    let shown = pod_object(cluster, id);
    let shown = Parts::of(cluster, &shown).key.spec;
    if *spec != *shown {
        add_defaults(spec);
        limits::add_defaults(cluster, &old.namespace, spec);
        add_tolerations(spec);
        merge_label_keys(&old.labels, spec);
        keep_admitted_fields(&shown, spec);
        add_plain_defaults(spec);
    }
    let name_of = |node: Option<_>| node.map(|node| cluster.node(node).name());
    let is_moved = (parts.node_name.is_some() && parts.node_name.as_ref() != name_of(pod.node))
        || parts.pin_name.as_ref() != name_of(pod.pin);
    let verdict = if is_moved {
        Err(IMMUTABLE)
    } else {
        check_change(&shown, spec)
    };
    verdict.map_err(|why| forbidden(&written.metadata.name, why))?;
    if *spec == *shown {
        parts.key.spec = old.spec;
    }
    // Who controls a pod is for controllers to say.
    (parts.key.owner, parts.key.revision) = (old.owner, old.revision);
    if let Some(manifest) = &written.metadata.last_applied {
        cluster.pod_detail_mut(id).last_applied = Some(manifest.clone());
    }
    let class = cluster.intern_class(parts.key);
    cluster.reclassify_pod(id, class);
    Ok(class != pod.class)
}

/// A manifest need not repeat what admission added when the pod was created.
fn keep_admitted_fields(old: &PodSpec, new: &mut PodSpec) {
    new.priority = new.priority.or(old.priority);
    new.preemption_policy = new.preemption_policy.or(old.preemption_policy);
    if new.priority_class_name.is_none() {
        new.priority_class_name = old.priority_class_name.clone();
    }
    new.overhead.fill_from(&old.overhead);
}

fn check_change(old: &PodSpec, new: &PodSpec) -> Result<(), &'static str> {
    let timeless = |toleration: &Toleration| Toleration {
        toleration_seconds: None,
        ..toleration.clone()
    };
    let kept: Vec<_> = new.tolerations.iter().map(timeless).collect();
    if !old
        .tolerations
        .iter()
        .all(|one| kept.contains(&timeless(one)))
    {
        return Err(
            "spec.tolerations: Forbidden: existing toleration can not be modified except its tolerationSeconds",
        );
    }
    if !new
        .scheduling_gates
        .iter()
        .all(|gate| old.scheduling_gates.contains(gate))
    {
        return Err(
            "spec.schedulingGates: Forbidden: only deletion is allowed, but found new scheduling gate",
        );
    }
    let mut rest = new.clone();
    rest.tolerations = old.tolerations.clone();
    rest.scheduling_gates = old.scheduling_gates.clone();
    rest.active_deadline_seconds = old.active_deadline_seconds;
    for (container, before) in rest.all_containers_mut().zip(old.all_containers()) {
        container.image = before.image.clone();
    }
    // Until its last gate goes, a pod may still be steered to fewer nodes.
    if !old.scheduling_gates.is_empty() && new.node_selector.includes(&old.node_selector) {
        rest.node_selector = old.node_selector.clone();
        rest.affinity.node_affinity = old.affinity.node_affinity.clone();
    }
    if rest == *old { Ok(()) } else { Err(IMMUTABLE) }
}
