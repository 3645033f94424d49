//! ResourceQuotas.

use serde_json::{Value, json};

use crate::objects::{
    Case, containers, names, node, object, pod, running, timeline, with, workload,
};

fn quota(spec: Value) -> Value {
    object("ResourceQuota", "cap", json!({"spec": spec}))
}

fn cpu(amount: &str) -> Value {
    containers(json!({"requests": {"cpu": amount}}))
}

#[test]
fn a_workload_stays_short_of_the_pods_that_would_exceed_a_quota() {
    let cap = quota(json!({"hard": {"requests.cpu": "1700m"}}));
    let case = Case::of([
        node("a", "x"),
        cap,
        workload("Deployment", "web", 5, cpu("500m")),
    ]);
    assert_eq!(case.get("pods").len(), 3);
}

#[test]
fn a_refusal_lists_only_the_keys_that_are_exceeded() {
    let cap = quota(json!({"hard": {"cpu": "2", "pods": "9"}}));
    let case = Case::of([cap, pod("first", cpu("1600m")), pod("second", cpu("500m"))]);
    assert!(
        case.assumes("exceeded quota: cap, requested: cpu=500m, used: cpu=1600m, limited: cpu=2")
    );
}

#[test]
fn a_quota_on_limits_needs_every_container_to_state_one() {
    let case = Case::of([
        quota(json!({"hard": {"limits.cpu": "8"}})),
        pod("p", cpu("1")),
    ]);
    assert!(case.assumes("failed quota: cap: must specify limits.cpu for: app"));
}

#[test]
fn running_pods_count_wherever_they_are_in_the_input_and_are_never_refused() {
    let cap = quota(json!({"hard": {"pods": "1"}}));
    let case = Case::of([
        pod("new", json!({})),
        running("old-1", "a"),
        running("old-2", "a"),
        node("a", "x"),
        cap,
    ]);
    assert_eq!(names(&case.get("pods")), ["old-1", "old-2"]);
}

#[test]
fn a_finished_pod_frees_pods_but_not_count_pods() {
    let brief = with(
        pod("brief", json!({})),
        json!({"metadata": {"annotations": {"podsim/runtime": "1s"}}}),
    );
    let later =
        timeline(json!([{"at": "5m", "apply": [pod("later", json!({}))], "mayFail": true}]));
    for (key, expected) in [
        ("pods", &["brief", "later"][..]),
        ("count/pods", &["brief"]),
    ] {
        let case = Case::of([
            node("a", "x"),
            quota(json!({"hard": {key: "1"}})),
            brief.clone(),
            later.clone(),
        ]);
        assert_eq!(names(&case.get("pods")), expected, "{key}");
    }
}

#[test]
fn a_terminating_pod_is_charged_until_it_is_gone() {
    let slow = with(
        pod("slow", json!({})),
        json!({"metadata": {"annotations": {"podsim/shutdown": "20s"}}}),
    );
    let steps = timeline(json!([
        {"at": "60s", "kubectl": "delete pod slow"},
        {"at": "70s", "apply": [pod("early", json!({}))], "mayFail": true},
        {"at": "90s", "apply": [pod("late", json!({}))]},
    ]));
    let case = Case::of([
        node("a", "x"),
        quota(json!({"hard": {"pods": "1"}})),
        slow,
        steps,
    ]);
    assert_eq!(names(&case.get("pods")), ["late"]);
}

#[test]
fn a_scoped_quota_counts_only_the_pods_in_its_scope() {
    let cap = quota(json!({"hard": {"pods": "1"}, "scopes": ["BestEffort"]}));
    let pods = [pod("a", json!({})), pod("b", json!({})), pod("c", cpu("1"))];
    assert_eq!(
        names(&Case::of(pods.into_iter().chain([cap])).get("pods")),
        ["a", "c"]
    );
}

#[test]
fn a_quota_counts_an_extended_resource_that_first_appears_after_it() {
    let gpu = containers(json!({"limits": {"nvidia.com/gpu": "1"}}));
    let cap = quota(json!({"hard": {"requests.nvidia.com/gpu": "1"}}));
    let case = Case::of([
        cap,
        pod("a", json!({})),
        pod("b", gpu.clone()),
        pod("c", gpu),
    ]);
    assert_eq!(names(&case.get("pods")), ["a", "b"]);
}

#[test]
fn pods_that_draw_their_size_are_charged_for_it() {
    let arrivals =
        json!([{"name": "jobs", "count": 10, "requests": {"cpu": {"choice": ["500m", "500m"]}}}]);
    let scenario = object("Scenario", "test", json!({"spec": {"arrivals": arrivals}}));
    let case = Case::of([
        node("a", "x"),
        quota(json!({"hard": {"cpu": "2"}})),
        scenario,
    ]);
    assert_eq!(case.get("pods").len(), 4);
}
