//! InterPodAffinity: a pod's own terms, and those of placed pods that select it.

use std::sync::Arc;

use fearless_simd::Simd;
use fearless_simd::prelude::*;
use smallvec::SmallVec;

use super::{Parked, Plugin, Scorer};
use crate::cluster::{ClassId, Cluster, PodMatcher};
use crate::model::rules::{Affinity, PodAffinityTerm};
use crate::model::selector::LabelSelector;
use crate::model::{Labels, Text};
use crate::scheduler::cycle::{self, Count, Sheet, View};
use crate::scheduler::plan::{Planner, Severity, Test};
use crate::scheduler::snapshot::{Counted, Happening, NodeRule, Pull, TallyId, Term, Topologies};

const AFFINITY_FAILS: &str = "node(s) didn't match pod affinity rules";

fn matcher(term: &PodAffinityTerm, own_namespace: &Text) -> PodMatcher {
    let names_none = term.namespaces.is_empty() && term.namespace_selector.is_none();
    PodMatcher {
        namespaces: if names_none {
            vec![own_namespace.clone()]
        } else {
            term.namespaces.clone()
        },
        namespace_selector: term.namespace_selector.clone(),
        selector: term.label_selector.clone(),
    }
}

/// For the pod being placed, upstream takes a namespace selector that fits no labels to fit all.
fn own_matcher(term: &PodAffinityTerm, own_namespace: &Text) -> PodMatcher {
    let mut matcher = matcher(term, own_namespace);
    if let Some(selector) = &mut matcher.namespace_selector
        && selector.matches(&Labels::default())
    {
        *selector = LabelSelector::default();
    }
    matcher
}

/// Preferred terms with their weights, which are negative for anti-affinity.
fn preferred(affinity: &Affinity) -> impl Iterator<Item = (&PodAffinityTerm, i32)> {
    let towards = affinity
        .pod_affinity
        .preferred
        .iter()
        .map(|one| (&one.pod_affinity_term, one.weight));
    towards.chain(
        affinity
            .pod_anti_affinity
            .preferred
            .iter()
            .map(|one| (&one.pod_affinity_term, -one.weight)),
    )
}

/// What the pods of a class do to others once they are placed.
pub fn held_terms(class: ClassId, cluster: &mut Cluster, topologies: &mut Topologies) -> Vec<Term> {
    let key = &cluster.class(class).key;
    let (spec, namespace) = (Arc::clone(&key.spec), key.namespace.clone());
    let forbidding = spec
        .affinity
        .pod_anti_affinity
        .required
        .iter()
        .map(|term| (term, Pull::Forbids));
    let requiring = spec
        .affinity
        .pod_affinity
        .required
        .iter()
        .map(|term| (term, Pull::Requires));
    let preferring = preferred(&spec.affinity).map(|(term, weight)| (term, Pull::Prefers(weight)));
    let terms = forbidding
        .chain(requiring)
        .chain(preferring)
        .map(|(term, pull)| Term {
            selected: cluster.intern_group(&[matcher(term, &namespace)]),
            topology: topologies.intern(Some(&term.topology_key), cluster),
            pull,
        });
    terms.collect()
}

/// Counts the pods that all of `selecting` select, by the key of `term`.
fn own_tally(
    planner: &mut Planner,
    selecting: &[PodAffinityTerm],
    term: &PodAffinityTerm,
) -> (TallyId, bool) {
    let namespace = planner.namespace();
    let query: Vec<_> = selecting
        .iter()
        .map(|term| own_matcher(term, &namespace))
        .collect();
    let group = planner.cluster.intern_group(&query);
    let topology = planner.topology(Some(&term.topology_key));
    let counts_itself = planner.cluster.class(planner.class).groups.contains(&group);
    (
        planner.tally(Counted::Members(group), topology, None),
        counts_itself,
    )
}

/// For each term of other pods that selects this one and that `weigh` wants: its holders' tally.
fn others_tallies(
    planner: &mut Planner,
    weigh: impl Fn(Pull) -> Option<f64>,
) -> Vec<(TallyId, f64)> {
    let groups = &planner.cluster.class(planner.class).groups;
    let terms: Vec<_> = planner.snapshot.terms.selecting(groups).collect();
    let tallies = terms.into_iter().filter_map(|(id, term)| {
        let weight = weigh(term.pull)?;
        Some((
            planner.tally(Counted::Holders(id), term.topology, None),
            weight,
        ))
    });
    tallies.collect()
}

pub fn filter(planner: &mut Planner) {
    let affinity = &planner.spec.affinity;
    let required = &affinity.pod_affinity.required;
    if !required.is_empty() {
        let keys = required
            .iter()
            .map(|term| NodeRule::HasKey(term.topology_key.clone()));
        planner.require(NodeRule::All(keys.collect()), AFFINITY_FAILS);
        let counts: Vec<_> = required
            .iter()
            .map(|term| own_tally(planner, required, term))
            .collect();
        let tallies = counts.iter().map(|(tally, _)| *tally).collect();
        planner.check(
            Test::Together {
                tallies,
                may_be_first: counts[0].1,
            },
            AFFINITY_FAILS,
            Severity::Unresolvable,
        );
    }
    for term in &affinity.pod_anti_affinity.required {
        let (tally, _) = own_tally(planner, std::slice::from_ref(term), term);
        planner.check(
            Test::Apart(tally),
            "node(s) didn't match pod anti-affinity rules",
            Severity::Unschedulable,
        );
    }
    for (tally, _) in others_tallies(planner, |pull| (pull == Pull::Forbids).then_some(0.0)) {
        planner.check(
            Test::Apart(tally),
            "node(s) didn't satisfy existing pods anti-affinity rules",
            Severity::Unschedulable,
        );
    }
}

/// Tallies, each with what one of its pods adds to the nodes of its domain.
#[derive(Debug)]
pub struct Attraction(Vec<(TallyId, f64)>);

pub fn score(planner: &mut Planner, weight: f64) {
    let arguments = planner.profile.arguments(Plugin::InterPodAffinity);
    let own = preferred(&planner.spec.affinity).map(|(term, weight)| {
        (
            own_tally(planner, std::slice::from_ref(term), term).0,
            f64::from(weight),
        )
    });
    let mut tallies: Vec<_> = own.collect();
    if tallies.is_empty() && arguments.ignore_preferred_terms_of_existing_pods {
        return;
    }
    tallies.extend(others_tallies(planner, |pull| match pull {
        Pull::Forbids => None,
        Pull::Requires => Some(arguments.hard_pod_affinity_weight.unwrap_or(1).into()),
        Pull::Prefers(weight) => Some(weight.into()),
    }));
    if !tallies.is_empty() {
        planner.score(weight, Scorer::PodAffinity(Attraction(tallies)));
    }
}

impl Attraction {
    #[inline(always)]
    pub fn add_scores<S: Simd>(
        &self,
        simd: S,
        view: &mut View,
        weight: f64,
        sheet: &mut impl Sheet,
    ) {
        let mut terms = SmallVec::<[_; 8]>::new();
        for &(tally, pull) in &self.0 {
            if view.attempt.snapshot.tally(tally).0.total > 0 {
                terms.push(cycle::Term::times(Count::Tally(tally), pull));
            }
        }
        let extent = sheet.sum(simd, view, None, &terms);
        let (least, width) = (extent.least, extent.greatest - extent.least);
        if width > 0.0 {
            sheet.add_normalised(
                simd,
                weight,
                #[inline(always)]
                |raw| ((raw - least) / width * 100.0).floor(),
            );
        }
    }
}

/// As upstream, this overlooks other pods' anti-affinity, and the labels of namespaces.
pub fn wakes(parked: &Parked, happening: &Happening) -> bool {
    let key = parked.key();
    let (towards, away) = (
        &key.spec.affinity.pod_affinity.required,
        &key.spec.affinity.pod_anti_affinity.required,
    );
    let all_select = |terms: &[PodAffinityTerm], class: ClassId| {
        let other = &parked.cluster.class(class).key;
        !terms.is_empty()
            && terms
                .iter()
                .all(|term| matcher(term, &key.namespace).matches(other, Labels::default))
    };
    match *happening {
        Happening::PodPlaced(class) => all_select(towards, class),
        Happening::PodLeft(class) => all_select(away, class),
        Happening::PodRelabelled { was, is } => {
            (!all_select(towards, was) && all_select(towards, is))
                || (all_select(away, was) && !all_select(away, is))
        }
        _ => happening.node_update().is_some_and(|(before, after)| {
            let (before, after) = (&before.metadata.labels, &after.metadata.labels);
            let is_new = |key: &str, here: &Labels, there: &Labels| {
                here.contains(key) && here.get(key) != there.get(key)
            };
            towards
                .iter()
                .any(|term| is_new(&term.topology_key, after, before))
                || away
                    .iter()
                    .any(|term| is_new(&term.topology_key, before, after))
        }),
    }
}
