//! Stands in for the workload status until it exists.

use crate::cluster::{Cluster, OwnerId};
use crate::model::workload::Workload;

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
