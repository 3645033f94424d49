//! Runs a candidate's seeds, and no more of them than its verdict takes.
//!
//! Seeds are judged in order, and any that threads ran beyond the deciding one are dropped, so the
//! result does not depend on the number of threads.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::sync::Arc;

use rayon::prelude::*;

use super::attempt::{self, Attempt, Bill};
use super::search::{Cost, Found, Judge, Place};
use super::{Candidate, Measure, PlanReport, Survive};
use crate::model::scenario::Params;
use crate::study::grid::{Grid, Start};
use crate::study::results::{replay_command, settings};
use crate::study::statistics::wilson_interval;
use crate::study::{Estimate, FailureCount, StudyError};

/// A candidate is dropped if its first seeds all fail, and one that passed at the required rate
/// would start so badly less often than this.
const HOPELESS_ODDS: f64 = 1e-5;

/// What every candidate is held to.
#[derive(Debug)]
pub(super) struct Terms {
    pub first_seed: u64,
    pub seeds: u64,
    pub pass_rate: f64,
    pub survive: Option<Survive>,
    pub replay_words: Vec<String>,
}

impl Terms {
    /// Whether a candidate passes, if these runs settle that.
    fn decide(&self, runs: u64, failures: u64) -> Option<bool> {
        let best_possible = (self.seeds - failures) as f64 / self.seeds as f64;
        let odds = || libm::pow(1.0 - self.pass_rate, runs as f64);
        if best_possible < self.pass_rate || (failures == runs && odds() < HOPELESS_ODDS) {
            return Some(false);
        }
        (runs == self.seeds).then_some(true)
    }
}

/// What is known of one candidate.
#[derive(Debug, Default)]
struct Trial {
    params: Params,
    /// Of the first seed.
    bill: Option<Bill>,
    /// In seed order.
    attempts: Vec<Attempt>,
    failures: u64,
    passed: Option<bool>,
}

/// What is known of all candidates.
pub(super) struct Trials<'a> {
    grid: &'a Grid<'a>,
    terms: &'a Terms,
    on_candidate: &'a dyn Fn(&str),
    measure: Measure,
    trials: BTreeMap<Place, Trial>,
    /// The candidate asked about last, which is often asked about next.
    latest: Option<(Place, Start)>,
}

impl<'a> Trials<'a> {
    /// Runs both corners of the grid, to see whether its nodes are priced.
    pub fn new(
        grid: &'a Grid,
        terms: &'a Terms,
        on_candidate: &'a dyn Fn(&str),
    ) -> Result<Trials<'a>, StudyError> {
        let mut trials = Trials {
            grid,
            terms,
            on_candidate,
            measure: Measure::AllocatableCpu,
            trials: BTreeMap::new(),
            latest: None,
        };
        let lowest = vec![0; grid.axes.len()];
        let highest = grid.lengths().iter().map(|length| length - 1).collect();
        let priced = match trials.start(&lowest)?.scenario.spec.duration {
            Some(_) => Measure::Cost,
            None => Measure::HourlyCostFinal,
        };
        let bills = [trials.bill(&lowest)?, trials.bill(&highest)?];
        if bills.iter().all(|bill| bill.by(priced).is_finite()) {
            trials.measure = priced;
        }
        Ok(trials)
    }

    fn start(&mut self, place: &Place) -> Result<Start, StudyError> {
        if let Some((_, start)) = self.latest.as_ref().filter(|(known, _)| known == place) {
            return Ok(start.clone());
        }
        let mut scenario = self.grid.scenario(place)?;
        attempt::expect_nothing_pending(&mut scenario);
        (self.on_candidate)(&settings(&scenario.params, &self.grid.names()).join(" "));
        self.trial(place).params = scenario.params.clone();
        let start = self.grid.start(place, Arc::new(scenario))?;
        self.latest = Some((place.clone(), start.clone()));
        Ok(start)
    }

    fn trial(&mut self, place: &Place) -> &mut Trial {
        self.trials.entry(place.clone()).or_default()
    }

    fn bill(&mut self, place: &Place) -> Result<Bill, StudyError> {
        if let Some(bill) = self.trial(place).bill {
            return Ok(bill);
        }
        let attempt = Attempt::new(&self.start(place)?, self.terms.first_seed, None)?;
        Ok(*self.trial(place).bill.insert(attempt.bill))
    }

    /// Runs up to `count` more seeds.
    fn advance(&mut self, place: &Place, count: u64) -> Result<(), StudyError> {
        let (start, terms) = (self.start(place)?, self.terms);
        let trial = self.trial(place);
        let done = trial.attempts.len() as u64;
        let seeds = terms.first_seed + done..terms.first_seed + terms.seeds.min(done + count);
        let attempt = |start: &mut Start, seed| Attempt::new(start, seed, terms.survive);
        let attempts: Vec<_> = seeds.into_par_iter().map_with(start, attempt).collect();
        for attempt in attempts {
            if trial.passed.is_some() {
                break;
            }
            let attempt = attempt?;
            trial.bill.get_or_insert(attempt.bill);
            trial.failures += u64::from(!attempt.failures.is_empty());
            trial.attempts.push(attempt);
            trial.passed = terms.decide(trial.attempts.len() as u64, trial.failures);
        }
        Ok(())
    }

    fn cost(&self, trial: &Trial) -> Cost {
        let costs: Vec<_> = trial
            .attempts
            .iter()
            .map(|one| one.bill.by(self.measure))
            .collect();
        let max = costs.iter().copied().fold(0.0, f64::max);
        let mean = Estimate::of(&costs).map_or(max, |estimate| estimate.mean);
        Cost {
            mean: mean.min(max),
            max,
        }
    }

    fn candidate(&self, trial: &Trial) -> Candidate {
        let settings = settings(&trial.params, &self.grid.names());
        let runs = trial.attempts.len() as u64;
        let passes = runs - trial.failures;
        let seeded = (self.terms.first_seed..).zip(&trial.attempts);
        let failed = seeded.clone().find(|(_, one)| !one.failures.is_empty());
        let replay = failed.map(|(seed, attempt)| {
            let words = [&self.terms.replay_words[..], &attempt.replay_words].concat();
            replay_command(&words, &settings, seed)
        });
        Candidate {
            params: trial.params.clone(),
            label: settings.join(" "),
            passed: trial.passed,
            runs,
            passes,
            pass_rate: passes as f64 / runs as f64,
            pass_rate_ci95: wilson_interval(passes, runs),
            cost: self.cost(trial).mean,
            failures: FailureCount::tally(seeded.map(|(seed, one)| (seed, &one.failures[..]))),
            replay,
        }
    }

    /// Those that had a seed judged, cheapest first.
    fn candidates(&self) -> Vec<(&Place, Candidate)> {
        let tried = self.trials.iter().filter(|(place, _)| self.is_tried(place));
        let described = tried.map(|(place, trial)| (place, self.candidate(trial)));
        let mut all: Vec<_> = described.collect();
        all.sort_by(|a, b| a.1.cost.total_cmp(&b.1.cost));
        all
    }

    /// The report, but for what the plan itself knows.
    pub fn into_report(self, found: &Found) -> PlanReport {
        let all = self.candidates();
        let best_place = found.best.as_ref().map(|(place, _)| place);
        let best = all.iter().position(|(place, _)| Some(*place) == best_place);
        // A candidate that was only priced had one run.
        let runs_of = |trial: &Trial| trial.attempts.len().max(1) as u64;
        let mut report = PlanReport {
            measure: self.measure,
            best: best.map(|index| all[index].1.clone()),
            runner_up: runner_up(&all, best).cloned(),
            presumed_failing: found.presumed_failing,
            candidates: self.grid.lengths().iter().product::<usize>() as u64,
            runs: self.trials.values().map(runs_of).sum(),
            ..PlanReport::default()
        };
        if let Some(place) = best_place.or(all.last().map(|(place, _)| *place)) {
            let first = &self.trials[place].attempts[0];
            report.assumptions = first.assumptions.clone();
            report.not_modelled = first.not_modelled.clone();
        }
        for (place, candidate) in all {
            match found.cross_checked.contains(place) && candidate.passed == Some(false) {
                true => report.cross_checked.push(candidate),
                false => report.tried.push(candidate),
            }
        }
        report
    }
}

/// `all` are in order of cost, and `best` is a position among them.
fn runner_up<'a>(all: &'a [(&Place, Candidate)], best: Option<usize>) -> Option<&'a Candidate> {
    let cheaper = all[..best.unwrap_or(all.len())].iter().map(|(_, one)| one);
    let mut failed = cheaper.filter(|one| one.passed == Some(false));
    match best {
        Some(_) => failed.next_back(),
        None => failed.max_by_key(|one| (one.passes, Reverse(one.failures.len()))),
    }
}

impl Judge for Trials<'_> {
    fn price(&mut self, place: &Place) -> Result<f64, StudyError> {
        Ok(self.bill(place)?.by(self.measure))
    }

    fn seems_to_pass(&mut self, place: &Place) -> Result<bool, StudyError> {
        if !self.is_tried(place) {
            self.advance(place, 1)?;
        }
        Ok(self.trial(place).attempts[0].failures.is_empty())
    }

    fn verdict(&mut self, place: &Place) -> Result<Option<Cost>, StudyError> {
        while self.trial(place).passed.is_none() {
            // Batches grow with the runs made, so few are wasted and threads seldom wait.
            let count = (self.trial(place).attempts.len() / 2).max(rayon::current_num_threads());
            self.advance(place, count as u64)?;
        }
        let trial = &self.trials[place];
        Ok((trial.passed == Some(true)).then(|| self.cost(trial)))
    }

    fn is_tried(&self, place: &Place) -> bool {
        self.trials
            .get(place)
            .is_some_and(|trial| !trial.attempts.is_empty())
    }
}
