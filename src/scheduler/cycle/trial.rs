//! One node with some pods imagined away and others imagined on it.

use smallvec::SmallVec;

use super::Attempt;
use crate::cluster::{Amounts, Cluster, NodeId, PodId, ResourceId};
use crate::scheduler::snapshot::{Counted, TallyId};

#[derive(Debug)]
pub struct Trial {
    pub node: NodeId,
    pub position: usize,
    pub removed: SmallVec<[PodId; 16]>,
    /// Nominated pods, and removed pods that have been put back.
    pub added: SmallVec<[PodId; 16]>,
    /// What that does to the node's requests.
    requested: Amounts,
    /// And to the count of the node's domain, for each tally that it changes.
    shifts: SmallVec<[(TallyId, f64); 4]>,
}

impl Trial {
    /// The node as it is.
    #[inline]
    pub fn new(attempt: &Attempt, position: usize) -> Trial {
        Trial {
            node: attempt.snapshot.node_at(position),
            position,
            removed: SmallVec::new(),
            added: SmallVec::new(),
            requested: Amounts::default(),
            shifts: SmallVec::new(),
        }
    }

    pub fn remove(&mut self, attempt: &Attempt, pod: PodId) {
        self.removed.push(pod);
        self.shift(attempt, pod, -1);
    }

    pub fn add(&mut self, attempt: &Attempt, pod: PodId) {
        self.added.push(pod);
        self.shift(attempt, pod, 1);
    }

    pub fn undo_add(&mut self, attempt: &Attempt) {
        if let Some(pod) = self.added.pop() {
            self.shift(attempt, pod, -1);
        }
    }

    /// As upstream, a spread count moves even for pods that it never counted: terminating ones,
    /// and any under the selector `{}`.
    fn shift(&mut self, attempt: &Attempt, id: PodId, sign: i32) {
        let (snapshot, pod) = (attempt.snapshot, attempt.cluster.pod(id));
        self.requested
            .add_pod(&pod.requests, &attempt.cluster.resources, sign.into());
        let tallies = &attempt.plan.tallies[..attempt.plan.filter_tallies];
        for (_, &tally) in tallies
            .iter()
            .enumerate()
            .filter(|(index, tally)| !tallies[..*index].contains(tally))
        {
            let (key, _) = snapshot.tallies.get(tally);
            let uses = match key.counted {
                Counted::Holders(term) => snapshot
                    .terms
                    .held_by(pod.class)
                    .iter()
                    .filter(|held| **held == term)
                    .count(),
                Counted::Members(group)
                | Counted::ActiveMembers(group)
                | Counted::Overlooked(group) => attempt
                    .cluster
                    .class(pod.class)
                    .groups
                    .contains(&group)
                    .into(),
            };
            if uses > 0 && snapshot.shape.counted_domain(key, self.position).is_some() {
                let step = f64::from(sign) * uses as f64;
                match self.shifts.iter_mut().find(|(other, _)| *other == tally) {
                    Some((_, shift)) => *shift += step,
                    None => self.shifts.push((tally, step)),
                }
            }
        }
    }

    pub fn pods<'a>(&'a self, cluster: &'a Cluster) -> impl Iterator<Item = PodId> {
        let kept = cluster
            .node(self.node)
            .pods
            .iter()
            .filter(|pod| !self.removed.contains(pod));
        kept.chain(&self.added).copied()
    }

    #[inline]
    pub fn requested(&self, cluster: &Cluster, resource: ResourceId) -> i64 {
        cluster.node(self.node).requested.get(resource) + self.requested.get(resource)
    }

    fn shift_of(&self, tally: TallyId) -> f64 {
        self.shifts
            .iter()
            .find(|(other, _)| *other == tally)
            .map_or(0.0, |(_, shift)| *shift)
    }

    /// The count of the node's domain.
    pub fn count(&self, attempt: &Attempt, id: TallyId) -> f64 {
        let (tally, topology) = attempt.snapshot.tally(id);
        tally.count_at(topology, self.position) + self.shift_of(id)
    }

    /// The count of all domains together.
    pub fn total(&self, attempt: &Attempt, id: TallyId) -> f64 {
        attempt.snapshot.tally(id).0.total as f64 + self.shift_of(id)
    }
}
