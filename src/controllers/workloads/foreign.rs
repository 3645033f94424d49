//! Stands in for an owner that is absent or a custom resource: a removed pod is replaced by a copy.

use super::Tools;
use super::factory::retire;
use crate::cluster::{Cluster, NewPod, OwnerId, Pod, PodChange, PodName, PodState, Removal};
use crate::model::{Kind, keys};

#[derive(Clone, Debug, Default)]
pub struct Foreign {
    /// The pods that have yet to be copied.
    lost: Vec<Pod>,
    has_lost_node: bool,
}

/// Whether a copy would be in the way of the pod itself, as with a StatefulSet's or DaemonSet's.
fn is_one_of_a_kind(cluster: &Cluster, owner: OwnerId, pod: &Pod) -> bool {
    let labels = &cluster.class(pod.class).key.labels;
    let ends_in_ordinal = |name: &str| {
        let last = name.rsplit('-').next().unwrap_or_default();
        last.len() < 5 && last.parse::<u32>().is_ok()
    };
    pod.pin.is_some()
        || labels.contains(keys::STATEFUL_POD_NAME)
        || cluster.owner(owner).kind.name() == Kind::StatefulSet.names().kind
        || matches!(&pod.name, PodName::Given(name) if ends_in_ordinal(name))
}

impl Foreign {
    pub fn observe(&mut self, cluster: &Cluster, owner: OwnerId, change: &PodChange) -> bool {
        let pod = cluster.pod(change.pod);
        // A DaemonSet makes no pod for a node that has thrown one off.
        let is_unwelcome = pod.pin.is_some() && pod.removal == Some(Removal::Tainted);
        if pod.removal.is_none_or(|why| why == Removal::Retired) || is_unwelcome {
            return false;
        }
        let is_due = if is_one_of_a_kind(cluster, owner, pod) {
            !change.before.is_finished()
                && cluster.live_pod(change.pod).is_none()
                && !change.after.exists()
        } else {
            change.step(PodState::is_active) < 0
        };
        if is_due {
            self.lost.push(pod.clone());
        }
        is_due
    }

    pub fn observe_lost_node(&mut self) {
        self.has_lost_node = true;
    }

    pub fn sync(&mut self, cluster: &mut Cluster, id: OwnerId, tools: &mut Tools) {
        let is_homeless = |cluster: &Cluster, pod: &Pod| {
            pod.pin.is_some_and(|node| !cluster.node(node).is_present)
        };
        if std::mem::take(&mut self.has_lost_node) && cluster.owner(id).counts.waiting > 0 {
            for pod in cluster.owner(id).pods.clone() {
                if cluster.pod(pod).state.is_waiting() && is_homeless(cluster, cluster.pod(pod)) {
                    retire(cluster, id, pod);
                }
            }
        }
        while let Some(pod) = self.lost.last() {
            if is_homeless(cluster, pod) {
                cluster.set_replicas(id, cluster.owner(id).replicas.saturating_sub(1));
            } else {
                let copy = copy_of(cluster, id, pod);
                if tools.factory.create(cluster, id, copy).is_none() {
                    return;
                }
            }
            self.lost.pop();
        }
        tools.factory.satisfy(cluster, id);
    }
}

fn copy_of(cluster: &mut Cluster, owner: OwnerId, pod: &Pod) -> NewPod {
    let namespace = &cluster.owner(owner).namespace;
    let keeps_name = pod.pin.is_none()
        && is_one_of_a_kind(cluster, owner, pod)
        && cluster
            .find_named_pod(namespace, &cluster.spell(&pod.name))
            .is_none();
    let name = if keeps_name {
        pod.name.clone()
    } else {
        cluster.generate_name(owner)
    };
    NewPod {
        requests: Some(*cluster.requests(pod)),
        pin: pod.pin,
        ..NewPod::new(name, pod.class, cluster.now())
    }
}
