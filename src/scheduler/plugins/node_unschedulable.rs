//! NodeUnschedulable: a cordon keeps pods off.

use crate::model::keys;
use crate::model::rules::{Effect, Taint};
use crate::scheduler::plan::Planner;
use crate::scheduler::snapshot::{Happening, NodeRule};

pub fn filter(planner: &mut Planner) {
    let cordon = Taint::new(keys::TAINT_UNSCHEDULABLE, Effect::NoSchedule);
    if !cordon.is_tolerated_by(&planner.spec.tolerations) {
        planner.require(NodeRule::Uncordoned, "node(s) were unschedulable");
    }
}

pub fn wakes(happening: &Happening) -> bool {
    happening.node_begins_to(|node| !node.spec.unschedulable)
}
