//! Nodes that are drained side by side and then removed.

use crate::cluster::{Cluster, NodeId, Removal};
use crate::time::{Span, Time};
use crate::timeline::drain::{DrainId, NodeDrain};
use crate::timeline::task::{Context, Progress};

#[derive(Clone, Debug)]
pub struct Retirement {
    drains: Vec<DrainId>,
    deadline: Time,
    /// For a reclaim, the machines: they go at the deadline, however their drains went.
    reclaimed: Vec<NodeId>,
    forced: Forced,
}

impl Retirement {
    /// Each node goes once it is empty. Pods that are left after `timeout` are deleted.
    pub fn orderly(context: &mut Context, nodes: &[NodeId], timeout: Span) -> Retirement {
        let drains = &mut context.shared.drains;
        let start = |&node| drains.start_for_cloud(context.task, node, context.cluster);
        Retirement {
            drains: nodes.iter().map(start).collect(),
            deadline: context.now() + timeout,
            reclaimed: Vec::new(),
            forced: Forced::default(),
        }
    }

    /// Pods that are left after `notice` are lost with their node.
    pub fn reclaim(context: &mut Context, nodes: Vec<NodeId>, notice: Span) -> Retirement {
        let orderly = Retirement::orderly(context, &nodes, notice);
        Retirement {
            reclaimed: nodes,
            ..orderly
        }
    }

    pub fn resume(&mut self, context: &mut Context) -> Progress {
        let now = context.now();
        let is_late = now >= self.deadline;
        for id in std::mem::take(&mut self.drains) {
            if !is_late && !context.shared.drains.get(id).is_over() {
                self.drains.push(id);
                continue;
            }
            let drain = context.shared.drains.take(id, now);
            if self.reclaimed.is_empty() {
                self.forced.empty(context.cluster, &drain);
                remove(context, drain.node(), "removed");
            }
        }
        if !is_late && (!self.drains.is_empty() || !self.reclaimed.is_empty()) {
            return Progress::until(Some(self.deadline));
        }
        for &node in &self.reclaimed {
            remove(context, node, "reclaimed");
        }
        Progress::Over(self.forced.result())
    }
}

pub fn remove(context: &mut Context, node: NodeId, verb: &str) {
    if context.cluster.node(node).is_present {
        context.cluster.remove_node(node);
        let name = context.cluster.node(node).name();
        context.output.line(format_args!("node/{name} {verb}"));
    }
}

/// The pods that were deleted because their drain ran out of time.
#[derive(Clone, Debug, Default)]
pub struct Forced {
    pub pods: u64,
    first: Option<String>,
}

impl Forced {
    /// Deletes what a drain has left.
    pub fn empty(&mut self, cluster: &mut Cluster, drain: &NodeDrain) {
        let left = drain.pods_left(cluster);
        if !left.is_empty() && self.first.is_none() {
            self.first = Some(overdue(cluster, drain));
        }
        self.pods += left.len() as u64;
        for pod in left {
            cluster.delete_pod(pod, Removal::Drained, Some(Span::ZERO));
        }
    }

    pub fn result(&self) -> Result<(), String> {
        let Some(first) = &self.first else {
            return Ok(());
        };
        let pods = match self.pods {
            1 => "1 pod was".to_owned(),
            pods => format!("{pods} pods were"),
        };
        Err(format!("error: {pods} deleted by force: {first}"))
    }
}

/// What to say of a drain that is out of time.
pub fn overdue(cluster: &Cluster, drain: &NodeDrain) -> String {
    let name = cluster.node(drain.node()).name();
    let length = cluster.now() - drain.started();
    let what = format!("node \"{name}\" was not drained after {length}");
    match drain.obstacles(cluster).first() {
        Some(blockage) => format!("{what}\n{}", blockage.message()),
        None => what,
    }
}
