//! The steps of the timeline.

use schemars::JsonSchema;
use serde::{Deserialize, Deserializer};
use serde_json::Value;

use super::Distribution;
use crate::model::command::{Command, Failure, Reclaim, Resize, Upgrade};
use crate::model::pod::Present;
use crate::model::policy::CountOrPercent;
use crate::model::selector::LabelSelector;
use crate::time::Span;

/// A step, with whatever it does turned into commands.
#[derive(Clone, Debug)]
pub struct Step {
    pub at: Distribution<Span>,
    pub every: Option<Distribution<Span>>,
    /// No repeat starts later than this.
    pub until: Option<Span>,
    /// The nodes that `$(node)` stands for, and that `NodeTarget::Picked` means.
    pub nodes: Option<NodeChoice>,
    /// To be run in order.
    pub commands: Vec<Command>,
    pub may_fail: bool,
}

/// Which nodes a step acts on. They are picked afresh each time that it runs.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct NodeChoice {
    /// As for `kubectl -l`. Default: every node.
    #[serde(deserialize_with = "super::pools::selector")]
    #[schemars(with = "Option<String>")]
    pub selector: Option<LabelSelector>,
    /// How many of them, or what percentage, picked at random. Default: all.
    pub pick: Option<CountOrPercent>,
}

/// Something that happens. Give one of `kubectl`, `apply`, `fail`, `reclaim`, `resize` and `upgrade`.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
#[schemars(rename = "Step")]
pub struct StepAsWritten {
    /// When it starts. Default 0s.
    pub at: Option<Distribution<Span>>,
    /// It repeats this often.
    pub every: Option<Distribution<Span>>,
    /// When it stops repeating.
    pub until: Option<Span>,
    /// The nodes for `$(node)`, `fail` and `reclaim`.
    pub nodes: Option<NodeChoice>,
    /// A kubectl command, or a list of them to run in order.
    #[serde(deserialize_with = "one_or_more")]
    #[schemars(extend("type" = ["string", "array"]))]
    pub kubectl: Vec<String>,
    /// Objects to apply.
    #[schemars(with = "Option<Vec<Value>>")]
    pub apply: Option<Present>,
    /// The nodes go silent.
    pub fail: Option<Failure>,
    /// The cloud takes the nodes back: they are drained, then gone.
    pub reclaim: Option<Reclaim>,
    /// Sets a pool's size.
    pub resize: Option<Resize>,
    /// Replaces every node of a pool.
    pub upgrade: Option<Upgrade>,
    /// A command that fails does not fail the run.
    pub may_fail: bool,
}

fn one_or_more<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Vec<String>, D::Error> {
    let lines = match Value::deserialize(deserializer)? {
        Value::String(lines) => return Ok(vec![lines]),
        list => Vec::deserialize(list),
    };
    lines.map_err(|_| {
        serde::de::Error::custom("expected a command or a list of them; quote any that holds `: `")
    })
}
