//! NodePorts: two pods on a node cannot share a host port.

use super::Parked;
use crate::cluster::{HostPort, PodId};
use crate::scheduler::cycle::{Attempt, Trial};
use crate::scheduler::plan::{NodeTest, Planner};
use crate::scheduler::snapshot::Happening;

#[derive(Debug)]
struct PortsAreFree;

pub fn filter(planner: &mut Planner) {
    if !planner.cluster.class(planner.class).host_ports.is_empty() {
        planner.check_each_node(
            PortsAreFree,
            "node(s) didn't have free ports for the requested pod ports",
        );
    }
}

fn clashes(wanted: &[HostPort], taken: &HostPort) -> bool {
    wanted.iter().any(|port| port.clashes_with(taken))
}

impl NodeTest for PortsAreFree {
    fn passes(&self, attempt: &Attempt, trial: &Trial) -> bool {
        let ports_of = |&pod: &PodId| &attempt.class_of(pod).host_ports;
        let is_kept = |port: &&HostPort| {
            !trial
                .removed
                .iter()
                .flat_map(ports_of)
                .any(|freed| freed == *port)
        };
        let kept = attempt.snapshot.nodes[trial.node]
            .ports
            .iter()
            .filter(is_kept);
        !kept
            .chain(trial.added.iter().flat_map(ports_of))
            .any(|taken| clashes(&attempt.class.host_ports, taken))
    }
}

pub fn wakes(parked: &Parked, happening: &Happening) -> bool {
    let ports_of = |class| &parked.cluster.class(class).host_ports;
    match happening {
        Happening::PodLeft(left) => ports_of(*left)
            .iter()
            .any(|freed| clashes(ports_of(parked.class), freed)),
        _ => parked.sees_nomination_end(happening),
    }
}
