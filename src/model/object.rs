//! The one list of the kinds of object that podsim models.

use std::sync::Arc;

use serde::{Deserialize, Deserializer};
use serde_json::Value;

use super::Meta;
use super::autoscaling::PodAutoscaler;
use super::meta::Bare;
use super::node::Node;
use super::pod::Pod;
use super::policy::{Budget, LimitRange, PriorityClass, ResourceQuota, RuntimeClass, Service};
use super::storage::{
    Claim, CsiDriver, CsiNode, CsiStorageCapacity, PersistentVolume, StorageClass, VolumeAttachment,
};
use super::workload::Workload;

/// How the API and kubectl name a kind.
#[derive(Clone, Copy, Debug)]
pub struct KindNames {
    pub kind: &'static str,
    pub api_version: &'static str,
    pub plural: &'static str,
    /// Empty if it has none.
    pub short: &'static str,
    pub is_namespaced: bool,
}

macro_rules! kinds {
    ($($variant:ident($body:ty): $kind:literal, $version:literal, $plural:literal, $short:literal, $namespaced:literal;)*) => {
        /// A kind of Kubernetes object.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub enum Kind {
            $(#[doc = $kind] $variant,)*
        }

        /// A Kubernetes object. Clones are cheap.
        #[derive(Clone, Debug, PartialEq)]
        pub enum Object {
            $($variant(Arc<$body>),)*
        }

        impl Kind {
            /// Every kind, each after those that it may refer to.
            pub const ALL: &[Kind] = &[$(Kind::$variant,)*];

            pub(crate) const fn names(self) -> KindNames {
                match self {
                    $(Kind::$variant => KindNames {
                        kind: $kind,
                        api_version: $version,
                        plural: $plural,
                        short: $short,
                        is_namespaced: $namespaced,
                    },)*
                }
            }
        }

        impl Object {
            pub fn read<'de, D: Deserializer<'de>>(kind: Kind, source: D) -> Result<Object, D::Error> {
                match kind {
                    $(Kind::$variant => <$body>::deserialize(source).map(|body| Object::$variant(Arc::new(body))),)*
                }
            }

            pub fn kind(&self) -> Kind {
                match self {
                    $(Object::$variant(_) => Kind::$variant,)*
                }
            }

            pub fn meta(&self) -> &Meta {
                match self {
                    $(Object::$variant(body) => &body.metadata,)*
                }
            }

            pub fn meta_mut(&mut self) -> &mut Meta {
                match self {
                    $(Object::$variant(body) => &mut Arc::make_mut(body).metadata,)*
                }
            }

            /// The body, if it is of type `T`.
            pub fn body<T: 'static>(&self) -> Option<&Arc<T>> {
                match self {
                    $(Object::$variant(body) => (body as &dyn std::any::Any).downcast_ref(),)*
                }
            }

            fn body_value(&self) -> serde_json::Result<Value> {
                match self {
                    $(Object::$variant(body) => serde_json::to_value(body),)*
                }
            }
        }
    };
}

kinds! {
    Namespace(Bare): "Namespace", "v1", "namespaces", "ns", false;
    PriorityClass(PriorityClass): "PriorityClass", "scheduling.k8s.io/v1", "priorityclasses", "pc", false;
    RuntimeClass(RuntimeClass): "RuntimeClass", "node.k8s.io/v1", "runtimeclasses", "", false;
    LimitRange(LimitRange): "LimitRange", "v1", "limitranges", "limits", true;
    ResourceQuota(ResourceQuota): "ResourceQuota", "v1", "resourcequotas", "quota", true;
    Service(Service): "Service", "v1", "services", "svc", true;
    Node(Node): "Node", "v1", "nodes", "no", false;
    StorageClass(StorageClass): "StorageClass", "storage.k8s.io/v1", "storageclasses", "sc", false;
    CsiDriver(CsiDriver): "CSIDriver", "storage.k8s.io/v1", "csidrivers", "", false;
    CsiNode(CsiNode): "CSINode", "storage.k8s.io/v1", "csinodes", "", false;
    CsiStorageCapacity(CsiStorageCapacity): "CSIStorageCapacity", "storage.k8s.io/v1", "csistoragecapacities", "", true;
    PersistentVolume(PersistentVolume): "PersistentVolume", "v1", "persistentvolumes", "pv", false;
    VolumeAttachment(VolumeAttachment): "VolumeAttachment", "storage.k8s.io/v1", "volumeattachments", "", false;
    Claim(Claim): "PersistentVolumeClaim", "v1", "persistentvolumeclaims", "pvc", true;
    Budget(Budget): "PodDisruptionBudget", "policy/v1", "poddisruptionbudgets", "pdb", true;
    Deployment(Workload): "Deployment", "apps/v1", "deployments", "deploy", true;
    ReplicaSet(Workload): "ReplicaSet", "apps/v1", "replicasets", "rs", true;
    ReplicationController(Workload): "ReplicationController", "v1", "replicationcontrollers", "rc", true;
    StatefulSet(Workload): "StatefulSet", "apps/v1", "statefulsets", "sts", true;
    DaemonSet(Workload): "DaemonSet", "apps/v1", "daemonsets", "ds", true;
    CronJob(Workload): "CronJob", "batch/v1", "cronjobs", "cj", true;
    Job(Workload): "Job", "batch/v1", "jobs", "", true;
    PodAutoscaler(PodAutoscaler): "HorizontalPodAutoscaler", "autoscaling/v2", "horizontalpodautoscalers", "hpa", true;
    Pod(Pod): "Pod", "v1", "pods", "po", true;
}

impl Kind {
    /// The kind that an object's `kind` field names.
    pub fn named(kind: &str) -> Option<Kind> {
        Kind::ALL
            .iter()
            .copied()
            .find(|known| known.names().kind == kind)
    }
}

impl Object {
    /// The object as JSON, for patching. Templates come whole, so this must never be printed.
    pub fn to_value(&self) -> Value {
        let mut value = self
            .body_value()
            .expect("model types have only string keys");
        drop_unset(&mut value);
        value["apiVersion"] = self.kind().names().api_version.into();
        value["kind"] = self.kind().names().kind.into();
        value
    }
}

/// Removes null and empty-list fields at every depth. An empty map stays: `emptyDir: {}`.
pub fn drop_unset(value: &mut Value) {
    match value {
        Value::Object(fields) => fields.retain(|_, field| {
            drop_unset(field);
            !field.is_null() && !field.as_array().is_some_and(Vec::is_empty)
        }),
        Value::Array(items) => items.iter_mut().for_each(drop_unset),
        _ => {}
    }
}
