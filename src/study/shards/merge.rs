//! Joins the shards of a sweep, and refuses any set of them that is not exactly one sweep.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::BufReader;
use std::path::{Path, PathBuf};

use super::format::{Flaw, Header, Reader};
use super::{FILE_PREFIX, FINISHED_EXTENSION, JOURNAL_EXTENSION, Part};
use crate::study::figure::Layouts;
use crate::study::{Run, StudyError, SweepReport, tally};

/// How far below a given folder shards may lie. A CI system puts each in a folder of its own.
const DEPTH_MAX: usize = 2;
const MISSING_NAMED_MAX: usize = 20;

/// The report of the sweep whose shards are the files at `paths`, or lie in those folders. It is
/// the report that one machine would have made.
pub fn merge(paths: &[impl AsRef<Path>]) -> Result<SweepReport, StudyError> {
    let mut layouts = Layouts::default();
    let mut parts = Vec::new();
    for path in paths {
        for file in shard_files(path.as_ref())? {
            let part = read(&file, &mut layouts);
            let part = part.map_err(|flaw| format!("{} {flaw}", file.display()))?;
            parts.push((file, part));
        }
    }
    check_one_sweep(&parts)?;
    check_each_once(&parts)?;
    parts.sort_by_key(|(_, part)| part.header.shard.index());
    let design = parts[0].1.header.sweep.clone();
    let mut runs: Vec<_> = parts.into_iter().flat_map(|(_, part)| part.runs).collect();
    runs.sort_by_key(Run::key);
    Ok(tally::report(&design, runs))
}

fn shard_files(path: &Path) -> Result<Vec<PathBuf>, StudyError> {
    if !fs::metadata(path).map_err(StudyError::file(path))?.is_dir() {
        return Ok(vec![path.to_owned()]);
    }
    let mut files = Vec::new();
    find(path, DEPTH_MAX, &mut files)?;
    files.sort();
    let has =
        |file: &PathBuf, extension: &str| file.extension().is_some_and(|own| own == extension);
    let is_unfinished = |file: &&PathBuf| {
        has(file, JOURNAL_EXTENSION) && !file.with_extension(FINISHED_EXTENSION).exists()
    };
    if let Some(journal) = files.iter().find(is_unfinished) {
        let journal = journal.display();
        let advice = "wait for it, or run its command again and it goes on where it stopped";
        return Err(format!("{journal} is a shard that has not finished: {advice}").into());
    }
    files.retain(|file| has(file, FINISHED_EXTENSION));
    if files.is_empty() {
        let (path, advice) = (
            path.display(),
            "`podsim sweep --shard I/N --out DIR` writes one",
        );
        return Err(format!("{path} holds no shard: {advice}").into());
    }
    Ok(files)
}

fn find(folder: &Path, depth: usize, files: &mut Vec<PathBuf>) -> Result<(), StudyError> {
    for entry in fs::read_dir(folder).map_err(StudyError::file(folder))? {
        let entry = entry.map_err(StudyError::file(folder))?;
        let (path, name) = (entry.path(), entry.file_name());
        if !path.is_dir() {
            files.extend(
                name.to_string_lossy()
                    .starts_with(FILE_PREFIX)
                    .then_some(path),
            );
        } else if depth > 0 && name != "lost+found" {
            // That one is at the root of many volumes, and only root may read it.
            find(&path, depth - 1, files)?;
        }
    }
    Ok(())
}

fn read(file: &Path, layouts: &mut Layouts) -> Result<Part, Flaw> {
    let mut reader = Reader::new(BufReader::new(File::open(file)?));
    let (header, mut runs) = (reader.header()?, Vec::new());
    reader.runs(layouts, &mut runs)?;
    let positions = header.shard.positions(header.sweep.runs());
    let wanted = positions.map(|position| header.sweep.run_at(position));
    if !wanted.eq(runs.iter().map(Run::key)) {
        return Err(Flaw::OtherRuns);
    }
    Ok(Part { header, runs })
}

/// Why two shards are not of one sweep, if they are not.
fn difference(one: &Header, other: &Header) -> Option<&'static str> {
    let (a, b) = (&one.sweep, &other.sweep);
    let others = [
        (a.seeds != b.seeds, "another number of --seeds"),
        (
            a.required_pass_rate != b.required_pass_rate,
            "another --pass-rate",
        ),
        (
            one.shard.count() != other.shard.count(),
            "another number of shards",
        ),
    ];
    let other = others.into_iter().find(|(differs, _)| *differs);
    a.other_input(b).or(other.map(|(_, why)| why))
}

fn check_one_sweep(parts: &[(PathBuf, Part)]) -> Result<(), String> {
    let ((first_file, first), others) = parts.split_first().ok_or("there is no shard to merge")?;
    for (file, part) in others {
        if let Some(why) = difference(&first.header, &part.header) {
            return Err(format!(
                "{} and {} are shards of different sweeps: one was run with {why}",
                file.display(),
                first_file.display()
            ));
        }
    }
    Ok(())
}

fn check_each_once(parts: &[(PathBuf, Part)]) -> Result<(), String> {
    let mut files = BTreeMap::new();
    for (file, part) in parts {
        let shard = part.header.shard;
        if let Some(earlier) = files.insert(shard.index(), file) {
            let (earlier, file) = (earlier.display(), file.display());
            return Err(format!(
                "shard {shard} is repeated: it is given twice, as {earlier} and {file}"
            ));
        }
    }
    let count = parts[0].1.header.shard.count();
    let missing = (0..count).filter(|index| !files.contains_key(index));
    let named = missing.take(MISSING_NAMED_MAX);
    let named: Vec<_> = named.map(|index| format!("{index}/{count}")).collect();
    let advice = "run the sweep with that --shard, and give its folder too";
    match (&named[..], count as usize - files.len() - named.len()) {
        ([], _) => Ok(()),
        ([one], _) => Err(format!("shard {one} is missing: {advice}")),
        (_, 0) => Err(format!("shards {} are missing: {advice}", named.join(", "))),
        (_, more) => Err(format!(
            "shards {} and {more} more are missing: {advice}",
            named.join(", ")
        )),
    }
}
