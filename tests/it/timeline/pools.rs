//! Node pools: made from a shape, a file, or the input's nodes.

use serde_json::json;

use super::{metric, names, zones};
use crate::support::{deployment, get, json, refusal, run, scenario, texts};

/// Four nodes of an EKS node group in two zones, each running two pods of 1 cpu.
fn dump() -> String {
    let group = "labels: {eks.amazonaws.com/nodegroup: main}";
    let pool = format!("{{name: ip, count: 4, zones: [a, b], allocatable: {{cpu: 2}}, {group}}}");
    let input = scenario(&format!("nodePools: [{pool}]")) + &deployment("web", 8, "");
    let mut list = json(&["get", "nodes,deploy,rs,pods"], &input, &[]);
    for item in list["items"].as_array_mut().unwrap() {
        if let Some(labels) = item["metadata"]["labels"].as_object_mut() {
            labels.remove("podsim/pool");
        }
    }
    format!("---\n{list}\n")
}

fn adopting(fields: &str) -> String {
    let pool = format!("{{name: old, selector: eks.amazonaws.com/nodegroup=main, {fields}}}");
    dump() + &scenario(&format!("nodePools: [{pool}]"))
}

#[test]
fn a_pools_nodes_take_its_zones_in_turn_and_have_a_kubelets_labels() {
    let pool = "{name: gpu, count: 3, zones: [a, b], allocatable: {cpu: 2, nvidia.com/gpu: 1},
    labels: {kubernetes.io/arch: arm64}, taints: ['gpu=true:NoSchedule']}";
    let nodes = get("nodes", &scenario(&format!("nodePools: [{pool}]")), &[]);
    let labels = json!({
        "beta.kubernetes.io/arch": "arm64", "kubernetes.io/arch": "arm64",
        "beta.kubernetes.io/os": "linux", "kubernetes.io/os": "linux",
        "kubernetes.io/hostname": "gpu-2", "podsim/pool": "gpu", "topology.kubernetes.io/zone": "a",
    });
    assert_eq!(nodes[2]["metadata"]["labels"], labels);
    let allocatable = json!({"cpu": "2", "nvidia.com/gpu": "1", "pods": "110"});
    assert_eq!(nodes[2]["status"]["allocatable"], allocatable);
    assert_eq!(texts(&nodes, "/spec/taints/0/key"), ["gpu"; 3]);
}

#[test]
fn a_file_gives_each_node_its_name_and_size_and_an_upgrade_keeps_the_sizes() {
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("nodes.csv");
    std::fs::write(&file, "sn,milli\nbig,64000\nsmall,2500\n").unwrap();
    let columns = "{name: sn, cpu: {column: milli, unit: m}}";
    let pool = format!("{{name: own, file: {}, columns: {columns}}}", json!(file));
    let input = scenario(&format!("nodePools: [{pool}]"));
    assert_eq!(names("nodes", &input, &[]), ["big", "small"]);
    let nodes = get("nodes", &input, &["--do", "upgrade own"]);
    assert_eq!(texts(&nodes, "/metadata/name"), ["own-0", "own-1"]);
    assert_eq!(texts(&nodes, "/status/allocatable/cpu"), ["64", "2500m"]);
}

#[test]
fn a_smaller_count_drops_nodes_evenly_by_zone_and_their_pods_start_over() {
    let input = adopting("count: 50%, hourlyCost: 1.5");
    assert_eq!(zones(&input, &[]), ["a", "b"]);
    let summary = run(&input, &[]);
    assert_eq!(metric(&summary, "pendingFinal"), 4.0);
    assert_eq!(metric(&summary, "hourlyCostFinal"), 3.0);
}

#[test]
fn a_larger_count_adds_copies_with_hostnames_of_their_own() {
    let input = adopting("count: 6");
    assert_eq!(zones(&input, &[]), ["a", "a", "a", "b", "b", "b"]);
    let nodes = get("nodes", &input, &["-l", "eks.amazonaws.com/nodegroup=main"]);
    let hostnames = texts(&nodes, "/metadata/labels/kubernetes.io~1hostname");
    assert_eq!(hostnames[4..], ["old-0", "old-1"]);
}

#[test]
fn a_smaller_shape_displaces_the_pods_that_no_longer_fit() {
    let summary = run(&adopting("allocatable: {cpu: 1500m}"), &[]);
    assert_eq!(metric(&summary, "pendingFinal"), 4.0);
}

#[test]
fn a_clouds_label_makes_a_pool_whose_new_nodes_are_not_cordoned() {
    let lines = [
        "--do",
        "cordon -l kubernetes.io/os",
        "--do",
        "resize main 5",
    ];
    let open = ["--field-selector", "spec.unschedulable=false"];
    let arguments = [&lines[..], &open].concat();
    assert_eq!(names("nodes", &dump(), &arguments), ["main-0"]);
}

#[test]
fn a_selector_that_finds_no_node_is_refused() {
    let input = dump() + &scenario("nodePools: [{name: old, selector: a=b}]");
    assert!(refusal(&input, &[]).contains("pool old has none of the input's nodes"));
}
