//! The rows of traces and of node files.

use std::sync::Arc;

use csv::StringRecord;
use indexmap::IndexSet;
use rustc_hash::{FxBuildHasher, FxHashSet};

use super::cells::{Cell, Moment, Notation};
use super::error::Problem;
use super::table::Table;
use crate::model::scenario::{NodeRow, RowTraits, TraceRow, TraceRows};
use crate::model::syntax::{check_label_key, check_resource_name};
use crate::model::{Map, Text, keys};
use crate::time::{Span, Time};

pub(super) const MEBIBYTE: i64 = 1 << 20;
/// A number of seconds this large is a Unix time: it is more than thirty years.
const UNIX_TIME_MIN: Span = Span::seconds(1_000_000_000);

/// A file's rows, and what there is to say of it.
pub(super) type Loaded<T> = (T, Remarks);

#[derive(Clone, Debug, Default)]
pub(super) struct Remarks {
    pub assumed: Vec<String>,
    pub not_modelled: Vec<String>,
}

/// The cells whose fields are neither `special` nor under one of `prefixes`, which must be resources.
fn resource_cells<'a>(
    table: &Table,
    cells: &'a [Cell],
    special: &[&str],
    prefixes: &[&str],
) -> Result<Vec<&'a Cell>, Vec<Problem>> {
    let mut resources = Vec::new();
    for cell in cells.iter().filter(|cell| !special.contains(&&*cell.field)) {
        let label_key = prefixes
            .iter()
            .find_map(|prefix| cell.field.strip_prefix(prefix));
        let checked = match label_key {
            Some(key) => check_label_key(key),
            None if &*cell.field == keys::PODS => Ok(()),
            None => check_resource_name(&cell.field),
        };
        resources.extend(label_key.is_none().then_some(cell));
        let others = || {
            special
                .iter()
                .chain(prefixes)
                .copied()
                .collect::<Vec<_>>()
                .join(", ")
        };
        checked.map_err(|why| {
            vec![table.header_problem(format!(
                "under `columns`, {why} (other fields: {})",
                others()
            ))]
        })?;
    }
    Ok(resources)
}

fn labels_under(prefix: &str, cells: &[Cell], row: &StringRecord) -> Result<Map<Text>, String> {
    let mut labels = Map::default();
    for cell in cells {
        if let (Some(key), Some(value)) = (cell.field.strip_prefix(prefix), cell.text(row)) {
            labels.insert(key, cell.label_value(value)?);
        }
    }
    Ok(labels)
}

fn unique_name(
    cell: &Cell,
    row: &StringRecord,
    earlier: &mut FxHashSet<Text>,
) -> Result<Text, String> {
    let name = Text::from(cell.text(row).unwrap_or_default());
    if name.is_empty()
        || name.contains(|character: char| character.is_control() || character == '/')
    {
        return Err("a name can be neither blank nor hold a `/` or a control character".into());
    }
    if earlier.insert(name.clone()) {
        Ok(name)
    } else {
        Err(format!("an earlier row is called `{name}` too"))
    }
}

pub(super) fn read_nodes(
    table: &Table,
    cells: &[Cell],
) -> Result<Loaded<Arc<[NodeRow]>>, Vec<Problem>> {
    let resources = resource_cells(table, cells, &["name", "zone"], &["labels."])?;
    let cell = |field: &str| cells.iter().find(|cell| &*cell.field == field);
    if cells.is_empty() {
        table.require(keys::CPU).map_err(|problem| vec![problem])?;
    }
    let (mut nodes, mut names) = (Vec::new(), FxHashSet::default());
    let mut notation = Notation::default();
    table.each_row(|row| {
        notation.check(cells, row)?;
        let mut labels = labels_under("labels.", cells, row)?;
        if let Some((cell, zone)) = cell("zone").and_then(|cell| Some((cell, cell.text(row)?))) {
            labels.insert(keys::ZONE, cell.label_value(zone)?);
        }
        let given = resources.iter().filter(|cell| cell.text(row).is_some());
        let allocatable = given
            .map(|cell| Ok((cell.field.clone(), cell.quantity(row)?)))
            .collect::<Result<_, String>>()?;
        let name = cell("name")
            .map(|cell| unique_name(cell, row, &mut names))
            .transpose()?;
        nodes.push(NodeRow {
            name,
            allocatable,
            labels,
        });
        Ok(())
    })?;
    Ok((nodes.into(), Remarks::default()))
}

/// The cells of a trace that say when its pods come and go.
struct Clock<'a> {
    arrival: &'a Cell,
    lifetime: Option<&'a Cell>,
    end: Option<&'a Cell>,
    /// Whether the arrivals so far were dates.
    has_dates: Option<bool>,
}

impl Clock<'_> {
    fn read(&mut self, row: &StringRecord) -> Result<(Time, Option<Span>), String> {
        let arrival = self.arrival.moment(row)?.ok_or("this row has no arrival")?;
        let end = self.end.map(|cell| cell.moment(row)).transpose()?.flatten();
        let has_dates = *self.has_dates.get_or_insert(arrival.is_date);
        if [Some(arrival), end]
            .into_iter()
            .flatten()
            .any(|moment: Moment| moment.is_date != has_dates)
        {
            return Err("dates are mixed with seconds or durations: use one or the other".into());
        }
        let lifetime = match end {
            Some(end) if end.time < arrival.time => {
                return Err("this row ends before it arrives".into());
            }
            Some(end) => Some(end.time - arrival.time),
            None => self
                .lifetime
                .map(|cell| cell.span(row))
                .transpose()?
                .flatten(),
        };
        Ok((arrival.time, lifetime))
    }
}

pub(super) fn read_trace(
    table: &Table,
    cells: &[Cell],
) -> Result<Loaded<Arc<TraceRows>>, Vec<Problem>> {
    let special = ["arrival", "lifetime", "end", "name", "priorityClassName"];
    let resources = resource_cells(table, cells, &special, &["labels.", "nodeSelector."])?;
    let [arrival, lifetime, end, name, priority] =
        special.map(|field| cells.iter().find(|cell| &*cell.field == field));
    let arrival = arrival.ok_or_else(|| {
        table
            .require("arrival")
            .err()
            .into_iter()
            .collect::<Vec<_>>()
    })?;
    let mut clock = Clock {
        arrival,
        lifetime,
        end,
        has_dates: None,
    };
    let mut trace = TraceRows::default();
    let (mut traits, mut names) = (
        IndexSet::<RowTraits, FxBuildHasher>::default(),
        FxHashSet::default(),
    );
    let mut notation = Notation::default();
    table.each_row(|row| {
        notation.check(cells, row)?;
        let (arrival, lifetime) = clock.read(row)?;
        for cell in &resources {
            trace.amounts.push(cell.quantity(row)?);
        }
        trace.names.extend(
            name.map(|cell| unique_name(cell, row, &mut names))
                .transpose()?,
        );
        let (own, _) = traits.insert_full(RowTraits {
            labels: labels_under("labels.", cells, row)?,
            node_selector: labels_under("nodeSelector.", cells, row)?,
            priority_class_name: priority.and_then(|cell| cell.text(row)).map(Text::from),
        });
        let (index, traits) = (trace.rows.len() as u32, own as u32);
        trace.rows.push(TraceRow {
            arrival,
            lifetime,
            index,
            traits,
        });
        Ok(())
    })?;
    trace.resources = resources.iter().map(|cell| cell.field.clone()).collect();
    trace.traits = traits.into_iter().collect();
    trace.rows.sort_by_key(|row| row.arrival);
    let first = trace
        .rows
        .first()
        .map_or(Span::ZERO, |row| row.arrival.since_start());
    if clock.has_dates == Some(true) || first >= UNIX_TIME_MIN {
        trace
            .rows
            .iter_mut()
            .for_each(|row| row.arrival = row.arrival - first);
    }
    let remarks = remarks_on(&trace);
    Ok((Arc::new(trace), remarks))
}

fn remarks_on(trace: &TraceRows) -> Remarks {
    let amounts = |resource: &str| {
        let column = trace.resources.iter().position(|name| &**name == resource);
        column.into_iter().flat_map(|column| {
            trace
                .amounts
                .iter()
                .skip(column)
                .step_by(trace.resources.len())
        })
    };
    let mut remarks = Remarks::default();
    for resource in [keys::CPU, keys::MEMORY] {
        let lacking =
            trace.rows.len() - amounts(resource).filter(|amount| !amount.is_zero()).count();
        if lacking > 0 {
            remarks.assumed.push(format!(
                "{lacking} of {} rows give no {resource}, and request only what the template does",
                trace.rows.len()
            ));
        }
    }
    if amounts(keys::MEMORY)
        .max()
        .is_some_and(|most| (1..MEBIBYTE).contains(&most.units()))
    {
        remarks.assumed.push(
            "memory is in bytes, though every row has under 1Mi: is a `unit` missing?".into(),
        );
    }
    let is_shared = |name: &&Text| {
        name.contains('/') && amounts(name).any(|amount| amount.millis() % 1000 != 0)
    };
    for name in trace.resources.iter().filter(is_shared) {
        remarks.not_modelled.push(format!(
            "shared devices: a fraction of {name} takes a whole one"
        ));
    }
    remarks
}
