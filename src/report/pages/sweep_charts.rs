//! The charts of a sweep.

use super::grid::{Grid, Measure};
use crate::report::chart::{
    Axis, Bars, Boxes, Chart, Layer, Plot, Rule, Spread, Unit, extent, style,
};
use crate::report::words;
use crate::study::{Figure, Point, SweepReport};

/// Painting takes longer than a small sweep, so only the first figures get charts.
const FIGURES_MAX: usize = 4;
const BOXES_MAX: usize = 60;
const BINS_MAX: f64 = 20.0;

pub fn unit_of(figure: &Figure) -> Unit {
    Unit::of_metric(figure.name.rsplit(':').next().unwrap_or_default())
}

pub fn label_of(figure: &Figure) -> String {
    words::short_name(&figure.to_string()).to_owned()
}

pub fn charts(report: &SweepReport) -> Vec<Chart> {
    let params: Vec<_> = report.points.iter().map(|point| &point.params).collect();
    let figures = report.headline.iter().take(FIGURES_MAX);
    let figures = figures.filter(|figure| {
        report
            .points
            .iter()
            .any(|point| point.statistics(figure).is_some())
    });
    let Some(grid) = Grid::new(&report.varied, &params).filter(|_| params.len() > 1) else {
        let points = report.points.iter();
        return points
            .flat_map(|point| figures.clone().map(|figure| histogram(point, figure)))
            .collect();
    };
    let mut charts = Vec::new();
    let can_fail = |point: &Point| !point.expected.is_empty() || point.pass_rate < 1.0;
    if report.points.iter().any(can_fail) {
        let rate = |point: &Point| Some((point.pass_rate, Some(point.pass_rate_ci95)));
        let rule = report.required_pass_rate.map(required_rate);
        charts.extend(against_params(
            report,
            &grid,
            Unit::Share.axis("pass rate"),
            rule,
            rate,
        ));
    }
    for figure in figures {
        let mean = |point: &Point| {
            let statistics = point.statistics(figure)?;
            // No figure is ever negative, though its interval may reach below 0.
            let interval = statistics
                .estimate
                .ci95
                .map(|ends| ends.map(|end| end.max(0.0)));
            Some((statistics.estimate.mean, interval))
        };
        let axis = unit_of(figure).axis(format!("mean {}", label_of(figure)));
        charts.extend(against_params(report, &grid, axis, None, mean));
        charts.extend(boxes(report, figure));
    }
    charts
}

pub fn required_rate(value: f64) -> Rule {
    let label = format!("required: {}", words::percent(value));
    Rule { label, value }
}

/// The lowest and the highest point, in the order of the grid. `None` if no point has a value.
fn extremes_in_words(
    report: &SweepReport,
    axis: &Axis,
    measure: impl Fn(&Point) -> Option<Measure>,
) -> Option<String> {
    let points = report.points.iter().enumerate();
    let values: Vec<_> = points
        .filter_map(|(index, point)| Some((index, measure(point)?.0)))
        .collect();
    let lowest = values.iter().min_by(|a, b| a.1.total_cmp(&b.1))?;
    let highest = values.iter().min_by(|a, b| b.1.total_cmp(&a.1))?;
    let mut ends = [lowest, highest];
    ends.sort_by_key(|(index, _)| *index);
    let [(from, first), (to, last)] =
        ends.map(|&(index, value)| (axis.unit.format(value), &report.points[index].label));
    let subject = &axis.label;
    Some(match from == to {
        true => format!("The {subject} is {from} at every point"),
        false => format!("The {subject} goes from {from} at {first} to {to} at {last}"),
    })
}

/// Lines against one param and, if there are more, a heat map.
fn against_params(
    report: &SweepReport,
    grid: &Grid,
    axis: Axis,
    rule: Option<Rule>,
    measure: impl Fn(&Point) -> Option<Measure>,
) -> Vec<Chart> {
    let Some(title) = extremes_in_words(report, &axis, &measure) else {
        return Vec::new();
    };
    let subject = &axis.label;
    let (name, seeds) = (
        words::file_name(subject),
        words::counted(report.seeds, "seed"),
    );
    let measure = |point: usize| measure(&report.points[point]);
    let mut charts = Vec::new();
    if grid.rows.len() <= style::PALETTE.len() {
        let mut lines = grid.lines(axis.clone(), measure);
        lines.rules.extend(rule);
        charts.push(Chart {
            name: name.clone(),
            title: title.clone(),
            subtitle: format!(
                "Against {}, with 95% intervals, over {seeds} at each point",
                grid.param
            ),
            panels: Plot::Lines(lines).alone(),
        });
    }
    if grid.rows.len() > 1 {
        charts.push(Chart {
            name: format!("{name}-grid"),
            title,
            subtitle: format!(
                "By {}, over {seeds} at each point",
                report.varied.join(" and ")
            ),
            panels: Plot::Heat(grid.heat_map(axis, measure)).alone(),
        });
    }
    charts
}

/// `None` if the seed makes no difference.
fn boxes(report: &SweepReport, figure: &Figure) -> Option<Chart> {
    let every = report.points.len().div_ceil(BOXES_MAX);
    let spread_of = |point: &Point| {
        let mut values = point.values(figure);
        values.sort_unstable_by(f64::total_cmp);
        let rank = |quarters: usize| (values.len() * quarters).div_ceil(4).saturating_sub(1);
        (!values.is_empty()).then(|| Spread {
            name: point.label.clone(),
            quartiles: std::array::from_fn(|quarters| values[rank(quarters)]),
        })
    };
    let spreads: Vec<_> = report
        .points
        .iter()
        .step_by(every)
        .filter_map(spread_of)
        .collect();
    let width = |spread: &Spread| spread.quartiles[4] - spread.quartiles[0];
    let widest = spreads
        .iter()
        .min_by(|a, b| width(b).total_cmp(&width(a)))
        .filter(|widest| width(widest) > 0.0)?;
    let (label, unit) = (label_of(figure), unit_of(figure));
    let [least, .., most] = widest.quartiles.map(|value| unit.format(value));
    Some(Chart {
        name: words::file_name(&format!("{label}-by-seed")),
        title: format!(
            "{label} depends most on the seed at {}: {least} to {most}",
            widest.name
        ),
        subtitle: "Across seeds: the median, the middle half as a box, and the least and greatest"
            .into(),
        panels: Plot::Boxes(Boxes {
            caption: if every > 1 {
                format!("one point in {every}")
            } else {
                String::new()
            },
            y: unit.axis(label),
            spreads,
        })
        .alone(),
    })
}

fn histogram(point: &Point, figure: &Figure) -> Chart {
    let (values, label, unit) = (point.values(figure), label_of(figure), unit_of(figure));
    let span = extent(values.iter().copied());
    let are_whole = values.iter().all(|value| value.fract() == 0.0);
    // Bins any narrower would have the same names.
    let finest = if are_whole && unit != Unit::Seconds {
        1.0
    } else {
        (span.end / 100.0).max(1e-6)
    };
    let rough = ((span.end - span.start) / BINS_MAX).max(finest);
    let width = unit.round_step(rough);
    let bin_of = |value: f64| (value / width + 1e-9).floor();
    let first = bin_of(span.start);
    let lowest = if span.is_empty() {
        span.start
    } else {
        first * width
    };
    let mut runs = vec![0.0; (bin_of(span.end) - first) as usize + 1];
    for &value in &values {
        runs[(bin_of(value) - first) as usize] += 1.0;
    }
    let is_exact = span.is_empty() || (are_whole && width == 1.0);
    let bars = Bars {
        caption: if is_exact {
            label.clone()
        } else {
            format!("{label}, from this value up to the next")
        },
        y: Unit::Count.axis("runs"),
        names: (0..runs.len())
            .map(|bin| unit.format(lowest + bin as f64 * width))
            .collect(),
        groups: Vec::new(),
        layers: vec![Layer {
            label: String::new(),
            colour: style::BLUE,
            values: runs,
        }],
    };
    let [least, most] = [span.start, span.end].map(|value| unit.format(value));
    let median = unit.format(
        point
            .statistics(figure)
            .map_or(0.0, |statistics| statistics.p50),
    );
    Chart {
        name: words::file_name(&format!("{label}-by-seed")),
        title: match span.is_empty() {
            true => format!("{label} is {least} with every seed"),
            false => format!("{label} ranges from {least} to {most}, with a median of {median}"),
        },
        subtitle: format!(
            "Its distribution over {}",
            words::counted(values.len(), "seed")
        ),
        panels: Plot::Bars(bars).alone(),
    }
}
