//! `fail`, `reclaim` and `resize`.

use super::{ON_NODE_0, assert_says, cluster, commands, metric, names, zones};
use crate::support::{budget, deployment, get, run, texts};

fn is_ready(input: &str, at: &str) -> bool {
    let nodes = get("nodes/node-0", input, &["--at", at]);
    let conditions = nodes[0]["status"]["conditions"].as_array().unwrap();
    let ready = conditions.iter().find(|one| one["type"] == "Ready");
    ready.unwrap()["status"] == "True"
}

#[test]
fn a_node_comes_back_when_the_last_of_its_outages_ends() {
    let steps = "{kubectl: fail node-0 --for 10m}, {at: 1m, kubectl: fail node-0 --for 2m}";
    let input = cluster(2, &format!("timeline: [{steps}]"));
    assert!(is_ready(&input, "30s"));
    assert!(!is_ready(&input, "9m"));
    assert!(is_ready(&input, "11m"));
}

#[test]
fn failing_nodes_that_do_not_exist_is_an_error() {
    let summary = run(&cluster(1, ""), &["--do", "fail -l a=b"]);
    assert_says(&summary, 0, "no node has the labels a=b");
}

#[test]
fn a_reclaimed_node_is_drained_at_the_notice_and_gone_at_its_end() {
    let step = "{at: 1m, nodes: {selector: topology.kubernetes.io/zone=a}, reclaim: {notice: 30s}}";
    let input = cluster(2, &format!("timeline: [{step}]")) + &deployment("web", 1, ON_NODE_0);
    let pods = get("pods", &input, &["--at", "62s"]);
    assert_eq!(texts(&pods, "/spec/nodeName"), ["node-1"]);
    assert_eq!(names("nodes", &input, &["--at", "89s"]).len(), 2);
    assert_eq!(names("nodes", &input, &["--at", "90s"]), ["node-1"]);
}

#[test]
fn a_budget_does_not_keep_a_reclaimed_node() {
    let input = cluster(2, "") + &deployment("web", 1, ON_NODE_0);
    let input = input + &budget("web", "minAvailable: 1");
    let summary = run(&input, &["--do", "reclaim node-0"]);
    assert_eq!(commands(&summary), [("reclaim node-0", 10.0, 130.0, true)]);
    assert_eq!(metric(&summary, "evictions"), 1.0);
    assert_eq!(summary["workloads"]["default/web"]["readyFinal"], 1);
}

#[test]
fn new_nodes_arrive_after_the_startup_in_the_smallest_zones() {
    let (input, line) = (cluster(4, ""), ["--do", "resize node 150%"]);
    assert_eq!(zones(&input, &line), ["a", "a", "b", "b", "c", "c"]);
    let summary = run(&input, &line);
    assert_eq!(commands(&summary), [("resize node 150%", 0.0, 90.0, true)]);
}

#[test]
fn shrinking_drains_the_newest_nodes_of_the_largest_zones() {
    let input = cluster(5, "") + &deployment("web", 5, "");
    let line = ["--do", "resize node 3"];
    assert_eq!(
        names("nodes", &input, &line),
        ["node-0", "node-1", "node-2"]
    );
    let summary = run(&input, &line);
    assert_eq!(metric(&summary, "evictions"), 2.0);
    assert_eq!(commands(&summary), [("resize node 3", 10.0, 12.0, true)]);
}

#[test]
fn shrinking_withdraws_orders_first() {
    let steps = "{resize: {pool: node, count: 6}}, {at: 1m, resize: {pool: node, count: 3}}";
    let summary = run(&cluster(3, &format!("timeline: [{steps}]")), &[]);
    assert_eq!(metric(&summary, "nodesPeak"), 3.0);
    assert_eq!(metric(&summary, "nodesFinal"), 3.0);
}

#[test]
fn an_unknown_pool_is_named_with_the_known_ones() {
    let summary = run(&cluster(1, ""), &["--do", "resize nope 2"]);
    assert_says(&summary, 0, "there is no pool \"nope\": the pools are node");
}
