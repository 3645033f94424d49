//! How long pods waited for a node, in memory that does not grow with their number.

use crate::cluster::{Cluster, Pod};
use crate::outcome::Metrics;
use crate::time::{Span, Time};

/// Each doubling of the wait has 2^7 buckets, so none is wider than 0.8% of its waits.
const PRECISION_BITS: u32 = 7;

#[derive(Clone, Copy, Debug, Default)]
struct Bucket {
    pods: u64,
    /// Stands for the bucket, so that equal waits come out exact.
    longest: Span,
}

#[derive(Clone, Debug, Default)]
pub struct Waits {
    buckets: Vec<Bucket>,
    total_micros: i128,
}

/// The exponent and first digits of a float are a logarithm that is the same on every machine.
#[inline]
fn bucket_of(wait: Span) -> usize {
    let shift = f64::MANTISSA_DIGITS - 1 - PRECISION_BITS;
    let bits = (wait.as_micros() as f64 + 1.0).to_bits();
    ((bits - 1.0_f64.to_bits()) >> shift) as usize
}

impl Waits {
    /// What a dumped pod had waited before the run is not the run's doing, and is left out.
    #[inline]
    pub fn add_pod(&mut self, pod: &Pod, now: Time) {
        self.add(now - pod.created.clamp(Time::ZERO, now));
    }

    #[inline]
    fn add(&mut self, wait: Span) {
        let index = bucket_of(wait);
        if index >= self.buckets.len() {
            self.buckets.resize(index + 1, Bucket::default());
        }
        let bucket = &mut self.buckets[index];
        bucket.pods += 1;
        bucket.longest = bucket.longest.max(wait);
        self.total_micros += i128::from(wait.as_micros());
    }

    /// Counts the pods that still wait, too.
    pub fn report(&self, cluster: &Cluster, metrics: &mut Metrics) {
        let mut all = self.clone();
        if cluster.pod_counts().waiting > 0 {
            for (_, pod) in cluster.pods().filter(|(_, pod)| pod.state.is_waiting()) {
                all.add_pod(pod, cluster.now());
            }
        }
        let pods: u64 = all.buckets.iter().map(|bucket| bucket.pods).sum();
        let percentile = |percent: u64| all.seconds_at_rank((pods * percent).div_ceil(100));
        metrics.wait_mean_seconds = all.total_micros as f64 / pods.max(1) as f64 / 1e6;
        metrics.wait_p50_seconds = percentile(50);
        metrics.wait_p99_seconds = percentile(99);
        metrics.wait_max_seconds = percentile(100);
    }

    fn seconds_at_rank(&self, rank: u64) -> f64 {
        let mut seen = 0;
        let found = self.buckets.iter().find(|bucket| {
            seen += bucket.pods;
            seen >= rank
        });
        found.map_or(0.0, |bucket| bucket.longest.as_seconds())
    }
}
