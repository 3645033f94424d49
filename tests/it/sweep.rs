//! `podsim sweep`: its rows, its statistics and its verdict.

use std::collections::BTreeMap;
use std::path::Path;

use podsim::input::{Inputs, Options};
use podsim::study::{Figure, Sweep};
use serde_json::{Value, json};
use tempfile::tempdir;

use crate::support::{deployment, json, podsim, run, scenario};

/// Random jobs and a random drain on `$(nodes)` nodes. Some seeds fail on few nodes.
pub fn chancy() -> String {
    let spec = "params: {nodes: 3},
        nodePools: [{name: node, count: $(nodes), zones: [a, b], allocatable: {cpu: 4, memory: 16Gi}, hourlyCost: 0.1}],
        arrivals: [{name: jobs, rate: 2/m, count: 12, lifetime: {exponential: {mean: 3m}}, requests: {cpu: 1}}],
        timeline: [{at: 1m, nodes: {pick: 1}, kubectl: 'drain $(node) --force'}],
        expect: [{metric: waitMaxSeconds, atMost: 30}]";
    scenario(spec) + &deployment("web", 3, "")
}

fn sweep(input: &str, arguments: &[&str]) -> Value {
    json(&["sweep", "--summary-only"], input, arguments)
}

fn read_csv(path: &Path) -> Vec<BTreeMap<String, String>> {
    let mut reader = csv::Reader::from_path(path).unwrap();
    reader.deserialize().map(Result::unwrap).collect()
}

#[track_caller]
fn assert_row_holds(row: &BTreeMap<String, String>, figures: &Value) {
    for (name, value) in figures.as_object().unwrap() {
        if name != "kind" {
            assert_eq!(row[name].parse().ok(), value.as_f64(), "{name} in {row:?}");
        }
    }
}

#[test]
fn a_row_equals_the_run_with_its_seed_and_params() {
    let folder = tempdir().unwrap();
    let out = folder.path().to_str().unwrap();
    let flags = ["--vary=nodes=2,4", "--seed=7", "--seeds=3", "--out", out];
    json(&["sweep"], &chancy(), &flags);
    let rows = read_csv(&folder.path().join("runs.csv"));
    let workloads = read_csv(&folder.path().join("workloads.csv"));
    let key = |row: &BTreeMap<String, String>| format!("{} {}", row["nodes"], row["seed"]);
    let keys: Vec<_> = rows.iter().map(key).collect();
    assert_eq!(keys, ["2 7", "2 8", "2 9", "4 7", "4 8", "4 9"]);
    assert_eq!(workloads.len(), 2 * rows.len());
    for row in &rows {
        let set = format!("nodes={}", row["nodes"]);
        let summary = run(&chancy(), &["--set", &set, "--seed", &row["seed"]]);
        assert_eq!(row["passed"], summary["passed"].to_string());
        assert_row_holds(row, &summary["metrics"]);
        for own in workloads.iter().filter(|own| key(own) == key(row)) {
            assert_row_holds(own, &summary["workloads"][&own["workload"]]);
        }
    }
}

#[test]
fn the_replay_command_fails_as_the_sweep_said() {
    let report = sweep(&chancy(), &["--vary=nodes=2", "--seeds=10"]);
    let point = &report["points"][0];
    let words = shlex::split(point["replay"].as_str().unwrap()).unwrap();
    let flags: Vec<_> = words[3..].iter().map(String::as_str).collect();
    assert_eq!(words[..3], ["podsim", "run", "-"]);
    let summary = run(&chancy(), &flags);
    assert_eq!(summary["passed"], false);
    assert_eq!(summary["seed"], point["failingSeeds"][0]);
}

/// One pod whose life, and so the run, lasts `$(extra)` seconds more than a time from 0 to 100 s.
const ONE_POD: &str = "params: {extra: 0}, timing: {podStartup: '$(extra)s'},
    nodePools: [{name: node, count: 1, allocatable: {cpu: 1, memory: 1Gi}}],
    arrivals: [{name: job, count: 1, lifetime: {uniform: {min: 0s, max: 100s}}}]";

#[test]
fn intervals_cover_the_true_mean_95_times_in_100() {
    const SWEEPS: u64 = 600;
    const SEEDS: u64 = 8;
    let covers = |index: &u64| {
        let options = Options {
            seed: Some(index * SEEDS),
            ..Options::default()
        };
        let inputs = Inputs::from_text(&scenario(ONE_POD), &options).unwrap();
        let report = Sweep::new(&inputs).seeds(SEEDS).run().unwrap();
        let length = report.points[0].simulated_seconds.unwrap();
        let [low, high] = length.estimate.ci95.unwrap();
        (low..=high).contains(&50.0)
    };
    // 570 are due, give or take 5.3. With 1.96 in place of Student's 2.36, it would be 545.
    let covered = (0..SWEEPS).filter(covers).count();
    assert!((554..=586).contains(&covered), "{covered} of {SWEEPS}");
}

#[test]
fn pairing_by_seed_finds_a_difference_far_smaller_than_the_noise() {
    let report = sweep(&scenario(ONE_POD), &["--vary=extra=0,1", "--seeds=20"]);
    let [first, second] = [0, 1].map(|index| &report["points"][index]["simulatedSeconds"]);
    let number = |value: &Value| value.as_f64().unwrap();
    assert!(number(&second["ci95"][1]) - number(&second["ci95"][0]) > 10.0);
    assert!(first["difference"].is_null());
    for end in second["difference"]["ci95"].as_array().unwrap() {
        assert!((number(end) - 1.0).abs() < 1e-9, "{end}");
    }
}

#[test]
fn a_workload_that_only_some_runs_have_is_measured_over_those() {
    let spec = "duration: 1m, nodePools: [{name: node, count: 1, allocatable: {cpu: 4, memory: 4Gi}}],
        timeline: [{at: {choice: [1s, 1h]}, kubectl: 'create deployment late --image=a --replicas=2'}]";
    let inputs = Inputs::from_text(&scenario(spec), &Options::default()).unwrap();
    let report = Sweep::new(&inputs).seeds(30).run().unwrap();
    let (point, desired) = (
        &report.points[0],
        Figure::of_workload("default/late", "desired"),
    );
    assert!((5..25).contains(&point.values(&desired).len()));
    assert_eq!(point.statistics(&desired).unwrap().min, 2.0);
    assert_eq!(point.statistics(&Figure::metric("cost")), None);
}

#[test]
fn only_a_pass_rate_makes_a_sweep_a_gate() {
    let status = |flags: &[&str]| {
        let words = [&["sweep", "-", "--summary-only", "--seeds=10"], flags].concat();
        podsim(&words, &chancy()).status.code()
    };
    assert_eq!(status(&["--vary=nodes=1,9"]), Some(0));
    assert_eq!(status(&["--vary=nodes=1,9", "--pass-rate=0.5"]), Some(1));
    assert_eq!(status(&["--vary=nodes=9", "--pass-rate=100%"]), Some(0));
}

#[test]
fn flags_beat_the_scenarios_own_sweep() {
    let input = scenario(&format!(
        "{ONE_POD}, sweep: {{seeds: 2, vary: {{extra: [1, 2]}}}}"
    ));
    let points = |flags: &[&str]| {
        let report = sweep(&input, flags);
        let points = report["points"].as_array().unwrap().iter();
        json!(
            points
                .map(|one| [&one["params"]["extra"], &one["runs"]])
                .collect::<Vec<_>>()
        )
    };
    assert_eq!(points(&[]), json!([[1, 2], [2, 2]]));
    assert_eq!(points(&["--set=extra=5"]), json!([[5, 2]]));
    assert_eq!(
        points(&["--vary=extra=3..7:4", "--seeds=1"]),
        json!([[3, 1], [7, 1]])
    );
}

#[test]
fn bad_input_at_any_point_is_refused_before_a_file_is_touched() {
    let folder = tempdir().unwrap();
    let out = folder.path().join("out");
    for (flag, cause) in [
        ("--vary=nodes=2,many", "nodes=many"),
        ("--vary=nodes=2,2", "twice"),
        ("--vary=nods=2,3", "nods"),
        ("--seeds=0", "1 or more"),
        ("--seeds=9999999999", "at most"),
        ("--seed=18446744073709551615", "smaller --seed"),
        ("--pass-rate=95", "0.95"),
        ("--shard=4/4", "from 0"),
    ] {
        let output = podsim(
            &["sweep", "-", flag, "--out", out.to_str().unwrap()],
            &chancy(),
        );
        let stderr = String::from_utf8_lossy(&output.stderr);
        assert_eq!(output.status.code(), Some(2), "{flag}");
        assert!(stderr.contains(cause) && !out.exists(), "{flag}: {stderr}");
    }
}

#[test]
fn the_examples_show_what_they_say() {
    for (name, seeds) in [
        ("skewed-rollout", "--seeds=20"),
        ("spread-or-pack", "--seeds=2"),
    ] {
        let path = format!("{}/scenarios/{name}.yaml", env!("CARGO_MANIFEST_DIR"));
        let report = sweep("", &[&path, seeds]);
        let rate = |index: usize| report["points"][index]["passRate"].as_f64().unwrap();
        assert!(rate(0) <= 0.5 && rate(1) == 1.0, "{name}");
    }
}
