//! Shards, `podsim merge`, and sweeps that are interrupted.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Output, Stdio};
use std::time::Duration;

use serde_json::json;
use tempfile::{TempDir, tempdir};

use crate::sweep::chancy;

const SWEEP: &str = "sweep input.yaml --vary nodes=2,3 --seeds 5";

/// A folder with `input.yaml`, in which commands run.
struct Desk(TempDir);

impl Desk {
    fn new() -> Desk {
        let desk = Desk(tempdir().unwrap());
        fs::write(desk.path("input.yaml"), chancy()).unwrap();
        desk
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn command(&self, line: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_podsim"));
        command.args(line.split(' ')).current_dir(self.0.path());
        command
    }

    #[track_caller]
    fn run(&self, line: &str, status: i32) -> Output {
        let output = self.command(line).output().unwrap();
        let stderr = String::from_utf8_lossy(&output.stderr);
        assert_eq!(output.status.code(), Some(status), "{line}: {stderr}");
        output
    }

    #[track_caller]
    fn assert_refused(&self, folders: &str, words: &[&str]) {
        let output = self.run(&format!("merge {folders} --out refused"), 2);
        let stderr = String::from_utf8_lossy(&output.stderr);
        assert!(words.iter().all(|word| stderr.contains(word)), "{stderr}");
        assert!(!self.path("refused").exists());
    }

    /// Kills the sweep once it has journalled some runs. Gives the journal's path.
    fn interrupt(&self, line: &str, journal: &str) -> PathBuf {
        let mut child = self.command(line).stdout(Stdio::null()).spawn().unwrap();
        let journal = self.path(journal);
        while runs_in(&journal) < 5 {
            assert_eq!(child.try_wait().unwrap(), None, "it ended by itself");
            std::thread::sleep(Duration::from_millis(1));
        }
        child.kill().unwrap();
        child.wait().unwrap();
        journal
    }
}

fn runs_in(journal: &Path) -> usize {
    let text = fs::read_to_string(journal).unwrap_or_default();
    let lines = text.split_inclusive('\n');
    lines
        .filter(|line| line.starts_with("{\"run\"") && line.ends_with('\n'))
        .count()
}

/// The bytes of every file below `folder`, by its path from there.
fn files(folder: &Path) -> BTreeMap<PathBuf, Vec<u8>> {
    let mut found = BTreeMap::new();
    for entry in fs::read_dir(folder).unwrap().map(Result::unwrap) {
        let name = PathBuf::from(entry.file_name());
        if entry.path().is_dir() {
            let inner = files(&entry.path()).into_iter();
            found.extend(inner.map(|(path, bytes)| (name.join(path), bytes)));
        } else {
            found.insert(name, fs::read(entry.path()).unwrap());
        }
    }
    found
}

#[test]
fn any_sharding_and_thread_count_gives_the_same_bytes() {
    let desk = Desk::new();
    let gate = format!("{SWEEP} --pass-rate 0.9");
    let whole = desk.run(&format!("{gate} --threads 1 --out whole -o json"), 1);
    assert!(files(&desk.path("whole")).contains_key(Path::new("report.html")));
    // With 11 shards for 10 runs, one is empty.
    for count in [1, 3, 11] {
        for index in 0..count {
            let (threads, out) = (
                1 + (index + count) % 4,
                format!("parts-{count}/{}", index % 2),
            );
            desk.run(
                &format!("{gate} --shard {index}/{count} --threads {threads} --out {out}"),
                0,
            );
        }
        let merged = desk.run(&format!("merge parts-{count} --out merged -o json"), 1);
        assert!(merged.stdout == whole.stdout, "{count} shards");
        assert!(
            files(&desk.path("merged")) == files(&desk.path("whole")),
            "{count} shards"
        );
    }
}

#[test]
fn merge_names_a_missing_repeated_or_foreign_shard() {
    let desk = Desk::new();
    for (out, flags) in [
        ("a", "--shard 0/2"),
        ("b", "--shard 1/2"),
        ("again", "--shard 1/2"),
        ("third", "--shard 1/3"),
        ("seed", "--shard 1/2 --seed 9"),
        ("step", "--shard 1/2 --duration 1h"),
    ] {
        desk.run(&format!("{SWEEP} {flags} --out {out}"), 0);
    }
    desk.assert_refused("a", &["1/2 is missing"]);
    desk.assert_refused("a b again", &["1/2 is repeated", "again"]);
    desk.assert_refused("a third", &["third", "number of shards"]);
    desk.assert_refused("a seed", &["seed", "another --seed"]);
    desk.assert_refused("a step", &["step", "other input"]);
    desk.assert_refused("a input.yaml", &["input.yaml is not a shard"]);
    desk.assert_refused("a nowhere", &["nowhere"]);
}

#[test]
fn shards_are_of_one_sweep_wherever_their_input_lay_and_whatever_its_comments() {
    let desk = Desk::new();
    fs::create_dir(desk.path("copy")).unwrap();
    fs::write(
        desk.path("copy/input.yaml"),
        format!("# A copy.\n{}", chancy()),
    )
    .unwrap();
    desk.run("sweep input.yaml --seeds 2 --shard 0/2 --out parts", 0);
    desk.run("sweep copy/input.yaml --seeds 2 --shard 1/2 --out parts", 0);
    desk.run("merge parts", 0);
}

#[test]
fn merge_names_a_shard_that_is_cut_off_or_damaged() {
    let desk = Desk::new();
    desk.run(&format!("{SWEEP} --shard 0/1 --out part"), 0);
    let (name, path) = ("shard-0-of-1.jsonl", desk.path("part/shard-0-of-1.jsonl"));
    let good = fs::read_to_string(&path).unwrap();
    let last_line = good.trim_end().rfind('\n').unwrap() + 1;
    for (text, cause) in [
        (String::new(), "cut off"),
        (good[..good.len() / 2].to_owned(), "cut off"),
        (good[..last_line].to_owned(), "cut off"),
        (good.repeat(2), "damaged"),
        (
            good.replacen("\"values\":[", "\"values\":[1,", 1),
            "damaged at line 3",
        ),
        (
            good.replacen("\"seeds\":5", "\"seeds\":0", 1),
            "damaged at line 1",
        ),
        (
            good.replacen("\"seed\":2,", "\"seed\":1,", 1),
            "runs of its shard",
        ),
        (
            good.replacen("\"version\":1", "\"version\":2", 1),
            "newer podsim",
        ),
    ] {
        fs::write(&path, text).unwrap();
        desk.assert_refused("part", &[name, cause]);
    }
}

/// These files are never to be changed: users have such shards on disk.
#[test]
fn shards_of_format_version_1_still_merge() {
    let folder = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/data/shards-v1");
    let report = serde_json::to_value(podsim::study::merge(&[folder]).unwrap()).unwrap();
    let [one, two] = [0, 1].map(|index| &report["points"][index]);
    // Six replicas of 1 cpu, on nodes of 4.
    assert_eq!(one["params"], json!({"nodes": 1}));
    assert_eq!(one["failingSeeds"], json!([1, 2]));
    assert_eq!(one["metrics"]["pendingFinal"]["mean"], 2.0);
    assert_eq!(two["passRate"], 1.0);
    assert_eq!(
        two["workloads"]["default/web"]["readyFinal"]["difference"]["mean"],
        2.0
    );
}

#[test]
fn a_killed_sweep_goes_on_where_it_stopped() {
    let desk = Desk::new();
    let line = "sweep input.yaml --seeds 60 --out";
    desk.run(&format!("{line} whole"), 0);
    let endless = "sweep input.yaml --seeds 5000000 --threads 1 --out resumed";
    let journal = desk.interrupt(endless, "resumed/shard-0-of-1.partial");
    assert_eq!(
        files(&desk.path("resumed")).len(),
        1,
        "nothing but the journal"
    );
    desk.assert_refused("resumed", &["has not finished"]);
    // As if the kill had come in the middle of the fifth run's line.
    let text = fs::read_to_string(&journal).unwrap();
    let (fifth, _) = text.match_indices("{\"run\"").nth(4).unwrap();
    fs::write(&journal, &text[..fifth + 20]).unwrap();

    let output = desk.run(&format!("{line} resumed"), 0);
    assert!(String::from_utf8_lossy(&output.stderr).contains("4 of 60 runs are done"));
    assert!(files(&desk.path("resumed")) == files(&desk.path("whole")));
}

#[test]
fn runs_of_other_input_are_not_resumed() {
    let desk = Desk::new();
    let journal = "out/shard-0-of-1.partial";
    desk.interrupt("sweep input.yaml --seeds 5000000 --out out", journal);
    let changed = chancy().replace("replicas: 3", "replicas: 4");
    fs::write(desk.path("input.yaml"), changed).unwrap();
    let output = desk.run("sweep input.yaml --seeds 3 --out out -o json", 0);
    assert!(String::from_utf8_lossy(&output.stderr).contains("starting over"));
    let report: serde_json::Value = serde_json::from_slice(&output.stdout).unwrap();
    assert_eq!(
        report["points"][0]["workloads"]["default/web"]["desired"]["min"],
        4.0
    );
}
