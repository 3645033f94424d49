//! Why a pod fits nowhere: which plugins rejected it, where preemption may help, and the message.

use std::collections::BTreeMap;
use std::mem::take;

use fearless_simd::Simd;

use super::cache::ResourceCache;
use super::{Attempt, Trial};
use crate::cluster::ResourceId;
use crate::scheduler::lanes::{Bits, STRETCH, Section, Slice, positions, slices_of};
use crate::scheduler::plan::{Check, Severity, Test};
use crate::scheduler::plugins::node_resources::shortage_reason;
use crate::scheduler::plugins::{Plugin, PluginSet, node_affinity};
use crate::scheduler::snapshot::Amount;

/// How many nodes gave each reason.
#[derive(Clone, Debug, Default)]
pub struct Reasons(BTreeMap<String, usize>);

impl Reasons {
    pub fn add(&mut self, reason: &str, nodes: usize) {
        match self.0.get_mut(reason) {
            Some(count) => *count += nodes,
            None if nodes > 0 => drop(self.0.insert(reason.to_owned(), nodes)),
            None => {}
        }
    }

    /// The parts are sorted as text, counts and all, as upstream does.
    pub fn message(&self, nodes: usize) -> String {
        let mut parts: Vec<_> = self
            .0
            .iter()
            .map(|(reason, count)| format!("{count} {reason}"))
            .collect();
        parts.sort_unstable();
        unavailable(nodes, &parts.join(", "))
    }
}

pub fn unavailable(nodes: usize, why: &str) -> String {
    format!("0/{nodes} nodes are available: {why}.")
}

#[derive(Clone, Debug, Default)]
pub struct Diagnosis {
    pub rejecting: PluginSet,
    /// The nodes on which removing pods might help.
    pub resolvable: Bits,
    /// Whether any node got past the check for room.
    pub found_room: bool,
    /// Gathered only if a message is wanted.
    pub reasons: Option<Reasons>,
    /// Working space: the nodes that have passed every check so far, and those that failed the last.
    left: Vec<Section>,
    failed: Vec<Section>,
}

impl Diagnosis {
    pub fn reset(&mut self, nodes: usize, wants_message: bool) {
        (self.rejecting, self.found_room) = Default::default();
        self.resolvable.reset_padded(nodes);
        self.reasons = wants_message.then(Reasons::default);
    }

    /// For a pod whose affinity names the nodes at `positions`.
    pub fn of_named(&mut self, attempt: &Attempt, positions: &[usize]) {
        self.rejecting |= Plugin::NodeAffinity;
        if let Some(reasons) = &mut self.reasons {
            reasons.add(
                node_affinity::NOT_NAMED,
                attempt.snapshot.node_count() - positions.len(),
            );
        }
        positions
            .iter()
            .for_each(|&position| self.of_node(attempt, position));
    }

    pub fn of_node(&mut self, attempt: &Attempt, position: usize) {
        let wants_reasons = self.reasons.is_some();
        let verdict = attempt.judge(&mut Trial::new(attempt, position), |check, trial| {
            let reasons = if wants_reasons {
                attempt.reasons(check, trial)
            } else {
                Vec::new()
            };
            (
                check.plugin,
                attempt.severity(check, trial),
                is_past_room(attempt, check),
                reasons,
            )
        });
        let Some((plugin, severity, found_room, reasons)) = verdict else {
            return;
        };
        self.rejecting |= plugin;
        self.found_room |= found_room;
        self.resolvable
            .set(position, severity == Severity::Unschedulable);
        if let Some(all) = &mut self.reasons {
            reasons.iter().for_each(|reason| all.add(reason, 1));
        }
    }

    #[inline(always)]
    pub fn of_all<S: Simd>(&mut self, simd: S, attempt: &Attempt, cache: &mut ResourceCache) {
        let (mut left, mut failed) = (take(&mut self.left), take(&mut self.failed));
        left.clear();
        Section::cover(simd, 0..attempt.snapshot.node_count(), &mut left);
        for check in &attempt.plan.checks {
            self.of_nominated(attempt, check, &mut left);
            failed.clone_from(&left);
            attempt.narrow(simd, check, cache, &mut left);
            let mut count = 0;
            for (failed, left) in failed.iter_mut().zip(&left) {
                failed.keep(simd, !left.nodes.load(simd));
                count += failed.count(simd);
            }
            if count > 0 {
                self.of_failed(simd, attempt, check, &mut failed, count);
            }
        }
        // Only their nominated pods can have kept the pod off these.
        self.of_each(attempt, &left);
        (self.left, self.failed) = (left, failed);
    }

    fn of_each(&mut self, attempt: &Attempt, sections: &[Section]) {
        for position in slices_of(sections).flat_map(Slice::positions) {
            self.of_node(attempt, position);
        }
    }

    /// Takes out the nodes on which nominated pods could change what `check` reports. They change
    /// no rule's answer, and where a node lacks room anyway, only the wording.
    fn of_nominated(&mut self, attempt: &Attempt, check: &Check, left: &mut [Section]) {
        let is_unaffected = matches!(check.test, Test::Rule(_))
            || (matches!(check.test, Test::Room) && self.reasons.is_none());
        let follows_room = is_past_room(attempt, check);
        if attempt.snapshot.nominations.is_empty() || (is_unaffected && !follows_room) {
            return;
        }
        for section in left {
            for Slice { block, nodes } in section.slices() {
                let nominated = nodes & attempt.snapshot.nominations.in_block(block);
                positions(block, nominated).for_each(|position| self.of_node(attempt, position));
                section.nodes.0[block % STRETCH] &= !nominated;
            }
        }
    }

    #[inline(always)]
    fn of_failed<S: Simd>(
        &mut self,
        simd: S,
        attempt: &Attempt,
        check: &Check,
        failed: &mut [Section],
        count: usize,
    ) {
        if check.plugin.reports_every_reason() || matches!(check.test, Test::PerNode(_)) {
            return self.of_each(attempt, failed);
        }
        self.rejecting |= check.plugin;
        self.found_room |= is_past_room(attempt, check);
        if matches!(check.test, Test::Room) {
            return self.of_full(simd, attempt, failed);
        }
        if check.severity == Severity::Unschedulable {
            self.resolvable.include(failed);
        }
        if let Some(reasons) = &mut self.reasons {
            reasons.add(check.reason, count);
        }
    }

    /// For nodes that lack room.
    #[inline(always)]
    fn of_full<S: Simd>(&mut self, simd: S, attempt: &Attempt, failed: &mut [Section]) {
        if let Some(reasons) = &mut self.reasons {
            add_shortages(simd, attempt, failed, reasons);
        }
        for &(resource, amount) in &attempt.demand.needs {
            let columns = attempt.snapshot.columns.of(resource);
            if resource == ResourceId::PODS || amount <= columns.allocatable_min {
                continue;
            }
            for section in &mut *failed {
                for Slice { block, .. } in section.slices() {
                    let large_enough = columns.exact[block].allocatable.at_least(simd, amount);
                    section.nodes.0[block % STRETCH] &= large_enough;
                }
            }
        }
        self.resolvable.include(failed);
    }
}

#[inline(always)]
fn add_shortages<S: Simd>(simd: S, attempt: &Attempt, full: &[Section], reasons: &mut Reasons) {
    for &(resource, amount) in &attempt.demand.needs {
        let (columns, amount) = (attempt.snapshot.columns.of(resource), Amount::new(amount));
        let mut short = 0;
        for Slice { block, nodes } in slices_of(full) {
            short += (nodes & !columns.with_free(simd, block, amount)).count_ones() as usize;
        }
        if short > 0 {
            reasons.add(
                &shortage_reason(&attempt.cluster.resources, resource),
                short,
            );
        }
    }
}

/// Whether a node that comes to `check` has passed the check for room.
fn is_past_room(attempt: &Attempt, check: &Check) -> bool {
    let mut earlier = attempt
        .plan
        .checks
        .iter()
        .take_while(|other| !std::ptr::eq(*other, check));
    earlier.any(|other| matches!(other.test, Test::Room))
}
