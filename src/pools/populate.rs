//! The nodes of time 0.

use std::sync::Arc;

use super::adopt::{Adoption, Given};
use super::{Group, Member, NodeGroup, Pool, PoolId, Pools, STARTUP_STREAM, Shape};
use crate::api;
use crate::cluster::{Cluster, IdVec, NodeId};
use crate::model::node::Node;
use crate::model::scenario::{NODES_MAX, NodePool, NodeRow, Scenario};
use crate::model::{Kind, Text};
use crate::time::{Alarms, RandomStream};

impl Pools {
    /// Fills an empty cluster: the pools' nodes, and the input's objects as the pools change them.
    pub fn populate(cluster: &mut Cluster, scenario: &Scenario) -> Result<Pools, String> {
        let mut pools = Pools {
            all: IdVec::default(),
            members: IdVec::default(),
            orders: Alarms::default(),
            startup: scenario.spec.timing.node_startup_or_default(),
            random: RandomStream::new(scenario.spec.seed, STARTUP_STREAM),
        };
        let described: u64 = scenario.spec.node_pools.iter().map(described_count).sum();
        cluster.expect_nodes(described.min(NODES_MAX) as usize);
        let mut given = Given::new(&scenario.objects);
        let mut adoptions = Vec::new();
        for written in &scenario.spec.node_pools {
            let pool = pools.declare(written);
            if let Some(selector) = &written.selector {
                adoptions.push((pool, given.adopt(written, selector)));
            } else if written.file.is_some() {
                pools.add_listed(cluster, pool, written)?;
            } else {
                pools.add_described(cluster, pool, written)?;
            }
        }
        api::await_classes(cluster, scenario);
        api::load(cluster, &given.refitted(&scenario.objects), given.nodes)?;
        for (pool, adoption) in adoptions {
            pools.add_adopted(cluster, pool, &adoption)?;
        }
        pools.find_labelled(cluster);
        for manifest in &scenario.release {
            api::apply(cluster, manifest)?;
        }
        Ok(pools)
    }

    fn declare(&mut self, written: &NodePool) -> PoolId {
        self.all.push(Pool {
            name: written.name.clone(),
            autoscale: written.autoscale,
            hourly_cost: written.hourly_cost,
            groups: Vec::new(),
            next_number: 0,
            upgrades: 0,
        })
    }

    /// A node of this shape, in the group of its zone. The zone's first shape starts that group.
    fn member_of(&mut self, pool: PoolId, shape: Shape) -> Member {
        let shape = Arc::new(shape);
        let groups = &mut self.all[pool].groups;
        let zone = shape.zone().cloned();
        let known = groups.iter().position(|group| group.zone == zone);
        let index = known.unwrap_or_else(|| {
            let shape = Arc::clone(&shape);
            groups.push(Group { zone, shape });
            groups.len() - 1
        }) as u32;
        let group = NodeGroup { pool, index };
        Member { group, shape }
    }

    /// Adds `count` nodes that take the given shapes in turn.
    fn add_in_turn(
        &mut self,
        cluster: &mut Cluster,
        members: &[Member],
        count: usize,
    ) -> Result<(), String> {
        if (cluster.node_ids().len() + count) as u64 > NODES_MAX {
            return Err(format!("the pools have more than {NODES_MAX} nodes"));
        }
        for member in members.iter().cycle().take(count) {
            let name = self.next_name(cluster, member.group.pool);
            self.add_node(cluster, member.clone(), name);
        }
        Ok(())
    }

    fn add_described(
        &mut self,
        cluster: &mut Cluster,
        pool: PoolId,
        written: &NodePool,
    ) -> Result<(), String> {
        let members: Vec<Member> = (0..written.zones.len().max(1))
            .map(|turn| Shape::described(written, written.zones.get(turn), &NodeRow::default()))
            .map(|shape| self.member_of(pool, shape))
            .collect();
        self.add_in_turn(cluster, &members, described_count(written) as usize)
    }

    fn add_listed(
        &mut self,
        cluster: &mut Cluster,
        pool: PoolId,
        written: &NodePool,
    ) -> Result<(), String> {
        let listed = written.rows.len();
        let wanted = written
            .count
            .map(|count| count.of_rounded_up(listed as u32));
        let count = wanted.map_or(listed, |count| count as usize);
        let mut zones = written.zones.iter().cycle();
        let mut members = Vec::with_capacity(listed);
        for row in written.rows.iter() {
            members.push(self.member_of(pool, Shape::described(written, zones.next(), row)));
        }
        for (row, member) in written.rows.iter().zip(&members).take(count) {
            let name = match &row.name {
                Some(name) if cluster.find_node(name).is_some() => {
                    let pool = &written.name;
                    return Err(format!("pool {pool}: there are two nodes called {name}"));
                }
                Some(name) => name.clone(),
                None => self.next_name(cluster, pool),
            };
            self.add_node(cluster, member.clone(), name);
        }
        self.add_in_turn(cluster, &members, count.saturating_sub(listed))
    }

    fn add_adopted(
        &mut self,
        cluster: &mut Cluster,
        pool: PoolId,
        adoption: &Adoption,
    ) -> Result<(), String> {
        if adoption.nodes.is_empty() {
            return Err(format!(
                "pool {} has none of the input's nodes: check its `selector`, or give `allocatable` and no `selector` to make new ones",
                self.all[pool].name
            ));
        }
        let mut members = Vec::new();
        for object in &adoption.nodes {
            let member = self.member_of(pool, copy_of(cluster, object));
            if let Some(node) = cluster.find_node(&object.metadata.name) {
                *self.members.entry(node) = Some(member.clone());
            }
            members.push(member);
        }
        let missing = adoption.count.saturating_sub(members.len());
        self.add_in_turn(cluster, &members, missing)
    }

    /// Puts each node that no pool has claimed in the pool that its cloud's label names.
    fn find_labelled(&mut self, cluster: &Cluster) {
        let unclaimed = cluster.nodes().filter(|(id, _)| self.member(*id).is_none());
        let labelled: Vec<(NodeId, Text)> = unclaimed
            .filter_map(|(id, node)| Some((id, node.pool.clone()?)))
            .collect();
        for (node, name) in labelled {
            let pool = self.find(&name).unwrap_or_else(|| {
                self.declare(&NodePool {
                    name,
                    ..NodePool::default()
                })
            });
            let member = self.member_of(pool, copy_of(cluster, &cluster.node(node).object));
            *self.members.entry(node) = Some(member);
        }
    }
}

fn described_count(written: &NodePool) -> u64 {
    written
        .count
        .map_or(0, |count| count.of_rounded_up(0).into())
}

fn copy_of(cluster: &Cluster, node: &Node) -> Shape {
    let limits = cluster.store().get(Kind::CsiNode, "", &node.metadata.name);
    Shape::copied(node, limits.cloned())
}
