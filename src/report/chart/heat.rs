//! A grid of shaded cells.

use super::axis::{draw_caption, draw_marks, draw_names, extent, mark_keys};
use super::canvas::{Align, Area, Canvas};
use super::style::{self, Colour, Font};
use super::{Axis, Key, MARGIN, Mark, Symbol, Unit};

/// Fewer shades make longer runs of equal cells, and so smaller files.
const SHADES: f64 = 32.0;
const ROW_NAME_WIDTH_MAX: f64 = 230.0;

/// Values by row and column.
#[derive(Clone, Debug)]
pub struct HeatMap {
    /// A name for each row, which may be empty.
    pub rows: Vec<String>,
    /// What runs across.
    pub columns: Columns,
    /// Row by row. A cell without a value is left grey.
    pub cells: Vec<Vec<Option<f64>>>,
    /// What the shades measure.
    pub value: Axis,
    /// If there are any, a cell's value is a position here, and it has that name and colour.
    pub classes: Vec<(String, Colour)>,
    /// What a cell without a value means.
    pub absent: String,
}

/// The columns of a heat map.
#[derive(Clone, Debug)]
pub enum Columns {
    /// A caption, and a name for each column. Cells show their values if there is room.
    Named(String, Vec<String>),
    /// Equal periods from 0 to so many seconds, and what was done when.
    Time(f64, Vec<Mark>),
}

impl HeatMap {
    pub(super) fn legend(&self) -> Vec<Key> {
        let has_gaps = self.cells.iter().flatten().any(Option::is_none);
        let gap = has_gaps.then(|| (self.absent.clone(), style::GRID));
        let keys = self
            .classes
            .iter()
            .cloned()
            .chain(gap)
            .map(|(label, colour)| Key {
                label,
                colour,
                symbol: Symbol::Square,
            });
        let marks: &[Mark] = match &self.columns {
            Columns::Time(_, marks) => marks,
            Columns::Named(..) => &[],
        };
        keys.chain(mark_keys(marks)).collect()
    }

    pub(super) fn draw(&self, canvas: &mut Canvas, mut area: Area) -> f64 {
        let rows = self.rows.len().max(1) as f64;
        let name_width = Font::TICK.widest(&self.rows).min(ROW_NAME_WIDTH_MAX);
        let pitch = (area.height() / rows).clamp((560.0 / rows).min(15.0), 48.0);
        area.left = area.left.max(MARGIN + name_width + 8.0);
        area.bottom = area.top + pitch * rows;
        let highest = match extent(self.cells.iter().flatten().flatten().copied()).end {
            highest if highest <= 0.0 => 1.0,
            highest if self.value.unit == Unit::Share => highest.max(1.0),
            highest => highest,
        };
        let mut free_from = f64::MIN;
        for (row, (name, cells)) in self.rows.iter().zip(&self.cells).enumerate() {
            let top = area.top + row as f64 * pitch;
            let gap = if pitch >= 10.0 { 1.0 } else { 0.0 };
            let strip = Area::new(area.left..area.right, top..top + pitch - gap);
            self.draw_row(canvas, strip, cells, highest);
            if !name.is_empty() && top >= free_from {
                let name = Font::TICK.fitted(name, name_width);
                canvas.text(
                    &name,
                    (area.left - 8.0, strip.centre().1),
                    Font::TICK,
                    Align::Right,
                );
                free_from = top + 14.0;
            }
        }
        let bottom = self.draw_columns(canvas, area);
        if !self.classes.is_empty() {
            return bottom;
        }
        self.draw_shades(canvas, area, highest, bottom + 4.0)
    }

    fn draw_row(&self, canvas: &mut Canvas, strip: Area, cells: &[Option<f64>], highest: f64) {
        let pitch = strip.width() / cells.len() as f64;
        let is_table = matches!(self.columns, Columns::Named(..));
        let colour_of = |cell: Option<f64>| match cell {
            None => style::GRID,
            Some(value) if self.classes.is_empty() => shade(value / highest),
            Some(class) => self.classes[class as usize].1,
        };
        let mut left = strip.left;
        for run in cells.chunk_by(|a, b| !is_table && colour_of(*a) == colour_of(*b)) {
            let right = left + run.len() as f64 * pitch;
            let gap = if is_table && pitch >= 12.0 { 1.0 } else { 0.0 };
            let cell = Area::new(left..right - gap, strip.top..strip.bottom);
            canvas.fill(cell, colour_of(run[0]));
            if let Some(value) = run[0].filter(|_| is_table && self.classes.is_empty()) {
                self.draw_figure(canvas, cell, value, value / highest > 0.6);
            }
            left = right;
        }
    }

    fn draw_figure(&self, canvas: &mut Canvas, cell: Area, value: f64, is_dark: bool) {
        let figure = self.value.unit.format(value);
        if cell.height() >= 14.0 && Font::LABEL.width(&figure) + 4.0 <= cell.width() {
            let colour = if is_dark { style::WHITE } else { style::INK };
            canvas.text(
                &figure,
                cell.centre(),
                Font {
                    colour,
                    ..Font::LABEL
                },
                Align::Centre,
            );
        }
    }

    fn draw_columns(&self, canvas: &mut Canvas, area: Area) -> f64 {
        match &self.columns {
            Columns::Named(caption, names) => {
                let pitch = area.width() / names.len().max(1) as f64;
                let centre_of = |column: usize| area.left + (column as f64 + 0.5) * pitch;
                let bottom = draw_names(canvas, names, centre_of, pitch, area.bottom);
                draw_caption(canvas, area, caption, bottom)
            }
            Columns::Time(seconds, marks) => {
                let axis = Unit::Seconds.axis("simulated time");
                let scale = axis.level_scale(area, 0.0..*seconds);
                draw_marks(canvas, area, &scale, marks);
                axis.draw_level(canvas, area, &scale)
            }
        }
    }

    /// Draws the key to the shades, and returns where it ends.
    fn draw_shades(&self, canvas: &mut Canvas, area: Area, highest: f64, top: f64) -> f64 {
        const WIDTH: f64 = 192.0;
        let middle = top + 6.0;
        let label = Font::LABEL.fitted(&self.value.label, 300.0);
        let label = format!("{label}:  {}", self.value.unit.format(0.0));
        canvas.text(&label, (area.left, middle), Font::LABEL, Align::Left);
        let start = area.left + Font::LABEL.width(&label) + 8.0;
        let is_whole = self.value.unit == Unit::Count && highest < SHADES;
        let steps = if is_whole { highest.ceil() } else { SHADES };
        let pitch = WIDTH / (steps + 1.0);
        for step in (0..=steps as u32).map(f64::from) {
            let left = start + step * pitch;
            canvas.fill(
                Area::new(left..left + pitch, top..top + 12.0),
                shade(step / steps),
            );
        }
        let most = self.value.unit.format(highest);
        canvas.text(
            &most,
            (start + WIDTH + 8.0, middle),
            Font::LABEL,
            Align::Left,
        );
        top + 16.0
    }
}

fn shade(share: f64) -> Colour {
    style::shade((share * SHADES).ceil() / SHADES)
}
