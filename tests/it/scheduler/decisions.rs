//! Replays decisions recorded from a real kube-scheduler 1.34.3 by `tools/oracle`.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::File;
use std::io::{BufRead, BufReader};
use std::sync::Arc;

use flate2::read::GzDecoder;
use podsim::input::{Inputs, Options};
use podsim::outcome::Explanation;
use podsim::{Params, Simulation, Time};
use rayon::prelude::*;
use serde::Deserialize;
use serde_json::{Value, json};

/// A cluster, and pods that were shown to the scheduler one after another.
#[derive(Deserialize)]
struct Case {
    name: String,
    objects: Vec<Value>,
    steps: Vec<Step>,
}

#[derive(Deserialize)]
struct Step {
    pod: Value,
    verdict: Verdict,
    /// The pod as the API server held it afterwards, if it was bound.
    stored: Option<Value>,
}

#[derive(Deserialize)]
struct Verdict {
    node: Option<String>,
    message: Option<String>,
    /// Empty if there was at most one feasible node.
    scores: BTreeMap<String, BTreeMap<String, i64>>,
    preemption: Option<Preemption>,
}

#[derive(Debug, PartialEq, Deserialize)]
struct Preemption {
    node: String,
    victims: BTreeSet<String>,
}

fn path_of(pod: &Value) -> String {
    let part = |field: &str| pod["metadata"][field].as_str().unwrap_or_default();
    format!("{}/{}", part("namespace"), part("name"))
}

/// No controller ran during the recording, so each ReplicaSet is made to want what it has.
fn with_settled_replica_sets(mut objects: Vec<Value>) -> Vec<Value> {
    let is_active = |pod: &&Value| {
        pod["metadata"]["deletionTimestamp"].is_null() && pod["status"]["phase"] != "Succeeded"
    };
    let owners = objects
        .iter()
        .filter(is_active)
        .map(|pod| pod["metadata"]["ownerReferences"][0]["uid"].clone());
    let owners: Vec<Value> = owners.collect();
    for set in objects
        .iter_mut()
        .filter(|object| object["kind"] == "ReplicaSet")
    {
        set["spec"]["replicas"] = owners
            .iter()
            .filter(|uid| **uid == set["metadata"]["uid"])
            .count()
            .into();
    }
    objects
}

fn explain(objects: &[Value], pod: &Value) -> Explanation {
    let items = with_settled_replica_sets([objects, std::slice::from_ref(pod)].concat());
    let text = json!({"apiVersion": "v1", "kind": "List", "items": items}).to_string();
    let inputs = Inputs::from_text(&text, &Options::default()).unwrap();
    let scenario = Arc::new(inputs.scenario(&Params::new()).unwrap());
    Simulation::explain(scenario, &path_of(pod), Some(Time::ZERO)).unwrap()
}

fn compare(real: &Verdict, ours: &Explanation, what: &str) {
    let ranking = ours.ranking();
    let feasible: BTreeSet<&str> = ranking.iter().map(|(name, ..)| &***name).collect();
    let expected: BTreeSet<&str> = real
        .scores
        .keys()
        .chain(&real.node)
        .map(String::as_str)
        .collect();
    assert_eq!(feasible, expected, "{what}: feasible nodes");
    for (name, scores, _) in ranking.iter().filter(|_| !real.scores.is_empty()) {
        let ours = scores.iter().map(|(plugin, score)| (&**plugin, *score));
        let real = real.scores[&***name]
            .iter()
            .map(|(plugin, score)| (&**plugin, *score));
        let ours: BTreeMap<_, _> = ours.filter(|(_, score)| *score != 0).collect();
        assert_eq!(
            ours,
            real.filter(|(_, score)| *score != 0).collect(),
            "{what}: scores of {name}"
        );
    }
    assert_eq!(
        ours.node.as_ref(),
        ranking.first().map(|(name, ..)| *name),
        "{what}: a best node is chosen"
    );
    let preemption = ours.preemption.as_ref().map(|found| Preemption {
        node: found.node.to_string(),
        victims: found.victims.iter().cloned().collect(),
    });
    assert_eq!(preemption, real.preemption, "{what}: victims");
    assert_eq!(
        ours.message.as_deref(),
        real.message.as_deref(),
        "{what}: message"
    );
}

fn replay(
    Case {
        name,
        mut objects,
        steps,
    }: Case,
) -> usize {
    for step in &steps {
        compare(
            &step.verdict,
            &explain(&objects, &step.pod),
            &format!("{name}, {}", path_of(&step.pod)),
        );
        objects.extend(step.stored.clone());
        if let Some(Preemption { victims, .. }) = &step.verdict.preemption {
            objects.retain(|object| object["kind"] != "Pod" || !victims.contains(&path_of(object)));
        }
    }
    steps.len()
}

fn replay_family(family: &str) {
    let path = format!(
        "{}/tests/decisions/{family}.jsonl.gz",
        env!("CARGO_MANIFEST_DIR")
    );
    let lines = BufReader::new(GzDecoder::new(File::open(path).unwrap())).lines();
    let lines: Vec<String> = lines.map(Result::unwrap).collect();
    let decisions: usize = lines
        .par_iter()
        .map(|line| replay(serde_json::from_str(line).unwrap()))
        .sum();
    assert!(
        decisions >= 100,
        "only {decisions} decisions of {family} were replayed"
    );
}

macro_rules! families {
    ($($family:ident),*) => {
        $(#[test]
        fn $family() {
            replay_family(stringify!($family));
        })*
    };
}

families!(
    nodes, spread, affinity, preemption, config, volumes, sampling, mixed
);
