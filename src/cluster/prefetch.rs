//! Hints to the processor, for what will soon be read. Timers, queues and the search order follow
//! no order of memory, and waiting for it would otherwise be most of what they cost.

use super::{Cluster, Id, NodeId, Pod, PodId};

/// How many turns before its own a pod is fetched.
pub const POD_AHEAD: usize = 12;
/// The same for what the pod points to: its node, and its places in lists.
pub const PLACES_AHEAD: usize = 6;
/// The same for its node's list of pods.
const NEIGHBOURS_AHEAD: usize = 3;

#[cfg(target_arch = "x86_64")]
fearless_simd::kernel!(
    #[inline(always)]
    fn fetch(_sse2: Sse2, address: *const i8) {
        use std::arch::x86_64::{_MM_HINT_T0, _mm_prefetch};
        _mm_prefetch::<_MM_HINT_T0>(address);
    }
);

/// Starts loading a value into the cache. It has no other effect.
#[inline(always)]
pub fn prefetch<T>(value: &T) {
    prefetch_at(std::ptr::from_ref(value));
}

#[inline(always)]
fn prefetch_entry<T>(list: &[T], index: u32) {
    prefetch_at(list.as_ptr().wrapping_add(index as usize));
}

/// The address is never read, so it may be any.
#[inline(always)]
fn prefetch_at<T>(address: *const T) {
    #[cfg(target_arch = "x86_64")]
    if let Some(sse2) = fearless_simd::Level::baseline().as_sse2() {
        let start = address.cast::<i8>();
        for line in 0..size_of::<T>().div_ceil(64) {
            fetch(sse2, start.wrapping_add(line * 64));
        }
        if size_of::<T>() > align_of::<T>() {
            fetch(sse2, start.wrapping_add(size_of::<T>() - 1));
        }
    }
    let _ = address;
}

impl Cluster {
    /// For what a node has, and what its pods request.
    #[inline(always)]
    pub fn prefetch_amounts(&self, id: NodeId) {
        let node = self.node(id);
        prefetch(&node.allocatable);
        prefetch(&node.scored_memory_bytes);
    }

    /// For what binding a pod to a node changes.
    #[inline(always)]
    pub fn prefetch_node(&self, id: NodeId) {
        let node = self.node(id);
        prefetch(&node.requested);
        prefetch(&node.pods);
    }

    /// For where the node will list its next pod.
    #[inline(always)]
    pub(super) fn prefetch_next_place(&self, id: NodeId) {
        prefetch_at(self.node(id).pods.as_ptr_range().end);
    }

    /// For the pod with this `PodId::slot`.
    #[inline(always)]
    pub fn prefetch_pod(&self, slot: usize) {
        prefetch::<Pod>(&self.pods.slots[slot]);
        prefetch(&self.pods.places[slot]);
        if let Some(requests) = self.pods.own_requests.get(Id::from_index(slot)) {
            prefetch(requests);
        }
    }

    /// For pods that will leave their nodes in turn. `upcoming` gives the slot of the one so many
    /// turns ahead, and the farthest must be fetched already.
    #[inline(always)]
    pub fn prefetch_departures(&self, upcoming: impl Fn(usize) -> Option<usize>) {
        if let Some(slot) = upcoming(PLACES_AHEAD) {
            let (pod, places) = (&self.pods.slots[slot], self.pods.places[slot]);
            prefetch_entry(&self.class(pod.class).placed, places.in_class);
            if let Some(node) = pod.node {
                self.prefetch_node(node);
            }
        }
        if let Some(node) = upcoming(NEIGHBOURS_AHEAD).and_then(|slot| self.pods.slots[slot].node) {
            prefetch_at(self.node(node).pods.as_ptr().cast::<[PodId; 16]>());
        }
    }

    /// For where the pod's owner lists it. The pod must be fetched already.
    #[inline(always)]
    pub fn prefetch_place_in_owner(&self, slot: usize) {
        if let Some(owner) = self.pods.slots[slot].owner {
            prefetch_entry(&self.owner(owner).pods, self.pods.places[slot].in_owner);
        }
    }
}
