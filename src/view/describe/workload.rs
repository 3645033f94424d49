//! The description of a workload of any kind.

use super::page::Page;
use super::pod;
use crate::cluster::{Cluster, OwnerId, OwnerKind, PodState};
use crate::model::Kind;
use crate::model::workload::{Strategy, Workload, WorkloadSpec, WorkloadStatus};
use crate::view::words::{self, or_none};

pub(super) fn add_workload(page: &mut Page, cluster: &Cluster, kind: Kind, workload: &Workload) {
    let (meta, spec) = (&workload.metadata, &workload.spec);
    let status = workload.status.as_deref().cloned().unwrap_or_default();
    let owner = cluster.find_owner(OwnerKind::Workload(kind), meta.namespace(), &meta.name);
    page.optional(
        "CreationTimestamp",
        meta.creation_timestamp.map(words::date),
    );
    page.labels_and_annotations(meta);
    page.optional("Selector", spec.selector.as_ref());
    page.controller(meta);
    page.optional("Replicas", replicas(kind, spec, &status));
    page.optional("Desired Nodes", status.desired_number_scheduled);
    if let Some(strategy) = spec.strategy.or(spec.update_strategy) {
        add_strategy(page, strategy);
    }
    add_job_settings(page, spec);
    page.optional("Pods Status", owner.map(|id| pods_status(cluster, id)));
    if let Some(template) = spec.pod_template() {
        page.section("Pod Template", |page| {
            page.list("Labels", words::pairs(&template.labels));
            pod::add_containers(page, &template.spec);
            pod::add_volumes(page, &template.spec);
            pod::add_placement(page, &template.spec);
        });
    }
    add_conditions(page, &status);
    if let (Kind::Deployment, Some(id)) = (kind, owner) {
        add_replica_sets(page, cluster, id);
    }
}

fn add_replica_sets(page: &mut Page, cluster: &Cluster, deployment: OwnerId) {
    let line = |id: OwnerId| {
        let set = cluster.owner(id);
        let (created, wanted) = (set.counts.active, set.replicas);
        format!("{} ({created}/{wanted} replicas created)", set.name)
    };
    let new = cluster.new_replica_set(deployment);
    let sets = cluster.owner(deployment).children.iter().copied();
    page.list(
        "OldReplicaSets",
        sets.filter(|&id| Some(id) != new).map(line),
    );
    page.list("NewReplicaSet", new.map(line));
}

fn replicas(kind: Kind, spec: &WorkloadSpec, status: &WorkloadStatus) -> Option<String> {
    let (desired, total) = (spec.replicas?, status.replicas.unwrap_or(0));
    let updated = status.updated_replicas.unwrap_or(0);
    let available = status.available_replicas.unwrap_or(0);
    let unavailable = total.saturating_sub(available);
    Some(match kind {
        Kind::Deployment => format!(
            "{desired} desired | {updated} updated | {total} total | {available} available | {unavailable} unavailable"
        ),
        Kind::StatefulSet => format!("{desired} desired | {total} total"),
        _ => format!("{total} current / {desired} desired"),
    })
}

fn add_strategy(page: &mut Page, strategy: Strategy) {
    page.field("StrategyType", format_args!("{:?}", strategy.kind));
    let rolling = strategy.rolling_update.unwrap_or_default();
    page.nested(|page| {
        page.optional("Max Unavailable", rolling.max_unavailable);
        page.optional("Max Surge", rolling.max_surge);
        page.optional("Partition", rolling.partition);
    });
}

fn add_job_settings(page: &mut Page, spec: &WorkloadSpec) {
    let concurrency = spec.concurrency_policy.map(|policy| format!("{policy:?}"));
    page.optional("Schedule", spec.schedule.as_ref());
    page.optional("Concurrency Policy", concurrency);
    page.optional("Parallelism", spec.parallelism);
    page.optional("Completions", spec.completions);
    page.optional("Suspend", spec.suspend);
    page.optional("Backoff Limit", spec.backoff_limit);
}

fn pods_status(cluster: &Cluster, owner: OwnerId) -> String {
    let counts = cluster.family_counts(owner);
    let states = cluster.family_pods(owner).map(|pod| cluster.pod(pod).state);
    let running = states
        .filter(|state| state.has(PodState::RUNNING) && !state.is_finished())
        .count() as u32;
    let (succeeded, failed) = (counts.succeeded, counts.failed);
    let waiting = counts.total - running - succeeded - failed;
    format!("{running} Running / {waiting} Waiting / {succeeded} Succeeded / {failed} Failed")
}

fn add_conditions(page: &mut Page, status: &WorkloadStatus) {
    if status.conditions.is_empty() {
        return;
    }
    let rows = status.conditions.iter().map(|condition| {
        let reason = or_none(condition.reason.as_ref());
        let kind = format!("{} ", condition.kind);
        [kind, condition.status.to_string(), reason]
    });
    page.section("Conditions", |page| {
        page.table(["Type", "Status", "Reason"], rows);
    });
}
