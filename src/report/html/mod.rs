//! `report.html`: one file that needs no network. The template escapes all text.

use askama::Template;

use super::chart::{Picture, Unit};
use super::files::{Folder, WriteError};
use super::{Tone, words};

/// A browser is slow to lay out and sort more rows than this.
const ROWS_MAX: usize = 1000;
/// Small enough to attach to a message or a review.
const BYTES_MAX: usize = 9_500_000;
const MAP_BYTES_MIN: usize = 500_000;

/// A report: the verdict, then its sections, then the command that makes it again.
#[derive(Template)]
#[template(path = "page.html")]
pub struct Page {
    /// The command and what it studied, such as `run black-friday`.
    pub title: String,
    /// Whether the news is good.
    pub tone: Tone,
    /// The answer, in a sentence.
    pub verdict: String,
    /// A few figures under the verdict, each with what it is.
    pub figures: Vec<(String, &'static str)>,
    /// Those with nothing in them are left out.
    pub sections: Vec<Section>,
    /// The command that reproduces the report.
    pub command: String,
}

impl Page {
    /// Gives its map the data that `make` fits into the bytes which the rest of the page leaves.
    pub fn fill_map(&mut self, make: impl Fn(usize) -> String) {
        let used = self.render().map_or(0, |html| html.len());
        for section in &mut self.sections {
            if let Content::Map(data) = &mut section.content {
                *data = make(BYTES_MAX.saturating_sub(used).max(MAP_BYTES_MIN));
            }
        }
    }
}

/// A heading and what comes under it.
pub struct Section {
    /// The heading.
    pub heading: &'static str,
    /// What comes under it.
    pub content: Content,
}

/// What a section may hold.
pub enum Content {
    /// Sentences.
    List(Vec<String>),
    /// A table that sorts by any column.
    Table(Table),
    /// Charts.
    Pictures(Vec<Picture>),
    /// Commands, each with what it printed.
    Transcript(Vec<(String, String)>),
    /// The cluster map's data, as JSON without any `<`.
    Map(String),
}

impl Content {
    /// This under a heading.
    pub fn headed(self, heading: &'static str) -> Section {
        Section {
            heading,
            content: self,
        }
    }

    /// A list of sentences.
    pub fn list(items: impl IntoIterator<Item = impl ToString>) -> Content {
        Content::List(items.into_iter().map(|item| item.to_string()).collect())
    }

    /// A table of the first rows, which says how many it leaves out.
    pub fn table(
        header: impl IntoIterator<Item = impl ToString>,
        rows: impl IntoIterator<Item = Vec<Cell>>,
    ) -> Content {
        let mut rows = rows.into_iter();
        Content::Table(Table {
            header: header.into_iter().map(|title| title.to_string()).collect(),
            rows: rows.by_ref().take(ROWS_MAX).collect(),
            left_out: rows.count(),
        })
    }

    fn is_empty(&self) -> bool {
        match self {
            Content::List(items) => items.is_empty(),
            Content::Table(table) => table.rows.is_empty(),
            Content::Pictures(pictures) => pictures.is_empty(),
            Content::Transcript(entries) => entries.is_empty(),
            Content::Map(_) => false,
        }
    }
}

/// Rows under a header.
pub struct Table {
    header: Vec<String>,
    rows: Vec<Vec<Cell>>,
    left_out: usize,
}

impl Table {
    fn is_numeric(&self, column: usize) -> bool {
        self.rows.iter().any(|row| row[column].order.is_some())
    }
}

/// One cell of a table.
pub struct Cell {
    text: String,
    /// What it sorts by, if not its text.
    order: Option<f64>,
    class: &'static str,
}

impl Cell {
    /// Words.
    pub fn text(text: impl ToString) -> Cell {
        Cell {
            text: text.to_string(),
            order: None,
            class: "",
        }
    }

    /// A name, which is not broken across lines.
    pub fn name(text: impl ToString) -> Cell {
        Cell {
            class: "name",
            ..Cell::text(text)
        }
    }

    /// A command.
    pub fn code(text: impl ToString) -> Cell {
        Cell {
            class: "code",
            ..Cell::text(text)
        }
    }

    /// Words that are good or bad news.
    pub fn verdict(is_good: bool, text: impl ToString) -> Cell {
        Cell {
            class: if is_good { "good" } else { "bad" },
            ..Cell::text(text)
        }
    }

    /// A number, or a dash if it is unknown.
    pub fn number(value: impl Into<Option<f64>>, unit: Unit) -> Cell {
        let order = value.into();
        Cell {
            text: order.map_or_else(|| "–".to_owned(), |value| unit.format(value)),
            order,
            class: "number",
        }
    }

    /// A number with the interval around it.
    pub fn interval(value: f64, interval: [f64; 2], unit: Unit) -> Cell {
        let [low, high] = interval.map(|end| unit.format(end));
        let mut cell = Cell::number(value, unit);
        if low != high {
            cell.text = format!("{} ({low} to {high})", cell.text);
        }
        cell
    }
}

impl Folder {
    /// Writes `report.html`.
    pub fn write_page(&self, page: &Page) -> Result<(), WriteError> {
        self.write("report.html", |out| page.write_into(out))
    }
}
