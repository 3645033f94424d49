//! How long pods take to start and stop, and which of them a kubelet refuses.

use serde_json::json;

use super::{cluster, phases_at, pod, pods_at, template, workload};
use crate::support::{get, run, scenario, texts};

fn end_of(input: &str, arguments: &[&str]) -> f64 {
    run(input, arguments)["simulatedSeconds"].as_f64().unwrap()
}

#[test]
fn a_pod_succeeds_its_runtime_after_it_is_ready() {
    let input = cluster(1, "") + &pod("a", "podsim/startup: 3s, podsim/runtime: 20s", "");
    assert_eq!(phases_at(&input, "2s"), ["Pending"]);
    assert_eq!(phases_at(&input, "22s"), ["Running"]);
    assert_eq!(phases_at(&input, "23s"), ["Succeeded"]);
}

#[test]
fn shutdown_lasts_at_most_the_grace_period() {
    let input = cluster(1, "")
        + &pod(
            "a",
            "podsim/shutdown: 1m",
            "terminationGracePeriodSeconds: 7",
        );
    assert_eq!(end_of(&input, &["--do", "delete pod a"]), 17.0);
}

#[test]
fn probe_delays_and_pre_stop_sleeps_add_to_the_default_timing() {
    let input = "{apiVersion: v1, kind: Pod, metadata: {name: a}, spec: {containers: [{name: app, \
                 image: app, readinessProbe: {initialDelaySeconds: 100}, \
                 lifecycle: {preStop: {sleep: {seconds: 20}}}}]}}";
    let ready = end_of(input, &["--nodes", "1"]);
    let gone = end_of(input, &["--nodes", "1", "--do", "delete pod a"]);
    assert!((105.0..=115.0).contains(&ready), "{ready}");
    assert!((21.0..=23.0).contains(&(gone - ready)), "{gone}");
}

#[test]
fn a_replacement_takes_as_long_to_start_as_the_dumped_pods_did() {
    let slow = workload("Deployment", "web", "replicas: 2", &template("web", "", ""));
    let first = scenario("timing: {podStartup: 70s, podShutdown: 1s}") + &slow;
    let items = get("nodes,deploy,rs,pods", &first, &["--nodes", "1"]);
    let dump = json!({"apiVersion": "v1", "kind": "List", "items": items}).to_string();
    assert_eq!(
        end_of(&dump, &["--do", "scale deploy/web --replicas=3"]),
        70.0
    );
}

#[test]
fn a_pod_fails_at_its_active_deadline() {
    let input = cluster(1, "") + &pod("a", "", "activeDeadlineSeconds: 25");
    assert_eq!(end_of(&input, &[]), 25.0);
    assert_eq!(
        texts(&pods_at(&input, "25s"), "/status/reason"),
        ["DeadlineExceeded"]
    );
}

#[test]
fn the_kubelet_rejects_the_pods_that_name_it_once_it_is_full() {
    let pods = ["a", "b", "c", "d", "e"].map(|name| pod(name, "", "nodeName: node-0"));
    let pods = pods_at(&(cluster(1, "") + &pods.concat()), "1m");
    assert_eq!(texts(&pods, "/status/reason"), ["", "", "", "", "OutOfcpu"]);
    assert_eq!(
        pods[4]["status"]["message"],
        "Pod was rejected: Node didn't have enough resource: cpu, requested: 1000, used: 4000, capacity: 4000"
    );
}

#[test]
fn the_kubelet_checks_selectors_and_no_execute_taints_but_not_no_schedule() {
    let reason = |taint: &str, spec: &str| {
        let pool = format!(
            "nodePools: [{{name: n, count: 1, allocatable: {{cpu: 4, memory: 1Gi}}, taints: ['{taint}']}}]"
        );
        let input = scenario(&pool) + &pod("a", "", &format!("nodeName: n-0, {spec}"));
        texts(&pods_at(&input, "1m"), "/status/reason")
    };
    assert_eq!(reason("k:NoSchedule", ""), [""]);
    assert_eq!(reason("k:NoExecute", ""), ["TaintToleration"]);
    assert_eq!(
        reason("k:NoExecute", "nodeSelector: {disk: ssd}"),
        ["NodeAffinity"]
    );
}

#[test]
fn a_deleted_static_pod_is_mirrored_again() {
    let mirror = pod(
        "etcd",
        "kubernetes.io/config.mirror: abc",
        "nodeName: node-0",
    );
    let pods = get(
        "pods",
        &(cluster(1, "") + &mirror),
        &["--do", "delete pod etcd"],
    );
    assert_eq!(texts(&pods, "/status/phase"), ["Running"]);
}

#[test]
fn a_pod_that_names_an_absent_node_is_collected_after_the_quarantine() {
    let input = cluster(1, "") + &pod("a", "", "nodeName: nowhere");
    assert_eq!(phases_at(&input, "59s"), ["Pending"]);
    assert!(pods_at(&input, "60s").is_empty());
}

#[test]
fn finished_pods_beyond_12500_are_collected() {
    let arrivals =
        "duration: 2h, arrivals: [{name: a, count: 12600, lifetime: 1s, requests: {cpu: 1m}}]";
    let output =
        crate::support::podsim(&["get", "pods", "-", "-o", "name"], &cluster(10, arrivals));
    assert_eq!(
        String::from_utf8_lossy(&output.stdout).lines().count(),
        12_500
    );
}
