//! The files that `run` writes, and what it prints.

use std::fs;

use tempfile::TempDir;

use crate::support::{deployment, podsim, run, scenario};
use crate::written::{Row, Written, time};

const DRAIN: [&str; 4] = ["--nodes", "3", "--do", "drain node-0"];

fn column<'a>(rows: impl IntoIterator<Item = &'a Row>, name: &str) -> Vec<&'a str> {
    rows.into_iter().map(|row| &*row[name]).collect()
}

#[test]
fn one_seed_gives_the_same_bytes_on_any_number_of_threads() {
    let files =
        |more: &[&str]| Written::by(&deployment("web", 7, ""), &[&DRAIN, more].concat()).files();
    let on_one = files(&["--threads", "1"]);
    assert!(on_one == files(&["--threads", "2"]));
    assert!(on_one["pods.csv"] != files(&["--seed", "2"])["pods.csv"]);
    assert!(on_one["pods-per-node.png"].starts_with(b"\x89PNG"));
    assert!(on_one.keys().all(|name| !name.ends_with(".part")));
}

#[test]
fn keeping_the_history_changes_no_figure() {
    let input = deployment("web", 10, "");
    assert_eq!(Written::by(&input, &DRAIN).summary(), run(&input, &DRAIN));
}

#[test]
fn the_csv_files_tell_each_pods_life() {
    // The node holds one pod, and the drain at 30s leaves its replacement nowhere to go.
    let spec =
        "timing: {podStartup: 1.5s, podShutdown: 2s}, timeline: [{at: 30s, kubectl: drain node-0}]";
    let written = Written::by(
        &(scenario(spec) + &deployment("web", 1, "")),
        &["--nodes", "1"],
    );
    let pods = written.rows("pods.csv");
    let lives = [
        "workload",
        "node",
        "zone",
        "created",
        "scheduled",
        "ready",
        "ended",
        "state",
        "cpu",
    ];
    let life = |pod: &Row| lives.map(|name| &*pod[name]).join(",");
    let zone = &written.rows("nodes.csv")[0]["zone"];
    assert_eq!(
        life(&pods[0]),
        format!("default/web,node-0,{zone},0,0,1.5,32,Evicted,1")
    );
    assert_eq!(life(&pods[1]), "default/web,,,30,,,,Pending,1");
    assert_eq!(
        column(&written.rows("nodes.csv"), "status"),
        ["Ready,SchedulingDisabled"]
    );

    let events = written.rows("events.csv");
    assert!(events.is_sorted_by_key(|event| time(event, "time")));
    let about = |reason: &str| {
        column(
            events.iter().filter(|event| event["reason"] == reason),
            "name",
        )
    };
    assert_eq!(about("Scheduled"), [&pods[0]["name"]]);
    assert_eq!(about("FailedScheduling"), [&pods[1]["name"]]);

    let series = written.rows("timeseries.csv");
    assert_eq!(column(&series, "time"), ["0", "1.5", "30", "32"]);
    assert_eq!(column(&series, "pending"), ["0", "0", "1", "1"]);
    assert_eq!(column(&series, "bound"), ["1", "1", "1", "0"]);
}

#[test]
fn hostile_names_stay_text() {
    // A dump is adopted as it stands, so its names are never validated.
    const NAME: &str = r#"=1+1</script><script>alert("x")</script>\e[31m"#;
    let quoted = format!("\"{}\"", NAME.replace('"', "\\\""));
    let input = format!(
        "{{apiVersion: podsim/v1, kind: Scenario, metadata: {{name: {quoted}}}, spec: {{}}}}
---
{{apiVersion: v1, kind: Node, metadata: {{name: {quoted}, uid: a, labels: {{topology.kubernetes.io/zone: {quoted}}}}},
  status: {{allocatable: {{cpu: 1, memory: 1Gi, pods: 9}}}}}}
---
{{apiVersion: v1, kind: Pod, spec: {{nodeName: {quoted}, containers: [{{name: a, image: a}}]}},
  metadata: {{name: {quoted}, uid: b, ownerReferences: [{{kind: Odd, name: {quoted}, uid: c, controller: true}}]}}}}"
    );
    let written = Written::by(&input, &[]);
    assert!(written.stdout.contains("alert") && !written.stdout.contains('\u{1b}'));
    for name in ["report.html", "charts/pods-per-node.svg", "charts/skew.svg"] {
        let text = written.text(name);
        assert!(
            text.contains("alert") && !text.contains("<script>alert"),
            "{name}"
        );
    }
    assert!(!written.text("charts/pods-per-node.svg").contains('\u{1b}'));
    let pod = &written.rows("pods.csv")[0];
    let defused = format!("'{}", NAME.replace("\\e", "\u{1b}"));
    assert_eq!([&pod["name"], &pod["node"], &pod["zone"]], [&defused; 3]);
}

#[test]
fn a_scenarios_name_cannot_lead_out_of_the_output_folder() {
    let folder = TempDir::new().unwrap();
    let mut command = assert_cmd::Command::new(env!("CARGO_BIN_EXE_podsim"));
    let input = scenario("").replace("name: test", "name: ../../up");
    command
        .current_dir(&folder)
        .args(["run", "-", "--nodes", "1"]);
    command.write_stdin(input).assert().success();
    assert!(folder.path().join("output/up/report.html").is_file());
}

#[test]
fn a_run_does_not_write_over_its_own_trace() {
    let (folder, trace) = (TempDir::new().unwrap(), "arrival,lifetime,cpu\n0,5,1\n");
    let (path, out) = (
        folder.path().join("replay.yaml"),
        folder.path().to_str().unwrap(),
    );
    fs::write(folder.path().join("pods.csv"), trace).unwrap();
    fs::write(&path, scenario("traces: [{name: jobs, file: pods.csv}]")).unwrap();
    let output = podsim(
        &["run", path.to_str().unwrap(), "--nodes", "1", "--out", out],
        "",
    );
    assert_eq!(output.status.code(), Some(2));
    assert_eq!(
        fs::read_to_string(folder.path().join("pods.csv")).unwrap(),
        trace
    );
    assert_eq!(fs::read_dir(&folder).unwrap().count(), 2);
}

#[test]
fn the_verdict_fits_a_screen_and_says_what_is_pending_and_why() {
    let input: String = (0..40)
        .map(|index| deployment(&format!("app-{index}"), 10, ""))
        .collect();
    let arguments = [
        "run",
        "-",
        "--summary-only",
        "--nodes",
        "60",
        "--expect",
        "pendingFinal<=0",
    ];
    let output = podsim(&arguments, &input);
    let verdict = String::from_utf8(output.stdout).unwrap();
    assert_eq!(output.status.code(), Some(1));
    assert!(verdict.lines().count() <= 24, "{verdict}");
    for part in [
        "160 of 400 pods are Pending",
        "60 Insufficient cpu",
        "podsim explain",
        "podsim sweep",
    ] {
        assert!(verdict.contains(part), "{part} is not in:\n{verdict}");
    }
}

#[test]
fn sweeps_plans_and_drills_write_their_charts_and_a_report() {
    let cases: [(&[&str], &str, &str); 3] = [
        (
            &[
                "sweep",
                "--seeds",
                "3",
                "--vary",
                "nodes=1,2",
                "--expect",
                "pendingFinal<=0",
            ],
            "pass-rate",
            "The pass rate goes from 0% at nodes=1 to 100% at nodes=2",
        ),
        (
            &["plan", "--seeds", "3", "--search", "nodes=1..4"],
            "pass-rate-and-cost",
            "nodes=2 is the cheapest",
        ),
        (
            &["drill", "--nodes", "2", "--only", "node"],
            "workloads-by-kind-of-drill",
            "2 of 2 drills broke something",
        ),
    ];
    for (arguments, chart, finding) in cases {
        let folder = TempDir::new().unwrap();
        let out = ["-", "--out", folder.path().to_str().unwrap()];
        podsim(&[arguments, &out].concat(), &deployment("web", 6, ""));
        for name in [&format!("charts/{chart}.svg"), "report.html"] {
            let text = fs::read_to_string(folder.path().join(name)).unwrap();
            assert!(text.contains(finding), "{name} does not say: {finding}");
        }
    }
}
