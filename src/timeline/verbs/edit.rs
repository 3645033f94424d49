//! The verbs that write objects: `apply`, `create`, `label`, `annotate`, `patch` and `set`.

use serde_json::{Value, json};

use super::target::{Errors, for_each, from_server, name_of};
use crate::api::{self, Written};
use crate::cluster::Cluster;
use crate::model::command::{Patch, Relabel, Selection, SetImage, SetResources};
use crate::model::object::drop_unset;
use crate::model::pod::{Container, PodSpec};
use crate::model::workload::Workload;
use crate::model::{Kind, Labels, Manifest, Object, patch};
use crate::timeline::task::Context;

pub fn apply(context: &mut Context, manifests: &[Manifest]) -> Result<(), String> {
    write_each(context, manifests, api::apply)
}

pub fn create(context: &mut Context, manifests: &[Manifest]) -> Result<(), String> {
    write_each(context, manifests, |cluster, manifest| {
        api::create(cluster, manifest.object()).map(|()| Written::Created)
    })
}

fn write_each(
    context: &mut Context,
    manifests: &[Manifest],
    write: impl Fn(&mut Cluster, &Manifest) -> Result<Written, String>,
) -> Result<(), String> {
    let mut errors = Errors::default();
    for manifest in manifests {
        let said = match write(context.cluster, manifest) {
            Ok(Written::Created) => "created",
            Ok(Written::Configured) => "configured",
            Ok(Written::Unchanged) => "unchanged",
            Err(refusal) => {
                errors.note(Err(from_server(refusal)));
                continue;
            }
        };
        let name = name_of(&manifest.object());
        context.output.line(format_args!("{name} {said}"));
    }
    errors.result()
}

/// Whether that changed anything.
pub fn put(cluster: &mut Cluster, object: Object) -> Result<bool, String> {
    let written = api::put(cluster, object).map_err(from_server)?;
    Ok(written != Written::Unchanged)
}

/// Whether that changed anything.
pub fn put_patched(cluster: &mut Cluster, object: &Object, patch: &Patch) -> Result<bool, String> {
    let patched = patch::patch(object, patch).map_err(|why| format!("error: {why}"))?;
    put(cluster, patched)
}

pub fn label(context: &mut Context, relabel: &Relabel) -> Result<(), String> {
    let act = |context: &mut Context, mut object: Object| {
        let labels = &mut object.meta_mut().labels;
        let before = labels.clone();
        if let Some((key, value)) = clash(labels, relabel) {
            return Err(format!(
                "error: '{key}' already has a value ({value}), and --overwrite is false"
            ));
        }
        for key in relabel.remove.iter().filter(|key| !labels.contains(key)) {
            let output = &mut context.output;
            output.line(format_args!("label \"{key}\" not found."));
        }
        change(labels, relabel);
        let said = if *labels == before {
            "not labeled"
        } else if length(labels) < length(&before) && !relabel.overwrite {
            "unlabeled"
        } else {
            "labeled"
        };
        put(context.cluster, object).map(|_| said)
    };
    for_each(context, &relabel.selection, act).map(drop)
}

pub fn annotate(context: &mut Context, relabel: &Relabel) -> Result<(), String> {
    let act = |context: &mut Context, mut object: Object| {
        let annotations = &mut object.meta_mut().annotations;
        if let Some((key, value)) = clash(annotations, relabel) {
            return Err(format!(
                "error: --overwrite is false but found the following declared annotation(s): '{key}' already has a value ({value})"
            ));
        }
        change(annotations, relabel);
        put(context.cluster, object).map(|_| "annotated")
    };
    for_each(context, &relabel.selection, act).map(drop)
}

/// A key that may not be set, with the other value that it has.
fn clash<'a>(labels: &'a Labels, relabel: &'a Relabel) -> Option<(&'a str, &'a str)> {
    let mut set = relabel.set.iter().filter(|_| !relabel.overwrite);
    set.find_map(|(key, value)| {
        let other = labels.get(key).filter(|old| *old != value)?;
        Some((&**key, &**other))
    })
}

fn change(labels: &mut Labels, relabel: &Relabel) {
    for (key, value) in &relabel.set {
        labels.insert(key.clone(), value.clone());
    }
    for key in &relabel.remove {
        labels.remove(key);
    }
}

/// As JSON: kubectl says "unlabeled" of an object that has become shorter.
fn length(labels: &Labels) -> usize {
    const PUNCTUATION: usize = r#""":"","#.len();
    let entries = labels.iter();
    let lengths = entries.map(|(key, value)| key.len() + value.len() + PUNCTUATION);
    lengths.sum()
}

pub fn patch(context: &mut Context, selection: &Selection, patch: &Patch) -> Result<(), String> {
    let act = |context: &mut Context, object: Object| {
        let is_changed = put_patched(context.cluster, &object, patch)?;
        Ok(if is_changed {
            "patched"
        } else {
            "patched (no change)"
        })
    };
    for_each(context, selection, act).map(drop)
}

pub fn set_image(context: &mut Context, set: &SetImage) -> Result<(), String> {
    let act = |context: &mut Context, object: Object| {
        let is_changed = patch_containers(context.cluster, &object, |container| {
            let mut images = set.images.iter();
            let (_, image) = images.rfind(|(name, _)| is_named(container, name))?;
            Some(json!({"name": container.name, "image": image}))
        })?;
        let names = set.images.iter().map(|(name, _)| name);
        match names.into_iter().find(|name| !has_container(&object, name)) {
            Some(name) => Err(format!("error: unable to find container named \"{name}\"")),
            None => Ok(if is_changed { "image updated" } else { "" }),
        }
    };
    for_each(context, &set.selection, act).map(drop)
}

pub fn set_resources(context: &mut Context, set: &SetResources) -> Result<(), String> {
    let act = |context: &mut Context, object: Object| {
        let is_changed = patch_containers(context.cluster, &object, |container| {
            let mut patch = json!({"name": container.name, "resources": set.resources});
            drop_unset(&mut patch);
            is_named(container, &set.containers).then_some(patch)
        })?;
        if !has_container(&object, &set.containers) {
            let name = &set.containers;
            return Err(format!("error: unable to find container named {name}"));
        }
        Ok(if is_changed {
            "resource requirements updated"
        } else {
            ""
        })
    };
    for_each(context, &set.selection, act).map(drop)
}

fn pod_spec(object: &Object) -> Option<&PodSpec> {
    match object {
        Object::Pod(pod) => Some(&pod.spec),
        _ => Some(&object.body::<Workload>()?.spec.pod_template()?.spec),
    }
}

fn has_container(object: &Object, pattern: &str) -> bool {
    let mut containers = pod_spec(object)
        .into_iter()
        .flat_map(PodSpec::all_containers);
    containers.any(|container| is_named(container, pattern))
}

/// In `pattern`, `*` stands for anything.
fn is_named(container: &Container, pattern: &str) -> bool {
    fn matches(name: &str, pattern: &str) -> bool {
        let Some((start, rest)) = pattern.split_once('*') else {
            return name == pattern;
        };
        name.strip_prefix(start).is_some_and(|tail| {
            let mut ends = (0..=tail.len()).filter_map(|skipped| tail.get(skipped..));
            ends.any(|end| matches(end, rest))
        })
    }
    matches(&container.name, pattern)
}

/// Patches each container for which `patch_of` has a patch. Whether that changed anything.
fn patch_containers(
    cluster: &mut Cluster,
    object: &Object,
    patch_of: impl Fn(&Container) -> Option<Value>,
) -> Result<bool, String> {
    let spec = pod_spec(object).ok_or_else(|| {
        let (kind, name) = (object.kind().names(), &object.meta().name);
        format!(
            "error: {}/{name} the object is not a pod or does not have a pod template: *v1.{}",
            kind.plural, kind.kind
        )
    })?;
    let mut patch = json!({"spec": {}});
    let lists = [
        ("containers", &spec.containers),
        ("initContainers", &spec.init_containers),
    ];
    for (field, containers) in lists {
        let patches: Vec<Value> = containers.iter().filter_map(&patch_of).collect();
        if !patches.is_empty() {
            patch["spec"][field] = patches.into();
        }
    }
    if object.kind() != Kind::Pod {
        patch = json!({"spec": {"template": patch}});
    }
    if object.kind() == Kind::CronJob {
        patch = json!({"spec": {"jobTemplate": patch}});
    }
    put_patched(cluster, object, &Patch::Strategic(patch))
}
