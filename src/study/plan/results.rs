//! What a plan found, as plain data.

use serde::Serialize;

use crate::model::Text;
use crate::model::scenario::Params;
use crate::study::FailureCount;

/// What the cluster must be able to lose.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Survive {
    /// Any one node.
    Node,
    /// All the nodes of any one zone.
    Zone,
}

impl Survive {
    /// `node` or `zone`.
    pub(crate) fn noun(self) -> &'static str {
        match self {
            Survive::Node => "node",
            Survive::Zone => "zone",
        }
    }
}

/// What makes one candidate cheaper than another.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
#[serde(rename_all = "camelCase")]
pub enum Measure {
    /// The metric `cost`, if the Scenario has a duration.
    Cost,
    /// The metric `hourlyCostFinal`, if it has none.
    HourlyCostFinal,
    /// The cores of all nodes at the end, if a node is unpriced.
    #[default]
    AllocatableCpu,
}

/// The result of a plan.
#[derive(Clone, Debug, Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct PlanReport {
    /// The Scenario's name.
    pub name: String,
    /// The params that were searched.
    pub searched: Vec<String>,
    /// How many seeds a candidate must be run with to be the answer.
    pub seeds: u64,
    /// The share of them that must pass.
    pub required_pass_rate: f64,
    /// What each run must be able to lose.
    pub survive: Option<Survive>,
    /// What `cost` means in the candidates.
    pub measure: Measure,
    /// The cheapest candidate that passed.
    pub best: Option<Candidate>,
    /// The dearest one that is cheaper and failed. Without a best, the one that came nearest.
    pub runner_up: Option<Candidate>,
    /// The candidates through which the search closed in, cheapest first.
    pub tried: Vec<Candidate>,
    /// Further ones that failed when checked in case fewer did better than more, cheapest first.
    pub cross_checked: Vec<Candidate>,
    /// How many candidates were not run and are taken to fail because a larger one did.
    pub presumed_failing: u64,
    /// How many candidates there are.
    pub candidates: u64,
    /// How many seeded runs the search rests on.
    pub runs: u64,
    /// The command that gives this report.
    #[serde(skip)]
    pub command: String,
    /// Reasons to doubt the result.
    pub warnings: Vec<String>,
    /// What was missing from the input, and what was taken in its place.
    pub assumptions: Vec<Text>,
    /// What could affect placement and was left out.
    pub not_modelled: Vec<Text>,
}

/// One value for each searched param, and how its runs went.
#[derive(Clone, Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Candidate {
    /// The value of every param, searched or not.
    pub params: Params,
    /// The searched params, as `large=2 small=3`.
    #[serde(skip)]
    pub label: String,
    /// Whether enough runs passed. `None` if the search had no need to find out.
    pub passed: Option<bool>,
    /// How many seeds were run. They stop once too many have failed.
    pub runs: u64,
    /// How many of them passed.
    pub passes: u64,
    /// That as a share.
    pub pass_rate: f64,
    /// Wilson's 95% interval for that share.
    pub pass_rate_ci95: [f64; 2],
    /// The mean of the plan's measure, with nothing lost.
    pub cost: f64,
    /// How its runs failed, commonest first.
    pub failures: Vec<FailureCount>,
    /// The command that replays the first run that failed.
    pub replay: Option<String>,
}
