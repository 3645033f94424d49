//! RemovePodsViolatingNodeAffinity: evicts pods whose node no longer suits them, if one fits.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::cycle::Cycle;
use super::plugins::Step;
use crate::cluster::{Cluster, NodeId};
use crate::model::pod::PodSpec;

const REQUIRED: &str = "requiredDuringSchedulingIgnoredDuringExecution";
const PREFERRED: &str = "preferredDuringSchedulingIgnoredDuringExecution";

/// The sum of the weights of the preferences that a node meets.
fn weight(cluster: &Cluster, spec: &PodSpec, node: NodeId) -> i64 {
    let (node, preferred) = (cluster.node(node), &spec.affinity.node_affinity.preferred);
    let met = preferred
        .iter()
        .filter(|one| one.preference.matches(node.name(), node.labels()));
    met.map(|one| i64::from(one.weight)).sum()
}

pub fn deschedule(cycle: &mut Cycle, step: &Step) {
    let mut best_weights = FxHashMap::default();
    for kind in &step.arguments.node_affinity_type {
        for node in cycle.nodes.clone() {
            for pod in cycle.evictable_on(step, node) {
                let cluster = &*cycle.cluster;
                let class = cluster.pod(pod).class;
                let spec = Arc::clone(&cluster.class(class).key.spec);
                let best = || {
                    cycle
                        .nodes
                        .iter()
                        .map(|&other| weight(cluster, &spec, other))
                        .max()
                };
                let affinity = &spec.affinity.node_affinity;
                let violates = match &**kind {
                    REQUIRED => {
                        affinity.required.is_some()
                            && !spec.selects_node(&cluster.node(node).object)
                    }
                    PREFERRED if !affinity.preferred.is_empty() => {
                        *best_weights.entry(class).or_insert_with(best)
                            > Some(weight(cluster, &spec, node))
                    }
                    _ => false,
                };
                if violates && cycle.fits_any(pod, |_, _| true) {
                    cycle.evict(step, pod);
                }
            }
        }
    }
}
