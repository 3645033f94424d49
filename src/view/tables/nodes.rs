//! The row of a node.

use std::collections::BTreeSet;

use super::Table;
use crate::model::node::Node;
use crate::view::words::{NONE, UNKNOWN, listed};

/// The version whose control plane and kubelet podsim follows.
const VERSION: &str = "v1.34";

pub(super) fn node(table: &mut Table, node: &Node) {
    let readiness = if node.is_ready() { "Ready" } else { "NotReady" };
    let cordon = if node.spec.unschedulable {
        ",SchedulingDisabled"
    } else {
        ""
    };
    table.cell("STATUS", format_args!("{readiness}{cordon}"));
    table.cell("ROLES", roles(node));
    table.age();
    table.cell("VERSION", VERSION);
    table.wide("INTERNAL-IP", NONE);
    table.wide("EXTERNAL-IP", NONE);
    for heading in ["OS-IMAGE", "KERNEL-VERSION", "CONTAINER-RUNTIME"] {
        table.wide(heading, UNKNOWN);
    }
}

pub fn roles(node: &Node) -> String {
    let labels = &node.metadata.labels;
    let roles: BTreeSet<&str> = labels
        .iter()
        .filter_map(|(key, _)| key.strip_prefix("node-role.kubernetes.io/"))
        .chain(labels.value("kubernetes.io/role"))
        .filter(|role| !role.is_empty())
        .collect();
    listed(roles.into_iter())
}
