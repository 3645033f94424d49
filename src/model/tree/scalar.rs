//! What unquoted YAML means. kubectl reads YAML 1.1, in which `yes` is true and `0755` is octal.

use serde_json::{Number, Value};

use super::{Content, Node};

fn boolean(text: &str) -> Option<bool> {
    match text {
        "true" | "True" | "TRUE" | "yes" | "Yes" | "YES" | "on" | "On" | "ON" => Some(true),
        "false" | "False" | "FALSE" | "no" | "No" | "NO" | "off" | "Off" | "OFF" => Some(false),
        _ => None,
    }
}

fn number(text: &str) -> Option<Number> {
    if !text.starts_with(|first: char| first.is_ascii_digit() || "+-.".contains(first)) {
        return None;
    }
    if text.contains('_') {
        return number(&text.replace('_', ""));
    }
    let prefixed = [("0x", 16), ("0o", 8), ("0", 8)]
        .into_iter()
        .find_map(|(prefix, radix)| u64::from_str_radix(text.strip_prefix(prefix)?, radix).ok());
    (prefixed.map(Number::from))
        .or_else(|| text.parse::<i64>().ok().map(Number::from))
        .or_else(|| text.parse::<u64>().ok().map(Number::from))
        .or_else(|| Number::from_f64(text.parse().ok()?))
}

/// `12.0` is 12, as it is to kubectl.
fn without_needless_point(number: Number) -> Number {
    match number.as_f64() {
        Some(real) if number.is_f64() && real.fract() == 0.0 && real.abs() < 1e15 => {
            Number::from(real as i64)
        }
        _ => number,
    }
}

/// As `Node::number`, for a value that has been through JSON.
pub fn number_in(value: &Value) -> Option<Number> {
    let number = match value {
        Value::Number(number) => number.clone(),
        _ => number(value.as_str()?)?,
    };
    Some(without_needless_point(number))
}

impl<'t> Node<'t> {
    /// Its content, with plain YAML taken for what it looks like.
    pub(super) fn resolved(self) -> Content<'t> {
        match self.content() {
            Content::Text(text) => Content::Text((&**text).into()),
            Content::Plain(text) => (number(text).map(Content::Number))
                .or_else(|| boolean(text).map(Content::Bool))
                .unwrap_or(Content::Text((&**text).into())),
            other => other.clone(),
        }
    }

    /// The number that it is or spells, in quotes or not.
    pub fn number(self) -> Option<Number> {
        let number = match self.content() {
            Content::Number(number) => number.clone(),
            _ => number(self.text()?)?,
        };
        Some(without_needless_point(number))
    }

    /// The boolean that it is or spells, in quotes or not.
    pub fn boolean(self) -> Option<bool> {
        match self.content() {
            Content::Bool(flag) => Some(*flag),
            _ => boolean(self.text()?),
        }
    }

    /// As `resolved`, but text stays text unless JSON spells its value the same way. So a label
    /// `1.10` or `on` is still itself after a trip through JSON.
    pub(super) fn as_spelt(self) -> Content<'t> {
        let resolved = self.resolved();
        let is_faithful = |text: &str| match &resolved {
            Content::Bool(flag) => text == flag.to_string(),
            Content::Number(number) => text == number.to_string(),
            _ => true,
        };
        match self.content() {
            Content::Plain(text) if !is_faithful(text) => Content::Text((&**text).into()),
            _ => resolved,
        }
    }
}
