//! Adopting a dump, whole or in part, rehearsing a release over it, and reading a result back.

use serde_json::{Value, json};

use crate::objects::{
    Case, containers, dumped, names, node, object, owned_by, places, pod, running, with, workload,
};
use crate::support::texts;

const HASH: &str = "pod-template-hash";
const ALL_KINDS: &str = "nodes,ns,pods,deploy,rs,sts,ds,jobs,pdb,pc,pv,pvc,sc";

fn nodes() -> [Value; 2] {
    [node("a", "x"), node("b", "y")]
}

fn web() -> Value {
    workload("Deployment", "web", 2, json!({}))
}

fn web_set() -> Value {
    let labels = json!({"app": "web", HASH: "abc"});
    let spec =
        json!({"selector": {"matchLabels": labels}, "template": {"metadata": {"labels": labels}}});
    let set = with(
        workload("ReplicaSet", "web-abc", 2, json!({})),
        json!({"spec": spec}),
    );
    owned_by("Deployment", "web", labels, dumped(set))
}

/// Both on one node, where the scheduler would not have put them.
fn web_pods() -> [Value; 2] {
    let labels = json!({"app": "web", HASH: "abc"});
    ["web-abc-1", "web-abc-2"]
        .map(|name| owned_by("ReplicaSet", "web-abc", labels.clone(), running(name, "a")))
}

fn web_dump() -> impl Iterator<Item = Value> {
    web_pods()
        .into_iter()
        .chain([web_set(), dumped(web())])
        .chain(nodes())
}

#[test]
fn a_dump_is_adopted_without_any_change_whatever_its_order() {
    let case = Case::of(web_dump());
    let pods = case.get("pods");
    assert_eq!(names(&pods), ["web-abc-1", "web-abc-2"]);
    assert_eq!(places(&pods), ["a", "a"]);
    let summary = case.summary();
    assert_eq!(summary["metrics"]["podsScheduled"], 0);
    assert_eq!(summary["workloads"]["default/web"]["readyFinal"], 2);
}

#[test]
fn an_unchanged_manifest_over_a_dump_starts_no_rollout() {
    let case = Case::of(web_dump().chain([web()]));
    assert_eq!(names(&case.get("pods")), ["web-abc-1", "web-abc-2"]);
}

#[test]
fn a_changed_manifest_over_a_dump_is_rolled_out() {
    let release = workload(
        "Deployment",
        "web",
        2,
        json!({"containers": [{"name": "app", "image": "app:2"}]}),
    );
    let pods = Case::of(web_dump().chain([release])).get("pods");
    assert_eq!(texts(&pods, "/spec/containers/0/image"), ["app:2", "app:2"]);
}

#[test]
fn a_deployment_dumped_without_its_replica_sets_keeps_its_pods() {
    let case = Case::of(web_pods().into_iter().chain([dumped(web())]).chain(nodes()));
    assert_eq!(names(&case.get("pods")), ["web-abc-1", "web-abc-2"]);
    assert!(case.assumes("ReplicaSets are not in the input"));
}

#[test]
fn a_manifest_over_a_dump_of_only_pods_is_rolled_out_if_they_differ_from_it() {
    let member = owned_by(
        "StatefulSet",
        "db",
        json!({"app": "db"}),
        running("db-0", "a"),
    );
    for (image, replaced) in [("app:1", 0), ("app:2", 3)] {
        let spec = json!({"containers": [{"name": "app", "image": image}]});
        let release = [
            workload("Deployment", "web", 2, spec.clone()),
            workload("StatefulSet", "db", 1, spec),
        ];
        let dump = web_pods()
            .into_iter()
            .chain([member.clone()])
            .chain(nodes());
        let case = Case::of(dump.chain(release));
        assert_eq!(case.summary()["metrics"]["podsScheduled"], replaced);
        assert_eq!(
            texts(&case.get("pods"), "/spec/containers/0/image"),
            [image; 3]
        );
    }
}

#[test]
fn a_pod_of_a_custom_resource_is_replaced_by_a_copy() {
    let member = owned_by(
        "Cluster",
        "db",
        json!({"role": "primary"}),
        running("db-1", "a"),
    );
    let case = Case::of(nodes().into_iter().chain([member])).then("drain a");
    let pods = case.get("pods");
    assert_eq!(places(&pods), ["b"]);
    assert_eq!(pods[0]["metadata"]["labels"]["role"], "primary");
    assert!(case.assumes("Cluster default/db"));
}

#[test]
fn a_static_pod_outlasts_a_drain() {
    let etcd = owned_by("Node", "a", json!({}), running("etcd-a", "a"));
    let case = Case::of([node("a", "x"), etcd]).then("drain a");
    assert_eq!(case.summary()["passed"], true);
    assert_eq!(names(&case.get("pods")), ["etcd-a"]);
}

#[test]
fn a_running_pod_that_is_not_ready_stays_so() {
    let unready = json!({"status": {"conditions": [{"type": "Ready", "status": "False"}]}});
    let pods = Case::of([node("a", "x"), with(running("p", "a"), unready)]).get_at("pods", "1h");
    assert_eq!(pods[0]["status"]["phase"], "Running");
    assert_eq!(pods[0]["status"]["conditions"][0]["type"], "Ready");
    assert_eq!(pods[0]["status"]["conditions"][0]["status"], "False");
}

/// Where a pod that asks for 2 of the node's 4 cpus is, at time 0 and in the end.
fn places_beside(resident: Value) -> [String; 2] {
    let newcomer = pod("new", containers(json!({"requests": {"cpu": "2"}})));
    let case = Case::of([
        node("a", "x"),
        with(running("old", "a"), resident),
        newcomer,
    ]);
    [case.get_at("pods", "0s"), case.get("pods")].map(|pods| places(&pods)[0].clone())
}

#[test]
fn an_overdue_terminating_pod_holds_its_room_until_it_has_shut_down() {
    let spec = containers(json!({"requests": {"cpu": "3"}}));
    let overdue = json!({"metadata": {"deletionTimestamp": "2026-03-01T11:00:00Z"}, "spec": spec});
    assert_eq!(places_beside(overdue), ["", "a"]);
}

#[test]
fn a_finished_pod_takes_no_room() {
    let spec = containers(json!({"requests": {"cpu": "3"}}));
    assert_eq!(
        places_beside(json!({"spec": spec, "status": {"phase": "Succeeded"}})),
        ["a", "a"]
    );
}

#[test]
fn a_pod_being_shrunk_holds_what_it_still_has() {
    let spec = containers(json!({"requests": {"cpu": "1"}}));
    let statuses = json!([{"name": "app", "resources": {"requests": {"cpu": "3"}}}]);
    assert_eq!(
        places_beside(json!({"spec": spec, "status": {"containerStatuses": statuses}})),
        ["", ""]
    );
}

#[test]
fn a_dumped_pod_whose_node_is_absent_is_left_out() {
    let case = Case::of([
        node("a", "x"),
        running("here", "a"),
        running("elsewhere", "z"),
    ]);
    assert_eq!(names(&case.get("pods")), ["here"]);
    assert!(case.assumes("default/elsewhere on z"));
}

#[test]
fn a_missing_priority_class_takes_its_value_from_a_dumped_pod() {
    let old = with(
        running("old", "a"),
        json!({"spec": {"priorityClassName": "gold", "priority": 900}}),
    );
    let case = Case::of([
        pod("new", json!({"priorityClassName": "gold"})),
        old,
        node("a", "x"),
    ]);
    assert_eq!(case.get("pods")[0]["spec"]["priority"], 900);
    assert!(case.assumes("PriorityClass gold"));
}

#[test]
fn a_missing_namespace_is_assumed_and_may_still_be_created() {
    let stray = with(
        pod("p", json!({})),
        json!({"metadata": {"namespace": "shop"}}),
    );
    let case = Case::of([stray]).then("create namespace shop");
    assert!(case.assumes("namespace shop"));
    assert_eq!(case.summary()["passed"], true);
}

#[test]
fn nodes_form_pools_by_their_clouds_labels() {
    let label = json!({"metadata": {"labels": {"eks.amazonaws.com/nodegroup": "main"}}});
    let case = Case::of([with(dumped(node("a", "x")), label)]).then("resize main 3");
    assert_eq!(case.get("nodes").len(), 3);
}

#[test]
fn what_get_prints_loads_again_as_the_same_cluster() {
    let disk = json!({"metadata": {"name": "data"}, "spec": {"accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": "1Gi"}}}});
    let database = with(
        workload("StatefulSet", "db", 2, json!({})),
        json!({"spec": {"volumeClaimTemplates": [disk]}}),
    );
    let agent = with(
        workload("DaemonSet", "agent", 0, json!({})),
        json!({"spec": {"replicas": null}}),
    );
    let budget = json!({"spec": {"minAvailable": 1, "selector": {"matchLabels": {"app": "web"}}}});
    let huge = pod("huge", containers(json!({"requests": {"cpu": "9"}})));
    let written = [
        web(),
        database,
        agent,
        huge,
        object("PodDisruptionBudget", "web", budget),
    ];
    let first = Case::of(nodes().into_iter().chain(written))
        .then("rollout restart deploy/web")
        .then("rollout restart sts/db")
        .then("rollout restart ds/agent");
    let second = Case::of(first.get(ALL_KINDS));
    assert_eq!(second.summary()["metrics"]["podsScheduled"], 0);
    for kinds in ["pods", "nodes,pdb,pv,pvc", "deploy,rs,sts,ds"] {
        assert_eq!(second.get(kinds), first.get(kinds), "{kinds}");
    }
}
