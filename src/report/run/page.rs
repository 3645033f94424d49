//! `report.html` for a run.

use super::verdict;
use crate::outcome::{
    Availability, CommandRecord, Ending, Metrics, Outcome, Summary, WorkloadSummary,
};
use crate::report::chart::{Picture, Unit};
use crate::report::html::{Cell, Content, Page};
use crate::report::words;

const TRANSCRIPTS_MAX: usize = 50;
const TRANSCRIPT_LENGTH_MAX: usize = 20_000;

/// Its map has no data yet.
pub fn page(outcome: &Outcome, mut pictures: Vec<Picture>, command: &str) -> Page {
    let (summary, ending) = (&outcome.summary, &outcome.ending);
    let (tone, verdict) = verdict::headline(outcome);
    pictures.retain(|picture| has_news(picture, summary));
    let shortfalls = verdict::shortfalls(summary);
    let worst = shortfalls.iter().filter(|one| one.is_service()).take(5);
    let remarks = verdict::remarks(summary)
        .into_iter()
        .chain(worst.map(ToString::to_string));
    Page {
        title: format!("run {}, seed {}", summary.name, summary.seed),
        tone,
        verdict: words::capitalised(&verdict),
        figures: verdict::figures(summary),
        sections: vec![
            expectations(summary).headed("Expectations"),
            commands(summary).headed("Commands"),
            pending(ending).headed("Pending at the end"),
            Content::list(remarks).headed("Along the way"),
            Content::list(&summary.assumptions).headed("Assumptions"),
            Content::list(&summary.not_modelled).headed("Not modelled"),
            Content::Map(String::new()).headed("The cluster over time"),
            Content::Pictures(pictures).headed("Charts"),
            transcript(summary).headed("What the commands printed"),
            workloads(summary).headed("Workloads"),
            nodes(ending).headed("Nodes at the end"),
            upgrades(summary).headed("Lowest availability during upgrades"),
            kept_nodes(summary).headed("Nodes that the autoscaler cannot remove"),
            pools(summary).headed("Pools"),
            metrics(summary).headed("Metrics"),
        ],
        command: command.to_owned(),
    }
}

/// Every chart has its files, but the report leaves out those that are a flat line.
fn has_news(picture: &Picture, summary: &Summary) -> bool {
    let metrics = &summary.metrics;
    let steady_hours = metrics.nodes_peak as f64 * summary.simulated_seconds / 3600.0;
    match picture.name.as_str() {
        "pending" => metrics.pending_peak > 0,
        "waits" => metrics.wait_max_seconds > 0.0,
        "ready" | "skew" => !summary.workloads.is_empty(),
        "nodes-and-cost" => metrics.node_hours < steady_hours - 1e-6,
        _ => metrics.nodes_peak > 0,
    }
}

fn count(number: u64) -> Cell {
    Cell::number(number as f64, Unit::Count)
}

fn expectations(summary: &Summary) -> Content {
    let rows = summary.expectations.iter().map(|result| {
        let word = if result.passed { "holds" } else { "fails" };
        vec![
            Cell::verdict(result.passed, word),
            Cell::text(words::expectation(result)),
        ]
    });
    Content::table(["result", "expectation"], rows)
}

fn commands(summary: &Summary) -> Content {
    let mut commands: Vec<_> = summary.commands.iter().collect();
    commands.sort_by_key(|command| !command.fails_run());
    let row = |command: &CommandRecord| {
        let word = match (command.ok, command.may_fail) {
            (true, _) => "ok",
            (false, true) => "failed, as it may",
            (false, false) => "failed",
        };
        vec![
            Cell::verdict(command.ok, word),
            Cell::code(&command.command),
            Cell::number(command.started_seconds, Unit::Seconds),
            Cell::number(
                command.ended_seconds - command.started_seconds,
                Unit::Seconds,
            ),
            Cell::text(command.message.as_deref().unwrap_or_default()),
        ]
    };
    Content::table(
        ["result", "command", "started", "took", "message"],
        commands.into_iter().map(row),
    )
}

fn transcript(summary: &Summary) -> Content {
    let entries = summary.commands.iter().filter_map(|command| {
        let output = words::clipped(command.output.as_ref()?, TRANSCRIPT_LENGTH_MAX);
        let at = words::duration(command.started_seconds);
        Some((format!("{at}: {}", command.command), output))
    });
    Content::Transcript(entries.take(TRANSCRIPTS_MAX).collect())
}

fn pending(ending: &Ending) -> Content {
    let rows = ending.pending.iter().map(|group| {
        let message = group.message.as_deref().unwrap_or_default();
        vec![
            Cell::name(&group.workload),
            count(group.pods),
            Cell::text(message),
        ]
    });
    Content::table(["workload", "pods", "why"], rows)
}

/// Those that fell short come first, as a long table is cut.
fn workloads(summary: &Summary) -> Content {
    let short = verdict::shortfalls(summary)
        .into_iter()
        .map(|one| (one.key, one.figures));
    let ordered: indexmap::IndexMap<_, _, rustc_hash::FxBuildHasher> =
        short.chain(&summary.workloads).collect();
    let rows = ordered.into_iter().map(|(key, figures)| {
        let named = WorkloadSummary::NAMES.iter().zip(figures.values());
        let cells = named.map(|(name, value)| Cell::number(value, Unit::of_metric(name)));
        [Cell::name(key), Cell::name(&figures.kind)]
            .into_iter()
            .chain(cells)
            .collect()
    });
    let titles = ["workload", "kind"].iter().chain(WorkloadSummary::NAMES);
    Content::table(titles.map(|name| words::spaced(name)), rows)
}

fn nodes(ending: &Ending) -> Content {
    let rows = ending.nodes.iter().map(|node| {
        vec![
            Cell::name(&node.name),
            Cell::name(node.zone.as_deref().unwrap_or_default()),
            Cell::text(node.condition.status()),
            Cell::text(node.condition.taints.join(" ")),
            count(node.pods.into()),
            Cell::number(node.cpu_share, Unit::Share),
            Cell::number(node.memory_share, Unit::Share),
        ]
    });
    let header = [
        "node",
        "zone",
        "status",
        "taints",
        "pods",
        "cpu requested",
        "memory requested",
    ];
    Content::table(header, rows)
}

fn upgrades(summary: &Summary) -> Content {
    let of_all = summary.upgrades.iter().flat_map(|upgrade| {
        let workloads = upgrade.workloads.iter();
        workloads.map(|(key, lowest)| (&upgrade.pool, key, lowest))
    });
    let share = |lowest: &Availability| lowest.ready_min as f64 / lowest.desired.max(1) as f64;
    let mut lowest_first: Vec<_> = of_all.collect();
    lowest_first.sort_by(|a, b| share(a.2).total_cmp(&share(b.2)));
    let rows = lowest_first.into_iter().map(|(pool, key, lowest)| {
        vec![
            Cell::name(pool),
            Cell::name(key),
            count(lowest.ready_min),
            count(lowest.desired),
            Cell::number(share(lowest), Unit::Share),
        ]
    });
    Content::table(
        ["pool", "workload", "fewest Ready", "desired", "share"],
        rows,
    )
}

fn kept_nodes(summary: &Summary) -> Content {
    let kept = summary.autoscaler.iter().flat_map(|report| &report.kept);
    let rows = kept.map(|kept| {
        vec![
            Cell::name(&kept.node),
            Cell::name(&kept.reason),
            Cell::text(&kept.message),
        ]
    });
    Content::table(["node", "reason", "in words"], rows)
}

fn pools(summary: &Summary) -> Content {
    let rows = summary.pools.iter().map(|(name, pool)| {
        vec![
            Cell::name(name),
            count(pool.nodes_final),
            count(pool.nodes_peak),
            Cell::number(pool.node_hours, Unit::Number),
            Cell::number(pool.cost, Unit::Number),
        ]
    });
    Content::table(
        [
            "pool",
            "nodes at the end",
            "most nodes",
            "node hours",
            "cost",
        ],
        rows,
    )
}

fn metrics(summary: &Summary) -> Content {
    let named = Metrics::NAMES.iter().zip(summary.metrics.values());
    let rows = named
        .map(|(name, value)| vec![Cell::code(name), Cell::number(value, Unit::of_metric(name))]);
    Content::table(["metric", "value"], rows)
}
