//! What the charts and the map of a run have in common.

use std::cmp::Reverse;

use crate::model::Text;
use crate::outcome::{CommandRecord, History, Sample, Series, Summary};
use crate::report::chart::style::{Colour, PALETTE, series_colour};
use crate::report::chart::{Axis, Line, Lines, Mark, MarkKind, Unit};
use crate::report::words;
use crate::time::{Span, Time};

/// A run, ready to be drawn.
pub struct Story<'a> {
    pub summary: &'a Summary,
    pub history: &'a History,
    /// A little after the end, so that the last change can be seen.
    pub axis_end: f64,
    pub marks: Vec<Mark>,
    /// When to show the nodes: at the end, unless most pods have left by then.
    pub moment: Time,
    /// The workloads whose pods spent longest on nodes, which get colours of their own.
    pub leading: Vec<usize>,
    /// For each workload, its place in `leading`, or the length of that.
    pub colour_ranks: Vec<usize>,
}

impl<'a> Story<'a> {
    pub fn new(summary: &'a Summary, history: &'a History) -> Story<'a> {
        let end = history.end.as_seconds();
        let leading = leading_workloads(history);
        let mut colour_ranks = vec![leading.len(); history.workloads.len()];
        for (rank, &workload) in leading.iter().enumerate() {
            colour_ranks[workload] = rank;
        }
        Story {
            summary,
            history,
            axis_end: if end > 0.0 { end * 1.04 } else { 1.0 },
            marks: summary.commands.iter().filter_map(mark_of).collect(),
            moment: telling_moment(history),
            leading,
            colour_ranks,
        }
    }

    /// `moment`, to end a sentence with.
    pub fn moment_in_words(&self) -> String {
        if self.moment == self.history.end {
            return "at the end".to_owned();
        }
        let time = words::duration(self.moment.as_seconds());
        format!("at the busiest time ({time})")
    }

    pub fn workload_name(&self, workload: usize) -> String {
        let record = &self.history.workloads[workload];
        match &record.key {
            Some(key) => words::short_name(key).to_owned(),
            None => format!("bare pods in {}", record.namespace),
        }
    }

    /// The colour of a rank in `colour_ranks`.
    pub fn colour(&self, rank: usize) -> Colour {
        series_colour(if rank < self.leading.len() {
            rank
        } else {
            usize::MAX
        })
    }

    /// The positions of the nodes that pass `test`, by zone, zones in the order of their names.
    pub fn zones(&self, test: impl Fn(usize) -> bool) -> Vec<(Option<&'a Text>, Vec<usize>)> {
        let zone_of = |node: usize| self.history.nodes[node].zone.as_ref();
        let mut nodes: Vec<_> = (0..self.history.nodes.len())
            .filter(|&node| test(node))
            .collect();
        nodes.sort_by_key(|&node| zone_of(node));
        let zones = nodes.chunk_by(|&a, &b| zone_of(a) == zone_of(b));
        zones
            .map(|nodes| (zone_of(nodes[0]), nodes.to_vec()))
            .collect()
    }

    /// One figure of a series as steps that reach to the end of the axis.
    pub fn steps<S: Sample>(
        &self,
        series: &Series<S>,
        figure: impl Fn(&S) -> f64,
    ) -> Vec<(f64, f64)> {
        let points = series.points().iter();
        self.to_end(points.map(|(time, sample)| (time.as_seconds(), figure(sample))))
    }

    /// Steps from 0 to the end of the axis, without those that change nothing.
    pub fn to_end(&self, points: impl Iterator<Item = (f64, f64)>) -> Vec<(f64, f64)> {
        let mut steps: Vec<_> = points.collect();
        if steps.first().is_none_or(|first| first.0 > 0.0) {
            steps.insert(0, (0.0, 0.0));
        }
        steps.dedup_by_key(|step| step.1);
        steps.push((self.axis_end, steps[steps.len() - 1].1));
        steps
    }

    /// Lines over the run's time, with its marks.
    pub fn over_time(&self, y: Axis, lines: Vec<Line>) -> Lines {
        Lines {
            x: Unit::Seconds.axis("simulated time"),
            y,
            lines,
            marks: self.marks.clone(),
            ..Lines::default()
        }
    }
}

pub fn zone_label(zone: Option<&Text>) -> String {
    match zone {
        Some(zone) if zone.len() <= 2 => format!("zone {zone}"),
        Some(zone) => zone.to_string(),
        None => "no zone".to_owned(),
    }
}

/// The first of the highest points.
pub fn peak(steps: &[(f64, f64)]) -> (f64, f64) {
    let highest = steps
        .iter()
        .copied()
        .reduce(|best, step| if step.1 > best.1 { step } else { best });
    highest.unwrap_or_default()
}

/// A command that changed something, for the time axes.
pub fn mark_of(command: &CommandRecord) -> Option<Mark> {
    let kind = command
        .command
        .split_whitespace()
        .find_map(|word| match word {
            "drain" | "cordon" | "upgrade" => Some(MarkKind::Drain),
            "taint" => Some(MarkKind::Taint),
            "fail" | "reclaim" => Some(MarkKind::Failure),
            _ => None,
        });
    (!command.is_query()).then(|| Mark {
        kind: kind.unwrap_or(MarkKind::Change),
        seconds: command.started_seconds..command.ended_seconds,
    })
}

fn leading_workloads(history: &History) -> Vec<usize> {
    let mut weights = vec![Span::ZERO; history.workloads.len()];
    for pod in &history.pods {
        let stay = pod.ended.min(history.end) - pod.scheduled.min(history.end);
        weights[pod.workload as usize] += stay.max(Span::ZERO) + Span::micros(1);
    }
    let mut workloads: Vec<_> = (0..weights.len())
        .filter(|&index| weights[index] > Span::ZERO)
        .collect();
    workloads.sort_by_key(|&index| Reverse(weights[index]));
    workloads.truncate(PALETTE.len());
    workloads
}

fn telling_moment(history: &History) -> Time {
    let points = history.series.points();
    let busiest = points.iter().max_by_key(|(_, sample)| sample.bound);
    match (busiest, points.last()) {
        (Some((time, most)), Some((_, last))) if last.bound * 4 < most.bound => *time,
        _ => history.end,
    }
}
