//! Whatever makes pods: workloads, streams of arrivals, and controllers that podsim lacks.

use std::sync::Arc;

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::{Change, ClassId, Cluster, IdVec, OwnerId, PodCounts, PodId, PodName, Progress};
use crate::model::selector::LabelSelector;
use crate::model::workload::Workload;
use crate::model::{Kind, Text};
use crate::time::Time;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum OwnerKind {
    /// One of the seven kinds of workload.
    Workload(Kind),
    /// A Scenario's arrivals or trace.
    Stream,
    /// A controller that is absent from the input, or a custom resource, with its `kind`.
    Foreign(Text),
}

impl OwnerKind {
    pub fn name(&self) -> &str {
        match self {
            OwnerKind::Workload(kind) => kind.names().kind,
            OwnerKind::Stream => "Arrivals",
            OwnerKind::Foreign(kind) => kind,
        }
    }
}

/// What each change of a pod reads comes first, so that it spans few cache lines.
#[derive(Clone, Debug)]
#[repr(C)]
pub struct Owner {
    pub counts: PodCounts,
    /// How many pods it wants. Where the spec does not say, its controller does.
    pub replicas: u32,
    /// The Deployment of a ReplicaSet, or the CronJob of a Job.
    pub parent: Option<OwnerId>,
    /// Copied from `object`, as every pod that becomes Ready asks for it.
    pub(super) min_ready_seconds: u32,
    pub is_deleted: bool,
    /// Those not deleted, in the order that they were added.
    pub children: SmallVec<[OwnerId; 4]>,
    pub progress: Progress,
    /// Its own pods, in any state and in no particular order.
    pub pods: Vec<PodId>,
    /// For a workload, the object as last written. `replicas` above overrides its own.
    pub object: Option<Arc<Workload>>,
    /// That of its template, copied from `object` as every new pod asks for it.
    pub template_revision: Option<u64>,
    names_generated: u32,
    pub kind: OwnerKind,
    pub namespace: Text,
    pub name: Text,
    pub created: Time,
    /// Every class that its pods have had.
    pub classes: SmallVec<[ClassId; 4]>,
}

impl Owner {
    pub fn new(kind: OwnerKind, namespace: Text, name: Text, created: Time) -> Owner {
        Owner {
            kind,
            // Copies, or threads that each clone a run would fight over the input's reference counts.
            namespace: Text::from(&*namespace),
            name: Text::from(&*name),
            object: None,
            replicas: 0,
            created,
            is_deleted: false,
            parent: None,
            children: SmallVec::new(),
            pods: Vec::new(),
            classes: SmallVec::new(),
            counts: PodCounts::default(),
            progress: Progress::default(),
            template_revision: None,
            names_generated: 0,
            min_ready_seconds: 0,
        }
    }

    pub fn is(&self, kind: Kind) -> bool {
        self.kind == OwnerKind::Workload(kind)
    }

    pub fn selector(&self) -> Option<&LabelSelector> {
        self.object.as_ref()?.spec.selector.as_ref()
    }

    /// `namespace/name`.
    pub fn path(&self) -> String {
        format!("{}/{}", self.namespace, self.name)
    }

    fn read_object(&mut self) {
        let seconds = self
            .object
            .as_ref()
            .and_then(|object| object.spec.min_ready_seconds);
        self.min_ready_seconds = seconds.unwrap_or(0);
        self.template_revision = self.template().map(|template| template.revision);
    }

    fn key(&self) -> (OwnerKind, Text, Text) {
        (self.kind.clone(), self.namespace.clone(), self.name.clone())
    }
}

#[derive(Clone, Debug, Default)]
pub(super) struct Owners {
    pub all: IdVec<OwnerId, Owner>,
    by_name: Arc<FxHashMap<(OwnerKind, Text, Text), OwnerId>>,
    /// Every owner that there has been, by how the names of its pods begin.
    pub by_stem: Arc<FxHashMap<u64, SmallVec<[OwnerId; 2]>>>,
}

impl Cluster {
    #[inline]
    pub fn owner(&self, id: OwnerId) -> &Owner {
        &self.owners.all[id]
    }

    /// Deleted ones too, in the order that they were added.
    pub fn owners(&self) -> impl Iterator<Item = (OwnerId, &Owner)> {
        self.owners.all.iter()
    }

    /// One that is not deleted.
    pub fn find_owner(&self, kind: OwnerKind, namespace: &str, name: &str) -> Option<OwnerId> {
        self.owners
            .by_name
            .get(&(kind, namespace.into(), name.into()))
            .copied()
    }

    /// What users call the workload: the Deployment, rather than its ReplicaSet.
    #[inline]
    pub fn workload_of(&self, id: OwnerId) -> OwnerId {
        self.owner(id).parent.unwrap_or(id)
    }

    /// The counts of an owner's pods and its children's.
    pub fn family_counts(&self, id: OwnerId) -> PodCounts {
        let owner = self.owner(id);
        let mut counts = owner.counts;
        for &child in &owner.children {
            counts += self.owner(child).counts;
        }
        counts
    }

    /// An owner's pods and its children's.
    pub fn family_pods(&self, id: OwnerId) -> impl Iterator<Item = PodId> {
        let owner = self.owner(id);
        let of_children = owner
            .children
            .iter()
            .flat_map(|&child| &self.owner(child).pods);
        owner.pods.iter().chain(of_children).copied()
    }

    pub fn add_owner(&mut self, mut owner: Owner) -> OwnerId {
        owner.read_object();
        owner.progress = self.initial_progress(&owner);
        owner.record_template();
        let (key, parent) = (owner.key(), owner.parent);
        let stem = super::pods::stem(&owner.namespace, &owner.name);
        let id = self.owners.all.push(owner);
        Arc::make_mut(&mut self.owners.by_stem)
            .entry(stem)
            .or_default()
            .push(id);
        Arc::make_mut(&mut self.owners.by_name).insert(key, id);
        if let Some(parent) = parent {
            self.owners.all[parent].children.push(id);
        }
        self.changes.push(Change::Owner(id));
        id
    }

    pub fn set_replicas(&mut self, id: OwnerId, replicas: u32) {
        if std::mem::replace(&mut self.owners.all[id].replicas, replicas) != replicas {
            self.changes.push(Change::Owner(id));
        }
    }

    /// Sets a DaemonSet's replicas. The first count is news even if it is 0.
    pub fn set_desired_nodes(&mut self, id: OwnerId, count: u32) {
        self.set_replicas(id, count);
        if !std::mem::replace(&mut self.progress_mut(id).has_counted_nodes, true) {
            self.changes.push(Change::Owner(id));
        }
    }

    pub fn set_owner_object(&mut self, id: OwnerId, object: Arc<Workload>) {
        let owner = &mut self.owners.all[id];
        let before = owner.template_revision;
        owner.object = Some(object);
        owner.read_object();
        if owner.template_revision != before {
            owner.progress.advanced = Some(self.now);
        }
        owner.record_template();
        self.changes.push(Change::Owner(id));
    }

    /// Hands a ReplicaSet or Job to another owner, or to none.
    pub fn set_parent(&mut self, id: OwnerId, parent: Option<OwnerId>) {
        let owner = &mut self.owners.all[id];
        if let Some(object) = &mut owner.object {
            Arc::make_mut(object).metadata.owner_references.clear();
        }
        if let Some(former) = std::mem::replace(&mut owner.parent, parent) {
            self.owners.all[former]
                .children
                .retain(|child| *child != id);
        }
        if let Some(parent) = parent {
            self.owners.all[parent].children.push(id);
        }
        self.changes.push(Change::Owner(id));
    }

    pub fn set_pod_owner(&mut self, id: PodId, owner: Option<OwnerId>) {
        let class = self.pod(id).class;
        let mut key = self.class(class).key.clone();
        (key.owner, key.revision) = (owner, self.revision_of(class));
        let class = self.intern_class(key);
        self.reclassify_pod(id, class);
    }

    /// Cuts an owner's pods and children loose, so that they outlive it.
    pub fn orphan_dependents(&mut self, id: OwnerId) {
        for child in self.owner(id).children.clone() {
            self.set_parent(child, None);
        }
        for pod in self.owner(id).pods.clone() {
            self.set_pod_owner(pod, None);
        }
    }

    /// Frees its name. Its pods and children are the garbage collector's to remove.
    pub fn delete_owner(&mut self, id: OwnerId) {
        let owner = &mut self.owners.all[id];
        if std::mem::replace(&mut owner.is_deleted, true) {
            return;
        }
        Arc::make_mut(&mut self.owners.by_name).remove(&owner.key());
        if let Some(parent) = owner.parent {
            self.owners.all[parent]
                .children
                .retain(|child| *child != id);
        }
        self.changes.push(Change::Owner(id));
    }

    /// A name that the owner has not given before, and that no pod of the input has. A dump that
    /// podsim wrote holds the very names that come first.
    #[inline(always)]
    pub fn generate_name(&mut self, id: OwnerId) -> PodName {
        loop {
            let count = &mut self.owners.all[id].names_generated;
            *count = count.wrapping_add(1);
            let name = PodName::Generated(id, *count);
            if self.pods.given_names.is_empty() || !self.is_name_given(id, &name) {
                return name;
            }
        }
    }

    fn is_name_given(&self, owner: OwnerId, name: &PodName) -> bool {
        let namespace = &self.owner(owner).namespace;
        self.find_named_pod(namespace, &self.spell(name)).is_some()
    }
}
