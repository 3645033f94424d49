//! NodeResourcesFit and NodeResourcesBalancedAllocation: room for a pod, and how full it leaves a
//! node.

mod estimate;
mod scoring;

use super::{Parked, Plugin};
use crate::cluster::{Cluster, Requests, ResourceId, Resources};
use crate::model::scheduler_config::{ResourceWeight, ShapePoint, StrategyType};
use crate::model::{Text, keys};
use crate::scheduler::lanes::Precision;
use crate::scheduler::plan::{Planner, Severity, Test};
use crate::scheduler::profile::Profile;
use crate::scheduler::snapshot::Happening;

/// The weights of the two scores. One that is off has 0.
#[derive(Clone, Copy, Debug, Default)]
pub struct Weights {
    pub fit: f64,
    pub balance: f64,
}

/// What a profile says about resources.
#[derive(Debug, Default)]
pub struct Settings {
    pub weights: Weights,
    /// What the sum of the two scores takes. `None` if the weights are too large for the cache.
    pub precision: Option<Precision>,
    strategy: StrategyType,
    /// For RequestedToCapacityRatio, the score of each whole percentage.
    shape: Vec<f64>,
    fit_resources: Vec<(ResourceId, f64)>,
    balance_resources: Vec<(ResourceId, f64)>,
    ignored: Vec<Text>,
    ignored_groups: Vec<Text>,
}

fn weighted(listed: &[ResourceWeight], cluster: &mut Cluster) -> Vec<(ResourceId, f64)> {
    if listed.is_empty() {
        return vec![(ResourceId::CPU, 1.0), (ResourceId::MEMORY, 1.0)];
    }
    let scored = listed.iter().filter(|one| &*one.name != keys::PODS);
    scored
        .map(|one| {
            (
                cluster.resources.intern(&one.name),
                f64::from(one.weight.max(1)),
            )
        })
        .collect()
}

fn shape_at(points: &[ShapePoint], percent: u32) -> f64 {
    let at = |point: &ShapePoint| (i64::from(point.utilization), i64::from(point.score) * 10);
    let next = points.iter().position(|point| percent <= point.utilization);
    let score = match next {
        None => points.last().map_or(0, |last| at(last).1),
        Some(0) => at(&points[0]).1,
        Some(next) => {
            let ((x0, y0), (x1, y1)) = (at(&points[next - 1]), at(&points[next]));
            y0 + (y1 - y0) * (i64::from(percent) - x0) / (x1 - x0)
        }
    };
    score as f64
}

impl Settings {
    pub fn new(profile: &Profile, cluster: &mut Cluster) -> Settings {
        let weight_of = |wanted| {
            profile
                .scorers
                .iter()
                .find(|(plugin, _)| *plugin == wanted)
                .map_or(0.0, |one| one.1)
        };
        let fit = profile.arguments(Plugin::NodeResourcesFit);
        let strategy = fit.scoring_strategy.clone().unwrap_or_default();
        let weights = Weights {
            fit: weight_of(Plugin::NodeResourcesFit),
            balance: weight_of(Plugin::NodeResourcesBalancedAllocation),
        };
        Settings {
            weights,
            precision: Precision::for_scores_up_to((weights.fit + weights.balance) * 100.0),
            strategy: strategy.kind,
            shape: (0..=100)
                .map(|percent| shape_at(&strategy.requested_to_capacity_ratio.shape, percent))
                .collect(),
            fit_resources: weighted(&strategy.resources, cluster),
            balance_resources: weighted(
                &profile
                    .arguments(Plugin::NodeResourcesBalancedAllocation)
                    .resources,
                cluster,
            ),
            ignored: fit.ignored_resources.clone(),
            ignored_groups: fit.ignored_resource_groups.clone(),
        }
    }

    /// Whether the filter is told to overlook this extended resource.
    pub fn ignores(&self, resources: &Resources, resource: ResourceId) -> bool {
        let name = resources.name(resource);
        let Some((group, _)) = name
            .split_once('/')
            .filter(|_| !name.contains("kubernetes.io/"))
        else {
            return false;
        };
        self.ignored.contains(name)
            || self
                .ignored_groups
                .iter()
                .any(|ignored| &**ignored == group)
    }
}

#[derive(Clone, Copy, Debug)]
struct Share {
    resource: ResourceId,
    amount: f64,
    weight: f64,
}

/// What one pod asks for, as the filter and each score see it.
#[derive(Clone, Debug)]
pub struct Demand {
    /// What must be free on a node: `pods` first, and nothing that is not requested.
    pub needs: Vec<(ResourceId, f64)>,
    fit: Vec<Share>,
    balance: Vec<Share>,
    /// It reads the columns of no resource with a higher id.
    pub last_resource: ResourceId,
}

impl Default for Demand {
    fn default() -> Demand {
        Demand {
            needs: Vec::new(),
            fit: Vec::new(),
            balance: Vec::new(),
            last_resource: ResourceId::PODS,
        }
    }
}

impl Demand {
    /// `scored` is the cpu and memory by which the Fit score goes.
    pub fn set(
        &mut self,
        settings: &Settings,
        resources: &Resources,
        requests: &Requests,
        scored: (i64, i64),
    ) {
        let native = [
            (ResourceId::PODS, 1),
            (ResourceId::CPU, requests.cpu_millis),
            (ResourceId::MEMORY, requests.memory_bytes),
        ];
        self.last_resource = ResourceId::PODS;
        self.needs.clear();
        for (resource, amount) in native {
            if amount > 0 {
                self.needs.push((resource, amount as f64));
            }
        }
        for &(resource, amount) in resources.others(requests.other) {
            if !(resource.is_scalar() && settings.ignores(resources, resource)) {
                self.needs.push((resource, amount as f64));
                self.last_resource = self.last_resource.max(resource);
            }
        }
        let when_scored = Requests {
            cpu_millis: scored.0,
            memory_bytes: scored.1,
            ..*requests
        };
        let lists = [
            (&mut self.fit, &settings.fit_resources, &when_scored),
            (&mut self.balance, &settings.balance_resources, requests),
        ];
        for (shares, weighted, requests) in lists {
            shares.clear();
            for &(resource, weight) in weighted {
                let amount = resources.requested(requests, resource) as f64;
                if amount > 0.0 || !resource.is_scalar() {
                    shares.push(Share {
                        resource,
                        amount,
                        weight,
                    });
                    self.last_resource = self.last_resource.max(resource);
                }
            }
        }
        if self.balance.iter().all(|share| share.amount == 0.0) {
            self.balance.clear();
        }
    }

    pub fn skips_balance(&self) -> bool {
        self.balance.is_empty()
    }
}

pub fn filter(planner: &mut Planner) {
    planner.plan.checks_room = true;
    planner.check(Test::Room, "", Severity::Unschedulable);
}

pub fn shortage_reason(resources: &Resources, resource: ResourceId) -> String {
    match resource {
        ResourceId::PODS => "Too many pods".to_owned(),
        _ => format!("Insufficient {}", resources.name(resource)),
    }
}

pub fn wakes(parked: &Parked, happening: &Happening) -> bool {
    matches!(happening, Happening::PodLeft(_))
        || parked.sees_nomination_end(happening)
        || happening
            .node_update()
            .is_some_and(|(before, after)| before.allocatable() != after.allocatable())
}
