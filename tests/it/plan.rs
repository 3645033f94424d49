//! `podsim plan`, and queueing theory.

use serde_json::{Value, json};

use crate::support::{deployment, json, podsim, run, scenario};

fn plan(input: &str, arguments: &[&str]) -> Value {
    json(&["plan"], input, arguments)
}

fn fewest_nodes(input: &str, arguments: &[&str]) -> Value {
    let flags = [&["--search=nodes=1..40", "--seeds=5"], arguments].concat();
    plan(input, &flags)["best"]["params"]["nodes"].clone()
}

const LIFETIME_SECONDS: f64 = 60.0;
/// Arrivals in one mean lifetime: how many nodes are busy on average.
const LOAD: f64 = 3.0;

/// M/M/c: Poisson arrivals of pods that each take a whole node for an exponential time.
fn queue() -> String {
    scenario(
        "params: {nodes: 4}, timing: {podStartup: 0s, podShutdown: 0s},
        nodePools: [{name: node, count: $(nodes), allocatable: {cpu: 1, memory: 1Gi}}],
        arrivals: [{name: jobs, rate: 3/m, count: 2500, lifetime: {exponential: {mean: 60s}}, requests: {cpu: 1}}]",
    )
}

/// The mean wait by Erlang's C formula, through the recurrence for his B formula.
fn erlang_wait_seconds(nodes: u32) -> f64 {
    let next = |blocked: f64, node: u32| LOAD * blocked / (f64::from(node) + LOAD * blocked);
    let (blocked, nodes) = ((1..=nodes).fold(1.0, next), f64::from(nodes));
    let waits = nodes * blocked / (nodes - LOAD * (1.0 - blocked));
    waits * LIFETIME_SECONDS / (nodes - LOAD)
}

#[test]
fn the_mean_wait_agrees_with_erlang_c() {
    assert!((erlang_wait_seconds(4) - 30.57).abs() < 0.01);
    let flags = ["--vary=nodes=4,5", "--seeds=16"];
    let report = json(&["sweep", "--summary-only"], &queue(), &flags);
    for (point, nodes) in report["points"].as_array().unwrap().iter().zip([4, 5]) {
        let (wait, theory) = (
            &point["metrics"]["waitMeanSeconds"],
            erlang_wait_seconds(nodes),
        );
        let [low, high] = [0, 1].map(|end| wait["ci95"][end].as_f64().unwrap());
        assert!(low < theory && theory < high, "{theory} is outside {wait}");
        assert!(high - low < 0.3 * theory, "{wait} says little");
    }
}

#[test]
fn plan_finds_the_number_of_servers_that_erlang_c_gives() {
    // 4, 5 and 6 nodes give 30.6, 7.1 and 2.0 seconds.
    let expected = (4..).find(|&nodes| erlang_wait_seconds(nodes) <= 14.0);
    let found = fewest_nodes(&queue(), &["--expect=waitMeanSeconds<=14"]);
    assert_eq!((found, expected), (json!(5), Some(5)));
}

#[test]
fn nothing_may_be_left_pending_unless_expect_says_so() {
    let web = deployment("web", 30, "");
    assert_eq!(fewest_nodes(&web, &["--nodes=1"]), 8);
    assert_eq!(
        fewest_nodes(&web, &["--nodes=1", "--expect=pendingFinal<=6"]),
        6
    );
}

#[test]
fn surviving_takes_room_for_the_largest_loss() {
    // 30 replicas fill 8 nodes. Of 11 in three zones, 7 are left without the largest zone.
    let web = deployment("web", 30, "");
    assert_eq!(fewest_nodes(&web, &["--nodes=1", "--survive=node"]), 9);
    assert_eq!(fewest_nodes(&web, &["--nodes=1", "--survive=zone"]), 12);
    let brief = ["--nodes=1", "--survive=node", "--duration=20s"];
    assert_eq!(fewest_nodes(&web, &brief), 9, "a short run hides no loss");
    let flags = [
        "plan",
        "-",
        "--nodes=1",
        "--zones=0",
        "--search=nodes=1..20",
        "--survive=zone",
    ];
    assert_eq!(podsim(&flags, &web).status.code(), Some(2));
}

#[test]
fn jobs_that_are_over_by_the_end_must_survive_too() {
    // A job a minute, each for 150 s, needs 3 nodes at all times.
    let input = scenario(
        "timing: {podStartup: 0s}, expect: [{metric: waitP50Seconds, atMost: 0}],
        nodePools: [{name: node, count: $(nodes), allocatable: {cpu: 1, memory: 1Gi}}],
        arrivals: [{name: jobs, every: 1m, count: 60, lifetime: 150s, requests: {cpu: 1}}]",
    );
    assert_eq!(fewest_nodes(&input, &[]), 3);
    assert_eq!(fewest_nodes(&input, &["--survive=node"]), 4);
}

#[test]
fn a_size_is_found_although_larger_ones_fail() {
    // 21 replicas need 6 nodes, and lie evenly only on 7 or 21.
    let flags = ["--nodes=1", "--zones=0", "--expect=podsPerNodeSkewFinal<=0"];
    assert_eq!(fewest_nodes(&deployment("web", 21, ""), &flags), 7);
}

#[test]
fn the_cheapest_mix_of_pools_is_found_in_far_fewer_runs_than_the_grid() {
    // 38 cores: two large and two small nodes cost 1.6, three large 1.8, one and six 1.8.
    let input = scenario(
        "nodePools: [{name: small, count: $(small), allocatable: {cpu: 4, memory: 16Gi}, hourlyCost: 0.2},
        {name: large, count: $(large), allocatable: {cpu: 16, memory: 64Gi}, hourlyCost: 0.6}]",
    ) + &deployment("web", 38, "");
    let flags = ["--search=small=0..20", "--search=large=0..10", "--seeds=20"];
    let report = plan(&input, &flags);
    assert_eq!(report["best"]["params"], json!({"large": 2, "small": 2}));
    assert_eq!(
        (&report["best"]["cost"], &report["measure"]),
        (&json!(1.6), &json!("hourlyCostFinal"))
    );
    assert!(report["runs"].as_u64().unwrap() < 21 * 11 * 20 / 10);
    let two_hours = plan(&input, &[&flags[..], &["--duration=2h"]].concat());
    assert_eq!(two_hours["best"]["cost"], 3.2);
}

#[test]
fn the_runner_up_says_what_failed_and_can_be_replayed() {
    let web = deployment("web", 30, "");
    let report = plan(
        &web,
        &[
            "--nodes=1",
            "--search=nodes=1..40",
            "--survive=node",
            "--seeds=5",
        ],
    );
    let runner_up = &report["runnerUp"];
    assert_eq!(runner_up["params"]["nodes"], 8);
    assert_eq!(
        runner_up["failures"][0]["what"],
        "pendingFinal<=0 with a node lost"
    );
    assert!(
        report["warnings"][0]
            .as_str()
            .unwrap()
            .contains("--seeds 73")
    );
    let words = shlex::split(runner_up["replay"].as_str().unwrap()).unwrap();
    let summary = run(
        &web,
        &words[3..].iter().map(String::as_str).collect::<Vec<_>>(),
    );
    assert_eq!(
        (&summary["passed"], &summary["metrics"]["pendingFinal"]),
        (&json!(false), &json!(2))
    );
}

#[test]
fn finding_nothing_is_exit_status_1() {
    let flags = ["plan", "-", "--nodes=1", "--search=nodes=1..7", "-o=json"];
    let output = podsim(&flags, &deployment("web", 30, ""));
    let report: Value = serde_json::from_slice(&output.stdout).unwrap();
    assert_eq!(
        (output.status.code(), &report["best"]),
        (Some(1), &Value::Null)
    );
    assert_eq!(report["runnerUp"]["params"]["nodes"], 7);
}

#[test]
fn a_plan_is_the_same_on_any_number_of_threads() {
    let with = |threads| {
        plan(
            &crate::sweep::chancy(),
            &[
                "--search=nodes=1..9",
                "--seeds=30",
                "--pass-rate=0.8",
                threads,
            ],
        )
    };
    let alone = with("--threads=1");
    assert!(alone["best"].is_object());
    assert_eq!(alone, with("--threads=7"));
}
