//! What is wrong with the input, and how that is shown.

use std::fmt;
use std::sync::Arc;

use annotate_snippets::{AnnotationKind, Level, Renderer, Snippet};

use super::source::Source;
use crate::model::validate::Fault;

const SHOWN_MAX: usize = 20;
const EXCERPT_LENGTH_MAX: usize = 140;
/// Text near one of these words may be a secret, so an excerpt stops short of it.
const SENSITIVE_WORDS: [&str; 8] = [
    "env",
    "args",
    "command",
    "annotations",
    "Secret",
    "ConfigMap",
    "value:",
    "value\"",
];
const UNRENDERED_HELP: &str =
    "this looks like an unrendered Helm template: pipe in `helm template CHART | podsim run -`";

/// One thing that is wrong.
#[derive(Clone, Debug)]
pub(super) struct Problem {
    message: String,
    place: Option<(Arc<Source>, u32)>,
    /// The text could not be parsed, so nothing is known of what the line holds.
    is_unparsed: bool,
}

impl Problem {
    /// One that is in no file, such as a bad flag.
    pub fn new(message: impl Into<String>) -> Problem {
        Problem {
            message: message.into(),
            place: None,
            is_unparsed: false,
        }
    }

    pub fn at(source: &Arc<Source>, offset: u32, message: impl Into<String>) -> Problem {
        Problem {
            place: Some((Arc::clone(source), offset)),
            ..Problem::new(message)
        }
    }

    pub fn unparsed(source: &Arc<Source>, offset: u32, message: impl Into<String>) -> Problem {
        Problem {
            is_unparsed: true,
            ..Problem::at(source, offset, message)
        }
    }

    /// A fault in one field of `subject`.
    pub fn of_fault(source: &Arc<Source>, subject: &str, fault: &Fault) -> Problem {
        Problem::at(source, fault.at, format!("{subject}: {fault}"))
    }

    pub fn is_unparsed(&self) -> bool {
        self.is_unparsed
    }

    fn position(&self) -> Option<(&str, u32)> {
        self.place
            .as_ref()
            .map(|(source, offset)| (source.name.as_str(), *offset))
    }

    /// What can be shown of a line, and where in that the problem is.
    fn excerpt(&self, file: &str, line: &str, column: usize) -> (String, usize) {
        let is_sensitive = |text: &str| SENSITIVE_WORDS.iter().any(|word| text.contains(word));
        let is_short = line.len() <= EXCERPT_LENGTH_MAX;
        if self.is_unparsed && !line.contains("{{") && is_sensitive(file) {
            let indent = line.len() - line.trim_start().len();
            let key_end = line
                .find(": ")
                .filter(|end| !line[indent..*end].contains(['=', '[', ' ']));
            let shown = &line[..line.floor_char_boundary(
                key_end
                    .map_or(indent, |end| end + 2)
                    .min(EXCERPT_LENGTH_MAX),
            )];
            return (format!("{shown}..."), column.min(shown.len()));
        }
        let has_inner_values = line
            .trim_end()
            .trim_end_matches(['{', '['])
            .contains(['{', '[']);
        if is_short && !(has_inner_values && is_sensitive(line)) {
            return (line.to_owned(), column);
        }
        let start = column - usize::from(line[..column].ends_with('"'));
        let field = line[start..]
            .split([',', '{', '}', '['])
            .next()
            .unwrap_or_default();
        let field = &field[..field.floor_char_boundary(EXCERPT_LENGTH_MAX)];
        (format!("... {field} ..."), "... ".len())
    }

    fn render(&self) -> String {
        let title = Level::ERROR.primary_title(self.message.as_str());
        let Some((source, offset)) = &self.place else {
            return Renderer::plain().render(&[annotate_snippets::Group::with_title(title)]);
        };
        let (number, line, column) = source.line_at(*offset as usize);
        let (excerpt, column) = self.excerpt(&source.text, line, column);
        let length = excerpt[column..]
            .find([':', ',', ' ', '}'])
            .unwrap_or(excerpt.len() - column);
        let snippet = Snippet::source(excerpt.as_str())
            .path(source.name.as_str())
            .line_start(number)
            .annotation(AnnotationKind::Primary.span(column..column + length));
        let mut report = title.element(snippet);
        if line.contains("{{") || (self.is_unparsed && source.is_template()) {
            report = report.element(Level::HELP.message(UNRENDERED_HELP));
        }
        Renderer::plain().render(&[report])
    }
}

/// Everything that is wrong with the input. It prints each problem with its file, line and cause.
#[derive(Clone)]
pub struct InputError(pub(super) Vec<Problem>);

impl InputError {
    /// An error if there is any problem.
    pub(super) fn unless_empty(mut problems: Vec<Problem>) -> Result<(), InputError> {
        if problems.is_empty() {
            return Ok(());
        }
        problems.sort_by(|left, right| left.position().cmp(&right.position()));
        Err(InputError(problems))
    }
}

impl From<Problem> for InputError {
    fn from(problem: Problem) -> InputError {
        InputError(vec![problem])
    }
}

impl fmt::Display for InputError {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let shown: Vec<String> = self.0.iter().take(SHOWN_MAX).map(Problem::render).collect();
        out.write_str(&shown.join("\n\n"))?;
        if self.0.len() > SHOWN_MAX {
            write!(out, "\n\n... and {} more", self.0.len() - SHOWN_MAX)?;
        }
        Ok(())
    }
}

impl fmt::Debug for InputError {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, out)
    }
}

impl std::error::Error for InputError {}
