//! The checks that kube-scheduler makes of its configuration when it starts.

use super::{Checker, Fault};
use crate::model::keys;
use crate::model::scheduler_config::{
    Defaulting, PluginConfig, ProfileConfig, ResourceWeight, SchedulerConfig, ScoringStrategy,
    StrategyType,
};
use crate::model::spelling;

const EXTENSION_POINTS: [&str; 13] = [
    "multiPoint",
    "preEnqueue",
    "queueSort",
    "preFilter",
    "filter",
    "postFilter",
    "preScore",
    "score",
    "reserve",
    "permit",
    "preBind",
    "bind",
    "postBind",
];

pub fn scheduler_config(config: &SchedulerConfig) -> Vec<Fault> {
    let mut checker = Checker::default();
    checker.percentage(
        "percentageOfNodesToScore",
        config.percentage_of_nodes_to_score,
    );
    let initial = config.pod_initial_backoff_seconds.unwrap_or(1);
    checker.require(
        initial > 0,
        "podInitialBackoffSeconds",
        "must be greater than 0",
    );
    let is_ordered = config.pod_max_backoff_seconds.unwrap_or(10) >= initial;
    checker.require(
        is_ordered,
        "podMaxBackoffSeconds",
        "must be at least podInitialBackoffSeconds",
    );
    let mut names = Vec::new();
    checker.each("profiles", &config.profiles, |checker, profile| {
        let name = profile.scheduler_name.as_deref();
        let is_named = name.is_some() || config.profiles.len() == 1;
        checker.require(
            is_named,
            "schedulerName",
            "each of several profiles needs one",
        );
        let name = name.unwrap_or(keys::DEFAULT_SCHEDULER);
        checker.require(
            !is_named || !names.contains(&name),
            "schedulerName",
            "an earlier profile has the same name",
        );
        names.push(name);
        checker.profile(profile);
    });
    checker.faults
}

impl Checker {
    fn percentage(&mut self, field: &str, value: Option<u32>) {
        self.require(
            value.unwrap_or(0) <= 100,
            field,
            "must be in the range 0-100",
        );
    }

    fn profile(&mut self, profile: &ProfileConfig) {
        self.percentage(
            "percentageOfNodesToScore",
            profile.percentage_of_nodes_to_score,
        );
        for (point, _) in profile
            .plugins
            .iter()
            .filter(|(point, _)| !EXTENSION_POINTS.contains(&&***point))
        {
            let advice = spelling::advice(point, &EXTENSION_POINTS);
            self.fail(
                &format!("plugins.{point}"),
                format_args!("no such extension point: {advice}"),
            );
        }
        let configs = &profile.plugin_config;
        self.each(
            "pluginConfig",
            configs.iter().enumerate(),
            |checker, (index, config)| {
                let is_repeat = configs[..index]
                    .iter()
                    .any(|other| other.name == config.name);
                checker.require(
                    !is_repeat,
                    "name",
                    "an earlier entry configures the same plugin",
                );
                checker.within("args", |checker| checker.plugin_arguments(config));
            },
        );
    }

    fn plugin_arguments(&mut self, PluginConfig { name, args }: &PluginConfig) {
        if let Some(strategy) = &args.scoring_strategy {
            self.within("scoringStrategy", |checker| {
                checker.scoring_strategy(strategy)
            });
        }
        if &**name == "NodeResourcesBalancedAllocation" {
            self.resource_weights(&args.resources, 1);
        }
        let is_listed = args.defaulting_type == Some(Defaulting::List);
        self.require(
            is_listed || args.default_constraints.is_empty(),
            "defaultConstraints",
            "needs `defaultingType: List`",
        );
        self.spread_constraints("defaultConstraints", &args.default_constraints);
        self.each(
            "defaultConstraints",
            &args.default_constraints,
            |checker, constraint| {
                checker.require(
                    constraint.label_selector.is_none(),
                    "labelSelector",
                    "must be left out: it is deduced for each pod",
                );
            },
        );
        self.percentage("hardPodAffinityWeight", args.hard_pod_affinity_weight);
        self.within("addedAffinity", |checker| {
            checker.node_affinity(&args.added_affinity)
        });
        self.percentage(
            "minCandidateNodesPercentage",
            args.min_candidate_nodes_percentage,
        );
        let looks_at_none = args.min_candidate_nodes_percentage == Some(0)
            && args.min_candidate_nodes_absolute == Some(0);
        self.require(
            !looks_at_none,
            "minCandidateNodesAbsolute",
            "cannot be 0 when minCandidateNodesPercentage is",
        );
    }

    fn resource_weights(&mut self, resources: &[ResourceWeight], most: u32) {
        self.each("resources", resources, |checker, resource| {
            checker.require(
                resource.weight <= most,
                "weight",
                format_args!("must be at most {most}"),
            );
        });
    }

    fn scoring_strategy(&mut self, strategy: &ScoringStrategy) {
        self.resource_weights(&strategy.resources, 100);
        let shape = &strategy.requested_to_capacity_ratio.shape;
        let needs_shape = strategy.kind == StrategyType::RequestedToCapacityRatio;
        self.within("requestedToCapacityRatio", |checker| {
            checker.require(
                !needs_shape || !shape.is_empty(),
                "shape",
                "needs at least one point",
            );
            let is_rising = shape.is_sorted_by(|left, right| left.utilization < right.utilization);
            checker.require(
                is_rising,
                "shape",
                "utilization values must be sorted in increasing order",
            );
            checker.each("shape", shape, |checker, point| {
                checker.percentage("utilization", Some(point.utilization));
                checker.require(point.score <= 10, "score", "must be in the range 0-10");
            });
        });
    }
}
