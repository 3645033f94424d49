//! A chart as a list of shapes, in points from its top left corner.

use std::ops::Range;

use super::style::{Colour, Font};
use crate::report::words;

pub type Point = (f64, f64);

#[derive(Clone, Copy)]
pub struct Area {
    pub left: f64,
    pub right: f64,
    pub top: f64,
    pub bottom: f64,
}

impl Area {
    pub fn new(across: Range<f64>, down: Range<f64>) -> Area {
        Area {
            left: across.start.min(across.end),
            right: across.start.max(across.end),
            top: down.start.min(down.end),
            bottom: down.start.max(down.end),
        }
    }

    pub fn width(self) -> f64 {
        self.right - self.left
    }

    pub fn height(self) -> f64 {
        self.bottom - self.top
    }

    pub fn centre(self) -> Point {
        (
            (self.left + self.right) / 2.0,
            (self.top + self.bottom) / 2.0,
        )
    }
}

/// Which part of a text is at its position. Across the line, that is always the middle.
#[derive(Clone, Copy)]
pub enum Align {
    Left,
    Centre,
    Right,
    /// Reading upwards, with its middle there.
    UprightCentre,
    /// Reading upwards, with its end there.
    UprightEnd,
}

pub enum Shape {
    Fill(Area, Colour),
    Polygon(Vec<Point>, Colour),
    Slope(Point, Point, f64, Colour),
    Dot(Point, f64, Colour),
}

pub struct Label {
    pub text: String,
    pub at: Point,
    pub font: Font,
    pub align: Align,
}

#[derive(Default)]
pub struct Canvas {
    pub size: Point,
    pub shapes: Vec<Shape>,
    /// Drawn over all shapes.
    pub labels: Vec<Label>,
}

impl Canvas {
    pub fn fill(&mut self, area: Area, colour: Colour) {
        self.shapes.push(Shape::Fill(area, colour));
    }

    pub fn polygon(&mut self, corners: Vec<Point>, colour: Colour) {
        self.shapes.push(Shape::Polygon(corners, colour));
    }

    pub fn dot(&mut self, centre: Point, radius: f64, colour: Colour) {
        self.shapes.push(Shape::Dot(centre, radius, colour));
    }

    pub fn text(&mut self, text: &str, at: Point, font: Font, align: Align) {
        if !text.is_empty() {
            let text = words::printable(text);
            self.labels.push(Label {
                text,
                at,
                font,
                align,
            });
        }
    }

    /// Level and upright lines become rectangles, which stay crisp.
    pub fn line(&mut self, from: Point, to: Point, width: f64, colour: Colour) {
        if from.0 != to.0 && from.1 != to.1 {
            return self.shapes.push(Shape::Slope(from, to, width, colour));
        }
        let (thin, half) = (Area::new(from.0..to.0, from.1..to.1), width / 2.0);
        let across = thin.left - half..thin.right + half;
        self.fill(
            Area::new(across, thin.top - half..thin.bottom + half),
            colour,
        );
    }

    /// A level or upright dashed line. The dashes lie on a grid, so that pieces join up.
    pub fn dashes(&mut self, from: Point, to: Point, colour: Colour) {
        let span = Area::new(from.0..to.0, from.1..to.1);
        for (start, end) in dashes_within(span.left, span.right) {
            self.line((start, from.1), (end, from.1), 1.0, colour);
        }
        for (start, end) in dashes_within(span.top, span.bottom) {
            self.line((from.0, start), (from.0, end), 1.0, colour);
        }
    }

    /// A small triangle that points down at `tip`.
    pub fn flag(&mut self, tip: Point, colour: Colour) {
        let (x, y) = tip;
        self.polygon(vec![tip, (x - 5.0, y - 8.0), (x + 5.0, y - 8.0)], colour);
    }
}

fn dashes_within(low: f64, high: f64) -> impl Iterator<Item = (f64, f64)> {
    const PERIOD: f64 = 8.0;
    let periods = (low / PERIOD) as i32..=(high / PERIOD) as i32;
    let starts = periods.map(|index| f64::from(index) * PERIOD);
    let dashes = starts.map(move |start| (start.max(low), (start + PERIOD / 2.0).min(high)));
    dashes.filter(|(start, end)| start < end)
}
