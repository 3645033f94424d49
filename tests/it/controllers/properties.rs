//! What must hold whatever happens: random workloads under random timelines.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;

use serde_json::Value;

use super::{template, workload};
use crate::draw::Draw;
use crate::support::{budget, get, json, run, scenario, texts};

const CASES: u64 = 15;
const NODES: usize = 6;

type Row = BTreeMap<String, String>;

/// Roomy nodes, default timings, and steps from the tenth minute on, when all has started.
fn with_steps(draw: &mut Draw, seed: u64, mut step: impl FnMut(&mut Draw) -> String) -> String {
    let steps = (0..12).map(|index| {
        let at = 600 + 20 * index + draw.below(20);
        format!("{{at: {at}s, mayFail: true, {}}}", step(draw))
    });
    let steps = steps.collect::<Vec<_>>().join(", ");
    let pool = format!(
        "{{name: node, count: {NODES}, zones: [a, b], allocatable: {{cpu: 64, memory: 1Gi}}}}"
    );
    scenario(&format!(
        "seed: {seed}, nodePools: [{pool}], timeline: [{steps}]"
    ))
}

fn web(kind: &str, spec: &str) -> String {
    workload(kind, "web", spec, &template("web", "", ""))
}

/// A run's summary, and the rows of one of its CSV files.
fn run_with_rows(input: &str, file: &str) -> (Value, Vec<Row>) {
    let folder = tempfile::tempdir().unwrap();
    let summary = json(&["run"], input, &["--out", folder.path().to_str().unwrap()]);
    let bytes = fs::read(folder.path().join(file)).unwrap();
    let rows = csv::Reader::from_reader(&bytes[..])
        .into_deserialize()
        .map(Result::unwrap);
    (summary, rows.collect())
}

fn figure(summary: &Value, name: &str) -> usize {
    summary["workloads"]["default/web"][name].as_u64().unwrap() as usize
}

#[test]
fn evictions_never_overspend_a_budget() {
    let mut evictions = 0;
    for seed in 0..CASES {
        let mut draw = Draw::new(seed);
        let (replicas, spare) = (4 + draw.below(10), 1 + draw.below(3));
        let rule = draw.pick(&[
            format!("maxUnavailable: {spare}"),
            format!("minAvailable: {}", replicas - spare),
        ]);
        let input = with_steps(&mut draw, seed, |draw| {
            let node = draw.below(NODES);
            format!("kubectl: [drain node-{node} --timeout=3m, uncordon node-{node}]")
        });
        let set = web(
            draw.pick(&["Deployment", "StatefulSet"]),
            &format!("replicas: {replicas}"),
        );
        let summary = run(&(input + &set + &budget("web", &rule)), &[]);
        assert!(
            figure(&summary, "readyMin") >= replicas - spare,
            "seed {seed}"
        );
        evictions += summary["metrics"]["evictions"].as_u64().unwrap();
    }
    assert!(
        evictions > 10 * CASES,
        "only {evictions} evictions were tried"
    );
}

/// The most pods that ReplicaSets had at one time, not counting those that they had deleted.
fn peak_of_pods(events: &[Row]) -> i32 {
    let (mut pods, mut peak) = (0, 0);
    for instant in events.chunk_by(|left, right| left["time"] == right["time"]) {
        for event in instant {
            pods += i32::from(event["reason"] == "SuccessfulCreate");
            pods -= i32::from(event["reason"] == "SuccessfulDelete");
        }
        peak = peak.max(pods);
    }
    peak
}

#[test]
fn overlapping_rollouts_stay_within_max_surge_and_max_unavailable() {
    for seed in 0..CASES {
        let mut draw = Draw::new(seed);
        let (replicas, surge) = (4 + draw.below(20), draw.below(4));
        let unavailable = draw.below(3) + usize::from(surge == 0);
        let input = with_steps(&mut draw, seed, |draw| {
            let image = format!("set image deploy/web app=app:{}", draw.below(3));
            let verbs = [
                "rollout restart deploy/web",
                "rollout undo deploy/web",
                &image,
            ];
            format!("kubectl: '{}'", draw.pick(&verbs))
        });
        let spec = format!(
            "replicas: {replicas}, minReadySeconds: {}, \
             strategy: {{rollingUpdate: {{maxSurge: {surge}, maxUnavailable: {unavailable}}}}}",
            draw.pick(&[0, 5])
        );
        let (summary, events) = run_with_rows(&(input + &web("Deployment", &spec)), "events.csv");
        let (most, fewest) = (peak_of_pods(&events) as usize, figure(&summary, "readyMin"));
        assert!(most <= replicas + surge, "seed {seed}");
        assert!(fewest >= replicas - unavailable, "seed {seed}");
        assert!(most > fewest, "seed {seed} rolled nothing out");
        assert_eq!(figure(&summary, "readyFinal"), replicas, "seed {seed}");
    }
}

fn any_trouble(draw: &mut Draw) -> String {
    let node = draw.below(NODES);
    let kind = draw.pick(&["deploy/web", "sts/db", "ds/agent"]);
    match draw.below(7) {
        0 => format!("kubectl: [drain node-{node} --ignore-daemonsets, uncordon node-{node}]"),
        1 => format!(
            "nodes: {{pick: 1}}, fail: {{for: {}s}}",
            10 + draw.below(600)
        ),
        2 => {
            format!("kubectl: ['taint node node-{node} k:NoExecute', 'taint node node-{node} k-']")
        }
        3 => format!("kubectl: 'delete pods --field-selector spec.nodeName=node-{node}'"),
        4 => format!(
            "kubectl: scale deploy/web sts/db --replicas={}",
            draw.below(12)
        ),
        5 => format!("kubectl: delete node node-{}", node % 2),
        _ => format!("kubectl: rollout restart {kind}"),
    }
}

#[test]
fn no_pod_is_lost_or_counted_twice() {
    for seed in 0..CASES {
        let mut draw = Draw::new(seed);
        let policy = draw.pick(&["OrderedReady", "Parallel"]);
        let rolling = draw.pick(&["maxUnavailable: 2", "maxUnavailable: 0, maxSurge: 2"]);
        let input = with_steps(&mut draw, seed, any_trouble)
            + &web("Deployment", "replicas: 7")
            + &workload(
                "StatefulSet",
                "db",
                &format!("replicas: 4, podManagementPolicy: {policy}"),
                &template("db", "", ""),
            )
            + &workload(
                "DaemonSet",
                "agent",
                &format!("updateStrategy: {{rollingUpdate: {{{rolling}}}}}"),
                &template("agent", "", ""),
            );
        let (summary, rows) = run_with_rows(&input, "pods.csv");
        assert_eq!(summary["metrics"]["podsCreated"], rows.len(), "seed {seed}");

        let mut alive: Vec<_> = rows
            .iter()
            .filter(|row| row["ended"].is_empty())
            .map(|row| row["name"].clone())
            .collect();
        alive.sort();
        assert_eq!(
            alive,
            texts(&get("pods", &input, &[]), "/metadata/name"),
            "seed {seed}"
        );
        assert_eq!(
            BTreeSet::from_iter(&alive).len(),
            alive.len(),
            "seed {seed}"
        );

        let mut desired = 0;
        for figures in summary["workloads"].as_object().unwrap().values() {
            assert_eq!(figures["readyFinal"], figures["desired"], "seed {seed}");
            desired += figures["desired"].as_u64().unwrap() as usize;
        }
        assert_eq!(alive.len(), desired, "seed {seed}");
    }
}
