//! From a line of text to a `Command`. An unknown verb or flag is refused.

use serde::Deserialize;
use serde::de::IntoDeserializer;
use serde::de::value::Error as ValueError;

use super::flags::{Words, verb_position};
use super::{
    Cascade, Command, Delete, Drain, Failure, Get, GetFormat, NODE_PLACEHOLDER, NodeTarget,
    Reclaim, Resize, Selection, Upgrade, Verb, edits, generators,
};
use crate::model::scenario::Distribution;
use crate::model::{Manifest, Text, spelling};
use crate::time::Span;

/// Gives the manifests in the file or folder that `-f` names.
pub type ReadFiles<'a> = &'a mut dyn FnMut(&str) -> Result<Vec<Manifest>, String>;

/// A valid name that takes the place of `$(node)` until the node is known.
pub const NODE_STAND_IN: &str = "podsim-picked-node";

const VERBS: [&str; 20] = [
    "apply", "create", "run", "delete", "label", "annotate", "taint", "cordon", "uncordon",
    "drain", "scale", "set", "patch", "rollout", "get", "describe", "fail", "reclaim", "resize",
    "upgrade",
];
pub(super) const SELECTORS: &str = "selector/l= field-selector= all all-namespaces/A";
const FILES: &str = "filename/f= recursive/R";

/// Ends a command whose rest is not printed.
const CUT_MARK: &str = " ...";

impl Command {
    /// Parses one command, with or without the word `kubectl`.
    pub fn parse(line: &str, files: ReadFiles) -> Result<Command, String> {
        let line = line.trim();
        let text = ["kubectl ", "k "]
            .iter()
            .find_map(|word| line.strip_prefix(word))
            .unwrap_or(line)
            .trim_start();
        let words = shlex::split(&text.replace(NODE_PLACEHOLDER, NODE_STAND_IN))
            .ok_or("a quote is not closed")?;
        if let Some(word) = words
            .iter()
            .find(|word| ["|", "&&", "||", ">", ">>"].contains(&word.as_str()))
        {
            return Err(format!(
                "`{word}` needs a shell, and there is none: give each command by itself"
            ));
        }
        let mut own_words = words.iter().take_while(|word| *word != "--");
        if own_words.any(|word| word.ends_with(';')) {
            return Err("`;` needs a shell, and there is none: give each command by itself".into());
        }
        let verb = parse_words(words, files)?;
        Ok(Command::new(without_secrets(text, &verb), verb).noting_node())
    }

    /// Sets `needs_node` if the stand-in for a node is anywhere in it.
    pub fn noting_node(mut self) -> Command {
        let has_stand_in = |manifest: &Manifest| manifest.written().contains(NODE_STAND_IN);
        self.needs_node = match &self.verb {
            Verb::Apply(manifests) | Verb::Create(manifests) => manifests.iter().any(has_stand_in),
            _ => self.text.contains(NODE_PLACEHOLDER),
        };
        self
    }

    /// A line as it was typed, but cut short if it holds env values, arguments or free annotations.
    pub fn printable_line(line: &str) -> String {
        let parsed = Command::parse(line, &mut |_| Ok(Vec::new()));
        let text = parsed.ok().map(|command| command.text.to_string());
        let cut = text.filter(|text| text.ends_with(CUT_MARK));
        cut.unwrap_or_else(|| line.to_owned())
    }

    /// The same command with `$(node)` replaced.
    pub fn for_node(&self, node: &str) -> Result<Command, String> {
        let text = self.text.replace(NODE_PLACEHOLDER, node);
        let for_node = |manifests: &[Manifest]| -> Result<Vec<Manifest>, String> {
            manifests
                .iter()
                .map(|one| one.replacing(NODE_STAND_IN, node))
                .collect()
        };
        match &self.verb {
            _ if !self.needs_node => Ok(self.clone()),
            Verb::Apply(manifests) => Ok(Command::new(text, Verb::Apply(for_node(manifests)?))),
            Verb::Create(manifests) => Ok(Command::new(text, Verb::Create(for_node(manifests)?))),
            _ => Command::parse(&text, &mut |_| {
                Err("-f cannot be combined with $(node) here".into())
            }),
        }
    }
}

/// A command's text is printed, so it is cut where env values, arguments or free annotations may begin.
fn without_secrets(text: &str, verb: &Verb) -> String {
    let markers: &[&str] = match verb {
        _ if text.contains(NODE_PLACEHOLDER) && !matches!(verb, Verb::Create(_)) => &[],
        Verb::Create(_) => &[" -- ", " --env", " --annotations", " --overrides"],
        Verb::Patch(..) => &[
            "env\"",
            "env:",
            "env/",
            "args\"",
            "args:",
            "args/",
            "command",
            "annotations",
        ],
        Verb::Annotate(relabel) if relabel.set.is_empty() => &["="],
        _ => &[],
    };
    let cut = markers
        .iter()
        .filter_map(|marker| Some(text.find(marker)? + marker.len()))
        .min();
    cut.map_or_else(
        || text.to_owned(),
        |end| format!("{}{CUT_MARK}", text[..end].trim_end()),
    )
}

/// Takes the first operand out of `words`.
pub(super) fn take_verb(words: &mut Vec<String>) -> String {
    let position = verb_position(words);
    if position < words.len() {
        words.remove(position)
    } else {
        String::new()
    }
}

fn parse_words(mut words: Vec<String>, files: ReadFiles) -> Result<Verb, String> {
    let verb = take_verb(&mut words);
    let sorted = |flags: &[&'static str]| Words::sort(&words, flags);
    let is_file_flag = |word: &String| word.starts_with("-f") || word.starts_with("--filename");
    match verb.as_str() {
        "apply" => manifests(
            &sorted(&[FILES, "server-side force-conflicts validate"])?,
            files,
        )
        .map(Verb::Apply),
        "create"
            if words
                .iter()
                .take_while(|word| *word != "--")
                .any(is_file_flag) =>
        {
            manifests(&sorted(&[FILES, "save-config validate"])?, files).map(Verb::Create)
        }
        "create" => Ok(Verb::Create(vec![generators::create(
            &take_verb(&mut words),
            &words,
        )?])),
        "run" => Ok(Verb::Create(vec![generators::run(&words)?])),
        "delete" => delete(
            &sorted(&[
                FILES,
                SELECTORS,
                "grace-period= force now cascade wait timeout= ignore-not-found",
            ])?,
            files,
        ),
        "label" | "annotate" => edits::relabel(&verb, &sorted(&[SELECTORS, "overwrite"])?),
        "taint" => edits::taint(&sorted(&["selector/l= all overwrite"])?),
        "cordon" => sorted(&["selector/l="])?.nodes(&verb).map(Verb::Cordon),
        "uncordon" => sorted(&["selector/l="])?.nodes(&verb).map(Verb::Uncordon),
        "drain" => drain(&words),
        "scale" => edits::scale(&sorted(&[
            SELECTORS,
            "replicas= current-replicas= timeout=",
        ])?),
        "set" => edits::set(words),
        "patch" => edits::patch(&sorted(&["patch/p= type= subresource="])?),
        "rollout" => edits::rollout(words),
        "get" => get(&sorted(&[
            SELECTORS,
            "output/o= label-columns/L= show-labels no-headers sort-by=",
        ])?),
        "describe" => sorted(&[SELECTORS])
            .and_then(|words| Ok(Verb::Describe(words.query(&words.operands)?.0))),
        "fail" => fail(&sorted(&["selector/l= for="])?),
        "reclaim" => reclaim(&sorted(&["selector/l= notice="])?),
        "resize" => resize(&sorted(&[])?),
        "upgrade" => upgrade(&sorted(&[
            "max-surge= max-unavailable= drain-timeout= style=",
        ])?),
        other => Err(format!(
            "unknown command \"{other}\": {}",
            spelling::advice(other, &VERBS)
        )),
    }
}

fn manifests(words: &Words, files: ReadFiles) -> Result<Vec<Manifest>, String> {
    if let Some(operand) = words.operands.first() {
        return Err(format!(
            "unexpected `{operand}`: each file needs its own -f"
        ));
    }
    words.text("filename").ok_or("-f FILE is required")?;
    let mut manifests = Vec::new();
    for path in words.all("filename").flat_map(|paths| paths.split(',')) {
        manifests.extend(files(path)?);
    }
    match words.text("namespace") {
        Some(namespace) => manifests
            .into_iter()
            .map(|one| one.defaulting_to(namespace))
            .collect(),
        None => Ok(manifests),
    }
}

/// `--timeout`, where 0 means none.
pub(super) fn timeout(words: &Words) -> Result<Option<Span>, String> {
    Ok(words.value("timeout")?.filter(|span| *span > Span::ZERO))
}

/// `--grace-period`, where a negative one leaves each pod its own.
fn grace_seconds(words: &Words) -> Result<Option<i64>, String> {
    Ok(words
        .value::<i32>("grace-period")?
        .map(i64::from)
        .filter(|seconds| *seconds >= 0))
}

fn delete(words: &Words, files: ReadFiles) -> Result<Verb, String> {
    let selection = match words.text("filename") {
        Some(_) => Selection::of_manifests(&manifests(words, files)?),
        None => words.targets(&words.operands)?,
    };
    let grace_seconds = match (grace_seconds(words)?, words.is_on("force")?) {
        _ if words.is_on("now")? => Some(1),
        (None | Some(0), true) => Some(0),
        (Some(0), false) => Some(1),
        (given, _) => given,
    };
    let cascade = match words.text("cascade") {
        None | Some("background" | "true") => Cascade::Background,
        Some("foreground") => Cascade::Foreground,
        Some("orphan" | "false") => Cascade::Orphan,
        Some(other) => {
            return Err(format!(
                "invalid cascade value ({other}): write background, foreground or orphan"
            ));
        }
    };
    Ok(Verb::Delete(Delete {
        selection,
        grace_seconds,
        cascade,
        wait: words.value("wait")?.unwrap_or(true),
        timeout: timeout(words)?,
        ignore_not_found: words.is_on("ignore-not-found")?,
    }))
}

fn drain(words: &[String]) -> Result<Verb, String> {
    let flags = "selector/l= ignore-daemonsets delete-emptydir-data delete-local-data force \
        disable-eviction pod-selector= grace-period= timeout= skip-wait-for-delete-timeout=";
    let words = Words::sort(words, &[flags])?;
    let skip_seconds = words
        .value::<u32>("skip-wait-for-delete-timeout")?
        .filter(|seconds| *seconds > 0);
    Ok(Verb::Drain(Drain {
        selection: words.nodes("drain")?,
        ignore_daemonsets: words.is_on("ignore-daemonsets")?,
        delete_emptydir_data: words.is_on("delete-emptydir-data")?
            || words.is_on("delete-local-data")?,
        force: words.is_on("force")?,
        disable_eviction: words.is_on("disable-eviction")?,
        pod_selector: words.value("pod-selector")?,
        grace_seconds: grace_seconds(&words)?,
        timeout: timeout(&words)?,
        skip_wait_for_delete: skip_seconds.map(|seconds| Span::seconds(seconds.into())),
    }))
}

fn get(words: &Words) -> Result<Verb, String> {
    let (selection, events) = words.query(&words.operands)?;
    let format = match words.text("output") {
        None => GetFormat::Table,
        Some("wide") => GetFormat::Wide,
        Some("name") => GetFormat::Name,
        Some("json") => GetFormat::Json,
        Some("yaml") => GetFormat::Yaml,
        Some(other) => {
            return Err(format!(
                "podsim cannot print `-o {other}`: choose from wide, name, json, yaml"
            ));
        }
    };
    // Events always come in the order of time, which is all that anyone sorts them by.
    if words.text("sort-by").is_some() && !events {
        return Err("podsim takes --sort-by only for events".into());
    }
    let columns = words
        .all("label-columns")
        .flat_map(|columns| columns.split(','));
    Ok(Verb::Get(Get {
        selection,
        events,
        format,
        label_columns: columns.map(Text::from).collect(),
        show_labels: words.is_on("show-labels")?,
        no_headers: words.is_on("no-headers")?,
    }))
}

fn fail(words: &Words) -> Result<Verb, String> {
    let lasting = words.value("for")?.map(Distribution::Fixed);
    Ok(Verb::Fail(
        NodeTarget::Selected(words.nodes("fail")?),
        Failure { lasting },
    ))
}

fn reclaim(words: &Words) -> Result<Verb, String> {
    let reclaim = words
        .value("notice")?
        .map_or_else(Reclaim::default, |notice| Reclaim { notice });
    Ok(Verb::Reclaim(
        NodeTarget::Selected(words.nodes("reclaim")?),
        reclaim,
    ))
}

fn resize(words: &Words) -> Result<Verb, String> {
    let [pool, count] = words.operands.as_slice() else {
        return Err("write `resize POOL COUNT`".into());
    };
    Ok(Verb::Resize(Resize {
        pool: pool.as_str().into(),
        count: count.parse()?,
    }))
}

fn upgrade(words: &Words) -> Result<Verb, String> {
    let style = words
        .text("style")
        .map(|style| Deserialize::deserialize(style.into_deserializer()));
    Ok(Verb::Upgrade(Upgrade {
        pool: words.single("POOL")?.into(),
        max_surge: words.value("max-surge")?,
        max_unavailable: words.value("max-unavailable")?,
        drain_timeout: words.value("drain-timeout")?,
        style: style
            .transpose()
            .map_err(|why: ValueError| format!("--style: {why}"))?,
    }))
}
