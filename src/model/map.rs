//! A small sorted map with shared strings: a dump holds a million of them, a few entries each.

use std::borrow::Cow;
use std::fmt;
use std::marker::PhantomData;
use std::sync::Arc;

use serde::de::{IgnoredAny, MapAccess, Visitor};
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::Quantity;

/// A string that is cheap to clone.
pub type Text = Arc<str>;
/// The labels or annotations of an object.
pub type Labels = Map<Text>;
/// Amounts by the name of their resource.
pub type ResourceList = Map<Quantity>;

/// Values by name, in the order of their names.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Map<V>(
    /// `None` for no entries. Clones share them, and a change makes a copy.
    Option<Arc<[(Text, V)]>>,
);

impl<V> Default for Map<V> {
    fn default() -> Self {
        Map(None)
    }
}

impl<V> Map<V> {
    fn entries(&self) -> &[(Text, V)] {
        self.0.as_deref().unwrap_or_default()
    }

    /// Of two entries with one key, the later wins.
    fn of_entries(mut entries: Vec<(Text, V)>) -> Map<V> {
        if !entries.is_sorted_by(|left, right| left.0 < right.0) {
            entries.reverse();
            entries.sort_by(|left, right| left.0.cmp(&right.0));
            entries.dedup_by(|left, right| left.0 == right.0);
        }
        Map((!entries.is_empty()).then(|| entries.into()))
    }

    /// The value under `key`.
    pub fn get(&self, key: &str) -> Option<&V> {
        self.iter()
            .find(|(name, _)| &***name == key)
            .map(|(_, value)| value)
    }

    /// Whether `key` has a value.
    pub fn contains(&self, key: &str) -> bool {
        self.get(key).is_some()
    }

    /// The entries, by name.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = (&Text, &V)> + Clone {
        self.entries().iter().map(|(key, value)| (key, value))
    }

    /// Whether there are no entries.
    pub fn is_empty(&self) -> bool {
        self.0.is_none()
    }
}

impl<V: Clone> Map<V> {
    /// Sets `key`, replacing any value that it had.
    pub fn insert(&mut self, key: impl Into<Text>, value: impl Into<V>) {
        let key = key.into();
        let (Ok(index) | Err(index)) = self.entries().binary_search_by(|(name, _)| name.cmp(&key));
        let (before, rest) = self.entries().split_at(index);
        let replaced = rest.first().is_some_and(|(name, _)| *name == key);
        let after = rest[usize::from(replaced)..].iter().cloned();
        let entries = before
            .iter()
            .cloned()
            .chain([(key, value.into())])
            .chain(after);
        self.0 = Some(entries.collect());
    }

    /// Takes `key` out, and returns the value that it had.
    pub fn remove(&mut self, key: &str) -> Option<V> {
        let value = self.get(key)?.clone();
        let others = self.entries().iter().filter(|(name, _)| &**name != key);
        *self = others.cloned().collect();
        Some(value)
    }

    /// Adds the entries of `defaults` that this map lacks.
    pub fn fill_from(&mut self, defaults: &Map<V>) {
        if self.is_empty() {
            self.clone_from(defaults);
        } else if defaults.iter().any(|(key, _)| !self.contains(key)) {
            *self = Map::of_entries([defaults.entries(), self.entries()].concat());
        }
    }
}

impl Labels {
    /// The value under `key`, as a plain string.
    pub fn value(&self, key: &str) -> Option<&str> {
        self.get(key).map(|value| &**value)
    }

    /// Whether every entry of `wanted` is here.
    pub fn includes(&self, wanted: &Labels) -> bool {
        wanted
            .iter()
            .all(|(key, value)| self.get(key) == Some(value))
    }
}

impl<K: Into<Text>, V> FromIterator<(K, V)> for Map<V> {
    fn from_iter<I: IntoIterator<Item = (K, V)>>(entries: I) -> Self {
        let entries = entries.into_iter();
        Map::of_entries(entries.map(|(key, value)| (key.into(), value)).collect())
    }
}

/// An empty map is written as null, which `Object::to_value` then leaves out.
impl<V: Serialize> Serialize for Map<V> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        if self.is_empty() {
            return serializer.serialize_none();
        }
        serializer.collect_map(self.iter())
    }
}

/// Borrows where it can, unlike a bare `Cow`.
#[derive(Deserialize)]
#[serde(transparent)]
struct Key<'a>(#[serde(borrow)] Cow<'a, str>);

struct MapVisitor<V>(fn(&str) -> bool, PhantomData<V>);

impl<'de, V: Deserialize<'de>> Visitor<'de> for MapVisitor<V> {
    type Value = Map<V>;

    fn expecting(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str("a map")
    }

    fn visit_none<E>(self) -> Result<Map<V>, E> {
        Ok(Map::default())
    }

    fn visit_some<D: Deserializer<'de>>(self, inner: D) -> Result<Map<V>, D::Error> {
        inner.deserialize_map(self)
    }

    fn visit_map<A: MapAccess<'de>>(self, mut given: A) -> Result<Map<V>, A::Error> {
        let mut entries: Vec<(Text, V)> = Vec::with_capacity(given.size_hint().unwrap_or(0));
        while let Some(Key(key)) = given.next_key()? {
            if self.0(&key) {
                entries.push((Text::from(key), given.next_value()?));
            } else {
                given.next_value::<IgnoredAny>()?;
            }
        }
        Ok(Map::of_entries(entries))
    }
}

/// Reads a map, and keeps the entries whose keys are wanted.
pub(super) fn entries_where<'de, D: Deserializer<'de>, V: Deserialize<'de>>(
    deserializer: D,
    is_wanted: fn(&str) -> bool,
) -> Result<Map<V>, D::Error> {
    deserializer.deserialize_option(MapVisitor(is_wanted, PhantomData))
}

impl<'de, V: Deserialize<'de>> Deserialize<'de> for Map<V> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        entries_where(deserializer, |_| true)
    }
}
