//! A small count for each node, as a set of nodes for each binary digit.
//!
//! Most workloads have at most one pod on a node, and then this takes one bit a node.

use fearless_simd::prelude::*;
use fearless_simd::{Simd, u64x8};

use super::{STRETCH, WIDTH, all_if, stretch_of};

#[derive(Clone, Debug, Default)]
pub struct Planes {
    /// Plane after plane, the lowest digit first.
    words: Vec<u64>,
    words_a_plane: usize,
}

#[cold]
fn with_plane(mut words: Vec<u64>, words_a_plane: usize) -> Vec<u64> {
    words.resize(words.len() + words_a_plane, 0);
    words
}

impl Planes {
    /// A count of 0 for each of `length` nodes.
    pub fn reset(&mut self, length: usize) {
        self.words_a_plane = length.div_ceil(WIDTH).max(1).next_multiple_of(STRETCH);
        self.words.clear();
        self.words.resize(self.words_a_plane, 0);
    }

    pub fn bytes_a_plane(&self) -> usize {
        self.words_a_plane * size_of::<u64>()
    }

    /// The lowest digit first.
    #[inline(always)]
    pub fn digits(&self) -> impl Iterator<Item = &[u64]> {
        let mut rest = &self.words[..];
        std::iter::from_fn(move || rest.split_off(..self.words_a_plane))
    }

    #[inline]
    pub fn get(&self, position: usize) -> u32 {
        let (block, lane) = (position / WIDTH, position % WIDTH);
        let digits = self.digits().map(|plane| (plane[block] >> lane & 1) as u32);
        digits.zip(0..).map(|(digit, place)| digit << place).sum()
    }

    #[inline(always)]
    pub fn increase(&mut self, position: usize) {
        // The carry goes through every plane, as a branch on it would be mispredicted.
        let (mut index, mut carry) = (position / WIDTH, 1 << (position % WIDTH));
        while let Some(word) = self.words.get_mut(index) {
            (*word, carry) = (*word ^ carry, *word & carry);
            index += self.words_a_plane;
        }
        if carry != 0 {
            self.words = with_plane(std::mem::take(&mut self.words), self.words_a_plane);
            self.words[index] = carry;
        }
    }

    /// As `increase` for each of `positions`, which it counts.
    #[inline(always)]
    pub fn increase_each(&mut self, positions: impl Iterator<Item = usize>) -> usize {
        // A local's fields stay in registers, where the compiler cannot tell that of a reference's.
        let mut planes = std::mem::take(self);
        let mut count = 0;
        for position in positions {
            planes.increase(position);
            count += 1;
        }
        *self = planes;
        count
    }

    /// The count must be above 0.
    #[inline]
    pub fn decrease(&mut self, position: usize) {
        let (mut index, bit) = (position / WIDTH, 1 << (position % WIDTH));
        loop {
            self.words[index] ^= bit;
            if self.words[index] & bit == 0 {
                return;
            }
            index += self.words_a_plane;
        }
    }

    /// The nodes of a stretch that count more than `limit`.
    #[inline(always)]
    pub fn over<S: Simd>(&self, simd: S, stretch: usize, limit: u64) -> u64x8<S> {
        let (mut nodes, mut rest) = (u64x8::splat(simd, 0), limit);
        for plane in self.digits() {
            let word = stretch_of(simd, plane, stretch);
            // A higher digit that differs from the limit's overrules all the lower ones.
            nodes = if rest & 1 == 1 {
                nodes & word
            } else {
                nodes | word
            };
            rest >>= 1;
        }
        nodes & all_if(rest == 0)
    }

    /// The smallest count of some nodes of a block, of which there must be any.
    #[inline]
    pub fn least(&self, block: usize, mut nodes: u64) -> u32 {
        let mut least = 0;
        for plane in self.words.rchunks_exact(self.words_a_plane) {
            let lower = nodes & !plane[block];
            least = least << 1 | u32::from(lower == 0);
            nodes = if lower == 0 { nodes } else { lower };
        }
        least
    }
}

#[cfg(test)]
mod tests {
    use fearless_simd::{Level, dispatch};

    use super::*;
    use crate::scheduler::lanes::positions;
    use crate::time::RandomStream;

    #[test]
    fn they_count_as_plain_numbers_do() {
        let mut random = RandomStream::new(1, "planes");
        let (mut planes, mut plain) = (Planes::default(), [0_u32; 2 * WIDTH]);
        planes.reset(plain.len());
        for _ in 0..5000 {
            let position = random.below(plain.len());
            if plain[position] > 0 && random.below(3) == 0 {
                planes.decrease(position);
                plain[position] -= 1;
            } else {
                planes.increase(position);
                plain[position] += 1;
            }
            assert_eq!(planes.get(position), plain[position]);

            let (block, limit) = (position / WIDTH, random.below(40) as u32);
            let over = positions(block, u64::MAX).filter(|&other| plain[other] > limit);
            let found = dispatch!(Level::new(), simd => planes.over(simd, 0, limit.into())[block]);
            assert!(over.eq(positions(block, found)));

            let nodes = u64::from(random.next_u32()) | 1 << (position % WIDTH);
            let least = positions(block, nodes).map(|other| plain[other]).min();
            assert_eq!(Some(planes.least(block, nodes)), least);
        }
    }
}
