//! Trees from YAML, with its anchors, aliases and merge keys.

use std::ops::Range;

use rustc_hash::FxHashMap;
use serde_saphyr::granit_parser::{Event, Parser, ScalarStyle};

use super::{Content, DEPTH_MAX, Node, Tree};

/// Aliases may make a document this many times larger.
const EXPANSION_MAX: usize = 100;
const MERGE_KEY: &str = "<<";
const TOO_DEEP: &str = "lists and maps nest too deeply: podsim's limit is 200 levels";

/// Text that cannot be parsed.
#[derive(Clone, Debug)]
pub struct SyntaxError {
    pub message: String,
    pub at: u32,
}

/// A list or map that has not ended yet.
struct Open {
    index: usize,
    anchor: usize,
    children: usize,
    has_merge_key: bool,
    /// How many levels there are below it.
    height: usize,
}

#[derive(Default)]
struct Builder<'a> {
    tree: Tree<'a>,
    open: Vec<Open>,
    /// Each anchor's value, and its height.
    anchors: FxHashMap<usize, (Tree<'a>, usize)>,
    /// About how many bytes have been copied for anchors and aliases.
    copied: usize,
}

fn weight(node: Node) -> usize {
    node.0.len() + node.texts().map(|(text, _)| text.len()).sum::<usize>()
}

impl<'a> Builder<'a> {
    fn is_at_key(&self) -> bool {
        let is_map = |open: &Open| self.tree.tokens[open.index].content == Content::Map;
        self.open
            .last()
            .is_some_and(|open| open.children % 2 == 0 && is_map(open))
    }

    fn finish_value(&mut self, index: usize, anchor: usize, height: usize) {
        if anchor != 0 {
            self.copied += weight(self.tree.node(index));
            self.anchors
                .insert(anchor, (self.tree.copy_of(index), height));
        }
        if let Some(parent) = self.open.last_mut() {
            parent.children += 1;
            parent.height = parent.height.max(height);
        }
    }

    fn scalar(&mut self, text: std::borrow::Cow<'a, str>, is_plain: bool, anchor: usize, at: u32) {
        let is_key = self.is_at_key();
        if let Some(map) = self
            .open
            .last_mut()
            .filter(|_| is_key && is_plain && text == MERGE_KEY)
        {
            map.has_merge_key = true;
        }
        let content = match &*text {
            _ if is_key || !is_plain => Content::Text(text),
            "" | "~" | "null" | "Null" | "NULL" => Content::Null,
            _ => Content::Plain(text),
        };
        let index = self.tree.push(content, at);
        self.finish_value(index, anchor, 0);
    }

    fn begin(&mut self, content: Content<'a>, anchor: usize, at: u32) -> Result<(), &'static str> {
        if self.is_at_key() {
            return Err("a list or map is used as a key");
        }
        if self.open.len() >= DEPTH_MAX {
            return Err(TOO_DEEP);
        }
        let index = self.tree.push(content, at);
        self.open.push(Open {
            index,
            anchor,
            children: 0,
            has_merge_key: false,
            height: 0,
        });
        Ok(())
    }

    fn end(&mut self) {
        let Some(open) = self.open.pop() else { return };
        self.tree.close(open.index);
        if open.has_merge_key {
            self.merge(open.index);
        }
        self.finish_value(open.index, open.anchor, open.height + 1);
    }

    /// Replaces a map's `<<` entries by those entries of their maps that it lacks.
    fn merge(&mut self, index: usize) {
        let written = self.tree.split_off(index);
        let is_merge = |(key, _): &(Node, Node)| key.text() == Some(MERGE_KEY);
        let entries = written.root().keyed_entries();
        let sources = entries
            .clone()
            .filter(is_merge)
            .flat_map(|(_, value)| value.items().chain([value]));
        let own = entries.filter(|entry| !is_merge(entry));
        let mut seen = rustc_hash::FxHashSet::default();
        self.tree.push(Content::Map, written.root().at());
        for (key, value) in own.chain(sources.flat_map(Node::keyed_entries)) {
            if seen.insert(key.text()) {
                let start = (key.0.as_ptr().addr() - written.tokens.as_ptr().addr())
                    / size_of::<super::Token>();
                self.tree
                    .tokens
                    .extend_from_slice(&written.tokens[start..][..key.0.len() + value.0.len()]);
            }
        }
        self.tree.close(index);
    }

    fn alias(&mut self, anchor: usize) -> Result<(), &'static str> {
        let (value, height) = self
            .anchors
            .get(&anchor)
            .ok_or("an alias is inside its own anchor")?;
        self.copied += weight(value.root());
        if self.open.len() + height > DEPTH_MAX {
            return Err(TOO_DEEP);
        }
        if self.is_at_key() && value.root().text().is_none() {
            return Err("a list or map is used as a key");
        }
        let (index, height) = (self.tree.token_count(), *height);
        self.tree.append(value);
        self.finish_value(index, 0, height);
        Ok(())
    }

    fn take(&mut self, event: Event<'a>, at: u32) -> Result<(), &'static str> {
        match event {
            Event::Scalar {
                value,
                style,
                anchor_id,
                tag,
                ..
            } => {
                let is_string = tag.is_some_and(|tag| tag.is_yaml_core_schema_tag("str"));
                self.scalar(
                    value,
                    matches!(style, ScalarStyle::Plain { .. }) && !is_string,
                    anchor_id,
                    at,
                );
            }
            Event::SequenceStart { anchor_id, .. } => self.begin(Content::List, anchor_id, at)?,
            Event::MappingStart { anchor_id, .. } => self.begin(Content::Map, anchor_id, at)?,
            Event::SequenceEnd { .. } | Event::MappingEnd { .. } => self.end(),
            Event::Alias { anchor_id, .. } => self.alias(anchor_id)?,
            _ => {}
        }
        Ok(())
    }
}

impl<'a> Tree<'a> {
    /// Parses `file[range]` into a tree for each document that is not empty.
    pub fn from_yaml(file: &'a str, range: Range<usize>) -> Result<Vec<Tree<'a>>, SyntaxError> {
        let offset = |within: Option<usize>| (range.start + within.unwrap_or(0)) as u32;
        let mut documents = Vec::new();
        let mut builder = Builder::default();
        let mut at = offset(None);
        for parsed in Parser::new_from_str(&file[range.clone()]) {
            let (event, span) = parsed.map_err(|error| {
                let message = error.info();
                let is_too_deep = message.contains("recursion limit");
                SyntaxError {
                    message: if is_too_deep {
                        TOO_DEEP.into()
                    } else {
                        message
                    },
                    at: offset(error.marker().byte_offset()),
                }
            })?;
            at = at.max(offset(span.start.byte_offset()));
            if builder.copied / EXPANSION_MAX > at as usize - range.start {
                let message =
                    "aliases expand this document too much: podsim's limit is 100-fold".into();
                return Err(SyntaxError { message, at });
            }
            if let Event::DocumentEnd { .. } = event {
                let tree = std::mem::take(&mut builder).tree;
                documents
                    .extend((tree.token_count() > 0 && !tree.root().is_null()).then_some(tree));
            } else {
                builder.take(event, at).map_err(|why| SyntaxError {
                    message: why.into(),
                    at,
                })?;
            }
        }
        Ok(documents)
    }
}
