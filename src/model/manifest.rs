//! An object as its author wrote it, to be applied or created.

use std::sync::Arc;

use serde_json::Value;

use super::{Kind, Object, Text};

/// A checked manifest. Clones are cheap.
#[derive(Clone, Debug)]
pub struct Manifest {
    /// Its `last_applied` is the manifest itself.
    object: Object,
}

impl Manifest {
    pub fn new(kind: Kind, value: Value) -> Result<Manifest, String> {
        let mut object = Object::read(kind, &value).map_err(|error| error.to_string())?;
        object.meta_mut().last_applied = Some(Arc::new(value));
        Ok(Manifest { object })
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
}
