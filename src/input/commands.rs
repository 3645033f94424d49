//! Turns the timeline, `--script` and `--do` into commands, and loads the files that they name.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::document::{DocumentReader, Entry};
use super::error::Problem;
use super::files::CutFile;
use super::objects::Objects;
use super::params::{Substitution, placeholders};
use super::source::{Source, read_paths};
use crate::model::command::{Command, NODE_STAND_IN, NodeTarget, Verb};
use crate::model::scenario::{Distribution, ScenarioSpec, Step, StepAsWritten};
use crate::model::tree::Node;
use crate::model::validate::Checker;
use crate::model::{Manifest, Object};
use crate::time::Span;

/// The commands of a script, each with its offset. A `\` at the end of a line joins the next to it.
fn command_lines(text: &str) -> Vec<(u32, String)> {
    let mut commands: Vec<(u32, String)> = Vec::new();
    let mut is_continued = false;
    for line in text
        .split(['\n', '\r'])
        .map(str::trim)
        .filter(|line| !line.is_empty() && !line.starts_with('#'))
    {
        let words = line.trim_end_matches('\\');
        match commands.last_mut().filter(|_| is_continued) {
            Some((_, command)) => command.push_str(words),
            None => {
                let offset = line.as_ptr().addr() - text.as_ptr().addr();
                commands.push((
                    offset as u32,
                    words.strip_prefix("$ ").unwrap_or(words).to_owned(),
                ));
            }
        }
        is_continued = line.ends_with('\\');
    }
    commands
}

/// As kubectl would name what was applied: `apply pod/a, pod/b and 3 more`.
fn apply_text(manifests: &[Manifest]) -> String {
    const NAMED_MAX: usize = 3;
    let name =
        |one: &Manifest| format!("{}/{}", one.kind().names().kind.to_lowercase(), one.name());
    let named: Vec<String> = manifests.iter().take(NAMED_MAX).map(name).collect();
    let named = named.join(", ").replace(NODE_STAND_IN, "$(node)");
    match manifests.len().saturating_sub(NAMED_MAX) {
        0 => format!("apply {named}"),
        more => format!("apply {named} and {more} more"),
    }
}

pub(super) struct CommandReader<'a> {
    params: &'a Substitution,
    /// Takes the problems and notes of the files that commands name.
    objects: &'a mut Objects,
    /// What `-f` is relative to.
    folder: PathBuf,
}

impl<'a> CommandReader<'a> {
    pub fn new(
        params: &'a Substitution,
        objects: &'a mut Objects,
        folder: &Path,
    ) -> CommandReader<'a> {
        let folder = folder.to_owned();
        CommandReader {
            params,
            objects,
            folder,
        }
    }

    fn add_manifests(
        &mut self,
        entries: Vec<Entry>,
        manifests: &mut Vec<Manifest>,
    ) -> Result<(), String> {
        for entry in entries {
            match entry {
                Entry::Written(written) => {
                    if !self.objects.contains(&written.manifest) {
                        self.objects.problems.extend(written.gaps);
                    }
                    manifests.push(written.manifest);
                }
                Entry::Dumped(object) => manifests.push(as_manifest(object)?),
                Entry::WithParams(unread) => {
                    self.add_manifests(unread.read(self.params), manifests)?
                }
                Entry::Scheduler(_) | Entry::Descheduler(_) | Entry::Scenario(_) => {
                    return Err("a Scenario or a scheduler's or descheduler's configuration cannot be applied during a run".into());
                }
                Entry::Foreign(_) => {
                    return Err("each entry must be a Kubernetes object, with a `kind`".into());
                }
                other => self.objects.add(&other),
            }
        }
        Ok(())
    }

    fn read_file(&mut self, name: &str) -> Result<Vec<Manifest>, String> {
        let path =
            Some(self.folder.join(name)).filter(|path| path.exists() || !Path::new(name).exists());
        let path = path.unwrap_or_else(|| name.into());
        if name == "-" || !path.exists() {
            return Err(format!("the path \"{}\" does not exist", path.display()));
        }
        let sources = read_paths(&[path]).unwrap_or_else(|error| {
            self.objects.problems.extend(error.0);
            Vec::new()
        });
        let declared: BTreeSet<String> = self.params.values.keys().cloned().collect();
        let mut manifests = Vec::new();
        for file in CutFile::all(&sources) {
            self.add_manifests(file.entries(&declared).unwrap_or_default(), &mut manifests)?;
        }
        Ok(manifests)
    }

    fn parse(&mut self, line: &str) -> Result<Command, String> {
        Command::parse(line, &mut |name| self.read_file(name))
    }

    fn parse_outside_scenario(&mut self, line: &str) -> Result<Command, String> {
        let line = self.params.in_text(line);
        if placeholders(&line).any(|(name, _)| name == "node") {
            return Err("$(node) is only for a Scenario's steps that have `nodes`".into());
        }
        self.parse(&line)
    }

    /// The lines of `--script`, then those of `--do`.
    pub fn script(&mut self, file: Option<&Arc<Source>>, lines: &[String]) -> Vec<Command> {
        let mut commands = Vec::new();
        if let Some(file) = file {
            self.folder.clone_from(&file.folder);
            for (at, line) in command_lines(&file.text) {
                match self.parse_outside_scenario(&line) {
                    Ok(command) => commands.push(command),
                    Err(why) => self.objects.problems.push(Problem::at(file, at, why)),
                }
            }
        }
        self.folder = PathBuf::new();
        for line in lines {
            match self.parse_outside_scenario(line) {
                Ok(command) => commands.push(command),
                Err(why) => {
                    let start: Vec<&str> = line.split_whitespace().take(2).collect();
                    self.objects.problems.push(Problem::new(format!(
                        "--do '{} ...': {why}",
                        start.join(" ")
                    )));
                }
            }
        }
        commands
    }

    fn inline_apply(&mut self, source: &Arc<Source>, objects: Node) -> Result<Command, String> {
        let stand_in = Substitution::new([("node".to_owned(), NODE_STAND_IN.into())].into());
        let (tree, none) = (stand_in.in_tree(objects), BTreeSet::new());
        let mut reader = DocumentReader::new(source, &none);
        reader.read(tree.root(), None);
        let mut manifests = Vec::new();
        self.add_manifests(reader.entries, &mut manifests)?;
        Ok(Command::new(apply_text(&manifests), Verb::Apply(manifests)).noting_node())
    }

    /// `root` is the Scenario's document, from which inline objects are read so that their faults have lines.
    pub fn timeline(
        &mut self,
        checker: &mut Checker,
        spec: &ScenarioSpec,
        source: &Arc<Source>,
        root: Node,
    ) -> Vec<Step> {
        let nodes = root
            .find(&["spec", "timeline"])
            .into_iter()
            .flat_map(Node::items);
        let mut steps = Vec::new();
        checker.each(
            "spec.timeline",
            spec.timeline
                .iter()
                .zip(nodes.filter(|node| !node.is_null())),
            |checker, (step, node)| {
                let mut commands = own_commands(step);
                checker.each("kubectl", &step.kubectl, |checker, lines| {
                    for (_, line) in command_lines(lines) {
                        commands.extend(checker.accept("", self.parse(&line)));
                    }
                });
                if let Some(objects) = node.get("apply") {
                    commands.extend(checker.accept("apply", self.inline_apply(source, objects)));
                }
                let needs_nodes = step.fail.is_some()
                    || step.reclaim.is_some()
                    || commands.iter().any(|command| command.needs_node);
                checker.require(
                    step.nodes.is_some() || !needs_nodes,
                    "",
                    "`fail`, `reclaim` and $(node) need `nodes`, to say which",
                );
                let is_idle = step.nodes.is_some() && !needs_nodes && !commands.is_empty();
                checker.require(
                    !is_idle,
                    "nodes",
                    "nothing uses these nodes: write $(node) in the command",
                );
                steps.push(Step {
                    at: step.at.clone().unwrap_or(Distribution::Fixed(Span::ZERO)),
                    every: step.every.clone(),
                    until: step.until,
                    nodes: step.nodes.clone(),
                    commands,
                    may_fail: step.may_fail,
                });
            },
        );
        steps
    }
}

/// An object from a dump is applied as if someone had written it.
fn as_manifest(mut object: Object) -> Result<Manifest, String> {
    let meta = object.meta_mut();
    (meta.uid, meta.creation_timestamp, meta.deletion_timestamp) = (None, None, None);
    let mut value = object.to_value();
    if !matches!(object, Object::Node(_)) {
        value["status"].take();
    }
    Manifest::new(object.kind(), value)
}

/// The commands for a step's `fail`, `reclaim`, `resize` and `upgrade`.
fn own_commands(step: &StepAsWritten) -> Vec<Command> {
    let nodes = step.nodes.clone().unwrap_or_default();
    let selector = nodes
        .selector
        .map(|selector| format!(" -l {selector}"))
        .unwrap_or_default();
    let pick = nodes
        .pick
        .map(|pick| format!(" (pick {pick})"))
        .unwrap_or_default();
    let fail = step.fail.clone().map(|failure| {
        let lasting = failure.lasting.as_ref().and_then(Distribution::fixed);
        let lasting = lasting
            .map(|span| format!(" --for {span}"))
            .unwrap_or_default();
        Command::new(
            format!("fail{selector}{lasting}{pick}"),
            Verb::Fail(NodeTarget::Picked, failure),
        )
    });
    let reclaim = step.reclaim.clone().map(|reclaim| {
        Command::new(
            format!("reclaim{selector}{pick}"),
            Verb::Reclaim(NodeTarget::Picked, reclaim),
        )
    });
    let resize = step.resize.clone().map(|resize| {
        Command::new(
            format!("resize {} {}", resize.pool, resize.count),
            Verb::Resize(resize),
        )
    });
    let upgrade = step
        .upgrade
        .clone()
        .map(|upgrade| Command::new(format!("upgrade {}", upgrade.pool), Verb::Upgrade(upgrade)));
    [fail, reclaim, resize, upgrade]
        .into_iter()
        .flatten()
        .collect()
}
