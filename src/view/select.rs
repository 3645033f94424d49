//! Finds the objects that a command names, in kubectl's order.

use crate::api;
use crate::cluster::{Cluster, PodId};
use crate::model::command::{Item, Selection};
use crate::model::{Kind, Object};

/// An object that was selected. A pod is spelt out only when it is needed, as there may be millions.
#[derive(Clone, Debug)]
pub enum Found {
    Pod(PodId),
    Other(Object),
}

impl Found {
    pub fn object(&self, cluster: &Cluster) -> Object {
        match self {
            Found::Pod(id) => Object::Pod(api::pod_object(cluster, *id).into()),
            Found::Other(object) => object.clone(),
        }
    }

    pub fn kind(&self) -> Kind {
        match self {
            Found::Pod(_) => Kind::Pod,
            Found::Other(object) => object.kind(),
        }
    }
}

/// Item by item, and within one by namespace and name. Fails if a named object does not exist.
pub fn select(cluster: &Cluster, selection: &Selection) -> Result<Vec<Found>, String> {
    let mut selected = Vec::new();
    for item in &selection.items {
        let candidates = candidates(cluster, item);
        if let (Some(name), []) = (&item.name, &candidates[..]) {
            let why = api::not_found(item.kind, name);
            return Err(format!("Error from server (NotFound): {why}"));
        }
        let passes = |found: &Found| passes(cluster, selection, found);
        selected.extend(candidates.into_iter().filter(passes));
    }
    Ok(selected)
}

fn candidates(cluster: &Cluster, item: &Item) -> Vec<Found> {
    let is_exact = item.namespace.is_some() || !item.kind.names().is_namespaced;
    if let Some(name) = item.name.as_deref().filter(|_| is_exact) {
        let namespace = item.namespace.as_deref().unwrap_or_default();
        let found = match item.kind {
            Kind::Pod => cluster.find_pod(namespace, name).map(Found::Pod),
            kind => api::get(cluster, kind, namespace, name).map(Found::Other),
        };
        return Vec::from_iter(found);
    }
    let is_named = |name: &str| item.name.as_deref().is_none_or(|wanted| wanted == name);
    let is_inside = |space: &str| item.namespace.as_deref().is_none_or(|one| one == space);
    if item.kind != Kind::Pod {
        let mut objects = api::list(cluster, item.kind);
        objects.retain(|object| is_inside(object.meta().namespace()));
        objects.retain(|object| is_named(&object.meta().name));
        return objects.into_iter().map(Found::Other).collect();
    }
    let mut pods: Vec<(&str, String, PodId)> = cluster
        .pods()
        .filter(|(id, _)| is_inside(cluster.pod_namespace(*id)))
        .map(|(id, _)| (&**cluster.pod_namespace(id), cluster.pod_name(id), id))
        .filter(|(_, name, _)| is_named(name))
        .collect();
    pods.sort_unstable();
    pods.into_iter().map(|(.., id)| Found::Pod(id)).collect()
}

fn passes(cluster: &Cluster, selection: &Selection, found: &Found) -> bool {
    if selection.labels.is_empty() && selection.fields.0.is_empty() {
        return true;
    }
    let object = found.object(cluster);
    selection.labels.matches(&object.meta().labels)
        && selection.fields.matches(|field| read_field(&object, field))
}

/// Empty if it is unset.
fn read_field(object: &Object, field: &str) -> String {
    let meta = object.meta();
    let value = match (field, object) {
        ("metadata.name", _) => Some(meta.name.to_string()),
        ("metadata.namespace", _) => meta.namespace.as_deref().map(str::to_owned),
        ("spec.unschedulable", Object::Node(node)) => Some(node.spec.unschedulable.to_string()),
        ("status.phase", Object::Pod(pod)) => pod.status.phase.map(|phase| format!("{phase:?}")),
        ("spec.nodeName", Object::Pod(pod)) => pod.spec.node_name.as_deref().map(str::to_owned),
        ("spec.schedulerName", Object::Pod(pod)) => Some(pod.spec.scheduler().to_owned()),
        ("spec.restartPolicy", Object::Pod(pod)) => {
            let policy = pod.spec.restart_policy;
            Some(policy.map_or("Always".to_owned(), |policy| format!("{policy:?}")))
        }
        ("status.nominatedNodeName", Object::Pod(pod)) => {
            pod.status.nominated_node_name.as_deref().map(str::to_owned)
        }
        _ => None,
    };
    value.unwrap_or_default()
}
