//! Which pods go first when a ReplicaSet or a Job has too many.

use std::cmp::Reverse;

use crate::cluster::{Cluster, IdVec, NodeId, Owner, OwnerId, Pod, PodId, PodState};
use crate::model::{Kind, keys};
use crate::time::{Span, Time, stable_hash};

/// One ranking may give up to one in this many of a set's pods, over several scale-downs. A real
/// controller that large lags by more than that, and it keeps a rollout's cost linear.
const RANKING_SHARE: usize = 100;
const RANKING_LIFE: Span = Span::seconds(1);

const PROGRESS: [PodState; 3] = [PodState::BOUND, PodState::RUNNING, PodState::READY];
/// 2^64 over the golden ratio, which scatters consecutive numbers.
const SCATTER: u64 = 0x9e37_79b9_7f4a_7c15;

/// The lowest goes first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
struct Standing {
    /// Which of `PROGRESS` hold.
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
    salt: u64,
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

fn deletion_cost(cluster: &Cluster, pod: &Pod) -> i32 {
    let annotations = &cluster.class(pod.class).key.annotations;
    let text = annotations.value(keys::DELETION_COST);
    text.and_then(|text| text.parse().ok()).unwrap_or(0)
}

/// The node of each active pod of the Deployment that a ReplicaSet belongs to, if there is one.
fn family_hosts(cluster: &Cluster, set: &Owner) -> impl Iterator<Item = NodeId> {
    let parent = set.parent.filter(|_| set.is(Kind::ReplicaSet));
    let sets = parent
        .into_iter()
        .flat_map(|parent| &cluster.owner(parent).children);
    sets.flat_map(|&set| &cluster.owner(set).classes)
        .flat_map(|&class| &cluster.class(class).placed)
        .filter(|placed| !placed.is_terminating)
        .map(|placed| placed.node)
}

impl Retirement {
    pub fn new(seed: u64) -> Retirement {
        Retirement {
            salt: stable_hash(&seed.to_le_bytes()),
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
        let owner = cluster.owner(id);
        let is_job = owner.is(Kind::Job);
        family_hosts(cluster, owner).for_each(|node| *self.crowding.entry(node) += 1);
        let mut candidates = Vec::with_capacity(owner.counts.active as usize);
        let mut last_cost = None;
        for &id in &owner.pods {
            let pod = cluster.pod(id);
            if !pod.state.is_active() {
                continue;
            }
            last_cost.take_if(|(class, _)| *class != pod.class);
            let (_, cost) =
                last_cost.get_or_insert_with(|| (pod.class, deletion_cost(cluster, pod)));
            let crowding = pod.node.and_then(|node| self.crowding.get(node));
            let standing = Standing {
                progress: PROGRESS.map(|fact| pod.state.has(fact)),
                deletion_cost: if is_job { 0 } else { *cost },
                crowding: Reverse(crowding.copied().unwrap_or(0)),
                ready_for: match pod.state.has(PodState::READY) {
                    false => 0,
                    true if is_job => (cluster.now() - stored(pod.ready_changed)).as_micros(),
                    true => age_bucket(cluster.now(), pod.ready_changed),
                },
            };
            candidates.push(Candidate { standing, pod: id });
        }
        family_hosts(cluster, owner).for_each(|node| self.crowding[node] = 0);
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
            let mix = |bits: u64| (bits ^ bits >> 32).wrapping_mul(SCATTER);
            (mix(mix(pod.serial ^ self.salt)) >> 32) as u32
        };
        (real.unwrap_or_else(made_up), pod.serial)
    }
}
