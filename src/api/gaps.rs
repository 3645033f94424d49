//! What the pods of a partial dump show must exist: their ReplicaSets, claims and disks.

use std::sync::Arc;

use rustc_hash::FxHashMap;
use serde_json::json;

use super::adoption::{is_adopted, is_finished};
use super::claims::{self, path_of};
use super::{pods, volumes, workloads};
use crate::cluster::{ClaimPath, Cluster, OrderedMap, OwnerId, OwnerKind};
use crate::model::meta::OwnerReference;
use crate::model::node::Node;
use crate::model::pod::Pod;
use crate::model::storage::{AccessMode, Claim, VolumeNodeAffinity};
use crate::model::template::PodTemplate;
use crate::model::workload::{Workload, WorkloadSpec};
use crate::model::{Kind, Meta, Object, Text, keys};

const EXAMPLES_MAX: usize = 3;

/// The first few names, and how many more there are.
pub fn some_of(names: &[String]) -> String {
    let (shown, rest) = names.split_at(names.len().min(EXAMPLES_MAX));
    match rest.len() {
        0 => shown.join(", "),
        more => format!("{} and {more} more", shown.join(", ")),
    }
}

/// The Deployment behind a pod whose ReplicaSet is absent. It shows in that ReplicaSet's name.
fn deployment_of(cluster: &Cluster, pod: &Pod) -> Option<(OwnerId, Text)> {
    let meta = &pod.metadata;
    let set = meta
        .controller()
        .filter(|owner| &*owner.kind == "ReplicaSet")?;
    let hash = meta.labels.get(keys::POD_TEMPLATE_HASH)?;
    let name = set.name.strip_suffix(&**hash)?.strip_suffix('-')?;
    if workloads::named_workload(cluster, meta).is_some() {
        return None;
    }
    let kind = OwnerKind::Workload(Kind::Deployment);
    Some((
        cluster.find_owner(kind, meta.namespace(), name)?,
        set.name.clone(),
    ))
}

/// Without its ReplicaSets, a Deployment would make all of its pods a second time.
pub fn add_replica_sets(cluster: &mut Cluster, pods: &[Arc<Pod>]) {
    let mut missing: OrderedMap<OwnerId, OrderedMap<Text, Vec<&Pod>>> = OrderedMap::default();
    for pod in pods {
        if let Some((deployment, set)) = deployment_of(cluster, pod) {
            let sets = missing.entry(deployment).or_default();
            sets.entry(set).or_default().push(pod);
        }
    }
    let mut names = Vec::new();
    for (deployment, mut sets) in missing {
        names.push(cluster.owner(deployment).path());
        sets.sort_by_cached_key(|_, pods| first_created(pods));
        let needs_current = !has_current_set(cluster, deployment);
        for (index, (name, pods)) in sets.iter().enumerate() {
            let is_current = needs_current
                && index + 1 == sets.len()
                && !workloads::is_release_over(cluster, deployment, pods[0]);
            let set = replica_set(cluster, deployment, name, pods, is_current);
            workloads::create(cluster, Kind::ReplicaSet, Arc::new(set));
        }
    }
    if !names.is_empty() {
        cluster.assume(format!(
            "ReplicaSets are not in the input, and are rebuilt from the pods of Deployment {}",
            some_of(&names)
        ));
    }
}

fn first_created(pods: &[&Pod]) -> Option<jiff::Timestamp> {
    pods.iter()
        .filter_map(|pod| pod.metadata.creation_timestamp)
        .min()
}

fn has_current_set(cluster: &Cluster, deployment: OwnerId) -> bool {
    let wanted = workloads::revision_of_pods(cluster, deployment);
    let mut sets = cluster.owner(deployment).children.iter();
    sets.any(|&set| workloads::revision_of_pods(cluster, set) == wanted)
}

fn replica_set(
    cluster: &Cluster,
    id: OwnerId,
    name: &str,
    pods: &[&Pod],
    is_current: bool,
) -> Workload {
    let owner = cluster.owner(id);
    let deployment = owner.object.clone().unwrap_or_default();
    let labels = &pods[0].metadata.labels;
    let hash = labels.value(keys::POD_TEMPLATE_HASH).unwrap_or_default();
    let current = deployment.spec.template.as_ref().filter(|_| is_current);
    let template = current.map(|template| template.with_label(keys::POD_TEMPLATE_HASH, hash));
    let mut selector = deployment.spec.selector.clone().unwrap_or_default();
    selector.match_labels.insert(keys::POD_TEMPLATE_HASH, hash);
    let is_active = |pod: &&&Pod| !is_finished(pod) && pod.metadata.deletion_timestamp.is_none();
    let parent = OwnerReference {
        kind: "Deployment".into(),
        name: owner.name.clone(),
        controller: true,
        ..OwnerReference::default()
    };
    Workload {
        metadata: Meta {
            labels: labels.clone(),
            owner_references: vec![parent],
            creation_timestamp: first_created(pods),
            ..Meta::named(Some(&owner.namespace), name)
        },
        spec: WorkloadSpec {
            replicas: Some(pods.iter().filter(is_active).count() as u32),
            selector: Some(selector),
            template: template.or_else(|| template_of(pods[0])),
            min_ready_seconds: deployment.spec.min_ready_seconds,
            ..WorkloadSpec::default()
        },
        status: None,
    }
}

fn template_of(pod: &Pod) -> Option<PodTemplate> {
    let mut spec = pod.spec.clone();
    spec.node_name = None;
    let mut source = json!({"metadata": {"labels": pod.metadata.labels}, "spec": spec});
    crate::model::object::drop_unset(&mut source);
    serde_json::from_value(source).ok()
}

/// A claim that pods run with, and where its disk must therefore be.
struct Mounted {
    claim: Claim,
    /// `None` for a disk that pods reach from several zones.
    zone: Option<VolumeNodeAffinity>,
}

/// A pod that runs has its disks, whether or not the input shows them.
pub fn add_disks(
    cluster: &mut Cluster,
    objects: &[Object],
    pods: &[Arc<Pod>],
    dropped: &FxHashMap<Text, Arc<Node>>,
) {
    let mut names = Vec::new();
    for (path, Mounted { claim, zone }) in mounted_claims(cluster, pods, dropped) {
        let stored = claims::claim(cluster, &path).cloned();
        if stored
            .as_ref()
            .is_some_and(|claim| !lacks_volume(cluster, claim))
        {
            continue;
        }
        let claim = stored.unwrap_or_else(|| assumed_claim(cluster, claim));
        volumes::provision(cluster, &claim, zone);
        names.push(format!("{}/{}", path.0, path.1));
    }
    if !names.is_empty() {
        cluster.assume(format!(
            "a running pod's claim or volume that is not in the input is a disk in the pod's present zone: {}",
            some_of(&names)
        ));
    }
    if objects
        .iter()
        .all(|one| one.kind() != Kind::PersistentVolume)
    {
        add_idle_disks(cluster);
    }
}

fn lacks_volume(cluster: &Cluster, claim: &Claim) -> bool {
    claim.status.phase.as_deref() != Some("Lost")
        && claim
            .bound_volume()
            .is_some_and(|name| volumes::volume(cluster, name).is_none())
}

fn assumed_claim(cluster: &mut Cluster, mut claim: Claim) -> Arc<Claim> {
    if claim.spec.access_modes.is_empty() {
        claim.spec.access_modes.push(AccessMode::ReadWriteOnce);
    }
    claim.metadata.creation_timestamp = Some(cluster.timestamp(cluster.now()));
    let claim = Arc::new(claim);
    cluster.store_object(Object::Claim(Arc::clone(&claim)));
    claim
}

fn mounted_claims(
    cluster: &Cluster,
    pods: &[Arc<Pod>],
    dropped: &FxHashMap<Text, Arc<Node>>,
) -> OrderedMap<ClaimPath, Mounted> {
    let mut mounted: OrderedMap<ClaimPath, Mounted> = OrderedMap::default();
    for pod in pods
        .iter()
        .filter(|pod| is_adopted(pod) && !is_finished(pod))
    {
        let has_claim = |one: &crate::model::storage::Volume| {
            one.persistent_volume_claim.is_some() || one.ephemeral.is_some()
        };
        let name = pod
            .spec
            .node_name
            .as_ref()
            .filter(|_| pod.spec.volumes.iter().any(has_claim));
        let present = |name: &Text| Some(&cluster.node(cluster.find_node(name)?).object);
        let Some(node) = name.and_then(|name| dropped.get(name).or_else(|| present(name))) else {
            continue;
        };
        let zone = volumes::zone_affinity(&node.metadata.labels);
        let mut spec = pod.spec.clone();
        pods::name_ephemeral_claims(&mut spec, &pod.metadata.name);
        let namespace = pod.metadata.namespace();
        for claim in spec
            .volumes
            .iter()
            .filter_map(|one| pods::claim_of(namespace, one))
        {
            let entry = mounted.entry(path_of(&claim)).or_insert_with(|| Mounted {
                claim,
                zone: zone.clone(),
            });
            if entry.zone != zone {
                entry.zone = None;
            }
        }
    }
    mounted
}

/// With no volume at all in the input, the other bound claims have theirs too, somewhere.
fn add_idle_disks(cluster: &mut Cluster) {
    let claims = cluster.store().all::<Claim>(Kind::Claim);
    let idle: Vec<_> = claims
        .filter(|claim| lacks_volume(cluster, claim))
        .cloned()
        .collect();
    for claim in &idle {
        volumes::provision_untied(cluster, claim, None);
    }
    if !idle.is_empty() {
        cluster.assume(
            "PersistentVolumes are not in the input: a bound claim that no pod runs with has its disk in the zone of its next pod",
        );
    }
}
