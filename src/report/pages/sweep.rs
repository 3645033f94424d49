//! `report.html` for a sweep.

use super::sweep_charts::{charts, label_of, unit_of};
use crate::report::chart::Unit;
use crate::report::files::{Folder, WriteError};
use crate::report::html::{Cell, Content, Page};
use crate::report::{Tone, words};
use crate::study::{Estimate, Point, Statistics, SweepReport};

/// Writes the charts and `report.html`.
pub fn write_sweep_report(folder: &Folder, report: &SweepReport) -> Result<(), WriteError> {
    let pictures = folder.write_charts(&charts(report))?;
    let (passes, runs) = (report.passes(), report.runs());
    let (tone, verdict) = sweep_verdict(report);
    folder.write_page(&Page {
        title: format!("sweep {}", report.name),
        tone,
        verdict,
        figures: vec![
            (words::count(runs), "runs"),
            (words::count(report.points.len()), "points"),
            (words::count(report.seeds), "seeds at each"),
            (words::count(runs - passes), "failed"),
        ],
        sections: vec![
            Content::list(&report.warnings).headed("Reasons for doubt"),
            failures(report).headed("Expectations that failed"),
            Content::list(&report.assumptions).headed("Assumptions"),
            Content::list(&report.not_modelled).headed("Not modelled"),
            Content::Pictures(pictures).headed("Charts"),
            points(report).headed("Means, with 95% intervals"),
            differences(report).headed("Differences from the first point, seed by seed"),
            metrics(report).headed("Every metric"),
        ],
        command: report.command.clone(),
    })
}

/// The result in one sentence, and how it should be taken.
pub fn sweep_verdict(report: &SweepReport) -> (Tone, String) {
    let (passes, runs) = (report.passes(), report.runs());
    let total = words::counted(runs, "run");
    let mut verdict = format!("{} of {total} passed", words::count(passes));
    let worst = report
        .points
        .iter()
        .min_by(|a, b| a.pass_rate.total_cmp(&b.pass_rate));
    if let Some(worst) = worst.filter(|worst| worst.pass_rate < 1.0 && report.points.len() > 1) {
        verdict += &format!(
            "; the worst point is {}, with {}",
            worst.label,
            words::percent(worst.pass_rate)
        );
    }
    if let Some(required) = report.required_pass_rate {
        let verb = if report.passed { "meets" } else { "misses" };
        verdict += &format!(", which {verb} the required {}", words::percent(required));
    } else if passes < runs {
        return (Tone::Warning, verdict);
    }
    (Tone::of(report.passed), verdict)
}

fn name_of(point: &Point) -> Cell {
    Cell::name(if point.label.is_empty() {
        "as given"
    } else {
        &point.label
    })
}

fn estimate(estimate: Option<Estimate>, unit: Unit) -> Cell {
    match estimate {
        Some(Estimate { mean, ci95 }) => Cell::interval(mean, ci95.unwrap_or([mean; 2]), unit),
        None => Cell::number(None, unit),
    }
}

fn failures(report: &SweepReport) -> Content {
    let rows = report.points.iter().flat_map(|point| {
        point.failures.iter().map(move |failure| {
            let is_replayed = point.failing_seeds.first() == Some(&failure.seed);
            vec![
                name_of(point),
                Cell::name(&failure.what),
                Cell::number(failure.runs as f64, Unit::Count),
                Cell::text(format!("seed {}: {}", failure.seed, failure.detail)),
                Cell::code(
                    point
                        .replay
                        .as_deref()
                        .filter(|_| is_replayed)
                        .unwrap_or_default(),
                ),
            ]
        })
    });
    Content::table(
        ["point", "what failed", "runs", "for example", "replay"],
        rows,
    )
}

fn headline_table(report: &SweepReport, rows: impl Iterator<Item = Vec<Cell>>) -> Content {
    let header = ["point", "pass rate"].map(String::from).into_iter();
    Content::table(header.chain(report.headline.iter().map(label_of)), rows)
}

fn headline_row(
    report: &SweepReport,
    point: &Point,
    rate: Cell,
    pick: fn(&Statistics) -> Option<Estimate>,
) -> Vec<Cell> {
    let figures = report.headline.iter();
    let cells =
        figures.map(|figure| estimate(point.statistics(figure).and_then(pick), unit_of(figure)));
    [name_of(point), rate].into_iter().chain(cells).collect()
}

fn points(report: &SweepReport) -> Content {
    let rows = report.points.iter().map(|point| {
        let rate = Cell::interval(point.pass_rate, point.pass_rate_ci95, Unit::Share);
        headline_row(report, point, rate, |statistics| Some(statistics.estimate))
    });
    headline_table(report, rows)
}

fn differences(report: &SweepReport) -> Content {
    let rows = report.points.iter().skip(1).map(|point| {
        let rate = estimate(point.pass_rate_difference, Unit::Share);
        headline_row(report, point, rate, |statistics| statistics.difference)
    });
    headline_table(report, rows)
}

fn metrics(report: &SweepReport) -> Content {
    let rows = report.points.iter().flat_map(|point| {
        point.metrics.iter().filter_map(move |(name, statistics)| {
            let (found, unit) = (statistics.as_ref()?, Unit::of_metric(name));
            let ranks =
                [found.min, found.p50, found.p95, found.max].map(|value| Cell::number(value, unit));
            let first = [
                name_of(point),
                Cell::code(name),
                estimate(Some(found.estimate), unit),
            ];
            Some(first.into_iter().chain(ranks).collect())
        })
    });
    Content::table(
        ["point", "metric", "mean", "min", "p50", "p95", "max"],
        rows,
    )
}
