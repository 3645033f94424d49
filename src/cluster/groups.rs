//! Which classes each selector selects. Labels are matched once a class, never once a pod.

use std::hash::BuildHasher;
use std::sync::Arc;

use rustc_hash::FxBuildHasher;
use smallvec::SmallVec;

use super::{Catalog, ClassId, ClassKey, Cluster, GroupId, id_type};
use crate::model::selector::{LabelSelector, Operator};
use crate::model::{Labels, Text};

/// Selects pods by namespace and labels.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct PodMatcher {
    pub namespaces: Vec<Text>,
    /// Adds the namespaces whose labels it fits.
    pub namespace_selector: Option<LabelSelector>,
    /// `None` selects no pod.
    pub selector: Option<LabelSelector>,
}

impl PodMatcher {
    pub fn in_namespace(namespace: Text, selector: Option<LabelSelector>) -> PodMatcher {
        PodMatcher {
            namespaces: vec![namespace],
            namespace_selector: None,
            selector,
        }
    }

    /// `namespace_labels` is asked only if there is a namespace selector.
    pub fn matches(&self, pod: &ClassKey, namespace_labels: impl FnOnce() -> Labels) -> bool {
        self.selector
            .as_ref()
            .is_some_and(|selector| selector.matches(&pod.labels))
            && (self.namespaces.contains(&pod.namespace)
                || self
                    .namespace_selector
                    .as_ref()
                    .is_some_and(|by| by.matches(&namespace_labels())))
    }

    /// Marks that every pod which it selects must carry.
    fn marks(&self) -> impl Iterator<Item = Mark> {
        let labels = self.selector.iter().flat_map(|selector| {
            let tests = selector.match_expressions.iter();
            let exact =
                tests.filter(|test| test.operator == Operator::In && test.values.len() == 1);
            selector
                .match_labels
                .iter()
                .chain(exact.map(|test| (&test.key, &test.values[0])))
        });
        let namespace = match (&self.namespaces[..], &self.namespace_selector) {
            ([only], None) => Some(Mark::of_namespace(only)),
            _ => None,
        };
        labels
            .map(|(key, value)| Mark::of_label(key, value))
            .chain(namespace)
    }
}

/// Selects the pods that all of its matchers do.
pub type PodQuery = Arc<[PodMatcher]>;

/// The hash of a label or namespace. A collision only costs a failed match.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
struct Mark(u64);

id_type!(MarkId);

impl Mark {
    /// Every class carries it.
    const ANY: Mark = Mark(0);

    fn of_label(key: &str, value: &str) -> Mark {
        Mark(FxBuildHasher.hash_one((key, value)))
    }

    fn of_namespace(namespace: &str) -> Mark {
        Mark::of_label("", namespace)
    }
}

#[derive(Clone, Debug, Default)]
struct Marked {
    classes: SmallVec<[ClassId; 4]>,
    /// Each group is listed under one mark only.
    groups: SmallVec<[GroupId; 4]>,
}

#[derive(Clone, Debug, Default)]
pub(super) struct Groups {
    members: Catalog<PodQuery, GroupId, SmallVec<[ClassId; 4]>>,
    by_mark: Catalog<Mark, MarkId, Marked>,
}

impl Groups {
    fn marked(&mut self, mark: Mark) -> &mut Marked {
        let id = self.by_mark.find_or_add(mark, Marked::default);
        &mut self.by_mark[id]
    }
}

impl Cluster {
    /// The group of the pods that `query` selects, now and later.
    pub fn intern_group(&mut self, query: &[PodMatcher]) -> GroupId {
        if let Some(group) = self.groups.members.find(query) {
            return group;
        }
        let group = self.groups.members.add(query.into(), SmallVec::new());
        let crowd = |mark: &Mark| {
            let marked = self
                .groups
                .by_mark
                .find(mark)
                .map(|id| &self.groups.by_mark[id]);
            marked.map_or(0, |marked| marked.classes.len() + marked.groups.len())
        };
        let rarest = query.iter().flat_map(PodMatcher::marks).min_by_key(crowd);
        let marked = self.groups.marked(rarest.unwrap_or(Mark::ANY));
        marked.groups.push(group);
        for class in marked.classes.clone() {
            self.join_if_selected(group, class);
        }
        group
    }

    pub fn group_query(&self, group: GroupId) -> &PodQuery {
        self.groups.members.key(group)
    }

    pub fn group_classes(&self, group: GroupId) -> &[ClassId] {
        &self.groups.members[group]
    }

    pub(super) fn join_groups(&mut self, class: ClassId) {
        let key = &self.class(class).key;
        let labels = key
            .labels
            .iter()
            .map(|(key, value)| Mark::of_label(key, value));
        let marks: SmallVec<[Mark; 12]> = labels
            .chain([Mark::of_namespace(&key.namespace), Mark::ANY])
            .collect();
        for mark in marks {
            let marked = self.groups.marked(mark);
            marked.classes.push(class);
            for group in marked.groups.clone() {
                self.join_if_selected(group, class);
            }
        }
        // The order of marks is a hash's, which must not reach any result.
        self.classes[class].groups.sort_unstable();
    }

    /// For when a namespace's labels have changed.
    pub(super) fn regroup_by_namespace(&mut self) {
        for group in self.groups.members.ids() {
            if self
                .group_query(group)
                .iter()
                .all(|one| one.namespace_selector.is_none())
            {
                continue;
            }
            for class in std::mem::take(&mut self.groups.members[group]) {
                self.classes[class].groups.retain(|other| *other != group);
            }
            for class in self.classes.ids() {
                self.join_if_selected(group, class);
            }
        }
    }

    fn join_if_selected(&mut self, group: GroupId, class: ClassId) {
        let pod = &self.class(class).key;
        let selects = |matcher: &PodMatcher| {
            matcher.matches(pod, || self.store.namespace_labels(&pod.namespace))
        };
        if self.group_query(group).iter().all(selects) {
            self.groups.members[group].push(class);
            self.classes[class].groups.push(group);
        }
    }
}
