//! RemoveDuplicates: evicts what a node has beyond its even share of an owner's pods.

use rustc_hash::FxHashMap;

use super::cycle::Cycle;
use super::plugins::Step;
use crate::autoscalers::pods::may_run_on;
use crate::cluster::{ClassId, Cluster, NodeId, OrderedMap, OwnerId, PodId};
use crate::model::Text;

/// Pods count as duplicates if they have the same owner and images.
fn identity(cluster: &Cluster, step: &Step, class: ClassId) -> Option<(OwnerId, Vec<Text>)> {
    let key = &cluster.class(class).key;
    let kind = cluster.owner(key.owner?).kind.name();
    if step
        .arguments
        .exclude_owner_kinds
        .iter()
        .any(|excluded| &**excluded == kind)
    {
        return None;
    }
    let mut images: Vec<_> = key
        .spec
        .containers
        .iter()
        .map(|one| one.image.clone())
        .collect();
    images.sort_unstable();
    Some((key.owner?, images))
}

/// Each set of duplicates, in the order of their nodes.
fn duplicates(cycle: &Cycle, step: &Step) -> impl Iterator<Item = Vec<(NodeId, PodId)>> + use<> {
    let mut sets: OrderedMap<_, Vec<(NodeId, PodId)>> = OrderedMap::default();
    let mut set_of_class = FxHashMap::default();
    for &node in &cycle.nodes {
        for pod in cycle.evictable_on(step, node) {
            let class = cycle.cluster.pod(pod).class;
            let set = *set_of_class.entry(class).or_insert_with(|| {
                let entry = sets.entry(identity(cycle.cluster, step, class)?);
                let index = entry.index();
                entry.or_default();
                Some(index)
            });
            if let Some(set) = set {
                sets[set].push((node, pod));
            }
        }
    }
    sets.into_values()
}

pub fn balance(cycle: &mut Cycle, step: &Step) {
    for pods in duplicates(cycle, step) {
        let by_node = || pods.chunk_by(|left, right| left.0 == right.0);
        if by_node().all(|on_node| on_node.len() == 1) {
            continue;
        }
        let cluster = &*cycle.cluster;
        let spec = &cluster.class(cluster.pod(pods[0].1).class).key.spec;
        let allowed = cycle
            .nodes
            .iter()
            .filter(|&&node| may_run_on(spec, &cluster.node(node).object))
            .count();
        if allowed < 2 {
            continue;
        }
        let share = pods.len().div_ceil(allowed);
        for &(_, pod) in by_node().flat_map(|on_node| on_node.iter().skip(share)) {
            cycle.evict(step, pod);
        }
    }
}
