//! Arrivals whose times, sizes and lifetimes are drawn. Each of those has a stream of its own.

use std::sync::Arc;

use super::maker::{Arrival, PodMaker};
use crate::cluster::{Cluster, PodName};
use crate::model::scenario::{Arrivals, Distribution, RateStep, RowTraits, unit_exponential};
use crate::model::{Quantity, ResourceList, Text};
use crate::time::{RandomStream, Span, Time};

/// A resource of which each pod draws its own amount.
#[derive(Clone, Debug)]
struct DrawnRequest {
    resource: Text,
    amount: Distribution<Quantity>,
    random: RandomStream,
}

#[derive(Clone, Debug)]
pub struct RandomArrivals {
    written: Arc<Arrivals>,
    gaps: RandomStream,
    batches: RandomStream,
    lifetimes: RandomStream,
    requests: Vec<DrawnRequest>,
    /// The present pod's draws.
    amounts: Vec<Quantity>,
    pods_made: u64,
    /// The time of the last Poisson arrival, unrounded so that high rates keep their mean.
    clock_seconds: f64,
    /// The rate that was in force then.
    rate_index: usize,
}

impl RandomArrivals {
    pub fn new(written: &Arrivals, cluster: &mut Cluster) -> (RandomArrivals, PodMaker) {
        let unseeded = RandomStream::new(0, "");
        let (mut fixed, mut requests) = (ResourceList::default(), Vec::new());
        for (resource, amount) in written.requests.iter() {
            match amount.fixed() {
                Some(amount) => fixed.insert(resource.clone(), amount),
                None => requests.push(DrawnRequest {
                    resource: resource.clone(),
                    amount: amount.clone(),
                    random: unseeded.clone(),
                }),
            }
        }
        let maker = PodMaker::new(
            cluster,
            &written.name,
            written.template.as_ref(),
            &fixed,
            requests.iter().map(|request| &request.resource),
            Arc::new([RowTraits::default()]),
        );
        let source = RandomArrivals {
            written: Arc::new(written.clone()),
            gaps: unseeded.clone(),
            batches: unseeded.clone(),
            lifetimes: unseeded,
            amounts: vec![Quantity::default(); requests.len()],
            requests,
            pods_made: 0,
            clock_seconds: written.from.as_seconds(),
            rate_index: 0,
        };
        (source, maker)
    }

    pub fn reseed(&mut self, seed: u64) {
        let name = &self.written.name;
        let stream = |part: &str| RandomStream::new(seed, &format!("arrivals {name} {part}"));
        (self.gaps, self.batches) = (stream("gap"), stream("batch"));
        self.lifetimes = stream("lifetime");
        for request in &mut self.requests {
            request.random = stream(&request.resource);
        }
    }

    pub fn rests_on_chance(&self) -> bool {
        let written = &self.written;
        let mut spans = written.every.iter().chain(&written.lifetime);
        !written.rate.is_empty()
            || !self.requests.is_empty()
            || written.batch.fixed().is_none()
            || spans.any(|span| span.fixed().is_none())
    }

    pub fn first_time(&mut self) -> Option<Time> {
        let first = if self.written.rate.is_empty() {
            Time::ZERO + self.written.from
        } else {
            self.next_poisson()?
        };
        self.unless_over(first)
    }

    /// Makes the pods of one arrival, and returns the time of the next.
    #[inline]
    pub fn arrive(&mut self, cluster: &mut Cluster, maker: &mut PodMaker) -> Option<Time> {
        let is_repeated = !self.written.rate.is_empty() || self.written.every.is_some();
        let batch = u64::from(self.written.batch.sample(&mut self.batches));
        let left = self.written.count.map(|count| count - self.pods_made);
        let pods = match left {
            Some(left) if is_repeated => left.min(batch),
            left => left.unwrap_or(batch),
        };
        for _ in 0..pods {
            if !self.make_pod(cluster, maker) {
                return None;
            }
        }
        let next = match &self.written.every {
            Some(every) => cluster.now() + every.sample(&mut self.gaps),
            None => self.next_poisson()?,
        };
        self.unless_over(next)
    }

    #[inline]
    fn make_pod(&mut self, cluster: &mut Cluster, maker: &mut PodMaker) -> bool {
        for (drawn, request) in self.amounts.iter_mut().zip(&mut self.requests) {
            *drawn = (request.amount).sample_of(&request.resource, &mut request.random);
        }
        let lifetime = self.written.lifetime.as_ref();
        let arrival = Arrival {
            name: PodName::Ordinal(maker.owner(), self.pods_made as u32),
            runtime: lifetime.map(|lifetime| lifetime.sample(&mut self.lifetimes)),
            amounts: &self.amounts,
            traits: 0,
        };
        self.pods_made += 1;
        maker.make(cluster, arrival)
    }

    fn unless_over(&self, at: Time) -> Option<Time> {
        let Arrivals { until, count, .. } = *self.written;
        let is_over = at == Time::NEVER
            || until.is_some_and(|until| at.since_start() > until)
            || count.is_some_and(|count| self.pods_made >= count);
        (!is_over).then_some(at)
    }

    /// Spends one exponential draw at each rate in turn, until it is used up.
    #[inline]
    fn next_poisson(&mut self) -> Option<Time> {
        let mut left = unit_exponential(&mut self.gaps);
        loop {
            let RateStep { at, rate } = self.written.rate.get(self.rate_index)?;
            let following = self.written.rate.get(self.rate_index + 1);
            let until = following.map_or(f64::INFINITY, |next| next.at.as_seconds());
            self.clock_seconds = self.clock_seconds.max(at.as_seconds());
            if rate.per_second > 0.0 && self.clock_seconds < until {
                let expected = (until - self.clock_seconds) * rate.per_second;
                if left < expected {
                    self.clock_seconds += left / rate.per_second;
                    return Some(Time::ZERO + Span::from_seconds(self.clock_seconds));
                }
                left -= expected;
            }
            self.rate_index += 1;
        }
    }
}
