//! `kubectl drain`: cordons all its nodes, then drains one after another.

use std::collections::VecDeque;

use super::filter::Sorted;
use super::{Blockage, DrainId, Drains, NodeDrain, Rules};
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
    errors: Vec<String>,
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
        Progress::Over(if self.errors.is_empty() {
            Ok(())
        } else {
            Err(self.errors.join("\n"))
        })
    }

    /// Its errors so far, and those that it would end with if it were stopped now.
    pub fn obstacle(&self, cluster: &Cluster, drains: &Drains) -> Option<String> {
        let drain = drains.get(self.current?);
        let blockages = [drain.failures.clone(), drain.obstacles(cluster)].concat();
        let mut errors = self.errors.clone();
        errors.extend(failure_of(cluster, drain.node(), &blockages));
        (!errors.is_empty()).then(|| errors.join("\n"))
    }

    pub fn abandon(&mut self, context: &mut Context, at: Time) {
        let Some(id) = self.current.take() else {
            return;
        };
        let shared = &mut context.shared;
        let drain = shared.drains.take(id, at);
        shared.drains.note_length(at - self.started);
        context.output.append(&drain.output);
        shared.blockages.extend_from_slice(&drain.failures);
        shared.blockages.extend(drain.obstacles(context.cluster));
    }

    fn begin(&mut self, node: NodeId, context: &mut Context) -> Option<DrainId> {
        let cluster = &mut *context.cluster;
        let sorted = Sorted::of(cluster, node, &self.flags);
        let refusals = sorted.errors(cluster);
        if !refusals.is_empty() {
            self.errors.push(unable_to_drain(cluster, node, &refusals));
            let blockages = sorted.blockages(cluster, node);
            context.shared.blockages.extend(blockages);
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
            Some(error) => self.errors.push(error),
            None => {
                let name = context.cluster.node(drain.node()).name();
                context.output.line(format_args!("node/{name} drained"));
            }
        }
        context.shared.blockages.extend(drain.failures);
    }
}

fn unable_to_drain(cluster: &Cluster, node: NodeId, errors: &[String]) -> String {
    let name = cluster.node(node).name();
    let errors = match errors {
        [only] => only.clone(),
        _ => format!("[{}]", errors.join(", ")),
    };
    format!("error: unable to drain node \"{name}\" due to error: {errors}, continuing command...")
}

/// kubectl's message, then a line with the cause for each workload.
fn failure_of(cluster: &Cluster, node: NodeId, blockages: &[Blockage]) -> Option<String> {
    if blockages.is_empty() {
        return None;
    }
    let errors: Vec<String> = blockages.iter().map(|one| one.error.to_string()).collect();
    let mut message = unable_to_drain(cluster, node, &errors);
    let mut explained = OrderedSet::default();
    for blockage in blockages {
        if let Some(cause) = &blockage.cause
            && explained.insert(&blockage.workload)
        {
            message.push('\n');
            message.push_str(cause);
        }
    }
    Some(message)
}
