//! Why a pod will not leave: kubectl's words, and the cause behind them.

use crate::cluster::{BudgetId, ClassId, Cluster, EvictionRefusal, PodId, PodName, PodState};
use crate::model::policy::{BudgetSpec, BudgetStatus};
use crate::outcome::Cause;
use crate::time::Span;

const BUDGET_SPENT: &str = "Cannot evict pod as it would violate the pod's disruption budget.";
const SEVERAL_BUDGETS: &str = "This pod has more than one PodDisruptionBudget, which the eviction subresource does not support.";

/// A pod that keeps a node from being drained.
#[derive(Clone, Debug)]
pub struct Blockage {
    pub class: ClassId,
    /// What kubectl says.
    pub error: String,
    /// What is behind that, where kubectl does not say.
    pub cause: Option<String>,
}

impl Blockage {
    /// The cause if there is one to give, else kubectl's words.
    pub fn message(&self) -> &str {
        self.cause.as_ref().unwrap_or(&self.error)
    }
}

/// A pod to be evicted, which can still be named when it has gone.
#[derive(Clone, Debug)]
pub struct Victim {
    pub pod: PodId,
    name: PodName,
    class: ClassId,
}

impl Victim {
    pub fn new(cluster: &Cluster, id: PodId) -> Victim {
        let pod = cluster.pod(id);
        Victim {
            pod: id,
            name: pod.name.clone(),
            class: pod.class,
        }
    }

    pub fn name(&self, cluster: &Cluster) -> String {
        cluster.spell(&self.name)
    }

    pub fn path(&self, cluster: &Cluster) -> String {
        format!("{}/{}", self.namespace(cluster), self.name(cluster))
    }

    fn namespace<'a>(&self, cluster: &'a Cluster) -> &'a str {
        &cluster.class(self.class).key.namespace
    }

    fn evicting(&self, cluster: &Cluster) -> String {
        let (name, namespace) = (self.name(cluster), self.namespace(cluster));
        format!("error when evicting pods/\"{name}\" -n \"{namespace}\"")
    }

    fn waiting(&self, cluster: &Cluster) -> String {
        let (name, namespace) = (self.name(cluster), self.namespace(cluster));
        format!("error when waiting for pod \"{name}\" in namespace \"{namespace}\" to terminate")
    }

    fn blocking(&self, error: String, cause: Option<String>) -> Blockage {
        let class = self.class;
        Blockage {
            class,
            error,
            cause,
        }
    }
}

pub fn retry_line(cluster: &Cluster, victim: &Victim) -> String {
    let evicting = victim.evicting(cluster);
    format!("{evicting} (will retry after 5s): {BUDGET_SPENT}")
}

pub fn refused(cluster: &Cluster, victim: &Victim, refusal: EvictionRefusal) -> Blockage {
    let error = match refusal {
        EvictionRefusal::BudgetSpent(_) => retry_line(cluster, victim),
        EvictionRefusal::SeveralBudgets => {
            format!("{}: {SEVERAL_BUDGETS}", victim.evicting(cluster))
        }
    };
    let (_, cause) = why_refused(cluster, victim.pod, refusal);
    victim.blocking(error, Some(cause))
}

pub fn timed_out(
    cluster: &Cluster,
    victim: &Victim,
    refusal: Option<EvictionRefusal>,
    timeout: Span,
) -> Blockage {
    let evicting = victim.evicting(cluster);
    let error = format!("{evicting}: global timeout reached: {timeout}");
    let cause = refusal.map(|refusal| why_refused(cluster, victim.pod, refusal).1);
    victim.blocking(error, cause)
}

pub fn wait_timed_out(cluster: &Cluster, victim: &Victim) -> Blockage {
    let error = format!("{}: context deadline exceeded", victim.waiting(cluster));
    victim.blocking(error, why_terminating(cluster, victim.pod))
}

/// For an evicted pod, if it cannot finish terminating.
pub fn never_gone(cluster: &Cluster, victim: &Victim) -> Option<Blockage> {
    let cause = why_terminating(cluster, victim.pod)?;
    Some(victim.blocking(victim.waiting(cluster), Some(cause)))
}

/// What keeps a deleted pod from ever going, if anything.
pub fn why_terminating(cluster: &Cluster, pod: PodId) -> Option<String> {
    let node = cluster.node(cluster.live_pod(pod)?.node?);
    let is_dead = node.is_present && (node.is_silent || !node.object.is_ready());
    is_dead.then(|| {
        format!(
            "Pod {} stays Terminating, because the kubelet of {} does not answer. Delete the node, or the pod with --force.",
            cluster.pod_path(pod),
            node.name()
        )
    })
}

fn budget_path(cluster: &Cluster, id: BudgetId) -> Option<String> {
    let metadata = &cluster.budget(id)?.object.metadata;
    Some(format!("{}/{}", metadata.namespace(), metadata.name))
}

/// What keeps a pod on its node as things stand, however long a drain goes on.
pub fn why_staying(cluster: &Cluster, pod: PodId) -> Option<(Cause, String)> {
    if cluster.pod(pod).state.has(PodState::TERMINATING) {
        return Some((Cause::DeadNode, why_terminating(cluster, pod)?));
    }
    let refusal = cluster.may_evict(pod).err()?;
    Some(why_refused(cluster, pod, refusal))
}

fn why_refused(cluster: &Cluster, victim: PodId, refusal: EvictionRefusal) -> (Cause, String) {
    let pod = cluster.pod_path(victim);
    let budgets = cluster.budgets_of(cluster.pod(victim).class);
    let names: Vec<String> = budgets.filter_map(|id| budget_path(cluster, id)).collect();
    let names = names.join(" and ");
    match refusal {
        EvictionRefusal::BudgetSpent(id) => {
            let why = why_spent(cluster, id, victim);
            let (cause, why) = why.unwrap_or((Cause::BudgetAwaitsHealth, String::new()));
            (
                cause,
                format!("Pod {pod} is held by the budget {names}, which {why}"),
            )
        }
        EvictionRefusal::SeveralBudgets => {
            let why = format!(
                "Pod {pod} has more than one PodDisruptionBudget ({names}), so it can never be evicted. Narrow their selectors."
            );
            (Cause::SeveralBudgets, why)
        }
    }
}

fn rule_of(spec: &BudgetSpec) -> String {
    match (spec.max_unavailable, spec.min_available) {
        (Some(most), _) => format!("maxUnavailable: {most}"),
        (None, Some(least)) => format!("minAvailable: {least}"),
        (None, None) => "neither minAvailable nor maxUnavailable".to_owned(),
    }
}

/// Goes on from "which".
fn why_spent(cluster: &Cluster, id: BudgetId, pod: PodId) -> Option<(Cause, String)> {
    let budget = cluster.budget(id)?;
    let rule = rule_of(&budget.object.spec);
    let BudgetStatus {
        expected_pods: expected,
        desired_healthy: desired,
        current_healthy: healthy,
        sync_failed,
        ..
    } = cluster.budget_status(id);
    if sync_failed || expected == 0 {
        let why = format!(
            "allows nothing: with {rule} it cannot tell how many of these pods there should be. Give it a number as minAvailable."
        );
        return Some((Cause::BudgetWithoutScale, why));
    }
    let pods = if desired == 1 { "pod" } else { "pods" };
    let needs = format!("needs {desired} healthy {pods} and has {healthy}");
    if desired >= expected {
        let why = format!(
            "{needs}: {rule} allows no disruption even when every pod is healthy. Add a replica or loosen the budget."
        );
        return Some((Cause::BudgetTooStrict, why));
    }
    let classes = cluster.group_classes(budget.group).iter();
    let (waiting, unready) = classes.fold((0, 0), |(waiting, unready), &class| {
        let counts = cluster.class(class).counts;
        let bound = counts.active - counts.waiting;
        (waiting + counts.waiting, unready + bound - counts.ready)
    });
    let missing = expected.saturating_sub(healthy + waiting + unready);
    let shortfalls = [
        (waiting, "Pending without a node"),
        (unready, "not Ready"),
        (missing, "missing"),
    ];
    let shortfalls = shortfalls.iter().filter(|(count, _)| *count > 0);
    let shortfalls: Vec<String> = shortfalls
        .map(|(count, state)| format!("{count} {state}"))
        .collect();
    let advice = if cluster.pod(pod).state.has(PodState::READY) {
        ""
    } else {
        " With unhealthyPodEvictionPolicy: AlwaysAllow, a pod that is not Ready could go."
    };
    let cause = if waiting > 0 {
        Cause::BudgetAwaitsRoom
    } else {
        Cause::BudgetAwaitsHealth
    };
    let shortfalls = shortfalls.join(" and ");
    Some((
        cause,
        format!("{needs} of {expected}, with {shortfalls}.{advice}"),
    ))
}
