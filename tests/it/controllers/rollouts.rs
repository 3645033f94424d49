//! Rollouts: their status and history, which pods go first, and carrying on from a dump.

use serde_json::json;

use super::{cluster, outputs, template, workload};
use crate::support::{deployment, get, run, texts};

fn of_kind(kind: &str, spec: &str) -> String {
    cluster(3, "") + &workload(kind, "web", spec, &template("web", "", ""))
}

#[test]
fn rollout_status_fails_at_the_progress_deadline() {
    let web = workload(
        "Deployment",
        "web",
        "progressDeadlineSeconds: 90",
        &template("web", "podsim/startup: never", ""),
    );
    let summary = run(
        &(cluster(1, "") + &web),
        &["--do", "rollout status deploy/web"],
    );
    let command = &summary["commands"][0];
    assert_eq!(command["endedSeconds"].as_f64(), Some(90.0));
    assert_eq!(
        command["message"],
        "error: deployment \"web\" exceeded its progress deadline"
    );
}

#[test]
fn rollout_status_waits_for_each_kind_to_replace_its_three_pods() {
    // A Deployment surges, so it alone does not wait for its old pods to stop.
    for (kind, spec, each) in [
        ("Deployment", "replicas: 3", 10.0),
        ("StatefulSet", "replicas: 3", 12.0),
        ("DaemonSet", "", 12.0),
    ] {
        let step = format!(
            "timeline: [{{at: 1m, kubectl: [rollout restart {kind}/web, rollout status {kind}/web]}}]"
        );
        let input = cluster(3, &step) + &workload(kind, "web", spec, &template("web", "", ""));
        let ended = run(&input, &[])["commands"][1]["endedSeconds"].as_f64();
        assert_eq!(ended, Some(60.0 + 3.0 * each), "{kind}");
    }
}

#[test]
fn undo_reuses_the_earlier_replica_set_and_renumbers_it() {
    let arguments = [
        "--do",
        "set image deploy/web app=app:2",
        "--do",
        "rollout undo deploy/web",
    ];
    let mut sets = get("rs", &of_kind("Deployment", ""), &arguments);
    sets.sort_by_key(|set| set["spec"]["replicas"].as_u64());
    assert_eq!(
        texts(&sets, "/spec/template/spec/containers/0/image"),
        ["app:2", "app:1"]
    );
    assert_eq!(
        texts(
            &sets,
            "/metadata/annotations/deployment.kubernetes.io~1revision"
        ),
        ["2", "3"]
    );
}

#[test]
fn undo_to_the_present_revision_is_skipped() {
    let summary = run(
        &of_kind("Deployment", ""),
        &["--do", "rollout undo deploy/web --to-revision=1"],
    );
    assert!(
        outputs(&summary)[0]
            .contains("skipped rollback (current template already matches revision 1)")
    );
}

#[test]
fn old_replica_sets_beyond_the_history_limit_are_deleted() {
    let restarts = ["--do", "rollout restart deploy/web"].repeat(4);
    assert_eq!(
        get(
            "rs",
            &of_kind("Deployment", "revisionHistoryLimit: 2"),
            &restarts
        )
        .len(),
        3
    );
}

#[test]
fn scaling_down_removes_pods_without_a_node_first() {
    let input = cluster(1, "") + &deployment("web", 6, "");
    let pods = get("pods", &input, &["--do", "scale deploy/web --replicas=4"]);
    assert_eq!(texts(&pods, "/status/phase"), ["Running"; 4]);
}

#[test]
fn scaling_down_removes_the_younger_pod_unless_the_older_costs_less() {
    let steps = |more: &str| {
        format!(
            "timeline: [{more} {{at: 1h, kubectl: scale rs/web --replicas=2}}, {{at: 62m, kubectl: scale rs/web --replicas=1}}]"
        )
    };
    let survivor = |more: &str| {
        let input =
            cluster(1, &steps(more)) + &workload("ReplicaSet", "web", "", &template("web", "", ""));
        texts(&get("pods", &input, &[]), "/metadata/creationTimestamp")
    };
    assert_eq!(survivor(""), ["2025-01-01T00:00:00Z"]);
    let cheap =
        "{at: 1m, kubectl: annotate pods --all controller.kubernetes.io/pod-deletion-cost=-1},";
    assert_eq!(survivor(cheap), ["2025-01-01T01:00:00Z"]);
}

#[test]
fn deleting_a_deployment_takes_its_pods_along_unless_they_are_orphaned() {
    let input = of_kind("Deployment", "replicas: 2");
    assert!(get("rs,pods", &input, &["--do", "delete deploy web"]).is_empty());
    assert_eq!(
        get(
            "rs,pods",
            &input,
            &["--do", "delete deploy web --cascade=orphan"]
        )
        .len(),
        3
    );
}

#[test]
fn a_rollout_dumped_half_way_replaces_only_the_pods_that_are_left() {
    for (kind, spec) in [
        ("Deployment", "replicas: 3"),
        ("StatefulSet", "replicas: 3"),
        ("DaemonSet", ""),
    ] {
        let step = format!("timeline: [{{at: 1m, kubectl: 'set image {kind}/web app=app:2'}}]");
        let input = cluster(3, &step) + &workload(kind, "web", spec, &template("web", "", ""));
        // The second new pod is starting.
        let items = get("nodes,deploy,rs,sts,ds,pods", &input, &["--at", "77s"]);
        let dump = json!({"apiVersion": "v1", "kind": "List", "items": items}).to_string();
        assert_eq!(run(&dump, &[])["metrics"]["podsScheduled"], 1, "{kind}");
        let images = texts(&get("pods", &dump, &[]), "/spec/containers/0/image");
        assert_eq!(images, ["app:2"; 3], "{kind}");
    }
}

#[test]
fn a_new_deployment_adopts_the_orphaned_replica_set_of_its_template() {
    let web = workload("Deployment", "web", "replicas: 2", &template("web", "", ""));
    let steps = format!(
        "timeline: [{{at: 1m, kubectl: delete deploy web --cascade=orphan}}, {{at: 2m, apply: [{}]}}]",
        web.trim_start_matches("---\n").trim_end()
    );
    let summary = run(&(cluster(1, &steps) + &web), &[]);
    assert_eq!(summary["metrics"]["podsCreated"], 2);
    assert_eq!(summary["workloads"]["default/web"]["readyFinal"], 2);
}

#[test]
fn on_delete_updates_only_the_pods_that_are_deleted() {
    for (kind, spec) in [("StatefulSet", "replicas: 3,"), ("DaemonSet", "")] {
        let input = of_kind(kind, &format!("{spec} updateStrategy: {{type: OnDelete}}"));
        let update = format!("set image {kind}/web app=app:2");
        let delete = "delete pods --field-selector spec.nodeName=node-0";
        let pods = get("pods", &input, &["--do", &update, "--do", delete]);
        let mut images = texts(&pods, "/spec/containers/0/image");
        images.sort();
        assert_eq!(images, ["app:1", "app:1", "app:2"], "{kind}");
    }
}

#[test]
fn moving_a_stateful_sets_first_ordinal_moves_its_pods() {
    let input = of_kind("StatefulSet", "replicas: 2, ordinals: {start: 5}");
    let patch = r#"patch sts web -p '{"spec":{"ordinals":{"start":6}}}'"#;
    let pods = get("pods", &input, &["--do", patch]);
    assert_eq!(texts(&pods, "/metadata/name"), ["web-6", "web-7"]);
}

#[test]
fn an_absent_stateful_set_reuses_a_name_once_its_pod_is_gone() {
    let items = get("nodes,pods", &of_kind("StatefulSet", ""), &[]);
    let dump = json!({"apiVersion": "v1", "kind": "List", "items": items}).to_string();
    let pods = get("pods", &dump, &["--do", "delete pod web-0"]);
    assert_eq!(texts(&pods, "/metadata/name"), ["web-0"]);
    assert_eq!(texts(&pods, "/status/phase"), ["Running"]);
}

#[test]
fn a_dead_node_stalls_a_daemon_sets_rollout() {
    let steps = "timeline: [{at: 1m, nodes: {pick: 1}, fail: {}}, {at: 5m, kubectl: 'set image ds/web app=app:2'}]";
    let tolerant = template("web", "", "tolerations: [{operator: Exists}]");
    let pods = get(
        "pods",
        &(cluster(3, steps) + &workload("DaemonSet", "web", "", &tolerant)),
        &[],
    );
    assert_eq!(texts(&pods, "/spec/containers/0/image"), ["app:1"; 3]);
}
