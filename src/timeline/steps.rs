//! The steps of the timeline: when each fires, and which nodes it picks.

use std::collections::{BTreeMap, VecDeque};
use std::sync::Arc;

use super::task::{Planned, Task};
use crate::cluster::{Cluster, NodeId};
use crate::model::command::Command;
use crate::model::scenario::{NodeChoice, Step};
use crate::time::{Alarms, RandomStream, Span, Time};

#[derive(Clone, Debug)]
pub struct Steps {
    /// Each step, with the name of its stream.
    all: Arc<[(Step, String)]>,
    random: Vec<RandomStream>,
    /// Steps of one instant fire in the order in which they were written.
    alarms: Alarms<usize>,
    end: Time,
    has_drawn_lots: bool,
}

impl Steps {
    pub fn new(steps: &[Step], end: Time) -> Steps {
        let mut seen = BTreeMap::<String, u32>::new();
        let named = steps.iter().map(|step| {
            let name = stream_name(step);
            let twins = seen.entry(name.clone()).or_default();
            *twins += 1;
            (step.clone(), format!("{name} {twins}"))
        });
        Steps {
            all: named.collect(),
            random: Vec::new(),
            alarms: Alarms::default(),
            end,
            has_drawn_lots: false,
        }
    }

    pub fn reseed(&mut self, seed: u64) {
        let names = self.all.iter().map(|(_, name)| name);
        self.random = names.map(|name| RandomStream::new(seed, name)).collect();
    }

    pub fn begin(&mut self) {
        for (index, (step, _)) in self.all.iter().enumerate() {
            self.has_drawn_lots |= step.at.fixed().is_none()
                || step.every.as_ref().is_some_and(|gap| gap.fixed().is_none());
            let at = Time::ZERO + step.at.sample(&mut self.random[index]);
            self.alarms.set(index, (at <= self.end).then_some(at));
        }
    }

    pub fn has_drawn_lots(&self) -> bool {
        self.has_drawn_lots
    }

    pub fn next_wake(&self) -> Option<Time> {
        self.alarms.next_time()
    }

    /// The commands of the next step that is due.
    #[inline]
    pub fn fire_due(&mut self, cluster: &mut Cluster) -> Option<Task> {
        let index = self.alarms.pop_due(cluster.now())?;
        Some(self.fire(index, cluster))
    }

    #[inline(never)]
    fn fire(&mut self, index: usize, cluster: &mut Cluster) -> Task {
        let ((step, _), random) = (&self.all[index], &mut self.random[index]);
        if let Some(every) = &step.every {
            let next = cluster.now() + every.sample(random).max(Span::micros(1));
            let last = step.until.map_or(self.end, |until| Time::ZERO + until);
            let is_in_time = next <= last.min(self.end);
            self.alarms.set(index, is_in_time.then_some(next));
        }
        let mut picked = Vec::new();
        if let Some(choice) = &step.nodes {
            picked = candidates(choice, cluster);
            self.has_drawn_lots |= pick(&mut picked, choice, random);
        }
        Task::of_step(plan(&step.commands, &picked), picked, step.may_fail)
    }
}

/// From what the step says and not from its place, which another step would shift.
fn stream_name(step: &Step) -> String {
    let texts: Vec<&str> = step.commands.iter().map(|one| &*one.text).collect();
    let at = step.at.fixed().map(|at| at.to_string()).unwrap_or_default();
    format!("step {at} {}", texts.join("; "))
}

fn candidates(choice: &NodeChoice, cluster: &mut Cluster) -> Vec<NodeId> {
    let Some(selector) = &choice.selector else {
        return cluster.node_ids().to_vec();
    };
    let nodes = cluster.nodes();
    let selected = nodes.filter(|(_, node)| selector.matches(node.labels()));
    let found: Vec<NodeId> = selected.map(|(id, _)| id).collect();
    if found.is_empty() {
        cluster.assume(format!(
            "A step found no node with the labels {selector}, and left the nodes alone"
        ));
    }
    found
}

/// Keeps as many nodes as the step picks. Whether chance had a say.
fn pick(nodes: &mut Vec<NodeId>, choice: &NodeChoice, random: &mut RandomStream) -> bool {
    let Some(share) = choice.pick else {
        return false;
    };
    let total = nodes.len();
    let count = total.min(share.of_rounded_up(total as u32) as usize);
    for place in 0..count {
        nodes.swap(place, place + random.below(total - place));
    }
    nodes.truncate(count);
    total > 1
}

/// The commands from the first with `$(node)` to the last run as one round for each picked node,
/// so that a drain and an uncordon take one node out at a time.
fn plan(commands: &[Command], picked: &[NodeId]) -> VecDeque<Planned> {
    let needs_node = |command: &Command| command.needs_node;
    let first = commands.iter().position(needs_node).unwrap_or(0);
    let after = commands
        .iter()
        .rposition(needs_node)
        .map_or(0, |last| last + 1);
    let mut planned = VecDeque::new();
    let mut add = |commands: &[Command], node| {
        let copies = commands.iter().cloned();
        planned.extend(copies.map(|command| Planned { command, node }));
    };
    add(&commands[..first], None);
    for &node in picked {
        add(&commands[first..after], Some(node));
    }
    add(&commands[after..], None);
    planned
}
