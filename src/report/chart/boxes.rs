//! Distributions side by side.

use super::axis::{draw_caption, draw_names, extent};
use super::canvas::{Area, Canvas};
use super::{Axis, style};

/// A box and whiskers for each of several things.
#[derive(Clone, Debug, Default)]
pub struct Boxes {
    /// What runs across.
    pub caption: String,
    /// What runs up.
    pub y: Axis,
    /// From left to right.
    pub spreads: Vec<Spread>,
}

/// One distribution.
#[derive(Clone, Debug)]
pub struct Spread {
    /// Written under it.
    pub name: String,
    /// The least value, the three quartiles and the greatest.
    pub quartiles: [f64; 5],
}

impl Boxes {
    pub(super) fn draw(&self, canvas: &mut Canvas, area: Area) -> f64 {
        let values = self.spreads.iter().flat_map(|spread| spread.quartiles);
        let y = self.y.draw_upright(canvas, area, extent(values));
        let pitch = area.width() / self.spreads.len().max(1) as f64;
        let centre_of = |index: usize| area.left + (index as f64 + 0.5) * pitch;
        let half = (pitch * 0.3).min(36.0);
        for (index, spread) in self.spreads.iter().enumerate() {
            let x = centre_of(index);
            let [least, low, median, high, most] = spread.quartiles.map(|value| y.position(value));
            canvas.line((x, least), (x, most), 1.0, style::BLUE);
            for end in [least, most] {
                canvas.line(
                    (x - half / 2.0, end),
                    (x + half / 2.0, end),
                    1.0,
                    style::BLUE,
                );
            }
            canvas.fill(Area::new(x - half..x + half, low..high), style::BLUE);
            canvas.line((x - half, median), (x + half, median), 3.0, style::ORANGE);
        }
        let names: Vec<_> = self
            .spreads
            .iter()
            .map(|spread| spread.name.clone())
            .collect();
        let bottom = draw_names(canvas, &names, centre_of, pitch, area.bottom);
        draw_caption(canvas, area, &self.caption, bottom)
    }
}
