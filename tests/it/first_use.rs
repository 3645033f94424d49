//! What a newcomer types, and what they read in return.

use std::collections::BTreeSet;

use crate::support::{deployment, get, json, podsim, refusal, run, scenario, texts};

/// Standard output, then standard error.
fn printed(arguments: &[&str], input: &str) -> String {
    let output = podsim(&[arguments, &["-"]].concat(), input);
    String::from_utf8([output.stdout, output.stderr].concat()).unwrap()
}

#[track_caller]
fn assert_has(text: &str, part: &str) {
    assert!(text.contains(part), "no `{part}` in:\n{text}");
}

fn deployment_in(namespace: &str) -> String {
    let metadata = format!("{{name: web, namespace: {namespace}}}");
    deployment("web", 1, "").replace("{name: web}", &metadata)
}

#[test]
fn new_pods_do_not_take_the_names_of_a_dump_that_podsim_wrote() {
    let kinds = ["get", "nodes,pods,deploy,rs"];
    let dump = json(&kinds, &deployment("web", 3, ""), &["--nodes", "3"]).to_string();
    let pods = get("pods", &dump, &["--do", "scale deploy/web --replicas=6"]);
    assert_eq!(BTreeSet::from_iter(texts(&pods, "/metadata/name")).len(), 6);
}

#[test]
fn every_command_prints_what_it_assumed() {
    let out = tempfile::tempdir().unwrap();
    let commands: [&[&str]; 8] = [
        &["run", "--summary-only"],
        &["get", "pods"],
        &["describe", "pods"],
        &["explain", "--pod", "web"],
        &["fit", "--workload", "web"],
        &["drill"],
        &[
            "sweep",
            "--seeds",
            "2",
            "--out",
            out.path().to_str().unwrap(),
        ],
        &["plan", "--seeds", "2", "--search", "nodes=1..2"],
    ];
    for command in commands {
        let text = printed(
            &[command, &["--nodes", "2"]].concat(),
            &deployment_in("shop"),
        );
        assert_has(&text, "Assumed\n  Namespace shop is not in the input");
    }
}

#[test]
fn many_assumptions_still_fit_a_screen() {
    let input: String = (0..30)
        .map(|index| deployment_in(&format!("team-{index}")))
        .collect();
    let text = printed(&["run", "--summary-only", "--nodes", "6"], &input);
    assert_has(&text, "Assumed (3 of 30; -o json lists all)");
    assert!(text.lines().count() <= 24, "{text}");
}

#[test]
fn explain_tells_of_a_command_that_failed() {
    let arguments = [
        "explain",
        "--pod",
        "web",
        "--nodes",
        "1",
        "--do",
        "drain typo",
    ];
    assert_has(
        &printed(&arguments, &deployment("web", 1, "")),
        "`drain typo` failed",
    );
}

#[test]
fn a_workload_may_be_named_as_kubectl_names_it() {
    let input = deployment_in("shop");
    let fit = json(
        &["fit", "--workload", "deploy/web"],
        &input,
        &["--nodes", "1"],
    );
    assert_eq!(fit["fits"], 3);
    let passes = |bound| run(&input, &["--nodes", "1", "--expect", bound])["passed"] == true;
    assert!(passes("deploy/web:readyFinal>=1") && !passes("sts/web:readyFinal>=1"));
}

#[test]
fn a_slip_in_a_flag_is_refused_with_its_cause() {
    let cases: [(&[&str], &str); 5] = [
        (&["--shape", "memory=16"], "memory is 16 bytes"),
        (&["--do", "drain", "node-0"], "--do 'drain node-0'"),
        (&["--expect", "waitP99Seconds<=30s"], "times are in seconds"),
        (&["--do", "cordon a; drain a"], "`;` needs a shell"),
        (&["--expect", "readyMin"], "in quotes"),
    ];
    for (flags, cause) in cases {
        assert_has(&refusal("", &[flags, &["--nodes", "1"]].concat()), cause);
    }
}

#[test]
fn nodes_that_are_added_beside_a_scenarios_own_are_pointed_out() {
    let pool = "nodePools: [{name: own, count: $(nodes), allocatable: {cpu: 1}}]";
    let summary = run(&scenario(pool), &["--nodes", "3"]);
    assert_eq!(summary["metrics"]["nodesFinal"], 6);
    assert_has(&summary["assumptions"].to_string(), "--set nodes=N");
}

#[test]
fn a_run_is_named_after_its_file_without_the_extension() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("release-1.2.yaml");
    std::fs::write(&path, deployment("web", 1, "")).unwrap();
    assert_eq!(run("", &[path.to_str().unwrap()])["name"], "release-1.2");
}

#[test]
fn a_workload_that_never_becomes_ready_is_not_good_news() {
    let labels = "metadata: {labels: {app: web}";
    let never = format!("{labels}, annotations: {{podsim/startup: never}}");
    let input = deployment("web", 2, "").replace(labels, &never);
    let text = printed(&["run", "--summary-only", "--nodes", "1"], &input);
    assert!(
        text.starts_with("! scenario: 0 of 2 pods are Ready"),
        "{text}"
    );
}

#[test]
fn long_node_names_keep_the_end_that_tells_them_apart() {
    let name = "gke-production-europe-west4-general-purpose-9e6f6ffb";
    let pool = format!("nodePools: [{{name: {name}, count: 2, allocatable: {{cpu: 1}}}}]");
    let input = scenario(&pool) + &deployment("web", 2, "");
    let text = printed(&["run", "--summary-only"], &input);
    assert_has(&text, "both pods are Ready");
    assert_has(&text, "gke-production-europe-west4-gener…9e6f6ffb-1 ");
}

#[test]
fn a_gate_that_expects_nothing_says_so() {
    let gate = [
        "sweep",
        "--summary-only",
        "--seeds",
        "1",
        "--nodes",
        "0",
        "--pass-rate",
        "1",
    ];
    let warns = |more: &[&str]| {
        printed(&[&gate, more].concat(), &deployment("web", 1, "")).contains("nothing is expected")
    };
    assert!(warns(&[]) && !warns(&["--expect", "pendingFinal<=0"]));
}
