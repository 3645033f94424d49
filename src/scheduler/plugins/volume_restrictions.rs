//! VolumeRestrictions: disks that only one pod of a node, or of the cluster, may use.

use super::Parked;
use crate::cluster::{Class, PodId};
use crate::model::storage::{AccessMode, Claim, InlineDisk, Volume};
use crate::model::{Kind, Text};
use crate::scheduler::cycle::{Attempt, Trial};
use crate::scheduler::plan::{NodeTest, Planner};
use crate::scheduler::snapshot::Happening;

const CLAIM_IN_USE: &str = "node(s) unavailable due to PersistentVolumeClaim with ReadWriteOncePod access mode already in-use by another pod";

fn inline_disks(volume: &Volume) -> [Option<&InlineDisk>; 4] {
    [
        &volume.aws_elastic_block_store,
        &volume.gce_persistent_disk,
        &volume.iscsi,
        &volume.rbd,
    ]
    .map(Option::as_deref)
}

fn is_same_disk(one: &InlineDisk, other: &InlineDisk) -> bool {
    let shares_monitor = one.monitors.is_empty()
        || one
            .monitors
            .iter()
            .any(|monitor| other.monitors.contains(monitor));
    (&one.volume_id, &one.pd_name, &one.iqn) == (&other.volume_id, &other.pd_name, &other.iqn)
        && (&one.pool, &one.image) == (&other.pool, &other.image)
        && shares_monitor
}

fn volumes_clash(one: &Volume, other: &Volume) -> bool {
    let mut pairs = inline_disks(one)
        .into_iter()
        .zip(inline_disks(other))
        .filter_map(|(one, other)| one.zip(other));
    pairs.any(|(one, other)| {
        // An EBS volume cannot be shared even for reading.
        let may_share = one.read_only && other.read_only && one.volume_id.is_none();
        is_same_disk(one, other) && !may_share
    })
}

fn share_a_disk(one: &Class, other: &Class) -> bool {
    one.key.spec.volumes.iter().any(|own| {
        other
            .key
            .spec
            .volumes
            .iter()
            .any(|theirs| volumes_clash(own, theirs))
    })
}

#[derive(Debug)]
struct DisksAreFree;

impl NodeTest for DisksAreFree {
    fn passes(&self, attempt: &Attempt, trial: &Trial) -> bool {
        !trial
            .pods(attempt.cluster)
            .any(|pod| share_a_disk(attempt.class, attempt.class_of(pod)))
    }
}

/// The pod's ReadWriteOncePod claims that placed pods use.
#[derive(Debug)]
struct ClaimsAreFree(Vec<Text>);

impl NodeTest for ClaimsAreFree {
    /// As upstream, each use of a claim of that name moves the count, whatever its namespace.
    fn passes(&self, attempt: &Attempt, trial: &Trial) -> bool {
        let uses = |pods: &[PodId]| {
            let claims = pods.iter().flat_map(|&pod| &attempt.class_of(pod).claims);
            claims.filter(|claim| self.0.contains(claim)).count()
        };
        self.0.len() + uses(&trial.added) <= uses(&trial.removed)
    }
}

pub fn filter(planner: &mut Planner) -> Result<(), String> {
    let (namespace, mut in_use) = (planner.namespace(), Vec::new());
    let volumes = planner
        .spec
        .volumes
        .iter()
        .filter(|volume| volume.ephemeral.is_none());
    for name in
        volumes.filter_map(|volume| Some(&volume.persistent_volume_claim.as_ref()?.claim_name))
    {
        planner.plan.is_fleeting = true;
        let claim = planner
            .cluster
            .store()
            .get::<Claim>(Kind::Claim, &namespace, name);
        let claim = claim.ok_or_else(|| format!("persistentvolumeclaim \"{name}\" not found"))?;
        let users = planner
            .snapshot
            .claim_users
            .get(&(namespace.clone(), name.clone()));
        if claim
            .spec
            .access_modes
            .contains(&AccessMode::ReadWriteOncePod)
            && users > Some(&0)
            && !in_use.contains(name)
        {
            in_use.push(name.clone());
        }
    }
    if planner
        .spec
        .volumes
        .iter()
        .flat_map(inline_disks)
        .any(|disk| disk.is_some())
    {
        planner.check_each_node(DisksAreFree, "node(s) had no available disk");
    }
    if !in_use.is_empty() {
        planner.check_each_node(ClaimsAreFree(in_use), CLAIM_IN_USE);
    }
    Ok(())
}

pub fn wakes(parked: &Parked, happening: &Happening) -> bool {
    let Happening::PodLeft(left) = happening else {
        return *happening == Happening::Object(Kind::Claim)
            || parked.sees_nomination_end(happening);
    };
    let (own, left) = (
        parked.cluster.class(parked.class),
        parked.cluster.class(*left),
    );
    let shares_a_claim = own.claims.iter().any(|claim| left.claims.contains(claim));
    own.key.namespace == left.key.namespace && (shares_a_claim || share_a_disk(own, left))
}
