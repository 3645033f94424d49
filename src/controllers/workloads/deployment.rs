//! Deployments: a ReplicaSet for each template, resized a step at a time.

use std::cmp::Reverse;
use std::sync::Arc;

use smallvec::SmallVec;

use super::Tools;
use crate::cluster::{
    Cluster, Leeway, Owner, OwnerId, OwnerKind, PodChange, PodState, SizedFor, Subject,
    template_hash,
};
use crate::model::workload::{StrategyKind, Workload, WorkloadSpec};
use crate::model::{Kind, Meta, keys};

#[derive(Clone, Copy, Debug, Default)]
pub struct Deployment {
    /// Its new ReplicaSet has all the replicas and the others none, so pods change no size.
    is_steady: bool,
    is_complete: bool,
    has_advanced: bool,
    was_paused: bool,
}

impl Deployment {
    /// For when it or one of its ReplicaSets has changed.
    pub fn unsettle(&mut self) {
        (self.is_steady, self.is_complete) = (false, false);
    }

    /// Whether a change to one of its pods calls for a sync.
    #[inline]
    pub fn observe(&mut self, change: &PodChange) -> bool {
        if self.is_complete || change.is_binding() {
            return false;
        }
        self.has_advanced |= change.before.exists()
            && (change.gained(PodState::READY) || change.gained(PodState::AVAILABLE));
        true
    }

    #[inline]
    pub fn sync(&mut self, cluster: &mut Cluster, id: OwnerId, tools: &mut Tools) {
        if !self.is_steady {
            self.roll(cluster, id, tools);
        }
        let owner = cluster.owner(id);
        let is_under_way = owner.progress.advanced.is_some();
        if self.is_steady && has_just_its_replicas(cluster, owner) {
            self.is_complete = true;
            cluster.progress_mut(id).advanced = None;
            trim_history(cluster, id);
        } else if self.has_advanced && is_under_way {
            cluster.progress_mut(id).advanced = Some(cluster.now());
        }
        self.has_advanced = false;
    }

    fn roll(&mut self, cluster: &mut Cluster, id: OwnerId, tools: &mut Tools) {
        let is_paused = cluster.owner(id).is_paused();
        let mut rollout = Rollout::of(cluster, id, tools);
        if is_paused || rollout.is_rescaled() {
            rollout.scale();
        } else if rollout.cluster.owner(id).strategy().kind == StrategyKind::Recreate {
            rollout.recreate();
        } else {
            rollout.roll();
        }
        self.is_steady = !is_paused && rollout.is_steady();
        let is_resumed = std::mem::replace(&mut self.was_paused, is_paused) && !self.is_steady;
        if rollout.has_resized || is_resumed {
            cluster.progress_mut(id).advanced = Some(cluster.now());
        }
    }
}

#[inline]
fn has_just_its_replicas(cluster: &Cluster, owner: &Owner) -> bool {
    let mut sets = owner.children.iter().map(|&set| cluster.owner(set));
    sets.all(|set| set.counts.available == set.replicas && set.counts.active == set.replicas)
}

fn trim_history(cluster: &mut Cluster, id: OwnerId) {
    let owner = cluster.owner(id);
    if owner.children.len() <= 1 {
        return;
    }
    let surplus = owner
        .children
        .len()
        .saturating_sub(owner.history_limit() + 1);
    if surplus == 0 {
        return;
    }
    let mut old = owner.children.clone();
    let new = cluster.new_replica_set(id);
    old.retain(|set| Some(*set) != new);
    old.sort_by_key(|&set| cluster.owner(set).progress.revision);
    for &set in &old[..surplus] {
        cluster.delete_owner(set);
    }
}

/// One look at a Deployment and its ReplicaSets.
struct Rollout<'a> {
    cluster: &'a mut Cluster,
    tools: &'a mut Tools,
    id: OwnerId,
    replicas: u32,
    leeway: Leeway,
    new: Option<OwnerId>,
    /// The oldest first.
    old: SmallVec<[OwnerId; 4]>,
    has_resized: bool,
}

impl<'a> Rollout<'a> {
    fn of(cluster: &'a mut Cluster, id: OwnerId, tools: &'a mut Tools) -> Rollout<'a> {
        let (owner, new) = (cluster.owner(id), cluster.new_replica_set(id));
        let mut old = owner.children.clone();
        old.retain(|set| Some(*set) != new);
        old.sort_by_key(|&set| cluster.owner(set).created);
        Rollout {
            replicas: owner.replicas,
            leeway: owner.leeway(),
            cluster,
            tools,
            id,
            new,
            old,
            has_resized: false,
        }
    }

    fn sets(&self) -> impl Iterator<Item = OwnerId> {
        self.old.iter().copied().chain(self.new)
    }

    fn size(&self, set: OwnerId) -> u32 {
        self.cluster.owner(set).replicas
    }

    fn available(&self, set: OwnerId) -> u32 {
        self.cluster.owner(set).counts.available.min(self.size(set))
    }

    fn sum(&self, of_set: fn(&Self, OwnerId) -> u32) -> u32 {
        self.sets()
            .fold(0, |sum, set| sum.saturating_add(of_set(self, set)))
    }

    fn with_surge(&self) -> u32 {
        self.replicas.saturating_add(self.leeway.surge)
    }

    fn is_steady(&self) -> bool {
        self.new.is_some_and(|new| self.size(new) == self.replicas)
            && self.sum(Self::size) == self.replicas
    }

    fn is_rescaled(&self) -> bool {
        self.sets().filter(|&set| self.size(set) > 0).any(|set| {
            let sized_for = self.cluster.owner(set).progress.sized_for;
            sized_for.is_some_and(|then| then.replicas != self.replicas)
        })
    }

    fn resize(&mut self, set: OwnerId, size: u32) {
        self.cluster.progress_mut(set).sized_for = Some(SizedFor {
            replicas: self.replicas,
            with_surge: self.with_surge(),
        });
        let before = self.size(set);
        if before == size {
            return;
        }
        self.has_resized = true;
        self.cluster.set_replicas(set, size);
        self.tools.agenda.mark(set);
        self.cluster
            .announce(Subject::Owner(self.id), "ScalingReplicaSet", |cluster| {
                let way = if size > before { "up" } else { "down" };
                let name = &cluster.owner(set).name;
                format!("Scaled {way} replica set {name} from {before} to {size}")
            });
    }

    fn empty_old(&mut self) {
        for set in self.old.clone() {
            if self.size(set) > 0 {
                self.resize(set, 0);
            }
        }
    }

    /// The new ReplicaSet, made if need be, and given the highest revision number.
    fn ensure_new(&mut self) -> OwnerId {
        let new = self
            .new
            .unwrap_or_else(|| create_replica_set(self.cluster, self.id));
        self.new = Some(new);
        let numbers = self
            .old
            .iter()
            .map(|&set| self.cluster.owner(set).progress.revision);
        let next = numbers.max().unwrap_or(0).saturating_add(1);
        let number = &mut self.cluster.progress_mut(new).revision;
        if *number < next {
            *number = next;
            self.cluster.progress_mut(self.id).advanced = Some(self.cluster.now());
        }
        let (owner, set) = (self.cluster.owner(self.id), self.cluster.owner(new));
        if owner.min_ready() != set.min_ready() {
            let mut object = set.object.clone().unwrap_or_default();
            let seconds = owner
                .object
                .as_ref()
                .and_then(|own| own.spec.min_ready_seconds);
            Arc::make_mut(&mut object).spec.min_ready_seconds = seconds;
            self.cluster.set_owner_object(new, object);
        }
        new
    }

    fn roll(&mut self) {
        let new = self.ensure_new();
        let room = self.with_surge().saturating_sub(self.sum(Self::size));
        let size = self.size(new).saturating_add(room).min(self.replicas);
        if size != self.size(new) {
            return self.resize(new, size);
        }
        let needed = self.replicas - self.leeway.unavailable;
        let starting = size - self.available(new);
        let spare = self
            .sum(Self::size)
            .saturating_sub(needed)
            .saturating_sub(starting);
        if spare > 0 {
            self.shrink_old(spare, |this, set| this.size(set) - this.available(set));
            self.shrink_old(self.sum(Self::available).saturating_sub(needed), Self::size);
        }
    }

    /// Takes up to `total` replicas from the old sets, the oldest first.
    fn shrink_old(&mut self, mut total: u32, most_of: fn(&Self, OwnerId) -> u32) {
        for set in self.old.clone() {
            let cut = most_of(self, set).min(total);
            if cut > 0 {
                total -= cut;
                self.resize(set, self.size(set) - cut);
            }
        }
    }

    fn recreate(&mut self) {
        self.empty_old();
        let mut counts = self.old.iter().map(|&set| self.cluster.owner(set).counts);
        if !self.has_resized && counts.all(|of_set| of_set.active + of_set.terminating == 0) {
            let new = self.ensure_new();
            self.resize(new, self.replicas);
        }
    }

    /// Follows a change of replicas without advancing the rollout.
    fn scale(&mut self) {
        let mut live: SmallVec<[OwnerId; 4]> =
            self.sets().filter(|&set| self.size(set) > 0).collect();
        if live.len() <= 1 {
            if let Some(set) = live.pop().or(self.sets().last()) {
                self.resize(set, self.replicas);
            }
        } else if self.is_saturated() {
            self.empty_old();
        } else {
            self.scale_in_proportion(&mut live);
        }
        // The sizes may all have been right, and then nothing else would bring the next step.
        if !self.cluster.owner(self.id).is_paused() {
            self.tools
                .agenda
                .timers
                .ring_by(self.id, self.cluster.now());
        }
    }

    fn is_saturated(&self) -> bool {
        self.new.is_some_and(|new| {
            let sized_for = self.cluster.owner(new).progress.sized_for;
            sized_for.is_some_and(|then| then.replicas == self.replicas)
                && (self.size(new), self.available(new)) == (self.replicas, self.replicas)
        })
    }

    fn scale_in_proportion(&mut self, sets: &mut [OwnerId]) {
        let total = self.sum(Self::size);
        let allowed = if self.replicas == 0 {
            0
        } else {
            self.with_surge()
        };
        let mut left = i64::from(allowed) - i64::from(total);
        sets.sort_by_key(|&set| (self.cluster.owner(set).created, set));
        if left > 0 {
            sets.reverse();
        }
        sets.sort_by_key(|&set| Reverse(self.size(set)));
        let mut sizes = Vec::new();
        for &set in sets.iter() {
            let size = i64::from(self.size(set));
            let sized_for = self.cluster.owner(set).progress.sized_for;
            let before = sized_for.map_or(total, |then| then.with_surge).max(1);
            let share = (size as f64 * f64::from(allowed) / f64::from(before)).round() as i64;
            let change = match left.signum() {
                1 => (share - size).min(left),
                -1 => (share - size).max(left),
                _ => 0,
            };
            left -= change;
            sizes.push(size + change);
        }
        sizes[0] += left;
        for (&set, size) in sets.iter().zip(sizes) {
            self.resize(set, u32::try_from(size).unwrap_or(0));
        }
    }
}

fn create_replica_set(cluster: &mut Cluster, id: OwnerId) -> OwnerId {
    let (owner, kind) = (cluster.owner(id), OwnerKind::Workload(Kind::ReplicaSet));
    let template = owner.template().cloned().unwrap_or_default();
    let candidate = |collisions| {
        let hash = template_hash(template.revision.wrapping_add(collisions));
        let name = format!("{}-{hash}", owner.name);
        let taken = cluster.find_owner(kind.clone(), &owner.namespace, &name);
        taken.is_none().then_some((hash, name))
    };
    let (hash, name) = (0..).find_map(candidate).unwrap_or_default();
    let template = template.with_label(keys::POD_TEMPLATE_HASH, &hash);
    let mut selector = owner.selector().cloned().unwrap_or_default();
    selector
        .match_labels
        .insert(keys::POD_TEMPLATE_HASH, &*hash);
    let mut set = Owner::new(kind, owner.namespace.clone(), name.into(), cluster.now());
    set.parent = Some(id);
    set.object = Some(Arc::new(Workload {
        metadata: Meta {
            name: set.name.clone(),
            namespace: Some(set.namespace.clone()),
            labels: template.labels.clone(),
            ..Meta::default()
        },
        spec: WorkloadSpec {
            selector: Some(selector),
            template: Some(template),
            min_ready_seconds: owner
                .object
                .as_ref()
                .and_then(|own| own.spec.min_ready_seconds),
            ..WorkloadSpec::default()
        },
        status: None,
    }));
    cluster.add_owner(set)
}
