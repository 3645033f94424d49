//! How the cluster looked when a run ended.

use crate::model::Text;

/// The nodes and the waiting pods at the end.
#[derive(Clone, Debug, Default)]
pub struct Ending {
    /// In the order in which they were added.
    pub nodes: Vec<NodeEnding>,
    /// Largest group first.
    pub pending: Vec<PendingGroup>,
    /// Pods that are neither finished nor terminating.
    pub active_pods: u64,
    /// Those of them that are Ready.
    pub ready_pods: u64,
    /// Whether another seed could give another result.
    pub rests_on_chance: bool,
}

/// A node at the end.
#[derive(Clone, Debug, Default)]
pub struct NodeEnding {
    /// Its name.
    pub name: Text,
    /// Its zone label.
    pub zone: Option<Text>,
    /// Pods that hold its resources.
    pub pods: u32,
    /// Requested cpu as a share of allocatable.
    pub cpu_share: f64,
    /// Requested memory as a share of allocatable.
    pub memory_share: f64,
    /// Whether it takes pods.
    pub condition: NodeCondition,
}

/// What keeps pods off a node, if anything.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct NodeCondition {
    /// Whether its Ready condition is not true.
    pub not_ready: bool,
    /// Whether it is marked unschedulable.
    pub cordoned: bool,
    /// As `key=value:Effect`, without those that only repeat the two flags above.
    pub taints: Vec<Text>,
}

impl NodeCondition {
    /// In a word, the gravest thing that keeps pods off.
    pub fn hindrance(&self) -> Option<&'static str> {
        match self {
            _ if self.not_ready => Some("not Ready"),
            _ if self.cordoned => Some("cordoned"),
            _ if !self.taints.is_empty() => Some("tainted"),
            _ => None,
        }
    }

    /// As the STATUS column of `kubectl get nodes`.
    pub fn status(&self) -> &'static str {
        match (self.not_ready, self.cordoned) {
            (false, false) => "Ready",
            (false, true) => "Ready,SchedulingDisabled",
            (true, false) => "NotReady",
            (true, true) => "NotReady,SchedulingDisabled",
        }
    }
}

/// A Pending message up to where it turns from the filters to what was tried after them.
pub fn without_preemption(message: &str) -> &str {
    let starts = [" no new claims to deallocate", " preemption:"];
    let end = starts.iter().filter_map(|start| message.find(start)).min();
    &message[..end.unwrap_or(message.len())]
}

/// The pods of one workload that have no node.
#[derive(Clone, Debug, Default)]
pub struct PendingGroup {
    /// As `namespace/name`.
    pub workload: Text,
    /// How many wait.
    pub pods: u64,
    /// One of them, as `namespace/name`.
    pub example: Text,
    /// The scheduler's message for that one.
    pub message: Option<Text>,
}
