//! Finds the cheapest params whose runs pass often enough.

mod attempt;
mod results;
mod search;
mod trial;

use serde_json::Value;

pub use results::{Candidate, Measure, PlanReport, Survive};

use super::grid::{Grid, check_pass_rate, seed_count};
use super::results::flags;
use super::statistics::doubt;
use super::{Axis, StudyError};
use crate::input::Inputs;
use crate::model::shell::shell_words;
use trial::{Terms, Trials};

const PASS_RATE_DEFAULT: f64 = 0.95;

/// A search for the cheapest values of some params. A run passes if it meets `expect` and, unless
/// that bounds `pendingFinal` itself, leaves nothing Pending.
///
/// ```
/// use podsim::input::{Inputs, Options};
/// use podsim::study::{Plan, Survive};
///
/// let scenario = "
/// apiVersion: podsim/v1
/// kind: Scenario
/// spec:
///   params: {nodes: 1}
///   nodePools: [{name: node, count: $(nodes), allocatable: {cpu: 4, memory: 16Gi}}]
///   arrivals: [{name: jobs, count: 10, requests: {cpu: 1}}]
/// ";
/// let inputs = Inputs::from_text(scenario, &Options::default())?;
/// let report = Plan::new(&inputs).search("nodes", 1..=50).survive(Survive::Node).run()?;
///
/// assert_eq!(report.best.unwrap().params["nodes"], 4);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug)]
pub struct Plan<'a> {
    grid: Grid<'a>,
    seeds: Option<u64>,
    pass_rate: Option<f64>,
    survive: Option<Survive>,
    replay_words: Vec<String>,
}

impl<'a> Plan<'a> {
    /// A search in `inputs`, over no param yet.
    pub fn new(inputs: &'a Inputs) -> Plan<'a> {
        let axes = Vec::new();
        Plan {
            grid: Grid { inputs, axes },
            seeds: None,
            pass_rate: None,
            survive: None,
            replay_words: Vec::new(),
        }
    }

    /// Adds a param, with the values that it may take.
    pub fn search(
        mut self,
        name: &str,
        values: impl IntoIterator<Item = impl Into<Value>>,
    ) -> Self {
        self.grid.axes.push(Axis::new(name, values));
        self
    }

    /// On how many seeds the answer must rest. Default: as for a sweep.
    pub fn seeds(mut self, count: impl Into<Option<u64>>) -> Self {
        self.seeds = count.into();
        self
    }

    /// The share of them that must pass. Default: the Scenario's `sweep.passRate`, or else 0.95.
    pub fn pass_rate(mut self, rate: impl Into<Option<f64>>) -> Self {
        self.pass_rate = rate.into();
        self
    }

    /// A seed passes only if it would also pass with any one node, or zone, lost.
    pub fn survive(mut self, loss: impl Into<Option<Survive>>) -> Self {
        self.survive = loss.into();
        self
    }

    /// The paths and flags with which `podsim run` would read the same input.
    pub(crate) fn replay_words(mut self, words: Vec<String>) -> Self {
        self.replay_words = words;
        self
    }

    /// Searches, on rayon's current pool.
    pub fn run(self) -> Result<PlanReport, StudyError> {
        self.run_watched(|_| ())
    }

    /// Searches, and tells `on_candidate` of each one that it starts on, as `NAME=VALUE`.
    pub(crate) fn run_watched(self, on_candidate: impl Fn(&str)) -> Result<PlanReport, StudyError> {
        let first = self.grid.first_scenario()?;
        let pass_rate = self.pass_rate.or(first.spec.sweep.pass_rate);
        let terms = Terms {
            first_seed: first.spec.seed,
            seeds: seed_count(self.seeds, &first)?,
            pass_rate: check_pass_rate(pass_rate.unwrap_or(PASS_RATE_DEFAULT))?,
            survive: self.survive,
            replay_words: self.replay_words,
        };
        let lines = search::lines(&self.grid.axes)?;
        let mut trials = Trials::new(&self.grid, &terms, &on_candidate)?;
        let found = search::cheapest(&lines, &mut trials)?;
        let mut report = PlanReport {
            name: first.name,
            searched: self.grid.names(),
            command: command(&self.grid.axes, &terms),
            seeds: terms.seeds,
            required_pass_rate: terms.pass_rate,
            survive: terms.survive,
            ..trials.into_report(&found)
        };
        let doubt = |best: &Candidate| doubt(best.passes, best.runs, terms.pass_rate);
        report.warnings.extend(report.best.as_ref().and_then(doubt));
        let has_prices = first
            .spec
            .node_pools
            .iter()
            .any(|pool| pool.hourly_cost.is_some());
        if has_prices && report.measure == Measure::AllocatableCpu {
            let warning = "Some nodes have no hourlyCost, so the cheapest is taken to be the one with the least cpu.";
            report.warnings.push(warning.to_owned());
        }
        Ok(report)
    }
}

fn command(axes: &[Axis], terms: &Terms) -> String {
    let axes: Vec<_> = axes.iter().map(Axis::to_string).collect();
    let loss = terms.survive.map(|loss| loss.noun().to_owned());
    let words = [
        terms.replay_words.clone(),
        flags("--search", &axes),
        flags("--survive", loss.as_slice()),
        flags("--seed", &[terms.first_seed.to_string()]),
        flags("--seeds", &[terms.seeds.to_string()]),
        flags("--pass-rate", &[terms.pass_rate.to_string()]),
    ];
    format!("podsim plan {}", shell_words(&words.concat()))
}
