//! ResourceQuotas. Usage is counted when first asked for, and kept up pod by pod from then on.

use std::sync::Arc;

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::{ClassId, Cluster, OrderedSet, PodChange, PodId, PodState, Requests, ResourceId};
use crate::model::pod::PodSpec;
use crate::model::policy::ResourceQuota;
use crate::model::selector::{Operator, Requirement};
use crate::model::{Kind, Quantity, ResourceList, Text, keys};

/// What a key of `spec.hard` counts.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum QuotaKey<'a> {
    /// Pods that have not finished.
    Pods,
    PodObjects,
    Requests(&'a str),
    Limits(&'a str),
}

impl QuotaKey<'_> {
    /// `None` for a key that counts something other than pods.
    pub fn parse(key: &str) -> Option<QuotaKey<'_>> {
        match (key, key.split_once('.')) {
            (keys::PODS, _) => Some(QuotaKey::Pods),
            ("count/pods", _) => Some(QuotaKey::PodObjects),
            (keys::CPU | keys::MEMORY | keys::EPHEMERAL_STORAGE, _) => {
                Some(QuotaKey::Requests(key))
            }
            (_, Some(("requests", name))) if name != keys::STORAGE => {
                Some(QuotaKey::Requests(name))
            }
            (_, Some(("limits", name))) => Some(QuotaKey::Limits(name)),
            _ => key
                .starts_with("hugepages-")
                .then_some(QuotaKey::Requests(key)),
        }
    }
}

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
    accounts: Vec<Account>,
    /// By namespace, quota and key.
    numbers: FxHashMap<(Text, Text, Text), usize>,
    bills: FxHashMap<ClassId, Bill>,
    /// Charged until a grace period past their deadline, even if they are stuck for longer.
    terminating: OrderedSet<PodId>,
}

fn is_best_effort(spec: &PodSpec) -> bool {
    let resources = spec.all_containers().map(|one| &one.resources);
    let mut lists = resources
        .chain([&spec.resources])
        .flat_map(|resources| [&resources.requests, &resources.limits]);
    lists.all(|list| {
        let is_unset = |name| list.get(name).is_none_or(|amount| amount.is_zero());
        is_unset(keys::CPU) && is_unset(keys::MEMORY)
    })
}

fn reaches_other_namespaces(spec: &PodSpec) -> bool {
    let rules = [
        &spec.affinity.pod_affinity,
        &spec.affinity.pod_anti_affinity,
    ];
    let mut terms = rules.into_iter().flat_map(|rule| {
        let preferred = rule.preferred.iter().map(|one| &one.pod_affinity_term);
        rule.required.iter().chain(preferred)
    });
    terms.any(|term| !term.namespaces.is_empty() || term.namespace_selector.is_some())
}

fn is_in_scope(spec: &PodSpec, scope: &str, operator: Operator, values: &[Text]) -> bool {
    match scope {
        "BestEffort" => is_best_effort(spec),
        "NotBestEffort" => !is_best_effort(spec),
        "Terminating" => spec.active_deadline_seconds.is_some(),
        "NotTerminating" => spec.active_deadline_seconds.is_none(),
        "CrossNamespacePodAffinity" => reaches_other_namespaces(spec),
        "PriorityClass" => {
            let test = Requirement {
                key: Text::default(),
                operator,
                values: values.to_vec(),
            };
            test.accepts(spec.priority_class_name.as_deref())
        }
        _ => false,
    }
}

fn covers(quota: &ResourceQuota, spec: &PodSpec) -> bool {
    let selectors = quota.spec.scope_selector.iter();
    let mut tests = selectors.flat_map(|selector| &selector.match_expressions);
    let mut scopes = quota.spec.scopes.iter();
    scopes.all(|scope| is_in_scope(spec, scope, Operator::Exists, &[]))
        && tests.all(|test| is_in_scope(spec, &test.scope_name, test.operator, &test.values))
}

fn total_limit(spec: &PodSpec, name: &str) -> Quantity {
    let of = |list: &ResourceList| list.get(name).copied().unwrap_or_default();
    let of_containers = || super::pod_total(spec, |container| of(&container.resources.limits));
    let limit = spec.resources.limits.get(name).copied();
    let limit = limit.unwrap_or_else(of_containers);
    if limit.is_zero() {
        limit
    } else {
        limit + of(&spec.overhead)
    }
}

/// A quota on cpu or memory needs every container to state it, unless the pod as a whole does.
fn unstated(quota: &ResourceQuota, spec: &PodSpec) -> Option<String> {
    if spec.resources != Default::default() {
        return None;
    }
    let gaps = quota.spec.hard.iter().filter_map(|(key, _)| {
        let (name, is_limit) = match QuotaKey::parse(key)? {
            QuotaKey::Requests(name @ (keys::CPU | keys::MEMORY)) => (name, false),
            QuotaKey::Limits(name @ (keys::CPU | keys::MEMORY)) => (name, true),
            _ => return None,
        };
        let silent = spec.all_containers().filter(|container| {
            let own = &container.resources;
            !(if is_limit { &own.limits } else { &own.requests }).contains(name)
        });
        let mut names: Vec<&str> = silent.map(|container| &*container.name).collect();
        names.sort_unstable();
        (!names.is_empty()).then(|| format!("{key} for: {}", names.join(",")))
    });
    let gaps = gaps.collect::<Vec<_>>().join("; ");
    let name = &quota.metadata.name;
    (!gaps.is_empty()).then(|| format!("failed quota: {name}: must specify {gaps}"))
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

    fn prepare_bill(&mut self, cluster: &mut Cluster, class: ClassId) {
        if self.bills.contains_key(&class) {
            return;
        }
        let key = &cluster.classes.get(class).key;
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
                    Some(QuotaKey::Requests(of)) => Charge::Requested(cluster.resources.intern(of)),
                    Some(QuotaKey::Limits(of)) => Charge::Fixed(total_limit(&key.spec, of)),
                };
                bill.charges.push((self.account(quota, name, hard), charge));
            }
        }
        self.bills.insert(class, bill);
    }

    /// Moves a pod's charges from what it owed in one state to what it owes in another.
    fn rebook(&mut self, cluster: &mut Cluster, id: PodId, before: PodState, after: PodState) {
        let (class, requests) = (cluster.pod(id).class, cluster.pod(id).requests);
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
            if cluster.now <= pod.deadline + crate::time::Span::seconds(grace) {
                continue;
            }
            for &(number, charge) in &self.bills[&pod.class].charges {
                if number == account && !matches!(charge, Charge::Object) {
                    total = total + charge.amount(cluster, &pod.requests, pod.state);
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
    #[inline]
    pub fn check_quotas(&mut self, class: ClassId, own: Option<Requests>) -> Result<(), String> {
        if !self.quotas.any_exists {
            return Ok(());
        }
        let mut ledger = self.take_ledger();
        ledger.prepare_bill(self, class);
        let verdict = ledger.check(self, class, &own.unwrap_or(self.class(class).requests));
        self.quotas.ledger = Some(ledger);
        verdict
    }

    /// What pods use of each key of a quota that counts them. This scans, so it is for display.
    pub fn quota_usage(&self, quota: &ResourceQuota) -> ResourceList {
        let ledger = self.clone().take_ledger();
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
        self.quotas.ledger.take().unwrap_or_else(|| {
            let mut ledger = Box::<Ledger>::default();
            let pods: Vec<_> = self.pods().map(|(id, pod)| (id, pod.state)).collect();
            for (id, state) in pods {
                ledger.rebook(self, id, PodState::ABSENT, state);
            }
            ledger
        })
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
