//! Which candidates to try. This knows nothing of runs.
//!
//! The grid is cut into lines along its longest ordered param. On each line the search closes in
//! on the cheapest candidate that passes, as if more never did worse. As more can do worse (a
//! 31st node unbalances three zones), it then tries the cheaper ones too, which takes a few runs
//! each, since a candidate is dropped as soon as it cannot pass.

use std::collections::BTreeSet;

use crate::study::axis::combinations;
use crate::study::{Axis, StudyError};

const LINES_MAX: usize = 20_000;
/// How many cheaper candidates are cross-checked, on all lines together.
const CROSS_CHECKS: usize = 96;
/// Each line gets this many, however many lines there are.
const CROSS_CHECKS_EACH_MIN: usize = 4;

/// A position on each axis.
pub(super) type Place = Vec<usize>;

/// What the search may ask about a candidate. Asking again costs nothing.
pub(super) trait Judge {
    /// Its cost, going by one run.
    fn price(&mut self, place: &Place) -> Result<f64, StudyError>;
    /// Whether its first seed passes.
    fn seems_to_pass(&mut self, place: &Place) -> Result<bool, StudyError>;
    /// What it costs, if enough of its seeds pass.
    fn verdict(&mut self, place: &Place) -> Result<Option<Cost>, StudyError>;
    /// Whether it has had a seed judged.
    fn is_tried(&self, place: &Place) -> bool;
}

/// The cost of a candidate over all its seeds.
#[derive(Clone, Copy, Debug)]
pub(super) struct Cost {
    pub mean: f64,
    pub max: f64,
}

/// Candidates that differ in one param.
#[derive(Clone, Debug)]
pub(super) struct Line {
    start: Place,
    /// `None` for a line of one candidate.
    axis: Option<usize>,
    length: usize,
    /// Whether the param's last value is the cheapest.
    is_reversed: bool,
}

impl Line {
    /// The candidate `step` from the cheap end.
    fn place(&self, step: usize) -> Place {
        let mut place = self.start.clone();
        if let Some(axis) = self.axis {
            place[axis] = if self.is_reversed {
                self.length - 1 - step
            } else {
                step
            };
        }
        place
    }
}

pub(super) fn lines(axes: &[Axis]) -> Result<Vec<Line>, String> {
    if axes.is_empty() {
        return Err("a plan needs a param to search, as in --search nodes=1..50".into());
    }
    let mut lengths: Vec<_> = axes.iter().map(|axis| axis.values.len()).collect();
    let ordered = (0..axes.len()).filter(|&index| axes[index].is_ordered());
    let axis = ordered.max_by_key(|&index| lengths[index]);
    let length = axis.map_or(1, |axis| std::mem::replace(&mut lengths[axis], 1));
    let starts = combinations(&lengths, LINES_MAX).ok_or_else(|| {
        format!(
            "besides the longest, the searched params have more than {LINES_MAX} combinations: \
             narrow their ranges, or give them a :STEP"
        )
    })?;
    let line = |start| Line {
        start,
        axis,
        length,
        is_reversed: false,
    };
    Ok(starts.into_iter().map(line).collect())
}

/// What the search came to.
#[derive(Debug, Default)]
pub(super) struct Found {
    pub best: Option<(Place, Cost)>,
    pub cross_checked: BTreeSet<Place>,
    pub presumed_failing: u64,
}

pub(super) fn cheapest(lines: &[Line], judge: &mut impl Judge) -> Result<Found, StudyError> {
    let mut search = Search {
        judge,
        found: Found::default(),
        cross_checks: (CROSS_CHECKS / lines.len()).max(CROSS_CHECKS_EACH_MIN),
    };
    for (_, line, guess) in search.survey(lines)? {
        search.settle(&line, guess)?;
    }
    Ok(search.found)
}

struct Search<'a, J> {
    judge: &'a mut J,
    found: Found,
    cross_checks: usize,
}

impl<J: Judge> Search<'_, J> {
    /// Guesses each line's answer and its price from one seed. The most promising line comes
    /// first, so that few candidates are run on all seeds only to be beaten.
    fn survey(&mut self, lines: &[Line]) -> Result<Vec<(f64, Line, usize)>, StudyError> {
        let (mut guesses, mut guess) = (Vec::new(), 0);
        let (first, judge) = (&lines[0], &mut *self.judge);
        let is_reversed =
            judge.price(&first.place(first.length - 1))? < judge.price(&first.place(0))?;
        for line in lines {
            let line = Line {
                is_reversed,
                ..line.clone()
            };
            guess = boundary(line.length, guess, |step| {
                judge.seems_to_pass(&line.place(step))
            })?;
            let price = match guess < line.length {
                true => judge.price(&line.place(guess))?,
                false => f64::INFINITY,
            };
            guesses.push((price, line, guess));
        }
        guesses.sort_by(|a, b| a.0.total_cmp(&b.0));
        Ok(guesses)
    }

    /// Finds the line's cheapest passing candidate, if that beats the best so far.
    fn settle(&mut self, line: &Line, mut guess: usize) -> Result<(), StudyError> {
        let edge = loop {
            let edge = boundary(line.length, guess, |step| self.is_enough(&line.place(step)))?;
            match self.cross_check(line, edge)? {
                Some(cheaper) => guess = cheaper,
                None => break edge,
            }
        };
        let untried = (0..edge).filter(|&step| !self.judge.is_tried(&line.place(step)));
        self.found.presumed_failing += untried.count() as u64;
        // More can also cost less, as when it spares an autoscaler from adding dearer nodes.
        for step in edge + 1..line.length {
            let (before, place) = (line.place(step - 1), line.place(step));
            if self.judge.price(&place)? >= self.judge.price(&before)? {
                break;
            }
            self.is_enough(&place)?;
        }
        Ok(())
    }

    /// The first step below `edge` that is enough after all.
    fn cross_check(&mut self, line: &Line, edge: usize) -> Result<Option<usize>, StudyError> {
        for step in sample_below(edge, self.cross_checks) {
            let place = line.place(step);
            let is_new = !self.judge.is_tried(&place);
            let best_before = self.found.best.as_ref().map(|(best, _)| best.clone());
            self.is_enough(&place)?;
            if self.found.best.as_ref().map(|(best, _)| best) != best_before.as_ref() {
                return Ok(Some(step));
            }
            self.found.cross_checked.extend(is_new.then_some(place));
        }
        Ok(None)
    }

    /// Whether there is no need to go higher: the candidate passes, or is too dear to win.
    fn is_enough(&mut self, place: &Place) -> Result<bool, StudyError> {
        // Of equal costs the earlier values win. Where cost varies by seed, one run above all
        // of the best's is taken to show a higher mean.
        if let Some((best, cost)) = &self.found.best
            && (self.judge.price(place)?, place) > (cost.max, best)
        {
            return Ok(true);
        }
        let Some(cost) = self.judge.verdict(place)? else {
            return Ok(false);
        };
        let is_beaten = |(best, its): &(Place, Cost)| (cost.mean, place) < (its.mean, best);
        if self.found.best.as_ref().is_none_or(is_beaten) {
            self.found.best = Some((place.clone(), cost));
        }
        Ok(true)
    }
}

/// At most `count` steps below `edge`, in order: those just below it, and others spread evenly.
fn sample_below(edge: usize, count: usize) -> Vec<usize> {
    if edge <= count {
        return (0..edge).collect();
    }
    let (near_start, spread) = (edge - count / 2, count - count / 2);
    let far = (0..spread).map(|index| index * near_start / spread);
    far.chain(near_start..edge).collect()
}

/// The first of `length` steps that `holds` for, or `length`, supposing that it holds for all
/// later ones. The strides double away from `guess`, so a good guess takes two questions.
fn boundary(
    length: usize,
    guess: usize,
    mut holds: impl FnMut(usize) -> Result<bool, StudyError>,
) -> Result<usize, StudyError> {
    // The answer is within low..=high.
    let (mut low, mut high) = (0, length);
    let (mut step, mut stride) = (guess.min(length - 1), 1);
    while low < high {
        if holds(step)? {
            high = step;
        } else {
            low = step + 1;
        }
        step = match (low == 0, high == length) {
            (true, _) => high.saturating_sub(stride),
            (_, true) => (step + stride).min(length - 1),
            _ => low.midpoint(high),
        };
        stride = stride.saturating_mul(2).min(length);
    }
    Ok(low)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Candidates whose cost and verdict are formulas.
    struct Formulas<C, P> {
        cost: C,
        passes: P,
        tried: BTreeSet<Place>,
    }

    impl<C: Fn(&Place) -> usize, P: Fn(&Place) -> bool> Judge for Formulas<C, P> {
        fn price(&mut self, place: &Place) -> Result<f64, StudyError> {
            Ok((self.cost)(place) as f64)
        }

        fn seems_to_pass(&mut self, place: &Place) -> Result<bool, StudyError> {
            self.tried.insert(place.clone());
            Ok((self.passes)(place))
        }

        fn verdict(&mut self, place: &Place) -> Result<Option<Cost>, StudyError> {
            let mean = self.price(place)?;
            Ok(self
                .seems_to_pass(place)?
                .then_some(Cost { mean, max: mean }))
        }

        fn is_tried(&self, place: &Place) -> bool {
            self.tried.contains(place)
        }
    }

    /// Holds the search to the answer of the whole grid, and gives how many candidates it tried.
    fn check(
        lengths: &[usize],
        cost: impl Fn(&Place) -> usize,
        passes: impl Fn(&Place) -> bool,
    ) -> usize {
        let grid = combinations(lengths, usize::MAX).unwrap().into_iter();
        let expected = grid.filter(&passes).min_by_key(&cost);
        let axes: Vec<_> = lengths
            .iter()
            .map(|&length| Axis::new("n", 0..length))
            .collect();
        let tried = BTreeSet::new();
        let mut judge = Formulas {
            cost,
            passes,
            tried,
        };
        let found = cheapest(&lines(&axes).unwrap(), &mut judge).unwrap();
        assert_eq!(found.best.map(|(place, _)| place), expected);
        judge.tried.len()
    }

    #[test]
    fn any_pattern_of_passes_on_a_short_line_gives_its_cheapest() {
        for pattern in 0..1 << 10 {
            let passes = |place: &Place| pattern >> place[0] & 1 == 1;
            check(&[10], |place| place[0], passes);
            check(&[10], |place| 10 - place[0], passes);
            check(&[10], |_| 1, passes);
        }
    }

    #[test]
    fn a_long_line_takes_few_candidates() {
        let passes = |place: &Place| place[0] > 7000 || place[0] == 6990;
        assert!(check(&[10_000], |place| place[0], passes) < 250);
    }

    #[test]
    fn a_mix_of_two_pools_takes_a_small_part_of_the_grid() {
        for need in [0, 1, 97, 333, 1500, 5000] {
            let cost = |place: &Place| 10 * place[0] + 27 * place[1];
            let passes = |place: &Place| 4 * place[0] + 11 * place[1] >= need;
            assert!(check(&[200, 100], cost, passes) < 1000);
        }
    }

    #[test]
    fn a_cost_that_falls_before_it_rises_is_followed_down() {
        check(&[20], |place| place[0].abs_diff(6), |place| place[0] > 2);
    }
}
