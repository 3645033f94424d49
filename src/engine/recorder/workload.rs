//! The running figures of one workload.

use std::sync::Arc;

use super::reach::{ReachId, Reaches};
use super::tally::Tally;
use crate::cluster::{Cluster, NodeId, Owner, OwnerId, OwnerKind, PodChange, PodState};
use crate::model::Kind;
use crate::model::pod::PodSpec;
use crate::outcome::{WorkloadSample, WorkloadSummary};
use crate::time::{Span, Time};

/// What counts towards skew, as in the scheduler's spreading.
#[inline]
pub fn is_spread(state: PodState) -> bool {
    state.is_active() && state.has(PodState::BOUND)
}

#[derive(Clone, Copy, Debug, Default)]
struct Availability {
    has_reached_desired: bool,
    ready_min: Option<u32>,
    below_desired: Span,
    down: Span,
    since: Time,
}

impl Availability {
    /// Adds the time up to `now`, in which the workload was as in `sample`.
    #[inline]
    fn until(mut self, now: Time, sample: &WorkloadSample) -> Availability {
        if sample.ready < sample.desired {
            self.below_desired += now - self.since;
            if sample.ready == 0 {
                self.down += now - self.since;
            }
        }
        Availability { since: now, ..self }
    }

    /// Starting up is no outage, so the count begins anew when it is over. That can be within a
    /// tick: a `--do` runs in the very instant in which the last pod becomes Ready.
    #[inline]
    fn watch_start_up(&mut self, ready: u32, desired: u32, now: Time) {
        if !self.has_reached_desired && ready >= desired.max(1) {
            *self = Availability {
                has_reached_desired: true,
                since: now,
                ..Availability::default()
            };
        }
    }

    #[inline]
    fn note(&mut self, sample: &WorkloadSample, now: Time) {
        self.watch_start_up(sample.ready, sample.desired, now);
        self.ready_min = Some(
            self.ready_min
                .map_or(sample.ready, |least| least.min(sample.ready)),
        );
    }
}

#[derive(Clone, Debug)]
pub struct Workload {
    pub owner: OwnerId,
    /// Its template's or, if it has none, its first pod's.
    pub spec: Option<Arc<PodSpec>>,
    reach: Option<ReachId>,
    tally: Tally,
    /// `None` if it wants whatever pods it has, as a stream of arrivals does.
    replicas: Option<u32>,
    active: u32,
    ready: u32,
    /// At the end of the last tick that changed it.
    sample: WorkloadSample,
    availability: Availability,
    zone_skew_peak: u32,
    node_skew_peak: u32,
    /// Whether its skew may have changed in this tick.
    pub has_moved: bool,
    /// Whether its rules or its children changed in this tick.
    pub needs_recount: bool,
    pub is_dirty: bool,
    pub is_listed_as_wide: bool,
}

impl Workload {
    pub fn new(owner: OwnerId) -> Workload {
        Workload {
            owner,
            spec: None,
            reach: None,
            tally: Tally::default(),
            replicas: None,
            active: 0,
            ready: 0,
            sample: WorkloadSample::default(),
            availability: Availability::default(),
            zone_skew_peak: 0,
            node_skew_peak: 0,
            has_moved: false,
            needs_recount: false,
            is_dirty: false,
            is_listed_as_wide: false,
        }
    }

    /// Takes on what its owner now asks for.
    pub fn follow(&mut self, owner: &Owner, reaches: &mut Reaches) {
        let has_replicas = owner.kind != OwnerKind::Stream && !owner.is(Kind::CronJob);
        self.replicas = has_replicas.then_some(if owner.is_deleted { 0 } else { owner.replicas });
        let template = owner
            .object
            .as_ref()
            .and_then(|object| object.spec.pod_template());
        if let Some(template) = template {
            self.set_spec(&template.spec, reaches);
        }
    }

    #[inline]
    fn desired(&self) -> u32 {
        self.replicas.unwrap_or(self.active)
    }

    #[inline(never)]
    fn set_spec(&mut self, spec: &Arc<PodSpec>, reaches: &mut Reaches) {
        if self.spec.as_ref().is_some_and(|own| Arc::ptr_eq(own, spec)) {
            return;
        }
        let reach = reaches.intern(spec);
        self.needs_recount |= self.reach.replace(reach).is_some_and(|old| old != reach);
        self.spec = Some(Arc::clone(spec));
        let nodes = self.replicas.unwrap_or(0).min(reaches.get(reach).nodes);
        self.tally.reserve(nodes as usize);
    }

    #[inline]
    pub fn count(&mut self, cluster: &Cluster, change: &PodChange, reaches: &mut Reaches) {
        self.active = self
            .active
            .wrapping_add_signed(change.step(PodState::is_active));
        self.ready = self
            .ready
            .wrapping_add_signed(change.step(PodState::is_healthy));
        self.availability
            .watch_start_up(self.ready, self.desired(), cluster.now());
        if self.reach.is_none() {
            self.set_spec(&cluster.class(change.class).key.spec, reaches);
        }
        let step = change.step(is_spread);
        if step != 0
            && let Some(node) = change.node
        {
            self.place(node, step > 0, reaches);
        }
    }

    /// Adds a pod to the tally or takes it out, unless its node is out of reach.
    #[inline]
    pub fn place(&mut self, node: NodeId, is_added: bool, reaches: &Reaches) {
        if self
            .reach
            .is_some_and(|reach| reaches.get(reach).allows(node))
        {
            self.has_moved = true;
            if is_added {
                self.tally.add(node, reaches.zone_of(node));
            } else {
                self.tally.remove(node, reaches.zone_of(node));
            }
        }
    }

    #[inline(never)]
    fn recount(&mut self, cluster: &Cluster, reaches: &Reaches) {
        let counts = cluster.family_counts(self.owner);
        (self.active, self.ready) = (counts.active, counts.ready);
        (self.tally, self.has_moved) = (Tally::default(), true);
        let pods = cluster.family_pods(self.owner).map(|id| cluster.pod(id));
        for node in pods
            .filter(|pod| is_spread(pod.state))
            .filter_map(|pod| pod.node)
        {
            self.place(node, true, reaches);
        }
    }

    #[inline]
    pub fn end_tick(&mut self, cluster: &Cluster, reaches: &Reaches) -> &WorkloadSample {
        self.availability = self.availability.until(cluster.now(), &self.sample);
        if std::mem::take(&mut self.needs_recount) {
            self.recount(cluster, reaches);
        }
        if std::mem::take(&mut self.has_moved)
            && let Some(reach) = self.reach
        {
            self.sample.zone_skew = self.tally.zone_skew(reaches.get(reach));
            self.sample.node_skew = self.tally.node_skew(reaches.get(reach));
            self.zone_skew_peak = self.zone_skew_peak.max(self.sample.zone_skew);
            self.node_skew_peak = self.node_skew_peak.max(self.sample.node_skew);
        }
        self.sample.desired = self.desired();
        self.sample.ready = self.ready;
        self.availability.note(&self.sample, cluster.now());
        &self.sample
    }

    /// Whether it is on so many nodes that an empty one coming or going may change its skew.
    #[inline]
    pub fn is_wide(&self, reaches: &Reaches) -> bool {
        let is_wide = |reach| self.tally.nodes_in_use() >= reaches.get(reach).wide_from;
        self.reach.is_some_and(is_wide)
    }

    /// False if it has always had a Ready pod, and all its pods are Ready now.
    pub fn may_be_harmed(&self) -> bool {
        self.sample.ready == 0 || self.ready < self.active || self.availability.down > Span::ZERO
    }

    pub fn summary(&self, cluster: &Cluster) -> WorkloadSummary {
        let availability = self.availability.until(cluster.now(), &self.sample);
        WorkloadSummary {
            kind: cluster.owner(self.owner).kind.name().into(),
            desired: self.sample.desired.into(),
            ready_final: self.sample.ready.into(),
            pending_final: cluster.family_counts(self.owner).waiting.into(),
            ready_min: availability.ready_min.unwrap_or(0).into(),
            seconds_below_desired: availability.below_desired.as_seconds(),
            seconds_down: availability.down.as_seconds(),
            zone_skew_final: self.sample.zone_skew.into(),
            zone_skew_peak: self.zone_skew_peak.into(),
            node_skew_final: self.sample.node_skew.into(),
            node_skew_peak: self.node_skew_peak.into(),
            seconds_overloaded: 0.0,
        }
    }
}
