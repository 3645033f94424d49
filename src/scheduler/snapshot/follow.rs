//! Reading the cluster's log into the snapshot.

use std::sync::Arc;

use super::Snapshot;
use crate::cluster::{Change, ClassId, Cluster, NodeId, PodChange, PodId, PodState};
use crate::model::Kind;
use crate::model::node::Node;
use crate::scheduler::plugins::inter_pod_affinity;

/// A change, in the terms in which plugins decide whether to wake a pod.
#[derive(Clone, Debug, PartialEq)]
pub enum Happening {
    PodPlaced(ClassId),
    PodLeft(ClassId),
    PodRelabelled {
        was: ClassId,
        is: ClassId,
    },
    /// A pod of this priority no longer has a node kept for it.
    NominationEnded(i32),
    Node {
        before: Option<Arc<Node>>,
        after: Option<Arc<Node>>,
    },
    Object(Kind),
}

/// A node that changed, or lost a pod or a nomination.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Freed {
    pub node: NodeId,
    /// The pod whose nomination it lost.
    pub nominee: Option<PodId>,
}

impl Snapshot {
    #[inline]
    pub fn follow(&mut self, cluster: &mut Cluster) {
        if self.read < cluster.changes().len() {
            self.read_changes(cluster);
        }
    }

    fn read_changes(&mut self, cluster: &mut Cluster) {
        while let Some(change) = cluster.changes().get(self.read) {
            self.read += 1;
            self.clock += 1;
            match *change {
                Change::Pod(ref change) if !self.is_concerned(change, cluster) => {}
                Change::Pod(change) => self.follow_pod(&change, cluster),
                Change::PodReclassified { change, was } => {
                    self.follow_relabel(change, was, cluster)
                }
                Change::NodeChanged(node, what)
                    if what.silent || self.nodes.entry(node).object.is_none() => {}
                Change::NodeAdded(node) | Change::NodeChanged(node, _) => {
                    self.follow_node(node, true, cluster)
                }
                Change::NodeRemoved(node) => self.follow_node(node, false, cluster),
                Change::Object(kind) => self.follow_object(kind),
                Change::Owner(_) | Change::PodDeadline(_) => {}
            }
        }
    }

    /// For just before the cluster's log is cleared.
    pub fn finish_log(&mut self, cluster: &mut Cluster) {
        self.follow(cluster);
        self.read = 0;
    }

    /// Most of a pod's changes, such as becoming Ready, mean nothing to the scheduler.
    #[inline(always)]
    fn is_concerned(&self, change: &PodChange, cluster: &Cluster) -> bool {
        change.step(PodState::is_placed) != 0
            || change.gained(PodState::TERMINATING)
            || (change.step(PodState::is_waiting) != 0 && cluster.has_had_nominations())
    }

    #[inline]
    fn follow_pod(&mut self, change: &PodChange, cluster: &mut Cluster) {
        match change.step(PodState::is_waiting) {
            1 => {
                if let Some(node) = cluster.pod(change.pod).nominated {
                    self.nominate(change.pod, Some(node), cluster);
                }
            }
            -1 if !self.nominations.is_empty() => self.end_nomination(change.pod, cluster),
            _ => {}
        }
        let Some(node) = change.node else {
            return;
        };
        self.follow_placement(change, node, cluster);
        match change.step(PodState::is_placed) {
            1 => self.note(|| Happening::PodPlaced(change.class)),
            -1 => {
                self.note(|| Happening::PodLeft(change.class));
                self.freed.push(Freed {
                    node,
                    nominee: None,
                });
            }
            _ => {}
        }
    }

    fn follow_relabel(&mut self, change: PodChange, was: ClassId, cluster: &mut Cluster) {
        if let Some(node) = change.node.filter(|_| change.after.is_placed()) {
            self.follow_placement(
                &PodChange {
                    class: was,
                    after: PodState::ABSENT,
                    ..change
                },
                node,
                cluster,
            );
            self.follow_placement(
                &PodChange {
                    before: PodState::ABSENT,
                    ..change
                },
                node,
                cluster,
            );
            self.note(|| Happening::PodRelabelled {
                was,
                is: change.class,
            });
        }
    }

    #[inline]
    fn follow_placement(&mut self, change: &PodChange, node: NodeId, cluster: &mut Cluster) {
        let step = change.step(PodState::is_placed);
        if step == 0 && !change.gained(PodState::TERMINATING) {
            return;
        }
        self.learn_terms(change.class, cluster);
        self.count_placement(change, node, cluster);
        if step != 0
            && let Some(position) = self.shape.order.last_position(node)
        {
            self.columns
                .read_requests(position, cluster.node(node), self.clock);
        }
    }

    /// All but the columns. The terms of the pod's class must be known.
    #[inline(always)]
    pub(super) fn count_placement(&mut self, change: &PodChange, node: NodeId, cluster: &Cluster) {
        self.tallies
            .count(change, node, cluster, &self.shape, &self.terms);
        let step = change.step(PodState::is_placed);
        if step == 0 {
            return;
        }
        *self.node_changed_at.entry(node) = self.clock;
        let class = cluster.class(change.class);
        match self
            .priorities
            .binary_search_by_key(&class.priority, |(priority, _)| *priority)
        {
            Ok(index) => self.priorities[index].1 += step,
            Err(index) => self.priorities.insert(index, (class.priority, step)),
        }
        for port in &class.host_ports {
            let ports = &mut self.nodes.entry(node).ports;
            ports.retain(|other| other != port);
            ports.extend((step > 0).then(|| port.clone()));
        }
        for claim in &class.claims {
            *self
                .claim_users
                .entry((class.key.namespace.clone(), claim.clone()))
                .or_default() += step;
        }
    }

    /// Indexes a class's own affinity terms, which bear on the plans of the classes they select.
    #[inline]
    pub fn learn_terms(&mut self, class: ClassId, cluster: &mut Cluster) {
        if !self.terms.knows(class) {
            let terms = inter_pod_affinity::held_terms(class, cluster, &mut self.shape.topologies);
            let outdated = &mut self.outdated.classes;
            self.terms.register(class, terms, |term| {
                outdated.extend(cluster.group_classes(term.selected))
            });
        }
    }

    fn follow_node(&mut self, id: NodeId, is_present: bool, cluster: &Cluster) {
        let node = cluster.node(id);
        let after = is_present.then(|| Arc::clone(&node.object));
        let before = std::mem::replace(&mut self.nodes.entry(id).object, after.clone());
        self.shape
            .order
            .update(id, before.as_deref(), after.as_deref());
        if let Some(after) = &after {
            self.outdated.all |= self.shape.masks.note_node(id, before.as_deref(), after);
        }
        let has_changed = |key: &str| match (&before, &after) {
            (Some(before), Some(after)) => {
                before.metadata.labels.get(key) != after.metadata.labels.get(key)
            }
            _ => true,
        };
        self.shape
            .topologies
            .note_node(id, !node.pods.is_empty(), has_changed);
        if let Some(position) = self.shape.order.last_position(id) {
            self.columns.read_node(position, node, self.clock);
        }
        self.node_version += 1;
        *self.node_changed_at.entry(id) = self.clock;
        self.freed.push(Freed {
            node: id,
            nominee: None,
        });
        self.happenings.push(Happening::Node { before, after });
    }

    fn follow_object(&mut self, kind: Kind) {
        if kind == Kind::Namespace {
            self.tallies.forget_counts();
        }
        // Budgets are in no plan, but preemption keeps its dry runs for as long as plans hold.
        self.outdated.all |= matches!(kind, Kind::Namespace | Kind::Service | Kind::Budget);
        self.note(|| Happening::Object(kind));
    }

    /// Sets, moves or clears the node that is kept for a pod.
    pub fn nominate(&mut self, pod: PodId, node: Option<NodeId>, cluster: &mut Cluster) {
        if node.is_some_and(|node| self.nominations.on(node).contains(&pod)) {
            return;
        }
        self.end_nomination(pod, cluster);
        cluster.set_nominated(pod, node);
        if let Some(node) = node {
            self.learn_terms(cluster.pod(pod).class, cluster);
            self.nominations.add(pod, node, &self.shape.order);
            self.touch(node);
        }
    }

    fn end_nomination(&mut self, pod: PodId, cluster: &Cluster) {
        if let Some(node) = self.nominations.remove(pod, &self.shape.order) {
            self.touch(node);
            self.freed.push(Freed {
                node,
                nominee: Some(pod),
            });
            self.note(|| {
                Happening::NominationEnded(cluster.class(cluster.pod(pod).class).priority)
            });
        }
    }

    fn touch(&mut self, node: NodeId) {
        self.clock += 1;
        *self.node_changed_at.entry(node) = self.clock;
    }

    /// The happening is built twice, as copying one that was just written stalls the processor.
    #[inline(always)]
    pub(super) fn note(&mut self, happening: impl Fn() -> Happening) {
        if self
            .happenings
            .last()
            .is_none_or(|last| *last != happening())
        {
            self.happenings.extend(std::iter::once_with(happening));
        }
    }
}

impl Happening {
    /// Whether a node passes `test` that did not, or that is new.
    pub fn node_begins_to(&self, test: impl Fn(&Node) -> bool) -> bool {
        let Happening::Node { before, after } = self else {
            return false;
        };
        after.as_deref().is_some_and(&test) && !before.as_deref().is_some_and(&test)
    }

    /// A node that stays, as it was and as it is.
    pub fn node_update(&self) -> Option<(&Node, &Node)> {
        match self {
            Happening::Node {
                before: Some(before),
                after: Some(after),
            } => Some((before, after)),
            _ => None,
        }
    }
}
