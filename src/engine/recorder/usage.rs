//! Requested and allocatable amounts of each resource, and their ratio over time.

use crate::cluster::{Amounts, Cluster, IdVec, Requests, ResourceId};
use crate::time::Time;

/// Floats, as a million nodes' bytes can overflow an integer.
#[derive(Clone, Copy, Debug, Default)]
pub struct Totals {
    pub requested: f64,
    pub allocatable: f64,
    /// `requested` times microseconds, since `allocatable` last changed.
    area: f64,
    since: Time,
    /// The share times microseconds before that, and how many those were.
    share_area: f64,
    micros: f64,
}

impl Totals {
    /// Dividing only when `allocatable` changes keeps divisions off the hot path.
    fn close_period(&mut self, now: Time) {
        if self.allocatable > 0.0 {
            self.share_area += self.area / self.allocatable;
            self.micros += (now - self.since).as_micros() as f64;
        }
        (self.area, self.since) = (0.0, now);
    }
}

#[derive(Clone, Debug, Default)]
pub struct Usage {
    totals: IdVec<ResourceId, Totals>,
    now: Time,
}

impl Usage {
    /// Call it before any change at `now`.
    #[inline]
    pub fn advance(&mut self, now: Time) {
        if now != self.now {
            let micros = (now - self.now).as_micros() as f64;
            for totals in self.totals.values_mut() {
                totals.area += totals.requested * micros;
            }
            self.now = now;
        }
    }

    #[inline]
    pub fn add_pod(&mut self, cluster: &Cluster, requests: &Requests, sign: f64) {
        let mut add = |resource, amount: i64| {
            self.totals.entry(resource).requested += sign * amount as f64;
        };
        add(ResourceId::PODS, 1);
        add(ResourceId::CPU, requests.cpu_millis);
        add(ResourceId::MEMORY, requests.memory_bytes);
        for &(resource, amount) in cluster.resources.others(requests.other) {
            add(resource, amount);
        }
    }

    pub fn add_node(&mut self, cluster: &Cluster, size: &Amounts, requested: &Amounts, sign: f64) {
        for resource in cluster.resources.ids() {
            let totals = self.totals.entry(resource);
            totals.close_period(self.now);
            totals.allocatable += sign * size.get(resource) as f64;
            totals.requested += sign * requested.get(resource) as f64;
        }
    }

    pub fn totals(&self, resource: ResourceId) -> Totals {
        self.totals.get(resource).copied().unwrap_or_default()
    }

    /// The share requested, averaged over the time in which any was allocatable. `None` if the
    /// cluster never had any. A run that took no time has its present share.
    pub fn mean_share(&self, resource: ResourceId, now: Time) -> Option<f64> {
        let mut totals = self.totals(resource);
        totals.area += totals.requested * (now - self.now).as_micros() as f64;
        totals.close_period(now);
        if totals.micros > 0.0 {
            return Some(totals.share_area / totals.micros);
        }
        (totals.allocatable > 0.0).then(|| totals.requested / totals.allocatable)
    }
}
