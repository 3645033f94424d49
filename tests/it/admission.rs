//! Defaults and admission of pods, and the updates that the API server refuses.

use serde_json::{Value, json};

use crate::objects::{
    Case, containers, names, node, object, places, pod, timeline, with, workload,
};

fn admitted(pod: Value, others: impl IntoIterator<Item = Value>) -> Value {
    let pods = Case::of(others.into_iter().chain([pod])).get("pods");
    pods[0]["spec"].clone()
}

fn limit_range(limit: Value) -> Value {
    let limit = with(json!({"type": "Container"}), limit);
    object("LimitRange", "range", json!({"spec": {"limits": [limit]}}))
}

#[test]
fn a_limit_becomes_the_request_before_a_limit_range_applies() {
    let range = limit_range(json!({"defaultRequest": {"cpu": "100m"}, "max": {"memory": "1Gi"}}));
    let spec = admitted(
        pod("p", containers(json!({"limits": {"cpu": "2"}}))),
        [range],
    );
    let both = json!({"cpu": "2", "memory": "1Gi"});
    assert_eq!(
        spec["containers"][0]["resources"],
        json!({"requests": both, "limits": both})
    );
}

#[test]
fn a_pod_outside_a_limit_range_never_exists_and_the_user_is_told() {
    let small = pod("small", containers(json!({"requests": {"cpu": "10m"}})));
    let case = Case::of([limit_range(json!({"min": {"cpu": "50m"}})), small]);
    assert!(case.get("pods").is_empty());
    assert!(case.assumes("minimum cpu usage per Container is 50m, but request is 10m"));
}

#[test]
fn a_request_above_the_default_limit_makes_a_pod_invalid() {
    let large = pod("large", containers(json!({"requests": {"cpu": "2"}})));
    let case = Case::of([limit_range(json!({"default": {"cpu": "1"}})), large]);
    assert!(case.assumes("must be less than or equal to cpu limit of 1"));
}

#[test]
fn a_pod_level_request_is_the_containers_total_or_else_the_limit() {
    let spec = with(
        containers(json!({"requests": {"cpu": "300m"}})),
        json!({"resources": {"limits": {"cpu": "2", "memory": "1Gi"}}}),
    );
    let requests = &admitted(pod("p", spec), [])["resources"]["requests"];
    assert_eq!(*requests, json!({"cpu": "300m", "memory": "1Gi"}));
}

#[test]
fn pods_on_the_host_network_clash_on_their_container_ports() {
    let ports = json!([{"name": "app", "image": "app:1", "ports": [{"containerPort": 80}]}]);
    let spec = json!({"hostNetwork": true, "containers": ports});
    let case = Case::of([
        node("a", "x"),
        pod("first", spec.clone()),
        pod("second", spec),
    ]);
    assert_eq!(places(&case.get("pods")), ["a", ""]);
}

#[test]
fn a_pod_without_a_priority_class_gets_the_global_default() {
    let class = object(
        "PriorityClass",
        "usual",
        json!({"value": 7, "globalDefault": true}),
    );
    let spec = admitted(pod("p", json!({})), [class]);
    assert_eq!(spec["priority"], 7);
    assert_eq!(spec["priorityClassName"], "usual");
}

#[test]
fn a_default_toleration_is_added_only_where_the_pod_has_none_for_that_taint() {
    let own = json!({"key": "node.kubernetes.io/not-ready", "operator": "Exists"});
    let added = json!({"key": "node.kubernetes.io/unreachable", "operator": "Exists", "effect": "NoExecute", "tolerationSeconds": 300});
    let spec = admitted(pod("p", json!({"tolerations": [own]})), []);
    assert_eq!(spec["tolerations"], json!([own, added]));
}

#[test]
fn a_runtime_class_adds_its_overhead_and_node_selector() {
    let fields = json!({"handler": "h", "overhead": {"podFixed": {"cpu": "250m"}}, "scheduling": {"nodeSelector": {"sandbox": "yes"}}});
    let class = object("RuntimeClass", "safe", fields);
    let spec = admitted(pod("p", json!({"runtimeClassName": "safe"})), [class]);
    assert_eq!(spec["overhead"], json!({"cpu": "250m"}));
    assert_eq!(spec["nodeSelector"], json!({"sandbox": "yes"}));
}

#[test]
fn match_label_keys_become_tests_of_the_labels_that_the_pod_has() {
    let spread = json!({"maxSkew": 1, "topologyKey": "zone", "whenUnsatisfiable": "ScheduleAnyway",
        "labelSelector": {"matchLabels": {"app": "web"}}, "matchLabelKeys": ["rev", "absent"]});
    let written = pod("p", json!({"topologySpreadConstraints": [spread]}));
    let spec = admitted(
        with(written, json!({"metadata": {"labels": {"rev": "2"}}})),
        [],
    );
    assert_eq!(
        spec["topologySpreadConstraints"][0]["labelSelector"]["matchExpressions"],
        json!([{"key": "rev", "operator": "In", "values": ["2"]}])
    );
}

#[test]
fn removing_the_last_gate_lets_a_pod_be_scheduled() {
    let gated = || {
        Case::of([
            node("a", "x"),
            pod("p", json!({"schedulingGates": [{"name": "wait"}]})),
        ])
    };
    assert_eq!(
        gated().get("pods")[0]["status"]["conditions"][0]["reason"],
        "SchedulingGated"
    );
    let opened = gated().then(r#"patch pod p --type merge -p '{"spec":{"schedulingGates":null}}'"#);
    assert_eq!(places(&opened.get("pods")), ["a"]);
}

#[test]
fn a_running_pod_may_change_its_image_but_not_its_node_selector() {
    let case = || Case::of([node("a", "x"), pod("p", json!({}))]);
    let pods = case().then("set image pod/p app=app:2").get("pods");
    assert_eq!(pods[0]["spec"]["containers"][0]["image"], "app:2");
    let moved = case().then(r#"patch pod p -p '{"spec":{"nodeSelector":{"disk":"ssd"}}}'"#);
    assert!(
        moved
            .failure()
            .contains("pod updates may not change fields")
    );
}

#[test]
fn applying_the_same_pod_again_is_no_forbidden_change() {
    let spec = with(
        containers(json!({"limits": {"cpu": "1"}})),
        json!({"tolerations": [{"key": "spot", "operator": "Exists"}]}),
    );
    let again = timeline(json!([{"at": "1m", "apply": [pod("p", spec.clone())]}]));
    let summary = Case::of([node("a", "x"), pod("p", spec), again]).summary();
    assert_eq!(summary["passed"], true);
    assert_eq!(summary["metrics"]["podsCreated"], 1);
}

#[test]
fn a_deployments_selector_cannot_change() {
    let patch = r#"{"spec":{"selector":{"matchLabels":{"v":"2"}},"template":{"metadata":{"labels":{"v":"2"}}}}}"#;
    let case = Case::of([workload("Deployment", "web", 1, json!({}))]);
    let failure = case
        .then(&format!("patch deploy web -p '{patch}'"))
        .failure();
    assert!(failure.contains("field is immutable"), "{failure}");
}

#[test]
fn deleting_a_namespace_deletes_what_is_in_it() {
    let elsewhere = json!({"metadata": {"namespace": "shop"}});
    let web = with(
        workload("Deployment", "web", 2, json!({})),
        elsewhere.clone(),
    );
    let bare = with(pod("bare", json!({})), elsewhere);
    let case = Case::of([node("a", "x"), web, bare, pod("kept", json!({}))]);
    assert_eq!(
        names(&case.then("delete namespace shop").get("deploy,rs,pods")),
        ["kept"]
    );
}

#[test]
fn resource_claims_are_named_as_not_modelled() {
    let claims = json!({"resourceClaims": [{"name": "gpu", "resourceClaimName": "gpu"}]});
    let summary = Case::of([pod("p", claims)]).summary();
    let named = summary["notModelled"].as_array().unwrap();
    assert_eq!(named.len(), 1, "{named:?}");
    assert!(named[0].as_str().unwrap().contains("resourceClaims"));
}
