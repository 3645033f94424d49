//! Loads a Scenario, steps through it, looks inside, and then asks how typical that run was.

use std::error::Error;
use std::sync::Arc;

use podsim::input::{Inputs, Options};
use podsim::study::Sweep;
use podsim::{Params, RunOptions, Simulation, Span, Time};

const INPUT: &str = "
apiVersion: podsim/v1
kind: Scenario
metadata: {name: drain}
spec:
  nodePools: [{name: node, count: 3, allocatable: {cpu: 4, memory: 16Gi}}]
  arrivals: [{name: web, count: 6, requests: {cpu: 1}}]
  timeline: [{at: 1m, kubectl: drain node-0}]
  expect: [{metric: pendingFinal, atMost: 0}]
";

fn main() -> Result<(), Box<dyn Error>> {
    let inputs = Inputs::from_text(INPUT, &Options::default())?;
    let scenario = Arc::new(inputs.scenario(&Params::new())?);

    let mut simulation = Simulation::new(scenario, &RunOptions::default())?;
    for seconds in [59, 61, 90] {
        simulation.run_until(Time::ZERO + Span::seconds(seconds));
        println!(
            "At {}:\n{}",
            simulation.now(),
            simulation.look("get pods -o wide")?
        );
    }
    // Six pods spread evenly over three nodes, so the drain moves two.
    assert_eq!(simulation.summary().metrics.evictions, 2);

    let sweep = Sweep::new(&inputs).seeds(50).run()?;
    println!("Pass rate over 50 seeds: {}", sweep.points[0].pass_rate);
    Ok(())
}
