//! The feasible nodes that get scored, in search order, and picking one of them.

use super::draw;
use crate::scheduler::lanes::{WIDTH, nth_lane, positions};

/// Some nodes of one block.
#[derive(Clone, Copy, Debug)]
pub struct Slice {
    pub block: usize,
    pub nodes: u64,
}

impl Slice {
    /// `None` for no nodes.
    #[inline(always)]
    pub fn of(block: usize, nodes: u64) -> Option<Slice> {
        (nodes != 0).then_some(Slice { block, nodes })
    }

    pub fn single(position: usize) -> Slice {
        Slice {
            block: position / WIDTH,
            nodes: 1 << (position % WIDTH),
        }
    }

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

/// Numbers the nodes of a window, to pick one.
#[derive(Clone, Debug, Default)]
pub struct Picker {
    /// For each slice, how many nodes come before it.
    earlier: Vec<u32>,
}

impl Picker {
    /// The position of the node that the lot falls on, and how many there were.
    #[inline(always)]
    pub fn pick(&mut self, window: &[Slice], lot: u32) -> (usize, usize) {
        if self.earlier.len() < window.len() {
            self.earlier.resize(window.len(), 0);
        }
        let (earlier, mut count) = (&mut self.earlier[..window.len()], 0);
        for (earlier, slice) in earlier.iter_mut().zip(window) {
            *earlier = count;
            count += slice.nodes.count_ones();
        }
        let rank = draw(lot, count as usize) as u32;
        let index = earlier.partition_point(|&earlier| earlier <= rank) - 1;
        let lane = nth_lane(window[index].nodes, rank - earlier[index]);
        (window[index].block * WIDTH + lane, count as usize)
    }
}
