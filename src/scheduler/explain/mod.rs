//! One attempt made again in a sandbox, with every step written down.

mod particulars;
mod remedies;
mod repairs;

use fearless_simd::dispatch;

use super::Sandbox;
use super::cycle::{Attempt, ByNode, Scratch, Terms, Trial, View, Workspace};
use super::lanes::{Lanes, WIDTH, slices_of};
use super::plugins::Plugin;
use super::plugins::default_preemption::Preemption;
use super::plugins::node_resources::Weights;
use crate::cluster::{NewPod, PodId};
use crate::model::Text;
use crate::outcome::{Explanation, Named, NodeDetail, NodeVerdict, Victims};

impl Sandbox {
    /// Takes a pod off its node, and gives the waiting pod that stands in for it.
    pub fn unbind(&mut self, id: PodId) -> PodId {
        let pod = self.cluster.pod(id).clone();
        let requests = *self.cluster.requests(&pod);
        self.cluster.remove_pod(id);
        let copy = NewPod::new(pod.name, pod.class, self.cluster.now());
        self.cluster.add_pod(NewPod {
            requests: Some(requests),
            pin: pod.pin,
            ..copy
        })
    }

    /// `lot` is the pod's own, which breaks ties as it did in the run.
    pub fn explain(mut self, pod: PodId, lot: u32) -> Explanation {
        let mut explanation = Explanation {
            pod: self.cluster.pod_path(pod),
            at_seconds: self.cluster.now().as_seconds(),
            ..Explanation::default()
        };
        let hold_up = self.hold_up(pod);
        if hold_up.is_none() {
            let (attempt, workspace) = self.placer.prepare(&mut self.cluster, pod);
            record(&attempt, workspace, lot, &mut explanation);
        }
        explanation.cluster_size = self.cluster.node_ids().len();
        explanation.decided_by = deciding_plugin(&explanation);
        if explanation.node.is_none() && explanation.preemption.is_none() {
            explanation.remedies = self.remedies(pod, hold_up.as_ref().map(|(_, repair)| repair));
        }
        explanation.notes.extend(hold_up.map(|(note, _)| note));
        explanation
    }

    /// What keeps the scheduler from even trying the pod, and the way out.
    fn hold_up(&self, pod: PodId) -> Option<(String, repairs::Repair)> {
        let spec = &self.cluster.class(self.cluster.pod(pod).class).key.spec;
        let Some(profile) = self.placer.plans.profile_for(spec) else {
            let known = self.placer.plans.profile(0).name.clone();
            return Some((
                format!(
                    "No scheduler profile is named {}, so nothing tries to place it.",
                    spec.scheduler()
                ),
                repairs::Repair::UseScheduler(known),
            ));
        };
        let gates: Vec<_> = spec
            .scheduling_gates
            .iter()
            .map(|gate| &*gate.name)
            .collect();
        let is_gated = !gates.is_empty() && self.placer.plans.profile(profile).honors_gates;
        is_gated.then(|| {
            (
                format!(
                    "It is not tried while it has scheduling gates: {}.",
                    gates.join(", ")
                ),
                repairs::Repair::RemoveGates,
            )
        })
    }
}

fn record(attempt: &Attempt, workspace: &mut Workspace, lot: u32, explanation: &mut Explanation) {
    let name_at = |position| {
        attempt
            .cluster
            .node(attempt.snapshot.node_at(position))
            .name()
            .clone()
    };
    let start = workspace.start;
    explanation.nodes = verdicts(attempt, workspace);
    workspace.start = start;
    if let Some(position) = workspace.choose(attempt, lot) {
        explanation.node = Some(name_at(position));
        if attempt.fitting_nomination().is_some() {
            explanation.notes.push(
                "It had preempted pods on that node, which is then taken without looking further."
                    .to_owned(),
            );
        }
        return;
    }
    let failure = workspace.fail(
        attempt,
        Terms {
            lot,
            wants_message: true,
        },
    );
    explanation.message = failure.message;
    match failure.preemption {
        Preemption::Found { node, victims } => {
            let victims = victims
                .iter()
                .map(|&victim| attempt.cluster.pod_path(victim))
                .collect();
            explanation.preemption = Some(Victims {
                node: attempt.cluster.node(node).name().clone(),
                victims,
            });
        }
        Preemption::Waits => explanation
            .notes
            .push("It has preempted other pods, and waits for them to shut down.".to_owned()),
        _ => {}
    }
}

/// Every node that the search looks at, in that order.
fn verdicts(attempt: &Attempt, workspace: &mut Workspace) -> Vec<NodeVerdict> {
    let (count, start) = (attempt.snapshot.node_count(), workspace.start);
    let found = workspace.search(attempt);
    let examined: Vec<usize> = match (attempt.fitting_nomination(), attempt.named_positions()) {
        (Some(nominated), _) if found.feasible > 0 => vec![nominated],
        (_, Some(named)) => named[..found.examined].to_vec(),
        _ => (0..found.examined)
            .map(|step| (start + step) % count)
            .collect(),
    };
    let mut scored = scores_by_plugin(attempt, workspace).into_iter();
    let verdict = |position| {
        let mut trial = Trial::new(attempt, position);
        let rejected = attempt.judge(&mut trial, |check, trial| {
            let (particulars, distance) = particulars::of(attempt, check, trial);
            let plugin = attempt.profile.plugin_name(check.plugin).into();
            NodeDetail::Rejected {
                plugin,
                reasons: attempt.reasons(check, trial),
                particulars,
                distance,
            }
        });
        let (name, feasible) = (
            attempt.cluster.node(trial.node).name().clone(),
            rejected.is_none(),
        );
        let detail = rejected.unwrap_or_else(|| {
            let scores = scored.next().unwrap_or_default();
            NodeDetail::Scored {
                total: scores.values().sum(),
                scores,
            }
        });
        NodeVerdict {
            name,
            feasible,
            detail,
        }
    };
    examined.into_iter().map(verdict).collect()
}

/// Runs each score plugin alone, and gives every node of the window what it got from each.
fn scores_by_plugin(attempt: &Attempt, workspace: &Workspace) -> Vec<Named<i64>> {
    let window: Vec<_> = slices_of(&workspace.scores.window).collect();
    let (mut sheet, mut scratch) = (ByNode::default(), Scratch::default());
    let mut by_node =
        vec![Named::default(); window.iter().flat_map(|slice| slice.positions()).count()];
    let (settings, columns) = (&attempt.plan.resources, &attempt.snapshot.columns);
    for &(plugin, _) in attempt
        .profile
        .scorers
        .iter()
        .filter(|_| !window.is_empty())
    {
        let scorer = attempt
            .plan
            .scorers
            .iter()
            .find(|(other, ..)| *other == plugin);
        let constant = attempt
            .plan
            .constant_scores
            .iter()
            .find(|(other, _)| *other == plugin);
        sheet.totals =
            vec![Lanes([constant.map_or(0.0, |(_, score)| *score); WIDTH]); window.len()];
        let (fit, balance) = (settings.weights.fit, settings.weights.balance);
        let mut score_resources = |weights| {
            for (slice, totals) in window.iter().zip(&mut sheet.totals) {
                let nodes = (columns, slice.block);
                *totals = dispatch!(attempt.level, simd => attempt.demand.score(simd, settings, weights, nodes));
            }
        };
        match (plugin, scorer) {
            (_, Some((_, weight, scorer))) => {
                let mut view = View {
                    attempt,
                    window: &workspace.scores.window,
                    feasible: by_node.len(),
                    scratch: &mut scratch,
                };
                dispatch!(attempt.level, simd => scorer.add_scores(simd, &mut view, *weight, &mut sheet))
            }
            (Plugin::NodeResourcesFit, _) => score_resources(Weights { fit, balance: 0.0 }),
            (Plugin::NodeResourcesBalancedAllocation, _) if !attempt.demand.skips_balance() => {
                score_resources(Weights { fit: 0.0, balance })
            }
            _ if constant.is_none() => continue,
            _ => {}
        }
        let name = Text::from(attempt.profile.plugin_name(plugin));
        let values = window
            .iter()
            .zip(&sheet.totals)
            .flat_map(|(slice, totals)| {
                slice.positions().map(|position| totals.0[position % WIDTH])
            });
        for (node, value) in by_node.iter_mut().zip(values) {
            node.insert(name.clone(), value as i64);
        }
    }
    by_node
}

/// The plugin that gave the chosen node its widest lead over the best node with a lower total.
fn deciding_plugin(explanation: &Explanation) -> Option<Text> {
    let ranking = explanation.ranking();
    let (_, winner, best) = ranking.first()?;
    let (_, runner_up, _) = ranking.iter().find(|(_, _, total)| total < best)?;
    let leads = winner
        .iter()
        .map(|(plugin, score)| (plugin, score - runner_up.get(plugin).unwrap_or(&0)));
    leads
        .min_by_key(|(_, lead)| -lead)
        .map(|(plugin, _)| plugin.clone())
}
