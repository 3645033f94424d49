//! NodeAffinity: `nodeSelector`, and required and preferred node affinity.

use fearless_simd::Simd;

use super::{Parked, Plugin, Scorer};
use crate::model::node::Node;
use crate::model::pod::PodSpec;
use crate::model::selector::{NodeSelector, NodeSelectorTerm, Operator};
use crate::model::{Text, keys};
use crate::scheduler::cycle::{Count, Sheet, Term, View};
use crate::scheduler::plan::Planner;
use crate::scheduler::snapshot::{Happening, NodeRule};

/// The reason given for the nodes that a pod's terms do not name.
pub const NOT_NAMED: &str = "node(s) didn't satisfy plugin(s) [NodeAffinity]";

/// What the pod itself demands of a node.
pub fn own_rules(spec: &PodSpec) -> impl Iterator<Item = NodeRule> {
    let labels =
        (!spec.node_selector.is_empty()).then(|| NodeRule::HasLabels(spec.node_selector.clone()));
    labels.into_iter().chain(
        spec.affinity
            .node_affinity
            .required
            .clone()
            .map(NodeRule::Selected),
    )
}

/// The names that a term limits nodes to, if it does.
fn names_in(term: &NodeSelectorTerm) -> Option<Vec<&Text>> {
    let fields = term.match_fields.iter();
    let mut tests =
        fields.filter(|test| &*test.key == keys::NAME_FIELD && test.operator == Operator::In);
    let first = tests.next()?.values.iter();
    Some(
        first
            .filter(|name| tests.clone().all(|test| test.values.contains(name)))
            .collect(),
    )
}

pub fn filter(planner: &mut Planner) -> Result<(), String> {
    let terms = planner
        .spec
        .affinity
        .node_affinity
        .required
        .iter()
        .flat_map(|rule| &rule.node_selector_terms);
    let names: Option<Vec<_>> = terms.map(names_in).collect();
    if let Some(names) = names
        .filter(|terms| !terms.is_empty())
        .map(|terms| terms.concat())
    {
        if names.is_empty() {
            return Err("pod affinity terms conflict".to_owned());
        }
        planner.plan.named_nodes = Some(
            names
                .into_iter()
                .map(|name| planner.cluster.intern_node(name))
                .collect(),
        );
    }
    if let Some(added) = &planner
        .profile
        .arguments(Plugin::NodeAffinity)
        .added_affinity
        .required
    {
        planner.require(
            NodeRule::Selected(added.clone()),
            "node(s) didn't match scheduler-enforced node affinity",
        );
    }
    for rule in own_rules(planner.spec) {
        planner.require(rule, "node(s) didn't match Pod's node affinity/selector");
    }
    Ok(())
}

/// Preferred terms, each with its weight.
#[derive(Debug)]
pub struct Preferences(Vec<Term>);

pub fn score(planner: &mut Planner, weight: f64) {
    let added = &planner
        .profile
        .arguments(Plugin::NodeAffinity)
        .added_affinity
        .preferred;
    let terms = planner
        .spec
        .affinity
        .node_affinity
        .preferred
        .iter()
        .chain(added)
        .map(|term| {
            let selector = NodeSelector {
                node_selector_terms: vec![term.preference.clone()],
            };
            let rule = planner.rule(NodeRule::Selected(selector));
            Term::times(Count::Rule(rule), term.weight.into())
        });
    let terms: Vec<_> = terms.collect();
    if !terms.is_empty() {
        planner.score(weight, Scorer::NodeAffinity(Preferences(terms)));
    }
}

impl Preferences {
    #[inline(always)]
    pub fn add_scores<S: Simd>(
        &self,
        simd: S,
        view: &mut View,
        weight: f64,
        sheet: &mut impl Sheet,
    ) {
        sheet.add_percentages(simd, view, (&self.0, weight), std::convert::identity);
    }
}

pub fn wakes(parked: &Parked, happening: &Happening) -> bool {
    let is_relabelled = |(before, after): (&Node, &Node)| {
        before.metadata.labels != after.metadata.labels && parked.key().spec.selects_node(after)
    };
    happening.node_update().is_some_and(is_relabelled)
}
