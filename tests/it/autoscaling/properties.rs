//! What must hold for Cluster Autoscaler, whatever the workloads do.

use super::{Played, budget, deployment, play, pod_spec, pool, scenario, workload};
use crate::draw::Draw;

const NAMES: [&str; 3] = ["api", "db", "web"];

fn rules(name: &str, draw: &mut Draw) -> String {
    let by_host = format!(
        "topologyKey: kubernetes.io/hostname, labelSelector: {{matchLabels: {{app: {name}}}}}"
    );
    let by_zone = by_host.replace("kubernetes.io/hostname", "topology.kubernetes.io/zone");
    draw.pick(&[
        String::new(),
        format!("affinity: {{podAntiAffinity: {{requiredDuringSchedulingIgnoredDuringExecution: [{{{by_host}}}]}}}}"),
        format!("topologySpreadConstraints: [{{maxSkew: 1, whenUnsatisfiable: DoNotSchedule, {by_zone}}}]"),
    ])
}

/// Three Deployments with budgets that are scaled at random, and then by `last_step`.
fn churned(seed: u64, last_step: &str) -> Played {
    let draw = &mut Draw::new(seed);
    let mut input = vec![workload(
        "DaemonSet",
        "logs",
        "",
        &pod_spec("cpu: 200m", ""),
    )];
    for name in NAMES {
        let requests = draw.pick(&["cpu: 300m", "cpu: 1", "cpu: 1700m"]);
        input.push(deployment(
            name,
            draw.below(9) as u32,
            requests,
            &rules(name, draw),
        ));
        input.push(budget(name, "maxUnavailable: 1"));
    }
    let step = |_| {
        let (second, name, replicas) = (draw.below(7200), draw.pick(&NAMES), draw.below(13));
        format!("{{at: {second}s, kubectl: scale deploy/{name} --replicas={replicas}}}, ")
    };
    let steps: String = (0..8).map(step).collect();
    let pool = pool("p", "zones: [a, b, c], autoscale: {min: 2, max: 60}");
    input.push(scenario(&format!(
        "seed: {seed}, nodePools: [{pool}], timeline: [{steps}{last_step}]"
    )));
    play(&input)
}

#[test]
fn every_pod_gets_a_node_and_every_node_left_has_a_lasting_reason() {
    for seed in 0..20 {
        let summary = churned(seed, "").summary;
        assert_eq!(
            (summary.metrics.pending_final, summary.endless),
            (0, None),
            "seed {seed}"
        );
        let report = summary.autoscaler.unwrap();
        assert_eq!(
            2 + report.nodes_added - report.nodes_removed,
            summary.metrics.nodes_final
        );
        let lasting = [
            "NodeGroupMinSizeReached",
            "NotUnderutilized",
            "NoPlaceToMovePods",
        ];
        for kept in report.kept {
            assert!(lasting.contains(&&*kept.reason), "seed {seed}: {kept:?}");
        }
    }
}

#[test]
fn once_the_work_is_gone_the_pool_returns_to_its_minimum() {
    for seed in 20..30 {
        let played = churned(seed, "{at: 121m, kubectl: delete deploy --all}");
        assert_eq!(played.summary.metrics.nodes_final, 2, "seed {seed}");
    }
}
