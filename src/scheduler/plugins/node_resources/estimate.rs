//! The two resource scores of the usual profile, in single precision and without dividing.
//!
//! Each score rounds a percentage down. Single precision misses that percentage by less than
//! `MARGIN`, so the result is the exact one unless the percentage is that close to a whole number.
//! A block with such a node is left to `scoring`.

use fearless_simd::Simd;
use fearless_simd::prelude::*;

use super::{Demand, Settings};
use crate::model::scheduler_config::StrategyType;
use crate::scheduler::lanes::{Singles, single_vectors};
use crate::scheduler::snapshot::{Columns, ResourceColumns, Rounded};

/// Six steps of a single near 100. All the roundings of one percentage add up to less than four.
const MARGIN: f32 = 6.0 / (1 << 17) as f32;

/// What the pod asks of one resource.
#[derive(Clone, Copy)]
struct Ask<'a> {
    columns: &'a ResourceColumns,
    amount: f32,
    /// As the Fit score sees it.
    scored_amount: f32,
    /// Its part in the Fit score's mean.
    share: f32,
}

/// How to estimate one pod's scores.
#[derive(Clone, Copy)]
pub struct Estimator<'a> {
    asks: [Ask<'a>; 2],
    favours_empty: bool,
    /// Half the step between two means, which keeps rounding from moving one below a whole number.
    mean_offset: f32,
    fit_weight: f32,
    balance_weight: f32,
}

impl Demand {
    /// `None` unless both scores look at the same two resources, and Fit is linear in them.
    #[inline(always)]
    pub fn estimator<'a>(
        &self,
        settings: &Settings,
        columns: &'a Columns,
    ) -> Option<Estimator<'a>> {
        let [one, other] = &self.fit[..] else {
            return None;
        };
        let (amounts, balance_weight) = match &self.balance[..] {
            [] => ([one.amount, other.amount], 0.0),
            [first, second]
                if (first.resource, second.resource) == (one.resource, other.resource) =>
            {
                ([first.amount, second.amount], settings.weights.balance)
            }
            _ => return None,
        };
        let step = 1.0 / (one.weight + other.weight) as f32;
        let ask = |share: &super::Share, amount: f64| Ask {
            columns: columns.of(share.resource),
            amount: amount as f32,
            scored_amount: share.amount as f32,
            share: share.weight as f32 * step,
        };
        (settings.strategy != StrategyType::RequestedToCapacityRatio).then(|| Estimator {
            asks: [ask(one, amounts[0]), ask(other, amounts[1])],
            favours_empty: settings.strategy == StrategyType::LeastAllocated,
            mean_offset: step / 2.0,
            fit_weight: settings.weights.fit as f32,
            balance_weight: balance_weight as f32,
        })
    }
}

/// One resource on the nodes of a block.
#[derive(Clone, Copy)]
struct Side<'a> {
    nodes: &'a Rounded,
    free_when_scored: &'a Singles,
    /// A Fit percentage less than this above a whole number leaves doubt.
    doubt: f32,
    ask: Ask<'a>,
}

impl<'a> Side<'a> {
    #[inline(always)]
    fn plain(ask: Ask<'a>, block: usize) -> Side<'a> {
        let nodes = &ask.columns.rounded[block];
        Side {
            nodes,
            free_when_scored: &nodes.free,
            // On other nodes, whatever is that close to a whole number is one.
            doubt: if nodes.finely_divided == 0 {
                0.0
            } else {
                2.0 * MARGIN
            },
            ask: Ask {
                scored_amount: ask.amount,
                ..ask
            },
        }
    }

    #[inline(always)]
    fn with_defaults(ask: Ask<'a>, block: usize) -> Side<'a> {
        Side {
            free_when_scored: ask.columns.free_when_scored(block).1,
            ask,
            ..Side::plain(ask, block)
        }
    }

    /// The percentage that the pod leaves free.
    #[inline(always)]
    fn left<S: Simd>(&self, simd: S, at: usize, free: &Singles, amount: f32) -> S::f32s {
        ((free.load(simd, at) - amount) * self.nodes.percent_a_unit.load(simd, at)).max(0.0)
    }

    /// The Fit score of this resource alone, and the lanes in which that is sure.
    #[inline(always)]
    fn fit<S: Simd>(&self, simd: S, at: usize, favours_empty: bool) -> (S::f32s, S::mask32s) {
        let left = self.left(simd, at, self.free_when_scored, self.ask.scored_amount);
        let raised = if favours_empty {
            left + MARGIN
        } else {
            S::f32s::splat(simd, 100.0 + MARGIN) - left
        };
        round_down::<S>(raised, self.doubt)
    }
}

/// Also gives the lanes that were at least `doubt` above a whole number.
#[inline(always)]
fn round_down<S: Simd>(values: S::f32s, doubt: f32) -> (S::f32s, S::mask32s) {
    let whole = values.floor();
    (whole, (values - whole).simd_ge(doubt))
}

impl Estimator<'_> {
    /// Scores a block, and says whether all of `nodes` are sure to have their exact scores.
    #[inline(always)]
    pub fn score<S: Simd>(&self, simd: S, block: usize, nodes: u64) -> (Singles, bool) {
        let mut totals = Singles::default();
        let [one, other] = self.asks;
        let plain = [Side::plain(one, block), Side::plain(other, block)];
        let has_defaults = plain[0].nodes.defaulted | plain[1].nodes.defaulted != 0
            || (one.amount, other.amount) != (one.scored_amount, other.scored_amount);
        // The first call is the second with more known, from which the compiler halves its work.
        let sure = if self.favours_empty && !has_defaults {
            self.score_sides(simd, plain, true, &mut totals)
        } else {
            let sides = [
                Side::with_defaults(one, block),
                Side::with_defaults(other, block),
            ];
            self.score_sides(simd, sides, self.favours_empty, &mut totals)
        };
        let doubtful = !sure | plain[0].nodes.lacking | plain[1].nodes.lacking;
        (totals, doubtful & nodes == 0)
    }

    /// Returns the nodes whose scores are sure. Fusing changes none of those.
    #[inline(always)]
    fn score_sides<S: Simd>(
        &self,
        simd: S,
        [one, other]: [Side; 2],
        favours_empty: bool,
        totals: &mut Singles,
    ) -> u64 {
        let balance_doubt = 2.0 * MARGIN * self.balance_weight.min(1.0);
        let mut sure = 0;
        for at in single_vectors::<S>() {
            let (first, is_first_sure) = one.fit(simd, at, favours_empty);
            let (second, is_second_sure) = other.fit(simd, at, favours_empty);
            let mean = first.mul_add(
                one.ask.share,
                second.mul_add(other.ask.share, self.mean_offset),
            );

            let difference = one.left(simd, at, &one.nodes.free, one.ask.amount)
                - other.left(simd, at, &other.nodes.free, other.ask.amount);
            let raised = difference.abs().mul_add(-0.5, 100.0 + MARGIN);
            let (balance, is_sure) = round_down::<S>(raised, balance_doubt);

            let total = mean
                .floor()
                .mul_add(self.fit_weight, balance * self.balance_weight);
            totals.store::<S>(at, total);
            sure |= (is_first_sure & is_second_sure & is_sure).to_bitmask() << at;
        }
        sure
    }
}

#[cfg(test)]
mod tests {
    use std::sync::Arc;

    use fearless_simd::{Level, dispatch};

    use super::*;
    use crate::cluster::{Cluster, Requests, ResourceId};
    use crate::model::node::{Node, NodeStatus};
    use crate::model::{Meta, Quantity, keys};
    use crate::scheduler::lanes::WIDTH;
    use crate::scheduler::plugins::node_resources::Weights;
    use crate::scheduler::snapshot::Snapshot;
    use crate::time::RandomStream;

    fn cluster_of(sizes: &[[i64; 2]]) -> Cluster {
        let mut cluster = Cluster::default();
        for (index, [cpu, memory]) in sizes.iter().enumerate() {
            let allocatable = [
                (keys::CPU, Quantity::from_millis(*cpu)),
                (keys::MEMORY, Quantity::from_units(*memory)),
            ];
            let status = NodeStatus {
                allocatable: allocatable.into_iter().collect(),
                ..NodeStatus::default()
            };
            let node = Node {
                metadata: Meta::named(None, &index.to_string()),
                status: Arc::new(status),
                ..Node::default()
            };
            cluster.add_node(Arc::new(node), None, None);
        }
        cluster
    }

    /// An amount that is a whole percentage of `size`, or misses one by very little.
    fn nearly_whole(size: i64, random: &mut RandomStream) -> i64 {
        let reach = (size >> (14 + random.below(12))).max(1);
        let miss = random.below(2 * reach as usize + 1) as i64 - reach;
        (size * random.below(101) as i64 / 100 + miss).clamp(1, size)
    }

    #[test]
    fn a_score_that_is_called_sure_is_the_exact_one() {
        let mut random = RandomStream::new(1, "estimates");
        let (mut sure, mut wrong_but_doubted) = (0, 0);
        for round in 0..60 {
            let (step, steps) = [(1, 10_000), (10, 10_000), (100, 10_000), (1, 900_000)][round % 4];
            let mut size = || {
                [
                    step * (1 + random.below(steps) as i64),
                    1 + random.below(1 << 41) as i64,
                ]
            };
            let sizes: Vec<_> = (0..WIDTH).map(|_| size()).collect();
            let (mut cluster, mut snapshot) = (cluster_of(&sizes), Snapshot::default());
            snapshot.follow(&mut cluster);
            snapshot.refresh_columns(&cluster);
            let settings = Settings {
                weights: Weights {
                    fit: 1000.0,
                    balance: 1.0,
                },
                strategy: [StrategyType::LeastAllocated, StrategyType::MostAllocated]
                    [round / 4 % 2],
                fit_resources: vec![
                    (ResourceId::CPU, 1.0),
                    (ResourceId::MEMORY, 1.0 + (round % 3) as f64),
                ],
                balance_resources: vec![(ResourceId::CPU, 1.0), (ResourceId::MEMORY, 1.0)],
                ..Settings::default()
            };
            for lane in (0..WIDTH).cycle().take(300) {
                let [cpu_millis, memory_bytes] =
                    sizes[lane].map(|size| nearly_whole(size, &mut random));
                let requests = Requests {
                    cpu_millis,
                    memory_bytes,
                    ..Requests::default()
                };
                let mut demand = Demand::default();
                demand.set(
                    &settings,
                    &cluster.resources,
                    &requests,
                    (cpu_millis, memory_bytes),
                );
                let estimator = demand.estimator(&settings, &snapshot.columns).unwrap();
                let ((estimates, is_sure), exact) = dispatch!(Level::new(), simd => (
                    estimator.score(simd, 0, 1 << lane),
                    demand.score(simd, &settings, settings.weights, (&snapshot.columns, 0)),
                ));
                let is_right = f64::from(estimates.0[lane]) == exact.0[lane];
                assert!(is_right || !is_sure, "{requests:?} on {:?}", sizes[lane]);
                sure += usize::from(is_sure);
                wrong_but_doubted += usize::from(!is_right);
            }
        }
        assert!(
            sure > 1000 && wrong_but_doubted > 1000,
            "{sure} sure, {wrong_but_doubted} wrong"
        );
    }
}
