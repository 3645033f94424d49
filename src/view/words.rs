//! kubectl's spelling of small things: ages, labels, names of kinds, absent values.

use std::fmt::Display;

use jiff::Timestamp;

use crate::cluster::Cluster;
use crate::model::{Kind, Labels};
use crate::time::Span;

pub(super) const NONE: &str = "<none>";
/// Also stands for what podsim does not keep, such as a node's kernel.
pub(super) const UNKNOWN: &str = "<unknown>";

type Unit = (i64, char);
const SECOND: Unit = (1, 's');
const MINUTE: Unit = (60, 'm');
const HOUR: Unit = (3600, 'h');
const DAY: Unit = (24 * 3600, 'd');
const YEAR: Unit = (365 * 24 * 3600, 'y');

/// Below so many seconds: the unit, and the finer one that is added to it.
const AGE_FORMS: [(i64, Unit, Option<Unit>); 8] = [
    (2 * MINUTE.0, SECOND, None),
    (10 * MINUTE.0, MINUTE, Some(SECOND)),
    (3 * HOUR.0, MINUTE, None),
    (8 * HOUR.0, HOUR, Some(MINUTE)),
    (2 * DAY.0, HOUR, None),
    (8 * DAY.0, DAY, Some(HOUR)),
    (2 * YEAR.0, DAY, None),
    (8 * YEAR.0, YEAR, Some(DAY)),
];

/// Two or three significant figures: `119s`, `5m3s`, `47h`.
pub(super) fn duration(span: Span) -> String {
    let seconds = span.whole_seconds().max(0);
    let form = AGE_FORMS.iter().find(|(limit, ..)| seconds < *limit);
    let ((length, letter), finer) = form.map_or((YEAR, None), |form| (form.1, form.2));
    let rest = finer
        .map(|(finer_length, letter)| (seconds % length / finer_length, letter))
        .filter(|(count, _)| *count > 0)
        .map(|(count, letter)| format!("{count}{letter}"));
    format!("{}{letter}{}", seconds / length, rest.unwrap_or_default())
}

/// The time since `stamp`, or since the start of the run.
pub(super) fn age(cluster: &Cluster, stamp: Option<Timestamp>) -> String {
    let since = stamp.map(|stamp| cluster.time_of(stamp));
    duration(cluster.now() - since.unwrap_or_default())
}

pub(super) fn date(stamp: Timestamp) -> String {
    stamp.strftime("%a, %d %b %Y %H:%M:%S +0000").to_string()
}

pub(super) fn or_none(value: Option<impl Display>) -> String {
    let text = value.map(|value| value.to_string());
    text.filter(|text| !text.is_empty())
        .unwrap_or_else(|| NONE.to_owned())
}

/// With commas between, or `<none>`.
pub(super) fn listed(items: impl Iterator<Item = impl Display>) -> String {
    let items: Vec<String> = items.map(|item| item.to_string()).collect();
    or_none(Some(items.join(",")))
}

pub(super) fn pairs(labels: &Labels) -> impl Iterator<Item = String> {
    labels.iter().map(|(key, value)| format!("{key}={value}"))
}

/// `deployment.apps/web`.
pub fn qualified_name(kind: Kind, name: &str) -> String {
    let names = kind.names();
    let singular = names.kind.to_lowercase();
    match names.api_version.split_once('/') {
        Some((group, _)) => format!("{singular}.{group}/{name}"),
        None => format!("{singular}/{name}"),
    }
}

pub(super) fn nothing_found(namespace: Option<&str>) -> String {
    match namespace {
        Some(namespace) => format!("No resources found in {namespace} namespace.\n"),
        None => "No resources found\n".to_owned(),
    }
}
