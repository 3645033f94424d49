//! An object as its author wrote it, to be applied or created.

use serde_json::Value;

use super::selector::LabelSelector;
use super::tree::{JsonText, Node, Reading, Tree};
use super::validate::{self, Fault};
use super::{Kind, Object, Text};

const LAST_APPLIED: &str = "kubectl.kubernetes.io/last-applied-configuration";

/// A checked manifest. Clones are cheap.
#[derive(Clone, Debug)]
pub struct Manifest {
    /// Its `last_applied` is the manifest itself.
    object: Object,
}

impl Manifest {
    /// From JSON that must describe a whole object.
    pub fn new(kind: Kind, value: Value) -> Result<Manifest, String> {
        let tree = Tree::from_value(&value);
        let object = Object::from_node(kind, tree.root(), &mut Reading::default());
        let object = object.map_err(|faults| faults[0].to_string())?;
        validate::whole(&object)?;
        Ok(Manifest::of(object, tree.root()))
    }

    /// From an object and the document that it was read from.
    pub fn of(mut object: Object, written: Node) -> Manifest {
        object.meta_mut().last_applied = Some(JsonText::verbatim(&written.to_json()));
        Manifest { object }
    }

    pub fn kind(&self) -> Kind {
        self.object.kind()
    }

    pub fn name(&self) -> &Text {
        &self.object.meta().name
    }

    /// `None` for a kind that has no namespace.
    pub fn namespace(&self) -> Option<&str> {
        let is_namespaced = self.kind().names().is_namespaced;
        is_namespaced.then(|| self.object.meta().namespace())
    }

    /// The object that it makes where none exists yet.
    pub fn object(&self) -> Object {
        self.object.clone()
    }

    pub(super) fn written(&self) -> JsonText {
        self.object.meta().last_applied.clone().unwrap_or_default()
    }

    /// The same in `namespace`, unless it names its own.
    pub(super) fn defaulting_to(mut self, namespace: &str) -> Result<Manifest, String> {
        match self.object.meta().namespace.as_deref() {
            _ if self.namespace().is_none() => {}
            None | Some("") => self.object.meta_mut().namespace = Some(namespace.into()),
            Some(own) if own != namespace => {
                return Err(format!(
                    "the namespace from the provided object \"{own}\" does not match the namespace \"{namespace}\""
                ));
            }
            Some(_) => {}
        }
        Ok(self)
    }

    /// The same with `from` replaced wherever it occurs.
    pub(super) fn replacing(&self, from: &str, to: &str) -> Result<Manifest, String> {
        let mut value = self.written().replace(from, to).to_value();
        if let (Some(namespace), Some(metadata)) = (self.namespace(), value.get_mut("metadata")) {
            metadata["namespace"] = namespace.replace(from, to).into();
        }
        Manifest::new(self.kind(), value)
    }
}

impl Object {
    /// Reads an object and checks the fields that it has. It may still lack some that it needs.
    pub fn from_node<'t>(
        kind: Kind,
        node: Node<'t>,
        reading: &mut Reading<'t>,
    ) -> Result<Object, Vec<Fault>> {
        let read = reading.all_of(node, |reader| Object::read(kind, reader));
        let mut object =
            read.map_err(|faults| faults.into_iter().map(Fault::from).collect::<Vec<_>>())?;
        if !kind.names().is_namespaced {
            object.meta_mut().namespace = None;
        }
        if let Some(json) = node.text_at(&["metadata", "annotations", LAST_APPLIED]) {
            object.meta_mut().last_applied = Some(JsonText::verbatim(json));
        }
        fill_as_old_versions_did(&mut object, node);
        let mut faults = validate::fields(&object);
        for fault in &mut faults {
            fault.at = node.locate(&fault.path);
        }
        if faults.is_empty() {
            Ok(object)
        } else {
            Err(faults)
        }
    }
}

/// Beta versions, like ReplicationControllers, took a missing selector from the template.
fn fill_as_old_versions_did(object: &mut Object, node: Node) {
    let is_beta = || {
        node.text_at(&["apiVersion"])
            .is_some_and(|version| version.contains("beta"))
    };
    let workload = match object {
        Object::ReplicationController(workload) => workload,
        Object::Deployment(workload)
        | Object::ReplicaSet(workload)
        | Object::StatefulSet(workload)
        | Object::DaemonSet(workload)
            if is_beta() =>
        {
            workload
        }
        _ => return,
    };
    let spec = &mut std::sync::Arc::make_mut(workload).spec;
    if spec.selector.as_ref().is_none_or(LabelSelector::is_empty) {
        let labels = spec
            .template
            .as_ref()
            .map(|template| template.labels.clone());
        spec.selector = labels.map(LabelSelector::of);
    }
}
