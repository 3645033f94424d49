//! A filter of your own, switched on by name and used through the library.

use std::error::Error;
use std::sync::Arc;

use podsim::input::{Inputs, Options};
use podsim::{FilterPlugin, NodeView, Params, Plugins, PodView, RunOptions, Simulation};

/// Leaves a quarter of every node's cpu free.
struct Headroom;

impl FilterPlugin for Headroom {
    fn filter(&self, pod: &dyn PodView, node: &dyn NodeView) -> Result<(), String> {
        if 4 * (node.requested("cpu") + pod.request("cpu")) > 3 * node.allocatable("cpu") {
            return Err("node(s) had too little headroom".to_owned());
        }
        Ok(())
    }
}

const INPUT: &str = "
apiVersion: podsim/v1
kind: Scenario
metadata: {name: headroom}
spec:
  nodePools: [{name: node, count: 2, allocatable: {cpu: 4, memory: 16Gi}}]
  arrivals: [{name: web, count: 8, requests: {cpu: 1}}]
---
apiVersion: kubescheduler.config.k8s.io/v1
kind: KubeSchedulerConfiguration
profiles:
- plugins: {multiPoint: {enabled: [{name: Headroom}]}}
";

fn main() -> Result<(), Box<dyn Error>> {
    let plugins = Plugins::default().with_filter("Headroom", Headroom);
    let inputs = Inputs::from_text(
        INPUT,
        &Options {
            plugins,
            ..Options::default()
        },
    )?;
    let scenario = Arc::new(inputs.scenario(&Params::new())?);

    let mut simulation = Simulation::new(Arc::clone(&scenario), &RunOptions::default())?;
    simulation.run();
    // Each node takes three of its four cpus' worth.
    assert_eq!(simulation.summary().metrics.pending_final, 2);

    let explanation = Simulation::explain(scenario, "web", None)?;
    println!(
        "{}: {}",
        explanation.pod,
        explanation.message.unwrap_or_default()
    );
    Ok(())
}
