//! `fail`: nodes fall silent, and may come back. The control plane finds out by itself.

use crate::cluster::{Cluster, NodeId};
use crate::time::{Alarms, Span, Time};

#[derive(Clone, Debug, Default)]
pub struct Outages {
    recoveries: Alarms<NodeId>,
}

impl Outages {
    /// A node that is down already comes back when the later of its outages ends.
    pub fn begin(&mut self, cluster: &mut Cluster, node: NodeId, lasting: Option<Span>) {
        let mut recovery = lasting.map(|lasting| cluster.now() + lasting);
        if cluster.node(node).is_silent {
            let both = recovery.zip(self.recoveries.time_of(node));
            recovery = both.map(|(new, old)| new.max(old));
        }
        self.recoveries.set(node, recovery);
        cluster.set_silent(node, true);
    }

    pub fn next_wake(&self) -> Option<Time> {
        self.recoveries.next_time()
    }

    #[inline]
    pub fn act(&mut self, cluster: &mut Cluster) {
        while let Some(node) = self.recoveries.pop_due(cluster.now()) {
            if cluster.node(node).is_present {
                cluster.set_silent(node, false);
            }
        }
    }
}
