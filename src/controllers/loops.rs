//! Notices a workload whose pods are lost and replaced over and over with nothing else changing.

use std::collections::BTreeMap;

use crate::cluster::{Cluster, OwnerId, OwnerKind, PodChange, PodState, Removal};
use crate::model::{Kind, Text};
use crate::time::{Span, Time};

const PATIENCE: Span = Span::minutes(60);
const REPEATS_MIN: u32 = 3;

#[derive(Clone, Debug)]
enum Loss {
    Tainted,
    Succeeded,
    Failed(Option<Text>),
}

#[derive(Clone, Debug)]
struct Streak {
    since: Time,
    /// Losses of pods that were themselves created during the streak.
    repeats: u32,
    latest: Time,
    longest_gap: Span,
    loss: Loss,
}

#[derive(Clone, Debug, Default)]
pub struct Loops {
    streaks: BTreeMap<OwnerId, Streak>,
}

/// How the pod was lost, if that is a way in which its replacement may be lost too.
fn loss_of(cluster: &Cluster, change: &PodChange, owner: OwnerId) -> Option<Loss> {
    let pod = cluster.pod(change.pod);
    if !change.after.is_finished() {
        return (pod.removal? == Removal::Tainted).then_some(Loss::Tainted);
    }
    let OwnerKind::Workload(kind) = cluster.owner(owner).kind else {
        return None;
    };
    if change.after.has(PodState::SUCCEEDED) {
        return (kind != Kind::Job).then_some(Loss::Succeeded);
    }
    let failure = pod
        .detail
        .as_ref()
        .and_then(|detail| detail.failure.as_ref());
    (kind != Kind::Job).then(|| Loss::Failed(failure.map(|(_, message)| message.clone())))
}

impl Loops {
    #[inline]
    pub fn observe_pod(&mut self, cluster: &Cluster, change: &PodChange) {
        if change.step(PodState::is_active) < 0
            && let Some(owner) = change.owner
            && let Some(loss) = loss_of(cluster, change, owner)
        {
            self.count(cluster.now(), owner, cluster.pod(change.pod).created, loss);
        }
    }

    fn count(&mut self, now: Time, owner: OwnerId, created: Time, loss: Loss) {
        let streak = self.streaks.entry(owner).or_insert_with(|| Streak {
            since: now,
            repeats: 0,
            latest: now,
            longest_gap: Span::ZERO,
            loss: loss.clone(),
        });
        if created >= streak.since {
            streak.repeats = streak.repeats.saturating_add(1);
            streak.longest_gap = streak.longest_gap.max(now - streak.latest);
            (streak.latest, streak.loss) = (now, loss);
        }
    }

    pub fn forget(&mut self, owner: OwnerId) {
        self.streaks.remove(&owner);
    }

    pub fn forget_all(&mut self) {
        self.streaks.clear();
    }

    pub fn describe(&self, cluster: &Cluster) -> Option<String> {
        let (&owner, streak) = self.streaks.iter().find(|(_, streak)| {
            let goes_on = cluster.now() - streak.latest <= streak.longest_gap;
            goes_on && streak.repeats >= REPEATS_MIN && streak.latest - streak.since >= PATIENCE
        })?;
        let fate = match &streak.loss {
            Loss::Tainted => {
                "are evicted by a NoExecute taint that they tolerate for a while".into()
            }
            Loss::Succeeded => "reach the end of their podsim/runtime".into(),
            Loss::Failed(None) => "fail".into(),
            Loss::Failed(Some(message)) => format!("fail ({message})"),
        };
        let workload = cluster.owner(cluster.workload_of(owner));
        Some(format!(
            "the pods of {} {} {fate} and are replaced, again and again",
            workload.kind.name(),
            workload.path()
        ))
    }
}
