//! Pods that arrive by themselves, at random or from a trace, and come back when evicted.

mod arrivals;
mod maker;
mod trace;

use crate::cluster::{Change, Cluster, IdVec, OwnerId, PodChange, PodState, Removal};
use crate::model::Kind;
use crate::model::scenario::{OnEviction, ScenarioSpec};
use crate::time::{EventQueue, Time};
use arrivals::RandomArrivals;
use maker::{Evicted, PodMaker};
use trace::TraceArrivals;

#[derive(Clone, Debug)]
enum Source {
    Random(Box<RandomArrivals>),
    Trace(TraceArrivals),
}

#[derive(Clone, Debug)]
struct Stream {
    source: Source,
    maker: PodMaker,
}

#[derive(Clone, Debug)]
pub struct Streams {
    all: Vec<Stream>,
    /// Each stream's next arrival.
    timers: EventQueue<usize>,
    /// The streams that replace their evicted pods.
    restarting: IdVec<OwnerId, Option<usize>>,
    evicted: Vec<(usize, Evicted)>,
    end: Time,
}

impl Streams {
    pub fn new(spec: &ScenarioSpec, end: Time, cluster: &mut Cluster) -> Streams {
        let mut streams = Streams {
            all: Vec::new(),
            timers: EventQueue::default(),
            restarting: IdVec::default(),
            evicted: Vec::new(),
            end,
        };
        for written in &spec.arrivals {
            let (source, maker) = RandomArrivals::new(written, cluster);
            streams.add(Source::Random(source.into()), maker, written.on_eviction);
        }
        for written in &spec.traces {
            let (source, maker) = TraceArrivals::new(written, cluster);
            streams.add(Source::Trace(source), maker, written.on_eviction);
        }
        streams
    }

    fn add(&mut self, source: Source, maker: PodMaker, on_eviction: OnEviction) {
        if on_eviction == OnEviction::Restart {
            *self.restarting.entry(maker.owner()) = Some(self.all.len());
        }
        self.all.push(Stream { source, maker });
    }

    pub fn reseed(&mut self, seed: u64) {
        for stream in &mut self.all {
            if let Source::Random(source) = &mut stream.source {
                source.reseed(seed);
            }
        }
    }

    pub fn rests_on_chance(&self) -> bool {
        self.all.iter().any(|stream| match &stream.source {
            Source::Random(source) => source.rests_on_chance(),
            Source::Trace(_) => false,
        })
    }

    pub fn begin(&mut self) {
        for index in 0..self.all.len() {
            let first = match &mut self.all[index].source {
                Source::Random(source) => source.first_time(),
                Source::Trace(source) => source.next_time(),
            };
            self.arm(index, first);
        }
    }

    pub fn next_wake(&self) -> Option<Time> {
        self.timers.next_time()
    }

    #[inline]
    pub fn observe(&mut self, cluster: &Cluster, changes: &[Change]) {
        if self.all.is_empty() {
            return;
        }
        for change in changes {
            match change {
                Change::Pod(change) if is_cut_short(change) => self.note_end(cluster, change),
                Change::Object(Kind::PriorityClass | Kind::RuntimeClass | Kind::LimitRange) => {
                    for stream in &mut self.all {
                        stream.maker.forget_admission();
                    }
                }
                _ => {}
            }
        }
    }

    #[inline]
    pub fn act(&mut self, cluster: &mut Cluster) {
        if !self.evicted.is_empty() {
            self.make_evicted_again(cluster);
        }
        while let Some(index) = self.timers.pop_due(cluster.now()) {
            self.arrive(index, cluster);
        }
    }

    #[inline(never)]
    fn make_evicted_again(&mut self, cluster: &mut Cluster) {
        for (index, evicted) in self.evicted.drain(..) {
            self.all[index].maker.make_again(cluster, evicted);
        }
    }

    #[inline(never)]
    fn arrive(&mut self, index: usize, cluster: &mut Cluster) {
        let Stream { source, maker } = &mut self.all[index];
        let next = match source {
            Source::Random(source) => source.arrive(cluster, maker),
            Source::Trace(source) => source.arrive(cluster, maker),
        };
        self.arm(index, next);
    }

    fn arm(&mut self, index: usize, at: Option<Time>) {
        if let Some(at) = at.filter(|&at| at <= self.end) {
            self.timers.push(at, index);
        }
    }

    fn note_end(&mut self, cluster: &Cluster, change: &PodChange) {
        let stream = change.owner.and_then(|owner| *self.restarting.get(owner)?);
        let pod = cluster.pod(change.pod);
        let is_forced = |why: Removal| why.is_eviction() || why == Removal::Preempted;
        if let Some(index) = stream
            && pod.removal.is_some_and(is_forced)
        {
            self.evicted.push((index, Evicted::like(cluster, pod)));
        }
    }
}

#[inline]
fn is_cut_short(change: &PodChange) -> bool {
    !change.after.is_active() && change.before.is_active() && !change.after.has(PodState::SUCCEEDED)
}
