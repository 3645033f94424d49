//! RemovePodsViolatingTopologySpreadConstraint: evicts as few pods as bring a skew within bounds.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::sync::Arc;

use rustc_hash::FxHashSet;

use super::cycle::Cycle;
use super::plugins::Step;
use crate::autoscalers::pods::tolerates;
use crate::cluster::{
    ClassId, Cluster, GroupId, NodeId, OrderedMap, OrderedSet, PodId, PodMatcher,
};
use crate::model::Text;
use crate::model::pod::PodSpec;
use crate::model::rules::SpreadConstraint;
use crate::model::selector::{Operator, Requirement};

/// A constraint, with the pods that it counts and the spec of a pod that has it.
struct Spread {
    constraint: SpreadConstraint,
    group: GroupId,
    spec: Arc<PodSpec>,
}

/// The pods of one domain. Those at the back are evicted first.
type Domain = (Text, Vec<PodId>);

fn is_wanted(step: &Step, constraint: &SpreadConstraint) -> bool {
    match &step.arguments.constraints[..] {
        [] => constraint.is_hard(),
        listed => listed.contains(&constraint.when_unsatisfiable),
    }
}

fn counted_pods(cluster: &mut Cluster, class: ClassId, constraint: &SpreadConstraint) -> GroupId {
    let key = &cluster.class(class).key;
    let mut selector = constraint.label_selector.clone();
    if let Some(selector) = &mut selector {
        let own = |name: &Text| {
            Some(Requirement::single(
                name.clone(),
                Operator::In,
                key.labels.get(name)?.clone(),
            ))
        };
        selector
            .match_expressions
            .extend(constraint.match_label_keys.iter().filter_map(own));
    }
    cluster.intern_group(&[PodMatcher::in_namespace(key.namespace.clone(), selector)])
}

/// The distinct constraints of the evictable pods.
fn spreads(cycle: &mut Cycle, step: &Step) -> Vec<Spread> {
    let pods = cycle
        .nodes
        .iter()
        .flat_map(|&node| cycle.evictable_on(step, node));
    let classes: OrderedSet<ClassId> = pods.map(|pod| cycle.cluster.pod(pod).class).collect();
    let mut distinct = OrderedMap::default();
    for class in classes {
        let spec = Arc::clone(&cycle.cluster.class(class).key.spec);
        for constraint in spec
            .topology_spread_constraints
            .iter()
            .filter(|one| is_wanted(step, one))
        {
            let group = counted_pods(cycle.cluster, class, constraint);
            let node_rules = (
                spec.node_selector.clone(),
                spec.affinity.node_affinity.required.clone(),
                spec.tolerations.clone(),
            );
            distinct
                .entry((group, constraint.clone(), node_rules))
                .or_insert_with(|| Spread {
                    constraint: constraint.clone(),
                    group,
                    spec: Arc::clone(&spec),
                });
        }
    }
    distinct.into_values().collect()
}

impl Spread {
    fn domain_of<'a>(&self, cluster: &'a Cluster, node: NodeId) -> Option<&'a Text> {
        cluster
            .node(node)
            .labels()
            .get(&self.constraint.topology_key)
    }

    fn includes(&self, cluster: &Cluster, node: NodeId) -> bool {
        let node = &cluster.node(node).object;
        (!self.constraint.honors_node_affinity() || self.spec.selects_node(node))
            && (!self.constraint.honors_taints() || tolerates(&self.spec, node))
    }

    /// From the emptiest to the fullest. Only evictable pods count.
    fn domains(&self, cycle: &Cycle, step: &Step, seen: &FxHashSet<NodeId>) -> Vec<Domain> {
        let cluster = &*cycle.cluster;
        let included = cycle
            .nodes
            .iter()
            .filter(|&&node| self.includes(cluster, node));
        let mut domains: BTreeMap<Text, Vec<PodId>> = included
            .filter_map(|&node| Some((self.domain_of(cluster, node)?.clone(), Vec::new())))
            .collect();
        let classes = cluster.group_classes(self.group).iter();
        for placed in classes.flat_map(|&class| &cluster.class(class).placed) {
            let counts = seen.contains(&placed.node) && cycle.is_evictable(step, placed.pod);
            if let Some(domain) = self.domain_of(cluster, placed.node).filter(|_| counts) {
                domains.entry(domain.clone()).or_default().push(placed.pod);
            }
        }
        let mut domains: Vec<Domain> = domains.into_iter().collect();
        domains.sort_by_key(|domain| domain.1.len());
        for (_, pods) in &mut domains {
            pods.sort_by_key(|&pod| {
                let class = cluster.class(cluster.pod(pod).class);
                let spec = &class.key.spec;
                let is_free = spec.node_selector.is_empty()
                    && spec.affinity.node_affinity == Default::default();
                (is_free, Reverse(class.priority))
            });
        }
        domains
    }
}

/// Pairs the fullest domain with the emptiest, working inwards, and takes neither past the mean.
fn surplus(domains: &mut [Domain], mean: f64, max_skew: f64) -> Vec<PodId> {
    let mut chosen = Vec::new();
    let (mut low, mut high) = (0, domains.len().saturating_sub(1));
    while low < high {
        if domains[high].1.len() as f64 <= mean {
            high -= 1;
        }
        let (fewest, most) = (domains[low].1.len() as f64, domains[high].1.len() as f64);
        let half_excess = (most - fewest - max_skew) / 2.0;
        let count = half_excess.min(most - mean).min(mean - fewest).ceil() as usize;
        if count == 0 {
            low += 1;
            continue;
        }
        let moved = domains[high].1.split_off(most as usize - count);
        chosen.extend(&moved);
        domains[low].1.extend(moved);
    }
    chosen
}

pub fn balance(cycle: &mut Cycle, step: &Step) {
    let checks_fit = step.arguments.topology_balance_node_fit.unwrap_or(true);
    let seen = cycle.nodes.iter().copied().collect();
    let mut chosen = OrderedSet::default();
    for spread in spreads(cycle, step) {
        let mut domains = spread.domains(cycle, step, &seen);
        let total: usize = domains.iter().map(|domain| domain.1.len()).sum();
        let mean = total as f64 / domains.len() as f64;
        let sparse = domains
            .iter()
            .filter(|domain| (domain.1.len() as f64) < mean);
        let sparse: FxHashSet<Text> = sparse.map(|domain| domain.0.clone()).collect();
        let is_sparse = |cluster: &Cluster, node| {
            spread
                .domain_of(cluster, node)
                .is_some_and(|domain| sparse.contains(domain))
                && spread.includes(cluster, node)
        };
        for pod in surplus(&mut domains, mean, spread.constraint.max_skew.max(1).into()) {
            if !checks_fit || cycle.fits_any(pod, is_sparse) {
                chosen.insert(pod);
            }
        }
    }
    for pod in chosen {
        cycle.evict(step, pod);
    }
}
