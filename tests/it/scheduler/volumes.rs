//! Claims that are not bound yet, attach limits and inline disks.

use super::{message, node, place, pod};
use crate::support::{get, texts};

const MOUNTS_DATA: &str = "volumes: [{name: data, persistentVolumeClaim: {claimName: data}}]";

fn two_zones() -> String {
    node("a", "topology.kubernetes.io/zone: one") + &node("b", "topology.kubernetes.io/zone: two")
}

fn class(fields: &str) -> String {
    format!(
        "---\n{{apiVersion: storage.k8s.io/v1, kind: StorageClass, metadata: {{name: disks}}, {fields}}}\n"
    )
}

fn delayed_class(more: &str) -> String {
    class(&format!(
        "provisioner: disk.example, volumeBindingMode: WaitForFirstConsumer, {more}"
    ))
}

fn claim(name: &str, size: &str) -> String {
    format!(
        "---\n{{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {{name: {name}}}, spec: {{storageClassName: disks, accessModes: [ReadWriteOnce], resources: {{requests: {{storage: {size}}}}}}}}}\n"
    )
}

fn local_volume(name: &str, size: &str, node: &str) -> String {
    let term = format!(
        "{{matchExpressions: [{{key: kubernetes.io/hostname, operator: In, values: [{node}]}}]}}"
    );
    format!(
        "---\n{{apiVersion: v1, kind: PersistentVolume, metadata: {{name: {name}}}, spec: {{storageClassName: disks, accessModes: [ReadWriteOnce], capacity: {{storage: {size}}}, nodeAffinity: {{required: {{nodeSelectorTerms: [{term}]}}}}}}}}\n"
    )
}

fn reasons(input: &str, name: &str) -> String {
    message(input, name, "0s")
        .split(". ")
        .next()
        .unwrap()
        .to_owned()
}

#[test]
fn a_delayed_claim_takes_the_smallest_volume_that_is_large_enough() {
    let volumes = local_volume("tiny", "1Gi", "a")
        + &local_volume("huge", "9Gi", "b")
        + &local_volume("snug", "3Gi", "b");
    let class =
        class("provisioner: kubernetes.io/no-provisioner, volumeBindingMode: WaitForFirstConsumer");
    let input =
        two_zones() + &class + &volumes + &claim("data", "2Gi") + &pod("db", "1", MOUNTS_DATA);
    assert_eq!(place(&input, "db", "0s"), "b");
    assert_eq!(
        texts(&get("pvc", &input, &[]), "/spec/volumeName"),
        ["snug"]
    );
    let too_large = input.replace("storage: 2Gi", "storage: 20Gi");
    assert_eq!(
        reasons(&too_large, "db"),
        "0/2 nodes are available: 2 node(s) didn't find available persistent volumes to bind"
    );
}

#[test]
fn a_disk_is_made_where_its_class_allows_and_holds_later_pods_there() {
    let class = delayed_class(
        "allowedTopologies: [{matchLabelExpressions: [{key: topology.kubernetes.io/zone, values: [two]}]}]",
    );
    let input = two_zones()
        + &class
        + &claim("data", "1Gi")
        + &pod("first", "3", MOUNTS_DATA)
        + &pod("second", "3", MOUNTS_DATA);
    assert_eq!(place(&input, "first", "0s"), "b");
    assert_eq!(
        reasons(&input, "second"),
        "0/2 nodes are available: 1 Insufficient cpu, 1 node(s) didn't match PersistentVolume's node affinity"
    );
}

#[test]
fn an_immediate_claim_that_nothing_can_bind_rejects_the_pod_outright() {
    let input = two_zones()
        + &class("provisioner: kubernetes.io/no-provisioner")
        + &claim("data", "1Gi")
        + &pod("db", "1", MOUNTS_DATA);
    assert_eq!(
        message(&input, "db", "0s"),
        "0/2 nodes are available: pod has unbound immediate PersistentVolumeClaims. not found"
    );
}

#[test]
fn a_driver_that_reports_capacity_must_have_enough() {
    let capacity = "---\n{apiVersion: storage.k8s.io/v1, kind: CSIDriver, metadata: {name: disk.example}, spec: {storageCapacity: true}}
---\n{apiVersion: storage.k8s.io/v1, kind: CSIStorageCapacity, metadata: {name: left}, storageClassName: disks, capacity: 5Gi, nodeTopology: {matchLabels: {topology.kubernetes.io/zone: two}}}\n";
    let input = |size| {
        two_zones()
            + capacity
            + &delayed_class("")
            + &claim("data", size)
            + &pod("db", "1", MOUNTS_DATA)
    };
    assert_eq!(place(&input("5Gi"), "db", "0s"), "b");
    assert_eq!(
        reasons(&input("6Gi"), "db"),
        "0/2 nodes are available: 2 node(s) did not have enough free storage"
    );
}

#[test]
fn a_volume_counts_once_against_a_nodes_limit() {
    let limit = "---\n{apiVersion: storage.k8s.io/v1, kind: CSINode, metadata: {name: a}, spec: {drivers: [{name: disk.example, nodeID: a, allocatable: {count: 1}}]}}\n";
    let pods = pod("first", "1", MOUNTS_DATA)
        + &pod("sharer", "1", MOUNTS_DATA)
        + &pod(
            "extra",
            "1",
            &MOUNTS_DATA.replace("claimName: data", "claimName: more"),
        );
    let input = node("a", "")
        + limit
        + &delayed_class("")
        + &claim("data", "1Gi")
        + &claim("more", "1Gi")
        + &pods;
    assert_eq!(place(&input, "sharer", "0s"), "a");
    assert_eq!(
        reasons(&input, "extra"),
        "0/1 nodes are available: 1 node(s) exceed max volume count"
    );
}

#[test]
fn an_inline_disk_is_shared_only_by_readers() {
    let user = |name, read_only| {
        pod(
            name,
            "1",
            &format!(
                "volumes: [{{name: disk, gcePersistentDisk: {{pdName: one, readOnly: {read_only}}}}}]"
            ),
        )
    };
    let input =
        node("a", "") + &user("reader", true) + &user("another", true) + &user("writer", false);
    assert_eq!(place(&input, "another", "0s"), "a");
    assert_eq!(
        reasons(&input, "writer"),
        "0/1 nodes are available: 1 node(s) had no available disk"
    );
}
