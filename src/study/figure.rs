//! The names of the numbers that a run gives.

use std::fmt;
use std::sync::Arc;

use rustc_hash::FxHashSet;
use serde::{Deserialize, Serialize};

use crate::model::Text;

/// Where a figure comes from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Group {
    /// The summary's `metrics`.
    Metrics,
    /// The summary's `simulatedSeconds`.
    Clock,
    /// What an expectation measured. Of a bound on every workload, that is the worst.
    Expected,
    /// The summary's `resources`.
    Resources,
    /// The summary's `workloads`.
    Workloads,
}

/// One number that runs have. It prints as `--expect` takes it: `[OWNER:]NAME`.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Figure {
    /// Where it comes from.
    pub group: Group,
    /// The workload or resource; empty in the other groups.
    pub owner: Text,
    /// Such as `waitP99Seconds`.
    pub name: Text,
}

impl Figure {
    /// A figure of the whole run.
    pub fn metric(name: &str) -> Figure {
        Figure::new(Group::Metrics, "", name)
    }

    /// A figure of the workload `NAMESPACE/NAME`.
    pub fn of_workload(workload: &str, name: &str) -> Figure {
        Figure::new(Group::Workloads, workload, name)
    }

    pub(super) fn new(group: Group, owner: &str, name: &str) -> Figure {
        Figure {
            group,
            owner: owner.into(),
            name: name.into(),
        }
    }
}

impl fmt::Display for Figure {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &*self.owner {
            "" => out.write_str(&self.name),
            owner => write!(out, "{owner}:{}", self.name),
        }
    }
}

/// What a run's values mean, and its notes. Nearly all runs of a point share one.
#[derive(Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Layout {
    pub sections: Vec<Section>,
    pub assumptions: Vec<Text>,
    pub not_modelled: Vec<Text>,
}

/// A value for each of `names`, for each of `owners` in turn.
#[derive(Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(super) struct Section {
    pub group: Group,
    pub owners: Vec<Text>,
    pub names: Vec<Text>,
}

impl Section {
    fn len(&self) -> usize {
        self.owners.len() * self.names.len()
    }
}

impl Layout {
    /// How many values a run has.
    pub fn len(&self) -> usize {
        self.sections.iter().map(Section::len).sum()
    }

    /// The group, owner and name of each value.
    fn labels(&self) -> impl Iterator<Item = (Group, &Text, &Text)> {
        self.sections.iter().flat_map(|section| {
            section.owners.iter().flat_map(move |owner| {
                let names = section.names.iter();
                names.map(move |name| (section.group, owner, name))
            })
        })
    }

    pub fn position(&self, figure: &Figure) -> Option<usize> {
        let wanted = (figure.group, &figure.owner, &figure.name);
        self.labels().position(|label| label == wanted)
    }

    pub fn figures(&self) -> impl Iterator<Item = Figure> {
        self.labels().map(|(group, owner, name)| Figure {
            group,
            owner: owner.clone(),
            name: name.clone(),
        })
    }
}

/// Keeps one copy of each layout.
#[derive(Debug, Default)]
pub(super) struct Layouts(FxHashSet<Arc<Layout>>);

impl Layouts {
    pub fn share(&mut self, layout: Layout) -> Arc<Layout> {
        if let Some(known) = self.0.get(&layout) {
            return known.clone();
        }
        let new = Arc::new(layout);
        self.0.insert(new.clone());
        new
    }
}
