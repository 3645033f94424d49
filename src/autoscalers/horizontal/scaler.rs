//! One HorizontalPodAutoscaler.

use std::sync::Arc;

use super::SYNC_PERIOD;
use super::damping::{History, memory};
use super::recommendation::{Census, CpuTarget};
use crate::autoscalers::load::{Curve, Loads};
use crate::cluster::{Cluster, OwnerId, OwnerKind, Subject};
use crate::model::Kind;
use crate::model::autoscaling::{Metric, PodAutoscaler};
use crate::time::{Span, Time};

#[derive(Clone, Debug)]
pub struct Scaler {
    pub object: Arc<PodAutoscaler>,
    pub workload: Option<OwnerId>,
    /// When it next syncs: `Time::NEVER` while nothing could come of it.
    pub due: Time,
    /// `None` if it has no load or no cpu metric, and so only keeps to its bounds.
    load: Option<Arc<Curve>>,
    targets: Vec<CpuTarget>,
    memory: Span,
    history: History,
    /// `None` once the pods have changed.
    census: Option<Census>,
    /// The last sync's recommendation, which those skipped since would have repeated.
    recommended: Option<u32>,
    /// Since when it has recommended that and left the replicas alone.
    steady_since: Time,
}

fn metric_name(metric: &Metric) -> &str {
    metric
        .resource
        .as_ref()
        .map_or(&metric.kind, |resource| &resource.name)
}

impl Scaler {
    /// `earlier` is the same autoscaler before an edit, which leaves its history.
    pub fn new(object: Arc<PodAutoscaler>, loads: &Loads, earlier: Option<Scaler>) -> Scaler {
        let targets = CpuTarget::all_of(&object.spec);
        let load = loads.curve(
            object.metadata.namespace(),
            &object.spec.scale_target_ref.name,
        );
        let (history, recommended) = earlier
            .map(|old| (old.history, old.recommended))
            .unwrap_or_default();
        Scaler {
            workload: None,
            due: Time::NEVER,
            load: load.filter(|_| !targets.is_empty()),
            memory: memory(object.spec.behavior.as_ref()),
            census: None,
            steady_since: Time::NEVER,
            history,
            recommended,
            targets,
            object,
        }
    }

    /// `HorizontalPodAutoscaler namespace/name`.
    pub fn title(&self) -> String {
        let meta = &self.object.metadata;
        format!("HorizontalPodAutoscaler {}/{}", meta.namespace(), meta.name)
    }

    pub fn has_load(&self) -> bool {
        self.load.is_some()
    }

    /// The kind of its target, if podsim can scale that.
    pub fn target_kind(&self) -> Option<OwnerKind> {
        use Kind::{Deployment, ReplicaSet, ReplicationController, StatefulSet};
        let kind = Kind::named(&self.object.spec.scale_target_ref.kind)?;
        matches!(
            kind,
            Deployment | ReplicaSet | ReplicationController | StatefulSet
        )
        .then_some(OwnerKind::Workload(kind))
    }

    pub fn name_what_is_left_out(&self, cluster: &mut Cluster) {
        let (title, spec) = (self.title(), &self.object.spec);
        if self.target_kind().is_none() {
            let kind = &spec.scale_target_ref.kind;
            cluster.not_modelled(format!("{title}: scaling a {kind}"));
        }
        for metric in spec
            .metrics
            .iter()
            .filter(|metric| CpuTarget::of(metric).is_none())
        {
            cluster.not_modelled(format!("{title}: its {} metric", metric_name(metric)));
        }
    }

    fn bounded(&self, replicas: u32) -> u32 {
        let spec = &self.object.spec;
        replicas
            .min(spec.max_replicas)
            .max(spec.min_replicas.unwrap_or(1).max(1))
    }

    /// Its workload, unless that is gone or has 0 replicas, which switches the autoscaler off.
    fn live_workload(&self, cluster: &Cluster) -> Option<(OwnerId, u32)> {
        let id = self.workload?;
        let owner = cluster.owner(id);
        (!owner.is_deleted && owner.replicas > 0).then_some((id, owner.replicas))
    }

    /// For when its workload or the pods have changed.
    pub fn wake(&mut self, cluster: &Cluster, next_sync: Time) {
        self.census = None;
        let is_outside = |(_, replicas)| self.bounded(replicas) != replicas;
        if self.has_load() || self.live_workload(cluster).is_some_and(is_outside) {
            self.due = self.due.min(next_sync);
            self.steady_since = Time::NEVER;
        }
    }

    pub fn sync(&mut self, cluster: &mut Cluster) {
        let now = cluster.now();
        self.due = Time::NEVER;
        let repeated = self.recommended.take();
        if let Some(replicas) = repeated {
            self.history.recommend(now - SYNC_PERIOD, replicas);
        }
        let Some((workload, current)) = self.live_workload(cluster) else {
            return;
        };
        if self.history.is_empty() {
            self.history.recommend(now, current);
        }
        self.history.forget_until(now - self.memory);
        let bounded = self.bounded(current);
        if bounded != current {
            let reason = if bounded < current {
                "Current number of replicas above Spec.MaxReplicas"
            } else {
                "Current number of replicas below Spec.MinReplicas"
            };
            return self.rescale(cluster, workload, bounded, reason);
        }
        let Some((wanted, target)) = self.recommend(cluster, workload) else {
            return;
        };
        let behavior = self.object.spec.behavior.as_ref();
        let desired = self.bounded(self.history.damp(behavior, now, current, wanted));
        self.history.recommend(now, wanted);
        self.recommended = Some(wanted);
        if desired != current {
            let reason = if desired > current {
                target.exceeded()
            } else {
                "All metrics below target"
            };
            return self.rescale(cluster, workload, desired, reason);
        }
        self.steady_since = if repeated == Some(wanted) {
            self.steady_since.min(now)
        } else {
            now
        };
        let is_at_rest = self.bounded(wanted) == current || now - self.steady_since >= self.memory;
        self.sleep(now, is_at_rest);
    }

    /// At rest, only a change in the load can make the next sync differ from this one.
    fn sleep(&mut self, now: Time, is_at_rest: bool) {
        let load = self.load.as_ref().filter(|_| is_at_rest);
        self.due = match load.map_or(now, |load| load.level_until(now)) {
            Time::NEVER => Time::NEVER,
            time => time.floor_to(SYNC_PERIOD).max(now + SYNC_PERIOD),
        };
    }

    /// The most that any metric asks for.
    fn recommend(&mut self, cluster: &mut Cluster, workload: OwnerId) -> Option<(u32, CpuTarget)> {
        let load_millis = self.load.as_ref()?.millis_at(cluster.now()).round() as i64;
        let census = *self
            .census
            .get_or_insert_with(|| Census::take(cluster, workload));
        let current = cluster.owner(workload).replicas;
        let asked = |&target| Some((census.recommend(target, load_millis, current)?, target));
        let most = self
            .targets
            .iter()
            .filter_map(asked)
            .max_by_key(|asked| asked.0);
        if most.is_none() && census.lacks_request {
            let title = self.title();
            cluster.assume(format!(
                "{title} cannot scale, because a container has no cpu request"
            ));
        }
        most
    }

    fn rescale(&mut self, cluster: &mut Cluster, workload: OwnerId, replicas: u32, reason: &str) {
        let meta = &self.object.metadata;
        self.history
            .note_step(cluster.now(), cluster.owner(workload).replicas, replicas);
        cluster.set_replicas(workload, replicas);
        let path = Box::new((meta.namespace().into(), meta.name.clone()));
        cluster.announce(
            Subject::Other(Kind::PodAutoscaler, path),
            "SuccessfulRescale",
            |_| format!("New size: {replicas}; reason: {reason}"),
        );
    }
}
