//! What-ifs: the real filters and scores, asked without the queue.

use std::ops::Range;

use fearless_simd::dispatch;

use super::Scheduler;
use super::cycle::{Attempt, Placer, Terms, Trial, Workspace, filter};
use super::lanes::{Bits, STRETCH_WIDTH, Section, stretch_of};
use super::snapshot::NodeOrder;
use crate::cluster::{ClassId, Cluster, NodeId, PodId};

/// A copy of the cluster, to be changed at will, with a scheduler that follows it.
#[derive(Clone, Debug)]
pub struct Sandbox {
    pub cluster: Cluster,
    pub(super) placer: Placer,
    closed: Closed,
}

/// The nodes that take no pod, whatever it tolerates.
#[derive(Clone, Debug, Default)]
struct Closed {
    nodes: Vec<NodeId>,
    by_position: Bits,
    /// The version of the order, and how many of `nodes`, that `by_position` reflects.
    marked: Option<(u64, usize)>,
}

impl Closed {
    fn by_position(&mut self, order: &NodeOrder) -> &Bits {
        let marked = match self.marked {
            Some((version, count)) if version == order.version => count,
            _ => {
                self.by_position.reset_padded(order.nodes().len());
                0
            }
        };
        let unmarked = self.nodes[marked..].iter();
        for position in unmarked.filter_map(|&node| order.position(node)) {
            self.by_position.set(position, true);
        }
        self.marked = Some((order.version, self.nodes.len()));
        &self.by_position
    }
}

/// For positions within one stretch.
fn feasible_in(
    attempt: &Attempt,
    workspace: &mut Workspace,
    range: Range<usize>,
    closed: &Bits,
) -> Section {
    dispatch!(attempt.level, simd => {
        let mut section = Section::of_range(simd, range.start / STRETCH_WIDTH, &range);
        section.keep(simd, !stretch_of(simd, &closed.0, section.stretch));
        filter(simd, attempt, &mut workspace.cache, std::slice::from_mut(&mut section));
        section
    })
}

impl Sandbox {
    pub(super) fn of(cluster: &Cluster, placer: &Placer) -> Sandbox {
        Sandbox {
            cluster: cluster.without_history(),
            placer: placer.clone(),
            closed: Closed::default(),
        }
    }

    /// Empties the log, so that a sandbox that is kept does not grow. Removed pods' ids go stale.
    pub fn clear_changes(&mut self) {
        let snapshot = &mut self.placer.snapshot;
        snapshot.finish_log(&mut self.cluster);
        snapshot.happenings.clear();
        snapshot.freed.clear();
        self.cluster.clear_changes();
    }

    /// Leaves a node out of `feasible_nodes`.
    pub fn close(&mut self, node: NodeId) {
        self.closed.nodes.push(node);
    }

    pub fn open_all(&mut self) {
        self.closed = Closed::default();
    }

    /// Every node that passes the pod's filters, in search order. A pod that has a node still takes
    /// room there.
    pub fn feasible_nodes(&mut self, pod: PodId) -> Vec<NodeId> {
        let mut nodes = Vec::new();
        self.first_fit(pod, |node| {
            nodes.push(node);
            false
        });
        nodes
    }

    /// The first of `feasible_nodes` that is `allowed`.
    pub fn first_fit(
        &mut self,
        pod: PodId,
        mut allowed: impl FnMut(NodeId) -> bool,
    ) -> Option<NodeId> {
        let (attempt, workspace) = self.placer.prepare(&mut self.cluster, pod);
        if attempt.plan.rejection.is_some() {
            return None;
        }
        let closed = self.closed.by_position(&attempt.snapshot.shape.order);
        let node_at = |position| attempt.snapshot.node_at(position);
        if let Some(mut named) = attempt.named_positions() {
            named.retain(|&mut position| {
                !closed.get(position) && attempt.admits(&mut Trial::new(&attempt, position))
            });
            return named.into_iter().map(node_at).find(|&node| allowed(node));
        }
        let (mut from, count) = (0, attempt.snapshot.node_count());
        while from < count {
            let range = from..attempt.round_up(from + 1).min(count);
            from = range.end;
            let feasible = feasible_in(&attempt, workspace, range, closed);
            if let Some(node) = feasible
                .positions()
                .map(node_at)
                .find(|&node| allowed(node))
            {
                return Some(node);
            }
        }
        None
    }

    /// Places a waiting pod as the scheduler would, but preempts nobody. `Err` says why it cannot.
    pub fn schedule(&mut self, pod: PodId) -> Result<NodeId, String> {
        // Any fixed spread of lots will do: a what-if has no seed.
        let lot = (self.cluster.pod(pod).serial as u32).wrapping_mul(0x9e37_79b9);
        let decision = self.placer.decide(
            &mut self.cluster,
            pod,
            Terms {
                lot,
                wants_message: true,
            },
        );
        let position =
            decision.map_err(|failure| failure.message.unwrap_or_default().to_string())?;
        Ok(self.placer.bind(&mut self.cluster, pod, position))
    }
}

impl Scheduler {
    pub fn sandbox(&self, cluster: &Cluster) -> Sandbox {
        Sandbox::of(cluster, &self.placer)
    }

    /// Whether the waiting pods of a class are never tried: they are gated, or another scheduler's.
    pub fn leaves_alone(&self, class: ClassId) -> bool {
        self.accepts.get(class) == Some(&Some(false))
    }

    /// Why a waiting pod fits nowhere as things stand; `None` if it would fit, or is never tried.
    pub fn pending_message(&mut self, cluster: &mut Cluster, pod: PodId) -> Option<String> {
        if self.leaves_alone(cluster.pod(pod).class) {
            return None;
        }
        let Workspace {
            start,
            has_drawn_lots,
            ..
        } = self.placer.workspace;
        let decision = self.placer.decide(
            cluster,
            pod,
            Terms {
                lot: 0,
                wants_message: true,
            },
        );
        // Asking must not change what the run does next.
        self.placer.workspace.start = start;
        self.placer.workspace.has_drawn_lots = has_drawn_lots;
        Some(decision.err()?.message?.to_string())
    }
}
