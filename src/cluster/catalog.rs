//! Things that are known by a key and given an id, and are never removed.

use std::borrow::Borrow;
use std::hash::Hash;
use std::ops::{Index, IndexMut};
use std::sync::Arc;

use super::{Id, IdVec, OrderedSet};

/// As with a `Table`, clones share what they do not change.
#[derive(Clone, Debug)]
pub struct Catalog<K, I, V> {
    keys: Arc<OrderedSet<K>>,
    /// Those that have come since `keys` was first shared.
    later_keys: OrderedSet<K>,
    values: IdVec<I, V>,
}

impl<K, I, V> Default for Catalog<K, I, V> {
    fn default() -> Self {
        Catalog {
            keys: Arc::default(),
            later_keys: OrderedSet::default(),
            values: IdVec::default(),
        }
    }
}

impl<K: Hash + Eq, I: Id, V: Clone> Catalog<K, I, V> {
    pub fn find<Q: Hash + Eq + ?Sized>(&self, key: &Q) -> Option<I>
    where
        K: Borrow<Q>,
    {
        let later = || Some(self.keys.len() + self.later_keys.get_index_of(key)?);
        self.keys
            .get_index_of(key)
            .or_else(later)
            .map(I::from_index)
    }

    /// For a key that it lacks.
    pub fn add(&mut self, key: K, value: V) -> I {
        let is_new = match Arc::get_mut(&mut self.keys) {
            Some(keys) if self.later_keys.is_empty() => keys.insert(key),
            _ => self.later_keys.insert(key),
        };
        assert!(is_new, "a key was added twice");
        self.values.push(value)
    }

    pub fn find_or_add(&mut self, key: K, value: impl FnOnce() -> V) -> I {
        self.find(&key).unwrap_or_else(|| self.add(key, value()))
    }

    pub fn key(&self, id: I) -> &K {
        let later = || &self.later_keys[id.index() - self.keys.len()];
        self.keys.get_index(id.index()).unwrap_or_else(later)
    }

    pub fn ids(&self) -> impl ExactSizeIterator<Item = I> + use<K, I, V> {
        (0..self.values.len()).map(I::from_index)
    }

    pub fn values_mut(&mut self) -> impl Iterator<Item = &mut V> {
        self.values.values_mut()
    }
}

impl<K, I: Id, V> Index<I> for Catalog<K, I, V> {
    type Output = V;

    #[inline(always)]
    fn index(&self, id: I) -> &V {
        &self.values[id]
    }
}

impl<K, I: Id, V: Clone> IndexMut<I> for Catalog<K, I, V> {
    #[inline(always)]
    fn index_mut(&mut self, id: I) -> &mut V {
        &mut self.values[id]
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::cluster::ClassId;

    #[test]
    fn keys_keep_their_ids_in_clones_that_come_and_go() {
        let mut catalog = Catalog::<String, ClassId, u32>::default();
        let first = catalog.add("first".into(), 1);
        let earlier = catalog.clone();
        let second = catalog.add("second".into(), 2);
        assert_eq!(
            (earlier.find("first"), earlier.find("second")),
            (Some(first), None)
        );
        drop(earlier);
        let third = catalog.add("third".into(), 3);
        for (id, key, value) in [
            (first, "first", 1),
            (second, "second", 2),
            (third, "third", 3),
        ] {
            assert_eq!(
                (catalog.find(key), &**catalog.key(id), catalog[id]),
                (Some(id), key, value)
            );
        }
    }
}
