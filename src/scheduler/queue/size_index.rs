//! Finds the first of many pods that is small enough in both cpu and memory.
//!
//! It is a tree over the pods in queue order. Each subtree knows its least cpu and least memory
//! for each of several bands of cpu. Plain minima would not do: a backlog soon holds only pods
//! that are small in one and large in the other, and every search would visit them all.

use std::ops::Range;

use fearless_simd::prelude::*;
use fearless_simd::{Level, Simd, dispatch, i16x16};

use crate::cluster::prefetch;
use crate::scheduler::lanes::positions;

const BANDS: usize = 16;
const FAN_OUT: usize = 8;
const LEAF: usize = 16;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Size {
    pub cpu_millis: i64,
    pub memory_bytes: i64,
}

impl Size {
    /// Room for any pod.
    pub const ANY: Size = Size {
        cpu_millis: i64::MAX - 1,
        memory_bytes: i64::MAX - 1,
    };

    /// That of an empty slot: it fits nowhere.
    const NONE: Size = Size {
        cpu_millis: i64::MAX,
        memory_bytes: i64::MAX,
    };

    fn fits(self, room: Size) -> bool {
        (self.cpu_millis <= room.cpu_millis) & (self.memory_bytes <= room.memory_bytes)
    }

    /// Rounding keeps the order, so whatever fits still does when both sides are rounded.
    fn rounded(self) -> Rounded {
        (logarithm(self.cpu_millis), logarithm(self.memory_bytes))
    }
}

/// The logarithms of cpu and memory.
type Rounded = (i16, i16);

/// The exponent and first nine digits of a float: steps of 0.2%, of which 32 fill a cache line.
fn logarithm(amount: i64) -> i16 {
    let bits = (amount.min(1 << 62) as f32 + 1.0).to_bits() - 1.0_f32.to_bits();
    (bits >> (f32::MANTISSA_DIGITS - 10)) as i16
}

#[derive(Clone, Copy, Debug)]
#[repr(align(64))]
struct Least {
    cpu: [i16; BANDS],
    memory: [i16; BANDS],
}

impl Least {
    const NONE: Least = Least {
        cpu: [i16::MAX; BANDS],
        memory: [i16::MAX; BANDS],
    };

    #[inline(always)]
    fn may_fit<S: Simd>(&self, simd: S, (cpu, memory): Rounded) -> bool {
        let has_cpu = i16x16::from_slice(simd, &self.cpu).simd_le(cpu);
        (has_cpu & i16x16::from_slice(simd, &self.memory).simd_le(memory)).any_true()
    }

    fn band(&self, band: usize) -> Rounded {
        (self.cpu[band], self.memory[band])
    }

    fn set_band(&mut self, band: usize, least: Rounded) {
        (self.cpu[band], self.memory[band]) = least;
    }
}

/// A bit for each subtree that may have a pod that fits.
#[inline(always)]
fn hopeful(subtrees: &[Least], room: Rounded) -> u64 {
    // Wider vectors would not repay the choosing of them.
    dispatch!(Level::baseline(), simd => {
        let mut bits = 0;
        for least in subtrees.iter().rev() {
            bits = bits << 1 | u64::from(least.may_fit(simd, room));
        }
        bits
    })
}

fn lesser(one: Rounded, other: Rounded) -> Rounded {
    (one.0.min(other.0), one.1.min(other.1))
}

#[derive(Clone, Debug, Default)]
pub struct SizeIndex {
    sizes: Vec<Size>,
    bands: Vec<u8>,
    /// The cpu at which each band but the first begins.
    edges: [i64; BANDS - 1],
    /// Leaves first. Empty while the pods are few enough to look at one by one.
    levels: Vec<Vec<Least>>,
}

impl SizeIndex {
    pub fn new(sizes: Vec<Size>) -> SizeIndex {
        let mut index = SizeIndex {
            sizes,
            ..SizeIndex::default()
        };
        index.rebuild();
        index
    }

    pub fn get(&self, slot: usize) -> Option<Size> {
        Some(self.sizes[slot]).filter(|size| *size != Size::NONE)
    }

    /// `slot` is an empty one, or the one after the last.
    pub fn insert(&mut self, slot: usize, size: Size) {
        if slot == self.sizes.len() {
            self.sizes.push(size);
            self.bands.push(0);
        }
        self.sizes[slot] = size;
        if slot >= LEAF * self.levels.first().map_or(1, Vec::len) {
            self.rebuild();
        } else {
            self.include(slot);
        }
    }

    pub fn remove(&mut self, slot: usize) {
        let (cpu, memory) = std::mem::replace(&mut self.sizes[slot], Size::NONE).rounded();
        let (band, mut node) = (usize::from(self.bands[slot]), slot / LEAF);
        let least = self.levels.first().map(|leaves| leaves[node].band(band));
        if least.is_none_or(|least| least.0 < cpu && least.1 < memory) {
            return;
        }
        let slots = self
            .sizes
            .iter()
            .zip(&self.bands)
            .skip(node * LEAF)
            .take(LEAF);
        let in_band =
            slots.filter(|(size, own)| usize::from(**own) == band && **size != Size::NONE);
        let mut least = in_band
            .map(|(size, _)| size.rounded())
            .fold(Least::NONE.band(0), lesser);
        for level in &mut self.levels {
            if level[node].band(band) == least {
                break;
            }
            level[node].set_band(band, least);
            node /= FAN_OUT;
            least = level
                .iter()
                .skip(node * FAN_OUT)
                .take(FAN_OUT)
                .map(|child| child.band(band))
                .fold(least, lesser);
        }
    }

    /// The first slot in `from..to` whose pod fits in `room`.
    pub fn first_fitting(&self, room: Size, from: usize, to: usize) -> Option<usize> {
        self.find(room, from, to, &|_| {})
    }

    /// As `first_fitting`. `expect` hears of the few slots that are about to be looked at.
    pub fn find(
        &self,
        room: Size,
        from: usize,
        to: usize,
        expect: &impl Fn(Range<usize>),
    ) -> Option<usize> {
        let to = to.min(self.sizes.len());
        let Some(top) = self.levels.len().checked_sub(1) else {
            return self.scan(room, from..to);
        };
        let rounded = room.rounded();
        let is_hopeful = from < to && hopeful(&self.levels[top], rounded) != 0;
        is_hopeful.then(|| self.search(top, (room, rounded), from..to, expect))?
    }

    /// `slots` are at most a leaf's.
    fn scan(&self, room: Size, slots: Range<usize>) -> Option<usize> {
        let sizes = self.sizes.get(slots.clone())?.iter();
        let fitting = sizes.rfold(0, |bits, size| bits << 1 | u64::from(size.fits(room)));
        positions(0, fitting)
            .next()
            .map(|index| slots.start + index)
    }

    /// `slots` are under one node of the level, which may have a pod that fits.
    fn search(
        &self,
        level: usize,
        room: (Size, Rounded),
        slots: Range<usize>,
        expect: &impl Fn(Range<usize>),
    ) -> Option<usize> {
        if level == 0 {
            expect(slots.clone());
            prefetch(&self.bands[slots.start]);
            return self.scan(room.0, slots);
        }
        let shift = LEAF.ilog2() + FAN_OUT.ilog2() * (level as u32 - 1);
        let first = slots.start >> shift;
        let children = &self.levels[level - 1][first..=(slots.end - 1) >> shift];
        positions(0, hopeful(children, room.1)).find_map(|index| {
            let start = (first + index) << shift;
            let within = slots.start.max(start)..slots.end.min(start + (1 << shift));
            self.search(level - 1, room, within, expect)
        })
    }

    fn include(&mut self, slot: usize) {
        let size = self.sizes[slot];
        let band = self
            .edges
            .iter()
            .filter(|&&edge| edge <= size.cpu_millis)
            .count();
        self.bands[slot] = band as u8;
        let mut node = slot / LEAF;
        for level in &mut self.levels {
            let (old, new) = (
                level[node].band(band),
                lesser(level[node].band(band), size.rounded()),
            );
            if new == old {
                break;
            }
            level[node].set_band(band, new);
            node /= FAN_OUT;
        }
    }

    /// Draws the bands afresh, with about as many pods in each, and leaves room to double.
    fn rebuild(&mut self) {
        self.bands.resize(self.sizes.len(), 0);
        self.levels.clear();
        if self.sizes.len() <= LEAF {
            return;
        }
        let sample = self
            .sizes
            .iter()
            .step_by(self.sizes.len().div_ceil(256))
            .filter(|size| **size != Size::NONE);
        let mut cpus: Vec<_> = sample.map(|size| size.cpu_millis).collect();
        cpus.sort_unstable();
        self.edges = std::array::from_fn(|edge| {
            cpus.get((edge + 1) * cpus.len() / BANDS)
                .copied()
                .unwrap_or(0)
        });
        let mut width = (2 * self.sizes.len()).div_ceil(LEAF);
        while self.levels.last().is_none_or(|top| top.len() > 1) {
            self.levels.push(vec![Least::NONE; width]);
            width = width.div_ceil(FAN_OUT);
        }
        for slot in 0..self.sizes.len() {
            if self.sizes[slot] != Size::NONE {
                self.include(slot);
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::time::RandomStream;

    #[test]
    fn it_finds_what_a_plain_scan_finds() {
        let mut random = RandomStream::new(1, "sizes");
        let size = |random: &mut RandomStream| Size {
            cpu_millis: random.below(2000) as i64,
            memory_bytes: random.below(1 << 33) as i64,
        };
        let (mut index, mut plain) = (SizeIndex::default(), Vec::new());
        for _ in 0..3000 {
            plain.push(Some(size(&mut random)));
            index.insert(plain.len() - 1, plain[plain.len() - 1].unwrap());
            let (room, from) = (size(&mut random), random.below(plain.len()));
            let expected =
                (from..plain.len()).find(|&slot| plain[slot].is_some_and(|size| size.fits(room)));
            assert_eq!(index.first_fitting(room, from, usize::MAX), expected);
            if let Some(slot) = expected {
                index.remove(slot);
                plain[slot] = None;
            }
        }
    }
}
