//! Holds a summary to its expectations.

use serde::{Deserialize, Serialize};

use super::{CommandRecord, Metrics, Summary, WorkloadSummary};
use crate::model::Text;

/// An expectation, and how it turned out.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct ExpectationResult {
    /// The metric's name.
    pub metric: Text,
    /// The workload that was named or, if the bound is on every workload, the one that did worst.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub workload: Option<Text>,
    /// The lower bound.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub at_least: Option<f64>,
    /// The upper bound.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub at_most: Option<f64>,
    /// What was measured. An expectation without a value fails.
    pub value: Option<f64>,
    /// Whether the value is within the bounds.
    pub passed: bool,
    /// Why there is no value.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub message: Option<Text>,
}

impl ExpectationResult {
    /// How far `value` is within the bounds; negative if it is outside.
    fn margin(&self, value: f64) -> f64 {
        let above = self.at_least.map_or(f64::INFINITY, |low| value - low);
        let below = self.at_most.map_or(f64::INFINITY, |high| high - value);
        above.min(below)
    }

    /// The value, and the workload that it belongs to.
    fn measure(&self, summary: &Summary) -> Result<(f64, Option<Text>), String> {
        let metric = &*self.metric;
        let of_workload = |(name, figures): (&Text, &WorkloadSummary)| {
            Some((figures.get(metric)?, Some(name.clone())))
        };
        if let Some(name) = &self.workload {
            let found = summary.workload(name).and_then(of_workload);
            return found.ok_or_else(|| format!("no single workload is called {name}"));
        }
        if Metrics::NAMES.contains(&metric) {
            let found = summary.metrics.get(metric).map(|value| (value, None));
            return found.ok_or_else(|| "a node has no hourlyCost".to_owned());
        }
        let all = summary.workloads.iter().filter_map(of_workload);
        let worst = all.min_by(|a, b| self.margin(a.0).total_cmp(&self.margin(b.0)));
        worst.ok_or_else(|| "there is no workload".to_owned())
    }
}

impl Summary {
    /// Measures one bound. A workload's metric without a workload must hold for every workload.
    pub fn check(
        &self,
        metric: &Text,
        workload: Option<&Text>,
        at_least: Option<f64>,
        at_most: Option<f64>,
    ) -> ExpectationResult {
        let mut result = ExpectationResult {
            metric: metric.clone(),
            workload: workload.cloned(),
            at_least,
            at_most,
            ..ExpectationResult::default()
        };
        match result.measure(self) {
            Ok((value, workload)) => {
                result.passed = result.margin(value) >= 0.0;
                result.value = Some(value);
                result.workload = workload;
            }
            Err(message) => result.message = Some(message.into()),
        }
        result
    }

    /// Sets `expectations` and `passed`. Call it last, once the figures and commands are in.
    pub fn conclude(&mut self, expectations: Vec<ExpectationResult>) {
        self.passed = expectations.iter().all(|result| result.passed)
            && !self.commands.iter().any(CommandRecord::fails_run);
        self.expectations = expectations;
    }
}
