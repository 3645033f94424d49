//! Sets of nodes in stretches of eight blocks, whose words fill the widest vector.

use std::ops::Range;

use fearless_simd::prelude::*;
use fearless_simd::{Simd, u64x8};

use super::{WIDTH, before, nth_lane, positions};

/// The blocks of a stretch.
pub const STRETCH: usize = 8;
/// The nodes of a stretch.
pub const STRETCH_WIDTH: usize = STRETCH * WIDTH;

/// A word for each block of a stretch.
#[derive(Clone, Copy, Debug, Default)]
#[repr(align(64))]
pub struct Words(pub [u64; STRETCH]);

impl Words {
    #[inline(always)]
    pub fn load<S: Simd>(&self, simd: S) -> u64x8<S> {
        u64x8::from_slice(simd, &self.0)
    }

    #[inline(always)]
    pub fn store<S: Simd>(&mut self, words: u64x8<S>) {
        words.store_slice(&mut self.0);
    }
}

/// Every bit if it holds, else none. Masking with it spares a branch that would be mispredicted.
#[inline(always)]
pub fn all_if(holds: bool) -> u64 {
    u64::from(holds).wrapping_neg()
}

/// One stretch of a list that has a word for each block, and is padded to whole stretches.
#[inline(always)]
pub fn stretch_of<S: Simd>(simd: S, words: &[u64], stretch: usize) -> u64x8<S> {
    u64x8::from_slice(simd, &words.as_chunks::<STRETCH>().0[stretch])
}

/// Some nodes of one block.
#[derive(Clone, Copy, Debug)]
pub struct Slice {
    pub block: usize,
    pub nodes: u64,
}

impl Slice {
    pub fn positions(self) -> impl Iterator<Item = usize> {
        positions(self.block, self.nodes)
    }

    /// Those of its nodes that are in a set, which has a word for each block.
    #[inline(always)]
    pub fn within(self, words: &[u64]) -> Slice {
        Slice {
            nodes: self.nodes & words[self.block],
            ..self
        }
    }
}

/// Some nodes of one stretch.
#[derive(Clone, Copy, Debug, Default)]
pub struct Section {
    pub stretch: usize,
    pub nodes: Words,
    /// Working space for a pass over several sections, in what would be padding.
    pub note: u64,
}

/// The nodes of a stretch that come before a position.
#[inline(always)]
fn nodes_before<S: Simd>(simd: S, stretch: usize, position: usize) -> u64x8<S> {
    let blocks = u64x8::from_fn(simd, |block| block as u64) + (stretch * STRETCH) as u64;
    let last = (position / WIDTH) as u64;
    let [none, some, all] = [0, before(position % WIDTH), u64::MAX];
    let others = blocks
        .simd_eq(last)
        .select(u64x8::splat(simd, some), u64x8::splat(simd, none));
    blocks.simd_lt(last).select(u64x8::splat(simd, all), others)
}

impl Section {
    pub fn single(position: usize) -> Section {
        let mut section = Section {
            stretch: position / STRETCH_WIDTH,
            ..Section::default()
        };
        section.nodes.0[position / WIDTH % STRETCH] = 1 << (position % WIDTH);
        section
    }

    /// The nodes of a stretch that are in a range of positions.
    #[inline(always)]
    pub fn of_range<S: Simd>(simd: S, stretch: usize, range: &Range<usize>) -> Section {
        let mut section = Section {
            stretch,
            ..Section::default()
        };
        let earlier = nodes_before(simd, stretch, range.start);
        section
            .nodes
            .store(nodes_before(simd, stretch, range.end) & !earlier);
        section
    }

    /// Adds the sections that make up a range of positions.
    #[inline(always)]
    pub fn cover<S: Simd>(simd: S, range: Range<usize>, sections: &mut Vec<Section>) {
        for stretch in range.start / STRETCH_WIDTH..range.end.div_ceil(STRETCH_WIDTH) {
            sections.push(Section::of_range(simd, stretch, &range));
        }
    }

    #[inline(always)]
    pub fn keep<S: Simd>(&mut self, simd: S, nodes: u64x8<S>) {
        self.nodes.store(self.nodes.load(simd) & nodes);
    }

    /// Keeps the nodes that are in a set, which has a word for each block.
    #[inline(always)]
    pub fn keep_within<S: Simd>(&mut self, simd: S, words: &[u64]) {
        self.keep(simd, stretch_of(simd, words, self.stretch));
    }

    #[inline(always)]
    pub fn keep_before<S: Simd>(&mut self, simd: S, position: usize) {
        self.keep(simd, nodes_before(simd, self.stretch, position));
    }

    /// Whether any of its nodes is in a set, which has a word for each block.
    #[inline(always)]
    pub fn meets(&self, words: &[u64]) -> bool {
        let pairs = self
            .nodes
            .0
            .iter()
            .zip(&words.as_chunks::<STRETCH>().0[self.stretch]);
        pairs.fold(0, |any, (own, other)| any | own & other) != 0
    }

    /// The blocks in which it has any node.
    #[inline(always)]
    pub fn slices(self) -> impl Iterator<Item = Slice> + Clone {
        let blocks = self.nodes.0.into_iter().zip(self.stretch * STRETCH..);
        let slices = blocks.map(|(nodes, block)| Slice { block, nodes });
        slices.filter(|slice| slice.nodes != 0)
    }

    pub fn positions(self) -> impl Iterator<Item = usize> {
        self.slices().flat_map(Slice::positions)
    }

    #[inline(always)]
    pub fn count<S: Simd>(&self, simd: S) -> usize {
        self.nodes.load(simd).count_ones().reduce_sum() as usize
    }

    /// The position of the node that has `rank` of its nodes before it.
    #[inline(always)]
    pub fn nth<S: Simd>(&self, simd: S, rank: usize) -> usize {
        let (nodes, first) = (self.nodes.load(simd), self.stretch * STRETCH_WIDTH);
        if nodes.simd_eq(u64::MAX).all_true() {
            return first + rank;
        }
        let counts = nodes.count_ones();
        let mut so_far = counts + counts.shift_elements_right::<1>(0);
        so_far += so_far.shift_elements_right::<2>(0);
        so_far += so_far.shift_elements_right::<4>(0);
        let block = so_far.simd_gt(rank as u64).to_bitmask().trailing_zeros() as usize % STRETCH;
        let rank_in_block = rank as u64 - (so_far - counts)[block];
        first + block * WIDTH + nth_lane(simd.level(), self.nodes.0[block], rank_in_block as u32)
    }
}

/// The blocks in which any of `sections` has a node, in their order.
#[inline(always)]
pub fn slices_of(sections: &[Section]) -> impl Iterator<Item = Slice> + Clone {
    sections.iter().copied().flat_map(Section::slices)
}

/// Replaces the nodes of each of those blocks.
pub fn narrow_each(sections: &mut [Section], narrow: &dyn Fn(Slice) -> u64) {
    for section in sections {
        for slice in section.slices() {
            section.nodes.0[slice.block % STRETCH] = narrow(slice);
        }
    }
}

#[cfg(test)]
mod tests {
    use fearless_simd::{Level, dispatch};

    use super::*;
    use crate::time::RandomStream;

    #[test]
    fn they_hold_and_number_the_nodes_of_a_range_that_are_in_a_set() {
        let mut random = RandomStream::new(1, "sections");
        for level in [Level::new(), Level::baseline()].repeat(50) {
            let mut word = || u64::from(random.next_u32()) << random.below(33);
            let set: Vec<_> = (0..3 * STRETCH).map(|_| word()).collect();
            let start = random.below(3 * STRETCH_WIDTH);
            let range = start..start + 1 + random.below(3 * STRETCH_WIDTH - start);
            let (mut sections, mut numbered) = (Vec::new(), Vec::new());
            dispatch!(level, simd => {
                Section::cover(simd, range.clone(), &mut sections);
                for section in &mut sections {
                    section.keep_within(simd, &set);
                    numbered.extend((0..section.count(simd)).map(|rank| section.nth(simd, rank)));
                }
            });
            let is_in_set = |position: &usize| set[position / WIDTH] >> (position % WIDTH) & 1 == 1;
            let expected: Vec<_> = range.filter(is_in_set).collect();
            assert_eq!(numbered, expected);
            assert!(slices_of(&sections).flat_map(Slice::positions).eq(expected));
        }
    }
}
