//! The cpu that workloads really use, and for how long it exceeds what their Ready pods request.

use std::sync::Arc;

use crate::cluster::{Cluster, IdVec, OrderedMap, OwnerId, PodChange, PodState};
use crate::model::Text;
use crate::model::scenario::{Load, Scenario, split_workload};
use crate::outcome::Summary;
use crate::time::{Span, Time};

/// Millicores over time: linear between points, and level before the first and after the last.
#[derive(Debug)]
pub struct Curve {
    /// With a period, they cover all of the first one.
    points: Vec<(Time, f64)>,
    period: Option<Span>,
}

/// A stretch of a curve that is one straight line.
struct Segment {
    start: Time,
    end: Time,
    from: f64,
    to: f64,
}

impl Segment {
    fn at(&self, time: Time) -> f64 {
        let (gone, length) = (time - self.start, self.end - self.start);
        self.from + (self.to - self.from) * gone.as_seconds() / length.as_seconds()
    }
}

impl Curve {
    /// Unless it `repeats`, a load with a period stays level after the first one.
    fn new(load: &Load, repeats: bool) -> Curve {
        let given = load.cpu.iter();
        let mut points: Vec<_> = given
            .map(|point| (Time::ZERO + point.at, point.value.millis() as f64))
            .collect();
        let (Some(&first), Some(&last)) = (points.first(), points.last()) else {
            let points = vec![(Time::ZERO, 0.0)];
            return Curve {
                points,
                period: None,
            };
        };
        let varies = points.iter().any(|point| point.1 != first.1);
        let period = load.period.filter(|&period| varies && period > Span::ZERO);
        if let Some(period) = period {
            points.insert(0, (last.0 - period, last.1));
            points.push((first.0 + period, first.1));
        }
        let period = period.filter(|_| repeats);
        Curve { points, period }
    }

    fn segment(&self, time: Time) -> Segment {
        let lap = self.period.map(|period| time.floor_to(period));
        let shift = lap.map_or(Span::ZERO, Time::since_start);
        let next = self.points.partition_point(|point| point.0 + shift <= time);
        let (start, from) = match next.checked_sub(1) {
            Some(previous) => self.points[previous],
            None => (Time::ZERO, self.points[0].1),
        };
        let (end, to) = self
            .points
            .get(next)
            .copied()
            .unwrap_or((Time::NEVER, from));
        Segment {
            start: start + shift,
            end: end + shift,
            from,
            to,
        }
    }

    pub fn millis_at(&self, time: Time) -> f64 {
        self.segment(time).at(time)
    }

    /// Until when it keeps the value that it has at `time`: `time` itself on a slope.
    pub fn level_until(&self, time: Time) -> Time {
        let segment = self.segment(time);
        if segment.from == segment.to {
            segment.end
        } else {
            time
        }
    }

    fn seconds_above(&self, millis: f64, start: Time, end: Time) -> f64 {
        let Some(period) = self.period.filter(|&period| end - start > period) else {
            return self.seconds_above_by_segment(millis, start, end);
        };
        let laps = (end - start).as_micros() / period.as_micros();
        laps as f64 * self.seconds_above_by_segment(millis, start, start + period)
            + self.seconds_above_by_segment(millis, start + period * laps, end)
    }

    fn seconds_above_by_segment(&self, millis: f64, mut start: Time, end: Time) -> f64 {
        let mut seconds = 0.0;
        while start < end {
            let segment = self.segment(start);
            let stop = segment.end.min(end);
            let (first, last) = (segment.at(start), segment.at(stop));
            let (low, high) = (first.min(last), first.max(last));
            if high > millis {
                let share = ((high - millis) / (high - low)).min(1.0);
                seconds += share * (stop - start).as_seconds();
            }
            start = stop;
        }
        seconds
    }
}

/// One workload's load, against what its Ready pods request.
#[derive(Clone, Debug)]
struct Demand {
    curve: Arc<Curve>,
    ready_millis: i64,
    counted_until: Time,
    seconds_overloaded: f64,
}

impl Demand {
    fn seconds_overloaded_at(&self, now: Time) -> f64 {
        let supply = self.ready_millis as f64;
        self.seconds_overloaded + self.curve.seconds_above(supply, self.counted_until, now)
    }
}

#[derive(Clone, Copy, Debug, Default)]
enum Loaded {
    #[default]
    Unknown,
    No,
    By(usize),
}

/// The Scenario's `load`.
#[derive(Clone, Debug)]
pub struct Loads {
    /// By namespace and name.
    demands: OrderedMap<(Text, Text), Demand>,
    by_owner: IdVec<OwnerId, Loaded>,
}

impl Loads {
    pub fn new(scenario: &Scenario, cluster: &mut Cluster) -> Loads {
        let repeats = scenario.spec.duration.is_some();
        let mut demands = OrderedMap::default();
        for load in &scenario.spec.load {
            let (namespace, name) = split_workload(&load.workload);
            if load.period.is_some() && !repeats {
                cluster.assume(format!(
                    "The load on {namespace}/{name} stays level after one period, as the run has no duration"
                ));
            }
            let demand = Demand {
                curve: Arc::new(Curve::new(load, repeats)),
                ready_millis: 0,
                counted_until: Time::ZERO,
                seconds_overloaded: 0.0,
            };
            demands.insert((namespace.into(), name.into()), demand);
        }
        Loads {
            demands,
            by_owner: IdVec::default(),
        }
    }

    pub fn is_empty(&self) -> bool {
        self.demands.is_empty()
    }

    /// The last point of any curve.
    pub fn level_from(&self) -> Time {
        let ends = self
            .demands
            .values()
            .filter_map(|demand| demand.curve.points.last());
        ends.map(|point| point.0).max().unwrap_or_default()
    }

    pub fn curve(&self, namespace: &str, name: &str) -> Option<Arc<Curve>> {
        let demand = self.demands.get(&(namespace.into(), name.into()))?;
        Some(Arc::clone(&demand.curve))
    }

    pub fn count(&mut self, cluster: &Cluster, change: &PodChange) {
        let sign = i64::from(change.step(PodState::is_healthy));
        let owner = change.owner.filter(|_| sign != 0);
        let Some(demand) = owner.and_then(|owner| self.demand_on(cluster, owner)) else {
            return;
        };
        demand.seconds_overloaded = demand.seconds_overloaded_at(cluster.now());
        demand.counted_until = cluster.now();
        demand.ready_millis += sign * cluster.requests_of(change.pod).cpu_millis;
    }

    fn demand_on(&mut self, cluster: &Cluster, owner: OwnerId) -> Option<&mut Demand> {
        let loaded = self.by_owner.entry(owner);
        if let Loaded::Unknown = loaded {
            let workload = cluster.owner(cluster.workload_of(owner));
            let key = (workload.namespace.clone(), workload.name.clone());
            *loaded = self
                .demands
                .get_index_of(&key)
                .map_or(Loaded::No, Loaded::By);
        }
        match *loaded {
            Loaded::By(index) => Some(&mut self.demands[index]),
            _ => None,
        }
    }

    pub fn report(&self, cluster: &Cluster, summary: &mut Summary) {
        for ((namespace, name), demand) in &self.demands {
            let path = format!("{namespace}/{name}");
            if let Some(workload) = summary.workloads.get_mut(&*path) {
                let seconds = demand.seconds_overloaded_at(cluster.now());
                workload.seconds_overloaded = Span::from_seconds(seconds).as_seconds();
            } else {
                let note = format!("The load on {path} has no effect: there is no such workload");
                summary.assumptions.push(note.into());
            }
        }
    }
}
