//! Finds the first of many pods that is small enough in both cpu and memory.
//!
//! It is a tree over the pods in queue order. Each subtree knows its least cpu and least memory
//! for each of several bands of cpu. Plain minima would not do: a backlog soon holds only pods
//! that are small in one and large in the other, and every search would visit them all.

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
        self.cpu_millis <= room.cpu_millis && self.memory_bytes <= room.memory_bytes
    }

    /// Rounding keeps the order, so whatever fits still does when both sides are rounded.
    fn rounded(self) -> (f32, f32) {
        (self.cpu_millis as f32, self.memory_bytes as f32)
    }
}

#[derive(Clone, Copy, Debug)]
struct Least {
    cpu: [f32; BANDS],
    memory: [f32; BANDS],
}

impl Least {
    const NONE: Least = Least {
        cpu: [f32::MAX; BANDS],
        memory: [f32::MAX; BANDS],
    };

    #[inline]
    fn may_fit(&self, (cpu, memory): (f32, f32)) -> bool {
        // Whole-lane masks, rather than booleans, let the compiler use vectors.
        let mut any = 0;
        for band in 0..BANDS {
            any |= -i32::from(self.cpu[band] <= cpu) & -i32::from(self.memory[band] <= memory);
        }
        any != 0
    }

    fn band(&self, band: usize) -> (f32, f32) {
        (self.cpu[band], self.memory[band])
    }

    fn set_band(&mut self, band: usize, least: (f32, f32)) {
        (self.cpu[band], self.memory[band]) = least;
    }
}

fn lesser(one: (f32, f32), other: (f32, f32)) -> (f32, f32) {
    (
        if other.0 < one.0 { other.0 } else { one.0 },
        if other.1 < one.1 { other.1 } else { one.1 },
    )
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
        self.sizes[slot] = Size::NONE;
        let (band, mut node) = (usize::from(self.bands[slot]), slot / LEAF);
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
        let to = to.min(self.sizes.len());
        match self.levels.len() {
            0 => (from..to).find(|&slot| self.sizes[slot].fits(room)),
            depth => self.search(depth - 1, 0, room, from..to),
        }
    }

    fn search(
        &self,
        level: usize,
        node: usize,
        room: Size,
        slots: std::ops::Range<usize>,
    ) -> Option<usize> {
        if slots.is_empty() || !self.levels[level][node].may_fit(room.rounded()) {
            return None;
        }
        if level == 0 {
            return slots.into_iter().find(|&slot| self.sizes[slot].fits(room));
        }
        let shift = LEAF.ilog2() + FAN_OUT.ilog2() * (level as u32 - 1);
        let children = slots.start >> shift..=(slots.end - 1) >> shift;
        children
            .filter(|&child| self.levels[level - 1][child].may_fit(room.rounded()))
            .find_map(|child| {
                self.search(
                    level - 1,
                    child,
                    room,
                    slots.start.max(child << shift)..slots.end.min((child + 1) << shift),
                )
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
