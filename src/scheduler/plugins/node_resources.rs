//! NodeResourcesFit and NodeResourcesBalancedAllocation: room for a pod, and how full it leaves a
//! node. A double divides these integers exactly for amounts below 82 TiB.

use fearless_simd::Simd;
use fearless_simd::prelude::*;
use smallvec::SmallVec;

use super::{Parked, Plugin};
use crate::cluster::{Cluster, Requests, ResourceId, Resources};
use crate::model::scheduler_config::{ResourceWeight, ShapePoint, StrategyType};
use crate::model::{Text, keys};
use crate::scheduler::lanes::{Divisor, Lanes, choose, splat, vectors};
use crate::scheduler::plan::{Planner, Severity, Test};
use crate::scheduler::profile::Profile;
use crate::scheduler::snapshot::{Columns, Happening};

/// What a profile says about resources. A weight of 0 means that the score is off.
#[derive(Debug, Default)]
pub struct Settings {
    pub fit_weight: f64,
    pub balance_weight: f64,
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
        Settings {
            fit_weight: weight_of(Plugin::NodeResourcesFit),
            balance_weight: weight_of(Plugin::NodeResourcesBalancedAllocation),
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
#[derive(Clone, Debug, Default)]
pub struct Demand {
    /// What must be free on a node: `pods` first, and nothing that is not requested.
    pub needs: SmallVec<[(ResourceId, f64); 4]>,
    fit: SmallVec<[Share; 3]>,
    balance: SmallVec<[Share; 3]>,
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
        self.needs.clear();
        for &(resource, amount) in native.iter().chain(resources.others(requests.other)) {
            if amount > 0 && !(resource.is_scalar() && settings.ignores(resources, resource)) {
                self.needs.push((resource, amount as f64));
            }
        }
        let share = |&(resource, weight): &(ResourceId, f64), requests: &Requests| {
            let amount = resources.requested(requests, resource) as f64;
            (amount > 0.0 || !resource.is_scalar()).then_some(Share {
                resource,
                amount,
                weight,
            })
        };
        let when_scored = Requests {
            cpu_millis: scored.0,
            memory_bytes: scored.1,
            ..*requests
        };
        self.fit.clear();
        self.fit.extend(
            settings
                .fit_resources
                .iter()
                .filter_map(|one| share(one, &when_scored)),
        );
        self.balance.clear();
        self.balance.extend(
            settings
                .balance_resources
                .iter()
                .filter_map(|one| share(one, requests)),
        );
        if self.balance.iter().all(|share| share.amount == 0.0) {
            self.balance.clear();
        }
    }

    pub fn skips_balance(&self) -> bool {
        self.balance.is_empty()
    }

    /// The nodes of a block that have room.
    #[inline(always)]
    pub fn fits<S: Simd>(&self, simd: S, columns: &Columns, block: usize) -> u64 {
        let mut nodes = u64::MAX;
        for &(resource, amount) in &self.needs {
            nodes &= columns.of(resource).free.0[block].at_least(simd, amount);
        }
        nodes
    }

    /// The two weighted scores of a block, added up.
    #[inline(always)]
    pub fn score<S: Simd>(
        &self,
        simd: S,
        settings: &Settings,
        columns: &Columns,
        block: usize,
        totals: &mut Lanes,
    ) {
        *totals = Lanes::default();
        if settings.fit_weight > 0.0 {
            self.add_fit_score(simd, settings, columns, block, totals);
        }
        if settings.balance_weight > 0.0 && !self.skips_balance() {
            self.add_balance_score(simd, settings, columns, block, totals);
        }
    }

    /// Adds the weighted Fit score of a block.
    #[inline(always)]
    pub fn add_fit_score<S: Simd>(
        &self,
        simd: S,
        settings: &Settings,
        columns: &Columns,
        block: usize,
        totals: &mut Lanes,
    ) {
        let is_shaped = settings.strategy == StrategyType::RequestedToCapacityRatio;
        // While every node counts every resource, one divisor serves the whole block.
        let mut is_uniform = !is_shaped;
        let (mut sums, mut weight_sum) = (Lanes::default(), 0.0);
        let mut left_out: SmallVec<[(u64, f64); 3]> = SmallVec::new();
        for share in &self.fit {
            let columns = columns.of(share.resource);
            let (allocatable, free) = (
                &columns.allocatable.0[block],
                &columns.free_when_scored().0[block],
            );
            let mut uncounted = columns.lacking[block];
            for at in vectors::<S>() {
                let capacity = allocatable.load(simd, at).max(1.0);
                let left = (free.load(simd, at) - share.amount).max(0.0);
                let part = if settings.strategy == StrategyType::LeastAllocated {
                    left
                } else {
                    allocatable.load(simd, at) - left
                };
                let mut score = (part * 100.0 / capacity).floor();
                if is_shaped {
                    score = S::f64s::from_fn(simd, |lane| {
                        settings.shape[score.as_slice()[lane] as usize]
                    });
                    score = choose(simd, uncounted, at, splat(simd, 0.0), score);
                    uncounted |= score.simd_eq(0.0).to_bitmask() << at;
                }
                sums.add(simd, at, score * share.weight);
            }
            weight_sum += share.weight;
            if uncounted != 0 {
                is_uniform = false;
                left_out.push((uncounted, share.weight));
            }
        }
        if is_uniform {
            let divisor = Divisor::new(f64::max(weight_sum, 1.0));
            for at in vectors::<S>() {
                totals.add(
                    simd,
                    at,
                    divisor.divide::<S>(sums.load(simd, at)) * settings.fit_weight,
                );
            }
            return;
        }
        let mut weights = Lanes([weight_sum; _]);
        for (nodes, weight) in left_out {
            weights.add_where(simd, nodes, -weight);
        }
        for at in vectors::<S>() {
            let mean = sums.load(simd, at) / weights.load(simd, at).max(1.0);
            totals.add(
                simd,
                at,
                if is_shaped {
                    mean.round()
                } else {
                    mean.floor()
                } * settings.fit_weight,
            );
        }
    }

    /// Adds the weighted BalancedAllocation score of a block.
    #[inline(always)]
    pub fn add_balance_score<S: Simd>(
        &self,
        simd: S,
        settings: &Settings,
        columns: &Columns,
        block: usize,
        totals: &mut Lanes,
    ) {
        let [first, second] = &self.balance[..] else {
            return self.add_balance_of_many(settings, columns, block, totals);
        };
        let (one, other) = (columns.of(first.resource), columns.of(second.resource));
        let lacking = one.lacking[block] | other.lacking[block];
        let one = (&one.allocatable.0[block], &one.free.0[block], first.amount);
        let other = (
            &other.allocatable.0[block],
            &other.free.0[block],
            second.amount,
        );
        for at in vectors::<S>() {
            let deviation =
                ((fraction_used(simd, one, at) - fraction_used(simd, other, at)) * 0.5).abs();
            let deviation = choose(simd, lacking, at, splat(simd, 0.0), deviation);
            totals.add(
                simd,
                at,
                ((splat(simd, 1.0) - deviation) * 100.0).floor() * settings.balance_weight,
            );
        }
    }

    /// For any number of resources but two, of which each node may lack some.
    fn add_balance_of_many(
        &self,
        settings: &Settings,
        columns: &Columns,
        block: usize,
        totals: &mut Lanes,
    ) {
        for (lane, total) in totals.0.iter_mut().enumerate() {
            let fraction = |share: &Share| {
                let columns = columns.of(share.resource);
                let (capacity, free) = (
                    columns.allocatable.0[block].0[lane],
                    columns.free.0[block].0[lane],
                );
                (capacity > 0.0).then(|| ((capacity - free + share.amount) / capacity).min(1.0))
            };
            let fractions: SmallVec<[f64; 4]> = self.balance.iter().filter_map(fraction).collect();
            *total += ((1.0 - deviation(&fractions)) * 100.0).floor() * settings.balance_weight;
        }
    }
}

#[inline(always)]
fn fraction_used<S: Simd>(
    simd: S,
    (allocatable, free, amount): (&Lanes, &Lanes, f64),
    at: usize,
) -> S::f64s {
    let capacity = allocatable.load(simd, at);
    ((capacity - free.load(simd, at) + amount) / capacity.max(1.0)).min(1.0)
}

fn deviation(fractions: &[f64]) -> f64 {
    match fractions {
        [] | [_] => 0.0,
        [one, other] => ((one - other) / 2.0).abs(),
        _ => {
            let count = fractions.len() as f64;
            let mean = fractions.iter().sum::<f64>() / count;
            (fractions
                .iter()
                .map(|fraction| (fraction - mean) * (fraction - mean))
                .sum::<f64>()
                / count)
                .sqrt()
        }
    }
}

pub fn filter(planner: &mut Planner) {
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
