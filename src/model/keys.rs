//! Well-known names of labels, annotations, taints and resources.

pub const DEFAULT_NAMESPACE: &str = "default";
pub const DEFAULT_SCHEDULER: &str = "default-scheduler";

pub const CPU: &str = "cpu";
pub const MEMORY: &str = "memory";
pub const PODS: &str = "pods";
pub const EPHEMERAL_STORAGE: &str = "ephemeral-storage";
pub const STORAGE: &str = "storage";

pub const HOSTNAME: &str = "kubernetes.io/hostname";
pub const ZONE: &str = "topology.kubernetes.io/zone";
pub const REGION: &str = "topology.kubernetes.io/region";
pub const BETA_ZONE: &str = "failure-domain.beta.kubernetes.io/zone";
pub const BETA_REGION: &str = "failure-domain.beta.kubernetes.io/region";
pub const POOL: &str = "podsim/pool";
pub const NAMESPACE_NAME: &str = "kubernetes.io/metadata.name";
pub const POD_TEMPLATE_HASH: &str = "pod-template-hash";
pub const NAME_FIELD: &str = "metadata.name";

pub const TAINT_NOT_READY: &str = "node.kubernetes.io/not-ready";
pub const TAINT_UNREACHABLE: &str = "node.kubernetes.io/unreachable";
pub const TAINT_MEMORY_PRESSURE: &str = "node.kubernetes.io/memory-pressure";
pub const TAINT_DISK_PRESSURE: &str = "node.kubernetes.io/disk-pressure";
pub const TAINT_PID_PRESSURE: &str = "node.kubernetes.io/pid-pressure";
pub const TAINT_NETWORK_UNAVAILABLE: &str = "node.kubernetes.io/network-unavailable";
pub const TAINT_UNSCHEDULABLE: &str = "node.kubernetes.io/unschedulable";

pub const DEPLOYMENT_REVISION: &str = "deployment.kubernetes.io/revision";
pub const DESIRED_REPLICAS: &str = "deployment.kubernetes.io/desired-replicas";
pub const MAX_REPLICAS: &str = "deployment.kubernetes.io/max-replicas";
pub const DAEMON_GENERATION: &str = "deprecated.daemonset.template.generation";
pub const JOB_COMPLETION_INDEX: &str = "batch.kubernetes.io/job-completion-index";
pub const CONTROLLER_REVISION_HASH: &str = "controller-revision-hash";
pub const POD_TEMPLATE_GENERATION: &str = "pod-template-generation";
pub const STATEFUL_POD_NAME: &str = "statefulset.kubernetes.io/pod-name";

pub const STARTUP: &str = "podsim/startup";
pub const SHUTDOWN: &str = "podsim/shutdown";
pub const RUNTIME: &str = "podsim/runtime";
pub const REVISION: &str = "podsim/revision";
pub const MIRROR_POD: &str = "kubernetes.io/config.mirror";
pub const DELETION_COST: &str = "controller.kubernetes.io/pod-deletion-cost";
pub const BIND_COMPLETED: &str = "pv.kubernetes.io/bind-completed";
pub const SELECTED_NODE: &str = "volume.kubernetes.io/selected-node";
pub const BETA_STORAGE_CLASS: &str = "volume.beta.kubernetes.io/storage-class";
pub const DEFAULT_STORAGE_CLASS: &str = "storageclass.kubernetes.io/is-default-class";
pub const SAFE_TO_EVICT: &str = "cluster-autoscaler.kubernetes.io/safe-to-evict";
pub const SAFE_TO_EVICT_VOLUMES: &str =
    "cluster-autoscaler.kubernetes.io/safe-to-evict-local-volumes";
pub const SCALE_DOWN_DISABLED: &str = "cluster-autoscaler.kubernetes.io/scale-down-disabled";
pub const DESCHEDULER_EVICT: &str = "descheduler.alpha.kubernetes.io/evict";
pub const DESCHEDULER_PREFER_NO_EVICTION: &str =
    "descheduler.alpha.kubernetes.io/prefer-no-eviction";

/// The annotations that can affect a run. Any other may hold a secret, and is dropped on reading.
const KEPT_ANNOTATIONS: &[&str] = &[
    STARTUP,
    SHUTDOWN,
    RUNTIME,
    MIRROR_POD,
    DELETION_COST,
    BIND_COMPLETED,
    SELECTED_NODE,
    BETA_STORAGE_CLASS,
    DEFAULT_STORAGE_CLASS,
    REVISION,
    DEPLOYMENT_REVISION,
    DESIRED_REPLICAS,
    MAX_REPLICAS,
    DAEMON_GENERATION,
    JOB_COMPLETION_INDEX,
    SAFE_TO_EVICT,
    SAFE_TO_EVICT_VOLUMES,
    SCALE_DOWN_DISABLED,
    DESCHEDULER_EVICT,
    DESCHEDULER_PREFER_NO_EVICTION,
];

pub fn is_kept_annotation(key: &str) -> bool {
    KEPT_ANNOTATIONS.contains(&key)
}
