//! What `drill` and `fit` found.

use indexmap::IndexMap;
use serde::Serialize;

use super::Named;
use crate::model::Text;

/// What a drill does to the cluster.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum DrillKind {
    /// Drains one node.
    Drain,
    /// Deletes one node.
    Node,
    /// Deletes every node of one zone.
    Zone,
}

impl DrillKind {
    /// In the order in which they run.
    pub const ALL: [DrillKind; 3] = [DrillKind::Drain, DrillKind::Node, DrillKind::Zone];
}

/// What went wrong in a drill.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize)]
#[serde(rename_all = "camelCase")]
pub enum Problem {
    /// The drain is refused or never ends.
    DrainBlocked,
    /// More pods are left without a node than without the drill.
    Pending,
    /// The workload has no Ready pod, for a while or for good.
    Down,
}

/// Why it went wrong, worst first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
#[serde(rename_all = "camelCase")]
pub enum Cause {
    /// Its pods are gone, and no replacement becomes Ready.
    NeverReturns,
    /// A pod that nothing replaces is lost.
    BarePodLost,
    /// The budget allows no eviction even when every pod is healthy.
    BudgetTooStrict,
    /// The Eviction API refuses a pod that several budgets select.
    SeveralBudgets,
    /// The budget needs a number of replicas, and the pods' controller has none.
    BudgetWithoutScale,
    /// The budget waits for a pod that fits nowhere.
    BudgetAwaitsRoom,
    /// The budget waits for a pod that does not become Ready.
    BudgetAwaitsHealth,
    /// kubectl refuses to drain a pod that has no controller.
    BarePod,
    /// Evicted pods never go, as their node's kubelet does not answer.
    DeadNode,
    /// No node has the resources.
    NoRoom,
    /// No node that is left can use its volume.
    Volume,
    /// No node that is left passes its pod affinity or anti-affinity.
    PodAffinity,
    /// No node that is left keeps its spread within `maxSkew`.
    Spread,
    /// Its host port is taken on every node that is left.
    HostPort,
    /// No node that is left matches its node rules and tolerations.
    NoNode,
    /// Every one of its several Ready replicas is in the one place.
    AllInOnePlace,
    /// It has one Ready replica.
    OneReplica,
}

impl Cause {
    /// The problem that it causes.
    pub fn problem(self) -> Problem {
        use Cause::*;
        match self {
            NeverReturns | BarePodLost | AllInOnePlace | OneReplica => Problem::Down,
            NoRoom | Volume | PodAffinity | Spread | HostPort | NoNode => Problem::Pending,
            BudgetTooStrict | SeveralBudgets | BudgetWithoutScale | BudgetAwaitsRoom
            | BudgetAwaitsHealth | BarePod | DeadNode => Problem::DrainBlocked,
        }
    }

    /// What happens and why, as a heading over the workloads that it happens to.
    pub fn title(self) -> &'static str {
        self.words().0
    }

    /// What to do about it.
    pub fn fix(self) -> &'static str {
        self.words().1
    }

    fn words(self) -> (&'static str, &'static str) {
        match self {
            Cause::NeverReturns => (
                "Down for good: no replacement becomes Ready",
                "Give it a second place to run, and keep a replica there.",
            ),
            Cause::BarePodLost => (
                "Down for good: nothing replaces a pod without a controller",
                "Run it under a Deployment, StatefulSet or Job.",
            ),
            Cause::BudgetTooStrict => (
                "Drain blocked: the budget never allows an eviction",
                "Run more replicas than the budget needs, or give it maxUnavailable: 1.",
            ),
            Cause::SeveralBudgets => (
                "Drain blocked: several budgets select one pod",
                "Change their selectors, or delete all but one.",
            ),
            Cause::BudgetWithoutScale => (
                "Drain blocked: the budget cannot count the replicas of this kind of workload",
                "Give the budget a whole number as minAvailable.",
            ),
            Cause::BudgetAwaitsRoom => (
                "Drain blocked: the budget waits for a replica that fits nowhere",
                "Add a node that the replica can use before draining, or loosen its placement rules.",
            ),
            Cause::BudgetAwaitsHealth => (
                "Drain blocked: the budget waits for replicas that are not Ready",
                "Repair those pods. With unhealthyPodEvictionPolicy: AlwaysAllow, they can be evicted themselves.",
            ),
            Cause::BarePod => (
                "Drain refused: a pod has no controller",
                "Run it under a Deployment, StatefulSet or Job, or drain with --force and lose it.",
            ),
            Cause::DeadNode => (
                "Drain blocked: the node is down, so its pods never finish terminating",
                "Delete the node, or drain with --skip-wait-for-delete-timeout.",
            ),
            Cause::NoRoom => (
                "Left Pending: no room on the other nodes",
                "Add a node that it can use, or lower its requests.",
            ),
            Cause::Volume => (
                "Left Pending: no other node can use its volume",
                "Keep a spare node in the volume's zone. To outlive the zone, use storage that spans zones.",
            ),
            Cause::PodAffinity => (
                "Left Pending: pod affinity or anti-affinity rules out the other nodes",
                "Keep a spare node or zone for it, or make the rule preferred.",
            ),
            Cause::Spread => (
                "Left Pending: a spread constraint rules out the other nodes",
                "Set nodeTaintsPolicy: Honor or whenUnsatisfiable: ScheduleAnyway, lower minDomains, or add a node where it is short.",
            ),
            Cause::HostPort => (
                "Left Pending: its host port is taken on the other nodes",
                "Keep more nodes than replicas, or do without the hostPort.",
            ),
            Cause::NoNode => (
                "Left Pending: no other node is open to it",
                "Add a node that its nodeSelector, node affinity and tolerations allow, or widen them.",
            ),
            Cause::AllInOnePlace => (
                "Down for a while: all its replicas are in one place",
                "Spread them over nodes and zones with topologySpreadConstraints. A PodDisruptionBudget paces drains.",
            ),
            Cause::OneReplica => (
                "Down for a while: it has one Ready replica",
                "Run two or more, in different zones, with a PodDisruptionBudget.",
            ),
        }
    }
}

/// One problem of one workload in one drill.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Finding {
    /// What was done.
    pub drill: DrillKind,
    /// The node or zone that it was done to.
    pub target: Text,
    /// What went wrong.
    pub problem: Problem,
    /// Why.
    pub cause: Cause,
    /// As `namespace/name`. A pod without a controller stands for itself.
    pub workload: Text,
    /// The particulars.
    pub message: String,
    /// What to do about it.
    pub fix: &'static str,
    /// The shell command that runs this drill alone.
    pub replay: Text,
}

/// The result of `drill`.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct DrillReport {
    /// The Scenario's name.
    pub name: Text,
    /// How many drills ran.
    pub drills: usize,
    /// How many there were of each kind.
    pub drills_by_kind: IndexMap<DrillKind, usize>,
    /// Worst first, with those of one workload and cause together.
    pub findings: Vec<Finding>,
    /// What was missing from the input, and what was taken in its place.
    pub assumptions: Vec<Text>,
    /// What could affect placement and was left out.
    pub not_modelled: Vec<Text>,
}

impl DrillReport {
    /// The findings of each workload and cause, worst first. No group is empty.
    pub fn groups(&self) -> impl Iterator<Item = &[Finding]> {
        self.findings
            .chunk_by(|a, b| (a.cause, &a.workload) == (b.cause, &b.workload))
    }
}

/// The result of `fit`.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct FitReport {
    /// As `namespace/name`.
    pub workload: Text,
    /// The replicas that it wants now.
    pub replicas: u32,
    /// How many more fit.
    pub fits: u64,
    /// Where they go, fullest node first.
    pub nodes: Named<u64>,
    /// What stops the next one.
    pub message: String,
    /// What was missing from the input, and what was taken in its place.
    pub assumptions: Vec<Text>,
    /// What could affect placement and was left out.
    pub not_modelled: Vec<Text>,
}
