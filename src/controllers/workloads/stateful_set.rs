//! StatefulSets: pods with lasting names and claims, created, removed and updated in order.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use super::factory::retire;
use super::stateful_claims::delete_claims;
use super::stateful_member::draft;
use super::{Agenda, Tools};
use crate::cluster::{ClassId, Cluster, NewPod, OwnerId, PodChange, PodId, PodName, PodState};
use crate::model::template::PodTemplate;
use crate::model::workload::{PodManagement, Retention, Strategy, StrategyKind, Workload};
use crate::time::{Span, Time};

/// The sets of ordinals let each sync find its next pod without looking at the others.
#[derive(Clone, Debug, Default)]
pub struct StatefulSet {
    pods: BTreeMap<u32, PodId>,
    /// Pods that are anything but active and available.
    unwell: BTreeSet<u32>,
    finished: BTreeSet<u32>,
    /// Pods that were not made from `revision`.
    outdated: BTreeSet<u32>,
    revision: u64,
    wanted: Range<u32>,
    /// Each wanted ordinal below this has a pod or is in `vacated`.
    frontier: u32,
    vacated: BTreeSet<u32>,
    /// Whether every unwanted pod has been deleted, when they all go at once.
    is_surplus_deleted: bool,
    /// The template of the last rollout that reached every pod, for those below the partition.
    settled: Option<PodTemplate>,
    /// Dumped pods that are gone, and whose template is not in the input.
    older_classes: BTreeMap<u32, ClassId>,
    /// Since when some pod has been missing or unwell.
    short_since: Option<Time>,
}

/// The ordinal of a pod, if its name is one that this StatefulSet gives.
pub fn ordinal_in(pod_name: &str, set_name: &str) -> Option<u32> {
    pod_name
        .strip_prefix(set_name)?
        .strip_prefix('-')?
        .parse()
        .ok()
}

fn put(set: &mut BTreeSet<u32>, ordinal: u32, belongs: bool) {
    if belongs {
        set.insert(ordinal);
    } else {
        set.remove(&ordinal);
    }
}

impl StatefulSet {
    pub fn observe(
        &mut self,
        cluster: &Cluster,
        id: OwnerId,
        change: &PodChange,
        agenda: &mut Agenda,
    ) -> bool {
        let set_name = &cluster.owner(id).name;
        let ordinal = match &cluster.pod(change.pod).name {
            PodName::Given(name) => ordinal_in(name, set_name),
            other => ordinal_in(&cluster.spell(other), set_name),
        };
        let Some(ordinal) = ordinal.filter(|_| !change.is_binding()) else {
            return false;
        };
        let state = change.after;
        let is_well = state.is_active() && state.has(PodState::AVAILABLE);
        put(&mut self.unwell, ordinal, state.exists() && !is_well);
        put(&mut self.finished, ordinal, state.is_finished());
        if state.exists() != change.before.exists() {
            self.observe_presence(cluster, ordinal, change);
        }
        if change.gained(PodState::AVAILABLE)
            && change.before.has(PodState::READY)
            && let Some(look) = self.next_look(cluster, id)
        {
            agenda.timers.ring_by(id, look);
            return false;
        }
        true
    }

    /// Nothing tells the controller that `minReadySeconds` have passed for a pod. While it is short
    /// of pods, it looks again each time that as many have passed since it began to be.
    fn next_look(&self, cluster: &Cluster, id: OwnerId) -> Option<Time> {
        let period = Some(cluster.owner(id).min_ready()).filter(|&period| period > Span::ZERO)?;
        let since = self.short_since?;
        let waited = Time::ZERO + (cluster.now() - since);
        Some(since + waited.ceil_to(period).since_start())
    }

    fn observe_presence(&mut self, cluster: &Cluster, ordinal: u32, change: &PodChange) {
        let (exists, revision) = (change.after.exists(), cluster.revision_of(change.class));
        put(
            &mut self.outdated,
            ordinal,
            exists && revision != self.revision,
        );
        put(
            &mut self.vacated,
            ordinal,
            !exists && self.wanted.contains(&ordinal),
        );
        if exists {
            self.pods.insert(ordinal, change.pod);
            self.older_classes.remove(&ordinal);
            self.is_surplus_deleted &= self.wanted.contains(&ordinal);
        } else {
            self.pods.remove(&ordinal);
            self.older_classes
                .extend((revision == 0).then_some((ordinal, change.class)));
        }
    }

    pub fn sync(&mut self, cluster: &mut Cluster, id: OwnerId, tools: &mut Tools) {
        let object = cluster.owner(id).object.clone().unwrap_or_default();
        self.follow_spec(cluster, id, &object);
        let is_parallel = object.spec.pod_management_policy == Some(PodManagement::Parallel);
        let is_busy = if is_parallel {
            self.fill_at_once(cluster, id, tools) | self.shrink_at_once(cluster, id, &object)
        } else {
            self.fill_in_order(cluster, id, tools) || self.shrink_in_order(cluster, id, &object)
        };
        if self.first_missing().is_none() {
            tools.factory.satisfy(cluster, id);
        }
        if !is_busy {
            self.update(cluster, id);
        }
    }

    fn follow_spec(&mut self, cluster: &Cluster, id: OwnerId, object: &Workload) {
        let owner = cluster.owner(id);
        let start = object.spec.ordinals.unwrap_or_default().start;
        let wanted = start..start.saturating_add(owner.replicas);
        if wanted != self.wanted {
            (self.frontier, self.wanted, self.is_surplus_deleted) = (start, wanted, false);
            self.vacated.clear();
        }
        let revision = owner.template().map_or(0, |template| template.revision);
        if revision != self.revision {
            self.revision = revision;
            let pods = self.pods.iter();
            let outdated =
                pods.filter(|(_, pod)| cluster.revision_of(cluster.pod(**pod).class) != revision);
            self.outdated = outdated.map(|(&ordinal, _)| ordinal).collect();
        }
        let is_short = !self.unwell.is_empty() || self.first_missing().is_some();
        self.short_since = is_short.then(|| self.short_since.unwrap_or(cluster.now()));
        if !is_short && self.outdated.is_empty() {
            self.settled = owner.template().cloned();
        } else if self.settled.is_none() {
            self.settled = owner
                .progress
                .templates
                .first()
                .map(|(_, first)| first.clone());
        }
    }

    fn first_missing(&mut self) -> Option<u32> {
        while self.frontier < self.wanted.end && self.pods.contains_key(&self.frontier) {
            self.frontier += 1;
        }
        let beyond = Some(self.frontier).filter(|&next| next < self.wanted.end);
        self.vacated
            .first()
            .copied()
            .into_iter()
            .chain(beyond)
            .min()
    }

    /// Returns whether some wanted pod is missing or unwell, which holds up all else.
    fn fill_in_order(&mut self, cluster: &mut Cluster, id: OwnerId, tools: &mut Tools) -> bool {
        let missing = self.first_missing();
        let earlier = self.wanted.start..missing.unwrap_or(self.wanted.end);
        match (self.unwell.range(earlier).next(), missing) {
            (Some(unwell), _) if self.finished.contains(unwell) => {
                retire(cluster, id, self.pods[unwell])
            }
            (Some(_), _) => {}
            (None, Some(missing)) => self.create(cluster, id, missing, tools),
            (None, None) => return false,
        }
        true
    }

    /// Returns whether it changed anything.
    fn fill_at_once(&mut self, cluster: &mut Cluster, id: OwnerId, tools: &mut Tools) -> bool {
        let logged = cluster.changes().len();
        for ordinal in self.finished.range(self.wanted.clone()) {
            retire(cluster, id, self.pods[ordinal]);
        }
        while let Some(missing) = self.first_missing() {
            self.create(cluster, id, missing, tools);
            if !self.pods.contains_key(&missing) {
                break;
            }
        }
        cluster.changes().len() > logged
    }

    fn create(&mut self, cluster: &mut Cluster, id: OwnerId, ordinal: u32, tools: &mut Tools) {
        match self.draft(cluster, id, ordinal) {
            Ok(new) => {
                if let Some(pod) = tools.factory.create(cluster, id, new) {
                    self.pods.insert(ordinal, pod);
                    self.vacated.remove(&ordinal);
                }
            }
            Err(why) => tools.factory.refuse(cluster, id, why),
        }
    }

    fn draft(&self, cluster: &mut Cluster, id: OwnerId, ordinal: u32) -> Result<NewPod, String> {
        if ordinal - self.wanted.start >= self.places_left_behind(cluster, id) {
            return draft(cluster, id, ordinal, None);
        }
        let new = draft(cluster, id, ordinal, self.settled.as_ref())?;
        let class = self
            .older_classes
            .get(&ordinal)
            .copied()
            .unwrap_or(new.class);
        Ok(NewPod { class, ..new })
    }

    /// How many of the lowest ordinals come back with the earlier template. The API server gives
    /// no partition to a strategy that names only its type, and the old pods are then counted.
    fn places_left_behind(&self, cluster: &Cluster, id: OwnerId) -> u32 {
        let owner = cluster.owner(id);
        let written = owner
            .object
            .as_ref()
            .and_then(|own| own.spec.update_strategy);
        if written != Some(Strategy::default()) {
            return owner.partition();
        }
        let is_leaving = |ordinal: &&u32| {
            cluster
                .pod(self.pods[ordinal])
                .state
                .has(PodState::TERMINATING)
        };
        let leaving = self.unwell.intersection(&self.outdated).filter(is_leaving);
        (self.outdated.len() - leaving.count()) as u32
    }

    /// The ordinals of the pods that are not wanted, the highest first.
    fn surplus(&self) -> impl Iterator<Item = u32> {
        let below = self.pods.range(..self.wanted.start);
        let all = below.chain(self.pods.range(self.wanted.end..));
        all.rev().map(|(&ordinal, _)| ordinal)
    }

    fn remove(&self, cluster: &mut Cluster, id: OwnerId, object: &Workload, ordinal: u32) {
        let pod = self.pods[&ordinal];
        if cluster.pod(pod).state.has(PodState::TERMINATING) {
            return;
        }
        retire(cluster, id, pod);
        let retention = object.spec.persistent_volume_claim_retention_policy;
        if retention.is_some_and(|policy| policy.when_scaled == Retention::Delete) {
            delete_claims(cluster, object, ordinal);
        }
    }

    /// Returns whether any surplus pod is left.
    fn shrink_in_order(&self, cluster: &mut Cluster, id: OwnerId, object: &Workload) -> bool {
        let Some(highest) = self.surplus().next() else {
            return false;
        };
        if !self.unwell.contains(&highest) || self.unwell.first() == Some(&highest) {
            self.remove(cluster, id, object, highest);
        }
        true
    }

    /// Returns whether it deleted any pod.
    fn shrink_at_once(&mut self, cluster: &mut Cluster, id: OwnerId, object: &Workload) -> bool {
        let logged = cluster.changes().len();
        if !std::mem::replace(&mut self.is_surplus_deleted, true) {
            for ordinal in self.surplus() {
                self.remove(cluster, id, object, ordinal);
            }
        }
        cluster.changes().len() > logged
    }

    /// Replaces the highest outdated pod, once all above it are available.
    fn update(&mut self, cluster: &mut Cluster, id: OwnerId) {
        let owner = cluster.owner(id);
        let end = self.wanted.end;
        let start = self.wanted.start.saturating_add(owner.partition()).min(end);
        let Some(&ordinal) = self.outdated.range(start..end).next_back() else {
            return;
        };
        let pod = self.pods[&ordinal];
        let is_its_turn = self.unwell.range(ordinal + 1..end).next().is_none()
            && self.first_missing().is_none()
            && !cluster.pod(pod).state.has(PodState::TERMINATING);
        if is_its_turn && owner.strategy().kind != StrategyKind::OnDelete {
            retire(cluster, id, pod);
        }
    }

    /// For when the StatefulSet is deleted.
    pub fn release_claims(&self, cluster: &mut Cluster, id: OwnerId) {
        let object = cluster.owner(id).object.clone().unwrap_or_default();
        let retention = object.spec.persistent_volume_claim_retention_policy;
        if retention.is_some_and(|policy| policy.when_deleted == Retention::Delete) {
            for &ordinal in self.pods.keys() {
                delete_claims(cluster, &object, ordinal);
            }
        }
    }
}
