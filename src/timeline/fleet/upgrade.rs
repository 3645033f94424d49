//! `upgrade`: replaces every node of a pool, under its budgets.
//!
//! The work runs in lanes, each of which takes one old node after another.

use std::collections::VecDeque;

use super::resize::{members_by_group, retire};
use super::retirement::{Forced, overdue, remove};
use super::style::{Order, Style};
use super::{Retirement, find_pool};
use crate::cluster::{Cluster, NodeId};
use crate::model::command::Upgrade;
use crate::pools::{NodeGroup, PoolId};
use crate::time::{Time, earliest};
use crate::timeline::drain::{DrainId, Drains, set_cordon};
use crate::timeline::task::{Context, Progress};

#[derive(Clone, Copy, Debug)]
enum Stage {
    Free,
    Surging { old: NodeId, until: Time },
    Draining { drain: DrainId, deadline: Time },
    Lingering { old: NodeId, until: Time },
    Refilling { until: Time },
}

#[derive(Clone, Copy, Debug)]
struct Lane {
    /// Whether a replacement comes before the drain or after it.
    surges: bool,
    stage: Stage,
}

impl Stage {
    /// When it is over at the latest.
    fn end(self) -> Option<Time> {
        match self {
            Stage::Free => None,
            Stage::Draining { deadline, .. } => Some(deadline),
            Stage::Surging { until, .. }
            | Stage::Lingering { until, .. }
            | Stage::Refilling { until } => Some(until),
        }
    }
}

impl Lane {
    /// Only a drain can end early.
    fn may_move(self, now: Time) -> bool {
        matches!(self.stage, Stage::Draining { .. }) || self.stage.end() <= Some(now)
    }
}

#[derive(Clone, Debug)]
enum Phase {
    AwaitingSpares,
    Replacing,
    Shrinking(Retirement),
}

#[derive(Clone, Debug)]
pub struct Upgrading {
    pool: PoolId,
    style: Style,
    phase: Phase,
    /// The old nodes that no lane has taken.
    waiting: VecDeque<NodeId>,
    /// The group of the node last taken.
    group: Option<NodeGroup>,
    lanes: Vec<Lane>,
    spares: Vec<NodeId>,
    forced: Forced,
    nodes_total: usize,
    nodes_replaced: u64,
    /// Its place in the log of upgrades.
    entry: usize,
}

impl Upgrading {
    pub fn start(context: &mut Context, upgrade: &Upgrade) -> Result<Upgrading, String> {
        let pool = find_pool(context.pools, &upgrade.pool)?;
        if context.pools.is_replacing(pool) {
            let name = &upgrade.pool;
            return Err(format!("error: pool \"{name}\" is being upgraded already"));
        }
        let mut old: Vec<NodeId> = context.pools.nodes(context.cluster, pool).collect();
        let mut groups: Vec<NodeGroup> = (old.iter())
            .filter_map(|&node| context.pools.group_of(node))
            .collect();
        groups.sort_unstable();
        groups.dedup();
        let style = Style::of(upgrade, old.len() as u32, groups.len() as u32)?;
        match style.order {
            Order::OldestFirst => {}
            Order::ZoneByZone => old.sort_by_key(|&node| context.pools.group_of(node)),
            Order::Random => context.random("upgrade").shuffle(&mut old),
        }
        let zones = groups.iter().cycle();
        let spares = zones.take(style.spares.unwrap_or(0) as usize);
        let spares = spares.map(|&group| context.pools.order(context.cluster, group));
        let spares = spares.collect();
        context.pools.begin_replacing(pool);
        let log = &mut context.shared.upgrades;
        Ok(Upgrading {
            entry: log.open(context.task, &upgrade.pool, context.cluster),
            pool,
            style,
            phase: Phase::AwaitingSpares,
            lanes: lanes(&style, old.len()),
            nodes_total: old.len(),
            waiting: old.into(),
            group: None,
            spares,
            forced: Forced::default(),
            nodes_replaced: 0,
        })
    }

    pub fn resume(&mut self, context: &mut Context) -> Progress {
        let progress = match self.go_on(context) {
            Ok(Progress::Over(result)) => Progress::Over(result.and(self.forced.result())),
            Ok(waiting) => waiting,
            Err(error) => {
                self.stop(context);
                Progress::Over(Err(error))
            }
        };
        let log = &mut context.shared.upgrades;
        log.count(self.entry, self.nodes_replaced, self.forced.pods);
        if let Progress::Over(_) = progress {
            log.close(self.entry, context.cluster.now());
            context.pools.end_replacing(self.pool);
        }
        progress
    }

    pub fn obstacle(&self, cluster: &Cluster, drains: &Drains) -> String {
        let (done, total) = (self.nodes_replaced, self.nodes_total);
        let count = format!("error: {done} of {total} nodes have been replaced");
        let mut draining = self.lanes.iter().filter_map(|lane| match lane.stage {
            Stage::Draining { drain, .. } => Some(drains.get(drain)),
            _ => None,
        });
        match draining.find_map(|drain| drain.obstacles(cluster).into_iter().next()) {
            Some(blockage) => format!("{count}\n{}", blockage.message()),
            None => count,
        }
    }

    fn go_on(&mut self, context: &mut Context) -> Result<Progress, String> {
        loop {
            self.phase = match &mut self.phase {
                Phase::AwaitingSpares => {
                    let arrivals = self.spares.iter();
                    let last = arrivals.filter_map(|&node| context.pools.arrival_of(node));
                    if let Some(last) = last.max() {
                        return Ok(Progress::until(Some(last)));
                    }
                    for &node in self.waiting.iter().filter(|_| self.style.spares.is_some()) {
                        set_cordon(context.cluster, node, true);
                    }
                    Phase::Replacing
                }
                Phase::Replacing => match self.run_lanes(context)? {
                    Some(next) => return Ok(Progress::until(Some(next))),
                    None => Phase::Shrinking(self.shed_spares(context)),
                },
                Phase::Shrinking(retirement) => return Ok(retirement.resume(context)),
            };
        }
    }

    /// Moves every lane as far as it goes now. When one next has to be looked at, if any is busy.
    fn run_lanes(&mut self, context: &mut Context) -> Result<Option<Time>, String> {
        loop {
            let (mut next, mut has_moved) = (None, false);
            for index in 0..self.lanes.len() {
                while self.lanes[index].may_move(context.now())
                    && let Some(stage) = self.next_stage(self.lanes[index], context)?
                {
                    (self.lanes[index].stage, has_moved) = (stage, true);
                }
                next = earliest(next, self.lanes[index].stage.end());
            }
            // The last node of a zone frees the lanes that were passed over.
            if !has_moved || self.style.order != Order::ZoneByZone {
                return Ok(next);
            }
        }
    }

    fn next_stage(&mut self, lane: Lane, context: &mut Context) -> Result<Option<Stage>, String> {
        Ok(Some(match lane.stage {
            Stage::Free => match self.take_next(context) {
                None => return Ok(None),
                Some(old) if lane.surges => {
                    let until = order_replacement(old, context);
                    Stage::Surging { old, until }
                }
                Some(old) => self.drain(old, context),
            },
            Stage::Surging { old, .. } => self.drain(old, context),
            Stage::Draining { drain, deadline } => {
                if context.now() < deadline && !context.shared.drains.get(drain).is_over() {
                    return Ok(None);
                }
                self.end_drain(drain, context)?
            }
            Stage::Lingering { old, .. } => self.replace(old, lane, context),
            Stage::Refilling { .. } => Stage::Free,
        }))
    }

    fn take_next(&mut self, context: &Context) -> Option<NodeId> {
        let is_gone = |node: &mut NodeId| !context.cluster.node(*node).is_present;
        while self.waiting.pop_front_if(is_gone).is_some() {}
        let group = context.pools.group_of(*self.waiting.front()?);
        let is_busy = |lane: &Lane| !matches!(lane.stage, Stage::Free);
        if self.style.order == Order::ZoneByZone
            && group != self.group
            && self.lanes.iter().any(is_busy)
        {
            return None;
        }
        self.group = group;
        self.waiting.pop_front()
    }

    fn drain(&self, old: NodeId, context: &mut Context) -> Stage {
        let drains = &mut context.shared.drains;
        Stage::Draining {
            drain: drains.start_for_cloud(context.task, old, context.cluster),
            deadline: context.now() + self.style.drain_timeout,
        }
    }

    fn end_drain(&mut self, id: DrainId, context: &mut Context) -> Result<Stage, String> {
        let drain = context.shared.drains.get(id);
        if !self.style.forces && !drain.pods_left(context.cluster).is_empty() {
            let why = overdue(context.cluster, drain);
            return Err(format!("error: the upgrade stopped: {why}"));
        }
        let now = context.now();
        let drain = context.shared.drains.take(id, now);
        self.forced.empty(context.cluster, &drain);
        context.shared.upgrades.add_holds(self.entry, &drain, now);
        Ok(Stage::Lingering {
            old: drain.node(),
            until: now + self.style.linger,
        })
    }

    fn replace(&mut self, old: NodeId, lane: Lane, context: &mut Context) -> Stage {
        remove(context, old, "replaced");
        self.nodes_replaced += 1;
        if lane.surges {
            return Stage::Free;
        }
        let until = order_replacement(old, context);
        if self.spares.is_empty() {
            Stage::Refilling { until }
        } else {
            Stage::Free
        }
    }

    /// Each zone gives up as many nodes as it got spares, the newest first.
    fn shed_spares(&self, context: &mut Context) -> Retirement {
        let mut groups = members_by_group(context, self.pool);
        let zones = (self.spares.iter()).filter_map(|&spare| context.pools.group_of(spare));
        let leaving = zones.filter_map(|group| groups[group.index as usize].1.pop());
        let leaving = leaving.collect();
        retire(context, leaving, self.style.drain_timeout)
    }

    /// Leaves the pool as it is: cordoned nodes stay cordoned and extra nodes stay.
    fn stop(&mut self, context: &mut Context) {
        let now = context.now();
        for lane in self.lanes.drain(..) {
            if let Stage::Draining { drain, .. } = lane.stage {
                let drain = context.shared.drains.take(drain, now);
                context.shared.upgrades.add_holds(self.entry, &drain, now);
            }
        }
    }
}

/// Returns when it will be Ready.
fn order_replacement(old: NodeId, context: &mut Context) -> Time {
    let new = context.pools.order_like(context.cluster, old);
    let arrival = new.and_then(|new| context.pools.arrival_of(new));
    arrival.unwrap_or(context.now())
}

fn lanes(style: &Style, nodes: usize) -> Vec<Lane> {
    let surging = std::iter::repeat_n(true, style.surging as usize);
    let unavailable = std::iter::repeat_n(false, style.unavailable as usize);
    let stage = Stage::Free;
    let all = surging.chain(unavailable).take(nodes);
    all.map(|surges| Lane { surges, stage }).collect()
}
