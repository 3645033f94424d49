//! One cycle: the nodes that it looks at, whether a pod fits elsewhere, and its limits.

use std::cell::Cell;

use rustc_hash::FxHashMap;

use super::inter_pod_anti_affinity::Neighbours;
use super::plugins::{Setup, Step};
use crate::autoscalers::pods::{has_room, may_run_on};
use crate::autoscalers::repeats::Repeats;
use crate::cluster::{Cluster, NodeId, PodId, Removal};
use crate::model::Text;
use crate::time::{Span, Time};

pub struct Cycle<'a> {
    pub cluster: &'a mut Cluster,
    /// The Ready nodes that the policy selects.
    pub nodes: Vec<NodeId>,
    pub neighbours: Neighbours,
    setup: &'a Setup,
    repeats: &'a mut Repeats,
    evicted: u32,
    evicted_by_node: FxHashMap<NodeId, u32>,
    evicted_by_namespace: FxHashMap<Text, u32>,
    first_to_come_of_age: Cell<Time>,
}

fn is_spent(limit: Option<u32>, used: Option<&u32>) -> bool {
    limit.is_some_and(|limit| used.copied().unwrap_or(0) >= limit)
}

impl<'a> Cycle<'a> {
    pub fn new(cluster: &'a mut Cluster, setup: &'a Setup, repeats: &'a mut Repeats) -> Cycle<'a> {
        let selected = cluster.nodes().filter(|(_, node)| {
            node.object.is_ready() && setup.node_selector.matches(node.labels())
        });
        Cycle {
            nodes: selected.map(|(id, _)| id).collect(),
            neighbours: Neighbours::default(),
            evicted: 0,
            evicted_by_node: FxHashMap::default(),
            evicted_by_namespace: FxHashMap::default(),
            first_to_come_of_age: Cell::new(Time::NEVER),
            cluster,
            setup,
            repeats,
        }
    }

    pub fn run(&mut self) {
        if self.nodes.len() < 2 {
            return;
        }
        for step in &self.setup.steps {
            (step.plugin)(self, step);
        }
    }

    /// When the first pod that only `minPodAge` protected stops being so.
    pub fn first_to_come_of_age(&self) -> Time {
        self.first_to_come_of_age.get()
    }

    /// The pods on a node that the step's own filters and its evictor allow.
    pub fn evictable_on(&self, step: &Step, node: NodeId) -> Vec<PodId> {
        let pods = self.cluster.node(node).pods.iter().copied();
        pods.filter(|&pod| self.is_evictable(step, pod)).collect()
    }

    pub fn is_evictable(&self, step: &Step, id: PodId) -> bool {
        let pod = self.cluster.pod(id);
        let (key, arguments) = (&self.cluster.class(pod.class).key, &step.arguments);
        if !pod.state.is_active()
            || !arguments.namespaces.allows(&key.namespace)
            || !arguments.selects_labels(&key.labels)
        {
            return false;
        }
        let of_age = step
            .evictor
            .age_needed(self.cluster, pod)
            .map_or(Time::NEVER, |age| pod.start_time() + age);
        let is_too_young = of_age > self.cluster.now();
        if is_too_young {
            self.first_to_come_of_age.update(|first| first.min(of_age));
        }
        !is_too_young
    }

    /// The descheduler's own idea of fitting, which knows nothing of spreading, ports or volumes.
    pub fn fits(&mut self, id: PodId, node_id: NodeId) -> bool {
        let (pod, node) = (self.cluster.pod(id), self.cluster.node(node_id));
        let is_there = pod.node == Some(node_id);
        !node.is_cordoned()
            && pod.pin.is_none_or(|pin| pin == node_id)
            && (is_there
                || has_room(
                    self.cluster,
                    self.cluster.requests(pod),
                    &node.allocatable,
                    &node.requested,
                ))
            && may_run_on(&self.cluster.class(pod.class).key.spec, &node.object)
            && !self.neighbours.repel(self.cluster, id, node_id)
    }

    /// Whether it fits on one of the cycle's nodes that `allows` passes.
    pub fn fits_any(&mut self, pod: PodId, allows: impl Fn(&Cluster, NodeId) -> bool) -> bool {
        (0..self.nodes.len()).any(|index| {
            let node = self.nodes[index];
            allows(self.cluster, node) && self.fits(pod, node)
        })
    }

    /// Evicts a pod, unless a limit, `nodeFit` or its budget forbids. Returns whether it did.
    pub fn evict(&mut self, step: &Step, id: PodId) -> bool {
        let (policy, pod) = (&self.setup.policy, self.cluster.pod(id));
        let Some(node) = pod.node.filter(|_| pod.state.is_active()) else {
            return false;
        };
        let namespace = self.cluster.pod_namespace(id).clone();
        let is_other = |cluster: &Cluster, other| {
            other != node
                && step
                    .evictor
                    .node_selector
                    .matches(cluster.node(other).labels())
        };
        if is_spent(policy.max_no_of_pods_to_evict_total, Some(&self.evicted))
            || is_spent(
                policy.max_no_of_pods_to_evict_per_node,
                self.evicted_by_node.get(&node),
            )
            || is_spent(
                policy.max_no_of_pods_to_evict_per_namespace,
                self.evicted_by_namespace.get(&namespace),
            )
            || self.cluster.may_evict(id).is_err()
            || (step.evictor.arguments.node_fit && !self.fits_any(id, is_other))
        {
            return false;
        }
        self.evicted += 1;
        *self.evicted_by_node.entry(node).or_default() += 1;
        *self.evicted_by_namespace.entry(namespace).or_default() += 1;
        self.note_eviction(step, id, node);
        let grace = policy.grace_period_seconds.filter(|&seconds| seconds >= 0);
        self.cluster
            .delete_pod(id, Removal::Descheduled, grace.map(Span::seconds));
        true
    }

    fn note_eviction(&mut self, step: &Step, id: PodId, node: NodeId) {
        self.cluster.announce_pod(id, step.name, |cluster| {
            format!(
                "pod eviction from {} node by sigs.k8s.io/descheduler",
                cluster.node(node).name()
            )
        });
        let cluster = &*self.cluster;
        let pod = cluster.pod(id);
        let is_replacement = self.repeats.began.is_some_and(|began| pod.created >= began);
        self.repeats.begin(cluster.now());
        if let Some(owner) = pod.owner.filter(|_| is_replacement) {
            self.repeats.note(cluster.now(), || {
                let workload = cluster.owner(cluster.workload_of(owner)).path();
                format!("the descheduler's {} evicts the pods of {workload}, and then their replacements", step.name)
            });
        }
    }
}
