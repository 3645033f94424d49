//! Axes: round ticks, their labels, and marks for what happened when.

use std::ops::Range;

use super::canvas::{Align, Area, Canvas};
use super::style::{self, Colour, Font};
use super::{Key, LINE_HEIGHT, MARGIN, Symbol};
use crate::report::words;

/// What an axis measures.
#[derive(Clone, Debug, Default)]
pub struct Axis {
    /// With the unit, unless the ticks show it.
    pub label: String,
    /// How its numbers are written.
    pub unit: Unit,
}

/// How numbers are written.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Unit {
    /// Any number.
    #[default]
    Number,
    /// Whole numbers.
    Count,
    /// Shares, written as percentages on an axis that reaches 100%.
    Share,
    /// Seconds, written as durations.
    Seconds,
}

impl Unit {
    /// An axis in this unit.
    pub fn axis(self, label: impl Into<String>) -> Axis {
        Axis {
            label: label.into(),
            unit: self,
        }
    }

    /// The unit of the metric of this name.
    pub fn of_metric(name: &str) -> Unit {
        if name.ends_with("Seconds") || name.starts_with("seconds") {
            Unit::Seconds
        } else if name.ends_with("RequestedMean") {
            Unit::Share
        } else {
            Unit::Number
        }
    }

    /// `value` in words.
    pub fn format(self, value: f64) -> String {
        match self {
            Unit::Number | Unit::Count => words::number(value),
            Unit::Share => words::percent(value),
            Unit::Seconds => words::duration(value),
        }
    }

    /// The smallest round step that is at least `rough`.
    pub fn round_step(self, rough: f64) -> f64 {
        const DAY: f64 = 86_400.0;
        const CLOCK_STEPS: [u32; 17] = [
            1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200, 10_800, 21_600, 43_200,
        ];
        match self {
            Unit::Count => decimal_step(rough.max(1.0)),
            Unit::Seconds if rough > 1.0 => {
                let mut steps = CLOCK_STEPS.into_iter().map(f64::from);
                let step = steps.find(|&step| step >= rough);
                step.unwrap_or_else(|| DAY * decimal_step((rough / DAY).max(1.0)))
            }
            _ => decimal_step(rough),
        }
    }
}

fn decimal_step(rough: f64) -> f64 {
    let power = libm::pow(10.0, libm::log10(rough).floor());
    let steps = [1.0, 2.0, 5.0].map(|digit| digit * power);
    let step = steps.into_iter().find(|&step| step >= rough * 0.999);
    step.unwrap_or(10.0 * power)
}

/// The lowest and highest of `values`, which are both 0 if there are none.
pub fn extent(values: impl Iterator<Item = f64>) -> Range<f64> {
    let spans = values
        .filter(|value| value.is_finite())
        .map(|value| value..value);
    let whole = spans.reduce(|a, b| a.start.min(b.start)..a.end.max(b.end));
    whole.unwrap_or(0.0..0.0)
}

/// Turns values into positions.
pub(super) struct Scale {
    values: Range<f64>,
    positions: Range<f64>,
    step: f64,
}

impl Scale {
    pub fn position(&self, value: f64) -> f64 {
        let share = (value - self.values.start) / (self.values.end - self.values.start);
        self.positions.start + share.clamp(0.0, 1.0) * (self.positions.end - self.positions.start)
    }

    fn ticks(&self) -> impl Iterator<Item = f64> {
        let first = (self.values.start / self.step - 1e-9).ceil() as i64;
        let last = (self.values.end / self.step + 1e-9).floor() as i64;
        (first..=last).map(|index| index as f64 * self.step)
    }
}

impl Axis {
    /// Draws an upright axis from 0 to a round number beyond `values`, with its grid.
    pub(super) fn draw_upright(
        &self,
        canvas: &mut Canvas,
        area: Area,
        values: Range<f64>,
    ) -> Scale {
        let (low, mut high) = (values.start.min(0.0), values.end.max(0.0));
        if self.unit == Unit::Share || low == high {
            high = high.max(1.0);
        }
        let step = self
            .unit
            .round_step((high - low) / (area.height() / 36.0).min(6.0));
        let scale = Scale {
            values: (low / step).floor() * step..(high / step - 1e-9).ceil() * step,
            positions: area.bottom..area.top,
            step,
        };
        for tick in scale.ticks() {
            let y = scale.position(tick);
            let colour = if tick == 0.0 {
                style::GREY
            } else {
                style::GRID
            };
            canvas.line((area.left, y), (area.right, y), 1.0, colour);
            let text = self.short_tick(tick, scale.values.end);
            canvas.text(&text, (area.left - 8.0, y), Font::TICK, Align::Right);
        }
        let label = Font::TICK.fitted(&self.label, area.height() + 30.0);
        canvas.text(
            &label,
            (MARGIN, area.centre().1),
            Font::TICK,
            Align::UprightCentre,
        );
        scale
    }

    /// Large numbers in thousands or millions, as the margin is narrow.
    fn short_tick(&self, tick: f64, highest: f64) -> String {
        let is_plain = matches!(self.unit, Unit::Number | Unit::Count) && tick != 0.0;
        let sizes = [(1e9, "G"), (1e6, "M"), (1e3, "k")];
        match sizes
            .iter()
            .find(|(size, _)| is_plain && highest >= 10.0 * size)
        {
            Some((size, suffix)) => format!("{}{suffix}", words::number(tick / size)),
            None => self.unit.format(tick),
        }
    }

    pub(super) fn level_scale(&self, area: Area, mut values: Range<f64>) -> Scale {
        if values.is_empty() {
            values.end = values.start + 1.0;
        }
        Scale {
            step: self.unit.round_step((values.end - values.start) / 10.0),
            positions: area.left..area.right,
            values,
        }
    }

    /// Draws a level axis under `area`, and returns where it ends.
    pub(super) fn draw_level(&self, canvas: &mut Canvas, area: Area, scale: &Scale) -> f64 {
        for tick in scale.ticks() {
            let x = scale.position(tick);
            canvas.line((x, area.bottom), (x, area.bottom + 4.0), 1.0, style::GREY);
            let text = self.unit.format(tick);
            canvas.text(&text, (x, area.bottom + 15.0), Font::TICK, Align::Centre);
        }
        draw_caption(canvas, area, &self.label, area.bottom + 24.0)
    }
}

/// Says under a plot what runs across it, and returns where that ends.
pub(super) fn draw_caption(canvas: &mut Canvas, area: Area, caption: &str, top: f64) -> f64 {
    if caption.is_empty() {
        return top;
    }
    let caption = Font::TICK.fitted(caption, area.width());
    let middle = (area.centre().0, top + LINE_HEIGHT / 2.0);
    canvas.text(&caption, middle, Font::TICK, Align::Centre);
    top + LINE_HEIGHT
}

/// Names columns that are `pitch` apart: level if they fit on one line or two, else upright, else only some of them.
/// Returns where the names end.
pub(super) fn draw_names(
    canvas: &mut Canvas,
    names: &[String],
    centre_of: impl Fn(usize) -> f64,
    pitch: f64,
    top: f64,
) -> f64 {
    const UPRIGHT_LENGTH_MAX: f64 = 150.0;
    let widest = Font::TICK.widest(names);
    if widest == 0.0 {
        return top;
    }
    let halves = names
        .iter()
        .map(|name| name.split_once(' ').unwrap_or((name, "")));
    let fits = |text| Font::TICK.width(text) <= pitch - 6.0;
    if widest > pitch - 6.0
        && halves
            .clone()
            .all(|(first, second)| fits(first) && fits(second))
    {
        for (index, (first, second)) in halves.enumerate() {
            for (text, drop) in [(first, 14.0), (second, 30.0)] {
                canvas.text(
                    text,
                    (centre_of(index), top + drop),
                    Font::TICK,
                    Align::Centre,
                );
            }
        }
        return top + 40.0;
    }
    let is_level = widest <= pitch - 6.0 || pitch >= UPRIGHT_LENGTH_MAX;
    let every = (14.0 / pitch).ceil() as usize;
    for (index, name) in names.iter().enumerate().step_by(every.max(1)) {
        let (room, drop, align) = match is_level {
            true => (pitch - 6.0, 14.0, Align::Centre),
            false => (UPRIGHT_LENGTH_MAX, 6.0, Align::UprightEnd),
        };
        let name = Font::TICK.fitted(name, room);
        canvas.text(&name, (centre_of(index), top + drop), Font::TICK, align);
    }
    top + if is_level {
        24.0
    } else {
        widest.min(UPRIGHT_LENGTH_MAX) + 10.0
    }
}

/// Something that was done to the cluster, for a time axis.
#[derive(Clone, Debug)]
pub struct Mark {
    /// What it was.
    pub kind: MarkKind,
    /// When it started and ended.
    pub seconds: Range<f64>,
}

/// What a mark stands for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum MarkKind {
    /// A drain, cordon or upgrade.
    Drain,
    /// A change of taints.
    Taint,
    /// A node that failed or was reclaimed.
    Failure,
    /// Any other command that changes something.
    Change,
}

impl MarkKind {
    /// Its colour.
    pub fn colour(self) -> Colour {
        match self {
            MarkKind::Drain => style::INK,
            MarkKind::Taint => style::PINK,
            MarkKind::Failure => style::RED,
            MarkKind::Change => style::GREY,
        }
    }

    fn key(self) -> Key {
        let label = match self {
            MarkKind::Drain => "drain",
            MarkKind::Taint => "taint",
            MarkKind::Failure => "node failure",
            MarkKind::Change => "other command",
        };
        Key {
            label: label.to_owned(),
            colour: self.colour(),
            symbol: Symbol::Flag,
        }
    }
}

pub(super) fn mark_keys(marks: &[Mark]) -> impl Iterator<Item = Key> {
    let mut kinds: Vec<_> = marks.iter().map(|mark| mark.kind).collect();
    kinds.sort();
    kinds.dedup();
    kinds.into_iter().map(MarkKind::key)
}

/// Draws a flag above `area` where each mark starts, and a bar for as long as it lasts.
pub(super) fn draw_marks(canvas: &mut Canvas, area: Area, scale: &Scale, marks: &[Mark]) {
    const GUIDES_MAX: usize = 12;
    let place = |mark: &Mark| {
        let ends = [mark.seconds.start, mark.seconds.end];
        (
            mark.kind,
            ends.map(|seconds| scale.position(seconds) as i32),
        )
    };
    // Of thousands of marks, most fall on the same point.
    let mut placed: Vec<_> = marks.iter().map(place).collect();
    placed.sort();
    placed.dedup();
    let is_sparse = placed.len() <= GUIDES_MAX;
    for (index, &(kind, ends)) in placed.iter().enumerate().rev() {
        let ([start, end], y) = (ends.map(f64::from), area.top - 2.0);
        // Flags that would hide each other stand in a row.
        let hides =
            |other: &&(MarkKind, [i32; 2])| other.0 != kind && other.1[0].abs_diff(ends[0]) < 3;
        let hidden = if is_sparse {
            placed[..index].iter().filter(hides).count()
        } else {
            0
        };
        canvas.flag((start - 8.0 * hidden as f64, y), kind.colour());
        canvas.line((start, y - 7.0), (end, y - 7.0), 2.0, kind.colour());
        if is_sparse {
            canvas.dashes((start, area.top), (start, area.bottom), style::GREY);
        }
    }
}
