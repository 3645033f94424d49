//! Nodes.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::meta::Condition;
use super::rules::{Taint, Toleration, is_default};
use super::{Meta, ResourceList, Text, keys};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Node {
    pub metadata: Meta,
    pub spec: NodeSpec,
    /// Shared by the nodes of a pool.
    pub status: Arc<NodeStatus>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct NodeSpec {
    #[serde(skip_serializing_if = "is_default")]
    pub unschedulable: bool,
    pub taints: Vec<Taint>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct NodeStatus {
    pub capacity: ResourceList,
    pub allocatable: ResourceList,
    pub conditions: Vec<Condition>,
    pub images: Vec<NodeImage>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct NodeImage {
    pub names: Option<Vec<Text>>,
    pub size_bytes: i64,
}

impl Node {
    pub fn allocatable(&self) -> &ResourceList {
        if self.status.allocatable.is_empty() {
            &self.status.capacity
        } else {
            &self.status.allocatable
        }
    }

    /// A node without conditions counts as Ready.
    pub fn is_ready(&self) -> bool {
        Condition::find(&self.status.conditions, "Ready").is_none_or(Condition::is_true)
    }

    pub fn zone(&self) -> Option<&Text> {
        let labels = &self.metadata.labels;
        labels
            .get(keys::ZONE)
            .or_else(|| labels.get(keys::BETA_ZONE))
    }

    /// The region and zone by which the control plane groups nodes. The beta labels win.
    pub fn failure_domain(&self) -> FailureDomain<&Text> {
        let labels = &self.metadata.labels;
        let read = |beta, stable| {
            let value = labels.get(beta).or_else(|| labels.get(stable));
            value.filter(|value| !value.is_empty())
        };
        (
            read(keys::BETA_REGION, keys::REGION),
            read(keys::BETA_ZONE, keys::ZONE),
        )
    }

    pub fn untolerated_taints<'a>(
        &'a self,
        tolerations: &'a [Toleration],
    ) -> impl Iterator<Item = &'a Taint> {
        self.spec
            .taints
            .iter()
            .filter(|taint| !taint.is_tolerated_by(tolerations))
    }
}

/// A region and a zone, either of which a node may lack.
pub type FailureDomain<T> = (Option<T>, Option<T>);
