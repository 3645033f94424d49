//! A param and the values to try for it.

use std::fmt;
use std::str::FromStr;

use serde_json::Value;

use crate::input::param_value;
use crate::model::scalar::text_of;

/// The most values of one param, and the most points of a sweep.
pub(super) const VALUES_MAX: usize = 100_000;
/// Beyond this, scaled numbers would not fit in a double.
const DIGITS_MAX: usize = 15;

/// A param and its values, as `--vary` and `--search` take them: `NAME=1,2,5`, `NAME=10..50:10`.
#[derive(Clone, Debug, PartialEq)]
pub struct Axis {
    /// The param's name.
    pub name: String,
    /// In the order given.
    pub values: Vec<Value>,
}

impl Axis {
    /// From numbers, text or any other JSON values.
    pub fn new(name: &str, values: impl IntoIterator<Item = impl Into<Value>>) -> Axis {
        Axis {
            name: name.to_owned(),
            values: values.into_iter().map(Into::into).collect(),
        }
    }

    /// Whether its values are amounts of one unit, in rising or falling order.
    pub(super) fn is_ordered(&self) -> bool {
        let read = |value: &Value| Amount::parse(&text_of(value));
        let Some(amounts) = self.values.iter().map(read).collect::<Option<Vec<_>>>() else {
            return false;
        };
        let sizes = || amounts.iter().map(Amount::size);
        amounts.iter().all(|one| one.unit == amounts[0].unit)
            && (sizes().is_sorted() || sizes().rev().is_sorted())
    }
}

/// Refuses a param that is given twice, or has no values or repeated ones.
pub(super) fn check(axes: &[Axis]) -> Result<(), String> {
    for (index, Axis { name, values }) in axes.iter().enumerate() {
        if axes[..index].iter().any(|earlier| earlier.name == *name) {
            return Err(format!(
                "the param `{name}` is given twice: list all its values at once, as {name}=1,2,5"
            ));
        }
        if values.is_empty() {
            return Err(format!("the param `{name}` has no values to try"));
        }
        let mut seen = rustc_hash::FxHashSet::default();
        if let Some(repeated) = values.iter().find(|&value| !seen.insert(value)) {
            return Err(format!("the param `{name}` has the value {repeated} twice"));
        }
    }
    Ok(())
}

/// Every way to pick one position below each of `lengths`, the last changing fastest. `None` if
/// there are more than `limit`.
pub(super) fn combinations(lengths: &[usize], limit: usize) -> Option<Vec<Vec<usize>>> {
    let mut all = vec![Vec::new()];
    for &length in lengths {
        all.len().checked_mul(length).filter(|&n| n <= limit)?;
        let extend = |start: Vec<usize>| (0..length).map(move |at| [&start[..], &[at]].concat());
        all = all.into_iter().flat_map(extend).collect();
    }
    Some(all)
}

/// As it is parsed. Whole numbers in a row are written as a range.
impl fmt::Display for Axis {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let follows =
            |a: &Value, b: &Value| a.as_u64().is_some_and(|a| a.checked_add(1) == b.as_u64());
        let item = |row: &[Value]| match row {
            [first, _, .., last] => format!("{first}..{last}"),
            few => few.iter().map(text_of).collect::<Vec<_>>().join(","),
        };
        let items: Vec<_> = self.values.chunk_by(follows).map(item).collect();
        write!(out, "{}={}", self.name, items.join(","))
    }
}

impl FromStr for Axis {
    type Err = String;
    fn from_str(text: &str) -> Result<Axis, String> {
        let usage = "write NAME=1,2,5 or NAME=LOW..HIGH[:STEP]";
        let (name, list) = text.split_once('=').ok_or(usage)?;
        let mut values = Vec::new();
        for item in split_list(list) {
            match item.split_once("..") {
                _ if item.is_empty() => return Err(format!("a value is missing: {usage}")),
                Some((low, rest)) if starts_a_range(low, rest) => values.extend(range(low, rest)?),
                _ => values.push(param_value(item)),
            }
        }
        match name.trim() {
            "" => Err(format!("the name is missing: {usage}")),
            name => Ok(Axis::new(name, values)),
        }
    }
}

/// Splits at the commas that are outside brackets and quotes.
fn split_list(list: &str) -> impl Iterator<Item = &str> {
    let (mut depth, mut is_quoted) = (0, false);
    let is_separator = move |letter| {
        match letter {
            '"' => is_quoted = !is_quoted,
            '[' | '{' if !is_quoted => depth += 1,
            ']' | '}' if !is_quoted => depth -= 1,
            _ => {}
        }
        letter == ',' && depth == 0 && !is_quoted
    };
    list.split(is_separator).map(str::trim)
}

/// Tells `1..5` and the mistakes `1..` and `..5` from text such as `../a.csv`.
fn starts_a_range(low: &str, rest: &str) -> bool {
    Amount::parse(if low.is_empty() { rest } else { low }).is_some()
}

/// A decimal number and its unit. It is kept as digits, so that 0.1 + 0.2 is 0.3.
#[derive(Debug)]
struct Amount {
    digits: i64,
    decimals: u32,
    unit: String,
}

impl Amount {
    fn parse(text: &str) -> Option<Amount> {
        let text = text.trim();
        let number = text.trim_end_matches(|letter: char| !letter.is_ascii_digit());
        let (whole, fraction) = number.split_once('.').unwrap_or((number, ""));
        let digits = [whole, fraction].concat();
        Some(Amount {
            digits: digits.parse().ok().filter(|_| digits.len() <= DIGITS_MAX)?,
            decimals: fraction.len() as u32,
            unit: text[number.len()..].to_owned(),
        })
    }

    fn size(&self) -> f64 {
        self.digits as f64 / 10_i64.pow(self.decimals) as f64
    }

    fn scaled(&self, decimals: u32) -> i128 {
        i128::from(self.digits) * 10_i128.pow(decimals - self.decimals)
    }
}

fn range(low: &str, rest: &str) -> Result<Vec<Value>, String> {
    let refuse = |why: &str| format!("`{low}..{rest}` is not a range: {why}");
    let (high, step) = rest.split_once(':').unwrap_or((rest, "1"));
    let [Some(low), Some(high), Some(step)] = [low, high, step].map(Amount::parse) else {
        return Err(refuse("write LOW..HIGH or LOW..HIGH:STEP, with numbers"));
    };
    let has_unit = |amount: &Amount| amount.unit == high.unit || amount.unit.is_empty();
    if !has_unit(&low) || !has_unit(&step) || high.unit.contains(['.', ':']) {
        return Err(refuse("its ends and step must have one unit"));
    }
    let decimals = low.decimals.max(high.decimals).max(step.decimals);
    if decimals > 0 && !rest.contains(':') {
        return Err(refuse("fractions need a step, as in 0.1..0.5:0.1"));
    }
    let [first, last, stride] = [&low, &high, &step].map(|amount| amount.scaled(decimals));
    if stride <= 0 || first > last {
        return Err(refuse("LOW must be at most HIGH, and the step above 0"));
    }
    let steps = (last - first) / stride;
    if steps >= VALUES_MAX as i128 {
        let why = format!("it has more than {VALUES_MAX} values; give a larger :STEP");
        return Err(refuse(&why));
    }
    let value = |index| {
        let size = (first + index * stride) as f64 / 10_i64.pow(decimals) as f64;
        param_value(&format!("{size}{}", high.unit))
    };
    Ok((0..=steps).map(value).collect())
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn lists_and_ranges_give_their_values() {
        for (text, expected) in [
            ("n=1,2,5", json!([1, 2, 5])),
            ("n=10..55:20", json!([10, 30, 50])),
            ("n=0,3..5", json!([0, 3, 4, 5])),
            ("n=0.1..0.3:0.1", json!([0.1, 0.2, 0.3])),
            ("n=0%..50%:25%", json!(["0%", "25%", "50%"])),
            ("n=1Gi..2Gi", json!(["1Gi", "2Gi"])),
            ("n=a.csv,../b.csv", json!(["a.csv", "../b.csv"])),
        ] {
            assert_eq!(json!(text.parse::<Axis>().unwrap().values), expected);
        }
    }

    #[test]
    fn a_range_that_could_be_misread_is_refused() {
        let ranges = [
            "5..1", "1..", "..5", "1..5:0", "1m..2h", "0.1..0.5", "1...5",
        ];
        for range in ranges.into_iter().chain(["1,,2", "", "1..999999999999"]) {
            assert!(format!("n={range}").parse::<Axis>().is_err(), "{range}");
        }
    }
}
