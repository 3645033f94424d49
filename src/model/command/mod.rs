//! A kubectl command, parsed. podsim's own verbs (`fail`, `reclaim`, `resize`, `upgrade`) are here too.

mod edits;
mod flags;
mod generators;
mod nodes;
mod parse;
mod resources;
mod selection;

use serde_json::Value;

use super::pod::Resources;
use super::rules::{Effect, Taint};
use super::{Manifest, Text};
use crate::time::Span;

pub use generators::pairs;
pub use nodes::{Drain, Failure, NodeTarget, Reclaim, Resize, Upgrade, UpgradeStyle};
pub use parse::NODE_STAND_IN;
pub use selection::{FieldSelector, Item, Selection};

/// What stands for the picked node in a step's command.
pub const NODE_PLACEHOLDER: &str = "$(node)";

#[derive(Clone, Debug)]
pub struct Command {
    /// As typed, without the word `kubectl`.
    pub text: Text,
    pub verb: Verb,
    /// Whether it holds `$(node)`, and must go through `for_node` before it runs.
    pub needs_node: bool,
}

impl Command {
    pub fn new(text: impl Into<Text>, verb: Verb) -> Command {
        Command {
            text: text.into(),
            verb,
            needs_node: false,
        }
    }
}

#[derive(Clone, Debug)]
pub enum Verb {
    /// `apply -f`. Kinds that cannot affect placement are already left out.
    Apply(Vec<Manifest>),
    /// `create -f`, `create KIND` and `run`. Each fails if its object exists.
    Create(Vec<Manifest>),
    Delete(Delete),
    Label(Relabel),
    /// Holds only the annotations that can affect a run, so it may change nothing.
    Annotate(Relabel),
    Taint(Retaint),
    Cordon(Selection),
    Uncordon(Selection),
    Drain(Drain),
    Scale(Scale),
    SetImage(SetImage),
    SetResources(SetResources),
    Patch(Selection, Patch),
    RolloutRestart(Selection),
    RolloutPause(Selection),
    RolloutResume(Selection),
    /// Waits for the rollout, for at most `timeout`, unless `watch` is off.
    RolloutStatus {
        selection: Selection,
        timeout: Option<Span>,
        watch: bool,
    },
    /// `None` is the revision before this one.
    RolloutUndo {
        selection: Selection,
        to_revision: Option<u64>,
    },
    Get(Get),
    Describe(Selection),
    Fail(NodeTarget, Failure),
    Reclaim(NodeTarget, Reclaim),
    Resize(Resize),
    Upgrade(Upgrade),
}

#[derive(Clone, Debug)]
pub struct Delete {
    pub selection: Selection,
    /// `Some(0)` removes a pod at once, and comes only from `--force`.
    pub grace_seconds: Option<i64>,
    pub cascade: Cascade,
    /// Whether the command lasts until the objects are gone.
    pub wait: bool,
    pub timeout: Option<Span>,
    pub ignore_not_found: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Cascade {
    Background,
    Foreground,
    Orphan,
}

#[derive(Clone, Debug)]
pub struct Relabel {
    pub selection: Selection,
    pub set: Vec<(Text, Text)>,
    pub remove: Vec<Text>,
    pub overwrite: bool,
}

#[derive(Clone, Debug)]
pub struct Retaint {
    pub selection: Selection,
    pub add: Vec<Taint>,
    /// By key, and by effect where one was given.
    pub remove: Vec<(Text, Option<Effect>)>,
    pub overwrite: bool,
}

#[derive(Clone, Debug)]
pub struct Scale {
    pub selection: Selection,
    pub replicas: Replicas,
    /// The command fails unless the workload has this many.
    pub current_replicas: Option<u32>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Replicas {
    Exactly(u32),
    /// `x2`: a multiple of the present number, which applies to an HPA's bounds too.
    Times(f64),
}

impl Replicas {
    /// The new number. A fraction is rounded up.
    pub fn applied_to(self, present: u32) -> u32 {
        match self {
            Replicas::Exactly(count) => count,
            // The margin keeps 10 x 1.1 at 11, although a double makes it a hair more.
            Replicas::Times(factor) => (f64::from(present) * factor - 1e-6).ceil() as u32,
        }
    }
}

#[derive(Clone, Debug)]
pub struct SetImage {
    pub selection: Selection,
    /// Each container's name, or `*` for all, with its new image.
    pub images: Vec<(Text, Text)>,
}

#[derive(Clone, Debug)]
pub struct SetResources {
    pub selection: Selection,
    /// A container's name, in which `*` stands for anything.
    pub containers: Text,
    pub resources: Resources,
}

#[derive(Clone, Debug)]
pub enum Patch {
    Strategic(Value),
    Merge(Value),
    Json(json_patch::Patch),
}

#[derive(Clone, Debug, Default)]
pub struct Get {
    pub selection: Selection,
    /// Whether `events`, which are no `Kind`, were asked for.
    pub events: bool,
    pub format: GetFormat,
    pub label_columns: Vec<Text>,
    pub show_labels: bool,
    pub no_headers: bool,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum GetFormat {
    #[default]
    Table,
    Wide,
    Name,
    Json,
    Yaml,
}
