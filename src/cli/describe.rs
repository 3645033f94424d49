//! `podsim describe`

use super::query::Query;
use super::{CliResult, Verdict, print};
use crate::view;

/// What would kubectl describe show?
#[derive(clap::Args)]
#[command(
    after_help = "\
Examples:
  podsim describe node/node-0 app.yaml --nodes 6
  podsim describe pods cluster.json -l app=web --at 5s",
    mut_arg("output", |output| output.hide(true))
)]
pub struct Arguments {
    #[command(flatten)]
    query: Query,
}

pub fn run(Arguments { query }: Arguments) -> CliResult {
    let (selection, events) = query.selection()?;
    if events || query.common.is_json() {
        let advice = "`describe` has neither events of its own nor `-o json`: use `podsim get`";
        return Err(advice.to_owned().into());
    }
    let simulation = query.simulate(true)?;
    print(&view::describe(simulation.cluster(), &selection)?)?;
    Ok(Verdict::Passed)
}
