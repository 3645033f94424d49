//! One node with some pods imagined away and others imagined on it.

use smallvec::SmallVec;

use super::Attempt;
use crate::cluster::{ClassId, Cluster, NodeId, PodId, Requests};
use crate::scheduler::snapshot::{Counted, TallyId};

/// As much of a pod as a trial needs, so that it can be kept at hand.
#[derive(Clone, Copy, Debug)]
pub struct Guest {
    pub id: PodId,
    pub class: ClassId,
    pub requests: Requests,
}

impl Guest {
    #[inline]
    pub fn of(cluster: &Cluster, id: PodId) -> Guest {
        let pod = cluster.pod(id);
        Guest {
            id,
            class: pod.class,
            requests: *cluster.requests(pod),
        }
    }
}

#[derive(Debug)]
pub struct Trial {
    pub node: NodeId,
    pub position: usize,
    pub removed: Vec<PodId>,
    /// Nominated pods, and removed pods that have been put back.
    pub added: Vec<PodId>,
    /// For each of the pod's needs, what the node would have left over. Negative if it is short.
    pub slack: SmallVec<[i64; 4]>,
    /// What has been added to the count of the node's domain, for each tally that has changed.
    shifts: Vec<(TallyId, f64)>,
    /// How many of the plan's first checks it is known to pass, whatever pods it has.
    pub settled_checks: usize,
}

impl Trial {
    /// The node as it is.
    #[inline]
    pub fn new(attempt: &Attempt, position: usize) -> Trial {
        debug_assert!(!attempt.snapshot.is_ahead());
        let mut trial = Trial {
            node: attempt.snapshot.node_at(position),
            position,
            removed: Vec::new(),
            added: Vec::new(),
            slack: SmallVec::new(),
            shifts: Vec::new(),
            settled_checks: 0,
        };
        trial.move_to(attempt, position);
        trial
    }

    /// Starts afresh on another node, keeping its buffers.
    #[inline]
    pub fn move_to(&mut self, attempt: &Attempt, position: usize) {
        (self.node, self.position, self.settled_checks) =
            (attempt.snapshot.node_at(position), position, 0);
        self.removed.clear();
        self.added.clear();
        self.shifts.clear();
        self.slack.clear();
        for &(resource, amount) in &attempt.demand.needs {
            self.slack
                .push((attempt.snapshot.columns.of(resource).free_at(position) - amount) as i64);
        }
    }

    #[inline]
    pub fn remove(&mut self, attempt: &Attempt, guest: &Guest) {
        self.removed.push(guest.id);
        self.shift(attempt, guest, -1);
    }

    #[inline]
    pub fn add(&mut self, attempt: &Attempt, guest: &Guest) {
        self.added.push(guest.id);
        self.shift(attempt, guest, 1);
    }

    /// For the guest that was added last.
    #[inline]
    pub fn undo_add(&mut self, attempt: &Attempt, guest: &Guest) {
        self.added.pop();
        self.shift(attempt, guest, -1);
    }

    #[inline(always)]
    fn shift(&mut self, attempt: &Attempt, guest: &Guest, sign: i64) {
        for (slack, &(resource, _)) in self.slack.iter_mut().zip(&attempt.demand.needs) {
            *slack -= sign
                * attempt
                    .cluster
                    .resources
                    .requested(&guest.requests, resource);
        }
        if attempt.plan.filter_tallies > 0 {
            self.shift_counts(attempt, guest.class, sign);
        }
    }

    /// As upstream, a spread count moves even for pods that it never counted: terminating ones,
    /// and any under the selector `{}`.
    fn shift_counts(&mut self, attempt: &Attempt, class: ClassId, sign: i64) {
        let (snapshot, tallies) = (
            attempt.snapshot,
            &attempt.plan.tallies[..attempt.plan.filter_tallies],
        );
        for &tally in tallies {
            let (key, _) = snapshot.tallies.get(tally);
            let uses = match key.counted {
                Counted::Holders(term) => snapshot
                    .terms
                    .held_by(class)
                    .iter()
                    .filter(|held| **held == term)
                    .count(),
                Counted::Members(group)
                | Counted::ActiveMembers(group)
                | Counted::Overlooked(group) => {
                    attempt.cluster.class(class).groups.contains(&group).into()
                }
            };
            if uses > 0 && snapshot.shape.counted_domain(key, self.position).is_some() {
                let step = sign as f64 * uses as f64;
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
