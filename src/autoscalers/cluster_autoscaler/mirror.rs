//! Keeps one copy of the cluster from scan to scan, and brings it up to date node by node.
//!
//! A fresh copy for each what-if would cost time for every pod, and for every node there ever was.

use std::sync::Arc;

use super::Scan;
use super::rehearsal::Rehearsal;
use super::removal::Removals;
use crate::cluster::{
    Change, Cluster, NewPod, NodeId, OrderedSet, Owner, OwnerId, Pod, PodId, PodState,
};
use crate::model::Kind;

#[derive(Clone, Debug, Default)]
pub struct Mirror {
    rehearsal: Option<Box<Rehearsal>>,
    /// `Cluster::interned_count` when the copy was made. Its ids hold only while that stands.
    interned: usize,
    /// The real nodes that have changed since the copy was last used.
    stale: OrderedSet<NodeId>,
}

/// The node on which a change alters anything that placement or utilisation depends on.
pub fn affected_node(cluster: &Cluster, change: &Change) -> Option<NodeId> {
    match *change {
        Change::Pod(change) => change
            .node
            .filter(|_| standing(change.before) != standing(change.after)),
        Change::PodReclassified { change, .. } => change.node,
        Change::PodDeadline(pod) => cluster.pod(pod).node,
        Change::NodeAdded(node) | Change::NodeChanged(node, _) | Change::NodeRemoved(node) => {
            Some(node)
        }
        Change::Owner(_) | Change::Object(_) => None,
    }
}

fn standing(state: PodState) -> (bool, bool) {
    (state.is_placed(), state.is_active())
}

fn are_alike((real, one): (&Cluster, &Pod), (copy, other): (&Cluster, &Pod)) -> bool {
    let facts = |cluster: &Cluster, pod: &Pod| {
        (
            pod.class,
            *cluster.requests(pod),
            pod.deadline,
            standing(pod.state),
        )
    };
    one.name == other.name && facts(real, one) == facts(copy, other)
}

/// Whether a DaemonSet has come, gone or been edited since the copy was made.
fn is_other_daemon_set(real: &Cluster, copy: &Cluster, id: OwnerId) -> bool {
    let owner = real.owner(id);
    let template = |owner: &Owner| {
        (
            owner.is_deleted,
            owner.template().map(|template| template.revision),
        )
    };
    owner.is(Kind::DaemonSet)
        && copy
            .find_owner(owner.kind.clone(), &owner.namespace, &owner.name)
            .is_none_or(|known| known != id || template(copy.owner(known)) != template(owner))
}

impl Mirror {
    pub fn observe(&mut self, cluster: &Cluster, change: &Change) {
        let Some(rehearsal) = &mut self.rehearsal else {
            return;
        };
        match *change {
            Change::Object(Kind::PodAutoscaler | Kind::Budget) => {}
            Change::Object(_) => self.rehearsal = None,
            Change::Owner(id) if is_other_daemon_set(cluster, rehearsal.cluster(), id) => {
                self.rehearsal = None
            }
            _ => self.stale.extend(affected_node(cluster, change)),
        }
    }

    /// The cluster as the autoscaler sees it: without expendable pods and those about to be
    /// evicted, and with the pods that have preempted others already in their places.
    pub fn refreshed(&mut self, scan: &Scan, removals: &Removals) -> &mut Rehearsal {
        let real = &*scan.cluster;
        let is_expendable =
            |pod: &Pod| real.class(pod.class).priority < scan.flags.expendable_pods_priority_cutoff;
        if std::mem::replace(&mut self.interned, real.interned_count()) != self.interned {
            self.rehearsal = None;
        }
        let rehearsal = self.rehearsal.get_or_insert_with(|| {
            self.stale.clear();
            let mut sandbox = scan.scheduler.sandbox(real);
            let left_out = real
                .pods()
                .filter(|(_, pod)| pod.state.is_waiting() || is_expendable(pod));
            left_out.for_each(|(id, _)| sandbox.cluster.remove_pod(id));
            Box::new(Rehearsal::new(sandbox))
        });
        let mut nodes = rehearsal.touched_nodes();
        let changed = self.stale.drain(..).chain(removals.nodes());
        nodes.extend(changed.map(|node| rehearsal.counterpart(real, node)));
        let leaving = removals.pods_to_replace(real);
        rehearsal.cluster().set_now(real.now());
        for node in nodes {
            copy_node(real, rehearsal, node, |id| {
                !is_expendable(real.pod(id)) && !leaving.contains(&id)
            });
        }
        rehearsal.begin();
        removals
            .nodes()
            .for_each(|node| rehearsal.close(real, node));
        if real.pod_counts().waiting > 0 {
            for (id, pod) in real
                .pods()
                .filter(|(_, pod)| pod.nominated.is_some() && pod.state.is_waiting())
            {
                let node = pod.nominated.filter(|_| !is_expendable(pod));
                if let Some(node) = node.map(|node| rehearsal.counterpart(real, node)) {
                    copy_pod(real, rehearsal, id, node);
                }
            }
        }
        rehearsal
    }
}

/// Makes a node of the copy, and its pods, the same as the real one of that name.
fn copy_node(
    real: &Cluster,
    rehearsal: &mut Rehearsal,
    node: NodeId,
    counts: impl Fn(PodId) -> bool,
) {
    let copy = rehearsal.cluster();
    let Some(original) = real
        .find_node(copy.node(node).name())
        .map(|id| real.node(id))
    else {
        return rehearsal.remove_node(node);
    };
    if !copy.node(node).is_present {
        copy.add_node(Arc::clone(&original.object), None, None);
    } else if copy.node(node).object != original.object {
        copy.edit_node(node, |object| object.clone_from(&original.object));
    }
    // Both lists are in order of arrival, so whatever is passed over has gone.
    let mut wanted = original
        .pods
        .iter()
        .copied()
        .filter(|&id| counts(id))
        .peekable();
    for held in copy.node(node).pods.clone() {
        if wanted
            .next_if(|&id| are_alike((real, real.pod(id)), (copy, copy.pod(held))))
            .is_none()
        {
            copy.remove_pod(held);
        }
    }
    wanted.for_each(|id| copy_pod(real, rehearsal, id, node));
}

fn copy_pod(real: &Cluster, rehearsal: &mut Rehearsal, id: PodId, node: NodeId) {
    let (pod, stand_in) = (real.pod(id), rehearsal.stand_in(real, id));
    let (state, deadline) = (pod.state, pod.deadline);
    rehearsal.cluster().add_pod(NewPod {
        node: Some(node),
        state,
        deadline,
        ..stand_in
    });
}
