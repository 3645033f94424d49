//! The smallest sets of repairs that let a Pending pod run. Each is tried before it is offered.

use std::sync::Arc;

use super::repairs::{self, Draft, Repair};
use crate::cluster::{ClassKey, NewPod, OrderedSet, PodId};
use crate::model::pod::PodSpec;
use crate::model::rules::Taint;
use crate::outcome::Remedy;
use crate::scheduler::Sandbox;
use crate::scheduler::cycle::{Attempt, Trial};
use crate::scheduler::plan::Test;

const REMEDIES_MAX: usize = 4;
/// Each try copies the cluster.
const TRIES_MAX: usize = 12;
const NODE_KINDS_MAX: usize = 6;

fn cost(repairs: &[Repair]) -> f64 {
    repairs.iter().map(Repair::cost).sum()
}

/// Whether every idea in `smaller` is in `larger` too.
fn includes(larger: &[Repair], smaller: &[Repair]) -> bool {
    smaller
        .iter()
        .all(|repair| larger.iter().any(|other| other.is_like(repair)))
}

/// The repairs for every check that one node fails, not just the first.
fn for_node(attempt: &Attempt, position: usize) -> Option<Vec<Repair>> {
    let (trial, mut all) = (Trial::new(attempt, position), Vec::new());
    for check in attempt
        .plan
        .checks
        .iter()
        .filter(|check| !attempt.passes(check, &trial))
    {
        for repair in repairs::for_check(attempt, check, &trial)? {
            if !all.contains(&repair) {
                all.push(repair);
            }
        }
    }
    Some(all)
}

/// One new node of each kind that the pod's own rules about nodes would accept.
fn new_nodes(attempt: &Attempt) -> Vec<Vec<Repair>> {
    let (spec, mut kinds) = (&attempt.class.key.spec, OrderedSet::default());
    let is_lasting =
        |taint: &Taint| taint.is_hard() && !taint.key.starts_with("node.kubernetes.io/");
    let models = attempt.cluster.nodes().filter(|(_, node)| {
        spec.selects_node(&node.object)
            && !node
                .object
                .untolerated_taints(&spec.tolerations)
                .any(is_lasting)
            && kinds.insert((node.object.zone(), node.object.allocatable()))
    });
    models
        .take(NODE_KINDS_MAX)
        .map(|(id, _)| vec![Repair::AddNodeLike(id)])
        .collect()
}

/// Cheapest first, with only the cheapest of each idea.
fn candidates(attempt: &Attempt) -> Vec<Vec<Repair>> {
    let named = attempt.named_positions();
    let positions = (0..attempt.snapshot.node_count())
        .filter(|position| named.as_ref().is_none_or(|named| named.contains(position)));
    let mut all: Vec<_> = positions
        .filter_map(|position| for_node(attempt, position))
        .collect();
    if attempt
        .plan
        .checks
        .iter()
        .any(|check| matches!(check.test, Test::Skew { .. }))
    {
        all.push(vec![Repair::HonorTaints]);
    }
    all.sort_by(|one, other| cost(one).total_cmp(&cost(other)));
    let mut distinct: Vec<Vec<Repair>> = Vec::new();
    for repairs in all {
        if !distinct
            .iter()
            .any(|known| includes(known, &repairs) && includes(&repairs, known))
        {
            distinct.push(repairs);
        }
    }
    distinct.truncate(TRIES_MAX - NODE_KINDS_MAX);
    distinct.extend(new_nodes(attempt));
    distinct.sort_by(|one, other| cost(one).total_cmp(&cost(other)));
    distinct
}

impl Sandbox {
    /// `first` is a repair that every remedy needs.
    pub(super) fn remedies(&mut self, pod: PodId, first: Option<&Repair>) -> Vec<Remedy> {
        let (attempt, _) = self.placer.prepare(&mut self.cluster, pod);
        let (mut worked, mut remedies): (Vec<Vec<Repair>>, _) = (Vec::new(), Vec::new());
        for mut repairs in candidates(&attempt) {
            repairs.splice(0..0, first.cloned());
            let is_needless =
                repairs.is_empty() || worked.iter().any(|smaller| includes(&repairs, smaller));
            if remedies.len() < REMEDIES_MAX
                && !is_needless
                && let Some(remedy) = self.try_out(pod, &repairs)
            {
                remedies.push(remedy);
                worked.push(repairs);
            }
        }
        remedies
    }

    fn try_out(&self, id: PodId, repairs: &[Repair]) -> Option<Remedy> {
        let (mut trial, pod) = (self.clone(), self.cluster.pod(id));
        let key = &self.cluster.class(pod.class).key;
        let mut draft = Draft {
            spec: PodSpec::clone(&key.spec),
            requests: *self.cluster.requests(pod),
        };
        trial.cluster.remove_pod(id);
        repairs
            .iter()
            .for_each(|repair| repair.apply(&mut trial.cluster, &mut draft));
        let class = trial.cluster.intern_class(ClassKey {
            spec: Arc::new(draft.spec),
            ..key.clone()
        });
        let repaired = NewPod::new(pod.name.clone(), class, self.cluster.now());
        let repaired = trial.cluster.add_pod(NewPod {
            requests: Some(draft.requests),
            pin: pod.pin,
            ..repaired
        });
        let nodes = trial.feasible_nodes(repaired);
        Some(Remedy {
            changes: repairs
                .iter()
                .map(|repair| repair.words(&self.cluster))
                .collect(),
            node: trial.cluster.node(*nodes.first()?).name().clone(),
            nodes: nodes.len(),
        })
    }
}
