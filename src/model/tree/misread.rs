//! A value that does not fit its field, in words for the person who wrote it.

use std::fmt;

use serde::de::{self, Expected, Unexpected};

use super::Node;
use crate::model::spelling;

/// A value that does not fit its field.
#[derive(Debug, thiserror::Error)]
#[error("{path}{}{message}", if path.is_empty() { "" } else { ": " })]
pub struct Misread {
    pub message: String,
    /// Such as `spec.containers[0].name`.
    pub path: String,
    pub at: u32,
    /// The innermost key or item that was being read.
    pub(super) culprit: Option<usize>,
    pub(super) is_absence: bool,
}

impl Misread {
    pub(super) fn within(mut self, step: impl fmt::Display, marker: Node) -> Misread {
        let dot = if self.path.is_empty() || self.path.starts_with('[') {
            ""
        } else {
            "."
        };
        self.path = format!("{step}{dot}{}", self.path);
        if self.culprit.is_none() {
            (self.culprit, self.at) = (Some(identity(marker)), marker.at());
        }
        self
    }
}

/// Tells apart tokens that have the same offset, as the copies of an anchor do.
pub(super) fn identity(node: Node) -> usize {
    node.0.as_ptr().addr()
}

/// serde's words for what it expected, in a user's.
fn in_plain_words(expected: &dyn Expected) -> String {
    let expected = expected.to_string();
    match expected.as_str() {
        "u16" | "u32" | "u64" => "a whole number of 0 or more, within its limit".into(),
        "i32" | "i64" => "a whole number, within its limit".into(),
        "f64" => "a number".into(),
        "a sequence" => "a list".into(),
        "a boolean" => "true or false".into(),
        other if other.starts_with("struct ") => "a map of fields".into(),
        _ => expected,
    }
}

impl de::Error for Misread {
    fn custom<T: fmt::Display>(message: T) -> Misread {
        Misread {
            message: message.to_string(),
            path: String::new(),
            at: 0,
            culprit: None,
            is_absence: false,
        }
    }

    fn invalid_type(found: Unexpected, expected: &dyn Expected) -> Misread {
        let found = match found {
            Unexpected::Seq => "a list".into(),
            Unexpected::Map => "a map".into(),
            Unexpected::Str(text) if text.len() > 40 => "text".into(),
            other => other.to_string(),
        };
        Misread::custom(format!(
            "expected {}, found {found}",
            in_plain_words(expected)
        ))
    }

    fn invalid_value(found: Unexpected, expected: &dyn Expected) -> Misread {
        Misread::invalid_type(found, expected)
    }

    fn unknown_field(field: &str, known: &'static [&'static str]) -> Misread {
        Misread::custom(format!(
            "unknown field `{field}`: {}",
            spelling::advice(field, known)
        ))
    }

    fn unknown_variant(value: &str, known: &'static [&'static str]) -> Misread {
        Misread::custom(format!(
            "unknown value `{value}`: {}",
            spelling::advice(value, known)
        ))
    }

    fn missing_field(field: &'static str) -> Misread {
        Misread {
            is_absence: true,
            ..Misread::custom(format!("`{field}` is missing"))
        }
    }

    fn duplicate_field(field: &'static str) -> Misread {
        Misread::custom(format!(
            "`{field}` is given twice: is a `---` missing between two objects, or a `-` before an item?"
        ))
    }
}
