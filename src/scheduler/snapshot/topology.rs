//! The domains of a topology key: which nodes share a value of that label.

use std::sync::Arc;

use super::NodeOrder;
use crate::cluster::{Cluster, IdVec, NodeId, OrderedSet, id_type};
use crate::model::Text;
use crate::scheduler::lanes::{Bits, WIDTH, positions};

/// Up to this many domains, a mask for each is quicker than a look-up for each node.
pub const FEW_DOMAINS: usize = 8;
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

#[derive(Clone, Debug, Default)]
pub struct Topology {
    /// `None` makes each node a domain, whatever its labels.
    key: Option<Text>,
    values: Arc<OrderedSet<Text>>,
    /// Into `values`.
    value_of: IdVec<NodeId, Option<u32>>,
    /// Nodes whose value has yet to be read.
    unread: Vec<NodeId>,
    /// By position.
    domain_of: Vec<u32>,
    pub layout: Layout,
    /// The nodes that have the key.
    pub labelled: Bits,
    /// Domains are numbered from 0 up to this.
    pub domains: usize,
    /// The order that it was laid out for; `None` once a node has changed its value.
    order_version: Option<u64>,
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

    /// How many domains the nodes in the blocks have. Sets a bit for each in `domains`.
    #[inline(always)]
    pub fn count_domains(
        &self,
        blocks: impl Iterator<Item = (usize, u64)> + Clone,
        domains: &mut Bits,
    ) -> usize {
        domains.reset(self.domains);
        let labelled = blocks.map(|(block, nodes)| (block, nodes & self.labelled.0[block]));
        match &self.layout {
            Layout::PerNode => labelled.for_each(|(block, nodes)| domains.0[block] |= nodes),
            Layout::Few(masks) => {
                let is_there = |mask: &Bits| {
                    labelled
                        .clone()
                        .any(|(block, nodes)| mask.0[block] & nodes != 0)
                };
                domains.0[0] = masks
                    .iter()
                    .rfold(0, |word, mask| word << 1 | u64::from(is_there(mask)));
            }
            Layout::Many => {
                for position in labelled.flat_map(|(block, nodes)| positions(block, nodes)) {
                    domains.set(self.domain_of[position] as usize, true);
                }
            }
        }
        domains.count()
    }

    fn read_values(&mut self, key: &str, cluster: &Cluster) {
        for node in self.unread.drain(..) {
            let value = cluster.node(node).labels().get(key).map(|value| {
                let known = self.values.get_index_of(value);
                known
                    .unwrap_or_else(|| Arc::make_mut(&mut self.values).insert_full(value.clone()).0)
                    as u32
            });
            *self.value_of.entry(node) = value;
        }
    }

    fn lay_out(&mut self, cluster: &Cluster, order: &NodeOrder) {
        let count = order.nodes().len();
        self.order_version = Some(order.version);
        let Some(key) = self.key.clone() else {
            self.labelled.0 = vec![u64::MAX; count.div_ceil(WIDTH)];
            self.domains = count;
            return;
        };
        self.read_values(&key, cluster);
        self.number_domains(order);
        let labelled = self.mask_where(|domain| domain != NO_DOMAIN);
        self.layout = if self.domains == labelled.count() {
            for position in labelled.ones() {
                self.domain_of[position] = position as u32;
            }
            self.domains = count;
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
        self.labelled = labelled;
    }

    /// Numbers the values in use, leaving out those whose nodes are gone.
    fn number_domains(&mut self, order: &NodeOrder) {
        let mut domain_of_value = vec![NO_DOMAIN; self.values.len()];
        let mut domains = 0;
        self.domain_of.clear();
        self.domain_of.extend(order.nodes().iter().map(|&node| {
            let Some(value) = self.value_of[node] else {
                return NO_DOMAIN;
            };
            let domain = &mut domain_of_value[value as usize];
            if *domain == NO_DOMAIN {
                (*domain, domains) = (domains, domains + 1);
            }
            *domain
        }));
        self.domains = domains as usize;
    }

    fn mask_where(&self, test: impl Fn(u32) -> bool) -> Bits {
        let word = |block: &[u32]| {
            block
                .iter()
                .rfold(0, |word, &domain| word << 1 | u64::from(test(domain)))
        };
        Bits(self.domain_of.chunks(WIDTH).map(word).collect())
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
    pub fn note_node(&mut self, node: NodeId, has_changed: impl Fn(&str) -> bool) {
        for topology in self.all.values_mut() {
            if topology.key.as_deref().is_some_and(&has_changed) {
                topology.unread.push(node);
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
