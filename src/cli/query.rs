//! What `get` and `describe` share: which objects to show, and when.

use std::path::Path;
use std::sync::Arc;

use super::common::Common;
use super::{CliError, print_aside};
use crate::engine::{RunOptions, Simulation};
use crate::model::command::{FieldSelector, Selection};
use crate::model::selector::LabelSelector;
use crate::report::screen::assumption_lines;
use crate::time::{Span, Time};

#[derive(clap::Args)]
pub struct Query {
    /// What to show, by kubectl's names: pods, deploy/web, nodes,pdb or all
    #[arg(value_name = "KIND[/NAME]")]
    objects: String,
    /// Look after everything that happens at this time, such as 0s or 90m [default: the end]
    #[arg(long, value_name = "TIME")]
    at: Option<Span>,
    /// Only this namespace [default: all]
    #[arg(short, long)]
    namespace: Option<String>,
    /// Every namespace, as without -n
    #[arg(short = 'A', long, hide = true)]
    all_namespaces: bool,
    /// Only objects with these labels: app=web,tier!=db
    #[arg(short = 'l', long)]
    selector: Option<LabelSelector>,
    /// Only objects with these fields: spec.nodeName=node-0,status.phase!=Running
    #[arg(long, value_name = "SELECTOR")]
    field_selector: Option<FieldSelector>,
    #[command(flatten)]
    pub common: Common,
}

impl Query {
    /// The objects, and whether events are among them.
    pub fn selection(&self) -> Result<(Selection, bool), String> {
        let namespace = self.namespace.as_deref().filter(|_| !self.all_namespaces);
        let operands = std::slice::from_ref(&self.objects);
        let (mut selection, events) = Selection::parse(operands, namespace)?;
        selection.labels = self.selector.clone().unwrap_or_default();
        selection.select_fields(self.field_selector.clone().unwrap_or_default())?;
        self.refuse_name_among_paths()?;
        Ok((selection, events))
    }

    /// kubectl takes `pod web-0`, but here the second word is a path.
    fn refuse_name_among_paths(&self) -> Result<(), String> {
        let words = self.common.replay_words();
        let is_name = |word: &&String| {
            !word.starts_with('-') && !word.contains(['.', '/']) && !Path::new(word).exists()
        };
        match words.first().filter(is_name) {
            Some(name) if !self.objects.contains('/') => Err(format!(
                "there is no file `{name}`: to name an object, write {}/{name}",
                self.objects
            )),
            _ => Ok(()),
        }
    }

    /// Runs the input up to `--at`. Events are kept only with `history`.
    pub fn simulate(&self, history: bool) -> Result<Simulation, CliError> {
        let scenario = Arc::new(self.common.scenario()?);
        let at = self.at.map(|span| Time::ZERO + span);
        let simulation = Simulation::inspect(
            scenario,
            at,
            &RunOptions {
                history,
                ..RunOptions::default()
            },
        )?;
        let not_modelled = &simulation.cluster().notes.not_modelled;
        self.common.name_not_modelled(&Vec::from_iter(not_modelled));
        for line in assumption_lines(&simulation.assumptions(), "podsim run -o json") {
            print_aside(&line);
        }
        if let Err(failure) = simulation.check_commands() {
            print_aside(&format!("warning: {failure}"));
        }
        Ok(simulation)
    }
}
