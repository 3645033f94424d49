//! CSV files in which users' text stays text.

use std::io::{self, Write};

use csv::ByteRecord;

use super::files::{Folder, WriteError};
use crate::time::Time;

/// A spreadsheet runs a cell that starts with one of these as a formula.
const FORMULA_STARTS: [char; 6] = ['=', '+', '-', '@', '\t', '\r'];

/// Writes rows, a cell at a time.
pub struct Rows<'a> {
    writer: csv::Writer<&'a mut dyn Write>,
    row: ByteRecord,
    cell: String,
}

impl Folder {
    /// Writes a header and the rows that `fill` adds.
    pub fn write_csv(
        &self,
        name: &str,
        header: impl IntoIterator<Item = impl AsRef<str>>,
        fill: impl FnOnce(&mut Rows) -> io::Result<()>,
    ) -> Result<(), WriteError> {
        self.write(name, |out| {
            let mut rows = Rows {
                writer: csv::Writer::from_writer(out),
                row: ByteRecord::new(),
                cell: String::new(),
            };
            for title in header {
                rows.text(title.as_ref());
            }
            rows.end_row()?;
            fill(&mut rows)?;
            rows.writer.flush()
        })
    }
}

impl Rows<'_> {
    fn cell(&mut self, text: &str) -> &mut Self {
        self.row.push_field(text.as_bytes());
        self
    }

    /// Adds text, behind an apostrophe if it could be taken for a formula.
    pub fn text(&mut self, text: &str) -> &mut Self {
        if text.starts_with(FORMULA_STARTS) {
            return self.cell(&format!("'{text}"));
        }
        self.cell(text)
    }

    /// Adds text, or an empty cell.
    pub fn optional_text(&mut self, text: Option<&str>) -> &mut Self {
        self.text(text.unwrap_or_default())
    }

    /// Adds a whole number.
    pub fn integer(&mut self, number: impl itoa::Integer) -> &mut Self {
        self.cell(itoa::Buffer::new().format(number))
    }

    /// Adds a number with all its digits, or an empty cell.
    pub fn number(&mut self, number: impl Into<Option<f64>>) -> &mut Self {
        match number.into() {
            None => self.cell(""),
            // Most are counts, which this writes several times faster.
            Some(number) if f64::from(number as u32) == number => self.integer(number as u32),
            Some(number) => self.cell(&number.to_string()),
        }
    }

    /// Adds a time in seconds, or an empty cell if it never came.
    pub fn time(&mut self, time: Time) -> &mut Self {
        if time == Time::NEVER {
            return self.cell("");
        }
        self.decimal(time.since_start().as_micros(), 1_000_000)
    }

    /// Adds `parts / parts_per_unit`, a power of ten, exactly. Floats would be three times slower.
    pub fn decimal(&mut self, parts: i64, parts_per_unit: u64) -> &mut Self {
        let size = parts.unsigned_abs();
        let (whole, fraction) = (size / parts_per_unit, size % parts_per_unit);
        let mut digits = itoa::Buffer::new();
        self.cell.clear();
        if parts < 0 {
            self.cell.push('-');
        }
        self.cell.push_str(digits.format(whole));
        if fraction != 0 {
            // The leading 1 keeps the fraction's leading zeros.
            let padded = digits.format(parts_per_unit + fraction);
            self.cell.push('.');
            self.cell.push_str(padded[1..].trim_end_matches('0'));
        }
        self.row.push_field(self.cell.as_bytes());
        self
    }

    /// Ends the row.
    pub fn end_row(&mut self) -> io::Result<()> {
        self.writer.write_byte_record(&self.row)?;
        self.row.clear();
        Ok(())
    }
}
