//! Charts of the workloads over time: the worst few, and the rest together.

use std::cmp::Reverse;

use super::story::{Story, peak};
use super::verdict::shortfalls;
use crate::outcome::{WorkloadRecord, WorkloadSample};
use crate::report::chart::{Chart, Line, Panel, Plot, Rule, Stroke, Unit, style};
use crate::report::words;
use crate::time::Time;

const READY_PANELS_MAX: usize = 3;
const SKEW_LINES_MAX: usize = 4;

type Figure = fn(&WorkloadSample) -> u32;

/// Every change of a figure in any of the workloads, in order: when, from what and to what.
fn changes<'a>(
    workloads: impl Iterator<Item = &'a WorkloadRecord>,
    figure: Figure,
) -> Vec<(Time, u32, u32)> {
    let mut changes = Vec::new();
    for workload in workloads {
        let mut before = 0;
        for (time, sample) in workload.series.points() {
            if figure(sample) != before {
                changes.push((*time, before, figure(sample)));
                before = figure(sample);
            }
        }
    }
    changes.sort_unstable_by_key(|change| change.0);
    changes
}

fn total(story: &Story, workloads: &[WorkloadRecord], figure: Figure) -> Vec<(f64, f64)> {
    let changes = changes(workloads.iter(), figure);
    let mut total = 0.0;
    story.to_end(changes.chunk_by(|a, b| a.0 == b.0).map(|tick| {
        for &(_, from, to) in tick {
            total += f64::from(to) - f64::from(from);
        }
        (tick[0].0.as_seconds(), total)
    }))
}

fn highest<'a>(
    story: &Story,
    workloads: impl Iterator<Item = &'a WorkloadRecord>,
    figure: Figure,
) -> Vec<(f64, f64)> {
    let changes = changes(workloads, figure);
    let mut workloads_at = std::collections::BTreeMap::<u32, i32>::new();
    story.to_end(changes.chunk_by(|a, b| a.0 == b.0).map(|tick| {
        for &(_, from, to) in tick {
            *workloads_at.entry(from).or_default() -= 1;
            *workloads_at.entry(to).or_default() += 1;
        }
        while let Some(top) = workloads_at.last_entry().filter(|top| *top.get() <= 0) {
            top.remove();
        }
        let top = workloads_at.keys().next_back().copied().unwrap_or(0);
        (tick[0].0.as_seconds(), top.into())
    }))
}

fn ready_panel(story: &Story, heading: String, workloads: &[WorkloadRecord]) -> Panel {
    let desired = Line {
        label: "desired".into(),
        colour: style::INK,
        stroke: Stroke::DashedSteps,
        points: total(story, workloads, |now| now.desired),
        ..Line::default()
    };
    let ready = Line {
        label: "Ready".into(),
        colour: style::GREEN,
        stroke: Stroke::FilledSteps,
        points: total(story, workloads, |now| now.ready),
        ..Line::default()
    };
    Plot::Lines(story.over_time(Unit::Count.axis("pods"), vec![desired, ready])).headed(heading)
}

pub fn ready(story: &Story) -> Chart {
    let (records, count) = (&story.history.workloads, story.summary.workloads.len());
    let worst = shortfalls(story.summary);
    let mut panels = Vec::new();
    for shortfall in worst.iter().take(READY_PANELS_MAX) {
        let has_key = |record: &&WorkloadRecord| record.key.as_ref() == Some(shortfall.key);
        let record = records.iter().find(has_key).map(std::slice::from_ref);
        let heading = words::short_name(shortfall.key).to_owned();
        panels.extend(record.map(|record| ready_panel(story, heading, record)));
    }
    if count > panels.len() || count == 0 {
        let heading = if count > 1 {
            format!("all {} workloads", words::count(count))
        } else {
            String::new()
        };
        panels.push(ready_panel(story, heading, records));
    }
    Chart {
        name: "ready".into(),
        title: match worst.first() {
            Some(shortfall) => shortfall.to_string(),
            None if count == 0 => "No pod belongs to a workload".into(),
            None => "Once it had started, no workload fell below its desired pods".into(),
        },
        subtitle: "Ready against desired pods, the worst workloads first".into(),
        panels,
    }
}

/// Skews are small whole numbers, so their lines would often hide each other.
fn nudge_apart(lines: &mut [Line]) {
    let top = lines
        .iter()
        .map(|line| peak(&line.points).1)
        .fold(2.0, f64::max);
    for (rank, line) in lines.iter_mut().enumerate() {
        for point in &mut line.points {
            point.1 += rank as f64 * top / 55.0;
        }
    }
}

/// The lines of the most skewed workloads over one kind of domain, and the finding in words.
fn skew_panel(
    story: &Story,
    domain: &str,
    figure: Figure,
    max_skew: fn(&WorkloadRecord) -> Option<u32>,
) -> (Option<String>, Panel) {
    let records = &story.history.workloads;
    let mut ranked: Vec<_> = (0..records.len())
        .filter(|&index| records[index].key.is_some())
        .collect();
    ranked.sort_by_cached_key(|&index| {
        let skews = records[index]
            .series
            .points()
            .iter()
            .map(|(_, now)| figure(now));
        let (most, allowed) = (skews.max().unwrap_or(0), max_skew(&records[index]));
        Reverse((
            allowed
                .map(|allowed| most.saturating_sub(allowed))
                .unwrap_or(0),
            most,
            allowed.is_some(),
        ))
    });
    let (worst, rest) = ranked.split_at(ranked.len().min(SKEW_LINES_MAX));
    let line_of = |(rank, &index): (usize, &usize)| Line {
        label: story.workload_name(index),
        colour: style::series_colour(rank),
        points: story.steps(&records[index].series, |now| figure(now).into()),
        ..Line::default()
    };
    let mut lines: Vec<_> = worst.iter().enumerate().map(line_of).collect();
    let allowed = worst.first().and_then(|&index| max_skew(&records[index]));
    let finding = lines.first().map(|line| {
        let (most, last) = (peak(&line.points).1, line.points[line.points.len() - 1].1);
        let bound = allowed.map_or(String::new(), |allowed| format!(", with maxSkew {allowed}"));
        format!(
            "The {domain} skew of {} peaks at {most} and ends at {last}{bound}",
            line.label
        )
    });
    if !rest.is_empty() || lines.is_empty() {
        lines.push(Line {
            label: format!("the highest of {}", words::counted(rest.len(), "other")),
            colour: style::GREY,
            points: highest(story, rest.iter().map(|&index| &records[index]), figure),
            ..Line::default()
        });
    }
    nudge_apart(&mut lines);
    let mut plot = story.over_time(Unit::Count.axis("skew in pods"), lines);
    let mut bounds: Vec<_> = worst
        .iter()
        .filter_map(|&index| max_skew(&records[index]))
        .collect();
    bounds.sort_unstable();
    bounds.dedup();
    let rule = |bound: u32| Rule {
        label: format!("maxSkew {bound}"),
        value: bound.into(),
    };
    plot.rules = bounds.into_iter().map(rule).collect();
    (finding, Plot::Lines(plot).headed(format!("over {domain}s")))
}

pub fn skew(story: &Story) -> Chart {
    let history = story.history;
    let mut parts = Vec::new();
    if history.nodes.iter().any(|node| node.zone.is_some()) {
        parts.push(skew_panel(
            story,
            "zone",
            |now| now.zone_skew,
            |record| record.zone_max_skew,
        ));
    }
    parts.push(skew_panel(
        story,
        "node",
        |now| now.node_skew,
        |record| record.node_max_skew,
    ));
    let (findings, panels): (Vec<_>, _) = parts.into_iter().unzip();
    let finding = findings.into_iter().flatten().next();
    Chart {
        name: "skew".into(),
        title: finding.unwrap_or_else(|| "No pod belongs to a workload".into()),
        subtitle:
            "A workload's most minus fewest pods, over the domains that its node affinity allows"
                .into(),
        panels,
    }
}
