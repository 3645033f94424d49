//! Parses the verbs that edit objects: label, annotate, taint, scale, set, patch and rollout.

use serde_json::{Value, json};

use super::flags::Words;
use super::generators::pairs;
use super::parse::{SELECTORS, take_verb, timeout};
use super::{Patch, Relabel, Replicas, Retaint, Scale, SetImage, SetResources, Verb};
use crate::model::scenario::PODS_MAX;
use crate::model::syntax::{check_label_key, check_label_value, check_resource_name};
use crate::model::tree::{Tree, read_value};
use crate::model::{Kind, Text, keys, spelling};

const ROLLED_OUT: [Kind; 3] = [Kind::Deployment, Kind::StatefulSet, Kind::DaemonSet];
const SCALED: [Kind; 4] = [
    Kind::Deployment,
    Kind::StatefulSet,
    Kind::ReplicaSet,
    Kind::ReplicationController,
];

/// Splits the operands into the objects and the changes that follow them.
fn objects_and_changes<'a>(
    words: &'a Words,
    what: &str,
) -> Result<(&'a [String], &'a [String]), String> {
    let is_change = |word: &String| word.contains(['=', ':']) || word.ends_with('-');
    let first = words.operands.iter().position(is_change);
    let first = first.ok_or_else(|| format!("at least one {what} update is required"))?;
    Ok(words.operands.split_at(first))
}

pub fn relabel(verb: &str, words: &Words) -> Result<Verb, String> {
    let is_label = verb == "label";
    let (objects, changes) =
        objects_and_changes(words, if is_label { "label" } else { "annotation" })?;
    let (mut set, mut remove) = (Vec::new(), Vec::new());
    for change in changes {
        if let Some((key, value)) = change.split_once('=') {
            check_label_key(key)?;
            if is_label {
                check_label_value(value)?;
            }
            set.push((Text::from(key), Text::from(value)));
        } else {
            let key = change
                .strip_suffix('-')
                .ok_or_else(|| format!("`{change}` must be KEY=VALUE or KEY-"))?;
            remove.push(Text::from(key));
        }
    }
    set.retain(|(key, _)| is_label || keys::is_kept_annotation(key));
    remove.retain(|key| is_label || keys::is_kept_annotation(key));
    let relabel = Relabel {
        selection: words.targets(objects)?,
        set,
        remove,
        overwrite: words.is_on("overwrite")?,
    };
    Ok(if is_label {
        Verb::Label(relabel)
    } else {
        Verb::Annotate(relabel)
    })
}

pub fn taint(words: &Words) -> Result<Verb, String> {
    let (objects, changes) = objects_and_changes(words, "taint")?;
    let (mut add, mut remove) = (Vec::new(), Vec::new());
    for change in changes {
        let Some(unwanted) = change.strip_suffix('-') else {
            add.push(change.parse()?);
            continue;
        };
        let (pair, effect) = unwanted
            .split_once(':')
            .map_or((unwanted, None), |(pair, effect)| (pair, Some(effect)));
        let key = pair.split('=').next().unwrap_or(pair);
        remove.push((key.into(), effect.map(str::parse).transpose()?));
    }
    Ok(Verb::Taint(Retaint {
        selection: words.targets(objects)?.only_of(&[Kind::Node], "taint")?,
        add,
        remove,
        overwrite: words.is_on("overwrite")?,
    }))
}

fn replicas(text: &str) -> Result<Replicas, String> {
    let (parsed, size) = match text.strip_prefix('x') {
        Some(factor) => factor
            .parse()
            .ok()
            .map(|factor| (Replicas::Times(factor), factor)),
        None => text
            .parse()
            .ok()
            .map(|count| (Replicas::Exactly(count), f64::from(count))),
    }
    .filter(|(_, size)| *size >= 0.0)
    .ok_or_else(|| {
        format!("--replicas={text}: write a count of 0 or more, or a multiple such as x2")
    })?;
    if size > PODS_MAX as f64 {
        return Err("podsim's limit is 20,000,000 pods alive at one time".into());
    }
    Ok(parsed)
}

pub fn scale(words: &Words) -> Result<Verb, String> {
    Ok(Verb::Scale(Scale {
        selection: words.targets(&words.operands)?.only_of(&SCALED, "scale")?,
        replicas: replicas(&words.required::<String>("replicas")?)?,
        current_replicas: words.value("current-replicas")?,
    }))
}

fn set_image(words: &Words) -> Result<Verb, String> {
    let (objects, changes) = objects_and_changes(words, "image")?;
    let image = |change: &String| {
        let (name, image) = change
            .split_once('=')
            .ok_or_else(|| format!("`{change}` must be CONTAINER=IMAGE"))?;
        Ok((name.into(), image.into()))
    };
    Ok(Verb::SetImage(SetImage {
        selection: words.targets(objects)?,
        images: changes.iter().map(image).collect::<Result<_, String>>()?,
    }))
}

fn set_resources(words: &Words) -> Result<Verb, String> {
    let amounts = |flag| pairs(words.text(flag).unwrap_or_default());
    let (requests, limits) = (amounts("requests")?, amounts("limits")?);
    if requests.is_empty() && limits.is_empty() {
        return Err(
            "you must specify an update to requests or limits (in the form of --requests/--limits)"
                .into(),
        );
    }
    requests
        .keys()
        .chain(limits.keys())
        .try_for_each(|name| check_resource_name(name))?;
    let resources = read_value(&json!({"requests": requests, "limits": limits}));
    Ok(Verb::SetResources(SetResources {
        selection: words.targets(&words.operands)?,
        containers: words.text("containers").unwrap_or("*").into(),
        resources: resources.map_err(|why: serde_json::Error| why.to_string())?,
    }))
}

pub fn set(mut words: Vec<String>) -> Result<Verb, String> {
    match take_verb(&mut words).as_str() {
        "image" => set_image(&Words::sort(&words, &[SELECTORS, "record"])?),
        "resources" => set_resources(&Words::sort(
            &words,
            &[SELECTORS, "requests= limits= containers/c="],
        )?),
        other => Err(format!(
            "podsim cannot `set {other}`: {}",
            spelling::advice(other, &["image", "resources"])
        )),
    }
}

pub fn patch(words: &Words) -> Result<Verb, String> {
    let text: String = words.required("patch")?;
    let trees = Tree::from_yaml(&text, 0..text.len())
        .map_err(|error| format!("the patch is neither JSON nor YAML: {}", error.message))?;
    let changes = trees
        .first()
        .map_or(Value::Null, |tree| tree.root().to_value());
    let patch = match (words.text("type").unwrap_or("strategic"), changes) {
        ("json", list) => Patch::Json(
            serde_json::from_value(list).map_err(|why| format!("not a JSON patch: {why}"))?,
        ),
        ("strategic", changes @ Value::Object(_)) => Patch::Strategic(changes),
        ("merge", changes @ Value::Object(_)) => Patch::Merge(changes),
        ("strategic" | "merge", _) => {
            return Err("the patch must be a map; a list of operations needs --type=json".into());
        }
        (other, _) => {
            return Err(format!(
                "--type must be one of json, merge and strategic, not \"{other}\""
            ));
        }
    };
    Ok(Verb::Patch(words.targets(&words.operands)?, patch))
}

pub fn rollout(mut words: Vec<String>) -> Result<Verb, String> {
    let action = take_verb(&mut words);
    let flags = match action.as_str() {
        "restart" | "pause" | "resume" => "",
        "status" => "timeout= watch/w",
        "undo" => "to-revision=",
        other => {
            let advice = spelling::advice(other, &["restart", "status", "undo", "pause", "resume"]);
            return Err(format!("podsim cannot `rollout {other}`: {advice}"));
        }
    };
    let words = Words::sort(&words, &[SELECTORS, flags])?;
    let kinds = if matches!(action.as_str(), "pause" | "resume") {
        &ROLLED_OUT[..1]
    } else {
        &ROLLED_OUT
    };
    let selection = words
        .query(&words.operands)?
        .0
        .only_of(kinds, &format!("rollout {action}"))?;
    Ok(match action.as_str() {
        "restart" => Verb::RolloutRestart(selection),
        "pause" => Verb::RolloutPause(selection),
        "resume" => Verb::RolloutResume(selection),
        "status" => Verb::RolloutStatus {
            selection,
            timeout: timeout(&words)?,
            watch: words.value("watch")?.unwrap_or(true),
        },
        _ => Verb::RolloutUndo {
            selection,
            to_revision: words.value("to-revision")?.filter(|revision| *revision > 0),
        },
    })
}
