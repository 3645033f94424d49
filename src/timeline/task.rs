//! Commands that run one after another.

use std::collections::VecDeque;

use super::Shared;
use super::drain::DrainCommand;
use super::fleet::{Resizing, Retirement, Upgrading};
use super::log::{Entry, Output};
use super::verbs::{self, Deletion, RolloutWatch};
use crate::cluster::{Cluster, NodeId};
use crate::model::command::Command;
use crate::outcome::Summary;
use crate::pools::Pools;
use crate::time::{RandomStream, Time};

/// Counts the tasks started before it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct TaskId(pub u32);

/// Everything that a command can act on.
pub struct Context<'a> {
    pub task: TaskId,
    pub cluster: &'a mut Cluster,
    pub pools: &'a mut Pools,
    pub(super) shared: &'a mut Shared,
    pub output: Output,
}

impl<'a> Context<'a> {
    pub(super) fn new(
        task: TaskId,
        cluster: &'a mut Cluster,
        pools: &'a mut Pools,
        shared: &'a mut Shared,
    ) -> Context<'a> {
        Context {
            task,
            cluster,
            pools,
            shared,
            output: Output::default(),
        }
    }

    pub fn now(&self) -> Time {
        self.cluster.now()
    }

    /// A stream for one use now, which no other command shifts.
    pub fn random(&self, purpose: &str) -> RandomStream {
        RandomStream::new(self.shared.seed, &format!("{purpose} at {}", self.now()))
    }
}

/// When to look at a command again, besides whenever one of its drains ends.
#[derive(Clone, Copy, Debug, Default)]
pub struct Wait {
    pub until: Option<Time>,
    /// After every change to the cluster.
    pub watches: bool,
}

pub enum Progress {
    Over(Result<(), String>),
    Waiting(Wait),
}

impl Progress {
    pub fn until(until: Option<Time>) -> Progress {
        let watches = false;
        Progress::Waiting(Wait { until, watches })
    }

    pub fn watching(until: Option<Time>) -> Progress {
        let watches = true;
        Progress::Waiting(Wait { until, watches })
    }
}

/// A command that takes time.
#[derive(Clone, Debug)]
pub enum Lasting {
    Drain(DrainCommand),
    Delete(Deletion),
    RolloutStatus(RolloutWatch),
    Reclaim(Retirement),
    Resize(Resizing),
    Upgrade(Box<Upgrading>),
}

impl Lasting {
    fn resume(&mut self, context: &mut Context) -> Progress {
        match self {
            Lasting::Drain(command) => command.resume(context),
            Lasting::Delete(command) => command.resume(context),
            Lasting::RolloutStatus(command) => command.resume(context),
            Lasting::Reclaim(command) => command.resume(context),
            Lasting::Resize(command) => command.resume(context),
            Lasting::Upgrade(command) => command.resume(context),
        }
    }

    /// What holds it up, unless it is merely taking its time.
    fn obstacle(&self, cluster: &Cluster, shared: &Shared) -> Option<String> {
        match self {
            Lasting::Drain(command) => command.obstacle(cluster, &shared.drains),
            Lasting::Delete(command) => command.obstacle(cluster),
            Lasting::RolloutStatus(command) => Some(command.obstacle()),
            Lasting::Upgrade(command) => Some(command.obstacle(cluster, &shared.drains)),
            Lasting::Reclaim(_) | Lasting::Resize(_) => None,
        }
    }
}

/// A command whose turn has not come.
#[derive(Clone, Debug)]
pub struct Planned {
    pub command: Command,
    /// The picked node in whose round it runs.
    pub node: Option<NodeId>,
}

#[derive(Clone, Debug)]
struct Running {
    command: Lasting,
    node: Option<NodeId>,
    entry: Entry,
    output: Output,
}

#[derive(Clone, Debug, Default)]
pub struct Task {
    planned: VecDeque<Planned>,
    /// The nodes that its step picked.
    picked: Vec<NodeId>,
    may_fail: bool,
    /// Whether what every command prints is kept, and not only what `get` and `describe` do.
    is_script: bool,
    running: Option<Running>,
}

impl Task {
    pub fn of_step(planned: VecDeque<Planned>, picked: Vec<NodeId>, may_fail: bool) -> Task {
        Task {
            planned,
            picked,
            may_fail,
            ..Task::default()
        }
    }

    pub fn of_script(command: Command) -> Task {
        let node = None;
        Task {
            planned: [Planned { command, node }].into(),
            is_script: true,
            ..Task::default()
        }
    }

    /// Goes on as far as it can now. `None` once it is over.
    pub fn resume(&mut self, context: &mut Context) -> Option<Wait> {
        loop {
            let Some(mut running) = self.running.take() else {
                let next = self.planned.pop_front()?;
                self.start(next, context);
                continue;
            };
            context.output = std::mem::take(&mut running.output);
            match running.command.resume(context) {
                Progress::Over(result) => {
                    self.close(running.entry, running.node, result, context, context.now());
                }
                Progress::Waiting(wait) => {
                    running.output = std::mem::take(&mut context.output);
                    self.running = Some(running);
                    return Some(wait);
                }
            }
        }
    }

    /// Fails the running command, which nothing has brought closer to its end `since`.
    pub fn give_up(&mut self, context: &mut Context, since: Time) {
        let Some(mut running) = self.running.take() else {
            return;
        };
        context.output = running.output;
        let ended = since.max(running.entry.started);
        let obstacle = running.command.obstacle(context.cluster, context.shared);
        if let Lasting::Drain(command) = &mut running.command {
            command.abandon(context, ended);
        }
        let message = joined(obstacle, "It would wait for ever: nothing else can change.");
        self.close(running.entry, running.node, Err(message), context, ended);
    }

    /// Completes the record of the running command, for a run that ends now.
    pub(super) fn report_unfinished(
        &self,
        cluster: &Cluster,
        shared: &Shared,
        summary: &mut Summary,
    ) {
        let Some(running) = &self.running else {
            return;
        };
        let obstacle = running.command.obstacle(cluster, shared);
        let record = &mut summary.commands[running.entry.index];
        record.ended_seconds = cluster.now().as_seconds();
        record.may_fail |= obstacle.is_none();
        record.message = Some(joined(obstacle, "It had not finished when the run ended.").into());
        record.output = running.output.text();
    }

    fn start(&mut self, Planned { command, node }: Planned, context: &mut Context) {
        let picked = node.map(|node| context.cluster.node(node));
        if picked.is_some_and(|picked| !picked.is_present) {
            return;
        }
        let filled = match picked {
            Some(picked) if command.needs_node => Some(command.for_node(picked.name())),
            _ => None,
        };
        let (command, unreadable) = match filled {
            Some(Ok(filled)) => (filled, None),
            Some(Err(error)) => (command, Some(error)),
            None => (command, None),
        };
        let now = context.now();
        let entry = context
            .shared
            .commands
            .open(&command.text, self.may_fail, now);
        context.output = Output::new(self.is_script);
        let started = match unreadable {
            Some(error) => Err(error),
            None => verbs::start(&command.verb, &self.picked, context),
        };
        match started {
            Ok(Some(command)) => {
                self.running = Some(Running {
                    command,
                    node,
                    entry,
                    output: std::mem::take(&mut context.output),
                });
            }
            over => self.close(entry, node, over.map(drop), context, now),
        }
    }

    /// A failure ends the list of commands, but the next picked node still gets its round.
    fn close(
        &mut self,
        entry: Entry,
        node: Option<NodeId>,
        result: Result<(), String>,
        context: &mut Context,
        at: Time,
    ) {
        if result.is_err() {
            let is_skipped = |next: &mut Planned| node.is_none() || next.node == node;
            while self.planned.pop_front_if(is_skipped).is_some() {}
        }
        let log = &mut context.shared.commands;
        log.close(entry, result, &context.output, at);
    }
}

fn joined(obstacle: Option<String>, verdict: &str) -> String {
    match obstacle {
        Some(obstacle) => format!("{obstacle}\n{verdict}"),
        None => verdict.to_owned(),
    }
}
