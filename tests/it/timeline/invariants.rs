//! What holds of any mix of drains, upgrades and resizes.

use super::{commands, metric};
use crate::draw::Draw;
use crate::support::{budget, deployment, run, scenario};

/// Nothing here runs into a timeout, so every pod leaves through the Eviction API.
fn random_step(draw: &mut Draw) -> String {
    let action = match draw.below(3) {
        0 => "nodes: {pick: 2}, kubectl: ['drain $(node)', 'uncordon $(node)']".to_owned(),
        1 => format!("resize: {{pool: node, count: {}}}", 10 + draw.below(6)),
        _ => format!(
            "upgrade: {{pool: node, maxSurge: {}, maxUnavailable: {}, style: {}}}",
            1 + draw.below(4),
            draw.below(3),
            draw.pick(&["null", "gke", "eks", "aks"])
        ),
    };
    format!("{{at: {}s, mayFail: true, {action}}}", 60 + draw.below(600))
}

#[test]
fn no_budget_is_overspent_and_each_evicted_pod_is_replaced_once() {
    for seed in 1..=40 {
        let mut draw = Draw::new(seed);
        let steps: Vec<String> = (0..4).map(|_| random_step(&mut draw)).collect();
        let pool = "{name: node, count: 12, zones: [a, b, c], allocatable: {cpu: 32}}";
        let spec = format!(
            "seed: {seed}, nodePools: [{pool}], timeline: [{}]",
            steps.join(", ")
        );
        let (replicas, most) = (10 + draw.below(15) as u32, 1 + draw.below(4) as u32);
        let input = scenario(&spec)
            + &deployment("web", replicas, "")
            + &budget("web", &format!("maxUnavailable: {most}"));
        let summary = run(&input, &[]);
        let web = &summary["workloads"]["default/web"];
        let ready_min = web["readyMin"].as_u64().unwrap();
        assert!(ready_min >= u64::from(replicas - most), "{input}");
        assert_eq!(web["readyFinal"], replicas, "{input}");
        let replaced = metric(&summary, "podsCreated") - f64::from(replicas);
        assert_eq!(metric(&summary, "evictions"), replaced, "{input}");
        assert!(commands(&summary).len() >= steps.len(), "{input}");
    }
}
