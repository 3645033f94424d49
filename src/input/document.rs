//! Tells what each document of the input is, and reads it.

use std::collections::BTreeSet;
use std::sync::Arc;

use serde::Deserialize;

use super::error::Problem;
use super::notes::{self, Note};
use super::params;
use super::source::Source;
use crate::model::descheduler::DeschedulerPolicy;
use crate::model::scheduler_config::SchedulerConfig;
use crate::model::tree::{Node, Reading, Tree};
use crate::model::validate::{self, Fault};
use crate::model::workload::Workload;
use crate::model::{Kind, Manifest, Object, spelling};

const SCHEDULER_KIND: &str = "KubeSchedulerConfiguration";
const DESCHEDULER_KIND: &str = "DeschedulerPolicy";
pub(super) const SCENARIO_KIND: &str = "Scenario";

/// A document that is kept unread until the params have values.
#[derive(Clone, Debug)]
pub(super) struct Unread {
    pub source: Arc<Source>,
    pub tree: Tree<'static>,
    pub list_kind: Option<Arc<str>>,
}

/// A manifest, and where it was written.
#[derive(Clone, Debug)]
pub(super) struct Written {
    pub manifest: Manifest,
    pub source: Arc<Source>,
    pub at: u32,
    /// What it lacks, which is a problem unless it is applied over another object.
    pub gaps: Vec<Problem>,
}

/// Something that was found in the input.
#[derive(Clone, Debug)]
pub(super) enum Entry {
    Dumped(Object),
    Written(Box<Written>),
    Scheduler(Box<SchedulerConfig>),
    Descheduler(Arc<DeschedulerPolicy>),
    Scenario(Box<Unread>),
    WithParams(Box<Unread>),
    NotModelled(Box<Note>),
    Problem(Box<Problem>),
    /// An object that cannot affect placement.
    Irrelevant,
    /// A document that is no Kubernetes object at all.
    Foreign(u32),
}

/// Whether a kind of this API group is the built-in one, and not a custom resource of the same name.
fn is_built_in(kind: Kind, group: &str) -> bool {
    !group.contains('.') || kind.names().api_version.starts_with(group)
}

fn group_of<'t>(node: Node<'t>) -> &'t str {
    let version = node.text_at(&["apiVersion"]).unwrap_or_default();
    version.split_once('/').map_or("", |(group, _)| group)
}

fn subject(kind: &str, node: Node) -> String {
    let field = |name| node.find(&["metadata", name]).and_then(Node::spelling);
    match (field("namespace"), field("name")) {
        (Some(namespace), Some(name)) => format!("{kind} {namespace}/{name}"),
        (None, Some(name)) => format!("{kind} {name}"),
        _ => kind.to_owned(),
    }
}

/// Some tools dump pods and nodes with no kind, even on their list.
fn kind_by_shape(node: Node) -> Option<&'static str> {
    node.find(&["metadata", "uid"])?;
    let pod = node
        .find(&["spec", "containers"])
        .and(node.find(&["status", "phase"]));
    pod.map(|_| "Pod")
        .or(node.find(&["status", "nodeInfo"]).map(|_| "Node"))
}

fn is_helm_test(node: Node) -> bool {
    let hooks = node.text_at(&["metadata", "annotations", "helm.sh/hook"]);
    hooks.is_some_and(|hooks| hooks.split(',').all(|hook| hook.trim().starts_with("test")))
}

/// Reads the documents of one file into entries.
pub(super) struct DocumentReader<'a> {
    pub source: &'a Arc<Source>,
    /// A document that uses one of these params is left unread.
    pub declared: &'a BTreeSet<String>,
    pub entries: Vec<Entry>,
}

impl<'a> DocumentReader<'a> {
    pub fn new(source: &'a Arc<Source>, declared: &'a BTreeSet<String>) -> DocumentReader<'a> {
        let entries = Vec::with_capacity(2);
        DocumentReader {
            source,
            declared,
            entries,
        }
    }

    pub fn complain(&mut self, problem: Problem) {
        self.entries.push(Entry::Problem(Box::new(problem)));
    }

    fn complain_of(&mut self, subject: &str, faults: impl IntoIterator<Item = Fault>) {
        for fault in faults {
            self.complain(Problem::of_fault(self.source, subject, &fault));
        }
    }

    fn note(&mut self, topic: String, kind: &str, node: Node) {
        let subject = subject(kind, node);
        self.entries
            .push(Entry::NotModelled(Box::new(Note { topic, subject })));
    }

    /// `list_kind` is that of the list that `node` is an item of.
    pub fn read(&mut self, node: Node, list_kind: Option<&str>) {
        let implied = list_kind
            .and_then(|kind| kind.strip_suffix("List"))
            .filter(|kind| !kind.is_empty());
        let kind = node
            .text_at(&["kind"])
            .or(implied)
            .or_else(|| kind_by_shape(node));
        let items = node.get("items").filter(|items| items.is_list());
        match kind {
            _ if node.is_list() => node.items().for_each(|item| self.read(item, list_kind)),
            _ if node.is_null() => {}
            None if items.is_none() => self.read_kindless(node),
            _ if kind.is_none_or(|kind| kind.ends_with("List")) => {
                self.entries.extend(kind.map(|_| Entry::Irrelevant));
                items
                    .into_iter()
                    .flat_map(Node::items)
                    .for_each(|item| self.read(item, kind));
            }
            _ => self.read_of_kind(kind.unwrap_or_default(), node, list_kind),
        }
    }

    fn read_kindless(&mut self, node: Node) {
        let has_body = node.get("spec").or(node.get("apiVersion")).is_some();
        if has_body && node.get("metadata").is_some_and(Node::is_map) {
            let message =
                "this object has no `kind`: add one, or give its list a kind such as PodList";
            self.complain(Problem::at(self.source, node.at(), message));
        } else if self.source.name.to_lowercase().contains("kustomization.y") {
            self.refuse_kustomization(node);
        } else {
            self.entries.push(Entry::Foreign(node.at()));
        }
    }

    fn refuse_kustomization(&mut self, node: Node) {
        let folder =
            Some(self.source.folder.display().to_string()).filter(|folder| !folder.is_empty());
        let folder = folder.unwrap_or_else(|| ".".into());
        let message = format!(
            "this is input for kustomize: pipe in `kubectl kustomize {folder} | podsim run -`"
        );
        self.complain(Problem::at(self.source, node.locate("kind"), message));
    }

    fn read_of_kind(&mut self, kind: &str, node: Node, list_kind: Option<&str>) {
        let group = group_of(node);
        let unread = || {
            Box::new(Unread {
                source: Arc::clone(self.source),
                tree: node.to_tree(),
                list_kind: list_kind.map(Arc::from),
            })
        };
        if kind == SCENARIO_KIND && !group.contains('.') {
            return self.entries.push(Entry::Scenario(unread()));
        }
        if params::uses_any(node, self.declared) {
            return self.entries.push(Entry::WithParams(unread()));
        }
        self.entries.push(Entry::Irrelevant);
        let built_in = Kind::named(kind).filter(|known| is_built_in(*known, group));
        match (kind, built_in) {
            _ if is_helm_test(node) => {}
            (_, Some(known)) => self.read_object(known, node),
            (SCHEDULER_KIND | DESCHEDULER_KIND, _) => self.read_config(kind, node),
            ("ConfigMap", _) => self.read_config_map(node),
            ("Kustomization" | "Component", _)
                if matches!(group, "" | "kustomize.config.k8s.io") =>
            {
                self.refuse_kustomization(node)
            }
            _ => self.read_other(group, kind, node),
        }
    }

    fn read_other(&mut self, group: &str, kind: &str, node: Node) {
        let modelled = Kind::ALL.iter().map(|known| known.names().kind);
        let known: Vec<&str> = modelled
            .chain([SCENARIO_KIND, SCHEDULER_KIND, DESCHEDULER_KIND])
            .collect();
        let is_slip = |right: &&str| {
            strsim::damerau_levenshtein(&kind.to_lowercase(), &right.to_lowercase()) <= 1
        };
        let is_ours = !group.contains('.') || group.ends_with(".k8s.io");
        if let Some(right) =
            spelling::nearest(kind, &known).filter(|right| is_ours && is_slip(right))
        {
            let message = format!("there is no kind `{kind}`: did you mean `{right}`?");
            self.complain(Problem::at(self.source, node.locate("kind"), message));
        } else if !kind.bytes().all(|byte| byte.is_ascii_alphanumeric()) {
            let message =
                format!("`{kind}` is not a kind: a kind has only ASCII letters and digits");
            self.complain(Problem::at(self.source, node.locate("kind"), message));
        } else if let Some(topic) = notes::of_other_kind(group, kind, node) {
            self.note(topic, kind, node);
        }
    }

    fn read_object(&mut self, kind: Kind, node: Node) {
        let name = kind.names().kind;
        // A cluster has refused the misspelt fields of what it stores.
        let is_dumped = node.find(&["metadata", "uid"]).is_some();
        let mut reading = if is_dumped {
            Reading::default()
        } else {
            Reading::noting_strays()
        };
        let read = Object::from_node(kind, node, &mut reading);
        let slips = notes::misspellings(&reading.into_strays());
        let object = match read {
            Ok(object) => object,
            Err(faults) => {
                return self.complain_of(&subject(name, node), faults.into_iter().chain(slips));
            }
        };
        if let Some(topic) = notes::of_object(&object, node) {
            self.note(topic, name, node);
        }
        if is_dumped {
            self.add_dumped(object, node);
        } else {
            self.add_written(object, node, &slips);
        }
    }

    fn add_dumped(&mut self, object: Object, node: Node) {
        let workload = object.body::<Workload>();
        if workload.is_some_and(|workload| workload.spec.pod_template().is_none()) {
            let topic = "a dumped workload without a pod template is left out".into();
            return self.note(topic, object.kind().names().kind, node);
        }
        self.entries.push(Entry::Dumped(object));
    }

    fn add_written(&mut self, object: Object, node: Node, slips: &[Fault]) {
        let name = object.kind().names().kind;
        let mut gaps = validate::gaps(&object);
        gaps.iter_mut()
            .for_each(|gap| gap.at = node.locate(&gap.path));
        // A misspelt field is the likely cause of a missing one.
        let faults = gaps.iter().chain(slips.iter().filter(|_| !gaps.is_empty()));
        let problem = |fault| Problem::of_fault(self.source, &subject(name, node), fault);
        self.entries.push(Entry::Written(Box::new(Written {
            gaps: faults.map(problem).collect(),
            manifest: Manifest::of(object, node),
            source: Arc::clone(self.source),
            at: node.at(),
        })));
        for slip in slips {
            self.note(format!("ignored the {}", slip.message), name, node);
        }
    }

    fn read_config(&mut self, kind: &str, node: Node) {
        match config_entry(kind, node) {
            Ok(entry) => self.entries.push(entry),
            Err(faults) => self.complain_of(kind, faults),
        }
    }

    /// A ConfigMap matters only if it holds the scheduler's or the descheduler's configuration.
    fn read_config_map(&mut self, node: Node) {
        for (key, value) in node.get("data").into_iter().flat_map(Node::entries) {
            let text = value.text().unwrap_or_default();
            let kinds = [SCHEDULER_KIND, DESCHEDULER_KIND];
            let names_kind =
                |line: &str| line.contains("kind") && kinds.iter().any(|kind| line.contains(kind));
            if !text.lines().any(names_kind) {
                continue;
            }
            let subject = format!("{}, {key}", subject("ConfigMap", node));
            let in_place = |path, message| Fault {
                path,
                message,
                at: value.at(),
            };
            let trees = Tree::from_yaml(text, 0..text.len()).unwrap_or_else(|error| {
                self.complain_of(&subject, [in_place(String::new(), error.message)]);
                Vec::new()
            });
            for inner in trees.iter().map(Tree::root) {
                let Some(kind) = inner.text_at(&["kind"]).filter(|kind| kinds.contains(kind))
                else {
                    continue;
                };
                match config_entry(kind, inner) {
                    Ok(entry) => self.entries.push(entry),
                    Err(faults) => {
                        let moved = |fault: Fault| in_place(fault.path, fault.message);
                        self.complain_of(&subject, faults.into_iter().map(moved));
                    }
                }
            }
        }
    }
}

/// Like kube-scheduler, refuses a configuration with an unknown field.
fn config_entry(kind: &str, node: Node) -> Result<Entry, Vec<Fault>> {
    let as_faults = |misreads: Vec<_>| misreads.into_iter().map(Fault::from).collect::<Vec<_>>();
    if kind == DESCHEDULER_KIND {
        if node.get("strategies").is_some() {
            let message =
                "this is the v1alpha1 form, which the descheduler no longer reads: use `profiles`"
                    .into();
            return Err(vec![Fault {
                path: "strategies".into(),
                message,
                at: node.locate("strategies"),
            }]);
        }
        return node
            .read()
            .map(|policy| Entry::Descheduler(Arc::new(policy)))
            .map_err(as_faults);
    }
    let mut reading = Reading::noting_strays();
    let config = reading
        .all_of(node, |reader| SchedulerConfig::deserialize(reader))
        .map_err(as_faults)?;
    let mut faults = validate::scheduler_config(&config);
    faults
        .iter_mut()
        .for_each(|fault| fault.at = node.locate(&fault.path));
    faults.extend(notes::misspellings(&reading.into_strays()));
    if faults.is_empty() {
        Ok(Entry::Scheduler(Box::new(config)))
    } else {
        Err(faults)
    }
}
