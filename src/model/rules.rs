//! The ways to steer a pod: taints and tolerations, affinity, and topology spread.

use std::fmt;

use serde::de::IntoDeserializer;
use serde::{Deserialize, Deserializer, Serialize};

use super::Text;
use super::selector::{LabelSelector, NodeSelector, NodeSelectorTerm};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Effect {
    NoSchedule,
    PreferNoSchedule,
    NoExecute,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Taint {
    pub key: Text,
    #[serde(default, skip_serializing_if = "str::is_empty")]
    pub value: Text,
    pub effect: Effect,
}

impl Taint {
    pub fn new(key: &str, effect: Effect) -> Taint {
        Taint {
            key: key.into(),
            value: Text::default(),
            effect,
        }
    }

    /// Whether it keeps new pods off the node, rather than only putting them off.
    pub fn is_hard(&self) -> bool {
        self.effect != Effect::PreferNoSchedule
    }

    pub fn is_tolerated_by(&self, tolerations: &[Toleration]) -> bool {
        tolerations
            .iter()
            .any(|toleration| toleration.tolerates(self))
    }
}

/// In the syntax of `kubectl taint`.
impl fmt::Display for Taint {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let equals = if self.value.is_empty() { "" } else { "=" };
        write!(out, "{}{equals}{}:{:?}", self.key, self.value, self.effect)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum TolerationOperator {
    Equal,
    Exists,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Toleration {
    /// Empty for any key.
    #[serde(skip_serializing_if = "str::is_empty")]
    pub key: Text,
    #[serde(deserialize_with = "empty_as_none")]
    pub operator: Option<TolerationOperator>,
    #[serde(skip_serializing_if = "str::is_empty")]
    pub value: Text,
    /// `None` for any effect.
    #[serde(deserialize_with = "empty_as_none")]
    pub effect: Option<Effect>,
    pub toleration_seconds: Option<i64>,
}

impl Toleration {
    pub fn exists(key: &str, effect: Effect) -> Toleration {
        Toleration {
            key: key.into(),
            operator: Some(TolerationOperator::Exists),
            effect: Some(effect),
            ..Toleration::default()
        }
    }

    /// Whether it speaks of taints with this key and effect, whatever their value.
    pub fn concerns(&self, key: &str, effect: Effect) -> bool {
        self.effect.is_none_or(|own| own == effect) && (self.key.is_empty() || &*self.key == key)
    }

    pub fn tolerates(&self, taint: &Taint) -> bool {
        self.concerns(&taint.key, taint.effect)
            && (self.operator == Some(TolerationOperator::Exists) || self.value == taint.value)
    }
}

/// Go cannot tell an empty string from an absent one, so manifests use both.
pub(super) fn empty_as_none<'de, D, T>(deserializer: D) -> Result<Option<T>, D::Error>
where
    D: Deserializer<'de>,
    T: Deserialize<'de>,
{
    let text = Option::<String>::deserialize(deserializer)?.filter(|text| !text.is_empty());
    text.map(|text| T::deserialize(text.into_deserializer()))
        .transpose()
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Affinity {
    #[serde(skip_serializing_if = "is_default")]
    pub node_affinity: NodeAffinity,
    #[serde(skip_serializing_if = "is_default")]
    pub pod_affinity: PodAffinity,
    #[serde(skip_serializing_if = "is_default")]
    pub pod_anti_affinity: PodAffinity,
}

pub(super) fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(default)]
pub struct NodeAffinity {
    #[serde(rename = "requiredDuringSchedulingIgnoredDuringExecution")]
    pub required: Option<NodeSelector>,
    #[serde(rename = "preferredDuringSchedulingIgnoredDuringExecution")]
    pub preferred: Vec<PreferredNodes>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct PreferredNodes {
    pub weight: i32,
    #[serde(default)]
    pub preference: NodeSelectorTerm,
}

/// Pod affinity or anti-affinity.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(default)]
pub struct PodAffinity {
    #[serde(rename = "requiredDuringSchedulingIgnoredDuringExecution")]
    pub required: Vec<PodAffinityTerm>,
    #[serde(rename = "preferredDuringSchedulingIgnoredDuringExecution")]
    pub preferred: Vec<PreferredPods>,
}

impl PodAffinity {
    pub fn terms_mut(&mut self) -> impl Iterator<Item = &mut PodAffinityTerm> {
        let preferred = self
            .preferred
            .iter_mut()
            .map(|one| &mut one.pod_affinity_term);
        self.required.iter_mut().chain(preferred)
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct PreferredPods {
    pub weight: i32,
    pub pod_affinity_term: PodAffinityTerm,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct PodAffinityTerm {
    /// `None` selects no pod.
    pub label_selector: Option<LabelSelector>,
    pub topology_key: Text,
    pub namespaces: Vec<Text>,
    pub namespace_selector: Option<LabelSelector>,
    pub match_label_keys: Vec<Text>,
    pub mismatch_label_keys: Vec<Text>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum WhenUnsatisfiable {
    DoNotSchedule,
    ScheduleAnyway,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum InclusionPolicy {
    Honor,
    Ignore,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct SpreadConstraint {
    pub max_skew: i32,
    pub topology_key: Text,
    pub when_unsatisfiable: WhenUnsatisfiable,
    /// `None` selects no pod.
    pub label_selector: Option<LabelSelector>,
    pub min_domains: Option<i32>,
    pub node_affinity_policy: Option<InclusionPolicy>,
    pub node_taints_policy: Option<InclusionPolicy>,
    #[serde(default)]
    pub match_label_keys: Vec<Text>,
}

impl SpreadConstraint {
    pub fn is_hard(&self) -> bool {
        self.when_unsatisfiable == WhenUnsatisfiable::DoNotSchedule
    }

    pub fn honors_node_affinity(&self) -> bool {
        self.node_affinity_policy != Some(InclusionPolicy::Ignore)
    }

    pub fn honors_taints(&self) -> bool {
        self.node_taints_policy == Some(InclusionPolicy::Honor)
    }
}
