//! How durations, quantities and other single values are read and described to editors.

use std::borrow::Cow;
use std::str::FromStr;

use jiff::SpanRelativeTo;
use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::de::{self, DeserializeOwned};
use serde::{Deserialize, Deserializer};
use serde_json::Value;

use super::policy::CountOrPercent;
use super::template::PodTemplate;
use super::{Map, Quantity};
use crate::time::Span;

/// Longer than any run, and far from where microseconds overflow.
const SPAN_MAX: Span = Span::seconds(1000 * 365 * 24 * 3600);

/// A string as it is, and any other value as JSON.
pub fn text_of(value: &Value) -> Cow<'_, str> {
    value
        .as_str()
        .map_or_else(|| value.to_string().into(), Cow::from)
}

/// Reads a value that may be written either as one line of text or field by field.
pub fn parsed_or_structured<T>(value: Value) -> Result<T, String>
where
    T: FromStr<Err = String> + DeserializeOwned,
{
    match value {
        Value::String(text) => text.parse(),
        fields => T::deserialize(fields).map_err(|error| error.to_string()),
    }
}

fn parse_span(text: &str) -> Option<Span> {
    if text == "0" {
        return Some(Span::ZERO);
    }
    // jiff takes fractions only of hours and less.
    if let Some(days) = text.strip_suffix('d').filter(|days| days.contains('.')) {
        return parse_span(&format!("{days}h"))
            .map(|hours| hours * 24)
            .filter(|span| *span <= SPAN_MAX);
    }
    let days = SpanRelativeTo::days_are_24_hours();
    let duration = text.parse::<jiff::Span>().ok()?.to_duration(days).ok()?;
    let span = Span::micros(duration.as_micros().try_into().ok()?);
    (Span::ZERO..=SPAN_MAX).contains(&span).then_some(span)
}

/// Reads `90s`, `1h30m`, `1.5h`, `250ms`, `2d` or `0`.
impl FromStr for Span {
    type Err = String;
    fn from_str(text: &str) -> Result<Span, String> {
        parse_span(text.trim()).ok_or_else(|| {
            format!("`{text}` is not a duration: write a number of 0 or more and a unit, such as 90s, 5m, 1h30m or 2d")
        })
    }
}

impl<'de> Deserialize<'de> for Span {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Span, D::Error> {
        let value = Value::deserialize(deserializer)?;
        text_of(&value).parse().map_err(de::Error::custom)
    }
}

macro_rules! described {
    ($($type:ty, $name:literal: $schema:tt;)*) => {$(
        impl JsonSchema for $type {
            fn schema_name() -> Cow<'static, str> {
                $name.into()
            }

            fn json_schema(_: &mut SchemaGenerator) -> Schema {
                json_schema!($schema)
            }
        }
    )*};
}

described! {
    Span, "Duration": {"anyOf": [{"type": "string"}, {"const": 0}], "examples": ["90s", "1h30m", "2d"]};
    Quantity, "Quantity": {"type": ["string", "number"], "examples": ["500m", 2, "512Mi"]};
    CountOrPercent, "CountOrPercent": {"type": ["string", "integer"], "examples": [2, "25%"]};
    PodTemplate, "PodTemplate": {
        "type": "object",
        "properties": {"metadata": {"type": "object"}, "spec": {"type": "object"}},
        "additionalProperties": false
    };
}

impl<V: JsonSchema> JsonSchema for Map<V> {
    fn inline_schema() -> bool {
        true
    }

    fn schema_name() -> Cow<'static, str> {
        format!("MapOf{}", V::schema_name()).into()
    }

    fn json_schema(generator: &mut SchemaGenerator) -> Schema {
        json_schema!({"type": "object", "additionalProperties": generator.subschema_for::<V>()})
    }
}
