//! NodeVolumeLimits: a node can attach only so many volumes of each CSI driver.

use super::Parked;
use crate::cluster::{Class, Store};
use crate::model::storage::{Claim, CsiNode, PersistentVolume, StorageClass, VolumeAttachment};
use crate::model::{Kind, Text};
use crate::scheduler::cycle::{Attempt, Trial};
use crate::scheduler::plan::{NodeTest, Planner};
use crate::scheduler::snapshot::Happening;

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
struct Disk {
    driver: Text,
    /// The volume's handle, or for an unbound claim its namespace and name.
    identity: (Text, Text),
}

fn disk_of_volume(store: &Store, name: &str) -> Option<Disk> {
    let source = store
        .get::<PersistentVolume>(Kind::PersistentVolume, "", name)?
        .spec
        .csi
        .as_ref()?;
    Some(Disk {
        driver: source.driver.clone(),
        identity: (Text::default(), source.volume_handle.clone()),
    })
}

fn disks_of<'a>(store: &'a Store, class: &'a Class) -> impl Iterator<Item = Disk> {
    class.claims.iter().filter_map(|name| {
        let claim = store.get::<Claim>(Kind::Claim, &class.key.namespace, name)?;
        if let Some(volume) = &claim.spec.volume_name {
            return disk_of_volume(store, volume);
        }
        let storage = store.get::<StorageClass>(Kind::StorageClass, "", claim.class_name()?)?;
        Some(Disk {
            driver: storage.provisioner.clone(),
            identity: (class.key.namespace.clone(), name.clone()),
        })
    })
}

#[derive(Debug)]
struct DisksFit {
    wanted: Vec<Disk>,
    /// What VolumeAttachments hold, in the order of their nodes' names.
    attached: Vec<(Text, Disk)>,
}

impl NodeTest for DisksFit {
    fn passes(&self, attempt: &Attempt, trial: &Trial) -> bool {
        let (store, node) = (
            attempt.cluster.store(),
            attempt.cluster.node(trial.node).name(),
        );
        let Some(limits) = store.get::<CsiNode>(Kind::CsiNode, "", node) else {
            return true;
        };
        let first = self.attached.partition_point(|(other, _)| other < node);
        let attached = self.attached[first..]
            .iter()
            .take_while(|(other, _)| other == node);
        let of_pods = trial
            .pods(attempt.cluster)
            .flat_map(|pod| disks_of(store, attempt.class_of(pod)));
        let mut present: Vec<Disk> = of_pods
            .chain(attached.map(|(_, disk)| disk.clone()))
            .collect();
        present.sort_unstable();
        present.dedup();
        limits.spec.drivers.iter().flatten().all(|driver| {
            let new = self
                .wanted
                .iter()
                .filter(|disk| disk.driver == driver.name && !present.contains(disk))
                .count();
            let old = present
                .iter()
                .filter(|disk| disk.driver == driver.name)
                .count();
            let limit = driver
                .allocatable
                .as_ref()
                .and_then(|allocatable| allocatable.count);
            new == 0 || limit.is_none_or(|limit| old + new <= limit as usize)
        })
    }
}

pub fn filter(planner: &mut Planner) {
    let (store, class) = (
        planner.cluster.store(),
        planner.cluster.class(planner.class),
    );
    planner.plan.is_fleeting |= !class.claims.is_empty();
    let mut wanted: Vec<_> = disks_of(store, class).collect();
    if wanted.is_empty() || store.objects(Kind::CsiNode).next().is_none() {
        return;
    }
    wanted.sort_unstable();
    wanted.dedup();
    let attached = store
        .all::<VolumeAttachment>(Kind::VolumeAttachment)
        .filter_map(|attachment| {
            let disk = disk_of_volume(
                store,
                attachment.spec.source.persistent_volume_name.as_ref()?,
            )?;
            Some((attachment.spec.node_name.clone(), disk))
        });
    let mut attached: Vec<_> = attached.collect();
    attached.sort_unstable();
    planner.check_each_node(
        DisksFit { wanted, attached },
        "node(s) exceed max volume count",
    );
}

pub fn wakes(parked: &Parked, happening: &Happening) -> bool {
    match happening {
        Happening::PodLeft(left) => !parked.cluster.class(*left).claims.is_empty(),
        Happening::Object(kind) => {
            matches!(kind, Kind::CsiNode | Kind::Claim | Kind::VolumeAttachment)
        }
        _ => parked.sees_nomination_end(happening),
    }
}
