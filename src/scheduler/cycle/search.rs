//! Finding the feasible nodes that get scored, and picking one of the best.

use fearless_simd::Simd;

use super::cache::ResourceCache;
use super::{Attempt, Trial, draw};
use crate::scheduler::lanes::{STRETCH_WIDTH, Section, WIDTH, narrow_each};

/// What a search found.
#[derive(Clone, Copy, Debug, Default)]
pub struct Found {
    pub feasible: usize,
    /// The feasible nodes, and those rejected on the way to them.
    pub examined: usize,
}

/// Searches from `start`, wrapping round, until one node more than are wanted has passed.
#[inline(always)]
pub fn search<S: Simd>(
    simd: S,
    attempt: &Attempt,
    cache: &mut ResourceCache,
    start: usize,
    window: &mut Vec<Section>,
) -> Found {
    let count = attempt.snapshot.node_count();
    let wanted = attempt.profile.nodes_wanted(count);
    let sure_to_be_seen = if wanted == count {
        0..count
    } else {
        start..count.min(start + wanted)
    };
    cache.warm(attempt, sure_to_be_seen);
    let (mut found, mut from, mut reach) = (Found::default(), start, wanted + 1);
    loop {
        let end = if from < start { start } else { count };
        let (to, known) = (end.min(attempt.round_up(from + reach)), window.len());
        Section::cover(simd, from..to, window);
        filter(simd, attempt, cache, &mut window[known..]);
        if let Some(surplus) = take_up_to(simd, wanted, &mut found.feasible, known, window) {
            found.examined += surplus - from;
            return found;
        }
        found.examined += to - from;
        if found.examined == count {
            return found;
        }
        from = if to == count { 0 } else { to };
        // Guess from the share that has passed so far how much further the search must go.
        reach = (wanted - found.feasible + 1) * found.examined / (found.feasible + 1) + 1;
    }
}

impl Attempt<'_> {
    /// The first position from this one on at which it pays to pause a search.
    #[inline(always)]
    pub fn round_up(&self, position: usize) -> usize {
        if self.plan.visits_nodes || !self.by_block {
            position.next_multiple_of(WIDTH)
        } else {
            position.next_multiple_of(STRETCH_WIDTH)
        }
    }
}

/// Adds the nodes of the sections from `first` on to `feasible`. If one is more than are wanted,
/// it ends the window there and gives that node's position.
#[inline(always)]
fn take_up_to<S: Simd>(
    simd: S,
    wanted: usize,
    feasible: &mut usize,
    first: usize,
    window: &mut Vec<Section>,
) -> Option<usize> {
    for (index, section) in window.iter_mut().enumerate().skip(first) {
        let (passed, lacking) = (section.count(simd), wanted - *feasible);
        if passed > lacking {
            let surplus = section.nth(simd, lacking);
            section.keep_before(simd, surplus);
            window.truncate(index + 1);
            *feasible = wanted;
            return Some(surplus);
        }
        *feasible += passed;
    }
    None
}

/// Keeps the nodes that take the pod.
#[inline(always)]
pub fn filter<S: Simd>(
    simd: S,
    attempt: &Attempt,
    cache: &mut ResourceCache,
    sections: &mut [Section],
) {
    if !attempt.by_block {
        return narrow_each(sections, &|slice| attempt.admitted(slice));
    }
    for check in &attempt.plan.checks {
        attempt.narrow(simd, check, cache, sections);
    }
    if !attempt.snapshot.nominations.is_empty() {
        narrow_each(sections, &|slice| attempt.narrow_by_nominations(slice));
    }
}

/// Searches only the nodes at `positions`, which the pod's affinity names.
pub fn search_named(attempt: &Attempt, positions: &[usize], window: &mut Vec<Section>) -> Found {
    let wanted = attempt.profile.nodes_wanted(positions.len());
    for (examined, &position) in positions.iter().enumerate() {
        if attempt.admits(&mut Trial::new(attempt, position)) {
            if window.len() == wanted {
                return Found {
                    feasible: wanted,
                    examined,
                };
            }
            window.push(Section::single(position));
        }
    }
    Found {
        feasible: window.len(),
        examined: positions.len(),
    }
}

/// The position of the node of the window that the lot falls on, and how many there were.
#[inline(always)]
pub fn pick<S: Simd>(simd: S, window: &mut [Section], lot: u32) -> (usize, usize) {
    let mut count = 0;
    for section in &mut *window {
        section.note = count as u64;
        count += section.count(simd);
    }
    let rank = draw(lot, count);
    let chosen = &window[window.partition_point(|section| section.note as usize <= rank) - 1];
    (chosen.nth(simd, rank - chosen.note as usize), count)
}
