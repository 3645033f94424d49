//! CSV files as people and spreadsheets save them: any common separator, any case in the header,
//! and titles above it or blank rows below.

use std::sync::Arc;

use csv::{ReaderBuilder, StringRecord, Trim};

use super::error::Problem;
use super::source::Source;
use crate::model::spelling;

const SEPARATORS: [u8; 4] = [b',', b';', b'\t', b'|'];
/// How far down the header is looked for.
const TITLE_ROWS_MAX: usize = 30;
const PROBLEMS_MAX: usize = 20;

/// The form in which headers are compared: `Creation Time` is `creation_time`.
fn plain(name: &str) -> String {
    let kept = name
        .chars()
        .filter(|character| !character.is_whitespace() && !"_-#".contains(*character));
    kept.flat_map(char::to_lowercase).collect()
}

/// Whether a row's first cell is what a spreadsheet puts before its sums.
fn is_total(cell: &str) -> bool {
    let word = cell.trim().trim_end_matches(':');
    let labels = ["total", "totals", "subtotal", "grand total"];
    labels.iter().any(|label| label.eq_ignore_ascii_case(word))
}

fn records(source: &Source, separator: u8) -> csv::Reader<&[u8]> {
    let mut builder = ReaderBuilder::new();
    builder
        .has_headers(false)
        .flexible(true)
        .trim(Trim::None)
        .delimiter(separator);
    builder.from_reader(source.text.as_bytes())
}

pub(super) struct Table<'a> {
    source: &'a Arc<Source>,
    separator: u8,
    header: StringRecord,
    /// How many records come before the first row.
    heading_length: usize,
}

impl<'a> Table<'a> {
    /// The header is the row that, with some separator, names the most of the `wanted` columns.
    pub fn open(source: &'a Arc<Source>, wanted: &[&str]) -> Table<'a> {
        let wanted: Vec<String> = wanted.iter().map(|name| plain(name)).collect();
        let mut best = (0, 0);
        let mut table = Table {
            source,
            separator: b',',
            header: StringRecord::new(),
            heading_length: 0,
        };
        for separator in SEPARATORS {
            for (index, header) in records(source, separator)
                .into_records()
                .flatten()
                .take(TITLE_ROWS_MAX)
                .enumerate()
            {
                let named = wanted
                    .iter()
                    .filter(|name| header.iter().any(|cell| plain(cell) == **name))
                    .count();
                let score = (named, if named == 0 { header.len() } else { 0 });
                if score > best {
                    (best, table) = (
                        score,
                        Table {
                            source,
                            separator,
                            header,
                            heading_length: index + 1,
                        },
                    );
                }
            }
        }
        table
    }

    fn offset_of(&self, record: &StringRecord) -> u32 {
        let start = record.position().map_or(0, csv::Position::byte) as usize;
        let rest = self.source.text.get(start..).unwrap_or_default();
        (start + rest.len() - rest.trim_start_matches(['\r', '\n']).len()) as u32
    }

    pub fn header_problem(&self, message: String) -> Problem {
        Problem::at(self.source, self.offset_of(&self.header), message)
    }

    pub fn column_names(&self) -> impl Iterator<Item = &str> {
        self.header.iter().map(str::trim)
    }

    /// The position of a column, if there is one of that name.
    pub fn find(&self, name: &str) -> Result<Option<usize>, Problem> {
        let mut found = self
            .header
            .iter()
            .enumerate()
            .filter(|(_, cell)| plain(cell) == plain(name));
        match (found.next(), found.next()) {
            (Some(_), Some(_)) => {
                Err(self.header_problem(format!("two columns are called `{name}`")))
            }
            (first, _) => Ok(first.map(|(position, _)| position)),
        }
    }

    pub fn require(&self, name: &str) -> Result<usize, Problem> {
        self.find(name)?.ok_or_else(|| {
            let advice = spelling::advice(name, &self.column_names().collect::<Vec<_>>());
            self.header_problem(format!(
                "there is no column `{name}`; say which to read under `columns`: {advice}"
            ))
        })
    }

    /// Calls `read` with each row, and gathers what it refuses.
    pub fn each_row(
        &self,
        mut read: impl FnMut(&StringRecord) -> Result<(), String>,
    ) -> Result<(), Vec<Problem>> {
        let filled = |record: &StringRecord| {
            record.len()
                - record
                    .iter()
                    .rev()
                    .take_while(|cell| cell.trim().is_empty())
                    .count()
        };
        let width = filled(&self.header);
        let (mut reader, mut row) = (records(self.source, self.separator), StringRecord::new());
        let (mut problems, mut count, mut has_rows) = (Vec::new(), 0, false);
        while problems.len() < PROBLEMS_MAX && reader.read_record(&mut row).unwrap_or(false) {
            count += 1;
            if count <= self.heading_length
                || filled(&row) == 0
                || row == self.header
                || row[0].starts_with('#')
            {
                continue;
            }
            let outcome = if row.len() < width || filled(&row) > self.header.len() {
                Err(format!(
                    "this row has {} fields, and the header {width}",
                    row.len()
                ))
            } else if is_total(&row[0]) {
                Err("this looks like a row of totals: delete it, or start it with #".to_owned())
            } else {
                read(&row)
            };
            has_rows = true;
            problems.extend(
                outcome
                    .err()
                    .map(|why| Problem::at(self.source, self.offset_of(&row), why)),
            );
        }
        if !has_rows {
            problems.push(self.header_problem("there are no rows below this header".into()));
        }
        if problems.is_empty() {
            Ok(())
        } else {
            Err(problems)
        }
    }
}
