//! `podsim examples`

use std::path::{Path, PathBuf};

use super::init::write_new;
use super::{CliResult, Verdict, print};
use crate::model::spelling;

/// The files of `scenarios/`, each with its name.
const FILES: &[(&str, &str)] = include!(concat!(env!("OUT_DIR"), "/examples.rs"));

/// List the bundled example scenarios, print one, or copy them all
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  podsim examples
  podsim examples starter | podsim run -
  podsim examples --out scenarios")]
pub struct Arguments {
    /// The example to print
    name: Option<String>,
    /// Copy every example into this folder, never over a file
    #[arg(long, value_name = "DIR", conflicts_with = "name")]
    out: Option<PathBuf>,
}

fn examples() -> impl Iterator<Item = (&'static str, &'static str)> {
    FILES
        .iter()
        .filter_map(|(file, text)| Some((file.strip_suffix(".yaml")?, *text)))
}

pub(super) fn text_of(name: &str) -> Result<&'static str, String> {
    let name = name.trim_end_matches(".yaml");
    let found = examples().find(|(known, _)| *known == name);
    found.map(|(_, text)| text).ok_or_else(|| {
        let names: Vec<&str> = examples().map(|(name, _)| name).collect();
        format!(
            "there is no example `{name}`: {}",
            spelling::advice(name, &names)
        )
    })
}

/// The first sentence of the comment that an example opens with.
fn headline(text: &str) -> String {
    let comment: Vec<&str> = text
        .lines()
        .map_while(|line| line.strip_prefix("# "))
        .collect();
    let comment = comment.join(" ") + " ";
    let end = [". ", "? "]
        .iter()
        .filter_map(|stop| comment.find(stop))
        .min();
    comment[..end.map_or(comment.len(), |end| end + 1)]
        .trim_end()
        .to_owned()
}

fn listing() -> String {
    let width = examples().map(|(name, _)| name.len()).max().unwrap_or(0);
    let lines: String = examples()
        .map(|(name, text)| format!("{name:width$}  {}\n", headline(text)))
        .collect();
    lines + "\nRun one with `podsim examples NAME | podsim run -`.\n"
}

fn copy_into(folder: &Path) -> Result<String, String> {
    if let Some(taken) = FILES
        .iter()
        .map(|(file, _)| folder.join(file))
        .find(|path| path.exists())
    {
        return Err(format!(
            "{} exists already, so nothing was written",
            taken.display()
        ));
    }
    std::fs::create_dir_all(folder)
        .map_err(|why| format!("cannot create {}: {why}", folder.display()))?;
    FILES
        .iter()
        .try_for_each(|(file, text)| write_new(&folder.join(file), text))?;
    Ok(format!(
        "Wrote {} files to {}.\n",
        FILES.len(),
        folder.display()
    ))
}

pub fn run(arguments: Arguments) -> CliResult {
    match (arguments.name, arguments.out) {
        (Some(name), _) => print(text_of(&name)?)?,
        (None, Some(folder)) => print(&copy_into(&folder)?)?,
        (None, None) => print(&listing())?,
    }
    Ok(Verdict::Passed)
}
