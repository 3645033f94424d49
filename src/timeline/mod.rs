//! What people and accidents do to a cluster: kubectl commands, arrivals, failures and upgrades.
//!
//! A step that fires becomes a task: commands to run in order. Most commands are over at once.
//! One that lasts says what it waits for, and is looked at again only when that may have happened.

mod drain;
mod fleet;
mod log;
mod steps;
mod streams;
mod task;
mod verbs;

use std::collections::{BTreeMap, BTreeSet, VecDeque};

use crate::cluster::{Change, Cluster};
use crate::model::command::Command;
use crate::model::scenario::Scenario;
use crate::outcome::{CommandRecord, Summary};
use crate::pools::Pools;
use crate::time::{Activity, Alarms, Time, earliest};
use drain::Drains;
pub use drain::{can_move, why_staying};
use fleet::{Outages, UpgradeLog};
use log::CommandLog;
use steps::Steps;
use streams::Streams;
use task::{Context, Task, TaskId, Wait};

#[derive(Clone, Debug)]
pub struct Timeline {
    streams: Streams,
    steps: Steps,
    /// The lines of `--do` and `--script` that have not started.
    script: VecDeque<Command>,
    script_task: Option<TaskId>,
    tasks: BTreeMap<TaskId, Task>,
    tasks_started: u32,
    alarms: Alarms<TaskId>,
    /// The tasks that any change to the cluster may let go on.
    watchers: BTreeSet<TaskId>,
    shared: Shared,
    /// When the cluster last changed.
    last_news: Time,
    /// Whether the first instant has been run. No number is drawn before it.
    has_begun: bool,
}

/// What commands use besides the cluster and its pools.
#[derive(Clone, Debug, Default)]
struct Shared {
    seed: u64,
    drains: Drains,
    outages: Outages,
    commands: CommandLog,
    upgrades: UpgradeLog,
}

impl Timeline {
    pub fn new(scenario: &Scenario, cluster: &mut Cluster) -> Timeline {
        let end = scenario.spec.duration;
        let end = end.map_or(Time::NEVER, |duration| Time::ZERO + duration);
        Timeline {
            streams: Streams::new(&scenario.spec, end, cluster),
            steps: Steps::new(&scenario.timeline, end),
            script: scenario.script.iter().cloned().collect(),
            script_task: None,
            tasks: BTreeMap::new(),
            tasks_started: 0,
            alarms: Alarms::default(),
            watchers: BTreeSet::new(),
            shared: Shared::default(),
            last_news: Time::ZERO,
            has_begun: false,
        }
    }

    pub fn reseed(&mut self, seed: u64) {
        self.shared.seed = seed;
        self.streams.reseed(seed);
        self.steps.reseed(seed);
    }

    /// Adds a line to the script.
    pub fn push_command(&mut self, command: Command) {
        self.script.push_back(command);
    }

    /// Whether any command is under way, or any line of the script is still to start.
    #[inline]
    pub fn has_commands(&self) -> bool {
        !self.tasks.is_empty() || !self.script.is_empty()
    }

    /// Whether every line of the script has run.
    pub fn is_script_done(&self) -> bool {
        self.script.is_empty() && !self.is_script_running()
    }

    /// The commands so far, in the order in which they started.
    pub fn records(&self) -> &[CommandRecord] {
        self.shared.commands.records()
    }

    /// Whether it has drawn anything that another seed would draw differently.
    pub fn has_drawn_lots(&self) -> bool {
        self.streams.rests_on_chance() || self.steps.has_drawn_lots()
    }

    #[inline]
    pub fn observe(&mut self, cluster: &Cluster, changes: &[Change]) {
        self.last_news = cluster.now();
        self.streams.observe(cluster, changes);
        self.shared.drains.notice_change(cluster.now());
        self.shared.upgrades.observe(cluster, changes);
        // Taking from an empty set costs a call, and this runs for every change.
        while !self.watchers.is_empty()
            && let Some(task) = self.watchers.pop_first()
        {
            self.alarms.advance(task, cluster.now());
        }
    }

    #[inline]
    pub fn act(&mut self, cluster: &mut Cluster, pools: &mut Pools) {
        let now = cluster.now();
        if !self.has_begun {
            self.has_begun = true;
            self.streams.begin();
            self.steps.begin();
        }
        self.shared.outages.act(cluster);
        while let Some(task) = self.steps.fire_due(cluster) {
            self.start(task, cluster, pools);
        }
        while let Some(task) = self.shared.drains.next_finished(cluster) {
            self.alarms.advance(task, now);
        }
        while let Some(task) = self.alarms.pop_due(now) {
            // With a `nodeStartup` of 0, the task waits for nodes that are due at this instant.
            pools.act(cluster);
            self.resume(task, cluster, pools);
        }
        self.streams.act(cluster);
    }

    /// Starts the next line of the script, if the one before is over. Whether it did.
    #[inline]
    pub fn on_settled(&mut self, cluster: &mut Cluster, pools: &mut Pools) -> bool {
        if self.script.is_empty() || self.is_script_running() {
            return false;
        }
        let line = self.script.pop_front().map(Task::of_script);
        self.script_task = line.map(|task| self.start(task, cluster, pools));
        true
    }

    /// For when nothing else can change: fails the oldest command that still waits, as it would
    /// wait for ever. Whether there was one.
    pub fn on_stuck(&mut self, cluster: &mut Cluster, pools: &mut Pools) -> bool {
        let Some((&id, task)) = self.tasks.iter_mut().next() else {
            return false;
        };
        let mut context = Context::new(id, cluster, pools, &mut self.shared);
        task.give_up(&mut context, self.last_news);
        self.resume(id, cluster, pools);
        true
    }

    #[inline]
    pub fn next_wake(&self) -> Option<Time> {
        let Shared {
            drains, outages, ..
        } = &self.shared;
        let planned = earliest(self.streams.next_wake(), self.steps.next_wake());
        let of_commands = earliest(drains.next_wake(), outages.next_wake());
        earliest(planned, earliest(of_commands, self.alarms.next_time()))
    }

    /// A command that only a change could unblock sets no timer, so it leaves the timeline idle.
    #[inline]
    pub fn activity(&self) -> Activity {
        if self.next_wake().is_some() {
            Activity::Waiting
        } else {
            Activity::Idle
        }
    }

    /// Whether a step or an arrival is still to come, which may break a loop.
    pub fn has_plans(&self) -> bool {
        self.streams.next_wake().is_some() || self.steps.next_wake().is_some()
    }

    /// When a command last started or ended.
    pub fn last_change(&self) -> Time {
        self.shared.commands.last_change()
    }

    pub fn report(&self, cluster: &Cluster, summary: &mut Summary) {
        let shared = &self.shared;
        summary.commands = shared.commands.records().to_vec();
        for task in self.tasks.values() {
            task.report_unfinished(cluster, shared, summary);
        }
        for line in &self.script {
            summary.commands.push(log::never_started(line, cluster));
        }
        shared.upgrades.report(cluster, &shared.drains, summary);
        let longest = shared.drains.longest(cluster.now()).as_seconds();
        summary.metrics.drain_seconds = longest;
    }

    fn is_script_running(&self) -> bool {
        (self.script_task).is_some_and(|task| self.tasks.contains_key(&task))
    }

    #[inline(never)]
    fn start(&mut self, task: Task, cluster: &mut Cluster, pools: &mut Pools) -> TaskId {
        let id = TaskId(self.tasks_started);
        self.tasks_started += 1;
        self.tasks.insert(id, task);
        self.resume(id, cluster, pools);
        id
    }

    #[inline(never)]
    fn resume(&mut self, id: TaskId, cluster: &mut Cluster, pools: &mut Pools) {
        let Some(task) = self.tasks.get_mut(&id) else {
            return;
        };
        let wait = task.resume(&mut Context::new(id, cluster, pools, &mut self.shared));
        self.alarms.set(id, wait.and_then(|wait| wait.until));
        match wait {
            Some(Wait { watches: true, .. }) => _ = self.watchers.insert(id),
            Some(_) => {}
            None => _ = self.tasks.remove(&id),
        }
    }
}
