//! Workloads. The seven kinds share one type, and each fills the fields that it has.

use jiff::Timestamp;
use serde::{Deserialize, Deserializer, Serialize, de};

use super::meta::Condition;
use super::policy::CountOrPercent;
use super::selector::LabelSelector;
use super::storage::Claim;
use super::template::PodTemplate;
use super::tree::Tree;
use super::{Meta, Text};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Workload {
    pub metadata: Meta,
    pub spec: WorkloadSpec,
    pub status: Option<Box<WorkloadStatus>>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct WorkloadSpec {
    pub replicas: Option<u32>,
    #[serde(deserialize_with = "selector_in_either_form")]
    pub selector: Option<LabelSelector>,
    /// Absent only on a CronJob.
    pub template: Option<PodTemplate>,
    pub min_ready_seconds: Option<u32>,
    pub revision_history_limit: Option<u32>,

    // Deployment
    pub strategy: Option<Strategy>,
    pub paused: Option<bool>,
    pub progress_deadline_seconds: Option<u32>,

    // StatefulSet and DaemonSet
    pub update_strategy: Option<Strategy>,
    pub pod_management_policy: Option<PodManagement>,
    pub ordinals: Option<Ordinals>,
    pub volume_claim_templates: Vec<Claim>,
    pub persistent_volume_claim_retention_policy: Option<ClaimRetention>,

    // Job
    pub parallelism: Option<u32>,
    pub completions: Option<u32>,
    pub completion_mode: Option<CompletionMode>,
    pub backoff_limit: Option<u32>,
    pub backoff_limit_per_index: Option<u32>,
    pub max_failed_indexes: Option<u32>,
    pub active_deadline_seconds: Option<u32>,
    pub ttl_seconds_after_finished: Option<u32>,
    pub pod_failure_policy: Option<PodFailurePolicy>,
    pub pod_replacement_policy: Option<PodReplacement>,
    pub suspend: Option<bool>,

    // CronJob
    pub schedule: Option<Text>,
    pub time_zone: Option<Text>,
    pub concurrency_policy: Option<Concurrency>,
    pub starting_deadline_seconds: Option<u32>,
    pub successful_jobs_history_limit: Option<u32>,
    pub failed_jobs_history_limit: Option<u32>,
    pub job_template: Option<Box<Workload>>,
}

impl WorkloadSpec {
    /// The template of its pods, which a CronJob keeps one level down.
    pub fn pod_template(&self) -> Option<&PodTemplate> {
        let of_job = || self.job_template.as_ref()?.spec.template.as_ref();
        self.template.as_ref().or_else(of_job)
    }
}

/// A ReplicationController's selector is a plain map of labels.
fn selector_in_either_form<'de, D: Deserializer<'de>>(
    deserializer: D,
) -> Result<Option<LabelSelector>, D::Error> {
    let tree = Tree::deserialize(deserializer)?;
    let written = tree.root();
    let is_plain = written
        .entries()
        .any(|(_, value)| value.spelling().is_some());
    let selector = if is_plain {
        written.read().map(|labels| Some(LabelSelector::of(labels)))
    } else {
        written.read()
    };
    selector.map_err(|faults| de::Error::custom(&faults[0]))
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum StrategyKind {
    #[default]
    RollingUpdate,
    Recreate,
    OnDelete,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Strategy {
    #[serde(rename = "type")]
    pub kind: StrategyKind,
    pub rolling_update: Option<RollingUpdate>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct RollingUpdate {
    pub max_surge: Option<CountOrPercent>,
    pub max_unavailable: Option<CountOrPercent>,
    pub partition: Option<u32>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum PodManagement {
    OrderedReady,
    Parallel,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Ordinals {
    pub start: u32,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Retention {
    #[default]
    Retain,
    Delete,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct ClaimRetention {
    pub when_deleted: Retention,
    pub when_scaled: Retention,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum CompletionMode {
    NonIndexed,
    Indexed,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum PodReplacement {
    TerminatingOrFailed,
    Failed,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct PodFailurePolicy {
    pub rules: Vec<PodFailureRule>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct PodFailureRule {
    pub action: Text,
    pub on_pod_conditions: Option<Vec<Condition>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Concurrency {
    Allow,
    Forbid,
    Replace,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct WorkloadStatus {
    pub conditions: Vec<Condition>,
    pub replicas: Option<u32>,
    pub ready_replicas: Option<u32>,
    pub available_replicas: Option<u32>,
    pub updated_replicas: Option<u32>,

    // StatefulSet
    pub current_revision: Option<Text>,
    pub update_revision: Option<Text>,

    // DaemonSet
    pub desired_number_scheduled: Option<u32>,
    pub current_number_scheduled: Option<u32>,
    pub updated_number_scheduled: Option<u32>,
    pub number_ready: Option<u32>,
    pub number_available: Option<u32>,

    // Job
    pub succeeded: Option<u32>,
    pub failed: Option<u32>,
    pub completed_indexes: Option<Text>,
    pub start_time: Option<Timestamp>,
    pub completion_time: Option<Timestamp>,

    // CronJob
    pub last_schedule_time: Option<Timestamp>,
}
