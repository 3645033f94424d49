//! PersistentVolumes: choosing one for a claim, making one, and reclaiming one.

use std::sync::Arc;

use super::assumptions::PROVISIONER;
use super::claims::{claim, class_of, mark_bound};
use super::read::{stamp, uid};
use crate::cluster::{Cluster, NodeId};
use crate::model::selector::{NodeSelector, NodeSelectorTerm, Operator, Requirement};
use crate::model::storage::{
    AccessMode, Claim, ClaimReference, CsiSource, PersistentVolume, PersistentVolumeSpec,
    ReclaimPolicy, VolumeNodeAffinity,
};
use crate::model::{Kind, Labels, Meta, Object, Text, keys};

const AVAILABLE: &str = "Available";
const RELEASED: &str = "Released";
pub(super) const BOUND: &str = "Bound";

pub(super) fn volume<'a>(cluster: &'a Cluster, name: &str) -> Option<&'a Arc<PersistentVolume>> {
    cluster.store().get(Kind::PersistentVolume, "", name)
}

fn edit(cluster: &mut Cluster, name: &str, edit: impl FnOnce(&mut PersistentVolume)) {
    if let Some(volume) = volume(cluster, name) {
        let mut volume = PersistentVolume::clone(volume);
        edit(&mut volume);
        store(cluster, volume);
    }
}

pub(super) fn store(cluster: &mut Cluster, mut volume: PersistentVolume) {
    let name = volume.metadata.name.clone();
    let is_taken = volume.spec.claim_ref.is_some()
        && matches!(
            volume.status.phase.as_deref(),
            Some(BOUND | RELEASED | "Failed")
        );
    if is_taken {
        cluster.registry.free_volumes.remove(&name);
    } else {
        volume.status.phase = Some(AVAILABLE.into());
        cluster.registry.free_volumes.insert(name);
    }
    cluster.store_object(Object::PersistentVolume(Arc::new(volume)));
}

pub(super) fn is_reserved_for(volume: &PersistentVolume, claim: &Claim) -> bool {
    volume.spec.claim_ref.as_ref().is_some_and(|reference| {
        reference.name == claim.metadata.name && &*reference.namespace == claim.metadata.namespace()
    })
}

/// The volume that a claim would take: the one reserved for it, else the smallest that fits.
/// With `node_labels` it must be reachable from that node. Those in `taken` are passed over.
pub fn matching_volume<'a>(
    cluster: &'a Cluster,
    claim: &Claim,
    node_labels: Option<&Labels>,
    taken: &[Text],
) -> Option<&'a Arc<PersistentVolume>> {
    let is_reachable = |volume: &PersistentVolume| {
        node_labels.is_none_or(|labels| volume.is_reachable_from(labels))
    };
    let free = cluster.registry.free_volumes.iter();
    let candidates = free
        .filter(|name| !taken.contains(name))
        .filter_map(|name| volume(cluster, name))
        .filter(|volume| can_hold(volume, claim));
    let mut smallest: Option<&Arc<PersistentVolume>> = None;
    for volume in candidates {
        if is_reserved_for(volume, claim) {
            return Some(volume).filter(|volume| is_reachable(volume));
        }
        if suits(volume, claim)
            && is_reachable(volume)
            && smallest.is_none_or(|best| volume.size() < best.size())
        {
            smallest = Some(volume);
        }
    }
    smallest
}

fn can_hold(volume: &PersistentVolume, claim: &Claim) -> bool {
    volume.size() >= claim.size()
        && volume.spec.volume_mode == claim.spec.volume_mode
        && volume.metadata.deletion_timestamp.is_none()
}

fn suits(volume: &PersistentVolume, claim: &Claim) -> bool {
    let (wanted, offered) = (&claim.spec, &volume.spec);
    offered.claim_ref.is_none()
        && *offered.storage_class_name == **claim.class_name().unwrap_or(&Text::default())
        && wanted
            .access_modes
            .iter()
            .all(|mode| offered.access_modes.contains(mode))
        && wanted
            .selector
            .as_ref()
            .is_none_or(|by| by.matches(&volume.metadata.labels))
}

/// Binds a claim and a volume to each other.
pub fn bind_claim(cluster: &mut Cluster, namespace: &str, claim: &str, volume: &str) {
    edit(cluster, volume, |volume| {
        volume.spec.claim_ref = Some(ClaimReference {
            namespace: namespace.into(),
            name: claim.into(),
        });
        volume.status.phase = Some(BOUND.into());
    });
    mark_bound(cluster, &(namespace.into(), claim.into()), volume);
}

/// Makes a disk for a claim in the zone of a node, and binds the two.
pub fn provision_claim(cluster: &mut Cluster, namespace: &str, name: &str, node: NodeId) {
    if let Some(claim) = claim(cluster, &(namespace.into(), name.into())).cloned() {
        let zone = zone_affinity(cluster.node(node).labels());
        provision(cluster, &claim, zone);
    }
}

/// Makes a disk that takes the zone of its first pod, unless it is one for many nodes to share.
pub(super) fn provision_untied(
    cluster: &mut Cluster,
    claim: &Claim,
    allowed: Option<VolumeNodeAffinity>,
) {
    let name = provision(cluster, claim, allowed);
    let is_shared = |mode: &_| matches!(mode, AccessMode::ReadWriteMany | AccessMode::ReadOnlyMany);
    if !claim.spec.access_modes.iter().any(is_shared) {
        cluster.registry.untied_volumes.insert(name);
    }
}

/// Makes a disk for a claim and binds the two. Returns the disk's name.
pub(super) fn provision(
    cluster: &mut Cluster,
    claim: &Claim,
    node_affinity: Option<VolumeNodeAffinity>,
) -> Text {
    let (namespace, class) = (claim.metadata.namespace(), class_of(cluster, claim));
    let driver = class.map_or(PROVISIONER, |class| &class.provisioner).into();
    let policy = class.and_then(|class| class.reclaim_policy);
    cluster.registry.names_generated += 1;
    let serial = cluster.registry.names_generated.to_string();
    let handle = uid(&serial, namespace, &claim.metadata.name);
    let name = claim.spec.volume_name.clone();
    let name = name.unwrap_or_else(|| format!("pvc-{handle}").into());
    let volume = PersistentVolume {
        metadata: Meta {
            creation_timestamp: Some(stamp(cluster, cluster.now())),
            ..Meta::named(None, &name)
        },
        spec: PersistentVolumeSpec {
            access_modes: claim.spec.access_modes.clone(),
            capacity: claim.spec.resources.requests.clone(),
            claim_ref: None,
            csi: Some(CsiSource {
                driver,
                volume_handle: handle,
            }),
            node_affinity,
            persistent_volume_reclaim_policy: policy.or(Some(ReclaimPolicy::Delete)),
            storage_class_name: claim.class_name().cloned().unwrap_or_default(),
            volume_mode: claim.spec.volume_mode,
        },
        ..PersistentVolume::default()
    };
    store(cluster, volume);
    bind_claim(cluster, namespace, &claim.metadata.name, &name);
    name
}

/// Reachable from the nodes that pass any of the terms.
pub(super) fn affinity_of(
    terms: impl Iterator<Item = Vec<Requirement>>,
) -> Option<VolumeNodeAffinity> {
    let terms = terms.map(|match_expressions| NodeSelectorTerm {
        match_expressions,
        match_fields: Vec::new(),
    });
    let node_selector_terms: Vec<_> = terms.collect();
    (!node_selector_terms.is_empty()).then_some(VolumeNodeAffinity {
        required: Some(NodeSelector {
            node_selector_terms,
        }),
    })
}

/// Reachable from the zone of a node with these labels; from anywhere if it has no zone.
pub(super) fn zone_affinity(labels: &Labels) -> Option<VolumeNodeAffinity> {
    let zone = [keys::ZONE, keys::BETA_ZONE].into_iter().find_map(|key| {
        Some(vec![Requirement::single(
            key,
            Operator::In,
            labels.get(key)?.clone(),
        )])
    });
    affinity_of(zone.into_iter())
}

pub(super) fn set_affinity(
    cluster: &mut Cluster,
    name: &str,
    affinity: Option<VolumeNodeAffinity>,
) {
    edit(cluster, name, |volume| volume.spec.node_affinity = affinity);
}

/// A bound volume stays until its claim has gone.
pub(super) fn delete(cluster: &mut Cluster, name: &str) {
    if volume(cluster, name).is_some_and(|one| one.status.phase.as_deref() == Some(BOUND)) {
        let now = stamp(cluster, cluster.now());
        edit(cluster, name, |volume| {
            volume.metadata.deletion_timestamp = Some(now)
        });
    } else {
        remove(cluster, name);
    }
}

fn remove(cluster: &mut Cluster, name: &str) {
    cluster.registry.free_volumes.remove(name);
    cluster.registry.untied_volumes.remove(name);
    cluster.unstore_object(Kind::PersistentVolume, "", name);
}

/// For when a volume's claim has gone.
pub(super) fn reclaim(cluster: &mut Cluster, name: &str) {
    let Some(volume) = volume(cluster, name) else {
        return;
    };
    match volume.spec.persistent_volume_reclaim_policy {
        _ if volume.metadata.deletion_timestamp.is_some() => remove(cluster, name),
        Some(ReclaimPolicy::Delete) => remove(cluster, name),
        Some(ReclaimPolicy::Recycle) => edit(cluster, name, |volume| volume.spec.claim_ref = None),
        Some(ReclaimPolicy::Retain) | None => {
            edit(cluster, name, |volume| {
                volume.status.phase = Some(RELEASED.into())
            });
        }
    }
}
