//! TaintToleration: hard taints keep pods off, and soft ones cost score.

use fearless_simd::Simd;

use super::{Parked, Scorer};
use crate::scheduler::cycle::{Count, Sheet, Term, View};
use crate::scheduler::lanes::splat;
use crate::scheduler::plan::Planner;
use crate::scheduler::snapshot::{Happening, NodeRule};

pub fn filter(planner: &mut Planner) {
    let rule = NodeRule::Tolerated(planner.spec.tolerations.clone());
    planner.require(rule, "node(s) had untolerated taint(s)");
}

/// A node passes as many of these rules as it has untolerated PreferNoSchedule taints.
#[derive(Debug)]
pub struct SoftTaints(Vec<Term>);

pub fn score(planner: &mut Planner, weight: f64) {
    let tolerations = &planner.spec.tolerations;
    let counts = 0..planner.snapshot.shape.masks.soft_taints_max;
    if counts.is_empty() {
        return planner.score_all_alike(100.0 * weight);
    }
    let rules = counts
        .map(|count| {
            let rule = planner.rule(NodeRule::SoftTaintsOver(tolerations.clone(), count));
            Term::times(Count::Rule(rule), 1.0)
        })
        .collect();
    planner.score(weight, Scorer::Taints(SoftTaints(rules)));
}

impl SoftTaints {
    #[inline(always)]
    pub fn add_scores<S: Simd>(
        &self,
        simd: S,
        view: &mut View,
        weight: f64,
        sheet: &mut impl Sheet,
    ) {
        sheet.add_percentages(
            simd,
            view,
            (&self.0, weight),
            #[inline(always)]
            |percentage| splat(simd, 100.0) - percentage,
        );
    }
}

pub fn wakes(parked: &Parked, happening: &Happening) -> bool {
    let tolerations = &parked.key().spec.tolerations;
    happening.node_begins_to(|node| {
        !node
            .untolerated_taints(tolerations)
            .any(|taint| taint.is_hard())
    })
}
