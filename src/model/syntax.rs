//! kubectl's one-line forms of label selectors and taints, and the rules for label text.

use std::str::FromStr;

use serde::Deserialize;
use serde::de::value::{Error, StrDeserializer};

use super::rules::{Effect, Taint};
use super::selector::{LabelSelector, Operator, Requirement};
use super::{Text, keys, spelling};

const LABEL_LENGTH_MAX: usize = 63;
const NAME_LENGTH_MAX: usize = 253;

/// Whether `text` is made of letters and digits, with any of `inner` between them.
fn is_word(text: &str, inner: &[u8]) -> bool {
    let bytes = text.as_bytes();
    let is_plain = |end: Option<&u8>| end.is_some_and(u8::is_ascii_alphanumeric);
    is_plain(bytes.first())
        && is_plain(bytes.last())
        && bytes
            .iter()
            .all(|byte| byte.is_ascii_alphanumeric() || inner.contains(byte))
}

pub fn check_label_value(value: &str) -> Result<(), String> {
    if value.is_empty() || (value.len() <= LABEL_LENGTH_MAX && is_word(value, b"-_.")) {
        return Ok(());
    }
    Err(format!(
        "`{value}` is not a label value: use at most 63 letters and digits, with `-`, `_` or `.` between them"
    ))
}

pub fn check_label_key(key: &str) -> Result<(), String> {
    let (prefix, name) = key.split_once('/').unwrap_or(("x", key));
    let is_prefix_good = prefix.len() <= NAME_LENGTH_MAX && is_word(prefix, b"-.");
    if is_prefix_good && !name.is_empty() && check_label_value(name).is_ok() {
        return Ok(());
    }
    Err(format!(
        "`{key}` is not a label key: use an optional `domain/`, then at most 63 letters and digits, with `-`, `_` or `.` between them"
    ))
}

/// The name of an object, a pool or a stream of pods.
pub fn check_name(name: &str) -> Result<(), String> {
    let has_capitals = name.bytes().any(|byte| byte.is_ascii_uppercase());
    if name.len() <= NAME_LENGTH_MAX && is_word(name, b"-.") && !has_capitals {
        return Ok(());
    }
    Err(format!(
        "`{name}` is not a valid name: use lower-case letters and digits, with `-` or `.` between them"
    ))
}

/// A resource that a container may request.
pub fn check_resource_name(name: &str) -> Result<(), String> {
    let standard = [keys::CPU, keys::MEMORY, keys::EPHEMERAL_STORAGE];
    if standard.contains(&name) || name.contains('/') || name.starts_with("hugepages-") {
        return Ok(());
    }
    let advice = spelling::advice(name, &standard);
    Err(format!(
        "`{name}` is not a standard resource, and has no domain as nvidia.com/gpu does: {advice}"
    ))
}

/// Splits at the commas that are outside parentheses.
fn terms(text: &str) -> impl Iterator<Item = &str> {
    let mut is_inside = false;
    text.split(move |character| {
        is_inside = (is_inside || character == '(') && character != ')';
        character == ',' && !is_inside
    })
}

fn split_term(term: &str) -> Option<(&str, Operator, Vec<&str>)> {
    if let Some((head, list)) = term.split_once('(') {
        let (key, word) = head.trim().rsplit_once(' ')?;
        let operator = match word {
            "in" => Operator::In,
            "notin" => Operator::NotIn,
            _ => return None,
        };
        return Some((key, operator, list.strip_suffix(')')?.split(',').collect()));
    }
    let signs = [
        ("!=", Operator::NotIn),
        ("==", Operator::In),
        ("=", Operator::In),
        (">", Operator::Gt),
        ("<", Operator::Lt),
    ];
    for (sign, operator) in signs {
        if let Some((key, value)) = term.split_once(sign) {
            return Some((key, operator, vec![value]));
        }
    }
    Some(match term.strip_prefix('!') {
        Some(key) => (key, Operator::DoesNotExist, Vec::new()),
        None => (term, Operator::Exists, Vec::new()),
    })
}

fn requirement(term: &str) -> Result<Requirement, String> {
    let (key, operator, values) = split_term(term.trim())
        .ok_or("write key=value, key!=value, key, !key, `key in (a,b)` or `key notin (a,b)`")?;
    check_label_key(key.trim())?;
    let values: Vec<Text> = values
        .into_iter()
        .map(|value| value.trim().into())
        .collect();
    values
        .iter()
        .try_for_each(|value| check_label_value(value))?;
    if matches!(operator, Operator::Gt | Operator::Lt) && values[0].parse::<i64>().is_err() {
        return Err("`<` and `>` need a whole number".into());
    }
    Ok(Requirement {
        key: key.trim().into(),
        operator,
        values,
    })
}

/// The syntax of `kubectl -l`.
impl FromStr for LabelSelector {
    type Err = String;
    fn from_str(text: &str) -> Result<LabelSelector, String> {
        let mut selector = LabelSelector::default();
        if text.trim().is_empty() {
            return Ok(selector);
        }
        for term in terms(text) {
            let test = requirement(term).map_err(|why| format!("bad selector `{text}`: {why}"))?;
            let is_pair = test.operator == Operator::In && !term.contains('(');
            if is_pair && !selector.match_labels.contains(&test.key) {
                selector
                    .match_labels
                    .insert(test.key, test.values[0].clone());
            } else {
                selector.match_expressions.push(test);
            }
        }
        Ok(selector)
    }
}

impl FromStr for Effect {
    type Err = String;
    fn from_str(text: &str) -> Result<Effect, String> {
        Effect::deserialize(StrDeserializer::<Error>::new(text)).map_err(|_| {
            format!(
                "invalid taint effect `{text}`: write NoSchedule, PreferNoSchedule or NoExecute"
            )
        })
    }
}

/// The syntax of `kubectl taint`: `key[=value]:Effect`.
impl FromStr for Taint {
    type Err = String;
    fn from_str(text: &str) -> Result<Taint, String> {
        let (pair, effect) = text
            .split_once(':')
            .ok_or_else(|| format!("invalid taint spec `{text}`: write key=value:NoSchedule"))?;
        let (key, value) = pair.split_once('=').unwrap_or((pair, ""));
        check_label_key(key)?;
        check_label_value(value)?;
        Ok(Taint {
            key: key.into(),
            value: value.into(),
            effect: effect.parse()?,
        })
    }
}
