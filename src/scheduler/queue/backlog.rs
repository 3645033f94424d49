//! Pods that are too large for any room there is, kept in lines that wake and fail as one.
//!
//! kube-scheduler tries every such pod again whenever any pod leaves. Nearly all fail again, with
//! no effect but a new timestamp. Only a node that has since been freed can take one, so a line
//! looks up which of its pods fit such a node, hands those over for real attempts in queue order,
//! and moves the timestamp of all the rest at once.

use super::size_index::{Size, SizeIndex};
use super::turns::{Standing, Ticket};
use crate::cluster::{ClassId, Cluster, NodeId, OtherRequests, PodId, Requests, ResourceId};
use crate::scheduler::cycle::Placer;
use crate::scheduler::plan::{Check, Plan, Test};
use crate::scheduler::plugins::{Plugin, PluginSet};
use crate::scheduler::snapshot::{Freed, Snapshot};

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
}

impl Line {
    pub fn new(standing: Standing, rejecting: PluginSet, node_version: u64) -> Line {
        Line {
            standing,
            rejecting,
            node_version,
            freed: Vec::new(),
            freed_distinct: 0,
            is_awake: false,
            version: 0,
            resume: 0,
            tickets: Vec::new(),
            index: SizeIndex::default(),
            len: 0,
        }
    }

    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    /// False if the ticket belongs in the middle of the line, where there is no slot for it.
    pub fn join(&mut self, ticket: Ticket, requests: &Requests) -> bool {
        let slot = self.slot_from(ticket.sequence);
        match self.tickets.get(slot) {
            None => self.tickets.push(ticket),
            Some(own) if *own == ticket => {}
            Some(_) => return false,
        }
        self.index.insert(
            slot,
            Size {
                cpu_millis: requests.cpu_millis,
                memory_bytes: requests.memory_bytes,
            },
        );
        self.len += 1;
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

    /// Gives up empty slots once they are most of the line.
    pub fn compact(&mut self) {
        if self.tickets.len() > 2 * self.len + 64 {
            let (tickets, sizes) = self.present().unzip();
            (self.tickets, self.index) = (tickets, SizeIndex::new(sizes));
        }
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
            let fitting = size.and_then(|size| self.index.first_fitting(size, from, first));
            let was_cut_short = size.is_some() && first != usize::MAX;
            first = own.into_iter().chain(fitting).fold(first, usize::min);
            own.is_some() || fitting.is_some() || was_cut_short
        });
        self.freed = freed;
        (first != usize::MAX).then_some(first)
    }
}

/// Works out how large a pod of a line could be and still get anything from a node.
pub struct Room<'a> {
    pub cluster: &'a Cluster,
    pub snapshot: &'a Snapshot,
    pub plan: &'a Plan,
    pub key: LineKey,
}

impl<'a> Room<'a> {
    pub fn prepare(key: LineKey, cluster: &'a mut Cluster, placer: &'a mut Placer) -> Room<'a> {
        placer.load_plan(key.class, None, cluster);
        Room {
            cluster,
            snapshot: &placer.snapshot,
            plan: placer.plans.current(),
            key,
        }
    }

    fn rules(&self) -> impl Iterator<Item = (&Check, &crate::scheduler::lanes::Bits)> {
        self.plan.checks.iter().map_while(|check| match check.test {
            Test::Rule(rule) => Some((check, self.snapshot.shape.masks.bits(rule))),
            _ => None,
        })
    }

    fn on(&self, id: NodeId) -> Option<Size> {
        let (cluster, position) = (self.cluster, self.snapshot.shape.order.position(id)?);
        if !self.rules().all(|(_, passing)| passing.get(position)) {
            return None;
        }
        let (node, priority) = (cluster.node(id), cluster.class(self.key.class).priority);
        let is_lower = |pod: &&PodId| cluster.class(cluster.pod(**pod).class).priority < priority;
        let mut shift = crate::cluster::Amounts::default();
        for &pod in self
            .snapshot
            .nominations
            .on(id)
            .iter()
            .filter(|pod| !is_lower(pod))
        {
            shift.add_pod(&cluster.pod(pod).requests, &cluster.resources, 1);
        }
        if self.plan.may_preempt
            && !self.key.awaits_victims
            && self.snapshot.has_pods_below(priority)
        {
            for &pod in node.pods.iter().filter(is_lower) {
                shift.add_pod(&cluster.pod(pod).requests, &cluster.resources, -1);
            }
        }
        // A pod that asks for none of a resource fits even where that is overcommitted.
        let free = |resource| {
            (node.allocatable.get(resource) - node.requested.get(resource) - shift.get(resource))
                .max(0)
        };
        let is_short = |&(resource, amount): &(ResourceId, i64)| {
            amount > free(resource) && !self.plan.resources.ignores(&cluster.resources, resource)
        };
        let has_the_rest = free(ResourceId::PODS) > 0
            && !cluster
                .resources
                .others(self.key.other)
                .iter()
                .any(is_short);
        has_the_rest.then(|| Size {
            cpu_millis: free(ResourceId::CPU),
            memory_bytes: free(ResourceId::MEMORY),
        })
    }

    /// The plugins that reject a pod which is too large for every node.
    pub fn rejecting(&self) -> PluginSet {
        let (count, mut rejecting) = (self.snapshot.node_count(), PluginSet::default());
        for (block, first) in (0..count).step_by(64).enumerate() {
            let mut left = crate::scheduler::lanes::before(count - first);
            for (check, passing) in self.rules() {
                if left & !passing.0[block] != 0 {
                    rejecting |= check.plugin;
                }
                left &= passing.0[block];
            }
            if left != 0 {
                rejecting |= Plugin::NodeResourcesFit;
            }
        }
        rejecting
    }
}
