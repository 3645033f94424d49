//! How claims get their volumes, and what becomes of both.

use serde_json::{Value, json};

use crate::objects::{
    Case, ZONE, dumped, names, node, object, owned_by, places, pod, running, timeline, with,
};
use crate::support::texts;

fn claim_spec(class: Option<&str>) -> Value {
    let spec =
        json!({"accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": "5Gi"}}});
    with(spec, json!({"storageClassName": class}))
}

fn claim(class: Option<&str>) -> Value {
    object(
        "PersistentVolumeClaim",
        "data",
        json!({"spec": claim_spec(class)}),
    )
}

fn volume(name: &str, size: &str) -> Value {
    let spec = json!({"accessModes": ["ReadWriteOnce"], "capacity": {"storage": size}, "storageClassName": "manual"});
    object("PersistentVolume", name, json!({"spec": spec}))
}

fn mounting() -> Value {
    json!({"volumes": [{"name": "data", "persistentVolumeClaim": {"claimName": "data"}}]})
}

fn zones_of(volumes: &[Value]) -> Vec<String> {
    texts(
        volumes,
        "/spec/nodeAffinity/required/nodeSelectorTerms/0/matchExpressions/0/values/0",
    )
}

#[test]
fn a_claim_takes_the_smallest_volume_that_fits() {
    let volumes = [
        volume("large", "20Gi"),
        volume("snug", "6Gi"),
        volume("tiny", "1Gi"),
    ];
    let claims = Case::of([claim(Some("manual"))].into_iter().chain(volumes)).get("pvc");
    assert_eq!(texts(&claims, "/spec/volumeName"), ["snug"]);
}

#[test]
fn a_waiting_claim_is_bound_when_a_volume_appears() {
    let class = object(
        "StorageClass",
        "manual",
        json!({"provisioner": "kubernetes.io/no-provisioner"}),
    );
    let later = timeline(json!([{"at": "1m", "apply": [volume("late", "5Gi")]}]));
    let case = Case::of([
        node("a", "x"),
        class,
        claim(Some("manual")),
        pod("p", mounting()),
        later,
    ]);
    assert_eq!(places(&case.get_at("pods", "59s")), [""]);
    assert_eq!(places(&case.get("pods")), ["a"]);
}

#[test]
fn a_disk_is_made_in_the_zone_of_its_first_pod_whatever_the_binding_mode() {
    for mode in ["Immediate", "WaitForFirstConsumer"] {
        let class = object(
            "StorageClass",
            "fast",
            json!({"provisioner": "disk.example", "volumeBindingMode": mode}),
        );
        let steered = pod("p", with(mounting(), json!({"nodeSelector": {ZONE: "y"}})));
        let case = Case::of([
            node("a", "x"),
            node("b", "y"),
            class,
            claim(Some("fast")),
            steered,
        ]);
        assert_eq!(zones_of(&case.get("pv")), ["y"], "{mode}");
    }
}

#[test]
fn a_default_class_is_assumed_unless_a_dump_shows_that_there_is_none() {
    let written = || [node("a", "x"), claim(None), pod("p", mounting())];
    assert_eq!(places(&Case::of(written()).get("pods")), ["a"]);
    assert!(Case::of(written()).assumes("no default StorageClass"));
    let other = dumped(object(
        "StorageClass",
        "slow",
        json!({"provisioner": "disk.example"}),
    ));
    assert_eq!(
        places(&Case::of(written().into_iter().chain([other])).get("pods")),
        [""]
    );
}

#[test]
fn a_waiting_pod_whose_claim_is_absent_stays_pending() {
    let case = Case::of([node("a", "x"), pod("p", mounting())]);
    assert_eq!(places(&case.get("pods")), [""]);
}

#[test]
fn a_running_pods_absent_claim_ties_its_replacement_to_its_zone() {
    let member = owned_by(
        "Cluster",
        "db",
        json!({}),
        with(running("db-1", "a"), json!({"spec": mounting()})),
    );
    let case = Case::of([node("a", "x"), node("b", "y"), member]).then("drain a");
    assert_eq!(places(&case.get("pods")), [""]);
    assert_eq!(zones_of(&case.get("pv")), ["x"]);
    assert!(case.assumes("default/data"));
}

#[test]
fn a_deleted_claim_stays_until_its_pod_has_gone_and_then_takes_its_disk_along() {
    let in_use = || {
        Case::of([node("a", "x"), claim(None), pod("p", mounting())])
            .then("delete pvc data --wait=false")
    };
    assert_eq!(names(&in_use().get("pvc")), ["data"]);
    assert!(in_use().then("delete pod p").get("pvc,pv").is_empty());
}

#[test]
fn a_volume_written_by_hand_is_kept_when_its_claim_goes() {
    let case = Case::of([claim(Some("manual")), volume("disk", "5Gi")]).then("delete pvc data");
    assert_eq!(texts(&case.get("pv"), "/status/phase"), ["Released"]);
}

#[test]
fn an_ephemeral_volumes_claim_comes_and_goes_with_its_pod() {
    let scratch = json!({"name": "scratch", "ephemeral": {"volumeClaimTemplate": {"spec": claim_spec(None)}}});
    let case = || Case::of([node("a", "x"), pod("p", json!({"volumes": [scratch]}))]);
    assert_eq!(names(&case().get("pvc")), ["p-scratch"]);
    assert_eq!(places(&case().get("pods")), ["a"]);
    assert!(case().then("delete pod p").get("pvc,pv").is_empty());
}
