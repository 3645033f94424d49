//! Traces and node files in CSV.

use serde_json::{Value, json};

use super::{THREE_NODES, assert_has, folder, path_in};
use crate::support::{get, refusal, scenario, texts};

/// Calls `ask` with the path of a Scenario that has `rows.csv` beside it.
fn with_table<T>(spec: &str, table: &str, ask: impl Fn(&str) -> T) -> T {
    let folder = folder(&[
        ("s.yaml", scenario(spec).as_bytes()),
        ("rows.csv", table.as_bytes()),
    ]);
    ask(&path_in(&folder, "s.yaml"))
}

fn trace(columns: &str) -> String {
    format!("traces: [{{name: t, file: rows.csv, columns: {{{columns}}}}}]")
}

/// When each pod was created, and what it requests.
fn replay(columns: &str, table: &str) -> Vec<Value> {
    let pods = with_table(&trace(columns), table, |path| {
        get("pods", "", &[&THREE_NODES[..], &[path]].concat())
    });
    let brief = |pod: &Value| {
        json!([
            pod["metadata"]["creationTimestamp"],
            pod["spec"]["containers"][0]["resources"]["requests"]
        ])
    };
    let mut briefs: Vec<Value> = pods.iter().map(brief).collect();
    briefs.sort_by_key(Value::to_string);
    briefs
}

fn two_pods() -> [Value; 2] {
    [
        json!(["2025-01-01T00:00:00Z", {"cpu": "500m", "memory": "1Gi"}]),
        json!(["2025-01-01T00:01:30Z", {"cpu": "2", "memory": "512Mi"}]),
    ]
}

#[test]
fn a_table_reads_the_same_however_it_was_saved() {
    let tables = [
        "arrival,cpu,memory\n0,500m,1Gi\n90,2,512Mi\n",
        "memory,arrival,cpu\n512Mi,1m30s,2\n1Gi,0s,0.5",
        "\u{feff}Jobs of May;;\r\n\r\nArrival;CPU; Memory \r\n0;500m;1Gi\r\n;;\r\n90.0;\"2\";512Mi\r\n",
        "arrival\tcpu\tmemory\n2024-05-01T12:00:00+02:00\t500m\t1Gi\n2024-05-01 10:01:30\t2\t512Mi\n",
        "arrival;cpu;memory\n0;0,5;1,073,741,824\n90,00;2;512Mi\n",
        "arrival,cpu,memory\n1714557600,500m,1Gi\n1714557690,2,512Mi\n",
    ];
    for table in tables {
        assert_eq!(replay("", table), two_pods(), "{table}");
    }
}

#[test]
fn columns_are_mapped_with_their_units() {
    let columns = "arrival: {column: start, unit: ms}, cpu: {column: milli, unit: m}, memory: {column: mib, unit: Mi}";
    assert_eq!(
        replay(columns, "start,milli,mib\n0,500,1024\n90000,2000,512\n"),
        two_pods()
    );
}

#[test]
fn a_cell_that_could_mean_two_things_is_refused_with_its_line() {
    let cases = [
        ("arrival;cpu\n0;1\n5;1,500\n", "rows.csv:3", "decimal point"),
        (
            "arrival;cpu\n0;0,5\n1.500;1\n",
            "rows.csv:3",
            "`1.500` could mean",
        ),
        (
            "job,arrival,cpu\na,5,1\nb,6,1\nTotal,11,2\n",
            "rows.csv:4",
            "totals",
        ),
        ("arrival,cpu\n01/02/2024,1\n", "rows.csv:2", "only one way"),
        ("arrival,cpu\n0,1\n2024-01-02,1\n", "rows.csv:3", "mixed"),
        ("arrival,cpu\n0,1,5\n", "rows.csv:2", "3 fields"),
        ("arrival,cpu\n", "rows.csv:1", "no rows"),
        ("arival,cpu\n0,1\n", "rows.csv:1", "did you mean `arival`?"),
    ];
    for (table, line, cause) in cases {
        assert_has(
            &with_table(&trace(""), table, |path| refusal("", &[path])),
            &[line, cause],
        );
    }
}

#[test]
fn a_pool_has_a_node_for_each_row() {
    let pool = "nodePools: [{name: p, file: rows.csv, columns: {name: sn, cpu: {column: milli, unit: m}, nvidia.com/gpu: gpu}}]";
    let nodes = with_table(pool, "sn,milli,gpu\nbig,64000,8\nsmall,1500,\n", |path| {
        get("nodes", "", &[path])
    });
    assert_eq!(texts(&nodes, "/metadata/name"), ["big", "small"]);
    assert_eq!(texts(&nodes, "/status/allocatable/cpu"), ["64", "1500m"]);
    assert_eq!(
        texts(&nodes, "/status/allocatable/nvidia.com~1gpu"),
        ["8", ""]
    );
}
