//! `drill` reports what each drain and loss makes worse, and nothing else.

use serde_json::Value;

use crate::support::{budget, deployment, json, podsim, scenario, texts};

/// Nodes `node-0` and up, of 4 cpus each, in the zones `a` and `b` by turns.
fn nodes(count: u32) -> String {
    scenario(&format!(
        "timing: {{podStartup: 10s, podShutdown: 2s}},
        nodePools: [{{name: node, count: {count}, zones: [a, b], allocatable: {{cpu: 4, memory: 16Gi}}}}]"
    ))
}

const ON_NODE_0: &str = "affinity: {nodeAffinity: {preferredDuringSchedulingIgnoredDuringExecution: [
    {weight: 100, preference: {matchExpressions: [{key: kubernetes.io/hostname, operator: In, values: [node-0]}]}}]}}";

fn one_a_node(name: &str) -> String {
    format!(
        "affinity: {{podAntiAffinity: {{requiredDuringSchedulingIgnoredDuringExecution: [
        {{topologyKey: kubernetes.io/hostname, labelSelector: {{matchLabels: {{app: {name}}}}}}}]}}}}"
    )
}

fn findings(input: &str, arguments: &[&str]) -> Vec<Value> {
    let report = json(&["drill"], input, arguments);
    report["findings"].as_array().cloned().unwrap_or_default()
}

/// Each finding as `drill target problem cause workload`.
fn lines(input: &str, arguments: &[&str]) -> Vec<String> {
    let line = |finding: &Value| {
        let fields = ["drill", "target", "problem", "cause", "workload"];
        fields
            .map(|field| finding[field].as_str().unwrap_or_default())
            .join(" ")
    };
    findings(input, arguments).iter().map(line).collect()
}

#[test]
fn a_cluster_with_room_to_spare_passes_every_drill() {
    let input = nodes(4) + &deployment("web", 4, "") + &budget("web", "maxUnavailable: 1");
    let output = podsim(&["drill", "-"], &input);
    let text = String::from_utf8_lossy(&output.stdout);
    assert!(
        text.contains("10 drills (4 drains, 4 lost nodes, 2 lost zones): nothing"),
        "{text}"
    );
    assert_eq!(output.status.code(), Some(0));
}

#[test]
fn a_lone_replica_blocks_its_drain_and_goes_down_with_its_node_and_zone() {
    let input = nodes(2) + &deployment("db", 1, ON_NODE_0) + &budget("db", "minAvailable: 1");
    let expected = [
        "drain node-0 drainBlocked budgetTooStrict default/db",
        "node node-0 down oneReplica default/db",
        "zone a down oneReplica default/db",
    ];
    assert_eq!(lines(&input, &[]), expected);
    assert_eq!(podsim(&["drill", "-"], &input).status.code(), Some(1));
}

#[test]
fn a_replica_without_room_is_left_pending_and_then_spends_the_budget() {
    // Each node holds 3 of the 6 pods, and the other has room for one more.
    let input = nodes(2) + &deployment("web", 6, "") + &budget("web", "maxUnavailable: 1");
    let expected = [
        "drain node-0 drainBlocked budgetAwaitsRoom default/web",
        "drain node-1 drainBlocked budgetAwaitsRoom default/web",
        "drain node-0 pending noRoom default/web",
        "drain node-1 pending noRoom default/web",
    ];
    assert_eq!(lines(&input, &["--only", "drain"]), expected);
}

#[test]
fn only_what_the_drill_adds_is_reported() {
    // `never` fits nowhere, and the third `web` has no node of its own, with or without a drill.
    let never = deployment("never", 1, "nodeSelector: {disk: ssd}");
    let input = nodes(2) + &never + &deployment("web", 3, &one_a_node("web"));
    let found = findings(&input, &["--only", "node"]);
    assert_eq!(texts(&found, "/workload"), ["default/web"; 2]);
    assert_eq!(texts(&found, "/cause"), ["podAffinity"; 2]);
    assert!(texts(&found, "/message")[0].starts_with("1 Pending. 0/1 nodes"));
}

#[test]
fn a_workload_that_never_returns_comes_first() {
    let tied = deployment("tied", 2, "nodeSelector: {kubernetes.io/hostname: node-1}");
    let input = nodes(2) + &tied + &deployment("close", 2, ON_NODE_0);
    let expected = [
        "node node-1 down neverReturns default/tied",
        "node node-1 pending noNode default/tied",
        "node node-0 down allInOnePlace default/close",
    ];
    assert_eq!(lines(&input, &["--only", "node"]), expected);
}

#[test]
fn a_bare_pod_refuses_its_drain_and_a_daemon_troubles_nothing() {
    let pods = "---
{apiVersion: v1, kind: Pod, metadata: {name: bare}, spec: {nodeName: node-1, containers: [{name: app, image: app}]}}
---
{apiVersion: apps/v1, kind: DaemonSet, metadata: {name: agent}, spec: {selector: {matchLabels: {app: agent}},
  template: {metadata: {labels: {app: agent}}, spec: {containers: [{name: app, image: app}]}}}}
";
    let expected = [
        "node node-1 down barePodLost default/bare",
        "drain node-1 drainBlocked barePod default/bare",
    ];
    assert_eq!(
        lines(&(nodes(2) + pods), &["--only", "drain,node"]),
        expected
    );
}

#[test]
fn losing_every_ready_pod_is_an_outage_even_if_pods_start_at_once() {
    let input =
        nodes(2).replace("podStartup: 10s", "podStartup: 0s") + &deployment("db", 1, ON_NODE_0);
    assert_eq!(
        lines(&input, &["--only", "node"]),
        ["node node-0 down oneReplica default/db"]
    );
}

#[test]
fn each_drill_can_make_a_stateful_pod_again_under_its_name() {
    // With a node to spare, every member comes back, however many copies of the cluster share it.
    let set = deployment("db", 3, &one_a_node("db")).replace("Deployment", "StatefulSet");
    let input = nodes(4) + &set + &budget("db", "maxUnavailable: 0");
    assert!(lines(&input, &["--only", "node"]).is_empty());
    let found = findings(&input.replace("count: 4", "count: 3"), &["--only", "node"]);
    assert_eq!(texts(&found, "/cause"), ["podAffinity"; 3]);
}

#[test]
fn a_drain_still_blocked_at_the_end_of_a_duration_is_reported() {
    let input = nodes(2) + &deployment("db", 1, ON_NODE_0) + &budget("db", "minAvailable: 1");
    let found = findings(&input, &["--only", "drain", "--duration", "10m"]);
    assert_eq!(texts(&found, "/cause"), ["budgetTooStrict"]);
}

#[test]
fn every_replay_shows_its_finding() {
    let input = nodes(3)
        + &deployment("db", 1, "")
        + &budget("db", "minAvailable: 1")
        + &deployment("web", 2, &one_a_node("web"));
    let found = findings(
        &input,
        &["--seed", "7", "--do", "scale deploy/web --replicas=3"],
    );
    for problem in ["drainBlocked", "pending", "down"] {
        assert!(texts(&found, "/problem").contains(&problem.to_owned()));
    }
    for (finding, replay) in found.iter().zip(texts(&found, "/replay")) {
        let words = shlex::split(&replay).expect("the quotes are closed");
        let words = words.iter().map(String::as_str).skip(1);
        let words: Vec<&str> = words.chain(["--summary-only", "-o", "json"]).collect();
        let summary: Value =
            serde_json::from_slice(&podsim(&words, &input).stdout).expect("a summary");
        let figures = &summary["workloads"][finding["workload"].as_str().unwrap_or_default()];
        match finding["problem"].as_str() {
            Some("drainBlocked") => assert_eq!(summary["commands"][1]["ok"], false),
            Some("pending") => assert_ne!(figures["pendingFinal"], 0),
            _ => assert_eq!(figures["secondsDown"], 10.0),
        }
    }
}

#[test]
fn one_budget_on_many_nodes_is_one_entry_in_the_terminal() {
    let input = nodes(20)
        + &deployment("web", 20, &one_a_node("web"))
        + &budget("web", "maxUnavailable: 0");
    let output = podsim(&["drill", "-", "--only", "drain"], &input);
    let text = String::from_utf8_lossy(&output.stdout);
    assert!(
        text.contains("web, on draining node-0, node-1, node-2 and 17 more"),
        "{text}"
    );
    assert!(text.lines().count() < 10, "{text}");
}

#[test]
fn the_result_is_the_same_on_any_number_of_threads() {
    let input = nodes(6) + &deployment("web", 21, "") + &deployment("db", 1, "");
    let on = |threads| podsim(&["drill", "-", "-o", "json", "--threads", threads], &input).stdout;
    assert!(on("1").len() > 1000);
    assert_eq!(on("1"), on("3"));
}

#[test]
fn a_drill_that_cannot_start_is_refused() {
    let web = deployment("web", 1, "");
    let cases: [(&[&str], &str); 4] = [
        (&[], "no node to drill"),
        (
            &["--nodes", "2", "--zones", "0", "--only", "zone"],
            "no zone to lose",
        ),
        (&["--nodes", "2", "--duration", "1s"], "has not settled"),
        (
            &["--nodes", "2", "--do", "cordon nope"],
            "`cordon nope` failed",
        ),
    ];
    for (arguments, cause) in cases {
        let output = podsim(&[&["drill", "-"], arguments].concat(), &web);
        assert_eq!(output.status.code(), Some(2), "{cause}");
        assert!(
            String::from_utf8_lossy(&output.stderr).contains(cause),
            "{output:?}"
        );
    }
}
