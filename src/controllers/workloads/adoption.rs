//! Owners take in the ownerless pods and ReplicaSets that fit their selectors, and let go of the
//! pods that no longer do.

use std::collections::{BTreeMap, BTreeSet};

use super::stateful_set::ordinal_in;
use crate::cluster::{
    ClassId, Cluster, GroupId, Owner, OwnerId, OwnerKind, PodChange, PodId, PodMatcher,
};
use crate::model::Kind;

#[derive(Clone, Debug, Default)]
pub struct Adoption {
    /// The active pods without an owner.
    strays: BTreeMap<ClassId, BTreeSet<PodId>>,
    new_strays: Vec<PodId>,
    relabelled: Vec<PodId>,
    /// Owners are listed under their selectors only once there is a stray pod.
    unlisted: Vec<OwnerId>,
    adopters: BTreeMap<GroupId, Vec<OwnerId>>,
    deployments: Vec<OwnerId>,
    stray_sets: BTreeSet<OwnerId>,
    /// Deployments and stray ReplicaSets that have yet to be compared with the other kind.
    unmatched: Vec<OwnerId>,
}

fn is_stray_set(owner: &Owner) -> bool {
    let is_unclaimed = || {
        owner
            .object
            .as_ref()
            .is_some_and(|own| own.metadata.controller().is_none())
    };
    owner.is(Kind::ReplicaSet) && owner.parent.is_none() && !owner.is_deleted && is_unclaimed()
}

fn owns_pods_directly(owner: &Owner) -> bool {
    matches!(owner.kind, OwnerKind::Workload(kind) if kind != Kind::Deployment && kind != Kind::CronJob)
}

fn adopt_pod(cluster: &mut Cluster, id: OwnerId, pod: PodId) {
    let owner = cluster.owner(id);
    let is_free = cluster
        .live_pod(pod)
        .is_some_and(|pod| pod.owner.is_none() && !cluster.is_static(pod));
    let is_named_for_it = || ordinal_in(&cluster.pod_name(pod), &owner.name).is_some();
    if is_free && !owner.is_deleted && (!owner.is(Kind::StatefulSet) || is_named_for_it()) {
        cluster.set_pod_owner(pod, Some(id));
    }
}

fn adopt_set(cluster: &mut Cluster, deployment: OwnerId, set: OwnerId) {
    let (parent, child) = (cluster.owner(deployment), cluster.owner(set));
    let pair = parent.selector().zip(child.object.as_ref());
    let fits = parent.namespace == child.namespace
        && pair.is_some_and(|(selector, object)| selector.matches(&object.metadata.labels));
    if fits && !parent.is_deleted && is_stray_set(child) {
        cluster.set_parent(set, Some(deployment));
    }
}

fn release_if_unfit(cluster: &mut Cluster, id: PodId) {
    let Some(pod) = cluster.live_pod(id) else {
        return;
    };
    let labels = &cluster.class(pod.class).key.labels;
    let selector = pod.owner.and_then(|owner| cluster.owner(owner).selector());
    if selector.is_some_and(|selector| !selector.matches(labels)) {
        cluster.set_pod_owner(id, None);
    }
}

impl Adoption {
    pub fn observe_new_owner(&mut self, id: OwnerId, owner: &Owner) {
        if owns_pods_directly(owner) {
            self.unlisted.push(id);
        } else if owner.is(Kind::Deployment) {
            self.deployments.push(id);
            self.unmatched.push(id);
        }
    }

    pub fn observe_owner(&mut self, id: OwnerId, owner: &Owner) {
        if !is_stray_set(owner) {
            self.stray_sets.remove(&id);
        } else if self.stray_sets.insert(id) {
            self.unmatched.push(id);
        }
    }

    pub fn observe_stray(&mut self, change: &PodChange) {
        if !change.after.is_active() {
            if let Some(pods) = self.strays.get_mut(&change.class) {
                pods.remove(&change.pod);
            }
        } else if !change.before.exists() {
            self.strays
                .entry(change.class)
                .or_default()
                .insert(change.pod);
            self.new_strays.push(change.pod);
        }
    }

    pub fn observe_relabelled(&mut self, pod: PodId) {
        self.relabelled.push(pod);
    }

    /// Returns whether anything changed hands.
    #[inline]
    pub fn act(&mut self, cluster: &mut Cluster) -> bool {
        let is_idle = self.new_strays.is_empty()
            && self.relabelled.is_empty()
            && self.unmatched.is_empty()
            && (self.unlisted.is_empty() || self.strays.is_empty());
        !is_idle && self.change_hands(cluster)
    }

    #[inline(never)]
    fn change_hands(&mut self, cluster: &mut Cluster) -> bool {
        let logged = cluster.changes().len();
        for pod in self.relabelled.drain(..) {
            release_if_unfit(cluster, pod);
        }
        self.match_sets(cluster);
        self.match_new_strays(cluster);
        if !self.strays.is_empty() {
            self.list_owners(cluster);
        }
        cluster.changes().len() > logged
    }

    fn match_sets(&mut self, cluster: &mut Cluster) {
        for id in self.unmatched.drain(..) {
            if cluster.owner(id).is(Kind::Deployment) {
                for &set in &self.stray_sets {
                    adopt_set(cluster, id, set);
                }
            } else {
                for &deployment in &self.deployments {
                    adopt_set(cluster, deployment, id);
                }
            }
        }
    }

    fn match_new_strays(&mut self, cluster: &mut Cluster) {
        for pod in self.new_strays.drain(..) {
            let Some(class) = cluster.live_pod(pod).map(|pod| pod.class) else {
                continue;
            };
            for group in cluster.class(class).groups.clone() {
                for &owner in self.adopters.get(&group).into_iter().flatten() {
                    adopt_pod(cluster, owner, pod);
                }
            }
        }
    }

    fn list_owners(&mut self, cluster: &mut Cluster) {
        for id in self.unlisted.drain(..) {
            let owner = cluster.owner(id);
            let Some(selector) = owner.selector().filter(|one| !one.is_empty()) else {
                continue;
            };
            let matcher = PodMatcher::in_namespace(owner.namespace.clone(), Some(selector.clone()));
            let group = cluster.intern_group(&[matcher]);
            self.adopters.entry(group).or_default().push(id);
            for class in cluster.group_classes(group).to_vec() {
                for &pod in self.strays.get(&class).into_iter().flatten() {
                    adopt_pod(cluster, id, pod);
                }
            }
        }
    }
}
