//! Stands in for the workload status and the patches until they exist.

use crate::cluster::{Cluster, OwnerId};
use crate::model::workload::Workload;
use crate::model::{Manifest, Object};

pub trait Interim {
    fn current_workload(&self, id: OwnerId) -> Option<Workload>;
    fn orphan_dependents(&mut self, _: OwnerId) {}
}

impl Interim for Cluster {
    fn current_workload(&self, id: OwnerId) -> Option<Workload> {
        let mut workload = Workload::clone(self.owner(id).object.as_ref()?);
        workload.spec.replicas = Some(self.owner(id).replicas);
        Some(workload)
    }
}

pub fn apply(_: &Object, manifest: &Manifest) -> Result<Object, String> {
    Ok(manifest.object())
}
