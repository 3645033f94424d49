//! Commands are parsed before the run, with kubectl's syntax.

use super::{THREE_NODES, assert_has, folder, names, path_in, pod};
use crate::support::{get, refusal, scenario, texts};

#[test]
fn flags_may_come_anywhere_and_in_any_of_kubectls_forms() {
    let input = pod("a, namespace: shop, labels: {tier: web}", "") + &pod("b, namespace: shop", "");
    let forms = [
        "kubectl -n shop delete po a",
        "delete pod/a --namespace=shop",
        "delete -nshop Pods -l 'tier in (web, db)'",
        "delete pods --all-namespaces --selector tier",
        "delete pod -n shop --field-selector metadata.name!=b",
    ];
    for command in forms {
        assert_eq!(
            names("pods", &input, &["--do", command]),
            ["b"],
            "{command}"
        );
    }
}

#[test]
fn what_kubectl_would_not_run_is_refused_before_the_run() {
    let cases = [
        ("drian node-0", "did you mean `drain`?"),
        (
            "drain node-0 --ignore-daemonset",
            "did you mean --ignore-daemonsets?",
        ),
        ("delete pods", "no name, label selector, or --all"),
        ("delete widgets a", "no resource type \"widgets\""),
        ("taint nodes node-0 a=b:Never", "invalid taint effect"),
        ("scale deploy/web --replicas=-1", "a count of 0 or more"),
        ("label node node-0 'a b=c'", "not a label key"),
        (
            "get pods --field-selector spec.node=a",
            "field label not supported",
        ),
        ("get pods | head", "needs a shell"),
        ("cordon $(node)", "only for a Scenario's steps"),
        ("apply -f missing.yaml", "does not exist"),
    ];
    for (command, cause) in cases {
        assert_has(&refusal("", &["--nodes", "1", "--do", command]), &[cause]);
    }
}

#[test]
fn generators_make_what_kubectls_do() {
    let commands = [
        "--do",
        "create deployment web --image=registry.example/team/nginx:1.27 --replicas=2",
        "--do",
        "run one --image=busybox",
    ];
    let pods = get("pods", "", &[&THREE_NODES[..], &commands].concat());
    assert_eq!(
        texts(&pods, "/spec/containers/0/name"),
        ["one", "nginx", "nginx"]
    );
    assert_eq!(pods[0]["metadata"]["labels"]["run"], "one");
    assert_eq!(pods[1]["metadata"]["labels"]["app"], "web");
}

#[test]
fn a_script_may_have_comments_prompts_and_continued_lines() {
    let script = b"# a lab\r\n\r\n$ kubectl apply \\\r\n  -f pod.yaml  # beside the script\r\n";
    let folder = folder(&[
        ("lab.sh", script),
        ("pod.yaml", pod("a", "").as_bytes()),
        ("bad.sh", b"cordon a\n\nfrob\n"),
    ]);
    assert_eq!(
        names("pods", "", &["--script", &path_in(&folder, "lab.sh")]),
        ["a"]
    );
    assert_has(
        &refusal("", &["--script", &path_in(&folder, "bad.sh")]),
        &["bad.sh:3", "unknown command"],
    );
}

#[test]
fn the_picked_node_is_put_into_applied_objects() {
    let pinned = "{kind: Pod, metadata: {name: 'on-$(node)'}, spec: {nodeName: $(node), containers: [{name: app}]}}";
    let pods = get(
        "pods",
        &scenario(&format!("timeline: [{{nodes: {{}}, apply: [{pinned}]}}]")),
        &THREE_NODES,
    );
    assert_eq!(
        texts(&pods, "/metadata/name"),
        ["on-node-0", "on-node-1", "on-node-2"]
    );
    assert_eq!(
        texts(&pods, "/spec/nodeName"),
        ["node-0", "node-1", "node-2"]
    );
}
