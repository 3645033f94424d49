//! What the commands' texts for a terminal have in common.

use std::path::Path;

use anstyle::Style;
use comfy_table::{Table, presets};

use super::{Tone, words};
use crate::study::FailureCount;

/// The width of a usual terminal.
pub const WIDTH: usize = 100;
pub const BOLD: Style = Style::new().bold();
pub const DIM: Style = Style::new().dimmed();

/// Text behind the symbol of its tone.
pub fn marked(tone: Tone, text: &str) -> String {
    let (style, text) = (tone.style(), words::printable(text));
    format!(
        "{style}{}{style:#} {}",
        tone.symbol(),
        words::clipped(&text, 2 * WIDTH - 2)
    )
}

/// Indented columns, under a bold header.
pub fn table(header: Vec<String>, rows: impl IntoIterator<Item = Vec<String>>) -> String {
    let mut table = Table::new();
    table.load_style(presets::NOTHING);
    for row in [header].into_iter().chain(rows) {
        table.add_row(row.iter().map(|cell| words::printable(cell)));
    }
    let lines = table.lines().enumerate().map(|(index, line)| {
        let style = if index == 0 { BOLD } else { Style::new() };
        format!(" {style}{}{style:#}", line.trim_end())
    });
    lines.collect::<Vec<_>>().join("\n")
}

/// `97% (91.5% to 99%)`
pub fn share_with_interval(share: f64, interval: [f64; 2]) -> String {
    let [share, low, high] = [share, interval[0], interval[1]].map(words::percent);
    format!("{share} ({low} to {high})")
}

/// The commonest ways in which runs failed, and how to see one of those runs.
pub fn failure_lines(failures: &[FailureCount], replay: Option<&str>) -> Vec<String> {
    const SHOWN_MAX: usize = 3;
    let line = |failure: &FailureCount| {
        let FailureCount {
            what, seed, detail, ..
        } = failure;
        let runs = words::counted(failure.runs, "run");
        let text = words::printable(&format!("{what} failed in {runs} (seed {seed}: {detail})"));
        format!("  {}", words::clipped(&text, 3 * WIDTH))
    };
    let replay =
        replay.map(|command| format!("  Replay: {BOLD}{}{BOLD:#}", words::printable(command)));
    failures
        .iter()
        .take(SHOWN_MAX)
        .map(line)
        .chain(replay)
        .collect()
}

/// The first few assumptions, under a heading. `lister` is what to type to see them in full.
pub fn assumption_lines(assumptions: &[impl AsRef<str>], lister: &str) -> Vec<String> {
    const SHOWN_MAX: usize = 3;
    let line = |one: &str| {
        let text = words::capitalised(&words::printable(one));
        format!("  {}", words::clipped(&text, 2 * WIDTH - 2))
    };
    let heading = match assumptions.len() {
        0 => return Vec::new(),
        1..=SHOWN_MAX => format!("{BOLD}Assumed{BOLD:#}"),
        all => format!("{BOLD}Assumed{BOLD:#} ({SHOWN_MAX} of {all}; {lister} lists all)"),
    };
    let shown = assumptions.iter().take(SHOWN_MAX);
    let shown = shown.map(|one| line(one.as_ref()));
    [heading].into_iter().chain(shown).collect()
}

/// What was assumed, and where the report is if there is one.
pub fn closing_lines(folder: Option<&Path>, assumptions: &[impl AsRef<str>]) -> Vec<String> {
    let mut lines = assumption_lines(assumptions, "-o json");
    lines.extend(folder.map(|folder| format!("Report: {}", folder.join("report.html").display())));
    lines
}
