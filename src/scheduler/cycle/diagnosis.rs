//! Why a pod fits nowhere: which plugins rejected it, where preemption may help, and the message.

use std::collections::BTreeMap;

use fearless_simd::Simd;
use smallvec::{SmallVec, smallvec};

use super::cache::ResourceCache;
use super::search::{CHUNK, fill_range};
use super::{Attempt, Trial};
use crate::cluster::ResourceId;
use crate::scheduler::lanes::{Bits, WIDTH, positions};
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
}

impl Diagnosis {
    pub fn reset(&mut self, nodes: usize, wants_message: bool) {
        (self.rejecting, self.found_room) = Default::default();
        self.resolvable.reset(nodes);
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
        let count = attempt.snapshot.node_count();
        let (mut left, mut passed) = ([0; CHUNK], [0; CHUNK]);
        for first in (0..count.div_ceil(WIDTH)).step_by(CHUNK) {
            let size = CHUNK.min(count.div_ceil(WIDTH) - first);
            let (left, passed) = (&mut left[..size], &mut passed[..size]);
            fill_range(left, first, 0, count);
            for check in &attempt.plan.checks {
                self.of_nominated(attempt, check, first, left);
                passed.copy_from_slice(left);
                attempt.narrow(check, cache, first, passed);
                left.iter_mut()
                    .zip(&*passed)
                    .for_each(|(left, passed)| *left &= !passed);
                self.of_failed(simd, attempt, check, first, left);
                left.copy_from_slice(passed);
            }
            // Only their nominated pods can have kept the pod off these.
            for (&nodes, block) in left.iter().zip(first..) {
                positions(block, nodes).for_each(|position| self.of_node(attempt, position));
            }
        }
    }

    /// Takes out the nodes on which nominated pods could change what `check` reports. They change
    /// no rule's answer, and where a node lacks room anyway, only the wording.
    fn of_nominated(&mut self, attempt: &Attempt, check: &Check, first: usize, left: &mut [u64]) {
        let is_unaffected = matches!(check.test, Test::Rule(_))
            || (matches!(check.test, Test::Room) && self.reasons.is_none());
        let follows_room = is_past_room(attempt, check);
        if attempt.snapshot.nominations.is_empty() || (is_unaffected && !follows_room) {
            return;
        }
        for (nodes, block) in left.iter_mut().zip(first..) {
            let nominated = *nodes & attempt.snapshot.nominations.in_block(block);
            positions(block, nominated).for_each(|position| self.of_node(attempt, position));
            *nodes &= !nominated;
        }
    }

    #[inline(always)]
    fn of_failed<S: Simd>(
        &mut self,
        simd: S,
        attempt: &Attempt,
        check: &Check,
        first: usize,
        failed: &[u64],
    ) {
        let count = failed.iter().map(|nodes| nodes.count_ones() as usize).sum();
        if count == 0 {
            return;
        }
        let blocks = failed.iter().copied().zip(first..);
        if check.plugin.reports_every_reason() || matches!(check.test, Test::PerNode(_)) {
            return blocks
                .flat_map(|(nodes, block)| positions(block, nodes))
                .for_each(|position| self.of_node(attempt, position));
        }
        self.rejecting |= check.plugin;
        self.found_room |= is_past_room(attempt, check);
        if matches!(check.test, Test::Room) {
            return self.of_full(simd, attempt, first, failed);
        }
        if check.severity == Severity::Unschedulable {
            blocks.for_each(|(nodes, block)| self.resolvable.0[block] |= nodes);
        }
        if let Some(reasons) = &mut self.reasons {
            reasons.add(check.reason, count);
        }
    }

    /// For nodes that lack room.
    #[inline(always)]
    fn of_full<S: Simd>(&mut self, simd: S, attempt: &Attempt, first: usize, failed: &[u64]) {
        let needs = &attempt.demand.needs;
        let mut short: SmallVec<[usize; 4]> = smallvec![0; needs.len()];
        for (&nodes, block) in failed.iter().zip(first..) {
            let mut large_enough = nodes;
            for (&(resource, amount), short) in needs.iter().zip(&mut short) {
                let columns = attempt.snapshot.columns.of(resource);
                if resource != ResourceId::PODS && amount > columns.allocatable_min {
                    large_enough &= columns.exact[block].allocatable.at_least(simd, amount);
                }
                if self.reasons.is_some() {
                    *short += (nodes & !columns.with_free(simd, block, Amount::new(amount)))
                        .count_ones() as usize;
                }
            }
            self.resolvable.0[block] |= large_enough;
        }
        if let Some(reasons) = &mut self.reasons {
            for (&(resource, _), nodes) in needs.iter().zip(short).filter(|(_, nodes)| *nodes > 0) {
                reasons.add(
                    &shortage_reason(&attempt.cluster.resources, resource),
                    nodes,
                );
            }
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
