//! ImageLocality: a node that already has a pod's large images scores more.

use fearless_simd::Simd;
use fearless_simd::prelude::*;

use super::Scorer;
use crate::scheduler::cycle::{Count, Sheet, Term, View};
use crate::scheduler::plan::Planner;
use crate::scheduler::snapshot::{NodeRule, RuleId};

const BYTES_LOW: f64 = (23 << 20) as f64;
const BYTES_HIGH_EACH: f64 = (1000 << 20) as f64;

#[derive(Debug)]
pub struct Images {
    /// For each container whose image some node has: those nodes, and its size in bytes.
    present: Vec<(RuleId, f64)>,
    bytes_high: f64,
}

fn with_tag(image: &str) -> String {
    let has_tag = image.rfind(':') > image.rfind('/');
    if has_tag {
        image.to_owned()
    } else {
        format!("{image}:latest")
    }
}

pub fn score(planner: &mut Planner, weight: f64) {
    if !planner.snapshot.shape.masks.knows_images() {
        return planner.score_all_alike(0.0);
    }
    let spec = planner.spec;
    let present = spec.all_containers().filter_map(|container| {
        let name = with_tag(&container.image);
        let size = planner.snapshot.shape.masks.image_size(&name)?;
        Some((planner.rule(NodeRule::HasImage(name.into())), size as f64))
    });
    let present: Vec<_> = present.collect();
    if present.is_empty() {
        return planner.score_all_alike(0.0);
    }
    let bytes_high = BYTES_HIGH_EACH * spec.all_containers().count() as f64;
    planner.score(
        weight,
        Scorer::Images(Images {
            present,
            bytes_high,
        }),
    );
}

impl Images {
    #[inline(always)]
    pub fn add_scores<S: Simd>(
        &self,
        simd: S,
        view: &mut View,
        weight: f64,
        sheet: &mut impl Sheet,
    ) {
        let snapshot = view.attempt.snapshot;
        let (masks, nodes) = (&snapshot.shape.masks, snapshot.node_count() as f64);
        // An image on few nodes counts for less, lest all its pods pile up there.
        let scaled = |&(rule, size): &(RuleId, f64)| {
            let share = masks.count(rule) as f64 / nodes;
            Term::times(Count::Rule(rule), (size * share).trunc())
        };
        let sizes: smallvec::SmallVec<[_; 4]> = self.present.iter().map(scaled).collect();
        sheet.sum(simd, view, None, &sizes);
        let high = self.bytes_high;
        sheet.add_normalised(
            simd,
            weight,
            #[inline(always)]
            |raw| ((raw.max(BYTES_LOW).min(high) - BYTES_LOW) * 100.0 / (high - BYTES_LOW)).floor(),
        );
    }
}
