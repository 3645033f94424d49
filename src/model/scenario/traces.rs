//! Pods from a CSV file.

use std::sync::Arc;

use schemars::JsonSchema;
use serde::{Deserialize, Deserializer, de};
use serde_json::Value;

use super::OnEviction;
use crate::model::template::PodTemplate;
use crate::model::{Labels, Map, Quantity, Text};
use crate::time::{Span, Time};

/// Pods from a CSV file, one for each row.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub struct Trace {
    pub name: Text,
    /// The CSV file, relative to the Scenario's.
    pub file: String,
    /// Which column holds `arrival`, `lifetime` or `end`, any resource, `name`, `labels.KEY`,
    /// `nodeSelector.KEY` or `priorityClassName`. Columns called `arrival`, `lifetime`, `cpu`
    /// and `memory` need no entry.
    #[serde(default)]
    pub columns: Map<Column>,
    /// A pod template, whose containers may be left out.
    pub template: Option<PodTemplate>,
    /// What becomes of a pod that is evicted or preempted.
    #[serde(default)]
    pub on_eviction: OnEviction,
    /// The file's content.
    #[serde(skip)]
    pub rows: Arc<TraceRows>,
}

/// A column's name, alone or with the unit of its numbers.
#[derive(Clone, Debug, PartialEq, Eq, Hash, JsonSchema)]
#[schemars(with = "ColumnAsWritten")]
pub struct Column {
    pub column: String,
    pub unit: Option<String>,
}

#[derive(JsonSchema)]
#[schemars(untagged, inline)]
#[expect(dead_code, reason = "it only describes the field to editors")]
enum ColumnAsWritten {
    Name(String),
    WithUnit(ColumnWithUnit),
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct ColumnWithUnit {
    column: String,
    /// A quantity's suffix, such as `m` or `Mi`, or a duration's, such as `ms`.
    unit: Option<String>,
}

impl<'de> Deserialize<'de> for Column {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Column, D::Error> {
        match Value::deserialize(deserializer)? {
            Value::String(column) => Ok(Column { column, unit: None }),
            other => ColumnWithUnit::deserialize(other)
                .map(|ColumnWithUnit { column, unit }| Column { column, unit })
                .map_err(de::Error::custom),
        }
    }
}

/// The rows of a trace, by arrival and then in file order.
#[derive(Debug, Default)]
pub struct TraceRows {
    pub rows: Vec<TraceRow>,
    /// The resources that the file has columns for, by name.
    pub resources: Vec<Text>,
    /// For each row of the file, an amount of each of `resources`.
    pub amounts: Vec<Quantity>,
    /// For each row of the file, its pod's name. Empty if there is no such column.
    pub names: Vec<Text>,
    /// The distinct traits that rows have.
    pub traits: Vec<RowTraits>,
}

#[derive(Clone, Copy, Debug)]
pub struct TraceRow {
    pub arrival: Time,
    /// `None` for ever.
    pub lifetime: Option<Span>,
    /// Its place in the file, from 0.
    pub index: u32,
    /// An index into `TraceRows::traits`.
    pub traits: u32,
}

/// What a row adds to the trace's template.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct RowTraits {
    pub labels: Labels,
    pub node_selector: Labels,
    pub priority_class_name: Option<Text>,
}

impl TraceRows {
    /// The row's amount of each of `resources`.
    pub fn amounts_of(&self, row: &TraceRow) -> &[Quantity] {
        let width = self.resources.len();
        &self.amounts[row.index as usize * width..][..width]
    }

    pub fn name_of(&self, row: &TraceRow) -> Option<&Text> {
        self.names.get(row.index as usize)
    }
}
