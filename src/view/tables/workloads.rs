//! The rows of workloads and of their autoscalers.

use super::Table;
use crate::cluster::{Cluster, Owner, OwnerKind};
use crate::model::Kind;
use crate::model::autoscaling::{Metric, PodAutoscaler};
use crate::model::meta::Condition;
use crate::model::workload::{Workload, WorkloadStatus};
use crate::view::words::{self, UNKNOWN, listed, or_none};

type Count = fn(&WorkloadStatus) -> Option<u32>;

fn count(workload: &Workload, read: Count) -> u32 {
    workload.status.as_deref().and_then(read).unwrap_or(0)
}

fn add_counts(table: &mut Table, workload: &Workload, columns: &[(&str, Count)]) {
    for &(heading, read) in columns {
        table.cell(heading, count(workload, read));
    }
}

fn add_ready_share(table: &mut Table, workload: &Workload) {
    let ready = count(workload, |status| status.ready_replicas);
    let desired = workload.spec.replicas.unwrap_or(1);
    table.cell("READY", format_args!("{ready}/{desired}"));
}

fn add_age_and_containers(table: &mut Table, workload: &Workload) {
    let template = workload.spec.pod_template();
    let containers = || template.into_iter().flat_map(|one| &one.spec.containers);
    table.age();
    table.wide("CONTAINERS", listed(containers().map(|one| &one.name)));
    table.wide("IMAGES", listed(containers().map(|one| &one.image)));
}

fn add_last_cells(table: &mut Table, workload: &Workload) {
    add_age_and_containers(table, workload);
    table.wide("SELECTOR", or_none(workload.spec.selector.as_ref()));
}

pub(super) fn deployment(table: &mut Table, workload: &Workload) {
    add_ready_share(table, workload);
    let columns: [(&str, Count); 2] = [
        ("UP-TO-DATE", |status| status.updated_replicas),
        ("AVAILABLE", |status| status.available_replicas),
    ];
    add_counts(table, workload, &columns);
    add_last_cells(table, workload);
}

pub(super) fn replica_set(table: &mut Table, workload: &Workload) {
    table.cell("DESIRED", workload.spec.replicas.unwrap_or(1));
    let columns: [(&str, Count); 2] = [
        ("CURRENT", |status| status.replicas),
        ("READY", |status| status.ready_replicas),
    ];
    add_counts(table, workload, &columns);
    add_last_cells(table, workload);
}

pub(super) fn stateful_set(table: &mut Table, workload: &Workload) {
    add_ready_share(table, workload);
    add_age_and_containers(table, workload);
}

pub(super) fn daemon_set(table: &mut Table, workload: &Workload) {
    let columns: [(&str, Count); 5] = [
        ("DESIRED", |status| status.desired_number_scheduled),
        ("CURRENT", |status| status.current_number_scheduled),
        ("READY", |status| status.number_ready),
        ("UP-TO-DATE", |status| status.updated_number_scheduled),
        ("AVAILABLE", |status| status.number_available),
    ];
    add_counts(table, workload, &columns);
    let template = workload.spec.template.iter();
    let selector = template.flat_map(|one| words::pairs(&one.spec.node_selector));
    table.cell("NODE SELECTOR", listed(selector));
    add_last_cells(table, workload);
}

pub(super) fn job(table: &mut Table, cluster: &Cluster, job: &Workload) {
    let status = job.status.as_deref().cloned().unwrap_or_default();
    let holds =
        |kind: &&str| Condition::find(&status.conditions, kind).is_some_and(Condition::is_true);
    let unfinished = if job.spec.suspend == Some(true) {
        "Suspended"
    } else {
        "Running"
    };
    let state = ["Complete", "Failed", "FailureTarget"]
        .into_iter()
        .find(holds);
    table.cell("STATUS", state.unwrap_or(unfinished));

    let succeeded = status.succeeded.unwrap_or(0);
    let completions = match (job.spec.completions, job.spec.parallelism) {
        (None, Some(parallelism @ 2..)) => format!("{succeeded}/1 of {parallelism}"),
        (completions, _) => format!("{succeeded}/{}", completions.unwrap_or(1)),
    };
    table.cell("COMPLETIONS", completions);

    let completed = status.completion_time.map(|end| cluster.time_of(end));
    let end = completed.unwrap_or(cluster.now());
    let duration = status.start_time.map(|start| end - cluster.time_of(start));
    table.cell(
        "DURATION",
        duration.map(words::duration).unwrap_or_default(),
    );
    add_last_cells(table, job);
}

fn find_workload<'a>(
    cluster: &'a Cluster,
    kind: Kind,
    namespace: &str,
    name: &str,
) -> Option<&'a Owner> {
    let id = cluster.find_owner(OwnerKind::Workload(kind), namespace, name)?;
    Some(cluster.owner(id))
}

pub(super) fn cron_job(table: &mut Table, cluster: &Cluster, workload: &Workload) {
    let Workload { metadata, spec, .. } = workload;
    let owner = find_workload(cluster, Kind::CronJob, metadata.namespace(), &metadata.name);
    let jobs = owner.into_iter().flat_map(|owner| &owner.children);
    let active = jobs.filter(|&&job| !cluster.owner(job).is_finished());
    let is_suspended = spec.suspend == Some(true);
    let last = workload
        .status
        .as_ref()
        .and_then(|status| status.last_schedule_time);
    let last = last.map(|stamp| words::age(cluster, Some(stamp)));
    table.cell("SCHEDULE", or_none(spec.schedule.as_ref()));
    table.cell("TIMEZONE", or_none(spec.time_zone.as_ref()));
    table.cell("SUSPEND", if is_suspended { "True" } else { "False" });
    table.cell("ACTIVE", active.count());
    table.cell("LAST SCHEDULE", or_none(last));
    add_last_cells(table, workload);
}

pub(super) fn autoscaler(table: &mut Table, cluster: &Cluster, scaler: &PodAutoscaler) {
    let (spec, target) = (&scaler.spec, &scaler.spec.scale_target_ref);
    let namespace = scaler.metadata.namespace();
    let scaled = Kind::named(&target.kind)
        .and_then(|kind| find_workload(cluster, kind, namespace, &target.name));
    let of_v1 = spec.target_cpu_utilization_percentage;
    let of_v1 = of_v1.map(|percent| format!("cpu: {UNKNOWN}/{percent}%"));
    let targets: Vec<String> = spec
        .metrics
        .iter()
        .map(metric_target)
        .chain(of_v1)
        .collect();
    table.cell("REFERENCE", format_args!("{}/{}", target.kind, target.name));
    table.cell("TARGETS", or_none(Some(targets.join(", "))));
    table.cell("MINPODS", spec.min_replicas.unwrap_or(1));
    table.cell("MAXPODS", spec.max_replicas);
    table.cell("REPLICAS", scaled.map_or(0, |owner| owner.replicas));
    table.age();
}

fn metric_target(metric: &Metric) -> String {
    let Some(resource) = &metric.resource else {
        return UNKNOWN.to_owned();
    };
    let percent = resource.target.average_utilization;
    let goal = match percent.or(resource.target_average_utilization) {
        Some(percent) => format!("{percent}%"),
        None => or_none(resource.target.average_value),
    };
    format!("{}: {UNKNOWN}/{goal}", resource.name)
}
