//! Lays out the points of a study along one param, with a row for each setting of the others.

use super::OrderedSet;
use crate::model::scalar::text_of;
use crate::model::scenario::Params;
use crate::report::chart::{Axis, Columns, HeatMap, Line, Lines, Stroke, Unit, style};

/// A value with its 95% interval, if it has one.
pub type Measure = (f64, Option<[f64; 2]>);

pub struct Grid {
    /// The param with the most values, which runs across.
    pub param: String,
    columns: Vec<String>,
    /// The columns' values, if all are numbers.
    numbers: Option<Vec<f64>>,
    /// The settings of the other params; one empty name if there are none.
    pub rows: Vec<String>,
    /// The row and column of each point.
    places: Vec<(usize, usize)>,
}

impl Grid {
    /// `None` if nothing varies.
    pub fn new(varied: &[String], points: &[&Params]) -> Option<Grid> {
        let text = |params: &Params, name: &String| {
            params
                .get(name)
                .map(text_of)
                .unwrap_or_default()
                .into_owned()
        };
        let values_of = |name: &String| -> OrderedSet<_> {
            points.iter().map(|params| text(params, name)).collect()
        };
        let param = varied
            .iter()
            .rev()
            .max_by_key(|name| values_of(name).len())?;
        let (columns, mut rows) = (values_of(param), OrderedSet::default());
        let mut place = |params: &Params| {
            let others = varied.iter().filter(|name| *name != param);
            let settings: Vec<_> = others
                .map(|name| format!("{name}={}", text(params, name)))
                .collect();
            let column = columns.get_index_of(&text(params, param)).unwrap_or(0);
            (rows.insert_full(settings.join(" ")).0, column)
        };
        let places = points.iter().map(|params| place(params)).collect();
        let number = |text: &String| text.parse().ok().filter(|number: &f64| number.is_finite());
        Some(Grid {
            param: param.clone(),
            numbers: columns.iter().map(number).collect(),
            columns: columns.into_iter().collect(),
            rows: rows.into_iter().collect(),
            places,
        })
    }

    /// Where a point is on the level axis.
    pub fn across(&self, point: usize) -> f64 {
        let column = self.places[point].1;
        self.numbers
            .as_ref()
            .map_or(column as f64, |numbers| numbers[column])
    }

    fn line(&self, row: usize, measure: &impl Fn(usize) -> Option<Measure>) -> Line {
        let points = (0..self.places.len()).filter(|&point| self.places[point].0 == row);
        let mut dots: Vec<_> = points
            .filter_map(|point| Some((self.across(point), measure(point)?)))
            .collect();
        dots.sort_by(|a, b| a.0.total_cmp(&b.0));
        Line {
            label: self.rows[row].clone(),
            colour: style::series_colour(row),
            stroke: if self.numbers.is_some() {
                Stroke::JoinedDots
            } else {
                Stroke::Dots
            },
            points: dots.iter().map(|&(x, (value, _))| (x, value)).collect(),
            intervals: dots
                .iter()
                .map(|&(_, (value, interval))| interval.unwrap_or([value; 2]))
                .collect(),
        }
    }

    /// A line for each row, as far as the colours go.
    pub fn lines(&self, y: Axis, measure: impl Fn(usize) -> Option<Measure>) -> Lines {
        let rows = 0..self.rows.len().min(style::PALETTE.len());
        let are_whole = self
            .numbers
            .iter()
            .flatten()
            .all(|number| number.fract() == 0.0);
        Lines {
            x: if are_whole { Unit::Count } else { Unit::Number }.axis(&self.param),
            y,
            names: if self.numbers.is_none() {
                self.columns.clone()
            } else {
                Vec::new()
            },
            lines: rows.map(|row| self.line(row, &measure)).collect(),
            ..Lines::default()
        }
    }

    pub fn heat_map(&self, value: Axis, measure: impl Fn(usize) -> Option<Measure>) -> HeatMap {
        let mut cells = vec![vec![None; self.columns.len()]; self.rows.len()];
        for (point, &(row, column)) in self.places.iter().enumerate() {
            cells[row][column] = measure(point).map(|(value, _)| value);
        }
        HeatMap {
            rows: self.rows.clone(),
            columns: Columns::Named(self.param.clone(), self.columns.clone()),
            cells,
            value,
            classes: Vec::new(),
            absent: "unknown".into(),
        }
    }
}
