//! Keeps the life of every pod and node, for runs that write their files.

use super::ending::condition_of;
use super::workloads::{WorkloadId, Workloads};
use crate::cluster::{
    self, Change, Cluster, Id, NodeId, OrderedMap, Pod, PodChange, PodState, Removal, ResourceId,
};
use crate::model::pod::PodSpec;
use crate::model::{Text, keys};
use crate::outcome::{
    ClusterSample, Event, History, NodeIndex, NodeRecord, PodEnd, PodIndex, PodRecord, Series,
    Subject, WorkloadIndex, WorkloadRecord, WorkloadSample,
};
use crate::time::Time;

/// What a pod is filed under.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
enum Family {
    /// A position in `Workloads`.
    Workload(WorkloadId),
    /// The pods of this namespace that have no owner.
    Bare(Text),
}

/// A pod's position is its serial number, and a node's is its id.
#[derive(Clone, Debug, Default)]
pub struct Chronicle {
    /// Without its workloads and events.
    history: History,
    families: OrderedMap<Family, Series<WorkloadSample>>,
}

impl Chronicle {
    #[inline(never)]
    pub fn observe(&mut self, cluster: &Cluster, changes: &[Change], workloads: &mut Workloads) {
        for change in changes {
            match *change {
                Change::Pod(change) => {
                    if !change.before.exists() {
                        let family = self.family_of(cluster, &change, workloads);
                        self.add_pod(cluster, &change, family);
                    }
                    self.advance_pod(cluster, &change);
                }
                Change::PodReclassified { change, .. } => {
                    let serial = cluster.pod(change.pod).serial as usize;
                    self.history.pods[serial].workload =
                        self.family_of(cluster, &change, workloads);
                }
                Change::NodeAdded(id) | Change::NodeChanged(id, _) | Change::NodeRemoved(id) => {
                    self.update_node(cluster, id);
                }
                _ => {}
            }
        }
    }

    fn family_of(
        &mut self,
        cluster: &Cluster,
        change: &PodChange,
        workloads: &mut Workloads,
    ) -> WorkloadIndex {
        let family = match change.owner {
            Some(owner) => Family::Workload(workloads.id_of(cluster, owner)),
            None => Family::Bare(cluster.pod_namespace(change.pod).clone()),
        };
        let entry = self.families.entry(family);
        let index = entry.index();
        entry.or_default();
        index as WorkloadIndex
    }

    fn add_pod(&mut self, cluster: &Cluster, change: &PodChange, workload: WorkloadIndex) {
        let (pod, names) = (cluster.pod(change.pod), &mut self.history.pod_names);
        let start = names.len();
        names.push_str(&cluster.spell(&pod.name));
        self.history.pods.push(PodRecord {
            name: start..names.len(),
            workload,
            node: None,
            created: cluster.now(),
            scheduled: Time::NEVER,
            ready: Time::NEVER,
            terminating: Time::NEVER,
            ended: Time::NEVER,
            end: None,
            came_bound: change.after.has(PodState::BOUND),
            started: false,
            cpu_millis: cluster.requests(pod).cpu_millis,
            memory_bytes: cluster.requests(pod).memory_bytes,
        });
    }

    fn advance_pod(&mut self, cluster: &Cluster, change: &PodChange) {
        let (pod, now) = (cluster.pod(change.pod), cluster.now());
        let node = change.node.filter(|_| change.gained(PodState::BOUND));
        let node = node.map(|id| self.node_index(cluster, id));
        let record = &mut self.history.pods[pod.serial as usize];
        if node.is_some() {
            (record.node, record.scheduled) = (node, now);
        }
        record.started |= change.after.has(PodState::RUNNING);
        if change.gained(PodState::READY) {
            record.ready = record.ready.min(now);
        }
        if change.gained(PodState::TERMINATING) {
            record.terminating = now;
        }
        if !change.after.is_active() {
            record.end.get_or_insert_with(|| end_of(pod, change.after));
        }
        if !change.after.exists() || change.after.is_finished() {
            record.ended = record.ended.min(now);
        }
    }

    /// Makes sure that the node has a record, even if only a pod has named it.
    fn node_index(&mut self, cluster: &Cluster, id: NodeId) -> NodeIndex {
        let nodes = &mut self.history.nodes;
        for index in nodes.len()..=id.index() {
            nodes.push(NodeRecord {
                name: cluster.node(NodeId::from_index(index)).name().clone(),
                ..NodeRecord::default()
            });
        }
        id.index() as NodeIndex
    }

    fn update_node(&mut self, cluster: &Cluster, id: NodeId) {
        let (node, index) = (cluster.node(id), self.node_index(cluster, id));
        let record = &mut self.history.nodes[index as usize];
        record.zone = node.object.zone().cloned();
        (record.pool, record.hourly_cost) = (node.pool.clone(), node.hourly_cost);
        record.cpu_millis = node.allocatable.get(ResourceId::CPU);
        record.memory_bytes = node.allocatable.get(ResourceId::MEMORY);
        let condition = node.is_present.then(|| condition_of(node));
        record.conditions.pop_if(|(time, _)| *time == cluster.now());
        if record.condition_at(cluster.now()) != condition.as_ref() {
            record.conditions.push((cluster.now(), condition));
        }
    }

    pub fn sample_workload(&mut self, now: Time, id: WorkloadId, sample: WorkloadSample) {
        let series = self.families.entry(Family::Workload(id)).or_default();
        series.record(now, sample);
    }

    pub fn sample_cluster(&mut self, now: Time, sample: ClusterSample) {
        self.history.series.record(now, sample);
    }

    pub fn history(&self, cluster: &Cluster, workloads: &Workloads) -> History {
        let record = |(family, series): (&Family, &Series<_>)| match family {
            Family::Bare(namespace) => WorkloadRecord {
                namespace: namespace.clone(),
                ..WorkloadRecord::default()
            },
            Family::Workload(id) => {
                let (key, workload) = workloads.get(*id);
                let max_skew = |key| max_skew(workload.spec.as_ref()?, key);
                WorkloadRecord {
                    namespace: cluster.owner(workload.owner).namespace.clone(),
                    key: Some(key.clone()),
                    zone_max_skew: max_skew(keys::ZONE),
                    node_max_skew: max_skew(keys::HOSTNAME),
                    series: series.clone(),
                }
            }
        };
        let events = cluster.journal().iter();
        History {
            end: cluster.now(),
            workloads: self.families.iter().map(record).collect(),
            events: events.map(|event| event_of(cluster, event)).collect(),
            ..self.history.clone()
        }
    }
}

fn end_of(pod: &Pod, state: PodState) -> PodEnd {
    match pod.removal {
        _ if state.has(PodState::SUCCEEDED) => PodEnd::Succeeded,
        Some(Removal::Preempted) => PodEnd::Preempted,
        Some(removal) if removal.is_eviction() => PodEnd::Evicted,
        _ if state.has(PodState::FAILED) => PodEnd::Failed,
        _ => PodEnd::Deleted,
    }
}

fn max_skew(spec: &PodSpec, topology_key: &str) -> Option<u32> {
    let rules = spec.topology_spread_constraints.iter();
    let over_key = rules.filter(|rule| &*rule.topology_key == topology_key);
    over_key.map(|rule| rule.max_skew.unsigned_abs()).min()
}

fn event_of(cluster: &Cluster, event: &cluster::Event) -> Event {
    let subject = match event.subject {
        cluster::Subject::Pod { serial, .. } => Subject::Pod(serial as PodIndex),
        _ => {
            let (kind, namespace, name) = cluster.event_subject(event);
            Subject::Other(Box::new([kind.into(), namespace, name.into()]))
        }
    };
    Event {
        time: event.time,
        reason: event.reason,
        subject,
        node: event.node.map(|id| id.index() as NodeIndex),
        message: event.own_message().cloned(),
    }
}
