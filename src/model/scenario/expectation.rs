//! Bounds that a run's metrics must keep.

use std::fmt;
use std::str::FromStr;

use schemars::JsonSchema;
use serde::Deserialize;

/// The metrics that each resource has.
pub const RESOURCE_METRICS: &[&str] = &["requestedMean", "strandedFinal"];

/// A bound on a metric.
#[derive(Clone, Debug, Default, PartialEq, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub struct Expectation {
    /// A name from `summary.json`, such as `waitP99Seconds` or `readyMin`.
    pub metric: String,
    /// `NAMESPACE/NAME` or `NAME`. Without it, a workload's metric must hold for every workload.
    pub workload: Option<String>,
    /// For `requestedMean` and `strandedFinal`: which resource.
    pub resource: Option<String>,
    /// The highest value that passes.
    pub at_most: Option<f64>,
    /// The lowest value that passes.
    pub at_least: Option<f64>,
}

impl Expectation {
    /// Whether `value` is within the bounds.
    pub fn accepts(&self, value: f64) -> bool {
        self.at_most.is_none_or(|bound| value <= bound)
            && self.at_least.is_none_or(|bound| value >= bound)
    }
}

/// The syntax of `--expect`: `[WORKLOAD:]METRIC<=VALUE`, or with `>=` or `==`.
impl FromStr for Expectation {
    type Err = String;
    fn from_str(text: &str) -> Result<Expectation, String> {
        let misread = || {
            format!(
                "`{text}` is not an expectation: write '[WORKLOAD:]METRIC<=VALUE' or with >=, in quotes"
            )
        };
        let (subject, sign, bound) = ["<=", ">=", "=="]
            .into_iter()
            .find_map(|sign| {
                text.split_once(sign)
                    .map(|(left, right)| (left, sign, right))
            })
            .ok_or_else(misread)?;
        let number = bound.trim().parse().ok();
        let bound = number.filter(|bound: &f64| bound.is_finite()).ok_or_else(|| {
            format!("in `{text}`, `{bound}` is not a plain number: times are in seconds, and shares from 0 to 1")
        })?;
        let (owner, metric) = match subject.rsplit_once(':') {
            Some((owner, metric)) => (Some(owner.trim().to_owned()), metric.trim()),
            None => (None, subject.trim()),
        };
        let is_of_resource = RESOURCE_METRICS.contains(&metric);
        Ok(Expectation {
            metric: metric.to_owned(),
            workload: owner.clone().filter(|_| !is_of_resource),
            resource: owner.filter(|_| is_of_resource),
            at_most: (sign != ">=").then_some(bound),
            at_least: (sign != "<=").then_some(bound),
        })
    }
}

impl fmt::Display for Expectation {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(owner) = self.workload.as_ref().or(self.resource.as_ref()) {
            write!(out, "{owner}:")?;
        }
        let metric = &self.metric;
        match (self.at_least, self.at_most) {
            (Some(low), Some(high)) if low == high => write!(out, "{metric}=={low}"),
            (Some(low), Some(high)) => write!(out, "{metric} from {low} to {high}"),
            (Some(low), None) => write!(out, "{metric}>={low}"),
            (None, Some(high)) => write!(out, "{metric}<={high}"),
            (None, None) => out.write_str(metric),
        }
    }
}
