//! Counts of pods by domain, which spreading and affinity read and each placement updates.
//!
//! A tally is made when first needed, from its classes' lists of placed pods. One with a count for
//! each node is large, so those that are quick to make again share a few buffers.

use std::collections::VecDeque;

use smallvec::SmallVec;

use super::{RuleId, Shape, Tally, TermId, Terms, TopologyId};
use crate::cluster::{
    ClassId, Cluster, GroupId, Id, IdVec, NodeId, OrderedMap, PodChange, PodState, id_type,
};
use crate::scheduler::lanes::WIDTH;

/// A tally of up to this many blocks is always kept.
const SMALL_BLOCKS: usize = 2;
const SHARED_BUFFERS: usize = 8;
/// A large tally of at least this many pods is kept too, while memory allows.
const PODS_WORTH_KEEPING: i64 = 256;
const KEPT_BYTES_MAX: usize = 32 << 20;

/// Matches no state of the nodes.
const STALE: (u64, u64) = (u64::MAX, u64::MAX);

id_type!(TallyId);

/// Which pods a tally counts.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Counted {
    /// Those of a group.
    Members(GroupId),
    /// Those of a group that are not terminating.
    ActiveMembers(GroupId),
    /// Those that hold a term.
    Holders(TermId),
    /// None at first, though preemption adjusts it for this group: the fate of the selector `{}`.
    Overlooked(GroupId),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct TallyKey {
    pub counted: Counted,
    pub topology: TopologyId,
    /// Only pods on nodes that pass this count.
    pub eligible: Option<RuleId>,
}

#[derive(Clone, Debug, Default)]
pub struct Tallies {
    all: OrderedMap<TallyKey, Tally>,
    by_group: IdVec<GroupId, SmallVec<[TallyId; 4]>>,
    by_term: IdVec<TermId, Option<TallyId>>,
    /// The tallies that hold a shared buffer, oldest first.
    sharing: VecDeque<TallyId>,
    kept_bytes: usize,
    /// Counts the plans prepared. A tally of the present one keeps its buffer.
    pub round: u64,
}

impl Tallies {
    pub fn intern(&mut self, key: TallyKey) -> TallyId {
        let known = self.all.len();
        let entry = self.all.entry(key);
        let id = TallyId::from_index(entry.index());
        entry.or_default();
        match key.counted {
            _ if id.index() < known => {}
            Counted::Members(group) | Counted::ActiveMembers(group) => {
                self.by_group.entry(group).push(id)
            }
            Counted::Holders(term) => *self.by_term.entry(term) = Some(id),
            Counted::Overlooked(_) => {}
        }
        id
    }

    #[inline(always)]
    pub fn get(&self, id: TallyId) -> (&TallyKey, &Tally) {
        self.all
            .get_index(id.index())
            .expect("tallies are never removed")
    }

    /// Follows a pod that takes or leaves a place, or starts to terminate.
    #[inline]
    pub fn count(
        &mut self,
        change: &PodChange,
        node: NodeId,
        cluster: &Cluster,
        shape: &Shape,
        terms: &Terms,
    ) {
        for &group in &cluster.class(change.class).groups {
            for &id in self.by_group.get(group).map_or(&[][..], |ids| ids) {
                count_in(&mut self.all, id, change, node, shape);
            }
        }
        for &term in terms.held_by(change.class) {
            if let Some(&Some(id)) = self.by_term.get(term) {
                count_in(&mut self.all, id, change, node, shape);
            }
        }
    }

    /// Stops a tally's buffer from being taken in this round.
    #[inline]
    pub fn keep(&mut self, id: TallyId) {
        self.all[id.index()].used = self.round;
    }

    /// The tally's topology and rule must be fresh.
    #[inline]
    pub fn refresh(&mut self, id: TallyId, cluster: &Cluster, shape: &Shape, terms: &Terms) {
        let (&key, tally) = self.get(id);
        if tally.made_for != Some(shape.stamp(key.eligible)) {
            self.make(id, key, cluster, shape, terms);
        }
    }

    fn make(
        &mut self,
        id: TallyId,
        key: TallyKey,
        cluster: &Cluster,
        shape: &Shape,
        terms: &Terms,
    ) {
        let topology = shape.topologies.get(key.topology);
        if self.all[id.index()].made_for.is_none() && topology.domains > SMALL_BLOCKS * WIDTH {
            self.all[id.index()] = Tally {
                used: self.round,
                ..self.take_buffer()
            };
            self.sharing.push_back(id);
        }
        let tally = &mut self.all[id.index()];
        tally.clear(topology.domains);
        tally.made_for = Some(shape.stamp(key.eligible));
        if let Some(rule) = key.eligible {
            let eligible = shape.masks.bits(rule).0.iter().copied().enumerate();
            tally.eligible_count = topology.count_domains(eligible, &mut tally.eligible_domains);
        }
        let (classes, counts_terminating): (&[ClassId], _) = match key.counted {
            Counted::Members(group) => (cluster.group_classes(group), true),
            Counted::ActiveMembers(group) => (cluster.group_classes(group), false),
            Counted::Holders(term) => (terms.holders(term), true),
            Counted::Overlooked(_) => (&[], false),
        };
        let eligible = key.eligible.map(|rule| shape.masks.bits(rule));
        for &class in classes {
            let placed = cluster
                .class(class)
                .placed
                .iter()
                .filter(|placed| counts_terminating || !placed.is_terminating);
            let positions = placed.filter_map(|placed| shape.order.position(placed.node));
            let counted = positions
                .filter(|&position| eligible.is_none_or(|eligible| eligible.get(position)));
            tally.add_each(counted.filter_map(|position| topology.domain(position)));
        }
    }

    /// An old tally whose buffers are free to use, or else an empty one.
    fn take_buffer(&mut self) -> Tally {
        while self.sharing.len() >= SHARED_BUFFERS {
            let is_idle = |id: &TallyId| self.all[id.index()].used < self.round;
            let Some(id) = self
                .sharing
                .iter()
                .position(is_idle)
                .and_then(|index| self.sharing.remove(index))
            else {
                break;
            };
            let oldest = &mut self.all[id.index()];
            let bytes = size_of_val(&oldest.counts.0[..]);
            if oldest.total < PODS_WORTH_KEEPING || self.kept_bytes + bytes > KEPT_BYTES_MAX {
                return std::mem::take(oldest);
            }
            self.kept_bytes += bytes;
        }
        Tally::default()
    }

    /// For when groups have changed their members.
    pub fn forget_counts(&mut self) {
        for tally in self.all.values_mut() {
            tally.made_for = tally.made_for.map(|_| STALE);
        }
    }
}

#[inline(always)]
fn count_in(
    all: &mut OrderedMap<TallyKey, Tally>,
    id: TallyId,
    change: &PodChange,
    node: NodeId,
    shape: &Shape,
) {
    let (key, tally) = all
        .get_index_mut(id.index())
        .expect("tallies are never removed");
    if tally.made_for != Some(shape.stamp(key.eligible)) {
        tally.made_for = tally.made_for.map(|_| STALE);
        return;
    }
    let step = match key.counted {
        Counted::ActiveMembers(_) => change.step(|state| state.is_placed() && state.is_active()),
        _ => change.step(PodState::is_placed),
    };
    tally.add(key, shape, node, step);
}
