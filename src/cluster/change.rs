//! The log of changes.
//!
//! A reader runs after the fact, so the cluster may already be further on than the change that it
//! is looking at. Count with what the change itself carries.

use super::{ClassId, NodeId, OwnerId, PodId, PodState};
use crate::model::Kind;

#[derive(Clone, Copy, Debug)]
pub enum Change {
    /// A pod was created, moved on in its life, or was removed.
    Pod(PodChange),
    /// A pod's labels, spec or owner changed, so that it has another class. `before` equals
    /// `after`. To a reader that counts, this is a pod leaving `was` and one joining `class`.
    PodReclassified {
        change: PodChange,
        was: ClassId,
    },
    /// A second deletion brought a terminating pod's deadline forward.
    PodDeadline(PodId),
    NodeAdded(NodeId),
    NodeChanged(NodeId, NodeChange),
    NodeRemoved(NodeId),
    /// An owner was created, or its spec or replicas changed, or it was deleted.
    Owner(OwnerId),
    /// An object of any other kind was created, changed or deleted.
    Object(Kind),
}

#[derive(Clone, Copy, Debug)]
pub struct PodChange {
    pub pod: PodId,
    pub class: ClassId,
    pub owner: Option<OwnerId>,
    pub node: Option<NodeId>,
    pub before: PodState,
    pub after: PodState,
}

impl PodChange {
    pub fn gained(&self, fact: PodState) -> bool {
        !self.before.has(fact) && self.after.has(fact)
    }

    /// Whether the scheduler made this change, rather than the pod coming with a node.
    pub fn is_binding(&self) -> bool {
        self.before.exists() && self.gained(PodState::BOUND)
    }

    /// +1 if `test` began to hold, -1 if it stopped, else 0.
    #[inline]
    pub fn step(&self, test: impl Fn(PodState) -> bool) -> i32 {
        i32::from(test(self.after)) - i32::from(test(self.before))
    }
}

impl Change {
    /// For readers that count pods: this change as none, one or two plain changes of state.
    #[inline]
    pub fn for_each_count(&self, cluster: &super::Cluster, mut count: impl FnMut(PodChange)) {
        match *self {
            Change::Pod(change) => count(change),
            Change::PodReclassified { change, was } => {
                let owner = cluster.class(was).key.owner;
                count(PodChange {
                    class: was,
                    owner,
                    after: PodState::ABSENT,
                    ..change
                });
                count(PodChange {
                    before: PodState::ABSENT,
                    ..change
                });
            }
            _ => {}
        }
    }
}

/// Which parts of a node changed.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct NodeChange {
    pub labels: bool,
    pub taints: bool,
    pub unschedulable: bool,
    pub allocatable: bool,
    pub images: bool,
    pub ready: bool,
    /// Its kubelet fell silent or came back.
    pub silent: bool,
}
