//! What each figure of `summary.json` counts.

use std::collections::BTreeMap;

use serde_json::{Value, json};

use crate::draw::Draw;
use crate::support::{deployment, run, scenario};
use crate::written::{Row, Written, time};

const EXACT_TIMING: &str = "timing: {podStartup: 10s, podShutdown: 0s, nodeStartup: 0s}";

fn pool(count: u32, more: &str) -> String {
    format!(
        "nodePools: [{{name: n, count: {count}, zones: [a, b, c], allocatable: {{cpu: 4, memory: 8Gi}}, {more}}}]"
    )
}

fn assert_figures(found: &Value, expected: Value) {
    for (name, value) in expected.as_object().unwrap() {
        let (actual, wanted) = (found[name].as_f64(), value.as_f64().unwrap());
        let is_close = actual.is_some_and(|actual| (actual - wanted).abs() < 1e-9);
        assert!(is_close, "{name} is {actual:?}, not {wanted}");
    }
}

#[test]
fn a_pod_that_still_waits_counts_with_its_wait_so_far() {
    // One at a time, each for 10 + 50 seconds: they wait 0, 60, 120 and, by the end, 150 seconds.
    let jobs = "arrivals: [{name: jobs, count: 4, lifetime: 50s, requests: {cpu: 3}}]";
    let input = scenario(&format!(
        "{EXACT_TIMING}, {}, {jobs}, duration: 150s",
        pool(1, "")
    ));
    let expected = json!({
        "podsCreated": 4, "podsScheduled": 3, "podsCompleted": 2, "pendingPeak": 3, "pendingFinal": 1,
        "waitMeanSeconds": 82.5, "waitP50Seconds": 60, "waitP99Seconds": 150, "waitMaxSeconds": 150,
        "cpuRequestedMean": 0.75,
    });
    assert_figures(&run(&input, &[])["metrics"], expected);
}

#[test]
fn shares_and_costs_are_weighted_by_time() {
    // 2 cpu of 4 for an hour, then of 16 for three. That is 1 + 12 node hours at 0.1.
    let steps = "timeline: [{at: 1h, resize: {pool: n, count: 4}}], duration: 4h";
    let input = scenario(&format!(
        "{EXACT_TIMING}, {}, {steps}",
        pool(1, "hourlyCost: 0.1")
    ));
    let summary = run(&(input + &deployment("web", 2, "")), &[]);
    let share = (0.5 + 3.0 * 0.125) / 4.0;
    let expected =
        json!({"cpuRequestedMean": share, "nodeHours": 13, "cost": 1.3, "hourlyCostFinal": 0.4});
    assert_figures(&summary["metrics"], expected);
    assert_figures(
        &summary["pools"]["n"],
        json!({"nodesPeak": 4, "nodeHours": 13, "cost": 1.3}),
    );
}

#[test]
fn an_unpriced_node_makes_the_cost_unknown_and_fails_a_bound_on_it() {
    let summary = run(
        &deployment("web", 1, ""),
        &["--nodes", "1", "--expect", "cost<=5"],
    );
    assert_eq!(summary["metrics"]["cost"], Value::Null);
    assert_eq!(summary["passed"], false);
}

#[test]
fn availability_counts_from_when_ready_first_reaches_desired() {
    let steps = "timeline: [{at: 60s, kubectl: 'delete pods -l app=web'}]";
    let input = scenario(&format!("{EXACT_TIMING}, {}, {steps}", pool(2, "")));
    let summary = run(
        &(input + &deployment("web", 2, "") + &deployment("api", 3, "")),
        &[],
    );
    let workloads = &summary["workloads"];
    let dipped =
        json!({"readyMin": 0, "secondsDown": 10, "secondsBelowDesired": 10, "readyFinal": 2});
    assert_figures(&workloads["default/web"], dipped);
    assert_figures(
        &workloads["default/api"],
        json!({"readyMin": 3, "secondsBelowDesired": 0}),
    );
    assert_figures(&summary["metrics"], json!({"evictions": 0}));
}

#[test]
fn an_outage_counts_even_if_it_starts_in_the_instant_that_start_up_ends() {
    let input = scenario(EXACT_TIMING) + &deployment("web", 2, "");
    let summary = run(&input, &["--nodes", "2", "--do", "drain node-0"]);
    let expected = json!({"readyMin": 1, "secondsBelowDesired": 10, "secondsDown": 0});
    assert_figures(&summary["workloads"]["default/web"], expected);
}

#[test]
fn a_workload_that_never_reaches_desired_counts_from_the_start() {
    let input = scenario(&format!("{EXACT_TIMING}, {}, duration: 100s", pool(1, "")));
    let summary = run(&(input + &deployment("web", 5, "")), &[]);
    let expected =
        json!({"readyMin": 0, "readyFinal": 4, "secondsDown": 10, "secondsBelowDesired": 100});
    assert_figures(&summary["workloads"]["default/web"], expected);
}

#[test]
fn a_bound_on_every_workload_reports_the_worst() {
    let input = deployment("web", 3, "") + &deployment("api", 1, "") + &deployment("db", 2, "");
    let summary = run(&input, &["--nodes", "3", "--expect", "readyFinal>=2"]);
    let expected = json!({"metric": "readyFinal", "workload": "default/api", "atLeast": 2.0, "value": 1.0, "passed": false});
    assert_eq!(summary["expectations"][0], expected);
}

#[test]
fn skew_is_over_the_domains_that_node_affinity_allows() {
    let pinned = deployment(
        "pinned",
        2,
        "nodeSelector: {topology.kubernetes.io/zone: a}",
    );
    let summary = run(&(pinned + &deployment("free", 1, "")), &["--nodes", "3"]);
    let workloads = &summary["workloads"];
    assert_figures(
        &workloads["default/pinned"],
        json!({"zoneSkewFinal": 0, "nodeSkewFinal": 0}),
    );
    assert_figures(
        &workloads["default/free"],
        json!({"zoneSkewFinal": 1, "nodeSkewFinal": 1}),
    );
}

#[test]
fn relabelling_a_node_changes_the_skew_although_no_pod_moves() {
    let steps = "timeline: [{at: 1m, kubectl: 'label node n-0 disk=ssd'}, {at: 2m, kubectl: 'label node n-1 disk=ssd'}]";
    let input = scenario(&format!("{}, {steps}", pool(3, "")))
        + &deployment("db", 3, "nodeSelector: {disk: ssd}");
    let expected = json!({"zoneSkewFinal": 3, "nodeSkewFinal": 3, "readyFinal": 3});
    assert_figures(&run(&input, &[])["workloads"]["default/db"], expected);
}

#[test]
fn free_devices_are_stranded_only_while_a_pod_waits_for_them() {
    let stranded = |pods: u32| {
        let nodes = "nodePools: [{name: n, count: 2, allocatable: {cpu: 4, memory: 8Gi, nvidia.com/gpu: 4}}]";
        let jobs =
            format!("arrivals: [{{name: jobs, count: {pods}, requests: {{nvidia.com/gpu: 3}}}}]");
        let summary = run(&scenario(&format!("{nodes}, {jobs}")), &[]);
        summary["resources"]["nvidia.com/gpu"]["strandedFinal"].as_f64()
    };
    assert_eq!([stranded(2), stranded(3)], [Some(0.0), Some(2.0)]);
}

/// Nodes come and go and workloads change size, as the seed decides.
fn restless_cluster(seed: u64) -> String {
    let mut draw = Draw::new(seed);
    let mut below = |limit| draw.below(limit);
    let step = |minute: u64| {
        let action = match below(4) {
            0 => format!("resize: {{pool: n, count: {}}}", 1 + below(12)),
            1 => "nodes: {pick: 1}, kubectl: 'delete node $(node)'".to_owned(),
            2 => "nodes: {pick: 1}, kubectl: ['drain $(node)', 'uncordon $(node)']".to_owned(),
            _ => format!(
                "kubectl: 'scale deploy/w{} --replicas={}'",
                below(3),
                below(14)
            ),
        };
        format!("{{at: {minute}m, {action}, mayFail: true}}")
    };
    let steps: Vec<_> = (1..25).map(step).collect();
    let head = scenario(&format!(
        "{EXACT_TIMING}, {}, timeline: [{}]",
        pool(6, ""),
        steps.join(", ")
    ));
    head + &deployment("w0", 2, "") + &deployment("w1", 6, "") + &deployment("w2", 9, "")
}

/// Most minus fewest of a workload's pods over the values of a column of `nodes.csv`.
fn skew_at(at: f64, workload: &str, column: &str, nodes: &[Row], pods: &[Row]) -> usize {
    let holds =
        |row: &Row, from: &str, until: &str| (time(row, from)..time(row, until)).contains(&at);
    let mut counts = BTreeMap::<_, usize>::new();
    for node in nodes.iter().filter(|node| holds(node, "added", "removed")) {
        let own = pods
            .iter()
            .filter(|pod| pod["workload"] == workload && pod["node"] == node["name"]);
        *counts.entry(&node[column]).or_default() +=
            own.filter(|pod| holds(pod, "scheduled", "ended")).count();
    }
    counts.values().max().unwrap_or(&0) - counts.values().min().unwrap_or(&0)
}

#[test]
fn the_running_skews_equal_a_recount_from_the_csv_files() {
    for seed in 1..=6 {
        let written = Written::by(&restless_cluster(seed), &[]);
        let (nodes, pods) = (written.rows("nodes.csv"), written.rows("pods.csv"));
        let of_pods = pods
            .iter()
            .flat_map(|pod| [time(pod, "scheduled"), time(pod, "ended")]);
        let of_nodes = nodes
            .iter()
            .flat_map(|node| [time(node, "added"), time(node, "removed")]);
        let mut times: Vec<_> = of_pods
            .chain(of_nodes)
            .filter(|at| at.is_finite())
            .collect();
        times.sort_by(f64::total_cmp);
        times.dedup();
        for (workload, figures) in written.summary()["workloads"].as_object().unwrap() {
            for (domain, column) in [("zone", "zone"), ("node", "name")] {
                let skews = times
                    .iter()
                    .map(|&at| skew_at(at, workload, column, &nodes, &pods));
                let recounted = json!([skews.clone().max(), skews.clone().next_back()]);
                let found = ["Peak", "Final"].map(|when| &figures[format!("{domain}Skew{when}")]);
                assert_eq!(
                    json!(found),
                    recounted,
                    "seed {seed}, {workload}, {domain}s"
                );
            }
        }
    }
}
