//! The pod affinity terms that classes hold, indexed by the pods that they select.

use smallvec::SmallVec;

use super::TopologyId;
use crate::cluster::{Catalog, ClassId, GroupId, IdVec, id_type};

id_type!(TermId);

/// What a placed pod's term does to a new pod that it selects.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Pull {
    /// Required anti-affinity.
    Forbids,
    /// Required affinity, which counts only as a preference.
    Requires,
    /// Preferred affinity, or with a negative weight anti-affinity.
    Prefers(i32),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Term {
    pub selected: GroupId,
    pub topology: TopologyId,
    pub pull: Pull,
}

#[derive(Clone, Debug, Default)]
pub struct Terms {
    /// Each with the classes that hold it, listed as often as they do.
    holders: Catalog<Term, TermId, SmallVec<[ClassId; 4]>>,
    /// `None` for a class that has not been read.
    held: IdVec<ClassId, Option<Box<[TermId]>>>,
    by_selected: IdVec<GroupId, SmallVec<[TermId; 2]>>,
}

impl Terms {
    #[inline]
    pub fn knows(&self, class: ClassId) -> bool {
        self.held.get(class).is_some_and(Option::is_some)
    }

    /// Calls `on_new` for each term that no class held before.
    pub fn register(&mut self, class: ClassId, terms: Vec<Term>, mut on_new: impl FnMut(Term)) {
        let ids = terms.into_iter().map(|term| {
            let id = self.holders.find_or_add(term, SmallVec::new);
            let holders = &mut self.holders[id];
            if holders.is_empty() {
                self.by_selected.entry(term.selected).push(id);
                on_new(term);
            }
            holders.push(class);
            id
        });
        *self.held.entry(class) = Some(ids.collect());
    }

    #[inline]
    pub fn held_by(&self, class: ClassId) -> &[TermId] {
        self.held
            .get(class)
            .and_then(Option::as_deref)
            .unwrap_or_default()
    }

    pub fn get(&self, id: TermId) -> Term {
        *self.holders.key(id)
    }

    pub fn holders(&self, term: TermId) -> &[ClassId] {
        &self.holders[term]
    }

    /// The terms that select the pods of any of these groups.
    pub fn selecting(&self, groups: &[GroupId]) -> impl Iterator<Item = (TermId, Term)> {
        let ids = groups
            .iter()
            .filter_map(|&group| self.by_selected.get(group))
            .flatten();
        ids.map(|&id| (id, self.get(id)))
    }
}
