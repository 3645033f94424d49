//! Objects that only ever get read: classes, claims, Services, quotas and the like.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::{Change, Cluster};
use crate::model::{Kind, Labels, Object, Text, keys};

type ByName = BTreeMap<Text, Object>;

/// Objects by kind, namespace and name. The namespace of a cluster-wide kind is empty.
#[derive(Clone, Debug, Default)]
pub struct Store(BTreeMap<Kind, Arc<BTreeMap<Text, ByName>>>);

impl Store {
    pub fn object(&self, kind: Kind, namespace: &str, name: &str) -> Option<&Object> {
        self.0.get(&kind)?.get(namespace)?.get(name)
    }

    /// By namespace, then name.
    pub fn objects(&self, kind: Kind) -> impl Iterator<Item = &Object> {
        self.0
            .get(&kind)
            .into_iter()
            .flat_map(|spaces| spaces.values())
            .flat_map(ByName::values)
    }

    pub fn get<T: 'static>(&self, kind: Kind, namespace: &str, name: &str) -> Option<&Arc<T>> {
        self.object(kind, namespace, name)?.body()
    }

    pub fn all<T: 'static>(&self, kind: Kind) -> impl Iterator<Item = &Arc<T>> {
        self.objects(kind).filter_map(Object::body)
    }

    pub fn in_namespace<T: 'static>(
        &self,
        kind: Kind,
        namespace: &str,
    ) -> impl Iterator<Item = &Arc<T>> + use<'_, T> {
        let objects = self.0.get(&kind).and_then(|spaces| spaces.get(namespace));
        objects
            .into_iter()
            .flat_map(ByName::values)
            .filter_map(Object::body)
    }

    pub fn namespace_labels(&self, namespace: &str) -> Labels {
        let stored = self.object(Kind::Namespace, "", namespace);
        let mut labels = stored
            .map(|object| object.meta().labels.clone())
            .unwrap_or_default();
        labels.insert(keys::NAMESPACE_NAME, namespace);
        labels
    }

    fn names_mut(&mut self, kind: Kind, namespace: &str) -> &mut ByName {
        Arc::make_mut(self.0.entry(kind).or_default())
            .entry(namespace.into())
            .or_default()
    }
}

impl Cluster {
    pub fn store(&self) -> &Store {
        &self.store
    }

    /// Adds or replaces an object of a kind that has no table of its own.
    pub fn store_object(&mut self, object: Object) {
        let (kind, meta) = (object.kind(), object.meta());
        let namespace = if kind.names().is_namespaced {
            meta.namespace()
        } else {
            ""
        };
        let name = meta.name.clone();
        self.store.names_mut(kind, namespace).insert(name, object);
        self.note_stored(kind);
    }

    pub fn unstore_object(&mut self, kind: Kind, namespace: &str, name: &str) -> Option<Object> {
        let object = self.store.names_mut(kind, namespace).remove(name)?;
        self.note_stored(kind);
        Some(object)
    }

    fn note_stored(&mut self, kind: Kind) {
        match kind {
            Kind::Namespace => self.regroup_by_namespace(),
            Kind::ResourceQuota => self.reset_quotas(),
            _ => {}
        }
        self.changes.push(Change::Object(kind));
    }
}
