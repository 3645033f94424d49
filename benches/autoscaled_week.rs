//! A week of daily traffic on 20 autoscaled services, for which the cluster grows to over 450
//! nodes and shrinks again each day; and a year of the same cluster under a level load.

use std::sync::Arc;

use criterion::{Criterion, criterion_group, criterion_main};
use podsim::input::Inputs;
use podsim::outcome::Summary;
use podsim::{RunOptions, Simulation};

const SERVICES: u32 = 20;

/// Every other service insists on being spread over the zones.
fn service(index: u32) -> String {
    let when = ["ScheduleAnyway", "DoNotSchedule"][index as usize % 2];
    format!(
        "
---
apiVersion: apps/v1
kind: Deployment
metadata: {{name: s{index}}}
spec:
  replicas: 40
  selector: {{matchLabels: {{app: s{index}}}}}
  template:
    metadata: {{labels: {{app: s{index}}}}}
    spec:
      topologySpreadConstraints:
      - {{maxSkew: 2, topologyKey: topology.kubernetes.io/zone, whenUnsatisfiable: {when}, labelSelector: {{matchLabels: {{app: s{index}}}}}}}
      containers: [{{name: main, image: app, resources: {{requests: {{cpu: 1, memory: 2Gi}}}}}}]
---
apiVersion: autoscaling/v1
kind: HorizontalPodAutoscaler
metadata: {{name: s{index}}}
spec: {{scaleTargetRef: {{kind: Deployment, name: s{index}}}, maxReplicas: 1000, targetCPUUtilizationPercentage: 60}}"
    )
}

fn cluster(duration: &str, night_cpu: u32) -> String {
    let load = |index: u32| {
        let points = format!(
            "{{at: 3h, value: {night_cpu}}}, {{at: {}m, value: 230}}",
            720 + 10 * index
        );
        format!("{{workload: s{index}, period: 24h, cpu: [{points}]}}")
    };
    let loads = (0..SERVICES).map(load).collect::<Vec<_>>().join(", ");
    let services: String = (0..SERVICES).map(service).collect();
    format!(
        "
apiVersion: podsim/v1
kind: Scenario
metadata: {{name: autoscaled-week}}
spec:
  duration: {duration}
  nodePools:
  - {{name: general, count: 60, zones: [a, b, c], allocatable: {{cpu: 16, memory: 64Gi}}, autoscale: {{min: 3, max: 500}}}}
  load: [{loads}]{services}"
    )
}

fn measure(criterion: &mut Criterion, name: &str, text: &str) {
    let inputs = Inputs::from_text(text, &Default::default()).expect("the input is valid");
    let scenario = Arc::new(
        inputs
            .scenario(&Default::default())
            .expect("the Scenario is valid"),
    );
    let run = || -> Summary {
        let simulation = Simulation::new(Arc::clone(&scenario), &RunOptions::default());
        let mut simulation = simulation.expect("the objects are valid");
        simulation.run();
        simulation.summary()
    };
    let metrics = run().metrics;
    assert!(metrics.nodes_peak > 400 && metrics.pending_final == 0);
    criterion.bench_function(name, |bencher| bencher.iter(run));
}

fn autoscaled(criterion: &mut Criterion) {
    measure(criterion, "autoscaled week", &cluster("7d", 30));
    measure(criterion, "idle year", &cluster("365d", 230));
}

criterion_group! {
    name = benches;
    config = Criterion::default().sample_size(10);
    targets = autoscaled
}
criterion_main!(benches);
