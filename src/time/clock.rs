//! Instants and lengths of simulated time, in whole microseconds.

use std::fmt;
use std::ops::{Add, AddAssign, Mul, Sub};

const MICROS_PER_SECOND: i64 = 1_000_000;

/// An instant, counted from the start of the run. A dumped object's past is negative.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Time(i64);

/// A length of simulated time.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Span(i64);

impl Time {
    /// The start of the run.
    pub const ZERO: Time = Time(0);
    /// Earlier than anything that happens.
    pub(crate) const EARLIEST: Time = Time(i64::MIN);
    /// Later than anything that happens.
    pub const NEVER: Time = Time(i64::MAX);

    /// How long after the start this is.
    pub const fn since_start(self) -> Span {
        Span(self.0)
    }

    /// Seconds after the start.
    pub fn as_seconds(self) -> f64 {
        self.since_start().as_seconds()
    }

    /// The last multiple of `period` that is not later than this.
    pub(crate) fn floor_to(self, period: Span) -> Time {
        Time(self.0 - self.0.rem_euclid(period.0))
    }

    /// The first multiple of `period` that is not earlier than this. `NEVER` stays so.
    pub(crate) fn ceil_to(self, period: Span) -> Time {
        (self - Span(1)).next_multiple(period)
    }

    /// The first multiple of `period` that is later than this.
    pub(crate) fn next_multiple(self, period: Span) -> Time {
        self.floor_to(period) + period
    }
}

impl Span {
    /// No time at all.
    pub const ZERO: Span = Span(0);

    /// From microseconds.
    pub const fn micros(micros: i64) -> Span {
        Span(micros)
    }

    /// From milliseconds.
    pub const fn millis(millis: i64) -> Span {
        Span(millis.saturating_mul(1000))
    }

    /// From whole seconds.
    pub const fn seconds(seconds: i64) -> Span {
        Span(seconds.saturating_mul(MICROS_PER_SECOND))
    }

    /// From whole minutes.
    pub const fn minutes(minutes: i64) -> Span {
        Span::seconds(minutes.saturating_mul(60))
    }

    /// From seconds, to the nearest microsecond.
    pub fn from_seconds(seconds: f64) -> Span {
        Span((seconds * MICROS_PER_SECOND as f64 + 0.5_f64.copysign(seconds)) as i64)
    }

    /// In microseconds.
    pub const fn as_micros(self) -> i64 {
        self.0
    }

    /// In whole seconds, rounded down.
    pub const fn whole_seconds(self) -> i64 {
        self.0.div_euclid(MICROS_PER_SECOND)
    }

    /// In seconds.
    pub fn as_seconds(self) -> f64 {
        self.0 as f64 / MICROS_PER_SECOND as f64
    }
}

impl Add<Span> for Time {
    type Output = Time;
    fn add(self, span: Span) -> Time {
        Time(self.0.saturating_add(span.0))
    }
}

impl Sub<Span> for Time {
    type Output = Time;
    fn sub(self, span: Span) -> Time {
        Time(self.0.saturating_sub(span.0))
    }
}

impl Sub for Time {
    type Output = Span;
    fn sub(self, earlier: Time) -> Span {
        Span(self.0.saturating_sub(earlier.0))
    }
}

impl Add for Span {
    type Output = Span;
    fn add(self, other: Span) -> Span {
        Span(self.0.saturating_add(other.0))
    }
}

impl AddAssign for Span {
    fn add_assign(&mut self, other: Span) {
        *self = *self + other;
    }
}

impl Mul<i64> for Span {
    type Output = Span;
    fn mul(self, times: i64) -> Span {
        Span(self.0.saturating_mul(times))
    }
}

/// As Go prints a duration, which is also how podsim reads one: `1h0m30.5s`.
impl fmt::Display for Span {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        const MINUTE: u64 = 60 * MICROS_PER_SECOND as u64;
        let micros = self.0.unsigned_abs();
        let (hours, minutes) = (micros / MINUTE / 60, micros / MINUTE % 60);
        if self.0 < 0 {
            out.write_str("-")?;
        }
        if hours > 0 {
            write!(out, "{hours}h")?;
        }
        if micros >= MINUTE {
            write!(out, "{minutes}m")?;
        }
        write!(out, "{}s", Span((micros % MINUTE) as i64).as_seconds())
    }
}

impl fmt::Display for Time {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.since_start().fmt(out)
    }
}
