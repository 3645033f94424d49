//! Typed ids, and the vectors that they index.

use std::marker::PhantomData;
use std::num::NonZeroU32;
use std::ops::{Index, IndexMut};

use super::Table;

/// A small, dense number.
pub trait Id: Copy {
    fn from_index(index: usize) -> Self;
    fn index(self) -> usize;
}

macro_rules! id_type {
    ($(#[$doc:meta])* $name:ident) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub struct $name(std::num::NonZeroU32);

        impl $crate::cluster::Id for $name {
            #[inline]
            fn from_index(index: usize) -> Self {
                Self(std::num::NonZeroU32::MIN.saturating_add(index as u32))
            }

            #[inline]
            fn index(self) -> usize {
                self.0.get() as usize - 1
            }
        }
    };
}
pub(crate) use id_type;

id_type!(
    /// A node name. It outlives the node, as pods may still be bound to that name.
    NodeId
);
id_type!(
    /// A kind of pod: see [`super::Class`].
    ClassId
);
id_type!(
    /// A controller of pods. Ids are never used again.
    OwnerId
);
id_type!(
    /// The classes that a [`super::groups::PodQuery`] selects.
    GroupId
);
id_type!(BudgetId);
id_type!(ResourceId);

impl ResourceId {
    pub const CPU: ResourceId = ResourceId(NonZeroU32::MIN);
    pub const MEMORY: ResourceId = ResourceId(NonZeroU32::MIN.saturating_add(1));
    pub const PODS: ResourceId = ResourceId(NonZeroU32::MIN.saturating_add(2));
    pub const EPHEMERAL_STORAGE: ResourceId = ResourceId(NonZeroU32::MIN.saturating_add(3));
}

/// A pod. Slots are used again, so an id kept past the end of a tick needs `Cluster::live_pod`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct PodId {
    pub(super) slot: u32,
    pub(super) generation: u32,
}

impl PodId {
    /// A dense index for side tables, unique among the pods alive.
    pub fn slot(self) -> usize {
        self.slot as usize
    }
}

/// A vector that only one kind of id can index.
#[derive(Clone, Debug)]
pub struct IdVec<I, T>(Table<T>, PhantomData<I>);

impl<I, T> Default for IdVec<I, T> {
    fn default() -> Self {
        IdVec(Table::default(), PhantomData)
    }
}

impl<I: Id, T> IdVec<I, T> {
    #[inline]
    pub fn get(&self, id: I) -> Option<&T> {
        self.0.get(id.index())
    }

    pub fn len(&self) -> usize {
        self.0.len()
    }

    pub fn clear(&mut self) {
        self.0.clear();
    }

    pub fn iter(&self) -> impl Iterator<Item = (I, &T)> {
        self.0
            .iter()
            .enumerate()
            .map(|(index, value)| (I::from_index(index), value))
    }
}

impl<I: Id, T: Clone> IdVec<I, T> {
    pub fn push(&mut self, value: T) -> I {
        self.0.push(value);
        I::from_index(self.0.len() - 1)
    }

    pub fn values_mut(&mut self) -> impl Iterator<Item = &mut T> {
        self.0.iter_mut()
    }

    /// For side tables: grows the vector with default values to hold `id`.
    #[inline]
    pub fn entry(&mut self, id: I) -> &mut T
    where
        T: Default,
    {
        self.0.entry(id.index(), T::default)
    }
}

impl<I: Id, T> Index<I> for IdVec<I, T> {
    type Output = T;
    #[inline]
    fn index(&self, id: I) -> &T {
        &self.0[id.index()]
    }
}

impl<I: Id, T: Clone> IndexMut<I> for IdVec<I, T> {
    #[inline]
    fn index_mut(&mut self, id: I) -> &mut T {
        &mut self.0[id.index()]
    }
}
