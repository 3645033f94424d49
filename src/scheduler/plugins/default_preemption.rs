//! DefaultPreemption: which pods of lower priority to remove, and from which node.

use std::cmp::Reverse;

use smallvec::SmallVec;

use super::Plugin;
use crate::cluster::{BudgetId, Cluster, IdVec, NodeId, PodId, PodState, Removal, Requests};
use crate::scheduler::cycle::{Attempt, Diagnosis, Reasons, Trial, draw};
use crate::scheduler::lanes::Bits;
use crate::scheduler::plan::Test;
use crate::time::{Span, Time};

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

/// The least is the best.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
struct Harm {
    budget_violations: u32,
    priority_max: i32,
    priority_sum: i64,
    victims: u32,
    /// Of the most important victim.
    start: Reverse<Time>,
}

#[derive(Clone, Copy, Debug, Default)]
enum DryRun {
    #[default]
    NoVictims,
    StillFails {
        had_room: bool,
    },
    Works(Harm),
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

fn importance(attempt: &Attempt, id: PodId) -> (Reverse<i32>, Time) {
    let start = attempt
        .cluster
        .pod(id)
        .start_time()
        .floor_to(Span::seconds(1));
    (Reverse(attempt.class_of(id).priority), start)
}

/// What is left of each budget as pods are counted against it.
#[derive(Default)]
struct Allowances(SmallVec<[(BudgetId, i64); 4]>);

impl Allowances {
    /// Whether counting this pod overspends any of its budgets.
    fn spend(&mut self, cluster: &Cluster, pod: PodId) -> bool {
        let class = cluster.pod(pod).class;
        let applies = |&id: &BudgetId| {
            let selector = cluster
                .budget(id)
                .and_then(|budget| budget.object.spec.selector.as_ref());
            !cluster.class(class).key.labels.is_empty()
                && selector.is_some_and(|selector| !selector.is_empty())
        };
        let mut is_violating = false;
        for budget in cluster.budgets_of(class).filter(applies) {
            let index = self
                .0
                .iter()
                .position(|(id, _)| *id == budget)
                .unwrap_or_else(|| {
                    self.0.push((
                        budget,
                        cluster.budget_status(budget).disruptions_allowed.into(),
                    ));
                    self.0.len() - 1
                });
            self.0[index].1 -= 1;
            is_violating |= self.0[index].1 < 0;
        }
        is_violating
    }
}

/// The node without any of its pods of lower priority, which are the trial's `removed`.
fn emptied(attempt: &Attempt, position: usize) -> Trial {
    let mut trial = Trial::new(attempt, position);
    for &pod in &attempt.cluster.node(trial.node).pods {
        if attempt.class_of(pod).priority < attempt.class.priority {
            trial.remove(attempt, pod);
        }
    }
    trial
}

/// Empties the node, then puts back every pod that can be spared. Also says if a budget counted.
fn dry_run(
    attempt: &Attempt,
    position: usize,
    victims: &mut SmallVec<[PodId; 8]>,
) -> (DryRun, bool) {
    let mut trial = emptied(attempt, position);
    if trial.removed.is_empty() {
        return (DryRun::NoVictims, false);
    }
    if let Some(had_room) = attempt.judge(&mut trial, |check, _| !matches!(check.test, Test::Room))
    {
        return (DryRun::StillFails { had_room }, false);
    }
    let mut pods: SmallVec<[_; 32]> = trial
        .removed
        .iter()
        .map(|&pod| (true, importance(attempt, pod), pod))
        .collect();
    pods.sort_by_key(|(_, importance, _)| *importance);
    let mut allowances = Allowances::default();
    if attempt.cluster.has_budgets() {
        for (is_within_budget, _, pod) in &mut pods {
            *is_within_budget = !allowances.spend(attempt.cluster, *pod);
        }
        pods.sort_by_key(|(is_within_budget, ..)| *is_within_budget);
    }
    pods.retain(|(_, _, pod)| {
        trial.add(attempt, *pod);
        let is_victim = !attempt.admits(&mut trial);
        if is_victim {
            trial.undo_add(attempt);
        }
        is_victim
    });
    victims.extend(pods.iter().map(|(_, _, pod)| *pod));
    let outcome = pods.iter().map(|(_, importance, _)| *importance).min().map(
        |(Reverse(priority_max), start)| Harm {
            budget_violations: pods
                .iter()
                .filter(|(is_within_budget, ..)| !is_within_budget)
                .count() as u32,
            priority_max,
            priority_sum: pods
                .iter()
                .map(|(_, (Reverse(priority), _), _)| i64::from(*priority) + (1 << 31))
                .sum(),
            victims: pods.len() as u32,
            start: Reverse(start),
        },
    );
    (
        outcome.map_or(DryRun::StillFails { had_room: true }, DryRun::Works),
        !allowances.0.is_empty(),
    )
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
        let mut victims = SmallVec::new();
        dry_run(attempt, position, &mut victims);
        Preemption::Found {
            node: attempt.snapshot.node_at(position),
            victims: victims.to_vec(),
        }
    }

    /// Fills `best` with the candidates that do least harm. Says whether any other came close.
    fn find_best(&mut self, attempt: &Attempt, nodes: &Bits, lot: u32) -> bool {
        let kind = attempt
            .plan
            .is_node_local()
            .then_some((attempt.plan.serial, attempt.pod.requests));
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
        self.best.clear();
        for position in nodes.ones_from(draw(lot, count)) {
            let harm = match self.result(attempt, position) {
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

    #[inline]
    fn result(&mut self, attempt: &Attempt, position: usize) -> DryRun {
        let node = attempt.snapshot.node_at(position);
        // A pod does not stand in its own way, so its own node is another matter for it than for others.
        if attempt.pod.nominated == Some(node) {
            return dry_run(attempt, position, &mut SmallVec::new()).0;
        }
        let stamp = attempt.snapshot.node_changed_at[node] + self.version;
        let (made_at, outcome) = self.by_node.entry(node);
        if *made_at != stamp {
            let (new, read_budgets) = dry_run(attempt, position, &mut SmallVec::new());
            (*made_at, *outcome) = (if read_budgets { 0 } else { stamp }, new);
        }
        *outcome
    }
}

impl Preemption {
    /// Its part of the Pending message.
    pub fn message(&self, attempt: &Attempt, diagnosis: &Diagnosis) -> Option<String> {
        let text = match self {
            Preemption::NotTried | Preemption::Found { .. } => return None,
            Preemption::NotEligible(why) => (*why).to_owned(),
            Preemption::Waits => {
                "not eligible due to a terminating pod on the nominated node.".to_owned()
            }
            Preemption::NoNode { .. } => {
                why_no_node(attempt, &diagnosis.resolvable).message(attempt.snapshot.node_count())
            }
        };
        Some(format!("preemption: {text}"))
    }
}

fn why_no_node(attempt: &Attempt, resolvable: &Bits) -> Reasons {
    let mut reasons = Reasons::default();
    let mut without_victims = resolvable.count();
    reasons.add(
        "Preemption is not helpful for scheduling",
        attempt.snapshot.node_count() - without_victims,
    );
    let has_victims = attempt.snapshot.has_pods_below(attempt.class.priority);
    for mut trial in resolvable
        .ones()
        .take_while(|_| has_victims)
        .map(|position| emptied(attempt, position))
    {
        if !trial.removed.is_empty()
            && let Some(rejection) = attempt.rejection(&mut trial)
        {
            rejection
                .reasons
                .iter()
                .for_each(|reason| reasons.add(reason, 1));
            without_victims -= 1;
        }
    }
    reasons.add(
        "No preemption victims found for incoming pod",
        without_victims,
    );
    reasons
}
