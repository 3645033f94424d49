//! Kubernetes quantities: `500m`, `1.5Gi`, `3e9`.

use std::fmt;
use std::ops::{Add, Sub};
use std::str::FromStr;

use serde::de::{self, Visitor};
use serde::{Deserialize, Deserializer, Serialize, Serializer};

const BINARY_SUFFIXES: [&str; 6] = ["Ki", "Mi", "Gi", "Ti", "Pi", "Ei"];
const DECIMAL_SUFFIXES: [&str; 6] = ["k", "M", "G", "T", "P", "E"];
/// Kubernetes caps a quantity at the largest 64-bit integer.
const MILLIS_MAX: i128 = i64::MAX as i128 * 1000;

/// An amount of a resource, rounded up to a thousandth as the API server does. Never negative.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Quantity {
    millis: i128,
}

/// Text that is not a quantity.
#[derive(Debug, thiserror::Error)]
#[error(
    "`{0}` is not a quantity: write a number of 0 or more with an optional suffix, such as 500m, 2 or 512Mi"
)]
pub struct QuantityError(String);

impl Quantity {
    /// From thousandths, such as millicores.
    pub const fn from_millis(millis: i64) -> Quantity {
        Quantity {
            millis: millis as i128,
        }
    }

    /// From whole units, such as bytes.
    pub const fn from_units(units: i64) -> Quantity {
        Quantity {
            millis: units as i128 * 1000,
        }
    }

    /// In thousandths.
    pub fn millis(self) -> i64 {
        i64::try_from(self.millis).unwrap_or(i64::MAX)
    }

    /// In whole units, rounded up.
    pub fn units(self) -> i64 {
        // Each drawn request comes this way, and dividing 128 bits is several times slower.
        match i64::try_from(self.millis + 999) {
            Ok(millis) => millis / 1000,
            Err(_) => i64::try_from((self.millis + 999) / 1000).unwrap_or(i64::MAX),
        }
    }

    /// In units, with the fraction.
    pub fn as_f64(self) -> f64 {
        self.millis as f64 / 1000.0
    }

    /// Whether this is exactly 0.
    pub fn is_zero(self) -> bool {
        self.millis == 0
    }
}

impl Add for Quantity {
    type Output = Quantity;
    fn add(self, other: Quantity) -> Quantity {
        Quantity {
            millis: self.millis + other.millis,
        }
    }
}

/// Stops at zero.
impl Sub for Quantity {
    type Output = Quantity;
    fn sub(self, other: Quantity) -> Quantity {
        Quantity {
            millis: (self.millis - other.millis).max(0),
        }
    }
}

/// A suffix as a power of two and a power of ten.
fn scale_of(suffix: &str) -> Option<(u32, i64)> {
    let rank_in = |suffixes: [&str; 6]| suffixes.iter().position(|known| *known == suffix);
    if let Some(rank) = rank_in(BINARY_SUFFIXES) {
        return Some((10 * (rank as u32 + 1), 0));
    }
    if let Some(rank) = rank_in(DECIMAL_SUFFIXES) {
        return Some((0, 3 * (rank as i64 + 1)));
    }
    let exponent = match suffix {
        "" => 0,
        "m" => -3,
        "u" => -6,
        "n" => -9,
        _ => suffix.strip_prefix(['e', 'E'])?.parse::<i32>().ok()?,
    };
    Some((0, exponent.into()))
}

fn parse_millis(text: &str) -> Option<i128> {
    let text = text.strip_prefix('+').unwrap_or(text);
    let suffix_start = text.find(|c: char| !c.is_ascii_digit() && c != '.');
    let (number, suffix) = text.split_at(suffix_start.unwrap_or(text.len()));
    let (whole, fraction) = number.split_once('.').unwrap_or((number, ""));
    if whole.is_empty() && fraction.is_empty() {
        return None;
    }
    let mut digits: u128 = 0;
    for digit in whole.chars().chain(fraction.chars()) {
        digits = digits
            .checked_mul(10)?
            .checked_add(digit.to_digit(10)?.into())?;
    }
    let (twos, tens) = scale_of(suffix)?;
    let digits = digits.saturating_mul(1 << twos);
    let tens = tens + 3 - fraction.len() as i64;
    let power = 10_u128.saturating_pow(tens.unsigned_abs().min(40) as u32);
    let millis = if tens >= 0 {
        digits.saturating_mul(power)
    } else {
        digits.div_ceil(power)
    };
    Some(millis.min(MILLIS_MAX as u128) as i128)
}

impl FromStr for Quantity {
    type Err = QuantityError;
    fn from_str(text: &str) -> Result<Quantity, QuantityError> {
        let millis = parse_millis(text.trim()).ok_or_else(|| QuantityError(text.to_owned()))?;
        Ok(Quantity { millis })
    }
}

/// The fewest digits that say `units` exactly with one of `suffixes`.
fn shortened(mut units: i128, base: i128, suffixes: [&'static str; 6]) -> (i128, &'static str) {
    let mut chosen = "";
    for suffix in suffixes {
        if units == 0 || units % base != 0 {
            break;
        }
        (units, chosen) = (units / base, suffix);
    }
    (units, chosen)
}

impl fmt::Display for Quantity {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.millis % 1000 != 0 {
            return write!(out, "{}m", self.millis);
        }
        let binary = shortened(self.millis / 1000, 1024, BINARY_SUFFIXES);
        let (number, suffix) = binary.min(shortened(self.millis / 1000, 1000, DECIMAL_SUFFIXES));
        write!(out, "{number}{suffix}")
    }
}

impl Serialize for Quantity {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

struct QuantityVisitor;

impl Visitor<'_> for QuantityVisitor {
    type Value = Quantity;

    fn expecting(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str("a quantity, such as 500m, 2 or 512Mi")
    }

    fn visit_str<E: de::Error>(self, text: &str) -> Result<Quantity, E> {
        text.parse().map_err(E::custom)
    }

    fn visit_u64<E: de::Error>(self, number: u64) -> Result<Quantity, E> {
        self.visit_str(&number.to_string())
    }

    fn visit_i64<E: de::Error>(self, number: i64) -> Result<Quantity, E> {
        self.visit_str(&number.to_string())
    }

    fn visit_f64<E: de::Error>(self, number: f64) -> Result<Quantity, E> {
        self.visit_str(&format!("{number:e}"))
    }
}

impl<'de> Deserialize<'de> for Quantity {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Quantity, D::Error> {
        deserializer.deserialize_any(QuantityVisitor)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_notation_is_read_and_rounded_up() {
        let cases = [
            ("250m", 250),
            ("0.25", 250),
            (".5", 500),
            ("1.5Ki", 1_536_000),
            ("129M", 129_000_000_000),
            ("3e2", 300_000),
            ("1n", 1),
            ("0.0011", 2),
        ];
        for (text, millis) in cases {
            assert_eq!(text.parse::<Quantity>().unwrap().millis(), millis, "{text}");
        }
    }

    #[test]
    fn other_text_is_refused() {
        for text in ["", "lots", "1GB", "1.2.3", "-1", "Mi", "1 Gi", "1K"] {
            assert!(text.parse::<Quantity>().is_err(), "{text}");
        }
    }

    #[test]
    fn printing_keeps_the_usual_form() {
        for text in ["0", "2", "1500m", "512Mi", "30G", "7291996Ki"] {
            assert_eq!(text.parse::<Quantity>().unwrap().to_string(), text);
        }
    }
}
