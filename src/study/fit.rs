//! `fit`: how many more replicas of a workload the scheduler places without preempting.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::sync::Arc;

use super::StudyError;
use crate::api;
use crate::cluster::{ClassId, Cluster, NewPod, NodeId, OwnerId, PodId};
use crate::controllers;
use crate::engine::{RunOptions, Simulation};
use crate::model::scenario::{PODS_MAX, Scenario};
use crate::model::{Kind, Text};
use crate::outcome::FitReport;
use crate::scheduler::Sandbox;

/// Runs the Scenario to its end, then adds replicas one by one until one cannot be placed.
pub fn fit(scenario: Arc<Scenario>, workload: &str) -> Result<FitReport, StudyError> {
    let mut simulation = Simulation::new(scenario, &RunOptions::default())?;
    simulation.run();
    simulation.check_commands()?;
    let id = simulation.cluster().find_workload(workload)?;
    let mut sandbox = simulation.sandbox();
    let mut replicas = Replicas::of(&mut sandbox.cluster, id)?;
    let mut placed: BTreeMap<Text, u64> = BTreeMap::new();
    let message = loop {
        let pod = replicas.create(&mut sandbox.cluster);
        match pod.and_then(|pod| place(&mut sandbox, pod)) {
            Ok(node) => {
                let name = sandbox.cluster.node(node).name();
                *placed.entry(name.clone()).or_default() += 1;
            }
            Err(message) => break message,
        }
    };
    let mut nodes: Vec<(Text, u64)> = placed.into_iter().collect();
    nodes.sort_by_key(|(_, count)| Reverse(*count));
    let (owner, summary) = (simulation.cluster().owner(id), simulation.summary());
    Ok(FitReport {
        workload: owner.path().into(),
        replicas: simulation.cluster().family_counts(id).active,
        fits: nodes.iter().map(|(_, count)| count).sum(),
        nodes: nodes.into_iter().collect(),
        message,
        assumptions: summary.assumptions,
        not_modelled: summary.not_modelled,
    })
}

fn place(sandbox: &mut Sandbox, pod: PodId) -> Result<NodeId, String> {
    let class = sandbox.cluster.class(sandbox.cluster.pod(pod).class);
    match class.key.spec.scheduling_gates.first() {
        Some(gate) => Err(format!(
            "its pods wait for the scheduling gate {}",
            gate.name
        )),
        None => sandbox.schedule(pod),
    }
}

/// For a workload that has no template.
fn newest_class(cluster: &Cluster, owner: OwnerId) -> Option<ClassId> {
    let pods = cluster.family_pods(owner).map(|id| cluster.pod(id));
    pods.max_by_key(|pod| pod.serial).map(|pod| pod.class)
}

/// Makes further pods as their controller would.
enum Replicas {
    /// All of one class, or all refused by admission.
    Alike {
        owner: OwnerId,
        class: Result<ClassId, String>,
    },
    /// A StatefulSet's, each with labels and claims of its own.
    Numbered { owner: OwnerId, next: u32 },
}

impl Replicas {
    fn of(cluster: &mut Cluster, id: OwnerId) -> Result<Replicas, String> {
        let workload = cluster.owner(id);
        let path = workload.path();
        if workload.kind.name() == "DaemonSet" {
            return Err(format!(
                "{path} is a DaemonSet, which has one pod a node and no replicas to add"
            ));
        }
        let template = workload
            .object
            .as_ref()
            .and_then(|one| one.spec.pod_template());
        if let Some(node) = template.and_then(|template| template.spec.node_name.as_ref()) {
            return Err(format!(
                "{path} has `nodeName: {node}`, so the scheduler never sees its pods: use a nodeSelector instead"
            ));
        }
        if workload.is(Kind::StatefulSet) {
            let ordinals = workload.object.as_ref().and_then(|set| set.spec.ordinals);
            let next = ordinals
                .unwrap_or_default()
                .start
                .saturating_add(workload.replicas);
            return Ok(Replicas::Numbered { owner: id, next });
        }
        let owner = cluster.new_replica_set(id).unwrap_or(id);
        let object = cluster.owner(owner).object.clone();
        let class = match object.as_ref().and_then(|one| one.spec.pod_template()) {
            Some(template) => api::admit_template(cluster, owner, template)
                .map_err(|why| api::forbidden(&cluster.owner(owner).name, &why)),
            None => Ok(newest_class(cluster, owner)
                .ok_or_else(|| format!("{path} has no pod left from which to copy a replica"))?),
        };
        Ok(Replicas::Alike { owner, class })
    }

    fn create(&mut self, cluster: &mut Cluster) -> Result<PodId, String> {
        if u64::from(cluster.pod_counts().total) >= PODS_MAX {
            return Err(format!("podsim holds at most {PODS_MAX} pods at one time"));
        }
        match self {
            Replicas::Alike { owner, class } => {
                let name = cluster.generate_name(*owner);
                api::create_pod(cluster, NewPod::new(name, class.clone()?, cluster.now()))
            }
            Replicas::Numbered { owner, next } => {
                let ordinal = std::mem::replace(next, next.saturating_add(1));
                controllers::create_member(cluster, *owner, ordinal)
            }
        }
    }
}
