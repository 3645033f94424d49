//! A window's nodes, sorted into at most 64 kinds by the sets that they are in.
//!
//! Each split takes a binary digit of a kind's number, so the kinds on one side of it are a fixed
//! pattern of bits, which later splits do not change.

use fearless_simd::prelude::*;
use fearless_simd::{Simd, u64x8};

use crate::scheduler::cycle::Slice;
use crate::scheduler::lanes::{Bits, STRETCH, WIDTH, positions};
use crate::scheduler::snapshot::TopologyId;

const DIGITS_MAX: u32 = WIDTH.ilog2();

/// For so many digits, the numbers in which they are all 0.
const MULTIPLES: [u64; DIGITS_MAX as usize + 1] = [
    u64::MAX,
    0x5555_5555_5555_5555,
    0x1111_1111_1111_1111,
    0x0101_0101_0101_0101,
    0x0001_0001_0001_0001,
    0x0000_0001_0000_0001,
    1,
];

/// Some digits of the kinds' numbers, which one split has taken.
#[derive(Clone, Copy, Debug)]
struct Field {
    first: u32,
    end: u32,
}

impl Field {
    /// The kinds in which it has this value.
    #[inline(always)]
    fn kinds_with(self, value: usize) -> u64 {
        let run = u64::MAX >> (WIDTH - (1 << self.first));
        (run << (value << self.first)) * MULTIPLES[self.end as usize]
    }
}

#[derive(Clone, Debug, Default)]
pub struct Kinds {
    /// The first block of each stretch that the window reaches into.
    stretches: Vec<usize>,
    /// For each kind, a word for each block of the cluster. Only those in `stretches` are set.
    words: Vec<u64>,
    words_a_kind: usize,
    /// Where the window is gathered. It is all 0 between attempts.
    gathered: Vec<u64>,
    digits: u32,
    /// The kinds that have any node. None, once there would be too many.
    present: u64,
    /// The topology by whose domains the kinds were last divided.
    division: Option<(TopologyId, Field)>,
}

#[inline(always)]
fn load<S: Simd>(simd: S, words: &[u64], first: usize) -> u64x8<S> {
    u64x8::from_slice(simd, &words[first..first + STRETCH])
}

#[inline(always)]
fn store<S: Simd>(words: &mut [u64], first: usize, nodes: u64x8<S>) {
    nodes.store_slice(&mut words[first..first + STRETCH]);
}

#[inline(always)]
fn has_any<S: Simd>(nodes: u64x8<S>) -> u64 {
    nodes.simd_eq(0).any_false().into()
}

impl Kinds {
    /// Starts with the whole window as one kind, in a cluster of so many blocks.
    #[inline(always)]
    pub fn begin<S: Simd>(&mut self, simd: S, blocks: usize, window: &[Slice]) {
        self.words_a_kind = blocks.next_multiple_of(STRETCH);
        if self.gathered.len() < self.words_a_kind {
            self.gathered.resize(self.words_a_kind, 0);
            self.words.resize(self.words_a_kind * WIDTH, 0);
        }
        for slice in window {
            self.gathered[slice.block] |= slice.nodes;
        }
        self.find_stretches(window);
        for &first in &self.stretches {
            store(&mut self.words, first, load(simd, &self.gathered, first));
            store(&mut self.gathered, first, u64x8::splat(simd, 0));
        }
        (self.digits, self.present, self.division) = (0, 1, None);
    }

    /// From the window's first slice to its last, which may be round the end.
    #[inline(always)]
    fn find_stretches(&mut self, window: &[Slice]) {
        let (start, end) = (window[0].block, window[window.len() - 1].block);
        // A window that has come all the way round may end in the block where it began.
        let has_wrapped = end <= start && window.len() > 1;
        let (start, end) = (start / STRETCH, end / STRETCH + 1);
        self.stretches.clear();
        let mut add = |range: std::ops::Range<usize>| {
            range.for_each(|stretch| self.stretches.push(stretch * STRETCH));
        };
        if has_wrapped {
            add(0..end.min(start));
            add(start..self.words_a_kind / STRETCH);
        } else {
            add(start..end);
        }
    }

    /// Kinds are numbered from 0 up to this.
    #[inline(always)]
    pub fn count(&self) -> usize {
        1 << self.digits
    }

    #[inline(always)]
    pub fn present(&self) -> u64 {
        self.present
    }

    #[inline(always)]
    pub fn give_up(&mut self) {
        self.present = 0;
    }

    #[inline(always)]
    pub fn nodes_of(&self, kind: usize) -> &[u64] {
        &self.words[kind * self.words_a_kind..][..self.words_a_kind]
    }

    /// Moves the nodes of a set out of each kind, into the kind with `value` in the next digits.
    /// Returns the kinds that keep any node, and those that have lost any.
    #[inline(always)]
    fn move_out<S: Simd>(&mut self, simd: S, set: &[u64], flip: u64, value: usize) -> (u64, u64) {
        let (mut keeping, mut losing) = (0, 0);
        let (count, stride, words) = (self.count(), self.words_a_kind, &mut self.words[..]);
        for kind in 0..count {
            let (from, to) = (kind * stride, (kind + value * count) * stride);
            let (mut kept, mut lost) = (u64x8::splat(simd, 0), u64x8::splat(simd, 0));
            for &first in &self.stretches {
                let all = load(simd, words, from + first);
                let moved = all & (load(simd, set, first) ^ flip);
                store(words, from + first, all ^ moved);
                store(words, to + first, moved);
                (kept, lost) = (kept | (all ^ moved), lost | moved);
            }
            keeping |= has_any(kept) << kind;
            losing |= has_any(lost) << kind;
        }
        (keeping & self.present, losing & self.present)
    }

    /// The next so many digits, unless they are used up.
    #[inline(always)]
    fn next_field(&mut self, digits: u32) -> Option<Field> {
        let (first, end) = (self.digits, self.digits + digits);
        if end > DIGITS_MAX {
            self.give_up();
        }
        (self.present != 0).then_some(Field { first, end })
    }

    /// Splits the kinds by a set, and returns those that are in it.
    #[inline(always)]
    pub fn split<S: Simd>(&mut self, simd: S, set: &[u64]) -> u64 {
        let Some(field) = self.next_field(1) else {
            return 0;
        };
        let (outside, inside) = self.move_out(simd, set, 0, 1);
        // A set that none of the window is in takes no digit.
        if inside == 0 {
            return 0;
        }
        self.present = outside | inside << self.count();
        self.digits = field.end;
        field.kinds_with(1)
    }

    /// Divides the kinds by the domains of a topology, and returns the kinds of each domain.
    #[inline(always)]
    pub fn divide<S: Simd>(
        &mut self,
        simd: S,
        topology: TopologyId,
        domains: &[Bits],
        labelled: Option<&[u64]>,
    ) -> impl Iterator<Item = u64> + use<S> {
        if self.division.is_none_or(|(last, _)| last != topology) {
            let field = self.divide_anew(simd, domains, labelled);
            self.division = field.map(|field| (topology, field));
        }
        let field = self.division.map(|(_, field)| field);
        (0..domains.len()).map(move |domain| field.map_or(0, |field| field.kinds_with(domain)))
    }

    /// The first domain is what is left once the others, and the nodes without one, are moved out.
    #[inline(always)]
    fn divide_anew<S: Simd>(
        &mut self,
        simd: S,
        domains: &[Bits],
        labelled: Option<&[u64]>,
    ) -> Option<Field> {
        let values = domains.len() + usize::from(labelled.is_some());
        let field = self.next_field(values.next_power_of_two().ilog2())?;
        let (mut first, mut others) = (self.present, 0);
        for value in 1..values {
            let (set, flip) = match domains.get(value) {
                Some(domain) => (&domain.0[..], 0),
                None => (labelled?, u64::MAX),
            };
            let (keeping, losing) = self.move_out(simd, set, flip, value);
            (first, others) = (keeping, others | losing << (value * self.count()));
        }
        (self.present, self.digits) = (first | others, field.end);
        Some(field)
    }

    /// Puts the nodes of some kinds into the first of them, and returns that.
    #[inline(always)]
    pub fn join<S: Simd>(&mut self, simd: S, kinds: u64) -> usize {
        let (target, stride) = (kinds.trailing_zeros() as usize, self.words_a_kind);
        for kind in positions(0, kinds & (kinds - 1)) {
            for &first in &self.stretches {
                let (from, to) = (kind * stride + first, target * stride + first);
                let nodes = load(simd, &self.words, from) | load(simd, &self.words, to);
                store(&mut self.words, to, nodes);
            }
        }
        target
    }
}
