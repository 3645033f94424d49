//! `kubectl drain`: cordons all its nodes, then drains one after another.

use std::collections::VecDeque;

use super::blockage::Blockage;
use super::filter::Sorted;
use super::{DrainId, Drains, NodeDrain, Rules};
use crate::cluster::{Cluster, NodeId, OrderedSet};
use crate::model::command::Drain;
use crate::time::{Span, Time};
use crate::timeline::log::Output;
use crate::timeline::task::{Context, Progress};

#[derive(Clone, Debug)]
pub struct DrainCommand {
    flags: Box<Drain>,
    started: Time,
    waiting: VecDeque<NodeId>,
    current: Option<DrainId>,
    /// What was said of each node that failed.
    errors: Vec<(NodeId, String)>,
}

impl DrainCommand {
    /// For nodes that are cordoned already.
    pub fn new(nodes: Vec<NodeId>, flags: &Drain, now: Time) -> DrainCommand {
        DrainCommand {
            flags: Box::new(flags.clone()),
            started: now,
            waiting: nodes.into(),
            current: None,
            errors: Vec::new(),
        }
    }

    pub fn resume(&mut self, context: &mut Context) -> Progress {
        let now = context.now();
        loop {
            if let Some(id) = self.current {
                if !context.shared.drains.get(id).is_over() {
                    return Progress::until(None);
                }
                let drain = context.shared.drains.take(id, now);
                self.conclude(drain, context);
            }
            let Some(node) = self.waiting.pop_front() else {
                break;
            };
            self.current = self.begin(node, context);
        }
        context.shared.drains.note_length(now - self.started);
        Progress::Over(verdict(context.cluster, &self.errors).map_or(Ok(()), Err))
    }

    /// Its errors so far, and those that it would end with if it were stopped now.
    pub fn obstacle(&self, cluster: &Cluster, drains: &Drains) -> Option<String> {
        let drain = drains.get(self.current?);
        let blockages = [drain.failures.clone(), drain.obstacles(cluster)].concat();
        let mut errors = self.errors.clone();
        let failure = failure_of(cluster, drain.node(), &blockages);
        errors.extend(failure.map(|failure| (drain.node(), failure)));
        verdict(cluster, &errors)
    }

    pub fn abandon(&mut self, context: &mut Context, at: Time) {
        let Some(id) = self.current.take() else {
            return;
        };
        let shared = &mut context.shared;
        let drain = shared.drains.take(id, at);
        shared.drains.note_length(at - self.started);
        context.output.append(&drain.output);
    }

    fn begin(&mut self, node: NodeId, context: &mut Context) -> Option<DrainId> {
        let cluster = &mut *context.cluster;
        let sorted = Sorted::of(cluster, node, &self.flags);
        let refusals = sorted.errors(cluster);
        if !refusals.is_empty() {
            let error = unable_to_drain(cluster, node, &refusals);
            self.errors.push((node, error));
            return None;
        }
        if context.output.is_kept()
            && let Some(warning) = sorted.warning(cluster)
        {
            context.output.line(warning);
        }
        let seconds = self.flags.grace_seconds.filter(|&seconds| seconds >= 0);
        let rules = Rules {
            evicts: !self.flags.disable_eviction,
            persists: false,
            grace: seconds.map(Span::seconds),
            timeout: self.flags.timeout.filter(|&timeout| timeout > Span::ZERO),
        };
        let output = Output::new(context.output.is_kept());
        let drain = NodeDrain::new(cluster, node, &sorted.evicted, rules, output);
        Some(context.shared.drains.start(context.task, drain, cluster))
    }

    fn conclude(&mut self, drain: NodeDrain, context: &mut Context) {
        context.output.append(&drain.output);
        match failure_of(context.cluster, drain.node(), &drain.failures) {
            Some(error) => self.errors.push((drain.node(), error)),
            None => {
                let name = context.cluster.node(drain.node()).name();
                context.output.line(format_args!("node/{name} drained"));
            }
        }
    }
}

/// Each node's failure, and then the list of those nodes.
fn verdict(cluster: &Cluster, errors: &[(NodeId, String)]) -> Option<String> {
    let mut lines: Vec<String> = errors.iter().map(|(_, error)| error.clone()).collect();
    lines.push("There are pending nodes to be drained:".into());
    let names = errors.iter().map(|(node, _)| cluster.node(*node).name());
    lines.extend(names.map(|name| format!(" {name}")));
    (!errors.is_empty()).then(|| lines.join("\n"))
}

fn unable_to_drain(cluster: &Cluster, node: NodeId, errors: &[String]) -> String {
    let name = cluster.node(node).name();
    let errors = match errors {
        [only] => only.clone(),
        _ => format!("[{}]", errors.join(", ")),
    };
    format!("error: unable to drain node \"{name}\" due to error: {errors}, continuing command...")
}

/// kubectl's message, then a line with the cause for each kind of pod.
fn failure_of(cluster: &Cluster, node: NodeId, blockages: &[Blockage]) -> Option<String> {
    if blockages.is_empty() {
        return None;
    }
    let errors: Vec<String> = blockages.iter().map(|one| one.error.clone()).collect();
    let mut message = unable_to_drain(cluster, node, &errors);
    let mut explained = OrderedSet::default();
    for blockage in blockages {
        if let Some(cause) = &blockage.cause
            && explained.insert(blockage.class)
        {
            message.push('\n');
            message.push_str(cause);
        }
    }
    Some(message)
}
