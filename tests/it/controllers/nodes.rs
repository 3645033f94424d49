//! Silent nodes, their taints, and the pace of those in each zone.

use serde_json::{Value, json};

use super::{cluster, phases_at, pod, template, workload};
use crate::support::{get, run, scenario};

fn evicting_nodes_at(input: &str, time: &str) -> usize {
    let is_evicting = |node: &&Value| {
        let mut taints = node["spec"]["taints"].as_array().into_iter().flatten();
        taints.any(|taint| taint["effect"] == "NoExecute")
    };
    get("nodes", input, &["--at", time])
        .iter()
        .filter(is_evicting)
        .count()
}

fn outage(nodes: u32, zones: &str, choice: &str) -> String {
    scenario(&format!(
        "nodePools: [{{name: node, count: {nodes}, zones: [{zones}], allocatable: {{cpu: 4, memory: 1Gi}}}}], \
         timeline: [{{at: 1s, nodes: {{{choice}}}, fail: {{}}}}]"
    ))
}

#[test]
fn a_lost_zone_is_tainted_a_node_every_ten_seconds() {
    let input = outage(6, "a, b", "selector: topology.kubernetes.io/zone=a");
    let counts = ["54s", "55s", "65s", "75s"].map(|time| evicting_nodes_at(&input, time));
    assert_eq!(counts, [0, 1, 2, 3]);
}

#[test]
fn tainting_stops_after_one_node_in_a_small_zone_that_is_mostly_down() {
    assert_eq!(evicting_nodes_at(&outage(5, "a", "pick: 3"), "1h"), 1);
}

#[test]
fn a_large_zone_that_is_mostly_down_is_tainted_a_node_every_100_seconds() {
    assert_eq!(evicting_nodes_at(&outage(60, "a", "pick: 40"), "255s"), 3);
}

#[test]
fn nothing_is_evicted_when_every_node_is_down() {
    assert_eq!(evicting_nodes_at(&outage(4, "a, b", "pick: 4"), "1h"), 0);
}

#[test]
fn a_node_that_returns_within_the_toleration_loses_no_pod() {
    let step =
        "timeline: [{at: 20s, nodes: {selector: kubernetes.io/hostname=node-0}, fail: {for: 2m}}]";
    let web = workload(
        "Deployment",
        "web",
        "",
        &template("web", "", "nodeName: node-0"),
    );
    let summary = run(&(cluster(2, step) + &web), &[]);
    let web = &summary["workloads"]["default/web"];
    assert_eq!(summary["metrics"]["evictions"], 0);
    assert_eq!(web["secondsDown"].as_f64(), Some(140.0 - 75.0));
    assert_eq!(web["readyFinal"], 1);
}

#[test]
fn a_pod_that_ends_on_a_silent_node_is_reported_when_the_node_returns() {
    let step = "timeline: [{at: 15s, nodes: {pick: 1}, fail: {for: 30s}}]";
    let input = cluster(1, step) + &pod("a", "podsim/runtime: 10s", "");
    assert_eq!(phases_at(&input, "44s"), ["Running"]);
    assert_eq!(phases_at(&input, "45s"), ["Succeeded"]);
}

#[test]
fn a_dumped_outage_goes_on_where_it_was() {
    let step = "timeline: [{at: 20s, nodes: {selector: kubernetes.io/hostname=node-0}, fail: {}}]";
    let late = "timeline: [{at: 175s, kubectl: run marker --image=app}, ";
    let first = cluster(2, &step.replace("timeline: [", late)) + &pod("a", "", "nodeName: node-0");
    let items = get("nodes,pods", &first, &["--at", "175s"]);
    let dump = json!({"apiVersion": "v1", "kind": "List", "items": items}).to_string();
    // Tainted at 75 s and tolerated for 300 s, of which 100 s have passed.
    let summary = run(&dump, &[]);
    assert_eq!(summary["metrics"]["evictions"], 1);
    assert_eq!(summary["simulatedSeconds"].as_f64(), Some(200.0));
}
