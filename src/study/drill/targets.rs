//! The drills that a cluster calls for, each with the command that carries it out.

use crate::cluster::{Cluster, NodeId, PodId};
use crate::model::command::Command;
use crate::model::{Text, keys};
use crate::outcome::DrillKind;
use crate::study::loss::Loss;

const DRAIN_FLAGS: &str = "--ignore-daemonsets --delete-emptydir-data";

pub(super) struct Target {
    pub kind: DrillKind,
    /// Of the node or zone.
    pub name: Text,
    pub nodes: Vec<NodeId>,
    pub command: Command,
}

impl Target {
    /// Those that take room on its nodes.
    pub fn pods<'a>(&'a self, cluster: &'a Cluster) -> impl Iterator<Item = PodId> {
        let nodes = self.nodes.iter().map(|&node| cluster.node(node));
        nodes.flat_map(|node| node.pods.iter().copied())
    }
}

/// Fails if there are none.
pub(super) fn list(cluster: &Cluster, kinds: &[DrillKind]) -> Result<Vec<Target>, String> {
    if cluster.node_ids().is_empty() {
        return Err("there is no node to drill: add nodes to the input, or give --nodes N".into());
    }
    let mut targets = Vec::new();
    for kind in DrillKind::ALL
        .into_iter()
        .filter(|kind| kinds.contains(kind))
    {
        let places = match kind {
            DrillKind::Drain | DrillKind::Node => Loss::of_nodes(cluster),
            DrillKind::Zone => Loss::of_zones(cluster),
        };
        for place in places {
            let line = command_line(cluster, kind, &place);
            targets.push(Target {
                kind,
                name: place.target,
                nodes: place.nodes,
                command: Command::parse(&line, &mut |path| Err(format!("cannot read {path}")))?,
            });
        }
    }
    if targets.is_empty() {
        return Err(format!(
            "there is no zone to lose: no node has the label {}",
            keys::ZONE
        ));
    }
    Ok(targets)
}

fn command_line(cluster: &Cluster, kind: DrillKind, place: &Loss) -> String {
    let name = &place.target;
    let nodes = || place.nodes.iter().map(|&id| cluster.node(id));
    match kind {
        DrillKind::Drain => format!("drain {name} {DRAIN_FLAGS}"),
        DrillKind::Node => format!("delete node {name}"),
        DrillKind::Zone if nodes().all(|node| node.labels().contains(keys::ZONE)) => {
            format!("delete node -l {}={name}", keys::ZONE)
        }
        // Some have only the older label, so no one selector finds them all.
        DrillKind::Zone => {
            let names: Vec<&str> = nodes().map(|node| &**node.name()).collect();
            format!("delete node {}", names.join(" "))
        }
    }
}
