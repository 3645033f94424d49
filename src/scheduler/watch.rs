//! Looking closely at some instants of a run. Watching changes no decision.

use std::collections::BTreeSet;

use super::Sandbox;
use super::cycle::Placer;
use crate::cluster::{Cluster, PodId};
use crate::time::Time;

/// At a watched instant no attempt is skipped, and each failure leaves its message on the pod.
#[derive(Clone, Debug, Default)]
pub struct Watch {
    pub always: bool,
    pub instants: BTreeSet<Time>,
    /// The `Pod::serial` of a pod to be explained.
    pub subject: Option<u64>,
    /// Everything as it stood just before that pod's last watched attempt, with the pod's lot.
    pub seen: Option<Box<(Sandbox, PodId, u32)>>,
}

impl Watch {
    #[inline]
    pub(super) fn covers(&self, now: Time) -> bool {
        self.always || (!self.instants.is_empty() && self.instants.contains(&now))
    }

    pub(super) fn look(&mut self, pod: PodId, lot: u32, cluster: &Cluster, placer: &Placer) {
        if self.subject == Some(cluster.pod(pod).serial) {
            self.seen = Some(Box::new((Sandbox::of(cluster, placer), pod, lot)));
        }
    }
}
