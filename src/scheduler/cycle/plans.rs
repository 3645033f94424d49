//! Keeps each class's plan for as long as it holds.

use std::sync::Arc;

use crate::cluster::{ClassId, Cluster, IdVec, NodeId, prefetch};
use crate::model::pod::PodSpec;
use crate::model::selector::NodeSelector;
use crate::scheduler::plan::{Plan, Planner};
use crate::scheduler::plugins::Plugin;
use crate::scheduler::plugins::node_resources::Settings;
use crate::scheduler::plugins::pod_topology_spread::Services;
use crate::scheduler::profile::Profile;
use crate::scheduler::snapshot::Snapshot;

#[derive(Clone, Debug)]
pub struct Plans {
    profiles: Arc<[(Profile, Arc<Settings>)]>,
    by_class: IdVec<ClassId, Option<Arc<Plan>>>,
    services: Services,
    made: u64,
    current: Arc<Plan>,
    /// The class and the snapshot's node version for which `current` is fresh.
    loaded: Option<(ClassId, u64)>,
}

impl Plans {
    pub fn new(profiles: Vec<Profile>, cluster: &mut Cluster) -> Plans {
        let with_settings = |profile| {
            let settings = Arc::new(Settings::new(&profile, cluster));
            (profile, settings)
        };
        Plans {
            profiles: profiles.into_iter().map(with_settings).collect(),
            by_class: IdVec::default(),
            services: Services::default(),
            made: 0,
            current: Arc::default(),
            loaded: None,
        }
    }

    #[inline]
    pub fn profile(&self, index: usize) -> &Profile {
        &self.profiles[index].0
    }

    /// The index of the profile that handles pods with this spec.
    pub fn profile_for(&self, spec: &PodSpec) -> Option<usize> {
        self.profiles
            .iter()
            .position(|(profile, _)| &*profile.name == spec.scheduler())
    }

    #[inline]
    pub fn current(&self) -> &Plan {
        &self.current
    }

    /// Whether a class's plan is current, and needs no loading.
    #[inline]
    pub fn is_loaded(&self, class: ClassId, snapshot: &Snapshot) -> bool {
        self.loaded == Some((class, snapshot.node_version)) && !snapshot.outdated.any()
    }

    /// Makes a class's plan current, with its masks and tallies fresh.
    #[inline]
    pub fn load(
        &mut self,
        class: ClassId,
        pin: Option<NodeId>,
        cluster: &mut Cluster,
        snapshot: &mut Snapshot,
    ) {
        if self.is_loaded(class, snapshot) && (pin.is_none() || !self.current.is_spread) {
            return;
        }
        let mut plan = Arc::clone(self.of(class, cluster, snapshot));
        self.loaded = (!plan.is_fleeting).then_some((class, snapshot.node_version));
        // A pin also limits the nodes that spreading counts, so such a pod needs a plan of its own.
        if let Some(node) = pin.filter(|_| plan.is_spread) {
            let mut spec = PodSpec::clone(&cluster.class(class).key.spec);
            spec.affinity.node_affinity.required =
                Some(NodeSelector::pinned_to(cluster.node(node).name().clone()));
            (plan, self.loaded) = (Arc::new(self.make(class, &spec, cluster, snapshot)), None);
        }
        // These arrive from memory while the tallies are brought up to date.
        plan.checks.iter().for_each(prefetch);
        plan.scorers.iter().for_each(prefetch);
        snapshot.refresh(cluster, &plan.rules, &plan.tallies);
        self.current = plan;
    }

    /// A class's plan. Its masks and tallies may be stale.
    pub fn of(
        &mut self,
        class: ClassId,
        cluster: &mut Cluster,
        snapshot: &mut Snapshot,
    ) -> &Arc<Plan> {
        snapshot.learn_terms(class, cluster);
        self.drop_outdated(snapshot);
        if self
            .by_class
            .entry(class)
            .as_ref()
            .is_none_or(|plan| plan.is_fleeting)
        {
            let spec = Arc::clone(&cluster.class(class).key.spec);
            self.by_class[class] = Some(Arc::new(self.make(class, &spec, cluster, snapshot)));
        }
        self.by_class[class].get_or_insert_default()
    }

    fn drop_outdated(&mut self, snapshot: &mut Snapshot) {
        if snapshot.outdated.any() {
            self.loaded = None;
        }
        if std::mem::take(&mut snapshot.outdated.all) {
            self.by_class.clear();
            self.services = Services::default();
        }
        for class in snapshot.outdated.classes.drain(..) {
            *self.by_class.entry(class) = None;
        }
    }

    /// A pod that no profile handles is planned by the first, for the sake of what-ifs.
    fn make(
        &mut self,
        class: ClassId,
        spec: &PodSpec,
        cluster: &mut Cluster,
        snapshot: &mut Snapshot,
    ) -> Plan {
        let index = self.profile_for(spec).unwrap_or(0);
        let (profile, settings) = &self.profiles[index];
        self.made += 1;
        let plan = Plan {
            serial: self.made,
            profile: index,
            resources: Arc::clone(settings),
            ..Plan::default()
        };
        let planner = Planner {
            cluster,
            snapshot,
            profile,
            class,
            spec,
            spread: &[],
            plugin: Plugin::PrioritySort,
            plan,
        };
        planner.finish(&mut self.services)
    }
}
