//! `fit` counts the further replicas that the scheduler places. Each node has 4 cpus, and each
//! replica asks for one.

use serde_json::{Value, json};

use crate::support::{self, deployment, podsim};

fn fit(workload: &str, input: &str) -> Value {
    let arguments = ["--workload", workload, "--nodes", "2", "--zones", "2"];
    support::json(&["fit"], input, &arguments)
}

fn message(report: &Value) -> &str {
    report["message"].as_str().unwrap_or_default()
}

#[test]
fn replicas_fill_the_room_that_is_left() {
    let other = deployment("other", 2, "nodeSelector: {kubernetes.io/hostname: node-0}");
    let report = fit("web", &(other + &deployment("web", 0, "")));
    assert_eq!(report["workload"], "default/web");
    assert_eq!(report["fits"], 6);
    assert_eq!(report["nodes"], json!({"node-0": 2, "node-1": 4}));
    assert!(message(&report).starts_with("0/2 nodes are available: 2 Insufficient cpu."));
}

#[test]
fn new_replicas_count_towards_the_spread_of_the_old() {
    // node-0 has room for one, so node-1 may have two.
    let other = deployment("other", 3, "nodeSelector: {kubernetes.io/hostname: node-0}");
    let spread = "topologySpreadConstraints: [{maxSkew: 1, topologyKey: topology.kubernetes.io/zone,
        whenUnsatisfiable: DoNotSchedule, labelSelector: {matchLabels: {app: web}}, matchLabelKeys: [pod-template-hash]}]";
    let report = fit("web", &(other + &deployment("web", 1, spread)));
    assert_eq!(report["fits"], 2);
    assert!(message(&report).contains("topology spread"));
}

#[test]
fn nothing_is_preempted_to_make_room() {
    let urgent = deployment("urgent", 1, "priorityClassName: system-cluster-critical");
    assert_eq!(
        fit("urgent", &(urgent + &deployment("web", 7, "")))["fits"],
        0
    );
}

#[test]
fn a_quota_stops_replicas_before_the_nodes_do() {
    let quota = "---\n{apiVersion: v1, kind: ResourceQuota, metadata: {name: few}, spec: {hard: {pods: 5}}}\n";
    let report = fit("web", &(deployment("web", 2, "") + quota));
    assert_eq!(report["fits"], 3);
    assert!(message(&report).contains("exceeded quota: few"));
}

#[test]
fn each_further_member_of_a_stateful_set_gets_a_disk_of_its_own() {
    // Copies of db-0 would share its disk, and so its zone: only 3 would fit.
    let set = deployment("db", 1, "").replace("Deployment", "StatefulSet")
        + "  volumeClaimTemplates:
  - metadata: {name: data}
    spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}
";
    assert_eq!(fit("db", &set)["fits"], 7);
}

#[test]
fn a_workload_without_replicas_to_add_is_refused() {
    let daemon = deployment("agent", 1, "").replace("Deployment", "DaemonSet");
    let input = daemon.replace("  replicas: 1\n", "") + &deployment("checkout", 1, "");
    let cases = [
        ("agent", "is a DaemonSet"),
        ("chekout", "did you mean `default/checkout`?"),
    ];
    for (workload, cause) in cases {
        let output = podsim(
            &["fit", "-", "--nodes", "2", "--workload", workload],
            &input,
        );
        assert_eq!(output.status.code(), Some(2));
        assert!(
            String::from_utf8_lossy(&output.stderr).contains(cause),
            "{output:?}"
        );
    }
}
