//! The drain of one node.

use std::sync::Arc;

use super::blockage::{self, Blockage, Victim};
use crate::cluster::{Cluster, EvictionRefusal, NodeId, PodId, Removal};
use crate::model::policy::Budget;
use crate::time::{Span, Time, earliest};
use crate::timeline::log::Output;

const POLL_PERIOD: Span = Span::seconds(1);
const RETRY_PERIOD: Span = Span::seconds(5);

#[derive(Clone, Copy, Debug)]
pub struct Rules {
    /// False for plain deletes, which no budget stops.
    pub evicts: bool,
    /// Whether to try again after an error that kubectl takes as final.
    pub persists: bool,
    /// In place of each pod's own grace period.
    pub grace: Option<Span>,
    pub timeout: Option<Span>,
}

impl Rules {
    pub const OF_CLOUD: Rules = Rules {
        evicts: true,
        persists: true,
        grace: None,
        timeout: None,
    };
}

/// A budget refused a drain's evictions from the drain's start `until` then.
#[derive(Clone, Debug)]
pub struct Hold {
    pub budget: Arc<Budget>,
    pub from: Time,
    /// `None` while it still does.
    pub until: Option<Time>,
}

#[derive(Clone, Debug)]
pub struct NodeDrain {
    node: NodeId,
    rules: Rules,
    started: Time,
    last_attempt: Option<Time>,
    /// Not yet evicted, each with its place in `holds` once a budget has refused it.
    staying: Vec<(Victim, Option<usize>)>,
    /// Evicted and not yet seen to be gone.
    leaving: Vec<Victim>,
    /// The pods that it has given up on.
    pub failures: Vec<Blockage>,
    pub holds: Vec<Hold>,
    pub output: Output,
}

impl NodeDrain {
    pub fn new(
        cluster: &Cluster,
        node: NodeId,
        pods: &[PodId],
        rules: Rules,
        output: Output,
    ) -> NodeDrain {
        let victims = pods.iter().map(|&pod| (Victim::new(cluster, pod), None));
        NodeDrain {
            node,
            rules,
            started: cluster.now(),
            last_attempt: None,
            staying: victims.collect(),
            leaving: Vec::with_capacity(pods.len()),
            failures: Vec::new(),
            holds: Vec::new(),
            output,
        }
    }

    pub fn node(&self) -> NodeId {
        self.node
    }

    pub fn started(&self) -> Time {
        self.started
    }

    pub fn is_over(&self) -> bool {
        self.staying.is_empty() && self.leaving.is_empty()
    }

    /// Its pods that are still there.
    pub fn pods_left(&self, cluster: &Cluster) -> Vec<PodId> {
        let staying = self.staying.iter().map(|(victim, _)| victim);
        let pods = staying.chain(&self.leaving).map(|victim| victim.pod);
        pods.filter(|&pod| cluster.live_pod(pod).is_some())
            .collect()
    }

    /// The pods that hold it up now: not those that are merely shutting down.
    pub fn obstacles(&self, cluster: &Cluster) -> Vec<Blockage> {
        let refused = self.staying.iter().filter_map(|(victim, _)| {
            let refusal = refusal_of(cluster, victim)?;
            Some(blockage::refused(cluster, victim, refusal))
        });
        let stuck = self.leaving.iter();
        let stuck = stuck.filter_map(|victim| blockage::never_gone(cluster, victim));
        refused.chain(stuck).collect()
    }

    /// The first of kubectl's polls that is not before `now`.
    pub fn next_poll(&self, now: Time) -> Time {
        self.beat(now, POLL_PERIOD)
    }

    /// When it has something to do if the cluster stays as it is.
    pub fn next_due(&self, cluster: &Cluster) -> Option<Time> {
        let mut staying = self.staying.iter();
        let would_pass = staying.any(|(victim, _)| refusal_of(cluster, victim).is_none());
        let retry = would_pass.then(|| self.beat(cluster.now() + Span::micros(1), RETRY_PERIOD));
        let timeout = self.deadline().map(|deadline| {
            if self.leaving.is_empty() {
                self.beat(deadline, RETRY_PERIOD)
            } else {
                deadline
            }
        });
        earliest(retry, timeout)
    }

    pub fn go_on(&mut self, cluster: &mut Cluster) {
        let now = cluster.now();
        let is_late = self.deadline().is_some_and(|deadline| now >= deadline);
        if self.beat(now, RETRY_PERIOD) == now && self.last_attempt != Some(now) {
            if is_late {
                self.time_out_staying(cluster);
            } else {
                self.attempt(cluster);
            }
            self.last_attempt = Some(now);
        }
        self.count_out(cluster);
        if is_late {
            for victim in self.leaving.drain(..) {
                let failure = blockage::wait_timed_out(cluster, &victim);
                self.failures.push(failure);
            }
        }
    }

    fn deadline(&self) -> Option<Time> {
        self.rules.timeout.map(|timeout| self.started + timeout)
    }

    /// The first time from `earliest` on that is a whole number of periods after the start.
    fn beat(&self, earliest: Time, period: Span) -> Time {
        let elapsed = Time::ZERO + (earliest - self.started) - Span::micros(1);
        self.started + elapsed.next_multiple(period).since_start()
    }

    fn attempt(&mut self, cluster: &mut Cluster) {
        for hold in self.holds.iter_mut().filter(|hold| hold.until.is_none()) {
            hold.until = Some(cluster.now());
        }
        for (victim, hold) in std::mem::take(&mut self.staying) {
            let is_first = self.last_attempt.is_none();
            match self.remove(cluster, &victim, is_first) {
                Ok(()) => self.leaving.push(victim),
                Err(refusal @ EvictionRefusal::SeveralBudgets) if !self.rules.persists => {
                    let failure = blockage::refused(cluster, &victim, refusal);
                    self.failures.push(failure);
                }
                Err(refusal) => {
                    let hold = hold.or_else(|| self.hold_of(cluster, refusal));
                    if let Some(index) = hold {
                        self.holds[index].until = None;
                    }
                    self.staying.push((victim, hold));
                }
            }
        }
    }

    /// Of the retries that kubectl would print, only the one that succeeds is kept.
    fn remove(
        &mut self,
        cluster: &mut Cluster,
        victim: &Victim,
        is_first: bool,
    ) -> Result<(), EvictionRefusal> {
        let Some(pod) = cluster.live_pod(victim.pod) else {
            return Ok(());
        };
        let why = if pod.state.is_finished() {
            Removal::Deleted
        } else {
            Removal::Drained
        };
        if !self.rules.evicts {
            cluster.delete_pod(victim.pod, why, self.rules.grace);
            return Ok(());
        }
        let result = cluster.evict_pod(victim.pod, why, self.rules.grace);
        if self.output.is_kept() && (is_first || result.is_ok()) {
            let path = victim.path(cluster);
            self.output.line(format_args!("evicting pod {path}"));
            if let Err(EvictionRefusal::BudgetSpent(_)) = result {
                self.output.line(blockage::retry_line(cluster, victim));
            }
        }
        result
    }

    fn hold_of(&mut self, cluster: &Cluster, refusal: EvictionRefusal) -> Option<usize> {
        let EvictionRefusal::BudgetSpent(id) = refusal else {
            return None;
        };
        let budget = &cluster.budget(id)?.object;
        let mut holds = self.holds.iter();
        let known = holds.position(|hold| Arc::ptr_eq(&hold.budget, budget));
        Some(known.unwrap_or_else(|| {
            self.holds.push(Hold {
                budget: Arc::clone(budget),
                from: cluster.now(),
                until: None,
            });
            self.holds.len() - 1
        }))
    }

    fn time_out_staying(&mut self, cluster: &Cluster) {
        let timeout = self.rules.timeout.unwrap_or_default();
        for (victim, _) in self.staying.drain(..) {
            let path = victim.path(cluster);
            self.output.line(format_args!("evicting pod {path}"));
            let refusal = refusal_of(cluster, &victim);
            let failure = blockage::timed_out(cluster, &victim, refusal, timeout);
            self.failures.push(failure);
        }
    }

    fn count_out(&mut self, cluster: &Cluster) {
        let verb = if self.rules.evicts {
            "evicted"
        } else {
            "deleted"
        };
        let is_gone = |victim: &mut Victim| cluster.live_pod(victim.pod).is_none();
        for victim in self.leaving.extract_if(.., is_gone) {
            if self.output.is_kept() {
                let name = victim.name(cluster);
                self.output.line(format_args!("pod/{name} {verb}"));
            }
        }
    }
}

/// What the Eviction API would say against it now. A pod that is gone counts as evicted.
fn refusal_of(cluster: &Cluster, victim: &Victim) -> Option<EvictionRefusal> {
    cluster.live_pod(victim.pod)?;
    cluster.may_evict(victim.pod).err()
}
