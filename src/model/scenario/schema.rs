//! The JSON Schema of a Scenario, derived from its types.

use schemars::Schema;
use schemars::generate::SchemaSettings;
use schemars::transform::RecursiveTransform;
use serde_json::{Value, json};

use super::ScenarioSpec;

/// Lets `$(name)` stand wherever a value that is not text can.
fn allow_params(schema: &mut Schema) {
    let Some(fields) = schema.get_mut("properties").and_then(Value::as_object_mut) else {
        return;
    };
    for field in fields
        .values_mut()
        .filter(|field| field["type"] != "string" && field.is_object())
    {
        let description = field
            .as_object_mut()
            .and_then(|own| own.remove("description"));
        *field = json!({"anyOf": [field.take(), {"$ref": "#/definitions/Param"}]});
        if let Some(description) = description {
            field["description"] = description;
        }
    }
}

/// Kubernetes objects may share a Scenario's file, so only a document of that kind is held to it.
pub fn json_schema() -> Value {
    let settings = SchemaSettings::draft07().with_transform(RecursiveTransform(allow_params));
    let mut spec = settings
        .into_generator()
        .into_root_schema_for::<ScenarioSpec>();
    let mut definitions = spec.remove("definitions").unwrap_or_default();
    definitions["Param"] = json!({"type": "string", "pattern": "\\$\\(.+\\)"});
    json!({
        "$schema": spec.remove("$schema"),
        "title": "podsim Scenario",
        "type": "object",
        "if": {"properties": {"kind": {"const": "Scenario"}}},
        "then": {
            "properties": {
                "apiVersion": {"const": "podsim/v1"},
                "kind": {"const": "Scenario"},
                "metadata": {"type": "object", "properties": {"name": {"type": "string"}}},
                "spec": spec,
            },
            "additionalProperties": false,
        },
        "definitions": definitions,
    })
}
