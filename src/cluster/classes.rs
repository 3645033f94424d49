//! Pod classes: everything that pods have in common is stored and worked out once.

use std::borrow::Borrow;
use std::hash::{Hash, Hasher};
use std::ops::Deref;
use std::sync::Arc;

use smallvec::SmallVec;

use super::requests::scored_request;
use super::{
    Catalog, ClassId, Cluster, GroupId, NodeId, Owner, OwnerId, Pod, PodCounts, PodId, Requests,
    ResourceId,
};
use crate::model::pod::{PodSpec, Protocol};
use crate::model::{Labels, Text, keys};

/// What makes two pods one class.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct ClassKey {
    pub namespace: Text,
    pub labels: Labels,
    pub annotations: Labels,
    /// After admission. `nodeName` and a DaemonSet's pin to a node are on the pod instead.
    pub spec: Arc<PodSpec>,
    pub owner: Option<OwnerId>,
    /// The `PodTemplate::revision` that its pods were made from; 0 if that is not known.
    pub revision: u64,
}

impl ClassKey {
    /// Whether these are a kubelet's own pods, which the API only mirrors.
    #[inline]
    pub fn is_static(&self) -> bool {
        self.annotations.contains(keys::MIRROR_POD)
    }
}

impl Cluster {
    /// Whether this is a kubelet's own pod, which the API only mirrors.
    #[inline]
    pub fn is_static(&self, pod: &Pod) -> bool {
        self.class(pod.class).key.is_static()
    }

    /// The pod's owner, if that is a DaemonSet, even one that the input lacks.
    #[inline]
    pub fn daemon_set_of(&self, pod: &Pod) -> Option<&Owner> {
        let owner = self.owner(pod.owner?);
        (owner.kind.name() == "DaemonSet").then_some(owner)
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct HostPort {
    /// `None` for every address.
    pub address: Option<Text>,
    pub protocol: Protocol,
    pub number: u16,
}

impl HostPort {
    pub fn clashes_with(&self, other: &HostPort) -> bool {
        (self.number, self.protocol) == (other.number, other.protocol)
            && (self.address.is_none() || other.address.is_none() || self.address == other.address)
    }
}

/// The part of a class that never changes.
#[derive(Debug)]
pub struct ClassFacts {
    pub key: ClassKey,
    /// What its spec asks for. A pod that draws its size has requests of its own.
    pub requests: Requests,
    /// With pod-level requests, the cpu and memory by which a pod is scored before it is placed.
    pub scored_while_waiting: Option<(i64, i64)>,
    pub priority: i32,
    pub host_ports: Vec<HostPort>,
    /// The claims that it mounts, in its own namespace.
    pub claims: Vec<Text>,
    /// Copied from the spec, which need then not be fetched from memory for each pod.
    pub has_ephemeral_volumes: bool,
    pub grace_seconds: i64,
}

/// A pod that takes room on a node.
#[derive(Clone, Copy, Debug)]
pub struct Placed {
    pub pod: PodId,
    pub node: NodeId,
    pub is_terminating: bool,
}

/// Pods that differ only in name, node, state and perhaps size.
#[derive(Clone, Debug)]
pub struct Class {
    facts: Arc<ClassFacts>,
    /// Whether `claims` has any, which each change of a pod asks.
    pub(super) has_claims: bool,
    pub counts: PodCounts,
    /// In no particular order.
    pub placed: Vec<Placed>,
    /// The groups that select it.
    pub groups: SmallVec<[GroupId; 4]>,
}

impl Deref for Class {
    type Target = ClassFacts;
    fn deref(&self) -> &ClassFacts {
        &self.facts
    }
}

/// Lets the map be searched by key while holding only the shared facts.
#[derive(Clone, Debug)]
pub(super) struct ByKey(Arc<ClassFacts>);

impl Borrow<ClassKey> for ByKey {
    fn borrow(&self) -> &ClassKey {
        &self.0.key
    }
}

impl Hash for ByKey {
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        self.0.key.hash(hasher);
    }
}

impl PartialEq for ByKey {
    fn eq(&self, other: &Self) -> bool {
        self.0.key == other.0.key
    }
}

impl Eq for ByKey {}

pub(super) type Classes = Catalog<ByKey, ClassId, Class>;

fn host_ports(spec: &PodSpec) -> Vec<HostPort> {
    let ports = spec
        .lasting_containers()
        .flat_map(|container| &container.ports);
    let on_host = ports
        .filter(|port| port.host_port > 0)
        .map(|port| HostPort {
            address: port
                .host_ip
                .clone()
                .filter(|address| &**address != "0.0.0.0"),
            protocol: port.protocol,
            number: port.host_port,
        });
    on_host.collect()
}

impl Cluster {
    #[inline]
    pub fn class(&self, id: ClassId) -> &Class {
        &self.classes[id]
    }

    pub fn class_ids(&self) -> impl Iterator<Item = ClassId> + use<> {
        self.classes.ids()
    }

    /// The class of pods like this, made if it is new. Callers keep the id: this hashes the spec.
    pub fn intern_class(&mut self, key: ClassKey) -> ClassId {
        if let Some(id) = self.classes.find(&key) {
            return id;
        }
        let facts = Arc::new(self.facts_of(key));
        let class = Class {
            facts: Arc::clone(&facts),
            has_claims: !facts.claims.is_empty(),
            counts: PodCounts::default(),
            placed: Vec::new(),
            groups: SmallVec::new(),
        };
        let id = self.classes.add(ByKey(facts), class);
        if let Some(owner) = self.class(id).key.owner {
            self.owners.all[owner].classes.push(id);
        }
        self.join_groups(id);
        id
    }

    fn facts_of(&mut self, key: ClassKey) -> ClassFacts {
        let spec = &key.spec;
        let scored_while_waiting = (!spec.resources.requests.is_empty()).then(|| {
            let cpu = ResourceId::CPU.amount(scored_request(spec, keys::CPU));
            (
                cpu,
                ResourceId::MEMORY.amount(scored_request(spec, keys::MEMORY)),
            )
        });
        let claims = spec
            .volumes
            .iter()
            .filter_map(|volume| volume.persistent_volume_claim.as_ref());
        ClassFacts {
            requests: self.resources.requests_of(spec),
            scored_while_waiting,
            priority: spec.priority.unwrap_or(0),
            host_ports: host_ports(spec),
            has_ephemeral_volumes: spec.volumes.iter().any(|volume| volume.ephemeral.is_some()),
            grace_seconds: spec.grace_seconds(),
            claims: claims.map(|source| source.claim_name.clone()).collect(),
            key,
        }
    }
}
