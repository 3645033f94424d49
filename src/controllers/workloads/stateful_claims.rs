//! The claims that a StatefulSet makes for each of its pods.

use std::sync::Arc;

use crate::api::{self, DeleteOptions};
use crate::cluster::Cluster;
use crate::model::storage::Claim;
use crate::model::workload::Workload;
use crate::model::{Kind, Meta, Object, Text};

pub fn claim_name(template: &Claim, object: &Workload, ordinal: u32) -> Text {
    format!(
        "{}-{}-{ordinal}",
        template.metadata.name, object.metadata.name
    )
    .into()
}

pub fn delete_claims(cluster: &mut Cluster, object: &Workload, ordinal: u32) {
    let namespace = object.metadata.namespace();
    for template in &object.spec.volume_claim_templates {
        let name = claim_name(template, object, ordinal);
        // It fails only if the claim is gone already.
        _ = api::delete(
            cluster,
            Kind::Claim,
            namespace,
            &name,
            DeleteOptions::default(),
        );
    }
}

pub fn create_claims(cluster: &mut Cluster, object: &Workload, ordinal: u32) -> Result<(), String> {
    let namespace = object.metadata.namespace();
    for template in &object.spec.volume_claim_templates {
        let name = claim_name(template, object, ordinal);
        if api::exists(cluster, Kind::Claim, namespace, &name) {
            continue;
        }
        let mut metadata = Meta::named(Some(namespace), &name);
        metadata.annotations = template.metadata.annotations.clone();
        let selector = object.spec.selector.as_ref();
        metadata.labels = selector
            .map(|one| one.match_labels.clone())
            .unwrap_or_default();
        metadata.labels.fill_from(&template.metadata.labels);
        let claim = Claim {
            metadata,
            spec: template.spec.clone(),
            ..Claim::default()
        };
        api::create(cluster, Object::Claim(Arc::new(claim)))?;
    }
    Ok(())
}
