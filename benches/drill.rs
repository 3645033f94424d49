//! How long every drill of a dump takes, beside one plain load of that dump, on one and two threads.

#[path = "support/dump.rs"]
#[allow(dead_code, reason = "the load benchmark uses the other format")]
mod dump;

use std::fs;
use std::sync::Arc;

use criterion::{Criterion, SamplingMode, criterion_group, criterion_main};
use dump::{Format, dump};
use podsim::input::{Inputs, Options};
use podsim::outcome::DrillKind;
use podsim::study::Drills;
use rayon::ThreadPoolBuilder;

/// With 15,000 pods.
const NODES: usize = 500;

fn drill(criterion: &mut Criterion) {
    let folder = tempfile::tempdir().expect("a temporary folder");
    let path = folder.path().join("dump.json");
    fs::write(&path, dump(NODES, Format::Json)).expect("room for the dump");
    let load = || {
        let inputs = Inputs::read(&[&path], &Options::default()).expect("a readable dump");
        inputs.scenario(&Default::default()).expect("a valid dump")
    };
    let load_and_drill = || {
        let drills = Drills::prepare(Arc::new(load()), &DrillKind::ALL).expect("a settled dump");
        drills.run("podsim run dump.json", || {})
    };
    for threads in [1, 2] {
        let pool = ThreadPoolBuilder::new().num_threads(threads).build();
        let pool = pool.expect("two threads can start");
        let mut group = criterion.benchmark_group(format!("drill, threads {threads}"));
        group.sample_size(10).sampling_mode(SamplingMode::Flat);
        group.bench_function("load", |bencher| bencher.iter(|| pool.install(load)));
        group.bench_function("load and drill", |bencher| {
            bencher.iter(|| pool.install(load_and_drill));
        });
    }
}

criterion_group!(benches, drill);
criterion_main!(benches);
