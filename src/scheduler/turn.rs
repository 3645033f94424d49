//! One pod's turn: deciding, and then binding it, or preempting and saying why it waits.

use super::Scheduler;
use super::cycle::{Failure, Terms};
use super::plugins::default_preemption::Preemption;
use super::queue::Entry;
use crate::cluster::{ClassId, Cluster, PodId, Removal, Requests};

/// The longest message that an event can carry, in bytes.
const EVENT_MESSAGE_MAX: usize = 1024;

/// Two attempts that are alike in all this fail alike.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Likeness {
    class: ClassId,
    requests: Requests,
    clock: u64,
}

impl Likeness {
    /// Whether it differs from `other` at most in cpu and memory.
    #[inline]
    fn is_akin_to(&self, other: &Likeness) -> bool {
        let kin = |one: &Likeness| (one.class, one.clock, one.requests.other);
        kin(self) == kin(other)
    }

    /// Whether its failure shows that `other` fails, and in the same way.
    #[inline]
    fn speaks_for(&self, failure: &Failure, other: &Likeness) -> bool {
        let is_no_smaller = other.requests.cpu_millis >= self.requests.cpu_millis
            && other.requests.memory_bytes >= self.requests.memory_bytes;
        self == other || (failure.is_about_size_alone() && is_no_smaller && self.is_akin_to(other))
    }

    /// The smaller a pod is, the more others its failure speaks for.
    fn bulk(&self) -> i128 {
        i128::from(self.requests.cpu_millis) * i128::from(self.requests.memory_bytes)
    }
}

impl Scheduler {
    #[inline]
    pub(super) fn attempt(&mut self, entry: Entry, cluster: &mut Cluster) {
        let (id, is_watched) = (entry.ticket.pod, self.watch.covers(self.now));
        let is_news = entry.is_first_attempt() && cluster.keeps_history();
        let terms = Terms {
            lot: entry.ticket.lot,
            wants_message: is_watched || is_news,
        };
        if is_watched {
            self.placer.snapshot.commit(cluster);
            self.watch.look(id, terms.lot, cluster, &self.placer);
        }
        match self.decide(id, terms, cluster) {
            Ok(position) => {
                self.queue.succeed(&entry);
                if self.queue.has_run_ahead() {
                    self.placer.bind_soon(cluster, id, position);
                } else {
                    self.placer.bind(cluster, id, position);
                }
            }
            Err(failure) => {
                report_failure(id, &failure, is_news, cluster);
                self.follow_preemption(id, &failure.preemption, cluster);
                self.queue.fail(entry, &failure, cluster);
            }
        }
    }

    #[inline]
    fn decide(&mut self, id: PodId, terms: Terms, cluster: &mut Cluster) -> Result<usize, Failure> {
        if let Some((likeness, failure)) = &self.last_failure
            && likeness.clock == self.placer.snapshot.clock
            && self
                .likeness(id, cluster)
                .is_some_and(|own| likeness.speaks_for(failure, &own))
            && (failure.message.is_some() || !terms.wants_message)
        {
            return Err(failure.clone());
        }
        let decision = self.placer.decide(cluster, id, terms);
        if let Err(failure) = &decision {
            self.remember(id, failure, cluster);
        }
        decision
    }

    fn remember(&mut self, id: PodId, failure: &Failure, cluster: &Cluster) {
        // Searching named nodes moves the start of the next search, which a copy would not.
        let has_effect = self.placer.plans.current().named_nodes.is_some()
            || matches!(failure.preemption, Preemption::Found { .. });
        let Some(likeness) = self.likeness(id, cluster).filter(|_| !has_effect) else {
            self.last_failure = None;
            return;
        };
        let is_outdone = self.last_failure.as_ref().is_some_and(|(last, known)| {
            known.is_about_size_alone()
                && failure.is_about_size_alone()
                && last.is_akin_to(&likeness)
                && last.bulk() < likeness.bulk()
        });
        if !is_outdone {
            self.last_failure = Some((likeness, failure.clone()));
        }
    }

    /// `None` for a pod that is like no other.
    #[inline]
    fn likeness(&self, id: PodId, cluster: &Cluster) -> Option<Likeness> {
        let pod = cluster.pod(id);
        let is_plain = self.placer.takes_shortcuts && pod.nominated.is_none() && pod.pin.is_none();
        is_plain.then_some(Likeness {
            class: pod.class,
            requests: *cluster.requests(pod),
            clock: self.placer.snapshot.clock,
        })
    }

    fn follow_preemption(&mut self, id: PodId, preemption: &Preemption, cluster: &mut Cluster) {
        let snapshot = &mut self.placer.snapshot;
        let (node, victims) = match preemption {
            Preemption::Found { node, victims } => (*node, victims),
            Preemption::NoNode { .. } if cluster.pod(id).nominated.is_some() => {
                return snapshot.nominate(id, None, cluster);
            }
            _ => return,
        };
        let priority_of =
            |pod: PodId, cluster: &Cluster| cluster.class(cluster.pod(pod).class).priority;
        for other in snapshot.nominations.on(node).to_vec() {
            if priority_of(other, cluster) < priority_of(id, cluster) {
                snapshot.nominate(other, None, cluster);
            }
        }
        snapshot.nominate(id, Some(node), cluster);
        self.watch.note_preemption(id, victims);
        for &victim in victims {
            cluster.announce_pod(victim, "Preempted", |cluster| {
                format!(
                    "Preempted by pod {} on node {}",
                    cluster.pod_path(id),
                    cluster.node(node).name()
                )
            });
            cluster.set_removal(victim, Removal::Preempted);
            cluster.delete_pod(victim, Removal::Preempted, None);
        }
    }
}

fn report_failure(id: PodId, failure: &Failure, is_news: bool, cluster: &mut Cluster) {
    let Some(message) = &failure.message else {
        return;
    };
    cluster.pod_detail_mut(id).unschedulable = Some(message.clone());
    if is_news {
        cluster.journal_pod(id, "FailedScheduling", || {
            let cut = || {
                format!(
                    "{} ...",
                    &message[..message.floor_char_boundary(EVENT_MESSAGE_MAX - 4)]
                )
                .into()
            };
            Some(if message.len() > EVENT_MESSAGE_MAX {
                cut()
            } else {
                message.clone()
            })
        });
    }
}
