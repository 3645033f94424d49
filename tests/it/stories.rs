//! Replays the stories in `tests/stories` and holds each to what a real control plane did.
//!
//! `tools/oracle/stories.py` recorded them, and its README describes the checks.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};

use rayon::prelude::*;
use serde::Serialize;
use serde_json::{Value, json};

use crate::support::{get, texts};

const SEEDS: u32 = 2;
const SEEDS_FOR_ODDS: u32 = 20;
/// Total variation distance. Sampling error alone is about 0.05.
const ODDS_TOLERANCE: f64 = 0.15;

/// How often each thing was seen.
type Tally = BTreeMap<String, u32>;

fn tally(things: impl IntoIterator<Item = String>) -> Tally {
    let mut counts = Tally::new();
    for thing in things {
        *counts.entry(thing).or_default() += 1;
    }
    counts
}

fn has_condition<'a>(pod: &'a Value, kind: &str, status: &str) -> Option<&'a Value> {
    let mut conditions = pod["status"]["conditions"].as_array()?.iter();
    conditions.find(|one| one["type"] == kind && one["status"] == status)
}

fn sorted<T: Ord + Serialize>(things: impl IntoIterator<Item = T>) -> Value {
    let mut things: Vec<T> = things.into_iter().collect();
    things.sort();
    json!(things)
}

fn shape(places: &Tally) -> Value {
    let mut counts: Vec<_> = places.values().collect();
    counts.sort_by(|left, right| right.cmp(left));
    json!(counts)
}

fn details(live: &[Value], nodes: &[Value], view: &str) -> Option<Value> {
    let mut hosts = texts(live, "/spec/nodeName");
    hosts.retain(|host| !host.is_empty());
    let zone_of = |host: &String| {
        let node = nodes.iter().find(|node| node["metadata"]["name"] == **host);
        let zone = node
            .and_then(|node| node["metadata"]["labels"]["topology.kubernetes.io/zone"].as_str());
        zone.unwrap_or("null").to_owned()
    };
    let refusals = live
        .iter()
        .filter_map(|pod| has_condition(pod, "PodScheduled", "False"));
    Some(match view {
        "count" => return None,
        "node" => json!(tally(hosts)),
        "zone" => json!(tally(hosts.iter().map(zone_of))),
        "node-shape" => shape(&tally(hosts)),
        "zone-shape" => shape(&tally(hosts.iter().map(zone_of))),
        "names" => sorted(texts(live, "/metadata/name")),
        "images" => json!(tally(texts(live, "/spec/containers/0/image"))),
        "message" => json!(
            refusals
                .map(|one| one["message"].as_str())
                .collect::<BTreeSet<_>>()
        ),
        _ => panic!("there is no view `{view}`"),
    })
}

/// Such as `2 ready, 3 bound: {"a":3}`.
fn describe(pods: &[Value], nodes: &[Value], view: &str) -> String {
    let in_phase = |phase: &'static str| {
        pods.iter()
            .filter(move |pod| pod["status"]["phase"] == phase)
    };
    let unfinished = in_phase("Pending").chain(in_phase("Running")).cloned();
    let (live, terminating): (Vec<_>, Vec<_>) =
        unfinished.partition(|pod| pod["metadata"]["deletionTimestamp"].is_null());
    let ready = live
        .iter()
        .filter_map(|pod| has_condition(pod, "Ready", "True"))
        .count();
    let bound = live
        .iter()
        .filter(|pod| pod["spec"]["nodeName"].is_string())
        .count();
    let counts = [
        (ready, "ready"),
        (bound, "bound"),
        (live.len() - bound, "pending"),
        (terminating.len(), "terminating"),
        (in_phase("Succeeded").count(), "succeeded"),
    ];
    let present = counts.iter().filter(|(count, _)| *count > 0);
    let words: Vec<_> = present
        .map(|(count, state)| format!("{count} {state}"))
        .collect();
    let head = if words.is_empty() {
        "no pods".into()
    } else {
        words.join(", ")
    };
    details(&live, nodes, view).map_or(head.clone(), |details| format!("{head}: {details}"))
}

/// A recorded outcome, with its JSON spaced as `describe` spaces it.
fn respaced(outcome: &str) -> String {
    outcome
        .split_once(": ")
        .map_or(outcome.to_owned(), |(head, details)| {
            format!(
                "{head}: {}",
                details.parse::<Value>().expect("details are JSON")
            )
        })
}

/// One outcome, or for a view of odds one for each app.
fn observe(story: &str, check: &str, seed: u32) -> Vec<String> {
    let [time, pattern, view] = check.split(' ').collect::<Vec<_>>()[..] else {
        panic!("`{check}` is not TIME APP VIEW");
    };
    let objects = get(
        "pods,nodes",
        story,
        &["--at", time, "--seed", &seed.to_string()],
    );
    let (pods, nodes): (Vec<_>, Vec<_>) = objects.into_iter().partition(|one| one["kind"] == "Pod");
    let odds_view = view.strip_prefix("odds-");
    let mut groups = BTreeMap::<String, Vec<Value>>::new();
    if odds_view.is_none() {
        groups.insert(String::new(), Vec::new());
    }
    for pod in pods {
        let app = pod["metadata"]["labels"]["app"]
            .as_str()
            .unwrap_or_default();
        if pattern
            .strip_suffix('*')
            .map_or(app == pattern, |start| app.starts_with(start))
        {
            let group = odds_view.map(|_| app.to_owned()).unwrap_or_default();
            groups.entry(group).or_default().push(pod);
        }
    }
    let each = groups
        .values()
        .map(|pods| describe(pods, &nodes, odds_view.unwrap_or(view)));
    each.collect()
}

fn distance(left: &Tally, right: &Tally) -> f64 {
    let share = |counts: &Tally, outcome: &String| {
        f64::from(counts.get(outcome).copied().unwrap_or(0))
            / f64::from(counts.values().sum::<u32>())
    };
    let outcomes: BTreeSet<_> = left.keys().chain(right.keys()).collect();
    let gaps = outcomes
        .iter()
        .map(|one| (share(left, one) - share(right, one)).abs());
    gaps.sum::<f64>() / 2.0
}

fn faults_of(path: &Path) -> Vec<String> {
    let story = fs::read_to_string(path).expect("a story can be read");
    let recording = fs::read(path.with_extension("real.json")).expect("a story has its recording");
    let checks: BTreeMap<String, Tally> = serde_json::from_slice(&recording).expect("it is JSON");
    let faults = checks.iter().filter_map(|(check, seen)| {
        let real: Tally = seen
            .iter()
            .map(|(outcome, count)| (respaced(outcome), *count))
            .collect();
        let (seeds, tolerance) = if check.contains("odds-") {
            (SEEDS_FOR_ODDS, ODDS_TOLERANCE)
        } else {
            (SEEDS, 0.0)
        };
        let ours = tally((1..=seeds).flat_map(|seed| observe(&story, check, seed)));
        let agrees = distance(&real, &ours) <= tolerance;
        (!agrees).then(|| {
            format!(
                "{}, {check}: real {real:?}, podsim {ours:?}",
                path.display()
            )
        })
    });
    faults.collect()
}

#[test]
fn every_story_goes_as_on_a_real_control_plane() {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/stories");
    let entries = fs::read_dir(folder).expect("the stories are there");
    let mut stories: Vec<PathBuf> = entries.flatten().map(|entry| entry.path()).collect();
    stories.retain(|path| path.extension().is_some_and(|ending| ending == "yaml"));
    stories.sort();
    assert!(stories.len() >= 68, "stories have gone missing");
    let faults: Vec<_> = stories
        .par_iter()
        .flat_map(|path| faults_of(path))
        .collect();
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}
