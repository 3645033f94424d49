//! `kubectl drain`: its beat, its flags, and what it says when it cannot finish.

use serde_json::Value;

use super::{ON_NODE_0, assert_says, cluster, commands, metric, names};
use crate::support::{budget, deployment, run};

/// `web` runs on node-0, and is Ready at 10 s.
fn web(nodes: u32, replicas: u32, rule: &str) -> String {
    cluster(nodes, "") + &deployment("web", replicas, ON_NODE_0) + &budget("web", rule)
}

fn drain(input: &str, flags: &str) -> Value {
    run(input, &["--do", &format!("drain node-0 {flags}")])
}

fn on_node_0(metadata: &str, spec: &str) -> String {
    let pod = "nodeName: node-0, containers: [{name: app, image: app}]";
    format!(
        "---\n{{apiVersion: v1, kind: Pod, metadata: {{{metadata}}}, spec: {{{pod}, {spec}}}}}\n"
    )
}

const AGENT: &str = "---
{apiVersion: apps/v1, kind: DaemonSet, metadata: {name: agent}, spec: {selector: {matchLabels: {app: agent}},
  template: {metadata: {labels: {app: agent}}, spec: {containers: [{name: app, image: app}]}}}}
";

#[test]
fn a_drain_waits_for_its_pods_to_go_but_not_for_their_replacements() {
    let summary = drain(&web(2, 2, "maxUnavailable: 2"), "");
    assert_eq!(commands(&summary), [("drain node-0", 10.0, 12.0, true)]);
    assert_eq!(metric(&summary, "evictions"), 2.0);
    assert_eq!(summary["simulatedSeconds"], 20.0);
}

#[test]
fn a_refused_eviction_is_tried_again_every_five_seconds() {
    // The first replacement is Ready after 11 s, so the second pod is evicted after 15 s.
    let input = web(2, 2, "maxUnavailable: 1").replace("podStartup: 10s", "podStartup: 11s");
    let summary = drain(&input, "");
    assert_eq!(metric(&summary, "drainSeconds"), 17.0);
    assert_eq!(summary["workloads"]["default/web"]["readyMin"], 1);
}

#[test]
fn a_pod_is_seen_to_be_gone_at_the_next_whole_second() {
    let input = web(2, 1, "minAvailable: 0").replace("podShutdown: 2s", "podShutdown: 2100ms");
    assert_eq!(metric(&drain(&input, ""), "drainSeconds"), 3.0);
}

#[test]
fn grace_period_replaces_the_pods_own() {
    let summary = drain(&web(2, 1, "minAvailable: 0"), "--grace-period=1");
    assert_eq!(metric(&summary, "drainSeconds"), 1.0);
}

#[test]
fn all_nodes_are_cordoned_before_the_first_is_drained() {
    let summary = run(
        &web(2, 1, "minAvailable: 0"),
        &["--do", "drain node-0 node-1"],
    );
    assert_eq!(metric(&summary, "evictions"), 1.0);
    assert_eq!(metric(&summary, "pendingFinal"), 1.0);
}

#[test]
fn one_refusal_keeps_every_pod_and_leaves_the_node_cordoned() {
    let input = web(2, 1, "minAvailable: 0") + AGENT;
    let summary = drain(&input, "");
    let refusal =
        "cannot delete DaemonSet-managed Pods (use --ignore-daemonsets to ignore): default/agent-";
    assert_says(&summary, 0, refusal);
    assert_eq!(metric(&summary, "evictions"), 0.0);
    let cordoned = [
        "--do",
        "drain node-0",
        "--field-selector",
        "spec.unschedulable=true",
    ];
    assert_eq!(names("nodes", &input, &cordoned), ["node-0"]);
    assert_eq!(
        metric(&drain(&input, "--ignore-daemonsets"), "evictions"),
        1.0
    );
}

#[test]
fn static_pods_stay_and_finished_ones_need_no_flag() {
    let mirror = "name: etcd, annotations: {kubernetes.io/config.mirror: x}";
    let done = "name: done, annotations: {podsim/runtime: 1s}";
    let input = cluster(1, "timeline: [{at: 1m, kubectl: drain node-0}]")
        + &on_node_0(mirror, "")
        + &on_node_0(
            done,
            "restartPolicy: Never, volumes: [{name: a, emptyDir: {}}]",
        );
    assert_eq!(names("pods", &input, &[]), ["etcd"]);
}

#[test]
fn a_budget_that_never_allows_a_disruption_is_named_and_nothing_hangs() {
    let summary = drain(&web(2, 1, "minAvailable: 1"), "--force");
    assert_eq!(
        commands(&summary),
        [("drain node-0 --force", 10.0, 10.0, false)]
    );
    assert_says(
        &summary,
        0,
        "Cannot evict pod as it would violate the pod's disruption budget.",
    );
    assert_says(&summary, 0, "is held by the budget default/web");
    assert_says(
        &summary,
        0,
        "minAvailable: 1 allows no disruption even when every pod is healthy",
    );
    assert_eq!(summary["simulatedSeconds"], 10.0);
}

#[test]
fn a_budget_whose_replacement_has_no_node_says_so() {
    let summary = drain(&web(1, 2, "maxUnavailable: 1"), "");
    let why = "needs 1 healthy pod and has 1 of 2, with 1 Pending without a node";
    assert_says(&summary, 0, why);
    assert_eq!(summary["simulatedSeconds"], 12.0);
}

#[test]
fn a_blocked_drain_goes_on_at_its_next_retry_once_the_budget_allows() {
    let steps =
        "timeline: [{at: 20s, kubectl: drain node-0}, {at: 1001s, kubectl: delete pdb web}]";
    let input = cluster(2, steps) + &deployment("web", 1, ON_NODE_0);
    let summary = run(&(input + &budget("web", "minAvailable: 1")), &[]);
    assert_eq!(commands(&summary)[0], ("drain node-0", 20.0, 1007.0, true));
}

#[test]
fn a_timeout_is_noticed_at_the_next_retry() {
    let summary = drain(&web(2, 1, "minAvailable: 1"), "--timeout=12s");
    assert_says(&summary, 0, "global timeout reached: 12s");
    assert_eq!(metric(&summary, "drainSeconds"), 15.0);
}

#[test]
fn a_timeout_while_a_pod_shuts_down_is_noticed_at_once() {
    let input = web(2, 1, "minAvailable: 0").replace("podShutdown: 2s", "podShutdown: 20s");
    let summary = drain(&input, "--timeout=7s");
    assert_says(&summary, 0, "to terminate: context deadline exceeded");
    assert_eq!(metric(&summary, "drainSeconds"), 7.0);
}

#[test]
fn a_drain_of_a_dead_node_waits_for_ever_unless_it_skips_old_deletions() {
    let skipping = "drain node-0 --skip-wait-for-delete-timeout=60";
    let lines = [
        "--do",
        "fail node-0",
        "--do",
        "drain node-0",
        "--do",
        skipping,
    ];
    let summary = run(&web(2, 1, "minAvailable: 0"), &lines);
    assert_says(
        &summary,
        1,
        "stays Terminating, because the kubelet of node-0 does not answer",
    );
    let later = format!(
        "timeline: [{{at: 20s, kubectl: [fail node-0, cordon node-0, delete pods --all --wait=false]}}, {{at: 5m, kubectl: '{skipping}'}}]"
    );
    let summary = run(
        &(cluster(2, &later) + &deployment("web", 1, ON_NODE_0)),
        &[],
    );
    assert_eq!(commands(&summary)[3], (skipping, 300.0, 300.0, true));
}

#[test]
fn a_drain_cut_off_by_the_duration_fails_the_run_only_if_it_is_held_up() {
    let passes = |rule| {
        let spec = "duration: 21s, timeline: [{at: 20s, kubectl: drain node-0 --timeout=1h}]";
        let input = cluster(2, spec) + &deployment("web", 1, ON_NODE_0) + &budget("web", rule);
        let summary = run(&input, &[]);
        assert_says(&summary, 0, "had not finished when the run ended");
        summary["passed"] == true
    };
    assert!(passes("minAvailable: 0"));
    assert!(!passes("minAvailable: 1"));
}
