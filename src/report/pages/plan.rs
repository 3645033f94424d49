//! The chart and `report.html` of a plan.

use super::sweep_charts::required_rate;
use crate::model::scalar::text_of;
use crate::report::chart::{Axis, Chart, Line, Lines, Plot, Stroke, Unit, style};
use crate::report::files::{Folder, WriteError};
use crate::report::html::{Cell, Content, Page};
use crate::report::plan::{effort, measure_name, verdict};
use crate::report::{Tone, words};
use crate::study::{Candidate, PlanReport};

/// Writes the chart and `report.html`.
pub fn write_plan_report(folder: &Folder, report: &PlanReport) -> Result<(), WriteError> {
    let verdict = verdict(report);
    let of_best = report.best.iter().flat_map(|best| {
        [
            (words::number(best.cost), measure_name(report.measure)),
            (words::percent(best.pass_rate), "pass rate"),
        ]
    });
    let of_search = [
        (words::count(report.candidates), "candidates"),
        (words::count(candidates(report).count()), "tried"),
        (words::count(report.runs), "runs"),
    ];
    let pictures = folder.write_charts(&[chart(report, &verdict)])?;
    folder.write_page(&Page {
        title: format!("plan {}", report.name),
        tone: Tone::of(report.best.is_some()),
        verdict,
        figures: of_best.chain(of_search).collect(),
        sections: vec![
            Content::list(report.warnings.iter().chain([&effort(report)])).headed("How sure it is"),
            Content::list(runner_up(report)).headed("What failed at the runner-up"),
            Content::list(&report.assumptions).headed("Assumptions"),
            Content::list(&report.not_modelled).headed("Not modelled"),
            Content::Pictures(pictures).headed("Chart"),
            table(report).headed("What was tried"),
        ],
        command: report.command.clone(),
    })
}

fn candidates(report: &PlanReport) -> impl Iterator<Item = &Candidate> {
    report.tried.iter().chain(&report.cross_checked)
}

fn standing(report: &PlanReport, candidate: &Candidate) -> &'static str {
    match candidate.passed {
        _ if report
            .best
            .as_ref()
            .is_some_and(|best| best.label == candidate.label) =>
        {
            "cheapest"
        }
        Some(true) => "passes",
        Some(false) => "fails",
        None => "undecided",
    }
}

/// A dot for each candidate, coloured by how it did. `dot` gives its place and its interval.
fn dots(
    report: &PlanReport,
    axes: [Axis; 2],
    dot: impl Fn(&Candidate) -> ((f64, f64), Option<[f64; 2]>),
) -> Lines {
    let colours = [
        ("cheapest", style::INK),
        ("passes", style::GREEN),
        ("fails", style::RED),
        ("undecided", style::GREY),
    ];
    let line = |(label, colour): (&str, _)| {
        let own = candidates(report).filter(|candidate| standing(report, candidate) == label);
        let (points, intervals): (Vec<_>, Vec<_>) = own.map(&dot).unzip();
        Line {
            label: label.to_owned(),
            colour,
            stroke: Stroke::Dots,
            points,
            intervals: intervals.into_iter().flatten().collect(),
        }
    };
    let [x, y] = axes;
    let lines = colours
        .into_iter()
        .map(line)
        .filter(|line| !line.points.is_empty());
    Lines {
        x,
        y,
        lines: lines.collect(),
        ..Lines::default()
    }
}

/// Several params have no one size, so their cost runs across instead.
fn chart(report: &PlanReport, verdict: &str) -> Chart {
    let cost_axis = Unit::Number.axis(measure_name(report.measure));
    let param = report
        .searched
        .first()
        .filter(|_| report.searched.len() == 1);
    let across = |candidate: &Candidate| {
        let value = param.and_then(|name| candidate.params.get(name));
        value
            .and_then(|value| text_of(value).parse().ok())
            .unwrap_or(candidate.cost)
    };
    let x = param.map_or(cost_axis.clone(), |name| Unit::Count.axis(name));
    let mut rates = dots(
        report,
        [x.clone(), Unit::Share.axis("pass rate")],
        |candidate| {
            (
                (across(candidate), candidate.pass_rate),
                Some(candidate.pass_rate_ci95),
            )
        },
    );
    rates.rules.push(required_rate(report.required_pass_rate));
    let mut panels = Plot::Lines(rates).alone();
    if param.is_some() {
        let costs = dots(report, [x, cost_axis], |candidate| {
            ((across(candidate), candidate.cost), None)
        });
        panels.push(Plot::Lines(costs).headed(""));
    }
    Chart {
        name: "pass-rate-and-cost".into(),
        title: verdict.to_owned(),
        subtitle: "Each candidate that was tried. Its runs stop once it is decided, which widens its 95% interval".into(),
        panels,
    }
}

fn runner_up(report: &PlanReport) -> impl Iterator<Item = String> {
    report.runner_up.iter().flat_map(|candidate| {
        candidate.failures.iter().map(|failure| {
            let (failed, runs) = (
                words::count(failure.runs),
                words::counted(candidate.runs, "run"),
            );
            format!(
                "At {}, {} failed in {failed} of {runs} (seed {}: {})",
                candidate.label, failure.what, failure.seed, failure.detail
            )
        })
    })
}

fn table(report: &PlanReport) -> Content {
    let mut cheapest_first: Vec<_> = candidates(report).collect();
    cheapest_first.sort_by(|a, b| a.cost.total_cmp(&b.cost));
    let rows = cheapest_first.into_iter().map(|candidate| {
        let standing = standing(report, candidate);
        vec![
            Cell::name(&candidate.label),
            candidate.passed.map_or_else(
                || Cell::text(standing),
                |passed| Cell::verdict(passed, standing),
            ),
            Cell::number(candidate.cost, Unit::Number),
            Cell::number(candidate.runs as f64, Unit::Count),
            Cell::interval(candidate.pass_rate, candidate.pass_rate_ci95, Unit::Share),
            Cell::text(
                candidate
                    .failures
                    .first()
                    .map_or("", |failure| &failure.what),
            ),
        ]
    });
    Content::table(
        [
            "candidate",
            "result",
            measure_name(report.measure),
            "runs",
            "pass rate",
            "commonest failure",
        ],
        rows,
    )
}
