//! The two resource scores, for a block of nodes and any profile.
//!
//! All of it is exact for amounts below 82 TiB.

use fearless_simd::Simd;
use fearless_simd::prelude::*;
use smallvec::SmallVec;

use super::{Demand, Settings, Share, Weights};
use crate::model::scheduler_config::StrategyType;
use crate::scheduler::lanes::{Lanes, choose, splat, vectors};
use crate::scheduler::snapshot::Columns;

/// One resource on the nodes of a block, with the pod added to each.
#[derive(Clone, Copy)]
struct Usage<'a> {
    allocatable: &'a Lanes,
    free: &'a Lanes,
    amount: f64,
    weight: f64,
    /// The nodes that have none of it, and leave it out of their scores.
    lacking: u64,
}

/// A vector of nodes' use of one resource.
#[derive(Clone, Copy)]
struct Used<S: Simd> {
    amount: S::f64s,
    capacity: S::f64s,
    fraction: S::f64s,
}

impl<'a> Usage<'a> {
    #[inline(always)]
    fn of(share: &Share, columns: &'a Columns, block: usize, is_for_fit: bool) -> Usage<'a> {
        let columns = columns.of(share.resource);
        let (rounded, exact) = (&columns.rounded[block], &columns.exact[block]);
        Usage {
            allocatable: &exact.allocatable,
            free: if is_for_fit {
                columns.free_when_scored(block).0
            } else {
                &exact.free
            },
            amount: share.amount,
            weight: share.weight,
            lacking: rounded.lacking,
        }
    }

    /// Lanes that lack the resource hold nonsense.
    #[inline(always)]
    fn at<S: Simd>(&self, simd: S, at: usize) -> Used<S> {
        let capacity = self.allocatable.load(simd, at);
        let amount = (capacity - self.free.load(simd, at) + self.amount).min(capacity);
        Used {
            amount,
            capacity,
            fraction: amount / capacity,
        }
    }
}

impl<S: Simd> Used<S> {
    /// The percentage that is used, as a whole number. What is left rounds down if this rounds up.
    #[inline(always)]
    fn percentage(self, rounds_up: bool) -> S::f64s {
        // The fraction is close enough to give the nearest, and multiplying back tells which side.
        let nearest = (self.fraction * 100.0).round_ties_even();
        let (exact, rounded) = (self.amount * 100.0, nearest * self.capacity);
        if rounds_up {
            exact.simd_gt(rounded).select(nearest + 1.0, nearest)
        } else {
            rounded.simd_gt(exact).select(nearest - 1.0, nearest)
        }
    }
}

/// The BalancedAllocation score of two resources, whose deviation is half their difference.
#[inline(always)]
fn balance_of_two<S: Simd>(simd: S, one: Used<S>, other: Used<S>) -> S::f64s {
    // Halving is exact, so this rounds just as `(1 - difference / 2) * 100` does.
    ((splat(simd, 2.0) - (one.fraction - other.fraction).abs()) * 50.0).floor()
}

impl Demand {
    /// The two scores of a block, weighted and added up.
    #[inline(always)]
    pub fn score<S: Simd>(
        &self,
        simd: S,
        settings: &Settings,
        weights: Weights,
        (columns, block): (&Columns, usize),
    ) -> Lanes {
        let mut totals = Lanes::default();
        if weights.fit > 0.0 {
            self.add_fit(simd, settings, weights.fit, (columns, block), &mut totals);
        }
        if weights.balance > 0.0 && !self.skips_balance() {
            self.add_balance(simd, weights.balance, (columns, block), &mut totals);
        }
        totals
    }

    #[inline(always)]
    fn add_fit<S: Simd>(
        &self,
        simd: S,
        settings: &Settings,
        weight: f64,
        (columns, block): (&Columns, usize),
        totals: &mut Lanes,
    ) {
        let is_shaped = settings.strategy == StrategyType::RequestedToCapacityRatio;
        let favours_empty = settings.strategy == StrategyType::LeastAllocated;
        let (mut sums, mut weights) = (Lanes::default(), Lanes::default());
        for usage in self
            .fit
            .iter()
            .map(|share| Usage::of(share, columns, block, true))
        {
            let mut counted = !usage.lacking;
            for at in vectors::<S>() {
                let used = usage.at(simd, at).percentage(favours_empty);
                let mut score = if favours_empty {
                    splat(simd, 100.0) - used
                } else {
                    used
                };
                if is_shaped {
                    score = S::f64s::from_fn(simd, |lane| {
                        settings.shape[(score.as_slice()[lane] as usize).min(100)]
                    });
                    counted &= !(score.simd_eq(0.0).to_bitmask() << at);
                }
                sums.add(
                    simd,
                    at,
                    choose(simd, counted, at, score * usage.weight, splat(simd, 0.0)),
                );
            }
            weights.add_where(simd, counted, usage.weight);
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
                } * weight,
            );
        }
    }

    #[inline(always)]
    fn add_balance<S: Simd>(
        &self,
        simd: S,
        weight: f64,
        (columns, block): (&Columns, usize),
        totals: &mut Lanes,
    ) {
        let usages: SmallVec<[_; 4]> = self
            .balance
            .iter()
            .map(|share| Usage::of(share, columns, block, false))
            .collect();
        if let [one, other] = &usages[..] {
            for at in vectors::<S>() {
                let score = balance_of_two(simd, one.at(simd, at), other.at(simd, at));
                totals.add(
                    simd,
                    at,
                    choose(
                        simd,
                        one.lacking | other.lacking,
                        at,
                        splat(simd, 100.0),
                        score,
                    ) * weight,
                );
            }
            return;
        }
        for (lane, total) in totals.0.iter_mut().enumerate() {
            *total += ((1.0 - deviation(&usages, lane)) * 100.0).floor() * weight;
        }
    }
}

/// The standard deviation of one node's fractions, for any number of resources.
fn deviation(usages: &[Usage], lane: usize) -> f64 {
    let fraction = |usage: &Usage| {
        let capacity = usage.allocatable.0[lane];
        (capacity > 0.0)
            .then(|| ((capacity - usage.free.0[lane] + usage.amount) / capacity).min(1.0))
    };
    let fractions: SmallVec<[f64; 4]> = usages.iter().filter_map(fraction).collect();
    match fractions[..] {
        [] | [_] => 0.0,
        [one, other] => ((one - other) / 2.0).abs(),
        _ => {
            let count = fractions.len() as f64;
            let mean = fractions.iter().sum::<f64>() / count;
            let squares = fractions
                .iter()
                .map(|fraction| (fraction - mean) * (fraction - mean));
            (squares.sum::<f64>() / count).sqrt()
        }
    }
}
