//! The file to which each run is added as it ends, so that an interrupted sweep can go on.

use std::fs::{self, File, TryLockError};
use std::io::{self, BufReader, Seek, SeekFrom};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};

use super::format::{Encoded, Flaw, Header, Reader, Writer};
use super::{JOURNAL_EXTENSION, file_name};
use crate::study::design::Design;
use crate::study::figure::Layouts;
use crate::study::{Run, Shard, StudyError};

/// The finished runs of a sweep that is under way. Only one process at a time can hold it.
#[derive(Debug)]
pub struct Journal {
    path: PathBuf,
    writer: Mutex<Writer<File>>,
    found: Found,
}

/// What was in the file.
#[derive(Debug, Default)]
struct Found {
    /// In order of point and seed.
    runs: Vec<Run>,
    bytes_kept: u64,
    dropped_because: Option<&'static str>,
}

impl Journal {
    pub(in crate::study) fn open(
        folder: &Path,
        design: &Design,
        shard: Shard,
    ) -> Result<Journal, StudyError> {
        let path = folder.join(file_name(shard, JOURNAL_EXTENSION));
        let mut options = File::options();
        options.read(true).write(true).create(true).truncate(false);
        let file = options.open(&path).map_err(StudyError::file(&path))?;
        // Any other error is a file system without locks, on which a lone sweep works well.
        if let Err(TryLockError::WouldBlock) = file.try_lock() {
            let path = path.display();
            return Err(
                format!("another sweep is writing {path}: give this one its own --out").into(),
            );
        }
        let header = Header::new(design.clone(), shard);
        let (writer, found) = resume(file, &header).map_err(StudyError::file(&path))?;
        Ok(Journal {
            path,
            writer: Mutex::new(writer),
            found,
        })
    }

    /// How many runs it held when it was opened.
    pub fn resumed(&self) -> u64 {
        self.found.runs.len() as u64
    }

    /// Why the runs that it held are of no use to this sweep, such as "other input".
    pub fn dropped_because(&self) -> Option<&'static str> {
        self.found.dropped_because
    }

    /// Deletes the file, once the results are safe elsewhere.
    pub fn remove(self) -> Result<(), StudyError> {
        fs::remove_file(&self.path).map_err(StudyError::file(&self.path))
    }

    pub(in crate::study) fn take_runs(&mut self) -> Vec<Run> {
        std::mem::take(&mut self.found.runs)
    }

    /// Unbuffered, so that a process that is killed loses nothing.
    pub(in crate::study) fn append(&self, run: &Run) -> Result<(), StudyError> {
        let written = Encoded::new(run).and_then(|encoded| {
            let mut writer = self.writer.lock().unwrap_or_else(PoisonError::into_inner);
            writer.encoded(&encoded)
        });
        written.map_err(StudyError::file(&self.path))
    }
}

/// Keeps the good part of the file if it is of this sweep, and starts it afresh if not.
fn resume(mut file: File, header: &Header) -> io::Result<(Writer<File>, Found)> {
    let found = read(&file, header)?;
    file.set_len(found.bytes_kept)?;
    file.seek(SeekFrom::End(0))?;
    let mut writer = Writer::new(file);
    if found.bytes_kept == 0 {
        writer.header(header)?;
    }
    Ok((writer, found))
}

fn read(file: &File, wanted: &Header) -> io::Result<Found> {
    let mut reader = Reader::new(BufReader::new(file));
    let mut found = Found::default();
    found.dropped_because = match reader.header() {
        Ok(header) => wanted.sweep.other_input(&header.sweep),
        Err(Flaw::Unreadable(cause)) => return Err(cause),
        Err(Flaw::CutOff(_)) => return Ok(found),
        Err(_) => Some("another format"),
    };
    if found.dropped_because.is_some() {
        return Ok(found);
    }
    // A journal never has an end. What follows its last good line is simply run again.
    if let Err(Flaw::Unreadable(cause)) = reader.runs(&mut Layouts::default(), &mut found.runs) {
        return Err(cause);
    }
    found.bytes_kept = reader.good_bytes;
    found.runs.retain(|run| {
        let position = wanted.sweep.position(run.row.point, run.seed());
        position.is_some_and(|position| wanted.shard.holds(position))
    });
    found.runs.sort_by_key(Run::key);
    found.runs.dedup_by_key(|run| run.key());
    Ok(found)
}
