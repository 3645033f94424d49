//! The node pool that the command line can add to any input.

use super::Options;
use super::rows::MEBIBYTE;
use crate::model::command::pairs;
use crate::model::policy::CountOrPercent;
use crate::model::scalar::text_of;
use crate::model::scenario::NodePool;
use crate::model::tree::read_value;
use crate::model::{ResourceList, Text, keys};

const SHAPE_DEFAULT: &str = "cpu=4,memory=16Gi";
const ZONES_DEFAULT: u32 = 3;
const ZONES_MAX: u32 = 26;

/// The pool that `--nodes`, `--shape` and `--zones` describe.
pub(super) fn pool_of_flags(
    options: &Options,
    count: &serde_json::Value,
) -> Result<NodePool, String> {
    let count = text_of(count)
        .parse()
        .map_err(|_| format!("the param `nodes` must be a number of nodes, not {count}"))?;
    let amounts = |text| {
        read_value::<ResourceList, serde_json::Error>(&pairs(text)?.into())
            .map_err(|why| why.to_string())
    };
    let mut allocatable = amounts(options.shape.as_deref().unwrap_or_default())
        .map_err(|why| format!("--shape: {why}"))?;
    let memory = allocatable
        .get(keys::MEMORY)
        .map_or(0, |memory| memory.units());
    if (1..MEBIBYTE).contains(&memory) {
        return Err(format!(
            "--shape: memory is {memory} bytes: give it a unit, as in memory=16Gi"
        ));
    }
    allocatable.fill_from(&amounts(SHAPE_DEFAULT)?);
    let zones = options.zones.unwrap_or(ZONES_DEFAULT);
    if zones > ZONES_MAX {
        return Err(format!("--zones: the most is {ZONES_MAX}, from a to z"));
    }
    Ok(NodePool {
        name: "node".into(),
        count: Some(CountOrPercent::Count(count)),
        zones: ('a'..='z')
            .take(zones as usize)
            .map(|zone| Text::from(zone.to_string()))
            .collect(),
        allocatable,
        ..NodePool::default()
    })
}
