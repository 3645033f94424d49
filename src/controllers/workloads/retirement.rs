//! Which pods go first when a ReplicaSet or a Job has too many.

use std::cmp::Reverse;

use crate::cluster::{Cluster, IdVec, NodeId, OwnerId, Pod, PodId, PodState};
use crate::model::{Kind, keys};
use crate::time::{Span, Time, stable_hash};

/// One ranking may give up to one in this many of a set's pods, over several scale-downs. A real
/// controller that large lags by more than that, and it keeps a rollout's cost linear.
const RANKING_SHARE: usize = 100;
const RANKING_LIFE: Span = Span::seconds(1);

/// The lowest goes first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
struct Standing {
    /// Bound, then running, then Ready.
    progress: [bool; 3],
    deletion_cost: i32,
    crowding: Reverse<u32>,
    ready_for: i64,
}

#[derive(Clone, Copy, Debug)]
struct Candidate {
    standing: Standing,
    pod: PodId,
}

#[derive(Clone, Debug)]
pub struct Retirement {
    seed: u64,
    /// All zero between uses.
    crowding: IdVec<NodeId, u32>,
    /// When each set was last ranked, and what is left of that ranking, the next to go last.
    ranked: IdVec<OwnerId, (Time, Vec<PodId>)>,
}

/// The API stores whole seconds.
fn stored(time: Time) -> Time {
    time.floor_to(Span::seconds(1))
}

/// Ages within a factor of two of each other may count as equal.
fn age_bucket(now: Time, since: Time) -> i64 {
    let nanos = (now - stored(since)).as_micros().saturating_mul(1000);
    nanos.checked_ilog2().map_or(-1, i64::from)
}

impl Retirement {
    pub fn new(seed: u64) -> Retirement {
        Retirement {
            seed,
            crowding: IdVec::default(),
            ranked: IdVec::default(),
        }
    }

    /// The first `count` of the owner's active pods to go.
    pub fn choose(&mut self, cluster: &Cluster, id: OwnerId, count: usize) -> Vec<PodId> {
        let counts = cluster.owner(id).counts;
        let (made, ranked) = self.ranked.entry(id);
        let is_still_there = |pod: &Pod| pod.state.is_active() && pod.owner == Some(id);
        ranked.retain(|&pod| cluster.live_pod(pod).is_some_and(is_still_there));
        let is_stale = cluster.now() > *made + RANKING_LIFE || counts.ready < counts.active;
        if is_stale || ranked.len() < count {
            let wanted = count.max(counts.active as usize / RANKING_SHARE);
            self.ranked[id] = (cluster.now(), self.rank(cluster, id, wanted));
        }
        let (_, ranked) = &mut self.ranked[id];
        ranked.drain(ranked.len() - count..).rev().collect()
    }

    fn rank(&mut self, cluster: &Cluster, id: OwnerId, count: usize) -> Vec<PodId> {
        let mut candidates = self.candidates(cluster, id);
        let cut = candidates.select_nth_unstable_by_key(count - 1, |one| one.standing);
        let last = cut.1.standing;
        candidates.retain(|one| one.standing <= last);
        candidates.sort_unstable_by_key(|one| one.standing);
        for equals in candidates.chunk_by_mut(|left, right| left.standing == right.standing) {
            self.break_ties(cluster, equals);
        }
        candidates[..count]
            .iter()
            .rev()
            .map(|one| one.pod)
            .collect()
    }

    fn candidates(&mut self, cluster: &Cluster, id: OwnerId) -> Vec<Candidate> {
        let (owner, now) = (cluster.owner(id), cluster.now());
        let is_job = owner.is(Kind::Job);
        let family = owner.parent.filter(|_| !is_job);
        let related = family
            .into_iter()
            .flat_map(|parent| cluster.family_pods(parent));
        let active = related
            .map(|pod| cluster.pod(pod))
            .filter(|pod| pod.state.is_active());
        let hosts: Vec<NodeId> = active.filter_map(|pod| pod.node).collect();
        for &node in &hosts {
            *self.crowding.entry(node) += 1;
        }
        let standing = |pod: &Pod| {
            let annotations = &cluster.class(pod.class).key.annotations;
            let cost = annotations.value(keys::DELETION_COST).filter(|_| !is_job);
            let crowding = pod.node.and_then(|node| self.crowding.get(node));
            Standing {
                progress: [PodState::BOUND, PodState::RUNNING, PodState::READY]
                    .map(|fact| pod.state.has(fact)),
                deletion_cost: cost.and_then(|text| text.parse().ok()).unwrap_or(0),
                crowding: Reverse(crowding.copied().unwrap_or(0)),
                ready_for: match pod.state.has(PodState::READY) {
                    false => 0,
                    true if is_job => (now - stored(pod.ready_changed)).as_micros(),
                    true => age_bucket(now, pod.ready_changed),
                },
            }
        };
        let own = owner
            .pods
            .iter()
            .filter(|&&pod| cluster.pod(pod).state.is_active());
        let candidates = own
            .map(|&pod| Candidate {
                standing: standing(cluster.pod(pod)),
                pod,
            })
            .collect();
        for &node in &hosts {
            self.crowding[node] = 0;
        }
        candidates
    }

    /// Restarts and age count only among pods that became Ready in the same second, or not at all.
    fn break_ties(&self, cluster: &Cluster, equals: &mut [Candidate]) {
        let ready_since = |one: &Candidate| {
            let pod = cluster.pod(one.pod);
            pod.state
                .has(PodState::READY)
                .then(|| stored(pod.ready_changed))
        };
        let first = ready_since(&equals[0]);
        let are_alike = equals.iter().all(|one| ready_since(one) == first);
        equals.sort_by_cached_key(|one| {
            let pod = cluster.pod(one.pod);
            let restarts = pod.detail.as_ref().map_or(0, |detail| detail.restarts);
            let past =
                are_alike.then(|| (Reverse(restarts), age_bucket(cluster.now(), pod.created)));
            (past, self.uid_order(pod))
        });
    }

    /// Where the pod's uid sorts: a dumped pod's real one, or one that follows from the seed.
    fn uid_order(&self, pod: &Pod) -> (u32, u64) {
        let uid = pod.detail.as_ref().and_then(|detail| detail.uid.as_ref());
        let real = uid.and_then(|uid| u32::from_str_radix(uid.get(..8)?, 16).ok());
        let made_up = || {
            let hash = stable_hash([pod.serial, self.seed].map(u64::to_le_bytes).as_flattened());
            ((hash ^ hash >> 29).wrapping_mul(hash | 1) >> 32) as u32
        };
        (real.unwrap_or_else(made_up), pod.serial)
    }
}
