//! Room that is free, but of no use to the pods that wait for it.

use crate::cluster::{ClassId, Cluster, Id, Node, OrderedMap, OtherRequests, Requests, ResourceId};
use crate::model::rules::{SpreadConstraint, Taint};

/// The waiting pods, without any that is larger in every way than another of its class.
pub struct Backlog(OrderedMap<(ClassId, OtherRequests), Vec<Requests>>);

impl Backlog {
    pub fn of(cluster: &Cluster) -> Backlog {
        let mut smallest = OrderedMap::<_, Vec<Requests>>::default();
        let waiting = cluster.pods().filter(|(_, pod)| pod.state.is_waiting());
        for (_, pod) in waiting.take(cluster.pod_counts().waiting as usize) {
            let own = cluster.requests(pod);
            let sizes = smallest.entry((pod.class, own.other)).or_default();
            if !sizes.iter().any(|size| is_within(size, own)) {
                sizes.retain(|size| !is_within(own, size));
                sizes.push(*own);
            }
        }
        Backlog(smallest)
    }

    /// For each resource, what is free on nodes where no waiting pod that asks for it fits. Nothing
    /// is stranded of a resource for which no pod waits.
    pub fn stranded(&self, cluster: &Cluster) -> Vec<f64> {
        let resources = &cluster.resources;
        let asks = |size: &Requests, resource| resources.requested(size, resource) > 0;
        let is_wanted =
            |&resource: &ResourceId| self.0.values().flatten().any(|size| asks(size, resource));
        let wanted: Vec<_> = resources.ids().filter(is_wanted).collect();
        let mut stranded = vec![0.0; resources.ids().len()];
        for (_, node) in cluster.nodes().filter(|_| !wanted.is_empty()) {
            let fitting: Vec<_> = self.fitting(cluster, node).collect();
            for &resource in &wanted {
                if !fitting.iter().any(|size| asks(size, resource)) {
                    stranded[resource.index()] += free(node, resource).max(0) as f64;
                }
            }
        }
        stranded[ResourceId::CPU.index()] /= 1000.0;
        stranded
    }

    fn fitting(&self, cluster: &Cluster, node: &Node) -> impl Iterator<Item = &Requests> {
        self.0.iter().flat_map(move |(&(class, _), sizes)| {
            let fits = move |size: &&Requests| {
                has_room(cluster, node, size) && may_run(cluster, node, class)
            };
            sizes.iter().filter(fits)
        })
    }
}

fn is_within(small: &Requests, large: &Requests) -> bool {
    small.cpu_millis <= large.cpu_millis && small.memory_bytes <= large.memory_bytes
}

fn free(node: &Node, resource: ResourceId) -> i64 {
    node.allocatable.get(resource) - node.requested.get(resource)
}

fn has_room(cluster: &Cluster, node: &Node, size: &Requests) -> bool {
    cluster.resources.ids().all(|resource| {
        let asked = cluster.resources.requested(size, resource);
        asked == 0 || asked <= free(node, resource)
    })
}

/// A pod with rules that depend on other pods, or on volumes, is taken to be held back by them:
/// it has room here, and yet the scheduler has not placed it.
fn may_run(cluster: &Cluster, node: &Node, class: ClassId) -> bool {
    let class = cluster.class(class);
    let spec = &class.key.spec;
    let has_other_rules = !class.host_ports.is_empty()
        || !class.claims.is_empty()
        || !spec.affinity.pod_affinity.required.is_empty()
        || !spec.affinity.pod_anti_affinity.required.is_empty()
        || spec
            .topology_spread_constraints
            .iter()
            .any(SpreadConstraint::is_hard);
    !has_other_rules
        && spec.selects_node(&node.object)
        && !node
            .object
            .untolerated_taints(&spec.tolerations)
            .any(Taint::is_hard)
}
