//! Reads the one document of kind `Scenario`.

use serde::Deserialize;

use super::notes;
use super::params::placeholders;
use crate::model::scenario::{Params, ScenarioSpec};
use crate::model::spelling;
use crate::model::tree::{Node, Reading};
use crate::model::validate::Fault;

#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub(super) struct ScenarioDocument {
    api_version: Option<String>,
    #[serde(rename = "kind")]
    _kind: String,
    #[serde(default)]
    pub metadata: ScenarioMetadata,
    #[serde(default)]
    pub spec: ScenarioSpec,
}

#[derive(Default, Deserialize)]
pub(super) struct ScenarioMetadata {
    pub name: Option<String>,
}

/// A fault for each `$(...)` that is left, but for `$(node)` in the timeline.
fn undeclared_params(spec: Node, params: &Params) -> Vec<Fault> {
    let declared: Vec<&str> = params.keys().map(String::as_str).collect();
    let mut faults = Vec::new();
    for (field, value) in spec.entries().filter(|(field, _)| *field != "params") {
        for (text, at) in value.texts() {
            let left =
                placeholders(text).filter(|(name, _)| (field, *name) != ("timeline", "node"));
            faults.extend(left.map(|(name, _)| {
                let hint = match spelling::nearest(name, &declared) {
                    Some(right) => format!("did you mean $({right})?"),
                    None => format!("declare it under `params`, or pass --set {name}=VALUE"),
                };
                let message = format!("$({name}) is not a param: {hint}");
                Fault {
                    path: format!("spec.{field}"),
                    message,
                    at,
                }
            }));
        }
    }
    faults
}

/// Reads a Scenario whose params are filled in. Misspelt fields in its pod templates are errors too.
pub(super) fn read_document(root: Node, params: &Params) -> Result<ScenarioDocument, Vec<Fault>> {
    let mut faults = root
        .get("spec")
        .map_or_else(Vec::new, |spec| undeclared_params(spec, params));
    let mut reading = Reading::noting_strays();
    let read = reading.all_of(root, |reader| ScenarioDocument::deserialize(reader));
    faults.extend(notes::misspellings(&reading.into_strays()));
    match read {
        Ok(document)
            if document
                .api_version
                .as_deref()
                .is_some_and(|version| version != "podsim/v1") =>
        {
            let message = "this podsim reads podsim/v1".into();
            faults.push(Fault {
                path: "apiVersion".into(),
                message,
                at: root.locate("apiVersion"),
            });
        }
        Ok(document) if faults.is_empty() => return Ok(document),
        Ok(_) => {}
        Err(misreads) => faults.extend(
            misreads
                .into_iter()
                .filter(|one| !one.message.contains("$("))
                .map(Fault::from),
        ),
    }
    Err(faults)
}
