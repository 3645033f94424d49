//! Pod templates, which must tell whether any field changed, modelled or not.

use std::sync::Arc;

use serde::{Deserialize, Deserializer, Serialize, Serializer, de};
use serde_json::{Value, json};

use super::pod::PodSpec;
use super::{Labels, Meta, keys};
use crate::time::stable_hash;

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
    source: Arc<Value>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Modelled {
    metadata: Meta,
    spec: PodSpec,
}

impl PodTemplate {
    /// The same template with a label that its controller adds. The revision stays.
    pub fn with_label(&self, key: &str, value: &str) -> PodTemplate {
        let mut template = self.clone();
        template.labels.insert(key, value);
        template
    }
}

impl Serialize for PodTemplate {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let annotations = &self.source["metadata"]["annotations"];
        let metadata = json!({"labels": self.labels, "annotations": annotations});
        json!({"metadata": metadata, "spec": self.source["spec"]}).serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for PodTemplate {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<PodTemplate, D::Error> {
        let source = Value::deserialize(deserializer)?;
        let Modelled { metadata, spec } =
            Modelled::deserialize(&source).map_err(de::Error::custom)?;
        let mut labels = metadata.labels.clone();
        labels.remove(keys::POD_TEMPLATE_HASH);
        let identity = json!([labels, source["metadata"]["annotations"], source["spec"]]);
        Ok(PodTemplate {
            labels: metadata.labels,
            annotations: metadata.annotations,
            spec: Arc::new(spec),
            revision: stable_hash(identity.to_string().as_bytes()),
            source: Arc::new(source),
        })
    }
}
