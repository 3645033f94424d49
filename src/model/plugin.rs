//! Scheduler plugins written by users of the library.

use std::fmt;
use std::sync::Arc;

use super::Labels;

/// What a plugin sees of a pod.
pub trait PodView {
    /// Its namespace.
    fn namespace(&self) -> &str;
    /// Its labels.
    fn labels(&self) -> &Labels;
    /// Its priority.
    fn priority(&self) -> i32;
    /// What it requests of a resource: millicores for `cpu`, else bytes or devices.
    fn request(&self, resource: &str) -> i64;
}

/// What a plugin sees of a node. During preemption, the would-be victims are left out.
pub trait NodeView {
    /// Its name.
    fn name(&self) -> &str;
    /// Its labels.
    fn labels(&self) -> &Labels;
    /// What it offers of a resource, in the units of [`PodView::request`].
    fn allocatable(&self, resource: &str) -> i64;
    /// What the pods on it request of a resource.
    fn requested(&self, resource: &str) -> i64;
    /// Calls `visit` with each pod on it.
    fn for_each_pod(&self, visit: &mut dyn FnMut(&dyn PodView));
}

/// Keeps pods off nodes. The answer must depend on the arguments alone.
pub trait FilterPlugin: Send + Sync {
    /// `Err` holds the reason, as it should read in `3 REASON` of a Pending message.
    fn filter(&self, pod: &dyn PodView, node: &dyn NodeView) -> Result<(), String>;
}

/// Ranks feasible nodes. The answer must depend on the arguments alone.
pub trait ScorePlugin: Send + Sync {
    /// From 0 to 100; more counts as 100. The profile's weight multiplies it.
    fn score(&self, pod: &dyn PodView, node: &dyn NodeView) -> u8;
}

#[derive(Clone, Default)]
pub(crate) struct CustomPlugin {
    pub name: String,
    pub filter: Option<Arc<dyn FilterPlugin>>,
    pub score: Option<Arc<dyn ScorePlugin>>,
}

/// Plugins that a `KubeSchedulerConfiguration` can enable by name.
#[derive(Clone, Default)]
pub struct Plugins(pub(crate) Vec<CustomPlugin>);

impl Plugins {
    /// Adds a filter. A filter and a score may share a name.
    #[must_use]
    pub fn with_filter(mut self, name: &str, plugin: impl FilterPlugin + 'static) -> Plugins {
        self.entry(name).filter = Some(Arc::new(plugin));
        self
    }

    /// Adds a score.
    #[must_use]
    pub fn with_score(mut self, name: &str, plugin: impl ScorePlugin + 'static) -> Plugins {
        self.entry(name).score = Some(Arc::new(plugin));
        self
    }

    pub(crate) fn position(&self, name: &str) -> Option<usize> {
        self.0.iter().position(|plugin| plugin.name == name)
    }

    fn entry(&mut self, name: &str) -> &mut CustomPlugin {
        let index = self.position(name).unwrap_or_else(|| {
            self.0.push(CustomPlugin {
                name: name.to_owned(),
                ..CustomPlugin::default()
            });
            self.0.len() - 1
        });
        &mut self.0[index]
    }
}

impl fmt::Debug for Plugins {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.debug_list()
            .entries(self.0.iter().map(|plugin| &plugin.name))
            .finish()
    }
}
