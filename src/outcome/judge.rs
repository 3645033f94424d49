//! Holds a summary to its expectations.

use serde::{Deserialize, Serialize};

use super::{CommandRecord, Metrics, Summary, WorkloadSummary};
use crate::model::Text;
use crate::model::scenario::Expectation;

/// An expectation, and how it turned out.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct ExpectationResult {
    /// The metric's name.
    pub metric: Text,
    /// The workload that was named or, if the bound is on every workload, the one that did worst.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub workload: Option<Text>,
    /// The resource that was named.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub resource: Option<Text>,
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
        if let Some(name) = &self.resource {
            let found = summary
                .resources
                .get(name)
                .and_then(|figures| figures.get(metric));
            return Ok((found.ok_or_else(|| format!("no node has {name}"))?, None));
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
    pub(crate) fn check(&self, expected: &Expectation) -> ExpectationResult {
        let mut result = ExpectationResult {
            metric: expected.metric.as_str().into(),
            workload: expected.workload.as_deref().map(Text::from),
            resource: expected.resource.as_deref().map(Text::from),
            at_least: expected.at_least,
            at_most: expected.at_most,
            ..ExpectationResult::default()
        };
        match result.measure(self) {
            Ok((value, workload)) => {
                result.passed = expected.accepts(value);
                result.value = Some(value);
                result.workload = workload;
            }
            Err(message) => result.message = Some(message.into()),
        }
        result
    }

    /// Sets `expectations` and `passed`. Call it last, once the figures and commands are in.
    pub(crate) fn judge(&mut self, expectations: &[Expectation]) {
        self.expectations = expectations.iter().map(|one| self.check(one)).collect();
        self.passed = self.expectations.iter().all(|result| result.passed)
            && !self.commands.iter().any(CommandRecord::fails_run);
    }
}
