//! How podsim and each cloud go about replacing a pool's nodes.

use crate::model::command::{Upgrade, UpgradeStyle};
use crate::model::policy::CountOrPercent;
use crate::time::Span;

const EKS_UNAVAILABLE_MAX: u32 = 100;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Order {
    OldestFirst,
    /// The next zone waits until the one before is done.
    ZoneByZone,
    Random,
}

#[derive(Clone, Copy, Debug)]
pub struct Style {
    /// How many nodes at a time get their replacement before they are drained.
    pub surging: u32,
    /// How many nodes at a time get it afterwards.
    pub unavailable: u32,
    /// If given, these many nodes come before anything else and as many go at the end. Meanwhile
    /// every old node is cordoned, and no drain waits for a replacement.
    pub spares: Option<u32>,
    pub order: Order,
    pub drain_timeout: Span,
    /// Whether pods left at the timeout are deleted. If not, the upgrade stops.
    pub forces: bool,
    /// From drained to removed.
    pub linger: Span,
}

impl Style {
    pub fn of(upgrade: &Upgrade, nodes: u32, zones: u32) -> Result<Style, String> {
        let surge = upgrade.max_surge.map(|most| most.of_rounded_up(nodes));
        let unavailable = upgrade.max_unavailable.map(|most| match most {
            CountOrPercent::Percent(1..) => most.of_rounded_down(nodes).max(1),
            _ => most.of_rounded_down(nodes),
        });
        let timeout = |minutes| upgrade.drain_timeout.unwrap_or(Span::minutes(minutes));
        let own = Style {
            surging: surge.unwrap_or(1),
            unavailable: unavailable.unwrap_or(0),
            spares: None,
            order: Order::OldestFirst,
            drain_timeout: timeout(60),
            forces: true,
            linger: Span::ZERO,
        };
        let style = match upgrade.style {
            None => own,
            Some(UpgradeStyle::Gke) => Style {
                order: Order::ZoneByZone,
                ..own
            },
            Some(UpgradeStyle::Aks) => Style {
                drain_timeout: timeout(30),
                forces: false,
                ..own
            },
            Some(UpgradeStyle::Eks) => {
                let unavailable = unavailable.unwrap_or(1).clamp(1, EKS_UNAVAILABLE_MAX);
                let spares = surge.map(|surge| surge.min(nodes));
                Style {
                    surging: 0,
                    unavailable,
                    spares: Some(spares.unwrap_or(unavailable.max(2 * zones))),
                    order: Order::Random,
                    drain_timeout: timeout(15),
                    forces: false,
                    linger: Span::seconds(60),
                }
            }
        };
        if nodes > 0 && style.surging == 0 && style.unavailable == 0 {
            return Err("error: maxSurge and maxUnavailable cannot both be 0".into());
        }
        Ok(style)
    }
}
