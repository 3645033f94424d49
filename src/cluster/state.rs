//! Where a pod is in its life, as one byte, and counts of pods by that byte.

use std::ops::{AddAssign, BitOr};

/// A set of facts about a pod. A pod that does not exist has none.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct PodState(u8);

impl PodState {
    pub const ABSENT: PodState = PodState(0);
    pub const EXISTS: PodState = PodState(1);
    pub const BOUND: PodState = PodState(1 << 1);
    /// Its containers have started: the phase is Running, until it finishes.
    pub const RUNNING: PodState = PodState(1 << 2);
    pub const READY: PodState = PodState(1 << 3);
    /// Ready for its owner's `minReadySeconds`.
    pub const AVAILABLE: PodState = PodState(1 << 4);
    pub const TERMINATING: PodState = PodState(1 << 5);
    pub const SUCCEEDED: PodState = PodState(1 << 6);
    pub const FAILED: PodState = PodState(1 << 7);

    /// Whether any of `facts` holds.
    pub const fn has(self, facts: PodState) -> bool {
        self.0 & facts.0 != 0
    }

    pub const fn without(self, facts: PodState) -> PodState {
        PodState(self.0 & !facts.0)
    }

    pub const fn exists(self) -> bool {
        self.has(Self::EXISTS)
    }

    /// Succeeded or Failed.
    pub const fn is_finished(self) -> bool {
        self.has(Self::SUCCEEDED) || self.has(Self::FAILED)
    }

    /// Neither finished nor terminating: what a ReplicaSet counts.
    pub const fn is_active(self) -> bool {
        self.exists() && !self.is_finished() && !self.has(Self::TERMINATING)
    }

    /// Active and without a node.
    pub const fn is_waiting(self) -> bool {
        self.is_active() && !self.has(Self::BOUND)
    }

    /// Whether it takes room on a node, as terminating pods still do.
    pub const fn is_placed(self) -> bool {
        self.has(Self::BOUND) && !self.is_finished()
    }

    /// Active and Ready: what a budget calls healthy.
    pub const fn is_healthy(self) -> bool {
        self.is_active() && self.has(Self::READY)
    }
}

impl BitOr for PodState {
    type Output = PodState;
    fn bitor(self, other: PodState) -> PodState {
        PodState(self.0 | other.0)
    }
}

/// How many pods are in each state.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct PodCounts {
    /// Every pod object, in any state.
    pub total: u32,
    pub active: u32,
    /// Active and without a node.
    pub waiting: u32,
    /// Active and Ready.
    pub ready: u32,
    /// Active and available.
    pub available: u32,
    /// Terminating and not finished.
    pub terminating: u32,
    pub succeeded: u32,
    pub failed: u32,
}

impl PodCounts {
    /// The counts of one pod, looked up because every change of every pod needs two.
    const OF_ONE: [PodCounts; 256] = {
        let mut table = [PodCounts::of(PodState::ABSENT); 256];
        let mut bits = 0;
        while bits < 256 {
            table[bits] = PodCounts::of(PodState(bits as u8));
            bits += 1;
        }
        table
    };

    const fn of(state: PodState) -> PodCounts {
        PodCounts {
            total: state.exists() as u32,
            active: state.is_active() as u32,
            waiting: state.is_waiting() as u32,
            ready: state.is_healthy() as u32,
            available: (state.is_active() && state.has(PodState::AVAILABLE)) as u32,
            terminating: (state.has(PodState::TERMINATING) && !state.is_finished()) as u32,
            succeeded: state.has(PodState::SUCCEEDED) as u32,
            failed: state.has(PodState::FAILED) as u32,
        }
    }

    /// What to add when one pod changes state. A decrease wraps around.
    #[inline]
    pub(super) fn step(before: PodState, after: PodState) -> PodCounts {
        let table = &Self::OF_ONE;
        table[after.0 as usize].combined(table[before.0 as usize], u32::wrapping_sub)
    }

    #[inline]
    fn combined(self, other: PodCounts, combine: impl Fn(u32, u32) -> u32) -> PodCounts {
        PodCounts {
            total: combine(self.total, other.total),
            active: combine(self.active, other.active),
            waiting: combine(self.waiting, other.waiting),
            ready: combine(self.ready, other.ready),
            available: combine(self.available, other.available),
            terminating: combine(self.terminating, other.terminating),
            succeeded: combine(self.succeeded, other.succeeded),
            failed: combine(self.failed, other.failed),
        }
    }
}

impl AddAssign for PodCounts {
    #[inline]
    fn add_assign(&mut self, other: PodCounts) {
        *self = self.combined(other, u32::wrapping_add);
    }
}
