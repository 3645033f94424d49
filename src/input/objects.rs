//! Joins the entries of all files into the objects that exist at time 0.

use std::collections::hash_map;
use std::sync::Arc;

use jiff::Timestamp;
use rustc_hash::FxHashMap;

use super::document::{Entry, Written};
use super::error::Problem;
use super::notes::Note;
use crate::model::descheduler::DeschedulerPolicy;
use crate::model::meta::Condition;
use crate::model::scheduler_config::SchedulerConfig;
use crate::model::workload::Workload;
use crate::model::{Kind, Manifest, Object, Text, keys, patch};

/// 2025-01-01T00:00:00Z
const EPOCH_DEFAULT: Timestamp = Timestamp::constant(1_735_689_600, 0);

type Identity = (Kind, Option<Text>, Text);

fn identity(object: &Object) -> Identity {
    let meta = object.meta();
    let namespace = meta
        .namespace
        .clone()
        .filter(|_| meta.namespace() != keys::DEFAULT_NAMESPACE);
    (object.kind(), namespace, meta.name.clone())
}

#[derive(Default)]
pub(super) struct Objects {
    pub objects: Vec<Object>,
    positions: FxHashMap<Identity, usize>,
    /// Manifests over dumped objects, each with that object's position.
    release: Vec<(usize, Manifest)>,
    /// For each object that was replaced by a dump, how many of `release` came before that.
    replaced: FxHashMap<usize, usize>,
    pub scheduler: Option<SchedulerConfig>,
    pub descheduler: Option<Arc<DeschedulerPolicy>>,
    /// What is not modelled.
    pub notes: Vec<Note>,
    pub assumptions: Vec<Note>,
    pub problems: Vec<Problem>,
}

impl Objects {
    pub fn with_capacity(count: usize) -> Objects {
        let mut objects = Objects::default();
        objects.positions.reserve(count);
        objects
    }

    pub fn add(&mut self, entry: &Entry) {
        match entry {
            Entry::Dumped(object) => {
                if let Some(position) = self.add_if_new(object.clone()) {
                    self.objects[position] = object.clone();
                    self.replaced.insert(position, self.release.len());
                }
            }
            Entry::Written(written) => self.add_written(written),
            Entry::Scheduler(config) => self.add_scheduler(config),
            Entry::Descheduler(policy) => self.descheduler = Some(Arc::clone(policy)),
            Entry::NotModelled(note) => self.notes.push(Note::clone(note)),
            Entry::Problem(problem) => self.problems.push(Problem::clone(problem)),
            Entry::Scenario(_) | Entry::WithParams(_) | Entry::Irrelevant | Entry::Foreign(_) => {}
        }
    }

    /// Otherwise gives the position of the earlier object of that name.
    fn add_if_new(&mut self, object: Object) -> Option<usize> {
        if !object.meta().name.is_empty() {
            match self.positions.entry(identity(&object)) {
                hash_map::Entry::Occupied(known) => return Some(*known.get()),
                hash_map::Entry::Vacant(new) => new.insert(self.objects.len()),
            };
        }
        self.objects.push(object);
        None
    }

    fn add_written(&mut self, written: &Written) {
        let Some(position) = self.add_if_new(written.manifest.object()) else {
            return self.problems.extend_from_slice(&written.gaps);
        };
        let earlier = &mut self.objects[position];
        let outcome = if earlier.meta().is_from_dump() {
            self.release.push((position, written.manifest.clone()));
            patch::apply(earlier, &written.manifest).map(drop)
        } else {
            patch::merge(earlier, &written.manifest).map(|merged| *earlier = merged)
        };
        let problem = |why| {
            Problem::at(
                &written.source,
                written.at,
                format!("cannot apply this over the earlier object of its name: {why}"),
            )
        };
        self.problems.extend(outcome.err().map(problem));
    }

    /// Several configurations are several schedulers. A later profile replaces one of its name.
    fn add_scheduler(&mut self, config: &SchedulerConfig) {
        let mut config = config.clone();
        let name = |profile: &crate::model::scheduler_config::ProfileConfig| {
            profile
                .scheduler_name
                .clone()
                .unwrap_or_else(|| keys::DEFAULT_SCHEDULER.into())
        };
        if let Some(earlier) = self.scheduler.take() {
            if config.profiles.is_empty() {
                config.profiles.push(Default::default());
            }
            for mut profile in earlier.profiles {
                if config
                    .profiles
                    .iter()
                    .all(|later| name(later) != name(&profile))
                {
                    profile.percentage_of_nodes_to_score = profile
                        .percentage_of_nodes_to_score
                        .or(earlier.percentage_of_nodes_to_score);
                    config.profiles.push(profile);
                }
            }
        }
        self.scheduler = Some(config);
    }

    pub fn contains(&self, manifest: &Manifest) -> bool {
        self.positions.contains_key(&identity(&manifest.object()))
    }

    pub fn release(&self) -> Vec<Manifest> {
        let is_current = |index: usize, position| {
            self.replaced
                .get(position)
                .is_none_or(|before| index >= *before)
        };
        let current = self
            .release
            .iter()
            .enumerate()
            .filter(|(index, (position, _))| is_current(*index, position));
        current.map(|(_, (_, manifest))| manifest.clone()).collect()
    }

    /// The newest creation or condition time.
    pub fn epoch(&self) -> Timestamp {
        let newest = |object: &Object| {
            let conditions: &[Condition] = match object {
                Object::Pod(pod) => &pod.status.conditions,
                Object::Node(node) => &node.status.conditions,
                _ => object
                    .body::<Workload>()
                    .and_then(|workload| workload.status.as_ref())
                    .map_or(&[], |status| &status.conditions),
            };
            let changes = conditions
                .iter()
                .filter_map(|condition| condition.last_transition_time);
            changes.chain(object.meta().creation_timestamp).max()
        };
        self.objects
            .iter()
            .filter_map(newest)
            .max()
            .unwrap_or(EPOCH_DEFAULT)
    }

    pub fn node_count(&self) -> u64 {
        self.objects
            .iter()
            .filter(|object| object.kind() == Kind::Node)
            .count() as u64
    }

    /// The replicas that workloads ask for, leaving out the ReplicaSets of Deployments.
    pub fn replica_count(&self) -> u64 {
        let workloads = self.objects.iter().filter_map(Object::body::<Workload>);
        let unowned = workloads.filter(|workload| workload.metadata.controller().is_none());
        unowned
            .map(|workload| u64::from(workload.spec.replicas.unwrap_or(1)))
            .sum()
    }
}
