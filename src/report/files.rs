//! Output folders, in which a file appears whole or not at all.

use std::fs::{self, File};
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

use serde::Serialize;

use super::words;

const BUFFER_BYTES: usize = 1 << 17;

/// A file or folder that could not be written.
#[derive(Debug, thiserror::Error)]
#[error("cannot write {}: {cause}; choose another folder with --out", path.display())]
pub struct WriteError {
    path: PathBuf,
    cause: io::Error,
}

/// A folder that exists.
#[derive(Clone, Debug)]
pub struct Folder(PathBuf);

impl Folder {
    /// Makes the folder and its parents, unless they are there.
    pub fn create(path: impl Into<PathBuf>) -> Result<Folder, WriteError> {
        let path = path.into();
        match fs::create_dir_all(&path) {
            Ok(()) => Ok(Folder(path)),
            Err(cause) => Err(WriteError { path, cause }),
        }
    }

    /// Where it is.
    pub fn path(&self) -> &Path {
        &self.0
    }

    /// Fills a hidden file and then gives it its name.
    pub fn write(
        &self,
        name: &str,
        fill: impl FnOnce(&mut dyn Write) -> io::Result<()>,
    ) -> Result<(), WriteError> {
        let path = self.0.join(name);
        let partial = self.0.join(format!(".{name}.{}.part", std::process::id()));
        let written = File::create(&partial).and_then(|file| {
            let mut out = BufWriter::with_capacity(BUFFER_BYTES, file);
            fill(&mut out)?;
            out.flush()
        });
        written
            .and_then(|()| fs::rename(&partial, &path))
            .map_err(|cause| {
                // The first error is the one to report.
                fs::remove_file(&partial).ok();
                WriteError { path, cause }
            })
    }

    /// Writes `value` as indented JSON.
    pub fn write_json(&self, name: &str, value: &impl Serialize) -> Result<(), WriteError> {
        self.write(name, |out| {
            serde_json::to_writer_pretty(&mut *out, value)?;
            out.write_all(b"\n")
        })
    }
}

/// The folder for a scenario called `name`, which is free text and must not lead out of `output/`.
pub fn default_folder(name: &str) -> PathBuf {
    Path::new("output").join(words::file_name(name))
}
