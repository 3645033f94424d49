//! Pools made of the input's nodes, as if they had another size or shape.

use std::borrow::Cow;
use std::cmp::Reverse;
use std::sync::Arc;

use rustc_hash::FxHashMap;

use crate::api::{self, InputNode};
use crate::cluster::{Amounts, OrderedMap, Resources};
use crate::model::node::Node;
use crate::model::pod::{Phase, Pod};
use crate::model::scenario::NodePool;
use crate::model::selector::LabelSelector;
use crate::model::{Object, Text, keys};

/// A pod, with its place among the input's objects.
type Listed<'a> = (usize, &'a Pod);

/// The input's nodes that one pool has taken.
pub(super) struct Adoption {
    /// As the pool reshapes them, with those that its `count` drops.
    pub nodes: Vec<Arc<Node>>,
    /// How many nodes the pool starts with.
    pub count: usize,
}

/// The input's nodes, while the pools change them.
pub(super) struct Given {
    pub nodes: Vec<InputNode>,
    is_taken: Vec<bool>,
    /// Those that stay with another `allocatable`.
    resized: Vec<Arc<Node>>,
}

impl Given {
    pub fn new(objects: &[Object]) -> Given {
        let nodes = api::input_nodes(objects);
        Given {
            is_taken: vec![false; nodes.len()],
            nodes,
            resized: Vec::new(),
        }
    }

    /// Takes the nodes that the pool selects and no earlier pool has.
    pub fn adopt(&mut self, pool: &NodePool, selector: &LabelSelector) -> Adoption {
        let is_selected = |node: &InputNode| selector.matches(&node.object.metadata.labels);
        let free = (0..self.nodes.len()).filter(|&index| !self.is_taken[index]);
        let found: Vec<usize> = free.filter(|&one| is_selected(&self.nodes[one])).collect();
        let wanted = pool
            .count
            .map(|count| count.of_rounded_up(found.len() as u32));
        let count = wanted.map_or(found.len(), |count| count as usize);
        let mut nodes = Vec::with_capacity(found.len());
        for (rank, index) in self.in_turn_by_zone(found).enumerate() {
            let object = Arc::new(reshaped(&self.nodes[index].object, pool));
            let is_dropped = rank >= count;
            if !is_dropped && !pool.allocatable.is_empty() {
                self.resized.push(Arc::clone(&object));
            }
            nodes.push(Arc::clone(&object));
            self.is_taken[index] = true;
            self.nodes[index] = InputNode {
                object,
                pool: Some(pool.name.clone()),
                hourly_cost: pool.hourly_cost,
                is_dropped,
            };
        }
        Adoption { nodes, count }
    }

    /// Ordered so that any first part is spread over the zones as evenly as it can be.
    fn in_turn_by_zone(&self, indexes: Vec<usize>) -> impl Iterator<Item = usize> + use<> {
        let mut seen = FxHashMap::<Option<&Text>, u32>::default();
        let mut ranked = Vec::with_capacity(indexes.len());
        for index in indexes {
            let rank = seen.entry(self.nodes[index].object.zone()).or_default();
            ranked.push((*rank, index));
            *rank += 1;
        }
        ranked.sort_unstable();
        ranked.into_iter().map(|(_, index)| index)
    }

    /// The input, with the pods that their resized node has no room for starting over.
    pub fn refitted<'a>(&self, objects: &'a [Object]) -> Cow<'a, [Object]> {
        let mut objects_now = Cow::Borrowed(objects);
        let mut by_node: OrderedMap<&Text, (&Node, Vec<Listed>)> = (self.resized.iter())
            .map(|node| (&node.metadata.name, (&**node, Vec::new())))
            .collect();
        for (index, object) in objects.iter().enumerate() {
            if let Object::Pod(pod) = object
                && let Some(name) = &pod.spec.node_name
                && let Some((_, pods)) = by_node.get_mut(name)
                && !matches!(pod.status.phase, Some(Phase::Succeeded | Phase::Failed))
            {
                pods.push((index, pod));
            }
        }
        for (node, pods) in by_node.into_values() {
            for (index, pod) in crowded_out(node, pods) {
                objects_now.to_mut()[index] = Object::Pod(Arc::new(api::started_over(pod)));
            }
        }
        objects_now
    }
}

fn reshaped(node: &Node, pool: &NodePool) -> Node {
    let mut node = node.clone();
    let mut labels = pool.labels.clone();
    labels.insert(keys::POOL, pool.name.clone());
    labels.fill_from(&node.metadata.labels);
    node.metadata.labels = labels;
    for taint in &pool.taints {
        let taints = &mut node.spec.taints;
        taints.retain(|own| (&own.key, own.effect) != (&taint.key, taint.effect));
        taints.push(taint.clone());
    }
    if !pool.allocatable.is_empty() {
        let mut allocatable = pool.allocatable.clone();
        allocatable.fill_from(node.allocatable());
        let status = Arc::make_mut(&mut node.status);
        (status.capacity, status.allocatable) = (allocatable.clone(), allocatable);
    }
    node
}

/// The pods that find no room, when those that cannot move and then the most important go first.
fn crowded_out<'a>(node: &Node, mut pods: Vec<Listed<'a>>) -> Vec<Listed<'a>> {
    pods.sort_by_key(|(_, pod)| (api::can_start_over(pod), Reverse(pod.spec.priority)));
    let mut resources = Resources::default();
    let room = resources.amounts(node.allocatable());
    let mut used = Amounts::default();
    pods.retain(|(_, pod)| {
        let requests = resources.requests_of(&pod.spec);
        let fits = resources.ids().all(|resource| {
            let wanted = resources.requested(&requests, resource);
            wanted == 0 || used.get(resource) + wanted <= room.get(resource)
        });
        let stays = fits || !api::can_start_over(pod);
        if stays {
            used.add_pod(&requests, &resources, 1);
        }
        !stays
    });
    pods
}
