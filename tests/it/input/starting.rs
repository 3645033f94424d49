//! The commands that help someone to start: `init`, `examples`, `schema` and `completions`.

use std::fs;

use serde_json::Value;

use super::{assert_has, folder, path_in};
use crate::support::{podsim, run};

fn printed(arguments: &[&str]) -> String {
    let output = podsim(arguments, "");
    assert!(output.status.success(), "{arguments:?}");
    String::from_utf8(output.stdout).unwrap()
}

#[test]
fn init_writes_a_scenario_that_passes_and_never_overwrites() {
    let folder = folder(&[("mine.yaml", b"mine")]);
    let (fresh, taken) = (path_in(&folder, "new.yaml"), path_in(&folder, "mine.yaml"));
    printed(&["init", &fresh]);
    assert_eq!(run("", &[&fresh])["passed"], true);
    assert_eq!(podsim(&["init", &taken], "").status.code(), Some(2));
    assert_eq!(fs::read(taken).unwrap(), b"mine");
}

#[test]
fn examples_are_listed_printed_and_copied() {
    assert_has(
        &printed(&["examples"]),
        &["starter", "A Scenario to start from"],
    );
    let folder = folder(&[]);
    printed(&["examples", "--out", &path_in(&folder, "")]);
    assert_eq!(
        fs::read_to_string(path_in(&folder, "starter.yaml")).unwrap(),
        printed(&["examples", "starter"])
    );
    assert_eq!(
        podsim(&["examples", "--out", &path_in(&folder, "")], "")
            .status
            .code(),
        Some(2)
    );
}

#[test]
fn the_schema_describes_every_field_of_a_scenario() {
    let schema: Value = serde_json::from_str(&printed(&["schema"])).unwrap();
    let spec = &schema["then"]["properties"]["spec"];
    assert_eq!(spec["additionalProperties"], false);
    for field in [
        "seed",
        "timing",
        "nodePools",
        "arrivals",
        "traces",
        "timeline",
        "expect",
        "sweep",
    ] {
        assert!(
            spec["properties"][field]["description"].is_string(),
            "{field}"
        );
    }
}

#[test]
fn completions_know_the_flags() {
    assert_has(
        &printed(&["completions", "bash"]),
        &["--summary-only", "--nodes"],
    );
}
