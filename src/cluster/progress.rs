//! What a workload's controller remembers, which Kubernetes keeps in annotations and the status.

use std::str::FromStr;
use std::sync::Arc;

use super::pods::NAME_ALPHABET;
use super::{ClassId, Cluster, Owner, OwnerId};
use crate::model::meta::Condition;
use crate::model::template::PodTemplate;
use crate::model::workload::Workload;
use crate::model::{Kind, Text, keys};
use crate::time::{Span, Time};

const PROGRESS_DEADLINE_SECONDS_DEFAULT: u32 = 600;
const REVISION_HISTORY_DEFAULT: u32 = 10;

/// The size of a Deployment when it last resized a ReplicaSet.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct SizedFor {
    pub replicas: u32,
    pub with_surge: u32,
}

#[derive(Clone, Debug)]
pub struct JobEnd {
    pub time: Time,
    /// The reason and the message, unless it is complete.
    pub failure: Option<(Text, Option<Text>)>,
}

#[derive(Clone, Debug, Default)]
pub struct Progress {
    /// Why its last pod was refused, until one is created again.
    pub refusal: Option<Text>,
    /// A ReplicaSet's number among its Deployment's rollouts.
    pub revision: u64,
    pub sized_for: Option<SizedFor>,
    /// When a Deployment's rollout last advanced; `None` once it is complete.
    pub advanced: Option<Time>,
    /// A StatefulSet's or DaemonSet's templates by revision number, the present one last.
    pub templates: Vec<(u64, PodTemplate)>,
    /// A StatefulSet or DaemonSet as it came, which tells how to read its dumped pods' labels.
    original: Option<Arc<Workload>>,
    /// Whether a DaemonSet's controller has yet counted the nodes that want a pod.
    pub(super) has_counted_nodes: bool,
    /// A Job's counts, which outlast its pods.
    pub succeeded: u32,
    pub failed: u32,
    /// When a Job last started or was resumed, or for when a CronJob last made one.
    pub started: Option<Time>,
    pub end: Option<JobEnd>,
}

fn annotation<T: FromStr>(object: &Workload, key: &str) -> Option<T> {
    object.metadata.annotations.value(key)?.parse().ok()
}

fn condition<'a>(object: &'a Workload, kind: &str) -> Option<&'a Condition> {
    Condition::find(&object.status.as_ref()?.conditions, kind)
}

/// A template's revision as Kubernetes writes it in names and labels: a letter for each digit.
pub fn template_hash(revision: u64) -> String {
    let digits = ((revision ^ revision >> 32) as u32)
        .to_string()
        .into_bytes();
    let letter = |digit: u8| char::from(NAME_ALPHABET[usize::from(digit) % NAME_ALPHABET.len()]);
    digits.into_iter().map(letter).collect()
}

impl Owner {
    /// What marks the pods of one of its templates: a StatefulSet's `controller-revision-hash`, or
    /// a DaemonSet's `pod-template-generation`. It agrees with the pods of a dump.
    pub fn revision_label(&self, revision: u64) -> String {
        let original = self.progress.original.as_deref();
        let template = original.and_then(|object| object.spec.template.as_ref());
        let is_original = template.is_some_and(|template| template.revision == revision);
        if self.is(Kind::StatefulSet) {
            let status = original.and_then(|object| object.status.as_ref());
            return match status.and_then(|status| status.update_revision.as_ref()) {
                Some(dumped) if is_original => dumped.to_string(),
                _ => format!("{}-{}", self.name, template_hash(revision)),
            };
        }
        let first = original.and_then(|object| annotation(object, keys::DAEMON_GENERATION));
        let mut templates = self.progress.templates.iter();
        let known = templates.find(|(_, template)| template.revision == revision);
        let later = known
            .filter(|_| !is_original)
            .map_or(0, |(number, _)| number - 1);
        later.saturating_add(first.unwrap_or(1)).to_string()
    }

    #[inline]
    pub fn min_ready(&self) -> Span {
        Span::seconds(self.min_ready_seconds.into())
    }

    pub fn template(&self) -> Option<&PodTemplate> {
        self.object.as_ref()?.spec.template.as_ref()
    }

    pub fn is_paused(&self) -> bool {
        let object = self.object.as_ref();
        object.is_some_and(|object| object.spec.paused == Some(true))
    }

    /// Whether it is a Job that has completed or failed.
    pub fn is_finished(&self) -> bool {
        self.progress.end.is_some()
    }

    /// How many earlier templates it keeps.
    pub fn history_limit(&self) -> usize {
        let limit = self
            .object
            .as_ref()
            .and_then(|object| object.spec.revision_history_limit);
        limit.unwrap_or(REVISION_HISTORY_DEFAULT) as usize
    }

    pub(super) fn patience(&self) -> Span {
        let seconds = self
            .object
            .as_ref()
            .and_then(|object| object.spec.progress_deadline_seconds);
        Span::seconds(seconds.unwrap_or(PROGRESS_DEADLINE_SECONDS_DEFAULT).into())
    }

    /// Gives the present template the next revision number, if it is a StatefulSet's or DaemonSet's.
    pub(super) fn record_template(&mut self) {
        let keeps_templates = self.is(Kind::StatefulSet) || self.is(Kind::DaemonSet);
        let Some(template) = self.template().filter(|_| keeps_templates).cloned() else {
            return;
        };
        let limit = self.history_limit();
        let templates = &mut self.progress.templates;
        let number = match templates.last() {
            Some((_, last)) if last.revision == template.revision => return,
            Some((number, _)) => number + 1,
            None => 1,
        };
        templates.retain(|(_, earlier)| earlier.revision != template.revision);
        templates.drain(..templates.len().saturating_sub(limit));
        templates.push((number, template));
    }
}

impl Cluster {
    /// Changing it is not logged.
    #[inline]
    pub fn progress_mut(&mut self, id: OwnerId) -> &mut Progress {
        &mut self.owners.all[id].progress
    }

    /// Takes up where the annotations and the status of a new owner's object leave off.
    pub(super) fn initial_progress(&self, owner: &Owner) -> Progress {
        let Some(object) = &owner.object else {
            return Progress::default();
        };
        let status = object.status.as_deref();
        let sizes =
            annotation(object, keys::DESIRED_REPLICAS).zip(annotation(object, keys::MAX_REPLICAS));
        let started = status.and_then(|status| status.start_time.or(status.last_schedule_time));
        let advanced = match condition(object, "Progressing").and_then(|one| one.reason.as_deref())
        {
            Some("NewReplicaSetAvailable") => None,
            Some("ProgressDeadlineExceeded") => Some(self.now - owner.patience()),
            _ => Some(self.now),
        };
        Progress {
            revision: annotation(object, keys::DEPLOYMENT_REVISION).unwrap_or(0),
            sized_for: sizes.map(|(replicas, with_surge)| SizedFor {
                replicas,
                with_surge,
            }),
            advanced,
            original: Some(Arc::clone(object)),
            succeeded: status.and_then(|status| status.succeeded).unwrap_or(0),
            failed: status.and_then(|status| status.failed).unwrap_or(0),
            started: started.map(|stamp| self.time_of(stamp)),
            end: self.dumped_job_end(object),
            ..Progress::default()
        }
    }

    fn dumped_job_end(&self, object: &Workload) -> Option<JobEnd> {
        let holds = |kind| condition(object, kind).filter(|one| one.is_true());
        let failed = holds("Failed").or(holds("FailureTarget"));
        let stamp = failed.or(holds("Complete"))?.last_transition_time;
        Some(JobEnd {
            time: stamp.map_or(self.now, |stamp| self.time_of(stamp)),
            failure: failed.map(|one| (one.reason.clone().unwrap_or_default(), None)),
        })
    }

    /// The revision of the template that a StatefulSet's or DaemonSet's pods were made from.
    /// It is 0 for dumped pods that are older than any template in the input.
    pub fn revision_of(&self, class: ClassId) -> u64 {
        let key = &self.class(class).key;
        let original = key
            .owner
            .and_then(|owner| self.owner(owner).progress.original.as_ref());
        let Some(object) = original.filter(|_| key.revision == 0) else {
            return key.revision;
        };
        let differs = |label, wanted: Option<&Text>| {
            let pair = key.labels.get(label).zip(wanted);
            pair.is_some_and(|(own, wanted)| own != wanted)
        };
        let status = object.status.as_deref();
        let update = status.and_then(|status| status.update_revision.as_ref());
        // After an undo, a DaemonSet's pods are up to date under an earlier generation.
        let is_rolled_out = status.is_some_and(|status| {
            status.updated_number_scheduled >= status.current_number_scheduled
        });
        let generation = object.metadata.annotations.get(keys::DAEMON_GENERATION);
        let is_outdated = differs(keys::CONTROLLER_REVISION_HASH, update)
            || (!is_rolled_out && differs(keys::POD_TEMPLATE_GENERATION, generation));
        let template = object.spec.template.as_ref().filter(|_| !is_outdated);
        template.map_or(0, |template| template.revision)
    }
}
