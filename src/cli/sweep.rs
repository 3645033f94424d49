//! `podsim sweep`.

use std::path::{Path, PathBuf};

use super::common::Common;
use super::run::spare_inputs;
use super::{CliError, CliResult, Verdict, print, print_aside, print_json};
use crate::report::files::{Folder, default_folder};
use crate::report::progress::with_progress;
use crate::report::sweep::{CSV_FILES, Screen, write_files};
use crate::report::words::counted;
use crate::study::{Axis, CheckedSweep, Journal, Part, Shard, Sweep, SweepReport, check_pass_rate};

/// How likely? What if? Runs many seeds at each value of some params
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  podsim sweep app.yaml --nodes 6 --do 'rollout restart deploy/web' --expect 'web:zoneSkewFinal<=1'
  podsim sweep scenario.yaml --vary nodes=10..50:10 --vary load=1,2 --seeds 200
  podsim sweep scenario.yaml --pass-rate 0.99
  podsim sweep scenario.yaml --seeds 10000 --shard 0/8 --out shards

A sweep that was interrupted goes on where it stopped when you run it again.")]
pub struct Arguments {
    #[command(flatten)]
    common: Common,
    /// How many seeds to run at each point, counting up from --seed [default: 100]
    #[arg(long, value_name = "N")]
    seeds: Option<u64>,
    /// The values to try for a param: NAME=1,2,5 or NAME=10..50:10; several make a grid
    #[arg(long, value_name = "NAME=VALUES")]
    vary: Vec<Axis>,
    /// Exit with status 1 unless this share of runs, from 0 to 1, passes at every point
    #[arg(long, value_name = "SHARE", value_parser = pass_rate)]
    pass_rate: Option<f64>,
    /// Run only part I of N, counting from 0, for `podsim merge` to join
    #[arg(long, value_name = "I/N")]
    shard: Option<Shard>,
    /// Where to write the report, charts and CSV files [default: output/NAME-sweep]
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    /// Write no files, and so keep nothing to resume from
    #[arg(long, conflicts_with_all = ["shard", "out"])]
    summary_only: bool,
}

/// Reads `0.95` or `95%`.
pub fn pass_rate(text: &str) -> Result<f64, String> {
    // As an exponent, so that 99.9% is exactly the number that 0.999 is.
    let number = text.replace('%', "e-2").parse();
    check_pass_rate(number.map_err(|_| "write a share from 0 to 1, such as 0.95")?)
}

/// `out`, or else a folder that a replayed run of the same Scenario does not overwrite.
pub fn folder_path(out: Option<&Path>, name: &str) -> PathBuf {
    out.map(Path::to_owned).unwrap_or_else(|| {
        let mut path = default_folder(name).into_os_string();
        path.push("-sweep");
        path.into()
    })
}

/// Prints the result of a whole sweep.
pub fn show(report: &SweepReport, folder: Option<&Path>, is_json: bool) -> CliResult {
    match is_json {
        true => print_json(report)?,
        false => print(&Screen { report, folder }.to_string())?,
    }
    Ok(Verdict::of(report.passed))
}

pub fn run(arguments: Arguments) -> CliResult {
    let common = &arguments.common;
    let names: Vec<_> = arguments
        .vary
        .iter()
        .map(|axis| axis.name.clone())
        .collect();
    let inputs = with_progress("reading", None, |_| common.inputs(&names))?;
    let mut sweep = Sweep::new(&inputs)
        .seeds(arguments.seeds)
        .pass_rate(arguments.pass_rate)
        .hold(common.set.iter().map(|(name, _)| name.clone()))
        .replay_words(common.replay_words());
    for axis in &arguments.vary {
        sweep = sweep.vary(&axis.name, axis.values.clone());
    }
    let sweep = with_progress("checking", None, |_| sweep.check())?;
    common.name_not_modelled(sweep.not_modelled());
    if sweep.is_open_gate() {
        print_aside(
            "warning: nothing is expected, so a run passes even with every pod Pending: add --expect 'pendingFinal<=0'",
        );
    }
    let shard = arguments.shard.unwrap_or(Shard::WHOLE);
    if arguments.summary_only {
        let report = run_shard(&sweep, shard, None)?.into_report();
        common.name_not_modelled(&report.not_modelled);
        return show(&report, None, common.is_json());
    }
    let out = folder_path(arguments.out.as_deref(), sweep.name());
    spare_inputs(&out, &CSV_FILES, sweep.table_paths())?;
    let folder = Folder::create(&out)?;
    let mut journal = sweep.journal(&out, shard)?;
    let part = run_shard(&sweep, shard, Some(&mut journal))?;
    if arguments.shard.is_some() {
        folder.write(&part.file_name(), |file| part.write(file))?;
        journal.remove()?;
        return show_shard(common, part, shard, &out);
    }
    let report = with_progress("writing", None, |_| {
        let report = part.into_report();
        write_files(&folder, &report).map(|()| report)
    })?;
    journal.remove()?;
    common.name_not_modelled(&report.not_modelled);
    show(&report, Some(&out), common.is_json())
}

fn run_shard(
    sweep: &CheckedSweep,
    shard: Shard,
    journal: Option<&mut Journal>,
) -> Result<Part, CliError> {
    let total = sweep.run_count(shard);
    let resumed = journal.as_deref().map_or(0, Journal::resumed);
    if let Some(why) = journal.as_deref().and_then(Journal::dropped_because) {
        print_aside(&format!(
            "starting over: the sweep that was interrupted in this folder had {why}"
        ));
    } else if resumed > 0 {
        print_aside(&format!(
            "resuming: {resumed} of {total} runs are done already"
        ));
    }
    let run = |bar: &indicatif::ProgressBar| sweep.run(shard, journal, || bar.inc(1));
    Ok(with_progress("sweeping", Some(total - resumed), run)?)
}

/// A shard never fails a gate: its few runs say little, and a Job would only retry it.
fn show_shard(common: &Common, part: Part, shard: Shard, out: &Path) -> CliResult {
    let file = out.join(part.file_name());
    let mut report = part.into_report();
    report.require(None);
    common.name_not_modelled(&report.not_modelled);
    if common.is_json() {
        print_json(&report)?;
    } else {
        let (runs, file) = (counted(report.runs(), "run"), file.display());
        print(&format!(
            "Shard {shard}: {runs}, in {file}. `podsim merge` joins the shards.\n"
        ))?;
    }
    Ok(Verdict::Passed)
}
