//! The Scenario at each combination of the params' values.

use std::sync::Arc;

use super::results::settings;
use super::{Axis, StudyError, axis};
use crate::engine::{RunOptions, Simulation};
use crate::input::Inputs;
use crate::model::scenario::{Params, Scenario, SweepDefaults};

const SEEDS_DEFAULT: u64 = 100;

/// Input, and the params that vary in it. A place in the grid is a position on each axis.
#[derive(Clone, Debug)]
pub(super) struct Grid<'a> {
    pub inputs: &'a Inputs,
    pub axes: Vec<Axis>,
}

impl Grid<'_> {
    pub fn names(&self) -> Vec<String> {
        self.axes.iter().map(|axis| axis.name.clone()).collect()
    }

    pub fn lengths(&self) -> Vec<usize> {
        self.axes.iter().map(|axis| axis.values.len()).collect()
    }

    /// The varied params alone.
    pub fn params(&self, place: &[usize]) -> Params {
        let picked = self.axes.iter().zip(place);
        let param = |(axis, &at): (&Axis, &usize)| (axis.name.clone(), axis.values[at].clone());
        picked.map(param).collect()
    }

    /// The Scenario at the first value of each param, which gives the study its defaults.
    pub fn first_scenario(&self) -> Result<Scenario, StudyError> {
        axis::check(&self.axes)?;
        self.scenario(&vec![0; self.axes.len()])
    }

    pub fn scenario(&self, place: &[usize]) -> Result<Scenario, StudyError> {
        let scenario = self.inputs.scenario(&self.params(place));
        scenario.map_err(|cause| self.error_at(place, cause.into()))
    }

    /// A run of `scenario`, which is that of `place`, just before time 0.
    pub fn start(&self, place: &[usize], scenario: Arc<Scenario>) -> Result<Start, StudyError> {
        match Simulation::new(scenario.clone(), &RunOptions::default()) {
            Ok(simulation) => Ok(Start {
                scenario,
                simulation: Box::new(simulation),
            }),
            Err(cause) => Err(self.error_at(place, cause.into())),
        }
    }

    fn error_at(&self, place: &[usize], cause: StudyError) -> StudyError {
        if self.axes.is_empty() {
            return cause;
        }
        StudyError::AtPoint {
            settings: settings(&self.params(place), &self.names()).join(" "),
            cause: Box::new(cause),
        }
    }
}

/// A run that has not begun. It is built once and copied for each seed.
#[derive(Clone, Debug)]
pub(super) struct Start {
    pub scenario: Arc<Scenario>,
    /// Boxed, as rayon copies it into every frame of its recursion.
    simulation: Box<Simulation>,
}

impl Start {
    pub fn with_seed(&self, seed: u64) -> Simulation {
        let mut simulation = Simulation::clone(&self.simulation);
        simulation.reseed(seed);
        simulation
    }
}

/// The number of seeds that was asked for, or else the Scenario's.
pub(super) fn seed_count(asked: Option<u64>, scenario: &Scenario) -> Result<u64, String> {
    let SweepDefaults { seeds, .. } = scenario.spec.sweep;
    let count = asked.or(seeds.map(u64::from)).unwrap_or(SEEDS_DEFAULT);
    if count == 0 {
        return Err("the number of seeds must be 1 or more".into());
    }
    match scenario.spec.seed.checked_add(count) {
        Some(_) => Ok(count),
        None => Err(format!(
            "{count} seeds would count past the largest, {}: start from a smaller --seed",
            u64::MAX
        )),
    }
}

/// Refuses a pass rate that is not a share.
pub fn check_pass_rate(rate: f64) -> Result<f64, String> {
    if (0.0..=1.0).contains(&rate) {
        return Ok(rate);
    }
    Err(format!(
        "the pass rate {rate} is not a share from 0 to 1: for 95%, write 0.95"
    ))
}
