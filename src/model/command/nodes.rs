//! The arguments of the commands that take nodes away and replace them.

use schemars::JsonSchema;
use serde::Deserialize;

use super::Selection;
use crate::model::Text;
use crate::model::policy::CountOrPercent;
use crate::model::scenario::Distribution;
use crate::model::selector::LabelSelector;
use crate::time::Span;

#[derive(Clone, Debug, Default)]
pub struct Drain {
    pub selection: Selection,
    pub ignore_daemonsets: bool,
    pub delete_emptydir_data: bool,
    pub force: bool,
    pub disable_eviction: bool,
    pub pod_selector: Option<LabelSelector>,
    /// `None` leaves each pod its own.
    pub grace_seconds: Option<i64>,
    /// `None` waits for ever.
    pub timeout: Option<Span>,
    /// Pods deleted longer ago than this are not waited for.
    pub skip_wait_for_delete: Option<Span>,
}

/// The nodes that `fail` and `reclaim` hit, all at once.
#[derive(Clone, Debug)]
pub enum NodeTarget {
    Selected(Selection),
    /// Those that the step's `nodes` picked.
    Picked,
}

/// Nodes go silent.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Failure {
    /// For how long. Default: for ever.
    #[serde(rename = "for")]
    pub lasting: Option<Distribution<Span>>,
}

/// The cloud takes nodes back.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Reclaim {
    /// How long they drain before they are gone. Default 2m.
    pub notice: Span,
}

impl Default for Reclaim {
    fn default() -> Reclaim {
        Reclaim {
            notice: Span::minutes(2),
        }
    }
}

/// Sets a pool's size.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Resize {
    pub pool: Text,
    /// A number of nodes, or a percentage of the present number.
    pub count: CountOrPercent,
}

/// Replaces every node of a pool. What is unset comes from `style`.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub struct Upgrade {
    pub pool: Text,
    /// How many nodes it may have beyond its size.
    pub max_surge: Option<CountOrPercent>,
    /// How many nodes it may be short of its size.
    pub max_unavailable: Option<CountOrPercent>,
    /// How long one node may take to drain.
    pub drain_timeout: Option<Span>,
    /// Whose way of upgrading to follow.
    pub style: Option<UpgradeStyle>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum UpgradeStyle {
    Gke,
    Eks,
    Aks,
}
