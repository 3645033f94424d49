//! An explanation in the terminal. It is as short for 5,000 nodes as for five.

use std::fmt::{self, Write};

use indexmap::IndexMap;

use super::Tone;
use super::screen::{BOLD, closing_lines};
use super::words::{count, counted, duration, printable, some_of};
use crate::model::Text;
use crate::outcome::{Explanation, NodeDetail};

const REASONS_MAX: usize = 8;
const PARTICULARS_MAX: usize = 3;
const NAMES_MAX: usize = 3;
const BEST_NODES_MAX: usize = 5;

/// Prints an explanation.
pub struct ExplanationScreen<'a>(pub &'a Explanation);

/// The nodes that failed for one reason, by their particulars, each with its distance from passing.
type Group<'a> = IndexMap<&'a str, (f64, Vec<&'a Text>)>;

/// kube-scheduler's reasons for some nodes, as a phrase.
fn title(nodes: usize, reasons: &[Text]) -> String {
    let (subject, reasons) = (counted(nodes, "node"), reasons.join(", "));
    match reasons.strip_prefix("node(s) ") {
        Some(rest) if nodes == 1 => format!("{subject} {}", rest.replacen("were ", "was ", 1)),
        Some(rest) => format!("{subject} {rest}"),
        None => format!("{subject}: {reasons}"),
    }
}

/// A plugin's name, short enough to head a column.
fn heading(plugin: &str) -> &str {
    match plugin {
        "TaintToleration" => "Taints",
        "NodeResourcesFit" => "Fit",
        "PodTopologySpread" => "Spread",
        "InterPodAffinity" => "PodAffinity",
        "NodeResourcesBalancedAllocation" => "Balance",
        "ImageLocality" => "Images",
        other => other,
    }
}

impl ExplanationScreen<'_> {
    fn verdict(&self) -> (Tone, String) {
        let Explanation {
            pod, cluster_size, ..
        } = self.0;
        if let Some(node) = &self.0.node {
            return (
                Tone::Good,
                format!(
                    "{pod} goes to {node} at {}: {}.",
                    duration(self.0.at_seconds),
                    self.why_chosen()
                ),
            );
        }
        if let Some(found) = &self.0.preemption {
            return (
                Tone::Warning,
                format!(
                    "{pod} fits nowhere, so it preempts {} on {}.",
                    some_of(&found.victims, NAMES_MAX),
                    found.node
                ),
            );
        }
        let why = match (&self.0.message, cluster_size) {
            (None, _) => "the scheduler has not tried it".to_owned(),
            (_, 0) => "the cluster has no nodes".to_owned(),
            (_, 1) => "the only node does not take it".to_owned(),
            _ => format!("none of the {} takes it", counted(*cluster_size, "node")),
        };
        (Tone::Bad, format!("{pod} is Pending: {why}."))
    }

    fn why_chosen(&self) -> String {
        let ranking = self.0.ranking();
        let tied = ranking
            .iter()
            .take_while(|(_, _, total)| *total == ranking[0].2)
            .count();
        match (ranking.len(), tied, &self.0.decided_by) {
            (1, ..) => "no other node was feasible".to_owned(),
            (feasible, 1, Some(plugin)) => format!(
                "the best of {} feasible nodes, thanks to {plugin}",
                count(feasible)
            ),
            (feasible, tied, _) if tied == feasible => format!(
                "by chance, as all {} feasible nodes score the same",
                count(feasible)
            ),
            (feasible, tied, _) => format!(
                "by chance among the {} best of {} feasible nodes",
                count(tied),
                count(feasible)
            ),
        }
    }

    fn write_rejections(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut groups: IndexMap<(&Text, &[Text]), Group> = IndexMap::new();
        for node in &self.0.nodes {
            if let NodeDetail::Rejected {
                plugin,
                reasons,
                particulars,
                distance,
            } = &node.detail
            {
                let group = groups.entry((plugin, reasons)).or_default();
                group
                    .entry(particulars)
                    .or_insert((*distance, Vec::new()))
                    .1
                    .push(&node.name);
            }
        }
        let size = |group: &Group| group.values().map(|(_, names)| names.len()).sum::<usize>();
        groups.sort_by(|_, one, _, other| size(other).cmp(&size(one)));
        for ((plugin, reasons), group) in groups.iter_mut().take(REASONS_MAX) {
            let title = printable(&title(size(group), reasons));
            writeln!(out, "\n{BOLD}{title}{BOLD:#} ({})", printable(plugin))?;
            group.sort_by(|_, one, _, other| {
                one.0
                    .total_cmp(&other.0)
                    .then(other.1.len().cmp(&one.1.len()))
            });
            for (particulars, (_, names)) in group.iter().take(PARTICULARS_MAX) {
                let colon = if particulars.is_empty() { "" } else { ": " };
                writeln!(
                    out,
                    "  {}{colon}{}",
                    some_of(names, NAMES_MAX),
                    printable(particulars)
                )?;
            }
            let rest: usize = group
                .values()
                .skip(PARTICULARS_MAX)
                .map(|(_, names)| names.len())
                .sum();
            if rest > 0 {
                writeln!(out, "  and {} more, none of them closer", count(rest))?;
            }
        }
        let rest: usize = groups.values().skip(REASONS_MAX).map(size).sum();
        if rest > 0 {
            writeln!(
                out,
                "\n{} failed for other reasons, which -o json lists.",
                counted(rest, "more node")
            )?;
        }
        Ok(())
    }

    fn write_scores(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let ranking = self.0.ranking();
        let Some(&(_, first, best)) = ranking.first() else {
            return Ok(());
        };
        // However many nodes tie, the best one that lost gets a row, since it shows what decided.
        let mut rows: Vec<_> = ranking.iter().take(BEST_NODES_MAX).collect();
        if rows.iter().all(|(_, _, total)| *total == best)
            && let Some(loser) = ranking.iter().find(|(_, _, total)| *total < best)
        {
            rows.pop();
            rows.push(loser);
        }
        let width = rows
            .iter()
            .map(|(name, ..)| name.chars().count())
            .fold("NODE".len(), usize::max);
        let is_decisive = |plugin: &Text| self.0.decided_by.as_ref() == Some(plugin);
        let headings: Vec<_> = first
            .keys()
            .map(|plugin| printable(heading(plugin)) + if is_decisive(plugin) { "*" } else { "" })
            .collect();
        writeln!(
            out,
            "\n{BOLD}  {:width$}  TOTAL  {}{BOLD:#}",
            "NODE",
            headings.join("  ")
        )?;
        for (name, scores, total) in &rows {
            let marker = if self.0.node.as_ref() == Some(name) {
                '→'
            } else {
                ' '
            };
            let mut line = format!("{marker} {:width$}  {total:>5}", printable(name));
            for (score, heading) in scores.values().zip(&headings) {
                write!(line, "  {score:>0$}", heading.chars().count())?;
            }
            writeln!(out, "{line}")?;
        }
        if ranking.len() > rows.len() {
            writeln!(out, "  and {} more", count(ranking.len() - rows.len()))?;
        }
        if let Some(plugin) = &self.0.decided_by {
            writeln!(
                out,
                "  * {} did most to put the best ahead. Scores are weighted.",
                printable(plugin)
            )?;
        }
        Ok(())
    }

    fn write_remedies(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        if !self.0.remedies.is_empty() {
            writeln!(
                out,
                "\n{BOLD}Any one of these lets it run{BOLD:#} (each was tried)"
            )?;
        }
        for remedy in &self.0.remedies {
            let others = if remedy.nodes > 1 {
                format!(" or {} more", count(remedy.nodes - 1))
            } else {
                String::new()
            };
            writeln!(
                out,
                "  - {}  → {}{others}",
                printable(&remedy.changes.join(", and ")),
                printable(&remedy.node)
            )?;
        }
        Ok(())
    }
}

impl fmt::Display for ExplanationScreen<'_> {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (tone, verdict) = self.verdict();
        let style = tone.style();
        writeln!(
            out,
            "{style}{} {}{style:#}",
            tone.symbol(),
            printable(&verdict)
        )?;
        for note in &self.0.notes {
            writeln!(out, "  {}", printable(note))?;
        }
        let (seen, all) = (self.0.nodes.len(), self.0.cluster_size);
        if (1..all).contains(&seen) {
            writeln!(
                out,
                "  The scheduler looked at {} of the {}.",
                count(seen),
                counted(all, "node")
            )?;
        }
        self.write_rejections(out)?;
        self.write_scores(out)?;
        self.write_remedies(out)?;
        if let Some(message) = &self.0.message {
            let at = duration(self.0.at_seconds);
            writeln!(out, "\nkube-scheduler at {at}: {}", printable(message))?;
        }
        let last = closing_lines(None, &self.0.assumptions);
        last.iter().try_for_each(|line| writeln!(out, "{line}"))
    }
}
