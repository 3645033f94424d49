//! Numbers and names as people read them.

use std::fmt::Display;

use crate::outcome::ExpectationResult;
use crate::time::stable_hash;

/// With commas between thousands: `12,345`.
pub fn count(number: impl TryInto<u64>) -> String {
    let digits = number.try_into().unwrap_or_default().to_string();
    let mut text = String::new();
    for (index, digit) in digits.chars().enumerate() {
        if index > 0 && (digits.len() - index).is_multiple_of(3) {
            text.push(',');
        }
        text.push(digit);
    }
    text
}

/// A number with its noun: `1 pod`, `2 pods`.
pub fn counted(number: impl TryInto<u64>, noun: &str) -> String {
    let number = count(number);
    let plural = if number == "1" { "" } else { "s" };
    format!("{number} {noun}{plural}")
}

/// To three significant digits, or to the unit if that is finer: `0.0125`, `12.5`, `1,234`.
pub fn number(value: f64) -> String {
    let size = value.abs();
    if size >= 100.0 {
        let sign = if value < 0.0 { "-" } else { "" };
        return format!("{sign}{}", count(size.round() as u64));
    }
    if size < 1e-9 {
        return "0".to_owned();
    }
    let decimals = (2.0 - libm::log10(size).floor()) as usize;
    let text = format!("{value:.decimals$}");
    text.trim_end_matches('0').trim_end_matches('.').to_owned()
}

/// A share as a percentage, which says 0% or 100% only if that is so.
pub fn percent(share: f64) -> String {
    let value = share * 100.0;
    match value {
        _ if value > 0.0 && value < 0.1 => "<0.1%".to_owned(),
        _ if value > 99.9 && value < 100.0 => ">99.9%".to_owned(),
        _ => format!("{}%", number((value * 10.0).round() / 10.0)),
    }
}

/// In its two largest units: `250ms`, `12.5s`, `3m20s`, `2h`, `1d6h`.
pub fn duration(seconds: f64) -> String {
    const UNITS: [(u64, &str); 4] = [(86_400, "d"), (3600, "h"), (60, "m"), (1, "s")];
    if seconds < 0.0 {
        return format!("-{}", duration(-seconds));
    }
    if seconds > 0.0 && seconds < 0.1 {
        return format!("{}ms", number(seconds * 1000.0));
    }
    let whole = seconds.round() as u64;
    let Some(units) = UNITS.windows(2).find(|units| whole >= units[0].0) else {
        return format!("{}s", number(seconds));
    };
    let ((large, large_name), (small, small_name)) = (units[0], units[1]);
    match whole % large / small {
        0 => format!("{}{large_name}", whole / large),
        rest => format!("{}{large_name}{rest}{small_name}", whole / large),
    }
}

/// The lowest and highest of something: `3`, or `3 to 5`.
pub fn range(low: String, high: String) -> String {
    if low == high {
        return low;
    }
    format!("{low} to {high}")
}

/// The first `limit` names, and how many more there are: `a, b and 3 more`.
pub fn some_of(names: &[impl Display], limit: usize) -> String {
    let shown: Vec<_> = names.iter().take(limit).map(ToString::to_string).collect();
    let listed = printable(&shown.join(", "));
    match names.len() - shown.len() {
        0 => listed,
        more => format!("{listed} and {} more", count(more)),
    }
}

/// A workload's or pod's name without the default namespace.
pub fn short_name(key: &str) -> &str {
    key.strip_prefix("default/").unwrap_or(key)
}

/// With every digit that it has.
fn exact(value: f64) -> String {
    if value.fract() == 0.0 && value.abs() < 1e15 {
        number(value)
    } else {
        value.to_string()
    }
}

/// What an expectation is on, and its bounds: `readyMin of web` and `at least 4`.
fn bounds(result: &ExpectationResult) -> (String, String) {
    let owner = result.workload.as_ref().or(result.resource.as_ref());
    let owner = owner.map_or(String::new(), |name| format!(" of {}", short_name(name)));
    let bounds = match (result.at_least, result.at_most) {
        (Some(low), Some(high)) => range(exact(low), exact(high)),
        (Some(low), None) => format!("at least {}", exact(low)),
        (None, high) => format!("at most {}", exact(high.unwrap_or(f64::MAX))),
    };
    (format!("{}{owner}", result.metric), bounds)
}

/// How an expectation turned out: `readyMin of web is 3, expected at least 4`.
pub fn expectation(result: &ExpectationResult) -> String {
    let (subject, bounds) = bounds(result);
    let Some(value) = result.value else {
        let why = result.message.as_deref().unwrap_or_default();
        return format!("{subject} is unknown ({why}), expected {bounds}");
    };
    // Rounding must not make a miss look like a hit.
    let limits = [result.at_least, result.at_most].into_iter().flatten();
    let is_near_miss = !result.passed && limits.map(number).any(|limit| limit == number(value));
    let value = if is_near_miss {
        value.to_string()
    } else {
        number(value)
    };
    format!("{subject} is {value}, expected {bounds}")
}

/// With a capital first letter.
pub fn capitalised(text: &str) -> String {
    let mut letters = text.chars();
    let first = letters.next().into_iter().flat_map(char::to_uppercase);
    first.chain(letters).collect()
}

/// A name in camel case as words: `ready min`.
pub fn spaced(name: &str) -> String {
    let mut text = String::new();
    for letter in name.chars() {
        text.extend(letter.is_ascii_uppercase().then_some(' '));
        text.push(letter.to_ascii_lowercase());
    }
    text
}

/// Free text as the name of one file or folder, on any system.
pub fn file_name(text: &str) -> String {
    const LENGTH_MAX: usize = 60;
    let harmless = |letter: char| match letter {
        '_' | '.' => letter,
        _ if letter.is_alphanumeric() => letter,
        _ => '-',
    };
    let mut name: String = text.chars().map(harmless).collect();
    if name.len() > LENGTH_MAX {
        // Long names that differ only at the end must stay apart.
        name.truncate(name.floor_char_boundary(LENGTH_MAX));
        name += &format!("-{:04x}", stable_hash(text.as_bytes()) as u16);
    }
    let name = name.trim_matches(['.', '-']);
    if name.is_empty() { "run" } else { name }.to_owned()
}

/// Text on one line, without the control characters that a terminal obeys and XML forbids.
pub fn printable(text: &str) -> String {
    let is_harmful =
        |letter: char| letter.is_control() || matches!(letter, '\u{fffe}' | '\u{ffff}');
    text.replace(is_harmful, " ")
}

/// At most `limit` characters, the last of which is an ellipsis if some were cut.
pub fn clipped(text: &str, limit: usize) -> String {
    if text.chars().count() <= limit {
        return text.to_owned();
    }
    let kept = text.chars().take(limit.saturating_sub(1));
    kept.chain(['…']).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn durations_use_their_two_largest_units() {
        let seconds = [0.0, 0.025, 12.54, 59.7, 200.0, 7200.0, 108_000.0];
        let expected = ["0s", "25ms", "12.5s", "1m", "3m20s", "2h", "1d6h"];
        assert_eq!(seconds.map(duration), expected);
    }

    #[test]
    fn numbers_keep_three_digits_or_all_whole_ones() {
        let values = [0.012_54, 10.0, 99.96, -1234.4, 1e6];
        let expected = ["0.0125", "10", "100", "-1,234", "1,000,000"];
        assert_eq!(values.map(number), expected);
    }

    #[test]
    fn a_share_is_not_rounded_to_all_or_nothing() {
        let expected = ["0%", "<0.1%", "97%", ">99.9%", "100%"];
        assert_eq!([0.0, 0.0001, 0.97, 0.9999, 1.0].map(percent), expected);
    }
}
