//! Cluster Autoscaler's scale-down. Nodes have 4 cpus, and the first scan is at 10 s.

use super::{Played, budget, deployment, play, pod_spec, pool, running, scenario, workload};

const SAFE_TO_EVICT: &str = "cluster-autoscaler.kubernetes.io/safe-to-evict";

/// The pool `p` may shrink to nothing. The one node of `fixed` is there to take its pods.
fn shrink(count: u32, fields: &str, objects: &[String]) -> Played {
    let pools = [
        pool("p", &format!("count: {count}, autoscale: {{max: 30}}")),
        pool("fixed", "count: 1"),
    ];
    let scenario = scenario(&format!("nodePools: [{}], {fields}", pools.join(",")));
    play(&[&[scenario], objects].concat())
}

fn removed_at(played: &Played) -> Vec<u32> {
    let events = played.events("ScaleDown").into_iter();
    events
        .filter(|event| event.2.starts_with("node removed"))
        .map(|event| event.0)
        .collect()
}

fn reasons(played: &Played) -> Vec<&str> {
    let kept = &played.summary.autoscaler.as_ref().unwrap().kept;
    kept.iter().map(|node| &*node.reason).collect()
}

fn web(node: u32, cpu: &str) -> String {
    running(
        &format!("web-{node}"),
        "web",
        &format!("p-{node}"),
        cpu,
        "",
        "",
    )
}

#[test]
fn empty_nodes_go_after_ten_unneeded_minutes_ten_at_a_time() {
    // Unneeded from 10 s, tainted at 610 s and deleted 5 s later. The other two wait a scan.
    let played = shrink(12, "", &[]);
    assert_eq!(
        removed_at(&played),
        [[615; 10].as_slice(), &[625; 2]].concat()
    );
    assert_eq!(played.summary.simulated_seconds, 625.0);
}

#[test]
fn each_scan_finds_at_most_twenty_more_unneeded_nodes() {
    let kept = shrink(25, "duration: 25s", &[])
        .summary
        .autoscaler
        .unwrap()
        .kept;
    let since = |time| {
        kept.iter()
            .filter(|node| node.message.contains(time))
            .count()
    };
    assert_eq!([since("since 10s"), since("since 20s")], [20, 5]);
}

#[test]
fn nodes_with_pods_are_drained_one_at_a_time() {
    // Tainted at 610 s, evicted at 615 s, gone at 617 s, and seen to be by the poll at 620 s.
    let played = shrink(2, "", &[web(0, "1"), web(1, "1")]);
    assert_eq!(removed_at(&played), [620, 630]);
    assert_eq!(played.summary.workloads["default/web"].ready_final, 2);
}

#[test]
fn a_pool_keeps_its_minimum() {
    let played = play(&[scenario(&format!(
        "nodePools: [{}]",
        pool("p", "count: 5, autoscale: {min: 2, max: 5}")
    ))]);
    assert_eq!(removed_at(&played), [615; 3]);
    assert_eq!(reasons(&played), ["NodeGroupMinSizeReached"; 2]);
}

#[test]
fn a_candidate_is_strictly_below_the_threshold() {
    assert_eq!(removed_at(&shrink(1, "", &[web(0, "1999m")])), [620]);
    let played = shrink(1, "", &[web(0, "2")]);
    let kept = &played.summary.autoscaler.as_ref().unwrap().kept[0];
    assert_eq!((&*kept.node, &*kept.reason), ("p-0", "NotUnderutilized"));
    assert_eq!(
        &*kept.message,
        "50% of its cpu is requested, which is not below 50%"
    );
}

#[test]
fn daemon_sets_count_towards_utilization_unless_ignored_and_need_no_other_place() {
    let daemons = [workload(
        "DaemonSet",
        "logs",
        "",
        &pod_spec("cpu: 2500m", ""),
    )];
    assert_eq!(reasons(&shrink(1, "", &daemons)), ["NotUnderutilized"]);
    let ignored = shrink(
        1,
        "autoscaler: {ignoreDaemonsetsUtilization: true}",
        &daemons,
    );
    assert_eq!(removed_at(&ignored), [615]);
    assert_eq!(ignored.summary.metrics.evictions, 0);
}

#[test]
fn room_taken_by_one_candidates_pods_is_not_offered_to_the_next() {
    // `fixed` has 2 cpus free, which is room for one of the two pods of 1.5. With 1 free, for none.
    let resident = running("db-0", "db", "fixed-0", "2", "", "");
    let played = shrink(2, "", &[resident.clone(), web(0, "1500m"), web(1, "1500m")]);
    assert_eq!(removed_at(&played).len(), 1);
    let stuck = shrink(
        1,
        "",
        &[resident.replace("cpu: 2", "cpu: 3"), web(0, "1500m")],
    );
    assert_eq!(reasons(&stuck), ["NoPlaceToMovePods"]);
}

#[test]
fn each_kind_of_blocking_pod_is_named() {
    let annotated = |suffix: &str| format!("annotations: {{{SAFE_TO_EVICT}{suffix}}}");
    let scratch = "volumes: [{name: tmp, emptyDir: {}}]";
    let pod = |metadata: &str, fields: &str| running("web-0", "web", "p-0", "1", metadata, fields);
    for (pod, expected) in [
        (
            pod(&annotated(": 'false'"), ""),
            Some("NotSafeToEvictAnnotation"),
        ),
        (pod("", scratch), Some("LocalStorageRequested")),
        (
            pod("", "volumes: [{name: tmp, hostPath: {path: /tmp}}]"),
            Some("LocalStorageRequested"),
        ),
        (
            pod("", "volumes: [{name: tmp, emptyDir: {medium: Memory}}]"),
            None,
        ),
        (pod(&annotated(": 'true'"), scratch), None),
        (pod(&annotated("-local-volumes: tmp"), scratch), None),
        (
            pod("", "").replace("kind: ReplicaSet", "kind: Cluster"),
            Some("NotReplicated"),
        ),
        (
            pod("", "").replace("controller: true", "controller: false"),
            Some("NotReplicated"),
        ),
    ] {
        let played = shrink(1, "", std::slice::from_ref(&pod));
        assert_eq!(reasons(&played), expected.as_slice(), "{pod}");
    }
}

#[test]
fn a_budget_is_used_up_across_candidates() {
    let spent = shrink(1, "", &[web(0, "1"), budget("web", "minAvailable: 1")]);
    let kept = &spent.summary.autoscaler.as_ref().unwrap().kept[0];
    assert_eq!(
        &*kept.message,
        "pod default/web-0 is under the budget web, which allows no more disruptions"
    );
    // The one disruption goes to p-0, so p-1 is refused at 10, 310 and 610 s. It is unneeded from
    // 910 s, and is tainted 600 s later.
    let played = shrink(
        2,
        "",
        &[web(0, "1"), web(1, "1"), budget("web", "minAvailable: 1")],
    );
    assert_eq!(removed_at(&played), [620, 1520]);
}

#[test]
fn a_system_pod_without_a_budget_blocks_for_its_first_hour() {
    // Rechecked every 300 s from 10 s: first old enough at 3610 s, and tainted 600 s later.
    let played = shrink(
        1,
        "",
        &[running(
            "dns-0",
            "dns",
            "p-0",
            "1",
            "namespace: kube-system",
            "",
        )],
    );
    assert_eq!(removed_at(&played), [4220]);
}

#[test]
fn an_annotated_node_stays_and_its_clock_starts_when_the_annotation_goes() {
    let key = "cluster-autoscaler.kubernetes.io/scale-down-disabled";
    let set = format!("{{at: 5m, kubectl: annotate node p-0 {key}=true}}");
    assert_eq!(
        reasons(&shrink(1, &format!("timeline: [{set}]"), &[])),
        ["ScaleDownDisabledAnnotation"]
    );
    let steps = format!("timeline: [{set}, {{at: 395s, kubectl: annotate node p-0 {key}-}}]");
    assert_eq!(removed_at(&shrink(1, &steps, &[])), [400 + 600 + 5]);
}

#[test]
fn a_scale_up_anywhere_pauses_scale_down_but_not_the_unneeded_clock() {
    // The order at 300 s pauses until 900 s, when p-0 has long been unneeded.
    let pools = [
        pool("p", "count: 1, autoscale: {max: 1}"),
        pool("q", "count: 0, autoscale: {max: 1}"),
    ]
    .join(",");
    let scenario = scenario(&format!(
        "nodePools: [{pools}], timeline: [{{at: 295s, kubectl: scale deploy/web --replicas=1}}]"
    ));
    let played = play(&[
        scenario,
        deployment("web", 0, "cpu: 3", "nodeSelector: {podsim/pool: q}"),
    ]);
    assert_eq!(removed_at(&played), [905]);
}

#[test]
fn an_unready_node_gets_twenty_minutes() {
    assert_eq!(
        removed_at(&shrink(1, "timeline: [{at: 1m, kubectl: fail p-0}]", &[])),
        [10 + 1200 + 5]
    );
}

#[test]
fn a_drain_that_can_never_work_is_given_up_and_in_the_end_named_as_a_loop() {
    // The Eviction API refuses a pod with two budgets. The first try is at 615 s, and lasts 2 min.
    let second = budget("web", "minAvailable: 0").replace("name: web", "name: other");
    let played = shrink(
        1,
        "",
        &[web(0, "1"), budget("web", "minAvailable: 0"), second],
    );
    assert_eq!(played.seconds_of("ScaleDownFailed")[0], 735);
    assert_eq!(
        played.summary.endless.as_deref(),
        Some("Cluster Autoscaler tries to drain p-0, and fails")
    );
}
