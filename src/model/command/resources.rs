//! kubectl's ways to name objects: `pods`, `pod a b`, `pod/a deploy/b`, `pods,nodes`, `all`.

use super::flags::Words;
use super::{FieldSelector, Item, Selection};
use crate::model::{Kind, Manifest, Text, keys, spelling};

/// What `all` stands for.
const ALL: [Kind; 10] = [
    Kind::Pod,
    Kind::ReplicationController,
    Kind::Service,
    Kind::DaemonSet,
    Kind::Deployment,
    Kind::ReplicaSet,
    Kind::StatefulSet,
    Kind::PodAutoscaler,
    Kind::CronJob,
    Kind::Job,
];

impl Kind {
    /// The two halves of `deploy/web`, if the first is a kind.
    pub fn split_off(text: &str) -> Option<(Kind, &str)> {
        let (word, name) = text.split_once('/')?;
        Some((Kind::from_word(word).ok()?, name))
    }

    /// The kind that kubectl takes a word for: `deploy`, `Deployment`, `deployments.apps`.
    pub fn from_word(word: &str) -> Result<Kind, String> {
        let word = word.split('.').next().unwrap_or_default();
        let is_named = |kind: &&Kind| {
            let names = kind.names();
            !word.is_empty()
                && [names.kind, names.plural, names.short]
                    .iter()
                    .any(|name| name.eq_ignore_ascii_case(word))
        };
        Kind::ALL.iter().find(is_named).copied().ok_or_else(|| {
            let plurals: Vec<&str> = Kind::ALL.iter().map(|kind| kind.names().plural).collect();
            format!(
                "podsim has no resource type \"{word}\": {}",
                spelling::advice(word, &plurals)
            )
        })
    }
}

fn is_events(word: &str) -> bool {
    matches!(
        word.to_ascii_lowercase().as_str(),
        "events" | "event" | "ev"
    )
}

/// The fields that the API server can select a kind by.
fn selectable_fields(kind: Kind) -> Vec<&'static str> {
    let own: &[&str] = match kind {
        Kind::Pod => &[
            "spec.nodeName",
            "spec.schedulerName",
            "spec.restartPolicy",
            "status.phase",
            "status.nominatedNodeName",
        ],
        Kind::Node => &["spec.unschedulable"],
        _ => &[],
    };
    [&["metadata.name", "metadata.namespace"], own].concat()
}

impl Selection {
    /// From the operands of `get` or `describe`, and whether `events` is among them. A
    /// `namespace` of `None` is every namespace.
    pub fn parse(
        operands: &[String],
        namespace: Option<&str>,
    ) -> Result<(Selection, bool), String> {
        let mut selection = Selection {
            namespace: namespace.map(Text::from),
            ..Selection::default()
        };
        let Some((first, names)) = operands.split_first() else {
            return Err(
                "you must specify the type of resource, as in `pods` or `deployment/web`".into(),
            );
        };
        if first.contains('/') {
            for operand in operands {
                let (kind, name) = operand
                    .split_once('/')
                    .filter(|(_, name)| !name.is_empty())
                    .ok_or_else(|| {
                        format!("`{operand}` must have the form KIND/NAME, as the first has")
                    })?;
                selection.add(Kind::from_word(kind)?, Some(name));
            }
            return Ok((selection, false));
        }
        if let Some(name) = names.iter().find(|name| name.contains('/')) {
            return Err(format!(
                "there is no need to give a resource type apart from `{name}`"
            ));
        }
        for word in first.split(',').filter(|word| !is_events(word)) {
            let kinds = if word == "all" {
                ALL.to_vec()
            } else {
                vec![Kind::from_word(word)?]
            };
            kinds
                .into_iter()
                .for_each(|kind| selection.add_each(kind, names));
        }
        Ok((selection, first.split(',').any(is_events)))
    }

    fn add(&mut self, kind: Kind, name: Option<&str>) {
        self.items.push(Item {
            kind,
            namespace: self
                .namespace
                .clone()
                .filter(|_| kind.names().is_namespaced),
            name: name.map(Text::from),
        });
    }

    fn add_each(&mut self, kind: Kind, names: &[String]) {
        if names.is_empty() {
            self.add(kind, None);
        }
        names.iter().for_each(|name| self.add(kind, Some(name)));
    }

    pub(super) fn of_manifests(manifests: &[Manifest]) -> Selection {
        let item = |manifest: &Manifest| Item {
            kind: manifest.kind(),
            namespace: manifest.namespace().map(Text::from),
            name: Some(manifest.name().clone()),
        };
        Selection {
            items: manifests.iter().map(item).collect(),
            ..Selection::default()
        }
    }

    /// Sets `--field-selector`, if every kind has those fields.
    pub fn select_fields(&mut self, fields: FieldSelector) -> Result<(), String> {
        for (item, test) in self
            .items
            .iter()
            .flat_map(|item| fields.0.iter().map(move |test| (item, test)))
        {
            let known = selectable_fields(item.kind);
            if !known.contains(&&*test.field) {
                return Err(format!(
                    "field label not supported: {}; {}",
                    test.field,
                    spelling::advice(&test.field, &known)
                ));
            }
        }
        self.fields = fields;
        Ok(())
    }

    pub(super) fn only_of(self, kinds: &[Kind], verb: &str) -> Result<Selection, String> {
        match self.items.iter().find(|item| !kinds.contains(&item.kind)) {
            Some(item) => Err(format!(
                "`{verb}` does not work on {}",
                item.kind.names().plural
            )),
            None => Ok(self),
        }
    }
}

impl Words {
    pub(super) fn namespace(&self) -> &str {
        self.text("namespace").unwrap_or(keys::DEFAULT_NAMESPACE)
    }

    /// The objects that `operands` and the selector flags name, and whether events are among them.
    pub(super) fn query(&self, operands: &[String]) -> Result<(Selection, bool), String> {
        let namespace = (!self.is_on("all-namespaces")?).then(|| self.namespace());
        let (mut selection, events) = Selection::parse(operands, namespace)?;
        selection.labels = self.value("selector")?.unwrap_or_default();
        selection.select_fields(self.value("field-selector")?.unwrap_or_default())?;
        let has_names = selection.items.iter().any(|item| item.name.is_some());
        if has_names && (self.text("selector").is_some() || self.is_on("all")?) {
            return Err("name cannot be provided when a selector or --all is specified".into());
        }
        Ok((selection, events))
    }

    /// As `query`, for a command that changes things and so must say which.
    pub(super) fn targets(&self, operands: &[String]) -> Result<Selection, String> {
        let (selection, events) = self.query(operands)?;
        if events {
            return Err("events can only be listed, with `get events`".into());
        }
        let is_narrowed = !selection.labels.is_empty() || !selection.fields.0.is_empty();
        if !is_narrowed
            && !self.is_on("all")?
            && selection.items.iter().any(|item| item.name.is_none())
        {
            return Err(
                "resource(s) were provided, but no name, label selector, or --all flag specified"
                    .into(),
            );
        }
        Ok(selection)
    }

    /// The targets of a verb that is only for nodes, where the kind may be left out.
    pub(super) fn nodes(&self, verb: &str) -> Result<Selection, String> {
        let names = self.operands.iter().map(|name| {
            if name.contains('/') {
                name.clone()
            } else {
                format!("node/{name}")
            }
        });
        let mut operands: Vec<String> = names.collect();
        if operands.is_empty() {
            if self.text("selector").is_none() {
                return Err(format!("`{verb}` needs the name of a node, or -l SELECTOR"));
            }
            operands.push("nodes".into());
        }
        self.targets(&operands)?.only_of(&[Kind::Node], verb)
    }
}
