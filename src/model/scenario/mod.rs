//! The Scenario: what a run is about, besides the Kubernetes objects.

mod arrivals;
mod autoscaler;
mod distribution;
mod expectation;
mod pools;
mod schema;
mod steps;
mod traces;

use std::collections::BTreeMap;
use std::sync::Arc;

use jiff::Timestamp;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::Value;

use super::command::{Command, Verb};
use super::descheduler::DeschedulerPolicy;
use super::scheduler_config::SchedulerConfig;
use super::{Manifest, Object};
use crate::time::Span;

pub use arrivals::{Arrivals, OnEviction, RateStep};
pub use autoscaler::{AutoscalerFlags, Expander, Load};
pub use distribution::{Distribution, unit_exponential};
pub use expectation::{Expectation, RESOURCE_METRICS};
pub use pools::{Autoscale, NodePool, NodeRow, PODS_DEFAULT};
pub use schema::json_schema;
pub use steps::{NodeChoice, Step, StepAsWritten};
pub use traces::{Column, RowTraits, Trace, TraceRow, TraceRows};

/// The most nodes that a cluster may have.
pub const NODES_MAX: u64 = 1_000_000;
/// The most pods that may be alive at one time.
pub const PODS_MAX: u64 = 20_000_000;

/// The values of params, by name.
pub type Params = BTreeMap<String, Value>;

/// Everything that a run needs, read and checked.
#[derive(Clone, Debug, Default)]
pub struct Scenario {
    /// The Scenario's name, or else that of the first input.
    pub name: String,
    /// The Scenario's own fields, with the command line's laid over them.
    pub(crate) spec: ScenarioSpec,
    /// The value that each param has in this run.
    pub params: Params,
    /// What exists at time 0, in input order. An object given twice is here once.
    pub(crate) objects: Vec<Object>,
    /// Manifests that came after a dump of the same object, to be applied at time 0.
    pub(crate) release: Vec<Manifest>,
    pub(crate) scheduler: SchedulerConfig,
    pub(crate) plugins: super::plugin::Plugins,
    pub(crate) descheduler: Option<Arc<DeschedulerPolicy>>,
    /// `spec.timeline`, parsed.
    pub(crate) timeline: Vec<Step>,
    /// The lines of `--do` and `--script`. Each runs once the cluster has settled.
    pub(crate) script: Vec<Command>,
    /// The date of time 0.
    pub(crate) epoch: Timestamp,
    /// What the input left out, and what podsim put in its place.
    pub assumptions: Vec<String>,
    /// What is in the input, could affect placement, and is not simulated.
    pub not_modelled: Vec<String>,
}

impl Scenario {
    /// Whether any step or script line is a `get` or a `describe`.
    pub(crate) fn has_looking_commands(&self) -> bool {
        let mut commands = self
            .timeline
            .iter()
            .flat_map(|step| &step.commands[..])
            .chain(&self.script);
        commands.any(|command| matches!(command.verb, Verb::Get(_) | Verb::Describe(_)))
    }
}

/// What to simulate.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub struct ScenarioSpec {
    /// The only source of chance. Default 1.
    pub seed: u64,
    /// How long to run. Without it, a run ends at its last change.
    pub duration: Option<Span>,
    /// Values for `$(name)` in any input. `--set name=value` overrides them.
    pub params: Params,
    /// More files and folders of input, relative to this file.
    pub manifests: Vec<String>,
    /// How long things take.
    pub timing: Timing,
    /// Groups of alike nodes.
    pub node_pools: Vec<NodePool>,
    /// Streams of random pods.
    pub arrivals: Vec<Arrivals>,
    /// Pods from CSV files.
    pub traces: Vec<Trace>,
    /// The cpu that workloads really use, which drives their HorizontalPodAutoscalers.
    pub load: Vec<Load>,
    /// Cluster Autoscaler's flags. It acts on the pools that have `autoscale`.
    pub autoscaler: AutoscalerFlags,
    /// How often the input's DeschedulerPolicy runs. Default 2m.
    pub descheduling_interval: Option<Span>,
    /// What happens when. Steps run side by side.
    pub timeline: Vec<StepAsWritten>,
    /// What must hold. Any that fails makes the exit status 1.
    pub expect: Vec<Expectation>,
    /// Defaults for `podsim sweep`.
    pub sweep: SweepDefaults,
}

impl Default for ScenarioSpec {
    fn default() -> ScenarioSpec {
        ScenarioSpec {
            seed: 1,
            duration: None,
            params: Params::new(),
            manifests: Vec::new(),
            timing: Timing::default(),
            node_pools: Vec::new(),
            arrivals: Vec::new(),
            traces: Vec::new(),
            load: Vec::new(),
            autoscaler: AutoscalerFlags::default(),
            descheduling_interval: None,
            timeline: Vec::new(),
            expect: Vec::new(),
            sweep: SweepDefaults::default(),
        }
    }
}

/// How long things take. A pod's own `podsim/` annotations beat these.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub struct Timing {
    /// From bound to Running and Ready. Unset: 5s to 15s.
    pub pod_startup: Option<Distribution<Span>>,
    /// From deleted to gone, at most the pod's grace period. Unset: 1s to 3s.
    pub pod_shutdown: Option<Distribution<Span>>,
    /// From requested during the run to Ready. Unset: 45s to 135s.
    pub node_startup: Option<Distribution<Span>>,
    /// For each pod. Unset or 0 places all that wait in the same instant.
    pub scheduling_latency: Option<Distribution<Span>>,
}

impl Timing {
    pub const POD_STARTUP_USUAL: Span = Span::seconds(10);
    pub const POD_SHUTDOWN_USUAL: Span = Span::seconds(2);

    pub fn node_startup_or_default(&self) -> Distribution<Span> {
        or_around(&self.node_startup, Span::seconds(90))
    }
}

fn or_around(given: &Option<Distribution<Span>>, usual: Span) -> Distribution<Span> {
    given.clone().unwrap_or_else(|| Distribution::around(usual))
}

/// What `podsim sweep` does when its flags do not say.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub struct SweepDefaults {
    /// How many seeds to run at each point. Default 100.
    pub seeds: Option<u32>,
    /// The values to try for each param. Several params make a grid.
    pub vary: BTreeMap<String, Vec<Value>>,
    /// The share of runs, from 0 to 1, that must pass at each point.
    pub pass_rate: Option<f64>,
}

/// Splits `[NAMESPACE/]NAME`.
pub fn split_workload(text: &str) -> (&str, &str) {
    text.split_once('/')
        .unwrap_or((super::keys::DEFAULT_NAMESPACE, text))
}
