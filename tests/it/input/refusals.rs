//! Bad input is named with its file, line and cause.

use super::{assert_has, folder, path_in, pod, problems};
use crate::support::{budget, deployment, podsim, scenario};

#[test]
fn every_problem_is_reported_in_one_go_with_its_line() {
    let input = "kind: Scenario\nspec:\n  durration: 5m\n  seed: x\n---\nkind: Pod\nmetadata: {name: a}\nspec:\n  containers:\n  - resources:\n      requests:\n        memory: 1GB\n";
    let expected = [
        "input:3:3",
        "did you mean `duration`?",
        "input:4:3",
        "input:12:9",
        "memory: 1GB",
        "not a quantity",
    ];
    assert_has(&problems(input), &expected);
}

#[test]
fn json_has_lines_too() {
    assert_has(
        &problems(
            "{\"kind\": \"Node\",\n\"metadata\": {\"name\": \"a\"},\n\"spec\": {\n\"unschedulable\": 7}}",
        ),
        &["input:4", "true or false"],
    );
    assert_has(
        &problems("{\"kind\": \"List\",\n\"items\": [{\"kind\":"),
        &["input:2", "cut off"],
    );
}

#[test]
fn scheduling_fields_get_the_api_servers_checks() {
    let preferred = "affinity: {nodeAffinity: {preferredDuringSchedulingIgnoredDuringExecution:";
    let spread =
        "topologySpreadConstraints: [{topologyKey: zone, whenUnsatisfiable: ScheduleAnyway,";
    let cases = [
        (
            pod("a", "tolerations: [{key: a, effect: NoSchedul}]"),
            "did you mean `NoSchedule`?",
        ),
        (
            pod("a", "tolerations: [{key: a, operator: Exists, value: b}]"),
            "must be empty",
        ),
        (
            pod("a", &format!("{preferred} [{{weight: 101}}]}}}}")),
            "range 1-100",
        ),
        (
            pod(
                "a",
                &format!(
                    "{preferred} [{{weight: 1, preference: {{matchExpressions: [{{key: a, operator: In}}]}}}}]}}}}"
                ),
            ),
            "at least one value",
        ),
        (
            pod("a", &format!("{spread} maxSkew: 0}}]")),
            "greater than zero",
        ),
        (
            pod("a", &format!("{spread} maxSkew: 1, minDomains: 2}}]")),
            "DoNotSchedule",
        ),
        (
            pod("a", "resources: {requests: {cpu: 2}, limits: {cpu: 1}}"),
            "less than or equal",
        ),
        (
            pod("a", "resources: {requests: {memroy: 2}}"),
            "did you mean `memory`?",
        ),
        (
            pod("a, annotations: {podsim/startup: soon}", ""),
            "not a duration",
        ),
        (pod("Web_1", ""), "not a valid name"),
        (
            deployment("web", 1, "").replace("{labels: {app: web}}", "{labels: {app: db}}"),
            "does not match template",
        ),
        (
            budget("web", "minAvailable: 1, maxUnavailable: 1"),
            "cannot be both set",
        ),
        (pod("a", "").replace("Pod", "pod"), "did you mean `Pod`?"),
    ];
    for (input, cause) in cases {
        assert_has(&problems(&input), &[cause]);
    }
}

#[test]
fn a_scheduler_configuration_gets_kube_schedulers_checks() {
    let fit = |strategy| {
        format!(
            "profiles: [{{pluginConfig: [{{name: NodeResourcesFit, args: {{scoringStrategy: {strategy}}}}}]}}]"
        )
    };
    let cases = [
        ("profile: []".to_owned(), "did you mean `profiles`?"),
        (
            "profiles: [{schedulerName: a}, {schedulerName: a}]".to_owned(),
            "same name",
        ),
        (
            "profiles: [{plugins: {scores: {}}}]".to_owned(),
            "did you mean `score`?",
        ),
        (fit("{resources: []}"), "`type` is missing"),
        (
            fit("{type: RequestedToCapacityRatio}"),
            "at least one point",
        ),
        (
            fit("{type: MostAllocated, resources: [{name: cpu, weight: 101}]}"),
            "at most 100",
        ),
    ];
    for (fields, cause) in cases {
        assert_has(
            &problems(&format!("kind: KubeSchedulerConfiguration\n{fields}")),
            &[cause],
        );
    }
}

#[test]
fn a_scenario_that_makes_no_sense_is_refused() {
    let cases = [
        (
            "nodePools: [{name: a, allocatable: {cpu: 1}}]",
            "needs a `count`",
        ),
        (
            "arrivals: [{name: a, count: 1}, {name: a, count: 1}]",
            "used twice",
        ),
        ("arrivals: [{name: a, count: 1, rate: 2}]", "not a rate"),
        (
            "arrivals: [{name: a, count: 1, lifetime: {uniform: {min: 2s, max: 1s}}}]",
            "`min` is above `max`",
        ),
        (
            "arrivals: [{name: a, count: 1, template: {spec: {afinity: {}}}}]",
            "did you mean `affinity`?",
        ),
        ("timeline: [{at: 1m}]", "exactly one of"),
        ("timeline: [{fail: {}}]", "need `nodes`"),
        (
            "expect: [{metric: readyMinimum, atLeast: 1}]",
            "did you mean `readyMin`?",
        ),
        ("expect: [{metric: readyMin}]", "`atMost` or `atLeast`"),
        ("duration: 10", "not a duration"),
    ];
    for (spec, cause) in cases {
        assert_has(&problems(&scenario(spec)), &[cause, "input:2"]);
    }
    assert_has(
        &problems(&(scenario("") + &scenario(""))),
        &["only one Scenario"],
    );
}

#[test]
fn an_empty_pipe_is_not_taken_for_an_empty_cluster() {
    assert_has(
        &crate::support::refusal("\n", &["--nodes", "3"]),
        &["stdin is empty"],
    );
}

#[test]
fn bad_input_exits_with_2_and_touches_no_file() {
    let folder = folder(&[("latin.yaml", b"kind: Pod\n# caf\xe9\n")]);
    let out = path_in(&folder, "out");
    let output = podsim(&["run", &path_in(&folder, "latin.yaml"), "--out", &out], "");
    assert_eq!(output.status.code(), Some(2));
    assert_has(
        &String::from_utf8_lossy(&output.stderr),
        &["latin.yaml:2", "UTF-8"],
    );
    assert!(output.stdout.is_empty() && !std::path::Path::new(&out).exists());
}
