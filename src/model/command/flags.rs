//! The words of a command line, sorted into flags and operands as kubectl's parser sorts them.

use std::fmt::Display;
use std::str::FromStr;

use crate::model::spelling;

/// The flags that any verb takes. A flag is `LONG` or `LONG/S`, and then `=` if it takes a value.
const GLOBAL_FLAGS: &str = "namespace/n= context= kubeconfig= request-timeout=";

struct Declared {
    long: &'static str,
    short: Option<char>,
    takes_value: bool,
}

fn declared(flags: &'static str) -> impl Iterator<Item = Declared> {
    flags.split_whitespace().map(|flag| {
        let names = flag.trim_end_matches('=');
        let (long, short) = names.split_once('/').unwrap_or((names, ""));
        Declared {
            long,
            short: short.chars().next(),
            takes_value: flag.ends_with('='),
        }
    })
}

#[derive(Default)]
pub struct Words {
    pub operands: Vec<String>,
    /// What follows `--`.
    pub trailing: Vec<String>,
    flags: Vec<(&'static str, String)>,
}

/// Where the first operand is, past any global flags.
pub fn verb_position(words: &[String]) -> usize {
    let mut index = 0;
    while let Some(word) = words.get(index).filter(|word| word.starts_with('-')) {
        let has_own_value = word.contains('=') || (word.len() > 2 && !word.starts_with("--"));
        index += if has_own_value || word == "-A" { 1 } else { 2 };
    }
    index
}

impl Words {
    /// Refuses any flag that is not in one of the groups of `allowed`.
    pub fn sort(words: &[String], allowed: &[&'static str]) -> Result<Words, String> {
        let groups = allowed.iter().copied().chain([GLOBAL_FLAGS]);
        let known: Vec<Declared> = groups.flat_map(declared).collect();
        let mut sorted = Words::default();
        let mut words = words.iter();
        while let Some(word) = words.next() {
            if word == "--" {
                sorted.trailing = words.by_ref().cloned().collect();
            } else if word.starts_with('-') && word.len() > 1 {
                let (flag, attached) = identify(word, &known)?;
                let value = match attached {
                    Some(value) => value,
                    None if flag.takes_value => words
                        .next()
                        .ok_or_else(|| format!("flag needs an argument: {word}"))?,
                    None => "true",
                };
                sorted.flags.push((flag.long, value.to_owned()));
            } else {
                sorted.operands.push(word.clone());
            }
        }
        Ok(sorted)
    }

    pub fn all(&self, flag: &'static str) -> impl Iterator<Item = &str> {
        let given = self.flags.iter().filter(move |(name, _)| *name == flag);
        given.map(|(_, value)| value.as_str())
    }

    pub fn text(&self, flag: &'static str) -> Option<&str> {
        self.all(flag).last()
    }

    pub fn value<T: FromStr<Err: Display>>(&self, flag: &'static str) -> Result<Option<T>, String> {
        let parse = |text: &str| {
            text.parse()
                .map_err(|why| format!("invalid argument \"{text}\" for --{flag}: {why}"))
        };
        self.text(flag).map(parse).transpose()
    }

    pub fn required<T: FromStr<Err: Display>>(&self, flag: &'static str) -> Result<T, String> {
        self.value(flag)?
            .ok_or_else(|| format!("required flag --{flag} is not set"))
    }

    pub fn is_on(&self, flag: &'static str) -> Result<bool, String> {
        Ok(self.value(flag)?.unwrap_or(false))
    }

    /// The only operand.
    pub fn single(&self, what: &str) -> Result<&str, String> {
        match self.operands.as_slice() {
            [only] => Ok(only),
            others => Err(format!(
                "exactly one {what} is required, got {}",
                others.len()
            )),
        }
    }
}

/// The flag that a word names, and the value that is attached to it.
fn identify<'a, 'w>(
    word: &'w str,
    known: &'a [Declared],
) -> Result<(&'a Declared, Option<&'w str>), String> {
    let (name, attached, found) = if let Some(long) = word.strip_prefix("--") {
        let (name, attached) = long
            .split_once('=')
            .map_or((long, None), |(name, value)| (name, Some(value)));
        (name, attached, known.iter().find(|flag| flag.long == name))
    } else {
        let mut letters = word[1..].chars();
        let letter = letters.next();
        let rest = letters.as_str();
        let attached = (!rest.is_empty()).then(|| rest.strip_prefix('=').unwrap_or(rest));
        (
            &word[1..word.len() - rest.len()],
            attached,
            known.iter().find(|flag| flag.short == letter),
        )
    };
    found.map(|flag| (flag, attached)).ok_or_else(|| {
        let names: Vec<&str> = known.iter().map(|flag| flag.long).collect();
        let dashes = if word.starts_with("--") { "--" } else { "-" };
        match spelling::nearest(name, &names) {
            Some(right) => format!("unknown flag {dashes}{name}: did you mean --{right}?"),
            None => format!(
                "unknown flag {dashes}{name}: podsim knows --{}",
                names.join(", --")
            ),
        }
    })
}
