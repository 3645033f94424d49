//! Running to a point in order to look at it closely.
//!
//! A run skips attempts that are sure to fail, and words no failure. So it is run twice: once to
//! learn when the attempts of interest were made, and again to watch those instants.

use std::sync::Arc;

use super::{RunOptions, Simulation, SimulationError};
use crate::model::command::{Command, Verb};
use crate::model::scenario::Scenario;
use crate::time::Time;
use crate::view;

impl Simulation {
    /// The run at `at`, or at its end, with each Pending pod's last message in its `PodDetail`.
    pub(crate) fn inspect(
        scenario: Arc<Scenario>,
        at: Option<Time>,
        options: &RunOptions,
    ) -> Result<Simulation, SimulationError> {
        let mut first = Simulation::new(Arc::clone(&scenario), options)?;
        first.run_to(at);
        if first.scheduler.last_failures().next().is_none() {
            return Ok(first);
        }
        let instants = first
            .scheduler
            .last_failures()
            .map(|(_, time)| time)
            .collect();
        drop(first);
        let mut second = Simulation::new(scenario, options)?;
        second.scheduler.watch.instants = instants;
        second.run_to(at);
        Ok(second)
    }

    /// What a `kubectl get` or `describe` line would print now, such as `get pods -o json`.
    /// Events are there only if the run keeps its history.
    pub fn look(&self, line: &str) -> Result<String, SimulationError> {
        let mut refuse_files = |_: &_| Err("only `get` and `describe` can be used here".to_owned());
        let command = Command::parse(line, &mut refuse_files).map_err(SimulationError::Look)?;
        let text = match &command.verb {
            Verb::Get(get) => view::get(&self.cluster, get),
            Verb::Describe(selection) => view::describe(&self.cluster, selection),
            _ => Err(format!("`{line}` is neither a `get` nor a `describe`")),
        };
        text.map_err(SimulationError::Look)
    }

    pub(super) fn run_to(&mut self, at: Option<Time>) {
        match at {
            Some(time) => self.run_until(time),
            None => self.run(),
        }
    }
}
