//! kube-scheduler: the queue, the cycle and the plugins.
//!
//! Plugins turn a class of pod into a [`plan::Plan`] of checks and scorers. The cycle runs a plan
//! against the [`snapshot::Snapshot`], many nodes at a time. Placing, preempting, explaining and
//! what-ifs all go through those same plans.

mod cycle;
mod explain;
mod lanes;
mod plan;
mod plugins;
mod profile;
mod queue;
mod sandbox;
mod snapshot;
mod turn;
mod watch;

use cycle::{Failure, Placer};
pub use lanes::Vectors;

use profile::Profile;
use queue::Queue;
pub use sandbox::Sandbox;
pub use watch::Watch;

use crate::cluster::{Change, ClassId, Cluster, IdVec, PodId, PodState};
use crate::model::scenario::{Distribution, Scenario};
use crate::time::{Activity, RandomStream, Span, Time, earliest};

/// A longer log would leave the processor's cache, with its pods, before anyone had read it.
const LOG_LENGTH_MAX: usize = 1024;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Pace {
    Done,
    /// The log should be read and emptied, and `act` called again before anything else acts.
    Paused,
}

/// Ways to make the scheduler slower, for tests that hold the fast path to the plain one.
#[derive(Clone, Copy, Debug, Default)]
pub struct Tuning {
    /// Try every pod, on every node one by one, with nothing cached.
    pub without_shortcuts: bool,
    /// The vector instructions to use.
    pub vectors: Vectors,
}

/// With a `schedulingLatency`, attempts are made one at a time.
#[derive(Clone, Debug)]
struct Latency {
    each: Distribution<Span>,
    random: RandomStream,
    /// When the attempt under way ends.
    busy_until: Option<Time>,
}

#[derive(Clone, Debug)]
pub struct Scheduler {
    placer: Placer,
    queue: Queue,
    lots: RandomStream,
    latency: Option<Latency>,
    /// Whether the pods of each class are ours to place, once that has been worked out.
    accepts: IdVec<ClassId, Option<bool>>,
    /// How much of the cluster's log has been searched for pods that come and go.
    read: usize,
    /// An equal or larger pod fails alike for as long as the snapshot's clock stands still.
    last_failure: Option<(turn::Likeness, Failure)>,
    pub watch: Watch,
    is_mid_pass: bool,
    now: Time,
}

impl Scheduler {
    pub fn new(scenario: &Scenario, tuning: Tuning, cluster: &mut Cluster) -> Scheduler {
        let profiles = Profile::all(&scenario.scheduler, &scenario.plugins, cluster);
        let latency = scenario
            .spec
            .timing
            .scheduling_latency
            .clone()
            .filter(|each| !each.is_always_zero());
        let unseeded = RandomStream::new(0, "");
        Scheduler {
            placer: Placer::new(profiles, tuning, cluster),
            queue: Queue::new(&scenario.scheduler),
            latency: latency.map(|each| Latency {
                each,
                random: unseeded.clone(),
                busy_until: None,
            }),
            lots: unseeded,
            accepts: IdVec::default(),
            read: 0,
            last_failure: None,
            watch: Watch::default(),
            is_mid_pass: false,
            now: Time::ZERO,
        }
    }

    pub fn reseed(&mut self, seed: u64) {
        self.lots = RandomStream::new(seed, "scheduler/ties");
        if let Some(latency) = &mut self.latency {
            latency.random = RandomStream::new(seed, "scheduler/latency");
        }
    }

    #[inline]
    pub fn next_wake(&self) -> Option<Time> {
        earliest(
            self.queue.next_wake(),
            self.latency.as_ref().and_then(|latency| latency.busy_until),
        )
    }

    #[inline]
    pub fn activity(&self) -> Activity {
        self.queue.activity(self.now)
    }

    /// Whether chance has chosen between nodes.
    pub fn has_drawn_lots(&self) -> bool {
        self.placer.workspace.has_drawn_lots
    }

    /// When each pod that waits was last tried.
    pub fn last_failures(&self) -> impl Iterator<Item = (PodId, Time)> {
        self.queue.last_failures()
    }

    /// Plans for the pods that wait, without queueing them: that draws their lots.
    pub fn plan_ahead(&mut self, cluster: &mut Cluster) {
        self.placer.snapshot.follow(cluster);
        self.placer.snapshot.refresh_columns(cluster);
        let mut classes = Vec::new();
        // A class's terms outdate the plans of those that they select, so all terms come first.
        for class in cluster.class_ids() {
            if cluster.class(class).counts.waiting > 0 && self.accepts(class, cluster) {
                self.placer.snapshot.learn_terms(class, cluster);
                classes.push(class);
            }
        }
        for class in classes {
            self.placer
                .plans
                .of(class, cluster, &mut self.placer.snapshot);
        }
        self.queue.wake(cluster, &mut self.placer, false);
    }

    /// Tries every pod that is due, or pauses once the cluster's log has grown long.
    #[inline]
    pub fn act(&mut self, cluster: &mut Cluster) -> Pace {
        self.now = cluster.now();
        loop {
            if !std::mem::take(&mut self.is_mid_pass) {
                self.read_log(cluster);
                self.queue
                    .wake(cluster, &mut self.placer, self.watch.covers(self.now));
                if !self.queue.has_turns() || !self.is_free() {
                    return Pace::Done;
                }
            }
            self.pass(cluster);
            if self.is_mid_pass {
                return Pace::Paused;
            }
        }
    }

    /// For just before the cluster's log is cleared.
    #[inline]
    pub fn finish_log(&mut self, cluster: &mut Cluster) {
        self.read_log(cluster);
        self.placer.snapshot.finish_log(cluster);
        self.read = 0;
    }

    /// Whether an attempt may end now. If none is under way, one starts.
    fn is_free(&mut self) -> bool {
        let Some(Latency {
            each,
            random,
            busy_until,
        }) = &mut self.latency
        else {
            return true;
        };
        busy_until.get_or_insert_with(|| self.now + each.sample(random));
        busy_until.take_if(|end| *end <= self.now).is_some()
    }

    fn pass(&mut self, cluster: &mut Cluster) {
        while let Some(entry) = self.queue.next(cluster, &mut self.placer) {
            self.attempt(entry, cluster);
            if self.latency.is_some() {
                break;
            }
            if cluster.changes().len() > LOG_LENGTH_MAX {
                self.is_mid_pass = true;
                break;
            }
        }
        self.placer.snapshot.commit(cluster);
        if self.is_mid_pass {
            return;
        }
        let uses_lines = self.placer.takes_shortcuts && self.latency.is_none();
        self.queue
            .end_pass(cluster, self.placer.snapshot.node_version, uses_lines);
    }

    #[inline]
    fn read_log(&mut self, cluster: &mut Cluster) {
        while let Some(change) = cluster.changes().get(self.read) {
            self.read += 1;
            match change {
                Change::Pod(change) => match change.step(PodState::is_waiting) {
                    1 => self.enqueue(change.pod, change.class, cluster),
                    -1 => self.queue.remove(change.pod, change.class, cluster),
                    _ => {}
                },
                Change::PodReclassified { change, was } if change.after.is_waiting() => {
                    self.queue.remove(change.pod, *was, cluster);
                    self.enqueue(change.pod, change.class, cluster);
                }
                _ => {}
            }
        }
    }

    #[inline(always)]
    fn enqueue(&mut self, pod: PodId, class: ClassId, cluster: &mut Cluster) {
        if self.accepts(class, cluster) {
            self.queue.add(pod, class, self.lots.next_u32(), cluster);
        }
    }

    #[inline(always)]
    fn accepts(&mut self, class: ClassId, cluster: &mut Cluster) -> bool {
        match *self.accepts.entry(class) {
            Some(accepts) => accepts,
            None => self.decide_to_accept(class, cluster),
        }
    }

    #[cold]
    fn decide_to_accept(&mut self, class: ClassId, cluster: &mut Cluster) -> bool {
        let (plans, spec) = (&self.placer.plans, &cluster.class(class).key.spec);
        let accepts = match plans.profile_for(spec) {
            Some(index) => spec.scheduling_gates.is_empty() || !plans.profile(index).honors_gates,
            None => {
                let name = spec.scheduler();
                cluster.not_modelled(format!(
                    "No scheduler profile is named {name}, so its pods stay Pending."
                ));
                false
            }
        };
        *self.accepts[class].insert(accepts)
    }
}
