//! What-ifs: the real filters and scores, asked without the queue.

use fearless_simd::dispatch;

use super::Scheduler;
use super::cycle::{Placer, Terms, Trial, Workspace, filter};
use super::lanes::{STRETCH_WIDTH, Section};
use crate::cluster::{ClassId, Cluster, NodeId, PodId};

/// A copy of the cluster, to be changed at will, with a scheduler that follows it.
#[derive(Clone, Debug)]
pub struct Sandbox {
    pub cluster: Cluster,
    pub(super) placer: Placer,
}

impl Placer {
    /// The first node in search order that takes the pod and that `stop` accepts. A pod that has a
    /// node still takes room there.
    fn find_feasible(
        &mut self,
        cluster: &mut Cluster,
        pod: PodId,
        stop: &mut dyn FnMut(NodeId) -> bool,
    ) -> Option<NodeId> {
        let (attempt, workspace) = self.prepare(cluster, pod);
        let (count, node_at) = (attempt.snapshot.node_count(), |position| {
            attempt.snapshot.node_at(position)
        });
        if attempt.plan.rejection.is_some() {
            return None;
        }
        if let Some(named) = attempt.named_positions() {
            let feasible = named
                .into_iter()
                .filter(|&position| attempt.admits(&mut Trial::new(&attempt, position)));
            return feasible.map(node_at).find(|&node| stop(node));
        }
        let mut from = 0;
        while from < count {
            let range = from..attempt.round_up(from + 1).min(count);
            let [feasible] = dispatch!(attempt.level, simd => {
                let mut sections = [Section::of_range(simd, from / STRETCH_WIDTH, &range)];
                filter(simd, &attempt, &mut workspace.cache, &mut sections);
                sections
            });
            if let Some(node) = feasible.positions().map(node_at).find(|&node| stop(node)) {
                return Some(node);
            }
            from = range.end;
        }
        None
    }
}

impl Sandbox {
    pub(super) fn of(cluster: &Cluster, placer: &Placer) -> Sandbox {
        Sandbox {
            cluster: cluster.without_history(),
            placer: placer.clone(),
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

    /// Every node that passes the pod's filters, in search order.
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
        self.placer
            .find_feasible(&mut self.cluster, pod, &mut allowed)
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
