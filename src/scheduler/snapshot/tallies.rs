//! Counts of pods by domain, which spreading and affinity read and each placement updates.
//!
//! A tally is made when first needed, from its classes' lists of placed pods. Those with many
//! domains are dropped, the oldest first, once they take too much memory.

use std::collections::VecDeque;

use smallvec::SmallVec;

use super::{Layout, RuleId, Shape, Tally, TermId, Terms, TopologyId};
use crate::cluster::{
    Catalog, ClassId, Cluster, GroupId, IdVec, NodeId, PodChange, PodState, id_type,
};

/// A tally of up to this size is always kept.
const SMALL_BYTES: usize = 64;
const LARGE_BYTES_MAX: usize = 8 << 20;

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

impl TallyKey {
    /// Whether its counts outlast a change of the search order.
    #[inline(always)]
    fn is_lasting(&self, shape: &Shape) -> bool {
        let layout = &shape.topologies.get(self.topology).layout;
        self.eligible.is_none() && !matches!(layout, Layout::PerNode)
    }

    /// Changes whenever its counts would have to be made again.
    #[inline(always)]
    fn stamp(&self, shape: &Shape) -> (u64, u64) {
        if self.is_lasting(shape) {
            return (shape.topologies.get(self.topology).numbering, u64::MAX);
        }
        let layout = shape.order.version + shape.topologies.version;
        (
            layout,
            self.eligible.map_or(0, |rule| shape.masks.version(rule)),
        )
    }
}

#[derive(Clone, Debug, Default)]
pub struct Tallies {
    /// Each has its key beside it, as every count reads both.
    all: Catalog<TallyKey, TallyId, (TallyKey, Tally)>,
    by_group: IdVec<GroupId, SmallVec<[TallyId; 4]>>,
    by_term: IdVec<TermId, Option<TallyId>>,
    /// Each with its size when it was first made, the oldest first.
    large: VecDeque<(TallyId, usize)>,
    large_bytes: usize,
    /// Counts the plans prepared. No tally of the present one is dropped.
    pub round: u64,
}

impl Tallies {
    pub fn intern(&mut self, key: TallyKey) -> TallyId {
        if let Some(id) = self.all.find(&key) {
            return id;
        }
        let id = self.all.add(key, (key, Tally::default()));
        match key.counted {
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
        let (key, tally) = &self.all[id];
        (key, tally)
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
                count_in(&mut self.all[id], change, node, shape);
            }
        }
        for &term in terms.held_by(change.class) {
            if let Some(&Some(id)) = self.by_term.get(term) {
                count_in(&mut self.all[id], change, node, shape);
            }
        }
    }

    /// Stops a tally from being dropped in this round.
    #[inline]
    pub fn keep(&mut self, id: TallyId) {
        self.all[id].1.used = self.round;
    }

    /// The tally's topology and rule must be fresh.
    #[inline]
    pub fn refresh(&mut self, id: TallyId, cluster: &Cluster, shape: &Shape, terms: &Terms) {
        let (&key, tally) = self.get(id);
        if tally.made_for != Some(key.stamp(shape)) {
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
        let tally = &mut self.all[id].1;
        let was_small = tally.bytes() <= SMALL_BYTES;
        tally.clear(topology);
        tally.made_for = Some(key.stamp(shape));
        if let Some(rule) = key.eligible {
            let eligible: SmallVec<[_; 10]> = shape.masks.bits(rule).sections().collect();
            tally.eligible_count = topology.count_domains(&eligible, &mut tally.eligible_domains);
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
            tally.add_each(topology, counted);
        }
        let bytes = tally.bytes();
        if was_small && bytes > SMALL_BYTES {
            self.note_large(id, bytes);
        }
    }

    fn note_large(&mut self, id: TallyId, bytes: usize) {
        self.large.push_back((id, bytes));
        self.large_bytes += bytes;
        for _ in 0..self.large.len() {
            let is_over = self.large_bytes > LARGE_BYTES_MAX;
            let Some((oldest, bytes)) = self.large.pop_front_if(|_| is_over) else {
                return;
            };
            if self.all[oldest].1.used == self.round {
                self.large.push_back((oldest, bytes));
            } else {
                self.all[oldest].1 = Tally::default();
                self.large_bytes -= bytes;
            }
        }
    }

    /// For when groups have changed their members.
    pub fn forget_counts(&mut self) {
        for (_, tally) in self.all.values_mut() {
            tally.made_for = None;
        }
    }
}

#[inline(always)]
fn count_in((key, tally): &mut (TallyKey, Tally), change: &PodChange, node: NodeId, shape: &Shape) {
    let topology = shape.topologies.get(key.topology);
    let is_lasting = key.is_lasting(shape);
    if tally.made_for != Some(key.stamp(shape)) || (is_lasting && topology.is_unread(node)) {
        tally.made_for = None;
        return;
    }
    let domain = if is_lasting {
        topology.domain_of_node(node)
    } else {
        let position = shape.order.position(node);
        position.and_then(|position| shape.counted_domain(key, position))
    };
    let step = match key.counted {
        Counted::ActiveMembers(_) => change.step(|state| state.is_placed() && state.is_active()),
        _ => change.step(PodState::is_placed),
    };
    if let Some(domain) = domain {
        tally.add(topology, domain, step);
    }
}
