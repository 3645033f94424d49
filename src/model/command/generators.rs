//! The manifests that `kubectl run` and `kubectl create KIND` write.

use serde_json::{Map, Value, json};

use super::flags::Words;
use crate::model::selector::LabelSelector;
use crate::model::{Kind, Manifest, spelling};

/// Splits `a=1,b=2`.
pub fn pairs(text: &str) -> Result<Map<String, Value>, String> {
    let split = |pair: &str| {
        let (key, value) = pair
            .split_once('=')
            .ok_or_else(|| format!("`{pair}` must have the form KEY=VALUE"))?;
        Ok((key.trim().to_owned(), value.trim().into()))
    };
    text.split(',')
        .filter(|pair| !pair.is_empty())
        .map(split)
        .collect()
}

fn finish(kind: Kind, words: &Words, mut body: Value) -> Result<Manifest, String> {
    body["metadata"]["name"] = words.single("NAME")?.into();
    if kind.names().is_namespaced {
        body["metadata"]["namespace"] = words.namespace().into();
    }
    if let Some(overrides) = words.text("overrides") {
        let overrides = serde_json::from_str(overrides)
            .map_err(|why| format!("--overrides is not JSON: {why}"))?;
        json_patch::merge(&mut body, &overrides);
    }
    Manifest::new(kind, body)
}

fn container(name: &str, image: &str, words: &Words) -> Result<Value, String> {
    let mut container = json!({"name": name, "image": image});
    if let Some(port) = words.value::<u16>("port")? {
        container["ports"] = json!([{"containerPort": port}]);
    }
    if !words.trailing.is_empty() {
        container["command"] = json!(words.trailing);
    }
    Ok(container)
}

/// `registry/team/web:1` gives `web`.
fn name_of_image(image: &str) -> &str {
    let last_part = image.rsplit('/').next().unwrap_or(image);
    last_part.split([':', '@']).next().unwrap_or(last_part)
}

pub fn run(words: &[String]) -> Result<Manifest, String> {
    let flags =
        "image= labels/l= annotations= restart= port= env= command overrides= image-pull-policy=";
    let words = Words::sort(words, &[flags])?;
    let name = words.single("NAME")?;
    let labels = words
        .text("labels")
        .map_or_else(|| Ok(Map::from_iter([("run".into(), name.into())])), pairs)?;
    let annotations = pairs(&words.all("annotations").collect::<Vec<_>>().join(","))?;
    let containers = [container(
        name,
        &words.required::<String>("image")?,
        &words,
    )?];
    let spec = json!({"containers": containers, "restartPolicy": words.text("restart")});
    finish(
        Kind::Pod,
        &words,
        json!({"metadata": {"labels": labels, "annotations": annotations}, "spec": spec}),
    )
}

fn deployment(words: &Words) -> Result<Value, String> {
    words.required::<String>("image")?;
    let images = words.all("image").flat_map(|images| images.split(','));
    let containers: Result<Vec<_>, _> = images
        .map(|image| container(name_of_image(image), image, words))
        .collect();
    let labels = json!({"app": words.single("NAME")?});
    Ok(json!({
        "metadata": {"labels": labels},
        "spec": {
            "replicas": words.value::<u32>("replicas")?.unwrap_or(1),
            "selector": {"matchLabels": labels},
            "template": {"metadata": {"labels": labels}, "spec": {"containers": containers?}},
        },
    }))
}

fn job(words: &Words) -> Result<Value, String> {
    let containers = [container(
        words.single("NAME")?,
        &words.required::<String>("image")?,
        words,
    )?];
    Ok(
        json!({"spec": {"template": {"spec": {"containers": containers, "restartPolicy": "Never"}}}}),
    )
}

fn budget(words: &Words) -> Result<Value, String> {
    let (least, most) = (words.text("min-available"), words.text("max-unavailable"));
    if least.is_some() == most.is_some() {
        return Err("give exactly one of --min-available and --max-unavailable".into());
    }
    let selector: LabelSelector = words.required("selector")?;
    Ok(json!({"spec": {"selector": selector, "minAvailable": least, "maxUnavailable": most}}))
}

fn priority_class(words: &Words) -> Result<Value, String> {
    Ok(json!({
        "value": words.value::<i32>("value")?.unwrap_or(0),
        "globalDefault": words.is_on("global-default")?,
        "preemptionPolicy": words.text("preemption-policy"),
    }))
}

fn quota(words: &Words) -> Result<Value, String> {
    Ok(json!({"spec": {"hard": pairs(&words.required::<String>("hard")?)?}}))
}

/// `kubectl create KIND NAME`.
pub fn create(kind: &str, words: &[String]) -> Result<Manifest, String> {
    type Generate = fn(&Words) -> Result<Value, String>;
    let (known, flags, generate): (Kind, &str, Generate) = match Kind::from_word(kind) {
        Ok(kind @ Kind::Namespace) => (kind, "", |_| Ok(json!({}))),
        Ok(kind @ Kind::Deployment) => (kind, "image= replicas/r= port=", deployment),
        Ok(kind @ Kind::Job) => (kind, "image=", job),
        Ok(kind @ Kind::Budget) => (kind, "selector= min-available= max-unavailable=", budget),
        Ok(kind @ Kind::PriorityClass) => (
            kind,
            "value= global-default preemption-policy= description=",
            priority_class,
        ),
        Ok(kind @ Kind::ResourceQuota) => (kind, "hard=", quota),
        _ => {
            let advice = spelling::advice(
                kind,
                &[
                    "namespace",
                    "deployment",
                    "job",
                    "pdb",
                    "priorityclass",
                    "quota",
                ],
            );
            return Err(format!("podsim cannot `create {kind}`: {advice}"));
        }
    };
    let words = Words::sort(words, &[flags, "save-config"])?;
    finish(known, &words, generate(&words)?)
}
