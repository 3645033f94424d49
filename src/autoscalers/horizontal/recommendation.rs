//! How many replicas the cpu metric asks for.

use crate::cluster::{ClassId, Cluster, OwnerId, PodState};
use crate::model::autoscaling::{Metric, PodAutoscalerSpec};
use crate::model::keys;
use crate::model::pod::{PodSpec, Resources};

const TOLERANCE: f64 = 0.1;
const UTILIZATION_DEFAULT: u32 = 80;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum CpuTarget {
    /// Per cent of what the pods request.
    Utilization(u32),
    /// Millicores a pod.
    AverageValue(i64),
}

impl CpuTarget {
    /// `None` for any metric but the cpu of whole pods.
    pub fn of(metric: &Metric) -> Option<CpuTarget> {
        let resource = metric.resource.as_ref()?;
        let target = &resource.target;
        let percent = target
            .average_utilization
            .or(resource.target_average_utilization);
        let value = target
            .average_value
            .map(|value| CpuTarget::AverageValue(value.millis().max(1)));
        let target = value.or(percent.map(|percent| CpuTarget::Utilization(percent.max(1))));
        target.filter(|_| &*resource.name == keys::CPU)
    }

    pub fn all_of(spec: &PodAutoscalerSpec) -> Vec<CpuTarget> {
        if spec.metrics.is_empty() {
            let percent = spec
                .target_cpu_utilization_percentage
                .unwrap_or(UTILIZATION_DEFAULT);
            return vec![CpuTarget::Utilization(percent.max(1))];
        }
        spec.metrics.iter().filter_map(CpuTarget::of).collect()
    }

    /// The controller's words for having scaled up.
    pub fn exceeded(self) -> &'static str {
        match self {
            CpuTarget::Utilization(_) => {
                "cpu resource utilization (percentage of request) above target"
            }
            CpuTarget::AverageValue(_) => "cpu resource above target",
        }
    }

    /// Usage over target. The controller rounds the percentage, or the mean, down first.
    fn ratio(self, used_millis: i64, pods: Share) -> f64 {
        match self {
            CpuTarget::Utilization(percent) => {
                let used = used_millis.saturating_mul(100) / pods.requested_millis.max(1);
                used as f64 / f64::from(percent)
            }
            CpuTarget::AverageValue(millis) => (used_millis / pods.count) as f64 / millis as f64,
        }
    }

    /// What pods without a sample are taken to use, before scaling down.
    fn cautious_usage(self, pods: Share) -> i64 {
        match self {
            CpuTarget::Utilization(percent) => {
                pods.requested_millis
                    .saturating_mul(percent.max(100).into())
                    / 100
            }
            CpuTarget::AverageValue(millis) => millis.saturating_mul(pods.count),
        }
    }
}

/// Some of a workload's pods.
#[derive(Clone, Copy, Debug, Default)]
struct Share {
    count: i64,
    requested_millis: i64,
}

impl Share {
    fn add(&mut self, other: Share) {
        self.count += other.count;
        self.requested_millis = self.requested_millis.saturating_add(other.requested_millis);
    }
}

/// A workload's pods, as the controller sorts them.
#[derive(Clone, Copy, Debug, Default)]
pub struct Census {
    ready: Share,
    /// Pending, or never Ready yet.
    unready: Share,
    /// Running on a node that has stopped reporting.
    missing: Share,
    /// Some container requests no cpu, so there is no utilisation.
    pub lacks_request: bool,
}

/// `None` if a container has no cpu request.
fn requested_millis(spec: &PodSpec) -> Option<i64> {
    let millis = |resources: &Resources| Some(resources.requests.get(keys::CPU)?.millis());
    let of_containers = || {
        spec.lasting_containers().try_fold(0, |sum, container| {
            Some(millis(&container.resources)?.saturating_add(sum))
        })
    };
    millis(&spec.resources).or_else(of_containers)
}

impl Census {
    pub fn take(cluster: &Cluster, workload: OwnerId) -> Census {
        let mut census = Census::default();
        let mut last: Option<(ClassId, Option<i64>)> = None;
        let pods = cluster.family_pods(workload).map(|id| cluster.pod(id));
        for pod in pods.filter(|pod| pod.state.is_active()) {
            let millis = match last {
                Some((class, millis)) if class == pod.class => millis,
                _ => requested_millis(&cluster.class(pod.class).key.spec),
            };
            last = Some((pod.class, millis));
            census.lacks_request |= millis.is_none();
            let is_cut_off = || pod.node.is_some_and(|node| cluster.node(node).is_silent);
            let share = if pod.state.has(PodState::READY) {
                &mut census.ready
            } else if pod.state.has(PodState::RUNNING) && is_cut_off() {
                &mut census.missing
            } else {
                &mut census.unready
            };
            share.add(Share {
                count: 1,
                requested_millis: millis.unwrap_or(0),
            });
        }
        census
    }

    /// `None` if the metric cannot be read, which leaves the replicas as they are.
    pub fn recommend(&self, target: CpuTarget, load_millis: i64, current: u32) -> Option<u32> {
        let needs_requests = matches!(target, CpuTarget::Utilization(_));
        let has_requests = !self.lacks_request && self.ready.requested_millis > 0;
        if self.ready.count == 0 || (needs_requests && !has_requests) {
            return None;
        }
        let plain_ratio = target.ratio(load_millis, self.ready);
        let (mut used_millis, mut counted) = (load_millis, self.ready);
        if plain_ratio > 1.0 {
            counted.add(self.unready);
            counted.add(self.missing);
        } else if plain_ratio < 1.0 {
            counted.add(self.missing);
            used_millis = used_millis.saturating_add(target.cautious_usage(self.missing));
        }
        let ratio = target.ratio(used_millis, counted);
        let is_up = ratio > 1.0;
        if (1.0 - TOLERANCE..=1.0 + TOLERANCE).contains(&ratio) || is_up != (plain_ratio > 1.0) {
            return Some(current);
        }
        let wanted = (ratio * counted.count as f64).ceil() as u32;
        let was_corrected = counted.count > self.ready.count;
        let goes_the_wrong_way = was_corrected && is_up == (wanted < current);
        Some(if goes_the_wrong_way { current } else { wanted })
    }
}
