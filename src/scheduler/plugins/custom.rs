//! Runs the user's own plugins, node by node.

use std::fmt;
use std::sync::Arc;

use super::Scorer;
use crate::cluster::{Cluster, PodId, ResourceId};
use crate::model::plugin::{FilterPlugin, NodeView, PodView, ScorePlugin};
use crate::model::{Labels, Text};
use crate::scheduler::cycle::{Attempt, Sheet, Trial, View};
use crate::scheduler::plan::{NodeTest, Planner};

fn resource_named(cluster: &Cluster, name: &str) -> Option<ResourceId> {
    cluster
        .resources
        .ids()
        .find(|&id| &**cluster.resources.name(id) == name)
}

struct SeenPod<'a>(&'a Attempt<'a>, PodId);

impl PodView for SeenPod<'_> {
    fn namespace(&self) -> &str {
        &self.0.class_of(self.1).key.namespace
    }

    fn labels(&self) -> &Labels {
        &self.0.class_of(self.1).key.labels
    }

    fn priority(&self) -> i32 {
        self.0.class_of(self.1).priority
    }

    fn request(&self, resource: &str) -> i64 {
        let cluster = self.0.cluster;
        resource_named(cluster, resource).map_or(0, |id| {
            cluster.resources.requested(cluster.requests_of(self.1), id)
        })
    }
}

struct SeenNode<'a>(&'a Attempt<'a>, &'a Trial);

impl NodeView for SeenNode<'_> {
    fn name(&self) -> &str {
        self.0.cluster.node(self.1.node).name()
    }

    fn labels(&self) -> &Labels {
        self.0.cluster.node(self.1.node).labels()
    }

    fn allocatable(&self, resource: &str) -> i64 {
        let cluster = self.0.cluster;
        resource_named(cluster, resource)
            .map_or(0, |id| cluster.node(self.1.node).allocatable.get(id))
    }

    fn requested(&self, resource: &str) -> i64 {
        let cluster = self.0.cluster;
        resource_named(cluster, resource).map_or(0, |id| {
            let sum = |pods: &[PodId]| {
                pods.iter()
                    .map(|&pod| cluster.resources.requested(cluster.requests_of(pod), id))
                    .sum::<i64>()
            };
            cluster.node(self.1.node).requested.get(id) - sum(&self.1.removed) + sum(&self.1.added)
        })
    }

    fn for_each_pod(&self, visit: &mut dyn FnMut(&dyn PodView)) {
        self.1
            .pods(self.0.cluster)
            .for_each(|pod| visit(&SeenPod(self.0, pod)));
    }
}

struct Filter(Arc<dyn FilterPlugin>);

impl NodeTest for Filter {
    fn passes(&self, attempt: &Attempt, trial: &Trial) -> bool {
        self.reason(attempt, trial).is_none()
    }

    fn reason(&self, attempt: &Attempt, trial: &Trial) -> Option<Text> {
        self.0
            .filter(&SeenPod(attempt, attempt.id), &SeenNode(attempt, trial))
            .err()
            .map(Text::from)
    }
}

pub fn filter(planner: &mut Planner, index: usize) {
    if let Some(plugin) = planner.profile.custom.0[index].filter.clone() {
        planner.check_each_node(Filter(plugin), "");
    }
}

pub struct Score(Arc<dyn ScorePlugin>);

pub fn score(planner: &mut Planner, index: usize, weight: f64) {
    if let Some(plugin) = planner.profile.custom.0[index].score.clone() {
        planner.plan.visits_nodes = true;
        planner.score(weight, Scorer::Custom(Score(plugin)));
    }
}

impl Score {
    pub fn add_scores(&self, view: &View, weight: f64, sheet: &mut impl Sheet) {
        let attempt = view.attempt;
        sheet.add_each(view, |position| {
            let trial = Trial::new(attempt, position);
            weight
                * f64::from(
                    self.0
                        .score(&SeenPod(attempt, attempt.id), &SeenNode(attempt, &trial))
                        .min(100),
                )
        });
    }
}

impl fmt::Debug for Filter {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str("Filter")
    }
}

impl fmt::Debug for Score {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str("Score")
    }
}
