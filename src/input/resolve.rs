//! Makes a `Scenario` of parsed input and the params' values.

use rayon::prelude::*;
use serde::Deserialize;

use super::checks::{self, Totals};
use super::commands::CommandReader;
use super::document::{Entry, Unread};
use super::error::{InputError, Problem};
use super::notes;
use super::objects::Objects;
use super::params::{Substitution, placeholders};
use super::rows::MEBIBYTE;
use super::{Inputs, NODES_PARAM, Options};
use crate::model::command::pairs;
use crate::model::policy::CountOrPercent;
use crate::model::scalar::text_of;
use crate::model::scenario::{NodePool, Params, Scenario, ScenarioSpec};
use crate::model::tree::{Node, Reading, Tree, read_value};
use crate::model::validate::{Checker, Fault};
use crate::model::{ResourceList, Text, keys, spelling};

const SHAPE_DEFAULT: &str = "cpu=4,memory=16Gi";
const ZONES_DEFAULT: u32 = 3;
const ZONES_MAX: u32 = 26;

#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
struct ScenarioDocument {
    api_version: Option<String>,
    #[serde(rename = "kind")]
    _kind: String,
    #[serde(default)]
    metadata: ScenarioMetadata,
    #[serde(default)]
    spec: ScenarioSpec,
}

#[derive(Default, Deserialize)]
struct ScenarioMetadata {
    name: Option<String>,
}

fn gather_objects(inputs: &Inputs, params: &Substitution) -> Objects {
    let read_again = |entry: &Entry| match entry {
        Entry::WithParams(unread) => Some(unread.read(params)),
        _ => None,
    };
    let fresh: Vec<Vec<Entry>> = inputs.entries.par_iter().filter_map(read_again).collect();
    let mut fresh = fresh.iter();
    let mut objects = Objects::with_capacity(inputs.entries.len());
    for entry in &inputs.entries {
        match entry {
            Entry::WithParams(_) => fresh
                .next()
                .into_iter()
                .flatten()
                .for_each(|entry| objects.add(entry)),
            _ => objects.add(entry),
        }
    }
    objects
}

/// A fault for each `$(...)` that is left, but for `$(node)` in the timeline.
fn undeclared_params(spec: Node, params: &Params) -> Vec<Fault> {
    let declared: Vec<&str> = params.keys().map(String::as_str).collect();
    let mut faults = Vec::new();
    for (field, value) in spec.entries().filter(|(field, _)| *field != "params") {
        for (text, at) in value.texts() {
            let left =
                placeholders(text).filter(|(name, _)| (field, *name) != ("timeline", "node"));
            faults.extend(left.map(|(name, _)| {
                let hint = match spelling::nearest(name, &declared) {
                    Some(right) => format!("did you mean $({right})?"),
                    None => format!("declare it under `params`, or pass --set {name}=VALUE"),
                };
                let message = format!("$({name}) is not a param: {hint}");
                Fault {
                    path: format!("spec.{field}"),
                    message,
                    at,
                }
            }));
        }
    }
    faults
}

/// Reads a Scenario whose params are filled in. Misspelt fields in its pod templates are errors too.
fn read_document(root: Node, params: &Params) -> Result<ScenarioDocument, Vec<Fault>> {
    let mut faults = root
        .get("spec")
        .map_or_else(Vec::new, |spec| undeclared_params(spec, params));
    let mut reading = Reading::noting_strays();
    let read = reading.all_of(root, |reader| ScenarioDocument::deserialize(reader));
    faults.extend(notes::misspellings(&reading.into_strays()));
    match read {
        Ok(document)
            if document
                .api_version
                .as_deref()
                .is_some_and(|version| version != "podsim/v1") =>
        {
            let message = "this podsim reads podsim/v1".into();
            faults.push(Fault {
                path: "apiVersion".into(),
                message,
                at: root.locate("apiVersion"),
            });
        }
        Ok(document) if faults.is_empty() => return Ok(document),
        Ok(_) => {}
        Err(misreads) => faults.extend(
            misreads
                .into_iter()
                .filter(|one| !one.message.contains("$("))
                .map(Fault::from),
        ),
    }
    Err(faults)
}

/// The pool that `--nodes`, `--shape` and `--zones` describe.
fn pool_of_flags(options: &Options, count: &serde_json::Value) -> Result<NodePool, String> {
    let count = text_of(count)
        .parse()
        .map_err(|_| format!("the param `nodes` must be a number of nodes, not {count}"))?;
    let amounts = |text| {
        read_value::<ResourceList, serde_json::Error>(&pairs(text)?.into())
            .map_err(|why| why.to_string())
    };
    let mut allocatable = amounts(options.shape.as_deref().unwrap_or_default())
        .map_err(|why| format!("--shape: {why}"))?;
    let memory = allocatable
        .get(keys::MEMORY)
        .map_or(0, |memory| memory.units());
    if (1..MEBIBYTE).contains(&memory) {
        return Err(format!(
            "--shape: memory is {memory} bytes: give it a unit, as in memory=16Gi"
        ));
    }
    allocatable.fill_from(&amounts(SHAPE_DEFAULT)?);
    let zones = options.zones.unwrap_or(ZONES_DEFAULT);
    if zones > ZONES_MAX {
        return Err(format!("--zones: the most is {ZONES_MAX}, from a to z"));
    }
    Ok(NodePool {
        name: "node".into(),
        count: Some(CountOrPercent::Count(count)),
        zones: ('a'..='z')
            .take(zones as usize)
            .map(|zone| Text::from(zone.to_string()))
            .collect(),
        allocatable,
        ..NodePool::default()
    })
}

/// One call of `Inputs::scenario`.
struct Resolver<'a> {
    inputs: &'a Inputs,
    params: Substitution,
    objects: Objects,
    scenario: Scenario,
}

impl Resolver<'_> {
    fn complain(&mut self, message: String) {
        self.objects.problems.push(Problem::new(message));
    }

    fn complain_of(&mut self, written: &Unread, faults: &[Fault]) {
        let problems = faults
            .iter()
            .map(|fault| Problem::of_fault(&written.source, "Scenario", fault));
        self.objects.problems.extend(problems);
    }

    /// Reads the Scenario document, its steps and its CSV files. False if it could not be read at all.
    fn read_scenario(&mut self, written: &Unread) -> bool {
        let tree: Tree = self.params.in_tree(written.tree.root());
        let document = match read_document(tree.root(), &self.params.values) {
            Ok(document) => document,
            Err(faults) => {
                self.complain_of(written, &faults);
                return false;
            }
        };
        self.scenario.name = document
            .metadata
            .name
            .unwrap_or_else(|| self.inputs.name.clone());
        let mut spec = document.spec;
        spec.duration = self.inputs.options.duration.or(spec.duration);
        let mut checker = Checker::default();
        checker.within("spec", |checker| checks::spec(checker, &mut spec));
        let mut commands =
            CommandReader::new(&self.params, &mut self.objects, &written.source.folder);
        self.scenario.timeline =
            commands.timeline(&mut checker, &spec, &written.source, tree.root());
        spec.timeline = Vec::new();
        self.inputs.tables.fill(
            &mut spec,
            &written.source.folder,
            &mut checker,
            &mut self.objects,
        );
        for fault in &mut checker.faults {
            fault.at = tree.root().locate(&fault.path);
        }
        self.complain_of(written, &checker.faults);
        self.scenario.spec = spec;
        true
    }

    fn read_flags(&mut self) {
        let options = &self.inputs.options;
        let mut commands = CommandReader::new(&self.params, &mut self.objects, "".as_ref());
        self.scenario.script = commands.script(self.inputs.script.as_ref(), &options.commands);
        let spec = &mut self.scenario.spec;
        spec.seed = options.seed.unwrap_or(spec.seed);
        spec.duration = options.duration.or(spec.duration);
        for text in &options.expect {
            match self
                .params
                .in_text(text)
                .parse()
                .and_then(checks::known_metric)
            {
                Ok(expectation) => self.scenario.spec.expect.push(expectation),
                Err(why) => self.complain(format!("--expect: {why}")),
            }
        }
        if let Err(why) = self.add_pool_of_flags() {
            self.complain(why);
        }
    }

    /// `--search nodes=1..50` needs no `--nodes`, unless the input has its own use for that param.
    fn add_pool_of_flags(&mut self) -> Result<(), String> {
        let options = &self.inputs.options;
        let is_shaped = options.shape.is_some() || options.zones.is_some();
        let is_passed = options.set.contains_key(NODES_PARAM)
            || options.varied.iter().any(|name| name == NODES_PARAM);
        if options.nodes.is_none() && !is_shaped && (!is_passed || self.params.is_used(NODES_PARAM))
        {
            return Ok(());
        }
        if self.params.is_used(NODES_PARAM) {
            self.objects.assumptions.push(notes::Note {
                topic: "the pool `node` is added, and the input's own $(nodes) has its count too"
                    .into(),
                subject: "to change only that, use --set nodes=N without --nodes or --shape".into(),
            });
        }
        let count = self
            .params
            .take(NODES_PARAM)
            .ok_or("--shape and --zones describe the nodes of --nodes, which is missing")?;
        let mut pool = pool_of_flags(options, count)?;
        if self
            .scenario
            .spec
            .node_pools
            .iter()
            .any(|other| other.name == pool.name)
        {
            return Err("--nodes adds a pool called `node`, and the Scenario has one already: use --set to change a param".into());
        }
        let mut checker = Checker::default();
        checks::pool(&mut checker, &mut pool);
        self.scenario.spec.node_pools.push(pool);
        checker
            .faults
            .first()
            .map_or(Ok(()), |fault| Err(format!("--nodes: {fault}")))
    }

    fn check_params_are_used(&mut self) {
        let unused = self
            .params
            .values
            .keys()
            .filter(|name| !self.params.is_used(name));
        let used: Vec<&str> = self
            .params
            .values
            .keys()
            .map(String::as_str)
            .filter(|name| self.params.is_used(name))
            .collect();
        for name in unused {
            let hint =
                spelling::nearest(name, &used).map(|right| format!("did you mean `{right}`?"));
            let hint = hint.unwrap_or_else(|| format!("write $({name}) where its value should go"));
            let message = format!("nothing uses the param `{name}`: {hint}");
            let declared_in = self.inputs.scenario.as_ref().filter(|written| {
                written
                    .tree
                    .root()
                    .find(&["spec", "params", name])
                    .is_some()
            });
            self.objects.problems.push(match declared_in {
                Some(written) => Problem::at(
                    &written.source,
                    written.tree.root().locate(&format!("spec.params.{name}")),
                    message,
                ),
                None => Problem::new(message),
            });
        }
    }

    fn check_whole(&mut self) {
        let totals = Totals {
            nodes: self.objects.node_count(),
            pods: self.objects.replica_count(),
        };
        if let Err(why) = totals.check_with(&self.scenario.spec) {
            self.complain(why);
        }
        let mut scenarios = self.inputs.entries.iter().filter_map(|entry| match entry {
            Entry::Scenario(written) => Some(written),
            _ => None,
        });
        let own = self
            .inputs
            .scenario
            .as_ref()
            .map(|written| &written.source.text);
        if let Some(other) = scenarios.find(|other| Some(&other.source.text) != own) {
            let message = "the input may hold only one Scenario, and this one is in the `manifests` of another";
            self.objects.problems.push(Problem::at(
                &other.source,
                other.tree.root().locate("kind"),
                message,
            ));
        }
        if self.objects.problems.is_empty() {
            self.check_params_are_used();
        }
    }

    fn finish(mut self) -> Result<Scenario, InputError> {
        InputError::unless_empty(std::mem::take(&mut self.objects.problems))?;
        let mut scenario = self.scenario;
        scenario.assumptions = notes::summarise(self.objects.assumptions.iter());
        if self.inputs.skipped_files > 0 {
            let count = self.inputs.skipped_files;
            let files = if count == 1 {
                "file that holds"
            } else {
                "files that hold"
            };
            scenario
                .assumptions
                .push(format!("skipped {count} {files} no Kubernetes object"));
        }
        scenario.not_modelled = notes::summarise(self.objects.notes.iter());
        scenario.params = self.params.values;
        scenario.epoch = self.objects.epoch();
        scenario.release = self.objects.release();
        scenario.scheduler = self.objects.scheduler.unwrap_or_default();
        scenario.descheduler = self.objects.descheduler;
        scenario.objects = self.objects.objects;
        Ok(scenario)
    }
}

pub(super) fn resolve(inputs: &Inputs, overrides: &Params) -> Result<Scenario, InputError> {
    let mut values = inputs.defaults.clone();
    values.extend(overrides.clone());
    let params = Substitution::new(values);
    let objects = gather_objects(inputs, &params);
    let scenario = Scenario {
        name: inputs.name.clone(),
        plugins: inputs.options.plugins.clone(),
        ..Scenario::default()
    };
    let mut resolver = Resolver {
        inputs,
        params,
        objects,
        scenario,
    };
    if inputs
        .scenario
        .as_ref()
        .is_none_or(|written| resolver.read_scenario(written))
    {
        resolver.read_flags();
        resolver.check_whole();
    }
    resolver.finish()
}
