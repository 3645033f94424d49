//! LowNodeUtilization and HighNodeUtilization: evict from some nodes while others have room.

use std::cmp::Reverse;

use super::cycle::Cycle;
use super::plugins::Step;
use crate::autoscalers::pods::tolerates;
use crate::cluster::{Cluster, NodeId, PodId, ResourceId};
use crate::model::descheduler::DeschedulerArguments;
use crate::model::{Map, keys};

/// A share of allocatable, in per cent, for each resource that the plugin looks at.
struct Limits(Vec<(ResourceId, f64)>);

fn percent(cluster: &Cluster, node: NodeId, resource: ResourceId) -> f64 {
    let node = cluster.node(node);
    match node.allocatable.get(resource) {
        0 => 0.0,
        allocatable => node.requested.get(resource) as f64 * 100.0 / allocatable as f64,
    }
}

impl Limits {
    /// With `useDeviationThresholds`, each is that far above (`sign` 1) or below the nodes' mean.
    fn new(cycle: &mut Cycle, step: &Step, given: &Map<f64>, sign: f64) -> Limits {
        let limits = given.iter().map(|(name, &value)| {
            let resource = cycle.cluster.resources.intern(name);
            if !step.arguments.use_deviation_thresholds {
                return (resource, value);
            }
            let sum: f64 = cycle
                .nodes
                .iter()
                .map(|&node| percent(cycle.cluster, node, resource))
                .sum();
            (
                resource,
                (sum / cycle.nodes.len() as f64 + sign * value).clamp(0.0, 100.0),
            )
        });
        Limits(limits.collect())
    }

    fn is_exceeded_on(&self, cluster: &Cluster, node: NodeId) -> bool {
        self.0
            .iter()
            .any(|&(resource, limit)| percent(cluster, node, resource) > limit)
    }

    /// What the nodes can take before they reach these limits. Below zero if they are past them.
    fn room_on(&self, cluster: &Cluster, nodes: &[NodeId]) -> Room {
        let left = self.0.iter().map(|&(resource, limit)| {
            let each = nodes.iter().map(|&node| cluster.node(node)).map(|node| {
                let most = node.allocatable.get(resource) as f64 * limit / 100.0;
                most as i64 - node.requested.get(resource)
            });
            (resource, each.fold(0, i64::saturating_add))
        });
        Room(left.collect())
    }
}

struct Room(Vec<(ResourceId, i64)>);

impl Room {
    fn is_spent(&self) -> bool {
        self.0.iter().any(|&(_, amount)| amount <= 0)
    }

    fn add(&mut self, cluster: &Cluster, pod: PodId, sign: i64) {
        for (resource, amount) in &mut self.0 {
            *amount += sign
                * cluster
                    .resources
                    .requested(cluster.requests_of(pod), *resource);
        }
    }
}

/// What the descheduler refuses to start with.
pub fn check(arguments: &DeschedulerArguments, has_targets: bool) -> Result<(), String> {
    let (lows, highs) = (&arguments.thresholds, &arguments.target_thresholds);
    if lows.is_empty() {
        return Err("`thresholds` is missing: add it under pluginConfig, such as {cpu: 20}".into());
    }
    if let Some((name, value)) = lows
        .iter()
        .chain(highs.iter())
        .find(|one| !(0.0..=100.0).contains(one.1))
    {
        return Err(format!(
            "the threshold for {name} is {value}: write a percentage from 0 to 100"
        ));
    }
    if !has_targets {
        return Ok(());
    }
    if !lows
        .iter()
        .map(|one| one.0)
        .eq(highs.iter().map(|one| one.0))
    {
        return Err("`thresholds` and `targetThresholds` must name the same resources".into());
    }
    let is_crossed = |(low, high): &((_, &f64), (_, &f64))| {
        low.1 > high.1 && !arguments.use_deviation_thresholds
    };
    match lows.iter().zip(highs.iter()).find(is_crossed) {
        Some(((name, _), _)) => Err(format!(
            "`thresholds` for {name} is above `targetThresholds`: swap them"
        )),
        None => Ok(()),
    }
}

/// Upstream adds millicores, bytes and pods as they are, so memory all but decides.
fn raw_usage(cluster: &Cluster, node: NodeId) -> i64 {
    let requested = &cluster.node(node).requested;
    [ResourceId::CPU, ResourceId::MEMORY, ResourceId::PODS]
        .map(|one| requested.get(one))
        .iter()
        .sum()
}

/// Evicts the lowest pods of `source` while `room` lasts and it is above `target`, if there is one.
fn relieve(
    cycle: &mut Cycle,
    step: &Step,
    source: NodeId,
    target: Option<&Limits>,
    receivers: &[NodeId],
    room: &mut Room,
) {
    let mut pods = cycle.evictable_on(step, source);
    pods.sort_by_cached_key(|&pod| {
        let class = cycle.cluster.class(cycle.cluster.pod(pod).class);
        let is_reluctant = class
            .key
            .annotations
            .contains(keys::DESCHEDULER_PREFER_NO_EVICTION);
        (
            class.priority,
            class.key.spec.quality_of_service(),
            is_reluctant,
        )
    });
    let mut own_room = target.map(|target| target.room_on(cycle.cluster, &[source]));
    let mut allowance = step.arguments.eviction_limits.node.unwrap_or(u32::MAX);
    for pod in pods {
        let is_relieved = own_room
            .as_ref()
            .is_some_and(|own| own.0.iter().all(|one| one.1 >= 0));
        if is_relieved || allowance == 0 || room.is_spent() {
            return;
        }
        let cluster = &*cycle.cluster;
        let key = &cluster.class(cluster.pod(pod).class).key;
        let may_go = step.arguments.evictable_namespaces.allows(&key.namespace)
            && receivers
                .iter()
                .any(|&node| tolerates(&key.spec, &cluster.node(node).object));
        if may_go && cycle.evict(step, pod) {
            allowance -= 1;
            room.add(cycle.cluster, pod, -1);
            if let Some(own) = &mut own_room {
                own.add(cycle.cluster, pod, 1);
            }
        }
    }
}

fn nodes_where(cycle: &Cycle, test: impl Fn(&Cluster, NodeId) -> bool) -> Vec<NodeId> {
    cycle
        .nodes
        .iter()
        .copied()
        .filter(|&node| test(cycle.cluster, node))
        .collect()
}

/// LowNodeUtilization: from the nodes above the targets to those within the thresholds.
pub fn level(cycle: &mut Cycle, step: &Step) {
    let low = Limits::new(cycle, step, &step.arguments.thresholds, -1.0);
    let high = Limits::new(cycle, step, &step.arguments.target_thresholds, 1.0);
    let under = nodes_where(cycle, |cluster, node| {
        !cluster.node(node).is_cordoned() && !low.is_exceeded_on(cluster, node)
    });
    if under.len() <= step.arguments.number_of_nodes as usize {
        return;
    }
    let mut over = nodes_where(cycle, |cluster, node| high.is_exceeded_on(cluster, node));
    over.sort_by_key(|&node| Reverse(raw_usage(cycle.cluster, node)));
    let mut room = high.room_on(cycle.cluster, &under);
    for node in over {
        relieve(cycle, step, node, Some(&high), &under, &mut room);
    }
}

/// HighNodeUtilization: from the nodes within the thresholds to all the others.
pub fn pack(cycle: &mut Cycle, step: &Step) {
    let low = Limits::new(cycle, step, &step.arguments.thresholds, -1.0);
    let mut under = nodes_where(cycle, |cluster, node| !low.is_exceeded_on(cluster, node));
    let others = nodes_where(cycle, |cluster, node| {
        !cluster.node(node).is_cordoned() && low.is_exceeded_on(cluster, node)
    });
    if under.len() <= step.arguments.number_of_nodes as usize {
        return;
    }
    under.sort_by_key(|&node| raw_usage(cycle.cluster, node));
    let native = [ResourceId::CPU, ResourceId::MEMORY, ResourceId::PODS];
    let all = low.0.iter().map(|limit| limit.0).chain(native);
    let mut room =
        Limits(all.map(|resource| (resource, 100.0)).collect()).room_on(cycle.cluster, &others);
    for node in under {
        relieve(cycle, step, node, None, &others, &mut room);
    }
}
