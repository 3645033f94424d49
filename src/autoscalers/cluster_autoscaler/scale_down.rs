//! Scale-down: which nodes are candidates, and when the unneeded ones go.

use super::groups::Sizes;
use super::kept::Kept;
use super::mirror::{Mirror, affected_node};
use super::removal::{Ending, Removals};
use super::unneeded::Unneeded;
use super::utilization::{Utilization, pods_to_move};
use super::{Scan, is_halted};
use crate::autoscalers::repeats::Repeats;
use crate::cluster::{Change, Cluster, IdVec, NodeId};
use crate::model::keys;
use crate::model::rules::{Effect, Taint};
use crate::model::scenario::AutoscalerFlags;
use crate::outcome::KeptNode;
use crate::pools::{PoolId, Pools};
use crate::time::Time;

const CANDIDATE_TAINT: &str = "DeletionCandidateOfClusterAutoscaler";
const CANDIDATE_TAINTS_A_SCAN: usize = 10;

#[derive(Clone, Debug, Default)]
pub struct ScaleDown {
    pub unneeded: Unneeded,
    pub removals: Removals,
    pub nodes_removed: u64,
    /// `None` once the node or its pods have changed.
    utilizations: IdVec<NodeId, Option<Utilization>>,
    paused_until: Time,
}

/// The pool of a node, if that is autoscaled.
fn autoscaled_pool(pools: &Pools, node: NodeId) -> Option<PoolId> {
    let pool = pools.group_of(node)?.pool;
    pools.pool(pool).autoscale.map(|_| pool)
}

/// What keeps all the nodes of a pool that has `size` of them.
fn pool_is_kept(pools: &Pools, pool: PoolId, size: u32) -> Option<Kept> {
    let least = pools.pool(pool).autoscale?.min;
    let upgrading = pools.is_replacing(pool).then_some(Kept::BeingUpgraded);
    upgrading.or((size <= least).then_some(Kept::AtMinimum(least)))
}

impl ScaleDown {
    pub fn observe(&mut self, cluster: &Cluster, change: &Change) {
        if let Some(node) = affected_node(cluster, change) {
            *self.utilizations.entry(node) = None;
        }
    }

    pub fn note_change(&mut self) {
        self.unneeded.version += 1;
    }

    pub fn pause_until(&mut self, time: Time) {
        self.paused_until = self.paused_until.max(time);
    }

    pub fn advance_removals(
        &mut self,
        cluster: &mut Cluster,
        flags: &AutoscalerFlags,
        repeats: &mut Repeats,
    ) {
        let now = cluster.now();
        for (node, ending) in self.removals.advance(cluster, flags) {
            repeats.begin(now);
            if ending == Ending::Removed {
                self.nodes_removed += 1;
                continue;
            }
            self.pause_until(now + flags.scale_down_delay_after_failure);
            repeats.note(now, || {
                format!(
                    "Cluster Autoscaler tries to drain {}, and fails",
                    cluster.node(node).name()
                )
            });
        }
    }

    /// While `is_deferred`, nodes are found unneeded but none is removed.
    pub fn run(&mut self, scan: &mut Scan, mirror: &mut Mirror, is_deferred: bool) {
        let candidates = self.candidates(scan);
        self.unneeded
            .update(scan, mirror, &candidates, &self.removals);
        if !is_deferred {
            self.start_removals(scan);
        }
        self.update_candidate_taints(scan);
    }

    /// The size that a pool will have once the removals under way are done.
    fn size_to_be(&self, pools: &Pools, sizes: &Sizes, pool: PoolId) -> u32 {
        let going = self
            .removals
            .nodes()
            .filter(|&node| pools.is_in(node, pool));
        sizes
            .of_pool(pools, pool)
            .saturating_sub(going.count() as u32)
    }

    fn node_is_kept(
        &self,
        cluster: &Cluster,
        node: NodeId,
        utilization: Utilization,
    ) -> Option<Kept> {
        let annotations = &cluster.node(node).object.metadata.annotations;
        if !utilization.is_low() {
            Some(Kept::Busy(utilization))
        } else if self.removals.includes(node) {
            Some(Kept::BeingRemoved)
        } else {
            (annotations.value(keys::SCALE_DOWN_DISABLED) == Some("true"))
                .then_some(Kept::Annotated)
        }
    }

    fn candidates(&mut self, scan: &mut Scan) -> Vec<NodeId> {
        let (cluster, pools) = (&*scan.cluster, &*scan.pools);
        let (mut candidates, mut again) = (Vec::new(), Time::NEVER);
        for (pool, _) in pools.iter().filter(|(_, pool)| pool.autoscale.is_some()) {
            if pool_is_kept(pools, pool, scan.sizes.of_pool(pools, pool)).is_some() {
                continue;
            }
            for node in pools.nodes(cluster, pool) {
                let cached = self.utilizations.entry(node);
                let has_lapsed = cached
                    .take_if(|known| known.valid_until <= cluster.now())
                    .is_some();
                self.unneeded.version += u64::from(has_lapsed);
                let utilization =
                    *cached.get_or_insert_with(|| Utilization::of(cluster, scan.flags, node));
                again = again.min(utilization.valid_until);
                if self.node_is_kept(cluster, node, utilization).is_none() {
                    candidates.push(node);
                }
            }
        }
        scan.look_again_at(again);
        candidates
    }

    fn start_removals(&mut self, scan: &mut Scan) {
        let (now, flags, paused_until) = (scan.cluster.now(), scan.flags, self.paused_until);
        for (node, since) in self.unneeded.since.clone() {
            let is_ready = scan.cluster.node(node).object.is_ready();
            let patience = if is_ready {
                flags.scale_down_unneeded_time
            } else {
                flags.scale_down_unready_time
            };
            let due = (since + patience).max(paused_until);
            if due > now {
                scan.look_again_at(due);
                continue;
            }
            let may_shrink = |pool| {
                pool_is_kept(
                    scan.pools,
                    pool,
                    self.size_to_be(scan.pools, &scan.sizes, pool),
                )
                .is_none()
            };
            let is_empty = pods_to_move(scan.cluster, flags, node).is_empty();
            if self.removals.has_slot(flags, is_empty)
                && autoscaled_pool(scan.pools, node).is_some_and(may_shrink)
            {
                self.removals.start(scan.cluster, flags, node);
                self.unneeded.since.shift_remove(&node);
                self.pause_until(now + flags.scale_down_delay_after_delete);
            }
        }
    }

    /// A soft taint steers new pods away from the unneeded nodes.
    fn update_candidate_taints(&self, scan: &mut Scan) {
        let is_mark = |taint: &Taint| &*taint.key == CANDIDATE_TAINT;
        let is_unneeded = |node| self.unneeded.since.contains_key(&node);
        let wrong = scan.cluster.nodes().filter(|&(id, node)| {
            node.taints().iter().any(is_mark) != is_unneeded(id)
                && !self.removals.includes(id)
                && autoscaled_pool(scan.pools, id).is_some()
        });
        let wrong: Vec<_> = wrong
            .map(|(id, _)| id)
            .take(CANDIDATE_TAINTS_A_SCAN)
            .collect();
        for node in wrong {
            scan.cluster.edit_node(node, |object| {
                object.spec.taints.retain(|taint| !is_mark(taint));
                let mark = is_unneeded(node)
                    .then(|| Taint::new(CANDIDATE_TAINT, Effect::PreferNoSchedule));
                object.spec.taints.extend(mark);
            });
        }
    }

    /// Why each node of an autoscaled pool is still there.
    pub fn kept(&self, cluster: &Cluster, pools: &Pools, flags: &AutoscalerFlags) -> Vec<KeptNode> {
        let sizes = Sizes::count(cluster, pools);
        let off = (!flags.scale_down_enabled).then_some(Kept::ScaleDownOff);
        let of_all = off.or(is_halted(cluster, flags).then_some(Kept::ClusterUnhealthy));
        let kept = cluster.node_ids().iter().filter_map(|&node| {
            let pool = autoscaled_pool(pools, node)?;
            let why = of_all
                .clone()
                .or_else(|| pool_is_kept(pools, pool, sizes.of_pool(pools, pool)))
                .or_else(|| self.node_is_kept(cluster, node, Utilization::of(cluster, flags, node)))
                .unwrap_or_else(|| self.unneeded.why_kept(node));
            Some(why.describe(cluster, node))
        });
        kept.collect()
    }
}
