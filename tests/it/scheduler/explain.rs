//! What `explain` adds to a decision: particulars, the deciding plugin and remedies.

use super::{explain, node, pod};
use crate::support::{deployment, podsim, texts};

fn remedies(explanation: &serde_json::Value) -> Vec<String> {
    texts(explanation["remedies"].as_array().unwrap(), "/changes/0")
}

fn screen(input: &str, arguments: &[&str]) -> String {
    String::from_utf8(podsim(&[&["explain", "-"], arguments].concat(), input).stdout).unwrap()
}

#[test]
fn each_obstacle_gets_its_particulars_and_its_smallest_remedy() {
    let input = node("busy", "")
        + &node("closed", "")
        + &node("tainted", "")
        + &pod("resident", "2200m", "nodeName: busy");
    let steps =
        "timeline: [{at: 0s, kubectl: [cordon closed, 'taint node tainted gpu=yes:NoSchedule']}]";
    let explanation = explain(
        &(crate::support::scenario(steps) + &input + &pod("new", "2", "")),
        "new",
        &[],
    );
    let particulars = texts(explanation["nodes"].as_array().unwrap(), "/particulars");
    assert_eq!(
        particulars,
        [
            "200m short of the 2 cpu asked for",
            "cordoned",
            "taint gpu=yes:NoSchedule"
        ]
    );
    let mut remedies = remedies(&explanation);
    remedies.sort();
    assert_eq!(
        remedies,
        [
            "add a node like busy",
            "ask for 200m less cpu: 1800m or under",
            "tolerate the taint gpu=yes:NoSchedule",
            "uncordon closed"
        ]
    );
}

#[test]
fn a_cordoned_zone_is_shown_with_its_counts_and_the_policy_that_would_help() {
    let spread = "topologySpreadConstraints: [{maxSkew: 1, topologyKey: zone, whenUnsatisfiable: DoNotSchedule, labelSelector: {matchLabels: {app: web}}}]";
    let input = node("a", "zone: one") + &node("b", "zone: two") + &deployment("web", 0, spread);
    let explanation = explain(
        &input,
        "web",
        &["--do", "cordon b", "--do", "scale deploy/web --replicas=2"],
    );
    assert_eq!(
        explanation["nodes"][0]["particulars"],
        "zone=one has a pod with app=web; maxSkew is 1, and the counts are one: 1, two: 0"
    );
    let remedies = remedies(&explanation);
    assert!(
        remedies.contains(&"set nodeTaintsPolicy: Honor on its spread constraints".to_owned()),
        "{remedies:?}"
    );
    assert!(
        remedies.contains(&"raise maxSkew to 2 for zone".to_owned()),
        "{remedies:?}"
    );
}

#[test]
fn a_remedy_that_would_not_work_is_not_offered() {
    let explanation = explain(&(node("a", "") + &pod("giant", "6", "")), "giant", &[]);
    assert_eq!(remedies(&explanation), ["ask for 2 less cpu: 4 or under"]);
}

#[test]
fn the_plugin_that_decided_is_named_and_marked() {
    let prefers = "affinity: {nodeAffinity: {preferredDuringSchedulingIgnoredDuringExecution: [{weight: 1, preference: {matchExpressions: [{key: disk, operator: Exists}]}}]}}";
    let input = node("a", "")
        + &node("b", "disk: ''")
        + &pod("resident", "1", "nodeName: b")
        + &pod("new", "1", prefers);
    let text = screen(&input, &["--pod", "new"]);
    assert!(
        text.starts_with(
            "✓ default/new goes to b at 0s: the best of 2 feasible nodes, thanks to NodeAffinity."
        ),
        "{text}"
    );
    assert!(text.contains("NodeAffinity*"), "{text}");
}

#[test]
fn a_pod_that_came_bound_is_explained_without_itself_in_the_way() {
    let explanation = explain(
        &(node("a", "") + &pod("resident", "4", "nodeName: a")),
        "resident",
        &[],
    );
    assert_eq!(explanation["node"], "a");
    assert!(
        explanation["notes"][0]
            .as_str()
            .unwrap()
            .contains("as if it were placed anew")
    );
}

#[test]
fn five_thousand_nodes_fit_on_a_screen() {
    let text = screen(
        &pod("giant", "5", ""),
        &["--pod", "giant", "--nodes", "5000"],
    );
    assert!(
        text.contains("node-0, node-1, node-2 and 4,997 more: 1 short of the 5 cpu asked for"),
        "{text}"
    );
    assert!(text.lines().count() < 15, "{text}");
}

#[test]
fn an_unknown_pod_is_bad_input() {
    assert_eq!(
        podsim(&["explain", "-", "--pod", "nobody"], &node("a", ""))
            .status
            .code(),
        Some(2)
    );
}
