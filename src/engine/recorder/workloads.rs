//! All workloads, and which of them a tick has touched.

use indexmap::map::Entry;

use super::reach::Reaches;
use super::workload::{Workload, is_spread};
use crate::cluster::{Cluster, IdVec, NodeId, OrderedMap, OwnerId, PodChange};
use crate::model::Text;
use crate::outcome::{WorkloadSample, WorkloadSummary};

#[derive(Clone, Debug, Default)]
pub struct Workloads {
    /// By the name that each has in the summary.
    all: OrderedMap<Text, Workload>,
    /// The position in `all` under which an owner's pods count.
    of_owner: IdVec<OwnerId, Option<u32>>,
    reaches: Reaches,
    dirty: Vec<u32>,
    /// Those that are wide, and perhaps some that were.
    wide: Vec<u32>,
    have_nodes_changed: bool,
}

impl Workloads {
    pub fn get(&self, index: usize) -> (&Text, &Workload) {
        self.all
            .get_index(index)
            .expect("positions come from this map")
    }

    /// The position of the workload that an owner is, or is part of.
    #[inline]
    pub fn index_of(&mut self, cluster: &Cluster, owner: OwnerId) -> usize {
        match *self.of_owner.entry(owner) {
            Some(index) => index as usize,
            None => self.assign(cluster, owner),
        }
    }

    fn assign(&mut self, cluster: &Cluster, owner: OwnerId) -> usize {
        let index = match cluster.owner(owner).parent {
            Some(parent) => self.index_of(cluster, parent),
            None => self.enrol(cluster, owner),
        };
        *self.of_owner.entry(owner) = Some(index as u32);
        index
    }

    /// One that is deleted and made again carries on under its name. One that shares its name with
    /// another kind is `namespace/kind/name`.
    fn enrol(&mut self, cluster: &Cluster, id: OwnerId) -> usize {
        let owner = cluster.owner(id);
        let mut key = owner.path();
        let is_other_kind = |known: &Workload| cluster.owner(known.owner).kind != owner.kind;
        if self.all.get(&*key).is_some_and(is_other_kind) {
            let kind = owner.kind.name().to_lowercase();
            key = format!("{}/{kind}/{}", owner.namespace, owner.name);
        }
        let entry = self.all.entry(key.into());
        let (index, is_known) = (entry.index(), matches!(entry, Entry::Occupied(_)));
        let workload = entry.or_insert_with(|| Workload::new(id));
        workload.owner = id;
        workload.needs_recount |= is_known;
        workload.follow(owner, &mut self.reaches);
        self.touch(index);
        index
    }

    #[inline]
    fn touch(&mut self, index: usize) {
        if !std::mem::replace(&mut self.all[index].is_dirty, true) {
            self.dirty.push(index as u32);
        }
    }

    pub fn observe_owner(&mut self, cluster: &Cluster, id: OwnerId) {
        let (owner, index) = (cluster.owner(id), self.index_of(cluster, id));
        let head = self.all[index].owner;
        if owner.parent == Some(head) {
            return;
        }
        if owner.parent.is_none() && head == id {
            self.all[index].follow(owner, &mut self.reaches);
            self.touch(index);
        } else if !owner.is_deleted {
            // It was adopted or orphaned.
            for changed in [index, self.assign(cluster, id)] {
                self.all[changed].needs_recount = true;
                self.touch(changed);
            }
        }
    }

    #[inline]
    pub fn count(&mut self, cluster: &Cluster, change: &PodChange) {
        if let Some(owner) = change.owner {
            let index = self.index_of(cluster, owner);
            self.all[index].count(cluster, change, &mut self.reaches);
            self.touch(index);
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
            let index = self.index_of(cluster, owner);
            self.all[index].place(node, is_added, &self.reaches);
            self.touch(index);
        }
    }

    /// Marks the workloads whose skew a node without any of their pods may have changed.
    fn touch_affected_by_nodes(&mut self) {
        let mut affected = std::mem::take(&mut self.wide);
        if self.reaches.take_shift() {
            affected = (0..self.all.len() as u32).collect();
        }
        for index in affected {
            let workload = &mut self.all[index as usize];
            (workload.has_moved, workload.is_listed_as_wide) = (true, false);
            self.touch(index as usize);
        }
    }

    /// Brings the touched workloads up to date, and shows each to `watch`.
    #[inline]
    pub fn end_tick(&mut self, cluster: &Cluster, mut watch: impl FnMut(usize, &WorkloadSample)) {
        if std::mem::take(&mut self.have_nodes_changed) {
            self.touch_affected_by_nodes();
        }
        for index in self.dirty.drain(..) {
            let workload = &mut self.all[index as usize];
            let may_have_widened = workload.has_moved || workload.needs_recount;
            workload.is_dirty = false;
            watch(index as usize, workload.end_tick(cluster, &self.reaches));
            if may_have_widened && !workload.is_listed_as_wide && workload.is_wide(&self.reaches) {
                workload.is_listed_as_wide = true;
                self.wide.push(index);
            }
        }
    }

    /// Leaves out a ReplicaSet that stood alone until a Deployment adopted it.
    pub fn summaries(
        &self,
        cluster: &Cluster,
    ) -> impl Iterator<Item = (&Text, OwnerId, WorkloadSummary)> {
        let all = self.all.iter();
        all.filter(|(_, workload)| cluster.owner(workload.owner).parent.is_none())
            .map(|(key, workload)| (key, workload.owner, workload.summary(cluster)))
    }
}
