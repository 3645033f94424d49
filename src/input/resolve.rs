//! Makes a `Scenario` of parsed input and the params' values.

use rayon::prelude::*;

use super::checks::{self, Totals};
use super::commands::CommandReader;
use super::document::{Entry, Unread};
use super::error::{InputError, Problem};
use super::flag_pool::pool_of_flags;
use super::notes;
use super::objects::Objects;
use super::params::Substitution;
use super::scenario_document::read_document;
use super::{Inputs, NODES_PARAM};
use crate::model::scenario::{Params, Scenario};
use crate::model::spelling;
use crate::model::tree::Tree;
use crate::model::validate::{Checker, Fault};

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
            let text = self.params.in_text(text);
            match text.parse().and_then(checks::known_metric) {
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
        let pools = &self.scenario.spec.node_pools;
        if pools.iter().any(|other| other.name == pool.name) {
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
        let names = self.params.values.keys().map(String::as_str);
        let (used, unused): (Vec<_>, Vec<_>) = names.partition(|name| self.params.is_used(name));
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
    let written = inputs.scenario.as_ref();
    let is_readable = written.is_none_or(|written| resolver.read_scenario(written));
    if is_readable {
        resolver.read_flags();
        resolver.check_whole();
    }
    resolver.finish()
}
