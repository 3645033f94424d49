//! One seed of one candidate: its run, and that run again with each loss that it must survive.

use std::cmp::Reverse;

use rayon::prelude::*;

use super::{Measure, Survive};
use crate::cluster::{Cluster, ResourceId};
use crate::engine::Simulation;
use crate::model::scenario::{Expectation, Scenario};
use crate::model::{Text, keys};
use crate::outcome::Summary;
use crate::study::Failure;
use crate::study::grid::Start;
use crate::study::loss::Loss;
use crate::time::{Span, Time};

const PENDING: &str = "pendingFinal";
/// Where pods come and go, a loss comes after this part of the run, and so lasts for most of it.
const LOSS_AFTER_ONE_IN: i64 = 10;
/// A lost node's pods are collected only after about a minute, so a shorter run would hide the loss.
const AFTERMATH_MIN: Span = Span::minutes(3);

fn nothing_pending() -> Expectation {
    Expectation {
        metric: PENDING.to_owned(),
        at_most: Some(0.0),
        ..Expectation::default()
    }
}

/// Adds that nothing be left Pending, unless the Scenario has its own bound on that.
pub(super) fn expect_nothing_pending(scenario: &mut Scenario) {
    let expect = &mut scenario.spec.expect;
    if expect.iter().all(|expected| expected.metric != PENDING) {
        expect.push(nothing_pending());
    }
}

/// What a run cost, by each measure.
#[derive(Clone, Copy, Debug)]
pub(super) struct Bill {
    cost: Option<f64>,
    hourly_cost: Option<f64>,
    cpu_millis: i64,
}

impl Bill {
    fn new(summary: &Summary, cluster: &Cluster) -> Bill {
        let nodes = cluster.nodes();
        Bill {
            cost: summary.metrics.cost,
            hourly_cost: summary.metrics.hourly_cost_final,
            cpu_millis: nodes
                .map(|(_, node)| node.allocatable.get(ResourceId::CPU))
                .sum(),
        }
    }

    /// Infinite if unpriced. It is rounded, so that three nodes at 0.1 tie with one at 0.3.
    pub fn by(self, measure: Measure) -> f64 {
        let amount = match measure {
            Measure::Cost => self.cost,
            Measure::HourlyCostFinal => self.hourly_cost,
            Measure::AllocatableCpu => Some(self.cpu_millis as f64 / 1000.0),
        };
        amount.map_or(f64::INFINITY, |amount| (amount * 1e9).round() / 1e9)
    }
}

/// How one seed went.
#[derive(Debug)]
pub(super) struct Attempt {
    pub bill: Bill,
    /// Empty if it passed.
    pub failures: Vec<Failure>,
    /// The flags that `podsim run` needs besides the plan's, to show the failure.
    pub replay_words: Vec<String>,
    pub assumptions: Vec<Text>,
    pub not_modelled: Vec<Text>,
}

impl Attempt {
    pub fn new(start: &Start, seed: u64, survive: Option<Survive>) -> Result<Attempt, String> {
        let mut simulation = start.with_seed(seed);
        simulation.run();
        let summary = simulation.summary();
        let mut attempt = Attempt {
            bill: Bill::new(&summary, simulation.cluster()),
            failures: Failure::all(&summary, &start.scenario.spec.expect),
            replay_words: Vec::new(),
            assumptions: summary.assumptions,
            not_modelled: summary.not_modelled,
        };
        if let Some(survive) = survive.filter(|_| summary.passed) {
            if comes_and_goes(&start.scenario) {
                let length = simulation.now().since_start().as_micros();
                simulation = start.with_seed(seed);
                simulation.run_until(Time::ZERO + Span::micros(length / LOSS_AFTER_ONE_IN));
            }
            attempt.try_losses(&simulation, &start.scenario, survive)?;
        }
        if !attempt.failures.is_empty()
            && start.scenario.spec.expect.last() == Some(&nothing_pending())
        {
            let flag = ["--expect".to_owned(), nothing_pending().to_string()];
            attempt.replay_words.extend(flag);
        }
        Ok(attempt)
    }

    /// Stops at the first loss that fails. The heaviest goes first, as the likeliest to.
    fn try_losses(
        &mut self,
        before: &Simulation,
        scenario: &Scenario,
        survive: Survive,
    ) -> Result<(), String> {
        let cluster = before.cluster();
        let mut losses = match survive {
            Survive::Node => Loss::of_nodes(cluster),
            Survive::Zone => Loss::of_zones(cluster),
        };
        if losses.is_empty() && !cluster.node_ids().is_empty() {
            return Err(format!(
                "no node has the label {}, so there is no zone to lose: give the pool `zones`",
                keys::ZONE
            ));
        }
        let pods = |loss: &Loss| {
            loss.nodes
                .iter()
                .map(|&id| cluster.node(id).pods.len())
                .sum::<usize>()
        };
        losses.sort_by_cached_key(|loss| Reverse(pods(loss)));
        let fails = |loss| {
            let failures = failures_after(loss, before, scenario);
            (!failures.is_empty()).then_some((loss, failures))
        };
        if let Some((loss, failures)) = losses.par_iter().find_map_first(fails) {
            self.failures = failures;
            self.blame(loss, survive);
        }
        Ok(())
    }

    fn blame(&mut self, loss: &Loss, survive: Survive) {
        let (noun, target) = (survive.noun(), &loss.target);
        for failure in &mut self.failures {
            failure.what = format!("{} with a {noun} lost", failure.what);
            failure.detail = format!("{}, without {noun} {target}", failure.detail);
        }
        let command = match survive {
            Survive::Node => format!("delete node {target}"),
            Survive::Zone => format!("delete nodes -l {}={target}", keys::ZONE),
        };
        self.replay_words = vec!["--do".to_owned(), command];
    }
}

fn failures_after(loss: &Loss, before: &Simulation, scenario: &Scenario) -> Vec<Failure> {
    let mut simulation = before.clone();
    loss.inflict(&mut simulation);
    simulation.run();
    if scenario.spec.duration.is_some() {
        simulation.run_until(simulation.now().max(before.now() + AFTERMATH_MIN));
    }
    Failure::all(&simulation.summary(), &scenario.spec.expect)
}

/// Whether the end of the run might not show the load that a smaller cluster would have to carry.
fn comes_and_goes(scenario: &Scenario) -> bool {
    let spec = &scenario.spec;
    spec.duration.is_some()
        || !spec.traces.is_empty()
        || spec.arrivals.iter().any(|stream| stream.lifetime.is_some())
}
