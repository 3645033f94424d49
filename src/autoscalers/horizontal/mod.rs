//! The HorizontalPodAutoscaler controller.
//!
//! All autoscalers sync on multiples of 15 seconds, the first time after time 0. One whose next
//! sync would only repeat the last sleeps until its pods or its load change.

mod damping;
mod recommendation;
mod scaler;

use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::load::Loads;
use crate::cluster::{Change, Cluster, IdVec, OwnerId, OwnerKind};
use crate::model::autoscaling::PodAutoscaler;
use crate::model::{Kind, Text};
use crate::time::{Span, Time};
use scaler::Scaler;

const SYNC_PERIOD: Span = Span::seconds(15);

#[derive(Clone, Debug)]
pub struct PodAutoscalers {
    scalers: Vec<Scaler>,
    /// Indexes into `scalers`, by the kind, namespace and name of their targets.
    by_target: Arc<FxHashMap<(OwnerKind, Text, Text), usize>>,
    by_workload: IdVec<OwnerId, Option<usize>>,
    /// The earliest that any scaler is due.
    pub due: Time,
    /// An autoscaler was created, edited or deleted.
    pub is_outdated: bool,
}

impl PodAutoscalers {
    pub fn new() -> PodAutoscalers {
        PodAutoscalers {
            scalers: Vec::new(),
            by_target: Arc::default(),
            by_workload: IdVec::default(),
            due: Time::NEVER,
            is_outdated: true,
        }
    }

    pub fn is_empty(&self) -> bool {
        self.scalers.is_empty()
    }

    pub fn observe(&mut self, cluster: &Cluster, change: &Change) {
        if let Change::Owner(id) = *change {
            self.observe_owner(cluster, id);
        }
        change.for_each_count(cluster, |change| {
            let workload = change.owner.map(|owner| cluster.workload_of(owner));
            if let Some(&Some(index)) = workload.and_then(|id| self.by_workload.get(id)) {
                self.wake(cluster, index);
            }
        });
    }

    fn observe_owner(&mut self, cluster: &Cluster, id: OwnerId) {
        let owner = cluster.owner(id);
        let key = (
            owner.kind.clone(),
            owner.namespace.clone(),
            owner.name.clone(),
        );
        if let Some(&index) = self.by_target.get(&key).filter(|_| !owner.is_deleted) {
            self.attach(cluster, index, id);
        }
    }

    fn attach(&mut self, cluster: &Cluster, index: usize, workload: OwnerId) {
        self.scalers[index].workload = Some(workload);
        *self.by_workload.entry(workload) = Some(index);
        self.wake(cluster, index);
    }

    fn wake(&mut self, cluster: &Cluster, index: usize) {
        let scaler = &mut self.scalers[index];
        scaler.wake(cluster, cluster.now().next_multiple(SYNC_PERIOD));
        self.due = self.due.min(scaler.due);
    }

    pub fn act(&mut self, cluster: &mut Cluster, loads: &Loads) {
        if std::mem::take(&mut self.is_outdated) {
            self.read_objects(cluster, loads);
        }
        let now = cluster.now();
        if self.due > now {
            return;
        }
        self.due = Time::NEVER;
        for scaler in &mut self.scalers {
            if scaler.due <= now {
                scaler.sync(cluster);
            }
            self.due = self.due.min(scaler.due);
        }
    }

    fn read_objects(&mut self, cluster: &mut Cluster, loads: &Loads) {
        let path = |object: &PodAutoscaler| {
            (
                Text::from(object.metadata.namespace()),
                object.metadata.name.clone(),
            )
        };
        let old = self.scalers.drain(..);
        let mut earlier: FxHashMap<_, _> =
            old.map(|scaler| (path(&scaler.object), scaler)).collect();
        (self.by_target, self.due) = (Arc::default(), Time::NEVER);
        self.by_workload.clear();
        let objects: Vec<Arc<PodAutoscaler>> =
            cluster.store().all(Kind::PodAutoscaler).cloned().collect();
        for object in objects {
            let scaler = match earlier.remove(&path(&object)) {
                Some(same) if Arc::ptr_eq(&same.object, &object) => same,
                edited => {
                    let scaler = Scaler::new(object, loads, edited);
                    scaler.name_what_is_left_out(cluster);
                    scaler
                }
            };
            self.add(cluster, scaler);
        }
    }

    fn add(&mut self, cluster: &mut Cluster, scaler: Scaler) {
        let Some(kind) = scaler.target_kind() else {
            return;
        };
        let namespace = Text::from(scaler.object.metadata.namespace());
        let name = scaler.object.spec.scale_target_ref.name.clone();
        let workload = cluster.find_owner(kind.clone(), &namespace, &name);
        let (key, index) = ((kind, namespace, name), self.scalers.len());
        if self.by_target.contains_key(&key) {
            let title = scaler.title();
            return cluster.not_modelled(format!("{title}: a second autoscaler for one workload"));
        }
        if !scaler.has_load() {
            cluster.assume("A HorizontalPodAutoscaler without a cpu `load` holds its replicas, within its bounds");
        }
        Arc::make_mut(&mut self.by_target).insert(key, index);
        self.scalers.push(scaler);
        if let Some(workload) = workload {
            self.attach(cluster, index, workload);
        }
    }
}
