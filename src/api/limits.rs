//! LimitRanges: the requests and limits that they fill in, and the bounds that they enforce.

use crate::cluster::{Cluster, pod_total};
use crate::model::pod::{PodSpec, Resources};
use crate::model::policy::{Limit, LimitRange};
use crate::model::{Kind, Quantity, ResourceList};

fn limits_of<'a>(
    cluster: &'a Cluster,
    namespace: &str,
) -> impl Iterator<Item = &'a Limit> + use<'a> {
    let ranges = cluster
        .store()
        .in_namespace::<LimitRange>(Kind::LimitRange, namespace);
    ranges.flat_map(|range| &range.spec.limits)
}

pub fn add_defaults(cluster: &Cluster, namespace: &str, spec: &mut PodSpec) {
    for limit in limits_of(cluster, namespace).filter(|limit| &*limit.kind == "Container") {
        for container in spec.all_containers_mut() {
            let own = &mut container.resources;
            for fallback in [&limit.default, &limit.max] {
                own.limits.fill_from(fallback);
            }
            for fallback in [
                &limit.default_request,
                &limit.default,
                &limit.max,
                &limit.min,
            ] {
                own.requests.fill_from(fallback);
            }
        }
    }
}

pub fn enforce(cluster: &Cluster, namespace: &str, spec: &PodSpec) -> Result<(), String> {
    check_requests_within_limits(spec)?;
    let mut faults = Vec::new();
    for limit in limits_of(cluster, namespace) {
        match &*limit.kind {
            "Container" => spec
                .all_containers()
                .for_each(|container| check_bounds(limit, &container.resources, &mut faults)),
            "Pod" => check_bounds(limit, &pod_resources(spec), &mut faults),
            _ => {}
        }
    }
    match &faults[..] {
        [] => Ok(()),
        [only] => Err(only.clone()),
        several => Err(format!("[{}]", several.join(", "))),
    }
}

fn check_requests_within_limits(spec: &PodSpec) -> Result<(), String> {
    let groups = [
        ("containers", &spec.containers),
        ("initContainers", &spec.init_containers),
    ];
    for (field, containers) in groups {
        for (index, container) in containers.iter().enumerate() {
            let Resources { requests, limits } = &container.resources;
            for (name, request) in requests.iter() {
                if let Some(limit) = limits.get(name).filter(|limit| request > *limit) {
                    return Err(format!(
                        "spec.{field}[{index}].resources.requests: Invalid value: \"{request}\": must be less than or equal to {name} limit of {limit}"
                    ));
                }
            }
        }
    }
    Ok(())
}

/// The requests and limits of a pod as a whole.
fn pod_resources(spec: &PodSpec) -> Resources {
    let total = |side: fn(&Resources) -> &ResourceList| {
        let mut total = side(&spec.resources).clone();
        for (name, _) in spec
            .all_containers()
            .flat_map(|one| side(&one.resources).iter())
        {
            if !total.contains(name) {
                let amount = pod_total(spec, |one| {
                    side(&one.resources).get(name).copied().unwrap_or_default()
                });
                total.insert(name.clone(), amount);
            }
        }
        total
    };
    Resources {
        requests: total(|resources| &resources.requests),
        limits: total(|resources| &resources.limits),
    }
}

fn check_bounds(bounds: &Limit, own: &Resources, faults: &mut Vec<String>) {
    let per = &bounds.kind;
    let mut report = |fault: String| {
        if !faults.contains(&fault) {
            faults.push(fault);
        }
    };
    for (name, least) in bounds.min.iter() {
        let sides = [("request", &own.requests), ("limit", &own.limits)];
        if let Some(fault) = beyond(name, sides, |amount| amount < *least) {
            report(format!("minimum {name} usage per {per} is {least}{fault}"));
        }
    }
    for (name, most) in bounds.max.iter() {
        let sides = [("limit", &own.limits), ("request", &own.requests)];
        if let Some(fault) = beyond(name, sides, |amount| amount > *most) {
            report(format!("maximum {name} usage per {per} is {most}{fault}"));
        }
    }
    for (name, &ratio) in bounds.max_limit_request_ratio.iter() {
        if let Some(fault) = excess_ratio(own, name, ratio) {
            report(format!(
                "{name} max limit to request ratio per {per} is {ratio}, but {fault}"
            ));
        }
    }
}

/// How the message ends if a bound is broken. The first side must be stated; the second need not.
fn beyond(
    name: &str,
    sides: [(&str, &ResourceList); 2],
    is_beyond: impl Fn(Quantity) -> bool,
) -> Option<String> {
    if !sides[0].1.contains(name) {
        return Some(format!(".  No {} is specified", sides[0].0));
    }
    sides.into_iter().find_map(|(side, list)| {
        let amount = *list.get(name)?;
        is_beyond(amount).then(|| format!(", but {side} is {amount}"))
    })
}

fn excess_ratio(own: &Resources, name: &str, most: Quantity) -> Option<String> {
    let stated = |list: &ResourceList| list.get(name).copied().filter(|one| !one.is_zero());
    let Some(request) = stated(&own.requests) else {
        return Some("no request is specified or request is 0".into());
    };
    let Some(limit) = stated(&own.limits) else {
        return Some("no limit is specified or limit is 0".into());
    };
    let ratio = limit.as_f64() / request.as_f64();
    (ratio > most.as_f64()).then(|| format!("provided ratio is {ratio:.6}"))
}
