//! The description of a node: its taints, its pods and what they have been given.

use super::page::Page;
use crate::cluster::{Cluster, PodId, ResourceId, pod_total};
use crate::model::Quantity;
use crate::model::node::Node;
use crate::model::rules::Taint;
use crate::view::tables::roles;
use crate::view::words;

pub(super) fn add_node(page: &mut Page, cluster: &Cluster, node: &Node) {
    let mut taints: Vec<&Taint> = node.spec.taints.iter().collect();
    taints.sort_by_key(|taint| (format!("{:?}", taint.effect), &taint.key));
    let created = node.metadata.creation_timestamp;
    page.field("Roles", roles(node));
    page.labels_and_annotations(&node.metadata);
    page.optional("CreationTimestamp", created.map(words::date));
    page.list("Taints", taints.into_iter().map(Taint::to_string));
    page.field("Unschedulable", node.spec.unschedulable);
    add_conditions(page, node);
    page.resources("Capacity", &node.status.capacity);
    page.resources("Allocatable", node.allocatable());
    if let Some(id) = cluster.find_node(&node.metadata.name) {
        let mut pods = cluster.node(id).pods.clone();
        pods.sort_by_cached_key(|&pod| (cluster.pod_namespace(pod), cluster.pod_name(pod)));
        let usage = Usage { cluster, node };
        usage.add_pods(page, &pods);
        usage.add_totals(page, &pods);
    }
}

fn add_conditions(page: &mut Page, node: &Node) {
    let rows = node.status.conditions.iter().map(|condition| {
        let since = condition.last_transition_time.map(words::date);
        [
            format!("{} ", condition.kind),
            format!("{} ", condition.status),
            format!("{} ", since.unwrap_or_default()),
            condition.reason.as_deref().unwrap_or_default().to_owned(),
        ]
    });
    let headings = ["Type", "Status", "LastTransitionTime", "Reason"];
    page.section("Conditions", |page| page.table(headings, rows));
}

struct Usage<'a> {
    cluster: &'a Cluster,
    node: &'a Node,
}

impl Usage<'_> {
    fn add_pods(&self, page: &mut Page, pods: &[PodId]) {
        let cluster = self.cluster;
        let rows = pods.iter().map(|&pod| {
            let [cpu_requests, cpu_limits] = self.cells(&[pod], ResourceId::CPU);
            let [memory_requests, memory_limits] = self.cells(&[pod], ResourceId::MEMORY);
            [
                cluster.pod_namespace(pod).to_string(),
                format!("{}  ", cluster.pod_name(pod)),
                cpu_requests,
                cpu_limits,
                memory_requests,
                memory_limits,
                words::duration(cluster.now() - cluster.pod(pod).created),
            ]
        });
        let headings = [
            "Namespace",
            "Name",
            "CPU Requests",
            "CPU Limits",
            "Memory Requests",
            "Memory Limits",
            "Age",
        ];
        let count = pods.len();
        page.field("Non-terminated Pods", format_args!("({count} in total)"));
        page.nested(|page| page.table(headings, rows));
    }

    fn add_totals(&self, page: &mut Page, pods: &[PodId]) {
        let names = &self.cluster.resources;
        let is_shown = |&resource: &ResourceId| {
            let is_offered = self.node.allocatable().contains(names.name(resource));
            resource != ResourceId::PODS && (is_offered || !resource.is_scalar())
        };
        let rows = names.ids().filter(is_shown).map(|resource| {
            let [requests, limits] = self.cells(pods, resource);
            [names.name(resource).to_string(), requests, limits]
        });
        page.section("Allocated resources", |page| {
            page.line(&["(Total limits may be over 100 percent, i.e., overcommitted.)"]);
            page.table(["Resource", "Requests", "Limits"], rows);
        });
    }

    /// The requests and the limits of some pods, with their share of the node.
    fn cells(&self, pods: &[PodId], resource: ResourceId) -> [String; 2] {
        let name = self.cluster.resources.name(resource);
        let (mut requests, mut limits) = (Quantity::default(), Quantity::default());
        for &pod in pods {
            let asked = self.cluster.requests_of(pod);
            let amount = self.cluster.resources.requested(asked, resource);
            requests = requests + resource.quantity(amount);
            limits = limits + self.limit(pod, name);
        }
        let allocatable = self.node.allocatable().get(name);
        let allocatable = allocatable.filter(|amount| !amount.is_zero());
        [requests, limits].map(|amount| {
            if resource.is_scalar() && !name.starts_with("hugepages-") {
                return amount.to_string();
            }
            let percent = allocatable.map_or(0.0, |all| amount.as_f64() / all.as_f64() * 100.0);
            format!("{amount} ({}%)", percent as i64)
        })
    }

    fn limit(&self, pod: PodId, resource: &str) -> Quantity {
        let spec = &self.cluster.class(self.cluster.pod(pod).class).key.spec;
        let of_containers = pod_total(spec, |container| {
            let limit = container.resources.limits.get(resource);
            limit.copied().unwrap_or_default()
        });
        let limit = *spec
            .resources
            .limits
            .get(resource)
            .unwrap_or(&of_containers);
        match spec.overhead.get(resource) {
            Some(&overhead) if !limit.is_zero() => limit + overhead,
            _ => limit,
        }
    }
}
