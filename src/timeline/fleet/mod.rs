//! What happens to machines: they fail, are reclaimed, and are added, removed and replaced.

mod outages;
mod resize;
mod retirement;
mod style;
mod upgrade;
mod upgrade_log;

pub use outages::Outages;
pub use resize::Resizing;
pub use retirement::Retirement;
pub use upgrade::Upgrading;
pub use upgrade_log::UpgradeLog;

use crate::pools::{PoolId, Pools};

fn find_pool(pools: &Pools, name: &str) -> Result<PoolId, String> {
    pools.find(name).ok_or_else(|| {
        let names: Vec<&str> = pools.iter().map(|(_, pool)| &*pool.name).collect();
        let advice = if names.is_empty() {
            "add one under `nodePools`, with a `selector` for nodes of the input".to_owned()
        } else {
            format!("the pools are {}", names.join(", "))
        };
        format!("error: there is no pool \"{name}\": {advice}")
    })
}
