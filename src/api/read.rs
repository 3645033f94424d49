//! Reading objects as the API would return them. What is listed loads again as the same cluster.

use std::sync::Arc;

use jiff::Timestamp;

use super::pod_status::pod_object;
use crate::cluster::{BudgetId, Cluster, NodeId, OwnerId, OwnerKind};
use crate::model::meta::{Condition, OwnerReference};
use crate::model::node::Node;
use crate::model::policy::Budget;
use crate::model::{Kind, Meta, Object, Text};
use crate::time::{Span, Time, stable_hash};

/// How the API names a kind in errors: `deployments.apps`.
pub fn resource_name(kind: Kind) -> String {
    let names = kind.names();
    match names.api_version.split_once('/') {
        Some((group, _)) => format!("{}.{group}", names.plural),
        None => names.plural.to_owned(),
    }
}

pub fn not_found(kind: Kind, name: &str) -> String {
    format!("{} \"{name}\" not found", resource_name(kind))
}

/// Where the cluster keeps an object.
#[derive(Clone, Copy)]
pub(super) enum Found {
    Pod(crate::cluster::PodId),
    Node(NodeId),
    Owner(OwnerId),
    Budget(BudgetId),
    Stored,
}

pub(super) fn is_workload(kind: Kind) -> bool {
    use Kind::{
        CronJob, DaemonSet, Deployment, Job, ReplicaSet, ReplicationController, StatefulSet,
    };
    matches!(
        kind,
        Deployment | ReplicaSet | ReplicationController | StatefulSet | DaemonSet | CronJob | Job
    )
}

/// The namespace under which the store keeps an object.
pub(super) fn scope(kind: Kind, namespace: &str) -> &str {
    if kind.names().is_namespaced {
        namespace
    } else {
        ""
    }
}

pub(super) fn find(cluster: &Cluster, kind: Kind, namespace: &str, name: &str) -> Option<Found> {
    match kind {
        Kind::Pod => cluster.find_pod(namespace, name).map(Found::Pod),
        Kind::Node => cluster.find_node(name).map(Found::Node),
        Kind::Budget => cluster.find_budget(namespace, name).map(Found::Budget),
        _ if is_workload(kind) => cluster
            .find_owner(OwnerKind::Workload(kind), namespace, name)
            .map(Found::Owner),
        _ => cluster
            .store()
            .object(kind, scope(kind, namespace), name)
            .map(|_| Found::Stored),
    }
}

pub fn exists(cluster: &Cluster, kind: Kind, namespace: &str, name: &str) -> bool {
    find(cluster, kind, namespace, name).is_some()
}

pub fn get(cluster: &Cluster, kind: Kind, namespace: &str, name: &str) -> Option<Object> {
    match find(cluster, kind, namespace, name)? {
        Found::Pod(id) => Some(Object::Pod(Arc::new(pod_object(cluster, id)))),
        Found::Node(id) => Some(Object::Node(Arc::new(node_object(cluster, id)))),
        Found::Owner(id) => owner_object(cluster, id),
        Found::Budget(id) => budget_object(cluster, id),
        Found::Stored => {
            let stored = cluster.store().object(kind, scope(kind, namespace), name);
            stored.cloned().map(identified)
        }
    }
}

/// Every object of a kind, by namespace and then name.
pub fn list(cluster: &Cluster, kind: Kind) -> Vec<Object> {
    let mut objects: Vec<Object> = match kind {
        Kind::Pod => cluster
            .pods()
            .map(|(id, _)| Object::Pod(Arc::new(pod_object(cluster, id))))
            .collect(),
        Kind::Node => cluster
            .nodes()
            .map(|(id, _)| Object::Node(Arc::new(node_object(cluster, id))))
            .collect(),
        Kind::Budget => cluster
            .budgets()
            .filter_map(|(id, _)| budget_object(cluster, id))
            .collect(),
        _ if is_workload(kind) => cluster
            .owners()
            .filter(|(_, owner)| owner.is(kind) && !owner.is_deleted)
            .filter_map(|(id, _)| owner_object(cluster, id))
            .collect(),
        _ => cluster
            .store()
            .objects(kind)
            .cloned()
            .map(identified)
            .collect(),
    };
    objects.sort_by(|one, other| {
        let (one, other) = (one.meta(), other.meta());
        (one.namespace(), &one.name).cmp(&(other.namespace(), &other.name))
    });
    objects
}

fn node_object(cluster: &Cluster, id: NodeId) -> Node {
    let node = cluster.node(id);
    let mut object = Node::clone(&node.object);
    identify(Kind::Node, &mut object.metadata);
    object.metadata.creation_timestamp = Some(stamp(cluster, node.created));
    let status = Arc::make_mut(&mut object.status);
    status.allocatable = node.object.allocatable().clone();
    status.capacity.fill_from(&status.allocatable);
    if Condition::find(&status.conditions, "Ready").is_none() {
        status.conditions.push(Condition {
            reason: Some("KubeletReady".into()),
            last_transition_time: object.metadata.creation_timestamp,
            ..Condition::new("Ready", true)
        });
    }
    object
}

/// `None` for an owner that is no Kubernetes workload.
fn owner_object(cluster: &Cluster, id: OwnerId) -> Option<Object> {
    let owner = cluster.owner(id);
    let OwnerKind::Workload(kind) = owner.kind else {
        return None;
    };
    let mut workload = cluster.current_workload(id)?;
    workload.metadata.namespace = Some(owner.namespace.clone());
    workload.metadata.creation_timestamp = Some(stamp(cluster, owner.created));
    if let Some(parent) = owner.parent {
        workload.metadata.owner_references = vec![owner_reference(cluster, parent)];
    }
    let body = Arc::new(workload);
    Some(identified(match kind {
        Kind::Deployment => Object::Deployment(body),
        Kind::ReplicaSet => Object::ReplicaSet(body),
        Kind::ReplicationController => Object::ReplicationController(body),
        Kind::StatefulSet => Object::StatefulSet(body),
        Kind::DaemonSet => Object::DaemonSet(body),
        Kind::CronJob => Object::CronJob(body),
        _ => Object::Job(body),
    }))
}

fn budget_object(cluster: &Cluster, id: BudgetId) -> Option<Object> {
    let budget = Budget {
        status: cluster.budget_status(id),
        ..Budget::clone(&cluster.budget(id)?.object)
    };
    Some(identified(Object::Budget(Arc::new(budget))))
}

pub(super) fn owner_reference(cluster: &Cluster, id: OwnerId) -> OwnerReference {
    let owner = cluster.owner(id);
    let kind = owner.kind.name();
    let own_uid = owner
        .object
        .as_ref()
        .and_then(|one| one.metadata.uid.clone());
    let api_version = Kind::named(kind).map_or("podsim/v1", |kind| kind.names().api_version);
    OwnerReference {
        api_version: api_version.into(),
        kind: kind.into(),
        name: owner.name.clone(),
        uid: own_uid.or_else(|| Some(uid(kind, &owner.namespace, &owner.name))),
        controller: true,
    }
}

fn identified(mut object: Object) -> Object {
    identify(object.kind(), object.meta_mut());
    object
}

/// A uid is what marks an object as stored, so that it is adopted when it is read back.
fn identify(kind: Kind, meta: &mut Meta) {
    meta.namespace = kind.names().is_namespaced.then(|| meta.namespace().into());
    if meta.uid.is_none() {
        meta.uid = Some(uid(kind.names().kind, meta.namespace(), &meta.name));
    }
}

/// A UUID that follows from the object's identity.
pub(super) fn uid(kind: &str, namespace: &str, name: &str) -> Text {
    let high = stable_hash(format!("{name}/{namespace}/{kind}").as_bytes());
    let digits = format!("{high:016x}{:016x}", stable_hash(&high.to_le_bytes()));
    let groups = [0..8, 8..12, 12..16, 16..20, 20..32].map(|range| &digits[range]);
    groups.join("-").into()
}

/// Kubernetes stores whole seconds.
pub(super) fn stamp(cluster: &Cluster, time: Time) -> Timestamp {
    cluster.timestamp(time.floor_to(Span::seconds(1)))
}
