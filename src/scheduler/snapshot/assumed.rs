//! Bindings that the snapshot already counts, and that the cluster is yet to be told of.
//!
//! The nodes that pods get are scattered in memory. Binding a batch at a time lets the processor
//! fetch them side by side, while the next pods are decided from the snapshot alone.

use super::{Happening, Snapshot};
use crate::cluster::{Cluster, PodChange, PodId, PodState};

const ASSUMED_MAX: usize = 32;

impl Snapshot {
    /// Whether the cluster lags behind it. Its nodes and placed pods must then not be read.
    #[inline]
    pub fn is_ahead(&self) -> bool {
        !self.assumed.is_empty()
    }

    /// The position of the node of the last pod that it is ahead by.
    #[inline]
    pub fn last_assumed(&self) -> Option<usize> {
        self.shape.order.last_position(self.assumed.last()?.1)
    }

    /// Counts a waiting pod as bound. The log must have been read, and no pod may be nominated.
    #[inline]
    pub fn assume(&mut self, id: PodId, position: usize, cluster: &mut Cluster) {
        if self.assumed.len() == ASSUMED_MAX {
            self.bind_assumed(cluster);
        }
        let (pod, node) = (cluster.pod(id), self.node_at(position));
        cluster.prefetch_node(node);
        let change = PodChange {
            pod: id,
            class: pod.class,
            owner: pod.owner,
            node: Some(node),
            before: pod.state,
            after: pod.state | PodState::BOUND,
        };
        self.clock += 1;
        self.count_placement(&change, node, cluster);
        let requests = cluster.requests(pod);
        self.columns
            .add_pod(position, requests, &cluster.resources, self.clock);
        self.note(|| Happening::PodPlaced(change.class));
        self.assumed.push((id, node));
    }

    /// Lets the cluster catch up.
    #[inline]
    pub fn commit(&mut self, cluster: &mut Cluster) {
        if self.is_ahead() {
            self.bind_assumed(cluster);
        }
    }

    fn bind_assumed(&mut self, cluster: &mut Cluster) {
        self.read += self.assumed.len();
        cluster.bind_pods(&self.assumed);
        assert_eq!(
            self.read,
            cluster.changes().len(),
            "the cluster changed while pods were assumed"
        );
        self.assumed.clear();
    }
}
