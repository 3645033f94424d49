//! What kubectl's verbs do and say.

use std::fmt::Write;

use super::{assert_says, cluster, commands, metric, names};
use crate::support::{deployment, get, json, run, texts};

const SESSION: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/data/kubectl");

fn web() -> String {
    cluster(2, "") + &deployment("web", 2, "")
}

/// kubectl prints a failed drain's errors up to three times, and podsim prints them once.
fn is_repeat(line: &str) -> bool {
    let starts = [
        "There are pending pods",
        "cannot delete",
        "error when evicting",
    ];
    let is_error =
        starts.iter().any(|start| line.starts_with(start)) && !line.contains("will retry");
    is_error || line == "pod/db-0"
}

/// session.txt is what kubectl 1.34 printed against a real control plane. See its first lines.
#[test]
fn a_recorded_kubectl_session_gets_the_same_answers() {
    let session = std::fs::read_to_string(format!("{SESSION}/session.txt")).unwrap();
    let input = std::fs::read_to_string(format!("{SESSION}/cluster.yaml")).unwrap();
    let exchanges: Vec<&str> = session.split("\n$ ").skip(1).collect();
    let lines = exchanges.iter().filter_map(|one| one.lines().next());
    let lines: Vec<String> = lines
        .map(|line| line.replace("-f ", &format!("-f {SESSION}/")))
        .collect();
    let arguments: Vec<&str> = lines.iter().flat_map(|line| ["--do", line]).collect();
    let summary = json(&["run", "--summary-only"], &input, &arguments);
    let records = summary["commands"].as_array().unwrap();
    assert_eq!(records.len(), exchanges.len());
    let mut differences = String::new();
    for (exchange, record) in exchanges.iter().zip(records) {
        let real: Vec<&str> = exchange
            .lines()
            .skip(1)
            .filter(|line| !is_repeat(line))
            .collect();
        let printed = ["output", "message"].map(|part| record[part].as_str().unwrap_or_default());
        let lines = printed.iter().flat_map(|text| text.lines());
        // podsim adds a line with the cause of a blocked drain.
        let mut ours: Vec<&str> = lines.filter(|line| !line.starts_with("Pod ")).collect();
        ours.extend((record["ok"] == false).then_some("[exit 1]"));
        if real != ours {
            writeln!(differences, "$ {exchange}\npodsim: {ours:#?}").unwrap();
        }
    }
    assert!(differences.is_empty(), "{differences}");
}

#[test]
fn delete_waits_for_a_pod_to_go_unless_told_otherwise() {
    let length = |flags: &str| {
        let summary = run(
            &web(),
            &["--do", &format!("delete pods -l app=web {flags}")],
        );
        let (_, started, ended, _) = commands(&summary)[0];
        assert_eq!(metric(&summary, "evictions"), 0.0);
        ended - started
    };
    assert_eq!(length(""), 2.0);
    assert_eq!(length("--now"), 1.0);
    assert_eq!(length("--force --grace-period=0"), 0.0);
    assert_eq!(length("--wait=false"), 0.0);
    assert_eq!(length("--timeout=500ms"), 0.5);
}

#[test]
fn cascade_decides_what_becomes_of_a_workloads_pods() {
    let line = |cascade| format!("delete deploy web --cascade={cascade}");
    let length = |cascade| {
        let summary = run(&web(), &["--do", &line(cascade)]);
        commands(&summary)[0].2 - 10.0
    };
    assert_eq!((length("background"), length("foreground")), (0.0, 2.0));
    assert!(names("pods", &web(), &["--do", &line("background")]).is_empty());
    assert_eq!(names("pods", &web(), &["--do", &line("orphan")]).len(), 2);
}

#[test]
fn deleting_a_pod_on_a_dead_node_fails_with_the_reason() {
    let lines = [
        "--do",
        "fail node-0",
        "--do",
        "delete pods --field-selector spec.nodeName=node-0",
    ];
    assert_says(
        &run(&web(), &lines),
        1,
        "the kubelet of node-0 does not answer",
    );
}

#[test]
fn relabelling_a_pod_out_of_its_replica_set_gets_it_replaced() {
    let line = ["--do", "label pods --all app=debug --overwrite"];
    let mut labels = texts(&get("pods", &web(), &line), "/metadata/labels/app");
    labels.sort();
    assert_eq!(labels, ["debug", "debug", "web", "web"]);
}

#[test]
fn new_taints_go_to_the_front() {
    let lines = [
        "--do",
        "taint node node-0 a:NoSchedule",
        "--do",
        "taint node node-0 b:NoSchedule",
    ];
    let nodes = get("nodes/node-0", &web(), &lines);
    let taints = nodes[0]["spec"]["taints"].as_array().unwrap();
    assert_eq!(texts(taints, "/key"), ["b", "a"]);
}

#[test]
fn scaling_by_a_factor_rounds_up_and_moves_the_autoscalers_bounds() {
    let input = web()
        + "---
{apiVersion: autoscaling/v2, kind: HorizontalPodAutoscaler, metadata: {name: web}, spec: {minReplicas: 2, maxReplicas: 3,
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: web}}}";
    let line = ["--do", "scale deploy/web --replicas=x2.2"];
    assert_eq!(names("pods", &input, &line).len(), 5);
    let spec = &get("hpa", &input, &line)[0]["spec"];
    assert_eq!([&spec["minReplicas"], &spec["maxReplicas"]], [5, 7]);
}

#[test]
fn set_changes_the_pods_and_undo_changes_them_back() {
    let set = [
        "--do",
        "set image deploy/web app=app:2",
        "--do",
        "set resources deploy/web --requests=cpu=2",
    ];
    let container = |arguments: &[&str]| {
        let pods = get("pods", &web(), arguments);
        let field = |path| texts(&pods, &format!("/spec/containers/0/{path}")).concat();
        [field("image"), field("resources/requests/cpu")]
    };
    assert_eq!(container(&set), ["app:2app:2", "22"]);
    let undone = [
        &set[..],
        &["--do", "rollout undo deploy/web --to-revision=1"],
    ]
    .concat();
    assert_eq!(container(&undone), ["app:1app:1", "11"]);
}

#[test]
fn rollout_status_lasts_until_the_rollout_is_complete() {
    let status = |flags: &str| {
        let step = format!(
            "{{at: 1m, kubectl: [rollout restart deploy/web, rollout status deploy/web {flags}]}}"
        );
        let input = cluster(2, &format!("timeline: [{step}]")) + &deployment("web", 2, "");
        let summary = run(&input, &[]);
        let (_, _, ended, ok) = commands(&summary)[1];
        (ended, ok)
    };
    // Two pods, one at a time, 10 s each.
    assert_eq!(status(""), (80.0, true));
    assert_eq!(status("--timeout=15s"), (75.0, false));
    assert_eq!(status("--watch=false"), (60.0, true));
}

#[test]
fn rollout_status_fails_at_the_progress_deadline() {
    let lines = [
        "--do",
        "set resources deploy/web --requests=cpu=100",
        "--do",
        "rollout status deploy/web",
    ];
    let error = "error: deployment \"web\" exceeded its progress deadline";
    assert_says(&run(&web(), &lines), 1, error);
}
