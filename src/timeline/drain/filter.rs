//! Which pods of a node `kubectl drain` evicts, leaves and refuses.

use crate::cluster::{Cluster, NodeId, Pod, PodId, PodState};
use crate::model::command::Drain;

const DAEMON_REFUSAL: &str = "DaemonSet-managed Pods (use --ignore-daemonsets to ignore)";
const STORAGE_REFUSAL: &str = "Pods with local storage (use --delete-emptydir-data to override)";
/// With "cannot delete" before it, as each has, kubectl does say that twice.
const ORPHAN_REFUSAL: &str =
    "cannot delete Pods that declare no controller (use --force to override)";
const DAEMON_WARNING: &str = "ignoring DaemonSet-managed Pods";
const ORPHAN_WARNING: &str = "deleting Pods that declare no controller";

enum Verdict {
    Evict(Option<&'static str>),
    Leave(Option<&'static str>),
    Refuse(&'static str),
}

/// Pods by what is said about them.
type Remarks = Vec<(&'static str, Vec<PodId>)>;

#[derive(Default)]
pub struct Sorted {
    pub evicted: Vec<PodId>,
    warnings: Remarks,
    refusals: Remarks,
}

impl Sorted {
    pub fn of(cluster: &Cluster, node: NodeId, flags: &Drain) -> Sorted {
        let mut sorted = Sorted::default();
        for pod in pods_on(cluster, node) {
            match judge(cluster, cluster.pod(pod), flags) {
                Verdict::Evict(warning) => {
                    sorted.evicted.push(pod);
                    remark(&mut sorted.warnings, warning, pod);
                }
                Verdict::Leave(warning) => remark(&mut sorted.warnings, warning, pod),
                Verdict::Refuse(why) => remark(&mut sorted.refusals, Some(why), pod),
            }
        }
        sorted
    }

    pub fn warning(&self, cluster: &Cluster) -> Option<String> {
        let warnings = listed(cluster, &self.warnings);
        (!warnings.is_empty()).then(|| format!("Warning: {}", warnings.join("; ")))
    }

    /// One error for each kind of refusal. With any, no pod of the node is evicted.
    pub fn errors(&self, cluster: &Cluster) -> Vec<String> {
        let refusals = listed(cluster, &self.refusals).into_iter();
        refusals
            .map(|what| format!("cannot delete {what}"))
            .collect()
    }
}

/// Whether a pod could run on another node.
pub fn can_move(cluster: &Cluster, pod: PodId) -> bool {
    let pod = cluster.pod(pod);
    cluster.daemon_set_of(pod).is_none() && !cluster.is_static(pod)
}

/// With those that have finished, which the node does not list.
fn pods_on(cluster: &Cluster, node: NodeId) -> Vec<PodId> {
    let mut pods = cluster.node(node).pods.clone();
    let counts = cluster.pod_counts();
    if counts.succeeded + counts.failed > 0 {
        let all = cluster.pods();
        let finished = all.filter(|(_, pod)| pod.node == Some(node) && pod.state.is_finished());
        pods.extend(finished.map(|(id, _)| id));
    }
    pods
}

/// kubectl's filters, in its order. A DaemonSet that the input lacks is taken to exist.
fn judge(cluster: &Cluster, pod: &Pod, flags: &Drain) -> Verdict {
    let key = &cluster.class(pod.class).key;
    let is_selected =
        (flags.pod_selector.as_ref()).is_none_or(|wanted| wanted.matches(&key.labels));
    let is_overdue = |limit| cluster.now() - pod.deadline > limit;
    let is_skipped =
        pod.state.has(PodState::TERMINATING) && flags.skip_wait_for_delete.is_some_and(is_overdue);
    if !is_selected || is_skipped || cluster.is_static(pod) {
        return Verdict::Leave(None);
    }
    if pod.state.is_finished() {
        return Verdict::Evict(None);
    }
    match cluster.daemon_set_of(pod) {
        Some(owner) if owner.is_deleted && flags.force => {}
        Some(_) if flags.ignore_daemonsets => return Verdict::Leave(Some(DAEMON_WARNING)),
        Some(_) => return Verdict::Refuse(DAEMON_REFUSAL),
        None => {}
    }
    let mut volumes = key.spec.volumes.iter();
    if !flags.delete_emptydir_data && volumes.any(|volume| volume.empty_dir.is_some()) {
        return Verdict::Refuse(STORAGE_REFUSAL);
    }
    match pod.owner {
        Some(_) => Verdict::Evict(None),
        None if flags.force => Verdict::Evict(Some(ORPHAN_WARNING)),
        None => Verdict::Refuse(ORPHAN_REFUSAL),
    }
}

fn remark(remarks: &mut Remarks, words: Option<&'static str>, pod: PodId) {
    let Some(words) = words else {
        return;
    };
    match remarks.iter_mut().find(|(known, _)| *known == words) {
        Some((_, pods)) => pods.push(pod),
        None => remarks.push((words, vec![pod])),
    }
}

fn listed(cluster: &Cluster, remarks: &Remarks) -> Vec<String> {
    let line = |(words, pods): &(&str, Vec<PodId>)| {
        let mut paths: Vec<String> = pods.iter().map(|&pod| cluster.pod_path(pod)).collect();
        paths.sort_unstable();
        format!("{words}: {}", paths.join(", "))
    };
    remarks.iter().map(line).collect()
}
