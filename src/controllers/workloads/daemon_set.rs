//! DaemonSets: a pod on each node that suits, looked at a node at a time.

use std::collections::BTreeSet;
use std::sync::Arc;

use smallvec::SmallVec;

use super::Tools;
use super::factory::retire;
use crate::api;
use crate::cluster::{
    ClassId, Cluster, IdVec, NewPod, NodeId, Owner, OwnerId, PodChange, PodId, PodState,
    template_hash,
};
use crate::model::keys;
use crate::model::node::Node;
use crate::model::pod::PodSpec;
use crate::model::policy::CountOrPercent;
use crate::model::rules::{Effect, Toleration};
use crate::model::workload::StrategyKind;

/// What the controller tolerates for every pod, with no time limit.
const TOLERATED: [(&str, Effect); 6] = [
    (keys::TAINT_NOT_READY, Effect::NoExecute),
    (keys::TAINT_UNREACHABLE, Effect::NoExecute),
    (keys::TAINT_DISK_PRESSURE, Effect::NoSchedule),
    (keys::TAINT_MEMORY_PRESSURE, Effect::NoSchedule),
    (keys::TAINT_PID_PRESSURE, Effect::NoSchedule),
    (keys::TAINT_UNSCHEDULABLE, Effect::NoSchedule),
];

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
enum Fit {
    #[default]
    Absent,
    Unfit,
    /// It keeps a pod that it has, and gets no new one.
    Keeps,
    Wants,
}

/// A node's part in a rollout.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
enum Stage {
    #[default]
    Quiet,
    /// It has only an outdated pod, which is available.
    Outdated,
    /// The same, but a taint keeps out the new pod that would surge beside it.
    Stranded,
    /// It uses up one of `maxUnavailable`, or of `maxSurge`.
    Busy,
}

#[derive(Clone, Debug, Default)]
struct Post {
    pods: SmallVec<[PodId; 2]>,
    fit: Fit,
    stage: Stage,
    is_dirty: bool,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
enum Rolling {
    #[default]
    OnDelete,
    Replacing(CountOrPercent),
    Surging(CountOrPercent),
}

#[derive(Clone, Debug, Default)]
pub struct DaemonSet {
    /// The template's revision and the strategy, which the rest was worked out for.
    plan: Option<(u64, Rolling)>,
    /// With the tolerations that the controller adds.
    spec: PodSpec,
    posts: IdVec<NodeId, Post>,
    changed_nodes: Vec<NodeId>,
    dirty: Vec<NodeId>,
    /// Every node that is `Outdated`, and some that no longer are.
    outdated: Vec<NodeId>,
    stranded: BTreeSet<NodeId>,
    desired: u32,
    busy: u32,
}

fn tolerant_spec(owner: &Owner) -> PodSpec {
    let mut spec = owner
        .template()
        .map(|template| PodSpec::clone(&template.spec))
        .unwrap_or_default();
    let network = spec
        .host_network
        .then_some((keys::TAINT_NETWORK_UNAVAILABLE, Effect::NoSchedule));
    for (key, effect) in TOLERATED.into_iter().chain(network) {
        let added = Toleration::exists(key, effect);
        spec.tolerations.retain(|own| {
            (&own.key, own.operator, own.effect) != (&added.key, added.operator, added.effect)
        });
        spec.tolerations.push(added);
    }
    spec
}

fn fit(spec: &PodSpec, node: &Node) -> Fit {
    let has = |effect| {
        node.untolerated_taints(&spec.tolerations)
            .any(|taint| taint.effect == effect)
    };
    let is_named = spec
        .node_name
        .as_ref()
        .is_none_or(|name| *name == node.metadata.name);
    if !is_named || !spec.selects_node(node) || has(Effect::NoExecute) {
        Fit::Unfit
    } else if has(Effect::NoSchedule) {
        Fit::Keeps
    } else {
        Fit::Wants
    }
}

/// Whether the DaemonSet would create a pod for such a node.
pub fn daemon_runs_on(owner: &Owner, node: &Node) -> bool {
    fit(&tolerant_spec(owner), node) == Fit::Wants
}

/// The class of the DaemonSet's new pods. Each pod's `pin` replaces the required node affinity.
pub fn daemon_class(cluster: &mut Cluster, id: OwnerId) -> Result<ClassId, String> {
    let owner = cluster.owner(id);
    let mut template = owner.template().cloned().unwrap_or_default();
    let mut spec = tolerant_spec(owner);
    spec.affinity.node_affinity.required = None;
    template.spec = Arc::new(spec);
    let labels = &mut template.labels;
    labels.insert(
        keys::CONTROLLER_REVISION_HASH,
        template_hash(template.revision),
    );
    labels.insert(
        keys::POD_TEMPLATE_GENERATION,
        owner.revision_label(template.revision),
    );
    api::admit_template(cluster, id, &template)
}

fn rolling_of(owner: &Owner) -> Rolling {
    let strategy = owner.strategy();
    let rolling = strategy.rolling_update.unwrap_or_default();
    match rolling.max_surge.filter(|surge| surge.of_rounded_up(1) > 0) {
        _ if strategy.kind == StrategyKind::OnDelete => Rolling::OnDelete,
        Some(surge) => Rolling::Surging(surge),
        None => Rolling::Replacing(rolling.max_unavailable.unwrap_or(CountOrPercent::Count(1))),
    }
}

fn is_available(cluster: &Cluster, pod: PodId) -> bool {
    cluster.pod(pod).state.has(PodState::AVAILABLE)
}

impl DaemonSet {
    pub fn observe_node(&mut self, node: NodeId) {
        self.changed_nodes.push(node);
    }

    pub fn observe_pod(&mut self, cluster: &Cluster, change: &PodChange) -> bool {
        let node = change.node.or(cluster.pod(change.pod).pin);
        let Some(node) = node.filter(|_| !change.is_binding()) else {
            return false;
        };
        let pods = &mut self.posts.entry(node).pods;
        if !change.after.exists() {
            pods.retain(|pod| *pod != change.pod);
        } else if !pods.contains(&change.pod) {
            pods.push(change.pod);
        }
        self.mark(node);
        true
    }

    fn mark(&mut self, node: NodeId) {
        if !std::mem::replace(&mut self.posts.entry(node).is_dirty, true) {
            self.dirty.push(node);
        }
    }

    pub fn sync(&mut self, cluster: &mut Cluster, id: OwnerId, tools: &mut Tools) {
        let owner = cluster.owner(id);
        let plan = (
            owner.template().map_or(0, |one| one.revision),
            rolling_of(owner),
        );
        if self.plan.replace(plan) != Some(plan) {
            self.spec = tolerant_spec(owner);
            self.changed_nodes.extend(cluster.node_ids());
        }
        for node in std::mem::take(&mut self.changed_nodes) {
            self.judge(cluster, node);
        }
        cluster.set_desired_nodes(id, self.desired);
        for node in std::mem::take(&mut self.dirty) {
            self.posts[node].is_dirty = false;
            let stage = self.tend(cluster, id, node, tools);
            self.set_stage(node, stage);
        }
        if self.dirty.is_empty() {
            tools.factory.satisfy(cluster, id);
        }
        self.roll(cluster, id, tools);
        self.shed_stranded(cluster, id);
    }

    /// A stranded pod goes once as many others are available as there are nodes that want one.
    fn shed_stranded(&mut self, cluster: &mut Cluster, id: OwnerId) {
        while cluster.owner(id).counts.available > self.desired
            && let Some(&node) = self.stranded.first()
        {
            self.set_stage(node, Stage::Quiet);
            self.vacate(cluster, id, node);
        }
    }

    fn vacate(&self, cluster: &mut Cluster, id: OwnerId, node: NodeId) {
        for &pod in &self.posts[node].pods {
            if cluster.pod(pod).state.is_active() {
                retire(cluster, id, pod);
            }
        }
    }

    fn judge(&mut self, cluster: &Cluster, id: NodeId) {
        let node = cluster.node(id);
        let now = if node.is_present {
            fit(&self.spec, &node.object)
        } else {
            Fit::Absent
        };
        let before = std::mem::replace(&mut self.posts.entry(id).fit, now);
        self.desired =
            self.desired + u32::from(now == Fit::Wants) - u32::from(before == Fit::Wants);
        self.mark(id);
    }

    fn set_stage(&mut self, node: NodeId, stage: Stage) {
        let before = std::mem::replace(&mut self.posts[node].stage, stage);
        self.busy = self.busy + u32::from(stage == Stage::Busy) - u32::from(before == Stage::Busy);
        if stage == Stage::Outdated && before != stage {
            self.outdated.push(node);
        }
        if stage == Stage::Stranded {
            self.stranded.insert(node);
        } else if before == Stage::Stranded {
            self.stranded.remove(&node);
        }
    }

    /// Deletes the node's pods that have no place there. Returns the old and new pod that stay.
    fn weed(&self, cluster: &mut Cluster, id: OwnerId, node: NodeId) -> [Option<PodId>; 2] {
        let (revision, rolling) = self.plan.unwrap_or_default();
        let post = &self.posts[node];
        let mut pods = post.pods.clone();
        pods.sort_by_key(|&pod| (cluster.pod(pod).node.is_none(), cluster.pod(pod).created));
        let mut kept = [None; 2];
        for id_of_pod in pods {
            let pod = cluster.pod(id_of_pod);
            let is_new = usize::from(cluster.revision_of(pod.class) == revision);
            let is_spare = match rolling {
                Rolling::Surging(_) => kept[is_new].is_some(),
                _ => kept != [None; 2],
            };
            // Those on a node that is gone are the garbage collector's.
            let is_in_hand = pod.state.has(PodState::TERMINATING)
                || (post.fit == Fit::Absent && pod.node.is_some());
            if is_in_hand {
                continue;
            }
            if is_spare || pod.state.is_finished() || matches!(post.fit, Fit::Absent | Fit::Unfit) {
                retire(cluster, id, id_of_pod);
            } else {
                kept[is_new] = Some(id_of_pod);
            }
        }
        kept
    }

    /// Does for one node all that needs no turn in a rollout.
    fn tend(
        &mut self,
        cluster: &mut Cluster,
        id: OwnerId,
        node: NodeId,
        tools: &mut Tools,
    ) -> Stage {
        let [old, new] = self.weed(cluster, id, node);
        let is_wanted = self.posts[node].fit == Fit::Wants;
        let (_, rolling) = self.plan.unwrap_or_default();
        let is_vacant = match rolling {
            // It does not wait for a terminating pod to go.
            Rolling::Surging(_) => old.or(new).is_none(),
            _ => self.posts[node].pods.is_empty(),
        };
        if is_wanted && is_vacant {
            self.create(cluster, id, node, tools);
        }
        match (rolling, old, new) {
            (Rolling::Replacing(_), Some(old), _) if is_available(cluster, old) => Stage::Outdated,
            (Rolling::Replacing(_), Some(old), _) => {
                retire(cluster, id, old);
                Stage::Busy
            }
            (Rolling::Replacing(_), None, Some(new)) if !is_available(cluster, new) => Stage::Busy,
            // A pod that cannot finish terminating, on a dead node, holds up the rollout.
            (Rolling::Replacing(_), None, None) if is_wanted || !is_vacant => Stage::Busy,
            (Rolling::Surging(_), Some(old), Some(new)) => {
                if !is_available(cluster, new) && cluster.pod(old).state.has(PodState::READY) {
                    return Stage::Busy;
                }
                retire(cluster, id, old);
                Stage::Quiet
            }
            (Rolling::Surging(_), Some(old), None) if is_wanted => {
                if is_available(cluster, old) {
                    return Stage::Outdated;
                }
                self.create(cluster, id, node, tools);
                Stage::Quiet
            }
            (Rolling::Surging(_), Some(old), None) if self.posts[node].fit == Fit::Keeps => {
                if is_available(cluster, old) {
                    return Stage::Stranded;
                }
                retire(cluster, id, old);
                Stage::Quiet
            }
            _ => Stage::Quiet,
        }
    }

    /// A node whose pod is refused stays dirty for the retry.
    fn create(&mut self, cluster: &mut Cluster, id: OwnerId, node: NodeId, tools: &mut Tools) {
        let is_refused = !self.dirty.is_empty();
        let draft = (!is_refused).then(|| tools.factory.draft(cluster, id, daemon_class));
        let pinned = draft.flatten().map(|new| NewPod {
            pin: Some(node),
            ..new
        });
        if pinned
            .and_then(|new| tools.factory.create(cluster, id, new))
            .is_none()
        {
            self.mark(node);
        }
    }

    /// Starts on as many more nodes, picked at random, as the strategy allows.
    fn roll(&mut self, cluster: &mut Cluster, id: OwnerId, tools: &mut Tools) {
        let (_, rolling) = self.plan.unwrap_or_default();
        let (Rolling::Replacing(most) | Rolling::Surging(most)) = rolling else {
            return;
        };
        while self.busy < most.of_rounded_up(self.desired).max(1) && !self.outdated.is_empty() {
            if !tools.may_draw {
                return tools.agenda.timers.ring_by(id, cluster.now());
            }
            let node = self
                .outdated
                .swap_remove(tools.random.below(self.outdated.len()));
            if self.posts[node].stage != Stage::Outdated {
                continue;
            }
            self.set_stage(node, Stage::Busy);
            if let Rolling::Surging(_) = rolling {
                self.create(cluster, id, node, tools);
            } else {
                self.vacate(cluster, id, node);
            }
        }
    }
}
