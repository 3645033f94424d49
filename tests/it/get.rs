//! `get` and `describe` show what kubectl would. The layouts are those of kubectl 1.34.

use crate::support::{budget, deployment, get, json, podsim, run, scenario, texts};

const TWO_NODES: &str = "timing: {podStartup: 10s, podShutdown: 2s},
    nodePools: [{name: node, count: 2, zones: [a, b], allocatable: {cpu: 4, memory: 16Gi}}]";

fn pod(name: &str, metadata: &str, spec: &str) -> String {
    format!(
        "---\n{{apiVersion: v1, kind: Pod, metadata: {{name: {name}, {metadata}}}, spec: {{{spec}}}}}\n"
    )
}

fn containers(resources: &str) -> String {
    format!("containers: [{{name: app, image: 'app:1', resources: {{{resources}}}}}]")
}

/// One pod on each node, and one that fits on neither.
fn three_pods() -> String {
    let small = containers("requests: {cpu: 500m, memory: 1Gi}, limits: {memory: 2Gi}");
    [
        scenario(TWO_NODES),
        pod(
            "web",
            "labels: {tier: front}",
            &format!("{small}, nodeName: node-0"),
        ),
        pod(
            "db",
            "namespace: data, labels: {tier: back}",
            &format!("{small}, nodeName: node-1"),
        ),
        pod("big", "", &containers("requests: {cpu: 50}")),
    ]
    .concat()
}

fn printed(words: &str, input: &str) -> String {
    let words = shlex::split(words).expect("the quotes are closed");
    let words: Vec<&str> = words.iter().map(String::as_str).chain(["-"]).collect();
    let output = podsim(&words, input);
    let stderr = String::from_utf8_lossy(&output.stderr);
    assert!(output.status.success(), "{stderr}");
    String::from_utf8_lossy(&output.stdout).into_owned()
}

#[test]
fn pods_of_every_namespace_are_listed_by_namespace_and_name() {
    let expected = "\
NAMESPACE   NAME   READY   STATUS    RESTARTS   AGE
data        db     1/1     Running   0          5m3s
default     big    0/1     Pending   0          5m3s
default     web    1/1     Running   0          5m3s
";
    assert_eq!(printed("get pods --at 303s", &three_pods()), expected);
}

#[test]
fn a_bound_pod_shows_when_it_is_starting_or_terminating() {
    let status = |at: &str| {
        let words = format!("get pod/web -n default --no-headers --do 'delete pod web' --at {at}");
        let row = printed(&words, &three_pods());
        row.split_whitespace().nth(2).map(str::to_owned)
    };
    assert_eq!(status("9s").as_deref(), Some("ContainerCreating"));
    assert_eq!(status("11s").as_deref(), Some("Terminating"));
}

#[test]
fn ages_keep_two_or_three_figures() {
    let cases = [
        ("119s", "119s"),
        ("120s", "2m"),
        ("179m", "179m"),
        ("190m", "3h10m"),
        ("47h", "47h"),
        ("50h", "2d2h"),
    ];
    for (at, age) in cases {
        let row = printed(
            &format!("get pod/web --no-headers --at {at}"),
            &three_pods(),
        );
        assert_eq!(row.split_whitespace().last(), Some(age));
    }
}

#[test]
fn selectors_narrow_the_list() {
    let names = |flags: &str| printed(&format!("get pods -o name {flags}"), &three_pods());
    assert_eq!(names("-l tier"), "pod/db\npod/web\n");
    assert_eq!(
        names("-l 'tier notin (back)' -n default"),
        "pod/big\npod/web\n"
    );
    assert_eq!(names("--field-selector spec.nodeName=node-1"), "pod/db\n");
    assert_eq!(names("--field-selector status.phase!=Running"), "pod/big\n");
}

#[test]
fn a_label_column_is_headed_by_the_end_of_its_key() {
    let words = "get nodes -L topology.kubernetes.io/zone --do 'cordon node-1' --at 1m";
    let expected = "\
NAME     STATUS                     ROLES    AGE   VERSION   ZONE
node-0   Ready                      <none>   60s   v1.34     a
node-1   Ready,SchedulingDisabled   <none>   60s   v1.34     b
";
    assert_eq!(printed(words, &scenario(TWO_NODES)), expected);
}

#[test]
fn several_kinds_get_a_table_each_and_qualified_names() {
    let input = scenario(TWO_NODES) + &deployment("web", 3, "") + &budget("web", "minAvailable: 2");
    let expected = "\
NAME                  READY   UP-TO-DATE   AVAILABLE   AGE
deployment.apps/web   3/3     3            3           10s

NAME                             MIN AVAILABLE   MAX UNAVAILABLE   ALLOWED DISRUPTIONS   AGE
poddisruptionbudget.policy/web   2               N/A               1                     10s
";
    assert_eq!(printed("get deploy,pdb -n default", &input), expected);
}

#[test]
fn events_are_selected_by_their_fields() {
    let events = get(
        "events",
        &three_pods(),
        &["--field-selector", "type=Warning"],
    );
    assert_eq!(texts(&events, "/involvedObject/name"), ["big"]);
    assert_eq!(texts(&events, "/reason"), ["FailedScheduling"]);
}

#[test]
fn an_empty_list_is_no_error_but_a_missing_name_is() {
    let empty = podsim(&["get", "pods", "-n", "nope", "-"], &three_pods());
    assert!(empty.status.success() && empty.stdout.is_empty());
    let notice = b"\nNo resources found in nope namespace.\n";
    assert!(empty.stderr.ends_with(notice));
    assert!(get("jobs", &three_pods(), &[]).is_empty());

    let missing = podsim(&["get", "deploy/nope", "-"], &three_pods());
    assert_eq!(missing.status.code(), Some(2));
    assert!(
        String::from_utf8_lossy(&missing.stderr).contains("deployments.apps \"nope\" not found")
    );
}

#[test]
fn a_name_written_as_a_second_word_is_corrected() {
    let output = podsim(&["describe", "pod", "web", "-"], &three_pods());
    assert!(String::from_utf8_lossy(&output.stderr).contains("write pod/web"));
}

#[test]
fn a_failed_command_is_mentioned_beside_the_list() {
    let output = podsim(&["get", "pods", "-", "--do", "drain node-0"], &three_pods());
    assert!(output.status.success());
    assert!(String::from_utf8_lossy(&output.stderr).contains("warning: `drain node-0` failed"));
}

#[test]
fn a_node_is_described_with_what_its_pods_have_been_given() {
    let expected = "\
Non-terminated Pods:  (1 in total)
  Namespace           Name   CPU Requests  CPU Limits  Memory Requests  Memory Limits  Age
  ---------           ----   ------------  ----------  ---------------  -------------  ---
  default             web    500m (12%)    0 (0%)      1Gi (6%)         2Gi (12%)      10s
Allocated resources:
  (Total limits may be over 100 percent, i.e., overcommitted.)
  Resource           Requests    Limits
  --------           --------    ------
  cpu                500m (12%)  0 (0%)
  memory             1Gi (6%)    2Gi (12%)
  ephemeral-storage  0 (0%)      0 (0%)
";
    let text = printed("describe node/node-0", &three_pods());
    assert!(text.contains(expected), "{text}");
}

#[test]
fn a_pending_pod_is_described_with_its_event() {
    let expected = "\
Conditions:
  Type           Status
  PodScheduled   False
Volumes:         <none>
QoS Class:       Burstable
Node-Selectors:  <none>
Tolerations:     node.kubernetes.io/not-ready:NoExecute op=Exists for 300s
                 node.kubernetes.io/unreachable:NoExecute op=Exists for 300s
Events:
  Type     Reason            Age   From               Message
  ----     ------            ----  ----               -------
  Warning  FailedScheduling  10s   default-scheduler  0/2 nodes are available: 2 Insufficient cpu.";
    let text = printed("describe pod/big", &three_pods());
    assert!(text.contains(expected), "{text}");
}

const MARKER: &str = "hunter2";
const EVERY_KIND: &str = "all,nodes,ns,pdb,pc,pv,pvc,sc";

/// Every kind of workload, with the marker wherever a secret may be, and labels that YAML would
/// take for other types.
fn workloads_with_secrets() -> String {
    let metadata = |name: &str| format!("{{name: {name}, annotations: {{note: {MARKER}}}}}");
    let template = |name: &str, restart: &str| {
        format!(
            "{{metadata: {{labels: {{app: {name}, flag: 'yes', version: '1.10', hash: '5e74912'}}, annotations: {{note: {MARKER}}}}},
            spec: {{restartPolicy: {restart}, containers: [{{name: app, image: 'app:1', args: [{MARKER}], command: [{MARKER}],
            env: [{{name: KEY, value: {MARKER}}}], lifecycle: {{preStop: {{exec: {{command: [{MARKER}]}}}}}}}}]}}}}"
        )
    };
    let object = |version: &str, kind: &str, name: &str, spec: String| {
        format!(
            "---\n{{apiVersion: {version}, kind: {kind}, metadata: {}, spec: {{{spec}}}}}\n",
            metadata(name)
        )
    };
    let app = |kind: &str, name: &str| {
        let spec = format!(
            "selector: {{matchLabels: {{app: {name}}}}}, template: {}",
            template(name, "Always")
        );
        object("apps/v1", kind, name, spec)
    };
    let job = format!("template: {}", template("job", "Never"));
    let bare = format!(
        "containers: [{{name: app, image: 'app:1', env: [{{name: KEY, value: {MARKER}}}]}}]"
    );
    [
        scenario(TWO_NODES),
        app("Deployment", "web"),
        app("StatefulSet", "db"),
        app("DaemonSet", "agent"),
        object("v1", "ReplicationController", "old", format!("selector: {{app: old}}, template: {}", template("old", "Always"))),
        object("batch/v1", "CronJob", "nightly", format!("schedule: '0 3 * * *', jobTemplate: {{metadata: {}, spec: {{{job}}}}}", metadata("run"))),
        object("batch/v1", "Job", "once", job),
        object("v1", "Pod", "bare", bare),
        format!("---\n{{apiVersion: v1, kind: Secret, metadata: {{name: key}}, stringData: {{key: {MARKER}}}}}\n"),
    ]
    .concat()
}

#[test]
fn env_args_annotations_and_secrets_reach_no_output() {
    let commands = [
        format!("get {EVERY_KIND},events -o json"),
        format!("get {EVERY_KIND} -o yaml"),
        format!("get {EVERY_KIND},events -o wide --show-labels"),
        format!("describe {EVERY_KIND}"),
        "fit --workload web".to_owned(),
        "fit --workload db -o json".to_owned(),
        "drill".to_owned(),
        "drill -o json".to_owned(),
    ];
    for command in commands {
        let words: Vec<&str> = command.split(' ').chain(["-"]).collect();
        let output = podsim(&words, &workloads_with_secrets());
        assert!(!output.stdout.is_empty(), "{command}: {output:?}");
        let text = String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned();
        assert!(!text.contains(MARKER), "{command}");
    }
}

#[test]
fn a_printed_list_reads_back_as_the_same_cluster() {
    let input = workloads_with_secrets();
    let restart = "--do 'rollout restart deploy/web' --do 'rollout restart sts/db' --do 'rollout restart ds/agent'";
    let first = printed(&format!("get {EVERY_KIND} -o json {restart}"), &input);
    let pods = |list: &str| {
        let pods = get("pods", list, &[]);
        [
            "/metadata/uid",
            "/spec/nodeName",
            "/metadata/labels/flag",
            "/metadata/labels/version",
            "/metadata/labels/hash",
        ]
        .map(|pointer| texts(&pods, pointer))
    };
    let yaml = printed(&format!("get {EVERY_KIND} -o yaml {restart}"), &input);
    assert_eq!(pods(&yaml), pods(&first));
    for list in [first, yaml] {
        // web, db, two agents, old, once and bare
        let metrics = &run(&list, &[])["metrics"];
        assert_eq!(metrics["podsCreated"], 7);
        assert_eq!(metrics["podsScheduled"], 0);
        assert_eq!(
            json(&["get", "rs"], &list, &[])["items"]
                .as_array()
                .map(Vec::len),
            Some(2)
        );
    }
}
