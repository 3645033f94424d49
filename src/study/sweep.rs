//! Runs a grid of params by seeds, on every thread.

use std::fmt::{self, Write};
use std::hash::Hasher;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use rayon::prelude::*;
use rustc_hash::FxHasher;
use serde_json::Value;

use super::axis::{VALUES_MAX, combinations};
use super::design::{Design, RUNS_MAX};
use super::figure::Layouts;
use super::grid::{Grid, Start, check_pass_rate, seed_count};
use super::{Axis, Journal, Part, Run, Shard, StudyError, SweepReport};
use crate::input::Inputs;
use crate::model::scenario::{Params, Scenario};

/// Many seeded runs at each point of a grid. What is not set comes from the Scenario's `sweep`.
///
/// ```
/// use podsim::input::{Inputs, Options};
/// use podsim::study::{Figure, Sweep};
///
/// let scenario = "
/// apiVersion: podsim/v1
/// kind: Scenario
/// spec:
///   params: {nodes: 1}
///   nodePools: [{name: node, count: $(nodes), allocatable: {cpu: 4, memory: 16Gi}}]
///   arrivals: [{name: jobs, count: 10, requests: {cpu: 1}}]
///   expect: [{metric: pendingFinal, atMost: 0}]
/// ";
/// let inputs = Inputs::from_text(scenario, &Options::default())?;
/// let report = Sweep::new(&inputs).seeds(20).vary("nodes", [2, 3]).run()?;
///
/// let [two, three] = &report.points[..] else { unreachable!() };
/// assert_eq!((two.pass_rate, three.pass_rate), (0.0, 1.0));
/// assert_eq!(two.statistics(&Figure::metric("pendingFinal")).unwrap().max, 2.0);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug)]
pub struct Sweep<'a> {
    grid: Grid<'a>,
    held: Vec<String>,
    seeds: Option<u64>,
    pass_rate: Option<f64>,
    replay_words: Vec<String>,
}

impl<'a> Sweep<'a> {
    /// A sweep of `inputs`, with their defaults.
    pub fn new(inputs: &'a Inputs) -> Sweep<'a> {
        let axes = Vec::new();
        Sweep {
            grid: Grid { inputs, axes },
            held: Vec::new(),
            seeds: None,
            pass_rate: None,
            replay_words: Vec::new(),
        }
    }

    /// How many seeds to run at each point, counting up from the Scenario's.
    pub fn seeds(mut self, count: impl Into<Option<u64>>) -> Self {
        self.seeds = count.into();
        self
    }

    /// Adds a param to the grid. The Scenario's own `vary` is then left out.
    pub fn vary(mut self, name: &str, values: impl IntoIterator<Item = impl Into<Value>>) -> Self {
        self.grid.axes.push(Axis::new(name, values));
        self
    }

    /// Leaves these params out of the Scenario's own `vary`.
    pub(crate) fn hold(mut self, names: impl IntoIterator<Item = String>) -> Self {
        self.held.extend(names);
        self
    }

    /// The share of runs that must pass at each point.
    pub fn pass_rate(mut self, rate: impl Into<Option<f64>>) -> Self {
        self.pass_rate = rate.into();
        self
    }

    /// The paths and flags with which `podsim run` would read the same input.
    pub(crate) fn replay_words(mut self, words: Vec<String>) -> Self {
        self.replay_words = words;
        self
    }

    /// Makes every run, on rayon's current pool, and touches no file.
    pub fn run(self) -> Result<SweepReport, StudyError> {
        Ok(self.check()?.run(Shard::WHOLE, None, || ())?.into_report())
    }

    /// Checks the input at every point, so that no sweep stops half way because of it.
    pub(crate) fn check(self) -> Result<CheckedSweep<'a>, StudyError> {
        let mut grid = self.grid;
        let first = grid.first_scenario()?;
        if grid.axes.is_empty() {
            let own = first.spec.sweep.vary.iter();
            let free = own.filter(|(name, _)| !self.held.contains(name));
            grid.axes = free
                .map(|(name, all)| Axis::new(name, all.clone()))
                .collect();
            super::axis::check(&grid.axes)?;
        }
        let seeds = seed_count(self.seeds, &first)?;
        let places = combinations(&grid.lengths(), VALUES_MAX)
            .filter(|places| seeds.saturating_mul(places.len() as u64) <= RUNS_MAX)
            .ok_or_else(|| {
                format!(
                    "a sweep may have at most {VALUES_MAX} points and {RUNS_MAX} runs: \
                     give fewer --seeds or values"
                )
            })?;
        let pass_rate = self.pass_rate.or(first.spec.sweep.pass_rate);
        let required_pass_rate = pass_rate.map(check_pass_rate).transpose()?;
        let (points, digest) = check_points(&grid, &places, first.spec.seed)?;
        let is_open_gate = required_pass_rate.is_some() && first.spec.expect.is_empty();
        let table_paths = grid.inputs.table_paths(&first);
        let design = Design {
            podsim: env!("CARGO_PKG_VERSION").to_owned(),
            name: first.name,
            digest,
            first_seed: first.spec.seed,
            seeds,
            varied: grid.names(),
            points,
            required_pass_rate,
            replay_words: self.replay_words,
        };
        Ok(CheckedSweep {
            grid,
            places,
            design,
            table_paths,
            not_modelled: first.not_modelled,
            is_open_gate,
        })
    }
}

/// Every param's value at each point, and a digest of all the Scenarios.
fn check_points(
    grid: &Grid,
    places: &[Vec<usize>],
    first_seed: u64,
) -> Result<(Vec<Params>, String), StudyError> {
    let check = |place: &Vec<usize>| -> Result<_, StudyError> {
        let scenario = grid.scenario(place)?;
        if scenario.spec.seed != first_seed {
            let reason = "the points of a sweep share their seeds, so `seed` cannot be varied";
            return Err(format!("{reason}: use --seed and --seeds").into());
        }
        let found = (scenario.params.clone(), digest(scenario.clone()));
        grid.start(place, Arc::new(scenario)).map(|_| found)
    };
    // Collected first, so that the error is the first point's, whichever thread was quicker.
    let checked: Vec<_> = places.par_iter().map(check).collect();
    let (mut points, mut all) = (Vec::new(), FxHasher::default());
    for result in checked {
        let (params, digest) = result?;
        points.push(params);
        all.write_u64(digest);
    }
    Ok((points, format!("{:016x}", all.finish())))
}

/// Changes with anything that could change a run, but not with comments or where the files lie.
/// It goes through `Debug`, so that no field can be forgotten.
fn digest(mut scenario: Scenario) -> u64 {
    struct Digest(FxHasher);
    impl Write for Digest {
        fn write_str(&mut self, text: &str) -> fmt::Result {
            self.0.write(text.as_bytes());
            Ok(())
        }
    }
    scenario.assumptions.clear();
    scenario.not_modelled.clear();
    let mut digest = Digest(FxHasher::default());
    write!(digest, "{scenario:?}").expect("hashing cannot fail");
    digest.0.finish()
}

/// A sweep whose input is sound at every point. It can run in parts, and with a journal.
#[derive(Debug)]
pub struct CheckedSweep<'a> {
    grid: Grid<'a>,
    places: Vec<Vec<usize>>,
    design: Design,
    table_paths: Vec<PathBuf>,
    not_modelled: Vec<String>,
    is_open_gate: bool,
}

impl CheckedSweep<'_> {
    /// Whether a pass rate is required though nothing is expected, so only a command can fail a run.
    pub fn is_open_gate(&self) -> bool {
        self.is_open_gate
    }

    /// The Scenario's name.
    pub fn name(&self) -> &str {
        &self.design.name
    }

    /// What is known to be left out before any run. The runs may add to it.
    pub fn not_modelled(&self) -> &[String] {
        &self.not_modelled
    }

    /// The CSV files that it reads.
    pub fn table_paths(&self) -> &[PathBuf] {
        &self.table_paths
    }

    /// How many runs a shard has.
    pub fn run_count(&self, shard: Shard) -> u64 {
        shard.positions(self.design.runs()).count() as u64
    }

    /// Opens the shard's journal in `folder`, with the runs that an interrupted sweep left there.
    pub fn journal(&self, folder: &Path, shard: Shard) -> Result<Journal, StudyError> {
        Journal::open(folder, &self.design, shard)
    }

    /// Makes the shard's runs that are not in the journal, and calls `on_run` after each.
    pub fn run(
        &self,
        shard: Shard,
        mut journal: Option<&mut Journal>,
        on_run: impl Fn() + Sync,
    ) -> Result<Part, StudyError> {
        let mut runs = journal
            .as_mut()
            .map_or_else(Vec::new, |one| one.take_runs());
        let mut wanted: Vec<_> = shard.positions(self.design.runs()).collect();
        wanted.retain(|&position| {
            let key = self.design.run_at(position);
            runs.binary_search_by_key(&key, Run::key).is_err()
        });
        let queue = Queue {
            positions: wanted,
            next: AtomicUsize::new(0),
        };
        let journal = journal.as_deref();
        let finish = |run: &Run| {
            on_run();
            journal.map_or(Ok(()), |journal| journal.append(run))
        };
        let workers = (0..rayon::current_num_threads()).into_par_iter();
        let work = |_| self.work(&queue, finish).inspect_err(|_| queue.close());
        let made: Result<Vec<_>, _> = workers.map(work).collect();
        runs.extend(made?.into_iter().flatten());
        runs.sort_by_key(Run::key);
        Ok(Part::new(self.design.clone(), shard, runs))
    }

    /// One thread's loop. It builds its own start for each point, as threads that copied a common
    /// one would fight over its reference counts.
    fn work(
        &self,
        queue: &Queue,
        finish: impl Fn(&Run) -> Result<(), StudyError>,
    ) -> Result<Vec<Run>, StudyError> {
        let (mut runs, mut layouts) = (Vec::new(), Layouts::default());
        let mut current: Option<(usize, Start)> = None;
        while let Some(position) = queue.take() {
            let (point, seed) = self.design.run_at(position);
            let start = match current.take().filter(|(built, _)| *built == point) {
                Some((_, start)) => start,
                None => {
                    let place = &self.places[point];
                    self.grid.start(place, self.grid.scenario(place)?.into())?
                }
            };
            let mut simulation = start.with_seed(seed);
            simulation.run();
            let expect = &start.scenario.spec.expect;
            let run = Run::new(point, simulation.summary(), expect, &mut layouts);
            finish(&run)?;
            runs.push(run);
            current = Some((point, start));
        }
        Ok(runs)
    }
}

/// The runs still to be made, which threads take one at a time.
struct Queue {
    positions: Vec<u64>,
    next: AtomicUsize,
}

impl Queue {
    fn take(&self) -> Option<u64> {
        let next = self.next.fetch_add(1, Ordering::Relaxed);
        self.positions.get(next).copied()
    }

    fn close(&self) {
        self.next.store(self.positions.len(), Ordering::Relaxed);
    }
}
