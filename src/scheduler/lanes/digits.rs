//! A whole score for each node of a stretch, as a set of nodes for each binary digit.
//!
//! The best of any set of nodes is then found with one test for each digit, however many they are.

use fearless_simd::prelude::*;
use fearless_simd::{Simd, f32x16, i8x64, i16x32, i32x16, mask8x64, u8x64, u64x8};

use super::{Lanes, Singles, Words};

const BYTES_MAX: usize = 2;
const DIGITS_A_BYTE: usize = u8::BITS as usize;

#[derive(Clone, Debug, Default)]
pub struct Digits {
    /// The lowest byte first, and in each the highest digit first.
    planes: [[Words; DIGITS_A_BYTE]; BYTES_MAX],
}

/// How many of the bytes are in use.
#[derive(Clone, Copy, Debug)]
pub struct Precision(usize);

impl Precision {
    /// For scores from 0 up to `greatest`, unless that is too large.
    pub fn for_scores_up_to(greatest: f64) -> Option<Precision> {
        let bytes = if greatest <= u8::MAX.into() {
            1
        } else {
            BYTES_MAX
        };
        (greatest <= i16::MAX.into()).then_some(Precision(bytes))
    }
}

#[inline(always)]
fn shorts<S: Simd>(simd: S, scores: &[f32]) -> i16x32<S> {
    let low: i32x16<S> = f32x16::from_slice(simd, &scores[..16]).to_int();
    low.saturating_narrow(f32x16::from_slice(simd, &scores[16..]).to_int())
}

impl Digits {
    /// Sets the scores of one of the stretch's blocks. One that is out of range gets any value.
    #[inline(always)]
    pub fn set<S: Simd>(&mut self, simd: S, precision: Precision, block: usize, scores: &Singles) {
        let (mut low, mut high) = (shorts(simd, &scores.0[..32]), shorts(simd, &scores.0[32..]));
        for planes in &mut self.planes[..precision.0] {
            let mut bytes: i8x64<S> = low.narrow(high);
            for plane in planes {
                plane.0[block] = bytes.simd_lt(0).to_bitmask();
                bytes += bytes;
            }
            (low, high) = (low >> u8::BITS, high >> u8::BITS);
        }
    }

    /// The scores of one of the stretch's blocks.
    #[inline(always)]
    pub fn of_block<S: Simd>(&self, simd: S, precision: Precision, block: usize) -> Lanes {
        let mut scores = Lanes::default();
        for (planes, unit) in self.planes[..precision.0].iter().zip([1.0, 256.0]) {
            let mut bytes = u8x64::splat(simd, 0);
            for plane in planes {
                let has_digit = mask8x64::from_bitmask(simd, plane.0[block]);
                bytes += bytes;
                bytes = has_digit.select(bytes + 1, bytes);
            }
            for (score, byte) in scores.0.iter_mut().zip(bytes.to_array()) {
                *score += f64::from(byte) * unit;
            }
        }
        scores
    }

    /// The best score of `nodes`, and those that have it. It is 0 if there are none.
    #[inline(always)]
    pub fn best<S: Simd>(
        &self,
        simd: S,
        precision: Precision,
        mut nodes: u64x8<S>,
    ) -> (u64, u64x8<S>) {
        // Each block finds its own best first, so that no digit waits for a test across them.
        let mut tops = u64x8::splat(simd, 0);
        for planes in self.planes[..precision.0].iter().rev() {
            tops <<= u8::BITS;
            for (plane, digit) in planes.iter().zip((0..DIGITS_A_BYTE).rev()) {
                let with_digit = nodes & plane.load(simd);
                let is_any = with_digit.simd_ne(0);
                nodes = is_any.select(with_digit, nodes);
                tops = is_any.select(tops | (1 << digit), tops);
            }
        }
        let best = tops.reduce_max();
        (
            best,
            tops.simd_eq(best).select(nodes, u64x8::splat(simd, 0)),
        )
    }
}

#[cfg(test)]
mod tests {
    use fearless_simd::{Level, dispatch};

    use super::*;
    use crate::scheduler::lanes::{STRETCH, Section, WIDTH};
    use crate::time::RandomStream;

    #[test]
    fn they_find_the_nodes_with_the_best_score() {
        let mut random = RandomStream::new(1, "digits");
        for (greatest, level) in [3, 255, 256, 32_767].into_iter().flat_map(|greatest| {
            [Level::new(), Level::baseline()]
                .map(|level| (greatest, level))
                .repeat(10)
        }) {
            let precision = Precision::for_scores_up_to(greatest as f64).unwrap();
            let mut block = || Singles(std::array::from_fn(|_| random.below(greatest + 1) as f32));
            let scores: [Singles; STRETCH] = std::array::from_fn(|_| block());
            let mut asked = Section::default();
            asked
                .nodes
                .0
                .fill_with(|| u64::from(random.next_u32()) << random.below(64));
            let (mut digits, mut found) = (Digits::default(), asked);
            let best = dispatch!(level, simd => {
                for (block, scores) in scores.iter().enumerate() {
                    digits.set(simd, precision, block, scores);
                    let read_back = digits.of_block(simd, precision, block);
                    assert_eq!(read_back.0, scores.0.map(f64::from));
                }
                let (best, nodes) = digits.best(simd, precision, asked.nodes.load(simd));
                found.nodes.store(nodes);
                best
            });
            let score = |position: usize| scores[position / WIDTH].0[position % WIDTH] as u64;
            assert_eq!(asked.positions().map(score).max(), Some(best));
            assert!(
                found
                    .positions()
                    .eq(asked.positions().filter(|&at| score(at) == best))
            );
        }
    }
}
