//! What exactly made a node fail a check, in words.

use crate::cluster::{Cluster, GroupId, PodId, ResourceId};
use crate::model::node::Node;
use crate::model::selector::NodeSelector;
use crate::model::{Labels, Quantity};
use crate::scheduler::cycle::{Attempt, Guest, Trial};
use crate::scheduler::plan::{Check, Test};
use crate::scheduler::snapshot::{Counted, NodeRule, TallyId};

/// With more domains than this, only the emptiest is named.
const DOMAINS_LISTED_MAX: usize = 6;
const QUANTITY_LENGTH_MAX: usize = 7;
const MEBIBYTE: i64 = 1 << 20;

/// The words, and how far the node is from passing.
pub fn of(attempt: &Attempt, check: &Check, trial: &Trial) -> (String, f64) {
    let node = &attempt.cluster.node(trial.node).object;
    match &check.test {
        Test::Rule(rule) => (of_rule(attempt.snapshot.shape.masks.rule(*rule), node), 0.0),
        Test::Room => of_room(attempt, trial),
        Test::Skew {
            tally, min_domains, ..
        } => (
            of_skew(attempt, *tally, *min_domains, trial),
            trial.count(attempt, *tally),
        ),
        Test::Apart(tally) => (of_neighbours(attempt, *tally, trial), 0.0),
        Test::Together { tallies, .. } => {
            let empty = tallies
                .iter()
                .filter(|&&tally| trial.count(attempt, tally) <= 0.0);
            (
                joined(empty.map(|&tally| of_neighbours(attempt, tally, trial))),
                0.0,
            )
        }
        Test::PerNode(_) => {
            let names = blockers(attempt, check, trial.position)
                .into_iter()
                .map(|pod| attempt.cluster.pod_path(pod));
            let names = joined(names);
            (
                if names.is_empty() {
                    names
                } else {
                    format!("because of {names}")
                },
                0.0,
            )
        }
    }
}

fn joined(parts: impl Iterator<Item = String>) -> String {
    parts.collect::<Vec<_>>().join("; ")
}

fn own_value(labels: &Labels, key: &str) -> String {
    labels
        .get(key)
        .map_or("has no such label".to_owned(), |value| {
            format!("has \"{value}\"")
        })
}

fn of_selector(selector: &NodeSelector, node: &Node) -> String {
    let labels = &node.metadata.labels;
    let terms = selector.node_selector_terms.iter().map(|term| {
        match term
            .match_expressions
            .iter()
            .find(|test| !test.matches(labels))
        {
            Some(test) => format!("{test}, but it {}", own_value(labels, &test.key)),
            None => term.to_string(),
        }
    });
    let terms: Vec<_> = terms.collect();
    if terms.is_empty() {
        String::new()
    } else {
        format!("needs {}", terms.join("; or "))
    }
}

fn of_rule(rule: &NodeRule, node: &Node) -> String {
    let labels = &node.metadata.labels;
    match rule {
        NodeRule::Uncordoned => "cordoned".to_owned(),
        NodeRule::Tolerated(tolerations) => joined(
            node.untolerated_taints(tolerations)
                .filter(|taint| taint.is_hard())
                .map(|taint| format!("taint {taint}")),
        ),
        NodeRule::HasLabels(wanted) | NodeRule::InVolumeZone(wanted) => {
            let missing = wanted
                .iter()
                .filter(|(key, value)| labels.get(key) != Some(value));
            joined(missing.map(|(key, value)| {
                format!("needs {key}={value}, but it {}", own_value(labels, key))
            }))
        }
        NodeRule::HasKey(key) => format!("it has no label {key}"),
        NodeRule::Selected(selector) | NodeRule::LabelsSelected(selector) => {
            of_selector(selector, node)
        }
        NodeRule::All(rules) => joined(
            rules
                .iter()
                .filter(|rule| !rule.holds(node))
                .map(|rule| of_rule(rule, node)),
        ),
        NodeRule::SoftTaintsOver(..) | NodeRule::HasImage(_) => String::new(),
    }
}

/// An amount as people write it. An odd number of bytes goes up to a whole mebibyte.
pub fn amount(resource: ResourceId, amount: i64) -> Quantity {
    rounded(resource, amount, MEBIBYTE - 1)
}

/// As `amount`, for a limit that must not be passed.
pub fn rounded_down(resource: ResourceId, amount: i64) -> Quantity {
    rounded(resource, amount, 0)
}

fn rounded(resource: ResourceId, amount: i64, allowance: i64) -> Quantity {
    let is_bytes = matches!(resource, ResourceId::MEMORY | ResourceId::EPHEMERAL_STORAGE);
    let quantity = resource.quantity(amount);
    if is_bytes && amount > MEBIBYTE && quantity.to_string().len() > QUANTITY_LENGTH_MAX {
        return resource.quantity((amount + allowance) / MEBIBYTE * MEBIBYTE);
    }
    quantity
}

fn of_room(attempt: &Attempt, trial: &Trial) -> (String, f64) {
    let (cluster, shortfalls) = (
        attempt.cluster,
        attempt.shortages(trial).collect::<Vec<_>>(),
    );
    let mut words = joined(
        shortfalls
            .iter()
            .map(|&(resource, asked, short)| match resource {
                ResourceId::PODS => format!(
                    "all its {} places for pods are taken",
                    cluster.node(trial.node).allocatable.get(resource)
                ),
                _ => format!(
                    "{} short of the {} {} asked for",
                    amount(resource, short),
                    amount(resource, asked),
                    cluster.resources.name(resource)
                ),
            }),
    );
    if !trial.added.is_empty() {
        words += &format!(
            ", with room kept for {}",
            joined(trial.added.iter().map(|&pod| cluster.pod_path(pod)))
        );
    }
    (
        words,
        shortfalls
            .iter()
            .map(|&(_, asked, short)| short as f64 / asked as f64)
            .sum(),
    )
}

fn selected_pods(cluster: &Cluster, group: GroupId) -> String {
    let selectors = cluster
        .group_query(group)
        .iter()
        .map(|matcher| match &matcher.selector {
            Some(selector) if selector.is_empty() => "any labels".to_owned(),
            Some(selector) => selector.to_string(),
            None => "no selector".to_owned(),
        });
    selectors.collect::<Vec<_>>().join(" and ")
}

/// The node's domain by name, unless it is the node itself.
fn domain_name(attempt: &Attempt, tally: TallyId, position: usize) -> String {
    let (_, topology) = attempt.snapshot.tally(tally);
    let labels = attempt
        .cluster
        .node(attempt.snapshot.node_at(position))
        .labels();
    match topology
        .key()
        .filter(|key| &***key != crate::model::keys::HOSTNAME)
    {
        Some(key) => format!("{key}={}", labels.value(key).unwrap_or_default()),
        None => "it".to_owned(),
    }
}

fn of_neighbours(attempt: &Attempt, tally: TallyId, trial: &Trial) -> String {
    let (place, count) = (
        domain_name(attempt, tally, trial.position),
        trial.count(attempt, tally),
    );
    let pods = match count as i64 {
        0 => "no pod".to_owned(),
        1 => "a pod".to_owned(),
        count => format!("{count} pods"),
    };
    match attempt.snapshot.tallies.get(tally).0.counted {
        Counted::Holders(term) => {
            let selected =
                selected_pods(attempt.cluster, attempt.snapshot.terms.get(term).selected);
            format!("{place} has {pods} whose anti-affinity keeps out {selected}")
        }
        Counted::Members(group) | Counted::ActiveMembers(group) | Counted::Overlooked(group) => {
            format!(
                "{place} has {pods} with {}",
                selected_pods(attempt.cluster, group)
            )
        }
    }
}

fn of_skew(attempt: &Attempt, id: TallyId, min_domains: usize, trial: &Trial) -> String {
    let (snapshot, own) = (attempt.snapshot, of_neighbours(attempt, id, trial));
    let (tally, topology) = snapshot.tally(id);
    let key = topology.key().map_or("", |key| key);
    let constraint = attempt
        .plan
        .hard_spread
        .iter()
        .find(|constraint| &*constraint.topology_key == key);
    let max_skew = constraint.map_or(1, |constraint| constraint.max_skew);
    if tally.eligible_count < min_domains {
        return format!(
            "{own}; maxSkew is {max_skew}, counted from 0 while {} domains are fewer than minDomains",
            tally.eligible_count
        );
    }
    let named = |domain: usize| {
        let position = topology.first_node_of(domain)?;
        Some(format!(
            "{}: {}",
            attempt
                .cluster
                .node(snapshot.node_at(position))
                .labels()
                .get(key)?,
            tally.count_in(topology, domain)
        ))
    };
    let domains = tally.eligible_domains.ones();
    if tally.eligible_count > DOMAINS_LISTED_MAX {
        let emptiest = domains
            .min_by_key(|&domain| tally.count_in(topology, domain))
            .and_then(named);
        return format!(
            "{own}; maxSkew is {max_skew}, and the emptiest is {}",
            emptiest.unwrap_or_default()
        );
    }
    let mut counts: Vec<_> = domains.filter_map(named).collect();
    counts.sort_unstable();
    format!(
        "{own}; maxSkew is {max_skew}, and the counts are {}",
        counts.join(", ")
    )
}

/// A set of the node's pods without which it would pass the check, none of them needless. Empty if
/// removing pods does not help.
pub fn blockers(attempt: &Attempt, check: &Check, position: usize) -> Vec<PodId> {
    let mut trial = Trial::new(attempt, position);
    let mut pods = attempt.cluster.node(trial.node).pods.clone();
    pods.iter()
        .for_each(|&pod| trial.remove(attempt, &Guest::of(attempt.cluster, pod)));
    if !attempt.passes(check, &trial) {
        return Vec::new();
    }
    pods.retain(|&pod| {
        let guest = Guest::of(attempt.cluster, pod);
        trial.add(attempt, &guest);
        let is_in_the_way = !attempt.passes(check, &trial);
        if is_in_the_way {
            trial.undo_add(attempt, &guest);
        }
        is_in_the_way
    });
    pods
}
