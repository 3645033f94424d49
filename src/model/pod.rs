//! Pods.

use jiff::Timestamp;
use serde::de::IgnoredAny;
use serde::{Deserialize, Deserializer, Serialize};

use super::meta::Condition;
use super::node::Node;
use super::rules::{Affinity, SpreadConstraint, Toleration, empty_as_none, is_default};
use super::storage::Volume;
use super::{Labels, Meta, ResourceList, Text, keys};

const GRACE_SECONDS_DEFAULT: i64 = 30;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Pod {
    pub metadata: Meta,
    pub spec: PodSpec,
    pub status: PodStatus,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct PodSpec {
    pub containers: Vec<Container>,
    pub init_containers: Vec<Container>,
    /// Pod-level requests and limits.
    #[serde(skip_serializing_if = "is_default")]
    pub resources: Resources,
    pub overhead: ResourceList,
    #[serde(deserialize_with = "empty_as_none")]
    pub node_name: Option<Text>,
    pub node_selector: Labels,
    #[serde(skip_serializing_if = "is_default")]
    pub affinity: Affinity,
    pub tolerations: Vec<Toleration>,
    pub topology_spread_constraints: Vec<SpreadConstraint>,
    #[serde(deserialize_with = "empty_as_none")]
    pub scheduler_name: Option<Text>,
    pub scheduling_gates: Vec<Named>,
    #[serde(deserialize_with = "empty_as_none")]
    pub priority_class_name: Option<Text>,
    pub priority: Option<i32>,
    #[serde(deserialize_with = "empty_as_none")]
    pub preemption_policy: Option<PreemptionPolicy>,
    #[serde(deserialize_with = "empty_as_none")]
    pub runtime_class_name: Option<Text>,
    #[serde(deserialize_with = "empty_as_none")]
    pub restart_policy: Option<RestartPolicy>,
    pub termination_grace_period_seconds: Option<i64>,
    pub active_deadline_seconds: Option<i64>,
    #[serde(skip_serializing_if = "is_default")]
    pub host_network: bool,
    #[serde(deserialize_with = "volumes_that_matter")]
    pub volumes: Vec<Volume>,
    /// Not modelled; read so that it can be named.
    pub resource_claims: Vec<Named>,
}

impl PodSpec {
    /// Containers, then init containers.
    pub fn all_containers(&self) -> impl Iterator<Item = &Container> {
        self.containers.iter().chain(&self.init_containers)
    }

    pub fn all_containers_mut(&mut self) -> impl Iterator<Item = &mut Container> {
        self.containers.iter_mut().chain(&mut self.init_containers)
    }

    /// Containers and sidecars: those that run for the pod's whole life.
    pub fn lasting_containers(&self) -> impl Iterator<Item = &Container> {
        let sidecars = self.init_containers.iter().filter(|init| init.is_sidecar());
        self.containers.iter().chain(sidecars)
    }

    pub fn scheduler(&self) -> &str {
        self.scheduler_name
            .as_deref()
            .unwrap_or(keys::DEFAULT_SCHEDULER)
    }

    pub fn grace_seconds(&self) -> i64 {
        self.termination_grace_period_seconds
            .unwrap_or(GRACE_SECONDS_DEFAULT)
    }

    pub fn quality_of_service(&self) -> QualityOfService {
        let parts: Vec<&Resources> = if self.resources == Resources::default() {
            self.all_containers().map(|one| &one.resources).collect()
        } else {
            vec![&self.resources]
        };
        let mut bounds = parts.iter().flat_map(|part| {
            [keys::CPU, keys::MEMORY].map(|name| {
                [&part.requests, &part.limits]
                    .map(|list| list.get(name).filter(|one| !one.is_zero()))
            })
        });
        if bounds.clone().all(|bound| bound == [None, None]) {
            QualityOfService::BestEffort
        } else if bounds.all(|[request, limit]| limit.is_some() && request == limit) {
            QualityOfService::Guaranteed
        } else {
            QualityOfService::Burstable
        }
    }

    /// Whether `nodeSelector` and the required node affinity both allow the node.
    pub fn selects_node(&self, node: &Node) -> bool {
        let Meta { name, labels, .. } = &node.metadata;
        let required = self.affinity.node_affinity.required.as_ref();
        labels.includes(&self.node_selector)
            && required.is_none_or(|selector| selector.matches(name, labels))
    }
}

/// From the first to be evicted to the last.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum QualityOfService {
    BestEffort,
    Burstable,
    Guaranteed,
}

/// Dropping the rest keeps pods alike that differ only in a token volume's random name.
fn volumes_that_matter<'de, D: Deserializer<'de>>(reader: D) -> Result<Vec<Volume>, D::Error> {
    let mut volumes = Option::<Vec<Volume>>::deserialize(reader)?.unwrap_or_default();
    volumes.retain(Volume::matters);
    volumes.shrink_to_fit();
    Ok(volumes)
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(default)]
pub struct Named {
    pub name: Text,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum PreemptionPolicy {
    PreemptLowerPriority,
    Never,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum RestartPolicy {
    Always,
    OnFailure,
    Never,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Container {
    pub name: Text,
    pub image: Text,
    pub resources: Resources,
    pub ports: Vec<ContainerPort>,
    pub restart_policy: Option<RestartPolicy>,
    pub readiness_probe: Option<Probe>,
    pub startup_probe: Option<Probe>,
    pub lifecycle: Option<Lifecycle>,
}

impl Container {
    /// For an init container: whether it keeps running beside the others.
    pub fn is_sidecar(&self) -> bool {
        self.restart_policy == Some(RestartPolicy::Always)
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(default)]
pub struct Resources {
    pub requests: ResourceList,
    pub limits: ResourceList,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "UPPERCASE", from = "String")]
pub enum Protocol {
    #[default]
    Tcp,
    Udp,
    Sctp,
}

/// Real dumps hold other words too, such as `HTTP`, which all run over TCP.
impl From<String> for Protocol {
    fn from(word: String) -> Protocol {
        match word.to_ascii_uppercase().as_str() {
            "UDP" => Protocol::Udp,
            "SCTP" => Protocol::Sctp,
            _ => Protocol::Tcp,
        }
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct ContainerPort {
    pub container_port: u16,
    #[serde(skip_serializing_if = "is_default")]
    pub host_port: u16,
    #[serde(rename = "hostIP", deserialize_with = "empty_as_none")]
    pub host_ip: Option<Text>,
    pub protocol: Protocol,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Probe {
    pub initial_delay_seconds: u32,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Lifecycle {
    pub pre_stop: Option<PreStop>,
}

/// A `preStop` hook, cut down to how long it sleeps.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(from = "PreStopAsWritten")]
pub struct PreStop {
    pub sleep: Option<Sleep>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(default)]
pub struct Sleep {
    pub seconds: u32,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct PreStopAsWritten {
    sleep: Option<Sleep>,
    exec: Exec,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Exec {
    command: Vec<serde_json::Value>,
}

impl From<PreStopAsWritten> for PreStop {
    fn from(hook: PreStopAsWritten) -> PreStop {
        let parts = hook.exec.command.iter().filter_map(|part| part.as_str());
        let mut words = parts.flat_map(|part| part.split([' ', ';', '&', '\n']));
        let mut slept = || {
            words.find(|word| word.rsplit('/').next() == Some("sleep"))?;
            let seconds = words.next()?.trim_end_matches('s').parse().ok()?;
            Some(Sleep { seconds })
        };
        PreStop {
            sleep: hook.sleep.or_else(&mut slept),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Phase {
    Pending,
    Running,
    Succeeded,
    Failed,
    Unknown,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct PodStatus {
    #[serde(deserialize_with = "empty_as_none")]
    pub phase: Option<Phase>,
    pub reason: Option<Text>,
    /// Never read from the input, where it is free text.
    #[serde(skip_deserializing)]
    pub message: Option<Text>,
    pub conditions: Vec<Condition>,
    pub start_time: Option<Timestamp>,
    #[serde(deserialize_with = "empty_as_none")]
    pub nominated_node_name: Option<Text>,
    pub container_statuses: Vec<ContainerStatus>,
    pub init_container_statuses: Vec<ContainerStatus>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct ContainerStatus {
    pub name: Text,
    pub restart_count: u32,
    /// What the container has now, which differs from its spec during a resize.
    pub resources: Option<Resources>,
    pub allocated_resources: ResourceList,
}

/// Marks a field as present and keeps nothing of it.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize)]
pub struct Present {}

impl<'de> Deserialize<'de> for Present {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Present, D::Error> {
        IgnoredAny::deserialize(deserializer).map(|_| Present {})
    }
}
