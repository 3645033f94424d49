//! One run of a Scenario: making it, advancing it and reading its result.

use std::sync::Arc;

use super::SimulationError;
use super::recorder::{Recorder, node_endings, pending_groups};
use crate::autoscalers::Autoscalers;
use crate::cluster::{Cluster, OrderedSet, OwnerId, PodId};
use crate::controllers::Controllers;
use crate::model::Text;
use crate::model::command::Command;
use crate::model::scenario::Scenario;
use crate::outcome::{Ending, Outcome, Summary, WorkloadSummary};
use crate::pools::Pools;
use crate::scheduler::{Sandbox, Scheduler, Tuning};
use crate::time::{Activity, Time};
use crate::timeline::Timeline;

/// Each message costs a pass over all nodes, and no report shows more than this.
const EXPLAINED_GROUPS_MAX: usize = 1000;

/// How to run, as opposed to what. No option changes a result.
#[derive(Clone, Debug, Default)]
pub struct RunOptions {
    /// Keep every pod and event. Without it, memory follows the pods alive.
    pub history: bool,
    /// For tests that hold the fast path to the plain one.
    pub tuning: Tuning,
}

/// A cluster moving through time. A clone goes on from the same point, independently.
///
/// Clones of a clone share what they do not change, so many short what-ifs are best made from one.
#[derive(Clone, Debug)]
pub struct Simulation {
    pub(super) scenario: Arc<Scenario>,
    pub(super) seed: u64,
    pub(super) cluster: Cluster,
    pub(super) pools: Pools,
    pub(super) controllers: Controllers,
    pub(super) timeline: Timeline,
    pub(super) scheduler: Scheduler,
    pub(super) autoscalers: Autoscalers,
    pub(super) recorder: Recorder,
    /// How much of the cluster's log the parts have seen.
    pub(super) delivered: usize,
    /// Whether anything has changed in the present instant.
    pub(super) has_changed: bool,
    /// Whether the present instant still has to be run.
    pub(super) is_due: bool,
    /// The earliest timer of any part, when the last instant ended.
    pub(super) next_wake: Option<Time>,
    pub(super) last_change: Time,
    /// The end of the period in which loops were last looked for.
    pub(super) next_loop_check: Time,
    /// The loop because of which the run was stopped.
    pub(super) endless: Option<String>,
}

impl Simulation {
    /// The cluster just before time 0. Fails on input that only the cluster can show to be wrong.
    pub fn new(
        scenario: Arc<Scenario>,
        options: &RunOptions,
    ) -> Result<Simulation, SimulationError> {
        // A `get` or `describe` step may show events and Pending messages at any moment.
        let looks = scenario.has_looking_commands();
        let mut cluster = Cluster::new(scenario.epoch, options.history || looks);
        let pools = Pools::populate(&mut cluster, &scenario).map_err(SimulationError::Input)?;
        let mut simulation = Simulation {
            seed: scenario.spec.seed,
            controllers: Controllers::new(&scenario),
            timeline: Timeline::new(&scenario, &mut cluster),
            scheduler: Scheduler::new(&scenario, options.tuning, &mut cluster),
            autoscalers: Autoscalers::new(&scenario, &mut cluster, &pools)
                .map_err(SimulationError::Input)?,
            recorder: Recorder::new(options.history),
            delivered: 0,
            has_changed: false,
            is_due: true,
            next_wake: None,
            last_change: Time::ZERO,
            next_loop_check: Time::ZERO,
            endless: None,
            cluster,
            pools,
            scenario,
        };
        simulation.scheduler.watch.always = looks;
        // Whatever the first step reads of chance must be the same for every seed.
        simulation.reseed(0);
        simulation.prepare();
        simulation.reseed(simulation.scenario.spec.seed);
        Ok(simulation)
    }

    /// Starts every source of chance afresh. Before time 0, this gives the run of that seed.
    pub fn reseed(&mut self, seed: u64) {
        self.seed = seed;
        self.pools.reseed(seed);
        self.controllers.reseed(seed);
        self.timeline.reseed(seed);
        self.scheduler.reseed(seed);
        self.autoscalers.reseed(seed);
    }

    /// The simulated time.
    pub fn now(&self) -> Time {
        self.cluster.now()
    }

    /// Runs to the end: the Scenario's duration, or else its last change.
    pub fn run(&mut self) {
        match self.scenario.spec.duration {
            Some(duration) => self.run_until(Time::ZERO + duration),
            None => self.run_until_quiet(),
        }
    }

    /// Runs everything that happens up to and at `end`.
    pub fn run_until(&mut self, end: Time) {
        while self.step(end) {}
        if end > self.now() && !self.is_stalled() {
            self.cluster.set_now(end);
        }
    }

    /// Runs until nothing more would change, whatever the Scenario's duration.
    pub fn run_until_quiet(&mut self) {
        while (self.is_due || self.is_at_least(Activity::Waiting))
            && !self.finds_loop()
            && self.step(Time::NEVER)
        {}
        self.cluster
            .set_now(self.last_change.max(self.timeline.last_change()));
    }

    /// Runs to where one more `--do` would start. False if the run ends first.
    pub(crate) fn run_until_settled(&mut self) -> bool {
        let duration = self.scenario.spec.duration;
        let end = duration.map_or(Time::NEVER, |duration| Time::ZERO + duration);
        while (duration.is_some() || !self.finds_loop()) && self.step(end) {
            if !self.is_at_least(Activity::Unsettled) && self.timeline.is_script_done() {
                return true;
            }
        }
        false
    }

    /// For what looks at the cluster afterwards: fails if a command that had to succeed has failed.
    pub(crate) fn check_commands(&self) -> Result<(), String> {
        let records = self.timeline.records().iter();
        let mut failures = records.filter(|record| record.fails_run());
        match failures.find_map(|record| Some((&record.command, record.message.as_ref()?))) {
            Some((command, message)) => Err(format!("`{command}` failed: {message}")),
            None => Ok(()),
        }
    }

    /// Each workload's name in the summary, its owner and its figures so far.
    pub(crate) fn workloads(&self) -> impl Iterator<Item = (&Text, OwnerId, WorkloadSummary)> {
        self.recorder.workloads(&self.cluster)
    }

    /// As `workloads`, but it may leave out those that are well and are not `asked` for.
    pub(crate) fn troubled_workloads(
        &self,
        asked: impl Fn(OwnerId) -> bool,
    ) -> impl Iterator<Item = (&Text, OwnerId, WorkloadSummary)> {
        self.recorder.troubled_workloads(&self.cluster, asked)
    }

    /// A copy of the cluster in which to try placements.
    pub(crate) fn sandbox(&self) -> Sandbox {
        self.scheduler.sandbox(&self.cluster)
    }

    /// Queues a command to run once the cluster has settled, as `--do` does.
    pub(crate) fn push_command(&mut self, command: Command) {
        self.timeline.push_command(command);
        self.is_due = true;
    }

    pub(crate) fn cluster(&self) -> &Cluster {
        &self.cluster
    }

    /// For what-ifs on a clone. The parts see the changes when the run goes on.
    pub(crate) fn cluster_mut(&mut self) -> &mut Cluster {
        self.is_due = true;
        &mut self.cluster
    }

    pub(crate) fn timeline(&self) -> &Timeline {
        &self.timeline
    }

    /// Why a waiting pod fits nowhere as things stand, in kube-scheduler's words.
    pub(crate) fn pending_message(&mut self, pod: PodId) -> Option<String> {
        self.scheduler.pending_message(&mut self.cluster, pod)
    }

    /// The figures and the verdict so far.
    pub fn summary(&self) -> Summary {
        let mut summary = self.recorder.summary(&self.cluster);
        self.complete(&mut summary);
        summary
    }

    /// The summary, how the cluster looks now, and the history if it was kept.
    pub fn outcome(&mut self) -> Outcome {
        let mut pending = Vec::new();
        for (pod, mut group) in pending_groups(&self.cluster) {
            if pending.len() < EXPLAINED_GROUPS_MAX {
                group.message = self.pending_message(pod).map(Text::from);
            }
            pending.push(group);
        }
        Outcome {
            summary: self.summary(),
            ending: Ending {
                nodes: node_endings(&self.cluster),
                pending,
                active_pods: self.cluster.pod_counts().active.into(),
                ready_pods: self.cluster.pod_counts().ready.into(),
                rests_on_chance: self.scheduler.has_drawn_lots() || self.timeline.has_drawn_lots(),
            },
            history: self.recorder.history(&self.cluster),
        }
    }

    /// What the input left out and the run has filled in so far.
    pub(crate) fn assumptions(&self) -> Vec<Text> {
        joined(&self.scenario.assumptions, &self.cluster.notes.assumptions)
    }

    fn complete(&self, summary: &mut Summary) {
        let (scenario, notes) = (&self.scenario, &self.cluster.notes);
        summary.name = scenario.name.as_str().into();
        summary.seed = self.seed;
        summary.params = scenario
            .params
            .iter()
            .map(|(name, value)| (name.as_str().into(), value.clone()))
            .collect();
        summary.endless = self.endless.as_deref().map(Text::from);
        summary.assumptions = self.assumptions();
        summary.not_modelled = joined(&scenario.not_modelled, &notes.not_modelled);
        self.timeline.report(&self.cluster, summary);
        self.autoscalers.report(&self.cluster, &self.pools, summary);
        summary.judge(&scenario.spec.expect);
    }
}

/// The input's notes, then those of the run that are new.
fn joined(of_input: &[String], of_run: &OrderedSet<String>) -> Vec<Text> {
    let new = of_run.iter().filter(|note| !of_input.contains(note));
    let all = of_input.iter().chain(new);
    all.map(|note| Text::from(&**note)).collect()
}
