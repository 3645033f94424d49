//! Pods that are too large for any room there is, kept in lines that wake and fail as one.
//!
//! kube-scheduler tries every such pod again whenever any pod leaves. Nearly all fail again, with
//! no effect but a new timestamp. Only a node that has since been freed can take one, so a line
//! looks up which of its pods fit such a node, hands those over for real attempts in queue order,
//! and moves the timestamp of all the rest at once.
//!
//! A crowded class's line also takes pods that have room somewhere, but that spreading, affinity or
//! ports keep out. Any change may open a node for those, so such a line looks at all open nodes.

use std::ops::Range;

use super::room::Room;
use super::size_index::{Size, SizeIndex};
use super::turns::{Standing, Ticket};
use crate::cluster::{ClassId, IdVec, NodeId, OtherRequests, PodId, Requests, prefetch};
use crate::scheduler::lanes::Bits;
use crate::scheduler::plugins::PluginSet;
use crate::scheduler::snapshot::Freed;

/// Making slots in the middle of a line costs about one attempt for this many of its pods.
const PODS_AN_ATTEMPT: usize = 256;

/// What the pods of a line have in common, besides their standing.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct LineKey {
    pub class: ClassId,
    pub other: OtherRequests,
    /// Each has a node kept for it, and may not preempt again until its victims are gone.
    pub awaits_victims: bool,
}

#[derive(Clone, Debug)]
pub struct Line {
    pub standing: Standing,
    pub rejecting: PluginSet,
    /// The snapshot's node version for which `rejecting` was found.
    pub node_version: u64,
    /// Where its pods may fit by now. No other node takes any.
    pub freed: Vec<Freed>,
    freed_distinct: usize,
    /// Whether it has taken a pod that had room somewhere.
    pub has_blocked_pods: bool,
    /// For each node, the sum of `joins` and its last change when it was found to fit no pod.
    spent: IdVec<NodeId, u64>,
    joins: u64,
    /// Whether it has a turn in the queue.
    pub is_awake: bool,
    /// Only the turn that carries this number counts.
    pub version: u32,
    /// While it is awake, the first slot whose turn is still to come.
    pub resume: usize,
    /// By sequence number. A slot stays when its pod leaves.
    tickets: Vec<Ticket>,
    index: SizeIndex,
    len: usize,
    /// How often a pod has had no slot since the line was last laid out.
    refusals: usize,
    /// Pods that get a slot at the next `tidy`.
    latecomers: Vec<(Ticket, Size)>,
}

impl Line {
    pub fn new(standing: Standing, rejecting: PluginSet, node_version: u64) -> Line {
        Line {
            standing,
            rejecting,
            node_version,
            freed: Vec::new(),
            freed_distinct: 0,
            has_blocked_pods: false,
            spent: IdVec::default(),
            joins: 0,
            is_awake: false,
            version: 0,
            resume: 0,
            tickets: Vec::new(),
            index: SizeIndex::default(),
            len: 0,
            refusals: 0,
            latecomers: Vec::new(),
        }
    }

    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    /// False if the ticket belongs in the middle of the line, where there is no slot for it, until
    /// trying such pods one by one has cost as much as making slots does. `tidy` must follow.
    pub fn join(&mut self, ticket: Ticket, requests: &Requests) -> bool {
        let size = Size {
            cpu_millis: requests.cpu_millis,
            memory_bytes: requests.memory_bytes,
        };
        let slot = self.slot_from(ticket.sequence);
        if slot == self.tickets.len() {
            self.tickets.push(ticket);
        }
        if self.tickets[slot] == ticket {
            self.index.insert(slot, size);
        } else if self.refusals >= self.len / PODS_AN_ATTEMPT {
            self.latecomers.push((ticket, size));
        } else {
            self.refusals += 1;
            return false;
        }
        self.len += 1;
        self.joins += 1;
        true
    }

    /// The first slot whose sequence number is at least this.
    pub fn slot_from(&self, sequence: u64) -> usize {
        match (self.tickets.first(), self.tickets.last()) {
            (Some(first), _) if sequence <= first.sequence => 0,
            (_, Some(last)) if sequence > last.sequence => self.tickets.len(),
            _ => self
                .tickets
                .partition_point(|ticket| ticket.sequence < sequence),
        }
    }

    pub fn slot_of(&self, sequence: u64) -> Option<usize> {
        let slot = self.slot_from(sequence);
        (self.tickets.get(slot)?.sequence == sequence && self.index.get(slot).is_some())
            .then_some(slot)
    }

    pub fn ticket(&self, slot: usize) -> Ticket {
        self.tickets[slot]
    }

    pub fn take(&mut self, slot: usize) -> Ticket {
        self.index.remove(slot);
        self.len -= 1;
        self.tickets[slot]
    }

    pub fn take_all(&mut self) -> Vec<Ticket> {
        let tickets = self.tickets().collect();
        *self = Line::new(self.standing, self.rejecting, self.node_version);
        tickets
    }

    pub fn tickets(&self) -> impl Iterator<Item = Ticket> {
        self.present().map(|(ticket, _)| ticket)
    }

    /// Repeats are dropped now and then, or a line that sleeps long would gather them without end.
    pub fn note_freed(&mut self, freed: &[Freed], nodes: usize) {
        self.freed.extend(freed);
        if self.freed.len() > 2 * nodes.max(self.freed_distinct) {
            self.freed.sort_unstable();
            self.freed.dedup();
            self.freed_distinct = self.freed.len();
        }
    }

    fn present(&self) -> impl Iterator<Item = (Ticket, Size)> {
        self.tickets
            .iter()
            .enumerate()
            .filter_map(|(slot, ticket)| Some((*ticket, self.index.get(slot)?)))
    }

    /// Makes slots for the latecomers, and gives up empty ones once they are most of the line.
    #[inline]
    pub fn tidy(&mut self) {
        if !self.latecomers.is_empty() || self.tickets.len() > 2 * self.len + 64 {
            self.lay_out();
        }
    }

    fn lay_out(&mut self) {
        let mut pods: Vec<_> = self.present().collect();
        pods.append(&mut self.latecomers);
        pods.sort_by_key(|(ticket, _)| ticket.sequence);
        let (tickets, sizes) = pods.into_iter().unzip();
        (self.tickets, self.index, self.refusals) = (tickets, SizeIndex::new(sizes), 0);
    }

    /// Any pod that is still in it.
    pub fn sample(&self) -> Option<PodId> {
        Some(self.tickets[self.index.first_fitting(Size::ANY, 0, usize::MAX)?].pod)
    }

    /// As `next_hopeful`, for a line that has blocked pods. `open` has the nodes that pass every check
    /// but the one for room.
    pub fn next_unblocked(&mut self, from: usize, room: &Room, open: &Bits) -> Option<usize> {
        let (snapshot, mut first) = (room.snapshot, usize::MAX);
        let mut consider = |position: usize| {
            let node = snapshot.node_at(position);
            let stamp = snapshot.node_changed_at[node] + self.joins;
            if first == from
                || *self.spent.entry(node) == stamp
                || !(open.get(position) || room.has_victims_on(node))
            {
                return;
            }
            match room
                .on(node)
                .and_then(|size| Some((size, self.index.first_fitting(size, 0, usize::MAX)?)))
            {
                Some((_, slot)) if slot >= from => first = first.min(slot),
                Some((size, _)) => {
                    first = self.index.first_fitting(size, from, first).unwrap_or(first)
                }
                None => self.spent[node] = stamp,
            }
        };
        if room.may_take_victims() {
            (0..snapshot.node_count()).for_each(consider);
        } else {
            open.ones().for_each(&mut consider);
        }
        (first != usize::MAX).then_some(first)
    }

    /// The first slot from `from` on whose pod's attempt might do anything. Nodes that offer none
    /// are dropped from `freed`: within one pass, room only shrinks.
    pub fn next_hopeful(
        &mut self,
        from: usize,
        room: &Room,
        sequence_of: impl Fn(PodId) -> Option<u64>,
    ) -> Option<usize> {
        let mut first = usize::MAX;
        let mut freed = std::mem::take(&mut self.freed);
        freed.retain(|&Freed { node, nominee }| {
            if first == from {
                return true;
            }
            // For its own nominees a node has other room than for the rest, and other victims.
            let nominees = room
                .snapshot
                .nominations
                .on(node)
                .iter()
                .copied()
                .chain(nominee);
            let own = nominees
                .filter_map(|pod| self.slot_of(sequence_of(pod)?))
                .filter(|&slot| slot >= from)
                .min();
            let size = room.on(node);
            let fetch =
                |slots: Range<usize>| self.tickets[slots].iter().step_by(2).for_each(prefetch);
            let fitting = size.and_then(|size| self.index.find(size, from, first, &fetch));
            let was_cut_short = size.is_some() && first != usize::MAX;
            first = own.into_iter().chain(fitting).fold(first, usize::min);
            own.is_some() || fitting.is_some() || was_cut_short
        });
        self.freed = freed;
        (first != usize::MAX).then_some(first)
    }
}
