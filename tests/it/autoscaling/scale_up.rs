//! Cluster Autoscaler's scale-up. Unless a test says so, nodes have 4 cpus and 16 GiB.

use super::{Played, deployment, play, pod_spec, pool, scenario, workload};

const FROM_ZERO: &str = "count: 0, autoscale: {min: 0, max: 20}";

fn grow(pools: &str, flags: &str, objects: &[String]) -> Played {
    let scenario = scenario(&format!(
        "duration: 5m, nodePools: [{pools}], autoscaler: {{{flags}}}"
    ));
    play(&[&[scenario], objects].concat())
}

fn ordered_at(played: &Played) -> Vec<u32> {
    played.seconds_of("ScaledUpGroup")
}

fn nodes_in(played: &Played, pool: &str) -> u64 {
    played
        .summary
        .pools
        .get(pool)
        .map_or(0, |pool| pool.nodes_final)
}

fn zones(played: &Played) -> String {
    let mut zones: Vec<_> = played
        .history
        .nodes
        .iter()
        .filter_map(|node| node.zone.as_deref())
        .collect();
    zones.sort_unstable();
    zones.concat()
}

#[test]
fn the_first_scan_orders_what_the_pods_need_and_later_ones_count_the_nodes_on_order() {
    // Two pods of 1.5 cpus fill a node, so nine need five. They arrive 63 s after the scan at 10 s.
    let played = grow(
        &pool("p", FROM_ZERO),
        "",
        &[deployment("web", 9, "cpu: 1500m", "")],
    );
    assert_eq!(ordered_at(&played), [10; 5]);
    assert_eq!(played.summary.metrics.wait_max_seconds, 73.0);
    assert_eq!(played.summary.autoscaler.unwrap().nodes_added, 5);
}

#[test]
fn the_largest_pods_are_packed_first() {
    // 3+1 three times. Taken as they come, 1+1+1 would leave the large ones a node each: four.
    let pods = [
        deployment("a-small", 3, "cpu: 1", ""),
        deployment("b-large", 3, "cpu: 3", ""),
    ];
    let played = grow(&pool("p", FROM_ZERO), "", &pods);
    assert_eq!(
        ordered_at(&played)
            .iter()
            .filter(|&&second| second == 10)
            .count(),
        3
    );
}

#[test]
fn daemon_sets_take_their_share_of_each_new_node() {
    // 4 - 0.5 cpus hold one pod of 2, not two. A DaemonSet for other nodes takes nothing.
    let orders = |fields| {
        let daemons = workload("DaemonSet", "logs", "", &pod_spec("cpu: 500m", fields));
        ordered_at(&grow(
            &pool("p", FROM_ZERO),
            "",
            &[daemons, deployment("web", 4, "cpu: 2", "")],
        ))
    };
    assert_eq!(orders(""), [10; 4]);
    assert_eq!(orders("nodeSelector: {disk: ssd}"), [10; 2]);
}

#[test]
fn the_schedulers_filters_apply_to_the_new_nodes() {
    let apart = "affinity: {podAntiAffinity: {requiredDuringSchedulingIgnoredDuringExecution:
        [{topologyKey: kubernetes.io/hostname, labelSelector: {matchLabels: {app: web}}}]}}";
    let played = grow(
        &pool("p", FROM_ZERO),
        "",
        &[deployment("web", 3, "cpu: 100m", apart)],
    );
    assert_eq!(ordered_at(&played), [10; 3]);
}

#[test]
fn pools_and_the_cluster_stop_at_their_maximums() {
    let nodes = |bounds, flags| {
        nodes_in(
            &grow(
                &pool("p", bounds),
                flags,
                &[deployment("web", 9, "cpu: 3", "")],
            ),
            "p",
        )
    };
    assert_eq!(nodes("count: 1, autoscale: {max: 4}", ""), 4);
    assert_eq!(nodes(FROM_ZERO, "maxNodesTotal: 6"), 6);
}

#[test]
fn one_scan_orders_at_most_max_nodes_per_scaleup() {
    let played = grow(
        &pool("p", FROM_ZERO),
        "maxNodesPerScaleup: 2",
        &[deployment("web", 5, "cpu: 3", "")],
    );
    assert_eq!(ordered_at(&played), [10, 10, 20, 20, 30]);
}

#[test]
fn each_expander_picks_by_its_own_measure() {
    // Six pods of 1 cpu and 4 GiB. `small` may open two nodes: 4 pods, no waste, 0.05 a pod.
    // `large` takes all 6 on one node: 62.5% of each resource unused, and 0.04 a pod.
    let pools = "{name: small, count: 0, allocatable: {cpu: 2, memory: 8Gi}, hourlyCost: 0.1, autoscale: {max: 2}},
        {name: large, count: 0, allocatable: {cpu: 16, memory: 64Gi}, hourlyCost: 0.24, autoscale: {max: 2}}";
    for (flags, first) in [
        ("", "small-0"),
        ("expander: most-pods", "large-0"),
        ("expander: least-nodes", "large-0"),
        ("expander: price", "large-0"),
        (
            "expander: priority, priorities: {small: 2, large: 1}",
            "small-0",
        ),
        ("expander: priority, priorities: {large: 1}", "large-0"),
        (
            "expander: 'priority,least-nodes', priorities: {small: 1, large: 1}",
            "large-0",
        ),
    ] {
        let played = grow(
            pools,
            flags,
            &[deployment("web", 6, "cpu: 1, memory: 4Gi", "")],
        );
        assert_eq!(played.events("ScaledUpGroup")[0].1, first, "{flags}");
    }
}

#[test]
fn a_pool_grows_evenly_over_the_zones_that_the_pods_can_use() {
    let zoned = pool("p", &format!("zones: [a, b, c], {FROM_ZERO}"));
    let grown = |fields| zones(&grow(&zoned, "", &[deployment("web", 6, "cpu: 3", fields)]));
    assert_eq!(grown(""), "aabbcc");
    assert_eq!(
        grown("nodeSelector: {topology.kubernetes.io/zone: b}"),
        "bbbbbb"
    );
}

#[test]
fn similar_pools_share_the_new_nodes_only_when_balanced() {
    let sizes = |labels: &str, flags| {
        let pools = [
            pool("p", FROM_ZERO),
            pool("q", &format!("{labels} {FROM_ZERO}")),
        ]
        .join(",");
        let played = grow(&pools, flags, &[deployment("web", 4, "cpu: 3", "")]);
        nodes_in(&played, "p").max(nodes_in(&played, "q"))
    };
    assert_eq!(sizes("", ""), 4);
    assert_eq!(sizes("", "balanceSimilarNodeGroups: true"), 2);
    assert_eq!(
        sizes("labels: {disk: ssd},", "balanceSimilarNodeGroups: true"),
        4
    );
}

#[test]
fn pods_that_are_expendable_gated_or_too_large_buy_no_node() {
    let class = |value: i32| {
        format!(
            "{{apiVersion: scheduling.k8s.io/v1, kind: PriorityClass, metadata: {{name: low}}, value: {value}}}"
        )
    };
    let nodes = |priority, requests, fields| {
        nodes_in(
            &grow(
                &pool("p", FROM_ZERO),
                "",
                &[class(priority), deployment("web", 1, requests, fields)],
            ),
            "p",
        )
    };
    assert_eq!(nodes(-10, "cpu: 1", "priorityClassName: low"), 1);
    assert_eq!(nodes(-11, "cpu: 1", "priorityClassName: low"), 0);
    assert_eq!(nodes(0, "cpu: 1", "schedulingGates: [{name: wait}]"), 0);
    assert_eq!(nodes(0, "cpu: 5", ""), 0);
}

#[test]
fn pods_wait_out_the_delay_and_gpu_pods_thirty_seconds() {
    let delayed = grow(
        &pool("p", FROM_ZERO),
        "newPodScaleUpDelay: 45s",
        &[deployment("web", 1, "cpu: 1", "")],
    );
    assert_eq!(ordered_at(&delayed), [50]);
    let gpus = format!("{{name: p, allocatable: {{cpu: 4, nvidia.com/gpu: 1}}, {FROM_ZERO}}}");
    let trainer = deployment(
        "web",
        1,
        "nvidia.com/gpu: 1}, limits: {nvidia.com/gpu: 1",
        "",
    );
    assert_eq!(ordered_at(&grow(&gpus, "", &[trainer])), [30]);
}

#[test]
fn a_pool_below_its_minimum_grows_only_if_that_is_enforced() {
    let nodes = |flags| {
        nodes_in(
            &grow(
                &pool("p", "count: 1, autoscale: {min: 3, max: 5}"),
                flags,
                &[],
            ),
            "p",
        )
    };
    assert_eq!(nodes(""), 1);
    assert_eq!(nodes("enforceNodeGroupMinSize: true"), 3);
}

#[test]
fn it_halts_while_more_than_45_per_cent_and_more_than_three_nodes_are_unready() {
    let added = |failed: u32| {
        let steps = format!(
            "{{at: 1s, nodes: {{pick: {failed}}}, fail: {{}}}}, {{at: 2m, kubectl: scale deploy/web --replicas=6}}"
        );
        let pool = pool("p", "count: 8, autoscale: {min: 8, max: 20}");
        let scenario = scenario(&format!(
            "duration: 4m, nodePools: [{pool}], timeline: [{steps}]"
        ));
        ordered_at(&play(&[scenario, deployment("web", 0, "cpu: 3", "")])).len()
    };
    assert_eq!(added(3), 1);
    assert_eq!(added(4), 0);
}
