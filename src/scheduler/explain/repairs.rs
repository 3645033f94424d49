//! Changes that might let a pod past a check: what each is called, and how to try it.

use std::sync::Arc;

use super::particulars::{amount, blockers, rounded_down};
use crate::cluster::{Cluster, NewPod, NodeId, PodId, Requests, ResourceId};
use crate::model::node::Node;
use crate::model::pod::PodSpec;
use crate::model::rules::{InclusionPolicy, Taint, Toleration};
use crate::model::{Text, keys};
use crate::scheduler::cycle::{Attempt, Trial};
use crate::scheduler::plan::{Check, Test};
use crate::scheduler::plugins::Plugin;
use crate::scheduler::snapshot::{Counted, NodeRule};

#[derive(Clone, Debug, PartialEq)]
pub enum Repair {
    Uncordon(NodeId),
    Tolerate(Taint),
    AskForLess {
        resource: ResourceId,
        asked: i64,
        less: i64,
    },
    Label(NodeId, Text, Text),
    HonorTaints,
    RaiseMaxSkew(Text, i32),
    SpreadAnyway(Text),
    DropNodeAffinity,
    DropPodAffinity,
    DropAntiAffinity,
    Remove(PodId),
    AddNodeLike(NodeId),
    RemoveGates,
    UseScheduler(Text),
}

/// What would get a node past one check that it fails; `None` if nothing simple would.
pub fn for_check(attempt: &Attempt, check: &Check, trial: &Trial) -> Option<Vec<Repair>> {
    let removals = || {
        let pods = blockers(attempt, check, trial.position);
        (!pods.is_empty()).then(|| pods.into_iter().map(Repair::Remove).collect())
    };
    match &check.test {
        Test::Rule(rule) => for_rule(
            attempt,
            check.plugin,
            attempt.snapshot.shape.masks.rule(*rule),
            trial.node,
        ),
        Test::Room => {
            let less = |(resource, asked, less)| {
                (resource != ResourceId::PODS && less < asked).then_some(Repair::AskForLess {
                    resource,
                    asked,
                    less,
                })
            };
            attempt
                .shortages(trial)
                .map(less)
                .collect::<Option<_>>()
                .or_else(removals)
        }
        Test::Skew {
            tally,
            allowance,
            min_domains,
        } => {
            let key = attempt.snapshot.tally(*tally).1.key()?;
            let own = attempt
                .plan
                .hard_spread
                .iter()
                .find(|constraint| constraint.topology_key == *key)?;
            let excess = trial.count(attempt, *tally)
                - attempt.least_beside(*tally, *min_domains, trial)
                - allowance;
            Some(vec![Repair::RaiseMaxSkew(
                key.clone(),
                own.max_skew + excess as i32,
            )])
        }
        Test::Apart(tally)
            if !matches!(
                attempt.snapshot.tallies.get(*tally).0.counted,
                Counted::Holders(_)
            ) =>
        {
            Some(vec![Repair::DropAntiAffinity])
        }
        Test::Together { .. } => Some(vec![Repair::DropPodAffinity]),
        Test::Apart(_) | Test::PerNode(_) => removals(),
    }
}

fn for_rule(attempt: &Attempt, plugin: Plugin, rule: &NodeRule, id: NodeId) -> Option<Vec<Repair>> {
    let node = attempt.cluster.node(id);
    Some(match (plugin, rule) {
        (_, NodeRule::Uncordoned) => vec![Repair::Uncordon(id)],
        (_, NodeRule::Tolerated(tolerations)) => {
            let repair = |taint: &Taint| match &*taint.key {
                keys::TAINT_UNSCHEDULABLE => Some(Repair::Uncordon(id)),
                // A node that is down would take the pod and never run it.
                keys::TAINT_NOT_READY | keys::TAINT_UNREACHABLE => None,
                _ => Some(Repair::Tolerate(taint.clone())),
            };
            node.object
                .untolerated_taints(tolerations)
                .filter(|taint| taint.is_hard())
                .map(repair)
                .collect::<Option<_>>()?
        }
        (_, NodeRule::HasLabels(wanted))
            if wanted
                .iter()
                .all(|(key, value)| node.labels().get(key).is_none_or(|own| own == value)) =>
        {
            let missing = wanted
                .iter()
                .filter(|(key, _)| !node.labels().contains(key));
            missing
                .map(|(key, value)| Repair::Label(id, key.clone(), value.clone()))
                .collect()
        }
        (Plugin::NodeAffinity, _) => vec![Repair::DropNodeAffinity],
        (Plugin::PodTopologySpread, NodeRule::HasKey(key)) => {
            vec![Repair::SpreadAnyway(key.clone())]
        }
        (Plugin::InterPodAffinity, _) => vec![Repair::DropPodAffinity],
        _ => return None,
    })
}

/// What the repairs have made of the pod so far.
pub struct Draft {
    pub spec: PodSpec,
    pub requests: Requests,
}

impl Repair {
    /// How much it asks of the user: a small change is under 1, and a drastic one near 2.
    pub fn cost(&self) -> f64 {
        match self {
            Repair::AskForLess { asked, less, .. } => 0.5 + *less as f64 / *asked as f64,
            Repair::Uncordon(_) | Repair::HonorTaints | Repair::RemoveGates => 0.6,
            Repair::Tolerate(_) | Repair::Label(..) | Repair::UseScheduler(_) => 0.8,
            Repair::RaiseMaxSkew(_, skew) => 1.2 - 1.0 / f64::from(*skew).max(2.0),
            Repair::AddNodeLike(_) => 1.2,
            Repair::SpreadAnyway(_)
            | Repair::DropNodeAffinity
            | Repair::DropPodAffinity
            | Repair::DropAntiAffinity => 1.4,
            Repair::Remove(_) => 1.8,
        }
    }

    /// Whether the two are the same idea, on whatever node and by whatever amount.
    pub fn is_like(&self, other: &Repair) -> bool {
        match (self, other) {
            (Repair::Tolerate(one), Repair::Tolerate(other)) => one.key == other.key,
            (
                Repair::AskForLess { resource: one, .. },
                Repair::AskForLess {
                    resource: other, ..
                },
            ) => one == other,
            _ => std::mem::discriminant(self) == std::mem::discriminant(other),
        }
    }

    pub fn words(&self, cluster: &Cluster) -> String {
        let name = |node: &NodeId| cluster.node(*node).name();
        match self {
            Repair::Uncordon(node) => format!("uncordon {}", name(node)),
            Repair::Tolerate(taint) => format!("tolerate the taint {taint}"),
            Repair::AskForLess {
                resource,
                asked,
                less,
            } => {
                let (name, fitting) = (
                    cluster.resources.name(*resource),
                    rounded_down(*resource, asked - less),
                );
                format!(
                    "ask for {} less {name}: {fitting} or under",
                    amount(*resource, *less)
                )
            }
            Repair::Label(node, key, value) => format!("label node {} {key}={value}", name(node)),
            Repair::HonorTaints => {
                "set nodeTaintsPolicy: Honor on its spread constraints".to_owned()
            }
            Repair::RaiseMaxSkew(key, skew) => format!("raise maxSkew to {skew} for {key}"),
            Repair::SpreadAnyway(key) => format!("set whenUnsatisfiable: ScheduleAnyway for {key}"),
            Repair::DropNodeAffinity => {
                "make its nodeSelector and required node affinity preferences".to_owned()
            }
            Repair::DropPodAffinity => "make its required pod affinity a preference".to_owned(),
            Repair::DropAntiAffinity => {
                "make its required pod anti-affinity a preference".to_owned()
            }
            Repair::Remove(pod) => format!("remove the pod {}", cluster.pod_path(*pod)),
            Repair::AddNodeLike(node) => format!("add a node like {}", name(node)),
            Repair::RemoveGates => "remove its scheduling gates".to_owned(),
            Repair::UseScheduler(name) => format!("set schedulerName: {name}"),
        }
    }

    pub fn apply(&self, cluster: &mut Cluster, Draft { spec, requests }: &mut Draft) {
        let constraints = spec.topology_spread_constraints.iter_mut();
        match self {
            Repair::Uncordon(node) => {
                cluster.edit_node(*node, |node| node.spec.unschedulable = false)
            }
            Repair::Label(node, key, value) => cluster.edit_node(*node, |node| {
                node.metadata.labels.insert(key.clone(), value.clone())
            }),
            Repair::Remove(pod) => cluster.remove_pod(*pod),
            Repair::AddNodeLike(node) => add_node_like(cluster, *node),
            Repair::Tolerate(taint) => spec
                .tolerations
                .push(Toleration::exists(&taint.key, taint.effect)),
            Repair::AskForLess { resource, less, .. } => {
                ask_for_less(cluster, requests, *resource, *less)
            }
            Repair::HonorTaints => constraints.for_each(|constraint| {
                constraint.node_taints_policy = Some(InclusionPolicy::Honor)
            }),
            Repair::RaiseMaxSkew(key, skew) => constraints
                .filter(|one| one.topology_key == *key)
                .for_each(|one| one.max_skew = *skew),
            Repair::SpreadAnyway(key) => spec
                .topology_spread_constraints
                .retain(|constraint| constraint.topology_key != *key),
            Repair::DropNodeAffinity => {
                (spec.node_selector, spec.affinity.node_affinity.required) = Default::default()
            }
            Repair::DropPodAffinity => spec.affinity.pod_affinity.required.clear(),
            Repair::DropAntiAffinity => spec.affinity.pod_anti_affinity.required.clear(),
            Repair::RemoveGates => spec.scheduling_gates.clear(),
            Repair::UseScheduler(name) => spec.scheduler_name = Some(name.clone()),
        }
    }
}

fn ask_for_less(cluster: &mut Cluster, requests: &mut Requests, resource: ResourceId, less: i64) {
    match resource {
        ResourceId::CPU => requests.cpu_millis -= less,
        ResourceId::MEMORY => requests.memory_bytes -= less,
        _ => {
            let others = cluster.resources.others(requests.other).iter();
            let others: Vec<_> = others
                .map(|&(own, amount)| (own, amount - if own == resource { less } else { 0 }))
                .collect();
            requests.other = cluster.resources.intern_others(&others);
        }
    }
}

/// A healthy copy of the node, which runs copies of its DaemonSets' pods and nothing else.
fn add_node_like(cluster: &mut Cluster, model: NodeId) {
    let mut object = Node::clone(&cluster.node(model).object);
    object.metadata.name = "the new node".into();
    object
        .metadata
        .labels
        .insert(keys::HOSTNAME, object.metadata.name.clone());
    object.spec.unschedulable = false;
    object
        .spec
        .taints
        .retain(|taint| !taint.key.starts_with("node.kubernetes.io/"));
    let node = cluster.add_node(Arc::new(object), None, None);
    for pod in cluster.node(model).pods.clone() {
        let (class, owner) = (cluster.pod(pod).class, cluster.pod(pod).owner);
        if let Some(owner) = owner.filter(|&owner| cluster.owner(owner).kind.name() == "DaemonSet")
        {
            let copy = NewPod::new(cluster.generate_name(owner), class, cluster.now());
            cluster.add_pod(NewPod {
                node: Some(node),
                ..copy
            });
        }
    }
}
