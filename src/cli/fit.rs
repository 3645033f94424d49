//! `podsim fit`

use std::sync::Arc;

use super::common::Common;
use super::{CliResult, Verdict, print};
use crate::report::fit::Screen;
use crate::study::fit;

/// How many more replicas fit, where, and what stops the next?
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  podsim fit --workload shop/web cluster.json
  podsim fit --workload web app.yaml --nodes 6 --do 'delete node node-0'")]
pub struct Arguments {
    #[command(flatten)]
    common: Common,
    /// The workload to add replicas of
    #[arg(long, value_name = "[NAMESPACE/]NAME")]
    workload: String,
}

pub fn run(Arguments { common, workload }: Arguments) -> CliResult {
    let report = fit(Arc::new(common.scenario()?), &workload)?;
    common.name_not_modelled(&report.not_modelled);
    if common.is_json() {
        common.print_json(&report)?;
    } else {
        print(&Screen(&report).to_string())?;
    }
    Ok(Verdict::Passed)
}
