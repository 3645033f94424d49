//! Jobs and CronJobs.

use super::{cluster, pods_at, template};
use crate::support::{get, run, texts};

fn job_spec(runtime: &str, spec: &str) -> String {
    let template = template(
        "work",
        &format!("podsim/runtime: {runtime}"),
        "restartPolicy: Never",
    );
    format!("spec: {{template: {{{template}}}, {spec}}}")
}

fn job(runtime: &str, spec: &str) -> String {
    let spec = job_spec(runtime, spec);
    format!("---\n{{apiVersion: batch/v1, kind: Job, metadata: {{name: work}}, {spec}}}\n")
}

fn cron_job(runtime: &str, spec: &str) -> String {
    let job = job_spec(runtime, "");
    format!(
        "---\n{{apiVersion: batch/v1, kind: CronJob, metadata: {{name: tick}}, spec: {{jobTemplate: {{{job}}}, {spec}}}}}\n"
    )
}

/// The minute of the run for which each Job that exists was scheduled.
fn minutes_at(spec: &str, runtime: &str, time: &str) -> Vec<u64> {
    const FIRST_MINUTE: u64 = 1_735_689_600 / 60;
    let input = cluster(1, "duration: 1d") + &cron_job(runtime, spec);
    let names = texts(&get("jobs", &input, &["--at", time]), "/metadata/name");
    let minutes = names
        .iter()
        .map(|name| name["tick-".len()..].parse::<u64>().unwrap());
    minutes.map(|minute| minute - FIRST_MINUTE).collect()
}

#[test]
fn a_job_runs_its_completions_in_waves_of_its_parallelism() {
    let summary = run(
        &(cluster(1, "") + &job("20s", "completions: 5, parallelism: 2")),
        &[],
    );
    assert_eq!(summary["metrics"]["podsCreated"], 5);
    assert_eq!(summary["simulatedSeconds"].as_f64(), Some(3.0 * 30.0));
}

#[test]
fn an_indexed_job_runs_a_lost_index_again() {
    let step = "timeline: [{at: 15s, kubectl: delete pods --all}]";
    let input = cluster(1, step)
        + &job(
            "20s",
            "completions: 3, parallelism: 2, completionMode: Indexed",
        );
    let names = texts(&pods_at(&input, "1h"), "/metadata/name");
    let stems: Vec<_> = names.iter().map(|name| &name[..7]).collect();
    assert_eq!(stems, ["work-0-", "work-1-", "work-2-"]);
}

#[test]
fn a_drain_spends_a_retry_for_each_pod_and_doubles_the_pause_each_time() {
    let step = "timeline: [{at: 20s, kubectl: [drain node-0, uncordon node-0]}]";
    let input = cluster(1, step) + &job("1h", "completions: 4, parallelism: 4");
    assert_eq!(pods_at(&input, "99s").len(), 0);
    assert_eq!(pods_at(&input, "100s").len(), 4);
    assert_eq!(get("jobs", &input, &[])[0]["status"]["failed"], 4);
}

#[test]
fn a_cron_job_keeps_its_last_three_successes() {
    assert_eq!(
        minutes_at("schedule: '*/5 * * * *'", "20s", "29m"),
        [15, 20, 25]
    );
}

#[test]
fn a_cron_job_follows_its_time_zone() {
    assert_eq!(
        minutes_at("schedule: '0 12 * * *', timeZone: Asia/Tokyo", "20s", "4h"),
        [180]
    );
}

#[test]
fn forbid_starts_the_latest_missed_run_late_unless_its_deadline_has_passed() {
    let spec = "schedule: '* * * * *', concurrencyPolicy: Forbid";
    assert_eq!(minutes_at(spec, "140s", "210s"), [1, 3]);
    assert_eq!(
        minutes_at(
            &format!("{spec}, startingDeadlineSeconds: 20"),
            "140s",
            "239s"
        ),
        [1]
    );
}

#[test]
fn replace_deletes_the_running_job() {
    assert_eq!(
        minutes_at(
            "schedule: '* * * * *', concurrencyPolicy: Replace",
            "1h",
            "150s"
        ),
        [2]
    );
}

#[test]
fn a_cron_job_does_not_fire_without_a_duration() {
    let summary = run(
        &(cluster(1, "") + &cron_job("20s", "schedule: '* * * * *'")),
        &[],
    );
    assert_eq!(summary["metrics"]["podsCreated"], 0);
    assert!(
        summary["assumptions"]
            .to_string()
            .contains("CronJobs do not fire")
    );
}
