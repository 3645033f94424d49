//! The rows of claims, volumes and the objects behind them.

use super::Table;
use crate::cluster::Cluster;
use crate::model::Kind;
use crate::model::storage::{
    AccessMode, Claim, CsiDriver, CsiNode, CsiStorageCapacity, PersistentVolume, ReclaimPolicy,
    StorageClass, VolumeAttachment,
};
use crate::view::words::{UNKNOWN, listed, or_none};

fn access_modes(modes: &[AccessMode]) -> String {
    listed(modes.iter().map(|mode| match mode {
        AccessMode::ReadWriteOnce => "RWO",
        AccessMode::ReadOnlyMany => "ROX",
        AccessMode::ReadWriteMany => "RWX",
        AccessMode::ReadWriteOncePod => "RWOP",
    }))
}

pub(super) fn claim(table: &mut Table, cluster: &Cluster, claim: &Claim) {
    let name = claim.spec.volume_name.as_deref().unwrap_or_default();
    let store = cluster.store();
    let volume = store.get::<PersistentVolume>(Kind::PersistentVolume, "", name);
    let status = match (claim.metadata.deletion_timestamp, claim.bound_volume()) {
        (Some(_), _) => "Terminating",
        (None, Some(_)) => "Bound",
        (None, None) => "Pending",
    };
    let size = volume.map(|volume| volume.size().to_string());
    let modes = volume.map(|volume| access_modes(&volume.spec.access_modes));
    table.cell("STATUS", status);
    table.cell("VOLUME", name);
    table.cell("CAPACITY", size.unwrap_or_default());
    table.cell("ACCESS MODES", modes.unwrap_or_default());
    table.cell(
        "STORAGECLASS",
        claim.class_name().cloned().unwrap_or_default(),
    );
    table.cell("VOLUMEATTRIBUTESCLASS", "<unset>");
    table.age();
    table.wide("VOLUMEMODE", format_args!("{:?}", claim.spec.volume_mode));
}

pub(super) fn volume(table: &mut Table, volume: &PersistentVolume) {
    let spec = &volume.spec;
    let claim = spec.claim_ref.as_ref();
    let claim = claim.map(|claim| format!("{}/{}", claim.namespace, claim.name));
    let implied = if claim.is_some() {
        "Bound"
    } else {
        "Available"
    };
    table.cell("CAPACITY", volume.size());
    table.cell("ACCESS MODES", access_modes(&spec.access_modes));
    let policy = spec
        .persistent_volume_reclaim_policy
        .unwrap_or(ReclaimPolicy::Retain);
    table.cell("RECLAIM POLICY", format_args!("{policy:?}"));
    table.cell("STATUS", volume.status.phase.as_deref().unwrap_or(implied));
    table.cell("CLAIM", claim.unwrap_or_default());
    table.cell("STORAGECLASS", &spec.storage_class_name);
    table.cell("VOLUMEATTRIBUTESCLASS", "<unset>");
    table.cell("REASON", "");
    table.age();
    table.wide("VOLUMEMODE", format_args!("{:?}", spec.volume_mode));
}

pub(super) fn class(table: &mut Table, class: &StorageClass) {
    let mode = class.volume_binding_mode;
    table.cell("PROVISIONER", &class.provisioner);
    let policy = class.reclaim_policy.unwrap_or(ReclaimPolicy::Delete);
    table.cell("RECLAIMPOLICY", format_args!("{policy:?}"));
    table.cell("VOLUMEBINDINGMODE", format_args!("{mode:?}"));
    table.cell("ALLOWVOLUMEEXPANSION", UNKNOWN);
    table.age();
}

pub(super) fn csi_node(table: &mut Table, node: &CsiNode) {
    table.cell("DRIVERS", node.spec.drivers.as_ref().map_or(0, Vec::len));
    table.age();
}

pub(super) fn driver(table: &mut Table, driver: &CsiDriver) {
    table.cell("STORAGECAPACITY", driver.spec.storage_capacity);
    table.age();
}

pub(super) fn capacity(table: &mut Table, capacity: &CsiStorageCapacity) {
    table.cell("STORAGECLASSNAME", &capacity.storage_class_name);
    table.cell("CAPACITY", or_none(capacity.capacity));
}

pub(super) fn attachment(table: &mut Table, attachment: &VolumeAttachment) {
    let spec = &attachment.spec;
    table.cell("ATTACHER", &spec.attacher);
    table.cell("PV", or_none(spec.source.persistent_volume_name.as_ref()));
    table.cell("NODE", &spec.node_name);
    table.age();
}
