//! The description of a budget, and of any kind that has no layout of its own.

use serde_json::Value;

use super::page::Page;
use crate::model::Object;
use crate::model::policy::Budget;
use crate::model::scalar::text_of;
use crate::view::document::printable;
use crate::view::words::or_none;

pub(super) fn add_budget(page: &mut Page, budget: &Budget) {
    let Budget { spec, status, .. } = budget;
    page.optional("Min available", spec.min_available);
    page.optional("Max unavailable", spec.max_unavailable);
    page.field("Selector", or_none(spec.selector.as_ref()));
    page.section("Status", |page| {
        page.nested(|page| {
            page.field("Allowed disruptions", status.disruptions_allowed);
            page.field("Current", status.current_healthy);
            page.field("Desired", status.desired_healthy);
            page.field("Total", status.expected_pods);
        });
    });
}

/// Every field as a tree, as kubectl describes a custom resource.
pub(super) fn add_fields(page: &mut Page, object: Object) {
    page.labels_and_annotations(object.meta());
    let value = printable(object);
    for (key, field) in value.as_object().into_iter().flatten() {
        if !matches!(key.as_str(), "apiVersion" | "kind" | "metadata") {
            add_value(page, key, field);
        }
    }
}

fn add_value(page: &mut Page, key: &str, value: &Value) {
    match value {
        Value::Object(fields) => page.section(&title(key), |page| {
            for (key, field) in fields {
                add_value(page, key, field);
            }
        }),
        Value::Array(items) if items.iter().any(Value::is_object) => {
            items.iter().for_each(|item| add_value(page, key, item));
        }
        Value::Array(items) => {
            let items = items.iter().map(|item| text_of(item).into_owned());
            page.list(&title(key), items);
        }
        _ => page.field(&title(key), text_of(value)),
    }
}

/// `volumeMode` as `Volume Mode`. The key of a label stays as it is.
fn title(key: &str) -> String {
    if !key.chars().all(|letter| letter.is_ascii_alphabetic()) {
        return key.to_owned();
    }
    let mut title = String::new();
    for letter in key.chars() {
        if letter.is_ascii_uppercase() && title.ends_with(|last: char| last.is_ascii_lowercase()) {
            title.push(' ');
        }
        let is_first = title.is_empty();
        title.push(if is_first {
            letter.to_ascii_uppercase()
        } else {
            letter
        });
    }
    title
}
