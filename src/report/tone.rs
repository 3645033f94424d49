//! Whether news is good, shown by a symbol as well as a colour.

use anstyle::{AnsiColor, Style};

/// How a verdict should be taken.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Tone {
    /// All is well.
    Good,
    /// Nothing failed, but something deserves a look.
    Warning,
    /// Something failed.
    Bad,
}

impl Tone {
    /// Good or bad.
    pub fn of(is_good: bool) -> Tone {
        if is_good { Tone::Good } else { Tone::Bad }
    }

    /// What stands before the verdict.
    pub fn symbol(self) -> char {
        match self {
            Tone::Good => '✓',
            Tone::Warning => '!',
            Tone::Bad => '✗',
        }
    }

    /// Its colour on a terminal.
    pub fn style(self) -> Style {
        let colour = match self {
            Tone::Good => AnsiColor::Green,
            Tone::Warning => AnsiColor::Yellow,
            Tone::Bad => AnsiColor::Red,
        };
        colour.on_default().bold()
    }
}
