//! From paths to text: files, folders, gzip and standard input.

use std::borrow::Cow;
use std::fmt;
use std::fs::{self, File};
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use flate2::read::MultiGzDecoder;
use rayon::prelude::*;

use super::error::{InputError, Problem};

/// Offsets into a file are 32 bits wide.
const FILE_BYTES_MAX: u64 = u32::MAX as u64;
/// An archive that holds more than this is measured before it is kept.
const UNMEASURED_BYTES_MAX: u64 = 64 << 20;
const GZIP_MAGIC: [u8; 2] = [0x1f, 0x8b];
const EXTENSIONS: [&str; 3] = [".yaml", ".yml", ".json"];
const STANDARD_INPUT: &str = "-";

/// The text of one file.
pub(super) struct Source {
    /// As the user would recognise it.
    pub name: String,
    /// What paths in it are relative to.
    pub folder: PathBuf,
    pub text: String,
    /// It was found in a folder, so it need not hold any object.
    pub is_incidental: bool,
}

impl fmt::Debug for Source {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(&self.name)
    }
}

fn too_large() -> io::Error {
    io::Error::other("it is too large: podsim's limit is 4 GiB in one file")
}

fn read_all(reader: impl Read, expected: u64) -> io::Result<Vec<u8>> {
    if expected > FILE_BYTES_MAX {
        return Err(too_large());
    }
    let mut bytes = Vec::new();
    bytes.try_reserve_exact(expected as usize)?;
    reader.take(FILE_BYTES_MAX + 1).read_to_end(&mut bytes)?;
    if bytes.len() as u64 > FILE_BYTES_MAX {
        Err(too_large())
    } else {
        Ok(bytes)
    }
}

fn unzip(archive: &[u8]) -> io::Result<Vec<u8>> {
    let mut decoder = MultiGzDecoder::new(archive);
    let start = read_all(decoder.by_ref().take(UNMEASURED_BYTES_MAX), 0)?;
    match io::copy(&mut decoder.take(FILE_BYTES_MAX), &mut io::sink())? {
        0 => Ok(start),
        rest => read_all(MultiGzDecoder::new(archive), UNMEASURED_BYTES_MAX + rest),
    }
}

fn read_bytes(path: &Path) -> io::Result<Vec<u8>> {
    let bytes = if path == Path::new(STANDARD_INPUT) {
        read_all(io::stdin().lock(), 0)?
    } else {
        let file = File::open(path)?;
        read_all(&file, file.metadata()?.len())?
    };
    if bytes.starts_with(&GZIP_MAGIC) {
        unzip(&bytes)
    } else {
        Ok(bytes)
    }
}

impl Source {
    pub fn of_text(name: &str, text: &str) -> Arc<Source> {
        Arc::new(Source {
            name: name.to_owned(),
            folder: PathBuf::new(),
            text: text.to_owned(),
            is_incidental: false,
        })
    }

    pub fn read(path: &Path, is_incidental: bool) -> Result<Arc<Source>, Problem> {
        let is_piped = path == Path::new(STANDARD_INPUT);
        let name = if is_piped {
            "stdin".into()
        } else {
            path.display().to_string()
        };
        let bytes =
            read_bytes(path).map_err(|why| Problem::new(format!("cannot read {name}: {why}")))?;
        let (decoded, _, is_malformed) = encoding_rs::UTF_8.decode(&bytes);
        let text = match decoded {
            // A dump can be gigabytes, so text that needed no change is not copied.
            Cow::Borrowed(text) if text.len() == bytes.len() => {
                String::from_utf8(bytes).unwrap_or_default()
            }
            changed => changed.into_owned(),
        };
        let folder = path.parent().unwrap_or(Path::new("")).to_owned();
        let source = Arc::new(Source {
            name,
            folder,
            text,
            is_incidental,
        });
        let start = &source.text[..source.text.floor_char_boundary(64)];
        if is_malformed || start.contains('\0') {
            let offset = source
                .text
                .find([char::REPLACEMENT_CHARACTER, '\0'])
                .unwrap_or(0);
            return Err(Problem::unparsed(
                &source,
                offset as u32,
                "this is not UTF-8 text: save the file with the encoding UTF-8",
            ));
        }
        if !is_incidental && source.text.trim_start().is_empty() {
            let name = &source.name;
            return Err(Problem::new(format!(
                "{name} is empty: did the command that writes it fail?"
            )));
        }
        Ok(source)
    }

    /// The number and text of the line that holds `offset`, and the offset within that.
    pub fn line_at(&self, offset: usize) -> (usize, &str, usize) {
        let offset = self
            .text
            .floor_char_boundary(offset.min(self.text.trim_end().len()));
        let before = &self.text[..offset];
        let start = before.rfind(['\n', '\r']).map_or(0, |newline| newline + 1);
        let line = self.text[start..]
            .split(['\n', '\r'])
            .next()
            .unwrap_or_default();
        let count = |ending: u8| before.bytes().filter(|byte| *byte == ending).count();
        (count(b'\n').max(count(b'\r')) + 1, line, offset - start)
    }

    pub fn is_template(&self) -> bool {
        ["{{ .", "{{- ", "{{.", "{{ include"]
            .iter()
            .any(|mark| self.text.contains(mark))
    }
}

fn has_known_extension(path: &Path) -> bool {
    let name = path.to_string_lossy().to_lowercase();
    let name = name.strip_suffix(".gz").unwrap_or(&name);
    EXTENSIONS.iter().any(|extension| name.ends_with(extension))
}

/// Adds the files under `folder` in the order of their names. Hidden ones and links to folders are left out.
fn search(folder: &Path, found: &mut Vec<PathBuf>) -> io::Result<()> {
    if folder.join("Chart.yaml").is_file() && folder.join("templates").is_dir() {
        let chart = folder.display();
        return Err(io::Error::other(format!(
            "{chart} is an unrendered Helm chart: pipe in `helm template {chart} | podsim run -`"
        )));
    }
    let mut entries = fs::read_dir(folder)?.collect::<io::Result<Vec<_>>>()?;
    entries.retain(|entry| !entry.file_name().to_string_lossy().starts_with('.'));
    entries.sort_by_key(fs::DirEntry::file_name);
    for entry in entries {
        let path = entry.path();
        if entry.file_type()?.is_dir() {
            search(&path, found)?;
        } else if has_known_extension(&path) && path.is_file() {
            found.push(path);
        }
    }
    Ok(())
}

/// Reads every file that `paths` name or hold, in order.
pub(super) fn read_paths(paths: &[PathBuf]) -> Result<Vec<Arc<Source>>, InputError> {
    let mut files = Vec::new();
    for path in paths {
        if !path.is_dir() {
            files.push((path.clone(), false));
            continue;
        }
        let mut found = Vec::new();
        let problem =
            |why: &dyn fmt::Display| Problem::new(format!("cannot read {}: {why}", path.display()));
        search(path, &mut found).map_err(|why| problem(&why))?;
        if found.is_empty() {
            return Err(problem(&"the folder has no .yaml, .yml or .json file").into());
        }
        files.extend(found.into_iter().map(|path| (path, true)));
    }
    let read = files
        .par_iter()
        .map(|(path, is_incidental)| Source::read(path, *is_incidental));
    let (sources, problems): (Vec<_>, Vec<_>) = read.partition_map(|result| match result {
        Ok(source) => rayon::iter::Either::Left(source),
        Err(problem) => rayon::iter::Either::Right(problem),
    });
    InputError::unless_empty(problems).map(|()| sources)
}
