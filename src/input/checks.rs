//! The checks of a Scenario that its types cannot make, and podsim's limits.

use std::collections::BTreeSet;

use crate::model::policy::CountOrPercent;
use crate::model::scenario::{
    Arrivals, Distribution, Expectation, Load, NODES_MAX, NodePool, PODS_MAX, RESOURCE_METRICS,
    ScenarioSpec, StepAsWritten,
};
use crate::model::syntax::{check_label_value, check_name, check_resource_name};
use crate::model::template::PodTemplate;
use crate::model::validate::Checker;
use crate::model::{Text, keys, spelling};
use crate::outcome::{Metrics, WorkloadSummary};
use crate::time::Span;

const NODE_LIMIT: &str = "podsim's limit is 1,000,000 nodes";
const POD_LIMIT: &str = "podsim's limit is 20,000,000 pods alive at one time";

/// Also gives a pool that only has `autoscale` its count.
pub(super) fn spec(checker: &mut Checker, spec: &mut ScenarioSpec) {
    let duration = spec.duration;
    let mut names = BTreeSet::new();
    checker.each("nodePools", &mut spec.node_pools, |checker, one| {
        unique_name(checker, &one.name, &mut names);
        pool(checker, one);
    });
    names.clear();
    checker.each("arrivals", &spec.arrivals, |checker, one| {
        unique_name(checker, &one.name, &mut names);
        arrivals(checker, one, duration);
        template(checker, one.template.as_ref());
    });
    checker.each("traces", &spec.traces, |checker, trace| {
        unique_name(checker, &trace.name, &mut names);
        template(checker, trace.template.as_ref());
    });
    checker.each("load", &spec.load, load);
    checker.each("timeline", &spec.timeline, |checker, one| {
        step(checker, one, duration)
    });
    checker.each("expect", &spec.expect, |checker, expectation| {
        checker.accept("metric", known_metric(expectation.clone()));
    });
    checker.require(
        spec.autoscaler.scan_interval > Span::ZERO,
        "autoscaler.scanInterval",
        "must be above 0",
    );
    checker.require(
        spec.descheduling_interval != Some(Span::ZERO),
        "deschedulingInterval",
        "must be above 0",
    );
    checker.require(
        spec.sweep.seeds != Some(0),
        "sweep.seeds",
        "must be at least 1",
    );
    let is_share = spec
        .sweep
        .pass_rate
        .is_none_or(|rate| (0.0..=1.0).contains(&rate));
    checker.require(is_share, "sweep.passRate", "must be from 0 to 1");
    for (name, values) in &spec.sweep.vary {
        checker.require(
            !values.is_empty(),
            &format!("sweep.vary.{name}"),
            "needs at least one value",
        );
    }
    checker.require(
        !spec.params.contains_key("node"),
        "params.node",
        "$(node) is taken: it stands for a step's node",
    );
}

fn unique_name(checker: &mut Checker, name: &Text, earlier: &mut BTreeSet<Text>) {
    checker.accept(
        "name",
        check_name(name).and_then(|()| check_label_value(name)),
    );
    checker.require(
        earlier.insert(name.clone()),
        "name",
        format_args!("`{name}` is used twice"),
    );
}

fn template(checker: &mut Checker, template: Option<&PodTemplate>) {
    if let Some(template) = template {
        checker.within("template", |checker| checker.template(template));
    }
}

pub(super) fn pool(checker: &mut Checker, pool: &mut NodePool) {
    let is_made = pool.selector.is_none() && pool.file.is_none();
    if is_made {
        pool.count = pool.count.or(pool
            .autoscale
            .map(|bounds| CountOrPercent::Count(bounds.min)));
        match pool.count {
            None => checker.fail("", "a pool needs a `count`, a `selector` or a `file`"),
            Some(CountOrPercent::Percent(_)) => {
                checker.fail("count", "a percentage needs a `selector` or a `file`")
            }
            Some(CountOrPercent::Count(_)) => {}
        }
        checker.require(
            !pool.allocatable.is_empty(),
            "allocatable",
            "say what each node offers, such as {cpu: 4, memory: 16Gi}",
        );
    }
    let count = pool.count.map_or(0, |count| count.of_rounded_up(1));
    checker.require(u64::from(count) <= NODES_MAX, "count", NODE_LIMIT);
    checker.require(
        pool.selector.is_none() || pool.file.is_none(),
        "file",
        "give either `selector` or `file`",
    );
    checker.require(
        pool.file.is_some() || pool.columns.is_empty(),
        "columns",
        "needs a `file`",
    );
    checker.require(
        pool.hourly_cost.unwrap_or(0.0) >= 0.0,
        "hourlyCost",
        "must be 0 or more",
    );
    if let Some(bounds) = pool.autoscale {
        checker.require(
            bounds.min <= bounds.max,
            "autoscale",
            "`min` is above `max`",
        );
        checker.require(
            u64::from(bounds.max) <= NODES_MAX,
            "autoscale.max",
            NODE_LIMIT,
        );
    }
    for (name, _) in pool
        .allocatable
        .iter()
        .filter(|(name, _)| &***name != keys::PODS)
    {
        checker.accept("allocatable", check_resource_name(name));
    }
    checker.labels("labels", &pool.labels);
    checker.each("zones", &pool.zones, |checker, zone| {
        checker.accept("", check_label_value(zone));
    });
}

fn arrivals(checker: &mut Checker, arrivals: &Arrivals, duration: Option<Span>) {
    let is_spread = !arrivals.rate.is_empty() || arrivals.every.is_some();
    checker.require(
        arrivals.rate.is_empty() || arrivals.every.is_none(),
        "every",
        "give either `rate` or `every`",
    );
    checker.require(
        is_spread || arrivals.count.is_some(),
        "",
        "arrivals need a `rate`, an `every` or a `count`",
    );
    repeats(checker, arrivals.every.as_ref());
    checker.require(!arrivals.batch.is_always_zero(), "batch", "must be above 0");
    checker.require(
        arrivals.until.is_none_or(|until| until >= arrivals.from),
        "until",
        "is before `from`",
    );
    let stops_itself = arrivals
        .rate
        .last()
        .is_some_and(|last| last.rate.per_second == 0.0);
    let ends = stops_itself || arrivals.count.is_some() || arrivals.until.or(duration).is_some();
    checker.require(
        !is_spread || ends,
        "",
        "these arrivals never end: give them `until` or `count`, or the run a `duration`",
    );
    checker.require(pods_alive(arrivals, duration) <= PODS_MAX, "", POD_LIMIT);
    for (name, _) in arrivals.requests.iter() {
        checker.accept("requests", check_resource_name(name));
    }
}

/// How many of a stream's pods are sure, or all but sure, to be alive together.
fn pods_alive(arrivals: &Arrivals, duration: Option<Span>) -> u64 {
    let count = arrivals.count.unwrap_or(u64::MAX);
    let interval = arrivals
        .every
        .as_ref()
        .map(|every| every.fixed().map_or(f64::INFINITY, Span::as_seconds));
    let lowest_rate = arrivals
        .rate
        .iter()
        .map(|step| step.rate.per_second)
        .reduce(f64::min);
    let Some(per_second) = lowest_rate.or(interval.map(f64::recip)) else {
        return count;
    };
    let end = [arrivals.until, duration].into_iter().flatten().min();
    let start = arrivals
        .rate
        .first()
        .map_or(arrivals.from, |first| first.at.max(arrivals.from));
    let window = end.map_or(f64::INFINITY, |end| end.as_seconds() - start.as_seconds());
    // However short their lives are, pods take seconds to start.
    let lifetime = arrivals.lifetime.as_ref().map_or(f64::INFINITY, |drawn| {
        drawn.fixed().map_or(1.0, Span::as_seconds).max(1.0)
    });
    let batch = f64::from(arrivals.batch.fixed().unwrap_or(1));
    count.min((batch * (per_second * window.min(lifetime)).max(1.0)) as u64)
}

fn repeats(checker: &mut Checker, every: Option<&Distribution<Span>>) {
    checker.require(
        !every.is_some_and(Distribution::is_always_zero),
        "every",
        "must be above 0",
    );
}

fn step(checker: &mut Checker, step: &StepAsWritten, duration: Option<Span>) {
    let given = [
        !step.kubectl.is_empty(),
        step.apply.is_some(),
        step.fail.is_some(),
        step.reclaim.is_some(),
        step.resize.is_some(),
        step.upgrade.is_some(),
    ];
    let actions = given.into_iter().filter(|is_given| *is_given).count();
    checker.require(actions == 1, "", "a step needs exactly one of `kubectl`, `apply`, `fail: {}`, `reclaim: {}`, `resize` and `upgrade`");
    repeats(checker, step.every.as_ref());
    let ends = step.every.is_none() || step.until.or(duration).is_some();
    checker.require(
        ends,
        "every",
        "this step never ends: give it `until`, or the run a `duration`",
    );
    checker.require(
        step.every.is_some() || step.until.is_none(),
        "until",
        "needs `every`",
    );
    if let Some(CountOrPercent::Count(count)) = step.resize.as_ref().map(|resize| resize.count) {
        checker.require(u64::from(count) <= NODES_MAX, "resize.count", NODE_LIMIT);
    }
}

fn load(checker: &mut Checker, load: &Load) {
    checker.require(!load.cpu.is_empty(), "cpu", "needs at least one point");
    checker.require(
        load.cpu.is_sorted_by_key(|point| point.at),
        "cpu",
        "the points must be in the order of their times",
    );
    if let Some(period) = load.period {
        checker.require(period > Span::ZERO, "period", "must be above 0");
        checker.require(
            load.cpu.iter().all(|point| point.at <= period),
            "period",
            "a point lies after it",
        );
    }
}

pub(super) fn known_metric(expectation: Expectation) -> Result<Expectation, String> {
    let (whose, known) = match (&expectation.workload, &expectation.resource) {
        (Some(_), _) => (" of a workload", WorkloadSummary::NAMES.to_vec()),
        (None, Some(_)) => (" of a resource", RESOURCE_METRICS.to_vec()),
        (None, None) => ("", [Metrics::NAMES, WorkloadSummary::NAMES].concat()),
    };
    let metric = expectation.metric.as_str();
    if !known.contains(&metric) {
        return Err(format!(
            "`{metric}` is not a metric{whose}: {}",
            spelling::advice(metric, &known)
        ));
    }
    if expectation.at_most.is_none() && expectation.at_least.is_none() {
        return Err("an expectation needs `atMost` or `atLeast`".into());
    }
    Ok(expectation)
}

/// What the input's objects come to.
pub(super) struct Totals {
    pub nodes: u64,
    pub pods: u64,
}

impl Totals {
    /// Checks the limits, with the Scenario's pools and arrivals added.
    pub fn check_with(&self, spec: &ScenarioSpec) -> Result<(), String> {
        let made = spec
            .node_pools
            .iter()
            .filter(|pool| pool.selector.is_none())
            .map(|pool| {
                let listed = pool.rows.len() as u32;
                u64::from(
                    pool.count
                        .map_or(listed, |count| count.of_rounded_up(listed)),
                )
            });
        let nodes = self.nodes + made.clone().sum::<u64>();
        // What breaks a limit by itself has been reported in its place.
        if nodes > NODES_MAX && made.max() <= Some(NODES_MAX) {
            return Err(format!("the input has {nodes} nodes: {NODE_LIMIT}"));
        }
        let lasting = spec
            .arrivals
            .iter()
            .filter(|arrivals| arrivals.lifetime.is_none());
        let arriving = lasting
            .map(|arrivals| pods_alive(arrivals, spec.duration))
            .filter(|alive| *alive <= PODS_MAX);
        let pods = self.pods + arriving.sum::<u64>();
        if pods > PODS_MAX {
            return Err(format!("the input asks for {pods} pods: {POD_LIMIT}"));
        }
        Ok(())
    }
}
