//! An object given twice is one object, as after `kubectl apply`.

use serde_json::json;

use super::{THREE_NODES, assert_has, folder, path_in, problems, template_spec};
use crate::support::{deployment, get, refusal, run};

const MANIFEST: &str = "---
apiVersion: apps/v1
kind: Deployment
metadata: {name: web}
spec:
  selector: {matchLabels: {app: web}}
  template:
    metadata: {labels: {app: web}}
    spec:
      serviceAccountName: web
      containers:
      - name: app
        image: app:1
        env: [{name: MODE, value: fast}]
        ports: [{containerPort: 80}]
        readinessProbe: {httpGet: {port: 80}, initialDelaySeconds: 0}
        resources: {requests: {cpu: 0.5, memory: 1024Mi}}
      volumes: [{name: keys, projected: {defaultMode: 0400, sources: [{serviceAccountToken: {path: t}}]}}]
";

/// `MANIFEST` as an API server stores it, scaled to two, with its ReplicaSet.
fn dump() -> String {
    let probe = json!({"httpGet": {"port": 80, "path": "/", "scheme": "HTTP"}, "periodSeconds": 10, "timeoutSeconds": 1, "failureThreshold": 3, "successThreshold": 1});
    let container = json!({
        "name": "app", "image": "app:1", "imagePullPolicy": "IfNotPresent", "readinessProbe": probe,
        "env": [{"name": "MODE", "value": "fast"}], "ports": [{"containerPort": 80, "protocol": "TCP"}],
        "resources": {"requests": {"cpu": "500m", "memory": "1Gi"}}, "terminationMessagePolicy": "File",
    });
    let token = json!({"serviceAccountToken": {"path": "t", "expirationSeconds": 3600}});
    let spec = json!({
        "containers": [container], "serviceAccount": "web", "serviceAccountName": "web", "securityContext": {},
        "restartPolicy": "Always", "dnsPolicy": "ClusterFirst", "terminationGracePeriodSeconds": 30,
        "volumes": [{"name": "keys", "projected": {"defaultMode": 256, "sources": [token]}}],
    });
    let workload = |kind: &str, metadata, labels: serde_json::Value| {
        json!({
            "apiVersion": "apps/v1", "kind": kind, "metadata": metadata,
            "spec": {"replicas": 2, "selector": {"matchLabels": labels}, "template": {"metadata": {"labels": labels, "creationTimestamp": null}, "spec": spec}},
        })
    };
    let owner = json!({"apiVersion": "apps/v1", "kind": "Deployment", "name": "web", "uid": "1", "controller": true});
    let deployment = workload(
        "Deployment",
        json!({"name": "web", "uid": "1"}),
        json!({"app": "web"}),
    );
    let set = workload(
        "ReplicaSet",
        json!({"name": "web-abc", "uid": "2", "ownerReferences": [owner]}),
        json!({"app": "web", "pod-template-hash": "abc"}),
    );
    format!("---\n{deployment}\n---\n{set}\n")
}

#[test]
fn an_unchanged_manifest_over_a_dump_starts_no_rollout_and_keeps_the_scale() {
    let input = dump() + MANIFEST;
    assert_eq!(get("replicasets", &input, &THREE_NODES).len(), 1);
    assert_eq!(run(&input, &THREE_NODES)["metrics"]["podsCreated"], 2);
}

#[test]
fn a_number_spelt_another_way_starts_no_rollout() {
    for port in ["80.0", "0x50"] {
        let input = dump() + &MANIFEST.replace("Port: 80", &format!("Port: {port}"));
        assert_eq!(get("replicasets", &input, &THREE_NODES).len(), 1, "{port}");
    }
}

#[test]
fn a_change_to_a_field_that_is_not_modelled_still_starts_a_rollout() {
    let input = dump() + &MANIFEST.replace("fast", "safe");
    assert_eq!(get("replicasets", &input, &THREE_NODES).len(), 2);
}

#[test]
fn a_later_dump_replaces_all_that_came_before() {
    let input = dump() + &MANIFEST.replace("app:1", "app:2") + &dump();
    assert_eq!(
        template_spec(&input, &[])["containers"][0]["image"],
        "app:1"
    );
}

#[test]
fn apply_removes_what_the_last_manifest_had_and_this_one_lacks() {
    let input = deployment("web", 1, "nodeSelector: {disk: ssd}") + &deployment("web", 1, "");
    assert!(template_spec(&input, &[])["nodeSelector"].is_null());
}

#[test]
fn a_partial_manifest_may_be_applied_over_a_whole_one_but_not_stand_alone() {
    let partial = "---\n{apiVersion: apps/v1, kind: Deployment, metadata: {name: web}, spec: {replicas: 5}}\n";
    assert_eq!(
        run(&(dump() + partial), &THREE_NODES)["metrics"]["podsCreated"],
        5
    );
    assert_has(&problems(partial), &["needs a pod template"]);
}

#[test]
fn a_stored_selector_cannot_change() {
    let input = dump() + &MANIFEST.replace("{app: web}", "{app: web, tier: front}");
    assert_has(
        &refusal(&input, &[]),
        &["spec.selector: field is immutable"],
    );
}

#[test]
fn bare_paths_and_those_after_f_keep_their_order() {
    let folder = folder(&[
        ("two.yaml", deployment("web", 2, "").as_bytes()),
        ("five.yaml", deployment("web", 5, "").as_bytes()),
    ]);
    let (two, five) = (path_in(&folder, "two.yaml"), path_in(&folder, "five.yaml"));
    assert_eq!(run("", &["-f", &two, &five])["metrics"]["podsCreated"], 5);
    assert_eq!(run("", &[&five, "-f", &two])["metrics"]["podsCreated"], 2);
}

#[test]
fn a_strategic_patch_merges_containers_by_name_and_a_merge_patch_replaces_them() {
    let patch =
        r#"-p '{"spec":{"template":{"spec":{"containers":[{"name":"log","image":"log:1"}]}}}}'"#;
    let count = |kind: &str| {
        let spec = template_spec(
            &deployment("web", 1, ""),
            &["--do", &format!("patch deploy web --type={kind} {patch}")],
        );
        spec["containers"].as_array().unwrap().len()
    };
    assert_eq!((count("strategic"), count("merge")), (2, 1));
}

#[test]
fn a_json_patch_edits_by_path() {
    let patch = r#"patch deploy/web --type json -p '[{"op":"replace","path":"/spec/template/spec/containers/0/image","value":"app:2"},
        {"op":"add","path":"/spec/template/spec/tolerations/-","value":{"operator":"Exists"}}]'"#;
    let spec = template_spec(&deployment("web", 1, ""), &["--do", patch]);
    assert_eq!(spec["containers"][0]["image"], "app:2");
    assert_eq!(spec["tolerations"], json!([{"operator": "Exists"}]));
}
