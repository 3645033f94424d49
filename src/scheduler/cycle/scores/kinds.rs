//! A window's nodes, sorted into at most 64 kinds by the sets that they are in.
//!
//! Each split takes a binary digit of a kind's number, so the kinds on one side of it are a fixed
//! pattern of bits, which later splits do not change.

use fearless_simd::prelude::*;
use fearless_simd::{Simd, u64x8};

use crate::scheduler::lanes::{Bits, Section, WIDTH, Words, positions, stretch_of};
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

/// One section of the window.
#[derive(Clone, Debug)]
struct Sorted {
    stretch: usize,
    /// Only those of the kinds that are present mean anything.
    nodes: [Words; WIDTH],
}

#[derive(Clone, Debug, Default)]
pub struct Kinds {
    /// Only as many as the window has are in use.
    sections: Vec<Sorted>,
    in_use: usize,
    digits: u32,
    /// The kinds that have any node. None, once there would be too many.
    present: u64,
    /// The topology by whose domains the kinds were last divided.
    division: Option<(TopologyId, Field)>,
}

#[inline(always)]
fn has_any<S: Simd>(nodes: u64x8<S>) -> u64 {
    nodes.simd_eq(0).any_false().into()
}

impl Kinds {
    /// Starts with the whole window as one kind.
    #[inline(always)]
    pub fn begin(&mut self, window: &[Section]) {
        if self.sections.len() < window.len() {
            self.grow(window.len());
        }
        for (sorted, section) in self.sections.iter_mut().zip(window) {
            (sorted.stretch, sorted.nodes[0]) = (section.stretch, section.nodes);
        }
        self.in_use = window.len();
        (self.digits, self.present, self.division) = (0, 1, None);
    }

    #[cold]
    fn grow(&mut self, sections: usize) {
        let nodes = [Words::default(); WIDTH];
        self.sections.resize(sections, Sorted { stretch: 0, nodes });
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

    /// Moves the nodes of a set out of each kind, into the kind with `value` in the next digits.
    /// Returns the kinds that keep any node, and those that have lost any.
    #[inline(always)]
    fn move_out<S: Simd>(&mut self, simd: S, set: &[u64], flip: u64, value: usize) -> (u64, u64) {
        let (mut keeping, mut losing) = (0, 0);
        let offset = value * self.count();
        for kind in positions(0, self.present) {
            let (mut kept, mut lost) = (u64x8::splat(simd, 0), u64x8::splat(simd, 0));
            for Sorted { stretch, nodes } in &mut self.sections[..self.in_use] {
                let all = nodes[kind].load(simd);
                let moved = all & (stretch_of(simd, set, *stretch) ^ flip);
                nodes[kind].store(all ^ moved);
                nodes[(kind + offset) % WIDTH].store(moved);
                (kept, lost) = (kept | (all ^ moved), lost | moved);
            }
            keeping |= has_any(kept) << kind;
            losing |= has_any(lost) << kind;
        }
        (keeping, losing)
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

    /// Fills as many sections as the window has with the nodes of some kinds.
    #[inline(always)]
    pub fn gather<S: Simd>(&self, simd: S, kinds: u64, sections: &mut [Section]) {
        for (section, sorted) in sections.iter_mut().zip(&self.sections) {
            let mut nodes = u64x8::splat(simd, 0);
            for kind in positions(0, kinds) {
                nodes |= sorted.nodes[kind].load(simd);
            }
            section.stretch = sorted.stretch;
            section.nodes.store(nodes);
        }
    }
}
