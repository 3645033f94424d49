//! The HorizontalPodAutoscaler. Pods request 1 cpu, and unless a test says so the target is 50%.

use super::{Played, deployment, play, pool, scenario};

const HALF_CPU: &str = "metrics: [{type: Resource, resource: {name: cpu, target: {type: Utilization, averageUtilization: 50}}}]";

fn autoscaler(fields: &str) -> String {
    format!(
        "{{apiVersion: autoscaling/v2, kind: HorizontalPodAutoscaler, metadata: {{name: web}},
          spec: {{scaleTargetRef: {{kind: Deployment, name: web}}, maxReplicas: 100, {fields}}}}}"
    )
}

fn loaded(nodes: u32, points: &str, fields: &str) -> String {
    let pool = pool("p", &format!("count: {nodes}"));
    scenario(&format!(
        "nodePools: [{pool}], load: [{{workload: web, cpu: [{points}]}}], {fields}"
    ))
}

fn under_level_load(replicas: u32, cpu: &str, fields: &str) -> Played {
    let scenario = loaded(30, &format!("{{at: 0s, value: {cpu}}}"), "");
    play(&[
        scenario,
        deployment("web", replicas, "cpu: 1", ""),
        autoscaler(fields),
    ])
}

fn with_behavior(replicas: u32, cpu: &str, behavior: &str) -> Vec<(u32, u32)> {
    sizes(&under_level_load(
        replicas,
        cpu,
        &format!("{HALF_CPU}, behavior: {behavior}"),
    ))
}

/// The second and the new size of each rescale.
fn sizes(played: &Played) -> Vec<(u32, u32)> {
    let size = |message: &str| {
        message["New size: ".len()..]
            .split(';')
            .next()?
            .parse()
            .ok()
    };
    let events = played.events("SuccessfulRescale");
    events
        .iter()
        .map(|event| (event.0, size(event.2).unwrap()))
        .collect()
}

#[test]
fn replicas_are_the_usage_ratio_times_the_pods_rounded_up() {
    // 1.6 of 2 cpus is 80%, a ratio of 1.6, and ceil(1.6 x 2) = 4.
    let played = under_level_load(2, "1600m", HALF_CPU);
    let message =
        "New size: 4; reason: cpu resource utilization (percentage of request) above target";
    assert_eq!(played.events("SuccessfulRescale"), [(15, "web", message)]);
    assert_eq!(played.summary.simulated_seconds, 19.0);
}

#[test]
fn a_ratio_within_a_tenth_of_one_changes_nothing() {
    // 55.9% rounds down to 55%, a ratio of 1.1. 56% is 1.12, and ceil(11.2) = 12.
    assert_eq!(sizes(&under_level_load(10, "5590m", HALF_CPU)), []);
    assert_eq!(sizes(&under_level_load(10, "5600m", HALF_CPU)), [(15, 12)]);
    assert_eq!(sizes(&under_level_load(10, "4500m", HALF_CPU)), []);
}

#[test]
fn the_default_target_is_80_per_cent_and_an_average_value_needs_no_percentage() {
    // 3 of 2 cpus: ceil(150 / 80 x 2) = 4. At 1.2 cpus a pod: ceil(1500 / 1200 x 2) = 3.
    assert_eq!(sizes(&under_level_load(2, "3", "")), [(15, 4)]);
    let average = "metrics: [{type: Resource, resource: {name: cpu, target: {type: AverageValue, averageValue: 1200m}}}]";
    assert_eq!(sizes(&under_level_load(2, "3", average)), [(15, 3)]);
}

#[test]
fn without_behavior_a_step_reaches_twice_the_replicas_or_four() {
    let steps = [(15, 4), (30, 8), (45, 16), (60, 32), (75, 40)];
    assert_eq!(sizes(&under_level_load(1, "20", HALF_CPU)), steps);
}

#[test]
fn with_behavior_a_step_adds_four_pods_or_as_many_again() {
    let behavior = "{scaleDown: {stabilizationWindowSeconds: 60}}";
    assert_eq!(
        with_behavior(1, "20", behavior),
        [(15, 5), (30, 10), (45, 20), (60, 40)]
    );
}

#[test]
fn a_new_autoscaler_cannot_shrink_for_five_minutes() {
    // Its first sync, at 15 s, records the present 10. Then 10% of 50% leaves 2.
    assert_eq!(sizes(&under_level_load(10, "1", HALF_CPU)), [(315, 2)]);
}

#[test]
fn syncs_that_were_slept_through_still_count_towards_stabilisation() {
    // The last sync to recommend 10 is at 3600 s, and leaves the window 300 s later.
    let scenario = loaded(3, "{at: 3601s, value: 5}, {at: 3602s, value: 1}", "");
    let played = play(&[
        scenario,
        deployment("web", 10, "cpu: 1", ""),
        autoscaler(HALF_CPU),
    ]);
    assert_eq!(sizes(&played), [(3900, 2)]);
}

#[test]
fn a_window_for_scaling_up_waits_until_all_its_recommendations_are_higher() {
    assert_eq!(
        with_behavior(2, "2", "{scaleUp: {stabilizationWindowSeconds: 60}}"),
        [(75, 4)]
    );
}

#[test]
fn select_policy_takes_the_larger_step_the_smaller_or_none() {
    let steps = |select: &str| {
        let policies = "[{type: Pods, value: 4, periodSeconds: 60}, {type: Percent, value: 10, periodSeconds: 60}]";
        let rules =
            format!("stabilizationWindowSeconds: 0, policies: {policies}, selectPolicy: {select}");
        with_behavior(80, "1", &format!("{{scaleDown: {{{rules}}}}}"))
    };
    // A tenth off, rounded down: 72, 64.8, 57.6. Four pods off: 76, 72, 68.
    assert_eq!(steps("Max")[..3], [(15, 72), (75, 64), (135, 57)]);
    assert_eq!(steps("Min")[..3], [(15, 76), (75, 72), (135, 68)]);
    assert_eq!(steps("Disabled"), []);
}

#[test]
fn pending_pods_count_as_idle_when_scaling_up() {
    // 4 of 8 fit. 3 cpus on them is 75%, but over all 8 it is 37%: the direction flips, so hold.
    let scenario = loaded(1, "{at: 0s, value: 3}", "");
    let played = play(&[
        scenario,
        deployment("web", 8, "cpu: 1", ""),
        autoscaler(HALF_CPU),
    ]);
    assert_eq!(sizes(&played), []);
}

#[test]
fn pods_on_a_silent_node_count_as_busy_when_scaling_down() {
    // Two pods use 0.2 cpus and the two without samples count as 1 each: 55% of 4, so hold.
    let points = "{at: 120s, value: 2}, {at: 121s, value: 200m}";
    let eager = autoscaler(&format!(
        "{HALF_CPU}, behavior: {{scaleDown: {{stabilizationWindowSeconds: 0}}}}"
    ));
    let rescales = |fields| {
        sizes(&play(&[
            loaded(2, points, fields),
            deployment("web", 4, "cpu: 1", ""),
            eager.clone(),
        ]))
    };
    assert_eq!(
        rescales("duration: 5m, timeline: [{at: 20s, kubectl: fail p-0}]"),
        []
    );
    assert_eq!(rescales("duration: 5m"), [(135, 1)]);
}

#[test]
fn without_load_it_only_keeps_to_its_bounds_and_zero_replicas_switch_it_off() {
    let rescales = |replicas| {
        let scenario = scenario(&format!("nodePools: [{}]", pool("p", "count: 3")));
        sizes(&play(&[
            scenario,
            deployment("web", replicas, "cpu: 10m", ""),
            autoscaler("minReplicas: 3"),
        ]))
    };
    assert_eq!(rescales(1), [(15, 3)]);
    assert_eq!(rescales(120), [(15, 100)]);
    assert_eq!(rescales(7), []);
    assert_eq!(rescales(0), []);
}

#[test]
fn a_container_without_a_cpu_request_stops_it_and_the_user_is_told() {
    let scenario = loaded(3, "{at: 0s, value: 9}", "");
    let played = play(&[
        scenario,
        deployment("web", 2, "memory: 1Gi", ""),
        autoscaler(HALF_CPU),
    ]);
    assert_eq!(sizes(&played), []);
    assert!(played.assumes("a container has no cpu request"));
}

#[test]
fn other_metrics_are_named_and_move_nothing() {
    let memory = HALF_CPU.replace("name: cpu", "name: memory");
    let played = under_level_load(2, "9", &memory);
    assert_eq!(sizes(&played), []);
    assert!(played.leaves_out("default/web: its memory metric"));
}

#[test]
fn overload_is_the_time_that_load_exceeds_the_ready_pods_requests() {
    // Load climbs to 8 and falls back every 2 hours, so it is above 4 cpus for half of the 6 hours,
    // and above nothing for the 4 s in which the pods start.
    let load = "load: [{workload: web, period: 2h, cpu: [{at: 0h, value: 0}, {at: 1h, value: 8}]}]";
    let scenario = scenario(&format!(
        "duration: 6h, nodePools: [{}], {load}",
        pool("p", "count: 1")
    ));
    let played = play(&[scenario, deployment("web", 4, "cpu: 1", "")]);
    assert_eq!(
        played.summary.workloads["default/web"].seconds_overloaded,
        10_804.0
    );
}

#[test]
fn without_a_duration_a_periodic_load_is_followed_once() {
    let load = "load: [{workload: web, period: 2h, cpu: [{at: 0h, value: 1}, {at: 1h, value: 8}]}]";
    let scenario = scenario(&format!("nodePools: [{}], {load}", pool("p", "count: 9")));
    let played = play(&[
        scenario,
        deployment("web", 2, "cpu: 1", ""),
        autoscaler(HALF_CPU),
    ]);
    // The last sync to want 3 is at 7170 s: 1058m on 4 pods is 26%, and ceil(2.08) = 3. Add 300 s.
    assert_eq!(sizes(&played).last(), Some(&(7470, 2)));
    assert!(played.assumes("stays level after one period"));
}
