//! Why a study could not be made.

use std::io;
use std::path::{Path, PathBuf};

use crate::engine::SimulationError;
use crate::input::InputError;

/// Why a study could not be made. A run that fails its expectations is a result, not an error.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum StudyError {
    /// The input is wrong.
    #[error(transparent)]
    Input(#[from] InputError),
    /// The cluster could not be built from the input.
    #[error(transparent)]
    Simulation(#[from] SimulationError),
    /// The input is wrong for some values of the params.
    #[error("with {settings}: {cause}")]
    AtPoint {
        /// As `NAME=VALUE`.
        settings: String,
        /// What is wrong there.
        cause: Box<StudyError>,
    },
    /// What was asked for cannot be done. The text says why.
    #[error("{0}")]
    Refused(String),
    /// A shard or a journal could not be read or written.
    #[error("cannot use {}: {cause}", path.display())]
    File {
        /// The file or folder.
        path: PathBuf,
        /// What the system said.
        cause: io::Error,
    },
}

impl StudyError {
    /// For `map_err`.
    pub(super) fn file(path: &Path) -> impl Fn(io::Error) -> StudyError {
        |cause| StudyError::File {
            path: path.to_owned(),
            cause,
        }
    }
}

impl From<String> for StudyError {
    fn from(reason: String) -> StudyError {
        StudyError::Refused(reason)
    }
}
