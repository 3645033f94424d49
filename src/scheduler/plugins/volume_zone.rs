//! VolumeZone: a volume's zone and region labels tie its pods to that zone.

use crate::model::storage::{Claim, PersistentVolume};
use crate::model::{Kind, Labels, keys};
use crate::scheduler::plan::Planner;
use crate::scheduler::snapshot::NodeRule;

/// Each label, with the one that stands in for it on a node that lacks it.
const LABELS: [(&str, &str); 4] = [
    (keys::BETA_ZONE, keys::ZONE),
    (keys::BETA_REGION, keys::REGION),
    (keys::ZONE, keys::ZONE),
    (keys::REGION, keys::REGION),
];

pub fn allows(volume: &Labels, node: &Labels) -> bool {
    let is_within = |&(key, twin): &(&str, &str)| {
        let own = node.value(key).or_else(|| node.value(twin));
        volume
            .value(key)
            .is_none_or(|allowed| allowed.split("__").any(|one| Some(one.trim()) == own))
    };
    LABELS.iter().all(|(key, _)| !node.contains(key)) || LABELS.iter().all(is_within)
}

pub fn filter(planner: &mut Planner) -> Result<(), String> {
    let namespace = planner.namespace();
    for name in planner.cluster.class(planner.class).claims.clone() {
        planner.plan.is_fleeting = true;
        let store = planner.cluster.store();
        let claim = store.get::<Claim>(Kind::Claim, &namespace, &name);
        let Some(name) = claim.and_then(|claim| claim.spec.volume_name.as_ref()) else {
            continue;
        };
        let volume = store.get::<PersistentVolume>(Kind::PersistentVolume, "", name);
        let labels = &volume
            .ok_or_else(|| format!("persistentvolume \"{name}\" not found"))?
            .metadata
            .labels;
        let zonal: Labels = LABELS
            .iter()
            .filter_map(|&(key, _)| Some((key, labels.get(key)?.clone())))
            .collect();
        if !zonal.is_empty() {
            planner.require(
                NodeRule::InVolumeZone(zonal),
                "node(s) had no available volume zone",
            );
        }
    }
    Ok(())
}
