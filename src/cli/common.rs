//! The flags that every command with input takes.

use std::collections::BTreeSet;
use std::io;
use std::path::PathBuf;
use std::sync::Mutex;

use clap::{Args, ValueEnum};
use serde::Serialize;
use serde_json::Value;

use super::paths::Paths;
use super::{CliError, print_aside};
use crate::input::{Inputs, Options, param_value};
use crate::model::command::{Command, GetFormat};
use crate::model::scalar::text_of;
use crate::model::scenario::{Params, Scenario};
use crate::model::shell::shell_words;
use crate::report::words::printable;
use crate::time::Span;

#[derive(Args)]
pub struct Common {
    #[command(flatten)]
    paths: Paths,
    /// Print one JSON document and nothing else
    #[arg(short, long, value_name = "FORMAT")]
    output: Option<Output>,

    /// The only source of chance [default: the Scenario's, or 1]
    #[arg(long, value_name = "N", help_heading = "Scenario")]
    pub seed: Option<u64>,
    /// Give the param $(NAME) a value
    #[arg(long, value_name = "NAME=VALUE", value_parser = assignment, help_heading = "Scenario")]
    pub set: Vec<(String, Value)>,
    /// How long to run, such as 90m or 2d [default: until nothing changes]
    #[arg(long, value_name = "TIME", help_heading = "Scenario")]
    duration: Option<Span>,
    /// A kubectl command, run once the cluster has settled; may be repeated
    #[arg(
        long = "do",
        value_name = "COMMAND",
        allow_hyphen_values = true,
        help_heading = "Scenario"
    )]
    commands: Vec<String>,
    /// A file of kubectl commands, one a line, run before those of --do
    #[arg(long, value_name = "FILE", help_heading = "Scenario")]
    script: Option<PathBuf>,
    /// What must hold: '[WORKLOAD:]METRIC<=VALUE', or with >=
    #[arg(long, value_name = "BOUND", help_heading = "Scenario")]
    expect: Vec<String>,
    /// Add a pool `node` of this many nodes; the count is the param `nodes`
    #[arg(long, value_name = "N", help_heading = "Scenario")]
    nodes: Option<u32>,
    /// What each of those nodes offers [default: cpu=4,memory=16Gi]
    #[arg(long, value_name = "RESOURCES", help_heading = "Scenario")]
    shape: Option<String>,
    /// How many zones those nodes are in, or 0 for none [default: 3]
    #[arg(long, value_name = "N", help_heading = "Scenario")]
    zones: Option<u32>,

    /// What has been named as not modelled already.
    #[arg(skip)]
    named: Mutex<BTreeSet<String>>,
}

/// All but `json` are for `get` alone.
#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
enum Output {
    Json,
    #[value(hide = true)]
    Yaml,
    #[value(hide = true)]
    Wide,
    #[value(hide = true)]
    Name,
}

fn assignment(text: &str) -> Result<(String, Value), String> {
    let (name, value) = text
        .split_once('=')
        .filter(|(name, _)| !name.is_empty())
        .ok_or("write NAME=VALUE")?;
    Ok((name.to_owned(), param_value(value)))
}

impl Common {
    pub fn is_json(&self) -> bool {
        self.output == Some(Output::Json)
    }

    /// For `get`, which has more formats than the other commands. Call it before reading input.
    pub fn take_format(&mut self) -> GetFormat {
        match self.output.take() {
            None => GetFormat::Table,
            Some(Output::Json) => GetFormat::Json,
            Some(Output::Yaml) => GetFormat::Yaml,
            Some(Output::Wide) => GetFormat::Wide,
            Some(Output::Name) => GetFormat::Name,
        }
    }

    /// Reads the input. `varied` are the params that get their values later, point by point.
    pub fn inputs(&self, varied: &[String]) -> Result<Inputs, CliError> {
        if self.output.is_some() && !self.is_json() {
            return Err("this command's only other format is `-o json`"
                .to_owned()
                .into());
        }
        let has_params = self.nodes.is_some() || !varied.is_empty() || !self.set.is_empty();
        if self.paths.0.is_empty()
            && !has_params
            && self.script.is_none()
            && self.commands.is_empty()
        {
            return Err("there is no input: name a file or folder, or - for standard input; `podsim init` writes a Scenario to start from".to_owned().into());
        }
        self.refuse_unquoted_command()?;
        let options = Options {
            seed: self.seed,
            duration: self.duration,
            set: self.set.iter().cloned().collect(),
            varied: varied.to_vec(),
            script: self.script.clone(),
            commands: self.commands.clone(),
            expect: self.expect.clone(),
            nodes: self.nodes,
            shape: self.shape.clone(),
            zones: self.zones,
            plugins: super::PLUGINS.get().cloned().unwrap_or_default(),
        };
        Ok(Inputs::read(&self.paths.0, &options)?)
    }

    /// Without quotes, `--do drain node-0` is the command `drain` and the path `node-0`.
    fn refuse_unquoted_command(&self) -> Result<(), String> {
        let is_one_word = |line: &&String| !line.contains([' ', '$']);
        let is_missing = |path: &&PathBuf| path.as_os_str() != "-" && !path.exists();
        let verb = self.commands.iter().find(is_one_word);
        match verb.zip(self.paths.0.iter().find(is_missing)) {
            Some((verb, operand)) => Err(format!(
                "there is no file `{0}`: put the whole command in quotes, as in --do '{verb} {0}'",
                operand.display()
            )),
            None => Ok(()),
        }
    }

    /// Reads the input for a single run, and names what it does not model.
    pub fn scenario(&self) -> Result<Scenario, CliError> {
        let scenario = self.inputs(&[])?.scenario(&Params::new())?;
        self.name_not_modelled(&scenario.not_modelled);
        Ok(scenario)
    }

    /// Prints to standard error those that have not been printed yet.
    pub fn name_not_modelled(&self, things: &[impl AsRef<str>]) {
        let Ok(mut named) = self.named.lock() else {
            return;
        };
        let things = things.iter().map(AsRef::as_ref);
        for thing in things.filter(|&thing| named.insert(thing.to_owned())) {
            print_aside(&format!("not modelled: {}", printable(thing)));
        }
    }

    pub fn print_json(&self, value: &impl Serialize) -> io::Result<()> {
        super::print_json(value)
    }

    /// The paths and flags that give the same run again, as a shell takes them.
    pub fn replay_line(&self) -> String {
        let seed = self
            .seed
            .map(|seed| ["--seed".to_owned(), seed.to_string()]);
        let mut words = self.replay_words();
        words.extend(seed.into_iter().flatten());
        shell_words(&words)
    }

    /// The paths and flags that give the same input again, unquoted. `--seed` is left to the caller.
    pub fn replay_words(&self) -> Vec<String> {
        let mut words: Vec<String> = self
            .paths
            .0
            .iter()
            .map(|path| path.display().to_string())
            .collect();
        let mut add = |flag: &str, value: Option<String>| {
            words.extend(value.into_iter().flat_map(|value| [flag.to_owned(), value]))
        };
        add("--nodes", self.nodes.map(|count| count.to_string()));
        add("--shape", self.shape.clone());
        add("--zones", self.zones.map(|count| count.to_string()));
        add("--duration", self.duration.map(|span| span.to_string()));
        for (name, value) in &self.set {
            add("--set", Some(format!("{name}={}", text_of(value))));
        }
        add(
            "--script",
            self.script.as_ref().map(|path| path.display().to_string()),
        );
        self.commands
            .iter()
            .for_each(|command| add("--do", Some(Command::printable_line(command))));
        self.expect
            .iter()
            .for_each(|bound| add("--expect", Some(bound.clone())));
        words
    }
}
