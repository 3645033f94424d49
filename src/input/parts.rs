//! Cuts a file into parts that parse by themselves, so that a dump is read on every core and
//! never held as a whole tree.

use std::ops::Range;
use std::sync::Arc;

use memchr::memmem;
use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::value::RawValue;

use super::error::Problem;
use super::source::Source;
use crate::model::tree::Tree;

/// A document smaller than this is not worth cutting into its items.
const CUT_BYTES_MIN: usize = 64 << 10;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Format {
    Json,
    /// What its layout shows to be one item of a JSON list. It fails to parse if it is not.
    JsonItem,
    Yaml,
    /// One `- ` item of a YAML list. It fails to parse if it uses an anchor of another item.
    YamlItem,
}

#[derive(Clone)]
pub(super) struct Part<'a> {
    pub source: &'a Arc<Source>,
    range: Range<usize>,
    format: Format,
    /// The kind of the list that it is an item of, which is empty if that has none.
    pub list_kind: Option<Arc<str>>,
}

impl<'a> Part<'a> {
    pub fn text(&self) -> &'a str {
        &self.source.text[self.range.clone()]
    }

    /// Whether it might parse after all as a piece of its whole document.
    pub fn is_fragment(&self) -> bool {
        matches!(self.format, Format::JsonItem | Format::YamlItem)
    }

    pub fn parse(&self) -> Result<Vec<Tree<'a>>, Problem> {
        let file = self.source.text.as_str();
        if self.format == Format::JsonItem {
            let tree = Tree::from_json(file, self.range.clone());
            return tree.map(|tree| vec![tree]).map_err(|error| {
                Problem::unparsed(self.source, self.range.start as u32, error.to_string())
            });
        }
        // The JSON is known to be well formed. It fails here only if it nests deeper than
        // serde_json goes, and the YAML parser goes as deep as podsim's limit.
        if self.format == Format::Json
            && let Ok(tree) = Tree::from_json(file, self.range.clone())
        {
            return Ok(vec![tree]);
        }
        Tree::from_yaml(file, self.range.clone())
            .map_err(|error| Problem::unparsed(self.source, error.at, error.message))
    }
}

/// The top level of a JSON object, with any items left unparsed.
#[derive(Deserialize)]
struct Outline<'a> {
    #[serde(borrow)]
    kind: Option<&'a RawValue>,
    #[serde(borrow)]
    items: Option<Vec<&'a RawValue>>,
}

impl Outline<'_> {
    fn kind(&self) -> Arc<str> {
        self.kind
            .map_or("", |kind| kind.get().trim_matches('"'))
            .into()
    }
}

fn is_list_kind(kind: &str) -> bool {
    kind.is_empty() || kind.ends_with("List")
}

/// Where the JSON value ends that begins at `start`.
fn end_of_value(file: &str, start: usize) -> Option<usize> {
    let mut values = serde_json::Deserializer::from_str(&file[start..]).into_iter::<IgnoredAny>();
    values.next()?.ok()?;
    Some(start + values.byte_offset())
}

/// Where a list's first item begins.
fn first_item(file: &str) -> Option<usize> {
    let (_, rest) = file.split_once("\"items\"")?;
    let list = rest.trim_start().strip_prefix(':')?.trim_start();
    let item = list.strip_prefix('[')?.trim_start();
    item.starts_with('{').then_some(file.len() - item.len())
}

/// Where a list's items are, if all are parted as the first two are: by the same line break and
/// indentation or, on one line, by the same spaces and first key.
fn items_by_layout(file: &str) -> Option<Vec<Range<usize>>> {
    let first = first_item(file)?;
    let end = end_of_value(file, first)?;
    let second = file[end..].trim_start().strip_prefix(',')?.trim_start();
    let gap = &file[end..file.len() - second.len()];
    let opening = if gap.contains('\n') {
        "{"
    } else {
        second.split_inclusive(':').next()?
    };
    let seam = format!("}}{gap}{opening}");
    let (mut items, mut start) = (Vec::new(), first);
    for at in memmem::find_iter(&file.as_bytes()[first..], &seam) {
        let end = first + at + '}'.len_utf8();
        items.push(start..end);
        start = end + gap.len();
    }
    items.push(start..end_of_value(file, start)?);
    // If the first item holds such a seam, the others will too.
    (items[0].end == end).then_some(items)
}

/// The items of a list as a program prints it. Finding them by their layout spares a pass of the
/// parser over the whole file, which only one core could make.
fn json_items(source: &Arc<Source>) -> Option<Vec<Part<'_>>> {
    let file = source.text.as_str();
    let ranges = items_by_layout(file)?;
    let (before, after) = (&file[..ranges.first()?.start], &file[ranges.last()?.end..]);
    let frame = format!("{before}0{after}");
    let outline: Outline = serde_json::from_str(&frame).ok()?;
    let ([item], kind) = (&outline.items.as_ref()?[..], outline.kind()) else {
        return None;
    };
    let is_in_place = std::ptr::eq(item.get(), &frame[before.len()..=before.len()]);
    let part = |range| Part {
        source,
        range,
        format: Format::JsonItem,
        list_kind: Some(Arc::clone(&kind)),
    };
    (is_in_place && is_list_kind(&kind)).then(|| ranges.into_iter().map(part).collect())
}

fn json_parts(source: &Arc<Source>) -> serde_json::Result<Vec<Part<'_>>> {
    let file = source.text.as_str();
    let part = |range, list_kind| Part {
        source,
        range,
        format: Format::Json,
        list_kind,
    };
    let item_part = |item: &RawValue, list_kind: &Arc<str>| {
        let start = item.get().as_ptr().addr() - file.as_ptr().addr();
        part(start..start + item.get().len(), Some(Arc::clone(list_kind)))
    };
    if file.trim_start().starts_with('[') {
        let (items, no_kind): (Vec<&RawValue>, _) = (serde_json::from_str(file)?, Arc::from(""));
        return Ok(items
            .into_iter()
            .map(|item| item_part(item, &no_kind))
            .collect());
    }
    let mut parts = Vec::new();
    let mut values = serde_json::Deserializer::from_str(file).into_iter::<Outline>();
    let mut start = 0;
    while let Some(outline) = values.next().transpose()? {
        let kind = outline.kind();
        match outline
            .items
            .filter(|items| !items.is_empty() && is_list_kind(&kind))
        {
            Some(items) => parts.extend(items.into_iter().map(|item| item_part(item, &kind))),
            None => parts.push(part(start..values.byte_offset(), None)),
        }
        start = values.byte_offset();
    }
    Ok(parts)
}

/// The lines of `file[range]` that are neither indented, blank nor comments, each with its offset.
fn outer_lines(file: &str, range: Range<usize>) -> impl Iterator<Item = (usize, &str)> {
    let lines = file[range]
        .split('\n')
        .filter(|line| line.starts_with(|first| !" \t\r#".contains(first)));
    lines.map(|line| (line.as_ptr().addr() - file.as_ptr().addr(), line.trim_end()))
}

/// The items of a list as kubectl prints it, with each `- ` in column 0.
fn yaml_items(source: &Arc<Source>, document: Range<usize>) -> Option<Vec<Part<'_>>> {
    let (mut kind, mut is_in_items, mut ranges) = ("", false, Vec::<Range<usize>>::new());
    for (offset, line) in outer_lines(&source.text, document.clone()) {
        if let Some(last) = ranges.last_mut().filter(|_| is_in_items) {
            last.end = offset;
        }
        if is_in_items && (line.starts_with("- ") || line == "-") {
            ranges.push(offset..document.end);
            continue;
        }
        is_in_items = line == "items:";
        let (key, value) = line.split_once(':').unwrap_or((line, ""));
        match key {
            "kind" => kind = value.trim().trim_matches(['"', '\'']),
            "items" if !ranges.is_empty() => return None,
            "---" | "apiVersion" | "items" | "metadata" => {}
            _ => return None,
        }
    }
    let list_kind = Some(Arc::from(kind));
    let part = |range| Part {
        source,
        range,
        format: Format::YamlItem,
        list_kind: list_kind.clone(),
    };
    (kind.ends_with("List") && !ranges.is_empty()).then(|| ranges.into_iter().map(part).collect())
}

fn yaml_documents(file: &str) -> Vec<Range<usize>> {
    // A directive belongs to the document after it.
    let has_directives = file.starts_with('%') || file.contains("\n%");
    let mut starts = vec![0];
    if !has_directives && file.contains("\n---") {
        let is_marker = |line: &str| line == "---" || line.starts_with("--- ");
        let markers = outer_lines(file, 0..file.len()).filter(|(_, line)| is_marker(line));
        starts.extend(markers.map(|(offset, _)| offset));
    }
    starts.push(file.len());
    starts.windows(2).map(|pair| pair[0]..pair[1]).collect()
}

/// A part for each YAML document, or with `cuts_lists` for each item of a long list.
fn yaml_parts(source: &Arc<Source>, cuts_lists: bool) -> Vec<Part<'_>> {
    let parts_of = |range: Range<usize>| {
        let is_long = cuts_lists && range.len() >= CUT_BYTES_MIN;
        let items = is_long.then(|| yaml_items(source, range.clone())).flatten();
        items.unwrap_or_else(|| {
            vec![Part {
                source,
                range,
                format: Format::Yaml,
                list_kind: None,
            }]
        })
    };
    yaml_documents(&source.text)
        .into_iter()
        .flat_map(parts_of)
        .collect()
}

fn json_problem(source: &Arc<Source>, error: &serde_json::Error) -> Problem {
    let lines_before = source
        .text
        .split_inclusive('\n')
        .take(error.line().saturating_sub(1));
    let offset = lines_before.map(str::len).sum::<usize>() + error.column().saturating_sub(1);
    let message = error.to_string();
    let cause = message.split(" at line ").next().unwrap_or_default();
    let hint = if error.is_eof() {
        ": the file seems to be cut off"
    } else {
        ""
    };
    Problem::unparsed(
        source,
        offset as u32,
        format!("invalid JSON: {cause}{hint}"),
    )
}

/// With `guesses`, a long list is cut by its layout, which gives fragments.
pub(super) fn parts_of(source: &Arc<Source>, guesses: bool) -> Result<Vec<Part<'_>>, Problem> {
    if !source.text.trim_start().starts_with(['{', '[']) {
        return Ok(yaml_parts(source, guesses));
    }
    if guesses
        && source.text.len() >= CUT_BYTES_MIN
        && let Some(items) = json_items(source)
    {
        return Ok(items);
    }
    json_parts(source).or_else(|error| {
        // YAML in flow style starts the same way.
        let parts = yaml_parts(source, false);
        let is_json = source.name.contains(".json") || error.is_eof();
        let is_yaml = || !error.is_eof() && parts.iter().all(|part| part.parse().is_ok());
        if is_json && !error.is_data() && !is_yaml() {
            Err(json_problem(source, &error))
        } else {
            Ok(parts)
        }
    })
}
