//! Values over time, in bounded memory.

use crate::time::{Span, Time};

/// A series is exact up to this many points.
const POINTS_MAX: usize = 20_000;
/// Beyond that it is cut into about this many periods, which is more than a chart has pixels.
const PERIODS: i64 = 1024;

/// Several figures measured at one instant.
pub trait Sample: Copy + PartialEq {
    /// The figures whose highs and lows must survive thinning.
    fn figures(&self) -> impl IntoIterator<Item = i64>;
}

/// A step function: each value holds until the next. A long one keeps, for each period, the last
/// point and those at which a figure was highest or lowest, so every point is a true one.
#[derive(Clone, Debug)]
pub struct Series<S> {
    points: Vec<(Time, S)>,
    /// The length at which to thin next.
    limit: usize,
}

impl<S> Default for Series<S> {
    fn default() -> Self {
        Series {
            points: Vec::new(),
            limit: POINTS_MAX,
        }
    }
}

impl<S: Sample> Series<S> {
    /// The points, in time order.
    pub fn points(&self) -> &[(Time, S)] {
        &self.points
    }

    /// Notes the value from `time` on, which must not be earlier than the last point.
    pub(crate) fn record(&mut self, time: Time, sample: S) {
        match self.points.last_mut() {
            Some((_, last)) if *last == sample => {}
            Some((at, last)) if *at == time => *last = sample,
            _ => self.points.push((time, sample)),
        }
        if self.points.len() > self.limit {
            self.thin(time);
        }
    }

    fn thin(&mut self, now: Time) {
        // Powers of two nest, so a period's extremes are among those of the periods before.
        let micros = (now.since_start().as_micros() / PERIODS).unsigned_abs();
        let period = Span::micros(micros.next_power_of_two() as i64);
        let mut kept = Vec::with_capacity(self.limit + 1);
        let periods = self
            .points
            .chunk_by(|a, b| a.0.floor_to(period) == b.0.floor_to(period));
        for points in periods {
            kept.extend(landmarks(points).into_iter().map(|index| points[index]));
        }
        self.limit = POINTS_MAX.max(2 * kept.len());
        self.points = kept;
    }
}

/// The positions of the first and last points and of each figure's extremes, in order.
fn landmarks<S: Sample>(points: &[(Time, S)]) -> Vec<usize> {
    let first = points[0].1.figures().into_iter();
    let mut extremes: Vec<_> = first.map(|value| [(value, 0); 2]).collect();
    for (index, (_, sample)) in points.iter().enumerate() {
        for ([low, high], value) in extremes.iter_mut().zip(sample.figures()) {
            if value < low.0 {
                *low = (value, index);
            } else if value > high.0 {
                *high = (value, index);
            }
        }
    }
    let positions = extremes.iter().flatten().map(|&(_, index)| index);
    let mut positions: Vec<_> = positions.chain([0, points.len() - 1]).collect();
    positions.sort_unstable();
    positions.dedup();
    positions
}

#[cfg(test)]
mod tests {
    use super::*;

    impl Sample for i64 {
        fn figures(&self) -> impl IntoIterator<Item = i64> {
            [*self]
        }
    }

    #[test]
    fn a_long_series_stays_short_and_keeps_its_spikes() {
        let mut series = Series::default();
        let value_at = |second| match second {
            12_345 => 1000,
            54_321 => -1000,
            _ => second % 7,
        };
        for second in 0..200_000 {
            series.record(Time::ZERO + Span::seconds(second), value_at(second));
        }
        let points = series.points();
        assert!(points.len() <= POINTS_MAX);
        assert!(points.contains(&(Time::ZERO + Span::seconds(12_345), 1000)));
        assert!(points.contains(&(Time::ZERO + Span::seconds(54_321), -1000)));
        let is_true =
            |&(time, value): &(Time, i64)| value == value_at(time.since_start().whole_seconds());
        assert!(points.iter().all(is_true));
    }
}
