//! The rows of traces and of node files.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use csv::StringRecord;
use indexmap::IndexSet;
use rustc_hash::{FxBuildHasher, FxHashSet};

use super::cells::{Cell, Moment};
use super::error::Problem;
use super::notes::Note;
use super::objects::Objects;
use super::source::Source;
use super::table::Table;
use crate::model::scenario::{Column, NodeRow, RowTraits, ScenarioSpec, TraceRow, TraceRows};
use crate::model::syntax::{check_label_key, check_name, check_resource_name};
use crate::model::validate::Checker;
use crate::model::{Map, Text, keys};
use crate::time::{Span, Time};

const TRACE_COLUMNS: [&str; 4] = ["arrival", "lifetime", keys::CPU, keys::MEMORY];
const NODE_COLUMNS: [&str; 5] = ["name", "zone", keys::CPU, keys::MEMORY, keys::PODS];
/// A number of seconds this large is a Unix time: it is more than thirty years.
const UNIX_TIME_MIN: Span = Span::seconds(1_000_000_000);

/// A file's rows, and what in it is not modelled.
type Loaded<T> = (T, Vec<String>);
type Memory<T> = Mutex<HashMap<(PathBuf, Map<Column>), Loaded<T>, FxBuildHasher>>;

/// The files that have been read, so that a sweep reads each once.
#[derive(Debug, Default)]
pub(super) struct Cache {
    traces: Memory<Arc<TraceRows>>,
    nodes: Memory<Arc<[NodeRow]>>,
}

/// One file that a Scenario names.
struct Request<'a> {
    path: PathBuf,
    columns: &'a Map<Column>,
    /// The columns that need no mapping.
    usual: &'a [&'a str],
    subject: String,
}

impl Request<'_> {
    fn load<T: Clone>(
        self,
        memory: &Memory<T>,
        read: fn(&Table, &[Cell]) -> Result<Loaded<T>, Vec<Problem>>,
        checker: &mut Checker,
        objects: &mut Objects,
    ) -> Option<T> {
        checker.require(
            self.path.is_file(),
            "file",
            format_args!("there is no file {}", self.path.display()),
        );
        let mut memory = memory.lock().ok().filter(|_| self.path.is_file())?;
        let key = (self.path.clone(), self.columns.clone());
        let loaded = memory
            .get(&key)
            .cloned()
            .map_or_else(|| self.read_with(read), Ok);
        let (rows, topics) = loaded
            .map_err(|problems| objects.problems.extend(problems))
            .ok()?;
        let note = |topic: &String| Note {
            topic: topic.clone(),
            subject: self.subject.clone(),
        };
        objects.notes.extend(topics.iter().map(note));
        memory.insert(key, (rows.clone(), topics));
        Some(rows)
    }

    fn read_with<T>(
        &self,
        read: fn(&Table, &[Cell]) -> Result<Loaded<T>, Vec<Problem>>,
    ) -> Result<Loaded<T>, Vec<Problem>> {
        let source = Source::read(&self.path, false).map_err(|problem| vec![problem])?;
        let mapped = self
            .columns
            .iter()
            .map(|(_, column)| column.column.as_str());
        let table = Table::open(
            &source,
            &mapped.chain(self.usual.iter().copied()).collect::<Vec<_>>(),
        );
        let cells = self.cells(&table).map_err(|problem| vec![problem])?;
        let (rows, mut topics) = read(&table, &cells)?;
        let is_unread = |(position, name): &(usize, &str)| {
            !name.is_empty() && cells.iter().all(|cell| cell.position != *position)
        };
        let unread: Vec<&str> = table
            .column_names()
            .enumerate()
            .filter(is_unread)
            .map(|(_, name)| name)
            .collect();
        if !unread.is_empty() {
            topics.push(format!(
                "CSV columns that `columns` does not map: {}",
                unread.join(", ")
            ));
        }
        Ok((rows, topics))
    }

    /// Where each field is, in the order of the fields' names.
    fn cells(&self, table: &Table) -> Result<Vec<Cell>, Problem> {
        let mut cells = Vec::new();
        for (field, column) in self.columns.iter() {
            let cell = Cell::new(field, column, table.require(&column.column)?);
            cells.push(cell.map_err(|why| table.header_problem(why))?);
        }
        let is_mapped = |field: &str| {
            self.columns.contains(field) || (field == "lifetime" && self.columns.contains("end"))
        };
        for field in self.usual.iter().filter(|field| !is_mapped(field)) {
            let column = Column {
                column: (*field).to_owned(),
                unit: None,
            };
            cells.extend(
                table
                    .find(field)?
                    .and_then(|position| Cell::new(field, &column, position).ok()),
            );
        }
        cells.sort_by(|left, right| left.field.cmp(&right.field));
        Ok(cells)
    }
}

impl Cache {
    /// Gives each trace, and each pool that has a file, its rows.
    pub fn fill(
        &self,
        spec: &mut ScenarioSpec,
        folder: &Path,
        checker: &mut Checker,
        objects: &mut Objects,
    ) {
        checker.each("spec.traces", &mut spec.traces, |checker, trace| {
            let request = Request {
                path: folder.join(&trace.file),
                columns: &trace.columns,
                usual: &TRACE_COLUMNS,
                subject: format!("trace {}", trace.name),
            };
            trace.rows = request
                .load(&self.traces, read_trace, checker, objects)
                .unwrap_or_default();
        });
        checker.each("spec.nodePools", &mut spec.node_pools, |checker, pool| {
            let Some(file) = &pool.file else { return };
            let request = Request {
                path: folder.join(file),
                columns: &pool.columns,
                usual: &NODE_COLUMNS,
                subject: format!("pool {}", pool.name),
            };
            pool.rows = request
                .load(&self.nodes, read_nodes, checker, objects)
                .unwrap_or_default();
        });
    }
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
        let checked = match prefixes
            .iter()
            .find_map(|prefix| cell.field.strip_prefix(prefix))
        {
            Some(key) => check_label_key(key),
            None if &*cell.field == keys::PODS => Ok(resources.push(cell)),
            None => check_resource_name(&cell.field).map(|()| resources.push(cell)),
        };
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
    check_name(&name)?;
    if earlier.insert(name.clone()) {
        Ok(name)
    } else {
        Err(format!("an earlier row is called `{name}` too"))
    }
}

fn read_nodes(table: &Table, cells: &[Cell]) -> Result<Loaded<Arc<[NodeRow]>>, Vec<Problem>> {
    let resources = resource_cells(table, cells, &["name", "zone"], &["labels."])?;
    let cell = |field: &str| cells.iter().find(|cell| &*cell.field == field);
    if cells.is_empty() {
        table.require(keys::CPU).map_err(|problem| vec![problem])?;
    }
    let (mut nodes, mut names) = (Vec::new(), FxHashSet::default());
    table.each_row(|row| {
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
    Ok((nodes.into(), Vec::new()))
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

fn read_trace(table: &Table, cells: &[Cell]) -> Result<Loaded<Arc<TraceRows>>, Vec<Problem>> {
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
    table.each_row(|row| {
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
    let topics = fractions_of_devices(&trace);
    Ok((Arc::new(trace), topics))
}

fn fractions_of_devices(trace: &TraceRows) -> Vec<String> {
    let width = trace.resources.len();
    let has_fraction = |column: usize| {
        trace
            .amounts
            .iter()
            .skip(column)
            .step_by(width)
            .any(|amount| amount.millis() % 1000 != 0)
    };
    let shared = trace
        .resources
        .iter()
        .enumerate()
        .filter(|(column, name)| name.contains('/') && has_fraction(*column));
    shared
        .map(|(_, name)| format!("shared devices: a fraction of {name} takes a whole one"))
        .collect()
}
