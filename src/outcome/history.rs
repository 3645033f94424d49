//! Everything that happened in a run. There may be millions of pods, so records refer to each
//! other by position and share their strings.

use std::ops::Range;

use super::{NodeCondition, Sample, Series};
use crate::model::Text;
use crate::time::Time;

/// A position in `History::pods`.
pub type PodIndex = u32;
/// A position in `History::nodes`.
pub type NodeIndex = u32;
/// A position in `History::workloads`.
pub type WorkloadIndex = u32;

/// Every pod, node and event of a run. A time that never came is `Time::NEVER`.
#[derive(Clone, Debug, Default)]
pub struct History {
    /// When the run ended.
    pub end: Time,
    /// In order of creation.
    pub pods: Vec<PodRecord>,
    /// The names of all pods, end to end.
    pub pod_names: String,
    /// In the order in which they were added.
    pub nodes: Vec<NodeRecord>,
    /// What the pods belong to.
    pub workloads: Vec<WorkloadRecord>,
    /// In the order in which they happened.
    pub events: Vec<Event>,
    /// The whole cluster at the ends of ticks.
    pub series: Series<ClusterSample>,
}

impl History {
    /// The name of a pod.
    pub fn pod_name(&self, pod: &PodRecord) -> &str {
        &self.pod_names[pod.name.clone()]
    }

    /// What a pod belongs to.
    pub fn workload_of(&self, pod: &PodRecord) -> &WorkloadRecord {
        &self.workloads[pod.workload as usize]
    }

    /// What is on each node once everything at `time` has happened.
    pub fn loads_at(&self, time: Time) -> Vec<NodeLoad> {
        let mut loads = vec![NodeLoad::default(); self.nodes.len()];
        for pod in &self.pods {
            if let Some(node) = pod.node_at(time) {
                let load = &mut loads[node as usize];
                load.pods += 1;
                load.cpu_millis = load.cpu_millis.saturating_add(pod.cpu_millis);
                load.memory_bytes = load.memory_bytes.saturating_add(pod.memory_bytes);
            }
        }
        loads
    }

    /// The node to which a pod was bound.
    pub fn node_of(&self, pod: &PodRecord) -> Option<&NodeRecord> {
        pod.node.map(|node| &self.nodes[node as usize])
    }
}

/// The pods on a node at one instant.
#[derive(Clone, Copy, Debug, Default)]
pub struct NodeLoad {
    /// How many.
    pub pods: u32,
    /// The cpu that they request.
    pub cpu_millis: i64,
    /// The memory that they request.
    pub memory_bytes: i64,
}

/// The life of one pod.
#[derive(Clone, Debug)]
pub struct PodRecord {
    /// Where its name is in `History::pod_names`.
    pub name: Range<usize>,
    /// What it belongs to, which also gives its namespace.
    pub workload: WorkloadIndex,
    /// Where it was bound.
    pub node: Option<NodeIndex>,
    /// Time 0 for a pod of the input.
    pub created: Time,
    /// When it was bound.
    pub scheduled: Time,
    /// When it first became Ready.
    pub ready: Time,
    /// When it began to shut down.
    pub terminating: Time,
    /// When it finished or was gone.
    pub ended: Time,
    /// Why it ended, or is ending.
    pub end: Option<PodEnd>,
    /// Whether it had a node from the start, and so never waited.
    pub came_bound: bool,
    /// Whether its phase has been Running.
    pub started: bool,
    /// Requested cpu.
    pub cpu_millis: i64,
    /// Requested memory.
    pub memory_bytes: i64,
}

impl PodRecord {
    /// The node on which it takes room once everything at `time` has happened.
    pub fn node_at(&self, time: Time) -> Option<NodeIndex> {
        self.node
            .filter(|_| (self.scheduled..self.ended).contains(&time))
    }

    /// Its state at the end of the run.
    pub fn state(&self) -> &'static str {
        match self.end {
            Some(_) if self.ended == Time::NEVER => "Terminating",
            Some(PodEnd::Succeeded) => "Succeeded",
            Some(PodEnd::Failed) => "Failed",
            Some(PodEnd::Deleted) => "Deleted",
            Some(PodEnd::Evicted) => "Evicted",
            Some(PodEnd::Preempted) => "Preempted",
            None if self.started => "Running",
            None => "Pending",
        }
    }
}

/// Why a pod ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum PodEnd {
    /// It ran to its end.
    Succeeded,
    /// The kubelet refused it, or it came failed.
    Failed,
    /// A user or its controller removed it.
    Deleted,
    /// A drain, taint, lost node, autoscaler or descheduler removed it.
    Evicted,
    /// The scheduler removed it for a pod of higher priority.
    Preempted,
}

/// The life of one node.
#[derive(Clone, Debug, Default)]
pub struct NodeRecord {
    /// Its name.
    pub name: Text,
    /// Its latest zone label.
    pub zone: Option<Text>,
    /// The pool that it belongs to.
    pub pool: Option<Text>,
    /// Allocatable cpu.
    pub cpu_millis: i64,
    /// Allocatable memory.
    pub memory_bytes: i64,
    /// Its price.
    pub hourly_cost: Option<f64>,
    /// Its condition from each of these times on, and `None` once it is deleted. Empty for a name
    /// that only a pod has mentioned.
    pub conditions: Vec<(Time, Option<NodeCondition>)>,
}

impl NodeRecord {
    /// Its condition once everything at `time` has happened, if it exists then.
    pub fn condition_at(&self, time: Time) -> Option<&NodeCondition> {
        let passed = self.conditions.partition_point(|(from, _)| *from <= time);
        self.conditions[..passed].last()?.1.as_ref()
    }

    /// When it first joined.
    pub fn added(&self) -> Time {
        self.conditions
            .first()
            .map_or(Time::NEVER, |(time, _)| *time)
    }

    /// When it was deleted for good.
    pub fn removed(&self) -> Time {
        match self.conditions.last() {
            Some((time, None)) => *time,
            _ => Time::NEVER,
        }
    }
}

/// A workload, or the pods of a namespace that have none.
#[derive(Clone, Debug, Default)]
pub struct WorkloadRecord {
    /// The namespace of its pods.
    pub namespace: Text,
    /// As `namespace/name`; `None` for pods without a workload.
    pub key: Option<Text>,
    /// The `maxSkew` of its spread constraint over zones.
    pub zone_max_skew: Option<u32>,
    /// The `maxSkew` of its spread constraint over nodes.
    pub node_max_skew: Option<u32>,
    /// Its figures at the ends of ticks.
    pub series: Series<WorkloadSample>,
}

/// Something that happened, in Kubernetes' terms.
#[derive(Clone, Debug)]
pub struct Event {
    /// When.
    pub time: Time,
    /// Such as `Scheduled`.
    pub reason: &'static str,
    /// To what.
    pub subject: Subject,
    /// Where.
    pub node: Option<NodeIndex>,
    /// Absent where the reason says it all.
    pub message: Option<Text>,
}

/// What an event is about.
#[derive(Clone, Debug)]
pub enum Subject {
    /// A pod.
    Pod(PodIndex),
    /// The kind, namespace and name of any other object.
    Other(Box<[Text; 3]>),
}

/// The whole cluster at one instant.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct ClusterSample {
    /// Pods without a node.
    pub pending: u32,
    /// Pods that hold a node's resources.
    pub bound: u32,
    /// Ready pods.
    pub ready: u32,
    /// Nodes.
    pub nodes: u32,
    /// Requested by bound pods.
    pub cpu_requested_millis: i64,
    /// Of all nodes.
    pub cpu_allocatable_millis: i64,
    /// Requested by bound pods.
    pub memory_requested_bytes: i64,
    /// Of all nodes.
    pub memory_allocatable_bytes: i64,
    /// Unknown if a node is unpriced.
    pub hourly_cost: Option<f64>,
}

impl Sample for ClusterSample {
    fn figures(&self) -> impl IntoIterator<Item = i64> {
        [
            self.pending.into(),
            self.bound.into(),
            self.ready.into(),
            self.nodes.into(),
            self.cpu_requested_millis,
            self.memory_requested_bytes,
        ]
    }
}

/// One workload at one instant.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct WorkloadSample {
    /// Pods wanted.
    pub desired: u32,
    /// Ready pods.
    pub ready: u32,
    /// Most minus fewest pods in a zone.
    pub zone_skew: u32,
    /// Most minus fewest pods on a node.
    pub node_skew: u32,
}

impl Sample for WorkloadSample {
    fn figures(&self) -> impl IntoIterator<Item = i64> {
        [self.desired, self.ready, self.zone_skew, self.node_skew].map(i64::from)
    }
}
