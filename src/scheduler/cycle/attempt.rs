//! A plan's checks, run for one pod: on blocks of nodes as they are, or on one node as it might be.

use fearless_simd::{Level, Simd, dispatch};
use smallvec::SmallVec;

use super::cache::ResourceCache;
use super::{Guest, Trial};
use crate::cluster::{Class, Cluster, NodeId, Pod, PodId, ResourceId};
use crate::model::Text;
use crate::scheduler::lanes::{Lanes, Precision, Section, Slice, WIDTH, narrow_each};
use crate::scheduler::plan::{Check, Plan, Severity, Test};
use crate::scheduler::plugins::node_resources::{Demand, shortage_reason};
use crate::scheduler::profile::Profile;
use crate::scheduler::snapshot::{Snapshot, TallyId};

/// Everything that one scheduling attempt reads.
pub struct Attempt<'a> {
    pub cluster: &'a Cluster,
    pub snapshot: &'a Snapshot,
    pub profile: &'a Profile,
    pub plan: &'a Plan,
    pub demand: &'a Demand,
    pub id: PodId,
    pub pod: &'a Pod,
    pub class: &'a Class,
    pub level: Level,
    /// False in tests that hold the filters for blocks to those for single nodes.
    pub by_block: bool,
}

impl Attempt<'_> {
    #[inline]
    pub fn class_of(&self, pod: PodId) -> &Class {
        self.cluster.class(self.cluster.pod(pod).class)
    }

    /// `None` unless the search goes through the cache, which can then score the feasible nodes.
    #[inline(always)]
    pub fn cached_precision(&self) -> Option<Precision> {
        let is_named = self.pod.pin.is_some() || self.plan.named_nodes.is_some();
        let is_cached = self.by_block && !is_named && self.plan.checks_room;
        self.plan.resources.precision.filter(|_| is_cached)
    }

    #[inline(never)]
    pub fn exact_resource_scores(&self, block: usize) -> Lanes {
        let (settings, nodes) = (&self.plan.resources, (&self.snapshot.columns, block));
        dispatch!(self.level, simd => self.demand.score(simd, settings, settings.weights, nodes))
    }

    /// Keeps the nodes that pass a check.
    #[inline(always)]
    pub fn narrow<S: Simd>(
        &self,
        simd: S,
        check: &Check,
        cache: &mut ResourceCache,
        sections: &mut [Section],
    ) {
        match &check.test {
            Test::Rule(rule) => {
                if let Some(passing) = self.snapshot.passing(*rule) {
                    for section in sections {
                        section.keep_within(simd, passing);
                    }
                }
            }
            Test::Room => cache.keep_fitting(simd, self, sections),
            Test::Skew {
                tally,
                allowance,
                min_domains,
            } => {
                let limit = self.least(*tally, *min_domains, None) + allowance;
                let (tally, topology) = self.snapshot.tally(*tally);
                tally.narrow(simd, topology, (limit, false), sections);
            }
            Test::Apart(tally) => {
                let (tally, topology) = self.snapshot.tally(*tally);
                tally.narrow(simd, topology, (0.0, false), sections);
            }
            Test::Together {
                tallies,
                may_be_first,
            } => {
                if *may_be_first
                    && tallies
                        .iter()
                        .all(|&tally| self.snapshot.tally(tally).0.total == 0)
                {
                    return;
                }
                for (tally, topology) in tallies.iter().map(|&tally| self.snapshot.tally(tally)) {
                    tally.narrow(simd, topology, (0.0, true), sections);
                }
            }
            Test::PerNode(test) => narrow_each(sections, &|slice| {
                keep_where(slice, &|position| {
                    test.passes(self, &Trial::new(self, position))
                })
            }),
        }
    }

    /// Of nodes that pass as they are, those that also pass with the pods nominated to them.
    pub fn narrow_by_nominations(&self, slice: Slice) -> u64 {
        let nodes = slice.nodes & self.snapshot.nominations.in_block(slice.block);
        slice.nodes & !nodes | self.admitted(Slice { nodes, ..slice })
    }

    /// The nodes that pass, found one by one.
    pub fn admitted(&self, slice: Slice) -> u64 {
        keep_where(slice, &|position| {
            self.admits(&mut Trial::new(self, position))
        })
    }

    /// The count of the emptiest domain, which is taken as 0 while there are too few domains.
    #[inline(always)]
    fn least(&self, tally: TallyId, min_domains: usize, except: Option<usize>) -> f64 {
        let (tally, topology) = self.snapshot.tally(tally);
        if tally.eligible_count < min_domains {
            0.0
        } else {
            tally.least(topology, except)
        }
    }

    /// As `least`, without the node's own domain: if that is the emptiest, it passes anyway.
    pub fn least_beside(&self, tally: TallyId, min_domains: usize, trial: &Trial) -> f64 {
        let own = self.snapshot.tally(tally).1.domain(trial.position);
        self.least(tally, min_domains, own)
    }

    /// Each resource that the node lacks, with what the pod asks for and by how much it is short.
    pub fn shortages(&self, trial: &Trial) -> impl Iterator<Item = (ResourceId, i64, i64)> {
        let needs = self
            .demand
            .needs
            .iter()
            .zip(&trial.slack)
            .filter(|(_, slack)| **slack < 0);
        needs
            .map(|(&(resource, asked), slack)| (resource, asked as i64, (-slack).min(asked as i64)))
    }

    #[inline]
    pub fn passes(&self, check: &Check, trial: &Trial) -> bool {
        match &check.test {
            Test::Rule(rule) => self.snapshot.shape.masks.bits(*rule).get(trial.position),
            Test::Room => trial.slack.iter().all(|slack| *slack >= 0),
            Test::Skew {
                tally,
                allowance,
                min_domains,
            } => {
                trial.count(self, *tally)
                    <= self.least_beside(*tally, *min_domains, trial) + allowance
            }
            Test::Apart(tally) => trial.count(self, *tally) <= 0.0,
            Test::Together {
                tallies,
                may_be_first,
            } => {
                let is_first = || tallies.iter().all(|&tally| trial.total(self, tally) == 0.0);
                tallies.iter().all(|&tally| trial.count(self, tally) > 0.0)
                    || (*may_be_first && is_first())
            }
            Test::PerNode(test) => test.passes(self, trial),
        }
    }

    /// Describes the first check that the node fails. A node must pass both with and without the
    /// pods nominated to it that are at least as important as this one.
    #[inline]
    pub fn judge<T>(&self, trial: &mut Trial, describe: impl Fn(&Check, &Trial) -> T) -> Option<T> {
        let run = |trial: &Trial| {
            let failed = self.plan.checks[trial.settled_checks..]
                .iter()
                .find(|check| !self.passes(check, trial));
            failed.map(|check| describe(check, trial))
        };
        if self.snapshot.nominations.in_block(trial.position / WIDTH) >> (trial.position % WIDTH)
            & 1
            == 0
        {
            return run(trial);
        }
        let nominees: SmallVec<[_; 2]> = self
            .nominees_before(trial.node)
            .map(|pod| Guest::of(self.cluster, pod))
            .collect();
        nominees.iter().for_each(|guest| trial.add(self, guest));
        let failure = run(trial);
        nominees
            .iter()
            .rev()
            .for_each(|guest| trial.undo_add(self, guest));
        failure.or_else(|| run(trial))
    }

    fn nominees_before(&self, node: NodeId) -> impl Iterator<Item = PodId> {
        let nominees = self.snapshot.nominations.on(node).iter().copied();
        nominees.filter(|&pod| pod != self.id && self.class_of(pod).priority >= self.class.priority)
    }

    #[inline]
    pub fn admits(&self, trial: &mut Trial) -> bool {
        self.judge(trial, |_, _| ()).is_none()
    }

    pub fn severity(&self, check: &Check, trial: &Trial) -> Severity {
        let allocatable = &self.cluster.node(trial.node).allocatable;
        let is_too_large = |(resource, asked, _)| {
            resource != ResourceId::PODS && asked > allocatable.get(resource)
        };
        if matches!(check.test, Test::Room) && self.shortages(trial).any(is_too_large) {
            return Severity::Unresolvable;
        }
        check.severity
    }

    pub fn reasons(&self, check: &Check, trial: &Trial) -> Vec<Text> {
        match &check.test {
            Test::Room => {
                let reason =
                    |(resource, _, _)| shortage_reason(&self.cluster.resources, resource).into();
                self.shortages(trial).map(reason).collect()
            }
            _ if check.plugin.reports_every_reason() => {
                let siblings = self
                    .plan
                    .checks
                    .iter()
                    .filter(|other| other.plugin == check.plugin);
                siblings
                    .filter(|other| !self.passes(other, trial))
                    .map(|other| other.reason.into())
                    .collect()
            }
            Test::PerNode(test) => vec![test.reason(self, trial).unwrap_or(check.reason.into())],
            _ => vec![check.reason.into()],
        }
    }
}

fn keep_where(slice: Slice, test: &dyn Fn(usize) -> bool) -> u64 {
    slice
        .positions()
        .filter(|&position| test(position))
        .fold(0, |kept, position| kept | 1 << (position % WIDTH))
}
