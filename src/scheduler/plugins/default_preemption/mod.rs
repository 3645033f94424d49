//! DefaultPreemption: which pods of lower priority to remove, and from which node.

mod dry_run;

use dry_run::{DryRun, Harm, Rehearsal, Residents};

use super::Plugin;
use crate::cluster::{Cluster, IdVec, NodeId, PodId, PodState, Removal, Requests};
use crate::scheduler::cycle::{Attempt, Diagnosis, Reasons, draw};
use crate::scheduler::lanes::Bits;

/// What came of looking for victims.
#[derive(Clone, Debug, PartialEq)]
pub enum Preemption {
    /// The profile has no preemption, or never reached it.
    NotTried,
    NotEligible(&'static str),
    /// Its earlier victims are still shutting down.
    Waits,
    /// `came_close` if some node would have had room, and failed for another reason.
    NoNode {
        came_close: bool,
    },
    Found {
        node: NodeId,
        victims: Vec<PodId>,
    },
}

/// Each node's last dry run, which holds for as long as the node and the kind of pod are the same.
#[derive(Clone, Debug, Default)]
pub struct DryRuns {
    /// By `Plan::serial`.
    made_for: Option<(u64, Requests)>,
    /// Goes up whenever `made_for` changes.
    version: u64,
    /// Each with the sum of `version` and the time of the node's last change, or 0 if it is void.
    by_node: IdVec<NodeId, (u64, DryRun)>,
    residents: Residents,
    best: Vec<usize>,
}

/// Whether a pod of lower priority on `node` is shutting down because it was preempted.
pub fn has_dying_victim(cluster: &Cluster, node: NodeId, priority: i32) -> bool {
    cluster
        .node(node)
        .pods
        .iter()
        .map(|&id| cluster.pod(id))
        .any(|pod| {
            pod.state.has(PodState::TERMINATING)
                && pod.removal == Some(Removal::Preempted)
                && cluster.class(pod.class).priority < priority
        })
}

impl DryRuns {
    /// `lot` decides which nodes are tried first, and breaks a tie.
    pub fn preempt(&mut self, attempt: &Attempt, diagnosis: &Diagnosis, lot: u32) -> Preemption {
        let (cluster, priority) = (attempt.cluster, attempt.class.priority);
        if !attempt.plan.may_preempt {
            return Preemption::NotEligible("not eligible due to preemptionPolicy=Never.");
        }
        if let Some(node) = attempt.pod.nominated
            && attempt
                .snapshot
                .shape
                .order
                .position(node)
                .is_some_and(|position| diagnosis.resolvable.get(position))
            && has_dying_victim(cluster, node, priority)
        {
            return Preemption::Waits;
        }
        if !attempt.snapshot.has_pods_below(priority) {
            return Preemption::NoNode { came_close: false };
        }
        let came_close = self.find_best(attempt, &diagnosis.resolvable, lot);
        // The low half of the lot is as good as independent of the high half, which chose the start.
        let Some(&position) = self.best.get(draw(lot.rotate_left(16), self.best.len())) else {
            return Preemption::NoNode { came_close };
        };
        let mut rehearsal = Rehearsal::new(attempt, &mut self.residents);
        rehearsal.run(position);
        Preemption::Found {
            node: attempt.snapshot.node_at(position),
            victims: rehearsal.victims,
        }
    }

    /// Fills `best` with the candidates that do least harm. Says whether any other came close.
    fn find_best(&mut self, attempt: &Attempt, nodes: &Bits, lot: u32) -> bool {
        let kind = attempt
            .plan
            .is_node_local()
            .then_some((attempt.plan.serial, *attempt.cluster.requests(attempt.pod)));
        if kind.is_none() || kind != self.made_for {
            (self.made_for, self.version) = (kind, self.version + 1);
        }
        let (count, arguments) = (
            nodes.count(),
            attempt.profile.arguments(Plugin::DefaultPreemption),
        );
        let share = count * arguments.min_candidate_nodes_percentage.unwrap_or(10) as usize / 100;
        let wanted = share.max(arguments.min_candidate_nodes_absolute.unwrap_or(100) as usize);
        let (mut least, mut found, mut came_close) = (None::<Harm>, 0, false);
        let mut rehearsal = Rehearsal::new(attempt, &mut self.residents);
        self.best.clear();
        for position in nodes.ones_from(draw(lot, count)) {
            let node = attempt.snapshot.node_at(position);
            // A pod does not stand in its own way, so its own node is another matter for it than for others.
            let is_own = attempt.pod.nominated == Some(node);
            let (stamp, (made_at, outcome)) = (
                attempt.snapshot.node_changed_at[node] + self.version,
                self.by_node.entry(node),
            );
            if *made_at != stamp || is_own {
                *outcome = rehearsal.run(position);
                *made_at = if is_own || rehearsal.read_budgets {
                    0
                } else {
                    stamp
                };
            }
            let harm = match *outcome {
                DryRun::Works(harm) => harm,
                DryRun::StillFails { had_room } => {
                    came_close |= had_room;
                    continue;
                }
                DryRun::NoVictims => continue,
            };
            if least.is_none_or(|least| harm < least) {
                least = Some(harm);
                self.best.clear();
            }
            if least == Some(harm) {
                self.best.push(position);
            }
            found += 1;
            if found >= wanted && least.is_some_and(|least| least.budget_violations == 0) {
                break;
            }
        }
        came_close
    }

    /// Preemption's part of the Pending message.
    pub fn message(
        &mut self,
        attempt: &Attempt,
        diagnosis: &Diagnosis,
        preemption: &Preemption,
    ) -> Option<String> {
        let text = match preemption {
            Preemption::NotTried | Preemption::Found { .. } => return None,
            Preemption::NotEligible(why) => (*why).to_owned(),
            Preemption::Waits => {
                "not eligible due to a terminating pod on the nominated node.".to_owned()
            }
            Preemption::NoNode { .. } => self
                .why_no_node(attempt, &diagnosis.resolvable)
                .message(attempt.snapshot.node_count()),
        };
        Some(format!("preemption: {text}"))
    }

    fn why_no_node(&mut self, attempt: &Attempt, resolvable: &Bits) -> Reasons {
        let (mut reasons, mut without_victims) = (Reasons::default(), resolvable.count());
        reasons.add(
            "Preemption is not helpful for scheduling",
            attempt.snapshot.node_count() - without_victims,
        );
        let has_victims = attempt.snapshot.has_pods_below(attempt.class.priority);
        let mut rehearsal = Rehearsal::new(attempt, &mut self.residents);
        for position in resolvable.ones().take_while(|_| has_victims) {
            if let DryRun::StillFails { .. } = rehearsal.run(position)
                && let Some(found) = attempt.judge(&mut rehearsal.trial, |check, trial| {
                    attempt.reasons(check, trial)
                })
            {
                found.iter().for_each(|reason| reasons.add(reason, 1));
                without_victims -= 1;
            }
        }
        reasons.add(
            "No preemption victims found for incoming pod",
            without_victims,
        );
        reasons
    }
}
