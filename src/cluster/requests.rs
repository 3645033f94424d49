//! What a pod asks of a node, as integers: millicores for cpu, whole units for the rest.

use std::sync::Arc;

use smallvec::SmallVec;

use super::{Id, OrderedSet, ResourceId};
use crate::model::pod::{Container, PodSpec};
use crate::model::{Quantity, ResourceList, Text, keys};

/// What the Fit score counts for a container that does not say.
const SCORED_CPU_DEFAULT: Quantity = Quantity::from_millis(100);
const SCORED_MEMORY_DEFAULT: Quantity = Quantity::from_units(200 << 20);
/// A pebibyte. Sums of amounts up to this stay exact in a double and cannot overflow.
const AMOUNT_MAX: i64 = 1 << 50;

/// An interned list of requests for anything but cpu and memory.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct OtherRequests(u32);

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Requests {
    pub cpu_millis: i64,
    pub memory_bytes: i64,
    /// What the pod adds to its node's Fit score, where an absent request has a default.
    pub scored_cpu_millis: i64,
    pub scored_memory_bytes: i64,
    pub other: OtherRequests,
}

/// An amount of each resource.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Amounts(SmallVec<[i64; 4]>);

impl Amounts {
    /// By `ResourceId`. Those past its end are 0.
    #[inline]
    pub fn as_slice(&self) -> &[i64] {
        &self.0
    }

    #[inline]
    pub fn get(&self, resource: ResourceId) -> i64 {
        self.0.get(resource.index()).copied().unwrap_or(0)
    }

    #[inline]
    pub fn add(&mut self, resource: ResourceId, amount: i64) {
        if resource.index() >= self.0.len() {
            self.0.resize(resource.index() + 1, 0);
        }
        let total = &mut self.0[resource.index()];
        *total = total.wrapping_add(amount);
    }

    /// Adds a pod's requests, its one of `pods` included. A `sign` of -1 takes them away.
    #[inline]
    pub fn add_pod(&mut self, requests: &Requests, resources: &Resources, sign: i64) {
        // In the order of their ids.
        let native = [requests.cpu_millis, requests.memory_bytes, 1];
        if self.0.len() < native.len() {
            self.0.resize(native.len(), 0);
        }
        for (total, amount) in self.0.iter_mut().zip(native) {
            *total = total.wrapping_add(sign * amount);
        }
        for &(resource, amount) in resources.others(requests.other) {
            self.add(resource, sign * amount);
        }
    }
}

/// The names of the resources seen so far.
#[derive(Clone, Debug)]
pub struct Resources {
    names: OrderedSet<Text>,
    others: OrderedSet<Arc<[(ResourceId, i64)]>>,
}

impl Default for Resources {
    fn default() -> Self {
        let native = [keys::CPU, keys::MEMORY, keys::PODS, keys::EPHEMERAL_STORAGE];
        Resources {
            names: native.into_iter().map(Text::from).collect(),
            others: [Arc::default()].into_iter().collect(),
        }
    }
}

impl Resources {
    pub fn intern(&mut self, name: &str) -> ResourceId {
        let known = self.names.get_index_of(name);
        ResourceId::from_index(known.unwrap_or_else(|| self.names.insert_full(name.into()).0))
    }

    pub fn find(&self, name: &str) -> Option<ResourceId> {
        self.names.get_index_of(name).map(ResourceId::from_index)
    }

    pub fn name(&self, resource: ResourceId) -> &Text {
        &self.names[resource.index()]
    }

    pub fn ids(&self) -> impl ExactSizeIterator<Item = ResourceId> + use<> {
        (0..self.names.len()).map(ResourceId::from_index)
    }

    pub(super) fn interned_count(&self) -> usize {
        self.names.len() + self.others.len()
    }

    /// Each is above zero.
    #[inline]
    pub fn others(&self, other: OtherRequests) -> &[(ResourceId, i64)] {
        if other == OtherRequests::default() {
            &[]
        } else {
            &self.others[other.0 as usize]
        }
    }

    pub fn intern_others(&mut self, amounts: &[(ResourceId, i64)]) -> OtherRequests {
        let mut amounts: SmallVec<[_; 4]> = amounts.into();
        amounts.retain(|(_, amount)| *amount > 0);
        amounts.sort_unstable();
        let known = self.others.get_index_of(&amounts[..]);
        OtherRequests(known.unwrap_or_else(|| self.others.insert_full(amounts[..].into()).0) as u32)
    }

    /// How much of `resource` a pod asks for.
    #[inline]
    pub fn requested(&self, requests: &Requests, resource: ResourceId) -> i64 {
        match resource {
            ResourceId::CPU => requests.cpu_millis,
            ResourceId::MEMORY => requests.memory_bytes,
            ResourceId::PODS => 1,
            _ => {
                let mut others = self.others(requests.other).iter();
                others
                    .find(|(id, _)| *id == resource)
                    .map_or(0, |(_, amount)| *amount)
            }
        }
    }

    pub fn amounts(&mut self, list: &ResourceList) -> Amounts {
        let mut amounts = Amounts::default();
        for (name, &quantity) in list.iter().filter(|(name, _)| is_counted(name)) {
            let resource = self.intern(name);
            if !quantity.is_zero() {
                amounts.add(resource, resource.amount(quantity));
            }
        }
        amounts
    }

    /// What the scheduler counts for a pod with this spec, once it is on a node.
    pub fn requests_of(&mut self, spec: &PodSpec) -> Requests {
        let containers = spec
            .all_containers()
            .map(|container| &container.resources.requests);
        let lists = containers.chain([&spec.resources.requests, &spec.overhead]);
        let mut others = Vec::new();
        for (name, _) in lists
            .flat_map(ResourceList::iter)
            .filter(|(name, _)| is_counted(name))
        {
            let resource = self.intern(name);
            if resource > ResourceId::PODS && others.iter().all(|(id, _)| *id != resource) {
                others.push((resource, resource.amount(plain_request(spec, name))));
            }
        }
        let scored = |name| scored_request_when_placed(spec, name);
        Requests {
            cpu_millis: ResourceId::CPU.amount(plain_request(spec, keys::CPU)),
            memory_bytes: ResourceId::MEMORY.amount(plain_request(spec, keys::MEMORY)),
            scored_cpu_millis: ResourceId::CPU.amount(scored(keys::CPU)),
            scored_memory_bytes: ResourceId::MEMORY.amount(scored(keys::MEMORY)),
            other: self.intern_others(&others),
        }
    }
}

impl ResourceId {
    pub fn amount(self, quantity: Quantity) -> i64 {
        let amount = if self == ResourceId::CPU {
            quantity.millis()
        } else {
            quantity.units()
        };
        amount.min(AMOUNT_MAX)
    }

    pub fn quantity(self, amount: i64) -> Quantity {
        if self == ResourceId::CPU {
            Quantity::from_millis(amount)
        } else {
            Quantity::from_units(amount)
        }
    }

    /// Whether it is none of cpu, memory, pods and ephemeral storage.
    pub fn is_scalar(self) -> bool {
        self > ResourceId::EPHEMERAL_STORAGE
    }
}

/// The scheduler ignores any other name.
fn is_counted(name: &str) -> bool {
    matches!(
        name,
        keys::CPU | keys::MEMORY | keys::PODS | keys::EPHEMERAL_STORAGE
    ) || name.contains('/')
        || name.starts_with("hugepages-")
        || name.starts_with("attachable-volumes-")
}

/// The most that a pod's containers need at any one time, given what each needs.
pub fn pod_total(spec: &PodSpec, need: impl Fn(&Container) -> Quantity) -> Quantity {
    let (mut sidecars, mut startup) = (Quantity::default(), Quantity::default());
    for init in &spec.init_containers {
        startup = startup.max(sidecars + need(init));
        if init.is_sidecar() {
            sidecars = sidecars + need(init);
        }
    }
    let running = spec
        .containers
        .iter()
        .fold(sidecars, |sum, container| sum + need(container));
    running.max(startup)
}

fn containers_request(spec: &PodSpec, name: &str, default: Quantity) -> Quantity {
    pod_total(spec, |container| {
        container
            .resources
            .requests
            .get(name)
            .copied()
            .unwrap_or(default)
    })
}

fn overhead(spec: &PodSpec, name: &str) -> Quantity {
    spec.overhead.get(name).copied().unwrap_or_default()
}

fn plain_request(spec: &PodSpec, name: &str) -> Quantity {
    let of_containers = || containers_request(spec, name, Quantity::default());
    spec.resources
        .requests
        .get(name)
        .copied()
        .unwrap_or_else(of_containers)
        + overhead(spec, name)
}

/// What the Fit score takes the pod being placed to ask for: it overlooks pod-level requests.
pub(super) fn scored_request(spec: &PodSpec, name: &str) -> Quantity {
    let default = if name == keys::CPU {
        SCORED_CPU_DEFAULT
    } else {
        SCORED_MEMORY_DEFAULT
    };
    containers_request(spec, name, default) + overhead(spec, name)
}

fn scored_request_when_placed(spec: &PodSpec, name: &str) -> Quantity {
    let is_mentioned = spec.resources.requests.contains(name)
        || spec.overhead.contains(name)
        || spec
            .all_containers()
            .any(|container| container.resources.requests.contains(name));
    if is_mentioned && !spec.resources.requests.is_empty() {
        plain_request(spec, name)
    } else {
        scored_request(spec, name)
    }
}
