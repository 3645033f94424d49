//! The findings of `drill`, for the terminal: by cause, then by workload, worst first.

use std::fmt::{self, Display, Formatter};
use std::path::Path;

use super::Tone;
use super::screen::{BOLD, DIM, closing_lines, marked};
use super::words::{counted, printable, short_name, some_of};
use crate::outcome::{Cause, DrillKind, DrillReport, Finding};

/// Under one cause. The others are only named.
const WORKLOADS_SHOWN_MAX: usize = 5;
const NAMES_SHOWN_MAX: usize = 12;
const TARGETS_SHOWN_MAX: usize = 3;

/// A section for each cause, then one line that sums up.
pub struct Screen<'a> {
    /// What was found.
    pub report: &'a DrillReport,
    /// Where the files went, if any were written.
    pub folder: Option<&'a Path>,
}

impl Display for Screen<'_> {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        let report = self.report;
        let groups: Vec<&[Finding]> = report.groups().collect();
        for section in groups.chunk_by(|a, b| a[0].cause == b[0].cause) {
            write_section(out, section)?;
        }
        let kinds = report
            .drills_by_kind
            .iter()
            .map(|(kind, &number)| match kind {
                DrillKind::Drain => counted(number, "drain"),
                DrillKind::Node => counted(number, "lost node"),
                DrillKind::Zone => counted(number, "lost zone"),
            });
        let (drills, kinds) = (
            counted(report.drills, "drill"),
            Vec::from_iter(kinds).join(", "),
        );
        let verdict = match groups.len() {
            0 => "nothing blocks, strands or goes down".to_owned(),
            problems => counted(problems, "problem"),
        };
        let tone = Tone::of(groups.is_empty());
        writeln!(
            out,
            "{}",
            marked(tone, &format!("{drills} ({kinds}): {verdict}."))
        )?;
        let last = closing_lines(self.folder, &report.assumptions);
        last.iter().try_for_each(|line| writeln!(out, "{line}"))
    }
}

fn write_section(out: &mut Formatter, groups: &[&[Finding]]) -> fmt::Result {
    let cause = groups[0][0].cause;
    let tone = if cause >= Cause::AllInOnePlace {
        Tone::Warning
    } else {
        Tone::Bad
    };
    writeln!(out, "{}", marked(tone, cause.title()))?;
    let (shown, others) = groups.split_at(WORKLOADS_SHOWN_MAX.min(groups.len()));
    for group in shown {
        let Finding {
            workload,
            message,
            replay,
            ..
        } = &group[0];
        let name = printable(short_name(workload));
        writeln!(out, "  {BOLD}{name}{BOLD:#}, {}", occasions(group))?;
        writeln!(out, "    {}", printable(message))?;
        writeln!(out, "    {DIM}{}{DIM:#}", printable(replay))?;
    }
    if !others.is_empty() {
        let names = others.iter().map(|group| short_name(&group[0].workload));
        let names = some_of(&Vec::from_iter(names), NAMES_SHOWN_MAX);
        writeln!(out, "  Also {names}. `-o json` has the details.")?;
    }
    writeln!(out, "  Fix: {}\n", cause.fix())
}

/// `on draining a, b and 4 more; on losing zone c`.
fn occasions(group: &[Finding]) -> String {
    let kinds = group.chunk_by(|a, b| a.drill == b.drill).map(|findings| {
        let targets: Vec<_> = findings.iter().map(|finding| &*finding.target).collect();
        let action = match findings[0].drill {
            DrillKind::Drain => "draining",
            DrillKind::Node => "losing",
            DrillKind::Zone if findings.len() > 1 => "losing any one of the zones",
            DrillKind::Zone => "losing zone",
        };
        format!("on {action} {}", some_of(&targets, TARGETS_SHOWN_MAX))
    });
    kinds.collect::<Vec<_>>().join("; ")
}
