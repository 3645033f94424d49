//! RemovePodsViolatingNodeTaints: evicts pods that do not tolerate a NoSchedule taint of their node.

use super::cycle::Cycle;
use super::plugins::Step;
use crate::model::Text;
use crate::model::descheduler::DeschedulerArguments;
use crate::model::rules::{Effect, Taint};

/// The list holds `key` or `key=value`.
fn is_listed(list: &[Text], taint: &Taint) -> bool {
    list.iter().any(|entry| {
        *entry == taint.key || entry.split_once('=') == Some((&taint.key, &taint.value))
    })
}

fn counts(arguments: &DeschedulerArguments, taint: &Taint) -> bool {
    let has_effect = taint.effect == Effect::NoSchedule
        || (taint.effect == Effect::PreferNoSchedule && arguments.include_prefer_no_schedule);
    has_effect
        && !is_listed(&arguments.excluded_taints, taint)
        && (arguments.included_taints.is_empty() || is_listed(&arguments.included_taints, taint))
}

pub fn deschedule(cycle: &mut Cycle, step: &Step) {
    for node in cycle.nodes.clone() {
        if cycle.cluster.node(node).taints().is_empty() {
            continue;
        }
        for pod in cycle.evictable_on(step, node) {
            let cluster = &*cycle.cluster;
            let tolerations = &cluster.class(cluster.pod(pod).class).key.spec.tolerations;
            let object = &cluster.node(node).object;
            if object
                .untolerated_taints(tolerations)
                .any(|taint| counts(&step.arguments, taint))
            {
                cycle.evict(step, pod);
            }
        }
    }
}
