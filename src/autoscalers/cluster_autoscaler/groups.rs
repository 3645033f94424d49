//! Node groups: their sizes and limits, and how new nodes are shared between alike ones.

use std::collections::BTreeMap;

use crate::api::POOL_LABELS;
use crate::cluster::Cluster;
use crate::model::node::Node;
use crate::model::scenario::{AutoscalerFlags, NODES_MAX};
use crate::model::{ResourceList, keys};
use crate::pools::{NodeGroup, PoolId, Pools};

const MEMORY_CAPACITY_TOLERANCE: f64 = 0.015;
const ALLOCATABLE_TOLERANCE: f64 = 0.05;
/// Labels in which similar groups may differ, besides those that name a pool.
const PLACE_LABELS: [&str; 9] = [
    keys::HOSTNAME,
    keys::ZONE,
    keys::REGION,
    keys::BETA_ZONE,
    keys::BETA_REGION,
    "topology.ebs.csi.aws.com/zone",
    "topology.k8s.aws/zone-id",
    "topology.gke.io/zone",
    "topology.disk.csi.azure.com/zone",
];

/// How many nodes there are, counting those on order.
pub struct Sizes {
    by_group: BTreeMap<NodeGroup, u32>,
    total: u32,
}

impl Sizes {
    pub fn count(cluster: &Cluster, pools: &Pools) -> Sizes {
        let mut sizes = Sizes {
            by_group: BTreeMap::new(),
            total: 0,
        };
        for node in cluster.node_ids().iter().copied().chain(pools.on_order()) {
            sizes.add(pools.group_of(node));
        }
        sizes
    }

    pub fn add(&mut self, group: Option<NodeGroup>) {
        self.total += 1;
        if let Some(group) = group {
            *self.by_group.entry(group).or_default() += 1;
        }
    }

    pub fn of_group(&self, group: NodeGroup) -> u32 {
        self.by_group.get(&group).copied().unwrap_or(0)
    }

    pub fn of_pool(&self, pools: &Pools, pool: PoolId) -> u32 {
        pools.groups(pool).map(|group| self.of_group(group)).sum()
    }

    /// How many nodes the autoscaler may add to a pool now.
    pub fn headroom(&self, pools: &Pools, flags: &AutoscalerFlags, pool: PoolId) -> u32 {
        let bounds = pools
            .pool(pool)
            .autoscale
            .filter(|_| !pools.is_replacing(pool));
        let in_pool = bounds.map_or(0, |bounds| {
            bounds.max.saturating_sub(self.of_pool(pools, pool))
        });
        let most = match flags.max_nodes_total {
            0 => NODES_MAX as u32,
            most => most,
        };
        in_pool.min(most.saturating_sub(self.total))
    }
}

/// What the machine has, where that is known.
pub fn capacity(node: &Node) -> &ResourceList {
    if node.status.capacity.is_empty() {
        node.allocatable()
    } else {
        &node.status.capacity
    }
}

fn are_close(left: &ResourceList, right: &ResourceList, tolerance: impl Fn(&str) -> f64) -> bool {
    left.iter().chain(right.iter()).all(|(name, _)| {
        let [one, other] =
            [left, right].map(|list| list.get(name).map_or(0.0, |amount| amount.as_f64()));
        (one - other).abs() <= one.max(other) * tolerance(name)
    })
}

/// Whether `balanceSimilarNodeGroups` treats the groups with these templates as one.
pub fn are_similar(left: &Node, right: &Node) -> bool {
    let labels = |node: &Node| {
        let mut labels = node.metadata.labels.clone();
        for key in PLACE_LABELS.iter().chain(&POOL_LABELS) {
            labels.remove(key);
        }
        labels
    };
    let of_capacity = |name: &str| {
        if name == keys::MEMORY {
            MEMORY_CAPACITY_TOLERANCE
        } else {
            0.0
        }
    };
    are_close(capacity(left), capacity(right), of_capacity)
        && are_close(left.allocatable(), right.allocatable(), |_| {
            ALLOCATABLE_TOLERANCE
        })
        && labels(left) == labels(right)
}
