//! Which candidates are unneeded: no pod blocks, and all their pods fit on other nodes.

use std::collections::BTreeMap;

use super::Scan;
use super::blockers::{self, Allowances};
use super::kept::{Blocker, Kept};
use super::mirror::Mirror;
use super::rehearsal::Rehearsal;
use super::removal::Removals;
use super::utilization::pods_to_move;
use crate::cluster::{NodeId, OrderedMap, PodId};
use crate::model::scenario::AutoscalerFlags;
use crate::time::{Span, Time};

/// A candidate that could not go, and is left alone for a while.
#[derive(Clone, Debug)]
struct Refusal {
    why: Kept,
    recheck: Time,
    /// `Unneeded::version` when it was refused.
    version: u64,
}

#[derive(Clone, Debug, Default)]
pub struct Unneeded {
    /// Since when each has been so without a break. Empty nodes come first.
    pub since: OrderedMap<NodeId, Time>,
    refusals: BTreeMap<NodeId, Refusal>,
    /// Goes up whenever the cluster changes.
    pub version: u64,
}

/// What draining the nodes found unneeded so far in one scan would use up.
struct Plan<'a> {
    allowances: Allowances,
    /// `None` if every candidate is empty.
    rehearsal: Option<&'a mut Rehearsal>,
}

/// A rehearsal in which the pods of the nodes being drained already have their places.
fn rehearse<'a>(scan: &Scan, mirror: &'a mut Mirror, removals: &Removals) -> &'a mut Rehearsal {
    let rehearsal = mirror.refreshed(scan, removals);
    for pod in removals.pods_to_replace(scan.cluster) {
        let pod = rehearsal.stand_in(scan.cluster, pod);
        rehearsal.place(&pod, |_| true);
    }
    rehearsal
}

impl Plan<'_> {
    fn add(&mut self, scan: &Scan, node: NodeId, own: &[PodId]) -> Result<(), Kept> {
        if let Some(why) = blockers::find(scan.cluster, scan.flags, own, &mut self.allowances) {
            return Err(why);
        }
        if let Some(rehearsal) = &mut self.rehearsal {
            let source = rehearsal.counterpart(scan.cluster, node);
            // With those sent here from earlier candidates and from the nodes being drained.
            let pods = pods_to_move(rehearsal.cluster(), scan.flags, source);
            rehearsal.vacate(source, &pods).map_err(|pod| Kept::ByPod {
                name: pod.name,
                class: pod.class,
                blocker: Blocker::NoPlace,
            })?;
            rehearsal.close(scan.cluster, node);
        }
        self.allowances.spend(scan.cluster, own);
        Ok(())
    }
}

impl Unneeded {
    pub fn forget(&mut self) {
        self.since.clear();
    }

    pub fn why_kept(&self, node: NodeId) -> Kept {
        let refused = || Some(self.refusals.get(&node)?.why.clone());
        let waiting = self
            .since
            .get(&node)
            .map(|&since| Kept::UnneededSince(since));
        waiting.or_else(refused).unwrap_or(Kept::NotScanned)
    }

    /// Empty candidates are tried first, then those that were unneeded before, then the rest.
    pub fn update(
        &mut self,
        scan: &mut Scan,
        mirror: &mut Mirror,
        candidates: &[NodeId],
        removals: &Removals,
    ) {
        let now = scan.cluster.now();
        self.expire_refusals(scan);
        let earlier = std::mem::take(&mut self.since);
        let untried = candidates
            .iter()
            .filter(|node| !self.refusals.contains_key(node));
        let mut queue: Vec<_> = untried
            .map(|&node| (node, pods_to_move(scan.cluster, scan.flags, node)))
            .collect();
        queue.sort_by_cached_key(|(node, pods)| {
            (
                !pods.is_empty(),
                earlier.get_index_of(node).unwrap_or(usize::MAX),
            )
        });
        let has_pods = queue.iter().any(|(_, pods)| !pods.is_empty());
        let mut plan = Plan {
            allowances: Allowances::default(),
            rehearsal: has_pods.then(|| rehearse(scan, mirror, removals)),
        };
        let (limit, is_highest) = limit(scan.flags, earlier.len());
        for (node, pods) in queue {
            if self.since.len() >= limit {
                scan.look_again_at(if is_highest { Time::NEVER } else { now });
                break;
            }
            match plan.add(scan, node, &pods) {
                Ok(()) => {
                    self.since
                        .insert(node, earlier.get(&node).copied().unwrap_or(now));
                }
                Err(why) => {
                    let (recheck, version) = (now + recheck_period(scan), self.version);
                    self.refusals.insert(
                        node,
                        Refusal {
                            why,
                            recheck,
                            version,
                        },
                    );
                }
            }
        }
        for refusal in candidates.iter().filter_map(|node| self.refusals.get(node)) {
            let may_differ_from = if refusal.version == self.version {
                refusal.why.lapses_at()
            } else {
                now
            };
            scan.look_again_at(may_differ_from.max(refusal.recheck));
        }
    }

    /// Rechecks that were slept through would have failed again, and so put off the next one.
    fn expire_refusals(&mut self, scan: &Scan) {
        let (now, period) = (scan.cluster.now(), recheck_period(scan));
        self.refusals.retain(|&node, refusal| {
            if refusal.recheck < now {
                let missed = Time::ZERO + (now - refusal.recheck);
                refusal.recheck = refusal.recheck + missed.ceil_to(period).since_start();
            }
            refusal.recheck > now && scan.cluster.node(node).is_present
        });
    }
}

/// How many unneeded nodes a scan looks for, and whether that is the most that it ever will: a few
/// more than last time, and no more than could be removed while they wait.
fn limit(flags: &AutoscalerFlags, earlier: usize) -> (usize, bool) {
    let at_once = flags.max_scale_down_parallelism as usize;
    let scans = flags.scale_down_unneeded_time.as_micros() / flags.scan_interval.as_micros();
    let highest = at_once.saturating_mul(scans.max(1) as usize + 1);
    let next = earlier + 2 * at_once;
    (next.min(highest), next >= highest)
}

/// A whole number of scans.
fn recheck_period(scan: &Scan) -> Span {
    let (timeout, interval) = (
        scan.flags.unremovable_node_recheck_timeout,
        scan.flags.scan_interval,
    );
    (Time::ZERO + timeout)
        .ceil_to(interval)
        .since_start()
        .max(interval)
}
