//! Scheduler plugins written with the library.

use std::sync::Arc;

use podsim::input::{Inputs, Options};
use podsim::outcome::Explanation;
use podsim::{
    FilterPlugin, NodeView, Params, Plugins, PodView, RunOptions, Scenario, ScorePlugin,
    Simulation, Time,
};

use super::{config, node, pod, priority};

struct OnePodEach;

impl FilterPlugin for OnePodEach {
    fn filter(&self, _: &dyn PodView, node: &dyn NodeView) -> Result<(), String> {
        if node.requested("pods") == 0 {
            Ok(())
        } else {
            Err("node(s) were taken".to_owned())
        }
    }
}

struct ByLabel;

impl ScorePlugin for ByLabel {
    fn score(&self, _: &dyn PodView, node: &dyn NodeView) -> u8 {
        node.labels()
            .value("rating")
            .map_or(0, |rating| rating.parse().unwrap())
    }
}

/// Prefers a node that has pods, but fewer than ten.
struct InTens;

impl ScorePlugin for InTens {
    fn score(&self, _: &dyn PodView, node: &dyn NodeView) -> u8 {
        100 * u8::from((1..10).contains(&node.requested("pods")))
    }
}

fn scenario(input: &str) -> Arc<Scenario> {
    let plugins = Plugins::default()
        .with_filter("OnePodEach", OnePodEach)
        .with_score("ByLabel", ByLabel)
        .with_score("InTens", InTens);
    let options = Options {
        plugins,
        ..Options::default()
    };
    let inputs = Inputs::from_text(input, &options).unwrap();
    Arc::new(inputs.scenario(&Params::new()).unwrap())
}

fn explain(input: &str) -> Explanation {
    Simulation::explain(scenario(input), "new", Some(Time::ZERO)).unwrap()
}

fn enabling(plugin: &str) -> String {
    config(&format!(
        "profiles: [{{plugins: {{multiPoint: {{enabled: [{{name: {plugin}, weight: 3}}]}}}}}}]"
    ))
}

#[test]
fn a_score_counts_with_its_weight_only_where_a_profile_enables_it() {
    let input = node("a", "rating: '10'")
        + &node("b", "rating: '70'")
        + &pod("resident", "1", "nodeName: b")
        + &pod("new", "1", "");
    assert_eq!(explain(&input).node.as_deref(), Some("a"));
    let explanation = explain(&(input + &enabling("ByLabel")));
    assert_eq!(explanation.node.as_deref(), Some("b"));
    assert_eq!(explanation.ranking()[0].1["ByLabel"], 210);
}

#[test]
fn a_score_sees_every_pod_that_was_placed_before_in_the_same_instant() {
    let input = "{apiVersion: podsim/v1, kind: Scenario, metadata: {name: tens}, spec: {
  nodePools: [{name: n, count: 5, allocatable: {cpu: 16, memory: 64Gi}}],
  arrivals: [{name: jobs, count: 30, requests: {cpu: 100m}}]}}\n";
    let input = enabling("InTens") + "---\n" + input;
    let mut simulation = Simulation::new(scenario(&input), &RunOptions::default()).unwrap();
    simulation.run();
    let nodes = simulation.outcome().ending.nodes;
    let mut pods: Vec<_> = nodes.iter().map(|node| node.pods).collect();
    pods.sort_unstable();
    assert_eq!(pods, [0, 0, 10, 10, 10]);
}

#[test]
fn a_filter_gives_its_reason_and_takes_part_in_preemption() {
    let cluster = enabling("OnePodEach")
        + &priority(5)
        + &node("a", "")
        + &pod("resident", "1", "nodeName: a");
    let blocked = explain(&(cluster.clone() + &pod("new", "1", "")));
    assert!(
        blocked
            .message
            .unwrap()
            .starts_with("0/1 nodes are available: 1 node(s) were taken.")
    );
    let urgent = explain(&(cluster + &pod("new", "1", "priorityClassName: p5")));
    assert_eq!(urgent.preemption.unwrap().victims, ["default/resident"]);
}

#[test]
fn a_plugin_that_nobody_supplied_is_named() {
    let explanation = explain(&(enabling("Coscheduling") + &node("a", "") + &pod("new", "1", "")));
    assert!(explanation.not_modelled[0].contains("Coscheduling"));
}
