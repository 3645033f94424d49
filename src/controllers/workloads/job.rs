//! Jobs: pods until enough have succeeded, or too many have failed.

use std::sync::Arc;

use super::Tools;
use super::factory::retire;
use super::job_indexes::{Indexes, rest_after};
use crate::api;
use crate::cluster::{
    ClassId, Cluster, Id, JobEnd, Owner, OwnerId, PodChange, PodId, PodName, PodState, Removal,
    Subject,
};
use crate::model::keys;
use crate::model::workload::{CompletionMode, PodReplacement, WorkloadSpec};
use crate::time::{Span, Time};

const BACKOFF_LIMIT_DEFAULT: u32 = 6;
const NAME_LABELS: [&str; 2] = ["batch.kubernetes.io/job-name", "job-name"];
const UID_LABELS: [&str; 2] = ["batch.kubernetes.io/controller-uid", "controller-uid"];

/// A reason and a message.
type Failure = (&'static str, &'static str);

#[derive(Clone, Debug)]
pub struct Job {
    succeeded: u32,
    failed: u32,
    /// A dump's status has counted its finished pods; with no status they are counted here.
    counts_arrivals: bool,
    /// Failures since the last success, and when the latest was.
    streak: (u32, Time),
    fails_by_policy: bool,
    indexes: Option<Indexes>,
}

fn spec_of(owner: &Owner) -> &WorkloadSpec {
    &owner.object.as_ref().expect("a Job has an object").spec
}

/// Whether a terminating pod still holds its place, and has yet to count as failed.
fn waits_for_end(spec: &WorkloadSpec) -> bool {
    spec.pod_failure_policy.is_some() || spec.pod_replacement_policy == Some(PodReplacement::Failed)
}

/// What the failure policy says of a pod with the condition `DisruptionTarget`.
fn action_on_disruption(spec: &WorkloadSpec) -> Option<&str> {
    let rule = spec.pod_failure_policy.as_ref()?.rules.iter().find(|rule| {
        let mut patterns = rule.on_pod_conditions.iter().flatten();
        patterns
            .any(|one| &*one.kind == "DisruptionTarget" && (one.is_true() || one.status.is_empty()))
    });
    Some(&rule?.action)
}

fn index_of(cluster: &Cluster, pod: PodId) -> Option<u32> {
    let key = &cluster.class(cluster.pod(pod).class).key;
    let annotated = key.annotations.value(keys::JOB_COMPLETION_INDEX);
    let named = || cluster.pod_name(pod).rsplit('-').nth(1)?.parse().ok();
    annotated.map_or_else(named, |text| text.parse().ok())
}

fn admit(cluster: &mut Cluster, id: OwnerId) -> Result<ClassId, String> {
    let owner = cluster.owner(id);
    let mut template = owner.template().cloned().unwrap_or_default();
    let uid = format!("job-{}", id.index());
    let names = NAME_LABELS.map(|key| (key, owner.name.clone()));
    let uids = UID_LABELS.map(|key| (key, uid.as_str().into()));
    template
        .labels
        .fill_from(&names.into_iter().chain(uids).collect());
    api::admit_template(cluster, id, &template)
}

impl Job {
    pub fn new(owner: &Owner) -> Job {
        let status = owner
            .object
            .as_ref()
            .and_then(|object| object.status.as_ref());
        let completed = status.and_then(|status| status.completed_indexes.as_deref());
        let is_indexed = spec_of(owner).completion_mode == Some(CompletionMode::Indexed);
        Job {
            succeeded: owner.progress.succeeded,
            failed: owner.progress.failed,
            counts_arrivals: status.is_none(),
            streak: (0, Time::ZERO),
            fails_by_policy: false,
            indexes: is_indexed.then(|| Indexes::completed(completed.unwrap_or_default())),
        }
    }

    pub fn observe(&mut self, cluster: &Cluster, id: OwnerId, change: &PodChange) -> bool {
        let spec = spec_of(cluster.owner(id));
        let holds_place =
            |state: PodState| state.is_active() || (waits_for_end(spec) && state.is_placed());
        let has_succeeded = change.after.has(PodState::SUCCEEDED);
        if !change.before.exists() {
            if self.counts_arrivals {
                self.succeeded += u32::from(has_succeeded);
                self.failed += u32::from(change.after.has(PodState::FAILED));
            }
            if holds_place(change.after) || has_succeeded {
                self.with_index(cluster, change.pod, Indexes::take);
            }
        } else if change.step(holds_place) >= 0 {
            return false;
        } else if has_succeeded {
            self.succeeded += 1;
            self.streak.0 = 0;
        } else {
            self.with_index(cluster, change.pod, Indexes::free);
            self.count_loss(cluster, spec, change);
        }
        true
    }

    fn with_index(&mut self, cluster: &Cluster, pod: PodId, note: impl FnOnce(&mut Indexes, u32)) {
        if let Some(indexes) = &mut self.indexes
            && let Some(index) = index_of(cluster, pod)
        {
            note(indexes, index);
        }
    }

    fn count_loss(&mut self, cluster: &Cluster, spec: &WorkloadSpec, change: &PodChange) {
        let is_disrupted = match cluster.pod(change.pod).removal {
            // The Job let it go, or it was relabelled.
            Some(Removal::Retired) => return,
            None if !change.after.is_finished() => return,
            None | Some(Removal::Deleted) => false,
            Some(_) => true,
        };
        let action = action_on_disruption(spec).filter(|_| is_disrupted);
        match spec.backoff_limit_per_index {
            None => self.streak = (self.streak.0 + 1, cluster.now()),
            Some(_) if action == Some("Ignore") => {}
            Some(limit) => self.with_index(cluster, change.pod, |indexes, index| {
                let limit = if action == Some("FailIndex") {
                    0
                } else {
                    limit
                };
                indexes.fail(index, limit, cluster.now());
            }),
        }
        self.failed += u32::from(action != Some("Ignore"));
        self.fails_by_policy |= action == Some("FailJob");
    }

    pub fn sync(&mut self, cluster: &mut Cluster, id: OwnerId, tools: &mut Tools) {
        if !cluster.owner(id).is_finished() {
            self.update_progress(cluster, id, tools);
            self.end_if_over(cluster, id, tools);
        }
        let owner = cluster.owner(id);
        let (spec, counts) = (spec_of(owner), owner.counts);
        let wanted = self.wanted(owner);
        let indexes = self.indexes.as_mut();
        let (resting, until) = indexes.map_or((0, None), |all| all.wake(cluster.now()));
        if let Some(until) = until.filter(|_| wanted > 0) {
            tools.agenda.timers.ring_by(id, until);
        }
        let holding = counts.active
            + resting
            + if waits_for_end(spec) {
                counts.terminating
            } else {
                0
            };
        cluster.set_replicas(id, wanted);
        if counts.active > wanted {
            for pod in tools
                .retirement
                .choose(cluster, id, (counts.active - wanted) as usize)
            {
                retire(cluster, id, pod);
            }
        }
        if holding < wanted {
            self.create(cluster, id, wanted - holding, tools);
        } else {
            tools.factory.satisfy(cluster, id);
        }
        expire_if_old(cluster, id, tools);
    }

    fn update_progress(&self, cluster: &mut Cluster, id: OwnerId, tools: &mut Tools) {
        let is_suspended = spec_of(cluster.owner(id)).suspend == Some(true);
        let now = cluster.now();
        let progress = cluster.progress_mut(id);
        (progress.succeeded, progress.failed) = (self.succeeded, self.failed);
        if is_suspended {
            progress.started = None;
            tools.agenda.timers.cancel(id);
        } else {
            progress.started.get_or_insert(now);
        }
    }

    fn wanted(&self, owner: &Owner) -> u32 {
        let spec = spec_of(owner);
        let parallelism = spec.parallelism.unwrap_or(1);
        match completions(spec) {
            _ if owner.is_finished() || spec.suspend == Some(true) => 0,
            Some(completions) => completions
                .saturating_sub(self.succeeded + self.failed_indexes())
                .min(parallelism),
            // The pods share a queue, which the first success shows to be empty.
            None if self.succeeded > 0 => owner.counts.active,
            None => parallelism,
        }
    }

    fn failed_indexes(&self) -> u32 {
        self.indexes.as_ref().map_or(0, |indexes| indexes.failed)
    }

    fn failure(&self, spec: &WorkloadSpec, is_late: bool) -> Option<Failure> {
        let usual_limit = spec
            .backoff_limit_per_index
            .map_or(BACKOFF_LIMIT_DEFAULT, |_| u32::MAX);
        let lost = self.failed_indexes();
        if self.fails_by_policy {
            Some((
                "PodFailurePolicy",
                "A pod has condition DisruptionTarget matching a FailJob rule",
            ))
        } else if self.failed > spec.backoff_limit.unwrap_or(usual_limit) {
            Some((
                "BackoffLimitExceeded",
                "Job has reached the specified backoff limit",
            ))
        } else if spec.max_failed_indexes.is_some_and(|most| lost > most) {
            Some((
                "MaxFailedIndexesExceeded",
                "Job has exceeded the specified maximal number of failed indexes",
            ))
        } else if lost > 0 && Some(self.succeeded + lost) >= spec.completions {
            Some(("FailedIndexes", "Job has failed indexes"))
        } else {
            is_late.then_some((
                "DeadlineExceeded",
                "Job was active longer than specified deadline",
            ))
        }
    }

    fn end_if_over(&self, cluster: &mut Cluster, id: OwnerId, tools: &mut Tools) {
        let (owner, now) = (cluster.owner(id), cluster.now());
        let spec = spec_of(owner);
        let allowed = spec
            .active_deadline_seconds
            .map(|seconds| Span::seconds(seconds.into()));
        let deadline = owner
            .progress
            .started
            .zip(allowed)
            .map(|(start, span)| start + span);
        let failure = self.failure(spec, deadline.is_some_and(|deadline| deadline <= now));
        let is_complete =
            self.succeeded >= completions(spec).unwrap_or(1) && owner.counts.active == 0;
        if failure.is_none() && !is_complete {
            return tools
                .agenda
                .timers
                .ring_by(id, deadline.unwrap_or(Time::NEVER));
        }
        tools.agenda.timers.cancel(id);
        if let Some(parent) = owner.parent {
            tools.agenda.timers.ring_by(parent, now);
        }
        let (reason, message) = failure.unwrap_or(("Completed", "Job completed"));
        cluster.announce(Subject::Owner(id), reason, |_| message.into());
        cluster.progress_mut(id).end = Some(JobEnd {
            time: now,
            failure: failure.map(|_| (reason.into(), Some(message.into()))),
        });
    }

    fn create(&mut self, cluster: &mut Cluster, id: OwnerId, count: u32, tools: &mut Tools) {
        let (failures, latest) = self.streak;
        let resumes = latest + rest_after(failures);
        if failures > 0 && resumes > cluster.now() {
            return tools.agenda.timers.ring_by(id, resumes);
        }
        for _ in 0..count {
            let Some(mut new) = tools.factory.draft(cluster, id, admit) else {
                return;
            };
            let index = self.indexes.as_mut().map(Indexes::lowest_free);
            if let Some(index) = index {
                let plain = cluster.spell(&new.name);
                let name = format!(
                    "{}-{index}-{}",
                    cluster.owner(id).name,
                    &plain[plain.len() - 5..]
                );
                new.name = PodName::Given(Arc::new(name.into()));
            }
            let Some(pod) = tools.factory.create(cluster, id, new) else {
                return;
            };
            self.with_index(cluster, pod, Indexes::take);
        }
        tools.factory.satisfy(cluster, id);
    }
}

/// `None` for a Job that runs until one pod succeeds.
fn completions(spec: &WorkloadSpec) -> Option<u32> {
    spec.completions.or(spec.parallelism.is_none().then_some(1))
}

fn expire_if_old(cluster: &mut Cluster, id: OwnerId, tools: &mut Tools) {
    let owner = cluster.owner(id);
    let pair = owner
        .progress
        .end
        .as_ref()
        .zip(spec_of(owner).ttl_seconds_after_finished);
    match pair.map(|(end, seconds)| end.time + Span::seconds(seconds.into())) {
        Some(expiry) if expiry <= cluster.now() => cluster.delete_owner(id),
        Some(expiry) => tools.agenda.idle.ring_by(id, expiry),
        None => {}
    }
}
