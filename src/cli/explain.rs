//! `podsim explain`

use std::sync::Arc;

use super::common::Common;
use super::{CliResult, Verdict, print};
use crate::engine::Simulation;
use crate::report::explain::ExplanationScreen;
use crate::time::{Span, Time};

/// Why did this pod go there? Why is it Pending?
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  podsim explain cluster.json --pod shop/checkout-5f9c7d-x2k4p
  podsim explain app.yaml --nodes 3 --pod web --do 'drain node-0 --ignore-daemonsets'")]
pub struct Arguments {
    /// The pod. For a workload: one of its Pending pods, or else its newest
    #[arg(long, value_name = "[NAMESPACE/]NAME")]
    pod: String,
    /// Explain the last attempt up to this time, such as 0s or 90m [default: the end]
    #[arg(long, value_name = "TIME")]
    at: Option<Span>,
    #[command(flatten)]
    common: Common,
}

pub fn run(Arguments { pod, at, common }: Arguments) -> CliResult {
    let scenario = Arc::new(common.scenario()?);
    let explanation = Simulation::explain(scenario, &pod, at.map(|span| Time::ZERO + span))?;
    common.name_not_modelled(&explanation.not_modelled);
    if common.is_json() {
        common.print_json(&explanation)?;
    } else {
        print(&ExplanationScreen(&explanation).to_string())?;
    }
    Ok(Verdict::Passed)
}
