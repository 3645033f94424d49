//! Watches a run and works out its figures and, if asked, its history.
//!
//! It is on the hottest path. Without history it keeps only running totals, and a tick's end looks
//! only at the nodes and workloads that changed in it.

mod chronicle;
mod ending;
mod fleet;
mod reach;
mod stranded;
mod tally;
mod usage;
mod waits;
mod workload;
mod workloads;

use crate::cluster::{Change, Cluster, NodeId, OwnerId, PodChange, PodState, Removal};
use crate::model::Text;
use crate::outcome::{History, Metrics, Summary, WorkloadSummary};
use chronicle::Chronicle;
pub use ending::{node_endings, pending_groups};
use fleet::Fleet;
use waits::Waits;
use workloads::Workloads;

#[derive(Clone, Debug, Default)]
pub struct Recorder {
    /// Only the counts and the peak of pending pods are kept up to date.
    metrics: Metrics,
    waits: Waits,
    fleet: Fleet,
    workloads: Workloads,
    /// Nodes to look at again when the tick ends.
    changed_nodes: Vec<NodeId>,
    chronicle: Option<Box<Chronicle>>,
}

impl Recorder {
    pub fn new(history: bool) -> Recorder {
        Recorder {
            chronicle: history.then(Box::default),
            ..Recorder::default()
        }
    }

    pub fn observe(&mut self, cluster: &Cluster, changes: &[Change]) {
        self.fleet.usage.advance(cluster.now());
        for change in changes {
            match *change {
                Change::Pod(change) => self.observe_pod(cluster, &change),
                Change::PodReclassified { .. } => {
                    change.for_each_count(cluster, |change| self.workloads.count(cluster, &change));
                }
                Change::NodeAdded(id) if self.fleet.is_empty(id) => {
                    // Known before its pods come, it need not count them a second time.
                    self.refresh_node(cluster, id);
                }
                Change::NodeAdded(id) | Change::NodeRemoved(id) => self.changed_nodes.push(id),
                Change::NodeChanged(id, what) if what.labels || what.allocatable => {
                    self.changed_nodes.push(id);
                }
                Change::Owner(id) => self.workloads.observe_owner(cluster, id),
                _ => {}
            }
        }
        if let Some(chronicle) = &mut self.chronicle {
            chronicle.observe(cluster, changes, &mut self.workloads);
        }
    }

    #[inline]
    fn observe_pod(&mut self, cluster: &Cluster, change: &PodChange) {
        self.workloads.count(cluster, change);
        self.fleet.count(cluster, change);
        let metrics = &mut self.metrics;
        if !change.before.exists() {
            metrics.pods_created += 1;
        } else if change.is_binding() {
            metrics.pods_scheduled += 1;
            self.waits.add_pod(cluster.pod(change.pod), cluster.now());
        } else if change.gained(PodState::SUCCEEDED) && change.before.is_active() {
            metrics.pods_completed += 1;
        } else if change.step(PodState::is_active) < 0 {
            let removal = cluster.pod(change.pod).removal;
            metrics.evictions += u64::from(removal.is_some_and(Removal::is_eviction));
            metrics.preemptions += u64::from(removal == Some(Removal::Preempted));
        }
    }

    /// Call it only if every pod on the node has been observed, or none has.
    #[inline(never)]
    fn refresh_node(&mut self, cluster: &Cluster, id: NodeId) {
        let has_pods = !self.fleet.is_empty(id);
        self.workloads.refresh_node(cluster, id, has_pods);
        self.fleet.refresh_node(cluster, id);
    }

    /// Call it once every change of the instant has been observed.
    pub fn end_tick(&mut self, cluster: &Cluster) {
        while let Some(id) = self.changed_nodes.pop() {
            self.refresh_node(cluster, id);
        }
        let waiting = cluster.pod_counts().waiting.into();
        self.metrics.pending_peak = self.metrics.pending_peak.max(waiting);
        self.fleet.end_tick();
        let Some(chronicle) = &mut self.chronicle else {
            return self.workloads.end_tick(cluster, |_, _| {});
        };
        self.workloads.end_tick(cluster, |id, sample| {
            chronicle.sample_workload(cluster.now(), id, *sample);
        });
        chronicle.sample_cluster(cluster.now(), self.fleet.sample(cluster));
    }

    /// The figures up to the cluster's present time.
    pub fn summary(&self, cluster: &Cluster) -> Summary {
        let workloads = self.workloads(cluster);
        let mut summary = Summary {
            simulated_seconds: cluster.now().as_seconds(),
            metrics: self.metrics.clone(),
            workloads: workloads
                .map(|(name, _, figures)| (name.clone(), figures))
                .collect(),
            ..Summary::default()
        };
        summary.metrics.pending_final = cluster.pod_counts().waiting.into();
        self.waits.report(cluster, &mut summary.metrics);
        self.fleet.report(cluster, &mut summary);
        summary
    }

    pub fn workloads(
        &self,
        cluster: &Cluster,
    ) -> impl Iterator<Item = (&Text, OwnerId, WorkloadSummary)> {
        self.workloads.summaries(cluster, |_| true)
    }

    /// All that have waiting pods or have been down, those that are `asked` for, and some others.
    pub fn troubled_workloads(
        &self,
        cluster: &Cluster,
        asked: impl Fn(OwnerId) -> bool,
    ) -> impl Iterator<Item = (&Text, OwnerId, WorkloadSummary)> {
        self.workloads.summaries(cluster, move |workload| {
            workload.may_be_harmed() || asked(workload.owner)
        })
    }

    /// Everything that has happened, if that was kept.
    pub fn history(&self, cluster: &Cluster) -> Option<History> {
        let chronicle = self.chronicle.as_ref()?;
        Some(chronicle.history(cluster, &self.workloads))
    }
}
