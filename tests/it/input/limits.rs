//! What is too large, or could never end, is refused before any work, with the limit named.

use super::{assert_has, folder, names, path_in, pod, problems};
use crate::support::{deployment, refusal, scenario};

#[test]
fn too_many_nodes_are_refused() {
    let pool = |name: &str, count: u32| {
        format!("{{name: {name}, count: {count}, allocatable: {{cpu: 1}}}}")
    };
    for pools in [
        pool("a", 1_000_001),
        format!("{}, {}", pool("a", 600_000), pool("b", 600_000)),
    ] {
        assert_has(
            &problems(&scenario(&format!("nodePools: [{pools}]"))),
            &["1,000,000 nodes"],
        );
    }
    assert_has(&refusal("", &["--nodes", "1000001"]), &["1,000,000 nodes"]);
}

#[test]
fn too_many_pods_at_once_are_refused() {
    let inputs = [
        deployment("a", 20_000_001, ""),
        deployment("a", 15_000_000, "") + &deployment("b", 15_000_000, ""),
        scenario("arrivals: [{name: a, count: 20000001}]"),
        scenario("duration: 1d, arrivals: [{name: a, rate: 1000/s}]"),
    ];
    for input in inputs {
        assert_has(&problems(&input), &["20,000,000 pods"]);
    }
}

#[test]
fn a_file_over_4_gib_is_refused_unread() {
    let folder = folder(&[]);
    let path = path_in(&folder, "sparse.json");
    std::fs::File::create(&path)
        .unwrap()
        .set_len((4 << 30) + 1)
        .unwrap();
    assert_has(&refusal("", &[&path]), &["4 GiB"]);
}

#[test]
fn nesting_is_allowed_to_200_levels() {
    let nested = |depth: usize| {
        format!(
            "{{\"kind\": \"Node\", \"metadata\": {{\"name\": \"a\"}}, \"x\": {}{}}}",
            "[".repeat(depth - 1),
            "]".repeat(depth - 1)
        )
    };
    for prefix in ["", "---\n"] {
        assert_eq!(
            names("nodes", &format!("{prefix}{}", nested(200)), &[]),
            ["a"]
        );
        assert_has(
            &problems(&format!("{prefix}{}", nested(201))),
            &["200 levels"],
        );
        assert_has(
            &problems(&format!("{prefix}{}", nested(100_000))),
            &["200 levels"],
        );
    }
}

#[test]
fn aliases_may_repeat_but_not_explode() {
    let level = |depth: usize| {
        format!(
            "l{depth}: &l{depth} [{}]\n",
            format!("*l{}, ", depth - 1).repeat(9)
        )
    };
    let bomb = format!(
        "kind: Role\nl0: &l0 x\n{}",
        (1..30).map(level).collect::<String>()
    );
    assert_has(&problems(&bomb), &["100-fold"]);
    let long_text = format!(
        "kind: Role\na: &a {}\nb: [{}]",
        "x".repeat(100_000),
        "*a, ".repeat(200)
    );
    assert_has(&problems(&long_text), &["100-fold"]);
    let repeats = pod("a", &format!("x: &x {{a: b}}, y: [{}]", "*x, ".repeat(500)));
    assert_eq!(names("pods", &repeats, &[]), ["a"]);
}

#[test]
fn a_run_that_could_never_end_is_refused() {
    for spec in [
        "arrivals: [{name: a, rate: 1/s, lifetime: 1s}]",
        "timeline: [{every: 1m, kubectl: get pods}]",
    ] {
        assert_has(&problems(&scenario(spec)), &["never end"]);
    }
    assert_has(
        &problems(&scenario(
            "duration: 1h, timeline: [{every: 0s, kubectl: get pods}]",
        )),
        &["above 0"],
    );
}
