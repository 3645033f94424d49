//! Finding the feasible nodes that get scored.

use super::cache::ResourceCache;
use super::{Attempt, Slice, Trial};
use crate::scheduler::lanes::{WIDTH, before, nth_lane};

/// The most blocks that are filtered in one go.
pub const CHUNK: usize = 32;

/// What a search found.
#[derive(Clone, Copy, Debug)]
pub struct Found {
    pub feasible: usize,
    /// The feasible nodes, and those rejected on the way to them.
    pub examined: usize,
}

/// A bit for each position from `from` up to `to`, in the blocks from `first` on.
#[inline(always)]
pub fn fill_range(words: &mut [u64], first: usize, from: usize, to: usize) {
    words.fill(u64::MAX);
    let last = words.len() - 1;
    words[0] &= !before(from.saturating_sub(first * WIDTH));
    words[last] &= before(to - (first + last) * WIDTH);
}

/// Searches from `start`, wrapping round, until one node more than are wanted has passed.
#[inline(always)]
pub fn search(
    attempt: &Attempt,
    cache: &mut ResourceCache,
    start: usize,
    window: &mut Vec<Slice>,
) -> Found {
    let count = attempt.snapshot.node_count();
    let wanted = attempt.profile.nodes_wanted(count);
    let sure_to_be_seen = if wanted == count {
        0..count
    } else {
        start..count.min(start + wanted)
    };
    cache.warm(
        attempt,
        sure_to_be_seen.start / WIDTH..sure_to_be_seen.end.div_ceil(WIDTH),
    );
    let (mut feasible, mut buffer, mut size) = (0, [0; CHUNK], wanted / WIDTH + 2);
    for (from, to) in [(start, count), (0, start)] {
        let mut first = from / WIDTH;
        while from < to && first * WIDTH < to {
            let words = &mut buffer[..size.min(CHUNK).min(to.div_ceil(WIDTH) - first)];
            fill_range(words, first, from, to);
            filter(attempt, cache, first, words);
            for (&nodes, block) in words.iter().zip(first..) {
                let passed = nodes.count_ones() as usize;
                if feasible + passed > wanted {
                    let lane = nth_lane(nodes, (wanted - feasible) as u32);
                    window.extend(Slice::of(block, nodes & before(lane)));
                    let end = block * WIDTH + lane;
                    return Found {
                        feasible: wanted,
                        examined: if end < start { end + count } else { end } - start,
                    };
                }
                window.extend(Slice::of(block, nodes));
                feasible += passed;
            }
            first += words.len();
            // Guess from the share that has passed so far how much further the search must go.
            size = (wanted - feasible) * words.len() / (feasible + 1) + 2;
        }
    }
    Found {
        feasible,
        examined: count,
    }
}

#[inline(always)]
pub fn filter(attempt: &Attempt, cache: &mut ResourceCache, first: usize, words: &mut [u64]) {
    if !attempt.by_block {
        return words
            .iter_mut()
            .zip(first..)
            .for_each(|(nodes, block)| *nodes = attempt.admitted(block, *nodes));
    }
    for check in &attempt.plan.checks {
        attempt.narrow(check, cache, first, words);
    }
    if !attempt.snapshot.nominations.is_empty() {
        for (nodes, block) in words.iter_mut().zip(first..) {
            if *nodes & attempt.snapshot.nominations.in_block(block) != 0 {
                *nodes = attempt.narrow_by_nominations(block, *nodes);
            }
        }
    }
}

/// Searches only the nodes at `positions`, which the pod's affinity names.
pub fn search_named(attempt: &Attempt, positions: &[usize], window: &mut Vec<Slice>) -> Found {
    let wanted = attempt.profile.nodes_wanted(positions.len());
    for (examined, &position) in positions.iter().enumerate() {
        if attempt.admits(&mut Trial::new(attempt, position)) {
            if window.len() == wanted {
                return Found {
                    feasible: wanted,
                    examined,
                };
            }
            window.push(Slice::single(position));
        }
    }
    Found {
        feasible: window.len(),
        examined: positions.len(),
    }
}
