//! Running to a point in order to look at it closely.

use std::sync::Arc;

use super::{RunOptions, Simulation};
use crate::model::scenario::Scenario;
use crate::time::Time;

impl Simulation {
    /// The run at `at`, or at its end, with each Pending pod's last message in its `PodDetail`.
    pub(crate) fn inspect(
        scenario: Arc<Scenario>,
        at: Option<Time>,
        options: &RunOptions,
    ) -> Result<Simulation, String> {
        let mut simulation = Simulation::new(scenario, options)?;
        simulation.run_to(at);
        Ok(simulation)
    }

    fn run_to(&mut self, at: Option<Time>) {
        match at {
            Some(time) => self.run_until(time),
            None => self.run(),
        }
    }
}
