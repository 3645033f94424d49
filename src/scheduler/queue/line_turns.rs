//! How the lines of the backlog take their turns among single pods.

use super::room::Room;
use super::turns::{Holder, Rank, Turn};
use super::{Entry, Queue};
use crate::cluster::{Cluster, PodId, prefetch};
use crate::scheduler::cycle::Placer;
use crate::time::Time;

/// The sequence number of the turn that ends a line's part in a pass.
const LAST: u64 = u64::MAX;

impl Queue {
    /// A line's turn either finds its next hopeful pod, or hands over the one that it found.
    pub(super) fn advance_line(
        &mut self,
        index: usize,
        version: u32,
        turn: Turn,
        cluster: &mut Cluster,
        placer: &mut Placer,
    ) -> Option<Entry> {
        let (&key, line) = self
            .lines
            .get_index_mut(index)
            .filter(|(_, line)| line.version == version)?;
        let begun = self
            .searching
            .iter()
            .position(|(other, _)| *other == index)
            .unwrap_or_else(|| {
                self.searching.push((index, None));
                self.searching.len() - 1
            });
        let found = self.searching[begun].1.take();
        if let Some(slot) = found.filter(|&slot| line.ticket(slot).sequence == turn.sequence) {
            line.resume = slot + 1;
            self.turns.push(Turn {
                sequence: turn.sequence + 1,
                ..turn
            });
            return Some(Entry {
                ticket: line.take(slot),
                standing: line.standing,
            });
        }
        if turn.sequence == LAST {
            self.searching.swap_remove(begun);
            self.end_line(index, &Room::prepare(key, cluster, placer));
            return None;
        }
        let slot = match line.has_blocked_pods.then(|| line.sample()).flatten() {
            Some(pod) => {
                placer.find_open_nodes(cluster, pod, &mut self.open);
                line.next_unblocked(
                    line.resume,
                    &Room::prepare(key, cluster, placer),
                    &self.open,
                )
            }
            None => {
                let sequence_of = |pod: PodId| self.valid.get(pod.slot()).copied();
                line.next_hopeful(
                    line.resume,
                    &Room::prepare(key, cluster, placer),
                    sequence_of,
                )
            }
        };
        self.searching[begun].1 = slot;
        if let Some(slot) = slot {
            // A backlog is too long for the cache. Fetched side by side, these cost one wait.
            let pod = line.ticket(slot).pod;
            cluster.prefetch_pod(pod.slot());
            prefetch(&self.valid[pod.slot()]);
        }
        self.turns.push(Turn {
            sequence: slot.map_or(LAST, |slot| line.ticket(slot).sequence),
            ..turn
        });
        None
    }

    /// All the pods still in the line have now failed once more.
    fn end_line(&mut self, index: usize, room: &Room) {
        let standing = self.after_failure(self.lines[index].standing, room.cluster.now());
        let line = &mut self.lines[index];
        if line.node_version != room.snapshot.node_version {
            (line.rejecting, line.node_version) = (room.rejecting(), room.snapshot.node_version);
        }
        if self.crowded.get(room.key.class) == Some(&true) {
            line.rejecting = line.rejecting.widened(room.plan.varying_plugins());
        }
        (line.standing, line.is_awake) = (standing, false);
        line.freed.clone_from(&self.freed_in_pass);
    }

    /// What an attempt changes is there for every pod whose turn is still to come.
    pub(super) fn notice_changes(&mut self, placer: &mut Placer) {
        let has_freed = !placer.snapshot.freed.is_empty();
        if has_freed {
            self.freed_in_pass.extend(&placer.snapshot.freed);
            self.take_freed(placer);
        }
        let Some((rank, sequence)) = self.current.take() else {
            return;
        };
        for (index, found) in &mut self.searching {
            let line = &mut self.lines[*index];
            if !has_freed && !line.has_blocked_pods {
                continue;
            }
            (*found, line.version, line.resume) =
                (None, line.version + 1, line.slot_from(sequence + 1));
            let holder = Holder::Line(*index as u32, line.version);
            self.turns.push(Turn {
                rank,
                sequence: sequence + 1,
                holder,
            });
        }
    }

    pub(super) fn wake_line(&mut self, index: usize, now: Time, one_by_one: bool) {
        let line = &mut self.lines[index];
        if one_by_one {
            let standing = line.standing;
            return line
                .take_all()
                .into_iter()
                .for_each(|ticket| self.turns.push(Turn::of(ticket, standing, now)));
        }
        (line.is_awake, line.version, line.resume) = (true, line.version + 1, 0);
        let holder = Holder::Line(index as u32, line.version);
        self.turns.push(Turn {
            rank: Rank::of(line.standing, now),
            sequence: 0,
            holder,
        });
    }
}
