//! Runs on disk: the journal of a sweep under way, finished shards, and their merging.

mod format;
mod journal;
mod merge;

use std::io::{self, Write};

pub use journal::Journal;
pub use merge::merge;

use super::design::Design;
use super::{Run, Shard, SweepReport, tally};

const FINISHED_EXTENSION: &str = "jsonl";
const JOURNAL_EXTENSION: &str = "partial";
const FILE_PREFIX: &str = "shard-";

fn file_name(shard: Shard, extension: &str) -> String {
    let (index, count) = (shard.index(), shard.count());
    format!("{FILE_PREFIX}{index}-of-{count}.{extension}")
}

/// All the runs of one shard of a sweep.
#[derive(Debug)]
pub struct Part {
    header: format::Header,
    /// In order of point and seed.
    runs: Vec<Run>,
}

impl Part {
    pub(super) fn new(design: Design, shard: Shard, runs: Vec<Run>) -> Part {
        let header = format::Header::new(design, shard);
        Part { header, runs }
    }

    /// The name under which `merge` looks for it. Shards can share a folder.
    pub fn file_name(&self) -> String {
        file_name(self.header.shard, FINISHED_EXTENSION)
    }

    /// Writes it as `merge` reads it.
    pub fn write(&self, out: &mut dyn Write) -> io::Result<()> {
        let mut writer = format::Writer::new(out);
        writer.header(&self.header)?;
        for run in &self.runs {
            writer.run(run)?;
        }
        writer.end(self.runs.len())
    }

    /// The statistics of these runs alone.
    pub fn into_report(self) -> SweepReport {
        tally::report(&self.header.sweep, self.runs)
    }
}
