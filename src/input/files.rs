//! From the text of files to entries, on every core.

use std::collections::BTreeSet;
use std::sync::Arc;

use rayon::prelude::*;

use super::document::{DocumentReader, Entry, SCENARIO_KIND, Unread};
use super::error::Problem;
use super::params::Substitution;
use super::parts::{Part, parts_of};
use super::source::Source;

/// A file, cut into parts.
pub(super) struct CutFile<'a> {
    source: &'a Arc<Source>,
    parts: Result<Vec<Part<'a>>, Problem>,
}

fn read_part(part: &Part, declared: &BTreeSet<String>) -> Vec<Entry> {
    let mut reader = DocumentReader::new(part.source, declared);
    match part.parse() {
        Ok(trees) => trees
            .iter()
            .for_each(|tree| reader.read(tree.root(), part.list_kind.as_deref())),
        Err(problem) => reader.complain(problem),
    }
    reader.entries
}

impl<'a> CutFile<'a> {
    pub fn all(sources: &'a [Arc<Source>]) -> Vec<CutFile<'a>> {
        let cut = |source| CutFile {
            source,
            parts: parts_of(source, true),
        };
        sources.par_iter().map(cut).collect()
    }

    /// The entries of the parts that are wanted.
    fn read_where(
        &self,
        is_wanted: impl Fn(&Part) -> bool + Sync,
        declared: &BTreeSet<String>,
    ) -> Vec<Entry> {
        let read = |parts: &Result<Vec<Part>, Problem>| match parts {
            Ok(parts) => {
                let wanted = parts.par_iter().filter(|part| is_wanted(part));
                wanted
                    .flat_map_iter(|part| read_part(part, declared))
                    .collect()
            }
            Err(problem) => vec![Entry::Problem(Box::new(problem.clone()))],
        };
        let entries = read(&self.parts);
        let is_unparsed =
            |entry: &Entry| matches!(entry, Entry::Problem(problem) if problem.is_unparsed());
        if self.parts.iter().flatten().any(Part::is_fragment) && entries.iter().any(is_unparsed) {
            return read(&parts_of(self.source, false));
        }
        entries
    }

    /// Its Scenarios, which must be known before the rest is read because they declare the params.
    pub fn scenarios(&self) -> Vec<Unread> {
        let entries = self.read_where(|part| part.text().contains(SCENARIO_KIND), &BTreeSet::new());
        let scenario = |entry| match entry {
            Entry::Scenario(unread) => Some(*unread),
            _ => None,
        };
        entries.into_iter().filter_map(scenario).collect()
    }

    /// Its entries, or `None` if it was found in a folder and holds no object.
    pub fn entries(&self, declared: &BTreeSet<String>) -> Option<Vec<Entry>> {
        let mut entries = self.read_where(|_| true, declared);
        if self.source.is_incidental
            && entries
                .iter()
                .all(|entry| matches!(entry, Entry::Foreign(_)))
        {
            return None;
        }
        for entry in &mut entries {
            if let Entry::Foreign(at) = entry {
                let message =
                    "this is not a Kubernetes object: it needs `apiVersion`, `kind` and `metadata`";
                *entry = Entry::Problem(Box::new(Problem::unparsed(self.source, *at, message)));
            }
        }
        entries.retain(|entry| !matches!(entry, Entry::Irrelevant));
        Some(entries)
    }
}

impl Unread {
    /// Its entries, with the params' values put in.
    pub fn read(&self, substitution: &Substitution) -> Vec<Entry> {
        let (tree, none) = (substitution.in_tree(self.tree.root()), BTreeSet::new());
        let mut reader = DocumentReader::new(&self.source, &none);
        reader.read(tree.root(), self.list_kind.as_deref());
        reader.entries
    }
}
