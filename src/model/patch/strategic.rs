//! Strategic merge: maps merge by key, some lists by a field of their items, and the rest are replaced.

use serde_json::{Map, Value};

use crate::model::tree::number_in;

const DIRECTIVE: &str = "$patch";
/// The one merge key that is a number, and so has more than one spelling.
const PORT: &str = "containerPort";

/// The field by which the items of the list under `key` are told apart, if it is merged.
fn merge_key(key: &str) -> Option<&'static str> {
    Some(match key {
        "containers" | "initContainers" | "env" | "volumes" | "imagePullSecrets"
        | "schedulingGates" | "resourceClaims" => "name",
        "ports" => PORT,
        "volumeMounts" => "mountPath",
        "volumeDevices" => "devicePath",
        "hostAliases" => "ip",
        "topologySpreadConstraints" => "topologyKey",
        "ownerReferences" => "uid",
        "conditions" => "type",
        _ => return None,
    })
}

fn position(items: &[Value], field: &str, wanted: &Value) -> Option<usize> {
    items.iter().position(|item| match field {
        PORT => number_in(&item[field]) == number_in(&wanted[field]),
        _ => item[field] == wanted[field],
    })
}

/// The merge key of a list, unless some item lacks it or two share it: then nothing can be paired.
fn usable_key(key: &str, items: &[Value]) -> Option<&'static str> {
    let field = merge_key(key)?;
    let is_distinct = |(index, item): (usize, &Value)| {
        item.get(DIRECTIVE)
            .is_some_and(|directive| directive == "delete")
            || (!item[field].is_null() && position(items, field, item) == Some(index))
    };
    items.iter().enumerate().all(is_distinct).then_some(field)
}

fn as_map(value: &mut Value) -> &mut Map<String, Value> {
    if !value.is_object() {
        *value = Value::Object(Map::new());
    }
    value.as_object_mut().expect("it was just made a map")
}

/// `kubectl patch`.
pub fn patch(live: &mut Value, changes: &Value) {
    merge("", live, &Value::Null, changes, false);
}

/// `kubectl apply`: also removes what `last` had and `wanted` lacks.
pub fn apply(live: &mut Value, last: &Value, wanted: &Value) {
    merge("", live, last, wanted, true);
}

fn merge(key: &str, live: &mut Value, last: &Value, wanted: &Value, is_apply: bool) {
    match wanted {
        Value::Object(fields) => merge_map(key, as_map(live), last, fields, is_apply),
        Value::Array(items) => *live = merge_list(key, live, last, items, is_apply).into(),
        single => *live = single.clone(),
    }
}

fn merge_map(
    key: &str,
    live: &mut Map<String, Value>,
    last: &Value,
    wanted: &Map<String, Value>,
    is_apply: bool,
) {
    if wanted
        .get(DIRECTIVE)
        .is_some_and(|how| how == "replace" || how == "delete")
    {
        live.clear();
    }
    if let Some(Value::Array(kept)) = wanted.get("$retainKeys") {
        live.retain(|name, _| kept.iter().any(|one| one == name));
    }
    // These hold one of several alternatives, so apply keeps only those that the manifest has.
    let is_union = is_apply
        && matches!(key, "strategy" | "volumes")
        && wanted
            .iter()
            .any(|(name, value)| live.get(name) != Some(value));
    live.retain(|name, _| wanted.contains_key(name) || (!is_union && last.get(name).is_none()));
    for (name, value) in wanted.iter().filter(|(name, _)| !name.starts_with('$')) {
        if value.is_null() {
            live.remove(name);
        } else {
            let field = live.entry(name).or_insert(Value::Null);
            merge(name, field, &last[name], value, is_apply);
        }
    }
}

/// The wanted items come in their own order, and each other live item stays ahead of those that it was ahead of.
fn merge_list(
    key: &str,
    live: &Value,
    last: &Value,
    wanted: &[Value],
    is_apply: bool,
) -> Vec<Value> {
    let items_of = |list: &'_ Value| list.as_array().cloned().unwrap_or_default();
    let (live, last) = (items_of(live), items_of(last));
    let Some(field) = usable_key(key, wanted) else {
        let is_directive = |item: &&Value| item.get(DIRECTIVE).is_some();
        return wanted
            .iter()
            .filter(|item| !is_directive(item))
            .cloned()
            .collect();
    };
    let is_untouched = |item: &Value| {
        position(wanted, field, item)
            .or(position(&last, field, item))
            .is_none()
    };
    let mut others = live
        .iter()
        .enumerate()
        .filter(|(_, item)| is_untouched(item))
        .peekable();
    let mut merged = Vec::new();
    for item in wanted.iter().filter(|item| item[DIRECTIVE] != "delete") {
        let place = position(&live, field, item);
        while let Some((_, other)) = others.next_if(|(index, _)| Some(*index) < place) {
            merged.push(other.clone());
        }
        let mut result = place.map_or(Value::Null, |index| live[index].clone());
        let before = position(&last, field, item).map_or(&Value::Null, |index| &last[index]);
        merge(key, &mut result, before, item, is_apply);
        merged.push(result);
    }
    merged.extend(others.map(|(_, other)| other.clone()));
    merged
}
