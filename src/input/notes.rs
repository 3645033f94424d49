//! What the input holds that could affect placement and is not modelled. Each such thing is named
//! once, however many objects have it.

use std::collections::BTreeSet;

use indexmap::IndexMap;
use rustc_hash::FxBuildHasher;

use crate::model::tree::{Node, StrayField};
use crate::model::validate::Fault;
use crate::model::{Object, spelling};

/// Labels and annotations that ask a webhook to add a container to pods.
const INJECTION_KEYS: [&str; 9] = [
    "istio-injection",
    "istio.io/rev",
    "sidecar.istio.io/inject",
    "linkerd.io/inject",
    "vault.hashicorp.com/agent-inject",
    "dapr.io/enabled",
    "consul.hashicorp.com/connect-inject",
    "kuma.io/sidecar-injection",
    "sidecar.opentelemetry.io/inject",
];
/// A custom resource with one of these in its `spec` has an operator that makes pods.
const POD_MAKING_FIELDS: [&str; 9] = [
    "replicas",
    "containers",
    "podTemplate",
    "podSpec",
    "instances",
    "nodeSets",
    "tolerations",
    "jobTargetRef",
    "entrypoint",
];

const POD_SPEC_FIELDS: &str = "automountServiceAccountToken dnsConfig dnsPolicy enableServiceLinks \
    ephemeralContainers hostAliases hostIPC hostPID hostUsers hostname hostnameOverride imagePullSecrets os \
    readinessGates securityContext serviceAccount serviceAccountName setHostnameAsFQDN shareProcessNamespace subdomain";
const CONTAINER_FIELDS: &str = "args command env envFrom imagePullPolicy livenessProbe resizePolicy \
    restartPolicyRules securityContext stdin stdinOnce terminationMessagePath terminationMessagePolicy tty \
    volumeDevices volumeMounts workingDir";
const WORKLOAD_FIELDS: &str = "serviceName manualSelector managedBy \
    successPolicy rollbackTo templateGeneration";
const SCHEDULER_FIELDS: &str = "apiVersion kind metadata parallelism leaderElection clientConnection enableProfiling \
    enableContentionProfiling delayCacheUntilActive healthzBindAddress metricsBindAddress";

#[derive(Clone, Debug)]
pub(super) struct Note {
    pub topic: String,
    /// The object that it was seen in.
    pub subject: String,
}

/// One line for each topic, in the order in which they first came up.
pub(super) fn summarise<'a>(notes: impl Iterator<Item = &'a Note>) -> Vec<String> {
    let mut topics: IndexMap<&str, (&str, usize), FxBuildHasher> = IndexMap::default();
    for note in notes {
        topics.entry(&note.topic).or_insert((&note.subject, 0)).1 += 1;
    }
    let line = |(topic, (subject, count)): (&str, (&str, usize))| match count {
        1 => format!("{topic} ({subject})"),
        _ => format!("{topic} ({subject} and {} more)", count - 1),
    };
    topics.into_iter().map(line).collect()
}

/// The real fields of a type that podsim's own leaves out. `None` if its keys are not checked.
fn unmodelled_fields(owner: &str) -> Option<&'static str> {
    Some(match owner {
        "PodSpec" => POD_SPEC_FIELDS,
        "Container" => CONTAINER_FIELDS,
        "WorkloadSpec" => WORKLOAD_FIELDS,
        "SchedulerConfig" => SCHEDULER_FIELDS,
        "Resources" => "claims",
        "ContainerPort" => "name",
        "Pod" | "Workload" | "Budget" => "apiVersion kind",
        "PodTemplate" | "Affinity" | "NodeAffinity" | "PodAffinity" | "PreferredNodes"
        | "PreferredPods" | "PodAffinityTerm" | "NodeSelector" | "NodeSelectorTerm"
        | "Requirement" | "LabelSelector" | "Toleration" | "SpreadConstraint" | "Strategy"
        | "RollingUpdate" | "BudgetSpec" | "ProfileConfig" | "PluginChoice" | "PluginEntry"
        | "PluginConfig" | "ScoringStrategy" | "ResourceWeight" | "Shape" | "ShapePoint" => "",
        _ => return None,
    })
}

/// What to say of a key that Kubernetes does not know either, in a part that bears on scheduling.
fn misspelling(stray: &StrayField) -> Option<String> {
    // Other people's plugins have arguments of their own, so there only a near miss counts.
    if stray.owner == "PluginArguments" {
        let right = stray
            .known
            .iter()
            .find(|right| strsim::damerau_levenshtein(right, stray.key) <= 2)?;
        return Some(format!(
            "unknown field `{}`: did you mean `{right}`?",
            stray.key
        ));
    }
    let others = unmodelled_fields(stray.owner)?.split_whitespace();
    if others.clone().any(|field| field == stray.key)
        || stray.key == "status"
        || stray.key.starts_with('$')
    {
        return None;
    }
    let real: Vec<&str> = stray.known.iter().copied().chain(others).collect();
    let hint = match spelling::nearest(stray.key, &real) {
        Some(right) => format!("did you mean `{right}`?"),
        None if real.len() <= 8 => format!("choose from {}", real.join(", ")),
        None => "is it indented as it should be?".into(),
    };
    Some(format!("unknown field `{}`: {hint}", stray.key))
}

/// A fault for each stray field that is misspelt. A second reading notes the same ones again.
pub(super) fn misspellings(strays: &[StrayField]) -> Vec<Fault> {
    let found: BTreeSet<_> = strays
        .iter()
        .filter_map(|stray| Some((stray.at, misspelling(stray)?)))
        .collect();
    found
        .into_iter()
        .map(|(at, message)| Fault {
            path: String::new(),
            message,
            at,
        })
        .collect()
}

fn asks_for_sidecar(metadata: Node) -> Option<&'static str> {
    let maps = ["labels", "annotations"]
        .into_iter()
        .filter_map(|field| metadata.get(field));
    maps.flat_map(Node::entries).find_map(|(key, value)| {
        let known = INJECTION_KEYS.into_iter().find(|known| *known == key)?;
        (!matches!(&*value.spelling()?, "false" | "disabled")).then_some(known)
    })
}

/// Why new pods of a modelled object will be larger than it says, if they will.
pub(super) fn of_object(object: &Object, node: Node) -> Option<String> {
    let pod = match object {
        // A dumped pod has its sidecars already.
        Object::Pod(pod) if pod.metadata.is_from_dump() => return None,
        Object::Pod(_) | Object::Namespace(_) => node,
        _ => node
            .find(&["spec", "jobTemplate"])
            .unwrap_or(node)
            .find(&["spec", "template"])?,
    };
    let key = asks_for_sidecar(pod.get("metadata")?)?;
    Some(format!(
        "sidecar injection by {key}: new pods lack the sidecar's requests"
    ))
}

fn makes_pods(spec: Node) -> bool {
    POD_MAKING_FIELDS
        .iter()
        .any(|field| spec.get(field).is_some())
        || spec.texts().any(|(text, _)| text == "containers")
}

/// Why an object of a kind that podsim does not model matters, if it does.
pub(super) fn of_other_kind(group: &str, kind: &str, node: Node) -> Option<String> {
    let is_about_pods = || node.texts().any(|(text, _)| text == "pods");
    let effect = match kind {
        "CustomResourceDefinition" => return None,
        _ if group == "karpenter.sh" => {
            return Some(format!(
                "Karpenter's {kind}: it adds and removes no nodes here; use a pool with `autoscale`"
            ));
        }
        _ if group == "resource.k8s.io" => "pods are placed without regard to their devices",
        "MutatingWebhookConfiguration" | "MutatingAdmissionPolicy" if is_about_pods() => {
            "it may change pods, as sidecar injection does"
        }
        "VerticalPodAutoscaler" => "requests stay as they are",
        "ScaledObject" => "KEDA does not scale its target here",
        "PodGroup" | "Queue" | "ClusterQueue" | "LocalQueue" | "ElasticQuota" => {
            "pods are placed one by one, without gangs or queues"
        }
        "HelmRelease" | "HelmChart" | "Application" | "ApplicationSet" | "Kustomization" => {
            "what it would install is not in the input"
        }
        _ if node.get("spec").is_some_and(makes_pods) => {
            "the pods that its operator would make are not created"
        }
        _ => return None,
    };
    Some(format!("{kind}: {effect}"))
}
