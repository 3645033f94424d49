//! ResourceQuotas. Usage is counted when first asked for, and kept up pod by pod from then on.

use std::sync::Arc;

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::quota_rules::{QuotaKey, covers, total_limit, unstated};
use super::{ClassId, Cluster, OrderedSet, PodChange, PodId, PodState, Requests, ResourceId};
use crate::model::policy::ResourceQuota;
use crate::model::{Kind, Quantity, ResourceList, Text};
use crate::time::Span;

#[derive(Clone, Copy, Debug)]
enum Charge {
    Fixed(Quantity),
    Requested(ResourceId),
    /// One, even when the pod has finished.
    Object,
}

/// One key of one quota.
#[derive(Clone, Debug)]
struct Account {
    quota: Text,
    key: Text,
    hard: Quantity,
    used: Quantity,
}

/// What each pod of a class costs.
#[derive(Clone, Debug, Default)]
struct Bill {
    /// By account, with those of one quota side by side.
    charges: SmallVec<[(usize, Charge); 4]>,
    /// Why no such pod may be created, whatever the usage.
    refusal: Option<String>,
}

#[derive(Clone, Debug, Default)]
pub(super) struct Quotas {
    /// `None` until usage is needed, and again after a quota changes.
    ledger: Option<Box<Ledger>>,
    any_exists: bool,
}

#[derive(Clone, Debug, Default)]
struct Ledger {
    /// How many resources had names when it was begun. Its bills know of no later one.
    resources_known: usize,
    accounts: Vec<Account>,
    /// By namespace, quota and key.
    numbers: FxHashMap<(Text, Text, Text), usize>,
    bills: FxHashMap<ClassId, Bill>,
    /// Charged until a grace period past their deadline, even if they are stuck for longer.
    terminating: OrderedSet<PodId>,
}

impl Ledger {
    fn account(&mut self, quota: &ResourceQuota, key: &Text, hard: Quantity) -> usize {
        let name = &quota.metadata.name;
        let path = (quota.metadata.namespace().into(), name.clone(), key.clone());
        *self.numbers.entry(path).or_insert_with(|| {
            self.accounts.push(Account {
                quota: name.clone(),
                key: key.clone(),
                hard,
                used: Quantity::default(),
            });
            self.accounts.len() - 1
        })
    }

    fn prepare_bill(&mut self, cluster: &Cluster, class: ClassId) {
        if self.bills.contains_key(&class) {
            return;
        }
        let key = &cluster.classes[class].key;
        let quotas = cluster
            .store
            .in_namespace(Kind::ResourceQuota, &key.namespace);
        let mut bill = Bill::default();
        for quota in quotas.filter(|quota: &&Arc<ResourceQuota>| covers(quota, &key.spec)) {
            bill.refusal = bill.refusal.or_else(|| unstated(quota, &key.spec));
            for (name, &hard) in quota.spec.hard.iter() {
                let charge = match QuotaKey::parse(name) {
                    None => continue,
                    Some(QuotaKey::Pods) => Charge::Requested(ResourceId::PODS),
                    Some(QuotaKey::PodObjects) => Charge::Object,
                    Some(QuotaKey::Requests(of)) => match cluster.resources.find(of) {
                        Some(resource) => Charge::Requested(resource),
                        None => continue,
                    },
                    Some(QuotaKey::Limits(of)) => Charge::Fixed(total_limit(&key.spec, of)),
                };
                bill.charges.push((self.account(quota, name, hard), charge));
            }
        }
        self.bills.insert(class, bill);
    }

    /// Moves a pod's charges from what it owed in one state to what it owes in another.
    fn rebook(&mut self, cluster: &Cluster, id: PodId, before: PodState, after: PodState) {
        let (class, requests) = (cluster.pod(id).class, *cluster.requests_of(id));
        self.prepare_bill(cluster, class);
        let charges = &self.bills[&class].charges;
        for &(account, charge) in charges {
            let owed = |state| charge.amount(cluster, &requests, state);
            let used = &mut self.accounts[account].used;
            *used = *used + owed(after) - owed(before);
        }
        if after.has(PodState::TERMINATING) && !after.is_finished() && !charges.is_empty() {
            self.terminating.insert(id);
        } else if before.has(PodState::TERMINATING) {
            self.terminating.swap_remove(&id);
        }
    }

    /// What is still booked to an account for pods that should have gone long ago.
    fn overdue(&self, cluster: &Cluster, account: usize) -> Quantity {
        let mut total = Quantity::default();
        for pod in self.terminating.iter().map(|&id| cluster.pod(id)) {
            let grace = cluster.class(pod.class).key.spec.grace_seconds();
            if cluster.now <= pod.deadline + Span::seconds(grace) {
                continue;
            }
            for &(number, charge) in &self.bills[&pod.class].charges {
                if number == account && !matches!(charge, Charge::Object) {
                    total = total + charge.amount(cluster, cluster.requests(pod), pod.state);
                }
            }
        }
        total
    }

    fn check(&self, cluster: &Cluster, class: ClassId, requests: &Requests) -> Result<(), String> {
        let bill = &self.bills[&class];
        if let Some(refusal) = &bill.refusal {
            return Err(refusal.clone());
        }
        let mut exceeded = bill.charges.iter().filter_map(|&(number, charge)| {
            let account = &self.accounts[number];
            let wanted = charge.amount(cluster, requests, PodState::EXISTS);
            if wanted.is_zero() || account.used + wanted <= account.hard {
                return None;
            }
            let used = account.used - self.overdue(cluster, number);
            (used + wanted > account.hard).then_some((account, [wanted, used, account.hard]))
        });
        let Some(first) = exceeded.next() else {
            return Ok(());
        };
        let quota = &first.0.quota;
        let others = exceeded.take_while(|(account, _)| account.quota == *quota);
        let exceeded: Vec<_> = [first].into_iter().chain(others).collect();
        let [wanted, used, hard] = [0, 1, 2].map(|column| {
            let pairs = exceeded
                .iter()
                .map(|(account, amounts)| format!("{}={}", account.key, amounts[column]));
            pairs.collect::<Vec<_>>().join(",")
        });
        Err(format!(
            "exceeded quota: {quota}, requested: {wanted}, used: {used}, limited: {hard}"
        ))
    }
}

impl Charge {
    fn amount(self, cluster: &Cluster, requests: &Requests, state: PodState) -> Quantity {
        match self {
            Charge::Object => Quantity::from_units(state.exists().into()),
            _ if !state.exists() || state.is_finished() => Quantity::default(),
            Charge::Fixed(amount) => amount,
            Charge::Requested(resource) => {
                resource.quantity(cluster.resources.requested(requests, resource))
            }
        }
    }
}

impl Cluster {
    /// Whether every quota has room for one more such pod. The error is the API server's.
    #[inline(always)]
    pub fn check_quotas(&mut self, class: ClassId, own: Option<Requests>) -> Result<(), String> {
        if !self.quotas.any_exists {
            return Ok(());
        }
        self.check_ledger(class, own)
    }

    fn check_ledger(&mut self, class: ClassId, own: Option<Requests>) -> Result<(), String> {
        let resources_known = self.resources.ids().len();
        self.quotas
            .ledger
            .take_if(|ledger| ledger.resources_known != resources_known);
        let mut ledger = self.take_ledger();
        ledger.prepare_bill(self, class);
        let verdict = ledger.check(self, class, &own.unwrap_or(self.class(class).requests));
        self.quotas.ledger = Some(ledger);
        verdict
    }

    /// What pods use of each key of a quota that counts them. This scans, so it is for display.
    pub fn quota_usage(&self, quota: &ResourceQuota) -> ResourceList {
        let ledger = self.count_usage(Some(quota.metadata.namespace()));
        let counted = quota.spec.hard.iter();
        let counted = counted.filter(|(key, _)| QuotaKey::parse(key).is_some());
        let meta = &quota.metadata;
        let usage = counted.map(|(key, _)| {
            let path = (meta.namespace().into(), meta.name.clone(), key.clone());
            let account = ledger.numbers.get(&path).map(|&at| &ledger.accounts[at]);
            (key.clone(), account.map(|one| one.used).unwrap_or_default())
        });
        usage.collect()
    }

    fn take_ledger(&mut self) -> Box<Ledger> {
        let ledger = self.quotas.ledger.take();
        ledger.unwrap_or_else(|| Box::new(self.count_usage(None)))
    }

    fn count_usage(&self, only_namespace: Option<&str>) -> Ledger {
        let mut ledger = Ledger {
            resources_known: self.resources.ids().len(),
            ..Ledger::default()
        };
        for (id, pod) in self.pods() {
            if only_namespace.is_none_or(|namespace| &**self.pod_namespace(id) == namespace) {
                ledger.rebook(self, id, PodState::ABSENT, pod.state);
            }
        }
        ledger
    }

    #[inline]
    pub(super) fn charge_quotas(&mut self, change: &PodChange) {
        if self.quotas.ledger.is_some() {
            let mut ledger = self.take_ledger();
            ledger.rebook(self, change.pod, change.before, change.after);
            self.quotas.ledger = Some(ledger);
        }
    }

    pub(super) fn reset_quotas(&mut self) {
        self.quotas = Quotas {
            ledger: None,
            any_exists: self.store.objects(Kind::ResourceQuota).next().is_some(),
        };
    }
}
