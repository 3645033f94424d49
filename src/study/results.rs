//! What a sweep found, as plain data: `sweep.json`.

use serde::Serialize;

use super::{Estimate, Figure, Group, Picker, Run, Statistics};
use crate::model::Text;
use crate::model::scalar::text_of;
use crate::model::scenario::Params;
use crate::model::shell::shell_words;
use crate::outcome::Named;

/// Statistics by the figure's name; `None` for one that no run knew, such as an unpriced `cost`.
pub type Figures = Named<Option<Statistics>>;

/// The result of a sweep.
#[derive(Clone, Debug, Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct SweepReport {
    /// The Scenario's name.
    pub name: String,
    /// The seeds count up from this one.
    pub first_seed: u64,
    /// How many seeds each point has.
    pub seeds: u64,
    /// The params that make the grid. The last changes fastest from point to point.
    pub varied: Vec<String>,
    /// The share of runs that must pass at each point, if the sweep is a gate.
    pub required_pass_rate: Option<f64>,
    /// Whether every point has that share.
    pub passed: bool,
    /// The points of the grid.
    pub points: Vec<Point>,
    /// The few figures most worth showing: the expected ones, then others that vary.
    #[serde(skip)]
    pub headline: Vec<Figure>,
    /// The command that gives this report.
    #[serde(skip)]
    pub command: String,
    /// Reasons to doubt the result.
    pub warnings: Vec<String>,
    /// What was missing from the input, and what was taken in its place, in any run.
    pub assumptions: Vec<Text>,
    /// What could affect placement and was left out, in any run.
    pub not_modelled: Vec<Text>,
}

impl SweepReport {
    /// How many runs it has, at all points.
    pub fn runs(&self) -> u64 {
        self.points.iter().map(|point| point.runs).sum()
    }

    /// How many of them passed.
    pub fn passes(&self) -> u64 {
        self.points.iter().map(Point::passes).sum()
    }
}

/// The runs that share their params.
#[derive(Clone, Debug, Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Point {
    /// The value of every param, varied or not.
    pub params: Params,
    /// The varied params, as `load=2 nodes=30`. Empty if there are none.
    #[serde(skip)]
    pub label: String,
    /// How many runs it has.
    pub runs: u64,
    /// The share of them that passed.
    pub pass_rate: f64,
    /// Wilson's 95% interval for that share.
    pub pass_rate_ci95: [f64; 2],
    /// This point's share minus the first point's, seed by seed.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub pass_rate_difference: Option<Estimate>,
    /// The seeds of the runs that failed, in order.
    pub failing_seeds: Vec<u64>,
    /// How they failed, commonest first.
    pub failures: Vec<FailureCount>,
    /// The command that replays the first of them.
    pub replay: Option<String>,
    /// When the runs ended.
    pub simulated_seconds: Option<Statistics>,
    /// The figures of the whole run.
    pub metrics: Figures,
    /// What the expectations measured, by `[WORKLOAD:]METRIC`.
    pub expected: Figures,
    /// By resource name.
    pub resources: Named<Figures>,
    /// By `namespace/name`.
    pub workloads: Named<Figures>,
    /// The runs themselves, in seed order.
    #[serde(skip)]
    pub rows: Vec<Run>,
}

impl Point {
    /// The statistics of one figure, if any run had it.
    pub fn statistics(&self, figure: &Figure) -> Option<&Statistics> {
        let figures = match figure.group {
            Group::Clock => return self.simulated_seconds.as_ref(),
            Group::Metrics => &self.metrics,
            Group::Expected => &self.expected,
            Group::Resources => self.resources.get(&figure.owner)?,
            Group::Workloads => self.workloads.get(&figure.owner)?,
        };
        figures.get(&figure.name)?.as_ref()
    }

    /// The values of one figure, in seed order, from the runs that had it.
    pub fn values(&self, figure: &Figure) -> Vec<f64> {
        let mut picker = Picker::new(vec![figure.clone()]);
        let rows = self.rows.iter();
        rows.filter_map(|run| picker.pick(run).next()?).collect()
    }

    /// Every figure that its runs have.
    pub fn figures(&self) -> impl Iterator<Item = Figure> {
        let mut layouts: Vec<_> = self.rows.iter().map(|run| &run.layout).collect();
        layouts.dedup();
        layouts.into_iter().flat_map(|layout| layout.figures())
    }

    /// How many runs passed.
    pub fn passes(&self) -> u64 {
        self.runs - self.failing_seeds.len() as u64
    }

    pub(super) fn insert(&mut self, figure: Figure, statistics: Option<Statistics>) {
        let figures = match figure.group {
            Group::Clock => return self.simulated_seconds = statistics,
            Group::Metrics => &mut self.metrics,
            Group::Expected => &mut self.expected,
            Group::Resources => self.resources.entry(figure.owner).or_default(),
            Group::Workloads => self.workloads.entry(figure.owner).or_default(),
        };
        figures.insert(figure.name, statistics);
    }
}

/// The runs that failed in one way.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct FailureCount {
    /// The expectation, or the command's verb.
    pub what: String,
    /// How many runs failed so.
    pub runs: u64,
    /// The first of them.
    pub seed: u64,
    /// What happened in that one.
    pub detail: String,
}

impl FailureCount {
    /// Counts the failures of runs that come in seed order.
    pub(super) fn tally<'a>(
        runs: impl Iterator<Item = (u64, &'a [super::Failure])>,
    ) -> Vec<FailureCount> {
        let mut counts: Vec<FailureCount> = Vec::new();
        for (seed, failures) in runs {
            for failure in failures {
                match counts.iter_mut().find(|count| count.what == failure.what) {
                    Some(count) => count.runs += 1,
                    None => counts.push(FailureCount {
                        what: failure.what.clone(),
                        runs: 1,
                        seed,
                        detail: failure.detail.clone(),
                    }),
                }
            }
        }
        counts.sort_by_key(|count| std::cmp::Reverse(count.runs));
        counts
    }
}

/// `NAME=VALUE` for each of `names`, as `--set` takes it.
pub(super) fn settings(params: &Params, names: &[String]) -> Vec<String> {
    let setting = |name: &String| Some(format!("{name}={}", text_of(params.get(name)?)));
    names.iter().filter_map(setting).collect()
}

/// The `podsim run` that repeats one run. `words` are the paths and flags that all runs share.
pub(super) fn replay_command(words: &[String], settings: &[String], seed: u64) -> String {
    let mut words = words.to_vec();
    words.extend(flags("--set", settings));
    words.extend(flags("--seed", &[seed.to_string()]));
    format!("podsim run {}", shell_words(&words))
}

/// The flag before each of `values`.
pub(super) fn flags(flag: &str, values: &[String]) -> Vec<String> {
    let pairs = values.iter().map(|value| [flag.to_owned(), value.clone()]);
    pairs.flatten().collect()
}
