//! `podsim init`

use std::fs::File;
use std::io::{ErrorKind, Write};
use std::path::{Path, PathBuf};

use super::{CliResult, Verdict, examples, print};
use crate::model::shell::shell_word;

/// Write a commented Scenario to start from, never over a file
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  podsim init && podsim run scenario.yaml
  podsim init black-friday.yaml")]
pub struct Arguments {
    /// Where to write it
    #[arg(default_value = "scenario.yaml")]
    file: PathBuf,
}

pub(super) fn write_new(path: &Path, text: &str) -> Result<(), String> {
    let written = File::create_new(path).and_then(|mut file| file.write_all(text.as_bytes()));
    written.map_err(|why| match why.kind() {
        ErrorKind::AlreadyExists => format!("{} exists already: name another file", path.display()),
        _ => format!("cannot write {}: {why}", path.display()),
    })
}

pub fn run(arguments: Arguments) -> CliResult {
    let file = shell_word(&arguments.file.display().to_string());
    let starter = examples::text_of("starter")?.replace("scenarios/starter.yaml", &file);
    write_new(&arguments.file, &starter)?;
    print(&format!("Wrote {file}. Try `podsim run {file}`.\n"))?;
    Ok(Verdict::Passed)
}
