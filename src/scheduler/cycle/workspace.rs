//! The steps of an attempt, and the buffers that they reuse from pod to pod.

use fearless_simd::dispatch;
use smallvec::SmallVec;

use super::cache::ResourceCache;
use super::diagnosis::unavailable;
use super::search::{self, Found};
use super::{Attempt, Diagnosis, Reasons, Scores, Trial};
use crate::model::Text;
use crate::scheduler::lanes::Section;
use crate::scheduler::plugins::default_preemption::{DryRuns, Preemption};
use crate::scheduler::plugins::{Plugin, PluginSet};

#[derive(Clone, Debug)]
pub struct Failure {
    pub rejecting: PluginSet,
    pub preemption: Preemption,
    /// No node has room for the pod, with or without victims, and its size alone says so.
    pub is_too_large: bool,
    /// The plan's `varying_plugins`, if every node was searched.
    pub varying: PluginSet,
    pub message: Option<Text>,
}

impl Failure {
    /// Whether a larger pod would fail just so. Its message could name other resources.
    #[inline]
    pub fn is_about_size_alone(&self) -> bool {
        self.is_too_large && self.message.is_none()
    }
}

/// How one attempt is to be made.
#[derive(Clone, Copy, Debug, Default)]
pub struct Terms {
    /// The pod's own random number, which breaks ties.
    pub lot: u32,
    pub wants_message: bool,
}

#[derive(Clone, Debug, Default)]
pub struct Workspace {
    pub cache: ResourceCache,
    pub scores: Scores,
    diagnosis: Diagnosis,
    dry_runs: DryRuns,
    /// Where the next search starts.
    pub start: usize,
    /// Whether chance has ever chosen between nodes.
    pub has_drawn_lots: bool,
}

impl Attempt<'_> {
    /// The positions of the only nodes that the pod may take, if its affinity names them.
    #[inline]
    pub fn named_positions(&self) -> Option<SmallVec<[usize; 4]>> {
        let pin = self
            .pod
            .pin
            .as_ref()
            .filter(|_| self.profile.filters.contains(&Plugin::NodeAffinity));
        let nodes = pin
            .map(std::slice::from_ref)
            .or(self.plan.named_nodes.as_deref())?;
        let mut positions: SmallVec<_> = nodes
            .iter()
            .filter_map(|&node| self.snapshot.shape.order.position(node))
            .collect();
        positions.sort_unstable();
        positions.dedup();
        Some(positions)
    }

    /// The node kept for the pod, if the pod fits there now.
    #[inline]
    pub fn fitting_nomination(&self) -> Option<usize> {
        let position = self.snapshot.shape.order.position(self.pod.nominated?)?;
        self.admits(&mut Trial::new(self, position))
            .then_some(position)
    }

    /// After an outright rejection, DynamicResources finds no state of its own, and its error ends
    /// the PostFilters.
    fn fails_early(&self) -> bool {
        self.plan.rejection.is_some()
            && self
                .profile
                .post_filters
                .contains(&Plugin::DynamicResources)
    }

    /// `about_victims` is preemption's own part.
    fn message(
        &self,
        reasons: &Reasons,
        preemption: &Preemption,
        about_victims: Option<String>,
    ) -> String {
        let count = self.snapshot.node_count();
        let head = match &self.plan.rejection {
            _ if count == 0 => return "no nodes available to schedule pods".to_owned(),
            Some((_, why)) => unavailable(count, why),
            None => reasons.message(count),
        };
        if self.fails_early() {
            return format!("{head} not found");
        }
        let tails = self
            .profile
            .post_filters
            .iter()
            .filter_map(|plugin| match plugin {
                Plugin::DynamicResources => Some("no new claims to deallocate".to_owned()),
                _ => about_victims.clone(),
            });
        let tail = tails.collect::<Vec<_>>().join(", ");
        if tail.is_empty() || matches!(preemption, Preemption::Found { .. }) {
            head
        } else {
            format!("{head} {tail}")
        }
    }
}

impl Workspace {
    /// Fills the window with feasible nodes, and moves the start of the next search on.
    #[inline]
    pub fn search(&mut self, attempt: &Attempt) -> Found {
        let (count, window) = (attempt.snapshot.node_count(), &mut self.scores.window);
        window.clear();
        if count == 0 || attempt.plan.rejection.is_some() {
            return Found::default();
        }
        if let Some(position) = attempt.fitting_nomination() {
            window.push(Section::single(position));
            return Found {
                feasible: 1,
                examined: 0,
            };
        }
        let start = if self.start < count {
            self.start
        } else {
            self.start % count
        };
        let found = match attempt.named_positions() {
            Some(positions) => search::search_named(attempt, &positions, window),
            None => {
                dispatch!(attempt.level, simd => search::search(simd, attempt, &mut self.cache, start, window))
            }
        };
        // A search that comes full circle leaves the start alone, so skipping one changes nothing.
        if found.examined < count {
            let next = start + found.examined;
            self.start = if next < count { next } else { next - count };
        }
        found
    }

    /// The position of the node that the pod gets.
    #[inline]
    pub fn choose(&mut self, attempt: &Attempt, lot: u32) -> Option<usize> {
        let feasible = self.search(attempt).feasible;
        if feasible <= 1 {
            let mut sections = self.scores.window.iter();
            return sections.find_map(|section| section.positions().next());
        }
        let (position, tied) = dispatch!(attempt.level, simd => {
            let resources = self.cache.score(simd, attempt, &self.scores.window);
            self.scores.keep_best(simd, attempt, resources, feasible);
            search::pick(simd, &mut self.scores.window, lot)
        });
        self.has_drawn_lots |= tied > 1;
        Some(position)
    }

    /// For a pod that no node takes.
    pub fn fail(&mut self, attempt: &Attempt, terms: Terms) -> Failure {
        let (count, plan, diagnosis) = (
            attempt.snapshot.node_count(),
            attempt.plan,
            &mut self.diagnosis,
        );
        diagnosis.reset(count, terms.wants_message);
        let named = attempt.named_positions();
        match (&plan.rejection, &named) {
            _ if count == 0 => {}
            (Some((plugin, _)), _) => diagnosis.rejecting |= *plugin,
            (None, Some(positions)) => diagnosis.of_named(attempt, positions),
            (None, None) if attempt.by_block => {
                dispatch!(attempt.level, simd => diagnosis.of_all(simd, attempt, &mut self.cache))
            }
            (None, None) => (0..count).for_each(|position| diagnosis.of_node(attempt, position)),
        }
        let preempts = count > 0
            && attempt
                .profile
                .post_filters
                .contains(&Plugin::DefaultPreemption)
            && !attempt.fails_early();
        let preemption = if preempts {
            self.dry_runs.preempt(attempt, diagnosis, terms.lot)
        } else {
            Preemption::NotTried
        };
        let has_searched_all = count > 0 && named.is_none();
        let is_plain = has_searched_all && plan.is_plain();
        let came_close = matches!(
            preemption,
            Preemption::Found { .. } | Preemption::NoNode { came_close: true }
        );
        Failure {
            rejecting: diagnosis.rejecting,
            varying: if has_searched_all {
                plan.varying_plugins()
            } else {
                PluginSet::default()
            },
            is_too_large: is_plain && !diagnosis.found_room && !came_close,
            message: diagnosis.reasons.as_ref().map(|reasons| {
                let about_victims = self.dry_runs.message(attempt, diagnosis, &preemption);
                attempt.message(reasons, &preemption, about_victims).into()
            }),
            preemption,
        }
    }
}
