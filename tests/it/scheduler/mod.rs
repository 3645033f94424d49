//! The scheduler: recorded decisions, invariants, and the rules that no recording covers.

mod decisions;
mod explain;
mod invariants;
mod plugins;
mod queue;
mod random_clusters;
mod random_fleets;
mod search;
mod volumes;

use serde_json::Value;

use crate::support::{get, json};

/// A Node document with 4 cpu, its hostname label, and these further labels.
fn node(name: &str, labels: &str) -> String {
    format!(
        "---\n{{apiVersion: v1, kind: Node, metadata: {{name: {name}, labels: {{kubernetes.io/hostname: {name}, {labels}}}}},
  status: {{allocatable: {{cpu: 4, memory: 16Gi, pods: 110}}}}}}\n"
    )
}

/// A Pod labelled `app=NAME`, in flow style, with these further fields of `spec`.
fn pod_object(name: &str, cpu: &str, spec: &str) -> String {
    format!(
        "{{apiVersion: v1, kind: Pod, metadata: {{name: {name}, labels: {{app: {name}}}}}, spec: {{containers: [{{name: app, image: app, resources: {{requests: {{cpu: {cpu}}}}}}}], {spec}}}}}"
    )
}

fn pod(name: &str, cpu: &str, spec: &str) -> String {
    format!("---\n{}\n", pod_object(name, cpu, spec))
}

/// A PriorityClass document whose name is `p` and its value.
fn priority(value: i32) -> String {
    format!(
        "---\n{{apiVersion: scheduling.k8s.io/v1, kind: PriorityClass, metadata: {{name: p{value}}}, value: {value}}}\n"
    )
}

/// A KubeSchedulerConfiguration document with these fields.
fn config(fields: &str) -> String {
    format!(
        "---\n{{apiVersion: kubescheduler.config.k8s.io/v1, kind: KubeSchedulerConfiguration, {fields}}}\n"
    )
}

/// Required anti-affinity to the pods of one app, as a field of a pod's spec.
fn away_from(app: &str, more: &str) -> String {
    format!(
        "affinity: {{podAntiAffinity: {{requiredDuringSchedulingIgnoredDuringExecution: [{{topologyKey: kubernetes.io/hostname, labelSelector: {{matchLabels: {{app: {app}}}}}, {more}}}]}}}}"
    )
}

/// The pod's node at a time, or `Pending`.
fn place(input: &str, name: &str, at: &str) -> String {
    let pods = get(&format!("pod/{name}"), input, &["--at", at]);
    pods[0]["spec"]["nodeName"]
        .as_str()
        .unwrap_or("Pending")
        .to_owned()
}

fn explain(input: &str, name: &str, arguments: &[&str]) -> Value {
    json(&["explain", "--pod", name], input, arguments)
}

fn message(input: &str, name: &str, at: &str) -> String {
    let explanation = explain(input, name, &["--at", at]);
    explanation["message"]
        .as_str()
        .unwrap_or("it was placed")
        .to_owned()
}
