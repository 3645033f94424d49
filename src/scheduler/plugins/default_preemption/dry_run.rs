//! Choosing the victims on one node.

use std::cmp::Reverse;

use smallvec::SmallVec;

use crate::cluster::{BudgetId, ClassId, Cluster, IdVec, NodeId, PodId};
use crate::scheduler::cycle::{Attempt, Guest, Trial};
use crate::scheduler::plan::Test;
use crate::time::{Span, Time};

/// The least is the best.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Harm {
    pub budget_violations: u32,
    priority_max: i32,
    priority_sum: i64,
    victims: u32,
    /// Of the most important victim.
    start: Reverse<Time>,
}

#[derive(Clone, Copy, Debug, Default)]
pub enum DryRun {
    #[default]
    NoVictims,
    StillFails {
        had_room: bool,
    },
    Works(Harm),
}

/// What is left of each budget as pods are counted against it.
#[derive(Default)]
struct Allowances(SmallVec<[(BudgetId, i64); 4]>);

impl Allowances {
    /// Whether counting a pod of this class overspends any of its budgets.
    fn spend(&mut self, cluster: &Cluster, class: ClassId) -> bool {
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

#[derive(Clone, Copy, Debug)]
struct Resident {
    guest: Guest,
    priority: i32,
    /// In whole seconds, as the API stores it.
    start: Time,
}

/// Each node's pods, the most important first, kept until the node changes.
#[derive(Clone, Debug, Default)]
pub struct Residents(IdVec<NodeId, (u64, Vec<Resident>)>);

impl Residents {
    /// Those that the pod may preempt.
    #[inline]
    fn below(&mut self, attempt: &Attempt, node: NodeId) -> &[Resident] {
        let (cluster, (made_at, residents)) = (attempt.cluster, self.0.entry(node));
        if *made_at != attempt.snapshot.node_changed_at[node] {
            *made_at = attempt.snapshot.node_changed_at[node];
            residents.clear();
            residents.extend(cluster.node(node).pods.iter().map(|&id| Resident {
                guest: Guest::of(cluster, id),
                priority: attempt.class_of(id).priority,
                start: cluster.pod(id).start_time().floor_to(Span::seconds(1)),
            }));
            residents.sort_by_key(|resident| (Reverse(resident.priority), resident.start));
        }
        let lower = residents
            .iter()
            .rev()
            .take_while(|resident| resident.priority < attempt.class.priority)
            .count();
        &residents[residents.len() - lower..]
    }
}

/// Working space for the dry runs of one attempt.
pub struct Rehearsal<'a> {
    attempt: &'a Attempt<'a>,
    residents: &'a mut Residents,
    pub trial: Trial,
    /// Those of the last dry run.
    pub victims: Vec<PodId>,
    /// Whether a budget had a say in it.
    pub read_budgets: bool,
}

impl<'a> Rehearsal<'a> {
    /// The cluster must have a node.
    pub fn new(attempt: &'a Attempt<'a>, residents: &'a mut Residents) -> Rehearsal<'a> {
        Rehearsal {
            attempt,
            residents,
            trial: Trial::new(attempt, 0),
            victims: Vec::new(),
            read_budgets: false,
        }
    }

    /// Empties the node of pods of lower priority, then puts back every one that can be spared:
    /// first those whose budgets would be broken, then the others, each by importance.
    pub fn run(&mut self, position: usize) -> DryRun {
        let (attempt, trial) = (self.attempt, &mut self.trial);
        self.read_budgets = false;
        let lower = self
            .residents
            .below(attempt, attempt.snapshot.node_at(position));
        if lower.is_empty() {
            return DryRun::NoVictims;
        }
        trial.move_to(attempt, position);
        lower
            .iter()
            .for_each(|resident| trial.remove(attempt, &resident.guest));
        if let Some(had_room) = attempt.judge(trial, |check, _| !matches!(check.test, Test::Room)) {
            return DryRun::StillFails { had_room };
        }
        trial.settled_checks = attempt.plan.leading_rules;
        let (mut allowances, mut violating) = (Allowances::default(), Vec::new());
        if attempt.cluster.has_budgets() {
            violating.extend(
                (0..lower.len())
                    .filter(|&index| allowances.spend(attempt.cluster, lower[index].guest.class)),
            );
            self.read_budgets = !allowances.0.is_empty();
        }
        let mut harm = Harm::NONE;
        self.victims.clear();
        let mut reprieve = |resident: &Resident, is_violating| {
            trial.add(attempt, &resident.guest);
            if !attempt.admits(trial) {
                trial.undo_add(attempt, &resident.guest);
                self.victims.push(resident.guest.id);
                harm.add(resident, is_violating);
            }
        };
        violating
            .iter()
            .for_each(|&index| reprieve(&lower[index], true));
        (0..lower.len())
            .filter(|index| !violating.contains(index))
            .for_each(|index| reprieve(&lower[index], false));
        if self.victims.is_empty() {
            DryRun::StillFails { had_room: true }
        } else {
            DryRun::Works(harm)
        }
    }
}

impl Harm {
    const NONE: Harm = Harm {
        budget_violations: 0,
        priority_max: i32::MIN,
        priority_sum: 0,
        victims: 0,
        start: Reverse(Time::NEVER),
    };

    #[inline]
    fn add(&mut self, victim: &Resident, is_violating: bool) {
        self.budget_violations += u32::from(is_violating);
        // The offset makes every victim count against the node, even one of negative priority.
        self.priority_sum += i64::from(victim.priority) + (1 << 31);
        self.victims += 1;
        (self.priority_max, self.start) =
            (self.priority_max, self.start).max((victim.priority, Reverse(victim.start)));
    }
}
