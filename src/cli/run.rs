//! `podsim run`.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use clap::Args;

use super::common::Common;
use super::{CliError, CliResult, Verdict, print};
use crate::engine::{RunOptions, Simulation};
use crate::model::scenario::{Params, Scenario};
use crate::report::files::{Folder, default_folder};
use crate::report::progress::with_progress;
use crate::report::run::{CSV_FILES, Screen, write_files};

/// What happens? Runs the input once, prints a verdict and writes a report
#[derive(Args)]
pub struct Arguments {
    #[command(flatten)]
    common: Common,
    /// Where to write the report, charts and CSV files [default: output/NAME]
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    /// Write no files, which is faster and needs less memory
    #[arg(long)]
    summary_only: bool,
}

impl Arguments {
    /// The Scenario, and where its files go.
    fn read(&self) -> Result<(Scenario, Option<PathBuf>), CliError> {
        let inputs = self.common.inputs(&[])?;
        let scenario = inputs.scenario(&Params::new())?;
        if self.summary_only {
            return Ok((scenario, None));
        }
        let out = self
            .out
            .clone()
            .unwrap_or_else(|| default_folder(&scenario.name));
        spare_inputs(&out, &CSV_FILES, &inputs.table_paths(&scenario))?;
        Ok((scenario, Some(out)))
    }
}

/// A trace or a pool's file may well be called `pods.csv` or `nodes.csv`.
pub fn spare_inputs(out: &Path, written: &[&str], tables: &[PathBuf]) -> Result<(), String> {
    for written in written
        .iter()
        .filter_map(|name| out.join(name).canonicalize().ok())
    {
        let is_it = |table: &&PathBuf| table.canonicalize().is_ok_and(|read| read == written);
        if let Some(table) = tables.iter().find(is_it) {
            let table = table.display();
            return Err(format!(
                "{table} is an input, and the run would overwrite it; choose another folder with --out"
            ));
        }
    }
    Ok(())
}

pub fn run(arguments: Arguments) -> CliResult {
    let common = &arguments.common;
    let (scenario, out) = with_progress("reading", None, |_| arguments.read())?;
    common.name_not_modelled(&scenario.not_modelled);
    let words = common.replay_line();
    let options = RunOptions {
        history: out.is_some(),
        ..RunOptions::default()
    };
    let outcome = with_progress("simulating", None, |progress| {
        let mut simulation = Simulation::new(Arc::new(scenario), &options)?;
        // Only now is the input known to be good, and a bad folder is found before a long run.
        let folder = out.as_ref().map(Folder::create).transpose()?;
        simulation.run();
        let outcome = simulation.outcome();
        // Freeing a million pods one by one takes longer than leaving them to the system.
        std::mem::forget(simulation);
        if let Some(folder) = folder {
            progress.set_message("writing");
            write_files(&folder, &outcome, &format!("podsim run {words}"))?;
        }
        Ok::<_, CliError>(outcome)
    })?;
    common.name_not_modelled(&outcome.summary.not_modelled);
    if common.is_json() {
        common.print_json(&outcome.summary)?;
    } else {
        let screen = Screen {
            outcome: &outcome,
            arguments: &words,
            folder: out.as_deref(),
        };
        print(&screen.to_string())?;
    }
    Ok(Verdict::of(outcome.summary.passed))
}
