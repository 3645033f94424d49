//! Notices silent nodes, keeps taints in step with conditions, and paces NoExecute taints by zone.

use std::collections::{BTreeSet, VecDeque};
use std::sync::Arc;

use super::timers::Timers;
use crate::cluster::{Cluster, IdVec, NodeId, OrderedMap, Subject};
use crate::model::meta::Condition;
use crate::model::node::{FailureDomain, Node};
use crate::model::rules::{Effect, Taint};
use crate::model::{Text, keys};
use crate::time::{RandomStream, Span, Time, earliest};

const MONITOR_PERIOD: Span = Span::seconds(5);
const GRACE_PERIOD: Span = Span::seconds(50);
const USUAL_PACE: Span = Span::seconds(10);
const CAUTIOUS_PACE: Span = Span::seconds(100);
/// A partly disrupted zone of at most this many nodes gets no NoExecute taints at all.
const SMALL_ZONE_MAX: u32 = 50;
const EXCLUDED_LABEL: &str = "node.kubernetes.io/exclude-disruption";
const STREAM: &str = "node-lifecycle";

const PRESSURES: [&str; 3] = ["MemoryPressure", "DiskPressure", "PIDPressure"];
/// A condition, a status, and the NoSchedule taint that goes with it.
const MIRRORED: [(&str, &str, &str); 6] = [
    ("Ready", "False", keys::TAINT_NOT_READY),
    ("Ready", "Unknown", keys::TAINT_UNREACHABLE),
    (PRESSURES[0], "True", keys::TAINT_MEMORY_PRESSURE),
    (PRESSURES[1], "True", keys::TAINT_DISK_PRESSURE),
    (PRESSURES[2], "True", keys::TAINT_PID_PRESSURE),
    (
        "NetworkUnavailable",
        "True",
        keys::TAINT_NETWORK_UNAVAILABLE,
    ),
];

#[derive(Clone, Debug, Default)]
struct Zone {
    ready: u32,
    unready: u32,
    /// Nodes waiting for their NoExecute taint. Some may have recovered since.
    queue: VecDeque<NodeId>,
    last_taint: Option<Time>,
}

impl Zone {
    /// When it may taint another node, if at all.
    fn next_turn(&self) -> Option<Time> {
        let size = self.ready + self.unready;
        let is_partly_down = self.ready > 0 && self.unready >= 3 && self.unready * 100 >= size * 55;
        let pace = match is_partly_down {
            false => USUAL_PACE,
            true if size > SMALL_ZONE_MAX => CAUTIOUS_PACE,
            true => return None,
        };
        Some(self.last_taint.map_or(Time::ZERO, |last| last + pace))
    }

    fn count_mut(&mut self, is_ready: bool) -> &mut u32 {
        if is_ready {
            &mut self.ready
        } else {
            &mut self.unready
        }
    }
}

#[derive(Clone, Copy, Debug, Default)]
struct Watched {
    /// The zone that counts it, and whether as Ready.
    counted: Option<(usize, bool)>,
    was_silent: bool,
    is_queued: bool,
    /// Whether it came with taints that mirror conditions. They stand in for those it does not list.
    came_tainted: Option<bool>,
}

#[derive(Clone, Debug)]
pub struct NodeLifecycle {
    watched: IdVec<NodeId, Watched>,
    zones: OrderedMap<FailureDomain<Text>, Zone>,
    unready: BTreeSet<NodeId>,
    changed: Vec<NodeId>,
    grace_ends: Timers<NodeId>,
    recoveries: Timers<NodeId>,
    next_turn: Option<Time>,
    random: RandomStream,
}

fn status_of<'a>(node: &'a Node, condition: &str) -> Option<&'a str> {
    Condition::find(&node.status.conditions, condition).map(|found| &*found.status)
}

/// Whether the control plane has lost touch with the node.
pub(super) fn is_unreachable(node: &Node) -> bool {
    status_of(node, "Ready") == Some("Unknown")
}

fn has_taint(node: &Node, key: &str, effect: Effect) -> bool {
    let mut taints = node.spec.taints.iter();
    taints.any(|taint| &*taint.key == key && taint.effect == effect)
}

fn set_taint(cluster: &mut Cluster, id: NodeId, key: &str, effect: Effect, is_wanted: bool) {
    if has_taint(&cluster.node(id).object, key, effect) == is_wanted {
        return;
    }
    cluster.edit_node(id, |node| {
        let taints = &mut node.spec.taints;
        taints.retain(|taint| &*taint.key != key || taint.effect != effect);
        taints.extend(is_wanted.then(|| Taint::new(key, effect)));
    });
}

fn is_evicting(node: &Node) -> bool {
    has_taint(node, keys::TAINT_NOT_READY, Effect::NoExecute)
        || has_taint(node, keys::TAINT_UNREACHABLE, Effect::NoExecute)
}

/// Gives the node the one NoExecute taint that fits its Ready condition, or neither.
fn set_evicting(cluster: &mut Cluster, id: NodeId, is_wanted: bool) {
    for (condition, status, key) in &MIRRORED[..2] {
        let fits = status_of(&cluster.node(id).object, condition) == Some(status);
        set_taint(cluster, id, key, Effect::NoExecute, is_wanted && fits);
    }
}

fn has_mirroring_taint(node: &Node) -> bool {
    let mut taints = node.spec.taints.iter();
    taints.any(|taint| MIRRORED.iter().any(|(_, _, key)| &*taint.key == *key))
}

fn mirror_conditions(cluster: &mut Cluster, id: NodeId, came_tainted: bool) {
    for (condition, status, key) in MIRRORED {
        let actual = status_of(&cluster.node(id).object, condition);
        if actual.is_some() || !came_tainted {
            set_taint(cluster, id, key, Effect::NoSchedule, actual == Some(status));
        }
    }
}

/// Writes the conditions of a kubelet that has come back, or of one that is given up on.
fn report(cluster: &mut Cluster, id: NodeId, is_alive: bool) {
    let (ready, pressure, reason, event) = match is_alive {
        true => ("True", "False", "KubeletReady", "NodeReady"),
        false => ("Unknown", "Unknown", "NodeStatusUnknown", "NodeNotReady"),
    };
    let since = cluster.timestamp(cluster.now());
    let condition = |kind: &str, status: &str| Condition {
        kind: kind.into(),
        status: status.into(),
        reason: (kind == "Ready" || !is_alive).then(|| reason.into()),
        message: (!is_alive).then(|| "Kubelet stopped posting node status.".into()),
        last_transition_time: Some(since),
    };
    cluster.edit_node(id, |node| {
        let conditions = &mut Arc::make_mut(&mut node.status).conditions;
        conditions.retain(|old| &*old.kind != "Ready" && !PRESSURES.contains(&&*old.kind));
        conditions.extend(PRESSURES.map(|kind| condition(kind, pressure)));
        conditions.push(condition("Ready", ready));
    });
    cluster.announce(Subject::Node(id), event, |cluster| {
        format!("Node {} status is now: {event}", cluster.node(id).name())
    });
}

impl NodeLifecycle {
    pub fn new(seed: u64) -> NodeLifecycle {
        NodeLifecycle {
            watched: IdVec::default(),
            zones: OrderedMap::default(),
            unready: BTreeSet::new(),
            changed: Vec::new(),
            grace_ends: Timers::default(),
            recoveries: Timers::default(),
            next_turn: None,
            random: RandomStream::new(seed, STREAM),
        }
    }

    pub fn reseed(&mut self, seed: u64) {
        self.random = RandomStream::new(seed, STREAM);
    }

    pub fn observe_node(&mut self, node: NodeId) {
        self.changed.push(node);
    }

    #[inline]
    pub fn next_wake(&self) -> Option<Time> {
        let of_nodes = earliest(self.grace_ends.next_wake(), self.recoveries.next_wake());
        earliest(of_nodes, self.next_turn)
    }

    #[inline]
    pub fn act(&mut self, cluster: &mut Cluster) {
        if !self.changed.is_empty() || self.next_wake().is_some_and(|at| at <= cluster.now()) {
            self.monitor(cluster);
        }
    }

    #[inline(never)]
    fn monitor(&mut self, cluster: &mut Cluster) {
        let now = cluster.now();
        for node in std::mem::take(&mut self.changed) {
            self.follow_kubelet(cluster, node);
            self.review(cluster, node);
        }
        while let Some(node) = self.recoveries.pop_due(now) {
            if cluster.node(node).is_present && cluster.node(node).object.is_ready() {
                set_evicting(cluster, node, false);
            }
        }
        let mut lost: Vec<_> = std::iter::from_fn(|| self.grace_ends.pop_due(now)).collect();
        self.random.shuffle(&mut lost);
        // Nodes that fail together are noticed one by one, so the first is tainted before its zone
        // looks disrupted.
        for node in lost {
            report(cluster, node, false);
            self.review(cluster, node);
            self.taint_queued(cluster);
        }
        self.taint_queued(cluster);
        if !self.unready.is_empty() && self.is_all_down() {
            for node in self.unready.clone() {
                set_evicting(cluster, node, false);
            }
        }
    }

    fn follow_kubelet(&mut self, cluster: &mut Cluster, id: NodeId) {
        let node = cluster.node(id);
        let is_silent = node.is_present && node.is_silent;
        let was_silent = std::mem::replace(&mut self.watched.entry(id).was_silent, is_silent);
        if is_silent && !is_unreachable(&node.object) {
            let last_heard = cluster.now().next_multiple(MONITOR_PERIOD);
            self.grace_ends.ring_by(id, last_heard + GRACE_PERIOD);
        } else if !is_silent {
            self.grace_ends.cancel(id);
            if was_silent && node.is_present && is_unreachable(&node.object) {
                report(cluster, id, true);
            }
        }
    }

    /// Brings the zone's counts, the node's taints and its place in the queue up to date.
    fn review(&mut self, cluster: &mut Cluster, id: NodeId) {
        if let Some((zone, was_ready)) = self.watched[id].counted.take() {
            *self.zones[zone].count_mut(was_ready) -= 1;
        }
        self.unready.remove(&id);
        if !cluster.node(id).is_present {
            return;
        }
        let came_tainted = *self.watched[id]
            .came_tainted
            .get_or_insert_with(|| has_mirroring_taint(&cluster.node(id).object));
        mirror_conditions(cluster, id, came_tainted);
        let node = &cluster.node(id).object;
        let (zone, is_ready) = (self.zone_of(node), node.is_ready());
        if !node.metadata.labels.contains(EXCLUDED_LABEL) {
            *self.zones[zone].count_mut(is_ready) += 1;
            self.watched[id].counted = Some((zone, is_ready));
        }
        if is_ready {
            if is_evicting(node) && (!came_tainted || status_of(node, "Ready").is_some()) {
                let next_look = cluster.now().next_multiple(MONITOR_PERIOD);
                self.recoveries.ring_by(id, next_look);
            }
            return;
        }
        self.unready.insert(id);
        if is_evicting(node) {
            set_evicting(cluster, id, true);
        } else if !std::mem::replace(&mut self.watched[id].is_queued, true) {
            self.zones[zone].queue.push_back(id);
        }
    }

    fn zone_of(&mut self, node: &Node) -> usize {
        let (region, zone) = node.failure_domain();
        let entry = self.zones.entry((region.cloned(), zone.cloned()));
        let index = entry.index();
        entry.or_default();
        index
    }

    /// With no Ready node anywhere, the control plane takes the fault to be its own.
    fn is_all_down(&self) -> bool {
        self.zones.values().all(|zone| zone.ready == 0)
    }

    fn taint_queued(&mut self, cluster: &mut Cluster) {
        self.next_turn = None;
        if self.unready.is_empty() || self.is_all_down() {
            return;
        }
        for zone in self.zones.values_mut() {
            while let Some(&node) = zone.queue.front() {
                if self.unready.contains(&node) {
                    let turn = zone.next_turn();
                    if turn.is_none_or(|turn| turn > cluster.now()) {
                        self.next_turn = earliest(self.next_turn, turn);
                        break;
                    }
                    zone.last_taint = Some(cluster.now());
                    set_evicting(cluster, node, true);
                }
                self.watched[node].is_queued = false;
                zone.queue.pop_front();
            }
        }
    }
}
