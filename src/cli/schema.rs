//! `podsim schema`

use super::{CliResult, Verdict, print};
use crate::model::scenario::json_schema;

/// Print the JSON Schema of a Scenario, for completion and checks in editors
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  podsim schema > scenario.schema.json

Then start a Scenario with the line
  # yaml-language-server: $schema=scenario.schema.json")]
pub struct Arguments {}

pub fn run(_: Arguments) -> CliResult {
    print(&format!("{:#}\n", json_schema()))?;
    Ok(Verdict::Passed)
}
