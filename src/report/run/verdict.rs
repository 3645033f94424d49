//! What a run came to, in the sentences that the terminal, the charts and the report share.

use std::fmt;

use crate::model::Text;
use crate::outcome::{Outcome, Summary, UpgradeReport, WorkloadSummary};
use crate::report::{Tone, words};

/// The answer in one sentence, and whether it is good news.
pub fn headline(outcome: &Outcome) -> (Tone, String) {
    let (summary, state) = (&outcome.summary, state_of_pods(outcome));
    let expected = summary.expectations.len();
    let missed = summary
        .expectations
        .iter()
        .filter(|result| !result.passed)
        .count();
    let refused = summary
        .commands
        .iter()
        .filter(|command| command.fails_run())
        .count();
    let failures = [(refused, "command"), (missed, "expectation")];
    let failed = failures.iter().filter(|(count, _)| *count > 0);
    let failed: Vec<_> = failed
        .map(|&(count, noun)| words::counted(count, noun))
        .collect();
    let ends_short = |short: &Shortfall| short.figures.ready_final < short.figures.desired;
    let is_troubled = summary.metrics.pending_final > 0
        || summary.endless.is_some()
        || (shortfalls(summary).iter()).any(|short| short.is_service() && ends_short(short));
    let tone = if is_troubled {
        Tone::Warning
    } else {
        Tone::Good
    };
    match expected {
        _ if !summary.passed => (
            Tone::Bad,
            format!("{} failed; {state}", failed.join(" and ")),
        ),
        0 => (tone, state),
        1 => (Tone::Good, format!("the expectation holds; {state}")),
        2 => (Tone::Good, format!("both expectations hold; {state}")),
        _ => (
            Tone::Good,
            format!("all {expected} expectations hold; {state}"),
        ),
    }
}

fn state_of_pods(outcome: &Outcome) -> String {
    let (metrics, ending) = (&outcome.summary.metrics, &outcome.ending);
    let some_of = |some: u64, state: &str| {
        let verb = if some == 1 { "is" } else { "are" };
        format!(
            "{} of {} {verb} {state}",
            words::count(some),
            words::counted(ending.active_pods, "pod")
        )
    };
    let state = match ending.active_pods {
        _ if metrics.pending_final > 0 => some_of(metrics.pending_final, "Pending"),
        0 if metrics.pods_completed > 0 => format!(
            "{} completed",
            words::counted(metrics.pods_completed, "pod")
        ),
        0 => "no pod is running".to_owned(),
        2 if ending.ready_pods == 2 => "both pods are Ready".to_owned(),
        all if all > 1 && all == ending.ready_pods => {
            format!("all {} pods are Ready", words::count(all))
        }
        _ => some_of(ending.ready_pods, "Ready"),
    };
    if outcome.summary.simulated_seconds == 0.0 {
        return state;
    }
    format!(
        "{state} after {}",
        words::duration(outcome.summary.simulated_seconds)
    )
}

/// The few figures that matter in this run, each with what it is.
pub fn figures(summary: &Summary) -> Vec<(String, &'static str)> {
    let metrics = &summary.metrics;
    let if_any = |count: u64, meaning| (count > 0).then(|| (words::count(count), meaning));
    let waited = metrics.wait_max_seconds > 0.0;
    let figures = [
        Some((words::count(metrics.nodes_final), "nodes")),
        Some((words::percent(metrics.cpu_requested_mean), "cpu requested")),
        Some((
            words::percent(metrics.memory_requested_mean),
            "memory requested",
        )),
        if_any(metrics.pods_scheduled, "scheduled"),
        if_any(metrics.evictions, "evicted"),
        if_any(metrics.preemptions, "preempted"),
        waited.then(|| (words::duration(metrics.wait_p99_seconds), "p99 wait")),
        metrics
            .cost
            .filter(|&cost| cost > 0.0)
            .map(|cost| (words::number(cost), "cost")),
    ];
    figures.into_iter().flatten().collect()
}

/// A workload that had fewer Ready pods than it wanted.
pub struct Shortfall<'a> {
    pub key: &'a Text,
    pub figures: &'a WorkloadSummary,
}

/// Worst first. Arrivals and Jobs are short of Ready pods whenever one starts, so they come last.
pub fn shortfalls(summary: &Summary) -> Vec<Shortfall<'_>> {
    let all = summary
        .workloads
        .iter()
        .map(|(key, figures)| Shortfall { key, figures });
    let mut short: Vec<_> = all.filter(Shortfall::is_short).collect();
    short.sort_by(|a, b| {
        b.severity()
            .partial_cmp(&a.severity())
            .unwrap_or(std::cmp::Ordering::Equal)
    });
    short
}

impl Shortfall<'_> {
    /// Whether its pods are meant to keep running.
    pub fn is_service(&self) -> bool {
        !matches!(&*self.figures.kind, "Arrivals" | "Job" | "CronJob")
    }

    fn severity(&self) -> (bool, [f64; 4]) {
        let figures = self.figures;
        let share_missing =
            |ready| figures.desired.saturating_sub(ready) as f64 / figures.desired.max(1) as f64;
        let (at_end, at_worst) = (
            share_missing(figures.ready_final),
            share_missing(figures.ready_min),
        );
        (
            self.is_service(),
            [
                figures.seconds_down,
                at_end,
                at_worst,
                figures.seconds_below_desired,
            ],
        )
    }

    fn is_short(&self) -> bool {
        self.figures.seconds_below_desired > 0.0 || self.figures.ready_final < self.figures.desired
    }
}

impl fmt::Display for Shortfall<'_> {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (name, figures) = (words::short_name(self.key), self.figures);
        let below = words::duration(figures.seconds_below_desired);
        if figures.ready_final < figures.desired {
            let (ready, desired) = (
                words::count(figures.ready_final),
                words::counted(figures.desired, "pod"),
            );
            write!(out, "{name} ends with {ready} of {desired} Ready")
        } else if !self.is_service() {
            write!(out, "{name} had pods that were not yet Ready for {below}")
        } else if figures.seconds_down > 0.0 {
            write!(
                out,
                "{name} had no Ready pod for {}",
                words::duration(figures.seconds_down)
            )
        } else {
            let fewest = words::count(figures.ready_min);
            write!(
                out,
                "{name} was below desired for {below}, with {fewest} Ready at the least"
            )
        }
    }
}

pub fn upgrade_in_words(upgrade: &UpgradeReport) -> String {
    let mut text = format!(
        "the upgrade of {} replaced {} in {}",
        upgrade.pool,
        words::counted(upgrade.nodes_replaced, "node"),
        words::duration(upgrade.ended_seconds - upgrade.started_seconds),
    );
    if let Some(budget) = &upgrade.slowest_budget {
        let held = words::duration(upgrade.slowest_budget_seconds);
        text += &format!(
            "; budget {} held it longest, for {held}",
            words::short_name(budget)
        );
    }
    text
}

/// What upgrades and autoscalers did, and what never ends.
pub fn remarks(summary: &Summary) -> Vec<String> {
    let mut remarks: Vec<_> = summary
        .endless
        .iter()
        .map(|what| format!("stopped: {what}"))
        .collect();
    if summary.metrics.nodes_peak == 0 {
        remarks
            .push("the input has no node: add some with --nodes 6, or with nodePools".to_owned());
    }
    remarks.extend(summary.upgrades.iter().map(upgrade_in_words));
    if let Some(autoscaler) = &summary.autoscaler {
        let added = words::counted(autoscaler.nodes_added, "node");
        let removed = words::count(autoscaler.nodes_removed);
        remarks.push(format!(
            "the autoscaler added {added} and removed {removed}"
        ));
    }
    let workloads = summary.workloads.iter();
    let busiest =
        workloads.max_by(|a, b| a.1.seconds_overloaded.total_cmp(&b.1.seconds_overloaded));
    if let Some((key, figures)) = busiest.filter(|(_, figures)| figures.seconds_overloaded > 0.0) {
        let (name, time) = (
            words::short_name(key),
            words::duration(figures.seconds_overloaded),
        );
        remarks.push(format!(
            "the load on {name} exceeded its Ready pods' requests for {time}"
        ));
    }
    remarks
}
