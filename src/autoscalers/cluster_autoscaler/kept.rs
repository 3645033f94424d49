//! Why a node is not removed: the autoscaler's own short reasons, and the same in words.

use super::utilization::Utilization;
use crate::cluster::{ClassId, Cluster, NodeId, PodName};
use crate::model::{Text, keys};
use crate::outcome::KeptNode;
use crate::time::Time;

#[derive(Clone, Debug)]
pub enum Kept {
    ScaleDownOff,
    ClusterUnhealthy,
    BeingRemoved,
    BeingUpgraded,
    AtMinimum(u32),
    Annotated,
    Busy(Utilization),
    ByPod {
        name: PodName,
        class: ClassId,
        blocker: Blocker,
    },
    /// No scan has looked at it since it became a candidate.
    NotScanned,
    UnneededSince(Time),
}

/// What it is about a pod that keeps its node.
#[derive(Clone, Debug)]
pub enum Blocker {
    ControllerNotFound,
    NotReplicated,
    SystemPod { until: Time },
    NotSafeToEvict,
    LocalStorage,
    Budget(Text),
    NoPlace,
}

impl Blocker {
    fn words(&self) -> (&'static str, String) {
        match self {
            Blocker::ControllerNotFound => (
                "ControllerNotFound",
                "has a controller that no longer exists".into(),
            ),
            Blocker::NotReplicated => (
                "NotReplicated",
                "has no ReplicaSet, StatefulSet or Job to replace it".into(),
            ),
            Blocker::SystemPod { .. } => (
                "UnmovableKubeSystemPod",
                "is a system pod without a budget, less than an hour old".into(),
            ),
            Blocker::NotSafeToEvict => (
                "NotSafeToEvictAnnotation",
                format!("is annotated {}=false", keys::SAFE_TO_EVICT),
            ),
            Blocker::LocalStorage => (
                "LocalStorageRequested",
                "has local storage (emptyDir or hostPath)".into(),
            ),
            Blocker::Budget(name) => (
                "NotEnoughPdb",
                format!("is under the budget {name}, which allows no more disruptions"),
            ),
            Blocker::NoPlace => ("NoPlaceToMovePods", "fits on no other node".into()),
        }
    }
}

impl Kept {
    /// When time alone ends this reason.
    pub fn lapses_at(&self) -> Time {
        match self {
            Kept::ByPod {
                blocker: Blocker::SystemPod { until },
                ..
            } => *until,
            _ => Time::NEVER,
        }
    }

    fn words(&self, cluster: &Cluster) -> (&'static str, String) {
        match self {
            Kept::ScaleDownOff => ("ScaleDownDisabled", "scaleDownEnabled is false".into()),
            Kept::ClusterUnhealthy => (
                "ClusterUnhealthy",
                "the autoscaler has halted, as too many nodes are unready".into(),
            ),
            Kept::BeingRemoved => ("CurrentlyBeingDeleted", "it is being drained".into()),
            Kept::BeingUpgraded => ("NodeGroupUpgrading", "its pool is being upgraded".into()),
            Kept::AtMinimum(least) => (
                "NodeGroupMinSizeReached",
                format!("its pool is at its minimum of {least}"),
            ),
            Kept::Annotated => (
                "ScaleDownDisabledAnnotation",
                format!("it is annotated {}=true", keys::SCALE_DOWN_DISABLED),
            ),
            Kept::Busy(utilization) => {
                let resource = cluster.resources.name(utilization.resource);
                let (share, threshold) = (utilization.share * 100.0, utilization.threshold * 100.0);
                (
                    "NotUnderutilized",
                    format!(
                        "{share:.0}% of its {resource} is requested, which is not below {threshold:.0}%"
                    ),
                )
            }
            Kept::ByPod {
                name,
                class,
                blocker,
            } => {
                let (namespace, name) = (&cluster.class(*class).key.namespace, cluster.spell(name));
                let (reason, predicate) = blocker.words();
                (reason, format!("pod {namespace}/{name} {predicate}"))
            }
            Kept::NotScanned => (
                "NotUnneededLongEnough",
                "it is a candidate that no scan has tried yet".into(),
            ),
            Kept::UnneededSince(since) => (
                "NotUnneededLongEnough",
                format!("it has been unneeded since {since}, and waits its turn"),
            ),
        }
    }

    pub fn describe(&self, cluster: &Cluster, node: NodeId) -> KeptNode {
        let (reason, message) = self.words(cluster);
        KeptNode {
            node: cluster.node(node).name().clone(),
            reason: reason.into(),
            message: message.into(),
        }
    }
}
