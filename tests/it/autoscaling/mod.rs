//! The three autoscalers. Every expected value is worked from the upstream rule, in a comment.

mod descheduler;
mod pod_autoscaler;
mod properties;
mod scale_down;
mod scale_up;

use std::sync::Arc;

use podsim::outcome::{History, Subject, Summary};

use crate::support::{self, budget};

/// Pods start in 4 s and stop in 2 s, and nodes start in 63 s: none ends on a scan or a sync.
fn scenario(spec: &str) -> String {
    let timing = "timing: {podStartup: 4s, podShutdown: 2s, nodeStartup: 63s}";
    support::scenario(&format!("{timing}, {spec}"))
}

/// A pool whose nodes have 4 cpus and 16 GiB.
fn pool(name: &str, fields: &str) -> String {
    format!("{{name: {name}, allocatable: {{cpu: 4, memory: 16Gi}}, {fields}}}")
}

fn pod_spec(requests: &str, fields: &str) -> String {
    format!(
        "{{containers: [{{name: main, image: app, resources: {{requests: {{{requests}}}}}}}], {fields}}}"
    )
}

fn workload(kind: &str, name: &str, fields: &str, pod_spec: &str) -> String {
    format!(
        "{{apiVersion: apps/v1, kind: {kind}, metadata: {{name: {name}}}, spec: {{
          selector: {{matchLabels: {{app: {name}}}}},
          template: {{metadata: {{labels: {{app: {name}}}}}, spec: {pod_spec}}}, {fields}}}}}"
    )
}

fn deployment(name: &str, replicas: u32, requests: &str, pod_fields: &str) -> String {
    workload(
        "Deployment",
        name,
        &format!("replicas: {replicas}"),
        &pod_spec(requests, pod_fields),
    )
}

/// A running pod of a dump. Its ReplicaSet `app` is absent, so a copy replaces it when it goes.
fn running(name: &str, app: &str, node: &str, cpu: &str, metadata: &str, fields: &str) -> String {
    let spec = pod_spec(
        &format!("cpu: {cpu}"),
        &format!("nodeName: {node}, {fields}"),
    );
    format!(
        "{{apiVersion: v1, kind: Pod, metadata: {{name: {name}, uid: {name}, labels: {{app: {app}}},
          ownerReferences: [{{apiVersion: apps/v1, kind: ReplicaSet, name: {app}, controller: true}}], {metadata}}},
          spec: {spec}, status: {{phase: Running, conditions: [{{type: Ready, status: 'True'}}]}}}}"
    )
}

struct Played {
    summary: Summary,
    history: History,
}

fn try_play(documents: &[String]) -> Result<Played, String> {
    let inputs = podsim::input::Inputs::from_text(&documents.join("\n---\n"), &Default::default());
    let scenario = inputs
        .and_then(|inputs| inputs.scenario(&Default::default()))
        .map_err(|error| error.to_string())?;
    let mut simulation = podsim::Simulation::new(
        Arc::new(scenario),
        &podsim::RunOptions {
            history: true,
            ..Default::default()
        },
    )
    .map_err(|error| error.to_string())?;
    simulation.run();
    let outcome = simulation.outcome();
    Ok(Played {
        summary: outcome.summary,
        history: outcome.history.unwrap(),
    })
}

fn play(documents: &[String]) -> Played {
    try_play(documents).unwrap_or_else(|error| panic!("{error}"))
}

impl Played {
    /// The second, subject and message of each event with this reason.
    fn events(&self, reason: &str) -> Vec<(u32, &str, &str)> {
        let events = self
            .history
            .events
            .iter()
            .filter(|event| event.reason == reason);
        let described = events.map(|event| {
            let name = match &event.subject {
                Subject::Pod(pod) => self.history.pod_name(&self.history.pods[*pod as usize]),
                Subject::Other(path) => &path[2],
            };
            (
                event.time.as_seconds() as u32,
                name,
                event.message.as_deref().unwrap_or_default(),
            )
        });
        described.collect()
    }

    fn seconds_of(&self, reason: &str) -> Vec<u32> {
        self.events(reason).iter().map(|event| event.0).collect()
    }

    fn leaves_out(&self, what: &str) -> bool {
        self.summary
            .not_modelled
            .iter()
            .any(|note| note.contains(what))
    }

    fn assumes(&self, what: &str) -> bool {
        self.summary
            .assumptions
            .iter()
            .any(|note| note.contains(what))
    }
}
