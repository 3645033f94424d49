//! Sets of nodes, as a word for each block.

use fearless_simd::Level;

use super::{STRETCH, STRETCH_WIDTH, Section, WIDTH, Words};

/// One bit for each node, or for each domain, as a word a block.
#[derive(Clone, Debug, Default)]
pub struct Bits(pub Vec<u64>);

impl Bits {
    pub fn reset(&mut self, length: usize) {
        self.0.clear();
        self.0.resize(length.div_ceil(WIDTH), 0);
    }

    /// Words for at least as many blocks as there are, and for a whole number of stretches.
    pub fn padded(words: impl Iterator<Item = u64>) -> Bits {
        let mut words: Vec<_> = words.collect();
        words.resize(words.len().next_multiple_of(STRETCH), 0);
        Bits(words)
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
        set_bit(&mut self.0[index / WIDTH], index % WIDTH, value);
    }

    /// As `reset`, with words for whole stretches.
    pub fn reset_padded(&mut self, length: usize) {
        self.reset(length.next_multiple_of(STRETCH_WIDTH));
    }

    /// For a set that is padded.
    #[inline(always)]
    pub fn include(&mut self, sections: &[Section]) {
        let stretches = self.0.as_chunks_mut::<STRETCH>().0;
        for section in sections {
            for (word, nodes) in stretches[section.stretch].iter_mut().zip(section.nodes.0) {
                *word |= nodes;
            }
        }
    }

    /// For a set that is padded.
    pub fn sections(&self) -> impl Iterator<Item = Section> + Clone {
        let stretches = self.0.as_chunks::<STRETCH>().0.iter().enumerate();
        stretches.map(|(stretch, words)| Section {
            stretch,
            nodes: Words(*words),
            ..Section::default()
        })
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
        let earlier = word & before(nth_lane(Level::baseline(), word, rank as u32));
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

#[inline(always)]
pub fn set_bit(word: &mut u64, lane: usize, is_set: bool) {
    *word = *word & !(1 << lane) | u64::from(is_set) << lane;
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

// Some processors with only AVX2 take hundreds of cycles for this.
#[cfg(target_arch = "x86_64")]
fearless_simd::kernel!(
    #[inline(always)]
    fn deposit(_avx512: Avx512, value: u64, places: u64) -> u64 {
        std::arch::x86_64::_pdep_u64(value, places)
    }
);

/// The lane of the set bit that has `rank` set bits before it.
#[inline(always)]
pub fn nth_lane(_level: Level, bits: u64, mut rank: u32) -> usize {
    #[cfg(target_arch = "x86_64")]
    if let Some(avx512) = _level.as_avx512() {
        return deposit(avx512, 1 << rank, bits).trailing_zeros() as usize;
    }
    let mut lane = 0;
    for width in [32, 16, 8, 4, 2, 1] {
        let low = (bits >> lane & before(width)).count_ones();
        let is_higher = rank >= low;
        rank -= low * u32::from(is_higher);
        lane += width * usize::from(is_higher);
    }
    lane
}
