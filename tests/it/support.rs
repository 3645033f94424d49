//! Runs the `podsim` binary as a user would, and builds small inputs for it.

use std::process::Output;

use assert_cmd::Command;
use serde_json::Value;

/// Runs `podsim` with these arguments, and `input` on its stdin.
pub fn podsim(arguments: &[&str], input: &str) -> Output {
    let mut command = Command::new(env!("CARGO_BIN_EXE_podsim"));
    // podsim refuses an empty pipe.
    let needed = arguments
        .iter()
        .filter(|word| **word != "-" || !input.is_empty());
    command.args(needed).write_stdin(input);
    command.output().expect("podsim starts")
}

/// What `podsim COMMAND... - -o json ARGUMENTS...` prints. Bad input fails the test.
pub fn json(command: &[&str], input: &str, arguments: &[&str]) -> Value {
    let output = podsim(&[command, &["-", "-o", "json"], arguments].concat(), input);
    let stderr = String::from_utf8_lossy(&output.stderr);
    assert!(matches!(output.status.code(), Some(0 | 1)), "{stderr}");
    serde_json::from_slice(&output.stdout).expect("stdout is one JSON document")
}

/// The summary of a run.
pub fn run(input: &str, arguments: &[&str]) -> Value {
    json(&["run", "--summary-only"], input, arguments)
}

/// The objects that `podsim get KIND` lists.
pub fn get(kind: &str, input: &str, arguments: &[&str]) -> Vec<Value> {
    let list = json(&["get", kind], input, arguments);
    list["items"].as_array().cloned().unwrap_or_default()
}

/// What `podsim run` says of input that it has to refuse.
pub fn refusal(input: &str, arguments: &[&str]) -> String {
    let output = podsim(
        &[&["run", "--summary-only", "-"], arguments].concat(),
        input,
    );
    assert_eq!(output.status.code(), Some(2), "the input was accepted");
    String::from_utf8_lossy(&output.stderr).into_owned()
}

/// The string at a JSON pointer in each object, or an empty one.
pub fn texts(objects: &[Value], pointer: &str) -> Vec<String> {
    let text = |object: &Value| Some(object.pointer(pointer)?.as_str()?.to_owned());
    let each = objects.iter().map(text);
    each.map(Option::unwrap_or_default).collect()
}

/// A Scenario document with these fields of `spec`, in YAML's flow style.
pub fn scenario(spec: &str) -> String {
    format!(
        "---\n{{apiVersion: podsim/v1, kind: Scenario, metadata: {{name: test}}, spec: {{{spec}}}}}\n"
    )
}

/// A Deployment document whose pods are labelled `app=NAME`, request 1 cpu, and have these
/// further fields of `spec`, in YAML's flow style.
pub fn deployment(name: &str, replicas: u32, pod_spec: &str) -> String {
    let containers = "containers: [{name: app, image: 'app:1', resources: {requests: {cpu: 1}}}]";
    format!(
        "---
apiVersion: apps/v1
kind: Deployment
metadata: {{name: {name}}}
spec:
  replicas: {replicas}
  selector: {{matchLabels: {{app: {name}}}}}
  template:
    metadata: {{labels: {{app: {name}}}}}
    spec: {{{containers}, {pod_spec}}}
"
    )
}

/// A PodDisruptionBudget document for the pods labelled `app=NAME`, such as `minAvailable: 1`.
pub fn budget(name: &str, rule: &str) -> String {
    format!(
        "---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {{name: {name}}}
spec: {{selector: {{matchLabels: {{app: {name}}}}}, {rule}}}
"
    )
}
