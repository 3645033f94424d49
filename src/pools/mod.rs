//! Node pools: which nodes belong together, what a new one looks like, and those on order.

mod adopt;
mod populate;
mod shape;

use std::sync::Arc;

use crate::cluster::{Cluster, IdVec, NodeId, id_type};
use crate::model::scenario::{Autoscale, Distribution};
use crate::model::{Text, node};
use crate::time::{Activity, Alarms, RandomStream, Span, Time};
use shape::Shape;

id_type!(PoolId);

/// The nodes of a pool that are in one zone, which is what a cloud scales as one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct NodeGroup {
    pub pool: PoolId,
    /// Its place in `Pool::groups`.
    pub index: u32,
}

#[derive(Clone, Debug)]
pub struct Pool {
    pub name: Text,
    pub autoscale: Option<Autoscale>,
    pub hourly_cost: Option<f64>,
    pub groups: Vec<Group>,
    /// The number that the next node's name tries first.
    next_number: u32,
    /// How many upgrades of it are under way.
    upgrades: u32,
}

#[derive(Clone, Debug)]
pub struct Group {
    pub zone: Option<Text>,
    shape: Arc<Shape>,
}

#[derive(Clone, Debug)]
struct Member {
    group: NodeGroup,
    /// What a node that replaces it looks like.
    shape: Arc<Shape>,
}

#[derive(Clone, Debug)]
pub struct Pools {
    all: IdVec<PoolId, Pool>,
    members: IdVec<NodeId, Option<Member>>,
    /// When each node on order arrives.
    orders: Alarms<NodeId>,
    startup: Distribution<Span>,
    random: RandomStream,
}

const STARTUP_STREAM: &str = "nodeStartup";

impl Pools {
    pub fn iter(&self) -> impl Iterator<Item = (PoolId, &Pool)> {
        self.all.iter()
    }

    pub fn pool(&self, id: PoolId) -> &Pool {
        &self.all[id]
    }

    pub fn find(&self, name: &str) -> Option<PoolId> {
        let (id, _) = self.iter().find(|(_, pool)| &*pool.name == name)?;
        Some(id)
    }

    pub fn groups(&self, pool: PoolId) -> impl Iterator<Item = NodeGroup> + use<> {
        (0..self.all[pool].groups.len() as u32).map(move |index| NodeGroup { pool, index })
    }

    /// The group of a node that exists, is on order or is gone.
    pub fn group_of(&self, node: NodeId) -> Option<NodeGroup> {
        Some(self.member(node)?.group)
    }

    pub fn is_in(&self, node: NodeId, pool: PoolId) -> bool {
        self.group_of(node).is_some_and(|group| group.pool == pool)
    }

    /// The pool's nodes that exist, oldest first.
    pub fn nodes(&self, cluster: &Cluster, pool: PoolId) -> impl Iterator<Item = NodeId> {
        let present = cluster.node_ids().iter().copied();
        present.filter(move |&node| self.is_in(node, pool))
    }

    /// The nodes that have been ordered and have not arrived, in the order asked for.
    pub fn on_order(&self) -> impl Iterator<Item = NodeId> {
        self.orders.keys()
    }

    /// When a node on order will be Ready.
    pub fn arrival_of(&self, node: NodeId) -> Option<Time> {
        self.orders.time_of(node)
    }

    /// What a new node of the group would be, if it had this name.
    pub fn template(&self, group: NodeGroup, name: &str) -> Arc<node::Node> {
        self.group(group).shape.node(name.into())
    }

    /// Asks for a new node. It is absent from the cluster until it has started.
    pub fn order(&mut self, cluster: &mut Cluster, group: NodeGroup) -> NodeId {
        let shape = Arc::clone(&self.group(group).shape);
        self.place_order(cluster, Member { group, shape })
    }

    /// Asks for a new node like `node` was when it was new.
    pub fn order_like(&mut self, cluster: &mut Cluster, node: NodeId) -> Option<NodeId> {
        let member = self.member(node)?.clone();
        Some(self.place_order(cluster, member))
    }

    /// Withdraws an order. A node that has arrived stays.
    pub fn cancel(&mut self, node: NodeId) {
        self.orders.set(node, None);
    }

    /// Whether an upgrade of the pool is under way.
    pub fn is_replacing(&self, pool: PoolId) -> bool {
        self.all[pool].upgrades > 0
    }

    pub fn begin_replacing(&mut self, pool: PoolId) {
        self.all[pool].upgrades += 1;
    }

    pub fn end_replacing(&mut self, pool: PoolId) {
        self.all[pool].upgrades -= 1;
    }

    pub fn reseed(&mut self, seed: u64) {
        self.random = RandomStream::new(seed, STARTUP_STREAM);
    }

    /// Adds the nodes whose time has come.
    #[inline]
    pub fn act(&mut self, cluster: &mut Cluster) {
        while let Some(node) = self.orders.pop_due(cluster.now()) {
            self.deliver(cluster, node);
        }
    }

    pub fn next_wake(&self) -> Option<Time> {
        self.orders.next_time()
    }

    pub fn activity(&self) -> Activity {
        self.orders.activity()
    }

    fn group(&self, group: NodeGroup) -> &Group {
        &self.all[group.pool].groups[group.index as usize]
    }

    fn member(&self, node: NodeId) -> Option<&Member> {
        self.members.get(node)?.as_ref()
    }

    fn place_order(&mut self, cluster: &mut Cluster, member: Member) -> NodeId {
        let name = self.next_name(cluster, member.group.pool);
        let node = cluster.intern_node(&name);
        let at = cluster.now() + self.startup.sample(&mut self.random);
        *self.members.entry(node) = Some(member);
        self.orders.set(node, Some(at));
        node
    }

    #[inline(never)]
    fn deliver(&mut self, cluster: &mut Cluster, node: NodeId) {
        // Someone may have made a node of that name by hand meanwhile.
        if let Some(member) = self.member(node).cloned()
            && !cluster.node(node).is_present
        {
            let name = cluster.node(node).name().clone();
            self.add_node(cluster, member, name);
        }
    }

    fn next_name(&mut self, cluster: &Cluster, pool: PoolId) -> Text {
        let pool = &mut self.all[pool];
        loop {
            let name = format!("{}-{}", pool.name, pool.next_number);
            pool.next_number += 1;
            if cluster.find_node(&name).is_none() {
                return name.into();
            }
        }
    }

    fn add_node(&mut self, cluster: &mut Cluster, member: Member, name: Text) {
        let pool = &self.all[member.group.pool];
        if let Some(limits) = member.shape.volume_limits(&name) {
            cluster.store_object(limits);
        }
        let object = member.shape.node(name);
        let node = cluster.add_node(object, Some(pool.name.clone()), pool.hourly_cost);
        *self.members.entry(node) = Some(member);
    }
}
