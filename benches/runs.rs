//! Whole runs through the library, and the scheduler's kernel nearly alone.

use std::sync::Arc;

use criterion::{BatchSize, Criterion, Throughput, criterion_group, criterion_main};
use podsim::input::{Inputs, Options};
use podsim::{Params, RunOptions, Scenario, Simulation, Time, Tuning, Vectors};

const FLEET: &str = "nodePools: [{name: node, count: 5000, zones: [a, b, c], allocatable: {cpu: 32, memory: 128Gi}}]";
const EQUAL: &str = "requests: {cpu: 250m, memory: 512Mi}";
const UNLIKE: &str =
    "requests: {cpu: {uniform: {min: 100m, max: 2}}, memory: {uniform: {min: 256Mi, max: 6Gi}}}";
const SPREAD: &str = "template: {spec: {topologySpreadConstraints: [
    {maxSkew: 1, topologyKey: topology.kubernetes.io/zone, whenUnsatisfiable: DoNotSchedule, labelSelector: {matchLabels: {app: pods}}},
    {maxSkew: 1, topologyKey: kubernetes.io/hostname, whenUnsatisfiable: ScheduleAnyway, labelSelector: {matchLabels: {app: pods}}}]}}";
const PODS: u64 = 50_000;

fn scenario(pools: &str, stream: &str) -> Arc<Scenario> {
    let spec = format!("{pools}, arrivals: [{{name: pods, count: {PODS}, {stream}}}]");
    let text = format!(
        "---\n{{apiVersion: podsim/v1, kind: Scenario, metadata: {{name: bench}}, spec: {{{spec}}}}}"
    );
    let inputs = Inputs::from_text(&text, &Options::default()).unwrap();
    Arc::new(inputs.scenario(&Params::new()).unwrap())
}

/// Only time 0, at which every pod is created and placed, for each kind of vector.
fn kernel(criterion: &mut Criterion) {
    let mut group = criterion.benchmark_group("kernel");
    group.throughput(Throughput::Elements(PODS)).sample_size(10);
    for (name, stream) in [
        ("equal", EQUAL),
        ("unlike", UNLIKE),
        ("spread", &format!("{EQUAL}, {SPREAD}")),
    ] {
        for vectors in [Vectors::Best, Vectors::Avx2, Vectors::Baseline] {
            let options = RunOptions {
                tuning: Tuning {
                    vectors,
                    ..Tuning::default()
                },
                ..RunOptions::default()
            };
            let fresh = Simulation::new(scenario(FLEET, stream), &options).unwrap();
            group.bench_function(format!("{name}/{vectors:?}"), |bencher| {
                bencher.iter_batched_ref(
                    || fresh.clone(),
                    |simulation| simulation.run_until(Time::ZERO),
                    BatchSize::PerIteration,
                );
            });
        }
    }
}

/// From the Scenario to the summary.
fn runs(criterion: &mut Criterion) {
    let mut group = criterion.benchmark_group("run");
    group.throughput(Throughput::Elements(PODS)).sample_size(10);
    let (few, lasting) = (
        FLEET.replace("5000", "300"),
        format!("{UNLIKE}, lifetime: {{exponential: {{mean: 10m}}}}"),
    );
    let cases = [
        ("equal", scenario(FLEET, EQUAL)),
        ("churn", scenario(&few, &format!("{lasting}, rate: 10/s"))),
        ("backlog", scenario(&few, &lasting)),
    ];
    for (name, scenario) in cases {
        group.bench_function(name, |bencher| {
            bencher.iter(|| {
                let mut simulation =
                    Simulation::new(Arc::clone(&scenario), &RunOptions::default()).unwrap();
                simulation.run();
                assert_eq!(simulation.summary().metrics.pods_scheduled, PODS);
            });
        });
    }
}

criterion_group!(benches, kernel, runs);
criterion_main!(benches);
