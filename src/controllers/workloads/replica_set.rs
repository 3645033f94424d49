//! ReplicaSets and ReplicationControllers: as many active pods as there are replicas.

use super::Tools;
use super::factory::retire;
use crate::api;
use crate::cluster::{ClassId, Cluster, OwnerId};

const PODS_EXPECTED_MAX: u32 = 1 << 16;

fn admit(cluster: &mut Cluster, id: OwnerId) -> Result<ClassId, String> {
    let template = cluster.owner(id).template().cloned().unwrap_or_default();
    api::admit_template(cluster, id, &template)
}

#[inline]
pub fn sync(cluster: &mut Cluster, id: OwnerId, tools: &mut Tools) {
    let owner = cluster.owner(id);
    let (wanted, active) = (owner.replicas, owner.counts.active);
    for made in active..wanted {
        let Some(new) = tools.factory.draft(cluster, id, admit) else {
            return;
        };
        if made == 0 {
            cluster.expect_pods(new.class, wanted.min(PODS_EXPECTED_MAX) as usize);
        }
        if tools.factory.create(cluster, id, new).is_none() {
            return;
        }
    }
    if active > wanted {
        for pod in tools
            .retirement
            .choose(cluster, id, (active - wanted) as usize)
        {
            retire(cluster, id, pod);
        }
    }
    tools.factory.satisfy(cluster, id);
}
