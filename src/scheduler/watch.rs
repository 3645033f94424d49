//! Looking closely at some instants of a run. Watching changes no decision.

use std::collections::BTreeSet;

use super::Sandbox;
use super::cycle::Placer;
use crate::cluster::{Cluster, PodId};
use crate::outcome::Explanation;
use crate::time::Time;

/// At a watched instant no attempt is skipped, and each failure leaves its message on the pod.
#[derive(Clone, Debug, Default)]
pub struct Watch {
    pub always: bool,
    pub instants: BTreeSet<Time>,
    /// The `Pod::serial` of a pod to be explained.
    pub subject: Option<u64>,
    /// That pod's last watched attempt, unless it was the one in `preempting`.
    pub last: Option<Box<Seen>>,
    /// Its first watched attempt that found victims, for as long as those are all still there.
    pub preempting: Option<Box<Seen>>,
    victims: Vec<PodId>,
}

/// Everything as it stood just before an attempt.
#[derive(Clone, Debug)]
pub struct Seen {
    sandbox: Sandbox,
    pod: PodId,
    lot: u32,
}

impl Seen {
    pub fn explain(self) -> Explanation {
        self.sandbox.explain(self.pod, self.lot)
    }
}

impl Watch {
    #[inline]
    pub(super) fn covers(&self, now: Time) -> bool {
        self.always || (!self.instants.is_empty() && self.instants.contains(&now))
    }

    pub(super) fn look(&mut self, pod: PodId, lot: u32, cluster: &Cluster, placer: &Placer) {
        if self.subject == Some(cluster.pod(pod).serial) {
            if self
                .victims
                .iter()
                .any(|&victim| cluster.live_pod(victim).is_none())
            {
                (self.preempting, self.victims) = Default::default();
            }
            self.last = Some(Box::new(Seen {
                sandbox: Sandbox::of(cluster, placer),
                pod,
                lot,
            }));
        }
    }

    pub(super) fn note_preemption(&mut self, pod: PodId, victims: &[PodId]) {
        if self.preempting.is_none()
            && let Some(seen) = self.last.take_if(|seen| seen.pod == pod)
        {
            (self.preempting, self.victims) = (Some(seen), victims.to_vec());
        }
    }
}
