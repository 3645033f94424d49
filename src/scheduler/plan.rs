//! A plan: what the plugins make of one class of pod, worked out once for all its pods.

use std::fmt::Debug;
use std::sync::Arc;

use smallvec::SmallVec;

use super::cycle::{Attempt, Trial};
use super::plugins::pod_topology_spread::{self, Services};
use super::plugins::{Plugin, PluginSet, Scorer, node_resources, volume_binding};
use super::profile::Profile;
use super::snapshot::{Counted, NodeRule, RuleId, Snapshot, TallyId, TallyKey, TopologyId};
use crate::cluster::{ClassId, Cluster, NodeId};
use crate::model::Text;
use crate::model::pod::{PodSpec, PreemptionPolicy};
use crate::model::rules::SpreadConstraint;

/// A test that looks at the pods of one node, and has no form for a whole block.
pub trait NodeTest: Debug + Send + Sync {
    fn passes(&self, attempt: &Attempt, trial: &Trial) -> bool;

    /// Where the check's own reason does not say it.
    fn reason(&self, _: &Attempt, _: &Trial) -> Option<Text> {
        None
    }
}

/// What a node must pass. Every filter plugin is written in these terms.
#[derive(Debug)]
pub enum Test {
    Rule(RuleId),
    /// It has room for the pod's requests.
    Room,
    /// Its domain counts at most `allowance` more than the emptiest one.
    Skew {
        tally: TallyId,
        allowance: f64,
        min_domains: usize,
    },
    /// Its domain counts no pod.
    Apart(TallyId),
    /// Its domain counts a pod in each tally, unless the pod may be, and is, the first of all.
    Together {
        tallies: SmallVec<[TallyId; 2]>,
        may_be_first: bool,
    },
    PerNode(Box<dyn NodeTest>),
}

/// Whether removing pods could ever help.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Severity {
    Unschedulable,
    Unresolvable,
}

#[derive(Debug)]
pub struct Check {
    pub plugin: Plugin,
    pub test: Test,
    pub reason: &'static str,
    pub severity: Severity,
}

#[derive(Debug, Default)]
pub struct Plan {
    /// Counts the plans made before it.
    pub serial: u64,
    pub profile: usize,
    /// A PreFilter's refusal of the pod, whatever the node.
    pub rejection: Option<(Plugin, String)>,
    /// The only nodes to search.
    pub named_nodes: Option<Vec<NodeId>>,
    /// In the order that they run.
    pub checks: Vec<Check>,
    /// How many of the first checks are rules, which no pod has a say in.
    pub leading_rules: usize,
    /// False only if the profile has turned the Fit filter off.
    pub checks_room: bool,
    /// Whether any check or scorer goes node by node, and may look at the pods there.
    pub visits_nodes: bool,
    /// Those that depend on the other feasible nodes. Each comes with its weight.
    pub scorers: Vec<(Plugin, f64, Scorer)>,
    /// Plugins that give every node the same score.
    pub constant_scores: SmallVec<[(Plugin, f64); 3]>,
    pub resources: Arc<node_resources::Settings>,
    /// Whether any spread constraint applies, hard or soft.
    pub is_spread: bool,
    pub hard_spread: Vec<SpreadConstraint>,
    pub delayed_claims: Option<Arc<volume_binding::DelayedClaims>>,
    pub may_preempt: bool,
    /// Everything that must be fresh before the plan is used.
    pub rules: SmallVec<[RuleId; 8]>,
    pub tallies: SmallVec<[TallyId; 8]>,
    /// Those that checks read, which are the first of `tallies`.
    pub filter_tallies: usize,
    /// It reads things whose changes the snapshot does not follow.
    pub is_fleeting: bool,
}

impl Plan {
    /// Whether finding a node, and binding to it, need nothing but the snapshot.
    #[inline]
    pub fn reads_snapshot_alone(&self) -> bool {
        !self.visits_nodes
            && !self.is_fleeting
            && self.named_nodes.is_none()
            && self.delayed_claims.is_none()
    }

    /// Whether its filters' answer for a node depends on that node and its pods alone.
    pub fn is_node_local(&self) -> bool {
        self.filter_tallies == 0 && !self.is_fleeting
    }

    /// The plugins of the checks after the leading rules, whose answers change as pods come and go.
    /// None if anything but the check for room could tell two pods of the class apart.
    pub fn varying_plugins(&self) -> PluginSet {
        let varying = self.checks[self.leading_rules..].iter();
        let plugins = varying.fold(PluginSet::default(), |set, check| set | check.plugin);
        let is_uniform =
            plugins.contains(Plugin::NodeResourcesFit) && !plugins.contains(Plugin::Custom(0));
        if is_uniform && !self.is_fleeting {
            plugins
        } else {
            PluginSet::default()
        }
    }

    /// Whether only rules come before the check for room. A pod that finds no room then fails in
    /// a way that its size alone decides.
    pub fn is_plain(&self) -> bool {
        let first = self.checks.get(self.leading_rules);
        first.is_some_and(|check| matches!(check.test, Test::Room)) && !self.is_fleeting
    }
}

/// What a plugin writes its part of a plan with.
pub struct Planner<'a> {
    pub cluster: &'a mut Cluster,
    pub snapshot: &'a mut Snapshot,
    pub profile: &'a Profile,
    pub class: ClassId,
    pub spec: &'a PodSpec,
    /// The spread constraints that apply, each with the pods that it counts.
    pub spread: &'a [(SpreadConstraint, Counted)],
    pub plugin: Plugin,
    pub plan: Plan,
}

impl Planner<'_> {
    pub fn finish(mut self, services: &mut Services) -> Plan {
        let spread = pod_topology_spread::prepare(&mut self, services);
        let mut plan = Planner {
            spread: &spread,
            ..self
        }
        .ask_plugins();
        plan.is_spread = !spread.is_empty();
        let constraints = spread.into_iter().map(|(constraint, _)| constraint);
        plan.hard_spread
            .extend(constraints.filter(SpreadConstraint::is_hard));
        plan
    }

    fn ask_plugins(mut self) -> Plan {
        self.plan.may_preempt = self.spec.preemption_policy != Some(PreemptionPolicy::Never)
            && self
                .profile
                .post_filters
                .contains(&Plugin::DefaultPreemption);
        for &plugin in &self.profile.filters {
            self.plugin = plugin;
            if let Err(message) = plugin.plan_filter(&mut self) {
                self.plan.rejection = Some((plugin, message));
                self.plan.checks.clear();
                return self.plan;
            }
        }
        self.plan.filter_tallies = self.plan.tallies.len();
        self.plan.leading_rules = self
            .plan
            .checks
            .iter()
            .take_while(|check| matches!(check.test, Test::Rule(_)))
            .count();
        for &(plugin, weight) in &self.profile.scorers {
            self.plugin = plugin;
            plugin.plan_score(&mut self, weight);
        }
        self.plan
    }

    pub fn namespace(&self) -> Text {
        self.cluster.class(self.class).key.namespace.clone()
    }

    pub fn rule(&mut self, rule: NodeRule) -> RuleId {
        let id = self.snapshot.shape.masks.intern(rule);
        self.plan.rules.push(id);
        id
    }

    pub fn topology(&mut self, key: Option<&Text>) -> TopologyId {
        self.snapshot.shape.topologies.intern(key, self.cluster)
    }

    pub fn tally(
        &mut self,
        counted: Counted,
        topology: TopologyId,
        eligible: Option<NodeRule>,
    ) -> TallyId {
        let eligible = eligible.map(|rule| self.rule(rule));
        let id = self.snapshot.tallies.intern(TallyKey {
            counted,
            topology,
            eligible,
        });
        if !self.plan.tallies.contains(&id) {
            self.plan.tallies.push(id);
        }
        id
    }

    pub fn check(&mut self, test: Test, reason: &'static str, severity: Severity) {
        self.plan.checks.push(Check {
            plugin: self.plugin,
            test,
            reason,
            severity,
        });
    }

    /// A check that removing pods can never help with.
    pub fn require(&mut self, rule: NodeRule, reason: &'static str) {
        let rule = self.rule(rule);
        self.check(Test::Rule(rule), reason, Severity::Unresolvable);
    }

    pub fn check_each_node(&mut self, test: impl NodeTest + 'static, reason: &'static str) {
        self.plan.visits_nodes = true;
        self.check(
            Test::PerNode(Box::new(test)),
            reason,
            Severity::Unschedulable,
        );
    }

    pub fn score(&mut self, weight: f64, scorer: Scorer) {
        self.plan.scorers.push((self.plugin, weight, scorer));
    }

    pub fn score_all_alike(&mut self, score: f64) {
        self.plan.constant_scores.push((self.plugin, score));
    }
}
