//! Emptying nodes: the one drain that `kubectl drain`, `upgrade`, `reclaim` and `resize` all use.
//!
//! kubectl tries a refused eviction again every 5 seconds, and looks every second whether an
//! evicted pod has gone. A drain here keeps to the same beat, but skips the beats at which the
//! cluster is as it was. So one that is blocked for good sets no timer at all.

mod blockage;
mod command;
mod filter;
mod node;

use std::collections::BTreeMap;

use super::log::Output;
use super::task::TaskId;
use crate::cluster::{Cluster, NodeId, PodId, Subject};
use crate::time::{Alarms, Span, Time};
pub use blockage::{why_staying, why_terminating};
pub use command::DrainCommand;
pub use filter::can_move;
pub use node::{Hold, NodeDrain, Rules};

/// Counts the drains started before it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct DrainId(u32);

/// The drains under way, and those that are over and have not been taken.
#[derive(Clone, Debug, Default)]
pub struct Drains {
    all: BTreeMap<DrainId, (TaskId, NodeDrain)>,
    started: u32,
    alarms: Alarms<DrainId>,
    /// Those that have seen the cluster as it is.
    up_to_date: Vec<DrainId>,
    longest: Span,
}

impl Drains {
    /// Evicts what it can of `pods` at once. `task` is woken if the drain ends later.
    pub fn start(&mut self, task: TaskId, drain: NodeDrain, cluster: &mut Cluster) -> DrainId {
        let id = DrainId(self.started);
        self.started += 1;
        self.all.insert(id, (task, drain));
        self.look_at(id, cluster);
        id
    }

    /// Cordons and drains a node as a cloud does, whatever its pods are and for as long as it takes.
    pub fn start_for_cloud(
        &mut self,
        task: TaskId,
        node: NodeId,
        cluster: &mut Cluster,
    ) -> DrainId {
        set_cordon(cluster, node, true);
        let pods = cluster.node(node).pods.iter().copied();
        let pods: Vec<PodId> = pods.filter(|&pod| filter::can_move(cluster, pod)).collect();
        let drain = NodeDrain::new(cluster, node, &pods, Rules::OF_CLOUD, Output::default());
        self.start(task, drain, cluster)
    }

    pub fn get(&self, id: DrainId) -> &NodeDrain {
        &self.all[&id].1
    }

    /// Stops a drain if it is not over, and hands it back.
    pub fn take(&mut self, id: DrainId, now: Time) -> NodeDrain {
        let (_, drain) = self.all.remove(&id).expect("a drain is taken once");
        self.alarms.set(id, None);
        self.note_length(now - drain.started());
        drain
    }

    pub fn note_length(&mut self, length: Span) {
        self.longest = self.longest.max(length);
    }

    /// The longest drain so far.
    pub fn longest(&self, now: Time) -> Span {
        let so_far = self.all.values().map(|(_, drain)| now - drain.started());
        so_far.fold(self.longest, Span::max)
    }

    pub fn of_task(&self, task: TaskId) -> impl Iterator<Item = &NodeDrain> {
        let own = self.all.values().filter(move |(owner, _)| *owner == task);
        own.map(|(_, drain)| drain)
    }

    pub fn next_wake(&self) -> Option<Time> {
        self.alarms.next_time()
    }

    #[inline]
    pub fn notice_change(&mut self, now: Time) {
        while let Some(id) = self.up_to_date.pop() {
            if let Some((_, drain)) = self.all.get(&id) {
                self.alarms.advance(id, drain.next_poll(now));
            }
        }
    }

    /// Moves on the drains that are due, until one ends. Returns its task.
    #[inline]
    pub fn next_finished(&mut self, cluster: &mut Cluster) -> Option<TaskId> {
        loop {
            let id = self.alarms.pop_due(cluster.now())?;
            if let Some(task) = self.look_at(id, cluster) {
                return Some(task);
            }
        }
    }

    /// Returns the drain's task if it is over.
    #[inline(never)]
    fn look_at(&mut self, id: DrainId, cluster: &mut Cluster) -> Option<TaskId> {
        let (task, drain) = self.all.get_mut(&id)?;
        drain.go_on(cluster);
        if drain.is_over() {
            return Some(*task);
        }
        self.alarms.set(id, drain.next_due(cluster));
        self.up_to_date.push(id);
        None
    }
}

/// Whether that changed anything.
pub fn set_cordon(cluster: &mut Cluster, node: NodeId, is_cordoned: bool) -> bool {
    let differs = cluster.node(node).is_present && cluster.node(node).is_cordoned() != is_cordoned;
    if differs {
        cluster.edit_node(node, |node| node.spec.unschedulable = is_cordoned);
        let reason = if is_cordoned {
            "NodeNotSchedulable"
        } else {
            "NodeSchedulable"
        };
        cluster.announce(Subject::Node(node), reason, |cluster| {
            format!("Node {} status is now: {reason}", cluster.node(node).name())
        });
    }
    differs
}
