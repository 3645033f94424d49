//! The stored form of a shard: lines of JSON, so that a file that was cut off is good up to there.
//!
//! A header comes first. A `layout` line names the values of the `run` lines after it. A finished
//! shard closes with an `end` line; a journal has none. Every later podsim must read version 1.

use std::io::{self, BufRead, Write};
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::study::design::Design;
use crate::study::figure::{Layout, Layouts};
use crate::study::run::Row;
use crate::study::{Run, Shard};

const FORMAT: &str = "podsim/shard";
const VERSION: u32 = 1;

/// What every version starts with.
#[derive(Debug, Serialize, Deserialize)]
struct Stamp {
    format: String,
    version: u32,
}

#[derive(Debug, Serialize, Deserialize)]
pub(super) struct Header {
    #[serde(flatten)]
    stamp: Stamp,
    pub shard: Shard,
    pub sweep: Design,
}

impl Header {
    pub fn new(sweep: Design, shard: Shard) -> Header {
        let stamp = Stamp {
            format: FORMAT.to_owned(),
            version: VERSION,
        };
        Header {
            stamp,
            shard,
            sweep,
        }
    }
}

/// Generic, so that it can borrow for writing and own after reading.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
enum Line<L, R> {
    Layout(L),
    Run(R),
    End { runs: usize },
}

type Borrowed<'a> = Line<&'a Layout, &'a Row>;

fn encode(value: &impl Serialize) -> io::Result<Vec<u8>> {
    let mut line = serde_json::to_vec(value)?;
    line.push(b'\n');
    Ok(line)
}

/// A run with its line, which threads can make side by side before they take turns to write.
pub(super) struct Encoded<'a> {
    layout: &'a Arc<Layout>,
    line: Vec<u8>,
}

impl Encoded<'_> {
    pub fn new(run: &Run) -> io::Result<Encoded<'_>> {
        Ok(Encoded {
            layout: &run.layout,
            line: encode(&Borrowed::Run(&run.row))?,
        })
    }
}

/// Writes each line with one call.
#[derive(Debug)]
pub(super) struct Writer<W> {
    out: W,
    layout: Option<Arc<Layout>>,
}

impl<W: Write> Writer<W> {
    pub fn new(out: W) -> Writer<W> {
        Writer { out, layout: None }
    }

    pub fn header(&mut self, header: &Header) -> io::Result<()> {
        self.out.write_all(&encode(header)?)
    }

    pub fn run(&mut self, run: &Run) -> io::Result<()> {
        self.encoded(&Encoded::new(run)?)
    }

    pub fn encoded(&mut self, run: &Encoded) -> io::Result<()> {
        if self.layout.as_ref() != Some(run.layout) {
            self.out
                .write_all(&encode(&Borrowed::Layout(run.layout))?)?;
            self.layout = Some(run.layout.clone());
        }
        self.out.write_all(&run.line)
    }

    pub fn end(&mut self, runs: usize) -> io::Result<()> {
        self.out.write_all(&encode(&Borrowed::End { runs })?)
    }
}

/// Why a file is not a finished shard. Each continues a sentence that starts with the file's name.
#[derive(Debug, thiserror::Error)]
pub(super) enum Flaw {
    #[error("is not a shard written by `podsim sweep --shard`")]
    NotAShard,
    #[error("has format version {0}, and this podsim reads {VERSION}: use a newer podsim")]
    OtherVersion(u32),
    #[error("is cut off after line {0}: copy it again, or run that shard again")]
    CutOff(usize),
    #[error("is damaged at line {0}: copy it again, or run that shard again")]
    Damaged(usize),
    #[error("does not hold the runs of its shard: run that shard again")]
    OtherRuns,
    #[error("cannot be read: {0}")]
    Unreadable(#[from] io::Error),
}

/// Reads a file as far as it is good.
pub(super) struct Reader<R> {
    source: R,
    line: Vec<u8>,
    lines_read: usize,
    /// The length of the lines that were understood.
    pub good_bytes: u64,
}

impl<R: BufRead> Reader<R> {
    pub fn new(source: R) -> Reader<R> {
        Reader {
            source,
            line: Vec::new(),
            lines_read: 0,
            good_bytes: 0,
        }
    }

    fn next_line(&mut self) -> Result<(), Flaw> {
        self.line.clear();
        self.source.read_until(b'\n', &mut self.line)?;
        if !self.line.ends_with(b"\n") {
            return Err(Flaw::CutOff(self.lines_read));
        }
        self.lines_read += 1;
        Ok(())
    }

    pub fn header(&mut self) -> Result<Header, Flaw> {
        self.next_line()?;
        let stamp = serde_json::from_slice::<Stamp>(&self.line).ok();
        match stamp.filter(|stamp| stamp.format == FORMAT) {
            None => return Err(Flaw::NotAShard),
            Some(Stamp { version, .. }) if version != VERSION => {
                return Err(Flaw::OtherVersion(version));
            }
            Some(_) => self.good_bytes += self.line.len() as u64,
        }
        let header = serde_json::from_slice::<Header>(&self.line).ok();
        header
            .filter(|header| header.sweep.is_sound())
            .ok_or(Flaw::Damaged(1))
    }

    /// Adds to `runs` until the `end` line. After an error, it holds those that came before.
    pub fn runs(&mut self, layouts: &mut Layouts, runs: &mut Vec<Run>) -> Result<(), Flaw> {
        let mut layout: Option<Arc<Layout>> = None;
        loop {
            self.next_line()?;
            let damaged = Flaw::Damaged(self.lines_read);
            match serde_json::from_slice::<Line<Layout, Row>>(&self.line) {
                Ok(Line::Layout(new)) => layout = Some(layouts.share(new)),
                Ok(Line::Run(row)) => {
                    let fits = |layout: &Arc<Layout>| layout.len() == row.values.iter().count();
                    let layout = layout.clone().filter(fits).ok_or(damaged)?;
                    runs.push(Run { layout, row });
                }
                Ok(Line::End { runs: count }) if count == runs.len() => break,
                _ => return Err(damaged),
            }
            self.good_bytes += self.line.len() as u64;
        }
        match self.source.fill_buf()?.trim_ascii() {
            [] => Ok(()),
            _ => Err(Flaw::Damaged(self.lines_read + 1)),
        }
    }
}
