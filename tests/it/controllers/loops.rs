//! Things that would go on for ever end the run with a plain statement.

use serde_json::Value;

use super::{cluster, pod, template, workload};
use crate::support::{deployment, run, scenario};

fn assert_stopped_after_an_hour(summary: &Value, cause: &str) {
    let seconds = summary["simulatedSeconds"].as_f64().unwrap();
    assert!((3600.0..4000.0).contains(&seconds), "{seconds}");
    let assumptions = summary["assumptions"].to_string();
    assert!(
        assumptions.contains("default/web") && assumptions.contains(cause),
        "{assumptions}"
    );
}

fn tainted_node_with(tolerated_seconds: u32) -> String {
    let pool = "nodePools: [{name: n, count: 1, allocatable: {cpu: 4, memory: 1Gi}, taints: ['k:NoExecute']}]";
    let spec = format!(
        "terminationGracePeriodSeconds: 0, \
         tolerations: [{{key: k, operator: Exists, effect: NoExecute, tolerationSeconds: {tolerated_seconds}}}]"
    );
    scenario(pool) + &deployment("web", 2, &spec)
}

#[test]
fn a_replica_set_pinned_to_a_full_node_is_stopped() {
    let summary = run(
        &(cluster(1, "") + &deployment("web", 5, "nodeName: node-0")),
        &[],
    );
    assert_stopped_after_an_hour(&summary, "didn't have enough resource: cpu");
    assert_eq!(summary["workloads"]["default/web"]["readyFinal"], 4);
}

#[test]
fn an_eviction_loop_is_stopped_even_if_it_takes_no_time() {
    for seconds in [0, 60] {
        assert_stopped_after_an_hour(&run(&tainted_node_with(seconds), &[]), "NoExecute taint");
    }
}

#[test]
fn a_deployment_whose_pods_finish_is_stopped() {
    let web = workload(
        "Deployment",
        "web",
        "",
        &template("web", "podsim/startup: 0s, podsim/runtime: 0s", ""),
    );
    assert_stopped_after_an_hour(&run(&(cluster(1, "") + &web), &[]), "podsim/runtime");
}

#[test]
fn a_loop_does_not_end_the_run_before_the_step_that_breaks_it() {
    let step = "timeline: [{at: 2h, kubectl: delete pod hog}]";
    let input = cluster(1, step)
        + &pod("hog", "", "nodeName: node-0")
        + &deployment("web", 4, "nodeName: node-0");
    let summary = run(&input, &[]);
    assert_eq!(summary["workloads"]["default/web"]["readyFinal"], 4);
    assert!(!summary["assumptions"].to_string().contains("for ever"));
}

#[test]
fn retries_against_a_full_quota_keep_no_run_going_until_it_has_room() {
    let quota = "---\n{apiVersion: v1, kind: ResourceQuota, metadata: {name: q}, spec: {hard: {pods: 2}}}\n";
    let input = cluster(1, "") + quota + &deployment("web", 3, "");
    assert_eq!(run(&input, &[])["simulatedSeconds"].as_f64(), Some(10.0));
    let freed = run(&input, &["--do", "delete quota q"]);
    assert_eq!(freed["workloads"]["default/web"]["readyFinal"], 3);
}
