//! The descheduler: cycles of its plugins, each in a file under its upstream name.
//!
//! A cycle runs on multiples of the interval, and only if something has changed since the last.

mod cycle;
mod duplicates;
mod evictor;
mod inter_pod_anti_affinity;
mod node_affinity;
mod node_taints;
mod node_utilization;
mod plugins;
mod topology_spread;

use std::sync::Arc;

use super::repeats::Repeats;
use crate::cluster::Cluster;
use crate::model::scenario::Scenario;
use crate::time::{Span, Time};
use cycle::Cycle;
use plugins::Setup;

/// The Helm chart's.
const INTERVAL_DEFAULT: Span = Span::minutes(2);

#[derive(Clone, Debug)]
pub struct Descheduler {
    setup: Arc<Setup>,
    interval: Span,
    /// The next cycle: `Time::NEVER` while it would find what the last one did.
    pub due: Time,
    pub repeats: Repeats,
}

impl Descheduler {
    /// `None` without a policy that enables a plugin.
    pub fn new(scenario: &Scenario, cluster: &mut Cluster) -> Result<Option<Descheduler>, String> {
        let Some(policy) = &scenario.descheduler else {
            return Ok(None);
        };
        let setup =
            Setup::new(policy, cluster).map_err(|cause| format!("DeschedulerPolicy: {cause}"))?;
        if setup.steps.is_empty() {
            return Ok(None);
        }
        let given = scenario.spec.descheduling_interval;
        if given.is_none() {
            cluster.assume("The descheduler runs every 2 minutes; a Scenario's `deschedulingInterval` changes that");
        }
        let interval = given.unwrap_or(INTERVAL_DEFAULT);
        Ok(Some(Descheduler {
            setup: Arc::new(setup),
            interval,
            due: Time::ZERO + interval,
            repeats: Repeats::default(),
        }))
    }

    /// For when anything in the cluster has changed.
    pub fn wake(&mut self, now: Time) {
        self.due = self.due.min(now.next_multiple(self.interval));
    }

    pub fn act(&mut self, cluster: &mut Cluster) {
        if self.due > cluster.now() {
            return;
        }
        let mut cycle = Cycle::new(cluster, &self.setup, &mut self.repeats);
        cycle.run();
        self.due = cycle.first_to_come_of_age().ceil_to(self.interval);
    }
}
