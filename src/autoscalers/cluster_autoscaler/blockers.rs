//! The pods that keep their node from being removed.

use rustc_hash::FxHashMap;

use super::kept::{Blocker, Kept};
use crate::cluster::{BudgetId, Class, Cluster, Pod, PodId};
use crate::model::keys;
use crate::model::scenario::AutoscalerFlags;
use crate::model::storage::Volume;
use crate::time::Span;

const SYSTEM_NAMESPACE: &str = "kube-system";
/// For how long a system pod without a budget blocks.
const SYSTEM_POD_PROTECTION: Span = Span::minutes(60);
/// The controllers that are known to replace their pods. Arrivals stand for Jobs.
const REPLICATING_KINDS: [&str; 5] = [
    "ReplicaSet",
    "StatefulSet",
    "Job",
    "ReplicationController",
    "Arrivals",
];

/// The disruptions that each budget has left, once the nodes found unneeded so far are drained.
#[derive(Default)]
pub struct Allowances(FxHashMap<BudgetId, u32>);

impl Allowances {
    fn left(&mut self, cluster: &Cluster, budget: BudgetId) -> &mut u32 {
        let allowed = || cluster.budget_status(budget).disruptions_allowed;
        self.0.entry(budget).or_insert_with(allowed)
    }

    pub fn spend(&mut self, cluster: &Cluster, pods: &[PodId]) {
        for budget in pods
            .iter()
            .flat_map(|&pod| cluster.budgets_of(cluster.pod(pod).class))
        {
            let left = self.left(cluster, budget);
            *left = left.saturating_sub(1);
        }
    }
}

fn has_local_storage(class: &Class) -> bool {
    let excused = class
        .key
        .annotations
        .value(keys::SAFE_TO_EVICT_VOLUMES)
        .unwrap_or_default();
    let is_local = |volume: &&Volume| {
        let on_disk = volume
            .empty_dir
            .as_ref()
            .is_some_and(|dir| dir.medium.as_deref() != Some("Memory"));
        on_disk || volume.host_path.is_some()
    };
    let mut local = class.key.spec.volumes.iter().filter(is_local);
    local.any(|volume| excused.split(',').all(|name| name != &*volume.name))
}

/// Upstream's rules in upstream's order: the first that applies decides.
fn blocker(
    cluster: &Cluster,
    flags: &AutoscalerFlags,
    pod: &Pod,
    allowances: &mut Allowances,
) -> Option<Blocker> {
    let (class, owner) = (
        cluster.class(pod.class),
        pod.owner.map(|owner| cluster.owner(owner)),
    );
    let safe_to_evict = class.key.annotations.value(keys::SAFE_TO_EVICT);
    let is_replicated = owner.is_some_and(|owner| {
        !flags.skip_nodes_with_custom_controller_pods
            || REPLICATING_KINDS.contains(&owner.kind.name())
    });
    let protected_until = pod.created + SYSTEM_POD_PROTECTION;
    let is_system_pod =
        flags.skip_nodes_with_system_pods && &*class.key.namespace == SYSTEM_NAMESPACE;
    let mut budgets = cluster.budgets_of(pod.class).peekable();
    if owner.is_some_and(|owner| owner.is_deleted) {
        Some(Blocker::ControllerNotFound)
    } else if safe_to_evict == Some("true") {
        None
    } else if !is_replicated {
        Some(Blocker::NotReplicated)
    } else if is_system_pod && budgets.peek().is_none() && protected_until > cluster.now() {
        Some(Blocker::SystemPod {
            until: protected_until,
        })
    } else if safe_to_evict == Some("false") {
        Some(Blocker::NotSafeToEvict)
    } else if flags.skip_nodes_with_local_storage && has_local_storage(class) {
        Some(Blocker::LocalStorage)
    } else {
        let spent = budgets.find(|&budget| *allowances.left(cluster, budget) == 0)?;
        Some(Blocker::Budget(
            cluster.budget(spent)?.object.metadata.name.clone(),
        ))
    }
}

/// The first of a node's pods that blocks.
pub fn find(
    cluster: &Cluster,
    flags: &AutoscalerFlags,
    pods: &[PodId],
    allowances: &mut Allowances,
) -> Option<Kept> {
    pods.iter().map(|&id| cluster.pod(id)).find_map(|pod| {
        let blocker = blocker(cluster, flags, pod, allowances)?;
        Some(Kept::ByPod {
            name: pod.name.clone(),
            class: pod.class,
            blocker,
        })
    })
}
