//! Turns the runs of a sweep into its report.

use std::sync::Arc;

use indexmap::{IndexMap, IndexSet};
use rayon::prelude::*;
use rustc_hash::FxBuildHasher;

use super::design::Design;
use super::figure::Layout;
use super::packed::Packed;
use super::results::{replay_command, settings};
use super::statistics::{doubt, wilson_interval};
use super::{Estimate, FailureCount, Figure, Group, Point, Run, Statistics, SweepReport};
use crate::model::Text;

/// The most figures in the headline, unless more are expected.
const HEADLINE_MAX: usize = 6;
/// With more workloads than this, no one of them is worth the headline.
const HEADLINE_WORKLOADS_MAX: usize = 3;
/// A figure that varies by less than this share of itself is no news.
const HEADLINE_VARIATION_MIN: f64 = 0.02;
/// In order of interest.
const HEADLINE_METRICS: &[&str] = &[
    "pendingFinal",
    "waitP99Seconds",
    "waitMeanSeconds",
    "cost",
    "upgradeSeconds",
    "drainSeconds",
    "evictions",
    "preemptions",
    "nodesPeak",
];
const HEADLINE_WORKLOAD_FIGURES: &[&str] = &["secondsDown", "readyMin", "zoneSkewFinal"];
const HEADLINE_LAST_METRICS: &[&str] = &["podsPerNodeSkewFinal", "cpuRequestedMean"];
/// A note may name a time or a node, and so differ for every seed.
const NOTES_MAX: usize = 100;

/// `runs` must be in order of point and seed. A point without any is left out.
pub(super) fn report(design: &Design, runs: Vec<Run>) -> SweepReport {
    let assumptions = notes(&runs, |layout| &layout.assumptions);
    let not_modelled = notes(&runs, |layout| &layout.not_modelled);
    let mut by_point = vec![Vec::new(); design.points.len()];
    for run in runs {
        by_point[run.row.point].push(run);
    }
    let first = Columns::of(&by_point[0]);
    let filled = by_point.into_par_iter().enumerate();
    let points: Vec<_> = filled
        .filter(|(_, rows)| !rows.is_empty())
        .map(|(index, rows)| point(design, index, rows, &first))
        .collect();
    let mut report = SweepReport {
        name: design.name.clone(),
        first_seed: design.first_seed,
        seeds: design.seeds,
        varied: design.varied.clone(),
        command: design.command(),
        headline: headline(&points),
        points,
        assumptions,
        not_modelled,
        ..SweepReport::default()
    };
    report.require(design.required_pass_rate);
    report
}

impl SweepReport {
    /// Holds every point to a pass rate, or to none.
    pub fn require(&mut self, pass_rate: Option<f64>) {
        let meets = |point: &&Point| pass_rate.is_none_or(|rate| point.pass_rate >= rate);
        let weakest = self.points.iter().filter(meets).min_by_key(|p| p.passes());
        let warning = weakest.and_then(|point| doubt(point.passes(), point.runs, pass_rate?));
        self.warnings = warning.into_iter().collect();
        self.passed = self.points.iter().all(|point| meets(&point));
        self.required_pass_rate = pass_rate;
    }
}

fn notes(runs: &[Run], of: impl Fn(&Layout) -> &Vec<Text>) -> Vec<Text> {
    let mut notes = IndexSet::<&Text, FxBuildHasher>::default();
    for run in runs {
        if notes.len() < NOTES_MAX {
            notes.extend(of(&run.layout));
        }
    }
    notes.into_iter().cloned().collect()
}

/// A point's runs, turned on their side. Every column has a value, maybe unknown, for every seed.
#[derive(Default)]
struct Columns {
    seeds: Vec<u64>,
    /// 1 or 0.
    passed: Packed,
    figures: IndexMap<Figure, Packed, FxBuildHasher>,
}

impl Columns {
    fn of(runs: &[Run]) -> Columns {
        let mut columns = Columns::default();
        let is_alike = |a: &Run, b: &Run| Arc::ptr_eq(&a.layout, &b.layout) || a.layout == b.layout;
        for alike in runs.chunk_by(is_alike) {
            columns.extend(alike);
        }
        columns
    }

    /// Adds runs that have one layout.
    fn extend(&mut self, runs: &[Run]) {
        let mut places = IndexSet::<usize, FxBuildHasher>::default();
        for figure in runs[0].layout.figures() {
            let entry = self.figures.entry(figure);
            places.insert(entry.index());
            entry.or_insert_with(|| self.seeds.iter().map(|_| None).collect());
        }
        let absent = (0..self.figures.len()).filter(|place| !places.contains(place));
        let absent: Vec<_> = absent.collect();
        for run in runs {
            self.seeds.push(run.seed());
            self.passed.push(Some(u8::from(run.passed()).into()));
            for (&place, value) in places.iter().zip(run.row.values.iter()) {
                self.figures[place].push(value);
            }
            for &place in &absent {
                self.figures[place].push(None);
            }
        }
    }
}

/// The positions, in two points' columns, of the seeds that both have.
struct Pairs(Vec<(usize, usize)>);

impl Pairs {
    fn of(own: &Columns, first: &Columns) -> Pairs {
        let pair = |(index, seed)| Some((index, first.seeds.binary_search(seed).ok()?));
        Pairs(own.seeds.iter().enumerate().filter_map(pair).collect())
    }

    fn difference(&self, own: &Packed, first: &Packed) -> Option<Estimate> {
        let (own, first): (Vec<_>, Vec<_>) = (own.iter().collect(), first.iter().collect());
        let differences = self
            .0
            .iter()
            .filter_map(|&(a, b)| Some(own[a]? - first[b]?));
        Estimate::of(&differences.collect::<Vec<_>>())
    }
}

fn point(design: &Design, index: usize, rows: Vec<Run>, first: &Columns) -> Point {
    let later = (index > 0).then(|| Columns::of(&rows));
    let pairs = later.as_ref().map(|own| Pairs::of(own, first));
    let columns = later.as_ref().unwrap_or(first);
    let describe = |place: usize| {
        let (figure, column) = columns.figures.get_index(place)?;
        let mut statistics = Statistics::of(column.iter().flatten().collect())?;
        if let Some((pairs, base)) = pairs.as_ref().zip(first.figures.get(figure)) {
            statistics.difference = pairs.difference(column, base);
        }
        Some(statistics)
    };
    let places = (0..columns.figures.len()).into_par_iter();
    let described: Vec<_> = places.map(describe).collect();
    let mut point = verdicts(design, index, rows);
    for (figure, statistics) in columns.figures.keys().zip(described) {
        point.insert(figure.clone(), statistics);
    }
    point.pass_rate_difference =
        pairs.and_then(|pairs| pairs.difference(&columns.passed, &first.passed));
    point
}

/// A point with its passes and failures, and no figures yet.
fn verdicts(design: &Design, index: usize, rows: Vec<Run>) -> Point {
    let params = design.points[index].clone();
    let settings = settings(&params, &design.varied);
    let failing = rows.iter().filter(|run| !run.passed());
    let failing_seeds: Vec<_> = failing.clone().map(Run::seed).collect();
    let runs = rows.len() as u64;
    let passes = runs - failing_seeds.len() as u64;
    let replay = |&seed| replay_command(&design.replay_words, &settings, seed);
    Point {
        params,
        label: settings.join(" "),
        runs,
        pass_rate: passes as f64 / runs as f64,
        pass_rate_ci95: wilson_interval(passes, runs),
        failures: FailureCount::tally(failing.map(|run| (run.seed(), run.failures()))),
        replay: failing_seeds.first().map(replay),
        failing_seeds,
        rows,
        ..Point::default()
    }
}

fn headline(points: &[Point]) -> Vec<Figure> {
    let Some(first) = points.first() else {
        return Vec::new();
    };
    let expected = first.expected.keys();
    let mut chosen: Vec<_> = expected
        .map(|name| Figure::new(Group::Expected, "", name))
        .collect();
    for figure in candidates(first) {
        // An expectation may name its workload without the namespace.
        let label = figure.to_string();
        let short_label = label.split_once('/').map_or(&*label, |(_, short)| short);
        let is_chosen = |known: &Figure| [&*label, short_label].contains(&&*known.name);
        if chosen.len() < HEADLINE_MAX && !chosen.iter().any(is_chosen) && varies(points, &figure) {
            chosen.push(figure);
        }
    }
    if chosen.is_empty() {
        chosen.push(Figure::metric(HEADLINE_METRICS[0]));
    }
    chosen
}

fn candidates(point: &Point) -> Vec<Figure> {
    let metrics = |names: &'static [&str]| names.iter().map(|name| Figure::metric(name));
    let mut figures: Vec<_> = metrics(HEADLINE_METRICS).collect();
    for device in point.resources.keys().filter(|name| name.contains('/')) {
        figures.push(Figure::new(Group::Resources, device, "strandedFinal"));
    }
    if point.workloads.len() <= HEADLINE_WORKLOADS_MAX {
        for name in HEADLINE_WORKLOAD_FIGURES {
            let workloads = point.workloads.keys();
            figures.extend(workloads.map(|workload| Figure::of_workload(workload, name)));
        }
    }
    figures.extend(metrics(HEADLINE_LAST_METRICS));
    figures
}

fn varies(points: &[Point], figure: &Figure) -> bool {
    let known = points.iter().filter_map(|point| point.statistics(figure));
    let lowest = known
        .clone()
        .map(|all| all.min)
        .fold(f64::INFINITY, f64::min);
    let highest = known.map(|all| all.max).fold(0.0, f64::max);
    highest - lowest > highest * HEADLINE_VARIATION_MIN
}
