//! Pod templates, which must tell whether any field changed, modelled or not.

use std::fmt;
use std::sync::Arc;

use serde::de::{self, SeqAccess, Visitor};
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use serde_json::{Value, json};

use super::pod::PodSpec;
use super::revision::revision_of;
use super::tree::{JsonText, READ_TWICE, Tree, read_value};
use super::{Labels, Meta, Text, keys};

/// The pod template of a workload. Clones are cheap.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct PodTemplate {
    pub labels: Labels,
    /// Only the annotations that can affect a run.
    pub annotations: Labels,
    pub spec: Arc<PodSpec>,
    /// Equal for two templates exactly if changing one to the other starts no rollout.
    pub revision: u64,
    /// The whole template, for patches. It is never printed.
    source: JsonText,
}

#[derive(Default, Deserialize)]
#[serde(default, rename = "PodTemplate")]
struct Modelled {
    metadata: Meta,
    spec: PodSpec,
}

impl PodTemplate {
    /// Where the pods of arrivals and traces go. A workload's go into its own namespace.
    pub fn namespace(&self) -> Text {
        let source = self.source.to_value();
        let given = source["metadata"]["namespace"].as_str();
        given.unwrap_or(keys::DEFAULT_NAMESPACE).into()
    }

    /// The same template with a label that its controller adds. The revision stays.
    pub fn with_label(&self, key: &str, value: &str) -> PodTemplate {
        let mut template = self.clone();
        template.labels.insert(key, value);
        template
    }
}

impl Serialize for PodTemplate {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let source = self.source.to_value();
        let annotations = &source["metadata"]["annotations"];
        let metadata = json!({"labels": self.labels, "annotations": annotations});
        json!({"metadata": metadata, "spec": source["spec"]}).serialize(serializer)
    }
}

/// A template that podsim printed lacks most fields, so it names the revision that it had whole.
/// That claim holds until the template changes: reading it adds the hash that it was made for.
fn claimed_revision(claim: &str, hash: u64) -> Option<u64> {
    let hexadecimal = |digits| u64::from_str_radix(digits, 16).ok();
    match claim.split_once('-') {
        Some((revision, made_for)) => {
            hexadecimal(revision).filter(|_| hexadecimal(made_for) == Some(hash))
        }
        None => hexadecimal(claim),
    }
}

fn assemble(
    Modelled { mut metadata, spec }: Modelled,
    json: &str,
) -> serde_json::Result<PodTemplate> {
    let hash = revision_of(Tree::from_json(json, 0..json.len())?.root());
    let claim = metadata.annotations.remove(keys::REVISION);
    let claimed = claim.and_then(|claim| claimed_revision(&claim, hash));
    let mut source = JsonText::verbatim(json);
    if let Some(revision) = claimed {
        let mut value = source.to_value();
        value["metadata"]["annotations"][keys::REVISION] =
            format!("{revision:016x}-{hash:016x}").into();
        source = JsonText::verbatim(&value.to_string());
    }
    Ok(PodTemplate {
        labels: metadata.labels,
        annotations: metadata.annotations,
        spec: Arc::new(spec),
        revision: claimed.unwrap_or(hash),
        source,
    })
}

struct TemplateVisitor;

impl<'de> Visitor<'de> for TemplateVisitor {
    type Value = PodTemplate;

    fn expecting(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str("a pod template")
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut twice: A) -> Result<PodTemplate, A::Error> {
        let modelled = twice.next_element()?.unwrap_or_default();
        let json: String = twice.next_element()?.unwrap_or_default();
        assemble(modelled, &json).map_err(de::Error::custom)
    }

    /// Any deserializer but a tree's comes this way.
    fn visit_newtype_struct<D: Deserializer<'de>>(self, inner: D) -> Result<PodTemplate, D::Error> {
        read_value(&Value::deserialize(inner)?)
    }
}

impl<'de> Deserialize<'de> for PodTemplate {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<PodTemplate, D::Error> {
        deserializer.deserialize_newtype_struct(READ_TWICE, TemplateVisitor)
    }
}
