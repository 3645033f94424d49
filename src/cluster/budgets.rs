//! PodDisruptionBudgets and the Eviction API. A status is summed from its classes' counts.

use std::sync::Arc;

use smallvec::SmallVec;

use super::{
    BudgetId, Change, ClassId, Cluster, GroupId, Id, IdVec, OrderedMap, OwnerId, OwnerKind, PodId,
    PodMatcher, PodState, Removal,
};
use crate::model::policy::{self, BudgetStatus, CountOrPercent, UnhealthyPodPolicy};
use crate::model::{Kind, Text};
use crate::time::Span;

#[derive(Clone, Debug)]
pub struct Budget {
    pub object: Arc<policy::Budget>,
    pub group: GroupId,
}

/// Why the Eviction API said no.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum EvictionRefusal {
    /// Status 429: worth trying again.
    BudgetSpent(BudgetId),
    /// Status 500: it will never work.
    SeveralBudgets,
}

#[derive(Clone, Debug, Default)]
pub(super) struct Budgets {
    /// By namespace and name. A deleted budget leaves `None`, so that ids stay.
    all: OrderedMap<(Text, Text), Option<Budget>>,
    by_group: IdVec<GroupId, SmallVec<[BudgetId; 2]>>,
}

impl Cluster {
    /// `None` once it is deleted.
    pub fn budget(&self, id: BudgetId) -> Option<&Budget> {
        self.budgets.all[id.index()].as_ref()
    }

    pub fn budgets(&self) -> impl Iterator<Item = (BudgetId, &Budget)> {
        let all = self.budgets.all.values().enumerate();
        all.filter_map(|(index, budget)| Some((BudgetId::from_index(index), budget.as_ref()?)))
    }

    pub fn has_budgets(&self) -> bool {
        !self.budgets.all.is_empty()
    }

    pub fn find_budget(&self, namespace: &str, name: &str) -> Option<BudgetId> {
        let (index, _, budget) = self
            .budgets
            .all
            .get_full(&(namespace.into(), name.into()))?;
        budget.as_ref().map(|_| BudgetId::from_index(index))
    }

    /// Adds or replaces a budget.
    pub fn put_budget(&mut self, object: Arc<policy::Budget>) {
        let (namespace, name) = (
            Text::from(object.metadata.namespace()),
            object.metadata.name.clone(),
        );
        if let Some(earlier) = self.find_budget(&namespace, &name) {
            self.delete_budget(earlier);
        }
        let matcher = PodMatcher::in_namespace(namespace.clone(), object.spec.selector.clone());
        let group = self.intern_group(&[matcher]);
        let budgets = Arc::make_mut(&mut self.budgets);
        let budget = Some(Budget { object, group });
        let (index, _) = budgets.all.insert_full((namespace, name), budget);
        budgets
            .by_group
            .entry(group)
            .push(BudgetId::from_index(index));
        self.changes.push(Change::Object(Kind::Budget));
    }

    pub fn delete_budget(&mut self, id: BudgetId) {
        let budgets = Arc::make_mut(&mut self.budgets);
        if let Some(budget) = budgets.all[id.index()].take() {
            budgets.by_group[budget.group].retain(|other| *other != id);
            self.changes.push(Change::Object(Kind::Budget));
        }
    }

    /// The budgets that select the pods of a class.
    pub fn budgets_of(&self, class: ClassId) -> impl Iterator<Item = BudgetId> {
        let groups = self.class(class).groups.iter();
        groups
            .filter_map(|&group| self.budgets.by_group.get(group))
            .flatten()
            .copied()
    }

    pub fn budget_status(&self, id: BudgetId) -> BudgetStatus {
        let Some(Budget { object, group }) = self.budget(id) else {
            return BudgetStatus::default();
        };
        let classes = self
            .group_classes(*group)
            .iter()
            .map(|&class| self.class(class).counts);
        let (matching, current_healthy) = classes.fold((0, 0), |(total, ready), counts| {
            (total + counts.total, ready + counts.ready)
        });
        let wanted = match (object.spec.max_unavailable, object.spec.min_available) {
            (Some(most), _) => self
                .scale_of(*group)
                .map(|scale| (scale, scale.saturating_sub(most.of_rounded_up(scale)))),
            (None, Some(CountOrPercent::Count(least))) => Some((matching, least)),
            (None, Some(share)) => self
                .scale_of(*group)
                .map(|scale| (scale, share.of_rounded_up(scale))),
            (None, None) => Some((0, 0)),
        };
        let (expected_pods, desired_healthy) = wanted.unwrap_or_default();
        let spare = current_healthy.saturating_sub(desired_healthy);
        BudgetStatus {
            expected_pods,
            desired_healthy,
            current_healthy,
            disruptions_allowed: if expected_pods == 0 { 0 } else { spare },
            sync_failed: wanted.is_none(),
        }
    }

    /// The replicas that the group's controllers want; `None` if one of them has no scale.
    fn scale_of(&self, group: GroupId) -> Option<u32> {
        let classes = self
            .group_classes(group)
            .iter()
            .map(|&class| self.class(class));
        let owners = classes
            .filter(|class| class.counts.total > 0)
            .filter_map(|class| class.key.owner);
        let mut workloads: SmallVec<[OwnerId; 8]> =
            owners.map(|owner| self.workload_of(owner)).collect();
        workloads.sort_unstable();
        workloads.dedup();
        workloads.into_iter().try_fold(0_u32, |scale, workload| {
            let owner = self.owner(workload);
            let replicas = match &owner.kind {
                OwnerKind::Workload(Kind::DaemonSet | Kind::Job | Kind::CronJob) => return None,
                OwnerKind::Foreign(kind) if matches!(&**kind, "DaemonSet" | "Job") => return None,
                OwnerKind::Stream => owner.counts.active,
                _ => owner.replicas,
            };
            Some(scale.saturating_add(replicas))
        })
    }

    /// What the Eviction API would answer now.
    pub fn may_evict(&self, id: PodId) -> Result<(), EvictionRefusal> {
        let pod = self.pod(id);
        if !pod.state.is_active() || !pod.state.has(PodState::RUNNING) {
            return Ok(());
        }
        let mut budgets = self.budgets_of(pod.class);
        let Some(budget) = budgets.next() else {
            return Ok(());
        };
        if budgets.next().is_some() {
            return Err(EvictionRefusal::SeveralBudgets);
        }
        let status = self.budget_status(budget);
        let policy = self
            .budget(budget)
            .and_then(|budget| budget.object.spec.unhealthy_pod_eviction_policy);
        let spares_unhealthy = policy == Some(UnhealthyPodPolicy::AlwaysAllow)
            || (status.desired_healthy > 0 && status.current_healthy >= status.desired_healthy);
        if status.disruptions_allowed > 0 || (spares_unhealthy && !pod.state.has(PodState::READY)) {
            return Ok(());
        }
        Err(EvictionRefusal::BudgetSpent(budget))
    }

    /// Deletes a pod gracefully if its budget allows.
    pub fn evict_pod(
        &mut self,
        id: PodId,
        why: Removal,
        grace: Option<Span>,
    ) -> Result<(), EvictionRefusal> {
        self.may_evict(id)?;
        self.delete_pod(id, why, grace);
        Ok(())
    }
}
