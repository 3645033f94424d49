//! Charts of the whole cluster.

use super::story::{Story, peak};
use crate::outcome::ClusterSample;
use crate::report::chart::{Bars, Chart, Layer, Line, Plot, Stroke, Unit, style};
use crate::report::words;

fn line_of(story: &Story, label: &str, figure: impl Fn(&ClusterSample) -> f64) -> Line {
    Line {
        label: label.to_owned(),
        colour: style::BLUE,
        points: story.steps(&story.history.series, figure),
        ..Line::default()
    }
}

fn filled(line: Line) -> Line {
    Line {
        stroke: Stroke::FilledSteps,
        ..line
    }
}

pub fn requested(story: &Story) -> Chart {
    let share = |requested: i64, allocatable: i64| requested as f64 / allocatable.max(1) as f64;
    let cpu = line_of(story, "cpu", |now| {
        share(now.cpu_requested_millis, now.cpu_allocatable_millis)
    });
    let mut memory = line_of(story, "memory", |now| {
        share(now.memory_requested_bytes, now.memory_allocatable_bytes)
    });
    memory.colour = style::ORANGE;
    let [cpu_peak, memory_peak] = [&cpu, &memory].map(|line| words::percent(peak(&line.points).1));
    let lines = story.over_time(Unit::Share.axis("of allocatable"), vec![cpu, memory]);
    Chart {
        name: "requested".into(),
        title: format!(
            "Requests peak at {cpu_peak} of the cluster's cpu and {memory_peak} of its memory"
        ),
        subtitle: "Requests of bound pods as a share of all nodes' allocatable".into(),
        panels: Plot::Lines(lines).alone(),
    }
}

pub fn pending(story: &Story) -> Chart {
    let mut line = filled(line_of(story, "", |now| now.pending.into()));
    line.colour = style::RED;
    let (when, metrics) = (
        words::duration(peak(&line.points).0),
        &story.summary.metrics,
    );
    let most = words::counted(metrics.pending_peak, "pod");
    let title = match (metrics.pending_peak, metrics.pending_final) {
        (0, _) => "No pod ever had to wait for a node".to_owned(),
        (_, 0) => format!("Pending peaks at {most} at {when}; none is left at the end"),
        (_, left) => format!(
            "Pending peaks at {most} at {when}, and ends at {}",
            words::count(left)
        ),
    };
    Chart {
        name: "pending".into(),
        title,
        subtitle: "Pods without a node".into(),
        panels: Plot::Lines(story.over_time(Unit::Count.axis("pods"), vec![line])).alone(),
    }
}

/// The upper ends of the bins: no wait at all, and then about three times as long each.
const WAIT_BINS: [f64; 14] = [
    0.0, 0.1, 1.0, 3.0, 10.0, 30.0, 60.0, 180.0, 600.0, 1800.0, 3600.0, 10_800.0, 36_000.0,
    86_400.0,
];

pub fn waits(story: &Story) -> Chart {
    let (history, metrics) = (story.history, &story.summary.metrics);
    let [mut bound, mut waiting] = [[0.0; WAIT_BINS.len() + 1]; 2];
    for pod in history.pods.iter().filter(|pod| !pod.came_bound) {
        let wait = (pod.scheduled.min(history.end) - pod.created).as_seconds();
        let bin = WAIT_BINS.partition_point(|&end| end < wait);
        if pod.node.is_some() {
            bound[bin] += 1.0;
        } else if pod.end.is_none() {
            waiting[bin] += 1.0;
        }
    }
    let bins = (WAIT_BINS.partition_point(|&end| end < metrics.wait_max_seconds) + 1).max(6);
    let name = |bin: usize| match WAIT_BINS.get(bin) {
        _ if bin == 0 => "none".to_owned(),
        Some(&end) => format!("≤{}", words::duration(end)),
        None => "longer".to_owned(),
    };
    let layers = [
        ("got a node", style::BLUE, bound),
        ("still waiting", style::RED, waiting),
    ];
    let in_use = layers
        .iter()
        .filter(|(.., pods)| pods.iter().any(|&pods| pods > 0.0));
    let layer = |(label, colour, pods): &(&str, _, [f64; _])| Layer {
        label: label.to_string(),
        colour: *colour,
        values: pods[..bins].to_vec(),
    };
    let bars = Bars {
        caption: "wait; each bin starts where the one before it ends".into(),
        y: Unit::Count.axis("pods"),
        names: (0..bins).map(name).collect(),
        groups: Vec::new(),
        layers: in_use.map(layer).collect::<Vec<_>>(),
    };
    let [median, p99, longest] = [
        metrics.wait_p50_seconds,
        metrics.wait_p99_seconds,
        metrics.wait_max_seconds,
    ]
    .map(words::duration);
    Chart {
        name: "waits".into(),
        title: match metrics.wait_max_seconds > 0.0 {
            true => format!(
                "The median wait is {median}, the 99th percentile {p99} and the longest {longest}"
            ),
            false if metrics.pending_final > 0 => {
                "The pods that are Pending had not yet waited when the run ended".into()
            }
            false => "No pod waited for a node".into(),
        },
        subtitle: "Time from creation to binding, of the pods that did not come with a node".into(),
        panels: Plot::Bars(bars).alone(),
    }
}

pub fn nodes_and_cost(story: &Story) -> Chart {
    let metrics = &story.summary.metrics;
    let nodes = filled(line_of(story, "", |now| now.nodes.into()));
    let fewest = nodes
        .points
        .iter()
        .map(|point| point.1 as u64)
        .min()
        .unwrap_or(0);
    let sizes = words::range(words::count(fewest), words::count(metrics.nodes_peak));
    let noun = if sizes == "1" { "node" } else { "nodes" };
    let mut title = format!(
        "The cluster has {sizes} {noun}, for {} node hours",
        words::number(metrics.node_hours)
    );
    let mut panels = Plot::Lines(story.over_time(Unit::Count.axis("nodes"), vec![nodes])).alone();
    let mut subtitle = "Nodes over time; give every pool an hourlyCost to see their cost";
    if let Some(cost) = metrics.cost {
        let mut line = filled(line_of(story, "", |now| now.hourly_cost.unwrap_or(0.0)));
        line.colour = style::GREEN;
        let plot = story.over_time(Unit::Number.axis("cost per hour"), vec![line]);
        panels.push(Plot::Lines(plot).headed(""));
        title = format!("{title} that cost {}", words::number(cost));
        subtitle = "Nodes and their hourly cost over time";
    }
    Chart {
        name: "nodes-and-cost".into(),
        title,
        subtitle: subtitle.into(),
        panels,
    }
}
