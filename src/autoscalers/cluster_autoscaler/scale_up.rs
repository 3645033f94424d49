//! Scale-up: which pods need a new node, and ordering those nodes.

use std::cmp::Reverse;

use rustc_hash::FxHashSet;

use super::estimator::{Batch, Estimate, estimate};
use super::groups::are_similar;
use super::mirror::Mirror;
use super::rehearsal::Rehearsal;
use super::removal::Removals;
use super::utilization::is_gpu;
use super::{Scan, expander};
use crate::autoscalers::pods::{has_room, is_daemon, may_run_on};
use crate::cluster::{Amounts, Cluster, OrderedMap, PodId, Subject};
use crate::pools::NodeGroup;
use crate::time::{RandomStream, Span, Time};

const STREAM: &str = "expander";
/// How long the oldest pending pod waits for others to join it, and the oldest with a GPU.
const GATHERING_TIME: Span = Span::seconds(2);
const GPU_GATHERING_TIME: Span = Span::seconds(30);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Growth {
    None,
    /// The pending pods are all new, and more may be coming.
    Deferred,
    Ordered,
}

#[derive(Clone, Debug)]
pub struct ScaleUp {
    /// Every waiting pod, oldest first, and some that no longer are.
    waiting: Vec<PodId>,
    random: RandomStream,
    pub nodes_added: u64,
}

impl ScaleUp {
    pub fn new(seed: u64) -> ScaleUp {
        ScaleUp {
            waiting: Vec::new(),
            random: RandomStream::new(seed, STREAM),
            nodes_added: 0,
        }
    }

    pub fn reseed(&mut self, seed: u64) {
        self.random = RandomStream::new(seed, STREAM);
    }

    pub fn note_waiting(&mut self, cluster: &Cluster, pod: PodId) {
        if self.waiting.len() > 2 * cluster.pod_counts().waiting as usize + 64 {
            self.drop_stale(cluster);
        }
        self.waiting.push(pod);
    }

    fn drop_stale(&mut self, cluster: &Cluster) {
        self.waiting.retain(|&id| {
            cluster
                .live_pod(id)
                .is_some_and(|pod| pod.state.is_waiting())
        });
    }

    pub fn run(&mut self, scan: &mut Scan, mirror: &mut Mirror, removals: &Removals) -> Growth {
        let growth = self.serve_pods(scan, mirror, removals);
        if growth == Growth::None && scan.flags.enforce_node_group_min_size {
            return self.reach_minimums(scan);
        }
        growth
    }

    fn serve_pods(&mut self, scan: &mut Scan, mirror: &mut Mirror, removals: &Removals) -> Growth {
        let pools = scan.pools.iter().map(|(id, _)| id);
        let open = pools.filter(|&pool| scan.sizes.headroom(scan.pools, scan.flags, pool) > 0);
        let mut groups: Vec<_> = open.flat_map(|pool| scan.pools.groups(pool)).collect();
        if groups.is_empty() {
            return Growth::None;
        }
        let mut pods = self.unschedulable(scan);
        pods.extend(removals.pods_to_replace(scan.cluster));
        groups.retain(|&group| !pods.is_empty() && might_help(scan, group, &pods));
        if groups.is_empty() {
            return Growth::None;
        }
        let rehearsal = mirror.refreshed(scan, removals);
        let batches = without_a_place(scan, rehearsal, pods);
        if batches.is_empty() {
            return Growth::None;
        }
        let gathered = gathered_at(scan.cluster, &batches);
        if gathered > scan.cluster.now() {
            scan.look_again_at(gathered);
            return Growth::Deferred;
        }
        let estimates: Vec<_> = groups
            .iter()
            .map(|&group| {
                estimate(
                    scan,
                    rehearsal,
                    group,
                    &batches,
                    limit(scan, group, &groups),
                )
            })
            .collect();
        let Some(best) = expander::choose(scan, &estimates, &mut self.random) else {
            return Growth::None;
        };
        self.order(scan, &partners(scan, best, &estimates), best.nodes);
        Growth::Ordered
    }

    /// The pods that the scheduler has given up on and that are worth a node.
    fn unschedulable(&mut self, scan: &mut Scan) -> Vec<PodId> {
        self.drop_stale(scan.cluster);
        let mut pods = Vec::new();
        for &id in &self.waiting {
            let pod = scan.cluster.pod(id);
            let class = scan.cluster.class(pod.class);
            if class.priority < scan.flags.expendable_pods_priority_cutoff
                || pod.nominated.is_some()
                || scan.scheduler.leaves_alone(pod.class)
                || is_daemon(scan.cluster, pod)
            {
                continue;
            }
            match pod.created + scan.flags.new_pod_scale_up_delay {
                old_enough if old_enough > scan.cluster.now() => scan.look_again_at(old_enough),
                _ => pods.push(id),
            }
        }
        pods
    }

    fn reach_minimums(&mut self, scan: &mut Scan) -> Growth {
        let before = self.nodes_added;
        let bounded = scan
            .pools
            .iter()
            .filter_map(|(id, pool)| Some((id, pool.autoscale?.min)));
        for (pool, least) in bounded.collect::<Vec<_>>() {
            let groups: Vec<_> = scan.pools.groups(pool).collect();
            self.order(
                scan,
                &groups,
                least.saturating_sub(scan.sizes.of_pool(scan.pools, pool)),
            );
        }
        if self.nodes_added > before {
            Growth::Ordered
        } else {
            Growth::None
        }
    }

    /// Each node goes to the smallest of the groups that may still grow.
    fn order(&mut self, scan: &mut Scan, groups: &[NodeGroup], count: u32) {
        for _ in 0..count {
            let open = groups
                .iter()
                .filter(|group| scan.sizes.headroom(scan.pools, scan.flags, group.pool) > 0);
            let Some(&group) = open.min_by_key(|&&group| scan.sizes.of_group(group)) else {
                return;
            };
            let node = scan.pools.order(scan.cluster, group);
            scan.sizes.add(Some(group));
            self.nodes_added += 1;
            scan.cluster
                .announce(Subject::Node(node), "ScaledUpGroup", |_| {
                    let (name, size) = (
                        &scan.pools.pool(group.pool).name,
                        scan.sizes.of_pool(scan.pools, group.pool),
                    );
                    format!("Scale-up: group {name} size set to {size}")
                });
            if scan.pools.arrival_of(node)
                > Some(scan.cluster.now() + scan.flags.max_node_provision_time)
            {
                scan.cluster.not_modelled("Cluster Autoscaler giving up on a node that starts more slowly than maxNodeProvisionTime");
            }
        }
    }
}

/// A quick test that spares a copy of the cluster when pods wait for what no group offers.
fn might_help(scan: &mut Scan, group: NodeGroup, pods: &[PodId]) -> bool {
    let template = scan.pools.template(group, "template node");
    let allocatable = scan.cluster.resources.amounts(template.allocatable());
    let cluster = &*scan.cluster;
    pods.iter().map(|&id| cluster.pod(id)).any(|pod| {
        has_room(
            cluster,
            cluster.requests(pod),
            &allocatable,
            &Amounts::default(),
        ) && may_run_on(&cluster.class(pod.class).key.spec, &template)
    })
}

/// Places what it can on the nodes that exist or are on order, and returns the rest.
fn without_a_place(scan: &Scan, rehearsal: &mut Rehearsal, mut pods: Vec<PodId>) -> Vec<Batch> {
    let cluster = &*scan.cluster;
    for node in scan.pools.on_order() {
        if let Some(group) = scan.pools.group_of(node) {
            rehearsal.add_node(scan.pools.template(group, cluster.node(node).name()));
        }
    }
    pods.sort_by_key(|&pod| Reverse(cluster.class(cluster.pod(pod).class).priority));
    let mut batches: OrderedMap<_, Batch> = OrderedMap::default();
    for id in pods {
        let (pod, copy) = (cluster.pod(id), rehearsal.stand_in(cluster, id));
        let key = (pod.class, *cluster.requests(pod), pod.pin);
        if batches.contains_key(&key) || rehearsal.place(&copy, |_| true).is_none() {
            let empty = || Batch {
                requests: *cluster.requests(pod),
                pods: Vec::new(),
            };
            batches.entry(key).or_insert_with(empty).pods.push(copy);
        }
    }
    batches.into_values().collect()
}

/// When the pending pods stop counting as too new to act on.
fn gathered_at(cluster: &Cluster, batches: &[Batch]) -> Time {
    let oldest = |batch: &Batch| batch.pods.iter().map(|pod| pod.created).min();
    let wants_gpu = |batch: &&Batch| {
        let mut others = cluster.resources.others(batch.requests.other).iter();
        others.any(|&(resource, _)| is_gpu(cluster, resource))
    };
    let of_all = batches
        .iter()
        .filter_map(oldest)
        .min()
        .map(|time| time + GATHERING_TIME);
    let of_gpu = batches.iter().filter(wants_gpu).filter_map(oldest).min();
    of_all
        .max(of_gpu.map(|time| time + GPU_GATHERING_TIME))
        .unwrap_or_default()
}

/// A pool's own groups always are, as a cloud spreads a pool over its zones.
fn are_balanced(scan: &Scan, one: NodeGroup, other: NodeGroup) -> bool {
    let template = |group| scan.pools.template(group, "");
    one.pool == other.pool
        || (scan.flags.balance_similar_node_groups && are_similar(&template(one), &template(other)))
}

/// The most nodes that an estimate for `group` may open.
fn limit(scan: &Scan, group: NodeGroup, open: &[NodeGroup]) -> u32 {
    let sharing = open
        .iter()
        .filter(|&&other| are_balanced(scan, group, other));
    let pools: FxHashSet<_> = sharing.map(|other| other.pool).collect();
    let each = pools
        .into_iter()
        .map(|pool| scan.sizes.headroom(scan.pools, scan.flags, pool));
    let most = match scan.flags.max_nodes_per_scaleup {
        0 => u32::MAX,
        most => most,
    };
    each.fold(0, u32::saturating_add).min(most)
}

/// The groups that share the best estimate's nodes. Each must be able to run the same pods.
fn partners(scan: &Scan, best: &Estimate, estimates: &[Estimate]) -> Vec<NodeGroup> {
    let able = estimates
        .iter()
        .filter(|other| best.helped.iter().all(|&batch| other.admits[batch]));
    able.map(|other| other.group)
        .filter(|&other| are_balanced(scan, best.group, other))
        .collect()
}
