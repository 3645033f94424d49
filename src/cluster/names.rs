//! The pods that were created under a name of their own, such as all those of a dump.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::PodId;
use crate::model::Text;

/// Namespace and name.
type Path = (Text, Text);

/// An index that clones share without ever copying it: while it is shared, new names go into a
/// small map beside it, and the names of removed pods stay behind with their stale ids.
#[derive(Clone, Debug, Default)]
pub(super) struct GivenNames {
    shared: Arc<FxHashMap<Path, PodId>>,
    own: FxHashMap<Path, PodId>,
}

impl GivenNames {
    pub fn insert(&mut self, path: Path, pod: PodId) {
        match Arc::get_mut(&mut self.shared) {
            Some(shared) => shared.insert(path, pod),
            None => self.own.insert(path, pod),
        };
    }

    pub fn remove(&mut self, path: &Path) {
        if self.own.remove(path).is_none()
            && let Some(shared) = Arc::get_mut(&mut self.shared)
        {
            shared.remove(path);
        }
    }

    pub fn is_empty(&self) -> bool {
        self.own.is_empty() && self.shared.is_empty()
    }

    /// The pod of this name, which may have been removed since.
    pub fn get(&self, path: &Path) -> Option<PodId> {
        self.own.get(path).or(self.shared.get(path)).copied()
    }
}
