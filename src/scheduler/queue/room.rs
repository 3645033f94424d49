//! What a node could offer the pods of a line.

use super::backlog::LineKey;
use super::size_index::Size;
use crate::cluster::{Amounts, Cluster, NodeId, PodId, ResourceId};
use crate::scheduler::cycle::Placer;
use crate::scheduler::lanes::{Bits, WIDTH, before};
use crate::scheduler::plan::{Check, Plan, Test};
use crate::scheduler::plugins::{Plugin, PluginSet};
use crate::scheduler::snapshot::Snapshot;

/// Works out how large a pod of a line could be and still get anything from a node.
pub struct Room<'a> {
    pub cluster: &'a Cluster,
    pub snapshot: &'a Snapshot,
    pub plan: &'a Plan,
    pub key: LineKey,
}

impl<'a> Room<'a> {
    pub fn prepare(key: LineKey, cluster: &'a mut Cluster, placer: &'a mut Placer) -> Room<'a> {
        placer.load_plan(key.class, None, cluster);
        Room {
            cluster,
            snapshot: &placer.snapshot,
            plan: placer.plans.current(),
            key,
        }
    }

    fn rules(&self) -> impl Iterator<Item = (&Check, &Bits)> {
        self.plan.checks.iter().map_while(|check| match check.test {
            Test::Rule(rule) => Some((check, self.snapshot.shape.masks.bits(rule))),
            _ => None,
        })
    }

    pub fn may_take_victims(&self) -> bool {
        let priority = self.cluster.class(self.key.class).priority;
        self.plan.may_preempt && !self.key.awaits_victims && self.snapshot.has_pods_below(priority)
    }

    /// Whether any pod on the node has a lower priority than the line's.
    pub fn has_victims_on(&self, node: NodeId) -> bool {
        let priority_of = |class| self.cluster.class(class).priority;
        self.cluster
            .node(node)
            .pods
            .iter()
            .any(|&pod| priority_of(self.cluster.pod(pod).class) < priority_of(self.key.class))
    }

    /// `None` if no pod of the line would get past the node's rules, however small.
    pub fn on(&self, id: NodeId) -> Option<Size> {
        let (cluster, position) = (self.cluster, self.snapshot.shape.order.position(id)?);
        if !self.rules().all(|(_, passing)| passing.get(position)) {
            return None;
        }
        let (node, priority) = (cluster.node(id), cluster.class(self.key.class).priority);
        let is_lower = |pod: &&PodId| cluster.class(cluster.pod(**pod).class).priority < priority;
        let mut shift = Amounts::default();
        for &pod in self
            .snapshot
            .nominations
            .on(id)
            .iter()
            .filter(|pod| !is_lower(pod))
        {
            shift.add_pod(cluster.requests_of(pod), &cluster.resources, 1);
        }
        if self.may_take_victims() {
            for &pod in node.pods.iter().filter(is_lower) {
                shift.add_pod(cluster.requests_of(pod), &cluster.resources, -1);
            }
        }
        // A pod that asks for none of a resource fits even where that is overcommitted.
        let free = |resource| {
            (node.allocatable.get(resource) - node.requested.get(resource) - shift.get(resource))
                .max(0)
        };
        let is_short = |&(resource, amount): &(ResourceId, i64)| {
            amount > free(resource) && !self.plan.resources.ignores(&cluster.resources, resource)
        };
        let has_the_rest = free(ResourceId::PODS) > 0
            && !cluster
                .resources
                .others(self.key.other)
                .iter()
                .any(is_short);
        has_the_rest.then(|| Size {
            cpu_millis: free(ResourceId::CPU),
            memory_bytes: free(ResourceId::MEMORY),
        })
    }

    /// The plugins that reject a pod which is too large for every node.
    pub fn rejecting(&self) -> PluginSet {
        let (count, mut rejecting) = (self.snapshot.node_count(), PluginSet::default());
        for (block, first) in (0..count).step_by(WIDTH).enumerate() {
            let mut left = before(count - first);
            for (check, passing) in self.rules() {
                if left & !passing.0[block] != 0 {
                    rejecting |= check.plugin;
                }
                left &= passing.0[block];
            }
            if left != 0 {
                rejecting |= Plugin::NodeResourcesFit;
            }
        }
        rejecting
    }
}
