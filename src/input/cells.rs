//! The values in a CSV file's cells. What could mean two things is refused.

use csv::StringRecord;
use jiff::Timestamp;
use jiff::civil::DateTime;
use jiff::tz::TimeZone;

use crate::model::scenario::Column;
use crate::model::syntax::check_label_value;
use crate::model::{Quantity, Text};
use crate::time::{Span, Time};

const TIME_FIELDS: [&str; 3] = ["arrival", "lifetime", "end"];
/// What exports write where there is no value.
const BLANKS: [&str; 8] = ["", "-", "NA", "N/A", "NaN", "nan", "null", "NULL"];
/// More seconds than this are surely in some smaller unit.
const SECONDS_MAX: f64 = 1e11;

/// Where in each row a field is.
pub(super) struct Cell {
    pub field: Text,
    pub position: usize,
    column: Column,
    /// For a time: the seconds in its unit.
    unit_seconds: f64,
}

/// A time from a file.
#[derive(Clone, Copy)]
pub(super) struct Moment {
    /// A date counts from 1970.
    pub time: Time,
    pub is_date: bool,
}

fn date(text: &str) -> Option<Timestamp> {
    let zoneless = || {
        TimeZone::UTC
            .to_timestamp(text.trim_end_matches(" UTC").parse::<DateTime>().ok()?)
            .ok()
    };
    text.parse().ok().or_else(zoneless)
}

/// The number in a cell, unless it could be read two ways, as `1,500` can.
fn number(text: &str) -> Option<f64> {
    let Some((head, tail)) = text.split_once(',') else {
        return text.parse().ok();
    };
    let whole = tail.split('.').next()?;
    let is_grouped = (1..=3).contains(&head.len())
        && head != "0"
        && whole.split(',').all(|group| group.len() == 3);
    match (is_grouped, tail.contains([',', '.'])) {
        (true, true) => text.replace(',', "").parse().ok(),
        (false, false) => text.replace(',', ".").parse().ok(),
        _ => None,
    }
}

/// How a file has written its numbers so far. Where `0,5` is a half, `1.500` may be 1500.
#[derive(Default)]
pub(super) struct Notation {
    decimal_comma: Option<String>,
    grouping_point: Option<String>,
}

impl Notation {
    /// Refuses the row with which a file comes to have both.
    pub fn check(&mut self, cells: &[Cell], row: &StringRecord) -> Result<(), String> {
        for text in cells.iter().filter_map(|cell| row.get(cell.position)) {
            let text = text.trim();
            let Some(mark) = text.bytes().position(|byte| !byte.is_ascii_digit()) else {
                continue;
            };
            let has_group = (1..=3).contains(&mark) && text.len() == mark + 4;
            let example = match text.as_bytes()[mark] {
                b',' if text[mark + 1..].parse::<u64>().is_ok() => &mut self.decimal_comma,
                b'.' if has_group && !text.starts_with('0') => &mut self.grouping_point,
                _ => continue,
            };
            if example.is_some() || number(text).is_none() {
                continue;
            }
            *example = Some(text.to_owned());
            if let (Some(comma), Some(point)) = (&self.decimal_comma, &self.grouping_point) {
                return Err(format!(
                    "`{point}` could mean two things in a file that also has `{comma}`: write numbers with a decimal point and no thousands separator"
                ));
            }
        }
        Ok(())
    }
}

impl Cell {
    pub fn new(field: &str, column: &Column, position: usize) -> Result<Cell, String> {
        let mut unit_seconds = 1.0;
        if let Some(unit) = &column.unit {
            if TIME_FIELDS.contains(&field) {
                let million = format!("1000000{unit}")
                    .parse::<Span>()
                    .map(|span| span.as_seconds() / 1e6);
                let one = million.or_else(|_| format!("1{unit}").parse().map(Span::as_seconds));
                unit_seconds = one.map_err(|_| {
                    format!("`{unit}` is not a unit of time: choose from ns, us, ms, s, m, h, d")
                })?;
            } else if format!("1{unit}").parse::<Quantity>().is_err() {
                return Err(format!(
                    "`{unit}` is not a unit of {field}: choose from m, k, M, G, Ki, Mi, Gi, Ti"
                ));
            }
        }
        Ok(Cell {
            field: field.into(),
            position,
            column: column.clone(),
            unit_seconds,
        })
    }

    /// `None` if the cell is blank.
    pub fn text<'r>(&self, row: &'r StringRecord) -> Option<&'r str> {
        Some(row.get(self.position)?.trim()).filter(|text| !BLANKS.contains(text))
    }

    fn refusal(&self, text: &str, expected: &str) -> String {
        let is_local_number = text.contains(',')
            && text
                .chars()
                .all(|character| character.is_ascii_digit() || ",. ".contains(character));
        let hint = if is_local_number {
            "; a comma could mean two things here, so write numbers with a decimal point and no thousands separator"
        } else {
            ""
        };
        format!(
            "column `{}`: `{text}` is not {expected}{hint}",
            self.column.column
        )
    }

    pub fn label_value(&self, text: &str) -> Result<Text, String> {
        check_label_value(text).map_err(|why| format!("column `{}`: {why}", self.column.column))?;
        Ok(text.into())
    }

    /// A blank is 0. The column's unit applies to a bare number.
    pub fn quantity(&self, row: &StringRecord) -> Result<Quantity, String> {
        let text = self.text(row).unwrap_or("0");
        let unit = self.column.unit.as_deref().unwrap_or_default();
        let needs_rewriting = !unit.is_empty() || text.contains(',');
        let parsed = match needs_rewriting.then(|| number(text)).flatten() {
            Some(number) => format!("{number}{unit}").parse(),
            None => text.parse(),
        };
        parsed.map_err(|_| self.refusal(text, "a quantity, such as 500m, 2 or 512Mi"))
    }

    fn span_of(&self, text: &str) -> Result<Span, String> {
        let Some(number) = number(text) else {
            return text.parse().map_err(|_| {
                self.refusal(
                    text,
                    "a number of seconds or a duration, such as 90, 1.5 or 5m",
                )
            });
        };
        let seconds = number * self.unit_seconds;
        if (0.0..=SECONDS_MAX).contains(&seconds) {
            return Ok(Span::from_seconds(seconds));
        }
        Err(self.refusal(text, "a likely number of seconds; if it is in another unit, say so with {column: NAME, unit: ms}"))
    }

    pub fn span(&self, row: &StringRecord) -> Result<Option<Span>, String> {
        self.text(row).map(|text| self.span_of(text)).transpose()
    }

    pub fn moment(&self, row: &StringRecord) -> Result<Option<Moment>, String> {
        let Some(text) = self.text(row) else {
            return Ok(None);
        };
        let looks_like_date =
            text.matches(['-', '/', '.']).count() >= 2 && text.parse::<f64>().is_err();
        let span = if looks_like_date {
            let expected = "a date that can be read only one way: write 2025-01-31T09:30:00Z";
            Span::micros(
                date(text)
                    .ok_or_else(|| self.refusal(text, expected))?
                    .as_microsecond(),
            )
        } else {
            self.span_of(text)?
        };
        Ok(Some(Moment {
            time: Time::ZERO + span,
            is_date: looks_like_date,
        }))
    }
}
