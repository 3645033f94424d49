//! The data behind the report's map of the cluster. `map.js` reads it.
//!
//! Times are whole milliseconds, rounded up, so that the map at T shows what `get --at T` does.

use indexmap::IndexSet;
use rustc_hash::{FxBuildHasher, FxHashMap};
use serde::Serialize;

use super::story::{Story, mark_of, zone_label};
use crate::model::Text;
use crate::outcome::{Ending, History, NodeCondition, PodRecord, Subject};
use crate::report::words;
use crate::time::Time;

const PODS_MAX: usize = 330_000;
const NAMED_PODS_MAX: usize = 60_000;
const NODES_MAX: usize = 12_000;
const MARKS_MAX: usize = 300;
const REASONS_MAX: usize = 2000;
const WORKLOAD_NAME_LENGTH_MAX: usize = 80;

#[derive(Serialize)]
struct Map<'a> {
    end: i64,
    /// Where the slider starts.
    start: i64,
    note: Option<String>,
    zones: Vec<Zone<'a>>,
    /// Name and colour.
    workloads: Vec<(String, String)>,
    leading: &'a [usize],
    /// Start, colour and command.
    marks: Vec<(i64, String, String)>,
    reasons: IndexSet<&'a str, FxBuildHasher>,
    pods: Pods<'a>,
}

#[derive(Serialize)]
struct Zone<'a> {
    name: String,
    nodes: Vec<Node<'a>>,
}

/// Its number, its name and its conditions: from when, the status unless it is gone, and taints.
#[derive(Serialize)]
struct Node<'a>(usize, &'a str, Vec<(i64, Option<&'static str>, &'a [Text])>);

/// A column for each fact. Times count from the creation, and that from the pod before's. A 0
/// stands for none or never, so the other numbers that can be absent are one more than they mean.
#[derive(Default, Serialize)]
struct Pods<'a> {
    /// Empty if there are too many.
    names: Vec<&'a str>,
    workload: Vec<u32>,
    node: Vec<u32>,
    created: Vec<i64>,
    scheduled: Vec<i64>,
    ready: Vec<i64>,
    terminating: Vec<i64>,
    ended: Vec<i64>,
    /// For each pod that was not bound at once, in order: why it waited.
    reason: Vec<usize>,
}

fn millis(time: Time) -> i64 {
    time.since_start().as_micros().unsigned_abs().div_ceil(1000) as i64
}

/// Which nodes and pods are shown, when not all fit.
#[derive(Clone, Copy)]
struct Sampling {
    every: usize,
    /// Whole nodes are kept if there are enough, so that each shows all its pods.
    by_node: bool,
}

impl Sampling {
    fn keeps(self, number: usize) -> bool {
        // Nodes take turns between zones, which a plain stride could fall in step with.
        let scrambled = (number as u64).wrapping_mul(0x9E37_79B9_7F4A_7C15);
        scrambled <= u64::MAX / self.every as u64
    }

    fn keeps_node(self, node: usize) -> bool {
        !self.by_node || self.keeps(node)
    }

    fn keeps_pod(self, index: usize, pod: &PodRecord) -> bool {
        self.keeps(
            pod.node
                .filter(|_| self.by_node)
                .map_or(index, |node| node as usize),
        )
    }

    fn note(self) -> Option<String> {
        let what = if self.by_node { "node" } else { "pod" };
        (self.every > 1).then(|| {
            format!(
                "To stay small, the map shows and counts about one {what} in {}. pods.csv has all.",
                self.every
            )
        })
    }
}

/// JSON that is safe inside a script element.
pub fn data(story: &Story, ending: &Ending, bytes_max: usize) -> String {
    let (pods, nodes) = (story.history.pods.len(), story.history.nodes.len());
    let mut every = pods
        .div_ceil(PODS_MAX)
        .max(nodes.div_ceil(NODES_MAX))
        .max(1);
    loop {
        let sampling = Sampling {
            every,
            by_node: nodes >= 20 * every,
        };
        let map = map(story, ending, sampling);
        let json = serde_json::to_string(&map).expect("the map has only text and numbers");
        if json.len() <= bytes_max || every > pods.max(nodes) {
            return json.replace('<', "\\u003c");
        }
        every *= json.len().div_ceil(bytes_max);
    }
}

fn map<'a>(story: &'a Story, ending: &'a Ending, sampling: Sampling) -> Map<'a> {
    let history = story.history;
    let workload = |(index, &rank)| {
        let name = words::clipped(&story.workload_name(index), WORKLOAD_NAME_LENGTH_MAX);
        (name, story.colour(rank).to_string())
    };
    let marks = story.summary.commands.iter().filter_map(|command| {
        let start = (command.started_seconds * 1000.0).ceil() as i64;
        Some((
            start,
            mark_of(command)?.kind.colour().to_string(),
            words::clipped(&command.command, 120),
        ))
    });
    let mut reasons = IndexSet::default();
    Map {
        end: millis(history.end),
        start: millis(story.moment),
        note: sampling.note(),
        zones: zones(story, sampling),
        workloads: story
            .colour_ranks
            .iter()
            .enumerate()
            .map(workload)
            .collect(),
        leading: &story.leading,
        marks: marks
            .step_by(story.marks.len().div_ceil(MARKS_MAX).max(1))
            .collect(),
        pods: pods(history, ending, sampling, &mut reasons),
        reasons,
    }
}

fn zones<'a>(story: &Story<'a>, sampling: Sampling) -> Vec<Zone<'a>> {
    let records = &story.history.nodes;
    let change = |(time, condition): &'a (Time, Option<NodeCondition>)| match condition {
        Some(condition) => (
            millis(*time),
            Some(condition.status()),
            &condition.taints[..],
        ),
        None => (millis(*time), None, &[][..]),
    };
    let node = |index: usize| {
        let record = &records[index];
        Node(
            index,
            &record.name,
            record.conditions.iter().map(change).collect(),
        )
    };
    let zones = story.zones(|node| sampling.keeps_node(node)).into_iter();
    let zone = |(zone, nodes): (_, Vec<_>)| Zone {
        name: zone_label(zone),
        nodes: nodes.into_iter().map(node).collect(),
    };
    zones.map(zone).collect()
}

/// Why pods waited.
struct Causes<'a> {
    of_pod: FxHashMap<u32, &'a str>,
    /// For a pod without an event of its own.
    of_workload: FxHashMap<u32, &'a str>,
}

impl<'a> Causes<'a> {
    fn new(history: &'a History, ending: &'a Ending) -> Causes<'a> {
        let (mut of_pod, mut of_workload) = (FxHashMap::default(), FxHashMap::default());
        let at_end: FxHashMap<_, _> = ending
            .pending
            .iter()
            .map(|group| (&group.workload, &group.message))
            .collect();
        for (record, index) in history.workloads.iter().zip(0..) {
            let message = record
                .key
                .as_ref()
                .and_then(|key| at_end.get(key)?.as_deref());
            of_workload.extend(message.map(|message| (index, message)));
        }
        for event in history
            .events
            .iter()
            .filter(|event| event.reason == "FailedScheduling")
        {
            if let (Subject::Pod(pod), Some(message)) = (&event.subject, &event.message) {
                of_pod.insert(*pod, &**message);
                of_workload
                    .entry(history.pods[*pod as usize].workload)
                    .or_insert(&**message);
            }
        }
        Causes {
            of_pod,
            of_workload,
        }
    }

    fn of(&self, index: usize, pod: &PodRecord) -> Option<&'a str> {
        let own = self.of_pod.get(&(index as u32));
        own.or_else(|| self.of_workload.get(&pod.workload)).copied()
    }
}

fn pods<'a>(
    history: &'a History,
    ending: &'a Ending,
    sampling: Sampling,
    reasons: &mut IndexSet<&'a str, FxBuildHasher>,
) -> Pods<'a> {
    let causes = Causes::new(history, ending);
    let are_named = history.pods.len() <= NAMED_PODS_MAX;
    let (mut columns, mut last_created) = (Pods::default(), 0);
    let all = history.pods.iter().enumerate();
    for (index, pod) in all.filter(|(index, pod)| sampling.keeps_pod(*index, pod)) {
        let created = millis(pod.created);
        let age = |time: Time| {
            if time == Time::NEVER {
                0
            } else {
                millis(time) - created + 1
            }
        };
        columns
            .names
            .extend(are_named.then(|| history.pod_name(pod)));
        columns.workload.push(pod.workload);
        columns.node.push(pod.node.map_or(0, |node| node + 1));
        columns
            .created
            .push(created - std::mem::replace(&mut last_created, created));
        columns.scheduled.push(age(pod.scheduled));
        columns.ready.push(age(pod.ready));
        columns.terminating.push(age(pod.terminating));
        columns.ended.push(age(pod.ended));
        if age(pod.scheduled) != 1 {
            let cause = causes.of(index, pod);
            let cause =
                cause.filter(|cause| reasons.len() < REASONS_MAX || reasons.contains(cause));
            columns
                .reason
                .push(cause.map_or(0, |cause| reasons.insert_full(cause).0 + 1));
        }
    }
    columns
}
