//! Writing workloads, and finding the owner that an object names.

use std::sync::Arc;

use super::read::is_workload;
use crate::cluster::{Cluster, Owner, OwnerId, OwnerKind};
use crate::model::pod::{Container, Pod};
use crate::model::selector::LabelSelector;
use crate::model::workload::{PodManagement, Workload, WorkloadSpec};
use crate::model::{Kind, Meta, ResourceList};

fn has_replicas(kind: Kind) -> bool {
    matches!(
        kind,
        Kind::Deployment | Kind::ReplicaSet | Kind::ReplicationController | Kind::StatefulSet
    )
}

fn with_defaults(kind: Kind, mut workload: Arc<Workload>) -> Arc<Workload> {
    // ReplicationControllers and the removed API versions select by their template's labels.
    if workload.spec.selector.is_none() && !matches!(kind, Kind::Job | Kind::CronJob) {
        let spec = &mut Arc::make_mut(&mut workload).spec;
        let labels = spec.template.as_ref().map(|one| one.labels.clone());
        spec.selector = labels.map(LabelSelector::of);
    }
    workload
}

pub fn create(cluster: &mut Cluster, kind: Kind, workload: Arc<Workload>) -> OwnerId {
    let workload = with_defaults(kind, workload);
    let meta = &workload.metadata;
    let created = meta.creation_timestamp.map(|stamp| cluster.time_of(stamp));
    let mut owner = Owner::new(
        OwnerKind::Workload(kind),
        meta.namespace().into(),
        meta.name.clone(),
        created.unwrap_or(cluster.now()),
    );
    owner.parent = named_workload(cluster, meta).filter(|&parent| match kind {
        Kind::ReplicaSet => cluster.owner(parent).is(Kind::Deployment),
        Kind::Job => cluster.owner(parent).is(Kind::CronJob),
        _ => false,
    });
    if has_replicas(kind) {
        owner.replicas = workload.spec.replicas.unwrap_or(1);
    }
    owner.object = Some(workload);
    cluster.add_owner(owner)
}

/// Returns whether anything changed.
pub fn update(
    cluster: &mut Cluster,
    id: OwnerId,
    kind: Kind,
    workload: Arc<Workload>,
) -> Result<bool, String> {
    let mut new = Arc::unwrap_or_clone(with_defaults(kind, workload));
    let owner = cluster.owner(id);
    let old = owner.object.clone().unwrap_or_default();
    if let Some(fault) = immutable_change(kind, &old.spec, &new.spec) {
        let kind = kind.names().kind;
        return Err(format!("{kind} \"{}\" is invalid: {fault}", owner.name));
    }
    let replicas = has_replicas(kind).then(|| new.spec.replicas.unwrap_or(1));
    let live = cluster.current_workload(id).unwrap_or_default();
    new.spec.replicas = replicas;
    new.status = old.status.clone();
    let is_changed = new.spec != live.spec || new.metadata.labels != live.metadata.labels;
    super::write::keep_identity(&old.metadata, &mut new.metadata);
    cluster.set_owner_object(id, Arc::new(new));
    if let Some(replicas) = replicas {
        cluster.set_replicas(id, replicas);
    }
    Ok(is_changed)
}

fn immutable_change(kind: Kind, old: &WorkloadSpec, new: &WorkloadSpec) -> Option<&'static str> {
    let revision = |spec: &WorkloadSpec| spec.template.as_ref().map(|one| one.revision);
    let is_parallel =
        |spec: &WorkloadSpec| spec.pod_management_policy == Some(PodManagement::Parallel);
    let claims = |spec: &WorkloadSpec| -> Vec<_> {
        let templates = spec.volume_claim_templates.iter();
        templates
            .map(|claim| (claim.metadata.name.clone(), claim.spec.clone()))
            .collect()
    };
    let selector_changed = old.selector != new.selector;
    match kind {
        Kind::StatefulSet
            if selector_changed
                || is_parallel(old) != is_parallel(new)
                || claims(old) != claims(new) =>
        {
            Some(
                "spec: Forbidden: updates to statefulset spec for fields other than 'replicas', 'ordinals', 'template', 'updateStrategy', 'revisionHistoryLimit', 'persistentVolumeClaimRetentionPolicy' and 'minReadySeconds' are forbidden",
            )
        }
        Kind::Deployment | Kind::ReplicaSet | Kind::DaemonSet if selector_changed => {
            Some("spec.selector: Invalid value: field is immutable")
        }
        // A suspended Job may still be steered to other nodes.
        Kind::Job if revision(old) != revision(new) && old.suspend != Some(true) => {
            Some("spec.template: Invalid value: field is immutable")
        }
        _ => None,
    }
}

/// The workload that an object names as its controller, if it exists.
pub fn named_workload(cluster: &Cluster, meta: &Meta) -> Option<OwnerId> {
    let reference = meta.controller()?;
    let kind = Kind::named(&reference.kind).filter(|&kind| is_workload(kind))?;
    cluster.find_owner(OwnerKind::Workload(kind), meta.namespace(), &reference.name)
}

/// A pod's controller. One that is absent or a custom resource gets a stand-in.
pub fn controller_of_pod(cluster: &mut Cluster, meta: &Meta) -> Option<OwnerId> {
    let reference = meta.controller().filter(|owner| &*owner.kind != "Node")?;
    let (namespace, name) = (meta.namespace(), &reference.name);
    let kind = OwnerKind::Foreign(reference.kind.clone());
    let known = named_workload(cluster, meta)
        .or_else(|| cluster.find_owner(kind.clone(), namespace, name))
        .or_else(|| {
            let is_stream = &*reference.kind == OwnerKind::Stream.name();
            cluster
                .find_owner(OwnerKind::Stream, namespace, name)
                .filter(|_| is_stream)
        });
    known.or_else(|| {
        let stand_in = Owner::new(kind, namespace.into(), name.clone(), cluster.now());
        Some(cluster.add_owner(stand_in))
    })
}

/// The revision of a pod that comes already owned. It is 0, for not known, where the owner rolls
/// its own pods: its controller then tells by the pod's labels.
pub fn revision_of_pods(cluster: &Cluster, id: OwnerId) -> u64 {
    let owner = cluster.owner(id);
    let rolls_pods = owner.is(Kind::StatefulSet) || owner.is(Kind::DaemonSet);
    let template = owner
        .object
        .as_ref()
        .and_then(|one| one.spec.template.as_ref());
    template
        .filter(|_| !rolls_pods)
        .map_or(0, |template| template.revision)
}

/// Whether an owner that came as a manifest is a release over this dumped pod of its own. With
/// no dump of the owner to compare it to, only what admission leaves alone can show a change.
pub fn is_release_over(cluster: &Cluster, id: OwnerId, pod: &Pod) -> bool {
    let manifest = cluster.owner(id).object.as_ref();
    let manifest =
        manifest.filter(|one| pod.metadata.is_from_dump() && !one.metadata.is_from_dump());
    let Some(template) = manifest.and_then(|one| one.spec.template.as_ref()) else {
        return false;
    };
    let (wanted, actual) = (&*template.spec, &pod.spec);
    let holds = |actual: &ResourceList, wanted: &ResourceList| {
        wanted
            .iter()
            .all(|(name, amount)| actual.get(name) == Some(amount))
    };
    let is_running = |wanted: &Container| {
        actual.all_containers().any(|own| {
            (&own.name, &own.image) == (&wanted.name, &wanted.image)
                && holds(&own.resources.requests, &wanted.resources.requests)
                && holds(&own.resources.limits, &wanted.resources.limits)
        })
    };
    let is_unchanged = wanted.all_containers().all(is_running)
        && pod.metadata.labels.includes(&template.labels)
        && actual.node_selector.includes(&wanted.node_selector)
        && wanted.topology_spread_constraints.len() <= actual.topology_spread_constraints.len();
    !is_unchanged
}
