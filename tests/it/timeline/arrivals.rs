//! Arrivals and traces.

use serde_json::{Value, json};

use super::{cluster, metric, names};
use crate::support::{get, run, texts};

fn arrivals(fields: &str) -> String {
    cluster(3, &format!("arrivals: [{{name: jobs, {fields}}}]"))
}

fn created(fields: &str) -> f64 {
    metric(&run(&arrivals(fields), &[]), "podsCreated")
}

fn requests(pods: &[Value], resource: &str) -> Vec<String> {
    let pointer = format!("/spec/containers/0/resources/requests/{resource}");
    texts(pods, &pointer)
}

#[test]
fn without_a_rate_all_pods_arrive_at_from() {
    let input = arrivals("count: 3, from: 1m");
    assert!(names("pods", &input, &["--at", "59s"]).is_empty());
    let pods = get("pods", &input, &["--at", "1m"]);
    assert_eq!(
        texts(&pods, "/metadata/name"),
        ["jobs-0", "jobs-1", "jobs-2"]
    );
    assert_eq!(texts(&pods, "/metadata/labels/app"), ["jobs"; 3]);
}

#[test]
fn every_brings_a_batch_from_from_to_until() {
    // At 10, 20 and 30 seconds.
    assert_eq!(created("every: 10s, from: 10s, until: 35s, batch: 2"), 6.0);
}

#[test]
fn count_cuts_the_last_batch_short() {
    assert_eq!(created("every: 10s, batch: 4, count: 10"), 10.0);
}

#[test]
fn a_lifetime_runs_from_ready() {
    let summary = run(&arrivals("count: 2, lifetime: 1m"), &[]);
    assert_eq!(metric(&summary, "podsCompleted"), 2.0);
    assert_eq!(summary["simulatedSeconds"], 70.0);
}

#[test]
fn poisson_arrivals_keep_their_mean() {
    // 10,000 are expected, with a standard deviation of 100.
    let count = created("rate: 5/s, until: 2000s, lifetime: 1s");
    assert!((count - 10_000.0).abs() < 400.0, "{count}");
}

#[test]
fn each_rate_holds_until_the_next() {
    let rates = "[{at: 100s, rate: 10/s}, {at: 200s, rate: 0/s}, {at: 300s, rate: 4/s}, {at: 400s, rate: 0/s}]";
    let input = arrivals(&format!("rate: {rates}, lifetime: 1s"));
    let by = |end| metric(&run(&input, &["--duration", end]), "podsCreated");
    assert_eq!(by("100s"), 0.0);
    assert!((by("200s") - 1000.0).abs() < 130.0);
    assert_eq!(by("300s"), by("200s"));
    assert!((by("1h") - by("300s") - 400.0).abs() < 80.0);
}

#[test]
fn each_pod_draws_its_own_requests_and_the_scheduler_counts_them() {
    let input = arrivals("count: 40, requests: {cpu: {choice: [1, 9]}, memory: 1Mi}");
    let pods = get("pods", &input, &[]);
    let cpu = requests(&pods, "cpu");
    let too_large = cpu.iter().filter(|amount| *amount == "9").count();
    assert!((8..=32).contains(&too_large), "{cpu:?}");
    assert_eq!(requests(&pods, "memory"), ["1Mi"; 40]);
    let without_room = (40 - too_large).saturating_sub(24);
    let pending = metric(&run(&input, &[]), "pendingFinal");
    assert_eq!(pending as usize, too_large + without_room);
}

#[test]
fn nodes_and_steps_change_no_arrival() {
    let stream = "arrivals: [{name: jobs, rate: 1/s, count: 20, requests: {cpu: {uniform: {min: 1m, max: 900m}}}}]";
    let drawn = |input: &str, seed| {
        let pods = get("pods", input, &["--seed", seed]);
        let times = texts(&pods, "/metadata/creationTimestamp");
        (times, requests(&pods, "cpu"))
    };
    let step = "timeline: [{at: 5s, nodes: {pick: 1}, kubectl: 'cordon $(node)'}]";
    let other = cluster(5, &format!("{stream}, {step}"));
    assert_eq!(drawn(&cluster(3, stream), "1"), drawn(&other, "1"));
    assert_ne!(drawn(&other, "1"), drawn(&other, "2"));
}

#[test]
fn an_evicted_pod_starts_over_unless_it_is_dropped() {
    let drained = |policy: &str| {
        let stream = format!("{{name: jobs, count: 1, lifetime: 100s, onEviction: {policy}}}");
        let step = "{at: 50s, kubectl: [drain node-0, uncordon node-0]}";
        let spec = format!("arrivals: [{stream}], timeline: [{step}]");
        run(&cluster(1, &spec), &[])
    };
    // Gone at 52 s, when the node opens again; Ready at 62 s; done at 162 s.
    let restarted = drained("restart");
    assert_eq!(restarted["simulatedSeconds"], 162.0);
    assert_eq!(metric(&restarted, "podsCompleted"), 1.0);
    assert_eq!(metric(&drained("drop"), "podsCreated"), 1.0);
}

#[test]
fn a_pod_on_a_lost_node_starts_over_and_a_deleted_one_does_not() {
    let after = |line| metric(&run(&arrivals("count: 3"), &["--do", line]), "podsCreated");
    assert_eq!(after("delete pod jobs-0"), 3.0);
    assert_eq!(after("delete nodes --all"), 6.0);
}

#[test]
fn a_template_gives_namespace_labels_and_rules() {
    let template = "{metadata: {namespace: batch, labels: {team: a}}, spec: {nodeSelector: {topology.kubernetes.io/zone: b}}}";
    let input = arrivals(&format!("count: 2, template: {template}"));
    let pods = get("pods", &input, &["-n", "batch", "-l", "team=a,app=jobs"]);
    assert_eq!(texts(&pods, "/spec/nodeName"), ["node-1"; 2]);
}

#[test]
fn a_limit_range_judges_each_pod_by_its_own_size() {
    let range = "---\n{apiVersion: v1, kind: LimitRange, metadata: {name: small}, spec: {limits: [{type: Container, min: {cpu: 100m}, max: {cpu: 1}}]}}";
    let input = arrivals("count: 30, requests: {cpu: {choice: [200m, 2]}}") + range;
    let cpu = requests(&get("pods", &input, &[]), "cpu");
    assert!(!cpu.is_empty() && cpu.iter().all(|amount| amount == "200m"));
    let assumptions = run(&input, &[])["assumptions"].to_string();
    assert!(assumptions.contains("Pods of jobs that the API server refuses"));
}

#[test]
fn a_trace_makes_a_pod_for_each_row_in_any_order() {
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("jobs.csv");
    let rows = "id,arrival,lifetime,cpu,team\nlate,60,5,500m,b\nearly,0,100,2,a\n";
    std::fs::write(&file, rows).unwrap();
    let columns = "{name: id, labels.team: team}";
    let trace = format!("{{name: old, file: {}, columns: {columns}}}", json!(file));
    let input = cluster(1, &format!("traces: [{trace}]"));
    assert_eq!(names("pods", &input, &["--at", "59s"]), ["early"]);
    let pods = get("pods", &input, &["--at", "60s"]);
    assert_eq!(requests(&pods, "cpu"), ["2", "500m"]);
    assert_eq!(texts(&pods, "/metadata/labels/team"), ["a", "b"]);
    assert_eq!(run(&input, &[])["simulatedSeconds"], 110.0);
}
