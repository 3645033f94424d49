//! What must hold of the scheduler in any Scenario. `PODSIM_TEST_SEEDS` tries more of them.

use std::sync::Arc;

use podsim::input::{Inputs, Options};
use podsim::outcome::{History, NodeRecord, Outcome, PodRecord};
use podsim::{Params, RunOptions, Simulation, Span, Time, Tuning, Vectors};
use rayon::prelude::*;
use serde_json::{Value, json};

use super::random_clusters::{self, HOST, ZONE};
use super::random_fleets;

fn seeds() -> impl ParallelIterator<Item = u64> {
    let count = std::env::var("PODSIM_TEST_SEEDS").map_or(12, |text| text.parse().unwrap());
    (0..count).into_par_iter()
}

fn start(objects: &[Value], tuning: Tuning) -> Simulation {
    let text = json!({"apiVersion": "v1", "kind": "List", "items": objects}).to_string();
    let inputs = Inputs::from_text(&text, &Options::default()).unwrap();
    let scenario = Arc::new(inputs.scenario(&Params::new()).unwrap());
    let history = true;
    Simulation::new(scenario, &RunOptions { history, tuning }).unwrap()
}

fn run(objects: &[Value], tuning: Tuning) -> Outcome {
    finish(start(objects, tuning))
}

fn finish(mut simulation: Simulation) -> Outcome {
    simulation.run();
    simulation.outcome()
}

fn assert_same(one: &Outcome, other: &Outcome, what: &str) {
    let (events, others) = (
        &one.history.as_ref().unwrap().events,
        &other.history.as_ref().unwrap().events,
    );
    for (event, other) in events.iter().zip(others) {
        assert_eq!(format!("{event:?}"), format!("{other:?}"), "{what}");
    }
    assert!(format!("{one:?}") == format!("{other:?}"), "{what}");
}

/// Runs it with every tuning, and gives the outcome that they agree on.
fn run_every_way(objects: &[Value], seed: u64) -> Outcome {
    let fast = run(objects, Tuning::default());
    for (without_shortcuts, vectors) in [
        (true, Vectors::Best),
        (false, Vectors::Avx2),
        (false, Vectors::Baseline),
    ] {
        let tuning = Tuning {
            without_shortcuts,
            vectors,
        };
        assert_same(
            &fast,
            &run(objects, tuning),
            &format!("seed {seed}, {tuning:?}"),
        );
    }
    fast
}

#[test]
fn no_shortcut_changes_a_score_while_nodes_come_and_go() {
    // In these, a pod on a deleted node changes between two attempts for one workload.
    seeds().chain([57, 164]).for_each(|seed| {
        let outcome = run_every_way(&random_fleets::objects(seed), seed);
        assert!(outcome.summary.metrics.pods_scheduled > 0, "seed {seed}");
    });
}

#[test]
fn no_shortcut_and_no_kind_of_vector_changes_a_run() {
    let preemptions = seeds().map(|seed| {
        let outcome = run_every_way(&random_clusters::objects(seed), seed);
        outcome.summary.metrics.preemptions
    });
    assert!(
        preemptions.sum::<u64>() > 50,
        "the Scenarios hardly preempt"
    );
}

#[test]
fn a_run_of_pods_uses_up_gpus_and_counts_absent_requests_as_single_pods_do() {
    let allocatable = json!({"cpu": 8, "memory": "16Gi", "nvidia.com/gpu": 4});
    let gpus = json!({"nvidia.com/gpu": {"choice": [1, 1, 1, 1, 1, 1, 1, 2]}});
    let arrivals = [
        json!({"name": "modest", "count": 50}),
        json!({"name": "training", "count": 100, "requests": gpus}),
    ];
    let spec = json!({"nodePools": [{"name": "gpu", "count": 20, "allocatable": allocatable}], "arrivals": arrivals});
    let scenario = json!({"apiVersion": "podsim/v1", "kind": "Scenario", "metadata": {"name": "gpus"}, "spec": spec});
    let metrics = run_every_way(&[scenario], 0).summary.metrics;
    assert!(
        metrics.pending_final >= 20,
        "80 GPUs are too few for 100 pods"
    );
    assert!(metrics.pods_scheduled > 100);
}

#[test]
fn clones_of_a_clone_each_go_on_as_the_run_itself_does() {
    seeds().for_each(|seed| {
        for objects in [random_clusters::objects(seed), random_fleets::objects(seed)] {
            let mut simulation = start(&objects, Tuning::default());
            simulation.run_until(Time::ZERO + Span::seconds(20));
            let shared = simulation.clone();
            let expected = finish(simulation);
            for what in ["first clone", "second clone"] {
                assert_same(
                    &expected,
                    &finish(shared.clone()),
                    &format!("seed {seed}, {what}"),
                );
            }
        }
    });
}

fn assert_threads_change_nothing(objects: &[Value], pods: u64) {
    let [one, three] = [1, 3].map(|threads| {
        let pool = rayon::ThreadPoolBuilder::new()
            .num_threads(threads)
            .build()
            .unwrap();
        pool.install(|| run(objects, Tuning::default()))
    });
    assert_eq!(one.summary.metrics.pods_scheduled, pods);
    assert_same(&one, &three, "one thread and three");
    let plain = Tuning {
        without_shortcuts: true,
        ..Tuning::default()
    };
    assert_same(&three, &run(objects, plain), "threads and no shortcuts");
}

#[test]
fn threads_do_not_change_a_run_that_scores_many_nodes() {
    let jobs = json!({"name": "jobs", "count": 40, "requests": {"cpu": {"uniform": {"min": 1, "max": 3}}, "memory": "1Gi"}});
    let pools = [4, 5, 7].map(|cpu| json!({"name": format!("cpu{cpu}"), "count": 9600, "allocatable": {"cpu": cpu, "memory": "8Gi"}}));
    let objects = [
        json!({"apiVersion": "podsim/v1", "kind": "Scenario", "metadata": {"name": "wide"}, "spec": {"nodePools": pools, "arrivals": [jobs]}}),
        json!({"apiVersion": "kubescheduler.config.k8s.io/v1", "kind": "KubeSchedulerConfiguration", "percentageOfNodesToScore": 100}),
    ];
    assert_threads_change_nothing(&objects, 40);
}

#[test]
fn threads_do_not_change_a_run_whose_wide_window_moves() {
    let unlike = json!({"cpu": {"uniform": {"min": 1, "max": 6}}, "memory": "1Gi"});
    let second_best =
        json!({"matchExpressions": [{"key": "size", "operator": "In", "values": ["5"]}]});
    let drawn = json!({"nodeAffinity": {"preferredDuringSchedulingIgnoredDuringExecution": [{"weight": 1, "preference": second_best}]}});
    let arrivals = json!([
        {"name": "equal", "count": 6, "requests": {"cpu": 4}},
        {"name": "unlike", "count": 10, "requests": unlike},
        {"name": "drawn", "count": 10, "requests": unlike, "template": {"spec": {"affinity": drawn}}},
    ]);
    let pools = [(9, 3), (5, 20_000), (7, 38_000)].map(|(cpu, count)| {
        json!({"name": format!("cpu{cpu}"), "count": count, "zones": [format!("zone{cpu}")],
            "labels": {"size": cpu.to_string()}, "allocatable": {"cpu": cpu, "memory": "8Gi"}})
    });
    let objects = [
        json!({"apiVersion": "podsim/v1", "kind": "Scenario", "metadata": {"name": "wide"}, "spec": {"nodePools": pools, "arrivals": arrivals}}),
        json!({"apiVersion": "kubescheduler.config.k8s.io/v1", "kind": "KubeSchedulerConfiguration", "percentageOfNodesToScore": 50}),
    ];
    assert_threads_change_nothing(&objects, 26);
}

fn app_of<'a>(history: &'a History, pod: &PodRecord) -> &'a str {
    history
        .workload_of(pod)
        .key
        .as_deref()
        .unwrap()
        .trim_start_matches("default/")
}

fn spec_of<'a>(objects: &'a [Value], app: &str) -> &'a Value {
    let streams = objects[0]["spec"]["arrivals"].as_array().unwrap();
    let deployment = objects
        .iter()
        .find(|object| object["kind"] == "Deployment" && object["metadata"]["name"] == app);
    let owner = deployment
        .map(|deployment| &deployment["spec"])
        .or(streams.iter().find(|stream| stream["name"] == app));
    &owner.unwrap()["template"]["spec"]
}

fn domain_of<'a>(node: &'a NodeRecord, key: &Value) -> Option<&'a str> {
    match key.as_str()? {
        HOST => Some(&node.name),
        ZONE => node.zone.as_deref(),
        _ => node.pool.as_deref().filter(|pool| *pool != "main"),
    }
}

/// Judges one binding by the pods that were on a node both before and after that instant's others.
fn check_binding(objects: &[Value], history: &History, pod: &PodRecord, what: &str) {
    let (node, spec) = (
        history.node_of(pod).unwrap(),
        spec_of(objects, app_of(history, pod)),
    );
    let pool = node.pool.as_deref().unwrap();
    assert!(
        spec["nodeSelector"].is_null() || pool == "fast",
        "{what}: nodeSelector"
    );
    assert!(
        !spec["tolerations"].is_null() || pool != "spot",
        "{what}: taint"
    );
    assert!(
        !node
            .condition_at(pod.scheduled)
            .is_some_and(|condition| condition.cordoned),
        "{what}: cordon"
    );
    let away =
        &spec["affinity"]["podAntiAffinity"]["requiredDuringSchedulingIgnoredDuringExecution"][0];
    let has_port = |spec: &Value| !spec["containers"][0]["ports"][0].is_null();
    for other in history
        .pods
        .iter()
        .filter(|other| !std::ptr::eq(*other, pod) && other.node_at(pod.scheduled).is_some())
    {
        let (app, other_node) = (app_of(history, other), history.node_of(other).unwrap());
        let domain = domain_of(node, &away["topologyKey"]).filter(|_| !away.is_null());
        let is_near = domain.is_some() && domain == domain_of(other_node, &away["topologyKey"]);
        assert!(
            !(is_near && away["labelSelector"]["matchLabels"]["app"] == app),
            "{what}: anti-affinity"
        );
        assert!(
            !(other.node == pod.node && has_port(spec) && has_port(spec_of(objects, app))),
            "{what}: host port"
        );
    }
}

#[test]
fn no_binding_overfills_a_node_or_breaks_a_hard_rule() {
    let bindings = seeds().map(|seed| {
        let objects = random_clusters::objects(seed);
        let history = run(&objects, Tuning::default()).history.unwrap();
        let lasting = history
            .pods
            .iter()
            .filter(|pod| pod.scheduled != Time::NEVER && pod.ended > pod.scheduled);
        for pod in lasting.clone() {
            let what = format!(
                "seed {seed}, {} at {}",
                history.pod_name(pod),
                pod.scheduled
            );
            let (load, node) = (
                history.loads_at(pod.scheduled)[pod.node.unwrap() as usize],
                history.node_of(pod).unwrap(),
            );
            assert!(
                load.cpu_millis <= node.cpu_millis && load.memory_bytes <= node.memory_bytes,
                "{what}: {load:?}"
            );
            assert!(
                load.pods
                    <= if node.pool.as_deref() == Some("fast") {
                        6
                    } else {
                        110
                    },
                "{what}: {load:?}"
            );
            check_binding(&objects, &history, pod, &what);
        }
        lasting.count()
    });
    assert!(
        bindings.sum::<usize>() > 1000,
        "the Scenarios hardly bind anything"
    );
}
