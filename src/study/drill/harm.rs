//! What a drill strands or takes down, beyond what happens without it.

use rustc_hash::{FxHashMap, FxHashSet};

use super::targets::Target;
use super::{Harm, blocked};
use crate::cluster::{Cluster, OwnerId, PodId};
use crate::engine::Simulation;
use crate::model::Text;
use crate::outcome::{Cause, DrillKind, WorkloadSummary, without_preemption};
use crate::time::Span;

/// Parts of the scheduler's reasons, from its last filter back to its first. The nodes that got
/// furthest show what is most worth changing.
const REASONS: &[(&str, Cause)] = &[
    ("pod affinity", Cause::PodAffinity),
    ("anti-affinity", Cause::PodAffinity),
    ("topology spread", Cause::Spread),
    ("persistentvolume", Cause::Volume),
    ("persistent volumes", Cause::Volume),
    ("volume zone", Cause::Volume),
    ("volume count", Cause::Volume),
    ("available disk", Cause::Volume),
    ("free storage", Cause::Volume),
    ("insufficient ", Cause::NoRoom),
    ("too many pods", Cause::NoRoom),
    ("free ports", Cause::HostPort),
];

/// Workloads that serve no requests, or that are meant to go with their node.
const NEVER_DOWN: [&str; 4] = ["DaemonSet", "Job", "CronJob", "Arrivals"];

/// How each workload fares without any drill.
pub(super) struct Control {
    baselines: FxHashMap<Text, Baseline>,
    /// The pods without a controller that are there at the start and Ready at the end.
    bare_pods: FxHashSet<PodId>,
}

#[derive(Clone, Copy, Default)]
struct Baseline {
    ready_before: u64,
    seconds_down_before: f64,
    /// Whether it is never without a Ready pod from the settled state on.
    stays_up: bool,
    ready_final: u64,
    pending_final: u64,
}

impl Control {
    pub fn new(settled: &Simulation, untouched: &Simulation) -> Control {
        let mut baselines: FxHashMap<Text, Baseline> = FxHashMap::default();
        for (name, _, figures) in settled.workloads() {
            let baseline = baselines.entry(name.clone()).or_default();
            baseline.ready_before = figures.ready_final;
            baseline.seconds_down_before = figures.seconds_down;
        }
        for (name, _, figures) in untouched.workloads() {
            let baseline = baselines.entry(name.clone()).or_default();
            baseline.stays_up =
                baseline.ready_before > 0 && figures.seconds_down <= baseline.seconds_down_before;
            baseline.ready_final = figures.ready_final;
            baseline.pending_final = figures.pending_final;
        }
        let cluster = settled.cluster();
        let lasting = cluster.pods().filter(|&(id, pod)| {
            let is_static = cluster.is_static(pod);
            let end = untouched.cluster().live_pod(id);
            pod.owner.is_none() && !is_static && end.is_some_and(|pod| pod.state.is_healthy())
        });
        Control {
            baselines,
            bare_pods: lasting.map(|(id, _)| id).collect(),
        }
    }

    pub fn harms(
        &self,
        settled: &Simulation,
        drilled: &mut Simulation,
        target: &Target,
    ) -> Vec<Harm> {
        let mut harms = blocked::harms(drilled, target);
        harms.extend(self.lost_bare_pods(settled.cluster(), drilled.cluster(), target));
        let ready_lost = ready_pods_lost(settled.cluster(), target);
        let mut stranded = Vec::new();
        let has_lost_pods = |owner| ready_lost.contains_key(&owner);
        for (name, owner, figures) in drilled.troubled_workloads(has_lost_pods) {
            let baseline = self.baselines.get(name).copied().unwrap_or_default();
            if figures.pending_final > baseline.pending_final {
                let count = figures.pending_final - baseline.pending_final;
                stranded.push((name.clone(), owner, count));
            }
            let lost = ready_lost.get(&owner).copied().unwrap_or(0);
            harms.extend(
                outage(&baseline, &figures, lost).map(|(cause, message)| Harm {
                    workload: name.clone(),
                    cause,
                    message,
                }),
            );
        }
        for (workload, owner, count) in stranded {
            let newest = newest_waiting(drilled.cluster(), owner);
            let why = newest.and_then(|pod| drilled.pending_message(pod));
            let why = why.unwrap_or_default();
            let filters = without_preemption(&why);
            harms.push(Harm {
                workload,
                cause: cause_of_waiting(filters),
                message: format!("{count} Pending. {filters}").trim_end().to_owned(),
            });
        }
        harms
    }

    fn lost_bare_pods(&self, before: &Cluster, after: &Cluster, target: &Target) -> Vec<Harm> {
        let pods = target.pods(before);
        let lost =
            pods.filter(|&pod| self.bare_pods.contains(&pod) && after.live_pod(pod).is_none());
        let harms = lost.map(|pod| Harm {
            workload: before.pod_path(pod).into(),
            cause: Cause::BarePodLost,
            message: "The pod goes with its node.".to_owned(),
        });
        harms.collect()
    }
}

/// How many Ready pods of each workload are on the nodes that a drill deletes.
fn ready_pods_lost(cluster: &Cluster, target: &Target) -> FxHashMap<OwnerId, u64> {
    let mut counts = FxHashMap::default();
    if target.kind != DrillKind::Drain {
        let pods = target.pods(cluster).map(|id| cluster.pod(id));
        for owner in pods
            .filter(|pod| pod.state.is_healthy())
            .filter_map(|pod| pod.owner)
        {
            *counts.entry(cluster.workload_of(owner)).or_default() += 1;
        }
    }
    counts
}

fn outage(
    baseline: &Baseline,
    figures: &WorkloadSummary,
    ready_lost: u64,
) -> Option<(Cause, String)> {
    if NEVER_DOWN.contains(&&*figures.kind) {
        return None;
    }
    if figures.ready_final == 0 && baseline.ready_final > 0 {
        let message = format!("It ends with no Ready pod, and wants {}.", figures.desired);
        return Some((Cause::NeverReturns, message));
    }
    let seconds = figures.seconds_down - baseline.seconds_down_before;
    // A lost pod counts as Ready until it is collected, so the figures miss the start of that outage.
    let is_wiped_out = ready_lost == baseline.ready_before;
    if !baseline.stays_up || (seconds <= 0.0 && !is_wiped_out) {
        return None;
    }
    let span = Span::seconds(seconds.ceil() as i64);
    let message = if is_wiped_out {
        format!(
            "No pod is left until Kubernetes notices the loss, and then none is Ready for {span}."
        )
    } else {
        format!("No pod is Ready for {span}.")
    };
    let cause = match baseline.ready_before {
        1 => Cause::OneReplica,
        _ => Cause::AllInOnePlace,
    };
    Some((cause, message))
}

/// The pods that waited before the drill may wait for another reason.
fn newest_waiting(cluster: &Cluster, owner: OwnerId) -> Option<PodId> {
    let pods = cluster.family_pods(owner);
    pods.filter(|&pod| cluster.pod(pod).state.is_waiting())
        .max_by_key(|&pod| cluster.pod(pod).serial)
}

fn cause_of_waiting(message: &str) -> Cause {
    let message = message.to_lowercase();
    let found = REASONS.iter().find(|(words, _)| message.contains(words));
    found.map_or(Cause::NoNode, |(_, cause)| *cause)
}
