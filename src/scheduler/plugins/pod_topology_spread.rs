//! PodTopologySpread: a pod's own constraints, or else the defaults for its Services and owner.

use fearless_simd::Simd;
use fearless_simd::prelude::*;
use smallvec::SmallVec;

use super::{Parked, Plugin, Scorer, node_affinity};
use crate::cluster::{ClassId, Cluster, GroupId, IdVec, OwnerKind, PodMatcher};
use crate::model::node::Node;
use crate::model::policy::Service;
use crate::model::rules::{SpreadConstraint, WhenUnsatisfiable};
use crate::model::scheduler_config::Defaulting;
use crate::model::selector::LabelSelector;
use crate::model::{Kind, keys};
use crate::scheduler::cycle::{Count, Sheet, Term, View};
use crate::scheduler::lanes::Divisor;
use crate::scheduler::plan::{Planner, Severity, Test};
use crate::scheduler::snapshot::{Counted, Happening, NodeRule, RuleId, TallyId};

/// Added before rounding down, it rounds a number that is not negative to the nearest, halves up.
const JUST_UNDER_HALF: f64 = 0.5_f64.next_down();
const SYSTEM_DEFAULTS: [(&str, i32); 2] = [(keys::HOSTNAME, 3), (keys::ZONE, 5)];

/// Which groups are a Service's pods. It is made when first needed.
#[derive(Clone, Debug, Default)]
pub struct Services(Option<IdVec<GroupId, bool>>);

impl Services {
    fn index(cluster: &mut Cluster) -> IdVec<GroupId, bool> {
        let services: Vec<_> = cluster
            .store()
            .all::<Service>(Kind::Service)
            .cloned()
            .collect();
        let mut groups = IdVec::default();
        for service in services
            .iter()
            .filter(|service| !service.spec.selector.is_empty())
        {
            let selector = LabelSelector::of(service.spec.selector.clone());
            let matcher =
                PodMatcher::in_namespace(service.metadata.namespace().into(), Some(selector));
            *groups.entry(cluster.intern_group(&[matcher])) = true;
        }
        groups
    }

    /// The selectors of a class's controller and of all its Services, in one.
    fn default_selector(&mut self, class: ClassId, cluster: &mut Cluster) -> LabelSelector {
        let is_service = self.0.get_or_insert_with(|| Services::index(cluster));
        let class = cluster.class(class);
        let mut selector = match class.key.owner.map(|owner| cluster.owner(owner)) {
            Some(owner) => match &owner.kind {
                OwnerKind::Workload(
                    Kind::ReplicaSet | Kind::StatefulSet | Kind::ReplicationController,
                ) => owner.selector().cloned(),
                // It is missing only from the dump, and a Deployment's selects by the template's hash.
                OwnerKind::Foreign(kind) if &**kind == "ReplicaSet" => {
                    Some(LabelSelector::of(class.key.labels.clone()))
                }
                _ => None,
            },
            None => None,
        }
        .unwrap_or_default();
        let of_services = class
            .groups
            .iter()
            .filter(|&&group| is_service.get(group) == Some(&true));
        for service in
            of_services.filter_map(|&group| cluster.group_query(group)[0].selector.as_ref())
        {
            selector.match_labels.fill_from(&service.match_labels);
        }
        selector
    }
}

fn has_system_defaults(planner: &Planner) -> bool {
    planner.spec.topology_spread_constraints.is_empty()
        && planner
            .profile
            .arguments(Plugin::PodTopologySpread)
            .defaulting_type
            != Some(Defaulting::List)
}

fn system_default((key, max_skew): (&str, i32)) -> SpreadConstraint {
    SpreadConstraint {
        max_skew,
        topology_key: key.into(),
        when_unsatisfiable: WhenUnsatisfiable::ScheduleAnyway,
        label_selector: None,
        min_domains: None,
        node_affinity_policy: None,
        node_taints_policy: None,
        match_label_keys: Vec::new(),
    }
}

/// The constraints that apply to the pod, each with the pods that it counts.
pub fn prepare(planner: &mut Planner, services: &mut Services) -> Vec<(SpreadConstraint, Counted)> {
    let mut prepared: Vec<(SpreadConstraint, Counted)> = Vec::new();
    for constraint in constraints(planner, services) {
        let counted = match prepared.last() {
            Some((last, counted)) if last.label_selector == constraint.label_selector => *counted,
            _ => counted(planner, &constraint),
        };
        prepared.push((constraint, counted));
    }
    prepared
}

fn constraints(planner: &mut Planner, services: &mut Services) -> Vec<SpreadConstraint> {
    let mut own = planner.spec.topology_spread_constraints.clone();
    if !own.is_empty() {
        // Before 1.34 the API server left these keys to the scheduler, as older dumps show.
        let labels = &planner.cluster.class(planner.class).key.labels;
        for SpreadConstraint {
            label_selector,
            match_label_keys,
            ..
        } in &mut own
        {
            if let Some(selector) = label_selector {
                let carried = labels
                    .iter()
                    .filter(|(key, _)| match_label_keys.contains(key));
                selector.match_labels.fill_from(
                    &carried
                        .map(|(key, value)| (key.clone(), value.clone()))
                        .collect(),
                );
            }
        }
        return own;
    }
    let selector = services.default_selector(planner.class, planner.cluster);
    if selector.is_empty() {
        return Vec::new();
    }
    let mut defaults = if has_system_defaults(planner) {
        SYSTEM_DEFAULTS.map(system_default).to_vec()
    } else {
        planner
            .profile
            .arguments(Plugin::PodTopologySpread)
            .default_constraints
            .clone()
    };
    for constraint in &mut defaults {
        constraint.label_selector = Some(selector.clone());
    }
    defaults
}

fn has_keys<'a>(
    constraints: impl Iterator<Item = &'a (SpreadConstraint, Counted)>,
) -> Vec<NodeRule> {
    constraints
        .map(|(constraint, _)| NodeRule::HasKey(constraint.topology_key.clone()))
        .collect()
}

/// The nodes whose pods a constraint counts: those that pass `rules` and its two policies.
fn eligible(
    planner: &Planner,
    constraint: &SpreadConstraint,
    mut rules: Vec<NodeRule>,
) -> Option<NodeRule> {
    if constraint.honors_node_affinity() {
        rules.extend(node_affinity::own_rules(planner.spec));
    }
    if constraint.honors_taints() {
        rules.push(NodeRule::Tolerated(planner.spec.tolerations.clone()));
    }
    (!rules.is_empty()).then_some(NodeRule::All(rules))
}

fn counted(planner: &mut Planner, constraint: &SpreadConstraint) -> Counted {
    let matcher = PodMatcher::in_namespace(planner.namespace(), constraint.label_selector.clone());
    let group = planner.cluster.intern_group(&[matcher]);
    if constraint
        .label_selector
        .as_ref()
        .is_some_and(LabelSelector::is_empty)
    {
        Counted::Overlooked(group)
    } else {
        Counted::ActiveMembers(group)
    }
}

pub fn filter(planner: &mut Planner) {
    let hard = planner
        .spread
        .iter()
        .filter(|(constraint, _)| constraint.is_hard());
    for (constraint, counted) in hard.clone() {
        let reason =
            "node(s) didn't match pod topology spread constraints (missing required label)";
        planner.require(NodeRule::HasKey(constraint.topology_key.clone()), reason);
        let topology = planner.topology(Some(&constraint.topology_key));
        let eligible = eligible(planner, constraint, has_keys(hard.clone()));
        let tally = planner.tally(*counted, topology, eligible);
        let counts_itself = selects(constraint, planner.cluster, planner.class);
        let test = Test::Skew {
            tally,
            allowance: f64::from(constraint.max_skew - i32::from(counts_itself)),
            min_domains: constraint.min_domains.unwrap_or(1).max(1) as usize,
        };
        planner.check(
            test,
            "node(s) didn't match pod topology spread constraints",
            Severity::Unschedulable,
        );
    }
}

fn selects(constraint: &SpreadConstraint, cluster: &Cluster, class: ClassId) -> bool {
    let labels = &cluster.class(class).key.labels;
    constraint
        .label_selector
        .as_ref()
        .is_some_and(|selector| selector.matches(labels))
}

#[derive(Debug)]
struct SoftConstraint {
    tally: TallyId,
    /// For the hostname key, whose tally is by node: the nodes that have that label.
    hosts: Option<RuleId>,
    offset: f64,
}

#[derive(Debug)]
pub struct SoftSpread {
    constraints: SmallVec<[SoftConstraint; 2]>,
    /// The nodes that are scored at all. Under the system defaults, every node is.
    scored: Option<RuleId>,
}

pub fn score(planner: &mut Planner, weight: f64) {
    let soft = planner
        .spread
        .iter()
        .filter(|(constraint, _)| !constraint.is_hard());
    let keys_needed = if has_system_defaults(planner) {
        Vec::new()
    } else {
        has_keys(soft.clone())
    };
    let constraints = soft.map(|&(ref constraint, counted)| {
        let key = &constraint.topology_key;
        let is_hostname = &**key == keys::HOSTNAME;
        let eligible = if is_hostname {
            None
        } else {
            eligible(planner, constraint, keys_needed.clone())
        };
        let topology = planner.topology((!is_hostname).then_some(key));
        SoftConstraint {
            tally: planner.tally(counted, topology, eligible),
            hosts: is_hostname.then(|| planner.rule(NodeRule::HasKey(key.clone()))),
            offset: f64::from(constraint.max_skew - 1),
        }
    });
    let constraints: SmallVec<_> = constraints.collect();
    if !constraints.is_empty() {
        let scored = (!keys_needed.is_empty()).then(|| planner.rule(NodeRule::All(keys_needed)));
        planner.score(
            weight,
            Scorer::Spread(SoftSpread {
                constraints,
                scored,
            }),
        );
    }
}

impl SoftSpread {
    #[inline(always)]
    pub fn add_scores<S: Simd>(
        &self,
        simd: S,
        view: &mut View,
        weight: f64,
        sheet: &mut impl Sheet,
    ) {
        let mut terms = SmallVec::<[_; 2]>::new();
        for constraint in &self.constraints {
            let size = match constraint.hosts {
                Some(_) => view.node_count(simd, self.scored),
                None => view.domain_count(
                    simd,
                    self.scored,
                    view.attempt.snapshot.tally(constraint.tally).1,
                ),
            };
            terms.push(Term {
                count: Count::Tally(constraint.tally),
                only: constraint.hosts,
                scale: view.logarithm(size + 2),
                offset: constraint.offset,
            });
        }
        let extent = sheet.sum(simd, view, self.scored, &terms);
        // Rounding keeps the order, so the extent can be rounded instead of being found again.
        let (least, most) = (extent.least.round(), extent.greatest.round());
        let (top, divisor) = if most > 0.0 {
            (most + least, Divisor::new(most))
        } else {
            (1.0, Divisor::new(1.0))
        };
        sheet.add_normalised(
            simd,
            weight,
            #[inline(always)]
            |raw| divisor.divide::<S>((raw + JUST_UNDER_HALF).floor(), -100.0, 100.0 * top),
        );
    }
}

pub fn wakes(parked: &Parked, happening: &Happening) -> bool {
    let mut hard = parked.hard_spread.iter();
    let counts = |constraint, class| {
        parked.cluster.class(class).key.namespace == parked.key().namespace
            && selects(constraint, parked.cluster, class)
    };
    match happening {
        Happening::PodPlaced(class) | Happening::PodLeft(class) => {
            hard.any(|constraint| counts(constraint, *class))
        }
        Happening::PodRelabelled { was, is } => {
            hard.any(|constraint| counts(constraint, *was) != counts(constraint, *is))
        }
        Happening::Node { before, after } => {
            let counted_as = |node: Option<&Node>| {
                let values = hard
                    .clone()
                    .map(|constraint| node?.metadata.labels.get(&constraint.topology_key).cloned());
                Some((
                    values.collect::<Option<Vec<_>>>()?,
                    node?.spec.taints.clone(),
                ))
            };
            counted_as(before.as_deref()) != counted_as(after.as_deref())
        }
        _ => false,
    }
}
