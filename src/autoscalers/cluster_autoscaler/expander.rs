//! Expanders: which one group grows in a scan.

use super::Scan;
use super::estimator::Estimate;
use super::groups::capacity;
use crate::cluster::ResourceId;
use crate::model::keys;
use crate::model::scenario::Expander;
use crate::time::RandomStream;

/// The share of the new nodes' capacity that the pending pods leave unused.
fn waste(estimate: &Estimate, resource: ResourceId, name: &str) -> f64 {
    let each = capacity(&estimate.template)
        .get(name)
        .map_or(0, |&amount| resource.amount(amount));
    let total = each.max(1) as f64 * f64::from(estimate.nodes);
    (total - estimate.requested.get(resource) as f64) / total
}

/// The lowest wins.
fn rank(expander: Expander, scan: &Scan, estimate: &Estimate) -> f64 {
    let pool = scan.pools.pool(estimate.group.pool);
    let (nodes, pods) = (
        f64::from(estimate.nodes),
        estimate.requested.get(ResourceId::PODS) as f64,
    );
    match expander {
        Expander::LeastWaste => {
            waste(estimate, ResourceId::CPU, keys::CPU)
                + waste(estimate, ResourceId::MEMORY, keys::MEMORY)
        }
        Expander::MostPods => -pods,
        Expander::LeastNodes => nodes,
        Expander::Random => 0.0,
        Expander::Price => pool
            .hourly_cost
            .map_or(f64::INFINITY, |cost| cost * nodes / pods),
        Expander::Priority => {
            let priority = scan.flags.priorities.get(&pool.name);
            priority.map_or(f64::INFINITY, |&priority| -f64::from(priority))
        }
    }
}

/// Each expander keeps the best of what the one before left, and chance settles the last tie.
pub fn choose<'a>(
    scan: &Scan,
    estimates: &'a [Estimate],
    random: &mut RandomStream,
) -> Option<&'a Estimate> {
    let mut best: Vec<_> = estimates
        .iter()
        .filter(|estimate| estimate.nodes > 0)
        .collect();
    for &expander in &scan.flags.expander {
        let ranks = best.iter().map(|estimate| rank(expander, scan, estimate));
        let lowest = ranks.fold(f64::INFINITY, f64::min);
        best.retain(|estimate| rank(expander, scan, estimate) == lowest);
    }
    match best[..] {
        [] => None,
        [only] => Some(only),
        _ => Some(best[random.below(best.len())]),
    }
}
