//! What the API server and its volume controllers remember, besides the objects themselves.

use std::collections::BTreeSet;

use rustc_hash::{FxHashMap, FxHashSet};

use super::{ClassId, Cluster, NodeId, PodChange, PodState};
use crate::model::{Kind, Text};

/// A namespace and a name.
pub type ClaimPath = (Text, Text);

#[derive(Clone, Debug, Default)]
pub struct Registry {
    /// Cluster-wide objects that podsim made up. Creating the real one replaces it.
    pub assumed: FxHashSet<(Kind, Text)>,
    /// Cluster-wide objects that a user deleted or has yet to create, which are never assumed.
    pub absent: FxHashSet<(Kind, Text)>,
    /// Whether the StorageClasses came from a dump, so that none is missing by oversight.
    pub knows_storage_classes: bool,
    /// Volumes that no claim is bound to yet.
    pub free_volumes: BTreeSet<Text>,
    /// Claims without a volume that do not wait for a pod.
    pub waiting_claims: BTreeSet<ClaimPath>,
    /// Volumes made before any pod had a node. Each takes the zone of its first pod.
    pub untied_volumes: FxHashSet<Text>,
    /// Pods with claims that were bound or removed since claims were last tended.
    pub claim_news: Vec<ClaimNews>,
    pub names_generated: u32,
    claim_users: FxHashMap<ClaimPath, u32>,
}

#[derive(Clone, Copy, Debug)]
pub enum ClaimNews {
    Bound(ClassId, NodeId),
    Removed(ClassId),
}

impl Cluster {
    /// Whether a pod with a node names the claim.
    pub fn is_claim_in_use(&self, path: &ClaimPath) -> bool {
        self.registry.claim_users.contains_key(path)
    }

    pub(super) fn count_claim_users(&mut self, change: &PodChange) {
        let (class, registry) = (&self.classes[change.class], &mut self.registry);
        let step = change.step(|state| state.has(PodState::BOUND));
        for claim in class.claims.iter().filter(|_| step != 0) {
            let path = (class.key.namespace.clone(), claim.clone());
            let users = registry.claim_users.entry(path.clone()).or_default();
            *users = users.saturating_add_signed(step);
            if *users == 0 {
                registry.claim_users.remove(&path);
            }
        }
        if let Some(node) = change.node.filter(|_| step > 0) {
            let news = ClaimNews::Bound(change.class, node);
            registry.claim_news.push(news);
        }
    }

    pub(super) fn release_claims(&mut self, class: ClassId) {
        self.registry.claim_news.push(ClaimNews::Removed(class));
    }
}
