//! The domains of a topology key: which nodes share a value of that label.

use std::sync::Arc;

use super::NodeOrder;
use crate::cluster::{Cluster, IdVec, NodeId, OrderedSet, id_type};
use crate::model::Text;
use crate::scheduler::lanes::{Bits, Section, WIDTH, slices_of};

/// Up to this many domains, a mask for each is quicker than a look-up for each node.
const FEW_DOMAINS: usize = 8;
/// Up to this many, it pays to ask after each block whether all have been seen.
const DOMAINS_SOON_SEEN: usize = 512;
const NO_DOMAIN: u32 = u32::MAX;

id_type!(TopologyId);

#[derive(Clone, Debug, Default)]
pub enum Layout {
    /// No two nodes share a value, and a node's domain is its position.
    #[default]
    PerNode,
    /// The nodes of each domain.
    Few(Vec<Bits>),
    Many,
}

/// What a node has under the key.
#[derive(Clone, Copy, Debug, Default)]
enum Value {
    /// It lacks the key, or is not in the cluster.
    #[default]
    Lacking,
    /// It has come, gone or changed since the last layout, so every plan will be loaded again.
    Unread,
    /// Into `Topology::values`.
    At(u32),
}

#[derive(Clone, Debug, Default)]
pub struct Topology {
    /// `None` makes each node a domain, whatever its labels.
    key: Option<Text>,
    values: Arc<OrderedSet<Text>>,
    value_of: IdVec<NodeId, Value>,
    /// Values that no node has any more have no domain.
    domain_of_value: Vec<u32>,
    /// Nodes whose value has yet to be read.
    unread: Vec<NodeId>,
    /// By position.
    domain_of: Vec<u32>,
    pub layout: Layout,
    /// The nodes that have the key, unless all do.
    labelled: Option<Bits>,
    /// Domains are numbered from 0 up to this.
    pub domains: usize,
    /// The order that it was laid out for; `None` once a node has changed its value.
    order_version: Option<u64>,
    /// Unless each node is a domain, counts by domain hold for as long as this stays the same:
    /// nodes without pods may come and go.
    pub(super) numbering: u64,
}

impl Topology {
    #[inline(always)]
    pub fn domain(&self, position: usize) -> Option<usize> {
        let domain = match self.key {
            Some(_) => self.domain_of[position],
            None => position as u32,
        };
        (domain != NO_DOMAIN).then_some(domain as usize)
    }

    /// Whether a node has come, gone or changed its value since the last layout.
    #[inline(always)]
    pub(super) fn is_unread(&self, node: NodeId) -> bool {
        matches!(self.value_of.get(node), Some(Value::Unread))
    }

    /// As `domain`, whatever the order, where nodes share domains.
    #[inline(always)]
    pub(super) fn domain_of_node(&self, node: NodeId) -> Option<usize> {
        match self.value_of.get(node)? {
            Value::At(value) => Some(self.domain_of_value[*value as usize] as usize),
            Value::Lacking | Value::Unread => None,
        }
    }

    /// The domain of each node of a block. A node without one has a number beyond them all.
    #[inline(always)]
    pub(super) fn domains_of(&self, block: usize) -> &[u32] {
        let rest = &self.domain_of[block * WIDTH..];
        &rest[..rest.len().min(WIDTH)]
    }

    /// The nodes that have the key, as a word a block. `None` if all do.
    #[inline(always)]
    pub fn labelled(&self) -> Option<&[u64]> {
        self.labelled.as_ref().map(|nodes| &nodes.0[..])
    }

    /// The position of a domain's first node.
    pub fn first_node_of(&self, domain: usize) -> Option<usize> {
        match self.layout {
            Layout::PerNode => Some(domain),
            _ => self
                .domain_of
                .iter()
                .position(|own| *own as usize == domain),
        }
    }

    pub fn key(&self) -> Option<&Text> {
        self.key.as_ref()
    }

    fn is_current(&self, order: &NodeOrder) -> bool {
        self.order_version == Some(order.version)
    }

    /// How many domains the nodes of some sections have. Sets a bit for each in `domains`.
    #[inline(always)]
    pub fn count_domains(&self, sections: &[Section], domains: &mut Bits) -> usize {
        // Clearing one word is not worth a call.
        if self.domains <= WIDTH && domains.0.len() == 1 {
            domains.0[0] = 0;
        } else {
            domains.reset(self.domains);
        }
        match &self.layout {
            Layout::Few(masks) => {
                for (mask, domain) in masks.iter().zip(0..) {
                    let is_there = sections.iter().any(|section| section.meets(&mask.0));
                    domains.0[0] |= u64::from(is_there) << domain;
                }
            }
            _ => self.mark_domains(sections, domains),
        }
        domains.count()
    }

    /// For any layout but `Few`.
    #[inline(never)]
    fn mark_domains(&self, sections: &[Section], domains: &mut Bits) {
        for slice in slices_of(sections) {
            let slice = self.labelled().map_or(slice, |all| slice.within(all));
            if matches!(self.layout, Layout::PerNode) {
                domains.0[slice.block] |= slice.nodes;
                continue;
            }
            for position in slice.positions() {
                domains.set(self.domain_of[position] as usize, true);
            }
            if self.domains <= DOMAINS_SOON_SEEN && domains.count() == self.domains {
                return;
            }
        }
    }

    fn read_values(&mut self, key: &str, cluster: &Cluster, order: &NodeOrder) {
        for node in self.unread.drain(..) {
            *self.value_of.entry(node) = match cluster.node(node).labels().get(key) {
                _ if order.position(node).is_none() => Value::Lacking,
                None => Value::Lacking,
                Some(value) => {
                    let known = self.values.get_index_of(value);
                    let add = || Arc::make_mut(&mut self.values).insert_full(value.clone()).0;
                    Value::At(known.unwrap_or_else(add) as u32)
                }
            };
        }
    }

    fn lay_out(&mut self, cluster: &Cluster, order: &NodeOrder) {
        let count = order.nodes().len();
        self.order_version = Some(order.version);
        let Some(key) = self.key.clone() else {
            self.domains = count;
            return;
        };
        self.read_values(&key, cluster, order);
        self.number_domains(order);
        let labelled = self.mask_where(|domain| domain != NO_DOMAIN);
        let labelled_count = labelled.count();
        self.layout = if self.domains == labelled_count {
            for position in labelled.ones() {
                self.domain_of[position] = position as u32;
            }
            self.domains = count;
            self.numbering += 1;
            Layout::PerNode
        } else if self.domains <= FEW_DOMAINS {
            Layout::Few(
                (0..self.domains as u32)
                    .map(|own| self.mask_where(|domain| domain == own))
                    .collect(),
            )
        } else {
            Layout::Many
        };
        self.labelled = (labelled_count < count).then_some(labelled);
    }

    /// Numbers the values in use, leaving out those whose nodes are gone.
    fn number_domains(&mut self, order: &NodeOrder) {
        let mut domain_of_value = vec![NO_DOMAIN; self.values.len()];
        self.domain_of.clear();
        self.domain_of.extend(order.nodes().iter().map(|&node| {
            let Value::At(value) = self.value_of[node] else {
                return NO_DOMAIN;
            };
            domain_of_value[value as usize] = 0;
            value
        }));
        self.domains = 0;
        for domain in domain_of_value.iter_mut().filter(|domain| **domain == 0) {
            *domain = self.domains as u32;
            self.domains += 1;
        }
        for domain in &mut self.domain_of {
            *domain = *domain_of_value.get(*domain as usize).unwrap_or(&NO_DOMAIN);
        }
        self.numbering += u64::from(domain_of_value != self.domain_of_value);
        self.domain_of_value = domain_of_value;
    }

    fn mask_where(&self, test: impl Fn(u32) -> bool) -> Bits {
        let word = |block: &[u32]| {
            block
                .iter()
                .rfold(0, |word, &domain| word << 1 | u64::from(test(domain)))
        };
        Bits::padded(self.domain_of.chunks(WIDTH).map(word))
    }
}

#[derive(Clone, Debug, Default)]
pub struct Topologies {
    all: IdVec<TopologyId, Topology>,
    /// Goes up whenever any topology's domains may have been renumbered.
    pub version: u64,
}

impl Topologies {
    /// Without a key, each node is its own domain.
    pub fn intern(&mut self, key: Option<&Text>, cluster: &Cluster) -> TopologyId {
        let known = self
            .all
            .iter()
            .find(|(_, topology)| topology.key.as_ref() == key)
            .map(|(id, _)| id);
        known.unwrap_or_else(|| {
            let unread = if key.is_some() {
                cluster.node_ids().to_vec()
            } else {
                Vec::new()
            };
            self.all.push(Topology {
                key: key.cloned(),
                unread,
                ..Topology::default()
            })
        })
    }

    #[inline(always)]
    pub fn get(&self, id: TopologyId) -> &Topology {
        &self.all[id]
    }

    /// For a node that is added, removed or relabelled.
    pub fn note_node(&mut self, node: NodeId, has_pods: bool, has_changed: impl Fn(&str) -> bool) {
        for topology in self.all.values_mut() {
            if topology.key.as_deref().is_some_and(&has_changed) {
                topology.unread.push(node);
                *topology.value_of.entry(node) = Value::Unread;
                topology.numbering += u64::from(has_pods);
                topology.order_version = None;
                self.version += 1;
            }
        }
    }

    #[inline]
    pub fn refresh(&mut self, id: TopologyId, cluster: &Cluster, order: &NodeOrder) {
        if !self.all[id].is_current(order) {
            self.all[id].lay_out(cluster, order);
        }
    }
}
