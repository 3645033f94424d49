//! Node pools.

use std::sync::Arc;

use schemars::JsonSchema;
use serde::{Deserialize, Deserializer, de};

use super::Column;
use crate::model::policy::CountOrPercent;
use crate::model::rules::Taint;
use crate::model::scalar::parsed_or_structured;
use crate::model::selector::LabelSelector;
use crate::model::{Labels, Map, ResourceList, Text};

/// The pods that a pool's node holds unless `allocatable` says otherwise.
pub const PODS_DEFAULT: i64 = 110;

/// A group of nodes: made alike, picked from the input by `selector`, or listed in a `file`.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub struct NodePool {
    /// Its nodes are NAME-0, NAME-1 and so on, labelled `podsim/pool=NAME`.
    pub name: Text,
    /// How many nodes it starts with. With `selector` or `file`, this may be a percentage of those found.
    pub count: Option<CountOrPercent>,
    /// Its nodes take these zones in turn.
    #[serde(default)]
    pub zones: Vec<Text>,
    /// What each node offers to pods. `pods` defaults to 110.
    #[serde(default)]
    pub allocatable: ResourceList,
    /// Labels besides those of a kubelet, the zone and `podsim/pool`.
    #[serde(default)]
    pub labels: Labels,
    /// As for `kubectl taint`: `spot=true:NoSchedule`.
    #[serde(default, deserialize_with = "taints")]
    #[schemars(with = "Option<Vec<String>>")]
    pub taints: Vec<Taint>,
    /// What one node costs for an hour.
    pub hourly_cost: Option<f64>,
    /// Lets Cluster Autoscaler resize it.
    pub autoscale: Option<Autoscale>,
    /// Makes the pool of the input's nodes that have these labels. New nodes copy them.
    #[serde(default, deserialize_with = "selector")]
    #[schemars(with = "Option<String>")]
    pub selector: Option<LabelSelector>,
    /// A CSV file with a row for each node, relative to the Scenario's.
    pub file: Option<String>,
    /// Which column of `file` holds any resource, `name`, `zone` or `labels.KEY`.
    #[serde(default)]
    pub columns: Map<Column>,
    /// The content of `file`.
    #[serde(skip)]
    pub rows: Arc<[NodeRow]>,
}

/// The sizes between which Cluster Autoscaler keeps a pool.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Autoscale {
    #[serde(default)]
    pub min: u32,
    pub max: u32,
}

/// One node of a pool's file. The pool's own fields fill what it lacks.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct NodeRow {
    pub name: Option<Text>,
    pub allocatable: ResourceList,
    /// With the zone's label, if the file has that column.
    pub labels: Labels,
}

fn taints<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Vec<Taint>, D::Error> {
    let listed = Vec::deserialize(deserializer)?.into_iter();
    let taints: Result<_, _> = listed.map(parsed_or_structured).collect();
    taints.map_err(de::Error::custom)
}

pub(super) fn selector<'de, D>(deserializer: D) -> Result<Option<LabelSelector>, D::Error>
where
    D: Deserializer<'de>,
{
    let text = Option::<String>::deserialize(deserializer)?;
    text.map(|text| text.parse().map_err(de::Error::custom))
        .transpose()
}
