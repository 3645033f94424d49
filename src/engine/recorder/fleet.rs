//! The nodes: how many there were, how full and at what cost.

use super::stranded::Backlog;
use super::usage::Usage;
use crate::cluster::{
    Amounts, Cluster, IdVec, NodeId, OrderedMap, PodChange, PodState, ResourceId,
};
use crate::model::Text;
use crate::outcome::{ClusterSample, PoolSummary, ResourceSummary, Summary};
use crate::time::Time;

const SECONDS_PER_HOUR: f64 = 3600.0;

/// A node as it is counted in the totals, which may lag behind the cluster until the tick ends.
#[derive(Clone, Debug)]
struct Counted {
    allocatable: Amounts,
    pool: Option<Text>,
    hourly_cost: Option<f64>,
}

#[derive(Clone, Copy, Debug, Default)]
struct Occupancy {
    pods: u32,
    is_counted: bool,
}

/// The running bill of some nodes.
#[derive(Clone, Copy, Debug, Default)]
struct Bill {
    nodes: i64,
    peak: i64,
    unpriced: i64,
    was_unpriced: bool,
    hourly_cost: f64,
    since: Time,
    node_hours: f64,
    cost: f64,
}

/// Prices that were added and taken away again leave dust in the last digits.
fn rounded(amount: f64) -> f64 {
    (amount * 1e9).round().abs() / 1e9
}

impl Bill {
    fn until(mut self, now: Time) -> Bill {
        let hours = (now - self.since).as_seconds() / SECONDS_PER_HOUR;
        self.node_hours += self.nodes as f64 * hours;
        self.cost += self.hourly_cost * hours;
        Bill { since: now, ..self }
    }

    fn add(&mut self, hourly_cost: Option<f64>, sign: i64, now: Time) {
        *self = self.until(now);
        self.nodes += sign;
        self.hourly_cost += sign as f64 * hourly_cost.unwrap_or(0.0);
        self.unpriced += sign * i64::from(hourly_cost.is_none());
        self.was_unpriced |= hourly_cost.is_none();
    }

    fn hourly_cost(&self) -> Option<f64> {
        (self.unpriced == 0).then(|| rounded(self.hourly_cost))
    }

    fn summary(&self, now: Time) -> PoolSummary {
        let bill = self.until(now);
        PoolSummary {
            nodes_final: bill.nodes as u64,
            nodes_peak: bill.peak as u64,
            node_hours: rounded(bill.node_hours),
            cost: (!bill.was_unpriced).then(|| rounded(bill.cost)),
        }
    }
}

#[derive(Clone, Debug, Default)]
pub struct Fleet {
    pub usage: Usage,
    /// Apart from `counted`, as every pod touches it.
    occupancy: IdVec<NodeId, Occupancy>,
    counted: IdVec<NodeId, Option<Counted>>,
    whole: Bill,
    pools: OrderedMap<Text, Bill>,
    has_changed: bool,
}

impl Fleet {
    /// Whether none of the pods observed so far is on the node.
    pub fn is_empty(&self, id: NodeId) -> bool {
        self.occupancy.get(id).is_none_or(|node| node.pods == 0)
    }

    /// Pods that linger on a deleted node request nothing.
    #[inline]
    pub fn count(&mut self, cluster: &Cluster, change: &PodChange) {
        let step = change.step(PodState::is_placed);
        if step != 0
            && let Some(id) = change.node
        {
            let node = self.occupancy.entry(id);
            node.pods = node.pods.wrapping_add_signed(step);
            if node.is_counted {
                let requests = cluster.requests_of(change.pod);
                self.usage.add_pod(cluster, requests, step.into());
            }
        }
    }

    pub fn refresh_node(&mut self, cluster: &Cluster, id: NodeId) {
        let node = cluster.node(id);
        if let Some(old) = self.counted.entry(id).take() {
            self.add_node(cluster, id, &old, -1);
        }
        if node.is_present {
            let new = Counted {
                allocatable: node.allocatable.clone(),
                pool: node.pool.clone(),
                hourly_cost: node.hourly_cost,
            };
            self.add_node(cluster, id, &new, 1);
            self.counted[id] = Some(new);
        }
        self.occupancy.entry(id).is_counted = node.is_present;
        self.has_changed = true;
    }

    fn add_node(&mut self, cluster: &Cluster, id: NodeId, node: &Counted, sign: i64) {
        let nothing = Amounts::default();
        let requested = if self.is_empty(id) {
            &nothing
        } else {
            &cluster.node(id).requested
        };
        self.usage
            .add_node(cluster, &node.allocatable, requested, sign as f64);
        self.whole.add(node.hourly_cost, sign, cluster.now());
        if let Some(pool) = &node.pool {
            let bill = self.pools.entry(pool.clone()).or_default();
            bill.add(node.hourly_cost, sign, cluster.now());
        }
    }

    #[inline]
    pub fn end_tick(&mut self) {
        if std::mem::take(&mut self.has_changed) {
            for bill in self.pools.values_mut().chain([&mut self.whole]) {
                bill.peak = bill.peak.max(bill.nodes);
            }
        }
    }

    pub fn sample(&self, cluster: &Cluster) -> ClusterSample {
        let counts = cluster.pod_counts();
        let [cpu, memory, pods] = [ResourceId::CPU, ResourceId::MEMORY, ResourceId::PODS]
            .map(|resource| self.usage.totals(resource));
        ClusterSample {
            pending: counts.waiting,
            bound: pods.requested as u32,
            ready: counts.ready,
            nodes: self.whole.nodes as u32,
            cpu_requested_millis: cpu.requested as i64,
            cpu_allocatable_millis: cpu.allocatable as i64,
            memory_requested_bytes: memory.requested as i64,
            memory_allocatable_bytes: memory.allocatable as i64,
            hourly_cost: self.whole.hourly_cost(),
        }
    }

    pub fn report(&self, cluster: &Cluster, summary: &mut Summary) {
        let now = cluster.now();
        let share = |resource| self.usage.mean_share(resource, now);
        let (whole, metrics) = (self.whole.summary(now), &mut summary.metrics);
        (metrics.nodes_final, metrics.nodes_peak) = (whole.nodes_final, whole.nodes_peak);
        (metrics.node_hours, metrics.cost) = (whole.node_hours, whole.cost);
        metrics.hourly_cost_final = self.whole.hourly_cost();
        metrics.cpu_requested_mean = share(ResourceId::CPU).unwrap_or(0.0);
        metrics.memory_requested_mean = share(ResourceId::MEMORY).unwrap_or(0.0);
        metrics.pods_per_node_skew_final = pods_per_node_skew(cluster);
        let pools = self.pools.iter();
        summary.pools = pools
            .map(|(name, bill)| (name.clone(), bill.summary(now)))
            .collect();
        let backlog = Backlog::of(cluster);
        for (resource, stranded) in cluster.resources.ids().zip(backlog.stranded(cluster)) {
            if let Some(requested_mean) = share(resource) {
                let figures = ResourceSummary {
                    requested_mean,
                    stranded_final: stranded,
                };
                let name = cluster.resources.name(resource).clone();
                summary.resources.insert(name, figures);
            }
        }
    }
}

fn pods_per_node_skew(cluster: &Cluster) -> u64 {
    let nodes = cluster.nodes().map(|(_, node)| node);
    let schedulable = nodes.filter(|node| !node.is_cordoned() && node.object.is_ready());
    super::tally::spread(schedulable.map(|node| node.pods.len() as u32)).into()
}
