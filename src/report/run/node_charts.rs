//! Charts with a bar or a row for each node.

use std::ops::Range;

use super::story::{Story, zone_label};
use crate::outcome::{History, NodeLoad, NodeRecord};
use crate::report::chart::{
    Bars, Chart, Colour, Columns, Group, HeatMap, Layer, Plot, Unit, extent, style,
};
use crate::report::words;
use crate::time::{Span, Time};

/// Up to so many nodes keep their order and their names.
const NAMED_NODES_MAX: usize = 48;
const BARS_MAX: usize = 150;
/// More zones than this are not told apart.
const ZONES_MAX: usize = 24;
const NAMED_ROWS_MAX: usize = 36;
const ROWS_MAX: usize = 64;
const PERIODS: usize = 140;

/// The nodes that pass `test` by zone, or all together if there are too many zones.
fn grouped(story: &Story, test: impl Fn(usize) -> bool) -> Vec<(String, Vec<usize>)> {
    let zones = story.zones(test);
    if zones.len() > ZONES_MAX {
        let label = words::counted(zones.len(), "zone");
        return vec![(
            label,
            zones.into_iter().flat_map(|(_, nodes)| nodes).collect(),
        )];
    }
    let labelled = |(zone, nodes)| (zone_label(zone), nodes);
    zones.into_iter().map(labelled).collect()
}

/// Which nodes get a bar, and the range of `height` over all nodes.
struct Lineup {
    nodes: Vec<usize>,
    bars: Bars,
    heights: Range<f64>,
}

impl Lineup {
    /// Many nodes are sorted by `height`, and of very many, evenly spaced ranks stand for the rest.
    fn new(story: &Story, height: impl Fn(usize) -> f64) -> Lineup {
        let condition = |node: usize| story.history.nodes[node].condition_at(story.moment);
        let zones = grouped(story, |node| condition(node).is_some());
        let all = || zones.iter().flat_map(|(_, nodes)| nodes.iter().copied());
        let (total, heights) = (all().count(), extent(all().map(&height)));
        let (mut shown, mut bars) = (Vec::new(), Bars::default());
        for (mut label, mut nodes) in zones {
            if total > NAMED_NODES_MAX {
                label = format!("{label} ({})", words::counted(nodes.len(), "node"));
                nodes.sort_by(|&a, &b| height(b).total_cmp(&height(a)));
                nodes = evenly_spaced(&nodes, (nodes.len() * BARS_MAX / total).max(2));
            }
            bars.groups.push(Group {
                label,
                bars: nodes.len(),
            });
            shown.append(&mut nodes);
        }
        let name = |&node: &usize| match condition(node).and_then(|now| now.hindrance()) {
            _ if total > NAMED_NODES_MAX => String::new(),
            Some(hindrance) => format!("{} ({hindrance})", story.history.nodes[node].name),
            None => story.history.nodes[node].name.to_string(),
        };
        bars.names = shown.iter().map(name).collect();
        if total > shown.len() {
            bars.caption =
                "a sample of each zone's nodes, evenly from its fullest to its emptiest".into();
        } else if total > NAMED_NODES_MAX {
            bars.caption = "each zone's nodes, fullest first".into();
        }
        Lineup {
            nodes: shown,
            bars,
            heights,
        }
    }

    fn range_in_words(&self, unit: Unit) -> String {
        words::range(
            unit.format(self.heights.start),
            unit.format(self.heights.end),
        )
    }
}

/// At most `count` items, with the first and the last.
fn evenly_spaced(items: &[usize], count: usize) -> Vec<usize> {
    if items.len() <= count {
        return items.to_vec();
    }
    (0..count)
        .map(|step| items[step * (items.len() - 1) / (count - 1)])
        .collect()
}

pub fn pods_per_node(story: &Story) -> Chart {
    let (history, ranks) = (story.history, story.leading.len() + 1);
    let mut stacks = vec![0_u32; history.nodes.len() * ranks];
    for pod in &history.pods {
        if let Some(node) = pod.node_at(story.moment) {
            stacks[node as usize * ranks + story.colour_ranks[pod.workload as usize]] += 1;
        }
    }
    let stack_of = |node: usize| &stacks[node * ranks..][..ranks];
    let mut lineup = Lineup::new(story, |node| stack_of(node).iter().sum::<u32>().into());
    let layer = |rank: usize| Layer {
        label: match story.leading.get(rank) {
            Some(&workload) => story.workload_name(workload),
            None => words::counted(history.workloads.len() - rank, "other workload"),
        },
        colour: story.colour(rank),
        values: lineup
            .nodes
            .iter()
            .map(|&node| stack_of(node)[rank].into())
            .collect(),
    };
    let layers = (0..ranks).map(layer);
    lineup.bars.layers = layers
        .filter(|layer| layer.values.iter().any(|&pods| pods > 0.0))
        .collect();
    lineup.bars.y = Unit::Count.axis("pods");
    let noun = if lineup.heights == (1.0..1.0) {
        "pod"
    } else {
        "pods"
    };
    Chart {
        name: "pods-per-node".into(),
        title: match lineup.nodes.len() {
            0 => format!("There is no node {}", story.moment_in_words()),
            _ => format!(
                "Each node holds {} {noun} {}",
                lineup.range_in_words(Unit::Count),
                story.moment_in_words()
            ),
        },
        subtitle: "Pods per node, stacked by workload and grouped by zone".into(),
        panels: Plot::Bars(lineup.bars).alone(),
    }
}

pub fn requests_per_node(story: &Story) -> Chart {
    let loads = story.history.loads_at(story.moment);
    let panel =
        |resource: &str, colour: Colour, amounts: fn(&NodeLoad, &NodeRecord) -> [i64; 2]| {
            let share = |node: usize| {
                let [requested, allocatable] = amounts(&loads[node], &story.history.nodes[node]);
                requested as f64 / allocatable.max(1) as f64
            };
            let mut lineup = Lineup::new(story, share);
            lineup.bars.y = Unit::Share.axis("of allocatable");
            lineup.bars.layers = vec![Layer {
                label: String::new(),
                colour,
                values: lineup.nodes.iter().map(|&node| share(node)).collect(),
            }];
            (
                lineup.range_in_words(Unit::Share),
                Plot::Bars(lineup.bars).headed(resource),
            )
        };
    let cpu = panel("cpu", style::BLUE, |load, node| {
        [load.cpu_millis, node.cpu_millis]
    });
    let memory = panel("memory", style::ORANGE, |load, node| {
        [load.memory_bytes, node.memory_bytes]
    });
    Chart {
        name: "requests-per-node".into(),
        title: format!(
            "Pods request {} of a node's cpu and {} of its memory",
            cpu.0, memory.0
        ),
        subtitle: format!(
            "Requests as a share of each node's allocatable, {}",
            story.moment_in_words()
        ),
        panels: vec![cpu.1, memory.1],
    }
}

/// For each node, when a pod came (+1) or went (-1), in order.
fn comings_and_goings(history: &History) -> Vec<Vec<(Time, i32)>> {
    let mut steps = vec![Vec::new(); history.nodes.len()];
    for pod in &history.pods {
        if let Some(node) = pod.node {
            steps[node as usize].push((pod.scheduled, 1));
            steps[node as usize].extend((pod.ended != Time::NEVER).then_some((pod.ended, -1)));
        }
    }
    for of_node in &mut steps {
        of_node.sort_unstable();
    }
    steps
}

/// Raises each period of `row` to the most pods that the node had at the end of a tick in it.
fn raise_row(row: &mut [Option<f64>], node: &NodeRecord, steps: &[(Time, i32)], period: Span) {
    let period_of = |time: Time| (time.since_start().as_micros() / period.as_micros()) as usize;
    let mut ticks = steps.chunk_by(|a, b| a.0 == b.0).peekable();
    let mut pods = 0;
    let lifetime = row
        .iter_mut()
        .enumerate()
        .take(period_of(node.removed()).saturating_add(1));
    for (index, cell) in lifetime.skip(period_of(node.added())) {
        let mut most = pods;
        while let Some(tick) = ticks.next_if(|tick| period_of(tick[0].0) <= index) {
            pods += tick.iter().map(|(_, step)| step).sum::<i32>();
            most = most.max(pods);
        }
        *cell = Some(cell.unwrap_or(0.0).max(most.into()));
    }
}

fn turnover_in_words(nodes: &[NodeRecord], most_pods: u64) -> String {
    let is_midway = |time: &Time| *time != Time::ZERO && *time != Time::NEVER;
    let joined = nodes
        .iter()
        .map(NodeRecord::added)
        .filter(is_midway)
        .count();
    let left = nodes
        .iter()
        .map(NodeRecord::removed)
        .filter(is_midway)
        .count();
    let most = words::counted(most_pods, "pod");
    if joined + left == 0 {
        return format!("No node ever held more than {most}");
    }
    let (joined, left) = (words::counted(joined, "node"), words::count(left));
    format!("{joined} joined and {left} left; none held more than {most}")
}

pub fn pods_over_time(story: &Story) -> Chart {
    let nodes = &story.history.nodes;
    let zones = grouped(story, |node| nodes[node].added() != Time::NEVER);
    let total: usize = zones.iter().map(|(_, nodes)| nodes.len()).sum();
    let nodes_per_row = total.div_ceil(ROWS_MAX).max(1);
    let period = Span::from_seconds(story.axis_end / PERIODS as f64).max(Span::micros(1));
    let steps = comings_and_goings(story.history);
    let (mut rows, mut cells) = (Vec::new(), Vec::new());
    for (zone, members) in &zones {
        for (position, members) in members.chunks(nodes_per_row).enumerate() {
            rows.push(match position {
                _ if total <= NAMED_ROWS_MAX => nodes[members[0]].name.to_string(),
                0 => zone.clone(),
                _ => String::new(),
            });
            let mut row = vec![None; PERIODS];
            for &node in members {
                raise_row(&mut row, &nodes[node], &steps[node], period);
            }
            cells.push(row);
        }
    }
    let most = extent(cells.iter().flatten().flatten().copied()).end;
    let plot = HeatMap {
        rows,
        columns: Columns::Time(story.axis_end, story.marks.clone()),
        cells,
        value: Unit::Count.axis("pods on the node"),
        classes: Vec::new(),
        absent: "not in the cluster".into(),
    };
    Chart {
        name: "pods-over-time".into(),
        title: turnover_in_words(nodes, most as u64),
        subtitle: match nodes_per_row {
            1 => "Pods on each node over time, nodes in order of zone and age".into(),
            many => format!(
                "Pods over time: each row is the fullest of {many} nodes, in order of zone and age"
            ),
        },
        panels: Plot::Heat(plot).alone(),
    }
}
