//! Why a pod went where it did, or nowhere.

use serde::Serialize;

use super::Named;
use crate::model::Text;

/// One scheduling attempt, node by node.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Explanation {
    /// As `namespace/name`.
    pub pod: String,
    /// When the attempt was made.
    pub at_seconds: f64,
    /// The node that the pod got.
    pub node: Option<Text>,
    /// kube-scheduler's own message, if the pod got no node.
    pub message: Option<Text>,
    /// The room that the scheduler set about making instead.
    pub preemption: Option<Victims>,
    /// What sets this attempt apart from an ordinary one.
    pub notes: Vec<String>,
    /// How many nodes the cluster had.
    pub cluster_size: usize,
    /// The score plugin without which another node would have come first.
    pub decided_by: Option<Text>,
    /// For a Pending pod, the smallest changes that were tried and let it run.
    pub remedies: Vec<Remedy>,
    /// What the input left out, and what podsim took in its place.
    pub assumptions: Vec<Text>,
    /// What could affect placement and was left out.
    pub not_modelled: Vec<String>,
    /// The nodes that the scheduler looked at, in that order.
    pub nodes: Vec<NodeVerdict>,
}

/// The pods that are preempted.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Victims {
    /// The node that they leave.
    pub node: Text,
    /// Each as `namespace/name`.
    pub victims: Vec<String>,
}

/// Changes that together let a Pending pod run.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Remedy {
    /// Each in words.
    pub changes: Vec<String>,
    /// The first node that then takes the pod.
    pub node: Text,
    /// How many nodes then do.
    pub nodes: usize,
}

/// What the scheduler made of one node.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct NodeVerdict {
    /// The node's name.
    pub name: Text,
    /// Whether it passed every filter.
    pub feasible: bool,
    /// The rest, which depends on that.
    #[serde(flatten)]
    pub detail: NodeDetail,
}

/// A node's scores, or why it has none.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(untagged)]
pub enum NodeDetail {
    /// It passed.
    Scored {
        /// By plugin, already weighted.
        scores: Named<i64>,
        /// Their sum.
        total: i64,
    },
    /// It failed a filter.
    Rejected {
        /// The first plugin that it failed.
        plugin: Text,
        /// In kube-scheduler's words.
        reasons: Vec<Text>,
        /// Which taint, which term, how much is short.
        particulars: String,
        /// How far it is from passing, to be compared only between nodes with the same reasons.
        #[serde(skip)]
        distance: f64,
    },
}

impl Explanation {
    /// The feasible nodes with their scores and totals: the chosen one, then the best first.
    pub fn ranking(&self) -> Vec<(&Text, &Named<i64>, i64)> {
        let scored = self.nodes.iter().filter_map(|node| match &node.detail {
            NodeDetail::Scored { scores, total } => Some((&node.name, scores, *total)),
            NodeDetail::Rejected { .. } => None,
        });
        let mut ranking: Vec<_> = scored.collect();
        ranking.sort_by_key(|&(name, _, total)| (-total, Some(name) != self.node.as_ref()));
        ranking
    }
}
