//! `summary.json`.

use indexmap::IndexMap;
use rustc_hash::FxBuildHasher;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{ExpectationResult, Metrics, ResourceSummary, WorkloadSummary};
use crate::model::Text;
use crate::model::keys::DEFAULT_NAMESPACE;

/// Values by name, in the order in which they were added.
pub type Named<V> = IndexMap<Text, V, FxBuildHasher>;

/// The figures and the verdict of a run.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Summary {
    /// The Scenario's name.
    pub name: Text,
    /// The seed of this run.
    pub seed: u64,
    /// The values of the params in this run.
    pub params: Named<Value>,
    /// When the run ended.
    pub simulated_seconds: f64,
    /// Whether every expectation held and no command failed.
    pub passed: bool,
    /// The figures of the whole run.
    pub metrics: Metrics,
    /// By resource name.
    pub resources: Named<ResourceSummary>,
    /// By `namespace/name`.
    pub workloads: Named<WorkloadSummary>,
    /// By pool name.
    pub pools: Named<PoolSummary>,
    /// In the order in which they started.
    pub commands: Vec<CommandRecord>,
    /// In the order in which they started.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub upgrades: Vec<UpgradeReport>,
    /// Present if a pool is autoscaled.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub autoscaler: Option<AutoscalerReport>,
    /// In the order in which they were given.
    pub expectations: Vec<ExpectationResult>,
    /// What would go on for ever, if the run had to be stopped because of it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub endless: Option<Text>,
    /// What was missing from the input, and what was taken in its place.
    pub assumptions: Vec<Text>,
    /// What could affect placement and was left out.
    pub not_modelled: Vec<Text>,
}

impl Summary {
    /// The workload that a user means by `NAMESPACE/NAME`, or by a bare name that is in the
    /// default namespace or in only one other.
    pub fn workload(&self, name: &str) -> Option<(&Text, &WorkloadSummary)> {
        if name.contains('/') {
            return self.workloads.get_key_value(name).or_else(|| {
                let (kind, name) = crate::model::Kind::split_off(name)?;
                let found = self.workload(name);
                found.filter(|(_, figures)| &*figures.kind == kind.names().kind)
            });
        }
        let in_default = format!("{DEFAULT_NAMESPACE}/{name}");
        self.workloads.get_key_value(&*in_default).or_else(|| {
            let has_name = |key: &str| key.split_once('/').is_some_and(|(_, own)| own == name);
            let mut found = self.workloads.iter().filter(|(key, _)| has_name(key));
            found.next().filter(|_| found.next().is_none())
        })
    }
}

/// What one pool's nodes came to.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct PoolSummary {
    /// Nodes at the end.
    pub nodes_final: u64,
    /// The most nodes at the end of a tick.
    pub nodes_peak: u64,
    /// The hours that each node existed, added up.
    pub node_hours: f64,
    /// Unknown if the pool is unpriced.
    pub cost: Option<f64>,
}

/// One command that ran.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct CommandRecord {
    /// As `--do` takes it: the verb first, without the word `kubectl`.
    pub command: Text,
    /// When it started.
    pub started_seconds: f64,
    /// When it ended, or when the run did.
    pub ended_seconds: f64,
    /// Whether it succeeded.
    pub ok: bool,
    /// kubectl's error message.
    pub message: Option<Text>,
    /// Whether the run passes even if this fails.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub may_fail: bool,
    /// What it printed, for a `--do` or script line and for any `get` or `describe`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub output: Option<Text>,
}

impl CommandRecord {
    /// Whether it is there only for what it prints.
    pub fn is_query(&self) -> bool {
        let mut words = self.command.split_whitespace();
        words.any(|word| matches!(word, "get" | "describe"))
    }

    /// Whether this command fails the run.
    pub fn fails_run(&self) -> bool {
        !self.ok && !self.may_fail
    }
}

/// How the upgrade of a pool went.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct UpgradeReport {
    /// The pool's name.
    pub pool: Text,
    /// When it started.
    pub started_seconds: f64,
    /// When it ended, or when the run did.
    pub ended_seconds: f64,
    /// Old nodes that are gone.
    pub nodes_replaced: u64,
    /// Pods that were still there at the drain timeout, and were deleted.
    pub pods_forced: u64,
    /// The budget that held it longest, as `namespace/name`.
    pub slowest_budget: Option<Text>,
    /// For how long that budget held some drain.
    pub slowest_budget_seconds: f64,
    /// Each replicated workload's lowest point during the upgrade, by `namespace/name`.
    pub workloads: Named<Availability>,
}

/// A workload when it had the fewest Ready pods.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Availability {
    /// Pods wanted then.
    pub desired: u64,
    /// Ready pods then.
    pub ready_min: u64,
}

/// What the Cluster Autoscaler did.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct AutoscalerReport {
    /// Nodes that it asked for.
    pub nodes_added: u64,
    /// Nodes that it removed.
    pub nodes_removed: u64,
    /// The nodes that it cannot remove at the end.
    pub kept: Vec<KeptNode>,
}

/// A node that the Cluster Autoscaler cannot remove.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct KeptNode {
    /// The node's name.
    pub node: Text,
    /// The autoscaler's own short reason, by which nodes are grouped.
    pub reason: Text,
    /// The same in words, naming the pod or budget.
    pub message: Text,
}
