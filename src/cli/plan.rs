//! `podsim plan`.

use std::path::PathBuf;

use clap::ValueEnum;

use super::common::Common;
use super::sweep::pass_rate;
use super::{CliResult, Verdict, print, print_aside};
use crate::report::files::Folder;
use crate::report::pages::write_plan_report;
use crate::report::plan::Screen;
use crate::report::progress::with_progress;
use crate::report::words::printable;
use crate::study::{Axis, Plan, Survive};

/// How few nodes? Finds the cheapest params whose runs meet `expect` and leave nothing Pending
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  podsim plan app.yaml --search nodes=1..50
  podsim plan app.yaml --search nodes=1..50 --survive zone
  podsim plan scenario.yaml --search small=0..20 --search large=0..10 --expect 'waitP99Seconds<=30'

The exit status is 1 if no candidate passes.")]
pub struct Arguments {
    #[command(flatten)]
    common: Common,
    /// A param and the values it may take: NAME=1..50, NAME=10..500:10 or NAME=a,b; may be repeated
    #[arg(long, value_name = "NAME=VALUES", required = true)]
    search: Vec<Axis>,
    /// On how many seeds the answer must rest [default: 100]
    #[arg(long, value_name = "N")]
    seeds: Option<u64>,
    /// The share of them, from 0 to 1, that must pass [default: 0.95]
    #[arg(long, value_name = "SHARE", value_parser = pass_rate)]
    pass_rate: Option<f64>,
    /// A run must also pass with any one node, or any one zone, deleted
    #[arg(long, value_name = "LOSS")]
    survive: Option<Loss>,
    /// Also write plan.json, a chart and report.html there
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
}

#[derive(Clone, Copy, ValueEnum)]
enum Loss {
    Node,
    Zone,
}

pub fn run(arguments: Arguments) -> CliResult {
    let common = &arguments.common;
    let names: Vec<_> = arguments
        .search
        .iter()
        .map(|axis| axis.name.clone())
        .collect();
    let inputs = with_progress("reading", None, |_| common.inputs(&names))?;
    let mut plan = Plan::new(&inputs)
        .seeds(arguments.seeds)
        .pass_rate(arguments.pass_rate)
        .survive(arguments.survive.map(|loss| match loss {
            Loss::Node => Survive::Node,
            Loss::Zone => Survive::Zone,
        }))
        .replay_words(common.replay_words());
    for axis in &arguments.search {
        plan = plan.search(&axis.name, axis.values.clone());
    }
    let report = with_progress("planning", None, |progress| {
        plan.run_watched(|label| progress.set_message(format!("trying {}", printable(label))))
    })?;
    common.name_not_modelled(&report.not_modelled);
    let folder = arguments.out.as_deref();
    if let Some(folder) = folder.map(Folder::create).transpose()? {
        folder.write_json("plan.json", &report)?;
        write_plan_report(&folder, &report)?;
    }
    if common.is_json() {
        for warning in &report.warnings {
            print_aside(&format!("warning: {warning}"));
        }
        common.print_json(&report)?;
    } else {
        let report = &report;
        print(&Screen { report, folder }.to_string())?;
    }
    Ok(Verdict::of(report.best.is_some()))
}
