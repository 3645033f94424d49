//! What every object has: metadata, and the conditions of a status.

use jiff::Timestamp;
use serde::{Deserialize, Deserializer, Serialize};

use super::map::entries_where;
use super::tree::JsonText;
use super::{Labels, Text, keys};

/// An object's `metadata`.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Meta {
    #[serde(skip_serializing_if = "str::is_empty")]
    pub name: Text,
    pub generate_name: Option<Text>,
    /// Absent on cluster-wide objects, and where the default namespace is meant.
    pub namespace: Option<Text>,
    /// Present only on an object that a cluster has stored.
    pub uid: Option<Text>,
    pub labels: Labels,
    #[serde(deserialize_with = "kept_annotations")]
    pub annotations: Labels,
    pub owner_references: Vec<OwnerReference>,
    pub creation_timestamp: Option<Timestamp>,
    pub deletion_timestamp: Option<Timestamp>,
    pub deletion_grace_period_seconds: Option<i64>,
    /// The manifest last applied, from which `apply` learns what to remove.
    #[serde(skip)]
    pub last_applied: Option<JsonText>,
}

impl Meta {
    pub fn named(namespace: Option<&str>, name: &str) -> Meta {
        Meta {
            name: name.into(),
            namespace: namespace.map(Text::from),
            ..Meta::default()
        }
    }

    pub fn namespace(&self) -> &str {
        let given = self.namespace.as_deref().filter(|name| !name.is_empty());
        given.unwrap_or(keys::DEFAULT_NAMESPACE)
    }

    pub fn is_from_dump(&self) -> bool {
        self.uid.is_some()
    }

    pub fn controller(&self) -> Option<&OwnerReference> {
        self.owner_references.iter().find(|owner| owner.controller)
    }
}

fn kept_annotations<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Labels, D::Error> {
    entries_where(deserializer, keys::is_kept_annotation)
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct OwnerReference {
    pub api_version: Text,
    pub kind: Text,
    pub name: Text,
    pub uid: Option<Text>,
    pub controller: bool,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Condition {
    #[serde(rename = "type")]
    pub kind: Text,
    /// `True`, `False` or `Unknown`.
    pub status: Text,
    pub reason: Option<Text>,
    /// Never read from the input, where it is free text.
    #[serde(skip_deserializing)]
    pub message: Option<Text>,
    pub last_transition_time: Option<Timestamp>,
}

impl Condition {
    pub fn new(kind: &str, holds: bool) -> Condition {
        let status = if holds { "True" } else { "False" };
        Condition {
            kind: kind.into(),
            status: status.into(),
            ..Condition::default()
        }
    }

    pub fn find<'a>(conditions: &'a [Condition], kind: &str) -> Option<&'a Condition> {
        conditions.iter().find(|condition| &*condition.kind == kind)
    }

    pub fn is_true(&self) -> bool {
        &*self.status == "True"
    }
}

/// An object that is nothing but its metadata, such as a Namespace.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Bare {
    pub metadata: Meta,
}
