//! Which objects a command is about.

use std::str::FromStr;

use crate::model::selector::LabelSelector;
use crate::model::{Kind, Text};

/// The objects that any of `items` names and that pass both selectors.
#[derive(Clone, Debug, Default)]
pub struct Selection {
    pub items: Vec<Item>,
    /// The value of `-n`, or `default`. `None` for `-A`.
    pub namespace: Option<Text>,
    /// `-l`. The empty selector passes everything.
    pub labels: LabelSelector,
    pub fields: FieldSelector,
}

/// One object, or every object of a kind.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Item {
    pub kind: Kind,
    /// `None` for every namespace, and for a kind that has none.
    pub namespace: Option<Text>,
    /// `None` for every name.
    pub name: Option<Text>,
}

/// `--field-selector`. The empty one passes everything.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct FieldSelector(pub Vec<FieldTest>);

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct FieldTest {
    /// Such as `spec.nodeName`.
    pub field: Text,
    pub value: Text,
    /// False for `!=`.
    pub must_equal: bool,
}

impl FieldSelector {
    /// Whether an object passes. `read` gives a field's value, which is empty if it is unset.
    pub fn matches<T: AsRef<str>>(&self, read: impl Fn(&str) -> T) -> bool {
        self.0
            .iter()
            .all(|test| (read(&test.field).as_ref() == &*test.value) == test.must_equal)
    }
}

impl FromStr for FieldSelector {
    type Err = String;
    fn from_str(text: &str) -> Result<FieldSelector, String> {
        let read_test = |term: &str| {
            let (field, value, must_equal) = ["!=", "==", "="]
                .into_iter()
                .find_map(|sign| term.split_once(sign).map(|(a, b)| (a, b, sign != "!=")))
                .ok_or_else(|| {
                    format!("`{term}` is not a field selector: write FIELD=VALUE or FIELD!=VALUE")
                })?;
            Ok(FieldTest {
                field: field.trim().into(),
                value: value.trim().into(),
                must_equal,
            })
        };
        let terms = text.split(',').filter(|term| !term.trim().is_empty());
        terms
            .map(read_test)
            .collect::<Result<_, _>>()
            .map(FieldSelector)
    }
}
