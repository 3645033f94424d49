//! `podsim merge`.

use std::path::PathBuf;

use super::sweep::{folder_path, pass_rate, show};
use super::{CliResult, print_aside};
use crate::report::files::Folder;
use crate::report::progress::with_progress;
use crate::report::sweep::write_files;
use crate::report::words::printable;
use crate::study::merge;

/// Joins the shards of a sweep into the files that one machine would have written
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  podsim merge shards --out results
  podsim merge part-0 part-1 part-2 --out results -o json

The exit status is 1 if the sweep misses its --pass-rate, and 2 if a shard is missing, repeated,
cut off or from another sweep.")]
pub struct Arguments {
    /// The folders that `podsim sweep --shard` wrote, or a folder that holds them
    #[arg(value_name = "DIR", required_unless_present = "more")]
    paths: Vec<PathBuf>,
    /// The same as a bare DIR
    #[arg(short = 'f', long = "filename", value_name = "DIR")]
    more: Vec<PathBuf>,
    /// Print one JSON document and nothing else
    #[arg(short, long, value_name = "FORMAT", value_parser = ["json"])]
    output: Option<String>,
    /// The share of runs that must pass at every point [default: the sweep's]
    #[arg(long, value_name = "SHARE", value_parser = pass_rate)]
    pass_rate: Option<f64>,
    /// Where to write the report, charts and CSV files [default: output/NAME-sweep]
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
}

pub fn run(arguments: Arguments) -> CliResult {
    let paths = [arguments.paths, arguments.more].concat();
    let mut report = with_progress("reading", None, |_| merge(&paths))?;
    if arguments.pass_rate.is_some() {
        report.require(arguments.pass_rate);
    }
    let out = folder_path(arguments.out.as_deref(), &report.name);
    let folder = Folder::create(&out)?;
    with_progress("writing", None, |_| write_files(&folder, &report))?;
    for thing in &report.not_modelled {
        print_aside(&format!("not modelled: {}", printable(thing)));
    }
    show(&report, Some(&out), arguments.output.is_some())
}
