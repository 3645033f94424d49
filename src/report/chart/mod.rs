//! Charts in one style. A chart is plain data; it is laid out once, as shapes, which plotters then
//! paints as SVG and as PNG.

mod axis;
mod bars;
mod boxes;
mod canvas;
mod glyphs;
mod heat;
mod lines;
mod paint;
pub mod style;

use rayon::prelude::*;

pub use axis::{Axis, Mark, MarkKind, Unit, extent};
pub use bars::{Bars, Group, Layer};
pub use boxes::{Boxes, Spread};
pub use heat::{Columns, HeatMap};
pub use lines::{Line, Lines, Rule, Stroke};

use super::files::{Folder, WriteError};
use canvas::{Align, Area, Canvas};
pub use style::Colour;
use style::Font;

const WIDTH: f64 = 960.0;
const MARGIN: f64 = 24.0;
/// Where every plot starts, so that the time axes of panels line up.
const PLOT_LEFT: f64 = 92.0;
const PLOT_RIGHT: f64 = WIDTH - 36.0;
const LINE_HEIGHT: f64 = 20.0;

/// One picture.
#[derive(Clone, Debug)]
pub struct Chart {
    /// The name of its files, without extension.
    pub name: String,
    /// The finding.
    pub title: String,
    /// What is drawn.
    pub subtitle: String,
    /// From top to bottom.
    pub panels: Vec<Panel>,
}

/// One plot of a chart.
#[derive(Clone, Debug)]
pub struct Panel {
    /// Empty if the chart's title says it all.
    pub heading: String,
    /// What is drawn.
    pub plot: Plot,
}

/// The kinds of plot.
#[derive(Clone, Debug)]
pub enum Plot {
    /// Values against time or another number.
    Lines(Lines),
    /// Stacked bars.
    Bars(Bars),
    /// Distributions side by side.
    Boxes(Boxes),
    /// A grid of shaded cells.
    Heat(HeatMap),
}

impl Plot {
    /// This plot under a heading.
    pub fn headed(self, heading: impl Into<String>) -> Panel {
        Panel {
            heading: heading.into(),
            plot: self,
        }
    }

    /// This plot without a heading.
    pub fn alone(self) -> Vec<Panel> {
        vec![self.headed("")]
    }

    fn legend(&self) -> Vec<Key> {
        match self {
            Plot::Lines(lines) => lines.legend(),
            Plot::Bars(bars) => bars.legend(),
            Plot::Boxes(_) => Vec::new(),
            Plot::Heat(heat) => heat.legend(),
        }
    }

    /// Draws the plot in about `area`, its labels below, and returns where those end.
    fn draw(&self, canvas: &mut Canvas, area: Area) -> f64 {
        match self {
            Plot::Lines(lines) => lines.draw(canvas, area),
            Plot::Bars(bars) => bars.draw(canvas, area),
            Plot::Boxes(boxes) => boxes.draw(canvas, area),
            Plot::Heat(heat) => heat.draw(canvas, area),
        }
    }
}

/// An entry of a legend.
#[derive(Clone, PartialEq)]
struct Key {
    label: String,
    colour: Colour,
    symbol: Symbol,
}

#[derive(Clone, Copy, PartialEq)]
enum Symbol {
    Square,
    Line,
    Dashes,
    Flag,
}

impl Chart {
    fn lay_out(&self) -> Canvas {
        let mut canvas = Canvas::default();
        let mut top = paragraph(&mut canvas, &self.title, Font::TITLE, MARGIN - 4.0);
        top = paragraph(&mut canvas, &self.subtitle, Font::NOTE, top) + 6.0;
        let plot_height = match self.panels.len() {
            1 => 320.0,
            2 => 180.0,
            _ => 110.0,
        };
        let mut shown = Vec::new();
        for panel in &self.panels {
            top = paragraph(&mut canvas, &panel.heading, Font::HEADING, top);
            let keys = panel.plot.legend();
            if keys != shown {
                top = draw_legend(&mut canvas, &keys, top);
                shown = keys;
            }
            top += 18.0;
            let area = Area::new(PLOT_LEFT..PLOT_RIGHT, top..top + plot_height);
            top = panel.plot.draw(&mut canvas, area) + 6.0;
        }
        canvas.size = (WIDTH, top + 8.0);
        canvas
    }
}

/// Draws text on two lines at most, and returns where it ends.
fn paragraph(canvas: &mut Canvas, text: &str, font: Font, mut top: f64) -> f64 {
    let height = font.size + 6.0;
    for line in font.wrapped(text, WIDTH - 2.0 * MARGIN) {
        canvas.text(&line, (MARGIN, top + height / 2.0), font, Align::Left);
        top += height;
    }
    top
}

fn draw_legend(canvas: &mut Canvas, keys: &[Key], mut top: f64) -> f64 {
    const SYMBOL_WIDTH: f64 = 22.0;
    let mut left = PLOT_LEFT;
    for key in keys {
        let label = Font::LABEL.fitted(&key.label, 280.0);
        let width = SYMBOL_WIDTH + Font::LABEL.width(&label);
        if left + width > PLOT_RIGHT {
            (left, top) = (PLOT_LEFT, top + LINE_HEIGHT);
        }
        let middle = top + LINE_HEIGHT / 2.0;
        let ends = ((left, middle), (left + 17.0, middle));
        match key.symbol {
            Symbol::Square => {
                let square = Area::new(left + 5.0..left + 17.0, middle - 6.0..middle + 6.0);
                canvas.fill(square, key.colour);
            }
            Symbol::Line => canvas.line(ends.0, ends.1, 2.0, key.colour),
            Symbol::Dashes => canvas.dashes(ends.0, ends.1, key.colour),
            Symbol::Flag => canvas.flag((left + 11.0, middle + 4.0), key.colour),
        }
        let start = (left + SYMBOL_WIDTH, middle);
        canvas.text(&label, start, Font::LABEL, Align::Left);
        left += width + 16.0;
    }
    if keys.is_empty() {
        top
    } else {
        top + LINE_HEIGHT
    }
}

/// A chart as it goes into a report.
#[derive(Clone, Debug)]
pub struct Picture {
    /// The chart's name.
    pub name: String,
    /// The chart's title.
    pub title: String,
    /// An SVG document.
    pub svg: String,
}

impl Folder {
    /// Writes `charts/NAME.svg` and `charts/NAME.png` for each chart, on all threads.
    pub fn write_charts(&self, charts: &[Chart]) -> Result<Vec<Picture>, WriteError> {
        let folder = Folder::create(self.path().join("charts"))?;
        let write = |chart: &Chart| {
            let canvas = chart.lay_out();
            let mut svg = String::new();
            folder.write(&format!("{}.svg", chart.name), |out| {
                svg = paint::svg(&canvas)?;
                out.write_all(svg.as_bytes())
            })?;
            let png_name = format!("{}.png", chart.name);
            folder.write(&png_name, |out| paint::png(&canvas, out))?;
            let (name, title) = (chart.name.clone(), chart.title.clone());
            Ok(Picture { name, title, svg })
        };
        charts.par_iter().map(write).collect()
    }
}
