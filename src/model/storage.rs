//! Volumes, claims, and the objects that say where a disk can be made or attached.

use serde::{Deserialize, Serialize};

use super::pod::{Present, Resources};
use super::selector::{LabelSelector, NodeSelector};
use super::{Meta, Quantity, ResourceList, Text, keys};

/// A volume of a pod.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Volume {
    pub name: Text,
    pub empty_dir: Option<EmptyDir>,
    pub host_path: Option<Present>,
    pub persistent_volume_claim: Option<ClaimSource>,
    pub ephemeral: Option<Box<EphemeralSource>>,
    pub aws_elastic_block_store: Option<Box<InlineDisk>>,
    pub gce_persistent_disk: Option<Box<InlineDisk>>,
    pub iscsi: Option<Box<InlineDisk>>,
    pub rbd: Option<Box<InlineDisk>>,
}

impl Volume {
    /// Whether it can affect scheduling or eviction.
    pub fn matters(&self) -> bool {
        *self
            != Volume {
                name: self.name.clone(),
                ..Volume::default()
            }
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(default)]
pub struct EmptyDir {
    pub medium: Option<Text>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct ClaimSource {
    pub claim_name: Text,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct EphemeralSource {
    pub volume_claim_template: ClaimTemplate,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(default)]
pub struct ClaimTemplate {
    pub spec: ClaimSpec,
}

/// A disk that a pod names directly. Each kind of disk fills its own fields.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct InlineDisk {
    #[serde(rename = "volumeID")]
    pub volume_id: Option<Text>,
    pub pd_name: Option<Text>,
    pub iqn: Option<Text>,
    pub monitors: Vec<Text>,
    pub pool: Option<Text>,
    pub image: Option<Text>,
    pub read_only: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[allow(clippy::enum_variant_names, reason = "these are Kubernetes' names")]
pub enum AccessMode {
    ReadWriteOnce,
    ReadOnlyMany,
    ReadWriteMany,
    ReadWriteOncePod,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum VolumeMode {
    #[default]
    Filesystem,
    Block,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct StoragePhase {
    pub phase: Option<Text>,
}

/// A PersistentVolumeClaim.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Claim {
    pub metadata: Meta,
    pub spec: ClaimSpec,
    pub status: StoragePhase,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct ClaimSpec {
    pub access_modes: Vec<AccessMode>,
    pub resources: Resources,
    pub selector: Option<LabelSelector>,
    /// `None` asks for the default class, and the empty string for no class.
    pub storage_class_name: Option<Text>,
    pub volume_mode: VolumeMode,
    #[serde(deserialize_with = "super::rules::empty_as_none")]
    pub volume_name: Option<Text>,
}

impl Claim {
    pub fn class_name(&self) -> Option<&Text> {
        let beta = self.metadata.annotations.get(keys::BETA_STORAGE_CLASS);
        beta.or(self.spec.storage_class_name.as_ref())
    }

    pub fn size(&self) -> Quantity {
        self.spec
            .resources
            .requests
            .get(keys::STORAGE)
            .copied()
            .unwrap_or_default()
    }

    /// The volume, once binding is complete. The scheduler does not read the phase for this.
    pub fn bound_volume(&self) -> Option<&Text> {
        let is_complete = self.metadata.annotations.contains(keys::BIND_COMPLETED);
        self.spec.volume_name.as_ref().filter(|_| is_complete)
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct PersistentVolume {
    pub metadata: Meta,
    pub spec: PersistentVolumeSpec,
    pub status: StoragePhase,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct PersistentVolumeSpec {
    pub access_modes: Vec<AccessMode>,
    pub capacity: ResourceList,
    pub claim_ref: Option<ClaimReference>,
    pub csi: Option<CsiSource>,
    pub node_affinity: Option<VolumeNodeAffinity>,
    pub persistent_volume_reclaim_policy: Option<ReclaimPolicy>,
    pub storage_class_name: Text,
    pub volume_mode: VolumeMode,
}

/// What becomes of a volume when its claim is deleted.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum ReclaimPolicy {
    Retain,
    Delete,
    Recycle,
}

impl PersistentVolume {
    pub fn size(&self) -> Quantity {
        self.spec
            .capacity
            .get(keys::STORAGE)
            .copied()
            .unwrap_or_default()
    }

    pub fn required_nodes(&self) -> Option<&NodeSelector> {
        self.spec.node_affinity.as_ref()?.required.as_ref()
    }

    /// Whether its node affinity allows a node with these labels. Node names play no part.
    pub fn is_reachable_from(&self, labels: &super::Labels) -> bool {
        self.required_nodes()
            .is_none_or(|selector| selector.matches_labels(labels))
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct ClaimReference {
    pub namespace: Text,
    pub name: Text,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct CsiSource {
    pub driver: Text,
    pub volume_handle: Text,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct VolumeNodeAffinity {
    pub required: Option<NodeSelector>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum BindingMode {
    #[default]
    Immediate,
    WaitForFirstConsumer,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct StorageClass {
    pub metadata: Meta,
    pub provisioner: Text,
    pub reclaim_policy: Option<ReclaimPolicy>,
    pub volume_binding_mode: BindingMode,
    pub allowed_topologies: Vec<TopologyTerm>,
}

impl StorageClass {
    pub fn can_provision(&self) -> bool {
        !matches!(&*self.provisioner, "" | "kubernetes.io/no-provisioner")
    }

    /// Whether it may make a disk for a node with these labels.
    pub fn allows(&self, labels: &super::Labels) -> bool {
        let holds = |test: &TopologyValues| {
            labels
                .get(&test.key)
                .is_some_and(|value| test.values.contains(value))
        };
        self.allowed_topologies.is_empty()
            || self
                .allowed_topologies
                .iter()
                .any(|term| term.match_label_expressions.iter().all(holds))
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct TopologyTerm {
    pub match_label_expressions: Vec<TopologyValues>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct TopologyValues {
    pub key: Text,
    pub values: Vec<Text>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct CsiNode {
    pub metadata: Meta,
    pub spec: CsiNodeSpec,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct CsiNodeSpec {
    pub drivers: Option<Vec<CsiNodeDriver>>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct CsiNodeDriver {
    pub name: Text,
    pub allocatable: Option<VolumeCount>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct VolumeCount {
    pub count: Option<u32>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct CsiDriver {
    pub metadata: Meta,
    pub spec: CsiDriverSpec,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct CsiDriverSpec {
    pub storage_capacity: bool,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct CsiStorageCapacity {
    pub metadata: Meta,
    pub storage_class_name: Text,
    pub node_topology: Option<LabelSelector>,
    pub capacity: Option<Quantity>,
    pub maximum_volume_size: Option<Quantity>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct VolumeAttachment {
    pub metadata: Meta,
    pub spec: VolumeAttachmentSpec,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct VolumeAttachmentSpec {
    pub attacher: Text,
    pub node_name: Text,
    pub source: AttachedVolume,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct AttachedVolume {
    pub persistent_volume_name: Option<Text>,
}
