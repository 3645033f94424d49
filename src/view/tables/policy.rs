//! The rows of budgets, priority classes, quotas and Services.

use super::Table;
use crate::cluster::Cluster;
use crate::model::pod::PreemptionPolicy;
use crate::model::policy::{Budget, CountOrPercent, PriorityClass, ResourceQuota, Service};
use crate::view::words::{UNKNOWN, listed, pairs};

pub(super) fn budget(table: &mut Table, budget: &Budget) {
    let bound = |bound: Option<CountOrPercent>| bound.map_or("N/A".into(), |one| one.to_string());
    table.cell("MIN AVAILABLE", bound(budget.spec.min_available));
    table.cell("MAX UNAVAILABLE", bound(budget.spec.max_unavailable));
    table.cell("ALLOWED DISRUPTIONS", budget.status.disruptions_allowed);
    table.age();
}

pub(super) fn priority_class(table: &mut Table, class: &PriorityClass) {
    let policy = class.preemption_policy;
    let policy = policy.unwrap_or(PreemptionPolicy::PreemptLowerPriority);
    table.cell("VALUE", class.value);
    table.cell("GLOBAL-DEFAULT", class.global_default);
    table.age();
    table.cell("PREEMPTIONPOLICY", format_args!("{policy:?}"));
}

pub(super) fn quota(table: &mut Table, cluster: &Cluster, quota: &ResourceQuota) {
    let usage = cluster.quota_usage(quota);
    for (heading, of_limits) in [("REQUEST", false), ("LIMIT", true)] {
        let bounds = quota.spec.hard.iter();
        let shares: Vec<String> = bounds
            .filter(|(name, _)| name.starts_with("limits.") == of_limits)
            .map(|(name, hard)| {
                let used = usage.get(name).copied().unwrap_or_default();
                format!("{name}: {used}/{hard}")
            })
            .collect();
        table.cell(heading, shares.join(", "));
    }
    table.age();
}

pub(super) fn service(table: &mut Table, service: &Service) {
    for heading in ["TYPE", "CLUSTER-IP", "EXTERNAL-IP", "PORT(S)"] {
        table.cell(heading, UNKNOWN);
    }
    table.age();
    table.wide("SELECTOR", listed(pairs(&service.spec.selector)));
}
