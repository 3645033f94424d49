//! `drill`: drains and loses each node and zone in turn, and keeps what that made worse.
//!
//! Each drill is the very run that its replay command gives: the Scenario with one more `--do`.
//! The runs share their start, up to where the cluster has settled, and are judged against a run
//! without any drill.

mod blocked;
mod harm;
mod targets;

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::sync::Arc;

use rayon::prelude::*;

use super::StudyError;
use crate::engine::{RunOptions, Simulation};
use crate::model::Text;
use crate::model::scenario::Scenario;
use crate::outcome::{Cause, DrillKind, DrillReport, Finding};
use harm::Control;
use targets::Target;

/// What one drill did to one workload.
struct Harm {
    workload: Text,
    cause: Cause,
    message: String,
}

/// A settled cluster, and the drills to run on it.
pub struct Drills {
    settled: Simulation,
    control: Control,
    targets: Vec<Target>,
    /// The report without its findings.
    frame: DrillReport,
}

impl Drills {
    /// Fails if there is nothing to drill, or if the cluster never settles.
    pub fn prepare(scenario: Arc<Scenario>, kinds: &[DrillKind]) -> Result<Drills, StudyError> {
        // Clones of a clone are cheap.
        let settled = settle(scenario)?.clone();
        let targets = targets::list(settled.cluster(), kinds)?;
        let mut untouched = settled.clone();
        untouched.run();
        let summary = untouched.summary();
        let mut frame = DrillReport {
            name: summary.name,
            drills: targets.len(),
            assumptions: summary.assumptions,
            not_modelled: summary.not_modelled,
            ..DrillReport::default()
        };
        for target in &targets {
            *frame.drills_by_kind.entry(target.kind).or_default() += 1;
        }
        Ok(Drills {
            control: Control::new(&settled, &untouched),
            settled,
            targets,
            frame,
        })
    }

    /// How many drills there are.
    pub fn count(&self) -> usize {
        self.targets.len()
    }

    /// Runs them all, calling `on_done` after each. `run_command` is the shell command that runs
    /// the same input without a drill.
    pub fn run(&self, run_command: &str, on_done: impl Fn() + Sync) -> DrillReport {
        let targets = self.targets.par_iter().with_max_len(1);
        let findings = targets.map(|target| self.run_one(target, run_command));
        let findings: Vec<_> = findings.inspect(|_| on_done()).collect();
        DrillReport {
            findings: ranked(findings.into_iter().flatten()),
            ..self.frame.clone()
        }
    }

    fn run_one(&self, target: &Target, run_command: &str) -> Vec<Finding> {
        let mut drilled = self.settled.clone();
        drilled.push_command(target.command.clone());
        drilled.run();
        let harms = self.control.harms(&self.settled, &mut drilled, target);
        let replay = Text::from(format!("{run_command} --do '{}'", target.command.text));
        let findings = harms.into_iter().map(|harm| Finding {
            drill: target.kind,
            target: target.name.clone(),
            problem: harm.cause.problem(),
            cause: harm.cause,
            workload: harm.workload,
            message: harm.message,
            fix: harm.cause.fix(),
            replay: replay.clone(),
        });
        findings.collect()
    }
}

fn settle(scenario: Arc<Scenario>) -> Result<Simulation, StudyError> {
    let mut simulation = Simulation::new(scenario, &RunOptions::default())?;
    if !simulation.run_until_settled() {
        return Err(StudyError::Refused(format!(
            "the cluster has not settled by {}, so no drill can start: give a longer --duration, or leave out what keeps it changing",
            simulation.now()
        )));
    }
    simulation.check_commands()?;
    Ok(simulation)
}

/// By cause, and within one by how many drills hit the workload.
fn ranked(findings: impl Iterator<Item = Finding>) -> Vec<Finding> {
    let mut groups: BTreeMap<(Cause, Text), Vec<Finding>> = BTreeMap::new();
    for finding in findings {
        let key = (finding.cause, finding.workload.clone());
        groups.entry(key).or_default().push(finding);
    }
    let mut groups: Vec<Vec<Finding>> = groups.into_values().collect();
    groups.sort_by_key(|group| (group[0].cause, Reverse(group.len())));
    groups.into_iter().flatten().collect()
}
