//! Values against time or another number.

use super::axis::{Scale, draw_caption, draw_marks, draw_names, extent, mark_keys};
use super::canvas::{Area, Canvas, Point};
use super::style::{self, Colour};
use super::{Axis, Key, Mark, Symbol};

/// Lines over shared axes.
#[derive(Clone, Debug, Default)]
pub struct Lines {
    /// What runs across.
    pub x: Axis,
    /// Names for the positions 0, 1, ... across, if those are not numbers.
    pub names: Vec<String>,
    /// What runs up.
    pub y: Axis,
    /// The first is drawn on top.
    pub lines: Vec<Line>,
    /// Bounds to compare with.
    pub rules: Vec<Rule>,
    /// What was done when.
    pub marks: Vec<Mark>,
}

/// One series.
#[derive(Clone, Debug, Default)]
pub struct Line {
    /// For the legend; empty to stay out of it.
    pub label: String,
    /// Its colour.
    pub colour: Colour,
    /// How the points are joined.
    pub stroke: Stroke,
    /// From left to right.
    pub points: Vec<(f64, f64)>,
    /// The low and high ends of an interval around each point, or nothing.
    pub intervals: Vec<[f64; 2]>,
}

/// How a line's points are joined.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Stroke {
    /// Each value holds until the next.
    #[default]
    Steps,
    /// Steps, with a tint down to zero.
    FilledSteps,
    /// Thin, dashed steps.
    DashedSteps,
    /// Dots, joined by straight lines.
    JoinedDots,
    /// Dots alone.
    Dots,
}

/// A level, dashed line.
#[derive(Clone, Debug)]
pub struct Rule {
    /// For the legend.
    pub label: String,
    /// Its height.
    pub value: f64,
}

impl Rule {
    fn key(&self) -> Key {
        Key {
            label: self.label.clone(),
            colour: style::INK,
            symbol: Symbol::Dashes,
        }
    }

    fn draw(&self, canvas: &mut Canvas, area: Area, scale: &Scale) {
        let y = scale.position(self.value);
        canvas.dashes((area.left, y), (area.right, y), style::INK);
    }
}

impl Lines {
    pub(super) fn legend(&self) -> Vec<Key> {
        let labelled = self.lines.iter().filter(|line| !line.label.is_empty());
        let keys = labelled.map(|line| Key {
            label: line.label.clone(),
            colour: line.colour,
            symbol: match line.stroke {
                Stroke::DashedSteps => Symbol::Dashes,
                Stroke::Dots => Symbol::Square,
                _ => Symbol::Line,
            },
        });
        let rules = self.rules.iter().map(Rule::key);
        keys.chain(rules).chain(mark_keys(&self.marks)).collect()
    }

    pub(super) fn draw(&self, canvas: &mut Canvas, area: Area) -> f64 {
        let points = || self.lines.iter().flat_map(|line| &line.points);
        let intervals = self.lines.iter().flat_map(|line| &line.intervals);
        let heights = (points().map(|point| point.1))
            .chain(intervals.flatten().copied())
            .chain(self.rules.iter().map(|rule| rule.value));
        let mut across = extent(points().map(|point| point.0));
        if !self.names.is_empty() {
            across = -0.5..self.names.len() as f64 - 0.5;
        } else if self.lines.iter().any(Line::has_dots) {
            let width = across.end - across.start;
            let padding = if width > 0.0 { width / 25.0 } else { 1.0 };
            across = across.start - padding..across.end + padding;
        }
        let x = self.x.level_scale(area, across);
        let grid_start = canvas.shapes.len();
        let y = self.y.draw_upright(canvas, area, extent(heights));
        // Tints go under the grid.
        let mut grid = canvas.shapes.split_off(grid_start);
        for line in &self.lines {
            line.draw_tint(canvas, &x, &y);
        }
        canvas.shapes.append(&mut grid);
        draw_marks(canvas, area, &x, &self.marks);
        for line in self.lines.iter().rev() {
            line.draw(canvas, &x, &y);
        }
        for rule in &self.rules {
            rule.draw(canvas, area, &y);
        }
        if self.names.is_empty() {
            return self.x.draw_level(canvas, area, &x);
        }
        let pitch = area.width() / self.names.len() as f64;
        let centre_of = |index: usize| x.position(index as f64);
        let bottom = draw_names(canvas, &self.names, centre_of, pitch, area.bottom);
        draw_caption(canvas, area, &self.x.label, bottom)
    }
}

/// All that a step function does within one point of width.
struct Column {
    x: f64,
    top: f64,
    bottom: f64,
    last: f64,
}

impl Line {
    fn has_dots(&self) -> bool {
        matches!(self.stroke, Stroke::Dots | Stroke::JoinedDots)
    }

    fn placed(&self, x: &Scale, y: &Scale) -> impl Iterator<Item = Point> {
        let points = self.points.iter();
        points.map(|point| (x.position(point.0), y.position(point.1)))
    }

    /// Keeps the highest and lowest value of each column, so that no peak is lost.
    fn columns(&self, x: &Scale, y: &Scale) -> Vec<Column> {
        let mut columns: Vec<Column> = Vec::new();
        for (across, height) in self.placed(x, y) {
            let before = columns.last().map_or(height, |column| column.last);
            if columns
                .last()
                .is_none_or(|column| column.x != across.round())
            {
                columns.push(Column {
                    x: across.round(),
                    top: before,
                    bottom: before,
                    last: before,
                });
            }
            if let Some(column) = columns.last_mut() {
                column.top = column.top.min(height);
                column.bottom = column.bottom.max(height);
                column.last = height;
            }
        }
        columns
    }

    fn draw_tint(&self, canvas: &mut Canvas, x: &Scale, y: &Scale) {
        if self.stroke == Stroke::FilledSteps {
            for pair in self.columns(x, y).windows(2) {
                // Without an overlap, a browser shows seams.
                let under = Area::new(pair[0].x..pair[1].x + 0.5, pair[0].last..y.position(0.0));
                canvas.fill(under, self.colour.pale());
            }
        }
    }

    fn draw(&self, canvas: &mut Canvas, x: &Scale, y: &Scale) {
        if self.has_dots() {
            return self.draw_dots(canvas, x, y);
        }
        let mut segment = |from: Point, to: Point| match self.stroke {
            _ if from == to => {}
            Stroke::DashedSteps => canvas.dashes(from, to, self.colour),
            _ => canvas.line(from, to, 2.0, self.colour),
        };
        let columns = self.columns(x, y);
        for column in &columns {
            segment((column.x, column.top), (column.x, column.bottom));
        }
        for pair in columns.windows(2) {
            segment((pair[0].x, pair[0].last), (pair[1].x, pair[0].last));
        }
    }

    fn draw_dots(&self, canvas: &mut Canvas, x: &Scale, y: &Scale) {
        let dots: Vec<_> = self.placed(x, y).collect();
        for (&(across, _), interval) in dots.iter().zip(&self.intervals) {
            let [low, high] = interval.map(|end| y.position(end));
            canvas.line((across, low), (across, high), 1.0, self.colour);
            for end in [low, high] {
                canvas.line((across - 4.0, end), (across + 4.0, end), 1.0, self.colour);
            }
        }
        if self.stroke == Stroke::JoinedDots {
            for pair in dots.windows(2) {
                canvas.line(pair[0], pair[1], 2.0, self.colour);
            }
        }
        for dot in dots {
            canvas.dot(dot, 4.0, self.colour);
        }
    }
}
