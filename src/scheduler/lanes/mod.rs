//! Blocks of 64 nodes: a number for each in `Lanes`, or a bit for each in a `u64`.
//!
//! A number in `Lanes` is an integer held in a double, which is exact and divides without a detour.
//! Functions that take a `Simd` are always inlined, so that they get their caller's instructions.

mod bits;
mod digits;
mod planes;
mod sections;
mod singles;

use fearless_simd::prelude::*;
use fearless_simd::{Level, Simd, f64x8};

pub use bits::{Bits, before, nth_lane, positions, set_bit};
pub use digits::{Digits, Precision};
pub use planes::Planes;
pub use sections::{
    STRETCH, STRETCH_WIDTH, Section, Slice, Words, all_if, narrow_each, slices_of, stretch_of,
};
pub use singles::{Singles, single_vectors};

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
            self.add_to_some(simd, at, bits, splat(simd, amount));
        }
    }

    /// As `add`, in the lanes whose bits are set in the block's `bits`.
    #[inline(always)]
    pub fn add_to_some<S: Simd>(&mut self, simd: S, at: usize, bits: u64, values: S::f64s) {
        let old = self.load(simd, at);
        self.store::<S>(at, choose(simd, bits, at, old + values, old));
    }

    /// For code that has no `Simd` at hand.
    #[inline(never)]
    pub fn least(&self) -> f64 {
        let lesser = |one: f64, other: f64| if other < one { other } else { one };
        let mut least = [f64::MAX; 8];
        for values in self.0.as_chunks::<8>().0 {
            least = std::array::from_fn(|lane| lesser(least[lane], values[lane]));
        }
        least.into_iter().fold(f64::MAX, lesser)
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
