//! Writes dumps as kubectl does, with objects as large as real ones: a pod is 10 KB of JSON.

use serde::Serialize;
use serde_json::ser::{PrettyFormatter, Serializer};
use serde_json::{Value, json};

const PODS_PER_NODE: usize = 30;
const PODS_PER_DEPLOYMENT: usize = 50;
const CREATED: &str = "2025-06-01T10:00:00Z";

#[derive(Clone, Copy)]
pub enum Format {
    Json,
    Yaml,
}

fn metadata(name: &str, labels: Value, owner: Option<(&str, &str)>) -> Value {
    let mut metadata = json!({
        "name": name, "namespace": "shop", "uid": format!("uid-{name}"), "labels": labels,
        "creationTimestamp": CREATED, "resourceVersion": "815",
        "annotations": {"checksum/config": "cda181423e5fd3b17fbdaa2433890ba3", "prometheus.io/scrape": "true"},
    });
    if let Some((kind, owner)) = owner {
        metadata["ownerReferences"] = json!([{
            "apiVersion": "apps/v1", "kind": kind, "name": owner, "uid": format!("uid-{owner}"),
            "controller": true, "blockOwnerDeletion": true,
        }]);
    }
    metadata
}

fn conditions(kinds: &[&str]) -> Value {
    let condition = |kind| json!({"type": kind, "status": "True", "lastProbeTime": null, "lastTransitionTime": CREATED});
    kinds.iter().map(condition).collect()
}

fn node() -> Value {
    let labels = json!({
        "kubernetes.io/hostname": "node-NODE", "kubernetes.io/os": "linux", "kubernetes.io/arch": "amd64",
        "topology.kubernetes.io/zone": "zone-ZONE", "eks.amazonaws.com/nodegroup": "main",
    });
    let size = json!({"cpu": "32", "memory": "128Gi", "pods": "110", "ephemeral-storage": "100Gi"});
    let mut metadata = metadata("node-NODE", labels, None);
    metadata["namespace"].take();
    json!({
        "apiVersion": "v1", "kind": "Node", "metadata": metadata, "spec": {},
        "status": {"allocatable": size, "capacity": size, "conditions": conditions(&["Ready"])},
    })
}

fn pod_spec() -> Value {
    let variable = |index| json!({"name": format!("SETTING_{index}"), "valueFrom": {"configMapKeyRef": {"key": format!("setting.{index}"), "name": "settings", "optional": true}}});
    let probe = json!({
        "httpGet": {"path": "/healthz", "port": 8080, "scheme": "HTTP"},
        "failureThreshold": 3, "periodSeconds": 10, "successThreshold": 1, "timeoutSeconds": 1,
    });
    json!({
        "containers": [{
            "name": "main", "image": "registry.example/shop/app-APP:1.4.2", "imagePullPolicy": "IfNotPresent",
            "args": ["--listen=:8080", "--address=$(POD_IP)"], "env": (0..10).map(variable).collect::<Value>(),
            "ports": [{"containerPort": 8080, "name": "http", "protocol": "TCP"}],
            "resources": {"requests": {"cpu": "500m", "memory": "1Gi"}, "limits": {"memory": "2Gi"}},
            "livenessProbe": probe, "readinessProbe": probe,
            "securityContext": {"allowPrivilegeEscalation": false, "capabilities": {"drop": ["ALL"]}},
            "terminationMessagePath": "/dev/termination-log", "terminationMessagePolicy": "File",
            "volumeMounts": [{"mountPath": "/etc/settings", "name": "settings"}],
        }],
        "dnsPolicy": "ClusterFirst", "restartPolicy": "Always", "schedulerName": "default-scheduler",
        "serviceAccountName": "shop", "terminationGracePeriodSeconds": 30,
        "volumes": [{"name": "settings", "configMap": {"name": "settings", "defaultMode": 420}}],
    })
}

fn pod_labels() -> Value {
    json!({"app": "app-APP", "pod-template-hash": "5d9c7b8f6"})
}

fn workload(kind: &str, name: &str, labels: &Value, owner: Option<(&str, &str)>) -> Value {
    let template = json!({"metadata": {"labels": labels}, "spec": pod_spec()});
    json!({
        "apiVersion": "apps/v1", "kind": kind, "metadata": metadata(name, labels.clone(), owner),
        "spec": {"replicas": PODS_PER_DEPLOYMENT, "selector": {"matchLabels": labels}, "template": template},
    })
}

fn pod() -> Value {
    let toleration = |key| json!({"key": key, "operator": "Exists", "effect": "NoExecute", "tolerationSeconds": 300});
    let mut spec = pod_spec();
    spec["nodeName"] = "node-NODE".into();
    spec["priority"] = 0.into();
    spec["tolerations"] = [
        "node.kubernetes.io/not-ready",
        "node.kubernetes.io/unreachable",
    ]
    .map(toleration)
    .to_vec()
    .into();
    let owner = Some(("ReplicaSet", "app-APP-5d9c7b8f6"));
    json!({
        "apiVersion": "v1", "kind": "Pod", "metadata": metadata("app-APP-5d9c7b8f6-SERIAL", pod_labels(), owner), "spec": spec,
        "status": {"phase": "Running", "qosClass": "Burstable", "startTime": CREATED, "conditions": conditions(&["PodScheduled", "Ready"])},
    })
}

/// The text of one item of the list, with its placeholders still in it.
fn item_text(object: &Value, format: Format) -> String {
    match format {
        Format::Yaml => serde_saphyr::to_string(&[object]).expect("JSON values are YAML too"),
        Format::Json => {
            let mut bytes = Vec::new();
            let mut writer =
                Serializer::with_formatter(&mut bytes, PrettyFormatter::with_indent(b"    "));
            object
                .serialize(&mut writer)
                .expect("memory takes any write");
            format!("\n{},", String::from_utf8_lossy(&bytes)).replace('\n', "\n        ")
        }
    }
}

/// A dump of this many nodes, with 30 pods on each. `nodes` must be a multiple of 5.
pub fn dump(nodes: usize, format: Format) -> String {
    let deployment = workload("Deployment", "app-APP", &json!({"app": "app-APP"}), None);
    let set = workload(
        "ReplicaSet",
        "app-APP-5d9c7b8f6",
        &pod_labels(),
        Some(("Deployment", "app-APP")),
    );
    let [node, deployment, set, pod] =
        [node(), deployment, set, pod()].map(|object| item_text(&object, format));
    let mut text = String::from(match format {
        Format::Json => "{\n    \"apiVersion\": \"v1\",\n    \"items\": [",
        Format::Yaml => "apiVersion: v1\nitems:\n",
    });
    for index in 0..nodes {
        text += &node
            .replace("NODE", &index.to_string())
            .replace("ZONE", &(index % 3).to_string());
    }
    for serial in 0..nodes * PODS_PER_NODE {
        let app = (serial / PODS_PER_DEPLOYMENT).to_string();
        if serial % PODS_PER_DEPLOYMENT == 0 {
            text += &(deployment.replace("APP", &app) + &set.replace("APP", &app));
        }
        text += &pod
            .replace("APP", &app)
            .replace("SERIAL", &serial.to_string())
            .replace("NODE", &(serial % nodes).to_string());
    }
    match format {
        Format::Json => {
            text.pop();
            text + "\n    ],\n    \"kind\": \"List\"\n}\n"
        }
        Format::Yaml => text + "kind: List\n",
    }
}
