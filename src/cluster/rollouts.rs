//! How far a workload's rollout has come, and going back: what `kubectl rollout` needs.

use std::sync::Arc;

use super::{Cluster, Owner, OwnerId, OwnerKind, PodCounts};
use crate::model::template::PodTemplate;
use crate::model::workload::{Strategy, StrategyKind, Workload};
use crate::model::{Kind, keys};
use crate::time::Time;

/// What `kubectl rollout status` prints.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct RolloutStatus {
    pub is_done: bool,
    pub message: String,
}

fn done(message: String) -> RolloutStatus {
    RolloutStatus {
        is_done: true,
        message,
    }
}

fn waiting(message: String) -> RolloutStatus {
    RolloutStatus {
        is_done: false,
        message,
    }
}

impl Owner {
    /// How it replaces its pods, if it is a Deployment, StatefulSet or DaemonSet.
    pub fn strategy(&self) -> Strategy {
        let of_spec = |object: &Arc<Workload>| object.spec.strategy.or(object.spec.update_strategy);
        self.object.as_ref().and_then(of_spec).unwrap_or_default()
    }

    /// The StatefulSet's first place that a rollout updates.
    pub fn partition(&self) -> u32 {
        let rolling = self.strategy().rolling_update.unwrap_or_default();
        rolling.partition.unwrap_or(0)
    }
}

impl Cluster {
    /// The oldest of a Deployment's ReplicaSets that has its present template.
    pub fn new_replica_set(&self, deployment: OwnerId) -> Option<OwnerId> {
        let revision = |id| self.owner(id).template().map(|template| template.revision);
        let sets = self.owner(deployment).children.iter().copied();
        sets.filter(|&set| revision(set) == revision(deployment))
            .min_by_key(|&set| self.owner(set).created)
    }

    /// How many of a workload's active pods have its present template.
    pub fn updated_pods(&self, id: OwnerId) -> u32 {
        let owner = self.owner(id);
        if owner.is(Kind::Deployment) {
            let new = self.new_replica_set(id);
            return new.map_or(0, |set| self.owner(set).counts.active);
        }
        let revision = owner.template().map(|template| template.revision);
        let classes = owner.classes.iter().copied();
        let updated = classes.filter(|&class| Some(self.revision_of(class)) == revision);
        updated.map(|class| self.class(class).counts.active).sum()
    }

    /// When a Deployment's rollout fails, unless it advances first. Nothing is logged at that time.
    pub fn progress_deadline(&self, id: OwnerId) -> Option<Time> {
        let owner = self.owner(id);
        let is_timed = owner.is(Kind::Deployment) && !owner.is_paused();
        Some(owner.progress.advanced.filter(|_| is_timed)? + owner.patience())
    }

    pub(super) fn is_past_deadline(&self, id: OwnerId) -> bool {
        self.progress_deadline(id)
            .is_some_and(|deadline| deadline <= self.now)
    }

    /// Fails for a rollout past its deadline, and for a workload that has no rollouts to wait for.
    pub fn rollout_status(&self, id: OwnerId) -> Result<RolloutStatus, String> {
        let owner = self.owner(id);
        let (name, counts) = (&owner.name, self.family_counts(id));
        match owner.kind {
            OwnerKind::Workload(Kind::Deployment) if self.is_past_deadline(id) => Err(format!(
                "deployment \"{name}\" exceeded its progress deadline"
            )),
            OwnerKind::Workload(Kind::StatefulSet | Kind::DaemonSet)
                if owner.strategy().kind != StrategyKind::RollingUpdate =>
            {
                Err("rollout status is only available for RollingUpdate strategy type".into())
            }
            OwnerKind::Workload(Kind::Deployment) => {
                Ok(deployment_status(owner, counts, self.updated_pods(id)))
            }
            OwnerKind::Workload(Kind::DaemonSet) => {
                Ok(daemon_set_status(owner, self.updated_pods(id)))
            }
            OwnerKind::Workload(Kind::StatefulSet) => {
                Ok(stateful_set_status(owner, || self.updated_pods(id)))
            }
            _ => Err(format!(
                "no status viewer has been implemented for {}",
                owner.kind.name()
            )),
        }
    }

    /// A workload's templates by revision number, the lowest first.
    fn rollout_history(&self, id: OwnerId) -> Vec<(u64, PodTemplate)> {
        let owner = self.owner(id);
        let sets = owner.children.iter().map(|&set| self.owner(set));
        let of_sets = sets.filter_map(|set| Some((set.progress.revision, set.template()?.clone())));
        let mut history: Vec<_> = of_sets.chain(owner.progress.templates.clone()).collect();
        history.sort_by_key(|(number, _)| *number);
        history
    }

    /// Goes back to a revision, by default the one before. Returns what kubectl says of it.
    pub fn undo_rollout(
        &mut self,
        id: OwnerId,
        to_revision: Option<u64>,
    ) -> Result<String, String> {
        let owner = self.owner(id);
        let kinds = [Kind::Deployment, Kind::StatefulSet, Kind::DaemonSet];
        let can_undo = kinds.into_iter().any(|kind| owner.is(kind));
        let Some(mut object) = owner.object.clone().filter(|_| can_undo) else {
            return Err(format!(
                "no rollbacker has been implemented for \"{}\"",
                owner.kind.name()
            ));
        };
        let (number, mut template) = self.revision_to_restore(id, to_revision)?;
        if owner.is_paused() {
            return Err(
                "you cannot rollback a paused deployment; resume it first with \
                        'kubectl rollout resume' and try again"
                    .into(),
            );
        }
        if owner
            .template()
            .is_some_and(|own| own.revision == template.revision)
        {
            return Ok(format!(
                "skipped rollback (current template already matches revision {number})"
            ));
        }
        template.labels.remove(keys::POD_TEMPLATE_HASH);
        Arc::make_mut(&mut object).spec.template = Some(template);
        self.set_owner_object(id, object);
        Ok("rolled back".into())
    }

    fn revision_to_restore(
        &self,
        id: OwnerId,
        wanted: Option<u64>,
    ) -> Result<(u64, PodTemplate), String> {
        let owner = self.owner(id);
        let mut history = self.rollout_history(id).into_iter();
        match wanted.filter(|&number| number > 0) {
            Some(wanted) => history
                .find(|(number, _)| *number == wanted)
                .ok_or_else(|| format!("unable to find specified revision {wanted} in history")),
            None if owner.is(Kind::Deployment) => history.nth_back(1).ok_or_else(|| {
                format!("no rollout history found for deployment \"{}\"", owner.name)
            }),
            None => history
                .nth_back(1)
                .ok_or_else(|| "no last revision to roll back to".into()),
        }
    }
}

fn deployment_status(owner: &Owner, counts: PodCounts, updated: u32) -> RolloutStatus {
    let (name, wanted) = (&owner.name, owner.replicas);
    let lack = if updated < wanted {
        format!("{updated} out of {wanted} new replicas have been updated")
    } else if counts.active > updated {
        format!(
            "{} old replicas are pending termination",
            counts.active - updated
        )
    } else if counts.available < updated {
        format!(
            "{} of {updated} updated replicas are available",
            counts.available
        )
    } else {
        return done(format!("deployment \"{name}\" successfully rolled out"));
    };
    waiting(format!(
        "Waiting for deployment \"{name}\" rollout to finish: {lack}..."
    ))
}

fn daemon_set_status(owner: &Owner, updated: u32) -> RolloutStatus {
    let (name, wanted, available) = (&owner.name, owner.replicas, owner.counts.available);
    if !owner.progress.has_counted_nodes {
        return waiting("Waiting for daemon set spec update to be observed...".into());
    }
    // With maxSurge, an old pod stands in on its node until the new one is available.
    let updated = updated.min(wanted.saturating_sub(owner.counts.active - updated));
    let lack = if updated < wanted {
        format!("{updated} out of {wanted} new pods have been updated")
    } else if available < wanted {
        format!("{available} of {wanted} updated pods are available")
    } else {
        return done(format!("daemon set \"{name}\" successfully rolled out"));
    };
    waiting(format!(
        "Waiting for daemon set \"{name}\" rollout to finish: {lack}..."
    ))
}

fn stateful_set_status(owner: &Owner, updated: impl FnOnce() -> u32) -> RolloutStatus {
    let (replicas, ready) = (owner.replicas, owner.counts.ready);
    if ready < replicas {
        return waiting(format!(
            "Waiting for {} pods to be ready...",
            replicas - ready
        ));
    }
    let (updated, wanted) = (updated(), replicas.saturating_sub(owner.partition()));
    if updated < wanted {
        return waiting(format!(
            "Waiting for partitioned roll out to finish: \
             {updated} out of {wanted} new pods have been updated..."
        ));
    }
    done(format!(
        "partitioned roll out complete: {updated} new pods have been updated..."
    ))
}
