//! The moving window, and two quirks of the filters.

use super::{away_from, explain, node, place, pod};
use crate::support::{scenario, texts};

fn looked_at(input: &str, name: &str) -> Vec<String> {
    texts(
        explain(input, name, &[])["nodes"].as_array().unwrap(),
        "/name",
    )
}

#[test]
fn each_search_starts_where_the_last_one_stopped() {
    // Of 250 nodes, 50 - 250 / 125 = 48% are wanted: 120.
    let pool = scenario("nodePools: [{name: n, count: 250, allocatable: {cpu: 4, memory: 1Gi}}]");
    let input = pool
        + &["one", "two", "three"]
            .map(|name| pod(name, "1", ""))
            .concat();
    let names = |range: std::ops::Range<u32>| {
        range
            .map(|index| format!("n-{}", index % 250))
            .collect::<Vec<_>>()
    };
    assert_eq!(looked_at(&input, "one"), names(0..120));
    assert_eq!(looked_at(&input, "two"), names(120..240));
    assert_eq!(looked_at(&input, "three"), names(240..360));
}

#[test]
fn rejected_nodes_move_the_start_too() {
    // The zones take turns, so the 101st node of zone a, which ends the search, is the 201st of all.
    let pool = scenario(
        "nodePools: [{name: n, count: 204, zones: [a, b], allocatable: {cpu: 4, memory: 1Gi}}]",
    );
    let input =
        pool + &pod(
            "zonal",
            "1",
            "nodeSelector: {topology.kubernetes.io/zone: a}",
        ) + &pod("next", "1", "");
    assert_eq!(looked_at(&input, "zonal").len(), 200);
    assert_eq!(looked_at(&input, "next")[0], "n-200");
}

#[test]
fn a_namespace_selector_that_only_excludes_selects_every_namespace() {
    let namespace =
        "---\n{apiVersion: v1, kind: Namespace, metadata: {name: default, labels: {team: a}}}\n";
    let not_team_a =
        "namespaceSelector: {matchExpressions: [{key: team, operator: NotIn, values: [a]}]}";
    let cluster = node("a", "") + namespace;
    let own_term = cluster.clone()
        + &pod("other", "1", "nodeName: a")
        + &pod("new", "1", &away_from("other", not_team_a));
    assert_eq!(place(&own_term, "new", "0s"), "Pending");
    let placed_term = cluster
        + &pod(
            "other",
            "1",
            &format!("nodeName: a, {}", away_from("new", not_team_a)),
        )
        + &pod("new", "1", "");
    assert_eq!(place(&placed_term, "new", "0s"), "a");
}

#[test]
fn a_port_that_two_pods_share_is_free_once_either_goes() {
    let with_port = |pod: String| {
        pod.replace(
            "image: app,",
            "image: app, ports: [{containerPort: 80, hostPort: 80}],",
        )
    };
    let running = |name| {
        with_port(pod(name, "1", "nodeName: a"))
            .replace("kind: Pod,", "kind: Pod, status: {phase: Running},")
    };
    let steps =
        scenario("timing: {podShutdown: 1s}, timeline: [{at: 10s, kubectl: delete pod one}]");
    let input = steps
        + &node("a", "")
        + &running("one")
        + &running("two")
        + &with_port(pod("new", "1", ""));
    assert_eq!(
        ["10s", "11s"].map(|at| place(&input, "new", at)),
        ["Pending", "a"]
    );
}
