//! The rules of the controllers that no recorded story covers.

mod jobs;
mod kubelet;
mod loops;
mod nodes;
mod properties;
mod rollouts;

use serde_json::Value;

use crate::support::{get, scenario, texts};

/// A Scenario with this many nodes of 4 cpu, where pods start in 10 s and stop in 2 s.
fn cluster(nodes: u32, more: &str) -> String {
    scenario(&format!(
        "timing: {{podStartup: 10s, podShutdown: 2s}}, \
         nodePools: [{{name: node, count: {nodes}, allocatable: {{cpu: 4, memory: 16Gi}}}}], {more}"
    ))
}

/// A pod template labelled `app=NAME` that requests 1 cpu, in YAML's flow style.
fn template(name: &str, annotations: &str, spec: &str) -> String {
    format!(
        "metadata: {{name: {name}, labels: {{app: {name}}}, annotations: {{{annotations}}}}}, \
         spec: {{containers: [{{name: app, image: 'app:1', resources: {{requests: {{cpu: 1}}}}}}], {spec}}}"
    )
}

fn pod(name: &str, annotations: &str, spec: &str) -> String {
    format!(
        "---\n{{apiVersion: v1, kind: Pod, {}}}\n",
        template(name, annotations, spec)
    )
}

/// A Deployment, ReplicaSet, StatefulSet or DaemonSet.
fn workload(kind: &str, name: &str, spec: &str, template: &str) -> String {
    format!(
        "---\n{{apiVersion: apps/v1, kind: {kind}, metadata: {{name: {name}}}, \
         spec: {{selector: {{matchLabels: {{app: {name}}}}}, template: {{{template}}}, {spec}}}}}\n"
    )
}

fn pods_at(input: &str, time: &str) -> Vec<Value> {
    get("pods", input, &["--at", time])
}

fn phases_at(input: &str, time: &str) -> Vec<String> {
    texts(&pods_at(input, time), "/status/phase")
}

/// What each line of `--do` printed.
fn outputs(summary: &Value) -> Vec<String> {
    let commands = summary["commands"]
        .as_array()
        .expect("a summary lists commands");
    texts(commands, "/output")
}
