//! `kubectl scale`, and podsim's `--replicas=x2`.

use std::sync::Arc;

use super::edit::put;
use super::target::{find, for_each, owner_of};
use crate::cluster::{Cluster, OwnerId};
use crate::model::autoscaling::PodAutoscaler;
use crate::model::command::{Replicas, Scale};
use crate::model::scenario::PODS_MAX;
use crate::model::{Kind, Object};
use crate::timeline::task::Context;

const NO_SCALE: &str =
    "Error from server (NotFound): the server could not find the requested resource";

pub fn scale(context: &mut Context, scale: &Scale) -> Result<(), String> {
    let act = |context: &mut Context, object: Object| {
        scale_one(context.cluster, &object, scale).map(|()| "scaled")
    };
    let (found, errors) = find(context.cluster, &scale.selection);
    if found.is_empty() {
        let missing = errors.result().err().unwrap_or_default();
        let missing = missing.replace("Error from server (NotFound):", "");
        return Err(format!("error: no objects passed to scale{missing}"));
    }
    for_each(context, &scale.selection, act).map(drop)
}

fn scale_one(cluster: &mut Cluster, object: &Object, scale: &Scale) -> Result<(), String> {
    use Kind::{Deployment, ReplicaSet, ReplicationController, StatefulSet};
    let has_scale = [Deployment, ReplicaSet, ReplicationController, StatefulSet];
    let owner = owner_of(cluster, object).filter(|_| has_scale.contains(&object.kind()));
    let owner = owner.ok_or(NO_SCALE)?;
    let present = cluster.owner(owner).replicas;
    if let Some(expected) = scale.current_replicas.filter(|&count| count != present) {
        return Err(format!(
            "error: Expected replicas to be {expected}, was {present}"
        ));
    }
    let replicas = scale.replicas.applied_to(present);
    if u64::from(replicas) > PODS_MAX {
        return Err(format!(
            "error: {replicas} replicas are over the limit of {PODS_MAX} pods alive at one time"
        ));
    }
    if let Replicas::Times(_) = scale.replicas {
        scale_bounds(cluster, owner, scale.replicas)?;
    }
    cluster.set_replicas(owner, replicas);
    Ok(())
}

/// Or else the workload's HPA would undo the scaling.
fn scale_bounds(cluster: &mut Cluster, owner: OwnerId, factor: Replicas) -> Result<(), String> {
    let owner = cluster.owner(owner);
    let store = cluster.store();
    let mut nearby = store.in_namespace::<PodAutoscaler>(Kind::PodAutoscaler, &owner.namespace);
    let found = nearby.find(|autoscaler| {
        let target = &autoscaler.spec.scale_target_ref;
        &*target.kind == owner.kind.name() && target.name == owner.name
    });
    let Some(mut autoscaler) = found.map(|shared| PodAutoscaler::clone(shared)) else {
        return Ok(());
    };
    drop(nearby);
    let spec = &mut autoscaler.spec;
    spec.min_replicas = Some(factor.applied_to(spec.min_replicas.unwrap_or(1)).max(1));
    spec.max_replicas = factor.applied_to(spec.max_replicas).max(1);
    put(cluster, Object::PodAutoscaler(Arc::new(autoscaler))).map(drop)
}
