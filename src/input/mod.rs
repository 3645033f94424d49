//! From bytes to a checked [`Scenario`]. Nothing here runs anything.
//!
//! Files are read and parsed once, by [`Inputs::read`]. Only the documents that use params are
//! read again for each point of a sweep, by [`Inputs::scenario`].

mod cells;
mod checks;
mod commands;
mod csv_files;
mod document;
mod error;
mod files;
mod flag_pool;
mod notes;
mod objects;
mod params;
mod parts;
mod resolve;
mod rows;
mod scenario_document;
mod source;
mod table;

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use rayon::prelude::*;
use serde_json::Value;

use crate::model::plugin::Plugins;
use crate::model::scenario::{Params, Scenario};
use crate::model::tree::Node;
use crate::time::Span;
use document::{Entry, Unread};
use error::Problem;
use files::CutFile;
use params::Substitution;
use source::Source;

pub use error::InputError;
pub(crate) use params::param_value;

/// The param that sizes the pool which `--nodes` adds.
const NODES_PARAM: &str = "nodes";

/// What the command line adds to the files.
#[derive(Clone, Debug, Default)]
pub struct Options {
    /// Replaces the Scenario's seed.
    pub seed: Option<u64>,
    /// Replaces the Scenario's duration.
    pub duration: Option<Span>,
    /// Values for params, which beat the Scenario's.
    pub set: Params,
    /// Params that get their values only in [`Inputs::scenario`].
    pub varied: Vec<String>,
    /// A file of kubectl commands, one a line.
    pub script: Option<PathBuf>,
    /// kubectl commands, to run after those of `script`.
    pub commands: Vec<String>,
    /// More expectations, each `[WORKLOAD:]METRIC<=VALUE` or with `>=`.
    pub expect: Vec<String>,
    /// Adds a pool `node` of this size, which is then the param `nodes`.
    pub nodes: Option<u32>,
    /// What each node of that pool offers. Default `cpu=4,memory=16Gi`.
    pub shape: Option<String>,
    /// How many zones that pool has. Default 3.
    pub zones: Option<u32>,
    /// Scheduler plugins of your own, which a profile can enable by name.
    pub plugins: Plugins,
}

/// Parsed input, from which a [`Scenario`] can be made for any values of the params.
#[derive(Debug)]
pub struct Inputs {
    name: String,
    options: Options,
    scenario: Option<Unread>,
    /// The params that have a value unless one is passed in.
    defaults: Params,
    entries: Vec<Entry>,
    script: Option<Arc<Source>>,
    skipped_files: usize,
    tables: csv_files::Cache,
}

/// The values in a Scenario's `params`. One that is only in `sweep.vary` has its first value there.
fn declared_params(spec: Node) -> Params {
    let varied = spec
        .find(&["sweep", "vary"])
        .into_iter()
        .flat_map(Node::entries);
    let firsts = varied.filter_map(|(name, values)| Some((name, values.items().next()?)));
    let given = spec.get("params").into_iter().flat_map(Node::entries);
    let with_value = |(name, value): (&str, Node)| (name.to_owned(), value.to_value());
    firsts.chain(given).map(with_value).collect()
}

fn only_scenario(files: &[CutFile]) -> Result<Option<Unread>, Problem> {
    let mut found = files.iter().flat_map(CutFile::scenarios);
    let (first, second) = (found.next(), found.next());
    if let (Some(first), Some(second)) = (&first, second) {
        let message = format!(
            "the input may hold only one Scenario, and {} has one already",
            first.source.name
        );
        return Err(Problem::at(
            &second.source,
            second.tree.root().locate("kind"),
            message,
        ));
    }
    Ok(first)
}

/// The files that a Scenario's `manifests` names.
fn included_sources(
    scenario: &Unread,
    params: &Substitution,
) -> Result<Vec<Arc<Source>>, InputError> {
    let listed = scenario.tree.root().find(&["spec", "manifests"]);
    let mut paths = Vec::new();
    for item in listed.into_iter().flat_map(Node::items) {
        let written = item.text().unwrap_or_default();
        let path = scenario.source.folder.join(params.in_text(written));
        if written.contains("$(") || !path.exists() {
            let why = if path.exists() || written.contains("$(") {
                "a path in `manifests` cannot depend on a param"
            } else {
                "no such file or folder"
            };
            return Err(Problem::at(
                &scenario.source,
                item.at(),
                format!("cannot read {}: {why}", path.display()),
            )
            .into());
        }
        paths.push(path);
    }
    source::read_paths(&paths)
}

/// `apps/web-1.2.yaml.gz` gives `web-1.2`.
fn name_of_path(path: &Path) -> String {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    let endings = [".gz", ".yaml", ".yml", ".json"].into_iter();
    let stem = endings.fold(&*name, |stem, ending| stem.trim_end_matches(ending));
    match stem.trim_start_matches('.') {
        "" | "-" => "scenario".to_owned(),
        stem => stem.to_owned(),
    }
}

impl Inputs {
    /// Reads files, folders and `-` for standard input.
    pub fn read(paths: &[impl AsRef<Path>], options: &Options) -> Result<Inputs, InputError> {
        let paths: Vec<PathBuf> = paths.iter().map(|path| path.as_ref().to_owned()).collect();
        let name = name_of_path(paths.first().map_or(Path::new(""), PathBuf::as_path));
        Inputs::of_sources(name, &source::read_paths(&paths)?, options)
    }

    /// Reads YAML or JSON from memory. Paths in it are relative to the current folder.
    pub fn from_text(text: &str, options: &Options) -> Result<Inputs, InputError> {
        Inputs::of_sources(
            "scenario".into(),
            &[Source::of_text("input", text)],
            options,
        )
    }

    fn of_sources(
        name: String,
        sources: &[Arc<Source>],
        options: &Options,
    ) -> Result<Inputs, InputError> {
        let mut files = CutFile::all(sources);
        let scenario = only_scenario(&files)?;
        let spec = scenario
            .as_ref()
            .and_then(|scenario| scenario.tree.root().get("spec"));
        let mut defaults = spec.map(declared_params).unwrap_or_default();
        defaults.extend(
            options
                .nodes
                .map(|count| (NODES_PARAM.to_owned(), Value::from(count))),
        );
        defaults.extend(options.set.clone());

        let params = Substitution::new(defaults.clone());
        let included = scenario
            .iter()
            .map(|scenario| included_sources(scenario, &params))
            .next();
        let included = included.transpose()?.unwrap_or_default();
        // They take the Scenario's place, so what follows it on the command line is applied over them.
        let own = scenario.as_ref().and_then(|scenario| {
            sources
                .iter()
                .position(|source| Arc::ptr_eq(source, &scenario.source))
        });
        files.splice(own.unwrap_or(0)..own.unwrap_or(0), CutFile::all(&included));

        let declared: BTreeSet<String> = defaults.keys().chain(&options.varied).cloned().collect();
        let read: Vec<Option<Vec<Entry>>> = files
            .par_iter()
            .map(|file| file.entries(&declared))
            .collect();
        let script = options
            .script
            .as_deref()
            .map(|path| Source::read(path, false));
        Ok(Inputs {
            name,
            options: options.clone(),
            defaults,
            skipped_files: read.iter().filter(|entries| entries.is_none()).count(),
            entries: read.into_iter().flatten().flatten().collect(),
            script: script.transpose()?,
            scenario,
            tables: csv_files::Cache::default(),
        })
    }

    /// The CSV files that a Scenario made from this input has read.
    pub(crate) fn table_paths(&self, scenario: &Scenario) -> Vec<PathBuf> {
        let Some(Unread { source, .. }) = &self.scenario else {
            return Vec::new();
        };
        let traces = scenario.spec.traces.iter().map(|trace| &trace.file);
        let pools = scenario.spec.node_pools.iter().flat_map(|pool| &pool.file);
        traces
            .chain(pools)
            .map(|file| source.folder.join(file))
            .collect()
    }

    /// The checked Scenario, with `overrides` laid over the params.
    pub fn scenario(&self, overrides: &Params) -> Result<Scenario, InputError> {
        resolve::resolve(self, overrides)
    }
}
