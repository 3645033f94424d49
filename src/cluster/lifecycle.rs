//! Every step in a pod's life. All go through one function, which keeps the indexes and the log.

use std::sync::Arc;

use super::{
    Change, ClassId, Cluster, NodeId, Placed, Pod, PodChange, PodCounts, PodDetail, PodId, PodName,
    PodState, Removal, Requests,
};
use crate::time::{Span, Time};

const PODS_A_NODE_USUAL: usize = 32;

/// A pod about to be added. All but a dumped pod leave most of this as `NewPod::new` sets it.
#[derive(Clone, Debug)]
pub struct NewPod {
    pub name: PodName,
    pub class: ClassId,
    /// `None` for those of its class.
    pub requests: Option<Requests>,
    pub runtime: Option<Span>,
    pub node: Option<NodeId>,
    pub pin: Option<NodeId>,
    pub nominated: Option<NodeId>,
    /// `EXISTS` and `BOUND` need not be given.
    pub state: PodState,
    pub created: Time,
    pub scheduled: Time,
    pub ready_changed: Time,
    pub deadline: Time,
    pub removal: Option<Removal>,
    pub detail: Option<Arc<PodDetail>>,
}

impl NewPod {
    #[inline]
    pub fn new(name: PodName, class: ClassId, now: Time) -> NewPod {
        NewPod {
            name,
            class,
            requests: None,
            runtime: None,
            node: None,
            pin: None,
            nominated: None,
            state: PodState::EXISTS,
            created: now,
            scheduled: now,
            ready_changed: now,
            deadline: Time::NEVER,
            removal: None,
            detail: None,
        }
    }
}

/// As `swap_remove`, but gives the entry that was last, and reads none that may be far off in memory.
#[inline(always)]
fn fill_with_last<T: Copy>(list: &mut Vec<T>, index: u32) -> T {
    let last = list[list.len() - 1];
    list[index as usize] = last;
    list.pop();
    last
}

impl Cluster {
    /// Adds a pod that has passed admission.
    #[inline(always)]
    pub fn add_pod(&mut self, new: NewPod) -> PodId {
        let class = &self.classes[new.class];
        let given = match &new.name {
            PodName::Given(name) => Some((class.key.namespace.clone(), (**name).clone())),
            _ => None,
        };
        let id = self.pods.insert(Pod {
            name: new.name,
            serial: self.pods.created,
            class: new.class,
            owner: class.key.owner,
            state: PodState::ABSENT,
            node: new.node,
            pin: new.pin,
            nominated: new.nominated,
            own_requests: None,
            runtime: new.runtime.unwrap_or(Pod::NO_RUNTIME),
            created: new.created,
            scheduled: new.scheduled,
            ready_changed: new.ready_changed,
            deadline: new.deadline,
            removal: new.removal,
            detail: new.detail,
            generation: 0,
        });
        self.pods.created += 1;
        if let Some(requests) = new.requests.filter(|own| *own != class.requests) {
            self.pods.set_requests(id, requests);
        }
        self.pods.has_had_nominations |= new.nominated.is_some();
        if let Some(slot) = self.next_slot() {
            self.prefetch_pod(slot);
        }
        if let Some(name) = given {
            self.pods.given_names.insert(name, id);
        }
        let bound = if new.node.is_some() {
            PodState::BOUND
        } else {
            PodState::ABSENT
        };
        self.advance(id, new.state | PodState::EXISTS | bound);
        id
    }

    /// Makes room for so many more pods of a class, so that its lists need not grow step by step.
    pub fn expect_pods(&mut self, class: ClassId, count: usize) {
        let class = &mut self.classes[class];
        class.placed.reserve(count);
        if let Some(owner) = class.key.owner {
            self.owners.all[owner].pods.reserve(count);
        }
    }

    pub fn bind_pod(&mut self, id: PodId, node: NodeId) {
        let pod = &mut self.pods.slots[id.slot()];
        (pod.node, pod.nominated, pod.scheduled) = (Some(node), None, self.now);
        let state = pod.state | PodState::BOUND;
        self.advance(id, state);
        self.journal_pod(id, "Scheduled", || None);
    }

    /// As `bind_pod` for each, with less waiting for memory.
    pub fn bind_pods(&mut self, bindings: &[(PodId, NodeId)]) {
        for &(_, node) in bindings {
            self.prefetch_next_place(node);
        }
        for &(pod, node) in bindings {
            self.bind_pod(pod, node);
        }
    }

    /// Adds any of `RUNNING`, `READY` and `AVAILABLE`, in one change.
    pub fn promote_pod(&mut self, id: PodId, facts: PodState) {
        let pod = &mut self.pods.slots[id.slot()];
        if facts.has(PodState::READY) && !pod.state.has(PodState::READY) {
            pod.ready_changed = self.now;
        }
        let state = pod.state | facts;
        self.advance(id, state);
    }

    pub fn mark_pod_not_ready(&mut self, id: PodId) {
        let state = self.not_ready(id);
        self.advance(id, state);
    }

    /// `outcome` is `SUCCEEDED` or `FAILED`. The pod stays, but gives up its room.
    pub fn finish_pod(&mut self, id: PodId, outcome: PodState) {
        let state = self.not_ready(id).without(PodState::RUNNING);
        self.advance(id, state | outcome);
    }

    /// A graceful delete. `grace` replaces the pod's own period; a second delete only shortens it.
    pub fn delete_pod(&mut self, id: PodId, why: Removal, grace: Option<Span>) {
        let own = self.class(self.pod(id).class).grace_seconds;
        let grace = grace.unwrap_or(Span::seconds(if own < 0 { 1 } else { own }));
        let pod = &mut self.pods.slots[id.slot()];
        let (state, deadline) = (pod.state, self.now + grace);
        pod.removal.get_or_insert(why);
        if !state.is_placed() || grace == Span::ZERO {
            self.remove_pod(id);
        } else if !state.has(PodState::TERMINATING) {
            pod.deadline = deadline;
            self.advance(id, state | PodState::TERMINATING);
        } else if deadline < pod.deadline {
            pod.deadline = deadline;
            self.changes.push(Change::PodDeadline(id));
        }
    }

    /// Records why a pod goes, in place of any earlier reason.
    pub fn set_removal(&mut self, id: PodId, why: Removal) {
        self.pods.slots[id.slot()].removal = Some(why);
    }

    /// The pod object is gone. It stays readable until the log is cleared.
    pub fn remove_pod(&mut self, id: PodId) {
        let pod = self.pod(id);
        if !pod.state.exists() {
            return;
        }
        if let PodName::Given(name) = &pod.name {
            let key = (self.pod_namespace(id).clone(), (**name).clone());
            self.pods.given_names.remove(&key);
        }
        let class = self.pod(id).class;
        if self.class(class).has_claims {
            self.release_claims(class);
        }
        self.advance(id, PodState::ABSENT);
        self.pods.removed.push(id.slot);
    }

    /// Gives a pod other labels, tolerations, gates or another owner. Its requests stay.
    pub fn reclassify_pod(&mut self, id: PodId, class: ClassId) {
        let (was, state) = (self.pod(id).class, self.pod(id).state);
        if was == class {
            return;
        }
        self.reindex(&self.change_to(id, PodState::ABSENT));
        let requests = *self.requests_of(id);
        if requests != self.class(class).requests {
            self.pods.set_requests(id, requests);
        }
        let pod = &mut self.pods.slots[id.slot()];
        (pod.class, pod.owner) = (class, self.classes[class].key.owner);
        let joining = self.change_to(id, state);
        self.reindex(&joining);
        let change = PodChange {
            before: state,
            ..joining
        };
        self.changes.push(Change::PodReclassified { change, was });
    }

    fn not_ready(&mut self, id: PodId) -> PodState {
        let pod = &mut self.pods.slots[id.slot()];
        if pod.state.has(PodState::READY) {
            pod.ready_changed = self.now;
        }
        pod.state.without(PodState::READY | PodState::AVAILABLE)
    }

    fn advance(&mut self, id: PodId, state: PodState) {
        if self.pod(id).state != state {
            // Each is built in place: copying one that was just written stalls the processor.
            self.changes.push(Change::Pod(self.change_to(id, state)));
            self.reindex(&self.change_to(id, state));
        }
    }

    #[inline(always)]
    fn change_to(&self, id: PodId, after: PodState) -> PodChange {
        let pod = self.pod(id);
        PodChange {
            pod: id,
            class: pod.class,
            owner: pod.owner,
            node: pod.node,
            before: pod.state,
            after,
        }
    }

    #[inline(always)]
    fn reindex(&mut self, change: &PodChange) {
        self.pods.slots[change.pod.slot()].state = change.after;
        let step = PodCounts::step(change.before, change.after);
        self.pods.counts += step;
        let class = &mut self.classes[change.class];
        class.counts += step;
        if class.has_claims {
            self.count_claim_users(change);
        }
        self.charge_quotas(change);
        if let Some(owner) = change.owner {
            self.owners.all[owner].counts += step;
            self.reindex_in_owner(change, owner);
        }
        if let Some(node) = change.node {
            self.reindex_placement(change, node);
        }
    }

    #[inline(always)]
    fn reindex_in_owner(&mut self, change: &PodChange, owner: super::OwnerId) {
        let siblings = &mut self.owners.all[owner].pods;
        let places = &mut self.pods.places;
        if !change.before.exists() {
            places[change.pod.slot()].in_owner = siblings.len() as u32;
            siblings.push(change.pod);
        } else if !change.after.exists() {
            let index = places[change.pod.slot()].in_owner;
            places[fill_with_last(siblings, index).slot()].in_owner = index;
        }
    }

    #[inline]
    fn reindex_placement(&mut self, change: &PodChange, node_id: NodeId) {
        let is_terminating = change.after.has(PodState::TERMINATING);
        let sign = i64::from(change.step(PodState::is_placed));
        if sign == 0 {
            if is_terminating && change.after.is_placed() {
                let index = self.pods.places[change.pod.slot()].in_class as usize;
                self.classes[change.class].placed[index].is_terminating = true;
            }
            return;
        }
        let requests = self
            .pods
            .requests(&self.pods.slots[change.pod.slot()], &self.classes);
        let node = &mut self.nodes.all[node_id];
        node.requested.add_pod(requests, &self.resources, sign);
        node.scored_cpu_millis += sign * requests.scored_cpu_millis;
        node.scored_memory_bytes += sign * requests.scored_memory_bytes;
        let places = &mut self.pods.places;
        let placed = &mut self.classes[change.class].placed;
        if sign > 0 {
            places[change.pod.slot()].in_class = placed.len() as u32;
            placed.push(Placed {
                pod: change.pod,
                node: node_id,
                is_terminating,
            });
            if node.pods.capacity() == 0 {
                node.pods.reserve(PODS_A_NODE_USUAL);
            }
            node.pods.push(change.pod);
            return;
        }
        let index = places[change.pod.slot()].in_class;
        places[fill_with_last(placed, index).pod.slot()].in_class = index;
        let on_node = node.pods.iter().position(|other| *other == change.pod);
        node.pods
            .remove(on_node.expect("a placed pod is on its node"));
    }
}
