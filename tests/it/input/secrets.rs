//! Env values, arguments, free annotations and Secrets reach no output.

use std::fs;
use std::path::Path;

use super::{folder, path_in, problems};
use crate::support::podsim;

const MARKER: &str = "hunter2";

const PLANTED: &str = "---
kind: Secret
metadata: {name: keys}
stringData: {password: hunter2}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: web, annotations: {note: hunter2}}
spec:
  selector: {matchLabels: {app: web}}
  template:
    metadata: {labels: {app: web}, annotations: {note: hunter2}}
    spec:
      containers:
      - {name: app, image: app, command: [hunter2], args: [hunter2], env: [{name: KEY, value: hunter2}],
         lifecycle: {preStop: {exec: {command: [hunter2]}}}}
";

fn files_with_marker(folder: &Path) -> usize {
    let count = |path: std::path::PathBuf| match fs::read(&path) {
        Ok(bytes) => usize::from(String::from_utf8_lossy(&bytes).contains(MARKER)),
        Err(_) => files_with_marker(&path),
    };
    fs::read_dir(folder)
        .unwrap()
        .map(|entry| count(entry.unwrap().path()))
        .sum()
}

#[test]
fn a_marker_in_the_input_is_in_no_output() {
    let folder = folder(&[]);
    let out = path_in(&folder, "out");
    let commands: [&[&str]; 5] = [
        &[
            "run",
            "--out",
            &out,
            "--do",
            "rollout restart deploy/web",
            "--do",
            "get all -o yaml",
            "--do",
            "run a --image=a --env=KEY=hunter2 -- hunter2",
        ],
        &[
            "run",
            "--summary-only",
            "-o",
            "json",
            "--do",
            "run a --image=a --env=KEY=hunter2 -- hunter2",
            "--do",
            "annotate pod a note=hunter2",
        ],
        &["get", "all", "-o", "yaml"],
        &["get", "all", "-o", "json"],
        &["describe", "pods"],
    ];
    for command in commands {
        let output = podsim(&[command, &["-", "--nodes", "2"]].concat(), PLANTED);
        let printed =
            String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned();
        assert!(
            output.status.success() && !printed.contains(MARKER),
            "{command:?}: {printed}"
        );
    }
    assert_eq!(files_with_marker(Path::new(&out)), 0);
}

#[test]
fn the_excerpt_of_an_error_stops_short_of_a_secret() {
    let broken = [
        PLANTED.replace("image: app,", "image: [app],"),
        PLANTED.replace("{password: hunter2}", "{password: hunter2]"),
        PLANTED.replace(
            "stringData: {password: hunter2}",
            "stringData:\n  password: \"hunter2\" x",
        ),
    ];
    for input in broken {
        let message = problems(&input);
        assert!(!message.contains(MARKER), "{message}");
    }
}
