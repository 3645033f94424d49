//! What every cluster has without being told, and what is made up when the input lacks it.

use std::sync::Arc;

use super::read::not_found;
use crate::cluster::{Cluster, QuotaKey};
use crate::model::command::Verb;
use crate::model::meta::Bare;
use crate::model::pod::PodSpec;
use crate::model::policy::{Overhead, PriorityClass, ResourceQuota, RuntimeClass};
use crate::model::scenario::Scenario;
use crate::model::storage::{BindingMode, StorageClass};
use crate::model::{Kind, Meta, Object, Text, keys};

pub const PROVISIONER: &str = "disk.podsim";
const DEFAULT_STORAGE_CLASS_NAME: &str = "podsim-default";
const CLASSES: [Kind; 3] = [Kind::PriorityClass, Kind::RuntimeClass, Kind::StorageClass];
const BUILT_IN_NAMESPACES: [&str; 4] = ["default", "kube-node-lease", "kube-public", "kube-system"];
const BUILT_IN_PRIORITIES: [(&str, i32); 2] = [
    ("system-cluster-critical", 2_000_000_000),
    ("system-node-critical", 2_000_001_000),
];
/// The object counts in a quota that could stop pods from being made.
const UNENFORCED_COUNTS: [&str; 7] = [
    "storage",
    "persistentvolumeclaims",
    "replicationcontrollers",
    "deployments",
    "replicasets",
    "statefulsets",
    "jobs",
];

fn is_missing(cluster: &Cluster, kind: Kind, name: &str) -> bool {
    cluster.store().object(kind, "", name).is_none()
        && !cluster.registry.absent.contains(&(kind, name.into()))
}

fn make_up(cluster: &mut Cluster, mut object: Object) {
    object.meta_mut().creation_timestamp = Some(cluster.timestamp(cluster.now()));
    let key = (object.kind(), object.meta().name.clone());
    cluster.registry.assumed.insert(key);
    cluster.store_object(object);
}

fn namespace(name: &str) -> Object {
    let mut metadata = Meta::named(None, name);
    metadata.labels.insert(keys::NAMESPACE_NAME, name);
    Object::Namespace(Arc::new(Bare { metadata }))
}

fn priority_class(name: &str, value: i32) -> PriorityClass {
    PriorityClass {
        metadata: Meta::named(None, name),
        value,
        ..PriorityClass::default()
    }
}

pub fn add_built_ins(cluster: &mut Cluster) {
    let namespaces = BUILT_IN_NAMESPACES.map(namespace);
    let priorities = BUILT_IN_PRIORITIES
        .map(|(name, value)| Object::PriorityClass(Arc::new(priority_class(name, value))));
    for object in namespaces.into_iter().chain(priorities) {
        if is_missing(cluster, object.kind(), &object.meta().name) {
            make_up(cluster, object);
        }
    }
}

/// A class that a command creates does not exist until then, unless a dump may have left it out.
pub fn await_classes(cluster: &mut Cluster, scenario: &Scenario) {
    if scenario.objects.iter().any(|one| one.meta().is_from_dump()) {
        return;
    }
    let steps = scenario.timeline.iter().flat_map(|step| &step.commands);
    for command in steps.chain(&scenario.script) {
        let (Verb::Apply(manifests) | Verb::Create(manifests)) = &command.verb else {
            continue;
        };
        let classes = manifests.iter().filter(|one| CLASSES.contains(&one.kind()));
        let keys = classes.map(|class| (class.kind(), class.name().clone()));
        cluster.registry.absent.extend(keys);
    }
}

/// Assumes the namespace if it is missing. Fails only if a user has deleted it.
pub fn require_namespace(cluster: &mut Cluster, name: &str) -> Result<(), String> {
    if cluster.store().object(Kind::Namespace, "", name).is_some() {
        return Ok(());
    }
    if !is_missing(cluster, Kind::Namespace, name) {
        return Err(not_found(Kind::Namespace, name));
    }
    make_up(cluster, namespace(name));
    cluster.assume(format!(
        "namespace {name} is not in the input: assumed to exist, without labels"
    ));
    Ok(())
}

/// Assumes the PriorityClass and RuntimeClass that a spec names. A stored pod shows their values.
pub fn assume_classes(cluster: &mut Cluster, spec: &PodSpec) {
    if let Some(name) = &spec.priority_class_name
        && is_missing(cluster, Kind::PriorityClass, name)
    {
        let value = spec.priority.unwrap_or(0);
        let class = PriorityClass {
            preemption_policy: spec.preemption_policy,
            ..priority_class(name, value)
        };
        make_up(cluster, Object::PriorityClass(Arc::new(class)));
        cluster.assume(format!(
            "PriorityClass {name} is not in the input: assumed to have the value {value}"
        ));
    }
    if let Some(name) = &spec.runtime_class_name
        && is_missing(cluster, Kind::RuntimeClass, name)
    {
        let class = RuntimeClass {
            metadata: Meta::named(None, name),
            overhead: Overhead {
                pod_fixed: spec.overhead.clone(),
            },
            ..RuntimeClass::default()
        };
        make_up(cluster, Object::RuntimeClass(Arc::new(class)));
        let overhead = if spec.overhead.is_empty() {
            "no overhead"
        } else {
            "the overhead of its pods"
        };
        cluster.assume(format!(
            "RuntimeClass {name} is not in the input: assumed to have {overhead} and to run on any node"
        ));
    }
}

fn storage_class(name: &str) -> StorageClass {
    StorageClass {
        metadata: Meta::named(None, name),
        provisioner: PROVISIONER.into(),
        volume_binding_mode: BindingMode::WaitForFirstConsumer,
        ..StorageClass::default()
    }
}

pub fn assume_storage_class(cluster: &mut Cluster, name: &str) {
    if is_missing(cluster, Kind::StorageClass, name) {
        make_up(cluster, Object::StorageClass(Arc::new(storage_class(name))));
        cluster.assume(format!(
            "StorageClass {name} is not in the input: assumed to make each disk in the zone of its first pod"
        ));
    }
}

/// The name of the class, unless the cluster is known to have no default.
pub fn assume_default_storage_class(cluster: &mut Cluster) -> Option<Text> {
    let name = DEFAULT_STORAGE_CLASS_NAME;
    if cluster.registry.knows_storage_classes || !is_missing(cluster, Kind::StorageClass, name) {
        return None;
    }
    let mut class = storage_class(name);
    let annotations = &mut class.metadata.annotations;
    annotations.insert(keys::DEFAULT_STORAGE_CLASS, "true");
    make_up(cluster, Object::StorageClass(Arc::new(class)));
    cluster.assume(
        "no default StorageClass is in the input: assumed one that makes each disk in the zone of its first pod",
    );
    Some(name.into())
}

pub fn name_unmodelled_fields(cluster: &mut Cluster, spec: &PodSpec) {
    if !spec.resource_claims.is_empty() {
        cluster.not_modelled("spec.resourceClaims: pods are placed as if they claimed no devices");
    }
}

pub fn name_unenforced_keys(cluster: &mut Cluster, quota: &ResourceQuota) {
    for (key, _) in quota.spec.hard.iter() {
        let is_unenforced = |word| UNENFORCED_COUNTS.contains(&word);
        if QuotaKey::parse(key).is_none() && key.split(['.', '/']).any(is_unenforced) {
            cluster.not_modelled(format!(
                "ResourceQuota key {key}: only the keys that count pods and their resources are enforced"
            ));
        }
    }
}
