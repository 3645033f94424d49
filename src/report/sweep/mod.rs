//! Shows a sweep: on the terminal, and as files.

mod tables;
mod terminal;

pub use tables::CSV_FILES;
pub use terminal::Screen;

use super::files::{Folder, WriteError};
use super::pages::write_sweep_report;
use crate::study::SweepReport;

/// Writes `sweep.json`, the CSV files, the charts and `report.html`, side by side.
pub fn write_files(folder: &Folder, report: &SweepReport) -> Result<(), WriteError> {
    let (longest, others) = rayon::join(
        || tables::write_workloads(folder, report),
        || {
            tables::write_runs(folder, report)?;
            tables::write_points(folder, report)?;
            folder.write_json("sweep.json", report)?;
            write_sweep_report(folder, report)
        },
    );
    longest.and(others)
}
