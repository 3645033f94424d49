//! The one list of the descheduler's plugins, and the order in which a policy runs them.

use std::sync::Arc;

use super::cycle::Cycle;
use super::evictor::Evictor;
use super::{
    duplicates, inter_pod_anti_affinity, node_affinity, node_taints, node_utilization,
    topology_spread,
};
use crate::cluster::Cluster;
use crate::model::Text;
use crate::model::descheduler::{DeschedulerArguments, DeschedulerPolicy, DeschedulerProfile};
use crate::model::selector::LabelSelector;

type Plugin = fn(&mut Cycle, &Step);

const PLUGINS: &[(&str, Plugin)] = &[
    ("HighNodeUtilization", node_utilization::pack),
    ("LowNodeUtilization", node_utilization::level),
    ("RemoveDuplicates", duplicates::balance),
    (
        "RemovePodsViolatingInterPodAntiAffinity",
        inter_pod_anti_affinity::deschedule,
    ),
    ("RemovePodsViolatingNodeAffinity", node_affinity::deschedule),
    ("RemovePodsViolatingNodeTaints", node_taints::deschedule),
    (
        "RemovePodsViolatingTopologySpreadConstraint",
        topology_spread::balance,
    ),
];

/// One plugin of one profile.
#[derive(Debug)]
pub struct Step {
    pub name: &'static str,
    pub plugin: Plugin,
    pub arguments: DeschedulerArguments,
    pub evictor: Evictor,
}

/// A policy, checked and ready to run.
#[derive(Debug)]
pub struct Setup {
    pub policy: Arc<DeschedulerPolicy>,
    pub node_selector: LabelSelector,
    /// Every profile's `deschedule` plugins, then every profile's `balance` plugins.
    pub steps: Vec<Step>,
}

/// An absent `nodeSelector` selects every node.
pub fn parse_node_selector(text: Option<&Text>) -> Result<LabelSelector, String> {
    let given = text.filter(|text| !text.is_empty());
    given.map_or(Ok(LabelSelector::default()), |text| {
        text.parse()
            .map_err(|cause| format!("nodeSelector: {cause}"))
    })
}

impl Setup {
    pub fn new(policy: &Arc<DeschedulerPolicy>, cluster: &mut Cluster) -> Result<Setup, String> {
        let mut steps = Vec::new();
        for is_balance in [false, true] {
            for profile in &policy.profiles {
                let plugins = &profile.plugins;
                let phase = if is_balance {
                    &plugins.balance
                } else {
                    &plugins.deschedule
                };
                for name in &phase.enabled {
                    steps.extend(Step::new(profile, name, cluster)?);
                }
            }
        }
        Ok(Setup {
            policy: Arc::clone(policy),
            node_selector: parse_node_selector(policy.node_selector.as_ref())?,
            steps,
        })
    }
}

impl Step {
    /// `None` for a plugin that is not modelled.
    fn new(
        profile: &DeschedulerProfile,
        name: &str,
        cluster: &mut Cluster,
    ) -> Result<Option<Step>, String> {
        let Some(&(name, plugin)) = PLUGINS.iter().find(|known| known.0 == name) else {
            cluster.not_modelled(format!("DeschedulerPolicy: the plugin {name}"));
            return Ok(None);
        };
        let arguments = profile.arguments_of(name);
        if arguments.metrics_utilization.is_some() {
            cluster.not_modelled(format!(
                "DeschedulerPolicy: {name} with `metricsUtilization`; it goes by requests"
            ));
        }
        if name.ends_with("NodeUtilization") {
            let has_targets = name.starts_with("Low");
            node_utilization::check(&arguments, has_targets)
                .map_err(|cause| format!("{name}: {cause}"))?;
        }
        let evictor = Evictor::new(profile.arguments_of("DefaultEvictor"), cluster)?;
        Ok(Some(Step {
            name,
            plugin,
            arguments,
            evictor,
        }))
    }
}
