//! Blocks of 64 nodes: a number for each in `Lanes`, or a bit for each in a `u64`.
//!
//! Every number is an integer held in a double, which is exact and divides without a detour.
//! Functions that take a `Simd` are always inlined, so that they get their caller's instructions.

use fearless_simd::prelude::*;
use fearless_simd::{Level, Simd, f64x8};

pub const WIDTH: usize = 64;

/// The widest vector instructions to use. No choice changes a result.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Vectors {
    /// The best that the processor has.
    #[default]
    Best,
    /// On x86, AVX2 at most.
    Avx2,
    /// Only what every processor of this kind has.
    Baseline,
}

impl Vectors {
    pub(super) fn level(self) -> Level {
        match self {
            Vectors::Baseline => Level::baseline(),
            #[cfg(any(target_arch = "x86", target_arch = "x86_64"))]
            Vectors::Avx2 => Level::new().as_avx2().map_or(Level::new(), Level::Avx2),
            _ => Level::new(),
        }
    }
}

#[derive(Clone, Copy, Debug)]
#[repr(align(64))]
pub struct Lanes(pub [f64; WIDTH]);

impl Default for Lanes {
    fn default() -> Self {
        Lanes([0.0; WIDTH])
    }
}

/// Where each vector of a block starts.
#[inline(always)]
pub fn vectors<S: Simd>() -> impl Iterator<Item = usize> {
    (0..WIDTH / S::f64s::LEN).map(|index| index * S::f64s::LEN)
}

#[inline(always)]
pub fn splat<S: Simd>(simd: S, value: f64) -> S::f64s {
    S::f64s::splat(simd, value)
}

/// `chosen` where the block's bit is set, `otherwise` elsewhere, for the vector that starts at `at`.
#[inline(always)]
pub fn choose<S: Simd>(
    simd: S,
    bits: u64,
    at: usize,
    chosen: S::f64s,
    otherwise: S::f64s,
) -> S::f64s {
    S::mask64s::from_bitmask(simd, bits >> at).select(chosen, otherwise)
}

/// Integer division of small numbers by one divisor, without dividing each.
#[derive(Clone, Copy)]
pub struct Divisor(f64);

impl Divisor {
    #[inline(always)]
    pub fn new(divisor: f64) -> Divisor {
        Divisor(1.0 / divisor)
    }

    /// Divides `values * scale + offset`. The added half keeps the product further from any integer
    /// than rounding could move it.
    #[inline(always)]
    pub fn divide<S: Simd>(self, values: S::f64s, scale: f64, offset: f64) -> S::f64s {
        (values * (scale * self.0) + (offset + 0.5) * self.0).floor()
    }
}

impl Lanes {
    #[inline(always)]
    pub fn load<S: Simd>(&self, simd: S, at: usize) -> S::f64s {
        S::f64s::from_slice(simd, &self.0[at..at + S::f64s::LEN])
    }

    #[inline(always)]
    pub fn store<S: Simd>(&mut self, at: usize, values: S::f64s) {
        values.store_slice(&mut self.0[at..at + S::f64s::LEN]);
    }

    #[inline(always)]
    pub fn add<S: Simd>(&mut self, simd: S, at: usize, values: S::f64s) {
        self.store::<S>(at, self.load(simd, at) + values);
    }

    #[inline(always)]
    pub fn add_where<S: Simd>(&mut self, simd: S, bits: u64, amount: f64) {
        for at in vectors::<S>() {
            let old = self.load(simd, at);
            self.store::<S>(at, choose(simd, bits, at, old + amount, old));
        }
    }

    /// For each lane of a vector, the greatest of those of the block's `bits` that fall on it.
    #[inline(always)]
    pub fn greatest<S: Simd>(&self, simd: S, bits: u64) -> S::f64s {
        let mut greatest = splat(simd, f64::MIN);
        for at in vectors::<S>() {
            greatest = choose(simd, bits, at, greatest.max(self.load(simd, at)), greatest);
        }
        greatest
    }

    #[inline(always)]
    pub fn at_least<S: Simd>(&self, simd: S, bound: f64) -> u64 {
        let mut bits = 0;
        // Sixteen lanes at a time halve the slow moves from mask registers.
        for (wide, at) in self.0.chunks_exact(16).zip((0..).step_by(16)) {
            let low = f64x8::from_slice(simd, &wide[..8]).simd_ge(bound);
            let high = f64x8::from_slice(simd, &wide[8..]).simd_ge(bound);
            bits |= simd.narrow_mask64x8(low, high).to_bitmask() << at;
        }
        bits
    }
}

/// The least and the greatest of the lanes shown to it.
pub struct Range<S: Simd> {
    simd: S,
    least: S::f64s,
    greatest: S::f64s,
}

impl<S: Simd> Range<S> {
    #[inline(always)]
    pub fn new(simd: S) -> Self {
        Range {
            simd,
            least: splat(simd, f64::MAX),
            greatest: splat(simd, f64::MIN),
        }
    }

    #[inline(always)]
    pub fn include(&mut self, lanes: &Lanes, bits: u64) {
        let simd = self.simd;
        // A block has accumulators of its own, so that blocks need not wait for one another.
        let mut block = Range::new(simd);
        for at in vectors::<S>() {
            let values = lanes.load(simd, at);
            block.least = choose(simd, bits, at, block.least.min(values), block.least);
            block.greatest = choose(simd, bits, at, block.greatest.max(values), block.greatest);
        }
        self.least = self.least.min(block.least);
        self.greatest = self.greatest.max(block.greatest);
    }

    #[inline(always)]
    pub fn least(&self) -> f64 {
        self.least.reduce_min()
    }

    #[inline(always)]
    pub fn greatest(&self) -> f64 {
        self.greatest.reduce_max()
    }
}

/// One number for each node, or for each domain.
#[derive(Clone, Debug, Default)]
pub struct Column(pub Vec<Lanes>);

impl Column {
    pub fn reset(&mut self, length: usize) {
        self.0.clear();
        self.0.resize(length.div_ceil(WIDTH), Lanes::default());
    }
}

impl std::ops::Index<usize> for Column {
    type Output = f64;
    #[inline(always)]
    fn index(&self, index: usize) -> &f64 {
        &self.0[index / WIDTH].0[index % WIDTH]
    }
}

impl std::ops::IndexMut<usize> for Column {
    #[inline(always)]
    fn index_mut(&mut self, index: usize) -> &mut f64 {
        &mut self.0[index / WIDTH].0[index % WIDTH]
    }
}

/// One bit for each node, or for each domain, as a word a block.
#[derive(Clone, Debug, Default)]
pub struct Bits(pub Vec<u64>);

impl Bits {
    pub fn reset(&mut self, length: usize) {
        self.0.clear();
        self.0.resize(length.div_ceil(WIDTH), 0);
    }

    #[inline(always)]
    pub fn get(&self, index: usize) -> bool {
        self.0
            .get(index / WIDTH)
            .is_some_and(|word| word >> (index % WIDTH) & 1 == 1)
    }

    #[inline(always)]
    pub fn set(&mut self, index: usize, value: bool) {
        if index / WIDTH >= self.0.len() {
            self.0.resize(index / WIDTH + 1, 0);
        }
        let word = &mut self.0[index / WIDTH];
        *word = *word & !(1 << (index % WIDTH)) | u64::from(value) << (index % WIDTH);
    }

    #[inline(always)]
    pub fn count(&self) -> usize {
        self.0.iter().map(|word| word.count_ones() as usize).sum()
    }

    /// All of `ones`, beginning with the one that has `rank` before it and wrapping round.
    pub fn ones_from(&self, mut rank: usize) -> impl Iterator<Item = usize> {
        let holds_it = |word: &u64| {
            rank.checked_sub(word.count_ones() as usize)
                .map(|rest| rank = rest)
                .is_none()
        };
        let first = self.0.iter().position(holds_it).unwrap_or(0);
        let word = self.0.get(first).copied().unwrap_or(0);
        let earlier = word & before(nth_lane(word, rank as u32));
        let others = (first + 1..self.0.len())
            .chain(0..first)
            .map(|block| (block, self.0[block]));
        let blocks = [(first, word & !earlier)]
            .into_iter()
            .chain(others)
            .chain([(first, earlier)]);
        blocks.flat_map(|(block, word)| positions(block, word))
    }

    pub fn ones(&self) -> impl Iterator<Item = usize> + Clone {
        self.0
            .iter()
            .enumerate()
            .flat_map(|(block, &word)| positions(block, word))
    }
}

/// The positions of a block's set bits, in order.
#[inline(always)]
pub fn positions(block: usize, mut bits: u64) -> impl Iterator<Item = usize> + Clone {
    std::iter::from_fn(move || {
        let lane = (bits != 0).then(|| bits.trailing_zeros() as usize)?;
        bits &= bits - 1;
        Some(block * WIDTH + lane)
    })
}

/// The bits of the lanes before `lane`, which may be 64 or more.
#[inline(always)]
pub fn before(lane: usize) -> u64 {
    if lane >= WIDTH {
        u64::MAX
    } else {
        (1 << lane) - 1
    }
}

/// The lane of the set bit that has `rank` set bits before it.
#[inline(always)]
pub fn nth_lane(bits: u64, mut rank: u32) -> usize {
    let mut lane = 0;
    for width in [32, 16, 8, 4, 2, 1] {
        let low = (bits >> lane & before(width)).count_ones();
        let is_higher = rank >= low;
        rank -= low * u32::from(is_higher);
        lane += width * usize::from(is_higher);
    }
    lane
}
