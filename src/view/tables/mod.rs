//! kubectl's tables. Each kind keeps kubectl's columns, in its order, so that `awk` finds them.

mod nodes;
mod pods;
mod policy;
mod storage;
mod workloads;

use std::fmt::Display;

use super::align::{align, push_cell};
use super::{Found, words};
use crate::cluster::Cluster;
use crate::model::command::{Get, GetFormat};
use crate::model::{Labels, Object, keys};

pub(super) use nodes::roles;

const GAP: usize = 3;
const WIDTH_MIN: usize = 6;

/// A table that is filled cell by cell, and takes its header from its first row.
pub(super) struct Table<'a> {
    request: &'a Get,
    header: String,
    rows: String,
    has_header: bool,
    /// Of the object whose row is being filled.
    age: String,
}

impl<'a> Table<'a> {
    pub fn new(request: &'a Get) -> Table<'a> {
        Table {
            request,
            header: String::new(),
            rows: String::new(),
            has_header: request.no_headers,
            age: String::new(),
        }
    }

    pub fn cell(&mut self, heading: &str, value: impl Display) {
        if !self.has_header {
            push_cell(&mut self.header, heading);
            self.header.push('\t');
        }
        push_cell(&mut self.rows, &value.to_string());
        self.rows.push('\t');
    }

    /// A cell that only `-o wide` shows.
    pub fn wide(&mut self, heading: &str, value: impl Display) {
        if self.request.format == GetFormat::Wide {
            self.cell(heading, value);
        }
    }

    fn age(&mut self) {
        let age = std::mem::take(&mut self.age);
        self.cell("AGE", age);
    }

    /// Adds the cells of `-L` and `--show-labels`.
    pub fn end_row(&mut self, labels: &Labels) {
        for key in &self.request.label_columns {
            let heading = key.rsplit('/').next().unwrap_or_default().to_uppercase();
            self.cell(&heading, labels.value(key).unwrap_or_default());
        }
        if self.request.show_labels {
            self.cell("LABELS", words::listed(words::pairs(labels)));
        }
        self.rows.push('\n');
        if !std::mem::replace(&mut self.has_header, true) {
            self.header.push('\n');
        }
    }

    pub fn finish(self) -> String {
        align(&(self.header + &self.rows), GAP, WIDTH_MIN)
    }
}

/// The table of objects that are all of one kind.
pub(super) fn of_objects(
    cluster: &Cluster,
    request: &Get,
    objects: &[Found],
    names_kind: bool,
) -> String {
    let mut table = Table::new(request);
    for found in objects {
        let object = found.object(cluster);
        let (kind, meta) = (object.kind(), object.meta());
        if kind.names().is_namespaced && request.selection.namespace.is_none() {
            table.cell("NAMESPACE", meta.namespace());
        }
        let mut name = if names_kind {
            words::qualified_name(kind, &meta.name)
        } else {
            meta.name.to_string()
        };
        if meta.annotations.value(keys::DEFAULT_STORAGE_CLASS) == Some("true") {
            name.push_str(" (default)");
        }
        table.cell("NAME", name);
        table.age = words::age(cluster, meta.creation_timestamp);
        add_cells(&mut table, cluster, &object);
        table.end_row(&meta.labels);
    }
    table.finish()
}

fn add_cells(table: &mut Table, cluster: &Cluster, object: &Object) {
    match object {
        Object::Pod(pod) => pods::pod(table, pod),
        Object::Node(node) => nodes::node(table, node),
        Object::Deployment(workload) => workloads::deployment(table, workload),
        Object::ReplicaSet(workload) | Object::ReplicationController(workload) => {
            workloads::replica_set(table, workload);
        }
        Object::StatefulSet(workload) => workloads::stateful_set(table, workload),
        Object::DaemonSet(workload) => workloads::daemon_set(table, workload),
        Object::Job(workload) => workloads::job(table, cluster, workload),
        Object::CronJob(workload) => workloads::cron_job(table, cluster, workload),
        Object::PodAutoscaler(scaler) => workloads::autoscaler(table, cluster, scaler),
        Object::Budget(budget) => policy::budget(table, budget),
        Object::PriorityClass(class) => policy::priority_class(table, class),
        Object::ResourceQuota(quota) => policy::quota(table, cluster, quota),
        Object::Service(service) => policy::service(table, service),
        Object::Namespace(_) => {
            table.cell("STATUS", "Active");
            table.age();
        }
        Object::LimitRange(range) => {
            let start = || cluster.timestamp(Default::default());
            let created = range.metadata.creation_timestamp.unwrap_or_else(start);
            table.cell("CREATED AT", format_args!("{created:.0}"));
        }
        Object::Claim(claim) => storage::claim(table, cluster, claim),
        Object::PersistentVolume(volume) => storage::volume(table, volume),
        Object::StorageClass(class) => storage::class(table, class),
        Object::CsiNode(node) => storage::csi_node(table, node),
        Object::CsiDriver(driver) => storage::driver(table, driver),
        Object::CsiStorageCapacity(capacity) => storage::capacity(table, capacity),
        Object::VolumeAttachment(attachment) => storage::attachment(table, attachment),
        Object::RuntimeClass(_) => table.age(),
    }
}
