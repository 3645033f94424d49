//! Who is tried when: order, backoff, wake-ups, gates and nominations.

use super::{away_from, config, message, node, place, pod, pod_object, priority};
use crate::support::{run, scenario};

/// Pods start and stop in a second, and these steps run.
fn timeline(steps: &[String]) -> String {
    scenario(&format!(
        "timing: {{podStartup: 1s, podShutdown: 1s}}, timeline: [{}]",
        steps.join(", ")
    ))
}

fn arrives(at: &str, name: &str, cpu: &str, spec: &str) -> String {
    format!("{{at: {at}, apply: [{}]}}", pod_object(name, cpu, spec))
}

fn kubectl(at: &str, command: &str) -> String {
    format!("{{at: {at}, kubectl: '{command}'}}")
}

#[test]
fn a_higher_priority_goes_first_whatever_came_first() {
    let input = node("a", "")
        + &priority(5)
        + &pod("first", "4", "")
        + &pod("urgent", "4", "priorityClassName: p5");
    assert_eq!(place(&input, "urgent", "0s"), "a");
    assert_eq!(run(&input, &[])["metrics"]["preemptions"], 0);
}

#[test]
fn a_pod_that_is_backing_off_comes_after_an_active_one_of_lower_priority() {
    // At 21s `plain` has served its backoff, and `polite`, which failed at 20s, has not.
    let polite = "---\n{apiVersion: scheduling.k8s.io/v1, kind: PriorityClass, metadata: {name: polite}, value: 9, preemptionPolicy: Never}\n";
    let steps = [
        arrives("5s", "plain", "4", ""),
        arrives("20s", "polite", "4", "priorityClassName: polite"),
        kubectl("20s", "delete pod big"),
    ];
    let input = timeline(&steps) + polite + &node("a", "") + &pod("big", "4", "");
    assert_eq!(place(&input, "plain", "21s"), "a");
    assert_eq!(place(&input, "polite", "21s"), "Pending");
}

#[test]
fn a_small_pod_passes_a_large_one_that_came_before_it() {
    let pods = [
        ("stays", "2"),
        ("leaves", "2"),
        ("large", "3"),
        ("small", "2"),
        ("late", "2"),
    ];
    let input = timeline(&[kubectl("30s", "delete pod leaves")])
        + &node("a", "")
        + &pods.map(|(name, cpu)| pod(name, cpu, "")).concat();
    assert_eq!(
        ["large", "small", "late"].map(|name| place(&input, name, "31s")),
        ["Pending", "a", "Pending"]
    );
}

#[test]
fn room_is_free_only_once_a_terminating_pod_is_gone() {
    let input = timeline(&[kubectl("10s", "delete pod old")])
        + &node("a", "")
        + &pod("old", "4", "")
        + &pod("new", "4", "");
    assert_eq!(
        ["10s", "11s"].map(|at| place(&input, "new", at)),
        ["Pending", "a"]
    );
}

#[test]
fn a_pod_kept_out_by_anothers_anti_affinity_sleeps_until_the_five_minute_retry() {
    // It fails at 5s. More than five minutes later, the next multiple of 30s is 330s.
    let steps = [
        arrives("5s", "guest", "1", ""),
        kubectl("20s", "delete pod host"),
    ];
    let input = timeline(&steps) + &node("a", "") + &pod("host", "1", &away_from("guest", ""));
    assert_eq!(
        ["329s", "330s"].map(|at| place(&input, "guest", at)),
        ["Pending", "a"]
    );
    assert_eq!(run(&input, &[])["metrics"]["waitMaxSeconds"], 325.0);
}

#[test]
fn a_pod_kept_out_by_its_own_anti_affinity_is_woken_at_once() {
    let steps = [
        arrives("5s", "guest", "1", &away_from("host", "")),
        kubectl("20s", "delete pod host"),
    ];
    let input = timeline(&steps) + &node("a", "") + &pod("host", "1", "");
    assert_eq!(place(&input, "guest", "21s"), "a");
}

#[test]
fn a_message_stays_as_it_was_until_the_pod_is_tried_again() {
    let input = timeline(&[
        kubectl("10s", "label node a unrelated=yes"),
        arrives("20s", "other", "3", ""),
    ]) + &node("a", "")
        + &pod("fussy", "2", "nodeSelector: {disk: ssd}");
    let explanation = super::explain(&input, "fussy", &["--at", "5m"]);
    assert_eq!(explanation["atSeconds"], 0.0);
    assert_eq!(
        super::explain(&input, "fussy", &["--at", "6m"])["atSeconds"],
        330.0
    );
}

#[test]
fn a_gated_pod_is_tried_only_when_its_last_gate_goes() {
    let step = r#"{at: 10s, kubectl: "patch pod gated --type=merge -p '{\"spec\":{\"schedulingGates\":[]}}'"}"#;
    let input = timeline(&[step.to_owned()])
        + &node("a", "")
        + &pod("gated", "1", "schedulingGates: [{name: wait}]");
    assert_eq!(
        ["9s", "10s"].map(|at| place(&input, "gated", at)),
        ["Pending", "a"]
    );
}

#[test]
fn a_pod_waits_for_the_first_node() {
    let step = "{at: 1m, resize: {pool: late, count: 1}}";
    let pool = "{name: late, count: 0, allocatable: {cpu: 4, memory: 1Gi}}";
    let input = scenario(&format!(
        "timing: {{nodeStartup: 30s}}, nodePools: [{pool}], timeline: [{step}]"
    )) + &pod("early", "1", "");
    assert_eq!(
        message(&input, "early", "1m"),
        "no nodes available to schedule pods"
    );
    assert_eq!(place(&input, "early", "90s"), "late-0");
}

#[test]
fn latency_spaces_the_attempts() {
    let input = scenario("timing: {schedulingLatency: 2s}")
        + &node("a", "")
        + &pod("one", "1", "")
        + &pod("two", "1", "");
    assert_eq!(
        ["3s", "4s"].map(|at| place(&input, "two", at)),
        ["Pending", "a"]
    );
}

#[test]
fn each_pod_is_placed_by_its_own_profile_or_by_none() {
    let packing = "{schedulerName: packer, pluginConfig: [{name: NodeResourcesFit, args: {scoringStrategy: {type: MostAllocated}}}]}";
    let pods = pod("resident", "2", "nodeName: a")
        + &pod("packed", "1", "schedulerName: packer")
        + &pod("spread", "1", "")
        + &pod("lost", "1", "schedulerName: nobody");
    let input = config(&format!(
        "profiles: [{{schedulerName: default-scheduler}}, {packing}]"
    )) + &node("a", "")
        + &node("b", "")
        + &pods;
    assert_eq!(
        ["packed", "spread", "lost"].map(|name| place(&input, name, "0s")),
        ["a", "b", "Pending"]
    );
    assert!(
        run(&input, &[])["notModelled"][0]
            .as_str()
            .unwrap()
            .contains("nobody")
    );
}

/// `urgent` preempts `victim`, which takes 20s to go. One cpu is free all along.
fn preemption(later: String) -> String {
    let victim = pod("victim", "3", "").replace(
        "metadata: {",
        "metadata: {annotations: {podsim/shutdown: 20s}, ",
    );
    timeline(&[
        arrives("5s", "urgent", "4", "priorityClassName: p50"),
        later,
    ]) + &[10, 50, 90].map(priority).concat()
        + &node("a", "")
        + &victim
}

#[test]
fn room_kept_for_a_nominated_pod_is_closed_to_lower_priorities_only() {
    let lower = preemption(arrives("10s", "small", "1", "priorityClassName: p10"));
    assert_eq!(place(&lower, "small", "24s"), "Pending");
    assert_eq!(
        ["24s", "25s"].map(|at| place(&lower, "urgent", at)),
        ["Pending", "a"]
    );
    let higher = preemption(arrives("10s", "small", "1", "priorityClassName: p90"));
    assert_eq!(place(&higher, "small", "10s"), "a");
}

#[test]
fn a_pod_does_not_preempt_again_while_its_victims_shut_down() {
    let input = preemption(kubectl("10s", "taint node a woken=yes:PreferNoSchedule"));
    assert_eq!(
        message(&input, "urgent", "10s"),
        "0/1 nodes are available: 1 Insufficient cpu. no new claims to deallocate, preemption: not eligible due to a terminating pod on the nominated node."
    );
}

#[test]
fn a_higher_priority_takes_over_the_room_that_a_lower_one_made() {
    let input = preemption(arrives("10s", "vital", "4", "priorityClassName: p90"));
    assert_eq!(
        ["vital", "urgent"].map(|name| place(&input, name, "25s")),
        ["a", "Pending"]
    );
    assert_eq!(run(&input, &[])["metrics"]["preemptions"], 1);
}
