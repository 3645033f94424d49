//! The layout of a description: fields, lists, nested sections and tables.

use std::fmt::Display;

use crate::model::{Meta, ResourceList};
use crate::view::align::{align, push_cell};
use crate::view::words::{self, NONE};

const INDENT: &str = "  ";
const GAP: usize = 2;

#[derive(Default)]
pub(super) struct Page {
    text: String,
    depth: usize,
}

impl Page {
    pub fn line(&mut self, cells: &[impl AsRef<str>]) {
        self.text.push_str(&INDENT.repeat(self.depth));
        for (index, cell) in cells.iter().enumerate() {
            if index > 0 {
                self.text.push('\t');
            }
            push_cell(&mut self.text, cell.as_ref());
        }
        self.text.push('\n');
    }

    pub fn field(&mut self, name: &str, value: impl Display) {
        self.line(&[format!("{name}:"), value.to_string()]);
    }

    /// A field that is left out when it is unset.
    pub fn optional(&mut self, name: &str, value: Option<impl Display>) {
        if let Some(value) = value {
            self.field(name, value);
        }
    }

    /// A field with a value on each line.
    pub fn list(&mut self, name: &str, values: impl IntoIterator<Item = String>) {
        let mut values = values.into_iter();
        self.field(name, values.next().as_deref().unwrap_or(NONE));
        for value in values {
            self.line(&["", &value]);
        }
    }

    pub fn section(&mut self, name: &str, fill: impl FnOnce(&mut Page)) {
        self.line(&[format!("{name}:")]);
        self.nested(fill);
    }

    pub fn nested(&mut self, fill: impl FnOnce(&mut Page)) {
        self.depth += 1;
        fill(self);
        self.depth -= 1;
    }

    pub fn table<const N: usize>(
        &mut self,
        headings: [&str; N],
        rows: impl IntoIterator<Item = [String; N]>,
    ) {
        self.line(&headings);
        self.line(&headings.map(|heading| match heading {
            // kubectl rules the Age of events with one dash too many, and so widens the column.
            "Age" if headings.contains(&"From") => "----".to_owned(),
            _ => "-".repeat(heading.len()),
        }));
        for row in rows {
            self.line(&row);
        }
    }

    pub fn resources(&mut self, name: &str, amounts: &ResourceList) {
        if !amounts.is_empty() {
            self.section(name, |page| {
                for (resource, amount) in amounts.iter() {
                    page.field(resource, amount);
                }
            });
        }
    }

    pub fn labels_and_annotations(&mut self, meta: &Meta) {
        let annotations = meta.annotations.iter();
        let annotations = annotations.map(|(key, value)| format!("{key}: {value}"));
        self.list("Labels", words::pairs(&meta.labels));
        self.list("Annotations", annotations);
    }

    pub fn controller(&mut self, meta: &Meta) {
        let owner = meta.controller();
        let owner = owner.map(|owner| format!("{}/{}", owner.kind, owner.name));
        self.optional("Controlled By", owner);
    }

    pub fn finish(self) -> String {
        align(&self.text, GAP, 0)
    }
}
