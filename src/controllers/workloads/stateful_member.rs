//! Makes the pod of one ordinal of a StatefulSet.

use std::sync::Arc;

use super::stateful_claims::{claim_name, create_claims};
use crate::api;
use crate::cluster::{ClassId, Cluster, NewPod, OwnerId, PodId, PodName};
use crate::model::keys;
use crate::model::storage::{ClaimSource, Volume};
use crate::model::template::PodTemplate;

const POD_INDEX_LABEL: &str = "apps.kubernetes.io/pod-index";

/// Each pod is a class of its own, as its labels and claims are.
fn admit(
    cluster: &mut Cluster,
    id: OwnerId,
    mut template: PodTemplate,
    ordinal: u32,
) -> Result<ClassId, String> {
    let owner = cluster.owner(id);
    let object = owner.object.clone().unwrap_or_default();
    let labels = &mut template.labels;
    labels.insert(keys::STATEFUL_POD_NAME, format!("{}-{ordinal}", owner.name));
    labels.insert(POD_INDEX_LABEL, ordinal.to_string());
    labels.insert(
        keys::CONTROLLER_REVISION_HASH,
        owner.revision_label(template.revision),
    );
    for claim in &object.spec.volume_claim_templates {
        let volumes = &mut Arc::make_mut(&mut template.spec).volumes;
        volumes.retain(|volume| volume.name != claim.metadata.name);
        volumes.push(Volume {
            name: claim.metadata.name.clone(),
            persistent_volume_claim: Some(ClaimSource {
                claim_name: claim_name(claim, &object, ordinal),
            }),
            ..Volume::default()
        });
    }
    api::admit_template(cluster, id, &template)
}

/// The pod of an ordinal, from an earlier template or else the present one. It makes the claims.
pub fn draft(
    cluster: &mut Cluster,
    id: OwnerId,
    ordinal: u32,
    earlier: Option<&PodTemplate>,
) -> Result<NewPod, String> {
    let owner = cluster.owner(id);
    let name = format!("{}-{ordinal}", owner.name);
    if cluster.find_named_pod(&owner.namespace, &name).is_some() {
        return Err(format!("pods \"{name}\" already exists"));
    }
    let object = owner.object.clone().unwrap_or_default();
    let template = earlier.or(owner.template()).cloned().unwrap_or_default();
    let node = template
        .spec
        .node_name
        .as_ref()
        .map(|name| cluster.intern_node(name));
    // The claims of an earlier pod of this name may be on their way out.
    api::tend_claims(cluster);
    create_claims(cluster, &object, ordinal)?;
    let class = admit(cluster, id, template, ordinal).map_err(|why| api::forbidden(&name, &why))?;
    let name = PodName::Given(Arc::new(name.into()));
    Ok(NewPod {
        node,
        ..NewPod::new(name, class, cluster.now())
    })
}

/// Creates one pod of a StatefulSet as its controller would, for what-ifs.
pub fn create_member(cluster: &mut Cluster, id: OwnerId, ordinal: u32) -> Result<PodId, String> {
    let new = draft(cluster, id, ordinal, None)?;
    api::create_pod(cluster, new)
}
