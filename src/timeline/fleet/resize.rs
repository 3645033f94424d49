//! `resize`: sets a pool's size, and keeps its zones level.

use std::cmp::Reverse;

use super::{Retirement, find_pool};
use crate::cluster::NodeId;
use crate::model::command::Resize;
use crate::model::scenario::NODES_MAX;
use crate::pools::{NodeGroup, PoolId};
use crate::time::Span;
use crate::timeline::task::{Context, Progress};

const DRAIN_TIMEOUT: Span = Span::minutes(60);

#[derive(Clone, Debug)]
pub enum Resizing {
    /// The nodes ordered.
    Growing(Vec<NodeId>),
    Shrinking(Retirement),
}

impl Resizing {
    pub fn start(context: &mut Context, resize: &Resize) -> Result<Resizing, String> {
        let pool = find_pool(context.pools, &resize.pool)?;
        let mut groups = members_by_group(context, pool);
        let size: usize = groups.iter().map(|(_, nodes)| nodes.len()).sum();
        let wanted = resize.count.of_rounded_up(size as u32) as usize;
        let added = wanted.saturating_sub(size);
        if (context.cluster.node_ids().len() + added) as u64 > NODES_MAX {
            return Err(format!("error: a cluster has at most {NODES_MAX} nodes"));
        }
        let name = &resize.pool;
        let output = &mut context.output;
        output.line(format_args!("pool/{name} resized from {size} to {wanted}"));
        if wanted < size {
            let mut leaving = Vec::new();
            for _ in wanted..size {
                let largest = groups.iter_mut().max_by_key(|(_, nodes)| nodes.len());
                leaving.extend(largest.and_then(|(_, nodes)| nodes.pop()));
            }
            return Ok(Resizing::Shrinking(retire(context, leaving, DRAIN_TIMEOUT)));
        }
        let mut ordered = Vec::new();
        for _ in 0..added {
            let smallest = groups.iter_mut().min_by_key(|(_, nodes)| nodes.len());
            let (group, nodes) = smallest.ok_or("error: the pool has no node to copy")?;
            let node = context.pools.order(context.cluster, *group);
            nodes.push(node);
            ordered.push(node);
        }
        ordered.sort_by_key(|&node| Reverse(context.pools.arrival_of(node)));
        Ok(Resizing::Growing(ordered))
    }

    pub fn resume(&mut self, context: &mut Context) -> Progress {
        match self {
            Resizing::Shrinking(retirement) => retirement.resume(context),
            Resizing::Growing(ordered) => {
                let mut latest_first = ordered.iter();
                match latest_first.find_map(|&node| context.pools.arrival_of(node)) {
                    Some(last) => Progress::until(Some(last)),
                    None => Progress::Over(Ok(())),
                }
            }
        }
    }
}

/// The nodes of each of a pool's groups, oldest first and those on order last.
pub fn members_by_group(context: &Context, pool: PoolId) -> Vec<(NodeGroup, Vec<NodeId>)> {
    let pools = &context.pools;
    let mut groups: Vec<_> = pools.groups(pool).map(|one| (one, Vec::new())).collect();
    for node in pools.nodes(context.cluster, pool).chain(pools.on_order()) {
        if let Some(group) = pools.group_of(node).filter(|group| group.pool == pool) {
            groups[group.index as usize].1.push(node);
        }
    }
    groups
}

/// Cancels those of `nodes` that are on order, and drains the rest.
pub fn retire(context: &mut Context, mut nodes: Vec<NodeId>, timeout: Span) -> Retirement {
    for &node in &nodes {
        context.pools.cancel(node);
    }
    nodes.retain(|&node| context.cluster.node(node).is_present);
    Retirement::orderly(context, &nodes, timeout)
}
