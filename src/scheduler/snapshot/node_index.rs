//! Which nodes a new rule has to be tested on. Most rules answer alike for all but a few.
//!
//! A node stays listed under whatever it has ever had, which costs only a needless test.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::NodeRule;
use crate::cluster::{Cluster, Id, NodeId};
use crate::model::Text;
use crate::model::node::Node;
use crate::model::selector::{NodeSelector, Operator};

#[derive(Clone, Debug)]
struct Image {
    /// As the first node to have it reported.
    size_bytes: i64,
    nodes: Vec<NodeId>,
}

#[derive(Clone, Debug, Default)]
pub struct NodeIndex {
    /// Node ids are below this.
    pub ids: usize,
    tainted: Vec<NodeId>,
    images: Arc<FxHashMap<Text, Image>>,
    /// By key and value, for the keys that rules have asked about.
    labels: Arc<FxHashMap<Text, FxHashMap<Text, Vec<NodeId>>>>,
}

pub fn image_names(node: &Node) -> impl Iterator<Item = (&Text, i64)> {
    let images = node.status.images.iter();
    images.flat_map(|image| {
        image
            .names
            .iter()
            .flatten()
            .map(|name| (name, image.size_bytes))
    })
}

impl NodeIndex {
    pub fn knows_images(&self) -> bool {
        !self.images.is_empty()
    }

    pub fn image_size(&self, name: &str) -> Option<i64> {
        self.images.get(name).map(|image| image.size_bytes)
    }

    /// Whether the node has an image that none had before.
    pub fn note_node(&mut self, id: NodeId, before: Option<&Node>, node: &Node) -> bool {
        self.ids = self.ids.max(id.index() + 1);
        if !node.spec.taints.is_empty() && before.is_none_or(|before| before.spec.taints.is_empty())
        {
            self.tainted.push(id);
        }
        if !self.labels.is_empty()
            && before.is_none_or(|before| before.metadata.labels != node.metadata.labels)
        {
            self.labels = Arc::default();
        }
        let known = self.images.len();
        if before.is_none_or(|before| before.status.images != node.status.images) {
            for (name, size_bytes) in image_names(node) {
                let image = Arc::make_mut(&mut self.images).entry(name.clone());
                image
                    .or_insert(Image {
                        size_bytes,
                        nodes: Vec::new(),
                    })
                    .nodes
                    .push(id);
            }
        }
        self.images.len() > known
    }

    /// The rule's answer for most nodes, and the nodes for which it may be another.
    pub fn suspects(&mut self, rule: &NodeRule, cluster: &Cluster) -> (bool, Vec<NodeId>) {
        self.exceptions(rule, cluster)
            .unwrap_or_else(|| (false, cluster.node_ids().to_vec()))
    }

    fn exceptions(&mut self, rule: &NodeRule, cluster: &Cluster) -> Option<(bool, Vec<NodeId>)> {
        match rule {
            // A cordon always comes with its taint.
            NodeRule::Uncordoned | NodeRule::Tolerated(_) => Some((true, self.tainted.clone())),
            NodeRule::SoftTaintsOver(..) => Some((false, self.tainted.clone())),
            NodeRule::HasImage(name) => Some((false, self.images.get(name)?.nodes.clone())),
            NodeRule::HasLabels(wanted) => {
                let each = wanted
                    .iter()
                    .map(|(key, value)| self.labelled(key, std::slice::from_ref(value), cluster));
                Some((false, each.min_by_key(Vec::len)?))
            }
            NodeRule::Selected(selector) | NodeRule::LabelsSelected(selector) => {
                self.of_selector(selector, cluster)
            }
            NodeRule::All(rules) => match &rules[..] {
                [only] => self.exceptions(only, cluster),
                _ => rules
                    .iter()
                    .filter_map(|rule| self.exceptions(rule, cluster))
                    .find(|(usual, _)| !usual),
            },
            NodeRule::HasKey(_) | NodeRule::InVolumeZone(_) => None,
        }
    }

    fn of_selector(
        &mut self,
        selector: &NodeSelector,
        cluster: &Cluster,
    ) -> Option<(bool, Vec<NodeId>)> {
        let mut nodes = Vec::new();
        for term in &selector.node_selector_terms {
            let tests = term.match_expressions.iter();
            let lists = |operator| tests.clone().filter(move |test| test.operator == operator);
            if selector.node_selector_terms.len() == 1
                && term.match_fields.is_empty()
                && lists(Operator::NotIn).count() == tests.len().max(1)
            {
                return Some((
                    true,
                    tests
                        .flat_map(|test| self.labelled(&test.key, &test.values, cluster))
                        .collect(),
                ));
            }
            nodes.extend(
                lists(Operator::In)
                    .map(|test| self.labelled(&test.key, &test.values, cluster))
                    .min_by_key(Vec::len)?,
            );
        }
        Some((false, nodes))
    }

    /// The nodes on which `key` has one of `values`.
    fn labelled(&mut self, key: &Text, values: &[Text], cluster: &Cluster) -> Vec<NodeId> {
        if !self.labels.contains_key(key) {
            let by_value = Arc::make_mut(&mut self.labels)
                .entry(key.clone())
                .or_default();
            for (id, node) in cluster.nodes() {
                if let Some(value) = node.labels().get(key) {
                    by_value.entry(value.clone()).or_default().push(id);
                }
            }
        }
        values
            .iter()
            .filter_map(|value| self.labels[key].get(value))
            .flatten()
            .copied()
            .collect()
    }
}
