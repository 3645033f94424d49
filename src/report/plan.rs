//! The answer of a plan, on the terminal.

use std::fmt;
use std::path::Path;

use super::screen::{BOLD, DIM, closing_lines, failure_lines, marked, share_with_interval, table};
use super::{Tone, words};
use crate::study::{Candidate, Measure, PlanReport};

/// How many candidates are listed, around the answer.
const CANDIDATES_MAX: usize = 12;

/// What `plan` prints.
pub struct Screen<'a> {
    /// The plan.
    pub report: &'a PlanReport,
    /// Where the files are, if any were written.
    pub folder: Option<&'a Path>,
}

/// What a plan's costs are, as a column's title.
pub(super) fn measure_name(measure: Measure) -> &'static str {
    match measure {
        Measure::Cost => "cost",
        Measure::HourlyCostFinal => "hourly cost",
        Measure::AllocatableCpu => "allocatable cpu",
    }
}

/// The answer in one sentence.
pub(super) fn verdict(report: &PlanReport) -> String {
    let rate = words::percent(report.required_pass_rate);
    let loss = report.survive.map_or(String::new(), |survive| {
        format!(" with any one {} lost", survive.noun())
    });
    match &report.best {
        Some(best) => format!(
            "{} is the cheapest that passes {rate} of runs{loss}",
            best.label
        ),
        None => format!("no candidate passes {rate} of runs{loss}"),
    }
}

/// How much was run, and how much taken on trust.
pub(super) fn effort(report: &PlanReport) -> String {
    let run = report.tried.len() + report.cross_checked.len();
    let mut text = format!(
        "Ran {} of {}, in {}.",
        words::count(run),
        words::counted(report.candidates, "candidate"),
        words::counted(report.runs, "run")
    );
    if report.presumed_failing > 0 {
        let presumed = words::count(report.presumed_failing);
        text += &format!(" {presumed} more are taken to fail, as larger ones did.");
    }
    text
}

fn row(candidate: &Candidate) -> Vec<String> {
    let mark = candidate
        .passed
        .map_or(' ', |passed| Tone::of(passed).symbol());
    let what = candidate
        .failures
        .first()
        .map(|failure| failure.what.clone());
    vec![
        format!("{mark} {}", candidate.label),
        words::number(candidate.cost),
        format!(
            "{} of {}",
            words::count(candidate.passes),
            words::count(candidate.runs)
        ),
        what.unwrap_or_default(),
    ]
}

impl Screen<'_> {
    fn best(&self, best: &Candidate) -> Vec<String> {
        let figures = format!(
            "  {} {}; pass rate {} over {}",
            measure_name(self.report.measure),
            words::number(best.cost),
            share_with_interval(best.pass_rate, best.pass_rate_ci95),
            words::counted(best.runs, "seed"),
        );
        [
            vec![figures],
            failure_lines(&best.failures, best.replay.as_deref()),
        ]
        .concat()
    }

    fn runner_up(&self, candidate: &Candidate) -> Vec<String> {
        let title = if self.report.best.is_some() {
            "Runner-up"
        } else {
            "Nearest"
        };
        let heading = format!(
            "\n{BOLD}{title}: {}{BOLD:#}, {} {}, passed {} of {}",
            words::printable(&candidate.label),
            measure_name(self.report.measure),
            words::number(candidate.cost),
            words::count(candidate.passes),
            words::counted(candidate.runs, "run"),
        );
        [
            vec![heading],
            failure_lines(&candidate.failures, candidate.replay.as_deref()),
        ]
        .concat()
    }

    fn tried(&self) -> String {
        let tried = &self.report.tried;
        let is_best = |one: &Candidate| {
            self.report
                .best
                .as_ref()
                .is_some_and(|best| best.label == one.label)
        };
        let best = tried.iter().position(is_best).unwrap_or(tried.len());
        let end = (best + CANDIDATES_MAX / 3).min(tried.len());
        let shown = &tried[end.saturating_sub(CANDIDATES_MAX)..end];
        let header = [
            "",
            measure_name(self.report.measure),
            "passed",
            "what failed",
        ];
        format!(
            "\n{}",
            table(header.map(String::from).into(), shown.iter().map(row))
        )
    }
}

impl fmt::Display for Screen<'_> {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let report = self.report;
        let tone = Tone::of(report.best.is_some());
        let mut lines = vec![marked(
            tone,
            &format!("{}: {}", report.name, verdict(report)),
        )];
        lines.extend(report.best.iter().flat_map(|best| self.best(best)));
        lines.extend(report.runner_up.iter().flat_map(|one| self.runner_up(one)));
        lines.push(self.tried());
        lines.push(format!("\n{DIM}{}{DIM:#}", effort(report)));
        lines.extend(
            report
                .warnings
                .iter()
                .map(|text| marked(Tone::Warning, text)),
        );
        lines.extend(closing_lines(self.folder, &report.assumptions));
        writeln!(out, "{}", lines.join("\n"))
    }
}
