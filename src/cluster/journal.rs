//! Kubernetes events, kept only in runs that keep their history.

use super::{ClassId, Cluster, NodeId, OwnerId, PodId, PodName};
use crate::model::{Kind, Text};
use crate::time::Time;

/// What an event is about. It can still be named once the thing is gone.
#[derive(Clone, Debug)]
pub enum Subject {
    Pod {
        name: PodName,
        class: ClassId,
        serial: u64,
    },
    Node(NodeId),
    Owner(OwnerId),
    Other(Kind, Box<(Text, Text)>),
}

#[derive(Clone, Debug)]
pub struct Event {
    pub time: Time,
    /// Kubernetes' own word, such as `FailedScheduling`.
    pub reason: &'static str,
    pub subject: Subject,
    pub node: Option<NodeId>,
    /// Read it with `Cluster::event_message`.
    message: Option<Text>,
}

impl Event {
    /// Its message, unless that is one which is made when it is read.
    pub fn own_message(&self) -> Option<&Text> {
        self.message.as_ref()
    }
}

impl Cluster {
    pub fn keeps_history(&self) -> bool {
        self.journal.is_some()
    }

    /// Every event so far, in order.
    pub fn journal(&self) -> &[Event] {
        self.journal.as_deref().unwrap_or_default()
    }

    /// Records an event. `message` is called only if history is kept.
    #[inline]
    pub fn announce(
        &mut self,
        subject: Subject,
        reason: &'static str,
        message: impl FnOnce(&Cluster) -> String,
    ) {
        if self.keeps_history() {
            self.record_announcement(subject, reason, message(self));
        }
    }

    #[inline(never)]
    fn record_announcement(&mut self, subject: Subject, reason: &'static str, message: String) {
        let node = match subject {
            Subject::Node(node) => Some(node),
            _ => None,
        };
        self.record(Event {
            time: self.now,
            reason,
            subject,
            node,
            message: Some(message.into()),
        });
    }

    /// Records an event about a pod. `message` is called only if history is kept.
    #[inline]
    pub fn announce_pod(
        &mut self,
        id: PodId,
        reason: &'static str,
        message: impl FnOnce(&Cluster) -> String,
    ) {
        if self.keeps_history() {
            let message = message(self).into();
            self.journal_pod(id, reason, || Some(message));
        }
    }

    /// For the events that every pod has, whose messages are shared or made when read.
    #[inline]
    pub fn journal_pod(
        &mut self,
        id: PodId,
        reason: &'static str,
        message: impl FnOnce() -> Option<Text>,
    ) {
        if self.keeps_history() {
            let pod = self.pod(id);
            let subject = Subject::Pod {
                name: pod.name.clone(),
                class: pod.class,
                serial: pod.serial,
            };
            self.record(Event {
                time: self.now,
                reason,
                subject,
                node: pod.node,
                message: message(),
            });
        }
    }

    fn record(&mut self, event: Event) {
        if let Some(journal) = &mut self.journal {
            journal.push(event);
        }
    }

    /// The kind, namespace and name of what an event is about.
    pub fn event_subject(&self, event: &Event) -> (&str, Text, String) {
        match &event.subject {
            Subject::Pod { name, class, .. } => (
                "Pod",
                self.class(*class).key.namespace.clone(),
                self.spell(name),
            ),
            Subject::Node(node) => ("Node", Text::default(), self.node(*node).name().to_string()),
            Subject::Owner(owner) => {
                let owner = self.owner(*owner);
                (
                    owner.kind.name(),
                    owner.namespace.clone(),
                    owner.name.to_string(),
                )
            }
            Subject::Other(kind, path) => (kind.names().kind, path.0.clone(), path.1.to_string()),
        }
    }

    pub fn event_message(&self, event: &Event) -> String {
        match (&event.message, event.node) {
            (Some(message), _) => message.to_string(),
            (None, Some(node)) if event.reason == "Scheduled" => {
                let (_, namespace, name) = self.event_subject(event);
                format!(
                    "Successfully assigned {namespace}/{name} to {}",
                    self.node(node).name()
                )
            }
            (None, _) => String::new(),
        }
    }
}
