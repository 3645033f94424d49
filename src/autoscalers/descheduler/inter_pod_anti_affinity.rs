//! RemovePodsViolatingInterPodAntiAffinity: evicts pods that are next to one which they must avoid.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::cycle::Cycle;
use super::plugins::Step;
use crate::cluster::{Cluster, GroupId, NodeId, PodId, PodMatcher};
use crate::model::Text;
use crate::model::rules::PodAffinityTerm;

type PodsByDomain = FxHashMap<Text, Vec<PodId>>;

/// The pods that anti-affinity terms select, by group and topology key. Valid for one cycle.
#[derive(Default)]
pub struct Neighbours(FxHashMap<(GroupId, Text), PodsByDomain>);

fn pods_by_domain(cluster: &Cluster, group: GroupId, topology_key: &str) -> PodsByDomain {
    let mut domains = PodsByDomain::default();
    let classes = cluster.group_classes(group).iter();
    for placed in classes.flat_map(|&class| &cluster.class(class).placed) {
        if let Some(domain) = cluster.node(placed.node).labels().get(topology_key) {
            domains.entry(domain.clone()).or_default().push(placed.pod);
        }
    }
    domains
}

/// Unlike the scheduler, the descheduler overlooks `namespaceSelector`.
fn matcher(term: &PodAffinityTerm, own_namespace: &Text) -> PodMatcher {
    let mut matcher = PodMatcher::in_namespace(own_namespace.clone(), term.label_selector.clone());
    if !term.namespaces.is_empty() {
        matcher.namespaces.clone_from(&term.namespaces);
    }
    matcher
}

impl Neighbours {
    /// Whether a pod's own required anti-affinity matches another pod in a domain of `node`.
    pub fn repel(&mut self, cluster: &mut Cluster, pod: PodId, node: NodeId) -> bool {
        let key = &cluster.class(cluster.pod(pod).class).key;
        if key.spec.affinity.pod_anti_affinity.required.is_empty() {
            return false;
        }
        let (spec, namespace) = (Arc::clone(&key.spec), key.namespace.clone());
        spec.affinity.pod_anti_affinity.required.iter().any(|term| {
            let group = cluster.intern_group(&[matcher(term, &namespace)]);
            let domains = self.0.entry((group, term.topology_key.clone()));
            let domains =
                domains.or_insert_with(|| pods_by_domain(cluster, group, &term.topology_key));
            let domain = cluster.node(node).labels().get(&term.topology_key);
            let mut near = domain
                .and_then(|domain| domains.get(domain))
                .into_iter()
                .flatten();
            near.any(|&other| other != pod && cluster.pod(other).state.is_active())
        })
    }
}

pub fn deschedule(cycle: &mut Cycle, step: &Step) {
    for node in cycle.nodes.clone() {
        let mut pods = cycle.evictable_on(step, node);
        pods.sort_by_key(|&pod| cycle.cluster.class(cycle.cluster.pod(pod).class).priority);
        for pod in pods {
            if cycle.neighbours.repel(cycle.cluster, pod, node) {
                cycle.evict(step, pod);
            }
        }
    }
}
