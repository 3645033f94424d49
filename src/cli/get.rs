//! `podsim get`

use std::io::{self, BufWriter, Write};

use super::query::Query;
use super::{CliResult, Verdict, print_aside, unless_reader_left};
use crate::model::Text;
use crate::model::command::Get;
use crate::view::Listing;

const BUFFER_BYTES: usize = 1 << 16;

/// What would kubectl get show?
#[derive(clap::Args)]
#[command(
    after_help = "\
Examples:
  podsim get pods app.yaml --nodes 6 -o wide
  podsim get deploy,rs cluster.json --do 'rollout restart deploy/web' --at 20s
  podsim get events scenario.yaml --field-selector reason=FailedScheduling
  podsim get nodes,pods,deploy,rs scenario.yaml --at 1h -o json > later.json",
    mut_arg("output", |output| output
        .help("wide, name, or a List that podsim can read back: json, yaml")
        .hide_possible_values(true))
)]
pub struct Arguments {
    #[command(flatten)]
    query: Query,
    /// Add a column for each of these labels
    #[arg(short = 'L', long, value_name = "KEYS", value_delimiter = ',')]
    #[arg(help_heading = "Table")]
    label_columns: Vec<String>,
    /// Add a column of all labels
    #[arg(long, help_heading = "Table")]
    show_labels: bool,
    /// Leave out the header
    #[arg(long, help_heading = "Table")]
    no_headers: bool,
}

pub fn run(mut arguments: Arguments) -> CliResult {
    let (selection, events) = arguments.query.selection()?;
    let request = Get {
        selection,
        events,
        format: arguments.query.common.take_format(),
        label_columns: arguments
            .label_columns
            .into_iter()
            .map(Text::from)
            .collect(),
        show_labels: arguments.show_labels,
        no_headers: arguments.no_headers,
    };
    let simulation = arguments.query.simulate(events)?;
    let listing = Listing::new(simulation.cluster(), &request)?;
    if let Some(notice) = listing.notice() {
        print_aside(notice.trim_end());
    }
    let mut out = BufWriter::with_capacity(BUFFER_BYTES, io::stdout().lock());
    unless_reader_left(listing.write(&mut out).and_then(|()| out.flush()))?;
    Ok(Verdict::Passed)
}
