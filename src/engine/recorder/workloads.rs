//! All workloads, and which of them a tick has touched.

use super::reach::Reaches;
use super::workload::{Workload, is_spread};
use crate::cluster::{Catalog, Cluster, IdVec, NodeId, OwnerId, PodChange, id_type};
use crate::model::Text;
use crate::outcome::{WorkloadSample, WorkloadSummary};

id_type!(WorkloadId);

#[derive(Clone, Debug, Default)]
pub struct Workloads {
    /// By the name that each has in the summary.
    all: Catalog<Text, WorkloadId, Workload>,
    /// The workload under which an owner's pods count.
    of_owner: IdVec<OwnerId, Option<WorkloadId>>,
    reaches: Reaches,
    dirty: Vec<WorkloadId>,
    /// Those that are wide, and perhaps some that were.
    wide: Vec<WorkloadId>,
    have_nodes_changed: bool,
}

impl Workloads {
    pub fn get(&self, id: WorkloadId) -> (&Text, &Workload) {
        (self.all.key(id), &self.all[id])
    }

    /// The workload that an owner is, or is part of.
    #[inline]
    pub fn id_of(&mut self, cluster: &Cluster, owner: OwnerId) -> WorkloadId {
        match *self.of_owner.entry(owner) {
            Some(id) => id,
            None => self.assign(cluster, owner),
        }
    }

    #[inline(never)]
    fn assign(&mut self, cluster: &Cluster, owner: OwnerId) -> WorkloadId {
        let id = match cluster.owner(owner).parent {
            Some(parent) => self.id_of(cluster, parent),
            None => self.enrol(cluster, owner),
        };
        *self.of_owner.entry(owner) = Some(id);
        id
    }

    /// One that is deleted and made again carries on under its name. One that shares its name with
    /// another kind is `namespace/kind/name`.
    fn enrol(&mut self, cluster: &Cluster, owner_id: OwnerId) -> WorkloadId {
        let owner = cluster.owner(owner_id);
        let mut key = owner.path();
        let is_other_kind = |known| cluster.owner(self.all[known].owner).kind != owner.kind;
        if self.all.find(&*key).is_some_and(is_other_kind) {
            let kind = owner.kind.name().to_lowercase();
            key = format!("{}/{kind}/{}", owner.namespace, owner.name);
        }
        let known = self.all.find(&*key);
        let id = known.unwrap_or_else(|| self.all.add(key.into(), Workload::new(owner_id)));
        let workload = &mut self.all[id];
        workload.owner = owner_id;
        workload.needs_recount |= known.is_some();
        workload.follow(owner, &mut self.reaches);
        self.touch(id);
        id
    }

    #[inline]
    fn touch(&mut self, id: WorkloadId) {
        if !std::mem::replace(&mut self.all[id].is_dirty, true) {
            self.dirty.push(id);
        }
    }

    #[inline(never)]
    pub fn observe_owner(&mut self, cluster: &Cluster, owner_id: OwnerId) {
        let (owner, id) = (cluster.owner(owner_id), self.id_of(cluster, owner_id));
        let head = self.all[id].owner;
        if owner.parent == Some(head) {
            return;
        }
        if owner.parent.is_none() && head == owner_id {
            self.all[id].follow(owner, &mut self.reaches);
            self.touch(id);
        } else if !owner.is_deleted {
            // It was adopted or orphaned.
            for changed in [id, self.assign(cluster, owner_id)] {
                self.all[changed].needs_recount = true;
                self.touch(changed);
            }
        }
    }

    #[inline]
    pub fn count(&mut self, cluster: &Cluster, change: &PodChange) {
        if let Some(owner) = change.owner {
            let id = self.id_of(cluster, owner);
            self.all[id].count(cluster, change, &mut self.reaches);
            self.touch(id);
        }
    }

    /// Takes the node's pods out of the tallies, and puts them back as the node now is.
    pub fn refresh_node(&mut self, cluster: &Cluster, node: NodeId, has_pods: bool) {
        if has_pods {
            self.place_pods_of(cluster, node, false);
        }
        self.reaches.refresh_node(cluster, node);
        if has_pods {
            self.place_pods_of(cluster, node, true);
        }
        self.have_nodes_changed = true;
    }

    fn place_pods_of(&mut self, cluster: &Cluster, node: NodeId, is_added: bool) {
        let pods = cluster.node(node).pods.iter().map(|&id| cluster.pod(id));
        for owner in pods
            .filter(|pod| is_spread(pod.state))
            .filter_map(|pod| pod.owner)
        {
            let id = self.id_of(cluster, owner);
            self.all[id].place(node, is_added, &self.reaches);
            self.touch(id);
        }
    }

    /// Marks the workloads whose skew a node without any of their pods may have changed.
    #[inline(never)]
    fn touch_affected_by_nodes(&mut self) {
        let mut affected = std::mem::take(&mut self.wide);
        if self.reaches.take_shift() {
            affected = self.all.ids().collect();
        }
        for id in affected {
            let workload = &mut self.all[id];
            (workload.has_moved, workload.is_listed_as_wide) = (true, false);
            self.touch(id);
        }
    }

    /// Brings the touched workloads up to date, and shows each to `watch`.
    #[inline]
    pub fn end_tick(
        &mut self,
        cluster: &Cluster,
        mut watch: impl FnMut(WorkloadId, &WorkloadSample),
    ) {
        if std::mem::take(&mut self.have_nodes_changed) {
            self.touch_affected_by_nodes();
        }
        for id in self.dirty.drain(..) {
            let workload = &mut self.all[id];
            let may_have_widened = workload.has_moved || workload.needs_recount;
            workload.is_dirty = false;
            watch(id, workload.end_tick(cluster, &self.reaches));
            if may_have_widened && !workload.is_listed_as_wide && workload.is_wide(&self.reaches) {
                workload.is_listed_as_wide = true;
                self.wide.push(id);
            }
        }
    }

    /// Of those that are `wanted`. It leaves out a ReplicaSet that stood alone until a Deployment
    /// adopted it.
    pub fn summaries(
        &self,
        cluster: &Cluster,
        wanted: impl Fn(&Workload) -> bool,
    ) -> impl Iterator<Item = (&Text, OwnerId, WorkloadSummary)> {
        let all = self.all.ids().map(|id| self.get(id));
        all.filter(move |(_, workload)| {
            wanted(workload) && cluster.owner(workload.owner).parent.is_none()
        })
        .map(|(key, workload)| (key, workload.owner, workload.summary(cluster)))
    }
}
