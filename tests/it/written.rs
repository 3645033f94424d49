//! Runs `podsim run` into a temporary folder, and reads its files back.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

use serde_json::Value;
use tempfile::TempDir;

use crate::support::podsim;

/// A row of a CSV file, by column.
pub type Row = BTreeMap<String, String>;

/// What a run printed and wrote.
pub struct Written {
    pub stdout: String,
    folder: TempDir,
}

impl Written {
    pub fn by(input: &str, arguments: &[&str]) -> Written {
        let folder = TempDir::new().unwrap();
        let head = ["run", "-", "--out", folder.path().to_str().unwrap()];
        let output = podsim(&[&head, arguments].concat(), input);
        let stderr = String::from_utf8_lossy(&output.stderr);
        assert!(matches!(output.status.code(), Some(0 | 1)), "{stderr}");
        let stdout = String::from_utf8(output.stdout).unwrap();
        Written { stdout, folder }
    }

    pub fn text(&self, name: &str) -> String {
        fs::read_to_string(self.folder.path().join(name)).unwrap()
    }

    pub fn summary(&self) -> Value {
        serde_json::from_str(&self.text("summary.json")).unwrap()
    }

    pub fn rows(&self, name: &str) -> Vec<Row> {
        let reader = csv::Reader::from_path(self.folder.path().join(name)).unwrap();
        reader.into_deserialize().map(Result::unwrap).collect()
    }

    /// Every file, by its name.
    pub fn files(&self) -> BTreeMap<String, Vec<u8>> {
        let folders = [self.folder.path(), &self.folder.path().join("charts")];
        let entries = folders
            .iter()
            .flat_map(|folder| fs::read_dir(folder).unwrap());
        let paths = entries.map(|entry| entry.unwrap().path());
        let name_of = |path: &Path| path.file_name().unwrap().to_string_lossy().into_owned();
        let files = paths.filter(|path| path.is_file());
        files
            .map(|path| (name_of(&path), fs::read(path).unwrap()))
            .collect()
    }
}

/// The time in a column, which is infinite if it never came.
pub fn time(row: &Row, column: &str) -> f64 {
    row[column].parse().unwrap_or(f64::INFINITY)
}
