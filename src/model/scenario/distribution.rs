//! Distributions of durations, quantities and counts. The maths is libm's, which gives the same
//! bits on every machine.

use std::borrow::Cow;
use std::f64::consts::TAU;
use std::sync::Arc;

use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::de::{self, DeserializeOwned};
use serde::{Deserialize, Deserializer};
use serde_json::Value;

use crate::model::tree::read_value;
use crate::model::{Quantity, keys, spelling};
use crate::time::{RandomStream, Span};

/// Something that can be drawn at random, as a number of its smallest steps.
pub trait Measure: Copy + PartialEq {
    fn to_steps(self) -> f64;
    fn from_steps(steps: i64) -> Self;
}

impl Measure for Span {
    fn to_steps(self) -> f64 {
        self.as_micros() as f64
    }

    fn from_steps(steps: i64) -> Span {
        Span::micros(steps)
    }
}

impl Measure for Quantity {
    fn to_steps(self) -> f64 {
        self.millis() as f64
    }

    fn from_steps(steps: i64) -> Quantity {
        Quantity::from_millis(steps)
    }
}

impl Measure for u32 {
    fn to_steps(self) -> f64 {
        self.into()
    }

    fn from_steps(steps: i64) -> u32 {
        u32::try_from(steps).unwrap_or(u32::MAX)
    }
}

/// A plain value, or a way to draw one.
#[derive(Clone, Debug, PartialEq)]
pub enum Distribution<T> {
    Fixed(T),
    /// Each value with the share of all weight up to and including its own.
    Choice(Arc<[(T, f64)]>),
    Curve(Curve),
}

/// A continuous distribution, in steps of its measure.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Curve {
    Exponential { mean: f64 },
    Uniform { min: f64, max: f64 },
    Normal { mean: f64, stddev: f64 },
    LogNormal { median: f64, sigma: f64 },
    Pareto { min: f64, shape: f64 },
}

/// A draw from the exponential distribution whose mean is 1.
pub fn unit_exponential(random: &mut RandomStream) -> f64 {
    -libm::log(1.0 - random.fraction())
}

/// Box and Muller's transform.
fn unit_normal(random: &mut RandomStream) -> f64 {
    (2.0 * unit_exponential(random)).sqrt() * libm::cos(TAU * random.fraction())
}

impl Curve {
    /// A whole number of `grain`s. A uniform draw gives both ends the same odds as the rest.
    #[inline]
    fn sample(self, grain: f64, random: &mut RandomStream) -> i64 {
        let drawn = match self {
            Curve::Exponential { mean } => mean * unit_exponential(random),
            Curve::Uniform { min, max } => {
                min - grain / 2.0 + (max - min + grain) * random.fraction()
            }
            Curve::Normal { mean, stddev } => (mean + stddev * unit_normal(random)).max(0.0),
            Curve::LogNormal { median, sigma } => median * libm::exp(sigma * unit_normal(random)),
            Curve::Pareto { min, shape } => min * libm::exp(unit_exponential(random) / shape),
        };
        (drawn / grain + 0.5) as i64
    }
}

impl<T: Measure> Distribution<T> {
    /// Uniform, from half of `usual` to one and a half times it.
    pub fn around(usual: T) -> Distribution<T> {
        let middle = usual.to_steps();
        Distribution::Curve(Curve::Uniform {
            min: middle * 0.5,
            max: middle * 1.5,
        })
    }

    pub fn exponential(mean: T) -> Distribution<T> {
        let mean = mean.to_steps();
        Distribution::Curve(Curve::Exponential { mean })
    }

    /// The value, if chance plays no part.
    pub fn fixed(&self) -> Option<T> {
        match self {
            Distribution::Fixed(value) => Some(*value),
            _ => None,
        }
    }

    /// Draws a value. A fixed one takes nothing from the stream.
    #[inline]
    pub fn sample(&self, random: &mut RandomStream) -> T {
        match self {
            Distribution::Fixed(value) => *value,
            Distribution::Choice(options) => {
                let drawn = random.fraction();
                let index = options.partition_point(|(_, share)| *share <= drawn);
                options[index.min(options.len() - 1)].0
            }
            Distribution::Curve(curve) => T::from_steps(curve.sample(1.0, random)),
        }
    }

    /// Whether it gives nothing but 0.
    pub fn is_always_zero(&self) -> bool {
        match self {
            Distribution::Fixed(value) => value.to_steps() == 0.0,
            Distribution::Choice(options) => options.iter().all(|one| one.0.to_steps() == 0.0),
            Distribution::Curve(curve) => match *curve {
                Curve::Exponential { mean: scale }
                | Curve::Uniform { max: scale, .. }
                | Curve::LogNormal { median: scale, .. }
                | Curve::Pareto { min: scale, .. } => scale == 0.0,
                Curve::Normal { mean, stddev } => mean == 0.0 && stddev == 0.0,
            },
        }
    }
}

impl Distribution<Quantity> {
    /// Draws an amount of `resource`. Only cpu comes in fractions.
    #[inline]
    pub fn sample_of(&self, resource: &str, random: &mut RandomStream) -> Quantity {
        match self {
            Distribution::Curve(curve) if resource != keys::CPU => {
                Quantity::from_units(curve.sample(1000.0, random))
            }
            _ => self.sample(random),
        }
    }
}

const NAMES: [&str; 6] = [
    "exponential",
    "uniform",
    "normal",
    "lognormal",
    "pareto",
    "choice",
];

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "lowercase")]
#[schemars(rename = "DistributionOf{T}")]
enum AsWritten<T> {
    /// Memoryless, as the time between independent events is.
    Exponential { mean: T },
    /// Any value from `min` to `max`, with equal odds.
    Uniform { min: T, max: T },
    /// A bell curve. What falls below 0 counts as 0.
    Normal { mean: T, stddev: T },
    /// A long tail: the logarithm is normal, with deviation `sigma`.
    Lognormal { median: T, sigma: f64 },
    /// A very long tail. The smaller `shape` is, the longer.
    Pareto { min: T, shape: f64 },
    /// One of a list of values, or of `{value, weight}`.
    Choice(Vec<Value>),
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Weighted<T> {
    value: T,
    weight: Option<f64>,
}

fn choice<T: DeserializeOwned>(listed: &[Value]) -> Result<Distribution<T>, String> {
    let mut total = 0.0;
    let mut options = Vec::new();
    for entry in listed {
        let option = if entry.is_object() {
            Weighted::deserialize(entry).map(|one| (one.value, one.weight.unwrap_or(1.0)))
        } else {
            T::deserialize(entry).map(|value| (value, 1.0))
        };
        let (value, weight) = option.map_err(|error| error.to_string())?;
        if weight < 0.0 {
            return Err("a weight must be 0 or more".into());
        }
        total += weight;
        if weight > 0.0 {
            options.push((value, total));
        }
    }
    if options.is_empty() {
        return Err("`choice` needs at least one value with a weight above 0".into());
    }
    let shares = options.into_iter().map(|(value, sum)| (value, sum / total));
    Ok(Distribution::Choice(shares.collect()))
}

impl<T: Measure + DeserializeOwned> AsWritten<T> {
    fn checked(self) -> Result<Distribution<T>, String> {
        let curve = match self {
            AsWritten::Choice(listed) => return choice(&listed),
            AsWritten::Uniform { min, max } if min.to_steps() > max.to_steps() => {
                return Err("`min` is above `max`".into());
            }
            AsWritten::Lognormal { sigma, .. } if sigma < 0.0 => {
                return Err("`sigma` must be 0 or more".into());
            }
            AsWritten::Pareto { shape, .. } if shape <= 0.0 => {
                return Err("`shape` must be above 0".into());
            }
            AsWritten::Exponential { mean } => return Ok(Distribution::exponential(mean)),
            AsWritten::Uniform { min, max } => Curve::Uniform {
                min: min.to_steps(),
                max: max.to_steps(),
            },
            AsWritten::Normal { mean, stddev } => Curve::Normal {
                mean: mean.to_steps(),
                stddev: stddev.to_steps(),
            },
            AsWritten::Lognormal { median, sigma } => Curve::LogNormal {
                median: median.to_steps(),
                sigma,
            },
            AsWritten::Pareto { min, shape } => Curve::Pareto {
                min: min.to_steps(),
                shape,
            },
        };
        Ok(Distribution::Curve(curve))
    }
}

impl<'de, T: Measure + DeserializeOwned> Deserialize<'de> for Distribution<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let value = Value::deserialize(deserializer)?;
        let Some(fields) = value.as_object() else {
            return read_value(&value).map(Distribution::Fixed);
        };
        let name = fields.keys().next().map_or("", String::as_str);
        if fields.len() != 1 || !NAMES.contains(&name) {
            let advice = spelling::advice(name, &NAMES);
            return Err(de::Error::custom(format!(
                "expected a value or one distribution: {advice}"
            )));
        }
        let written = AsWritten::deserialize(value).map_err(de::Error::custom)?;
        written.checked().map_err(de::Error::custom)
    }
}

impl<T: JsonSchema> JsonSchema for Distribution<T> {
    fn schema_name() -> Cow<'static, str> {
        format!("Drawn{}", T::schema_name()).into()
    }

    fn json_schema(generator: &mut SchemaGenerator) -> Schema {
        let plain = generator.subschema_for::<T>();
        json_schema!({"anyOf": [plain, generator.subschema_for::<AsWritten<T>>()]})
    }
}
