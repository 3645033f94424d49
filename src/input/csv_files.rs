//! Finds the CSV files that a Scenario names, and the columns in them, and reads each only once.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use rustc_hash::FxBuildHasher;

use super::cells::Cell;
use super::error::Problem;
use super::notes::Note;
use super::objects::Objects;
use super::rows::{Loaded, read_nodes, read_trace};
use super::source::Source;
use super::table::Table;
use crate::model::scenario::{Column, NodeRow, ScenarioSpec, TraceRows};
use crate::model::validate::Checker;
use crate::model::{Map, keys};

const TRACE_COLUMNS: [&str; 4] = ["arrival", "lifetime", keys::CPU, keys::MEMORY];
const NODE_COLUMNS: [&str; 5] = ["name", "zone", keys::CPU, keys::MEMORY, keys::PODS];

type ReadRows<T> = fn(&Table, &[Cell]) -> Result<Loaded<T>, Vec<Problem>>;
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
        read: ReadRows<T>,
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
        let (rows, remarks) = loaded
            .map_err(|problems| objects.problems.extend(problems))
            .ok()?;
        let note = |topic: &String| Note {
            topic: topic.clone(),
            subject: self.subject.clone(),
        };
        objects.notes.extend(remarks.not_modelled.iter().map(note));
        objects.assumptions.extend(remarks.assumed.iter().map(note));
        memory.insert(key, (rows.clone(), remarks));
        Some(rows)
    }

    fn read_with<T>(&self, read: ReadRows<T>) -> Result<Loaded<T>, Vec<Problem>> {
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
        let (rows, mut remarks) = read(&table, &cells)?;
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
            remarks.not_modelled.push(format!(
                "CSV columns that `columns` does not map: {}",
                unread.join(", ")
            ));
        }
        Ok((rows, remarks))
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
