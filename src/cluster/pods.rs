//! Pods: what each has of its own, and how to find one.

use std::fmt::Write;
use std::hash::BuildHasher;
use std::sync::Arc;

use rustc_hash::FxBuildHasher;

use super::classes::Classes;
use super::names::GivenNames;
use super::{
    ClassId, Cluster, Id, IdVec, NodeId, OwnerId, PodCounts, PodId, PodState, Requests, Table,
    id_type,
};
use crate::model::Text;
use crate::time::{Span, Time, stable_hash};

pub(super) const NAME_ALPHABET: &[u8; 27] = b"bcdfghjklmnpqrstvwxz2456789";
const NAME_SUFFIX_LENGTH: u32 = 5;
const NAME_PREFIX_LENGTH_MAX: usize = 58;
const STEM_LENGTH_MAX: usize = 50;

id_type!(SizeId);

/// A pod's name, which is spelt out only when it is printed.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum PodName {
    Given(Arc<Text>),
    /// The owner's name and five characters that follow from the number.
    Generated(OwnerId, u32),
    /// The owner's name and the number: `db-0`.
    Ordinal(OwnerId, u32),
}

/// Why a pod was deleted.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Removal {
    /// By a user, or with its owner or namespace.
    Deleted,
    /// By its controller, to scale down or roll out.
    Retired,
    Drained,
    Tainted,
    NodeLost,
    Autoscaled,
    Descheduled,
    Preempted,
}

impl Removal {
    /// Whether the `evictions` metric counts it.
    pub fn is_eviction(self) -> bool {
        !matches!(
            self,
            Removal::Deleted | Removal::Retired | Removal::Preempted
        )
    }
}

/// What few pods have.
#[derive(Clone, Debug, Default)]
pub struct PodDetail {
    /// Its uid in a dump.
    pub uid: Option<Text>,
    /// It came with a status, and was taken as it stood.
    pub is_adopted: bool,
    /// The manifest that it was last applied from.
    pub last_applied: Option<crate::model::tree::JsonText>,
    pub restarts: u32,
    /// `status.startTime` in a dump. Any other pod starts when it is bound.
    pub start_time: Option<Time>,
    /// `status.reason` and `status.message` of a Failed pod.
    pub failure: Option<(Text, Text)>,
    /// The scheduler's last message, in runs that keep messages.
    pub unschedulable: Option<Text>,
}

#[derive(Clone, Debug)]
pub struct Pod {
    pub name: PodName,
    /// Counts the pods created before it.
    pub serial: u64,
    pub class: ClassId,
    pub owner: Option<OwnerId>,
    pub state: PodState,
    pub node: Option<NodeId>,
    /// The only node that its affinity allows, as for a DaemonSet's pod.
    pub pin: Option<NodeId>,
    /// Where it has preempted others. Only the scheduler sets this, once the pod exists.
    pub nominated: Option<NodeId>,
    /// Into `Pods::own_requests`, unless it has those of its class. See `Cluster::requests`.
    pub(super) own_requests: Option<SizeId>,
    pub(super) runtime: Span,
    pub created: Time,
    /// Valid while bound.
    pub scheduled: Time,
    /// When it last became Ready or stopped being so.
    pub ready_changed: Time,
    /// Valid while terminating: when its grace period ends.
    pub deadline: Time,
    pub removal: Option<Removal>,
    pub detail: Option<Arc<PodDetail>>,
    pub(super) generation: u32,
}

impl Pod {
    /// Stands for `None`, which would cost every pod eight more bytes.
    pub(super) const NO_RUNTIME: Span = Span::micros(i64::MIN);

    /// From Ready to Succeeded, if it was drawn for this pod.
    #[inline]
    pub fn runtime(&self) -> Option<Span> {
        Some(self.runtime).filter(|runtime| *runtime != Pod::NO_RUNTIME)
    }

    /// Whether its requests may differ from those of its class.
    #[inline]
    pub fn has_own_requests(&self) -> bool {
        self.own_requests.is_some()
    }

    /// `status.startTime`, for a bound pod.
    pub fn start_time(&self) -> Time {
        self.detail
            .as_ref()
            .and_then(|detail| detail.start_time)
            .unwrap_or(self.scheduled)
    }
}

/// A pod's places in `Class::placed` and `Owner::pods`. They change when other pods go, and are
/// kept apart so that the pod need not be fetched from memory for that.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Places {
    pub in_class: u32,
    pub in_owner: u32,
}

#[derive(Clone, Debug, Default)]
pub(super) struct Pods {
    pub slots: Table<Pod>,
    pub places: Table<Places>,
    /// By slot, for the pods whose size is their own.
    pub own_requests: IdVec<SizeId, Requests>,
    pub has_had_nominations: bool,
    pub counts: PodCounts,
    pub created: u64,
    pub given_names: GivenNames,
    /// Removed since the log was last cleared, and still readable.
    pub removed: Vec<u32>,
    free: Vec<u32>,
}

impl Pods {
    #[inline(always)]
    pub fn insert(&mut self, mut pod: Pod) -> PodId {
        let Some(slot) = self.free.pop() else {
            self.slots.push(pod);
            self.places.push(Places::default());
            return PodId {
                slot: self.slots.len() as u32 - 1,
                generation: 0,
            };
        };
        let generation = self.slots[slot as usize].generation.wrapping_add(1);
        pod.generation = generation;
        self.slots[slot as usize] = pod;
        PodId { slot, generation }
    }

    #[inline(always)]
    pub fn set_requests(&mut self, id: PodId, requests: Requests) {
        let size = SizeId::from_index(id.slot());
        self.slots[id.slot()].own_requests = Some(size);
        *self.own_requests.entry(size) = requests;
    }

    #[inline(always)]
    pub fn requests<'a>(&'a self, pod: &Pod, classes: &'a Classes) -> &'a Requests {
        match pod.own_requests {
            Some(size) => &self.own_requests[size],
            None => &classes[pod.class].requests,
        }
    }

    #[inline]
    pub fn free_removed(&mut self) {
        while let Some(slot) = self.removed.pop() {
            self.free.push(slot);
        }
    }
}

/// Multiplying by a number that shares no factor with 27 permutes the suffixes, so the pods of one
/// owner get different names.
pub fn push_suffix(name: &mut String, number: u32) {
    let suffixes = 27_u64.pow(NAME_SUFFIX_LENGTH);
    let mut code =
        (stable_hash(name.as_bytes()) % suffixes + u64::from(number) * 8_868_113) % suffixes;
    name.truncate(name.floor_char_boundary(NAME_PREFIX_LENGTH_MAX));
    for _ in 0..NAME_SUFFIX_LENGTH {
        name.push(NAME_ALPHABET[(code % 27) as usize].into());
        code /= 27;
    }
}

/// A key for an owner's name that the names of its pods give too, even where they cut it short.
pub(super) fn stem(namespace: &str, owner_name: &str) -> u64 {
    let start = &owner_name[..owner_name.floor_char_boundary(STEM_LENGTH_MAX)];
    FxBuildHasher.hash_one((namespace, start))
}

impl Cluster {
    /// A pod that exists, or that is named in a change not yet cleared.
    #[inline]
    pub fn pod(&self, id: PodId) -> &Pod {
        let pod = &self.pods.slots[id.slot()];
        debug_assert_eq!(pod.generation, id.generation, "a stale pod id");
        pod
    }

    /// What a pod asks of a node.
    #[inline(always)]
    pub fn requests(&self, pod: &Pod) -> &Requests {
        self.pods.requests(pod, &self.classes)
    }

    #[inline(always)]
    pub fn requests_of(&self, id: PodId) -> &Requests {
        self.requests(self.pod(id))
    }

    /// The pod, unless it has been removed.
    #[inline]
    pub fn live_pod(&self, id: PodId) -> Option<&Pod> {
        let pod = &self.pods.slots[id.slot()];
        (pod.generation == id.generation && pod.state.exists()).then_some(pod)
    }

    /// Every pod that exists, in an order that depends only on the run so far.
    pub fn pods(&self) -> impl Iterator<Item = (PodId, &Pod)> {
        let slots = self
            .pods
            .slots
            .iter()
            .zip(0..)
            .filter(|(pod, _)| pod.state.exists());
        slots.map(|(pod, slot)| {
            (
                PodId {
                    slot,
                    generation: pod.generation,
                },
                pod,
            )
        })
    }

    /// The `PodId::slot` that the next pod will get, if it is one that has been used before.
    #[inline]
    pub fn next_slot(&self) -> Option<usize> {
        self.pods.free.last().map(|&slot| slot as usize)
    }

    pub fn pod_counts(&self) -> PodCounts {
        self.pods.counts
    }

    pub fn pod_detail_mut(&mut self, id: PodId) -> &mut PodDetail {
        Arc::make_mut(self.pods.slots[id.slot()].detail.get_or_insert_default())
    }

    pub fn set_nominated(&mut self, id: PodId, node: Option<NodeId>) {
        self.pods.slots[id.slot()].nominated = node;
        self.pods.has_had_nominations |= node.is_some();
    }

    /// Whether a node has ever been kept for a pod.
    #[inline]
    pub fn has_had_nominations(&self) -> bool {
        self.pods.has_had_nominations
    }

    pub fn pod_namespace(&self, id: PodId) -> &Text {
        &self.class(self.pod(id).class).key.namespace
    }

    pub fn pod_name(&self, id: PodId) -> String {
        self.spell(&self.pod(id).name)
    }

    /// `namespace/name`.
    pub fn pod_path(&self, id: PodId) -> String {
        format!("{}/{}", self.pod_namespace(id), self.pod_name(id))
    }

    pub fn spell(&self, name: &PodName) -> String {
        let (owner, number) = match name {
            PodName::Given(name) => return name.to_string(),
            PodName::Generated(owner, number) | PodName::Ordinal(owner, number) => {
                (*owner, *number)
            }
        };
        let prefix = &self.owner(owner).name;
        let mut text = String::with_capacity(prefix.len() + 11);
        text.push_str(prefix);
        text.push('-');
        if let PodName::Generated(..) = name {
            push_suffix(&mut text, number);
        } else {
            write!(text, "{number}").expect("writing to a string cannot fail");
        }
        text
    }

    /// The pod that was created under exactly this name. Unlike `find_pod`, it never searches.
    pub fn find_named_pod(&self, namespace: &str, name: &str) -> Option<PodId> {
        let found = self.pods.given_names.get(&(namespace.into(), name.into()));
        found.filter(|&id| self.live_pod(id).is_some())
    }

    pub fn find_pod(&self, namespace: &str, name: &str) -> Option<PodId> {
        self.find_named_pod(namespace, name)
            .or_else(|| self.find_spelt_pod(namespace, name))
    }

    /// Searches only if some owner could have given such a name.
    fn find_spelt_pod(&self, namespace: &str, name: &str) -> Option<PodId> {
        let is_cut = name.len() >= NAME_PREFIX_LENGTH_MAX + NAME_SUFFIX_LENGTH as usize;
        let prefix = if is_cut {
            name
        } else {
            name.rsplit_once('-')?.0
        };
        let owners = self.owners.by_stem.get(&stem(namespace, prefix))?;
        let is_it = |id: &PodId| match self.pod(*id).name {
            PodName::Generated(owner, _) | PodName::Ordinal(owner, _) => {
                owners.contains(&owner)
                    && &**self.pod_namespace(*id) == namespace
                    && self.pod_name(*id) == name
            }
            PodName::Given(_) => false,
        };
        let owned = owners.iter().flat_map(|&owner| &self.owner(owner).pods);
        // A pod keeps its name when its owner lets it go.
        let anywhere = self.pods().map(|(id, _)| id);
        owned.copied().chain(anywhere).find(is_it)
    }
}
