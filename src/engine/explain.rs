//! Finding the attempt that a user asks about, and replaying the run up to it.

use std::sync::Arc;

use super::{RunOptions, Simulation, SimulationError};
use crate::cluster::{Cluster, PodId, PodState};
use crate::model::scenario::{Scenario, split_workload};
use crate::outcome::Explanation;
use crate::scheduler::Watch;
use crate::time::Time;

/// The pod of that name, or of the workload of that name: one that waits, else its newest.
fn subject(cluster: &Cluster, text: &str) -> Result<PodId, String> {
    let (namespace, name) = split_workload(text);
    let elsewhere = || {
        let mut named = cluster
            .pods()
            .map(|(id, _)| id)
            .filter(|&id| !text.contains('/') && cluster.pod_name(id) == name);
        named.next().filter(|_| named.next().is_none())
    };
    if let Some(pod) = cluster.find_pod(namespace, name) {
        return Ok(pod);
    }
    let workload = match cluster.find_workload(text) {
        Ok(workload) => workload,
        Err(why) => {
            let advice = "`podsim get pods` lists the pods, and `--at` looks at an earlier time";
            return elsewhere().ok_or_else(|| {
                format!(
                    "there is no pod `{text}` at {}, and {why}\n{advice}",
                    cluster.now()
                )
            });
        }
    };
    let interest = |&id: &PodId| {
        let pod = cluster.pod(id);
        (pod.state.is_waiting(), pod.state.is_active(), pod.serial)
    };
    let pod = cluster.family_pods(workload).max_by_key(interest);
    pod.ok_or_else(|| {
        format!(
            "{} has no pods at {}: `podsim get events` may say why",
            cluster.owner(workload).path(),
            cluster.now()
        )
    })
}

/// Replacements of a pod's victims may wake it again in the instant that it preempts them. The
/// attempt that preempted is then the one to show.
fn most_telling(watch: Watch) -> Option<Explanation> {
    let last = watch.last.map(|seen| seen.explain());
    let Some(mut preempting) = watch.preempting.map(|seen| seen.explain()) else {
        return last;
    };
    if let Some(node) = last.and_then(|last| last.node) {
        preempting.notes.push(format!(
            "Later in the same instant, it was placed on {node}."
        ));
    }
    Some(preempting)
}

impl Simulation {
    /// The last scheduling attempt, up to `at` or the end, for `[NAMESPACE/]NAME`: a pod or a
    /// workload.
    pub fn explain(
        scenario: Arc<Scenario>,
        pod: &str,
        at: Option<Time>,
    ) -> Result<Explanation, SimulationError> {
        let options = RunOptions::default();
        let mut first = Simulation::new(Arc::clone(&scenario), &options)?;
        first.run_to(at);

        let id = subject(&first.cluster, pod).map_err(SimulationError::NoSuchPod)?;
        let mut explanation = None;
        if let Some(instant) = first.last_attempt(id) {
            let mut second = Simulation::new(scenario, &options)?;
            second.scheduler.watch.instants.insert(instant);
            second.scheduler.watch.subject = Some(first.cluster.pod(id).serial);
            second.run_until(instant);
            explanation = most_telling(second.scheduler.watch);
        }
        let mut explanation = explanation.unwrap_or_else(|| first.explain_as_if_new(id));
        if let Err(failure) = first.check_commands() {
            explanation.notes.push(format!("Beware that {failure}"));
        }
        let notes = first
            .scenario
            .not_modelled
            .iter()
            .chain(&first.cluster.notes.not_modelled);
        Ok(Explanation {
            assumptions: first.assumptions(),
            not_modelled: notes.cloned().collect(),
            ..explanation
        })
    }

    /// When the scheduler may last have tried the pod.
    fn last_attempt(&self, id: PodId) -> Option<Time> {
        let pod = self.cluster.pod(id);
        if pod.state.has(PodState::BOUND) {
            return Some(pod.scheduled).filter(|time| *time >= Time::ZERO);
        }
        self.scheduler
            .last_failures()
            .find(|(other, _)| *other == id)
            .map(|(_, time)| time)
    }

    /// For a pod that the scheduler has never tried.
    fn explain_as_if_new(&self, id: PodId) -> Explanation {
        let mut sandbox = self.scheduler.sandbox(&self.cluster);
        let Some(node) = self.cluster.pod(id).node else {
            return sandbox.explain(id, 0);
        };
        let stand_in = sandbox.unbind(id);
        let mut explanation = sandbox.explain(stand_in, 0);
        let node = self.cluster.node(node).name();
        explanation.notes.push(format!(
            "It came already bound to {node}, so this is as if it were placed anew."
        ));
        explanation
    }
}
