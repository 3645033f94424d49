//! Tests of a node alone, each answered for all nodes once and patched when a node changes.

use std::sync::Arc;

use super::NodeOrder;
use super::node_index::{NodeIndex, image_names};
use crate::cluster::{Cluster, Id, IdVec, NodeId, OrderedSet, id_type};
use crate::model::node::Node;
use crate::model::rules::Toleration;
use crate::model::selector::NodeSelector;
use crate::model::{Labels, Text};
use crate::scheduler::lanes::{Bits, WIDTH};
use crate::scheduler::plugins::volume_zone;

/// Past this many bytes of masks, all are dropped and made again as they are needed.
const MASK_BYTES_MAX: usize = 32 << 20;

id_type!(RuleId);

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum NodeRule {
    Uncordoned,
    /// It has no NoSchedule or NoExecute taint beyond these tolerations.
    Tolerated(Vec<Toleration>),
    /// It has more than so many PreferNoSchedule taints beyond these tolerations.
    SoftTaintsOver(Vec<Toleration>, usize),
    HasLabels(Labels),
    HasKey(Text),
    Selected(NodeSelector),
    /// As `Selected`, for a volume, whose terms never look at a node's name.
    LabelsSelected(NodeSelector),
    /// It is within a volume's zone and region labels.
    InVolumeZone(Labels),
    HasImage(Text),
    All(Vec<NodeRule>),
}

impl NodeRule {
    pub fn holds(&self, node: &Node) -> bool {
        let labels = &node.metadata.labels;
        match self {
            NodeRule::Uncordoned => !node.spec.unschedulable,
            NodeRule::Tolerated(tolerations) => !node
                .untolerated_taints(tolerations)
                .any(|taint| taint.is_hard()),
            NodeRule::SoftTaintsOver(tolerations, count) => {
                node.untolerated_taints(tolerations)
                    .filter(|taint| !taint.is_hard())
                    .count()
                    > *count
            }
            NodeRule::HasLabels(wanted) => labels.includes(wanted),
            NodeRule::HasKey(key) => labels.contains(key),
            NodeRule::Selected(selector) => selector.matches(&node.metadata.name, labels),
            NodeRule::LabelsSelected(selector) => selector.matches_labels(labels),
            NodeRule::InVolumeZone(volume_labels) => volume_zone::allows(volume_labels, labels),
            NodeRule::HasImage(name) => image_names(node).any(|(other, _)| other == name),
            NodeRule::All(rules) => rules.iter().all(|rule| rule.holds(node)),
        }
    }
}

#[derive(Clone, Debug, Default)]
struct Mask {
    /// Kept too, so that a new order needs no node to be tested again.
    by_id: Bits,
    by_position: Bits,
    count: usize,
    /// How much of `Masks::changed` it reflects; `None` until it is made.
    patched: Option<usize>,
    order_version: u64,
    /// Goes up when the answer changes for any node.
    version: u64,
}

#[derive(Clone, Debug, Default)]
pub struct Masks {
    rules: Arc<OrderedSet<NodeRule>>,
    masks: IdVec<RuleId, Mask>,
    /// The nodes added or changed since the masks were last dropped.
    changed: Vec<NodeId>,
    made: usize,
    index: NodeIndex,
    /// The most PreferNoSchedule taints that any node has had.
    pub soft_taints_max: usize,
}

impl Masks {
    pub fn intern(&mut self, rule: NodeRule) -> RuleId {
        let known = self.rules.get_index_of(&rule);
        let index = known.unwrap_or_else(|| Arc::make_mut(&mut self.rules).insert_full(rule).0);
        self.masks.entry(RuleId::from_index(index));
        RuleId::from_index(index)
    }

    pub fn rule(&self, id: RuleId) -> &NodeRule {
        &self.rules[id.index()]
    }

    /// By position. The rule must have been refreshed.
    #[inline(always)]
    pub fn bits(&self, id: RuleId) -> &Bits {
        &self.masks[id].by_position
    }

    /// How many nodes the rule holds for.
    #[inline(always)]
    pub fn count(&self, id: RuleId) -> usize {
        self.masks[id].count
    }

    pub fn version(&self, id: RuleId) -> u64 {
        self.masks[id].version
    }

    pub fn knows_images(&self) -> bool {
        self.index.knows_images()
    }

    pub fn image_size(&self, name: &str) -> Option<i64> {
        self.index.image_size(name)
    }

    /// Whether the node brings a kind of thing that plans made so far have left out.
    pub fn note_node(&mut self, id: NodeId, before: Option<&Node>, node: &Node) -> bool {
        self.changed.push(id);
        let soft_taints = node
            .spec
            .taints
            .iter()
            .filter(|taint| !taint.is_hard())
            .count();
        let has_more_taints = soft_taints > self.soft_taints_max;
        self.soft_taints_max = self.soft_taints_max.max(soft_taints);
        self.index.note_node(id, before, node) || has_more_taints
    }

    /// Keeps memory bounded. Call it before refreshing the masks of a plan, never between them.
    pub fn trim(&mut self, nodes: usize) {
        if self.made * (nodes / 4 + WIDTH) > MASK_BYTES_MAX || self.changed.len() > 8 * nodes + 1024
        {
            for mask in self.masks.values_mut() {
                *mask = Mask {
                    version: mask.version + 1,
                    ..Mask::default()
                };
            }
            self.changed.clear();
            self.made = 0;
        }
    }

    #[inline]
    pub fn refresh(&mut self, id: RuleId, cluster: &Cluster, order: &NodeOrder) {
        let mask = &self.masks[id];
        if mask.patched != Some(self.changed.len()) || mask.order_version != order.version {
            self.patch(id, cluster, order);
        }
    }

    fn patch(&mut self, id: RuleId, cluster: &Cluster, order: &NodeOrder) {
        let (rule, mask) = (&self.rules[id.index()], &mut self.masks[id]);
        let is_in_order = mask.patched.is_some() && mask.order_version == order.version;
        let suspects;
        let nodes = match mask.patched {
            Some(patched) => &self.changed[patched..],
            None => {
                let usual;
                (usual, suspects) = self.index.suspects(rule, cluster);
                mask.by_id.0 =
                    vec![if usual { u64::MAX } else { 0 }; self.index.ids.div_ceil(WIDTH)];
                &suspects[..]
            }
        };
        for &node in nodes {
            let holds = rule.holds(&cluster.node(node).object);
            if holds != mask.by_id.get(node.index()) {
                mask.by_id.set(node.index(), holds);
                mask.version += 1;
                if is_in_order && let Some(position) = order.position(node) {
                    mask.by_position.set(position, holds);
                }
            }
        }
        if !is_in_order {
            mask.by_id.0.resize(self.index.ids.div_ceil(WIDTH), 0);
            let by_id = &mask.by_id.0[..];
            let word = |block: &[NodeId]| {
                block.iter().rfold(0, |word, node| {
                    word << 1 | by_id[node.index() / WIDTH] >> (node.index() % WIDTH) & 1
                })
            };
            mask.by_position = Bits::padded(order.nodes().chunks(WIDTH).map(word));
        }
        self.made += usize::from(mask.patched.is_none());
        mask.count = mask.by_position.count();
        (mask.patched, mask.order_version) = (Some(self.changed.len()), order.version);
    }
}
