//! Time 0: everything in the input, whatever its order, and whatever part of a cluster it is.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::adoption::{self, is_adopted};
use super::nodes::InputNode;
use super::{assumptions, gaps, pods, write};
use crate::cluster::{Cluster, OwnerKind, Subject};
use crate::model::node::Node;
use crate::model::pod::Pod;
use crate::model::{Kind, Object, Text};

/// The nodes that a Scenario's pools left out, by name.
type Dropped = FxHashMap<Text, Arc<Node>>;

/// Adds the input's objects to a cluster that has at most some nodes. `nodes` stands for the
/// Nodes among them.
pub fn load(
    cluster: &mut Cluster,
    objects: &[Object],
    nodes: Vec<InputNode>,
) -> Result<(), String> {
    let dropped = add_nodes(cluster, nodes)?;
    let mut others: Vec<&Object> = objects
        .iter()
        .filter(|object| !matches!(object.kind(), Kind::Node | Kind::Pod))
        .collect();
    others.sort_by_key(|object| object.kind());
    let rest = others.split_off(others.partition_point(|one| one.kind() <= Kind::RuntimeClass));
    add_all(cluster, others)?;
    assumptions::add_built_ins(cluster);
    let pods = named_pods(cluster, objects);
    for pod in pods.iter().filter(|pod| pod.metadata.is_from_dump()) {
        assumptions::assume_classes(cluster, &pod.spec);
    }
    add_all(cluster, rest)?;
    let pods = leave_out_homeless(cluster, pods, &dropped);
    gaps::add_replica_sets(cluster, &pods);
    gaps::add_disks(cluster, objects, &pods, &dropped);
    add_pods(cluster, &pods, &dropped);
    settle_owners(cluster);
    Ok(())
}

fn add_nodes(cluster: &mut Cluster, nodes: Vec<InputNode>) -> Result<Dropped, String> {
    let mut dropped = Dropped::default();
    for node in nodes {
        let name = node.object.metadata.name.clone();
        if node.is_dropped {
            dropped.insert(name, node.object);
        } else if cluster.find_node(&name).is_some() {
            return Err(format!(
                "node {name} is in the input, and a node pool makes a node of the same name: leave out --nodes, rename the pool, or give it a `selector` to make it of the input's nodes"
            ));
        } else {
            cluster.add_node(node.object, node.pool, node.hourly_cost);
        }
    }
    Ok(dropped)
}

fn add_all(cluster: &mut Cluster, objects: Vec<&Object>) -> Result<(), String> {
    let mut objects = objects.into_iter().cloned();
    objects.try_for_each(|object| write::insert(cluster, object))
}

fn named_pods(cluster: &mut Cluster, objects: &[Object]) -> Vec<Arc<Pod>> {
    let pods = objects.iter().filter(|object| object.kind() == Kind::Pod);
    let named = pods.cloned().filter_map(|mut object| {
        write::ensure_name(cluster, &mut object);
        object.body().cloned()
    });
    named.collect()
}

fn pin_of(pod: &Pod) -> Option<&Text> {
    pod.spec.affinity.node_affinity.required.as_ref()?.pin()
}

/// Whether a pod has any use once its node is gone.
pub fn can_start_over(pod: &Pod) -> bool {
    let is_daemon = pod
        .metadata
        .controller()
        .is_some_and(|owner| &*owner.kind == "DaemonSet");
    !is_daemon
        && pin_of(pod).is_none()
        && !adoption::is_static(pod)
        && !adoption::is_finished(pod)
        && pod.metadata.deletion_timestamp.is_none()
}

fn leave_out_homeless(
    cluster: &mut Cluster,
    mut pods: Vec<Arc<Pod>>,
    dropped: &Dropped,
) -> Vec<Arc<Pod>> {
    let mut homeless = Vec::new();
    pods.retain(|pod| {
        // Only a finalizer keeps a deleted pod that has no node.
        if pod.spec.node_name.is_none() && pod.metadata.deletion_timestamp.is_some() {
            return false;
        }
        match pod.spec.node_name.as_ref().or(pin_of(pod)) {
            Some(node) if dropped.contains_key(node) => can_start_over(pod),
            Some(node) if is_adopted(pod) && cluster.find_node(node).is_none() => {
                homeless.push((Arc::clone(pod), node.clone()));
                false
            }
            _ => true,
        }
    });
    if let Some((pod, node)) = homeless.first() {
        let first = format!(
            "{}/{} on {node}",
            pod.metadata.namespace(),
            pod.metadata.name
        );
        cluster.assume(match homeless.len() {
            1 => format!("1 pod is left out because its node is not in the input: {first}"),
            count => format!("{count} pods are left out because their nodes are not in the input, such as {first}"),
        });
    }
    pods
}

/// Those that have a place come first, since they are what a quota has already counted.
fn add_pods(cluster: &mut Cluster, pods: &[Arc<Pod>], dropped: &Dropped) {
    let is_displaced = |pod: &Pod| {
        let node = pod.spec.node_name.as_ref();
        node.is_some_and(|node| dropped.contains_key(node))
    };
    let (placed, waiting): (Vec<_>, Vec<_>) = pods
        .iter()
        .partition(|pod| is_adopted(pod) && pod.spec.node_name.is_some() && !is_displaced(pod));
    for pod in placed.into_iter().chain(waiting) {
        let outcome = if is_displaced(pod) {
            add_pod(cluster, &started_over(pod))
        } else {
            add_pod(cluster, pod)
        };
        if let Err(why) = outcome {
            let path = (
                Text::from(pod.metadata.namespace()),
                pod.metadata.name.clone(),
            );
            cluster.assume(format!(
                "pod {}/{} is left out because the API server would refuse it: {why}",
                path.0, path.1
            ));
            cluster.announce(
                Subject::Other(Kind::Pod, Box::new(path)),
                "FailedCreate",
                |_| why,
            );
        }
    }
}

pub fn started_over(pod: &Pod) -> Pod {
    let mut pod = pod.clone();
    (pod.spec.node_name, pod.metadata.creation_timestamp) = (None, None);
    pod.status = Default::default();
    pod
}

fn add_pod(cluster: &mut Cluster, pod: &Pod) -> Result<(), String> {
    if !is_adopted(pod) {
        return pods::create_written(cluster, pod).map(drop);
    }
    let parts = adoption::parts_of(cluster, pod)?;
    pods::create_ephemeral_claims(cluster, &parts.key.namespace, &parts.key.spec);
    let mut new = parts.into_new_pod(cluster, &pod.metadata.name);
    adoption::restore(cluster, pod, &mut new);
    cluster.add_pod(new);
    Ok(())
}

/// A stand-in wants the pods that it has, and an owner that was being deleted goes on with that.
fn settle_owners(cluster: &mut Cluster) {
    let mut stand_ins = Vec::new();
    let mut lacks_daemon_sets = false;
    for id in cluster.owners().map(|(id, _)| id).collect::<Vec<_>>() {
        let owner = cluster.owner(id);
        let meta = owner.object.as_ref().map(|object| &object.metadata);
        if matches!(owner.kind, OwnerKind::Foreign(_)) {
            lacks_daemon_sets |= owner.kind.name() == "DaemonSet";
            stand_ins.push(format!("{} {}", owner.kind.name(), owner.path()));
            cluster.set_replicas(id, owner.counts.active);
        } else if meta.is_some_and(|meta| meta.deletion_timestamp.is_some()) {
            cluster.delete_owner(id);
        }
    }
    if lacks_daemon_sets {
        cluster.assume("a DaemonSet that is not in the input puts no pod on a new node");
    }
    if !stand_ins.is_empty() {
        cluster.assume(format!(
            "owners that are custom resources or not in the input replace each removed pod by a copy: {}",
            gaps::some_of(&stand_ins)
        ));
    }
}
