//! Creating, replacing and applying objects of any kind.

use std::sync::Arc;

use super::read::{Found, find, get, resource_name, scope, stamp};
use super::{assumptions, claims, nodes, pod_update, pods, volumes, workloads};
use crate::cluster::{Cluster, NodeId};
use crate::model::node::Node;
use crate::model::patch;
use crate::model::policy::PriorityClass;
use crate::model::workload::Workload;
use crate::model::{Kind, Manifest, Meta, Object, keys};

/// What a write did, in kubectl's words.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Written {
    Created,
    Configured,
    Unchanged,
}

/// Where an object of this name is. What podsim only assumed gives way to the real thing.
fn existing(cluster: &Cluster, object: &Object) -> Option<Found> {
    let (kind, meta) = (object.kind(), object.meta());
    if cluster
        .registry
        .assumed
        .contains(&(kind, meta.name.clone()))
    {
        return None;
    }
    find(cluster, kind, meta.namespace(), &meta.name)
}

/// Adds an object, unless its name is taken.
pub fn create(cluster: &mut Cluster, object: Object) -> Result<(), String> {
    if existing(cluster, &object).is_some() {
        let resource = resource_name(object.kind());
        return Err(format!(
            "{resource} \"{}\" already exists",
            object.meta().name
        ));
    }
    add_new(cluster, object)
}

/// Adds an object, or replaces the one of its name as far as the API server allows.
pub fn put(cluster: &mut Cluster, object: Object) -> Result<Written, String> {
    let Some(found) = existing(cluster, &object) else {
        return add_new(cluster, object).map(|()| Written::Created);
    };
    let is_changed = match (found, &object) {
        (Found::Pod(id), Object::Pod(pod)) => pod_update::update(cluster, id, pod)?,
        (Found::Node(id), Object::Node(node)) => update_node(cluster, id, node),
        (Found::Owner(id), _) => {
            let workload = object.body::<Workload>().cloned().unwrap_or_default();
            workloads::update(cluster, id, object.kind(), workload)?
        }
        _ => replace(cluster, object)?,
    };
    Ok(if is_changed {
        Written::Configured
    } else {
        Written::Unchanged
    })
}

/// `kubectl apply`.
pub fn apply(cluster: &mut Cluster, manifest: &Manifest) -> Result<Written, String> {
    let object = manifest.object();
    let namespace = manifest.namespace().unwrap_or_default();
    let live = existing(cluster, &object)
        .and_then(|_| get(cluster, manifest.kind(), namespace, manifest.name()));
    match live {
        Some(live) => put(cluster, patch::apply(&live, manifest)?),
        None => add_new(cluster, object).map(|()| Written::Created),
    }
}

/// What is created during a run is new, even if its manifest was once dumped from a cluster.
fn add_new(cluster: &mut Cluster, mut object: Object) -> Result<(), String> {
    if object.meta().is_from_dump() || object.meta().creation_timestamp.is_some() {
        let meta = object.meta_mut();
        (meta.uid, meta.creation_timestamp, meta.deletion_timestamp) = (None, None, None);
    }
    insert(cluster, object)
}

/// Gives a name to an object that has only `generateName`.
pub(super) fn ensure_name(cluster: &mut Cluster, object: &mut Object) {
    if object.meta().name.is_empty() {
        let meta = object.meta_mut();
        let mut name = meta.generate_name.as_deref().unwrap_or_default().to_owned();
        cluster.registry.names_generated += 1;
        crate::cluster::push_suffix(&mut name, cluster.registry.names_generated);
        meta.name = name.into();
    }
}

/// Adds an object whose name is free.
pub(super) fn insert(cluster: &mut Cluster, mut object: Object) -> Result<(), String> {
    let kind = object.kind();
    ensure_name(cluster, &mut object);
    if kind.names().is_namespaced {
        assumptions::require_namespace(cluster, object.meta().namespace())?;
    } else {
        let key = (kind, object.meta().name.clone());
        cluster.registry.assumed.remove(&key);
        cluster.registry.absent.remove(&key);
    }
    match (&object, object.body::<Workload>()) {
        (Object::Pod(pod), _) => _ = pods::create_written(cluster, pod)?,
        (Object::Node(node), _) => {
            let pool = nodes::pool_of(&node.metadata.labels);
            cluster.add_node(Arc::clone(node), pool, None);
        }
        (_, Some(workload)) => _ = workloads::create(cluster, kind, Arc::clone(workload)),
        _ => {
            if object.meta().creation_timestamp.is_none() {
                object.meta_mut().creation_timestamp = Some(stamp(cluster, cluster.now()));
            }
            store(cluster, object);
        }
    }
    Ok(())
}

fn store(cluster: &mut Cluster, mut object: Object) {
    match object {
        Object::Budget(budget) => cluster.put_budget(budget),
        Object::Claim(claim) => claims::store(cluster, Arc::unwrap_or_clone(claim)),
        Object::PersistentVolume(volume) => {
            volumes::store(cluster, Arc::unwrap_or_clone(volume));
            claims::retry_waiting(cluster);
        }
        Object::StorageClass(_) => {
            cluster.registry.knows_storage_classes |= object.meta().is_from_dump();
            cluster.store_object(object);
            claims::retry_waiting(cluster);
        }
        Object::Namespace(_) => {
            let meta = object.meta_mut();
            meta.labels.insert(keys::NAMESPACE_NAME, meta.name.clone());
            cluster.store_object(object);
        }
        Object::ResourceQuota(ref quota) => {
            assumptions::name_unenforced_keys(cluster, quota);
            cluster.store_object(object);
        }
        _ => cluster.store_object(object),
    }
}

/// The fields that only the API server sets.
pub(super) fn keep_identity(old: &Meta, new: &mut Meta) {
    new.uid = old.uid.clone();
    new.namespace = old.namespace.clone();
    new.creation_timestamp = old.creation_timestamp;
    new.deletion_timestamp = old.deletion_timestamp;
    if new.last_applied.is_none() {
        new.last_applied = old.last_applied.clone();
    }
}

/// Returns whether anything changed.
fn replace(cluster: &mut Cluster, mut new: Object) -> Result<bool, String> {
    let (kind, meta) = (new.kind(), new.meta());
    let budget = cluster.find_budget(meta.namespace(), &meta.name);
    let old = match budget.and_then(|id| cluster.budget(id)) {
        Some(budget) if kind == Kind::Budget => Some(Object::Budget(Arc::clone(&budget.object))),
        _ => {
            let namespace = scope(kind, meta.namespace());
            cluster.store().object(kind, namespace, &meta.name).cloned()
        }
    };
    let mut old = old.ok_or_else(|| super::not_found(kind, &meta.name))?;
    keep_identity(old.meta(), new.meta_mut());
    match (&old, &mut new) {
        (Object::PriorityClass(old), Object::PriorityClass(new)) => check_priority(old, new)?,
        (Object::Claim(old), Object::Claim(new)) => claims::keep_binding(old, Arc::make_mut(new)),
        (Object::Budget(old), Object::Budget(new)) => Arc::make_mut(new).status = old.status,
        (Object::PersistentVolume(old), Object::PersistentVolume(new)) => {
            Arc::make_mut(new).status = old.status.clone();
        }
        _ => {}
    }
    old.meta_mut().last_applied = new.meta().last_applied.clone();
    let is_changed = old != new;
    store(cluster, new);
    Ok(is_changed)
}

fn check_priority(old: &PriorityClass, new: &PriorityClass) -> Result<(), String> {
    if old.value == new.value {
        return Ok(());
    }
    Err(format!(
        "PriorityClass.scheduling.k8s.io \"{}\" is invalid: value: Forbidden: may not be changed in an update.",
        old.metadata.name
    ))
}

/// Conditions are the kubelet's to write, but a new size is taken. Returns whether it changed.
fn update_node(cluster: &mut Cluster, id: NodeId, written: &Node) -> bool {
    let before = Arc::clone(&cluster.node(id).object);
    let mut new = written.clone();
    keep_identity(&before.metadata, &mut new.metadata);
    new.status = Arc::clone(&before.status);
    if !written.allocatable().is_empty() && written.allocatable() != before.allocatable() {
        let status = Arc::make_mut(&mut new.status);
        status.capacity = written.status.capacity.clone();
        status.allocatable = written.allocatable().clone();
    }
    cluster.edit_node(id, |node| *node = new);
    let after = &cluster.node(id).object;
    (&after.metadata.labels, &after.metadata.annotations)
        != (&before.metadata.labels, &before.metadata.annotations)
        || (&after.spec, &after.status) != (&before.spec, &before.status)
}
