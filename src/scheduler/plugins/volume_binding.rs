//! VolumeBinding: a pod goes where its volumes can be reached, or can still be found or made.

use std::sync::Arc;

use crate::api;
use crate::cluster::{Cluster, NodeId, Store};
use crate::model::selector::NodeSelector;
use crate::model::storage::{
    BindingMode, Claim, CsiDriver, CsiStorageCapacity, PersistentVolume, StorageClass,
};
use crate::model::{Kind, Labels, Text, keys};
use crate::scheduler::cycle::{Attempt, Trial};
use crate::scheduler::plan::{NodeTest, Planner, Severity, Test};
use crate::scheduler::snapshot::{Happening, NodeRule};

#[derive(Debug)]
struct Delayed {
    claim: Arc<Claim>,
    class: Arc<StorageClass>,
    /// Whether any existing volume would do, on some node.
    may_match: bool,
}

/// The claims that wait for their first pod, smallest first.
#[derive(Debug)]
pub struct DelayedClaims(Vec<Delayed>);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Obstacle {
    NoVolume,
    NoCapacity,
}

impl Delayed {
    fn reports_capacity(&self, store: &Store) -> bool {
        let driver = store.get::<CsiDriver>(Kind::CsiDriver, "", &self.class.provisioner);
        driver.is_some_and(|driver| driver.spec.storage_capacity)
    }

    /// Whether there may be a node for which no volume can be made.
    fn is_fussy(&self, store: &Store) -> bool {
        !self.class.can_provision()
            || !self.class.allowed_topologies.is_empty()
            || self
                .claim
                .metadata
                .annotations
                .contains(keys::SELECTED_NODE)
            || self.reports_capacity(store)
    }
}

fn has_capacity(store: &Store, delayed: &Delayed, labels: &Labels) -> bool {
    let Delayed { claim, class, .. } = delayed;
    let suffices = |offer: &Arc<CsiStorageCapacity>| {
        offer.storage_class_name == class.metadata.name
            && offer
                .maximum_volume_size
                .or(offer.capacity)
                .is_some_and(|size| size >= claim.size())
            && offer
                .node_topology
                .as_ref()
                .is_some_and(|nodes| nodes.matches(labels))
    };
    !delayed.reports_capacity(store) || store.all(Kind::CsiStorageCapacity).any(suffices)
}

impl DelayedClaims {
    /// For each claim, the volume that it would take on this node, or `None` to have one made.
    fn assign(&self, cluster: &Cluster, node: NodeId) -> Result<Vec<Option<Text>>, Obstacle> {
        let (name, labels) = (cluster.node(node).name(), cluster.node(node).labels());
        let (mut taken, mut volumes) = (Vec::new(), Vec::new());
        for delayed in &self.0 {
            let selected = delayed.claim.metadata.annotations.get(keys::SELECTED_NODE);
            let matching = || api::matching_volume(cluster, &delayed.claim, Some(labels), &taken);
            let volume = (delayed.may_match && selected.is_none())
                .then(matching)
                .flatten();
            let volume = volume.map(|volume| volume.metadata.name.clone());
            if volume.is_none() {
                if selected.is_some_and(|other| other != name)
                    || !delayed.class.can_provision()
                    || !delayed.class.allows(labels)
                {
                    return Err(Obstacle::NoVolume);
                }
                if !has_capacity(cluster.store(), delayed, labels) {
                    return Err(Obstacle::NoCapacity);
                }
            }
            taken.extend(volume.clone());
            volumes.push(volume);
        }
        Ok(volumes)
    }

    /// Binds every claim for a pod that has been given a node on which it passed.
    pub fn bind(&self, cluster: &mut Cluster, node: NodeId) {
        for (Delayed { claim, .. }, volume) in self
            .0
            .iter()
            .zip(self.assign(cluster, node).unwrap_or_default())
        {
            let (namespace, name) = (claim.metadata.namespace(), &claim.metadata.name);
            match volume {
                Some(volume) => api::bind_claim(cluster, namespace, name, &volume),
                None => api::provision_claim(cluster, namespace, name, node),
            }
        }
    }
}

#[derive(Debug)]
struct Avoids(Arc<DelayedClaims>, Obstacle);

impl NodeTest for Avoids {
    fn passes(&self, attempt: &Attempt, trial: &Trial) -> bool {
        self.0.assign(attempt.cluster, trial.node) != Err(self.1)
    }
}

/// The pod's claims, unless one of them rules out every node.
fn usable_claims(planner: &Planner) -> Result<Vec<Arc<Claim>>, String> {
    let namespace = planner.namespace();
    let mut claims = Vec::new();
    for volume in &planner.spec.volumes {
        let Some(name) = volume
            .persistent_volume_claim
            .as_ref()
            .map(|source| &source.claim_name)
        else {
            continue;
        };
        let claim = match planner
            .cluster
            .store()
            .get::<Claim>(Kind::Claim, &namespace, name)
        {
            Some(claim) => claim,
            None if volume.ephemeral.is_some() => {
                return Err(format!(
                    "waiting for ephemeral volume controller to create the persistentvolumeclaim \"{name}\""
                ));
            }
            None => return Err(format!("persistentvolumeclaim \"{name}\" not found")),
        };
        if claim.status.phase.as_deref() == Some("Lost") {
            let lost = claim.spec.volume_name.as_deref().unwrap_or_default();
            return Err(format!(
                "persistentvolumeclaim \"{name}\" bound to non-existent persistentvolume \"{lost}\""
            ));
        }
        if claim.metadata.deletion_timestamp.is_some() {
            return Err(format!("persistentvolumeclaim \"{name}\" is being deleted"));
        }
        if !claims.contains(claim) {
            claims.push(Arc::clone(claim));
        }
    }
    Ok(claims)
}

fn delayed(cluster: &Cluster, claim: Arc<Claim>) -> Option<Delayed> {
    let class = Arc::clone(cluster.store().get::<StorageClass>(
        Kind::StorageClass,
        "",
        claim.class_name()?,
    )?);
    let waits = claim.spec.volume_name.is_none()
        && class.volume_binding_mode == BindingMode::WaitForFirstConsumer;
    waits.then(|| Delayed {
        may_match: api::matching_volume(cluster, &claim, None, &[]).is_some(),
        claim,
        class,
    })
}

pub fn filter(planner: &mut Planner) -> Result<(), String> {
    if planner.cluster.class(planner.class).claims.is_empty() {
        return Ok(());
    }
    planner.plan.is_fleeting = true;
    let (bound, unbound): (Vec<_>, Vec<_>) = usable_claims(planner)?
        .into_iter()
        .partition(|claim| claim.bound_volume().is_some());
    let waiting: Option<Vec<_>> = unbound
        .into_iter()
        .map(|claim| delayed(planner.cluster, claim))
        .collect();
    let mut waiting = waiting.ok_or("pod has unbound immediate PersistentVolumeClaims")?;
    check_bound(planner, &bound);
    if !waiting.is_empty() {
        let is_fussy = waiting
            .iter()
            .any(|delayed| delayed.is_fussy(planner.cluster.store()));
        waiting.sort_by_key(|delayed| delayed.claim.size());
        let claims = Arc::new(DelayedClaims(waiting));
        for (obstacle, reason) in [
            (
                Obstacle::NoVolume,
                "node(s) didn't find available persistent volumes to bind",
            ),
            (
                Obstacle::NoCapacity,
                "node(s) did not have enough free storage",
            ),
        ]
        .into_iter()
        .filter(|_| is_fussy)
        {
            planner.check(
                Test::PerNode(Box::new(Avoids(Arc::clone(&claims), obstacle))),
                reason,
                Severity::Unresolvable,
            );
        }
        planner.plan.delayed_claims = Some(claims);
    }
    Ok(())
}

fn check_bound(planner: &mut Planner, claims: &[Arc<Claim>]) {
    let (mut reachable, mut is_missing) = (Vec::new(), false);
    for name in claims.iter().filter_map(|claim| claim.bound_volume()) {
        match planner
            .cluster
            .store()
            .get::<PersistentVolume>(Kind::PersistentVolume, "", name)
        {
            Some(volume) => reachable.extend(
                volume
                    .required_nodes()
                    .cloned()
                    .map(NodeRule::LabelsSelected),
            ),
            None => is_missing = true,
        }
    }
    if !reachable.is_empty() {
        planner.require(
            NodeRule::All(reachable),
            "node(s) didn't match PersistentVolume's node affinity",
        );
    }
    if is_missing {
        let no_node = NodeRule::Selected(NodeSelector::default());
        planner.require(
            no_node,
            "node(s) unavailable due to one or more pvc(s) bound to non-existent pv(s)",
        );
    }
}

pub fn wakes(happening: &Happening) -> bool {
    use Kind::{Claim, CsiDriver, CsiNode, CsiStorageCapacity, PersistentVolume, StorageClass};
    matches!(
        happening,
        Happening::Object(
            Claim | PersistentVolume | StorageClass | CsiNode | CsiDriver | CsiStorageCapacity
        )
    ) || happening
        .node_update()
        .is_some_and(|(before, after)| before.metadata.labels != after.metadata.labels)
}
