//! The examples in `scenarios/` check themselves.

use std::fs;

use serde_json::Value;

use crate::support::podsim;

const FOLDER: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/scenarios");

#[track_caller]
fn assert_passes(arguments: &[&str]) {
    let output = podsim(
        &[&["run", "--summary-only", "-o", "json"], arguments].concat(),
        "",
    );
    let stderr = String::from_utf8_lossy(&output.stderr);
    let summary: Value = serde_json::from_slice(&output.stdout).expect(&stderr);
    let (expectations, commands) = (&summary["expectations"], &summary["commands"]);
    assert!(
        output.status.success(),
        "{arguments:?}: {expectations:#} {commands:#}"
    );
    assert!(expectations[0].is_object(), "{arguments:?} expects nothing");
}

#[test]
fn every_example_expects_something_and_passes() {
    let paths = fs::read_dir(FOLDER)
        .unwrap()
        .map(|entry| entry.unwrap().path());
    let examples: Vec<_> = paths
        .filter(|path| path.extension().is_some_and(|it| it == "yaml"))
        .collect();
    assert!(!examples.is_empty());
    for example in examples {
        assert_passes(&[example.to_str().unwrap()]);
    }
}

#[test]
fn the_lab_script_runs_to_its_end() {
    let (cluster, script) = (
        format!("{FOLDER}/lab/cluster.yaml"),
        format!("{FOLDER}/lab/commands.txt"),
    );
    assert_passes(&[&cluster, "--script", &script]);
}
