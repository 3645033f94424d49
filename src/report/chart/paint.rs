//! Paints a canvas with plotters.

use std::io::{self, Write};

use plotters::coord::Shift;
use plotters::prelude::{
    BitMapBackend, Circle, Color, DrawingArea, DrawingAreaErrorKind, DrawingBackend,
    IntoDrawingArea, PathElement, Polygon, RGBColor, Rectangle, SVGBackend,
};
use plotters::style::text_anchor::{HPos, Pos, VPos};
use plotters::style::{FontDesc, FontFamily, FontStyle, FontTransform};

use super::canvas::{Align, Canvas, Label, Point, Shape};
use super::glyphs;
use super::style::{Colour, WHITE};

/// Pixels to a point: enough for a sharp picture on a dense screen or a slide.
const SCALE: f64 = 2.0;
/// plotters takes a line to be 1.24 em high, and DejaVu Sans, in which text is measured, has 1.164.
const SVG_TEXT_SCALE: f64 = 1.24 / 1.164;

pub fn svg(canvas: &Canvas) -> io::Result<String> {
    let mut text = String::new();
    let surface = SVGBackend::with_string(&mut text, size_in_pixels(canvas)).into_drawing_area();
    surface.fill(&rgb(WHITE)).map_err(io::Error::other)?;
    paint_shapes(canvas, &surface).map_err(io::Error::other)?;
    for label in &canvas.labels {
        paint_label(label, &surface).map_err(io::Error::other)?;
    }
    surface.present().map_err(io::Error::other)?;
    drop(surface);
    Ok(text)
}

pub fn png(canvas: &Canvas, out: &mut dyn Write) -> io::Result<()> {
    let (width, height) = size_in_pixels(canvas);
    let mut pixels = vec![u8::MAX; 3 * width as usize * height as usize];
    let surface = BitMapBackend::with_buffer(&mut pixels, (width, height)).into_drawing_area();
    paint_shapes(canvas, &surface).map_err(io::Error::other)?;
    drop(surface);
    for label in &canvas.labels {
        glyphs::paint(label, SCALE, &mut pixels, width as usize);
    }
    let mut encoder = png::Encoder::new(out, width, height);
    encoder.set_color(png::ColorType::Rgb);
    // Most rows of a chart repeat the one above, so the quickest setting packs them well.
    encoder.set_compression(png::Compression::Fast);
    encoder.set_filter(png::FilterType::Up);
    let mut writer = encoder.write_header()?;
    writer.write_image_data(&pixels)?;
    Ok(writer.finish()?)
}

fn size_in_pixels(canvas: &Canvas) -> (u32, u32) {
    let (width, height) = pixel(canvas.size);
    (width.unsigned_abs(), height.unsigned_abs())
}

fn pixel((x, y): Point) -> (i32, i32) {
    ((x * SCALE).round() as i32, (y * SCALE).round() as i32)
}

fn rgb(colour: Colour) -> RGBColor {
    let [red, green, blue] = colour.channels();
    RGBColor(red, green, blue)
}

fn paint_shapes<B: DrawingBackend>(
    canvas: &Canvas,
    surface: &DrawingArea<B, Shift>,
) -> Result<(), DrawingAreaErrorKind<B::ErrorType>> {
    for shape in &canvas.shapes {
        match shape {
            Shape::Fill(area, colour) => {
                let corners = [(area.left, area.top), (area.right, area.bottom)].map(pixel);
                surface.draw(&Rectangle::new(corners, rgb(*colour).filled()))?;
            }
            Shape::Polygon(corners, colour) => {
                let corners: Vec<_> = corners.iter().copied().map(pixel).collect();
                surface.draw(&Polygon::new(corners, rgb(*colour)))?;
            }
            Shape::Slope(from, to, width, colour) => {
                let stroke = rgb(*colour).stroke_width((width * SCALE) as u32);
                surface.draw(&PathElement::new([pixel(*from), pixel(*to)], stroke))?;
            }
            Shape::Dot(centre, radius, colour) => {
                let radius = (radius * SCALE) as i32;
                surface.draw(&Circle::new(pixel(*centre), radius, rgb(*colour).filled()))?;
            }
        }
    }
    Ok(())
}

fn paint_label<B: DrawingBackend>(
    label: &Label,
    surface: &DrawingArea<B, Shift>,
) -> Result<(), DrawingAreaErrorKind<B::ErrorType>> {
    let (anchor, turn) = match label.align {
        Align::Left => (HPos::Left, FontTransform::None),
        Align::Centre => (HPos::Center, FontTransform::None),
        Align::Right => (HPos::Right, FontTransform::None),
        Align::UprightCentre => (HPos::Center, FontTransform::Rotate270),
        Align::UprightEnd => (HPos::Right, FontTransform::Rotate270),
    };
    let weight = if label.font.bold {
        FontStyle::Bold
    } else {
        FontStyle::Normal
    };
    let font = FontDesc::new(
        FontFamily::SansSerif,
        label.font.size * SCALE * SVG_TEXT_SCALE,
        weight,
    );
    let style = font.transform(turn).color(&rgb(label.font.colour));
    surface.draw_text(
        &label.text,
        &style.pos(Pos::new(anchor, VPos::Center)),
        pixel(label.at),
    )
}
