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

#[inline(always)]
pub fn node_count(slices: impl Iterator<Item = Slice>) -> usize {
    slices.map(|slice| slice.nodes.count_ones() as usize).sum()
}

/// The position of the node of the window that the lot falls on, and how many there were.
#[inline(always)]
pub fn pick(window: &[Slice], lot: u32) -> (usize, usize) {
    let count = node_count(window.iter().copied());
    let mut rank = draw(lot, count) as u32;
    for slice in window {
        if rank < slice.nodes.count_ones() {
            return (slice.block * WIDTH + nth_lane(slice.nodes, rank), count);
        }
        rank -= slice.nodes.count_ones();
    }
    unreachable!("a window that is scored has nodes")
}
