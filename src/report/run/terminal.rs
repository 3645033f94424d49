//! The verdict of a run, on one screen.

use std::fmt;
use std::path::Path;

use super::story::zone_label;
use super::verdict;
use crate::model::shell::shell_word;
use crate::outcome::{CommandRecord, NodeEnding, Outcome};
use crate::report::screen::{BOLD, DIM, WIDTH, closing_lines, marked};
use crate::report::{Tone, words};

const LINES_MAX: usize = 24;
const BAR_WIDTH: u64 = 24;
const NAME_WIDTH_MAX: usize = 44;

/// What `run` prints. Its colours are meant for a stream that drops them unless on a terminal.
pub struct Screen<'a> {
    /// The run.
    pub outcome: &'a Outcome,
    /// The inputs and flags of the run, quoted for a shell, to follow a command's name.
    pub arguments: &'a str,
    /// Where the files are, if any were written.
    pub folder: Option<&'a Path>,
}

/// At most `limit` entries, the last of which says how many more there are.
fn first_few(mut entries: impl Iterator<Item = String>, limit: usize, noun: &str) -> Vec<String> {
    let mut lines: Vec<_> = entries.by_ref().take(limit).collect();
    let more = entries.count();
    if more > 0 {
        lines.pop();
        lines.push(format!(
            "  {DIM}and {} more {noun}{DIM:#}",
            words::count(more + 1)
        ));
    }
    lines
}

/// The rows that lines take on a terminal of the usual width, if they wrap.
fn height(lines: &[String]) -> usize {
    let rows = |line: &str| {
        let plain = anstream::adapter::strip_str(line).to_string();
        plain.chars().count().div_ceil(WIDTH).max(1)
    };
    lines
        .iter()
        .flat_map(|entry| entry.split('\n'))
        .map(rows)
        .sum()
}

fn bar(pods: u64, most: u64) -> String {
    let length = (pods * BAR_WIDTH).div_ceil(most.max(BAR_WIDTH / 2)) as usize;
    let style = anstyle::AnsiColor::Blue.on_default();
    format!(
        "{style}{}{style:#}{}",
        "█".repeat(length),
        if length > 0 { " " } else { "" }
    )
}

/// Without its middle if it is too long, because the names of a cloud's nodes differ at the end.
fn shortened(name: &str) -> String {
    const END_LENGTH: usize = 10;
    let length = name.chars().count();
    if length <= NAME_WIDTH_MAX {
        return name.to_owned();
    }
    let end: String = name.chars().skip(length - END_LENGTH).collect();
    words::clipped(name, NAME_WIDTH_MAX - END_LENGTH) + &end
}

/// Rows of a name, a count and a remark.
fn bar_chart(heading: &str, rows: Vec<(String, u64, String)>) -> Vec<String> {
    let fitted = |name: &str| shortened(&words::printable(name));
    let width = rows
        .iter()
        .map(|row| fitted(&row.0).chars().count())
        .max()
        .unwrap_or(0);
    let most = rows.iter().map(|row| row.1).max().unwrap_or(0);
    let line = |(name, pods, remark): &(String, u64, String)| {
        let (name, bar, pods) = (fitted(name), bar(*pods, most), words::count(*pods));
        format!("  {name:width$}  {bar}{pods}{DIM}{remark}{DIM:#}")
    };
    let heading = format!("\n{BOLD}{heading}{BOLD:#}");
    [heading].into_iter().chain(rows.iter().map(line)).collect()
}

fn node_row(node: &NodeEnding) -> (String, u64, String) {
    let zone = node
        .zone
        .as_ref()
        .map_or(String::new(), |zone| format!("{zone}  "));
    let remark = node.condition.hindrance().map(|what| format!("  {what}"));
    (
        format!("{zone}{}", node.name),
        node.pods.into(),
        remark.unwrap_or_default(),
    )
}

fn zone_row(nodes: &[&NodeEnding], name: String) -> (String, u64, String) {
    let pods = || nodes.iter().map(|node| u64::from(node.pods));
    let [fewest, most] = [pods().min(), pods().max()].map(|pods| words::count(pods.unwrap_or(0)));
    let mut remark = format!(
        "  on {}, {} each",
        words::counted(nodes.len(), "node"),
        words::range(fewest, most)
    );
    let closed = nodes
        .iter()
        .filter(|node| node.condition.cordoned || node.condition.not_ready)
        .count();
    if closed > 0 {
        remark += &format!("; {} cordoned or not Ready", words::count(closed));
    }
    (name, pods().sum(), remark)
}

fn command_line(command: &CommandRecord) -> String {
    let text = words::clipped(&command.command, WIDTH - 30);
    let took = command.ended_seconds - command.started_seconds;
    if command.ok {
        let took = if took > 0.0 {
            format!(" took {}", words::duration(took))
        } else {
            String::new()
        };
        return marked(Tone::Good, &format!("{text}{took}"));
    }
    let tone = if command.may_fail {
        Tone::Warning
    } else {
        Tone::Bad
    };
    let at = words::duration(command.ended_seconds);
    let head = marked(tone, &format!("{text} failed at {at}"));
    // kubectl's error, and then its cause.
    let message = command
        .message
        .iter()
        .flat_map(|message| message.lines().take(2))
        .filter(|line| !line.starts_with("There are pending nodes"));
    let indented = |line| {
        format!(
            "\n  {}",
            words::clipped(&words::printable(line), 3 * WIDTH - 2)
        )
    };
    head + &message.map(indented).collect::<String>()
}

impl Screen<'_> {
    fn heading(&self) -> Vec<String> {
        let summary = &self.outcome.summary;
        let (tone, headline) = verdict::headline(self.outcome);
        let name = words::clipped(&summary.name, NAME_WIDTH_MAX);
        let figures = verdict::figures(summary).into_iter();
        let figures: Vec<_> = figures
            .map(|(figure, meaning)| format!("{meaning} {figure}"))
            .collect();
        vec![
            marked(tone, &format!("{name}: {headline}")),
            format!("  {DIM}{}{DIM:#}", figures.join(", ")),
        ]
    }

    /// Failures first.
    fn checks(&self) -> Vec<String> {
        let summary = &self.outcome.summary;
        let mut commands: Vec<_> = summary.commands.iter().collect();
        commands.retain(|command| !command.ok || !command.is_query());
        commands.sort_by_key(|command| (command.ok, command.may_fail));
        let limit = if commands.first().is_some_and(|first| !first.ok) {
            2
        } else {
            3
        };
        let mut lines = first_few(commands.into_iter().map(command_line), limit, "commands");
        let mut results: Vec<_> = summary.expectations.iter().collect();
        results.sort_by_key(|result| result.passed);
        let results = results
            .iter()
            .map(|result| marked(Tone::of(result.passed), &words::expectation(result)));
        lines.extend(first_few(results, 4, "expectations"));
        lines
    }

    fn remarks(&self) -> Vec<String> {
        let summary = &self.outcome.summary;
        let mut short = verdict::shortfalls(summary);
        short.retain(verdict::Shortfall::is_service);
        let worst = short.first().map(|worst| match short.len() - 1 {
            0 => worst.to_string(),
            more => format!(
                "{worst}, and {} fell short",
                words::counted(more, "other workload")
            ),
        });
        let remarks = verdict::remarks(summary).into_iter();
        let remarks = worst
            .map(|text| marked(Tone::Warning, &text))
            .into_iter()
            .chain(remarks.map(|text| {
                format!(
                    "· {}",
                    words::clipped(&words::printable(&text), 2 * WIDTH - 2)
                )
            }));
        first_few(remarks, 4, "in the report")
    }

    fn pending(&self) -> Vec<String> {
        let groups = &self.outcome.ending.pending;
        let lines = groups.iter().map(|group| {
            let message = group.message.as_deref().unwrap_or("not yet tried");
            let cause = crate::outcome::without_preemption(message);
            let (name, pods) = (
                words::short_name(&group.workload),
                words::counted(group.pods, "pod"),
            );
            let line = words::printable(&format!("  {name}, {pods}: {cause}"));
            words::clipped(&line, 3 * WIDTH)
        });
        let heading = (!groups.is_empty()).then(|| format!("\n{BOLD}Pending{BOLD:#}"));
        heading
            .into_iter()
            .chain(first_few(lines, 3, "workloads"))
            .collect()
    }

    /// By node if that fits in `rows`, else by zone, else all together.
    fn placement(&self, rows: usize) -> Vec<String> {
        let mut nodes: Vec<_> = self.outcome.ending.nodes.iter().collect();
        nodes.sort_by_key(|node| &node.zone);
        let zones: Vec<_> = nodes.chunk_by(|a, b| a.zone == b.zone).collect();
        if rows == 0 || nodes.iter().all(|node| node.pods == 0) {
            Vec::new()
        } else if nodes.len() <= rows {
            bar_chart(
                "Pods per node",
                nodes.iter().copied().map(node_row).collect(),
            )
        } else if zones.len() <= rows {
            let row = |nodes: &&[&NodeEnding]| zone_row(nodes, zone_label(nodes[0].zone.as_ref()));
            bar_chart("Pods per zone", zones.iter().map(row).collect())
        } else {
            bar_chart(
                "Pods",
                vec![zone_row(&nodes, words::counted(zones.len(), "zone"))],
            )
        }
    }

    fn next_steps(&self) -> Vec<String> {
        let (summary, ending) = (&self.outcome.summary, &self.outcome.ending);
        let arguments = words::printable(self.arguments);
        let mut lines = vec![String::new()];
        lines.extend(closing_lines(self.folder, &summary.assumptions));
        let next = match ending.pending.first() {
            Some(group) => format!("explain {arguments} --pod {}", shell_word(&group.example)),
            None => format!("get pods {arguments} -o wide"),
        };
        lines.push(format!("Next: {BOLD}podsim {next}{BOLD:#}"));
        if ending.rests_on_chance {
            let sweep = match arguments.len() < WIDTH / 2 {
                true => format!("{BOLD}podsim sweep {arguments}{BOLD:#}"),
                false => format!("{BOLD}podsim sweep{BOLD:#}, with the same arguments"),
            };
            lines.push(format!(
                "Seed {} is one outcome of many. For the odds: {sweep}",
                summary.seed
            ));
        }
        lines
    }
}

impl fmt::Display for Screen<'_> {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let commands = self.outcome.summary.commands.iter();
        for command in commands.filter(|command| command.is_query()) {
            let at = words::duration(command.started_seconds);
            writeln!(
                out,
                "{DIM}{at}: {}{DIM:#}",
                words::printable(&command.command)
            )?;
            for line in command.output.iter().flat_map(|output| output.lines()) {
                writeln!(out, "{}", words::printable(line))?;
            }
            writeln!(out)?;
        }
        let top = [self.heading(), self.checks(), self.remarks()].concat();
        let bottom = [self.pending(), self.next_steps()].concat();
        let rows_left = LINES_MAX.saturating_sub(height(&top) + height(&bottom) + 2);
        for line in [top, self.placement(rows_left), bottom].concat() {
            writeln!(out, "{line}")?;
        }
        Ok(())
    }
}
