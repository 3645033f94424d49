//! Which pods a ResourceQuota covers, and what its keys count.

use crate::model::pod::PodSpec;
use crate::model::policy::ResourceQuota;
use crate::model::selector::{Operator, Requirement};
use crate::model::{Quantity, ResourceList, Text, keys};

/// What a key of `spec.hard` counts.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum QuotaKey<'a> {
    /// Pods that have not finished.
    Pods,
    PodObjects,
    Requests(&'a str),
    Limits(&'a str),
}

impl QuotaKey<'_> {
    /// `None` for a key that counts something other than pods.
    pub fn parse(key: &str) -> Option<QuotaKey<'_>> {
        match (key, key.split_once('.')) {
            (keys::PODS, _) => Some(QuotaKey::Pods),
            ("count/pods", _) => Some(QuotaKey::PodObjects),
            (keys::CPU | keys::MEMORY | keys::EPHEMERAL_STORAGE, _) => {
                Some(QuotaKey::Requests(key))
            }
            (_, Some(("requests", name))) if name != keys::STORAGE => {
                Some(QuotaKey::Requests(name))
            }
            (_, Some(("limits", name))) => Some(QuotaKey::Limits(name)),
            _ => key
                .starts_with("hugepages-")
                .then_some(QuotaKey::Requests(key)),
        }
    }
}

fn is_best_effort(spec: &PodSpec) -> bool {
    let resources = spec.all_containers().map(|one| &one.resources);
    let mut lists = resources
        .chain([&spec.resources])
        .flat_map(|resources| [&resources.requests, &resources.limits]);
    lists.all(|list| {
        let is_unset = |name| list.get(name).is_none_or(|amount| amount.is_zero());
        is_unset(keys::CPU) && is_unset(keys::MEMORY)
    })
}

fn reaches_other_namespaces(spec: &PodSpec) -> bool {
    let rules = [
        &spec.affinity.pod_affinity,
        &spec.affinity.pod_anti_affinity,
    ];
    let mut terms = rules.into_iter().flat_map(|rule| {
        let preferred = rule.preferred.iter().map(|one| &one.pod_affinity_term);
        rule.required.iter().chain(preferred)
    });
    terms.any(|term| !term.namespaces.is_empty() || term.namespace_selector.is_some())
}

fn is_in_scope(spec: &PodSpec, scope: &str, operator: Operator, values: &[Text]) -> bool {
    match scope {
        "BestEffort" => is_best_effort(spec),
        "NotBestEffort" => !is_best_effort(spec),
        "Terminating" => spec.active_deadline_seconds.is_some(),
        "NotTerminating" => spec.active_deadline_seconds.is_none(),
        "CrossNamespacePodAffinity" => reaches_other_namespaces(spec),
        "PriorityClass" => {
            let test = Requirement {
                key: Text::default(),
                operator,
                values: values.to_vec(),
            };
            test.accepts(spec.priority_class_name.as_deref())
        }
        _ => false,
    }
}

pub fn covers(quota: &ResourceQuota, spec: &PodSpec) -> bool {
    let selectors = quota.spec.scope_selector.iter();
    let mut tests = selectors.flat_map(|selector| &selector.match_expressions);
    let mut scopes = quota.spec.scopes.iter();
    scopes.all(|scope| is_in_scope(spec, scope, Operator::Exists, &[]))
        && tests.all(|test| is_in_scope(spec, &test.scope_name, test.operator, &test.values))
}

pub fn total_limit(spec: &PodSpec, name: &str) -> Quantity {
    let of = |list: &ResourceList| list.get(name).copied().unwrap_or_default();
    let of_containers = || super::pod_total(spec, |container| of(&container.resources.limits));
    let limit = spec.resources.limits.get(name).copied();
    let limit = limit.unwrap_or_else(of_containers);
    if limit.is_zero() {
        limit
    } else {
        limit + of(&spec.overhead)
    }
}

/// A quota on cpu or memory needs every container to state it, unless the pod as a whole does.
pub fn unstated(quota: &ResourceQuota, spec: &PodSpec) -> Option<String> {
    if spec.resources != Default::default() {
        return None;
    }
    let gaps = quota.spec.hard.iter().filter_map(|(key, _)| {
        let (name, is_limit) = match QuotaKey::parse(key)? {
            QuotaKey::Requests(name @ (keys::CPU | keys::MEMORY)) => (name, false),
            QuotaKey::Limits(name @ (keys::CPU | keys::MEMORY)) => (name, true),
            _ => return None,
        };
        let silent = spec.all_containers().filter(|container| {
            let own = &container.resources;
            !(if is_limit { &own.limits } else { &own.requests }).contains(name)
        });
        let mut names: Vec<&str> = silent.map(|container| &*container.name).collect();
        names.sort_unstable();
        (!names.is_empty()).then(|| format!("{key} for: {}", names.join(",")))
    });
    let gaps = gaps.collect::<Vec<_>>().join("; ");
    let name = &quota.metadata.name;
    (!gaps.is_empty()).then(|| format!("failed quota: {name}: must specify {gaps}"))
}
