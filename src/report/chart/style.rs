//! The colours and fonts of every chart and report.

use std::fmt;

use super::glyphs;
use crate::report::words;

/// A colour, as `0xRRGGBB`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Colour(u32);

/// The first series.
pub const BLUE: Colour = Colour(0x0072B2);
/// The second series.
pub const ORANGE: Colour = Colour(0xE69F00);
/// What is well.
pub const GREEN: Colour = Colour(0x009E73);
/// What is wrong.
pub const RED: Colour = Colour(0xD55E00);
/// Taints.
pub const PINK: Colour = Colour(0xCC79A7);
/// What is gravest.
pub const WINE: Colour = Colour(0x882255);
/// All the rest together.
pub const GREY: Colour = Colour(0xB4BAC2);
/// Text and reference lines.
pub const INK: Colour = Colour(0x1F2933);
pub(super) const MUTED: Colour = Colour(0x5F6B7A);
pub(super) const GRID: Colour = Colour(0xE4E7EB);
pub(super) const WHITE: Colour = Colour(0xFFFFFF);

/// Okabe and Ito's colours, which all common kinds of colour blindness tell apart, and two dark
/// ones of Paul Tol's.
pub const PALETTE: [Colour; 9] = [
    BLUE,
    ORANGE,
    GREEN,
    PINK,
    Colour(0x56B4E9),
    RED,
    Colour(0xF0E442),
    Colour(0x332288),
    WINE,
];

/// The colour of the series of this rank: grey once the palette is used up.
pub fn series_colour(rank: usize) -> Colour {
    PALETTE.get(rank).copied().unwrap_or(GREY)
}

/// A shade that darkens steadily as `share` goes from 0 to 1.
pub(super) fn shade(share: f64) -> Colour {
    const STOPS: [u32; 5] = [0xFFF9DB, 0xA8DBB5, 0x41B0C4, 0x2563A8, 0x14215E];
    let position = share.clamp(0.0, 1.0) * (STOPS.len() - 1) as f64;
    let stop = (position as usize).min(STOPS.len() - 2);
    Colour(STOPS[stop]).towards(Colour(STOPS[stop + 1]), position - stop as f64)
}

impl Colour {
    pub(super) fn channels(self) -> [u8; 3] {
        let [_, red, green, blue] = self.0.to_be_bytes();
        [red, green, blue]
    }

    fn towards(self, other: Colour, share: f64) -> Colour {
        let pairs = self.channels().into_iter().zip(other.channels());
        Colour(pairs.fold(0, |mixed, (own, other)| {
            let channel = f64::from(own) * (1.0 - share) + f64::from(other) * share;
            mixed << 8 | channel.round() as u32
        }))
    }

    /// A light tint, for the background of lines.
    pub(super) fn pale(self) -> Colour {
        self.towards(WHITE, 0.84)
    }
}

/// As in CSS.
impl fmt::Display for Colour {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "#{:06x}", self.0)
    }
}

/// How text is set.
#[derive(Clone, Copy)]
pub(super) struct Font {
    pub size: f64,
    pub colour: Colour,
    pub bold: bool,
}

impl Font {
    pub const TITLE: Font = Font::new(21.0, INK, true);
    pub const HEADING: Font = Font::new(15.0, INK, true);
    pub const NOTE: Font = Font::new(15.0, MUTED, false);
    pub const LABEL: Font = Font::new(14.0, INK, false);
    pub const TICK: Font = Font::new(14.0, MUTED, false);

    const fn new(size: f64, colour: Colour, bold: bool) -> Font {
        Font { size, colour, bold }
    }

    /// An SVG's viewer uses its own font, but hardly any is wider than this one.
    pub fn width(self, text: &str) -> f64 {
        glyphs::width(text, self)
    }

    /// The width of the widest of `texts`.
    pub fn widest(self, texts: &[String]) -> f64 {
        let widths = texts.iter().map(|text| self.width(text));
        widths.fold(0.0, f64::max)
    }

    /// `text`, with its middle cut out if it is wider than `room`: names differ at either end.
    pub fn fitted(self, text: &str, room: f64) -> String {
        let width = self.width(text);
        if width <= room {
            return text.to_owned();
        }
        let letters: Vec<char> = text.chars().collect();
        let cut = |kept: usize| {
            let (head, tail) = (
                &letters[..kept - kept / 3],
                &letters[letters.len() - kept / 3..],
            );
            head.iter().chain(&['…']).chain(tail).collect::<String>()
        };
        let estimate = (letters.len() as f64 * room / width) as usize;
        let mut candidates = (0..=estimate).rev().map(cut);
        candidates
            .find(|text| self.width(text) <= room)
            .unwrap_or_default()
    }

    /// `text` on no, one or two lines.
    pub fn wrapped(self, text: &str, room: f64) -> Vec<String> {
        let text = words::printable(text);
        if text.is_empty() {
            return Vec::new();
        }
        if self.width(&text) <= room {
            return vec![text];
        }
        let spaces = text.match_indices(' ').map(|(index, _)| index);
        match spaces
            .take_while(|&end| self.width(&text[..end]) <= room)
            .last()
        {
            Some(end) => vec![text[..end].to_owned(), self.fitted(&text[end + 1..], room)],
            None => vec![self.fitted(&text, room)],
        }
    }
}
