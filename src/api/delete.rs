//! Deleting objects.

use super::read::{Found, find, is_workload, list, not_found, scope};
use super::{claims, volumes};
use crate::cluster::{Cluster, OwnerKind, Removal};
use crate::model::Kind;
use crate::model::command::Cascade;
use crate::time::Span;

const PROTECTED_NAMESPACES: [&str; 3] = ["default", "kube-public", "kube-system"];

#[derive(Clone, Copy, Debug)]
pub struct DeleteOptions {
    /// For a pod, in place of its own grace period.
    pub grace: Option<Span>,
    pub cascade: Cascade,
}

impl Default for DeleteOptions {
    fn default() -> DeleteOptions {
        DeleteOptions {
            grace: None,
            cascade: Cascade::Background,
        }
    }
}

/// Pods, and claims in use, linger. A workload's dependents are the garbage collector's to remove.
pub fn delete(
    cluster: &mut Cluster,
    kind: Kind,
    namespace: &str,
    name: &str,
    options: DeleteOptions,
) -> Result<(), String> {
    match find(cluster, kind, namespace, name).ok_or_else(|| not_found(kind, name))? {
        Found::Pod(id) => cluster.delete_pod(id, Removal::Deleted, options.grace),
        Found::Node(id) => cluster.remove_node(id),
        Found::Budget(id) => cluster.delete_budget(id),
        Found::Owner(id) => {
            if options.cascade == Cascade::Orphan {
                cluster.orphan_dependents(id);
            }
            cluster.delete_owner(id);
        }
        Found::Stored => delete_stored(cluster, kind, scope(kind, namespace), name)?,
    }
    Ok(())
}

fn delete_stored(
    cluster: &mut Cluster,
    kind: Kind,
    namespace: &str,
    name: &str,
) -> Result<(), String> {
    if kind == Kind::Namespace {
        empty_namespace(cluster, name)?;
    }
    match kind {
        Kind::Claim => claims::delete(cluster, &(namespace.into(), name.into())),
        Kind::PersistentVolume => volumes::delete(cluster, name),
        _ => _ = cluster.unstore_object(kind, namespace, name),
    }
    if namespace.is_empty() {
        cluster.registry.assumed.remove(&(kind, name.into()));
        cluster.registry.absent.insert((kind, name.into()));
    }
    Ok(())
}

fn empty_namespace(cluster: &mut Cluster, namespace: &str) -> Result<(), String> {
    if PROTECTED_NAMESPACES.contains(&namespace) {
        return Err(format!(
            "namespaces \"{namespace}\" is forbidden: this namespace may not be deleted"
        ));
    }
    let owners = cluster.owners();
    let owners =
        owners.filter(|(_, one)| &*one.namespace == namespace && one.kind != OwnerKind::Stream);
    for id in owners.map(|(id, _)| id).collect::<Vec<_>>() {
        cluster.delete_owner(id);
    }
    let pods = cluster.pods().map(|(id, _)| id);
    let pods = pods.filter(|&id| &**cluster.pod_namespace(id) == namespace);
    for id in pods.collect::<Vec<_>>() {
        cluster.delete_pod(id, Removal::Deleted, None);
    }
    for &kind in Kind::ALL {
        if !kind.names().is_namespaced || kind == Kind::Pod || is_workload(kind) {
            continue;
        }
        for object in list(cluster, kind) {
            if object.meta().namespace() == namespace {
                let name = &object.meta().name;
                delete(cluster, kind, namespace, name, DeleteOptions::default())?;
            }
        }
    }
    Ok(())
}
