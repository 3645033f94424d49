//! Creates and deletes pods on behalf of their owners, and backs off when that keeps failing.

use crate::api;
use crate::cluster::{
    ClassId, Cluster, IdVec, NewPod, NodeId, OwnerId, PodChange, PodId, PodName, PodState, Removal,
    Subject,
};
use crate::controllers::activity_of;
use crate::controllers::timers::{Timers, back_off};
use crate::model::Kind;
use crate::model::scenario::PODS_MAX;
use crate::time::{Activity, Span, Time, earliest};

const RETRY_FIRST: Span = Span::millis(5);
const RETRY_LONGEST: Span = Span::seconds(1000);
/// An owner that gets only some of its refused pods in has by then failed about this many more
/// syncs than it had retries, as each change to it or its status brings one. Set from recordings.
const FURTHER_SYNCS: u32 = 6;
/// A real controller replaces pods that die at once as fast as its 20 requests a second allow.
/// Slowing down from there keeps such a loop from burying the run in dead pods.
const PAUSE_FIRST: Span = Span::millis(50);
const PAUSE_LONGEST: Span = Span::seconds(10);
/// A minute without such a death starts the count afresh.
const PAUSE_MEMORY: Span = Span::minutes(1);

#[derive(Clone, Copy, Debug)]
struct Admitted {
    revision: u64,
    rules_version: u32,
    class: ClassId,
    node: Option<NodeId>,
}

#[derive(Clone, Copy, Debug, Default)]
struct Record {
    admitted: Option<Admitted>,
    refusals: u32,
    /// Whether a pod has got in since the last refusal.
    has_partly_succeeded: bool,
    /// Instants in a row at which a pod died as soon as it was created, and the last of them.
    early_deaths: Option<(u32, Time)>,
}

#[derive(Clone, Debug, Default)]
pub struct PodFactory {
    records: IdVec<OwnerId, Record>,
    /// Counts the changes to what admission reads.
    rules_version: u32,
    pauses: Timers<OwnerId>,
    retries: Timers<OwnerId>,
    last_retry: Time,
    /// The retries up to this time may succeed, as something has changed since they were set.
    hope: Option<Time>,
}

/// Makes the class of an owner's pods.
pub type Admit = fn(&mut Cluster, OwnerId) -> Result<ClassId, String>;

impl PodFactory {
    pub fn observe_object(&mut self, kind: Kind) {
        if matches!(
            kind,
            Kind::LimitRange | Kind::PriorityClass | Kind::RuntimeClass
        ) {
            self.rules_version += 1;
        }
        self.observe_room();
    }

    /// Something has happened that may let a refused pod in.
    #[inline]
    pub fn observe_room(&mut self) {
        if !self.retries.is_empty() {
            self.hope = Some(self.last_retry);
        }
    }

    #[inline]
    pub fn observe_pod(&mut self, cluster: &Cluster, owner: OwnerId, change: &PodChange) {
        if change.step(PodState::is_active) >= 0 {
            return;
        }
        let (pod, now) = (cluster.pod(change.pod), cluster.now());
        // A Job's pods are meant to end, and it has a back-off of its own.
        let has_ended = change.after.is_finished() && !cluster.owner(owner).is(Kind::Job);
        if pod.created != now || !(has_ended || pod.removal == Some(Removal::Tainted)) {
            return;
        }
        let deaths = &mut self.records.entry(owner).early_deaths;
        let count = match *deaths {
            Some((count, last)) if last == now => count,
            Some((count, last)) if now - last <= PAUSE_MEMORY => count.saturating_add(1),
            _ => 1,
        };
        *deaths = Some((count, now));
        self.pauses
            .ring_by(owner, now + back_off(PAUSE_FIRST, count, PAUSE_LONGEST));
    }

    pub fn is_paused(&self, owner: OwnerId) -> bool {
        self.pauses.due(owner).is_some()
    }

    /// A pod from the owner's template, or `None` if admission refuses those.
    #[inline(always)]
    pub fn draft(&mut self, cluster: &mut Cluster, owner: OwnerId, admit: Admit) -> Option<NewPod> {
        let revision = cluster.owner(owner).template_revision?;
        let name = cluster.generate_name(owner);
        let known = self.records.entry(owner).admitted;
        let is_fresh =
            |one: &Admitted| (one.revision, one.rules_version) == (revision, self.rules_version);
        let admitted = match known.filter(is_fresh) {
            Some(admitted) => admitted,
            None => self.admit(cluster, owner, admit, &name)?,
        };
        Some(NewPod {
            node: admitted.node,
            ..NewPod::new(name, admitted.class, cluster.now())
        })
    }

    #[cold]
    fn admit(
        &mut self,
        cluster: &mut Cluster,
        owner: OwnerId,
        admit: Admit,
        name: &PodName,
    ) -> Option<Admitted> {
        let class = admit(cluster, owner)
            .map_err(|why| self.refuse(cluster, owner, api::forbidden(&cluster.spell(name), &why)))
            .ok()?;
        let template = cluster.owner(owner).template()?;
        let (revision, node_name) = (template.revision, template.spec.node_name.clone());
        self.records[owner].admitted = Some(Admitted {
            revision,
            rules_version: self.rules_version,
            class,
            node: node_name.map(|name| cluster.intern_node(&name)),
        });
        self.records[owner].admitted
    }

    /// `None` if the pod could not be created now. The owner is then looked at again later.
    #[inline(always)]
    pub fn create(&mut self, cluster: &mut Cluster, owner: OwnerId, new: NewPod) -> Option<PodId> {
        if self.is_paused(owner) {
            return None;
        }
        let outcome = if u64::from(cluster.pod_counts().total) < PODS_MAX {
            api::create_pod(cluster, new)
        } else {
            let limit = format!("podsim holds at most {PODS_MAX} pods at one time");
            cluster.not_modelled(format!("Some pods were not created: {limit}"));
            Err(limit)
        };
        let pod = outcome
            .map_err(|why| self.refuse(cluster, owner, why))
            .ok()?;
        let record = self.records.entry(owner);
        record.has_partly_succeeded = record.refusals > 0;
        cluster.announce(Subject::Owner(owner), "SuccessfulCreate", |cluster| {
            format!("Created pod: {}", cluster.pod_name(pod))
        });
        Some(pod)
    }

    #[cold]
    pub fn refuse(&mut self, cluster: &mut Cluster, owner: OwnerId, why: String) {
        let record = self.records.entry(owner);
        let refusals = &mut record.refusals;
        if std::mem::take(&mut record.has_partly_succeeded) && *refusals > 0 {
            *refusals = refusals.saturating_add(FURTHER_SYNCS);
        }
        *refusals = refusals.saturating_add(1);
        if *refusals == 1 {
            cluster.announce(Subject::Owner(owner), "FailedCreate", |_| {
                format!("Error creating: {why}")
            });
        }
        let retry = cluster.now() + back_off(RETRY_FIRST, *refusals, RETRY_LONGEST);
        self.retries.ring_by(owner, retry);
        self.last_retry = self
            .last_retry
            .max(self.retries.due(owner).unwrap_or(retry));
        cluster.progress_mut(owner).refusal = Some(why.into());
    }

    /// The owner lacks no pod that was refused. Getting only some in does not end its back-off.
    #[inline]
    pub fn satisfy(&mut self, cluster: &mut Cluster, owner: OwnerId) {
        if std::mem::take(&mut self.records.entry(owner).refusals) > 0 {
            self.retries.cancel(owner);
            cluster.progress_mut(owner).refusal = None;
        }
    }

    pub fn forget(&mut self, owner: OwnerId) {
        self.retries.cancel(owner);
        self.pauses.cancel(owner);
    }

    #[inline]
    pub fn pop_retry(&mut self, now: Time) -> Option<OwnerId> {
        self.hope.take_if(|until| *until <= now);
        self.retries
            .pop_due(now)
            .or_else(|| self.pauses.pop_due(now))
    }

    #[inline]
    pub fn next_wake(&self) -> Option<Time> {
        earliest(self.retries.next_wake(), self.pauses.next_wake())
    }

    #[inline]
    pub fn activity(&self) -> Activity {
        let has_hope = self.hope.is_some() && !self.retries.is_empty();
        activity_of(has_hope, !self.pauses.is_empty())
    }
}

/// Deletes a pod that its owner no longer wants.
pub fn retire(cluster: &mut Cluster, owner: OwnerId, pod: PodId) {
    cluster.announce(Subject::Owner(owner), "SuccessfulDelete", |cluster| {
        format!("Deleted pod: {}", cluster.pod_name(pod))
    });
    cluster.delete_pod(pod, Removal::Retired, None);
}
