//! A vector whose copies cost only what they go on to change.
//!
//! A drill copies a whole run and then moves a few pods. So the clone of a large table keeps its
//! entries where further clones can share them, and each holds its own changes on top. A table
//! that is changed much becomes a plain vector again.

use std::ops::{Index, IndexMut};
use std::sync::Arc;

use rustc_hash::FxHashMap;

/// Up to so many entries, or so many bytes of entries that own nothing, copying costs less.
const COPIED_ENTRIES_MAX: usize = 128;
const COPIED_BYTES_MAX: usize = 64 << 10;
/// What a write to a layer costs, against copying an entry and adding one to the layer.
const WRITES_A_COPY: usize = 4;
const WRITES_AN_ADDITION: usize = 16;

#[derive(Debug)]
pub struct Table<T> {
    /// Empty while there are layers, so that a check of bounds is all it takes to tell.
    plain: Vec<T>,
    layers: Option<Box<Layers<T>>>,
}

#[derive(Clone, Debug)]
struct Layers<T> {
    shared: Arc<Vec<T>>,
    /// What has been changed or added, by index.
    own: FxHashMap<usize, T>,
    len: usize,
    /// How many more writes it takes until copying all of it would have been cheaper.
    writes_left: usize,
}

impl<T> Layers<T> {
    #[cold]
    #[inline(never)]
    fn get(&self, index: usize) -> Option<&T> {
        self.own.get(&index).or(self.shared.get(index))
    }
}

impl<T: Clone> Layers<T> {
    fn over(entries: Vec<T>) -> Layers<T> {
        Layers {
            own: FxHashMap::default(),
            len: entries.len(),
            writes_left: entries.len() * WRITES_A_COPY,
            shared: Arc::new(entries),
        }
    }

    fn charge(&mut self, writes: usize) {
        self.writes_left = self.writes_left.saturating_sub(writes);
    }

    fn get_mut(&mut self, index: usize) -> &mut T {
        let is_own = self.own.contains_key(&index);
        self.charge(if is_own { 1 } else { WRITES_AN_ADDITION });
        self.own
            .entry(index)
            .or_insert_with(|| self.shared[index].clone())
    }

    fn push(&mut self, value: T) {
        self.charge(WRITES_AN_ADDITION);
        self.own.insert(self.len, value);
        self.len += 1;
    }

    fn into_plain(mut self) -> Vec<T> {
        let mut entries = Arc::unwrap_or_clone(self.shared);
        let added = (entries.len()..self.len).filter_map(|index| self.own.remove(&index));
        entries.extend(added);
        for (index, value) in self.own {
            entries[index] = value;
        }
        entries
    }
}

impl<T> Default for Table<T> {
    fn default() -> Self {
        Table {
            plain: Vec::new(),
            layers: None,
        }
    }
}

/// The first clone copies every entry. Clones of that clone share them.
impl<T: Clone> Clone for Table<T> {
    fn clone(&self) -> Self {
        let (plain, layers) = (self.plain.clone(), self.layers.clone());
        let is_cheap = plain.len() <= COPIED_ENTRIES_MAX
            || (!std::mem::needs_drop::<T>() && size_of_val(&plain[..]) <= COPIED_BYTES_MAX);
        if is_cheap {
            return Table { plain, layers };
        }
        Table {
            plain: Vec::new(),
            layers: Some(Box::new(Layers::over(plain))),
        }
    }
}

impl<T> Table<T> {
    #[inline]
    pub fn len(&self) -> usize {
        self.layers
            .as_ref()
            .map_or(self.plain.len(), |layers| layers.len)
    }

    #[inline]
    pub fn get(&self, index: usize) -> Option<&T> {
        match self.plain.get(index) {
            Some(value) => Some(value),
            None => self.layers.as_ref()?.get(index),
        }
    }

    #[inline]
    pub fn iter(&self) -> impl Iterator<Item = &T> {
        let layered = 0..self.layers.as_ref().map_or(0, |layers| layers.len);
        self.plain
            .iter()
            .chain(layered.map(|index| self.in_layers(index)))
    }

    pub fn clear(&mut self) {
        self.plain.clear();
        self.layers = None;
    }

    #[cold]
    #[inline(never)]
    fn in_layers(&self, index: usize) -> &T {
        self.get(index).expect("an index within the table")
    }
}

impl<T: Clone> Table<T> {
    #[inline(always)]
    pub fn push(&mut self, value: T) {
        if self.layers.is_none() {
            return self.plain.push(value);
        }
        self.push_to_layers(value);
    }

    /// Grows the table with `filler` until it has this index.
    #[inline(always)]
    pub fn entry(&mut self, index: usize, filler: impl FnOnce() -> T) -> &mut T {
        if index >= self.plain.len() {
            return self.distant_entry(index, filler());
        }
        &mut self.plain[index]
    }

    /// As writing to `entry`, but quick for the index that comes next.
    #[inline(always)]
    pub fn set(&mut self, index: usize, value: T, filler: T) {
        if index == self.plain.len() && self.layers.is_none() {
            self.plain.push(value);
        } else {
            *self.entry(index, || filler) = value;
        }
    }

    #[inline]
    pub fn iter_mut(&mut self) -> impl Iterator<Item = &mut T> {
        if self.layers.is_some() {
            self.make_plain();
        }
        self.plain.iter_mut()
    }

    #[cold]
    fn make_plain(&mut self) {
        if let Some(layers) = self.layers.take() {
            self.plain = layers.into_plain();
        }
    }

    /// Call it before each write to the layers.
    fn drop_layers_unless_they_pay(&mut self) {
        let is_useless =
            |layers: &Layers<T>| layers.writes_left == 0 || Arc::strong_count(&layers.shared) == 1;
        if self.layers.as_deref().is_some_and(is_useless) {
            self.make_plain();
        }
    }

    #[cold]
    #[inline(never)]
    fn push_to_layers(&mut self, value: T) {
        self.drop_layers_unless_they_pay();
        match &mut self.layers {
            Some(layers) => layers.push(value),
            None => self.plain.push(value),
        }
    }

    #[cold]
    #[inline(never)]
    fn in_layers_mut(&mut self, index: usize) -> &mut T {
        self.drop_layers_unless_they_pay();
        match &mut self.layers {
            Some(layers) => layers.get_mut(index),
            None => &mut self.plain[index],
        }
    }

    #[cold]
    #[inline(never)]
    fn distant_entry(&mut self, index: usize, filler: T) -> &mut T {
        while self.layers.is_some() && self.len() <= index {
            self.push_to_layers(filler.clone());
        }
        if self.len() <= index {
            self.plain.resize(index + 1, filler);
        }
        &mut self[index]
    }
}

impl<T> Index<usize> for Table<T> {
    type Output = T;

    #[inline(always)]
    fn index(&self, index: usize) -> &T {
        match self.plain.get(index) {
            Some(value) => value,
            None => self.in_layers(index),
        }
    }
}

impl<T: Clone> IndexMut<usize> for Table<T> {
    #[inline(always)]
    fn index_mut(&mut self, index: usize) -> &mut T {
        if index >= self.plain.len() {
            return self.in_layers_mut(index);
        }
        &mut self.plain[index]
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::time::RandomStream;

    #[test]
    fn clones_of_clones_each_behave_as_a_vector_of_their_own() {
        let mut random = RandomStream::new(1, "tables");
        let (mut first, mut layered) = (Table::default(), 0);
        *first.entry(2 * COPIED_ENTRIES_MAX, String::new) = "last".into();
        let mut pairs = vec![(first.iter().cloned().collect::<Vec<_>>(), first)];
        for step in 0..4000 {
            let (chosen, has_others) = (random.below(pairs.len()), pairs.len() > 1);
            let (plain, table) = &mut pairs[chosen];
            let (index, value) = (random.below(plain.len() + 3), step.to_string());
            match random.below(20) {
                0 | 1 => {
                    let copy = (plain.clone(), table.clone());
                    pairs.push(copy);
                }
                2 if has_others => drop(pairs.swap_remove(chosen)),
                3..6 => {
                    plain.push(value.clone());
                    table.push(value);
                }
                _ => {
                    plain.resize(plain.len().max(index + 1), String::new());
                    plain[index] += &value;
                    *table.entry(index, String::new) += &value;
                    layered += usize::from(table.layers.is_some());
                }
            }
        }
        assert!((500..2500).contains(&layered), "{layered} writes to layers");
        for (plain, table) in &pairs {
            assert!(table.iter().eq(plain));
            assert_eq!(table.get(plain.len()), None);
        }
    }
}
