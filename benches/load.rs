//! How fast a dump loads, beside a plain parse of the same text.
//!
//! `PODSIM_BENCH_NODES=5000 cargo bench --bench load` is the largest cluster that Kubernetes
//! supports. With `PODSIM_BENCH_KEEP=DIR` the dumps stay in that folder.

#[path = "support/dump.rs"]
mod dump;

use std::path::PathBuf;
use std::{env, fs};

use criterion::{Criterion, Throughput, criterion_group, criterion_main};
use dump::{Format, dump};
use podsim::input::{Inputs, Options};
use serde_json::Value;

const NODES_DEFAULT: usize = 500;
/// A plain parse takes ten times its text in memory, so it gets a smaller dump.
const PLAIN_NODES: usize = 25;

fn plain_parse(text: &str, format: Format) -> Value {
    match format {
        Format::Json => serde_json::from_str(text).expect("the dump is JSON"),
        Format::Yaml => {
            let options = serde_saphyr::options! { budget: None };
            serde_saphyr::from_str_with_options(text, options).expect("the dump is YAML")
        }
    }
}

fn load(criterion: &mut Criterion) {
    let nodes = env::var("PODSIM_BENCH_NODES").map_or(NODES_DEFAULT, |count| {
        count.parse().expect("a number of nodes")
    });
    let scratch = tempfile::tempdir().expect("a temporary folder");
    let folder =
        env::var_os("PODSIM_BENCH_KEEP").map_or_else(|| scratch.path().to_owned(), PathBuf::from);
    for (format, name) in [(Format::Json, "json"), (Format::Yaml, "yaml")] {
        let mut group = criterion.benchmark_group(name);
        group.sample_size(10);

        let path = folder.join(format!("dump.{name}"));
        fs::write(&path, dump(nodes, format)).expect("room for the dump");
        group.throughput(Throughput::Bytes(
            fs::metadata(&path).expect("the dump").len(),
        ));
        group.bench_function("load", |bencher| {
            bencher.iter(|| {
                let inputs = Inputs::read(&[&path], &Options::default()).expect("a readable dump");
                inputs.scenario(&Default::default()).expect("a valid dump")
            });
        });

        let text = dump(PLAIN_NODES, format);
        group.throughput(Throughput::Bytes(text.len() as u64));
        group.bench_function("plain parse", |bencher| {
            bencher.iter(|| plain_parse(&text, format))
        });
    }
}

criterion_group!(benches, load);
criterion_main!(benches);
