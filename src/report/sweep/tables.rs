//! A sweep's CSV files. Each row starts with the value of every param.

use std::io;

use indexmap::IndexSet;
use rustc_hash::FxBuildHasher;
use serde_json::Value;

use crate::model::Text;
use crate::model::scalar::text_of;
use crate::report::csv::Rows;
use crate::report::files::{Folder, WriteError};
use crate::study::{Estimate, Figure, Group, Picker, Point, Run, SweepReport};

const RUNS: &str = "runs.csv";
const POINTS: &str = "points.csv";
const WORKLOADS: &str = "workloads.csv";
/// The names of the files.
pub const CSV_FILES: [&str; 3] = [RUNS, POINTS, WORKLOADS];

const RUNS_COLUMNS: [&str; 5] = [
    "runs",
    "passRate",
    "passRate.low",
    "passRate.high",
    "failed",
];
const STATISTICS_COLUMNS: [&str; 7] = ["mean", "low", "high", "min", "p50", "p95", "max"];
const DIFFERENCE_COLUMNS: [&str; 3] = ["difference", "differenceLow", "differenceHigh"];

type OrderedSet<T> = IndexSet<T, FxBuildHasher>;

/// The params, then `others`. A param that has the name of another column gets `param.` before it.
fn header(report: &SweepReport, others: Vec<String>) -> Vec<String> {
    let params = report
        .points
        .iter()
        .take(1)
        .flat_map(|point| point.params.keys());
    let title = |name: &String| match others.contains(name) {
        true => format!("param.{name}"),
        false => name.clone(),
    };
    [params.map(title).collect(), others].concat()
}

fn add_params(rows: &mut Rows, point: &Point) {
    for value in point.params.values() {
        match value {
            Value::Number(number) => rows.number(number.as_f64()),
            other => rows.text(&text_of(other)),
        };
    }
}

/// Every figure but the workloads' own. An expected one that is there already is not repeated.
fn run_figures(report: &SweepReport) -> OrderedSet<Figure> {
    let all = report.points.iter().flat_map(Point::figures);
    let mut figures: OrderedSet<_> = all.filter(|one| one.group != Group::Workloads).collect();
    let others = figures.iter().filter(|one| one.group != Group::Expected);
    let others: Vec<_> = others.map(Figure::to_string).collect();
    figures.retain(|one| one.group != Group::Expected || !others.contains(&one.to_string()));
    figures
}

fn each_run(report: &SweepReport) -> impl Iterator<Item = (&Point, &Run)> {
    let points = report.points.iter();
    points.flat_map(|point| point.rows.iter().map(move |run| (point, run)))
}

/// A row for each run.
pub fn write_runs(folder: &Folder, report: &SweepReport) -> Result<(), WriteError> {
    let figures = run_figures(report);
    let own = ["seed", "passed"].map(String::from).into_iter();
    let titles = own.chain(figures.iter().map(Figure::to_string)).collect();
    folder.write_csv(RUNS, header(report, titles), |rows| {
        let mut picker = Picker::new(figures.into_iter().collect());
        for (point, run) in each_run(report) {
            add_params(rows, point);
            rows.integer(run.seed())
                .text(if run.passed() { "true" } else { "false" });
            for value in picker.pick(run) {
                rows.number(value);
            }
            rows.end_row()?;
        }
        Ok(())
    })
}

/// A row for each workload of each run.
pub fn write_workloads(folder: &Folder, report: &SweepReport) -> Result<(), WriteError> {
    let first = report
        .points
        .iter()
        .find_map(|point| point.workloads.first());
    let names = first.into_iter().flat_map(|(_, figures)| figures.keys());
    let own = ["seed", "workload"].map(String::from).into_iter();
    let titles = own.chain(names.map(Text::to_string)).collect();
    folder.write_csv(WORKLOADS, header(report, titles), |rows| {
        for (point, run) in each_run(report) {
            run.each_workload(|workload, values| {
                add_params(rows, point);
                rows.integer(run.seed()).text(workload);
                for &value in values {
                    rows.number(value);
                }
                rows.end_row()
            })?;
        }
        Ok(())
    })
}

/// A row for each point.
pub fn write_points(folder: &Folder, report: &SweepReport) -> Result<(), WriteError> {
    let figures = run_figures(report);
    let differences = if report.points.len() > 1 {
        &DIFFERENCE_COLUMNS[..]
    } else {
        &[]
    };
    let mut titles = RUNS_COLUMNS.map(String::from).to_vec();
    titles.extend(
        differences
            .iter()
            .map(|column| format!("passRate.{column}")),
    );
    for figure in &figures {
        let columns = STATISTICS_COLUMNS.iter().chain(differences);
        titles.extend(columns.map(|column| format!("{figure}.{column}")));
    }
    folder.write_csv(POINTS, header(report, titles), |rows| {
        let write = |point| write_point(rows, point, &figures, !differences.is_empty());
        report.points.iter().try_for_each(write)
    })
}

fn write_point(
    rows: &mut Rows,
    point: &Point,
    figures: &OrderedSet<Figure>,
    has_differences: bool,
) -> io::Result<()> {
    add_params(rows, point);
    let [low, high] = point.pass_rate_ci95;
    rows.integer(point.runs)
        .number(point.pass_rate)
        .number(low)
        .number(high);
    rows.integer(point.failing_seeds.len());
    if has_differences {
        add_estimate(rows, point.pass_rate_difference);
    }
    for figure in figures {
        let statistics = point.statistics(figure);
        add_estimate(rows, statistics.map(|all| all.estimate));
        for rank in 0..4 {
            rows.number(statistics.map(|all| [all.min, all.p50, all.p95, all.max][rank]));
        }
        if has_differences {
            add_estimate(rows, statistics.and_then(|all| all.difference));
        }
    }
    rows.end_row()
}

fn add_estimate(rows: &mut Rows, estimate: Option<Estimate>) {
    let interval = estimate.and_then(|estimate| estimate.ci95);
    rows.number(estimate.map(|estimate| estimate.mean));
    rows.number(interval.map(|[low, _]| low));
    rows.number(interval.map(|[_, high]| high));
}
