//! The defaults and admission plugins that a pod's spec goes through, in the API server's order.

use std::sync::Arc;

use super::{assumptions, limits};
use crate::cluster::{ClassId, ClassKey, Cluster, OwnerId, pod_total};
use crate::model::pod::{Container, PodSpec, PreemptionPolicy};
use crate::model::policy::{PriorityClass, RuntimeClass};
use crate::model::rules::{Effect, Toleration, TolerationOperator};
use crate::model::selector::{LabelSelector, Operator, Requirement};
use crate::model::template::PodTemplate;
use crate::model::{Kind, Labels, Text, keys};

const DEFAULT_TOLERATION_SECONDS: i64 = 300;

/// The class of the pods that `spec` makes, or why they are refused. `nodeName` is left out.
pub fn admit_class(
    cluster: &mut Cluster,
    owner: Option<OwnerId>,
    namespace: &Text,
    labels: Labels,
    annotations: Labels,
    spec: &PodSpec,
    revision: u64,
) -> Result<ClassId, String> {
    let mut spec = spec.clone();
    spec.node_name = None;
    admit_spec(cluster, namespace, &labels, &mut spec)?;
    Ok(cluster.intern_class(ClassKey {
        namespace: namespace.clone(),
        labels,
        annotations,
        spec: Arc::new(spec),
        owner,
        revision,
    }))
}

/// The class of the pods that an owner makes from a template.
pub fn admit_template(
    cluster: &mut Cluster,
    owner: OwnerId,
    template: &PodTemplate,
) -> Result<ClassId, String> {
    let namespace = cluster.owner(owner).namespace.clone();
    admit_class(
        cluster,
        Some(owner),
        &namespace,
        template.labels.clone(),
        template.annotations.clone(),
        &template.spec,
        template.revision,
    )
}

pub(super) fn admit_spec(
    cluster: &mut Cluster,
    namespace: &str,
    labels: &Labels,
    spec: &mut PodSpec,
) -> Result<(), String> {
    assumptions::require_namespace(cluster, namespace)?;
    assumptions::assume_classes(cluster, spec);
    assumptions::name_unmodelled_fields(cluster, spec);
    add_defaults(spec);
    limits::add_defaults(cluster, namespace, spec);
    add_priority(cluster, spec)?;
    add_tolerations(spec);
    add_runtime_class(cluster, spec)?;
    add_pod_level_requests(spec);
    merge_label_keys(labels, spec);
    limits::enforce(cluster, namespace, spec)
}

pub(super) fn add_defaults(spec: &mut PodSpec) {
    let uses_host_network = spec.host_network;
    for container in spec.all_containers_mut() {
        let resources = &mut container.resources;
        resources.requests.fill_from(&resources.limits);
        for port in &mut container.ports {
            if uses_host_network && port.host_port == 0 {
                port.host_port = port.container_port;
            }
        }
    }
    add_pod_level_requests(spec);
}

fn add_pod_level_requests(spec: &mut PodSpec) {
    if spec.resources.limits.is_empty() {
        return;
    }
    for name in [keys::CPU, keys::MEMORY] {
        let request = |container: &Container| container.resources.requests.get(name).copied();
        let is_requested = spec.all_containers().any(|one| request(one).is_some());
        if is_requested && !spec.resources.requests.contains(name) {
            let total = pod_total(spec, |one| request(one).unwrap_or_default());
            spec.resources.requests.insert(name, total);
        }
    }
    spec.resources.requests.fill_from(&spec.resources.limits);
}

fn add_priority(cluster: &Cluster, spec: &mut PodSpec) -> Result<(), String> {
    let store = cluster.store();
    let class: Option<&Arc<PriorityClass>> = match &spec.priority_class_name {
        Some(name) => Some(
            store
                .get(Kind::PriorityClass, "", name)
                .ok_or_else(|| format!("no PriorityClass with name {name} was found"))?,
        ),
        None => store
            .all::<PriorityClass>(Kind::PriorityClass)
            .filter(|class| class.global_default)
            .min_by_key(|class| class.value),
    };
    let value = class.map_or(0, |class| class.value);
    if let Some(own) = spec.priority.filter(|own| *own != value) {
        return Err(format!(
            "the integer value of priority ({own}) must not be provided in pod spec; priority admission controller computed {value} from the given PriorityClass name"
        ));
    }
    let policy = class.and_then(|class| class.preemption_policy);
    let policy = policy.unwrap_or(PreemptionPolicy::PreemptLowerPriority);
    if let Some(own) = spec.preemption_policy.filter(|own| *own != policy) {
        return Err(format!(
            "the string value of PreemptionPolicy ({own:?}) must not be provided in pod spec; priority admission controller computed {policy:?} from the given PriorityClass name"
        ));
    }
    spec.priority_class_name = class.map(|class| class.metadata.name.clone());
    (spec.priority, spec.preemption_policy) = (Some(value), Some(policy));
    Ok(())
}

pub(super) fn add_tolerations(spec: &mut PodSpec) {
    for key in [keys::TAINT_NOT_READY, keys::TAINT_UNREACHABLE] {
        let mut own = spec.tolerations.iter();
        if !own.any(|toleration| toleration.concerns(key, Effect::NoExecute)) {
            spec.tolerations.push(Toleration {
                toleration_seconds: Some(DEFAULT_TOLERATION_SECONDS),
                ..Toleration::exists(key, Effect::NoExecute)
            });
        }
    }
}

fn add_runtime_class(cluster: &Cluster, spec: &mut PodSpec) -> Result<(), String> {
    let Some(name) = &spec.runtime_class_name else {
        return Ok(());
    };
    let class: &Arc<RuntimeClass> = cluster
        .store()
        .get(Kind::RuntimeClass, "", name)
        .ok_or_else(|| format!("pod rejected: RuntimeClass \"{name}\" not found"))?;
    if !class.overhead.pod_fixed.is_empty() {
        spec.overhead = class.overhead.pod_fixed.clone();
    }
    for (key, value) in class.scheduling.node_selector.iter() {
        if let Some(own) = spec.node_selector.get(key).filter(|own| *own != value) {
            return Err(format!(
                "conflict: runtimeClass.scheduling.nodeSelector[{key}] = {value}; pod.spec.nodeSelector[{key}] = {own}"
            ));
        }
        spec.node_selector.insert(key.clone(), value.clone());
    }
    for added in &class.scheduling.tolerations {
        if !spec.tolerations.iter().any(|own| covers(own, added)) {
            spec.tolerations.retain(|own| !covers(added, own));
            spec.tolerations.push(added.clone());
        }
    }
    Ok(())
}

/// Whether `broad` tolerates all that `narrow` does, for at least as long.
fn covers(broad: &Toleration, narrow: &Toleration) -> bool {
    let takes_any_value = |one: &Toleration| one.operator == Some(TolerationOperator::Exists);
    let lasts = |one: &Toleration| one.toleration_seconds.unwrap_or(i64::MAX);
    (broad.key.is_empty() || broad.key == narrow.key)
        && (broad.effect.is_none() || broad.effect == narrow.effect)
        && lasts(broad) >= lasts(narrow)
        && (takes_any_value(broad) || (!takes_any_value(narrow) && broad.value == narrow.value))
}

/// Turns `matchLabelKeys` and `mismatchLabelKeys` into tests of the pod's own values.
pub(super) fn merge_label_keys(labels: &Labels, spec: &mut PodSpec) {
    let merge = |selector: &mut Option<LabelSelector>, keys: &[Text], operator| {
        let Some(selector) = selector else { return };
        for (key, value) in keys.iter().filter_map(|key| Some((key, labels.get(key)?))) {
            let test = Requirement::single(key.clone(), operator, value.clone());
            if !selector.match_expressions.contains(&test) {
                selector.match_expressions.push(test);
            }
        }
    };
    let affinity = &mut spec.affinity;
    let attracting = affinity.pod_affinity.terms_mut();
    for term in attracting.chain(affinity.pod_anti_affinity.terms_mut()) {
        let selector = &mut term.label_selector;
        merge(selector, &term.match_label_keys, Operator::In);
        merge(selector, &term.mismatch_label_keys, Operator::NotIn);
    }
    for spread in &mut spec.topology_spread_constraints {
        let selector = &mut spread.label_selector;
        merge(selector, &spread.match_label_keys, Operator::In);
    }
}
