//! The manual stays true: its commands run, its links lead somewhere, and its map fits the code.

use std::fs;
use std::path::{Path, PathBuf};

use assert_cmd::Command;

const ROOT: &str = env!("CARGO_MANIFEST_DIR");

fn read(path: impl AsRef<Path>) -> String {
    fs::read_to_string(Path::new(ROOT).join(path)).unwrap()
}

/// Every file below a folder of the project.
fn files_in(folder: impl AsRef<Path>) -> Vec<PathBuf> {
    let entries = fs::read_dir(Path::new(ROOT).join(folder))
        .unwrap()
        .map(|entry| entry.unwrap().path());
    let mut files: Vec<_> = entries
        .flat_map(|path| {
            if path.is_dir() {
                files_in(&path)
            } else {
                vec![path]
            }
        })
        .collect();
    files.sort();
    files
}

fn pages() -> Vec<PathBuf> {
    let mut pages = files_in("docs");
    pages.retain(|path| path.extension().is_some_and(|extension| extension == "md"));
    pages.extend(["README.md", "CONTRIBUTING.md"].map(|name| Path::new(ROOT).join(name)));
    pages
}

/// The podsim commands in a page's shell blocks, as words, each with whether a pipe feeds it.
fn commands(page: &str) -> Vec<(Vec<String>, bool)> {
    let blocks = page
        .split("```sh\n")
        .skip(1)
        .map(|rest| rest.split("```").next().unwrap());
    let text = blocks
        .collect::<String>()
        .replace("\\\n", " ")
        .replace("cargo run --release --", "podsim");
    let of_line = |line: &str| {
        let command = line.rsplit(" | ").next()?.strip_prefix("podsim ")?;
        Some((shlex::split(command).unwrap(), line.contains(" | ")))
    };
    text.lines().filter_map(of_line).collect()
}

/// Runs a page's commands one after another, in a folder that holds only the examples.
fn follow(page: &str) {
    let folder = tempfile::tempdir().unwrap();
    let run = |words: &[String]| {
        let output = Command::new(env!("CARGO_BIN_EXE_podsim"))
            .args(words)
            .current_dir(&folder)
            .output()
            .unwrap();
        assert!(
            output.status.success(),
            "{page}: podsim {}\n{output:?}",
            words.join(" ")
        );
        output.stdout
    };
    run(&["examples", "--out", "scenarios"].map(String::from));
    let commands = commands(&read(page));
    assert!(commands.len() > 5);
    for (words, _) in commands.iter().filter(|(_, is_piped)| !is_piped) {
        match &words[..] {
            [words @ .., arrow, file] if arrow == ">" => {
                fs::write(folder.path().join(file), run(words)).unwrap()
            }
            words => drop(run(words)),
        }
    }
}

#[test]
fn the_readmes_commands_succeed() {
    follow("README.md");
}

#[test]
fn the_guides_commands_succeed() {
    follow("docs/guide.md");
}

/// The other pages' commands name the reader's own files, which are all that may be missing.
#[test]
fn every_command_in_the_manual_is_understood() {
    for (words, _) in pages().iter().flat_map(|page| commands(&read(page))) {
        let (folder, words) = (
            tempfile::tempdir().unwrap(),
            words.iter().take_while(|word| *word != ">"),
        );
        let output = Command::new(env!("CARGO_BIN_EXE_podsim"))
            .args(words)
            .current_dir(&folder)
            .write_stdin("")
            .output()
            .unwrap();
        let complaint = String::from_utf8_lossy(&output.stderr);
        assert!(
            !complaint.contains("--help") && !complaint.contains("panicked"),
            "{complaint}"
        );
    }
}

#[test]
fn every_link_leads_to_a_file() {
    for page in pages() {
        let text = read(&page);
        let targets = text
            .split("](")
            .skip(1)
            .filter_map(|rest| rest.split([')', '#']).next());
        for target in targets.filter(|target| !target.starts_with("http")) {
            assert!(
                page.with_file_name(target).exists(),
                "{}: {target}",
                page.display()
            );
        }
    }
}

#[test]
fn each_folder_uses_only_those_above_it_in_the_architecture() {
    let page = read("docs/architecture.md");
    let folders: Vec<_> = page
        .lines()
        .filter_map(|line| Some(line.strip_prefix("| `")?.split_once("/` |")?.0))
        .collect();
    let in_tree = fs::read_dir(Path::new(ROOT).join("src"))
        .unwrap()
        .filter(|entry| entry.as_ref().unwrap().path().is_dir());
    assert_eq!(in_tree.count(), folders.len());
    for (rank, folder) in folders.iter().enumerate() {
        for file in files_in(Path::new("src").join(folder)) {
            let code = read(&file);
            let used = folders[rank + 1..]
                .iter()
                .find(|later| code.contains(&format!("crate::{later}")));
            assert_eq!(used, None, "{}", file.display());
        }
    }
}
