//! What holds of any mix of drains, upgrades and resizes.

use super::{commands, metric};
use crate::support::{budget, deployment, run, scenario};

/// A small linear congruential generator.
struct Dice(u64);

impl Dice {
    fn below(&mut self, bound: u32) -> u32 {
        self.0 = self
            .0
            .wrapping_mul(6_364_136_223_846_793_005)
            .wrapping_add(1);
        (self.0 >> 33) as u32 % bound
    }
}

/// Nothing here runs into a timeout, so every pod leaves through the Eviction API.
fn random_step(dice: &mut Dice) -> String {
    let action = match dice.below(3) {
        0 => "nodes: {pick: 2}, kubectl: ['drain $(node)', 'uncordon $(node)']".to_owned(),
        1 => format!("resize: {{pool: node, count: {}}}", 10 + dice.below(6)),
        _ => format!(
            "upgrade: {{pool: node, maxSurge: {}, maxUnavailable: {}, style: {}}}",
            1 + dice.below(4),
            dice.below(3),
            ["null", "gke", "eks", "aks"][dice.below(4) as usize]
        ),
    };
    format!("{{at: {}s, mayFail: true, {action}}}", 60 + dice.below(600))
}

#[test]
fn no_budget_is_overspent_and_each_evicted_pod_is_replaced_once() {
    for seed in 1..=40 {
        let mut dice = Dice(seed);
        let steps: Vec<String> = (0..4).map(|_| random_step(&mut dice)).collect();
        let pool = "{name: node, count: 12, zones: [a, b, c], allocatable: {cpu: 32}}";
        let spec = format!(
            "seed: {seed}, nodePools: [{pool}], timeline: [{}]",
            steps.join(", ")
        );
        let (replicas, most) = (10 + dice.below(15), 1 + dice.below(4));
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
