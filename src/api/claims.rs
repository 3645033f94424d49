//! PersistentVolumeClaims: their default class, their binding, and their protection while in use.

use std::sync::Arc;

use super::assumptions::{assume_default_storage_class, assume_storage_class};
use super::read::stamp;
use super::volumes::{self, BOUND, bind_claim, matching_volume};
use crate::cluster::{ClaimNews, ClaimPath, ClassId, Cluster, NodeId};
use crate::model::selector::{Operator, Requirement};
use crate::model::storage::{BindingMode, Claim, StorageClass};
use crate::model::{Kind, Object, Text, keys};

pub(super) fn claim<'a>(cluster: &'a Cluster, path: &ClaimPath) -> Option<&'a Arc<Claim>> {
    cluster.store().get(Kind::Claim, &path.0, &path.1)
}

pub(super) fn path_of(claim: &Claim) -> ClaimPath {
    (
        claim.metadata.namespace().into(),
        claim.metadata.name.clone(),
    )
}

pub(super) fn class_of<'a>(cluster: &'a Cluster, claim: &Claim) -> Option<&'a Arc<StorageClass>> {
    cluster
        .store()
        .get(Kind::StorageClass, "", claim.class_name()?)
}

fn edit(cluster: &mut Cluster, path: &ClaimPath, edit: impl FnOnce(&mut Claim)) {
    if let Some(claim) = claim(cluster, path) {
        let mut claim = Claim::clone(claim);
        edit(&mut claim);
        cluster.store_object(Object::Claim(Arc::new(claim)));
    }
}

pub(super) fn mark_bound(cluster: &mut Cluster, path: &ClaimPath, volume: &str) {
    cluster.registry.waiting_claims.remove(path);
    edit(cluster, path, |claim| {
        claim.spec.volume_name = Some(volume.into());
        claim
            .metadata
            .annotations
            .insert(keys::BIND_COMPLETED, "yes");
        claim.status.phase = Some(BOUND.into());
    });
}

/// An update cannot undo what the volume controllers wrote.
pub(super) fn keep_binding(old: &Claim, new: &mut Claim) {
    new.status = old.status.clone();
    new.metadata
        .annotations
        .fill_from(&old.metadata.annotations);
    if old.spec.volume_name.is_some() {
        new.spec.volume_name = old.spec.volume_name.clone();
    }
    if old.spec.storage_class_name.is_some() {
        new.spec.storage_class_name = old.spec.storage_class_name.clone();
    }
}

pub(super) fn create_if_absent(cluster: &mut Cluster, mut new: Claim) {
    if claim(cluster, &path_of(&new)).is_none() {
        new.metadata.creation_timestamp = Some(stamp(cluster, cluster.now()));
        store(cluster, new);
    }
}

/// Stores a claim, and binds it at once unless it waits for its first pod.
pub(super) fn store(cluster: &mut Cluster, mut claim: Claim) {
    let phase = claim
        .status
        .phase
        .get_or_insert_with(|| "Pending".into())
        .clone();
    // People write a bound claim without the annotation that the scheduler goes by.
    if &*phase == BOUND && claim.spec.volume_name.is_some() {
        claim
            .metadata
            .annotations
            .insert(keys::BIND_COMPLETED, "yes");
    }
    if claim.spec.volume_name.is_none() {
        settle_class(cluster, &mut claim);
    }
    let claim = Arc::new(claim);
    cluster.store_object(Object::Claim(Arc::clone(&claim)));
    try_to_bind(cluster, &claim);
}

/// Of several default classes, the newest wins.
fn default_class(cluster: &Cluster) -> Option<Text> {
    let classes = cluster.store().all::<StorageClass>(Kind::StorageClass);
    let defaults = classes
        .map(|class| &class.metadata)
        .filter(|meta| meta.annotations.value(keys::DEFAULT_STORAGE_CLASS) == Some("true"));
    let is_real = |name: &Text| {
        !cluster
            .registry
            .assumed
            .contains(&(Kind::StorageClass, name.clone()))
    };
    let best = defaults
        .min_by_key(|meta| std::cmp::Reverse((is_real(&meta.name), meta.creation_timestamp)));
    best.map(|meta| meta.name.clone())
}

/// Gives a claim the default class, and assumes a class where nothing else could serve it.
fn settle_class(cluster: &mut Cluster, claim: &mut Claim) {
    if claim.class_name().is_none() {
        claim.spec.storage_class_name = default_class(cluster);
    }
    let is_known_broken = claim.metadata.is_from_dump() && cluster.registry.knows_storage_classes;
    if class_of(cluster, claim).is_some()
        || is_known_broken
        || matching_volume(cluster, claim, None, &[]).is_some()
    {
        return;
    }
    match claim.class_name().cloned() {
        None => claim.spec.storage_class_name = assume_default_storage_class(cluster),
        Some(name) if name.is_empty() => {}
        Some(name) => assume_storage_class(cluster, &name),
    }
}

fn try_to_bind(cluster: &mut Cluster, claim: &Claim) {
    let path = path_of(claim);
    cluster.registry.waiting_claims.remove(&path);
    let class = class_of(cluster, claim).cloned();
    let is_delayed = class
        .as_ref()
        .is_some_and(|class| class.volume_binding_mode == BindingMode::WaitForFirstConsumer);
    let volume = match &claim.spec.volume_name {
        Some(name) => volumes::volume(cluster, name).filter(|volume| {
            volume.spec.claim_ref.is_none() || volumes::is_reserved_for(volume, claim)
        }),
        None => matching_volume(cluster, claim, None, &[])
            .filter(|volume| !is_delayed || volumes::is_reserved_for(volume, claim)),
    };
    if let Some(name) = volume.map(|volume| volume.metadata.name.clone()) {
        bind_claim(cluster, &path.0, &path.1, &name);
    } else if claim.bound_volume().is_some() || (is_delayed && claim.spec.volume_name.is_none()) {
        // Its volume is absent, or it is the scheduler's to bind.
    } else if let Some(class) = class.filter(|class| class.can_provision())
        && claim.spec.volume_name.is_none()
    {
        provision_at_once(cluster, claim, &class);
    } else {
        cluster.registry.waiting_claims.insert(path);
    }
}

fn provision_at_once(cluster: &mut Cluster, claim: &Claim, class: &StorageClass) {
    let terms = class.allowed_topologies.iter().map(|term| {
        let tests = term.match_label_expressions.iter().map(|test| Requirement {
            key: test.key.clone(),
            operator: Operator::In,
            values: test.values.clone(),
        });
        tests.collect()
    });
    volumes::provision_untied(cluster, claim, volumes::affinity_of(terms));
}

/// For when a volume or a class has appeared.
pub(super) fn retry_waiting(cluster: &mut Cluster) {
    for path in std::mem::take(&mut cluster.registry.waiting_claims) {
        if let Some(waiting) = claim(cluster, &path) {
            store(cluster, Claim::clone(waiting));
        }
    }
}

/// A claim that a pod still uses only starts terminating.
pub(super) fn delete(cluster: &mut Cluster, path: &ClaimPath) {
    if cluster.is_claim_in_use(path) {
        let now = stamp(cluster, cluster.now());
        edit(cluster, path, |claim| {
            _ = claim.metadata.deletion_timestamp.get_or_insert(now)
        });
        return;
    }
    cluster.registry.waiting_claims.remove(path);
    if let Some(Object::Claim(claim)) = cluster.unstore_object(Kind::Claim, &path.0, &path.1)
        && let Some(volume) = claim.bound_volume()
    {
        volumes::reclaim(cluster, volume);
        retry_waiting(cluster);
    }
}

/// Follows up on the pods with claims that were bound or removed since the last call.
#[inline]
pub fn tend_claims(cluster: &mut Cluster) {
    if !cluster.registry.claim_news.is_empty() {
        follow_news(cluster);
    }
}

#[inline(never)]
fn follow_news(cluster: &mut Cluster) {
    for news in std::mem::take(&mut cluster.registry.claim_news) {
        match news {
            ClaimNews::Bound(class, node) => tie_volumes(cluster, class, node),
            ClaimNews::Removed(class) => delete_abandoned(cluster, class),
        }
    }
}

fn tie_volumes(cluster: &mut Cluster, class: ClassId, node: NodeId) {
    if cluster.registry.untied_volumes.is_empty() {
        return;
    }
    let namespace = cluster.class(class).key.namespace.clone();
    for name in cluster.class(class).claims.clone() {
        let volume = claim(cluster, &(namespace.clone(), name)).and_then(|one| one.bound_volume());
        if let Some(volume) = volume.cloned()
            && cluster.registry.untied_volumes.remove(&volume)
            && let Some(zone) = volumes::zone_affinity(cluster.node(node).labels())
        {
            volumes::set_affinity(cluster, &volume, Some(zone));
        }
    }
}

/// Ephemeral claims go with their pod, and terminating ones with their last.
fn delete_abandoned(cluster: &mut Cluster, class: ClassId) {
    let key = &cluster.class(class).key;
    let (namespace, spec) = (key.namespace.clone(), Arc::clone(&key.spec));
    for volume in &spec.volumes {
        let Some(source) = &volume.persistent_volume_claim else {
            continue;
        };
        let path = (namespace.clone(), source.claim_name.clone());
        let is_terminating =
            claim(cluster, &path).is_some_and(|one| one.metadata.deletion_timestamp.is_some());
        if is_terminating || volume.ephemeral.is_some() {
            delete(cluster, &path);
        }
    }
}
