//! Params: `$(name)` in any value of the input.

use std::collections::BTreeSet;
use std::ops::Range;
use std::sync::Mutex;

use serde_json::Value;

use crate::model::scalar::text_of;
use crate::model::scenario::Params;
use crate::model::tree::{Content, Node, Tree};

/// The value that a word on the command line stands for: a number or a boolean if JSON spells it
/// so, a list or map in JSON, and otherwise the word.
pub fn param_value(text: &str) -> Value {
    let parsed = serde_json::from_str::<Value>(text).ok();
    let is_exact = |value: &Value| {
        value.is_array() || value.is_object() || (!value.is_null() && text_of(value) == text)
    };
    parsed.filter(is_exact).unwrap_or_else(|| text.into())
}

/// Each `$(name)` in `text`, with where it is.
pub(super) fn placeholders(text: &str) -> impl Iterator<Item = (&str, Range<usize>)> {
    let starts = text.match_indices('$').map(|(start, _)| start);
    starts.filter_map(|start| {
        let inside = text[start + 1..].strip_prefix('(')?;
        let length = inside
            .find([')', '$'])
            .filter(|end| inside[*end..].starts_with(')'))?;
        Some((&inside[..length], start..start + length + 3))
    })
}

pub(super) fn uses_any(node: Node, declared: &BTreeSet<String>) -> bool {
    let is_used_in = |text| placeholders(text).any(|(name, _)| declared.contains(name));
    !declared.is_empty() && node.texts().any(|(text, _)| is_used_in(text))
}

/// Puts values in for params, and remembers which were asked for.
pub(super) struct Substitution {
    pub values: Params,
    used: Mutex<BTreeSet<String>>,
}

impl Substitution {
    pub fn new(values: Params) -> Substitution {
        let used = Mutex::default();
        Substitution { values, used }
    }

    pub fn take(&self, name: &str) -> Option<&Value> {
        let value = self.values.get(name)?;
        self.used.lock().ok()?.insert(name.to_owned());
        Some(value)
    }

    pub fn is_used(&self, name: &str) -> bool {
        self.used.lock().is_ok_and(|used| used.contains(name))
    }

    pub fn in_text(&self, text: &str) -> String {
        let (mut result, mut copied) = (String::new(), 0);
        for (name, range) in placeholders(text) {
            if let Some(value) = self.take(name) {
                result.push_str(&text[copied..range.start]);
                result.push_str(&text_of(value));
                copied = range.end;
            }
        }
        result + &text[copied..]
    }

    /// A value that is nothing but a placeholder takes the param's type, even a list's or a map's.
    pub fn in_tree(&self, node: Node) -> Tree<'static> {
        let mut tree = Tree::default();
        tree.push_copy(node, &mut |tree, node| {
            let Some(text) = node.text().filter(|text| text.contains("$(")) else {
                return false;
            };
            let whole = placeholders(text).find(|(_, range)| range.len() == text.len());
            let content = match whole.and_then(|(name, _)| self.take(name)) {
                None => Content::Text(self.in_text(text).into()),
                // As if written without quotes, so that `0.50` can be a number and `1.10` a label.
                Some(Value::String(word)) => Content::Plain(word.clone().into()),
                Some(value) => {
                    tree.push_value(value, node.at());
                    return true;
                }
            };
            tree.push(content, node.at());
            true
        });
        tree
    }
}
