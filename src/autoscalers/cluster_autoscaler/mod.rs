//! Cluster Autoscaler: its main loop, on the pools that have `autoscale`.
//!
//! Each zone of a pool is a node group. A scan runs on a multiple of the scan interval, if the
//! cluster has changed since the last one or one of that scan's timers has run out.

mod blockers;
mod estimator;
mod expander;
mod groups;
mod kept;
mod mirror;
mod rehearsal;
mod removal;
mod scale_down;
mod scale_up;
mod unneeded;
mod utilization;

use std::sync::Arc;

use super::repeats::Repeats;
use crate::cluster::{Change, Cluster, PodState};
use crate::model::scenario::{AutoscalerFlags, Scenario};
use crate::outcome::AutoscalerReport;
use crate::pools::Pools;
use crate::scheduler::Scheduler;
use crate::time::Time;
use groups::Sizes;
use mirror::Mirror;
use scale_down::ScaleDown;
use scale_up::{Growth, ScaleUp};

#[derive(Clone, Debug)]
pub struct ClusterAutoscaler {
    flags: Arc<AutoscalerFlags>,
    up: ScaleUp,
    down: ScaleDown,
    mirror: Mirror,
    next_scan: Time,
    pub repeats: Repeats,
}

/// What one scan works with.
struct Scan<'a> {
    cluster: &'a mut Cluster,
    scheduler: &'a Scheduler,
    pools: &'a mut Pools,
    flags: &'a AutoscalerFlags,
    sizes: Sizes,
    /// When to scan again, even if nothing changes.
    again: Time,
}

impl Scan<'_> {
    fn look_again_at(&mut self, time: Time) {
        self.again = self.again.min(time);
    }
}

/// The autoscaler does nothing while too much of the cluster is unready.
fn is_halted(cluster: &Cluster, flags: &AutoscalerFlags) -> bool {
    let unready = cluster
        .nodes()
        .filter(|(_, node)| !node.object.is_ready())
        .count();
    let most = flags.max_total_unready_percentage / 100.0 * cluster.node_ids().len() as f64;
    unready > flags.ok_total_unready_count as usize && unready as f64 > most
}

impl ClusterAutoscaler {
    /// `None` if no pool is autoscaled.
    pub fn new(scenario: &Scenario, pools: &Pools) -> Option<ClusterAutoscaler> {
        pools.iter().find_map(|(_, pool)| pool.autoscale)?;
        let flags = scenario.spec.autoscaler.clone();
        Some(ClusterAutoscaler {
            next_scan: Time::ZERO + flags.scan_interval,
            flags: Arc::new(flags),
            up: ScaleUp::new(scenario.spec.seed),
            down: ScaleDown::default(),
            mirror: Mirror::default(),
            repeats: Repeats::default(),
        })
    }

    pub fn reseed(&mut self, seed: u64) {
        self.up.reseed(seed);
    }

    pub fn observe(&mut self, cluster: &Cluster, changes: &[Change]) {
        for change in changes {
            self.mirror.observe(cluster, change);
            match *change {
                Change::Pod(change) if change.step(PodState::is_waiting) > 0 => {
                    self.up.note_waiting(cluster, change.pod)
                }
                _ => self.down.observe(cluster, change),
            }
        }
        self.down.note_change();
        self.next_scan = self
            .next_scan
            .min(cluster.now().next_multiple(self.flags.scan_interval));
    }

    pub fn due(&self) -> Time {
        self.next_scan.min(self.down.removals.due())
    }

    pub fn act(&mut self, cluster: &mut Cluster, scheduler: &Scheduler, pools: &mut Pools) {
        let now = cluster.now();
        if self.down.removals.due() <= now {
            return self
                .down
                .advance_removals(cluster, &self.flags, &mut self.repeats);
        }
        let flags = Arc::clone(&self.flags);
        let mut scan = Scan {
            sizes: Sizes::count(cluster, pools),
            again: Time::NEVER,
            flags: &flags,
            cluster,
            scheduler,
            pools,
        };
        self.scan(&mut scan);
        let interval = flags.scan_interval;
        self.next_scan = scan.again.ceil_to(interval).max(now + interval);
    }

    fn scan(&mut self, scan: &mut Scan) {
        let now = scan.cluster.now();
        if is_halted(scan.cluster, scan.flags) {
            return self.down.unneeded.forget();
        }
        let growth = self.up.run(scan, &mut self.mirror, &self.down.removals);
        if growth == Growth::Ordered {
            self.down
                .pause_until(now + scan.flags.scale_down_delay_after_add);
            if self.repeats.began.is_some() {
                self.repeats.note(now, || {
                    "Cluster Autoscaler removes nodes and then adds them again".into()
                });
            }
            scan.look_again_at(now);
        } else if scan.flags.scale_down_enabled {
            self.down
                .run(scan, &mut self.mirror, growth == Growth::Deferred);
        }
    }

    pub fn report(&self, cluster: &Cluster, pools: &Pools) -> AutoscalerReport {
        AutoscalerReport {
            nodes_added: self.up.nodes_added,
            nodes_removed: self.down.nodes_removed,
            kept: self.down.kept(cluster, pools, &self.flags),
        }
    }
}
