//! `$(name)` is replaced where it is declared, and nowhere else.

use serde_json::json;

use super::{assert_has, names, pod, problems};
use crate::support::{deployment, get, refusal, run, scenario};

const POOL: &str =
    "nodePools: [{name: main, count: $(nodes), zones: $(zones), allocatable: {cpu: 4}}]";

#[test]
fn a_param_keeps_its_type_and_set_beats_the_scenario() {
    let input = scenario(&format!("params: {{nodes: 2, zones: [x, y]}}, {POOL}"));
    assert_eq!(names("nodes", &input, &[]), ["main-0", "main-1"]);
    let summary = run(&input, &["--set", "nodes=5"]);
    assert_eq!(summary["metrics"]["nodesFinal"], 5);
    assert_eq!(summary["params"], json!({"nodes": 5, "zones": ["x", "y"]}));
}

#[test]
fn a_param_is_replaced_in_manifests_and_in_commands() {
    let input = deployment("web", 0, "").replace("replicas: 0", "replicas: $(first)");
    let arguments = [
        "--set",
        "first=2",
        "--set",
        "then=3",
        "--do",
        "scale deploy/web --replicas=$(then)",
    ];
    assert_eq!(run(&input, &arguments)["metrics"]["podsCreated"], 3);
}

#[test]
fn a_param_inside_text_keeps_its_spelling() {
    let input = pod(
        "a",
        "nodeSelector: {version: 'v$(version)', exact: $(version)}",
    );
    let pods = get("pods", &input, &["--set", "version=1.10"]);
    assert_eq!(
        pods[0]["spec"]["nodeSelector"],
        json!({"version": "v1.10", "exact": "1.10"})
    );
}

#[test]
fn an_undeclared_name_is_an_error_only_in_a_scenario() {
    assert_has(
        &problems(&scenario("params: {seeds: 1}, seed: $(seed)")),
        &["$(seed) is not a param", "$(seeds)"],
    );
    let input = pod("a", "").replace("image: app", "image: app, args: ['$(POD_IP)']");
    assert_eq!(names("pods", &input, &[]), ["a"]);
}

#[test]
fn a_param_that_nothing_uses_is_an_error() {
    assert_has(
        &problems(&scenario("params: {load: 2}")),
        &["input:2", "nothing uses the param `load`"],
    );
    assert_has(
        &refusal(&pod("a", ""), &["--set", "load=2"]),
        &["nothing uses the param `load`"],
    );
}

#[test]
fn the_nodes_flag_adds_a_pool_in_three_zones() {
    let nodes = get("nodes", "", &["--nodes", "4", "--shape", "cpu=8"]);
    let zones: Vec<_> = nodes
        .iter()
        .map(|node| node["metadata"]["labels"]["topology.kubernetes.io/zone"].clone())
        .collect();
    assert_eq!(zones, ["a", "b", "c", "a"]);
    assert_eq!(
        nodes[0]["status"]["allocatable"],
        json!({"cpu": "8", "memory": "16Gi", "pods": "110"})
    );
}
