//! Streams of random pods.

use schemars::JsonSchema;
use serde::{Deserialize, Deserializer, de};
use serde_json::Value;

use super::Distribution;
use crate::model::template::PodTemplate;
use crate::model::{Map, Quantity, Text};
use crate::time::Span;

/// Pods that arrive over time. They are called NAME-0, NAME-1 and so on, and labelled `app=NAME`.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub struct Arrivals {
    pub name: Text,
    /// Poisson arrivals, such as `2/s`, `30/m` or `5/h`; or a list of `{at, rate}`, each of which
    /// holds until the next. Without `rate` and `every`, `count` pods arrive at `from`.
    #[serde(default, deserialize_with = "rate_steps")]
    #[schemars(with = "Option<RateAsWritten>")]
    pub rate: Vec<RateStep>,
    /// The time between arrivals, instead of `rate`. The first is at `from`.
    pub every: Option<Distribution<Span>>,
    /// How many pods each arrival brings. Default 1.
    #[serde(default = "one_pod")]
    pub batch: Distribution<u32>,
    /// When arrivals begin. Default 0s.
    #[serde(default)]
    pub from: Span,
    /// When arrivals stop.
    pub until: Option<Span>,
    /// The most pods that arrive.
    pub count: Option<u64>,
    /// From Ready to Succeeded. Default: for ever.
    pub lifetime: Option<Distribution<Span>>,
    /// What each pod requests, by resource.
    #[serde(default)]
    pub requests: Map<Distribution<Quantity>>,
    /// A pod template, whose containers may be left out.
    pub template: Option<PodTemplate>,
    /// What becomes of a pod that is evicted or preempted.
    #[serde(default)]
    pub on_eviction: OnEviction,
}

fn one_pod() -> Distribution<u32> {
    Distribution::Fixed(1)
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum OnEviction {
    /// A new pod takes its place, and starts over.
    #[default]
    Restart,
    /// It is gone for good.
    Drop,
}

/// The rate of arrivals from some time on. Before the first, nothing arrives.
#[derive(Clone, Copy, Debug, PartialEq, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct RateStep {
    pub at: Span,
    pub rate: Rate,
}

/// Arrivals in a length of time: `2/s`, `30/m`, `5/h`, `1/10m`.
#[derive(Clone, Copy, Debug, PartialEq, JsonSchema)]
#[schemars(with = "String")]
pub struct Rate {
    pub per_second: f64,
}

fn parse_rate(text: &str) -> Option<f64> {
    let (count, period) = text
        .split_once('/')
        .or((text == "0").then_some(("0", "s")))?;
    let period = period.trim();
    let period: Span = period
        .parse()
        .or_else(|_| format!("1{period}").parse())
        .ok()?;
    let per_second = count.trim().parse::<f64>().ok()? / period.as_seconds();
    (per_second.is_finite() && per_second >= 0.0).then_some(per_second)
}

impl<'de> Deserialize<'de> for Rate {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Rate, D::Error> {
        let text = crate::model::scalar::text_of(&Value::deserialize(deserializer)?).into_owned();
        let per_second = parse_rate(&text).ok_or_else(|| {
            de::Error::custom(format!("`{text}` is not a rate: write 2/s, 30/m or 5/h"))
        })?;
        Ok(Rate { per_second })
    }
}

#[derive(JsonSchema)]
#[schemars(untagged, inline)]
#[expect(dead_code, reason = "it only describes the field to editors")]
enum RateAsWritten {
    Steady(Rate),
    Changing(Vec<RateStep>),
}

fn rate_steps<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Vec<RateStep>, D::Error> {
    let steps = match Value::deserialize(deserializer)? {
        Value::Null => Ok(Vec::new()),
        list @ Value::Array(_) => Vec::deserialize(list),
        steady => Rate::deserialize(steady).map(|rate| {
            let at = Span::ZERO;
            vec![RateStep { at, rate }]
        }),
    };
    let mut steps: Vec<RateStep> = steps.map_err(de::Error::custom)?;
    steps.sort_by_key(|step| step.at);
    Ok(steps)
}
