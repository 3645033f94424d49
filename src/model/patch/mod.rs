//! Changing an object as `kubectl apply` and `kubectl patch` do.

mod strategic;

use json_patch::{AddOperation, PatchOperation};
use serde_json::{Value, json};

use super::command::Patch;
use super::pod::PodSpec;
use super::tree::{Reading, Tree};
use super::{Manifest, Object, validate};

/// What the API server keeps for itself, whatever a manifest says.
const STORED_METADATA: [&str; 4] = [
    "uid",
    "creationTimestamp",
    "deletionTimestamp",
    "deletionGracePeriodSeconds",
];

/// The live object with the manifest applied: what the manifest sets is set, what the last one
/// set and this one does not is removed, and the rest stays.
pub fn apply(live: &Object, manifest: &Manifest) -> Result<Object, String> {
    let applied = merge(live, manifest)?;
    check_immutable(live, &applied)?;
    Ok(applied)
}

/// As `apply`, for an object that no cluster has stored yet, so that any field may change.
pub fn merge(live: &Object, manifest: &Manifest) -> Result<Object, String> {
    let last = live
        .meta()
        .last_applied
        .as_ref()
        .map(|json| json.to_value());
    let mut value = live.to_value();
    strategic::apply(
        &mut value,
        &last.unwrap_or_default(),
        &manifest.written().to_value(),
    );
    let mut merged = read_back(live, value)?;
    merged.meta_mut().last_applied = Some(manifest.written());
    Ok(merged)
}

/// The live object after `kubectl patch`.
pub fn patch(live: &Object, patch: &Patch) -> Result<Object, String> {
    let mut value = live.to_value();
    match patch {
        Patch::Strategic(changes) => strategic::patch(&mut value, changes),
        Patch::Merge(changes) => json_patch::merge(&mut value, changes),
        Patch::Json(operations) => {
            for operation in &operations.0 {
                run_operation(&mut value, operation)?;
            }
        }
    }
    let patched = read_back(live, value)?;
    check_immutable(live, &patched)?;
    Ok(patched)
}

/// A real object has defaults and fields that podsim does not keep. So a map's entry may be
/// replaced although it is not here, and the maps above it are made as needed.
fn run_operation(value: &mut Value, operation: &PatchOperation) -> Result<(), String> {
    let mut operation = operation.clone();
    if let PatchOperation::Replace(replace) = &operation
        && replace.path.resolve(value).is_err()
    {
        let (path, value) = (replace.path.clone(), replace.value.clone());
        operation = PatchOperation::Add(AddOperation { path, value });
    }
    if let PatchOperation::Add(add) = &operation
        && let Some((parent, last)) = add.path.split_back()
        && parent.resolve(value).is_err()
        && parent.tokens().all(|step| step.to_index().is_err())
    {
        let empty = if last.to_index().is_ok() {
            json!([])
        } else {
            json!({})
        };
        parent
            .assign(value, empty)
            .map_err(|error| error.to_string())?;
    }
    json_patch::patch(value, &[operation])
        .map_err(|error| format!("the patch was rejected: {} at {}", error.kind, error.path))
}

fn read_back(live: &Object, mut value: Value) -> Result<Object, String> {
    let invalid = |why: String| invalid(live, &why);
    if !value["metadata"].is_object() {
        return Err(invalid("metadata: Required value".into()));
    }
    let stored = live.to_value();
    for field in STORED_METADATA.into_iter().chain(["name", "namespace"]) {
        value["metadata"][field] = stored["metadata"][field].clone();
    }
    // A Node's status is the only place where its size can be set.
    if !matches!(live, Object::Node(_)) {
        value["status"] = stored["status"].clone();
    }
    let tree = Tree::from_value(&value);
    let object = Object::from_node(live.kind(), tree.root(), &mut Reading::default());
    let mut object = object.map_err(|faults| invalid(faults[0].to_string()))?;
    validate::whole(&object).map_err(invalid)?;
    object.meta_mut().last_applied = live.meta().last_applied.clone();
    Ok(object)
}

fn invalid(live: &Object, why: &str) -> String {
    format!(
        "The {} \"{}\" is invalid: {why}",
        live.kind().names().kind,
        live.meta().name
    )
}

fn check_immutable(live: &Object, changed: &Object) -> Result<(), String> {
    let why = match (live, changed) {
        (Object::Deployment(old), Object::Deployment(new))
        | (Object::ReplicaSet(old), Object::ReplicaSet(new))
        | (Object::StatefulSet(old), Object::StatefulSet(new))
        | (Object::DaemonSet(old), Object::DaemonSet(new))
            if old.spec.selector != new.spec.selector =>
        {
            "spec.selector: field is immutable"
        }
        (Object::Pod(old), Object::Pod(new)) if moves_pod(&old.spec, &new.spec) => {
            "spec: Forbidden: pod updates may not change fields other than image, activeDeadlineSeconds, tolerations and schedulingGates"
        }
        (Object::PriorityClass(old), Object::PriorityClass(new)) if old.value != new.value => {
            "value: Forbidden: may not be changed in an update."
        }
        _ => return Ok(()),
    };
    Err(invalid(live, why))
}

/// A gated pod's node rules may still be narrowed.
fn moves_pod(old: &PodSpec, new: &PodSpec) -> bool {
    let has_new_node_rules = old.node_selector != new.node_selector
        || old.affinity.node_affinity != new.affinity.node_affinity;
    let resources = |spec: &PodSpec| -> Vec<_> {
        spec.all_containers()
            .map(|one| one.resources.clone())
            .collect()
    };
    (has_new_node_rules && old.scheduling_gates.is_empty())
        || old.node_name != new.node_name
        || resources(old) != resources(new)
}
