//! The state of the cluster and its indexes, and the only code that changes them.
//!
//! Every change is logged as a [`Change`]. Whoever reacts to the cluster reads that log and never
//! scans. The state is plain data, and a clone shares everything that never changes.

mod budgets;
mod catalog;
mod change;
mod classes;
mod groups;
mod ids;
mod journal;
mod lifecycle;
mod lookup;
mod names;
mod nodes;
mod owners;
mod pods;
mod prefetch;
mod progress;
mod quota_rules;
mod quotas;
mod registry;
mod requests;
mod rollouts;
mod state;
mod store;
mod table;
mod workload_status;

use std::sync::Arc;

use indexmap::IndexSet;
use jiff::{SignedDuration, Timestamp};
use rustc_hash::FxBuildHasher;

pub use budgets::EvictionRefusal;
pub use catalog::Catalog;
pub use change::{Change, NodeChange, PodChange};
pub use classes::{Class, ClassKey, HostPort, Placed};
pub use groups::PodMatcher;
pub use ids::{BudgetId, ClassId, GroupId, Id, NodeId, OwnerId, PodId, ResourceId};
pub(crate) use ids::{IdVec, id_type};
pub use journal::{Event, Subject};
pub use lifecycle::NewPod;
pub use nodes::Node;
pub use owners::{Owner, OwnerKind};
pub use pods::{Pod, PodDetail, PodName, Removal, push_suffix};
pub use prefetch::{PLACES_AHEAD, POD_AHEAD, prefetch};
pub use progress::{JobEnd, Progress, SizedFor, template_hash};
pub use quota_rules::QuotaKey;
pub use registry::{ClaimNews, ClaimPath, Registry};
pub use requests::{Amounts, OtherRequests, Requests, Resources, pod_total};
pub use state::{PodCounts, PodState};
pub use store::Store;
pub use table::Table;
pub use workload_status::Leeway;

use crate::time::{Span, Time};

pub type OrderedSet<T> = IndexSet<T, FxBuildHasher>;
pub type OrderedMap<K, V> = indexmap::IndexMap<K, V, FxBuildHasher>;

/// What the user must be told, each once, in the order that it came up.
#[derive(Clone, Debug, Default)]
pub struct Notes {
    pub assumptions: OrderedSet<String>,
    pub not_modelled: OrderedSet<String>,
}

#[derive(Clone, Debug, Default)]
pub struct Cluster {
    now: Time,
    /// The wall-clock time of time 0.
    epoch: Timestamp,
    nodes: nodes::Nodes,
    pods: pods::Pods,
    classes: classes::Classes,
    groups: groups::Groups,
    owners: owners::Owners,
    budgets: Arc<budgets::Budgets>,
    quotas: quotas::Quotas,
    store: Store,
    changes: Vec<Change>,
    /// `None` unless the run keeps its history.
    journal: Option<Vec<Event>>,
    pub resources: Resources,
    pub registry: Registry,
    pub notes: Notes,
}

impl Cluster {
    pub fn new(epoch: Timestamp, keeps_history: bool) -> Cluster {
        Cluster {
            epoch,
            journal: keeps_history.then(Vec::new),
            ..Cluster::default()
        }
    }

    /// A copy for what-ifs, which neither carries the events so far nor records more.
    pub fn without_history(&self) -> Cluster {
        Cluster {
            now: self.now,
            epoch: self.epoch,
            journal: None,
            nodes: self.nodes.clone(),
            pods: self.pods.clone(),
            classes: self.classes.clone(),
            groups: self.groups.clone(),
            owners: self.owners.clone(),
            budgets: self.budgets.clone(),
            quotas: self.quotas.clone(),
            store: self.store.clone(),
            changes: self.changes.clone(),
            resources: self.resources.clone(),
            registry: self.registry.clone(),
            notes: self.notes.clone(),
        }
    }

    pub fn now(&self) -> Time {
        self.now
    }

    pub fn set_now(&mut self, now: Time) {
        self.now = now;
    }

    pub fn timestamp(&self, time: Time) -> Timestamp {
        let offset = SignedDuration::from_micros(time.since_start().as_micros());
        self.epoch.checked_add(offset).unwrap_or(Timestamp::MAX)
    }

    pub fn time_of(&self, timestamp: Timestamp) -> Time {
        Time::ZERO + Span::micros(timestamp.as_microsecond() - self.epoch.as_microsecond())
    }

    /// What has changed since the log was last cleared, in order.
    pub fn changes(&self) -> &[Change] {
        &self.changes
    }

    /// For when every reader is up to date. The pods removed in this instant stay readable.
    #[inline]
    pub fn empty_log(&mut self) {
        self.changes.clear();
    }

    /// For the end of an instant. Only now do the ids of removed pods go stale.
    #[inline]
    pub fn clear_changes(&mut self) {
        self.empty_log();
        self.pods.free_removed();
    }

    /// Goes up whenever a class, a resource or a list of requests gets an id.
    pub fn interned_count(&self) -> usize {
        self.classes.ids().len() + self.resources.interned_count()
    }

    pub fn assume(&mut self, assumption: impl Into<String>) {
        self.notes.assumptions.insert(assumption.into());
    }

    pub fn not_modelled(&mut self, what: impl Into<String>) {
        self.notes.not_modelled.insert(what.into());
    }
}
