//! Which runs a sweep consists of, and which of them a shard makes.

use std::fmt;
use std::str::FromStr;

use indexmap::IndexSet;
use rustc_hash::FxBuildHasher;
use serde::{Deserialize, Serialize};

use super::Axis;
use super::results::flags;
use crate::model::scenario::Params;
use crate::model::shell::shell_words;

/// The most runs in a sweep, all of whose rows one machine must hold.
pub(super) const RUNS_MAX: u64 = 50_000_000;

/// A sweep without its results. Shard files start with this, so its fields must stay as they are.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Design {
    /// The version of podsim.
    pub podsim: String,
    pub name: String,
    /// A digest of the Scenario at every point.
    pub digest: String,
    pub first_seed: u64,
    pub seeds: u64,
    pub varied: Vec<String>,
    /// Every param's value at each point.
    pub points: Vec<Params>,
    pub required_pass_rate: Option<f64>,
    /// The paths and flags of `podsim run` that all runs share.
    pub replay_words: Vec<String>,
}

impl Design {
    pub fn runs(&self) -> u64 {
        self.points.len() as u64 * self.seeds
    }

    /// Whether `Sweep` could have made it.
    pub fn is_sound(&self) -> bool {
        let runs = self.seeds.saturating_mul(self.points.len() as u64);
        (1..=RUNS_MAX).contains(&runs) && self.first_seed.checked_add(self.seeds).is_some()
    }

    /// The point and seed of the run at a position. Runs are ordered by point, then seed.
    pub fn run_at(&self, position: u64) -> (usize, u64) {
        let point = (position / self.seeds) as usize;
        (point, self.first_seed + position % self.seeds)
    }

    /// The position of a run, if it is one of this sweep's.
    pub fn position(&self, point: usize, seed: u64) -> Option<u64> {
        let offset = seed.checked_sub(self.first_seed)?;
        (point < self.points.len() && offset < self.seeds)
            .then(|| point as u64 * self.seeds + offset)
    }

    /// The command that runs all of it.
    pub fn command(&self) -> String {
        let axis = |name: &String| {
            let values = self.points.iter().filter_map(|params| params.get(name));
            let values: IndexSet<_, FxBuildHasher> = values.collect();
            Axis::new(name, values.into_iter().cloned()).to_string()
        };
        let axes: Vec<_> = self.varied.iter().map(axis).collect();
        let rate = self.required_pass_rate.map(|rate| rate.to_string());
        let words = [
            self.replay_words.clone(),
            flags("--vary", &axes),
            flags("--seed", &[self.first_seed.to_string()]),
            flags("--seeds", &[self.seeds.to_string()]),
            flags("--pass-rate", rate.as_slice()),
        ];
        format!("podsim sweep {}", shell_words(&words.concat()))
    }

    /// Why a point and seed might give another result in `other`, if they might.
    pub fn other_input(&self, other: &Design) -> Option<&'static str> {
        if self.podsim != other.podsim {
            Some("another version of podsim")
        } else if self.first_seed != other.first_seed {
            Some("another --seed")
        } else if self.points != other.points || self.varied != other.varied {
            Some("other params")
        } else if self.digest != other.digest {
            Some("other input")
        } else {
            None
        }
    }
}

/// One of several equal parts of a sweep. Parts take runs in turn, so each gets some of every point.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub(crate) struct Shard {
    index: u32,
    count: u32,
}

impl Shard {
    /// All of the sweep.
    pub const WHOLE: Shard = Shard { index: 0, count: 1 };

    /// Part `index` of `count`, from 0.
    pub fn new(index: u32, count: u32) -> Option<Shard> {
        (index < count).then_some(Shard { index, count })
    }

    /// Which part it is, from 0.
    pub fn index(self) -> u32 {
        self.index
    }

    /// How many parts there are.
    pub fn count(self) -> u32 {
        self.count
    }

    /// The positions of its runs among `runs`.
    pub(super) fn positions(self, runs: u64) -> impl Iterator<Item = u64> {
        (u64::from(self.index)..runs).step_by(self.count as usize)
    }

    pub(super) fn holds(self, position: u64) -> bool {
        position % u64::from(self.count) == u64::from(self.index)
    }
}

impl FromStr for Shard {
    type Err = String;
    fn from_str(text: &str) -> Result<Shard, String> {
        let read = |(index, count): (&str, &str)| {
            Shard::new(index.trim().parse().ok()?, count.trim().parse().ok()?)
        };
        text.split_once('/').and_then(read).ok_or_else(|| {
            format!("`{text}` is not a shard: write I/N with I from 0 to N-1, such as 0/4 to 3/4")
        })
    }
}

impl fmt::Display for Shard {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{}/{}", self.index, self.count)
    }
}

impl TryFrom<String> for Shard {
    type Error = String;
    fn try_from(text: String) -> Result<Shard, String> {
        text.parse()
    }
}

impl From<Shard> for String {
    fn from(shard: Shard) -> String {
        shard.to_string()
    }
}
