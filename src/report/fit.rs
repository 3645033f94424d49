//! The answer of `fit`, for the terminal.

use std::fmt::{self, Display, Formatter};

use super::screen::closing_lines;
use super::words::{count, counted, printable, short_name};
use crate::outcome::{FitReport, without_preemption};

const NODES_SHOWN_MAX: usize = 12;

/// How many fit, where, and what stops the next.
pub struct Screen<'a>(pub &'a FitReport);

impl Display for Screen<'_> {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        let report = self.0;
        let name = printable(short_name(&report.workload));
        let present = count(report.replicas);
        let verb = if report.fits == 1 { "fits" } else { "fit" };
        match report.fits {
            0 => writeln!(out, "No more replicas of {name} fit beside its {present}.")?,
            fits => writeln!(
                out,
                "{} of {name} {verb} beside its {present}, on {}:\n",
                counted(fits, "more replica"),
                counted(report.nodes.len(), "node")
            )?,
        }
        let (shown, others) = report
            .nodes
            .as_slice()
            .split_at(NODES_SHOWN_MAX.min(report.nodes.len()));
        let mut rows: Vec<(String, u64)> = shown
            .iter()
            .map(|(node, pods)| (printable(node), *pods))
            .collect();
        if !others.is_empty() {
            rows.push((counted(others.len(), "other node"), others.values().sum()));
        }
        let width = rows.iter().map(|(node, _)| node.len()).max().unwrap_or(0);
        for (node, pods) in rows {
            writeln!(out, "  {node:width$}  {:>5}", count(pods))?;
        }
        let message = printable(without_preemption(&report.message));
        writeln!(out, "\nWhat stops the next: {message}")?;
        let last = closing_lines(None, &report.assumptions);
        last.iter().try_for_each(|line| writeln!(out, "{line}"))
    }
}
