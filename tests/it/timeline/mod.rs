//! What people and accidents do: pools, arrivals, steps, kubectl's verbs, drains and upgrades.

mod arrivals;
mod drain;
mod fleet;
mod invariants;
mod pools;
mod steps;
mod upgrade;
mod verbs;

use serde_json::Value;

use crate::support::{get, scenario, texts};

/// A Scenario with a pool `node` in three zones, in which nothing takes a random time.
fn cluster(nodes: u32, spec: &str) -> String {
    scenario(&format!(
        "timing: {{podStartup: 10s, podShutdown: 2s, nodeStartup: 90s}},
  nodePools: [{{name: node, count: {nodes}, zones: [a, b, c], allocatable: {{cpu: 8, memory: 32Gi}}}}],
  {spec}"
    ))
}

/// Fields of a pod spec that send pods to `node-0` for as long as it takes any.
const ON_NODE_0: &str = "affinity: {nodeAffinity: {preferredDuringSchedulingIgnoredDuringExecution:
      [{weight: 100, preference: {matchExpressions: [{key: kubernetes.io/hostname, operator: In, values: [node-0]}]}}]}}";

fn metric(summary: &Value, name: &str) -> f64 {
    summary["metrics"][name].as_f64().expect("a number")
}

/// Each command with when it started and ended, and whether it succeeded.
fn commands(summary: &Value) -> Vec<(&str, f64, f64, bool)> {
    let records = summary["commands"].as_array().expect("a list").iter();
    let fields = records.filter_map(|record| {
        Some((
            record["command"].as_str()?,
            record["startedSeconds"].as_f64()?,
            record["endedSeconds"].as_f64()?,
            record["ok"].as_bool()?,
        ))
    });
    fields.collect()
}

#[track_caller]
fn assert_says(summary: &Value, command: usize, words: &str) {
    let message = summary["commands"][command]["message"].as_str();
    assert!(
        message.is_some_and(|message| message.contains(words)),
        "{message:?} lacks {words:?}"
    );
}

fn names(kind: &str, input: &str, arguments: &[&str]) -> Vec<String> {
    texts(&get(kind, input, arguments), "/metadata/name")
}

fn zones(input: &str, arguments: &[&str]) -> Vec<String> {
    let nodes = get("nodes", input, arguments);
    let mut zones = texts(&nodes, "/metadata/labels/topology.kubernetes.io~1zone");
    zones.sort();
    zones
}
