//! Stabilisation windows and rate limits: how much of a recommendation is followed.

use std::collections::VecDeque;

use crate::model::autoscaling::{Behavior, ScalingPolicy, ScalingRules, ScalingUnit, SelectPolicy};
use crate::time::{Span, Time};

const DOWN_WINDOW_DEFAULT: Span = Span::minutes(5);
/// Without `behavior`, one step up reaches at most twice the replicas, or this many.
const UP_LIMIT_MIN: u32 = 4;
const FOUR_PODS: ScalingPolicy = ScalingPolicy {
    unit: ScalingUnit::Pods,
    value: 4,
    period_seconds: 15,
};
const AS_MANY_AGAIN: ScalingPolicy = ScalingPolicy {
    unit: ScalingUnit::Percent,
    value: 100,
    period_seconds: 15,
};

fn window(rules: &ScalingRules) -> Option<Span> {
    let seconds = rules.stabilization_window_seconds?;
    Some(Span::seconds(seconds.into()))
}

fn period(policy: &ScalingPolicy) -> Span {
    Span::seconds(policy.period_seconds.into())
}

/// For how long the past can affect a decision.
pub fn memory(behavior: Option<&Behavior>) -> Span {
    let directions = behavior
        .iter()
        .flat_map(|both| [&both.scale_up, &both.scale_down]);
    directions
        .flat_map(|rules| rules.policies.iter().map(period).chain(window(rules)))
        .fold(DOWN_WINDOW_DEFAULT, Span::max)
}

/// What one autoscaler has recommended and done of late.
#[derive(Clone, Debug, Default)]
pub struct History {
    /// Of equal recommendations in a row, only the last.
    recommendations: VecDeque<(Time, u32)>,
    /// Replicas added, or below zero removed.
    steps: VecDeque<(Time, i64)>,
}

impl History {
    pub fn is_empty(&self) -> bool {
        self.recommendations.is_empty()
    }

    pub fn recommend(&mut self, now: Time, replicas: u32) {
        match self.recommendations.back_mut() {
            Some(last) if last.1 == replicas => last.0 = now,
            _ => self.recommendations.push_back((now, replicas)),
        }
    }

    pub fn note_step(&mut self, now: Time, from: u32, to: u32) {
        self.steps.push_back((now, i64::from(to) - i64::from(from)));
    }

    /// The latest recommendation stays, so that the history never looks new again.
    pub fn forget_until(&mut self, time: Time) {
        while self.recommendations.len() > 1 && self.recommendations[0].0 <= time {
            self.recommendations.pop_front();
        }
        while self.steps.pop_front_if(|step| step.0 <= time).is_some() {}
    }

    fn recommended_after(&self, time: Time) -> impl Iterator<Item = u32> {
        let latest_first = self.recommendations.iter().rev();
        latest_first
            .take_while(move |one| one.0 > time)
            .map(|one| one.1)
    }

    /// How far to go from `current` towards `wanted`, before the bounds.
    pub fn damp(&self, behavior: Option<&Behavior>, now: Time, current: u32, wanted: u32) -> u32 {
        let highest = |window| self.recommended_after(now - window).fold(wanted, u32::max);
        let Some(Behavior {
            scale_up,
            scale_down,
        }) = behavior
        else {
            let limit = current.saturating_mul(2).max(UP_LIMIT_MIN);
            return highest(DOWN_WINDOW_DEFAULT).min(limit);
        };
        let up_window = window(scale_up).unwrap_or_default();
        let lowest = self
            .recommended_after(now - up_window)
            .fold(wanted, u32::min);
        let stable = current
            .max(lowest)
            .min(highest(window(scale_down).unwrap_or(DOWN_WINDOW_DEFAULT)));
        if stable > current {
            current
                + self
                    .allowance(scale_up, 1, now, current)
                    .min(stable - current)
        } else {
            current
                - self
                    .allowance(scale_down, -1, now, current)
                    .min(current - stable)
        }
    }

    /// By how many replicas the policies let it move up (`sign` 1) or down (-1).
    fn allowance(&self, rules: &ScalingRules, sign: i64, now: Time, current: u32) -> u32 {
        let policies = match &rules.policies[..] {
            [] if sign > 0 => &[FOUR_PODS, AS_MANY_AGAIN][..],
            [] => &[AS_MANY_AGAIN][..],
            given => given,
        };
        let moves = policies.iter().map(|policy| {
            let recent = self
                .steps
                .iter()
                .filter(|step| step.0 > now - period(policy));
            let base = i64::from(current) - recent.map(|step| step.1).sum::<i64>();
            sign * (reach(policy, base, sign) - i64::from(current))
        });
        let chosen = match rules.select_policy.unwrap_or(SelectPolicy::Max) {
            SelectPolicy::Max => moves.max(),
            SelectPolicy::Min => moves.min(),
            SelectPolicy::Disabled => None,
        };
        chosen.unwrap_or(0).clamp(0, u32::MAX.into()) as u32
    }
}

/// Where a policy may end a period that began with `base` replicas.
fn reach(policy: &ScalingPolicy, base: i64, sign: i64) -> i64 {
    let change = sign * i64::from(policy.value);
    let scaled = base as f64 * (1.0 + change as f64 / 100.0);
    match policy.unit {
        ScalingUnit::Pods => base + change,
        ScalingUnit::Percent if sign > 0 => scaled.ceil() as i64,
        ScalingUnit::Percent => scaled as i64,
    }
}
