//! When steps and script lines run, and on which nodes.

use super::{assert_says, cluster, commands, names};
use crate::support::{deployment, run};

const CORDONED: [&str; 2] = ["--field-selector", "spec.unschedulable=true"];

fn steps(nodes: u32, steps: &str) -> String {
    cluster(nodes, &format!("timeline: [{steps}]"))
}

#[test]
fn a_step_repeats_up_to_and_at_until() {
    let input = steps(1, "{at: 1m, every: 2m, until: 5m, kubectl: cordon node-0}");
    let summary = run(&input, &[]);
    let starts: Vec<f64> = commands(&summary).iter().map(|one| one.1).collect();
    assert_eq!(starts, [60.0, 180.0, 300.0]);
    assert_eq!(summary["simulatedSeconds"], 300.0);
}

#[test]
fn steps_run_side_by_side_and_a_list_runs_in_order() {
    let list = "{at: 20s, kubectl: [drain node-0, uncordon node-0]}";
    let input = steps(1, &format!("{list}, {{at: 21s, kubectl: get nodes}}"));
    let summary = run(&(input + &deployment("web", 1, "")), &[]);
    let expected = [
        ("drain node-0", 20.0, 22.0, true),
        ("get nodes", 21.0, 21.0, true),
        ("uncordon node-0", 22.0, 22.0, true),
    ];
    assert_eq!(commands(&summary), expected);
    let printed = summary["commands"][1]["output"].as_str().unwrap();
    assert!(printed.contains("Ready,SchedulingDisabled"), "{printed}");
}

#[test]
fn a_list_with_node_runs_whole_for_one_node_after_another() {
    let step = "{nodes: {}, kubectl: ['cordon $(node)', 'uncordon $(node)', get nodes]}";
    let summary = run(&steps(2, step), &[]);
    let texts: Vec<&str> = commands(&summary).iter().map(|one| one.0).collect();
    let rounds = [
        "cordon node-0",
        "uncordon node-0",
        "cordon node-1",
        "uncordon node-1",
    ];
    assert_eq!(texts, [&rounds[..], &["get nodes"]].concat());
}

#[test]
fn a_percentage_of_the_selected_nodes_is_rounded_up_and_follows_the_seed() {
    let nodes = "{selector: topology.kubernetes.io/zone=a, pick: 25%}";
    let input = steps(
        30,
        &format!("{{nodes: {nodes}, kubectl: 'cordon $(node)'}}"),
    );
    let picked = |seed| {
        names(
            "nodes",
            &input,
            &[&CORDONED[..], &["--seed", seed]].concat(),
        )
    };
    assert_eq!(picked("1").len(), 3);
    assert_ne!(picked("1"), picked("2"));
    let is_in_zone = |name: &String| name["node-".len()..].parse::<u32>().unwrap() % 3 == 0;
    assert!(picked("1").iter().all(is_in_zone));
}

#[test]
fn a_later_step_changes_no_earlier_pick_wherever_it_is_written() {
    let step = |at| format!("{{at: {at}, nodes: {{pick: 3}}, kubectl: 'cordon $(node)'}}");
    let arguments = [&CORDONED[..], &["--at", "1m"]].concat();
    let picked = |written: &str| names("nodes", &steps(30, written), &arguments);
    let both = format!("{}, {}", step("2m"), step("1m"));
    assert_eq!(picked(&step("1m")), picked(&both));
}

#[test]
fn a_failure_ends_its_list_and_fails_the_run_unless_it_may_fail() {
    for may_fail in [false, true] {
        let step = format!("{{kubectl: [cordon nope, cordon node-0], mayFail: {may_fail}}}");
        let summary = run(&steps(1, &step), &[]);
        assert_eq!(commands(&summary), [("cordon nope", 0.0, 0.0, false)]);
        assert_eq!(summary["passed"], may_fail);
    }
}

#[test]
fn a_selector_that_finds_no_node_is_noted() {
    let summary = run(&steps(1, "{nodes: {selector: a=b}, fail: {}}"), &[]);
    let assumptions = summary["assumptions"].to_string();
    assert!(assumptions.contains("no node with the labels a=b"));
}

#[test]
fn each_script_line_waits_until_the_cluster_has_settled() {
    let input = cluster(1, "") + &deployment("web", 1, "");
    let lines = [
        "--do",
        "scale deploy/web --replicas=2",
        "--do",
        "cordon node-0",
    ];
    let summary = run(&input, &lines);
    let starts: Vec<f64> = commands(&summary).iter().map(|one| one.1).collect();
    assert_eq!(starts, [10.0, 20.0]);
}

#[test]
fn a_script_line_whose_turn_never_comes_fails_the_run() {
    let input = cluster(1, "duration: 5s") + &deployment("web", 1, "");
    let summary = run(&input, &["--do", "cordon node-0"]);
    assert_says(&summary, 0, "never started");
    assert_eq!(summary["passed"], false);
}
