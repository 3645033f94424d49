//! Stacked bars, in groups.

use super::axis::{Scale, draw_caption, draw_names, extent};
use super::canvas::{Align, Area, Canvas};
use super::style::{self, Colour, Font};
use super::{Axis, Key, LINE_HEIGHT, Symbol};

const GROUP_GAP: f64 = 16.0;

/// Bars side by side.
#[derive(Clone, Debug, Default)]
pub struct Bars {
    /// What runs across.
    pub caption: String,
    /// What runs up.
    pub y: Axis,
    /// A name for each bar, which may be empty.
    pub names: Vec<String>,
    /// Runs of bars that belong together; none, or covering all bars.
    pub groups: Vec<Group>,
    /// From the bottom up.
    pub layers: Vec<Layer>,
}

/// Neighbouring bars under one label.
#[derive(Clone, Debug)]
pub struct Group {
    /// Written under the bars.
    pub label: String,
    /// How many bars it has.
    pub bars: usize,
}

/// One colour's part of every bar.
#[derive(Clone, Debug)]
pub struct Layer {
    /// For the legend; empty to stay out of it.
    pub label: String,
    /// Its colour.
    pub colour: Colour,
    /// A height for each bar.
    pub values: Vec<f64>,
}

impl Bars {
    pub(super) fn legend(&self) -> Vec<Key> {
        let labelled = self.layers.iter().filter(|layer| !layer.label.is_empty());
        let key = |layer: &Layer| Key {
            label: layer.label.clone(),
            colour: layer.colour,
            symbol: Symbol::Square,
        };
        labelled.map(key).collect()
    }

    fn total(&self, bar: usize) -> f64 {
        self.layers.iter().map(|layer| layer.values[bar]).sum()
    }

    /// The middle of each bar, and the distance between neighbours.
    fn centres(&self, area: Area) -> (Vec<f64>, f64) {
        let gaps = self.groups.len().saturating_sub(1) as f64;
        let gap = GROUP_GAP.min(area.width() / 4.0 / gaps.max(1.0));
        let pitch = (area.width() - gaps * gap) / self.names.len().max(1) as f64;
        let groups = self.groups.iter().enumerate();
        let mut ranks = groups.flat_map(|(rank, group)| std::iter::repeat_n(rank, group.bars));
        let centre = |bar: usize| {
            let gaps_before = ranks.next().unwrap_or(0) as f64;
            area.left + (bar as f64 + 0.5) * pitch + gaps_before * gap
        };
        ((0..self.names.len()).map(centre).collect(), pitch)
    }

    pub(super) fn draw(&self, canvas: &mut Canvas, mut area: Area) -> f64 {
        // Room for the figure over the highest bar.
        area.top += 8.0;
        let totals: Vec<_> = (0..self.names.len()).map(|bar| self.total(bar)).collect();
        let y = self
            .y
            .draw_upright(canvas, area, extent(totals.iter().copied()));
        let (centres, pitch) = self.centres(area);
        let half_width = (pitch * 0.4).min(48.0);
        let figures: Vec<_> = totals
            .iter()
            .map(|&total| self.y.unit.format(total))
            .collect();
        let has_room = Font::LABEL.widest(&figures) <= pitch - 4.0;
        for (bar, &centre) in centres.iter().enumerate() {
            self.draw_stack(canvas, bar, centre, half_width, &y);
            if has_room {
                let above = (centre, y.position(totals[bar]) - 9.0);
                canvas.text(&figures[bar], above, Font::LABEL, Align::Centre);
            }
        }
        let bottom = draw_names(canvas, &self.names, |bar| centres[bar], pitch, area.bottom);
        let bottom = self.draw_groups(canvas, &centres, pitch, bottom);
        draw_caption(canvas, area, &self.caption, bottom)
    }

    fn draw_stack(&self, canvas: &mut Canvas, bar: usize, centre: f64, half_width: f64, y: &Scale) {
        let mut base = 0.0;
        for layer in self.layers.iter().filter(|layer| layer.values[bar] > 0.0) {
            let (bottom, top) = (y.position(base), y.position(base + layer.values[bar]));
            // A few among a million must still show.
            let heights = top.min(bottom - 1.0)..bottom;
            let piece = Area::new(centre - half_width..centre + half_width, heights);
            canvas.fill(piece, layer.colour);
            base += layer.values[bar];
        }
    }

    fn draw_groups(&self, canvas: &mut Canvas, centres: &[f64], pitch: f64, top: f64) -> f64 {
        if self.groups.is_empty() {
            return top;
        }
        let mut first = 0;
        for group in self.groups.iter().filter(|group| group.bars > 0) {
            let left = centres[first] - pitch * 0.45;
            let right = centres[first + group.bars - 1] + pitch * 0.45;
            canvas.line((left, top + 5.0), (right, top + 5.0), 1.0, style::MUTED);
            let label = Font::LABEL.fitted(&group.label, right - left + 4.0);
            let middle = ((left + right) / 2.0, top + 8.0 + LINE_HEIGHT / 2.0);
            canvas.text(&label, middle, Font::LABEL, Align::Centre);
            first += group.bars;
        }
        top + 8.0 + LINE_HEIGHT
    }
}
