//! Label selectors and node selectors.

use std::fmt;

use serde::{Deserialize, Serialize};

use super::{Labels, Text, keys};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Operator {
    In,
    NotIn,
    Exists,
    DoesNotExist,
    /// For nodes only.
    Gt,
    /// For nodes only.
    Lt,
}

/// One test of one label.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Requirement {
    pub key: Text,
    pub operator: Operator,
    #[serde(default)]
    pub values: Vec<Text>,
}

impl Requirement {
    pub fn single(key: impl Into<Text>, operator: Operator, value: impl Into<Text>) -> Requirement {
        Requirement {
            key: key.into(),
            operator,
            values: vec![value.into()],
        }
    }

    /// Whether a label with this value, or none, passes.
    pub fn accepts(&self, value: Option<&str>) -> bool {
        let is_listed = || value.is_some_and(|value| self.values.iter().any(|one| &**one == value));
        let numbers = || {
            Some((
                value?.parse::<i64>().ok()?,
                self.values.first()?.parse::<i64>().ok()?,
            ))
        };
        match self.operator {
            Operator::In => is_listed(),
            Operator::NotIn => !is_listed(),
            Operator::Exists => value.is_some(),
            Operator::DoesNotExist => value.is_none(),
            Operator::Gt => numbers().is_some_and(|(value, bound)| value > bound),
            Operator::Lt => numbers().is_some_and(|(value, bound)| value < bound),
        }
    }

    pub fn matches(&self, labels: &Labels) -> bool {
        self.accepts(labels.value(&self.key))
    }
}

/// In the syntax of `kubectl -l`.
impl fmt::Display for Requirement {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (key, values) = (&self.key, self.values.join(","));
        match self.operator {
            Operator::In => write!(out, "{key} in ({values})"),
            Operator::NotIn => write!(out, "{key} notin ({values})"),
            Operator::Exists => write!(out, "{key}"),
            Operator::DoesNotExist => write!(out, "!{key}"),
            Operator::Gt => write!(out, "{key}>{values}"),
            Operator::Lt => write!(out, "{key}<{values}"),
        }
    }
}

/// Selects what passes all of its parts. The empty selector selects everything.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct LabelSelector {
    pub match_labels: Labels,
    pub match_expressions: Vec<Requirement>,
}

impl LabelSelector {
    pub fn of(match_labels: Labels) -> LabelSelector {
        LabelSelector {
            match_labels,
            match_expressions: Vec::new(),
        }
    }

    pub fn matches(&self, labels: &Labels) -> bool {
        labels.includes(&self.match_labels)
            && self
                .match_expressions
                .iter()
                .all(|test| test.matches(labels))
    }

    pub fn is_empty(&self) -> bool {
        self.match_labels.is_empty() && self.match_expressions.is_empty()
    }
}

/// In the syntax of `kubectl -l`.
impl fmt::Display for LabelSelector {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let pairs = self
            .match_labels
            .iter()
            .map(|(key, value)| format!("{key}={value}"));
        let tests = self.match_expressions.iter().map(Requirement::to_string);
        out.write_str(&pairs.chain(tests).collect::<Vec<_>>().join(","))
    }
}

/// Selects the nodes that pass all of its parts. The empty term selects none.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct NodeSelectorTerm {
    pub match_expressions: Vec<Requirement>,
    pub match_fields: Vec<Requirement>,
}

impl NodeSelectorTerm {
    pub fn is_empty(&self) -> bool {
        self.match_expressions.is_empty() && self.match_fields.is_empty()
    }

    pub fn matches_labels(&self, labels: &Labels) -> bool {
        !self.is_empty()
            && self
                .match_expressions
                .iter()
                .all(|test| test.matches(labels))
    }

    pub fn matches(&self, node_name: &str, labels: &Labels) -> bool {
        self.matches_labels(labels)
            && self
                .match_fields
                .iter()
                .all(|test| test.accepts(Some(node_name)))
    }
}

impl fmt::Display for NodeSelectorTerm {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let tests = self.match_expressions.iter().chain(&self.match_fields);
        out.write_str(
            &tests
                .map(Requirement::to_string)
                .collect::<Vec<_>>()
                .join(", "),
        )
    }
}

/// Selects the nodes that any of its terms does.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct NodeSelector {
    pub node_selector_terms: Vec<NodeSelectorTerm>,
}

impl NodeSelector {
    /// As for a volume, whose terms never look at a node's name.
    pub fn matches_labels(&self, labels: &Labels) -> bool {
        self.node_selector_terms
            .iter()
            .any(|term| term.matches_labels(labels))
    }

    /// What the DaemonSet controller writes to tie a pod to one node.
    pub fn pinned_to(node_name: Text) -> NodeSelector {
        let term = NodeSelectorTerm {
            match_expressions: Vec::new(),
            match_fields: vec![Requirement::single(
                keys::NAME_FIELD,
                Operator::In,
                node_name,
            )],
        };
        NodeSelector {
            node_selector_terms: vec![term],
        }
    }

    /// The node, if this is exactly what `pinned_to` makes.
    pub fn pin(&self) -> Option<&Text> {
        let name = self
            .node_selector_terms
            .first()?
            .match_fields
            .first()?
            .values
            .first()?;
        (*self == NodeSelector::pinned_to(name.clone())).then_some(name)
    }

    pub fn matches(&self, node_name: &str, labels: &Labels) -> bool {
        self.node_selector_terms
            .iter()
            .any(|term| term.matches(node_name, labels))
    }
}
