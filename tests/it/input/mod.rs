//! Reading input: files, params, commands, CSV, and what is refused.

mod commands;
mod files;
mod fuzz;
mod limits;
mod merging;
mod params;
mod refusals;
mod secrets;
mod starting;
mod tables;

use std::fs;

use podsim::input::{Inputs, Options};
use serde_json::Value;
use tempfile::TempDir;

use crate::support::{get, texts};

const THREE_NODES: [&str; 2] = ["--nodes", "3"];

/// What the library says of input that it has to refuse.
fn problems(input: &str) -> String {
    let scenario = Inputs::from_text(input, &Options::default())
        .and_then(|inputs| inputs.scenario(&Default::default()));
    scenario.expect_err("the input is bad").to_string()
}

#[track_caller]
fn assert_has(text: &str, parts: &[&str]) {
    for part in parts {
        assert!(text.contains(part), "no `{part}` in:\n{text}");
    }
}

/// A temporary folder that holds these files.
fn folder(files: &[(&str, &[u8])]) -> TempDir {
    let folder = tempfile::tempdir().unwrap();
    for (name, bytes) in files {
        let path = folder.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, bytes).unwrap();
    }
    folder
}

fn path_in(folder: &TempDir, name: &str) -> String {
    folder.path().join(name).display().to_string()
}

/// A Pod document with these further fields of `spec`, in YAML's flow style.
fn pod(name: &str, spec: &str) -> String {
    format!(
        "---\nkind: Pod\napiVersion: v1\nmetadata: {{name: {name}}}\nspec: {{containers: [{{name: app, image: app}}], {spec}}}\n"
    )
}

fn names(kind: &str, input: &str, arguments: &[&str]) -> Vec<String> {
    texts(&get(kind, input, arguments), "/metadata/name")
}

/// The pod spec of the only Deployment at the end of a run on three nodes.
fn template_spec(input: &str, arguments: &[&str]) -> Value {
    get("deployments", input, &[&THREE_NODES, arguments].concat())[0]["spec"]["template"]["spec"]
        .take()
}
