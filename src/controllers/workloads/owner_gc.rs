//! The garbage collector: what a deleted owner leaves behind goes too.

use crate::cluster::{Cluster, OwnerId, PodState, Removal};

pub fn remove_dependents(cluster: &mut Cluster, id: OwnerId) {
    for child in cluster.owner(id).children.clone() {
        cluster.delete_owner(child);
    }
    for pod in cluster.owner(id).pods.clone() {
        if !cluster.pod(pod).state.has(PodState::TERMINATING) {
            cluster.delete_pod(pod, Removal::Deleted, None);
        }
    }
}
