//! A parsed document as one flat list of tokens that borrow their text and know where it is.
//!
//! YAML and JSON both become this, and every type is read from it. So the two formats agree, an
//! error can point at its line, and skipping a field that podsim does not model costs nothing.

mod json;
mod misread;
mod reader;
mod scalar;
mod yaml;

use std::borrow::Cow;

pub use json::JsonText;
pub use misread::Misread;
pub use reader::{READ_TWICE, Reading, StrayField, read_value};
pub use scalar::number_in;

/// The deepest that lists and maps may nest.
pub const DEPTH_MAX: usize = 200;

#[derive(Clone, Debug, PartialEq)]
pub enum Content<'a> {
    Null,
    Bool(bool),
    Number(serde_json::Number),
    Text(Cow<'a, str>),
    /// YAML without quotes: text where text is expected, else maybe a number or a boolean.
    Plain(Cow<'a, str>),
    /// Followed by its items.
    List,
    /// Followed by each key and its value.
    Map,
}

#[derive(Clone, Debug)]
pub struct Token<'a> {
    pub content: Content<'a>,
    /// The offset in its file, in bytes.
    pub at: u32,
    /// How many tokens it spans, with itself.
    size: u32,
}

#[derive(Clone, Debug, Default)]
pub struct Tree<'a> {
    tokens: Vec<Token<'a>>,
}

impl<'a> Tree<'a> {
    pub fn root(&self) -> Node<'_> {
        self.node(0)
    }

    /// The finished value that begins at `index`.
    pub fn node(&self, index: usize) -> Node<'_> {
        Node::first_of(&self.tokens[index..])
    }

    pub fn token_count(&self) -> usize {
        self.tokens.len()
    }

    /// Adds a token and returns its index. A list or map must be closed after its content.
    #[inline]
    pub fn push(&mut self, content: Content<'a>, at: u32) -> usize {
        let size = 1;
        self.tokens.push(Token { content, at, size });
        self.tokens.len() - 1
    }

    #[inline]
    pub fn close(&mut self, index: usize) {
        self.tokens[index].size = (self.tokens.len() - index) as u32;
    }

    /// Takes the value that begins at `index`, which must be the last, out of the tree.
    pub fn split_off(&mut self, index: usize) -> Tree<'a> {
        let tokens = self.tokens.split_off(index);
        Tree { tokens }
    }

    /// A copy of the finished value that begins at `index`.
    pub fn copy_of(&self, index: usize) -> Tree<'a> {
        let tokens = self.tokens[index..][..self.tokens[index].size as usize].to_vec();
        Tree { tokens }
    }

    pub fn append(&mut self, other: &Tree<'a>) {
        self.tokens.extend_from_slice(&other.tokens);
    }
}

impl Tree<'static> {
    /// Adds a copy of `node`. `replace` may add something else in place of a value, and say so.
    pub fn push_copy(&mut self, node: Node, replace: &mut impl FnMut(&mut Self, Node) -> bool) {
        if replace(self, node) {
            return;
        }
        let index = self.push(node.content().to_static(), node.at());
        for (key, value) in node.keyed_entries() {
            self.push(key.content().to_static(), key.at());
            self.push_copy(value, replace);
        }
        for item in node.items() {
            self.push_copy(item, replace);
        }
        self.close(index);
    }
}

impl Content<'_> {
    fn to_static(&self) -> Content<'static> {
        match self {
            Content::Null => Content::Null,
            Content::Bool(flag) => Content::Bool(*flag),
            Content::Number(number) => Content::Number(number.clone()),
            Content::Text(text) => Content::Text(text.to_string().into()),
            Content::Plain(text) => Content::Plain(text.to_string().into()),
            Content::List => Content::List,
            Content::Map => Content::Map,
        }
    }
}

/// One value of a tree, with all that is inside it.
#[derive(Clone, Copy, Debug)]
pub struct Node<'t>(&'t [Token<'t>]);

impl<'t> Node<'t> {
    #[inline]
    fn first_of(tokens: &'t [Token<'t>]) -> Node<'t> {
        Node(&tokens[..tokens[0].size as usize])
    }

    pub fn content(self) -> &'t Content<'t> {
        &self.0[0].content
    }

    pub fn at(self) -> u32 {
        self.0[0].at
    }

    pub fn is_null(self) -> bool {
        matches!(self.content(), Content::Null)
    }

    pub fn is_map(self) -> bool {
        matches!(self.content(), Content::Map)
    }

    pub fn is_list(self) -> bool {
        matches!(self.content(), Content::List)
    }

    /// Its text, if it is a string or plain YAML.
    pub fn text(self) -> Option<&'t str> {
        match self.content() {
            Content::Text(text) | Content::Plain(text) => Some(text),
            _ => None,
        }
    }

    /// Its text, if it is any single value but null.
    pub fn spelling(self) -> Option<Cow<'t, str>> {
        match self.content() {
            Content::Bool(flag) => Some(flag.to_string().into()),
            Content::Number(number) => Some(number.to_string().into()),
            _ => self.text().map(Cow::from),
        }
    }

    /// Every string inside it, keys too, with where it is.
    pub fn texts(self) -> impl Iterator<Item = (&'t str, u32)> {
        self.0.iter().filter_map(|token| match &token.content {
            Content::Text(text) | Content::Plain(text) => Some((&**text, token.at)),
            _ => None,
        })
    }

    fn children_if(self, is_wanted: bool) -> Children<'t> {
        Children(if is_wanted { &self.0[1..] } else { &[] })
    }

    /// Nothing, unless it is a list.
    pub fn items(self) -> Children<'t> {
        self.children_if(self.is_list())
    }

    fn keyed_entries(self) -> impl Iterator<Item = (Node<'t>, Node<'t>)> + Clone {
        let mut children = self.children_if(self.is_map());
        std::iter::from_fn(move || Some((children.next()?, children.next()?)))
    }

    /// Nothing, unless it is a map.
    pub fn entries(self) -> impl Iterator<Item = (&'t str, Node<'t>)> + Clone {
        self.keyed_entries()
            .map(|(key, value)| (key.text().unwrap_or_default(), value))
    }

    /// The value under `key`, unless it is null.
    pub fn get(self, key: &str) -> Option<Node<'t>> {
        let (_, value) = self.entries().find(|(name, _)| *name == key)?;
        Some(value).filter(|value| !value.is_null())
    }

    pub fn find(self, keys: &[&str]) -> Option<Node<'t>> {
        keys.iter().try_fold(self, |node, key| node.get(key))
    }

    pub fn text_at(self, keys: &[&str]) -> Option<&'t str> {
        self.find(keys)?.text()
    }

    /// Where the field at a path such as `spec.tolerations[0].key` is, or the nearest above it.
    pub fn locate(self, path: &str) -> u32 {
        let (mut node, mut at) = (self, self.at());
        for step in path.split(['.', '[', ']']).filter(|step| !step.is_empty()) {
            let item = || {
                node.items()
                    .nth(step.parse().ok()?)
                    .map(|item| (item, item))
            };
            let entry = node
                .keyed_entries()
                .find(|(key, _)| key.text() == Some(step));
            let Some((marker, inner)) = entry.or_else(item) else {
                break;
            };
            (node, at) = (inner, marker.at());
        }
        at
    }

    /// A copy that borrows nothing.
    pub fn to_tree(self) -> Tree<'static> {
        let mut tree = Tree::default();
        tree.push_copy(self, &mut |_, _| false);
        tree
    }
}

#[derive(Clone, Debug)]
pub struct Children<'t>(&'t [Token<'t>]);

impl<'t> Iterator for Children<'t> {
    type Item = Node<'t>;

    #[inline]
    fn next(&mut self) -> Option<Node<'t>> {
        let (first, rest) = self.0.split_at(self.0.first()?.size as usize);
        self.0 = rest;
        Some(Node(first))
    }
}
