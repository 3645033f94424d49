//! Trees from and to JSON.

use std::borrow::Cow;
use std::fmt;
use std::sync::Arc;

use serde::de::{DeserializeSeed, MapAccess, SeqAccess, Visitor};
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use serde_json::{Number, Value};

use super::{Content, Node, Tree};

/// Buffers start large enough for most objects. Threads that grow theirs wait for the allocator.
const BYTES_PER_TOKEN_MIN: usize = 5;
const TOKENS_EXPECTED_MAX: usize = 1 << 14;
const PUNCTUATION_PER_TOKEN: usize = 6;

/// JSON kept for later patching. As text it is a twentieth the size of a `Value`. It may hold
/// env values and arguments, so it is never printed, not even by `Debug`.
#[derive(Clone, Default, PartialEq, Eq)]
pub struct JsonText(Arc<str>);

impl JsonText {
    /// From text that claims to be JSON.
    pub fn verbatim(text: &str) -> JsonText {
        JsonText(text.into())
    }

    /// Null if it is not JSON.
    pub fn to_value(&self) -> Value {
        serde_json::from_str(&self.0).unwrap_or_default()
    }

    pub fn contains(&self, text: &str) -> bool {
        self.0.contains(text)
    }

    pub fn replace(&self, from: &str, to: &str) -> JsonText {
        JsonText(self.0.replace(from, to).into())
    }
}

impl fmt::Debug for JsonText {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            out,
            "<JSON {:016x}>",
            crate::time::stable_hash(self.0.as_bytes())
        )
    }
}

struct Builder<'a> {
    tree: Tree<'a>,
    /// The file, against which a borrowed string gives away its offset.
    file: &'a str,
    /// Where the last such string was, which stands for the tokens after it too.
    at: u32,
}

impl<'a> Builder<'a> {
    #[inline]
    fn add<E>(&mut self, content: Content<'a>) -> Result<(), E> {
        self.tree.push(content, self.at);
        Ok(())
    }
}

impl<'de> DeserializeSeed<'de> for &mut Builder<'de> {
    type Value = ();

    #[inline]
    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<(), D::Error> {
        deserializer.deserialize_any(self)
    }
}

impl<'de> Visitor<'de> for &mut Builder<'de> {
    type Value = ();

    fn expecting(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str("any value")
    }

    fn visit_unit<E>(self) -> Result<(), E> {
        self.add(Content::Null)
    }

    fn visit_bool<E>(self, flag: bool) -> Result<(), E> {
        self.add(Content::Bool(flag))
    }

    fn visit_i64<E>(self, number: i64) -> Result<(), E> {
        self.add(Content::Number(number.into()))
    }

    fn visit_u64<E>(self, number: u64) -> Result<(), E> {
        self.add(Content::Number(number.into()))
    }

    fn visit_f64<E>(self, number: f64) -> Result<(), E> {
        self.add(Number::from_f64(number).map_or(Content::Null, Content::Number))
    }

    fn visit_str<E>(self, text: &str) -> Result<(), E> {
        self.add(Content::Text(Cow::Owned(text.to_owned())))
    }

    #[inline]
    fn visit_borrowed_str<E>(self, text: &'de str) -> Result<(), E> {
        let offset = text.as_ptr().addr().wrapping_sub(self.file.as_ptr().addr());
        if offset < self.file.len() {
            self.at = offset as u32;
        }
        self.add(Content::Text(Cow::Borrowed(text)))
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut items: A) -> Result<(), A::Error> {
        let index = self.tree.push(Content::List, self.at);
        while items.next_element_seed(&mut *self)?.is_some() {}
        self.tree.close(index);
        Ok(())
    }

    fn visit_map<A: MapAccess<'de>>(self, mut entries: A) -> Result<(), A::Error> {
        let index = self.tree.push(Content::Map, self.at);
        while entries.next_key_seed(&mut *self)?.is_some() {
            entries.next_value_seed(&mut *self)?;
        }
        self.tree.close(index);
        if let Some(first_key) = self.tree.tokens.get(index + 1) {
            self.tree.tokens[index].at = first_key.at;
        }
        Ok(())
    }
}

impl<'a> Tree<'a> {
    /// Parses `file[range]`.
    pub fn from_json(file: &'a str, range: std::ops::Range<usize>) -> serde_json::Result<Tree<'a>> {
        let tokens = Vec::with_capacity(TOKENS_EXPECTED_MAX.min(range.len() / BYTES_PER_TOKEN_MIN));
        let (tree, at) = (Tree { tokens }, range.start as u32);
        let mut builder = Builder { tree, file, at };
        let mut parser = serde_json::Deserializer::from_str(&file[range]);
        builder.deserialize(&mut parser)?;
        parser.end()?;
        Ok(builder.tree)
    }

    pub fn from_value(value: &'a Value) -> Tree<'a> {
        Tree::deserialize(value).expect("a tree holds any JSON value")
    }
}

impl Tree<'static> {
    /// Adds a value as if all of it had been written at `at`.
    pub fn push_value(&mut self, value: &Value, at: u32) {
        let start = self.tokens.len();
        self.push_copy(Tree::from_value(value).root(), &mut |_, _| false);
        self.tokens[start..]
            .iter_mut()
            .for_each(|token| token.at = at);
    }
}

impl Node<'_> {
    pub fn to_json(self) -> String {
        let texts: usize = self.texts().map(|(text, _)| text.len()).sum();
        let mut json = Vec::with_capacity(texts + self.0.len() * PUNCTUATION_PER_TOKEN);
        serde_json::to_writer(&mut json, &self).expect("a tree's keys are text");
        String::from_utf8(json).expect("JSON is text")
    }

    pub fn to_value(self) -> Value {
        serde_json::to_value(self).unwrap_or_default()
    }
}

impl<'de> Deserialize<'de> for Tree<'de> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Tree<'de>, D::Error> {
        let tree = Tree {
            tokens: Vec::with_capacity(16),
        };
        let (file, at) = ("", 0);
        let mut builder = Builder { tree, file, at };
        builder.deserialize(deserializer)?;
        Ok(builder.tree)
    }
}

impl Serialize for Node<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self.as_spelt() {
            Content::Null => serializer.serialize_unit(),
            Content::Bool(flag) => serializer.serialize_bool(flag),
            Content::Number(number) => number.serialize(serializer),
            Content::Text(text) | Content::Plain(text) => serializer.serialize_str(&text),
            Content::List => serializer.collect_seq(self.items()),
            Content::Map => serializer.collect_map(self.entries()),
        }
    }
}
