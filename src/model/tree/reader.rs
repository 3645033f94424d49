//! Reads typed values from a tree, as forgivingly as Go does: null is the same as absent, and a
//! value is taken for the type that its field has.

use std::cell::RefCell;

use serde::de::value::{BorrowedStrDeserializer, StringDeserializer};
use serde::de::{self, DeserializeSeed, MapAccess, SeqAccess, Unexpected, Visitor};
use serde::{Deserialize, Deserializer};

use super::misread::{Misread, identity};
use super::{Content, Node, Tree};

/// A type that asks for a newtype of this name is given a sequence: its value, then that as JSON.
pub const READ_TWICE: &str = "$podsim::twice";
/// In these maps a key without a value is a label with an empty one.
const LABEL_MAPS: [&str; 3] = ["labels", "matchLabels", "nodeSelector"];
const FAULTS_MAX: usize = 20;

/// A key that the type being read has no field for.
#[derive(Debug)]
pub struct StrayField<'t> {
    pub key: &'t str,
    pub at: u32,
    /// The name of the type.
    pub owner: &'static str,
    pub known: &'static [&'static str],
}

/// One reading of a tree, and what it noticed on the way.
#[derive(Default)]
pub struct Reading<'t> {
    /// `None` when nobody asks.
    strays: Option<RefCell<Vec<StrayField<'t>>>>,
    /// Keys and items that failed before, and are passed over to find the next fault.
    passed_over: Vec<usize>,
}

impl<'t> Reading<'t> {
    pub fn noting_strays() -> Reading<'t> {
        Reading {
            strays: Some(RefCell::default()),
            ..Reading::default()
        }
    }

    pub fn into_strays(self) -> Vec<StrayField<'t>> {
        self.strays.unwrap_or_default().into_inner()
    }

    /// Reads `node` with `read`. If that fails, finds the other faults too.
    pub fn all_of<T>(
        &mut self,
        node: Node<'t>,
        read: impl Fn(Reader<'_, 't>) -> Result<T, Misread>,
    ) -> Result<T, Vec<Misread>> {
        let mut faults: Vec<Misread> = Vec::new();
        while self.passed_over.len() < FAULTS_MAX {
            let mut fault = match read(Reader {
                node,
                key: "",
                reading: self,
            }) {
                Ok(value) if faults.is_empty() => return Ok(value),
                Ok(_) => break,
                Err(fault) => fault,
            };
            let culprit = fault.culprit;
            fault.at = culprit.map_or(node.at(), |_| fault.at);
            // What was passed over is now missing, which is no fault of its own.
            let is_echo =
                fault.is_absence && faults.iter().any(|old| old.path.starts_with(&fault.path));
            if !is_echo {
                faults.push(fault);
            }
            let Some(culprit) = culprit else { break };
            self.passed_over.push(culprit);
        }
        Err(faults)
    }
}

impl<'t> Node<'t> {
    /// Reads it as a `T`, or gives every fault that stands in the way.
    pub fn read<T: Deserialize<'t>>(self) -> Result<T, Vec<Misread>> {
        Reading::default().all_of(self, |reader| T::deserialize(reader))
    }
}

/// Reads a JSON value as a `T` by the same rules, or gives its first fault.
pub fn read_value<T: de::DeserializeOwned, E: de::Error>(
    value: &serde_json::Value,
) -> Result<T, E> {
    let read = Tree::from_value(value).root().read();
    read.map_err(|faults| E::custom(&faults[0]))
}

#[derive(Clone, Copy)]
pub struct Reader<'r, 't> {
    node: Node<'t>,
    /// The key that it is the value of.
    key: &'t str,
    reading: &'r Reading<'t>,
}

impl<'t> Reader<'_, 't> {
    fn refuse<V: Visitor<'t>>(self, visitor: V) -> Result<V::Value, Misread> {
        let found = match self.node.content() {
            Content::List => Unexpected::Seq,
            Content::Map => Unexpected::Map,
            _ => return self.deserialize_any(visitor),
        };
        Err(de::Error::invalid_type(found, &visitor))
    }

    fn visit_entries<V: Visitor<'t>>(
        self,
        keeps_null: bool,
        visitor: V,
    ) -> Result<V::Value, Misread> {
        visitor.visit_map(Entries {
            rest: self.node.children_if(self.node.is_map()),
            current: None,
            keeps_null,
            reading: self.reading,
        })
    }

    fn read_number<V: Visitor<'t>>(self, visitor: V) -> Result<V::Value, Misread> {
        match self.node.number() {
            Some(number) => visit_number(&number, visitor),
            None => self.refuse(visitor),
        }
    }
}

fn visit_number<'t, V: Visitor<'t>>(
    number: &serde_json::Number,
    visitor: V,
) -> Result<V::Value, Misread> {
    match (number.as_u64(), number.as_i64()) {
        (Some(whole), _) => visitor.visit_u64(whole),
        (_, Some(negative)) => visitor.visit_i64(negative),
        _ => visitor.visit_f64(number.as_f64().unwrap_or_default()),
    }
}

macro_rules! forward {
    ($target:ident: $($method:ident)*) => {$(
        fn $method<V: Visitor<'t>>(self, visitor: V) -> Result<V::Value, Misread> {
            self.$target(visitor)
        }
    )*};
}

impl<'t> Deserializer<'t> for Reader<'_, 't> {
    type Error = Misread;

    forward!(read_number: deserialize_u8 deserialize_u16 deserialize_u32 deserialize_u64 deserialize_f32);
    forward!(read_number: deserialize_i8 deserialize_i16 deserialize_i32 deserialize_i64 deserialize_f64);
    forward!(deserialize_str: deserialize_string deserialize_identifier deserialize_char);

    serde::forward_to_deserialize_any! {
        <V: Visitor<'t>>
        bytes byte_buf unit unit_struct tuple tuple_struct
    }

    fn deserialize_any<V: Visitor<'t>>(self, visitor: V) -> Result<V::Value, Misread> {
        match self.node.resolved() {
            Content::Null => visitor.visit_unit(),
            Content::Bool(flag) => visitor.visit_bool(flag),
            Content::Number(number) => visit_number(&number, visitor),
            Content::Text(_) | Content::Plain(_) => self.deserialize_str(visitor),
            Content::List => self.deserialize_seq(visitor),
            Content::Map => self.visit_entries(true, visitor),
        }
    }

    fn deserialize_bool<V: Visitor<'t>>(self, visitor: V) -> Result<V::Value, Misread> {
        match self.node.boolean() {
            Some(flag) => visitor.visit_bool(flag),
            None => self.refuse(visitor),
        }
    }

    fn deserialize_str<V: Visitor<'t>>(self, visitor: V) -> Result<V::Value, Misread> {
        match self.node.content() {
            Content::Text(text) | Content::Plain(text) => visitor.visit_borrowed_str(text),
            Content::List | Content::Map => self.refuse(visitor),
            _ => visitor.visit_str(&self.node.spelling().unwrap_or_default()),
        }
    }

    fn deserialize_option<V: Visitor<'t>>(self, visitor: V) -> Result<V::Value, Misread> {
        if self.node.is_null() {
            visitor.visit_none()
        } else {
            visitor.visit_some(self)
        }
    }

    fn deserialize_seq<V: Visitor<'t>>(self, visitor: V) -> Result<V::Value, Misread> {
        if !self.node.is_list() && !self.node.is_null() {
            return self.refuse(visitor);
        }
        visitor.visit_seq(Items {
            rest: self.node.items().enumerate(),
            reading: self.reading,
        })
    }

    fn deserialize_map<V: Visitor<'t>>(self, visitor: V) -> Result<V::Value, Misread> {
        // Templates often render an empty map as `[]`.
        if !self.node.is_map() && (self.node.0.len() > 1 || self.node.spelling().is_some()) {
            return self.refuse(visitor);
        }
        self.visit_entries(LABEL_MAPS.contains(&self.key), visitor)
    }

    fn deserialize_struct<V: Visitor<'t>>(
        self,
        owner: &'static str,
        known: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value, Misread> {
        if let Some(strays) = &self.reading.strays {
            let unknown = self.node.keyed_entries().filter_map(|(key, _)| {
                let (key, at) = (key.text().filter(|key| !known.contains(key))?, key.at());
                Some(StrayField {
                    key,
                    at,
                    owner,
                    known,
                })
            });
            strays.borrow_mut().extend(unknown);
        }
        Reader { key: "", ..self }.deserialize_map(visitor)
    }

    fn deserialize_enum<V: Visitor<'t>>(
        self,
        _: &'static str,
        known: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value, Misread> {
        match self.node.text() {
            Some(text) => visitor.visit_enum(BorrowedStrDeserializer::new(text)),
            None => Err(de::Error::custom(format!(
                "expected one of {}",
                known.join(", ")
            ))),
        }
    }

    fn deserialize_newtype_struct<V: Visitor<'t>>(
        self,
        name: &'static str,
        visitor: V,
    ) -> Result<V::Value, Misread> {
        if name == READ_TWICE {
            return visitor.visit_seq(Twice(self, true));
        }
        visitor.visit_newtype_struct(self)
    }

    fn deserialize_ignored_any<V: Visitor<'t>>(self, visitor: V) -> Result<V::Value, Misread> {
        visitor.visit_unit()
    }
}

/// The flag says whether the first reading is still to come.
struct Twice<'r, 't>(Reader<'r, 't>, bool);

impl<'t> SeqAccess<'t> for Twice<'_, 't> {
    type Error = Misread;

    fn next_element_seed<S: DeserializeSeed<'t>>(
        &mut self,
        seed: S,
    ) -> Result<Option<S::Value>, Misread> {
        if std::mem::take(&mut self.1) {
            return seed.deserialize(self.0).map(Some);
        }
        let json = self.0.node.to_json();
        seed.deserialize(StringDeserializer::new(json)).map(Some)
    }
}

struct Items<'r, 't> {
    rest: std::iter::Enumerate<super::Children<'t>>,
    reading: &'r Reading<'t>,
}

impl<'t> SeqAccess<'t> for Items<'_, 't> {
    type Error = Misread;

    fn next_element_seed<S: DeserializeSeed<'t>>(
        &mut self,
        seed: S,
    ) -> Result<Option<S::Value>, Misread> {
        let reading = self.reading;
        let is_wanted =
            |node: Node| !node.is_null() && !reading.passed_over.contains(&identity(node));
        let Some((index, node)) = self.rest.find(|(_, node)| is_wanted(*node)) else {
            return Ok(None);
        };
        let item = seed.deserialize(Reader {
            node,
            key: "",
            reading,
        });
        item.map(Some)
            .map_err(|fault| fault.within(format_args!("[{index}]"), node))
    }

    fn size_hint(&self) -> Option<usize> {
        Some(self.rest.clone().count())
    }
}

struct Entries<'r, 't> {
    rest: super::Children<'t>,
    current: Option<(Node<'t>, Node<'t>)>,
    keeps_null: bool,
    reading: &'r Reading<'t>,
}

impl<'t> MapAccess<'t> for Entries<'_, 't> {
    type Error = Misread;

    fn next_key_seed<S: DeserializeSeed<'t>>(
        &mut self,
        seed: S,
    ) -> Result<Option<S::Value>, Misread> {
        while let (Some(key), Some(value)) = (self.rest.next(), self.rest.next()) {
            if (value.is_null() && !self.keeps_null)
                || self.reading.passed_over.contains(&identity(key))
            {
                continue;
            }
            self.current = Some((key, value));
            let text = key.text().unwrap_or_default();
            let field = seed.deserialize(BorrowedStrDeserializer::<Misread>::new(text));
            return field.map(Some).map_err(|fault| fault.within(text, key));
        }
        Ok(None)
    }

    fn next_value_seed<S: DeserializeSeed<'t>>(&mut self, seed: S) -> Result<S::Value, Misread> {
        let (marker, node) = self.current.expect("serde asks for a key first");
        let (key, reading) = (marker.text().unwrap_or_default(), self.reading);
        seed.deserialize(Reader { node, key, reading })
            .map_err(|fault| fault.within(key, marker))
    }

    fn size_hint(&self) -> Option<usize> {
        Some(self.rest.clone().count() / 2)
    }
}
