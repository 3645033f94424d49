//! Measures text, and sets it in pixels. plotters can do both, but it ignores each letter's side
//! bearing, which spaces them unevenly. The font is compiled in, so every machine draws the same.

use std::sync::LazyLock;

use ab_glyph::{Font as _, FontRef, Glyph, ScaleFont, point};

use super::canvas::{Align, Label};
use super::style::Font;

/// How far the baseline is below the middle of a line, as a share of the font's size.
const BASELINE_DROP: f64 = 0.28;

fn face(font: Font) -> &'static FontRef<'static> {
    static FACES: LazyLock<[FontRef; 2]> = LazyLock::new(|| {
        let files = [dejavu::sans::regular(), dejavu::sans::bold()];
        files.map(|bytes| FontRef::try_from_slice(bytes).expect("the bundled font is valid"))
    });
    &FACES[usize::from(font.bold)]
}

/// Shows `place` each glyph on a baseline from the origin, and returns where the last one ends.
fn lay_out(text: &str, font: Font, scale: f64, mut place: impl FnMut(Glyph)) -> f64 {
    let scaled = face(font).as_scaled((font.size * scale) as f32);
    let mut caret = 0.0;
    for letter in text.chars() {
        let mut glyph = scaled.scaled_glyph(letter);
        glyph.position = point(caret, 0.0);
        caret += scaled.h_advance(glyph.id);
        place(glyph);
    }
    caret.into()
}

pub fn width(text: &str, font: Font) -> f64 {
    lay_out(text, font, 1.0, |_| {})
}

/// Blends a label into rows of `columns` RGB pixels, `scale` of which make a point.
pub fn paint(label: &Label, scale: f64, pixels: &mut [u8], columns: usize) {
    let (share_before, is_upright) = match label.align {
        Align::Left => (0.0, false),
        Align::Centre => (0.5, false),
        Align::Right => (1.0, false),
        Align::UprightCentre => (0.5, true),
        Align::UprightEnd => (1.0, true),
    };
    let in_pixels = |points: f64| (points * scale).round() as i64;
    let start = in_pixels(-share_before * width(&label.text, label.font));
    let baseline = in_pixels(BASELINE_DROP * label.font.size);
    let (x, y) = (in_pixels(label.at.0), in_pixels(label.at.1));
    let ink = label.font.colour.channels();
    let mut blend = |along: i64, down: i64, coverage: f32| {
        let (x, y) = if is_upright {
            (x + down, y - along)
        } else {
            (x + along, y + down)
        };
        if !(0..columns as i64).contains(&x) || y < 0 {
            return;
        }
        let first = 3 * (y as usize * columns + x as usize);
        let pixel = pixels.get_mut(first..first + 3).unwrap_or_default();
        for (channel, ink) in pixel.iter_mut().zip(ink) {
            let (paper, ink) = (f32::from(*channel), f32::from(ink));
            *channel = (paper + (ink - paper) * coverage.min(1.0) + 0.5) as u8;
        }
    };
    lay_out(&label.text, label.font, scale, |glyph| {
        let Some(outline) = face(label.font).outline_glyph(glyph) else {
            return;
        };
        let corner = outline.px_bounds().min;
        let (left, top) = (start + corner.x as i64, baseline + corner.y as i64);
        outline.draw(|column, row, coverage| {
            if coverage > 0.0 {
                blend(left + i64::from(column), top + i64::from(row), coverage);
            }
        });
    });
}
