//! `upgrade`. A node starts in 90 s, a pod in 10 s, and a pod stops in 2 s.

use serde_json::{Value, json};

use super::{assert_says, cluster, metric, names, zones};
use crate::support::{budget, deployment, run};

fn upgrade(input: &str, flags: &str) -> Value {
    run(input, &["--do", &format!("upgrade node {flags}")])
}

/// The upgrade's length, and the most and the final number of nodes.
fn course(input: &str, flags: &str) -> [f64; 3] {
    let summary = upgrade(input, flags);
    ["upgradeSeconds", "nodesPeak", "nodesFinal"].map(|name| metric(&summary, name))
}

fn one_pod_a_node() -> String {
    cluster(3, "") + &deployment("web", 3, "")
}

fn blocked() -> String {
    cluster(1, "") + &deployment("web", 1, "") + &budget("web", "minAvailable: 1")
}

#[test]
fn each_wave_of_surge_takes_a_node_start_and_a_drain() {
    assert_eq!(course(&one_pod_a_node(), ""), [3.0 * 92.0, 4.0, 3.0]);
    assert_eq!(
        course(&one_pod_a_node(), "--max-surge 34%"),
        [2.0 * 92.0, 5.0, 3.0]
    );
    assert_eq!(
        course(&one_pod_a_node(), "--max-surge 10"),
        [92.0, 6.0, 3.0]
    );
}

#[test]
fn every_node_is_replaced_in_its_own_zone() {
    let line = ["--do", "upgrade node"];
    assert_eq!(
        names("nodes", &cluster(3, ""), &line),
        ["node-3", "node-4", "node-5"]
    );
    assert_eq!(zones(&cluster(4, ""), &line), ["a", "a", "b", "c"]);
}

#[test]
fn without_surge_a_node_goes_before_its_replacement_is_ordered() {
    let flags = "--max-surge 0 --max-unavailable 1";
    assert_eq!(course(&one_pod_a_node(), flags), [3.0 * 92.0, 3.0, 3.0]);
    let both = "--max-surge 1 --max-unavailable 1";
    assert_eq!(course(&cluster(4, ""), both)[0], 2.0 * 90.0);
}

#[test]
fn neither_surge_nor_unavailable_is_an_error() {
    let summary = upgrade(&cluster(1, ""), "--max-surge 0");
    assert_says(&summary, 0, "cannot both be 0");
}

#[test]
fn the_report_has_the_slowest_budget_and_each_workloads_lowest_point() {
    let input = cluster(1, "")
        + &deployment("web", 3, "")
        + &budget("web", "maxUnavailable: 1")
        + &deployment("api", 2, "")
        + &budget("api", "maxUnavailable: 1")
        + &deployment("cache", 2, "");
    // From 10 s. The drain starts at 100 s, and web's pods go at 100, 110 and 120 s.
    let expected = json!([{
        "pool": "node", "startedSeconds": 10.0, "endedSeconds": 122.0,
        "nodesReplaced": 1, "podsForced": 0,
        "slowestBudget": "default/web", "slowestBudgetSeconds": 20.0,
        "workloads": {
            "default/web": {"desired": 3, "readyMin": 2},
            "default/api": {"desired": 2, "readyMin": 1},
            "default/cache": {"desired": 2, "readyMin": 0},
        },
    }]);
    assert_eq!(upgrade(&input, "")["upgrades"], expected);
}

#[test]
fn a_budget_that_holds_two_drains_at_once_is_counted_once() {
    let input = cluster(2, "") + &deployment("web", 4, "") + &budget("web", "maxUnavailable: 1");
    let summary = upgrade(&input, "--max-surge 2");
    assert_eq!(summary["upgrades"][0]["slowestBudgetSeconds"], 30.0);
}

#[test]
fn pods_left_at_the_drain_timeout_are_deleted_and_the_upgrade_fails() {
    assert_eq!(course(&blocked(), ""), [90.0 + 3600.0, 2.0, 1.0]);
    let summary = upgrade(&blocked(), "--drain-timeout 10m");
    assert_eq!(metric(&summary, "upgradeSeconds"), 690.0);
    assert_says(&summary, 0, "1 pod was deleted by force");
    assert_says(&summary, 0, "is held by the budget default/web");
    assert_eq!(summary["passed"], false);
    assert_eq!(summary["workloads"]["default/web"]["readyFinal"], 1);
}

#[test]
fn gke_does_one_zone_at_a_time() {
    assert_eq!(course(&cluster(6, ""), "--max-surge 6"), [90.0, 6.0, 6.0]);
    assert_eq!(
        course(&cluster(6, ""), "--max-surge 6 --style gke")[0],
        3.0 * 90.0
    );
}

#[test]
fn eks_starts_two_spares_a_zone_and_waits_a_minute_after_each_drain() {
    assert_eq!(course(&one_pod_a_node(), "--style eks")[1..], [9.0, 3.0]);
    assert_eq!(course(&cluster(3, ""), "--style eks")[0], 90.0 + 3.0 * 60.0);
    let line = ["--do", "upgrade node --style eks"];
    assert_eq!(zones(&one_pod_a_node(), &line), ["a", "b", "c"]);
}

#[test]
fn eks_and_aks_stop_at_their_drain_limits_and_leave_their_spares() {
    assert_eq!(course(&blocked(), "--style eks"), [90.0 + 900.0, 3.0, 3.0]);
    assert_eq!(course(&blocked(), "--style aks"), [90.0 + 1800.0, 2.0, 2.0]);
    let summary = upgrade(&blocked(), "--style aks");
    assert_says(&summary, 0, "the upgrade stopped");
    assert_eq!(metric(&summary, "evictions"), 0.0);
}

#[test]
fn an_upgrade_that_outlasts_the_run_fails_it() {
    let spec = "duration: 100s, timeline: [{upgrade: {pool: node}}]";
    let summary = run(&cluster(3, spec), &[]);
    assert_says(&summary, 0, "1 of 3 nodes have been replaced");
    assert_eq!(metric(&summary, "upgradeSeconds"), 100.0);
    assert_eq!(summary["passed"], false);
}

#[test]
fn nodes_that_start_at_once_leave_only_the_drains() {
    let input = one_pod_a_node().replace("nodeStartup: 90s", "nodeStartup: 0s");
    assert_eq!(course(&input, ""), [3.0 * 2.0, 4.0, 3.0]);
    let empty = cluster(3, "").replace("nodeStartup: 90s", "nodeStartup: 0s");
    assert_eq!(course(&empty, "--style eks"), [3.0 * 60.0, 9.0, 3.0]);
}
