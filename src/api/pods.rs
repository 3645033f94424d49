//! Creating a pod: the part of admission that each pod goes through for itself.

use std::sync::Arc;

use super::admission::admit_spec;
use super::{claims, workloads};
use crate::cluster::{ClassId, ClassKey, Cluster, NewPod, NodeId, PodDetail, PodId, PodName};
use crate::model::pod::{Pod, PodSpec};
use crate::model::storage::{Claim, ClaimSource, Volume};
use crate::model::{Meta, Text};

/// The API server's words for a pod that admission refuses.
pub fn forbidden(name: &str, why: &str) -> String {
    if why.starts_with("spec.") {
        format!("Pod \"{name}\" is invalid: {why}")
    } else {
        format!("pods \"{name}\" is forbidden: {why}")
    }
}

/// Adds a pod of an admitted class, if the quotas have room, and makes its ephemeral claims.
#[inline(always)]
pub fn create_pod(cluster: &mut Cluster, mut new: NewPod) -> Result<PodId, String> {
    if let Err(why) = cluster.check_quotas(new.class, new.requests) {
        return Err(forbidden(&cluster.spell(&new.name), &why));
    }
    if cluster.class(new.class).has_ephemeral_volumes {
        new.class = with_own_claims(cluster, new.class, &new.name);
    }
    Ok(cluster.add_pod(new))
}

#[cold]
fn with_own_claims(cluster: &mut Cluster, class: ClassId, name: &PodName) -> ClassId {
    // An earlier pod of this name may have only just gone, and its claims must go first.
    claims::tend_claims(cluster);
    let mut key = cluster.class(class).key.clone();
    name_ephemeral_claims(Arc::make_mut(&mut key.spec), &cluster.spell(name));
    create_ephemeral_claims(cluster, &key.namespace, &key.spec);
    cluster.intern_class(key)
}

/// Gives each ephemeral volume its claim, so that the scheduler treats it like any other.
pub(super) fn name_ephemeral_claims(spec: &mut PodSpec, pod_name: &str) {
    for volume in spec
        .volumes
        .iter_mut()
        .filter(|one| one.ephemeral.is_some())
    {
        let claim_name = format!("{pod_name}-{}", volume.name).into();
        volume.persistent_volume_claim = Some(ClaimSource { claim_name });
    }
}

/// The claim that a volume mounts, with the spec of its template if it is ephemeral.
pub(super) fn claim_of(namespace: &str, volume: &Volume) -> Option<Claim> {
    let name = &volume.persistent_volume_claim.as_ref()?.claim_name;
    let template = volume.ephemeral.as_ref();
    Some(Claim {
        metadata: Meta::named(Some(namespace), name),
        spec: template.map_or_else(Default::default, |source| {
            source.volume_claim_template.spec.clone()
        }),
        ..Claim::default()
    })
}

pub(super) fn create_ephemeral_claims(cluster: &mut Cluster, namespace: &str, spec: &PodSpec) {
    let ephemeral = spec.volumes.iter().filter(|one| one.ephemeral.is_some());
    for claim in ephemeral.filter_map(|volume| claim_of(namespace, volume)) {
        claims::create_if_absent(cluster, claim);
    }
}

/// A pod as written, with what a class shares set apart from what is the pod's own.
pub(super) struct Parts {
    pub key: ClassKey,
    pub node_name: Option<Text>,
    pub pin_name: Option<Text>,
}

impl Parts {
    pub fn of(cluster: &mut Cluster, pod: &Pod) -> Parts {
        let mut spec = pod.spec.clone();
        let node_name = spec.node_name.take();
        let required = &mut spec.affinity.node_affinity.required;
        let pin_name = required.as_ref().and_then(|rule| rule.pin()).cloned();
        if pin_name.is_some() {
            *required = None;
        }
        name_ephemeral_claims(&mut spec, &pod.metadata.name);
        let owner = workloads::controller_of_pod(cluster, &pod.metadata);
        let key = ClassKey {
            namespace: pod.metadata.namespace().into(),
            labels: pod.metadata.labels.clone(),
            annotations: pod.metadata.annotations.clone(),
            spec: Arc::new(spec),
            owner,
            revision: owner.map_or(0, |owner| workloads::revision_of_pods(cluster, owner)),
        };
        Parts {
            key,
            node_name,
            pin_name,
        }
    }

    pub fn admit(&mut self, cluster: &mut Cluster) -> Result<(), String> {
        let key = &mut self.key;
        admit_spec(
            cluster,
            &key.namespace,
            &key.labels,
            Arc::make_mut(&mut key.spec),
        )
    }

    pub fn into_new_pod(self, cluster: &mut Cluster, name: &Text) -> NewPod {
        let mut id_of =
            |name: Option<Text>| -> Option<NodeId> { name.map(|name| cluster.intern_node(&name)) };
        let (node, pin) = (id_of(self.node_name), id_of(self.pin_name));
        let class = cluster.intern_class(self.key);
        NewPod {
            node,
            pin,
            ..NewPod::new(PodName::Given(Arc::new(name.clone())), class, cluster.now())
        }
    }
}

/// Creates a pod as a user wrote it.
pub(super) fn create_written(cluster: &mut Cluster, pod: &Pod) -> Result<PodId, String> {
    let name = &pod.metadata.name;
    let mut parts = Parts::of(cluster, pod);
    parts.admit(cluster).map_err(|why| forbidden(name, &why))?;
    let mut new = parts.into_new_pod(cluster, name);
    new.detail = pod.metadata.last_applied.clone().map(|manifest| {
        Arc::new(PodDetail {
            last_applied: Some(manifest),
            ..PodDetail::default()
        })
    });
    create_pod(cluster, new)
}
