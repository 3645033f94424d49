//! What a sweep keeps of one run.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::figure::{Figure, Group, Layout, Layouts, Section};
use super::packed::Packed;
use crate::model::Text;
use crate::model::scenario::Expectation;
use crate::outcome::{
    CommandRecord, ExpectationResult, Metrics, ResourceSummary, Summary, WorkloadSummary,
};

/// One reason why a run failed.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Failure {
    /// The same for all runs that fail in this way: an expectation, or a command's verb.
    pub what: String,
    /// What happened in this run.
    pub detail: String,
}

impl Failure {
    /// Each distinct way in which the run failed. `expect` is what its summary was held to.
    pub(super) fn all(summary: &Summary, expect: &[Expectation]) -> Vec<Failure> {
        let checks = expect.iter().zip(&summary.expectations);
        let missed = checks.filter(|(_, result)| !result.passed);
        let mut failures: Vec<_> = missed.map(Failure::of_expectation).collect();
        let failed = summary.commands.iter().filter(|one| one.fails_run());
        for failure in failed.map(Failure::of_command) {
            if failures.iter().all(|known| known.what != failure.what) {
                failures.push(failure);
            }
        }
        failures
    }

    fn of_expectation((expected, result): (&Expectation, &ExpectationResult)) -> Failure {
        let rounded = result.value.map(|value| (value * 1e4).round() / 1e4);
        let detail = match (rounded, &result.workload) {
            (Some(value), Some(workload)) => format!("it was {value} for {workload}"),
            (Some(value), None) => format!("it was {value}"),
            (None, _) => result.message.as_deref().unwrap_or("no value").to_owned(),
        };
        let what = expected.to_string();
        Failure { what, detail }
    }

    fn of_command(record: &CommandRecord) -> Failure {
        let verb = record.command.split(' ').next().unwrap_or_default();
        let message = record.message.as_deref().unwrap_or("failed");
        let first_line = message.lines().next().unwrap_or_default();
        Failure {
            what: format!("the command {verb}"),
            detail: format!("{}: {first_line}", record.command),
        }
    }
}

/// The verdict and figures of one run.
#[derive(Clone, Debug)]
pub struct Run {
    pub(super) layout: Arc<Layout>,
    pub(super) row: Row,
}

/// The part of a run that is its own. Shard files hold this, so its fields must stay as they are.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Row {
    /// A position in the sweep's points.
    pub point: usize,
    pub seed: u64,
    pub passed: bool,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub failures: Vec<Failure>,
    pub values: Packed,
}

impl Run {
    pub(super) fn new(
        point: usize,
        summary: Summary,
        expect: &[Expectation],
        layouts: &mut Layouts,
    ) -> Run {
        let (expected_names, expected_values) = measured(&summary, expect);
        let resources = summary.resources.values();
        let values = (summary.metrics.values().into_iter())
            .chain([Some(summary.simulated_seconds)])
            .chain(expected_values)
            .chain(resources.flat_map(ResourceSummary::values))
            .chain(summary.workloads.values().flat_map(WorkloadSummary::values));
        let row = Row {
            point,
            seed: summary.seed,
            passed: summary.passed,
            failures: Failure::all(&summary, expect),
            values: values.collect(),
        };
        let layout = layouts.share(layout_of(summary, expected_names));
        Run { layout, row }
    }

    /// What runs are ordered by.
    pub(super) fn key(&self) -> (usize, u64) {
        (self.row.point, self.row.seed)
    }

    /// Its seed.
    pub fn seed(&self) -> u64 {
        self.row.seed
    }

    /// Whether every expectation held and no command failed.
    pub fn passed(&self) -> bool {
        self.row.passed
    }

    /// Why it did not pass.
    pub fn failures(&self) -> &[Failure] {
        &self.row.failures
    }

    /// One figure, if this run has it and it is known.
    pub fn get(&self, figure: &Figure) -> Option<f64> {
        let position = self.layout.position(figure)?;
        self.row.values.iter().nth(position).flatten()
    }

    /// Calls `visit` with each workload's name and figures, until it fails.
    pub(crate) fn each_workload<E>(
        &self,
        mut visit: impl FnMut(&str, &[Option<f64>]) -> Result<(), E>,
    ) -> Result<(), E> {
        let (mut rest, mut own) = (self.row.values.iter(), Vec::new());
        for section in &self.layout.sections {
            for owner in &section.owners {
                own.clear();
                own.extend(rest.by_ref().take(section.names.len()));
                if section.group == Group::Workloads {
                    visit(owner, &own)?;
                }
            }
        }
        Ok(())
    }
}

/// Reads the same figures from many runs, and looks for them only when the layout changes.
#[derive(Debug)]
pub struct Picker {
    figures: Vec<Figure>,
    layout: Option<Arc<Layout>>,
    positions: Vec<Option<usize>>,
    values: Vec<Option<f64>>,
}

impl Picker {
    /// One for these figures.
    pub fn new(figures: Vec<Figure>) -> Picker {
        Picker {
            figures,
            layout: None,
            positions: Vec::new(),
            values: Vec::new(),
        }
    }

    /// The value of each figure, if the run has it and it is known.
    pub fn pick(&mut self, run: &Run) -> impl Iterator<Item = Option<f64>> + use<'_> {
        if self.layout.as_ref() != Some(&run.layout) {
            self.positions = self
                .figures
                .iter()
                .map(|one| run.layout.position(one))
                .collect();
            self.layout = Some(run.layout.clone());
        }
        let needed = self
            .positions
            .iter()
            .flatten()
            .max()
            .map_or(0, |last| last + 1);
        self.values.clear();
        self.values.extend(run.row.values.iter().take(needed));
        self.positions
            .iter()
            .map(|&position| self.values[position?])
    }
}

/// What the expectations measured, each subject once.
fn measured(summary: &Summary, expect: &[Expectation]) -> (Vec<Text>, Vec<Option<f64>>) {
    let (mut names, mut values) = (Vec::new(), Vec::new());
    for (expected, result) in expect.iter().zip(&summary.expectations) {
        let name: Text = match expected.workload.as_ref().or(expected.resource.as_ref()) {
            Some(owner) => format!("{owner}:{}", expected.metric).into(),
            None => expected.metric.as_str().into(),
        };
        if !names.contains(&name) {
            names.push(name);
            values.push(result.value);
        }
    }
    (names, values)
}

/// The sections, in the order in which `Run::new` lists the values.
fn layout_of(summary: Summary, expected: Vec<Text>) -> Layout {
    let texts = |names: &[&str]| names.iter().map(|&name| Text::from(name)).collect();
    let section = |group, owners, names| Section {
        group,
        owners,
        names,
    };
    let resources = summary.resources.into_keys().collect();
    let workloads = summary.workloads.into_keys().collect();
    Layout {
        sections: vec![
            section(Group::Metrics, texts(&[""]), texts(Metrics::NAMES)),
            section(Group::Clock, texts(&[""]), texts(&["simulatedSeconds"])),
            section(Group::Expected, texts(&[""]), expected),
            section(Group::Resources, resources, texts(ResourceSummary::NAMES)),
            section(Group::Workloads, workloads, texts(WorkloadSummary::NAMES)),
        ],
        assumptions: summary.assumptions,
        not_modelled: summary.not_modelled,
    }
}
