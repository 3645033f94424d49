//! Building Kubernetes objects as JSON, and asking podsim what became of them.

use serde_json::{Value, json};

use crate::support;

pub const CREATED: &str = "2026-03-01T12:00:00Z";
pub const ZONE: &str = "topology.kubernetes.io/zone";

/// `base` with a JSON merge patch applied.
pub fn with(mut base: Value, patch: Value) -> Value {
    json_patch::merge(&mut base, &patch);
    base
}

pub fn object(kind: &str, name: &str, fields: Value) -> Value {
    let version = match kind {
        "Deployment" | "ReplicaSet" | "StatefulSet" | "DaemonSet" => "apps/v1",
        "Job" => "batch/v1",
        "PodDisruptionBudget" => "policy/v1",
        "PriorityClass" => "scheduling.k8s.io/v1",
        "RuntimeClass" => "node.k8s.io/v1",
        "StorageClass" => "storage.k8s.io/v1",
        "Scenario" => "podsim/v1",
        _ => "v1",
    };
    with(
        json!({"apiVersion": version, "kind": kind, "metadata": {"name": name}}),
        fields,
    )
}

/// The object as a cluster would have stored it.
pub fn dumped(object: Value) -> Value {
    let uid = format!("uid-{}", object["metadata"]["name"].as_str().unwrap());
    with(
        object,
        json!({"metadata": {"uid": uid, "creationTimestamp": CREATED}}),
    )
}

/// A node with 4 cpus.
pub fn node(name: &str, zone: &str) -> Value {
    let labels = json!({"kubernetes.io/hostname": name, ZONE: zone});
    let allocatable = json!({"cpu": "4", "memory": "16Gi", "pods": "110"});
    object(
        "Node",
        name,
        json!({"metadata": {"labels": labels}, "status": {"allocatable": allocatable}}),
    )
}

pub fn containers(resources: Value) -> Value {
    json!({"containers": [{"name": "app", "image": "app:1", "resources": resources}]})
}

pub fn pod(name: &str, spec: Value) -> Value {
    object(
        "Pod",
        name,
        json!({"spec": with(containers(json!({})), spec)}),
    )
}

/// A dumped pod that is Running and Ready.
pub fn running(name: &str, node: &str) -> Value {
    let status = json!({"phase": "Running", "conditions": [{"type": "Ready", "status": "True"}]});
    with(
        dumped(pod(name, json!({"nodeName": node}))),
        json!({"status": status}),
    )
}

pub fn owned_by(kind: &str, name: &str, labels: Value, child: Value) -> Value {
    let owner = json!({"apiVersion": "apps/v1", "kind": kind, "name": name, "uid": format!("uid-{name}"), "controller": true});
    with(
        child,
        json!({"metadata": {"labels": labels, "ownerReferences": [owner]}}),
    )
}

/// A workload whose pods are labelled `app=NAME`.
pub fn workload(kind: &str, name: &str, replicas: u32, pod_spec: Value) -> Value {
    let labels = json!({"app": name});
    let template =
        json!({"metadata": {"labels": labels}, "spec": with(containers(json!({})), pod_spec)});
    let spec =
        json!({"replicas": replicas, "selector": {"matchLabels": labels}, "template": template});
    object(kind, name, json!({"spec": spec}))
}

pub fn timeline(steps: Value) -> Value {
    object("Scenario", "test", json!({"spec": {"timeline": steps}}))
}

/// An input, and the flags to run it with.
pub struct Case {
    items: Vec<Value>,
    flags: Vec<String>,
}

impl Case {
    pub fn of(items: impl IntoIterator<Item = Value>) -> Case {
        Case {
            items: items.into_iter().collect(),
            flags: Vec::new(),
        }
    }

    /// Adds a command to run once the cluster has settled.
    pub fn then(mut self, command: &str) -> Case {
        self.flags.extend(["--do".to_owned(), command.to_owned()]);
        self
    }

    fn ask(&self, command: &[&str]) -> Value {
        let list = json!({"apiVersion": "v1", "kind": "List", "items": self.items});
        let flags: Vec<&str> = self.flags.iter().map(String::as_str).collect();
        support::json(command, &list.to_string(), &flags)
    }

    pub fn summary(&self) -> Value {
        self.ask(&["run", "--summary-only"])
    }

    /// At the end of the run.
    pub fn get(&self, kinds: &str) -> Vec<Value> {
        self.ask(&["get", kinds])["items"]
            .as_array()
            .unwrap()
            .clone()
    }

    pub fn get_at(&self, kinds: &str, time: &str) -> Vec<Value> {
        let list = self.ask(&["get", kinds, "--at", time]);
        list["items"].as_array().unwrap().clone()
    }

    /// Whether one of the assumptions contains `words`.
    pub fn assumes(&self, words: &str) -> bool {
        let summary = self.summary();
        let mut assumptions = summary["assumptions"].as_array().unwrap().iter();
        assumptions.any(|one| one.as_str().unwrap().contains(words))
    }

    /// The message of the first command that failed.
    pub fn failure(&self) -> String {
        let summary = self.summary();
        let mut commands = summary["commands"].as_array().unwrap().iter();
        let failed = commands.find(|command| command["ok"] == false);
        failed.expect("no command failed")["message"]
            .as_str()
            .unwrap()
            .to_owned()
    }
}

pub fn names(objects: &[Value]) -> Vec<String> {
    support::texts(objects, "/metadata/name")
}

pub fn places(pods: &[Value]) -> Vec<String> {
    support::texts(pods, "/spec/nodeName")
}
