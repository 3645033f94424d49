//! DefaultEvictor: which pods the descheduler leaves alone.

use super::plugins::parse_node_selector;
use crate::autoscalers::pods::is_daemon;
use crate::cluster::{Class, Cluster, Pod};
use crate::model::descheduler::DeschedulerArguments;
use crate::model::policy::PriorityClass;
use crate::model::selector::LabelSelector;
use crate::model::{Kind, Text, keys};
use crate::time::Span;

const SYSTEM_CRITICAL_PRIORITY: i32 = 2_000_000_000;

#[derive(Debug)]
pub struct Evictor {
    pub arguments: DeschedulerArguments,
    /// The nodes that `nodeFit` looks at.
    pub node_selector: LabelSelector,
    /// Pods of this priority and above are protected.
    priority_threshold: Option<i32>,
}

fn lists(names: &[Text], name: &str) -> bool {
    names.iter().any(|listed| &**listed == name)
}

fn priority_threshold(arguments: &DeschedulerArguments, cluster: &mut Cluster) -> i32 {
    let given = arguments.priority_threshold.clone().unwrap_or_default();
    let of_class = given.name.and_then(|name| {
        let class = cluster.store().get::<PriorityClass>(Kind::PriorityClass, "", &name);
        let value = class.map(|class| class.value);
        if value.is_none() {
            cluster.assume(format!(
                "The descheduler's priorityThreshold protects only system-critical pods: there is no PriorityClass {name}"
            ));
        }
        value
    });
    given
        .value
        .or(of_class)
        .map_or(SYSTEM_CRITICAL_PRIORITY, |value| {
            value.min(SYSTEM_CRITICAL_PRIORITY)
        })
}

impl Evictor {
    pub fn new(
        mut arguments: DeschedulerArguments,
        cluster: &mut Cluster,
    ) -> Result<Evictor, String> {
        // `podProtections` is the newer way to set the same switches.
        let protections = std::mem::take(&mut arguments.pod_protections);
        let (disabled, extra) = (&protections.default_disabled, &protections.extra_enabled);
        arguments.evict_daemon_set_pods |= lists(disabled, "DaemonSetPods");
        arguments.evict_local_storage_pods |= lists(disabled, "PodsWithLocalStorage");
        arguments.evict_system_critical_pods |= lists(disabled, "SystemCriticalPods");
        arguments.ignore_pvc_pods |= lists(extra, "PodsWithPVC");
        arguments.ignore_pods_without_pdb |= lists(extra, "PodsWithoutPDB");
        Ok(Evictor {
            node_selector: parse_node_selector(arguments.node_selector.as_ref())?,
            priority_threshold: (!arguments.evict_system_critical_pods)
                .then(|| priority_threshold(&arguments, cluster)),
            arguments,
        })
    }

    /// How old a pod must be before it may be evicted; `None` if it is protected at any age.
    pub fn age_needed(&self, cluster: &Cluster, pod: &Pod) -> Option<Span> {
        let class = cluster.class(pod.class);
        if class.key.annotations.contains(keys::DESCHEDULER_EVICT) {
            return Some(Span::ZERO);
        }
        let arguments = &self.arguments;
        let is_protected = cluster.owner(pod.owner?).counts.total < arguments.min_replicas
            || cluster.is_static(pod)
            || (!arguments.evict_daemon_set_pods && is_daemon(cluster, pod))
            || (arguments.ignore_pods_without_pdb
                && cluster.budgets_of(pod.class).next().is_none())
            || self.protects(class);
        (!is_protected).then(|| arguments.min_pod_age.unwrap_or_default())
    }

    fn protects(&self, class: &Class) -> bool {
        let (arguments, key) = (&self.arguments, &class.key);
        let mut volumes = key.spec.volumes.iter();
        let has_local_storage =
            volumes.any(|volume| volume.empty_dir.is_some() || volume.host_path.is_some());
        let honors_preference = arguments.no_eviction_policy.as_deref() == Some("Mandatory");
        self.priority_threshold
            .is_some_and(|threshold| class.priority >= threshold)
            || (!arguments.evict_local_storage_pods && has_local_storage)
            || (arguments.ignore_pvc_pods && !class.claims.is_empty())
            || (honors_preference
                && key
                    .annotations
                    .contains(keys::DESCHEDULER_PREFER_NO_EVICTION))
            || !arguments.selects_labels(&key.labels)
    }
}
