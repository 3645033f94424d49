//! The record of the commands that ran, and of what they printed.

use std::fmt::{Display, Write};

use crate::cluster::Cluster;
use crate::model::Text;
use crate::model::command::Command;
use crate::outcome::CommandRecord;
use crate::time::Time;

/// What a command prints. Text is made only where someone will read it.
#[derive(Clone, Debug, Default)]
pub struct Output(Option<String>);

impl Output {
    pub fn new(is_kept: bool) -> Output {
        Output(is_kept.then(String::new))
    }

    pub fn is_kept(&self) -> bool {
        self.0.is_some()
    }

    pub fn line(&mut self, line: impl Display) {
        if let Some(text) = &mut self.0 {
            writeln!(text, "{line}").expect("writing to a string cannot fail");
        }
    }

    /// Adds whole lines, and keeps them whether or not anything else is kept.
    pub fn keep(&mut self, lines: &str) {
        self.0.get_or_insert_default().push_str(lines);
    }

    pub fn append(&mut self, other: &Output) {
        if let Some(lines) = &other.0 {
            self.keep(lines);
        }
    }

    pub fn text(&self) -> Option<Text> {
        let text = self.0.as_deref().filter(|text| !text.is_empty());
        text.map(Text::from)
    }
}

/// A place in the log, and in `Summary::commands`.
#[derive(Clone, Copy, Debug)]
pub struct Entry {
    pub index: usize,
    pub started: Time,
}

#[derive(Clone, Debug, Default)]
pub struct CommandLog {
    records: Vec<CommandRecord>,
    last_change: Time,
}

impl CommandLog {
    pub fn open(&mut self, command: &Text, may_fail: bool, now: Time) -> Entry {
        self.last_change = now;
        self.records.push(CommandRecord {
            command: command.clone(),
            started_seconds: now.as_seconds(),
            may_fail,
            ..CommandRecord::default()
        });
        Entry {
            index: self.records.len() - 1,
            started: now,
        }
    }

    pub fn close(&mut self, entry: Entry, result: Result<(), String>, output: &Output, at: Time) {
        self.last_change = self.last_change.max(at);
        let record = &mut self.records[entry.index];
        record.ended_seconds = at.as_seconds();
        record.ok = result.is_ok();
        record.message = result.err().map(Text::from);
        record.output = output.text();
    }

    pub fn last_change(&self) -> Time {
        self.last_change
    }

    pub fn records(&self) -> &[CommandRecord] {
        &self.records
    }
}

/// The record of a script line whose turn never came.
pub fn never_started(command: &Command, cluster: &Cluster) -> CommandRecord {
    const WHY: &str =
        "never started: the run ended before the cluster had settled after the line before";
    CommandRecord {
        command: command.text.clone(),
        started_seconds: cluster.now().as_seconds(),
        ended_seconds: cluster.now().as_seconds(),
        message: Some(WHY.into()),
        ..CommandRecord::default()
    }
}
