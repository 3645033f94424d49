//! A workload as the API server would show it, with what its controller has written on it.

use super::{Cluster, Owner, OwnerId, OwnerKind};
use crate::model::meta::Condition;
use crate::model::policy::CountOrPercent;
use crate::model::workload::{StrategyKind, Workload, WorkloadStatus};
use crate::model::{Kind, keys};

const ROLLING_SHARE_DEFAULT: CountOrPercent = CountOrPercent::Percent(25);

/// How far a Deployment may go above and below its replicas during a rollout.
#[derive(Clone, Copy, Debug, Default)]
pub struct Leeway {
    pub surge: u32,
    pub unavailable: u32,
}

impl Owner {
    fn present_revision_label(&self) -> String {
        self.revision_label(self.template().map_or(0, |template| template.revision))
    }

    pub fn leeway(&self) -> Leeway {
        let strategy = self.strategy();
        if strategy.kind != StrategyKind::RollingUpdate {
            return Leeway::default();
        }
        let rolling = strategy.rolling_update.unwrap_or_default();
        let surge = rolling.max_surge.unwrap_or(ROLLING_SHARE_DEFAULT);
        let unavailable = rolling.max_unavailable.unwrap_or(ROLLING_SHARE_DEFAULT);
        let surge = surge.of_rounded_up(self.replicas);
        let unavailable = unavailable.of_rounded_down(self.replicas);
        Leeway {
            surge,
            unavailable: unavailable.max((surge == 0).into()).min(self.replicas),
        }
    }
}

fn condition(kind: &str, holds: bool, reason: &str) -> Condition {
    Condition {
        reason: Some(reason.into()),
        ..Condition::new(kind, holds)
    }
}

impl Cluster {
    /// `None` for an owner that is not a workload.
    pub fn current_workload(&self, id: OwnerId) -> Option<Workload> {
        let owner = self.owner(id);
        let (OwnerKind::Workload(kind), Some(object)) = (&owner.kind, &owner.object) else {
            return None;
        };
        let mut object = Workload::clone(object);
        let status = match kind {
            Kind::Job => self.job_status(owner),
            Kind::CronJob => WorkloadStatus {
                last_schedule_time: owner.progress.started.map(|time| self.timestamp(time)),
                ..WorkloadStatus::default()
            },
            Kind::DaemonSet => self.daemon_status(id),
            _ => {
                object.spec.replicas = Some(owner.replicas);
                self.replica_status(id)
            }
        };
        object.status = Some(Box::new(status));
        self.annotate(id, &mut object);
        Some(object)
    }

    fn annotate(&self, id: OwnerId, object: &mut Workload) {
        let (owner, annotations) = (self.owner(id), &mut object.metadata.annotations);
        let family = owner.children.iter().copied().chain([id]);
        let revision = family.map(|one| self.owner(one).progress.revision).max();
        if let Some(revision) = revision.filter(|&number| number > 0) {
            annotations.insert(keys::DEPLOYMENT_REVISION, revision.to_string());
        }
        if owner.is(Kind::DaemonSet) {
            annotations.insert(keys::DAEMON_GENERATION, owner.present_revision_label());
        }
        if let Some(sized_for) = owner.progress.sized_for {
            annotations.insert(keys::DESIRED_REPLICAS, sized_for.replicas.to_string());
            annotations.insert(keys::MAX_REPLICAS, sized_for.with_surge.to_string());
        }
    }

    fn replica_status(&self, id: OwnerId) -> WorkloadStatus {
        let (owner, counts) = (self.owner(id), self.family_counts(id));
        let has_rollouts = owner.is(Kind::Deployment) || owner.is(Kind::StatefulSet);
        let mut conditions = Vec::new();
        if owner.is(Kind::Deployment) {
            conditions.extend(self.deployment_conditions(id));
        }
        let mut family = owner.children.iter().chain([&id]);
        if let Some(refusal) = family.find_map(|&one| self.owner(one).progress.refusal.clone()) {
            conditions.push(Condition {
                message: Some(refusal),
                ..condition("ReplicaFailure", true, "FailedCreate")
            });
        }
        WorkloadStatus {
            conditions,
            replicas: Some(counts.active),
            ready_replicas: Some(counts.ready),
            available_replicas: Some(counts.available),
            updated_replicas: has_rollouts.then(|| self.updated_pods(id)),
            update_revision: owner
                .is(Kind::StatefulSet)
                .then(|| owner.present_revision_label().into()),
            ..WorkloadStatus::default()
        }
    }

    fn deployment_conditions(&self, id: OwnerId) -> [Condition; 2] {
        let owner = self.owner(id);
        let needed = owner.replicas - owner.leeway().unavailable;
        let available = match self.family_counts(id).available >= needed {
            true => condition("Available", true, "MinimumReplicasAvailable"),
            false => condition("Available", false, "MinimumReplicasUnavailable"),
        };
        let progressing = if owner.is_paused() {
            Condition {
                status: "Unknown".into(),
                ..condition("Progressing", false, "DeploymentPaused")
            }
        } else if self.is_past_deadline(id) {
            condition("Progressing", false, "ProgressDeadlineExceeded")
        } else if owner.progress.advanced.is_some() {
            condition("Progressing", true, "ReplicaSetUpdated")
        } else {
            condition("Progressing", true, "NewReplicaSetAvailable")
        };
        [available, progressing]
    }

    fn daemon_status(&self, id: OwnerId) -> WorkloadStatus {
        let owner = self.owner(id);
        // A node counts once, even while a rollout gives it two pods.
        let of_nodes = |pods: u32| Some(pods.min(owner.replicas));
        WorkloadStatus {
            desired_number_scheduled: Some(owner.replicas),
            current_number_scheduled: of_nodes(owner.counts.active),
            updated_number_scheduled: of_nodes(self.updated_pods(id)),
            number_ready: of_nodes(owner.counts.ready),
            number_available: of_nodes(owner.counts.available),
            ..WorkloadStatus::default()
        }
    }

    fn job_status(&self, owner: &Owner) -> WorkloadStatus {
        let progress = &owner.progress;
        let end = progress.end.as_ref().map(|end| Condition {
            last_transition_time: Some(self.timestamp(end.time)),
            ..match &end.failure {
                None => condition("Complete", true, "CompletionsReached"),
                Some((reason, message)) => Condition {
                    message: message.clone(),
                    ..condition("Failed", true, reason)
                },
            }
        });
        let completion = progress.end.as_ref().filter(|end| end.failure.is_none());
        let dumped = owner
            .object
            .as_ref()
            .and_then(|object| object.status.as_ref());
        WorkloadStatus {
            conditions: end.into_iter().collect(),
            succeeded: Some(progress.succeeded),
            failed: Some(progress.failed),
            completed_indexes: dumped.and_then(|status| status.completed_indexes.clone()),
            start_time: progress.started.map(|time| self.timestamp(time)),
            completion_time: completion.map(|end| self.timestamp(end.time)),
            ..WorkloadStatus::default()
        }
    }
}
