//! The cluster's journal as Kubernetes events.

use serde_json::{Value, json};

use super::tables::Table;
use super::words;
use crate::cluster::{Cluster, Event};
use crate::model::command::{Get, Selection};
use crate::model::{Labels, Text, keys, spelling};

const DESCHEDULER: &str = "sigs.k8s.io/descheduler";

/// Beside those with `Failed` in their name.
const WARNINGS: &[&str] = &[
    "BackoffLimitExceeded",
    "DeadlineExceeded",
    "Evicted",
    "NodeAffinity",
    "NodePorts",
    "ProgressDeadlineExceeded",
];

/// An event, with its subject named.
pub(super) struct EventView<'a> {
    pub event: &'a Event,
    /// Its place in the journal.
    number: usize,
    kind: &'a str,
    /// Empty for a cluster-wide subject.
    subject_namespace: Text,
    subject_name: String,
}

/// In the order that they happened.
pub(super) fn select<'a>(
    cluster: &'a Cluster,
    selection: &Selection,
) -> Result<Vec<EventView<'a>>, String> {
    let Selection { fields, labels, .. } = selection;
    let known: Vec<&str> = FIELDS.iter().map(|(name, _)| *name).collect();
    if let Some(test) = fields.0.iter().find(|test| !known.contains(&&*test.field)) {
        let (field, advice) = (&test.field, spelling::advice(&test.field, &known));
        return Err(format!("field label not supported: {field}; {advice}"));
    }
    let wanted = selection.namespace.as_deref();
    let selected = all(cluster).filter(|event| {
        wanted.is_none_or(|namespace| namespace == event.namespace())
            && labels.matches(&Labels::default())
            && fields.matches(|field| event.field(field))
    });
    Ok(selected.collect())
}

pub(super) fn all(cluster: &Cluster) -> impl Iterator<Item = EventView<'_>> {
    cluster.journal().iter().enumerate().map(|(number, event)| {
        let (kind, subject_namespace, subject_name) = cluster.event_subject(event);
        EventView {
            event,
            number,
            kind,
            subject_namespace,
            subject_name,
        }
    })
}

type ReadField = fn(&EventView) -> String;

/// What `--field-selector` can test.
const FIELDS: &[(&str, ReadField)] = &[
    ("metadata.name", |event| event.own_name()),
    ("metadata.namespace", |event| event.namespace().to_owned()),
    ("involvedObject.kind", |event| event.kind.to_owned()),
    ("involvedObject.name", |event| event.subject_name.clone()),
    ("involvedObject.namespace", |event| {
        event.subject_namespace.to_string()
    }),
    ("reason", |event| event.event.reason.to_owned()),
    ("type", |event| event.severity().to_owned()),
    ("source", |event| event.source()),
    ("reportingComponent", |event| event.source()),
];

impl<'a> EventView<'a> {
    /// The kind, namespace and name of what it is about.
    pub fn subject(&self) -> (&'a str, Text, String) {
        let namespace = self.subject_namespace.clone();
        (self.kind, namespace, self.subject_name.clone())
    }

    pub fn own_name(&self) -> String {
        format!("{}.{:x}", self.subject_name, self.number)
    }

    fn namespace(&self) -> &str {
        match &*self.subject_namespace {
            "" => keys::DEFAULT_NAMESPACE,
            namespace => namespace,
        }
    }

    fn field(&self, field: &str) -> String {
        let known = FIELDS.iter().find(|(name, _)| *name == field);
        known.map(|(_, read)| read(self)).unwrap_or_default()
    }

    /// Its `type`.
    pub fn severity(&self) -> &'static str {
        let reason = self.event.reason;
        if reason.contains("Failed") || reason.starts_with("OutOf") || WARNINGS.contains(&reason) {
            "Warning"
        } else {
            "Normal"
        }
    }

    /// The component that reports such events in a real cluster.
    pub fn source(&self) -> String {
        let source = match (self.kind, self.event.reason) {
            (_, "Scheduled" | "FailedScheduling" | "Preempted") => keys::DEFAULT_SCHEDULER,
            (_, "TaintManagerEviction") => "taint-eviction-controller",
            (_, "TriggeredScaleUp" | "ScaledUpGroup" | "ScaleDown" | "ScaleDownFailed") => {
                "cluster-autoscaler"
            }
            // The descheduler gives the name of its plugin as the reason.
            ("Pod", "LowNodeUtilization" | "HighNodeUtilization" | "PodLifeTime") => DESCHEDULER,
            ("Pod", reason) if reason.starts_with("Remove") => DESCHEDULER,
            (_, "NodeNotReady" | "RegisteredNode" | "RemovingNode") => "node-controller",
            ("Pod" | "Node", _) => "kubelet",
            ("HorizontalPodAutoscaler", _) => "horizontal-pod-autoscaler",
            (kind, _) => return format!("{}-controller", kind.to_lowercase()),
        };
        source.to_owned()
    }

    pub fn age(&self, cluster: &Cluster) -> String {
        words::duration(cluster.now() - self.event.time)
    }

    pub fn add_row(&self, table: &mut Table, cluster: &Cluster, request: &Get) {
        if request.selection.namespace.is_none() {
            table.cell("NAMESPACE", self.namespace());
        }
        let object = format!("{}/{}", self.kind.to_lowercase(), self.subject_name);
        table.cell("LAST SEEN", self.age(cluster));
        table.cell("TYPE", self.severity());
        table.cell("REASON", self.event.reason);
        table.cell("OBJECT", object);
        table.wide("SUBOBJECT", "");
        table.wide("SOURCE", self.source());
        table.cell("MESSAGE", cluster.event_message(self.event));
        table.wide("FIRST SEEN", self.age(cluster));
        table.wide("COUNT", 1);
        table.wide("NAME", self.own_name());
        table.end_row(&Labels::default());
    }

    pub fn to_value(&self, cluster: &Cluster) -> Value {
        let time = cluster.timestamp(self.event.time);
        let mut subject = json!({"kind": self.kind, "name": self.subject_name});
        if !self.subject_namespace.is_empty() {
            subject["namespace"] = json!(self.subject_namespace);
        }
        json!({
            "apiVersion": "v1",
            "kind": "Event",
            "metadata": {"name": self.own_name(), "namespace": self.namespace()},
            "involvedObject": subject,
            "type": self.severity(),
            "reason": self.event.reason,
            "message": cluster.event_message(self.event),
            "source": {"component": self.source()},
            "count": 1,
            "firstTimestamp": time,
            "lastTimestamp": time,
        })
    }
}
