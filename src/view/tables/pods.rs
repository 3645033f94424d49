//! The row of a pod.

use super::Table;
use crate::model::meta::Condition;
use crate::model::pod::{Phase, Pod};
use crate::view::words::{NONE, or_none};

pub(super) fn pod(table: &mut Table, pod: &Pod) {
    let containers = pod.spec.lasting_containers().count();
    let is_ready = Condition::find(&pod.status.conditions, "Ready").is_some_and(Condition::is_true);
    let ready = if is_ready { containers } else { 0 };
    let statuses = pod.status.container_statuses.iter();
    let restarts: u64 = statuses.map(|one| u64::from(one.restart_count)).sum();
    let nominated = pod.status.nominated_node_name.as_ref();
    table.cell("READY", format_args!("{ready}/{containers}"));
    table.cell("STATUS", status(pod));
    table.cell("RESTARTS", restarts);
    table.age();
    table.wide("IP", NONE);
    table.wide("NODE", or_none(pod.spec.node_name.as_ref()));
    table.wide("NOMINATED NODE", or_none(nominated));
    table.wide("READINESS GATES", NONE);
}

fn status(pod: &Pod) -> &str {
    match pod.status.phase {
        Some(Phase::Succeeded) => "Completed",
        Some(Phase::Failed) => pod.status.reason.as_deref().unwrap_or("Error"),
        _ if pod.metadata.deletion_timestamp.is_some() => "Terminating",
        Some(Phase::Running) => "Running",
        Some(Phase::Unknown) => "Unknown",
        _ if pod.spec.node_name.is_some() => "ContainerCreating",
        _ if !pod.spec.scheduling_gates.is_empty() => "SchedulingGated",
        _ => "Pending",
    }
}
