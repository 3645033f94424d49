//! How long each class of pod takes to start, to run and to stop.

use crate::cluster::{ClassId, ClassKey, Cluster, IdVec, OwnerId, Pod, PodState};
use crate::model::keys;
use crate::model::pod::{Container, PodSpec, Probe};
use crate::model::scenario::{Distribution, Timing};
use crate::time::{RandomStream, Span};

const SAMPLES_MAX: usize = 32;
/// A pod that became Ready later than this, or than this many times its fellows, did so again
/// after a failed probe: that says nothing about its start-up.
const STARTUP_PLAUSIBLE_MAX: Span = Span::minutes(60);
const STARTUP_PLAUSIBLE_FACTOR: i64 = 5;

#[derive(Clone, Copy, Debug)]
enum Delay {
    Never,
    Fixed(Span),
    /// Drawn as the Scenario says.
    Given,
    /// The default, uniform in whole milliseconds so that pods share instants, and this much more.
    UsualPlus(Span),
    /// One of the start-ups that this workload's dumped pods had.
    Learnt(OwnerId),
}

#[derive(Clone, Copy, Debug)]
pub struct ClassTiming {
    startup: Delay,
    shutdown: Delay,
    pub runtime: Option<Span>,
    pub active_deadline: Option<Span>,
    /// A static pod never stops.
    pub is_static: bool,
}

/// The start-ups or the shutdowns of all pods.
#[derive(Clone, Debug)]
struct Source {
    given: Option<Distribution<Span>>,
    usual: Span,
    random: RandomStream,
}

impl Source {
    #[inline]
    fn draw(&mut self, delay: Delay, learnt: &IdVec<OwnerId, Vec<Span>>) -> Option<Span> {
        match delay {
            Delay::Never => None,
            Delay::Fixed(span) => Some(span),
            Delay::Given => Some(self.given.as_ref()?.sample(&mut self.random)),
            Delay::UsualPlus(extra) => {
                let millis = self.usual.as_micros() / 1000;
                let drawn = (i64::from(self.random.next_u32()) * (millis + 1)) >> 32;
                Some(Span::millis(millis / 2 + drawn) + extra)
            }
            Delay::Learnt(workload) => {
                let samples = &learnt[workload];
                Some(samples[self.random.below(samples.len())])
            }
        }
    }

    fn given(&self) -> Option<Delay> {
        self.given.as_ref().map(|_| Delay::Given)
    }
}

#[derive(Clone, Debug)]
pub struct Timings {
    startup: Source,
    shutdown: Source,
    by_class: IdVec<ClassId, Option<ClassTiming>>,
    learnt: IdVec<OwnerId, Vec<Span>>,
}

fn streams(seed: u64) -> [RandomStream; 2] {
    ["pod-startup", "pod-shutdown"].map(|name| RandomStream::new(seed, name))
}

fn annotated(key: &ClassKey, name: &str) -> Option<Result<Delay, String>> {
    Some(match key.annotations.value(name)? {
        "never" => Ok(Delay::Never),
        text => text.parse().map(Delay::Fixed),
    })
}

pub fn annotated_runtime(key: &ClassKey) -> Option<Span> {
    key.annotations.value(keys::RUNTIME)?.parse().ok()
}

fn longest(spec: &PodSpec, seconds: impl Fn(&Container) -> i64) -> Span {
    Span::seconds(spec.lasting_containers().map(seconds).max().unwrap_or(0))
}

fn probe_seconds(container: &Container) -> i64 {
    let delay = |probe: &Probe| i64::from(probe.initial_delay_seconds);
    let probes = container
        .startup_probe
        .iter()
        .chain(&container.readiness_probe);
    probes.map(delay).sum()
}

fn pre_stop_seconds(container: &Container) -> i64 {
    let sleep = || {
        container
            .lifecycle
            .as_ref()?
            .pre_stop
            .as_ref()?
            .sleep
            .as_ref()
    };
    sleep().map_or(0, |sleep| sleep.seconds.into())
}

impl Timings {
    pub fn new(seed: u64, timing: Timing) -> Timings {
        let [startups, shutdowns] = streams(seed);
        Timings {
            startup: Source {
                given: timing.pod_startup,
                usual: Timing::POD_STARTUP_USUAL,
                random: startups,
            },
            shutdown: Source {
                given: timing.pod_shutdown,
                usual: Timing::POD_SHUTDOWN_USUAL,
                random: shutdowns,
            },
            by_class: IdVec::default(),
            learnt: IdVec::default(),
        }
    }

    pub fn reseed(&mut self, seed: u64) {
        [self.startup.random, self.shutdown.random] = streams(seed);
    }

    /// Notes how long a dumped pod took from being bound to being Ready.
    pub fn learn_from(&mut self, cluster: &Cluster, pod: &Pod) {
        let took = pod.ready_changed - pod.scheduled;
        let has_restarted = pod
            .detail
            .as_ref()
            .is_some_and(|detail| detail.restarts > 0);
        let is_plausible = took > Span::ZERO && took <= STARTUP_PLAUSIBLE_MAX && !has_restarted;
        if let Some(owner) = pod.owner
            && is_plausible
            && pod.state.has(PodState::READY)
        {
            let samples = self.learnt.entry(cluster.workload_of(owner));
            if samples.len() < SAMPLES_MAX {
                samples.push(took);
            }
        }
    }

    #[inline]
    pub fn of(&mut self, cluster: &mut Cluster, class: ClassId) -> ClassTiming {
        match *self.by_class.entry(class) {
            Some(timing) => timing,
            None => self.work_out(cluster, class),
        }
    }

    /// `None` for a pod that never gets Ready.
    #[inline]
    pub fn draw_startup(&mut self, cluster: &mut Cluster, class: ClassId) -> Option<Span> {
        let delay = self.of(cluster, class).startup;
        self.startup.draw(delay, &self.learnt)
    }

    /// `None` for a pod that has to be killed.
    #[inline]
    pub fn draw_shutdown(&mut self, cluster: &mut Cluster, class: ClassId) -> Option<Span> {
        let delay = self.of(cluster, class).shutdown;
        self.shutdown.draw(delay, &self.learnt)
    }

    #[cold]
    fn work_out(&mut self, cluster: &mut Cluster, class: ClassId) -> ClassTiming {
        let names = [keys::STARTUP, keys::SHUTDOWN, keys::RUNTIME];
        let [startup, shutdown, _] = names.map(|name| {
            let own = annotated(&cluster.class(class).key, name)?;
            own.map_err(|why| cluster.not_modelled(format!("The annotation {name}: {why}")))
                .ok()
        });
        let key = &cluster.class(class).key;
        let startup = startup
            .or(self.startup.given())
            .or_else(|| self.learnt_startup(cluster.workload_of(key.owner?)));
        let shutdown = shutdown.or(self.shutdown.given());
        let timing = ClassTiming {
            startup: startup.unwrap_or(Delay::UsualPlus(longest(&key.spec, probe_seconds))),
            shutdown: shutdown.unwrap_or(Delay::UsualPlus(longest(&key.spec, pre_stop_seconds))),
            runtime: annotated_runtime(key),
            is_static: key.is_static(),
            active_deadline: key.spec.active_deadline_seconds.map(Span::seconds),
        };
        *self.by_class[class].insert(timing)
    }

    fn learnt_startup(&mut self, workload: OwnerId) -> Option<Delay> {
        let samples = self.learnt.entry(workload);
        samples.sort_unstable();
        let median = *samples.get(samples.len().checked_sub(1)? / 2)?;
        samples.retain(|&took| took <= median * STARTUP_PLAUSIBLE_FACTOR);
        Some(Delay::Learnt(workload))
    }
}
