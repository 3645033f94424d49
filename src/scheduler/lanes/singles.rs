//! A block in single precision, which is twice as quick to work on as one of doubles.

use fearless_simd::prelude::*;
use fearless_simd::{Simd, f32x16};

use super::{Lanes, WIDTH};

#[derive(Clone, Copy, Debug)]
#[repr(align(64))]
pub struct Singles(pub [f32; WIDTH]);

impl Default for Singles {
    fn default() -> Self {
        Singles([0.0; WIDTH])
    }
}

/// Where each vector of a block of singles starts.
#[inline(always)]
pub fn single_vectors<S: Simd>() -> impl Iterator<Item = usize> {
    (0..WIDTH / S::f32s::LEN).map(|index| index * S::f32s::LEN)
}

impl Singles {
    /// Whole numbers up to this are held exactly.
    pub const EXACT_MAX: f64 = (1 << f32::MANTISSA_DIGITS) as f64;

    #[inline(always)]
    pub fn of(doubles: &Lanes) -> Singles {
        Singles(std::array::from_fn(|lane| doubles.0[lane] as f32))
    }

    #[inline(always)]
    pub fn load<S: Simd>(&self, simd: S, at: usize) -> S::f32s {
        S::f32s::from_slice(simd, &self.0[at..at + S::f32s::LEN])
    }

    #[inline(always)]
    pub fn store<S: Simd>(&mut self, at: usize, values: S::f32s) {
        values.store_slice(&mut self.0[at..at + S::f32s::LEN]);
    }

    #[inline(always)]
    pub fn at_least<S: Simd>(&self, simd: S, bound: f32) -> u64 {
        let mut bits = 0;
        // Thirty-two lanes at a time halve the slow moves from mask registers.
        for (wide, at) in self.0.chunks_exact(32).zip((0..).step_by(32)) {
            let low = f32x16::from_slice(simd, &wide[..16]).simd_ge(bound);
            let high = f32x16::from_slice(simd, &wide[16..]).simd_ge(bound);
            bits |= simd.narrow_mask32x16(low, high).to_bitmask() << at;
        }
        bits
    }
}
