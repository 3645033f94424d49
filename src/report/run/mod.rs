//! What `podsim run` shows: a verdict for the terminal, and a folder of files.

mod map;
mod node_charts;
mod page;
mod story;
mod tables;
mod terminal;
mod time_charts;
mod verdict;
mod workload_charts;

use rayon::prelude::*;

pub use terminal::Screen;

use super::chart::Chart;
use super::files::{Folder, WriteError};
use crate::outcome::{History, Outcome};
use story::Story;

/// The CSV files of a run.
pub const CSV_FILES: [&str; 4] = ["pods.csv", "nodes.csv", "events.csv", "timeseries.csv"];

/// Writes `summary.json` and, if the run kept its history, the CSV files, the charts and
/// `report.html`, which says that `command` reproduces it.
pub fn write_files(folder: &Folder, outcome: &Outcome, command: &str) -> Result<(), WriteError> {
    let Some(history) = &outcome.history else {
        return folder.write_json("summary.json", &outcome.summary);
    };
    let (report, data) = rayon::join(
        || write_report(folder, outcome, history, command),
        || tables::write(folder, history),
    );
    report.and(data)?;
    folder.write_json("summary.json", &outcome.summary)
}

fn write_report(
    folder: &Folder,
    outcome: &Outcome,
    history: &History,
    command: &str,
) -> Result<(), WriteError> {
    let story = Story::new(&outcome.summary, history);
    let makers: [fn(&Story) -> Chart; 9] = [
        node_charts::pods_per_node,
        node_charts::pods_over_time,
        workload_charts::ready,
        workload_charts::skew,
        node_charts::requests_per_node,
        time_charts::requested,
        time_charts::pending,
        time_charts::waits,
        time_charts::nodes_and_cost,
    ];
    let charts: Vec<_> = makers.par_iter().map(|make| make(&story)).collect();
    let mut page = page::page(outcome, folder.write_charts(&charts)?, command);
    page.fill_map(|bytes_max| map::data(&story, &outcome.ending, bytes_max));
    folder.write_page(&page)
}
