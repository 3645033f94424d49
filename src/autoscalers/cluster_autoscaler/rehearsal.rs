//! A copy of the cluster, in which the scheduler's own filters say where pods would fit.

use std::sync::Arc;

use super::mirror::affected_node;
use crate::cluster::{ClassId, Cluster, NewPod, NodeId, OrderedSet, OwnerId, PodId};
use crate::controllers::{daemon_class, daemon_runs_on};
use crate::model::{Kind, node};
use crate::scheduler::Sandbox;

/// Its pods and nodes have ids of their own. A method that takes the `real` cluster takes real ids.
#[derive(Clone, Debug)]
pub struct Rehearsal {
    sandbox: Sandbox,
    /// Each DaemonSet and the class of its pods, from when the first node is added.
    daemons: Option<Vec<(OwnerId, ClassId)>>,
}

/// A pod like this one that has no node yet.
fn unplaced(cluster: &Cluster, id: PodId) -> NewPod {
    let pod = cluster.pod(id);
    NewPod {
        requests: Some(*cluster.requests(pod)),
        pin: pod.pin,
        ..NewPod::new(pod.name.clone(), pod.class, pod.created)
    }
}

fn daemons(cluster: &mut Cluster) -> Vec<(OwnerId, ClassId)> {
    let sets = cluster
        .owners()
        .filter(|(_, owner)| owner.is(Kind::DaemonSet) && !owner.is_deleted);
    let sets: Vec<_> = sets.map(|(id, _)| id).collect();
    let admitted = sets
        .into_iter()
        .filter_map(|id| Some((id, daemon_class(cluster, id).ok()?)));
    admitted.collect()
}

impl Rehearsal {
    pub fn new(sandbox: Sandbox) -> Rehearsal {
        Rehearsal {
            sandbox,
            daemons: None,
        }
    }

    /// Starts a what-if from the copy as it now is.
    pub fn begin(&mut self) {
        self.sandbox.clear_changes();
        self.sandbox.open_all();
    }

    /// The nodes that the last what-if has changed.
    pub fn touched_nodes(&self) -> OrderedSet<NodeId> {
        let cluster = &self.sandbox.cluster;
        cluster
            .changes()
            .iter()
            .filter_map(|change| affected_node(cluster, change))
            .collect()
    }

    pub fn counterpart(&mut self, real: &Cluster, node: NodeId) -> NodeId {
        self.cluster().intern_node(real.node(node).name())
    }

    pub fn stand_in(&mut self, real: &Cluster, id: PodId) -> NewPod {
        let pod = unplaced(real, id);
        NewPod {
            pin: pod.pin.map(|node| self.counterpart(real, node)),
            ..pod
        }
    }

    /// For a node that is to go, and so takes no pod.
    pub fn close(&mut self, real: &Cluster, node: NodeId) {
        let node = self.counterpart(real, node);
        self.sandbox.close(node);
    }

    pub fn cluster(&mut self) -> &mut Cluster {
        &mut self.sandbox.cluster
    }

    /// Adds a node with the pods that DaemonSets would put on it.
    pub fn add_node(&mut self, object: Arc<node::Node>) -> NodeId {
        let cluster = &mut self.sandbox.cluster;
        if let Some(taken) = cluster.find_node(&object.metadata.name) {
            return taken;
        }
        let node = cluster.add_node(Arc::clone(&object), None, None);
        for &(owner, class) in &*self.daemons.get_or_insert_with(|| daemons(cluster)) {
            if daemon_runs_on(cluster.owner(owner), &object) {
                let pod = NewPod::new(cluster.generate_name(owner), class, cluster.now());
                cluster.add_pod(NewPod {
                    node: Some(node),
                    ..pod
                });
            }
        }
        node
    }

    pub fn remove_node(&mut self, node: NodeId) {
        let cluster = self.cluster();
        for pod in cluster.node(node).pods.clone() {
            cluster.remove_pod(pod);
        }
        cluster.remove_node(node);
    }

    /// Puts a pod on the first allowed node that passes the filters.
    pub fn place(
        &mut self,
        pod: &NewPod,
        allows: impl Fn(NodeId) -> bool,
    ) -> Option<(PodId, NodeId)> {
        let id = self.cluster().add_pod(pod.clone());
        let found = self.sandbox.first_fit(id, allows);
        match found {
            Some(node) => self.cluster().bind_pod(id, node),
            None => self.cluster().remove_pod(id),
        }
        Some((id, found?))
    }

    pub fn fits(&mut self, pod: &NewPod, node: NodeId) -> bool {
        let placed = self.place(pod, |other| other == node);
        placed
            .map(|(id, _)| self.cluster().remove_pod(id))
            .is_some()
    }

    /// Moves pods off their node. If one has nowhere to go, it is returned and none is moved.
    pub fn vacate(&mut self, node: NodeId, pods: &[PodId]) -> Result<(), Box<NewPod>> {
        let cluster = self.cluster();
        let stand_ins: Vec<_> = pods.iter().map(|&pod| unplaced(cluster, pod)).collect();
        pods.iter().for_each(|&pod| cluster.remove_pod(pod));
        let place = |pod| self.place(pod, |other| other != node);
        let moved: Vec<_> = stand_ins.iter().map_while(place).collect();
        let Some(stranded) = stand_ins.get(moved.len()).cloned() else {
            return Ok(());
        };
        let cluster = self.cluster();
        moved
            .into_iter()
            .for_each(|(pod, _)| cluster.remove_pod(pod));
        for pod in stand_ins {
            cluster.add_pod(NewPod {
                node: Some(node),
                ..pod
            });
        }
        Err(Box::new(stranded))
    }
}
