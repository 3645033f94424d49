//! Every ordinary way to save objects gives the same objects.

use std::io::Write;

use flate2::write::GzEncoder;
use serde_json::json;

use super::{THREE_NODES, assert_has, folder, names, path_in, pod, problems};
use crate::support::{deployment, get, refusal, run, scenario};

fn json_pod(name: &str) -> serde_json::Value {
    json!({"apiVersion": "v1", "kind": "Pod", "metadata": {"name": name}, "spec": {"containers": [{"name": "app"}]}})
}

#[test]
fn encodings_line_endings_and_gzip_make_no_difference() {
    let text = pod("a", "") + &pod("b", "");
    let utf16: Vec<u8> = format!("\u{feff}{text}")
        .encode_utf16()
        .flat_map(u16::to_le_bytes)
        .collect();
    let mut gzip = GzEncoder::new(Vec::new(), Default::default());
    gzip.write_all(text.as_bytes()).unwrap();
    let forms = [
        format!("\u{feff}{text}").into_bytes(),
        text.replace('\n', "\r\n").into_bytes(),
        utf16,
        gzip.finish().unwrap(),
    ];
    for bytes in forms {
        let folder = folder(&[("pods.yaml", &bytes)]);
        assert_eq!(
            names("pods", "", &[&path_in(&folder, "pods.yaml")]),
            ["a", "b"]
        );
    }
}

#[test]
fn lists_arrays_and_streams_of_json_give_their_items() {
    let (a, b) = (json_pod("a"), json_pod("b"));
    let kindless =
        [a.clone(), b.clone()].map(|pod| json!({"metadata": pod["metadata"], "spec": pod["spec"]}));
    let forms = [
        json!({"kind": "List", "items": [a, b]}).to_string(),
        json!({"kind": "PodList", "items": kindless}).to_string(),
        json!([a, b]).to_string(),
        format!("{a}\n{b}\n"),
        format!("{a}\n---\n{b}\n"),
    ];
    for text in forms {
        assert_eq!(names("pods", &text, &[]), ["a", "b"], "{text}");
    }
}

#[test]
fn a_long_json_list_gives_its_items_however_it_is_laid_out() {
    let expected: Vec<_> = (1000..2000).map(|index| format!("pod-{index}")).collect();
    let pods: Vec<_> = expected.iter().map(|name| json_pod(name)).collect();
    let pretty = |list: serde_json::Value| serde_json::to_string_pretty(&list).unwrap();
    let compact = |list: serde_json::Value| list.to_string();
    let strays = ["a", "b", "c"].map(json_pod);
    let mut with_strays = pods.clone();
    with_strays[7]["status"] = json!({"others": strays});
    let usual = pretty(json!({"kind": "List", "items": pods}));
    let forms = [
        usual.replace('\n', "\r\n"),
        usual.replace("  ", "\t"),
        usual
            .replace("  ", "")
            .replace("\"app\"", &format!("\"app\"{:99}", "")),
        usual.replacen("},\n    {", "}, {", 7),
        usual.replace("\"items\": [\n    {", "\"items\": [{"),
        pretty(json!({"kind": "List", "a": [json_pod("stray")], "items": pods})),
        pretty(json!({"kind": "List", "items": pods, "z": [json_pod("stray")]})),
        usual,
        compact(json!({"kind": "List", "items": pods})),
        compact(json!({"kind": "List", "a": {"items": strays}, "items": pods})),
        compact(json!({"kind": "List", "items": pods, "z": strays})),
        compact(json!({"kind": "List", "items": with_strays})),
    ];
    for (index, text) in forms.iter().enumerate() {
        assert!(text.len() > 64 << 10, "form {index} is too short to be cut");
        assert_eq!(names("pods", text, &[]), expected, "form {index}");
    }
}

#[test]
fn a_slip_in_a_long_json_list_is_refused_at_its_line() {
    let pods = (0..500).map(|index| json_pod(&format!("pod-{index}")));
    let list = json!({"kind": "List", "items": pods.collect::<Vec<_>>()});
    let text = serde_json::to_string_pretty(&list).unwrap();
    let line = 1 + text
        .lines()
        .position(|line| line.contains("pod-400"))
        .unwrap();
    let folder = folder(&[(
        "pods.json",
        text.replace("\"pod-400\"", "\"pod\" \"400\"").as_bytes(),
    )]);
    let message = refusal(&pod("a", ""), &[&path_in(&folder, "pods.json")]);
    assert_has(&message, &["invalid JSON", &format!("pods.json:{line}:")]);
}

#[test]
fn a_long_yaml_list_may_share_an_anchor_between_items() {
    let item = |index: usize, spec: &str| {
        format!("- kind: Pod\n  metadata: {{name: pod-{index}}}\n  spec: {spec}\n")
    };
    let own = "{containers: [{name: app}]}";
    for (first, rest) in [(own.to_owned(), own), (format!("&spec {own}"), "*spec")] {
        let rest: String = (1..2000).map(|index| item(index, rest)).collect();
        let text = format!(
            "apiVersion: v1\nitems:\n{}{rest}kind: List\n",
            item(0, &first)
        );
        assert_eq!(run(&text, &[])["metrics"]["podsCreated"], 2000);
    }
}

#[test]
fn a_merge_key_fills_only_what_the_map_lacks() {
    let text = "kind: Pod\nmetadata: {name: a, labels: &base {tier: web, size: s}}\nspec: {containers: [{name: app}], nodeSelector: {size: l, <<: *base}}";
    assert_eq!(
        get("pods", text, &[])[0]["spec"]["nodeSelector"],
        json!({"tier": "web", "size": "l"})
    );
}

#[test]
fn unquoted_labels_keep_their_spelling() {
    let text = pod(
        "a",
        "nodeSelector: {commit: 5e74912, version: 1.10, enabled: yes, mode: 0755, gpu: }",
    );
    let expected = json!({"commit": "5e74912", "version": "1.10", "enabled": "yes", "mode": "0755", "gpu": ""});
    assert_eq!(get("pods", &text, &[])[0]["spec"]["nodeSelector"], expected);
}

#[test]
fn a_folder_is_searched_and_files_without_objects_are_counted() {
    let folder = folder(&[
        ("a.yml", pod("a", "").as_bytes()),
        ("deep/b.json", json_pod("b").to_string().as_bytes()),
        ("values.yaml", b"replicas: 3"),
        ("notes.txt", b"{{ not yaml"),
    ]);
    let path = path_in(&folder, "");
    assert_eq!(names("pods", "", &[&path]), ["a", "b"]);
    assert_has(
        &run("", &[&path])["assumptions"].to_string(),
        &["skipped 1 file"],
    );
    assert_has(
        &refusal("", &[&path_in(&folder, "values.yaml")]),
        &["values.yaml:1", "not a Kubernetes object"],
    );
}

#[test]
fn manifests_are_relative_to_their_scenario() {
    let folder = folder(&[
        ("run/s.yaml", scenario("manifests: [../apps]").as_bytes()),
        ("apps/a.yaml", pod("a", "").as_bytes()),
    ]);
    assert_eq!(names("pods", "", &[&path_in(&folder, "run/s.yaml")]), ["a"]);
}

#[test]
fn unrendered_input_gets_the_command_to_pipe_in() {
    assert_has(
        &problems("kind: Pod\nmetadata:\n  name: {{ .Release.Name }}\n"),
        &["input:3", "helm template"],
    );
    assert_has(
        &problems("kind: Kustomization\nresources: [a.yaml]\n"),
        &["kubectl kustomize"],
    );
}

#[test]
fn helm_tests_are_skipped_and_other_hooks_are_not() {
    let hook = |name, hook| {
        pod(
            &format!("{name}, annotations: {{helm.sh/hook: {hook}}}"),
            "",
        )
    };
    assert_eq!(
        names(
            "pods",
            &(hook("a", "test") + &hook("b", "pre-install")),
            &[]
        ),
        ["b"]
    );
}

#[test]
fn a_removed_version_takes_its_selector_from_its_template() {
    let old = deployment("web", 2, "").replace("apps/v1", "extensions/v1beta1");
    let old = old.replace("  selector: {matchLabels: {app: web}}\n", "");
    assert_eq!(names("pods", &old, &THREE_NODES).len(), 2);
}

#[test]
fn a_custom_resource_is_not_taken_for_the_built_in_kind_of_its_name() {
    let text = deployment("web", 2, "")
        .replace("apps/v1", "apps.kruise.io/v1")
        .replace("Deployment", "StatefulSet");
    let summary = run(&text, &THREE_NODES);
    assert_eq!(summary["metrics"]["podsCreated"], 0);
    assert_has(
        &summary["notModelled"].to_string(),
        &["StatefulSet", "operator"],
    );
}

#[test]
fn a_scheduler_configuration_is_found_inside_a_config_map() {
    let config = "kind: ConfigMap\nmetadata: {name: c}\ndata:\n  config.yaml: |\n    kind: KubeSchedulerConfiguration\n    percentageOfNodesToScore: 101\n";
    assert_has(
        &problems(config),
        &[
            "ConfigMap c, config.yaml",
            "percentageOfNodesToScore",
            "0-100",
        ],
    );
}

#[test]
fn what_is_not_modelled_is_named_once() {
    let injected = |name| {
        pod(
            &format!("{name}, labels: {{sidecar.istio.io/inject: 'true'}}"),
            "",
        )
    };
    let text = injected("a")
        + &injected("b")
        + &pod("c", "nodeSelecter: {a: b}")
        + "---\n{apiVersion: karpenter.sh/v1, kind: NodePool, metadata: {name: spot}}\n---\n{kind: Role, metadata: {name: r}}";
    let named = run(&text, &THREE_NODES)["notModelled"].take();
    assert_eq!(named.as_array().unwrap().len(), 3, "{named}");
    assert_has(
        &named.to_string(),
        &[
            "Pod a and 1 more",
            "did you mean `nodeSelector`?",
            "Karpenter",
        ],
    );
}
