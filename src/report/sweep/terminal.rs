//! The verdict of a sweep, on the terminal.

use std::fmt;
use std::path::Path;

use crate::report::chart::Unit;
use crate::report::pages::{label_of, sweep_verdict, unit_of};
use crate::report::screen::{
    BOLD, DIM, closing_lines, failure_lines, marked, share_with_interval, table,
};
use crate::report::{Tone, words};
use crate::study::{Estimate, Figure, Point, SweepReport};

const POINTS_MAX: usize = 40;
/// Side by side, when each point is a row.
const FIGURES_MAX: usize = 3;
const FAILING_POINTS_MAX: usize = 3;
const SEEDS_MAX: usize = 8;

/// What `sweep` and `merge` print.
pub struct Screen<'a> {
    /// The sweep.
    pub report: &'a SweepReport,
    /// Where the files are, if any were written.
    pub folder: Option<&'a Path>,
}

/// `12.5s ± 1.2s`, or the mean alone if it is certain.
fn with_margin(estimate: Estimate, unit: Unit) -> String {
    let mean = unit.format(estimate.mean);
    match estimate.margin().filter(|&margin| margin > 0.0) {
        Some(margin) => format!("{mean} ± {}", unit.format(margin)),
        None => mean,
    }
}

fn difference(estimate: Option<Estimate>, unit: Unit) -> String {
    let Some(estimate) = estimate else {
        return String::new();
    };
    let sign = if estimate.mean > 0.0 { "+" } else { "" };
    let mark = if estimate.excludes_zero() { " *" } else { "" };
    format!("{sign}{}{mark}", with_margin(estimate, unit))
}

fn failures(point: &Point) -> Vec<String> {
    let seeds = point.failing_seeds.iter().take(SEEDS_MAX);
    let mut seeds = seeds.map(u64::to_string).collect::<Vec<_>>().join(", ");
    if point.failing_seeds.len() > SEEDS_MAX {
        let more = words::count(point.failing_seeds.len() - SEEDS_MAX);
        seeds += &format!(" and {more} more");
    }
    let place = match point.label.as_str() {
        "" => String::new(),
        label => format!(" at {}", words::printable(label)),
    };
    let heading = format!("\n{BOLD}Failing seeds{place}{BOLD:#}: {seeds}");
    [
        vec![heading],
        failure_lines(&point.failures, point.replay.as_deref()),
    ]
    .concat()
}

impl Screen<'_> {
    /// A row for each figure.
    fn one_point(&self, point: &Point) -> Vec<String> {
        let row = |figure: &Figure| {
            let (all, unit) = (point.statistics(figure)?, unit_of(figure));
            let ranks = [all.min, all.p50, all.p95, all.max].map(|value| unit.format(value));
            let head = [label_of(figure), with_margin(all.estimate, unit)];
            Some(head.into_iter().chain(ranks).collect())
        };
        let header = ["", "mean (95%)", "min", "p50", "p95", "max"].map(String::from);
        let rate = share_with_interval(point.pass_rate, point.pass_rate_ci95);
        vec![
            format!("  Pass rate, with its 95% interval: {rate}\n"),
            table(header.into(), self.report.headline.iter().filter_map(row)),
        ]
    }

    fn figures(&self) -> impl Iterator<Item = &Figure> {
        self.report.headline.iter().take(FIGURES_MAX)
    }

    /// A row for each point. `cells` gives its pass rate and its figures.
    fn point_table(&self, points: &[Point], cells: impl Fn(&Point) -> Vec<String>) -> String {
        let header = ["", "pass rate"].map(String::from).into_iter();
        let row = |point: &Point| [vec![point.label.clone()], cells(point)].concat();
        table(
            header.chain(self.figures().map(label_of)).collect(),
            points.iter().map(row),
        )
    }

    fn means(&self, point: &Point) -> Vec<String> {
        let mean = |figure| match point.statistics(figure) {
            Some(all) => with_margin(all.estimate, unit_of(figure)),
            None => "unknown".to_owned(),
        };
        let rate = share_with_interval(point.pass_rate, point.pass_rate_ci95);
        [rate].into_iter().chain(self.figures().map(mean)).collect()
    }

    fn differences(&self, point: &Point) -> Vec<String> {
        let of_figure = |figure| {
            let estimate = point.statistics(figure).and_then(|all| all.difference);
            difference(estimate, unit_of(figure))
        };
        let rate = difference(point.pass_rate_difference, Unit::Share);
        [rate]
            .into_iter()
            .chain(self.figures().map(of_figure))
            .collect()
    }

    fn many_points(&self) -> Vec<String> {
        let all = &self.report.points;
        let shown = &all[..all.len().min(POINTS_MAX)];
        let mut lines = vec![
            format!("\n{BOLD}Means{BOLD:#}, with 95% intervals"),
            self.point_table(shown, |point| self.means(point)),
        ];
        if all.len() > shown.len() {
            let more = words::counted(all.len() - shown.len(), "more point");
            lines.push(format!("  {DIM}and {more}, in points.csv{DIM:#}"));
        } else if self.report.seeds > 1 {
            let first = words::printable(&all[0].label);
            lines.push(format!(
                "\n{BOLD}Differences from {first}{BOLD:#}, seed by seed; * where the interval excludes 0"
            ));
            lines.push(self.point_table(&shown[1..], |point| self.differences(point)));
        }
        lines
    }

    fn ending(&self) -> Vec<String> {
        let warnings = self.report.warnings.iter();
        let mut lines: Vec<_> = warnings.map(|text| marked(Tone::Warning, text)).collect();
        lines.extend(closing_lines(self.folder, &self.report.assumptions));
        lines
    }
}

impl fmt::Display for Screen<'_> {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (tone, verdict) = sweep_verdict(self.report);
        let mut lines = vec![marked(tone, &format!("{}: {verdict}", self.report.name))];
        lines.extend(match &self.report.points[..] {
            [only] => self.one_point(only),
            _ => self.many_points(),
        });
        let failing = self
            .report
            .points
            .iter()
            .filter(|point| point.pass_rate < 1.0);
        lines.extend(failing.take(FAILING_POINTS_MAX).flat_map(failures));
        let ending = self.ending();
        lines.extend((!ending.is_empty()).then(String::new));
        writeln!(out, "{}", [lines, ending].concat().join("\n"))
    }
}
