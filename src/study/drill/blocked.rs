//! Why a drain did not end, read from the pods that it left on the node.

use std::collections::BTreeMap;

use super::Harm;
use super::targets::Target;
use crate::cluster::{Cluster, PodId};
use crate::engine::Simulation;
use crate::outcome::{Cause, DrillKind};
use crate::timeline::{can_move, why_staying};

/// The gravest cause of each workload that holds up the drain. None if it succeeded.
pub(super) fn harms(drilled: &Simulation, target: &Target) -> Vec<Harm> {
    let records = drilled.timeline().records();
    let record = records
        .iter()
        .rfind(|one| one.command == target.command.text);
    if target.kind != DrillKind::Drain || record.is_some_and(|record| record.ok) {
        return Vec::new();
    }
    let cluster = drilled.cluster();
    let mut by_workload: BTreeMap<String, (Cause, String)> = BTreeMap::new();
    for pod in target.pods(cluster).filter(|&pod| can_move(cluster, pod)) {
        let Some((workload, found)) = obstacle(cluster, pod) else {
            continue;
        };
        let known = by_workload.entry(workload).or_insert_with(|| found.clone());
        if found.0 < known.0 {
            *known = found;
        }
    }
    let harms = by_workload
        .into_iter()
        .map(|(workload, (cause, message))| Harm {
            workload: workload.into(),
            cause,
            message,
        });
    harms.collect()
}

/// The pod's workload, and what keeps the pod there.
fn obstacle(cluster: &Cluster, pod: PodId) -> Option<(String, (Cause, String))> {
    let Some(owner) = cluster.pod(pod).owner else {
        let path = cluster.pod_path(pod);
        let message = format!("Pod {path} declares no controller, so kubectl evicts nothing.");
        return Some((path, (Cause::BarePod, message)));
    };
    let workload = cluster.owner(cluster.workload_of(owner));
    why_staying(cluster, pod).map(|found| (workload.path(), found))
}
