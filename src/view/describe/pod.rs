//! The description of a pod, and of the pod spec in a template.

use super::page::Page;
use crate::model::pod::{Container, ContainerPort, Phase, Pod, PodSpec, Resources};
use crate::model::rules::{SpreadConstraint, Toleration, TolerationOperator};
use crate::model::storage::Volume;
use crate::view::words::{self, NONE, or_none};

pub(super) fn add_pod(page: &mut Page, pod: &Pod) {
    let (meta, spec, status) = (&pod.metadata, &pod.spec, &pod.status);
    page.field("Priority", spec.priority.unwrap_or(0));
    page.optional("Priority Class Name", spec.priority_class_name.as_ref());
    page.optional("Runtime Class Name", spec.runtime_class_name.as_ref());
    page.field("Node", or_none(spec.node_name.as_ref()));
    page.optional("Start Time", status.start_time.map(words::date));
    page.labels_and_annotations(meta);
    add_state(page, pod);
    page.controller(meta);
    page.optional("NominatedNodeName", status.nominated_node_name.as_ref());
    add_containers(page, spec);
    if !status.conditions.is_empty() {
        page.section("Conditions", |page| {
            page.line(&["Type", "Status"]);
            for condition in &status.conditions {
                page.line(&[&format!("{} ", condition.kind), &*condition.status]);
            }
        });
    }
    add_volumes(page, spec);
    page.field("QoS Class", format!("{:?}", spec.quality_of_service()));
    add_placement(page, spec);
}

fn add_state(page: &mut Page, pod: &Pod) {
    let phase = pod.status.phase.unwrap_or(Phase::Pending);
    let is_finished = matches!(phase, Phase::Succeeded | Phase::Failed);
    if pod.metadata.deletion_timestamp.is_some() && !is_finished {
        let grace = pod.metadata.deletion_grace_period_seconds;
        let grace = grace.unwrap_or(pod.spec.grace_seconds());
        page.field("Status", "Terminating");
        page.field("Termination Grace Period", format_args!("{grace}s"));
    } else {
        page.field("Status", format_args!("{phase:?}"));
    }
    page.optional("Reason", pod.status.reason.as_ref());
    page.optional("Message", pod.status.message.as_ref());
}

pub(super) fn add_containers(page: &mut Page, spec: &PodSpec) {
    if spec.resources != Resources::default() {
        page.section("Resources", |page| add_resources(page, &spec.resources));
    }
    let lists = [
        ("Init Containers", &spec.init_containers),
        ("Containers", &spec.containers),
    ];
    for (name, containers) in lists.into_iter().filter(|(_, list)| !list.is_empty()) {
        page.section(name, |page| {
            for container in containers {
                page.section(&container.name, |page| add_container(page, container));
            }
        });
    }
}

fn add_container(page: &mut Page, container: &Container) {
    let plural = if container.ports.len() > 1 { "s" } else { "" };
    let ports = |number: fn(&ContainerPort) -> u16| {
        let ports = container.ports.iter();
        let ports = ports.map(|port| format!("{}/{:?}", number(port), port.protocol));
        or_none(Some(ports.collect::<Vec<_>>().join(", ").to_uppercase()))
    };
    page.field("Image", &container.image);
    page.field(&format!("Port{plural}"), ports(|port| port.container_port));
    page.field(&format!("Host Port{plural}"), ports(|port| port.host_port));
    add_resources(page, &container.resources);
}

fn add_resources(page: &mut Page, resources: &Resources) {
    page.resources("Limits", &resources.limits);
    page.resources("Requests", &resources.requests);
}

pub(super) fn add_volumes(page: &mut Page, spec: &PodSpec) {
    if spec.volumes.is_empty() {
        return page.field("Volumes", NONE);
    }
    page.section("Volumes", |page| {
        for volume in &spec.volumes {
            page.section(&volume.name, |page| {
                let claim = volume.persistent_volume_claim.as_ref();
                page.field("Type", volume_type(volume));
                page.optional("ClaimName", claim.map(|claim| &claim.claim_name));
            });
        }
    });
}

fn volume_type(volume: &Volume) -> &'static str {
    let types = [
        (volume.empty_dir.is_some(), "EmptyDir"),
        (volume.host_path.is_some(), "HostPath"),
        (volume.ephemeral.is_some(), "EphemeralVolume"),
        (volume.gce_persistent_disk.is_some(), "GCEPersistentDisk"),
        (volume.iscsi.is_some(), "ISCSI"),
        (volume.rbd.is_some(), "RBD"),
        (
            volume.aws_elastic_block_store.is_some(),
            "AWSElasticBlockStore",
        ),
    ];
    let found = types.into_iter().find(|(is_it, _)| *is_it);
    found.map_or("PersistentVolumeClaim", |(_, name)| name)
}

pub(super) fn add_placement(page: &mut Page, spec: &PodSpec) {
    let mut tolerations: Vec<&Toleration> = spec.tolerations.iter().collect();
    tolerations.sort_by_key(|toleration| &toleration.key);
    page.list("Node-Selectors", words::pairs(&spec.node_selector));
    page.list("Tolerations", tolerations.into_iter().map(toleration));
    if !spec.topology_spread_constraints.is_empty() {
        let constraints = spec.topology_spread_constraints.iter();
        page.list("Topology Spread Constraints", constraints.map(constraint));
    }
}

fn toleration(toleration: &Toleration) -> String {
    let mut text = toleration.key.to_string();
    if !toleration.value.is_empty() {
        text += &format!("={}", toleration.value);
    }
    if let Some(effect) = toleration.effect {
        text += &format!(":{effect:?}");
    }
    if toleration.operator == Some(TolerationOperator::Exists) {
        text += " op=Exists";
    }
    if let Some(seconds) = toleration.toleration_seconds {
        text += &format!(" for {seconds}s");
    }
    text.trim_start().to_owned()
}

fn constraint(constraint: &SpreadConstraint) -> String {
    let selector = constraint.label_selector.as_ref();
    let selector = selector.map(|selector| format!(" for selector {selector}"));
    format!(
        "{}:{:?} when max skew {} is exceeded{}",
        constraint.topology_key,
        constraint.when_unsatisfiable,
        constraint.max_skew,
        selector.unwrap_or_default()
    )
}
