//! The descheduler. Nodes have 4 cpus, and the first cycle is at 120 s.

use super::{Played, budget, deployment, play, pool, running, scenario, try_play};

const TAINTS: &str = "RemovePodsViolatingNodeTaints";
const SPREAD: &str = "RemovePodsViolatingTopologySpreadConstraint";
const TAINT_FIRST_NODE: &str = "taint node p-0 repair=disk:NoSchedule";

fn policy(plugin: &str, arguments: &str, evictor: &str, limits: &str) -> String {
    let phase = if plugin.contains("Violating") && plugin != SPREAD {
        "deschedule"
    } else {
        "balance"
    };
    format!(
        "{{apiVersion: descheduler/v1alpha2, kind: DeschedulerPolicy, profiles: [{{name: only,
          pluginConfig: [{{name: DefaultEvictor, args: {{{evictor}}}}}, {{name: {plugin}, args: {{{arguments}}}}}],
          plugins: {{{phase}: {{enabled: [{plugin}]}}}}}}], {limits}}}"
    )
}

/// Three nodes, one in each of the zones a, b and c.
fn cluster(fields: &str) -> String {
    scenario(&format!(
        "nodePools: [{}], {fields}",
        pool("p", "count: 3, zones: [a, b, c]")
    ))
}

/// Runs the command, and then one cycle.
fn one_cycle(policy: String, command: &str, pods: &[String]) -> Played {
    let steps = if command.is_empty() {
        String::new()
    } else {
        format!("timeline: [{{at: 1s, kubectl: '{command}'}}]")
    };
    play(&[&[cluster(&format!("duration: 3m, {steps}")), policy], pods].concat())
}

/// `counts[i]` pods of `web` on node i.
fn web(counts: [usize; 3], cpu: &str, fields: &str) -> Vec<String> {
    let nodes = (0..3).flat_map(|node| std::iter::repeat_n(node, counts[node]));
    let pod = |(index, node)| {
        running(
            &format!("web-{index}"),
            "web",
            &format!("p-{node}"),
            cpu,
            "",
            fields,
        )
    };
    nodes.enumerate().map(pod).collect()
}

fn evicted(plugin: &str, arguments: &str, command: &str, pods: &[String]) -> Vec<String> {
    let played = one_cycle(policy(plugin, arguments, "", ""), command, pods);
    played
        .events(plugin)
        .iter()
        .map(|event| event.1.to_owned())
        .collect()
}

#[test]
fn low_node_utilization_evicts_until_the_full_node_is_at_its_target() {
    // 8 pods of 12.5% are 100%; 5 leave 62.5%, and 4 leave 50%, which is no longer above 50%.
    let arguments = "thresholds: {cpu: 20}, targetThresholds: {cpu: 50}";
    let count = |counts| {
        evicted(
            "LowNodeUtilization",
            arguments,
            "",
            &web(counts, "500m", ""),
        )
        .len()
    };
    assert_eq!(count([8, 0, 0]), 4);
    // The one node within 20% has room for 2000m - 500m, which is three pods.
    assert_eq!(count([8, 1, 2]), 3);
    assert_eq!(count([8, 2, 2]), 0);
}

#[test]
fn low_node_utilization_takes_the_lowest_priority_first() {
    let pod = |name, priority: i32| {
        running(
            name,
            name,
            "p-0",
            "1500m",
            "",
            &format!("priority: {priority}"),
        )
    };
    let arguments = "thresholds: {cpu: 20}, targetThresholds: {cpu: 50}";
    assert_eq!(
        evicted(
            "LowNodeUtilization",
            arguments,
            "",
            &[pod("a", 9), pod("b", 1)]
        ),
        ["b"]
    );
}

#[test]
fn deviation_thresholds_are_measured_from_the_mean() {
    // 87.5, 50 and 12.5% have the mean 50%. Two pods bring the first within 50 + 15.
    let arguments =
        "useDeviationThresholds: true, thresholds: {cpu: 15}, targetThresholds: {cpu: 15}";
    assert_eq!(
        evicted(
            "LowNodeUtilization",
            arguments,
            "",
            &web([7, 4, 1], "500m", "")
        )
        .len(),
        2
    );
}

#[test]
fn high_node_utilization_empties_the_quiet_nodes_while_the_others_have_room() {
    let count = |counts| {
        evicted(
            "HighNodeUtilization",
            "thresholds: {cpu: 25}",
            "",
            &web(counts, "500m", ""),
        )
        .len()
    };
    assert_eq!(count([4, 2, 1]), 3);
    assert_eq!(count([7, 2, 1]), 1);
    assert_eq!(count([2, 2, 1]), 0);
}

#[test]
fn remove_duplicates_leaves_each_node_its_share_rounded_up() {
    // ceil(7 / 3) = 3, so two of the five go. With two nodes allowed, ceil(7 / 2) = 4.
    let pods = web([5, 2, 0], "100m", "");
    assert_eq!(evicted("RemoveDuplicates", "", "", &pods).len(), 2);
    assert_eq!(
        evicted("RemoveDuplicates", "", "cordon p-2", &pods).len(),
        1
    );
    assert_eq!(
        evicted(
            "RemoveDuplicates",
            "excludeOwnerKinds: [ReplicaSet]",
            "",
            &pods
        )
        .len(),
        0
    );
}

#[test]
fn topology_spread_moves_the_fewest_pods_that_restore_the_skew() {
    let spread = |when: &str| {
        format!(
            "topologySpreadConstraints: [{{maxSkew: 1, topologyKey: topology.kubernetes.io/zone,
            whenUnsatisfiable: {when}, labelSelector: {{matchLabels: {{app: web}}}}}}]"
        )
    };
    let count = |counts, when, arguments, command| {
        evicted(
            SPREAD,
            arguments,
            command,
            &web(counts, "100m", &spread(when)),
        )
        .len()
    };
    // 0, 6, 6 has the mean 4. Each full zone gives min(6 - 4, 4 - 0, ceil(5 / 2)) = 2.
    assert_eq!(count([0, 6, 6], "DoNotSchedule", "", ""), 4);
    assert_eq!(count([3, 4, 4], "DoNotSchedule", "", ""), 0);
    assert_eq!(count([0, 6, 6], "ScheduleAnyway", "", ""), 0);
    assert_eq!(
        count(
            [0, 6, 6],
            "ScheduleAnyway",
            "constraints: [ScheduleAnyway]",
            ""
        ),
        4
    );
    assert_eq!(count([0, 6, 6], "DoNotSchedule", "", "cordon p-0"), 0);
    assert_eq!(
        count(
            [0, 6, 6],
            "DoNotSchedule",
            "topologyBalanceNodeFit: false",
            "cordon p-0"
        ),
        4
    );
}

#[test]
fn node_affinity_evicts_only_if_another_node_is_better() {
    let term = "{matchExpressions: [{key: disk, operator: Exists}]}";
    let required = format!("{{nodeSelectorTerms: [{term}]}}");
    let preferred = format!("[{{weight: 1, preference: {term}}}]");
    for (kind, rule) in [("required", required), ("preferred", preferred)] {
        let kind = format!("{kind}DuringSchedulingIgnoredDuringExecution");
        let pods = web(
            [1, 0, 0],
            "1",
            &format!("affinity: {{nodeAffinity: {{{kind}: {rule}}}}}"),
        );
        let count = |command| {
            evicted(
                "RemovePodsViolatingNodeAffinity",
                &format!("nodeAffinityType: [{kind}]"),
                command,
                &pods,
            )
            .len()
        };
        assert_eq!(
            [
                count("label node p-1 disk=ssd"),
                count("label node p-0 disk=ssd"),
                count("")
            ],
            [1, 0, 0],
            "{kind}"
        );
    }
}

#[test]
fn node_taints_evicts_the_pods_that_do_not_tolerate_a_listed_taint() {
    let count = |arguments, command, fields| {
        evicted(TAINTS, arguments, command, &web([2, 1, 0], "1", fields)).len()
    };
    assert_eq!(count("", TAINT_FIRST_NODE, ""), 2);
    assert_eq!(count("", "cordon p-0", ""), 2);
    assert_eq!(
        count(
            "",
            TAINT_FIRST_NODE,
            "tolerations: [{key: repair, operator: Exists}]"
        ),
        0
    );
    assert_eq!(
        count("excludedTaints: [repair=disk]", TAINT_FIRST_NODE, ""),
        0
    );
    assert_eq!(count("includedTaints: [other]", TAINT_FIRST_NODE, ""), 0);
    let soft = "taint node p-0 repair:PreferNoSchedule";
    assert_eq!(
        [
            count("", soft, ""),
            count("includePreferNoSchedule: true", soft, "")
        ],
        [0, 2]
    );
}

#[test]
fn of_the_pods_that_repel_each_other_one_stays() {
    let apart = "affinity: {podAntiAffinity: {requiredDuringSchedulingIgnoredDuringExecution:
        [{topologyKey: kubernetes.io/hostname, labelSelector: {matchLabels: {app: web}}}]}}";
    let pods = web([3, 1, 0], "1", apart);
    assert_eq!(
        evicted("RemovePodsViolatingInterPodAntiAffinity", "", "", &pods),
        ["web-0", "web-1"]
    );
}

#[test]
fn the_default_evictor_protects_pods_until_it_is_told_otherwise() {
    let pod = |metadata, fields| running("web-0", "web", "p-0", "1", metadata, fields);
    let scratch = "volumes: [{name: tmp, emptyDir: {}}]";
    let critical = "priorityClassName: system-cluster-critical, priority: 2000000000";
    for (pod, evictor, expected) in [
        (
            pod("", "").replace("controller: true", "controller: false"),
            "",
            0,
        ),
        (pod("", scratch), "", 0),
        (pod("", scratch), "evictLocalStoragePods: true", 1),
        (
            pod("", scratch),
            "podProtections: {defaultDisabled: [PodsWithLocalStorage]}",
            1,
        ),
        (
            pod(
                "annotations: {descheduler.alpha.kubernetes.io/evict: ''}",
                scratch,
            ),
            "",
            1,
        ),
        (pod("", critical), "", 0),
        (pod("", critical), "evictSystemCriticalPods: true", 1),
        (pod("", "priority: 10"), "priorityThreshold: {value: 10}", 0),
        (pod("", ""), "ignorePodsWithoutPDB: true", 0),
        (pod("", ""), "minReplicas: 2", 0),
        (pod("", ""), "labelSelector: {matchLabels: {app: db}}", 0),
        (pod("", ""), "nodeFit: true", 1),
        (
            pod("", "nodeSelector: {topology.kubernetes.io/zone: a}"),
            "nodeFit: true",
            0,
        ),
    ] {
        let played = one_cycle(
            policy(TAINTS, "", evictor, ""),
            TAINT_FIRST_NODE,
            std::slice::from_ref(&pod),
        );
        assert_eq!(played.events(TAINTS).len(), expected, "{evictor}: {pod}");
    }
}

#[test]
fn limits_budgets_and_age_put_evictions_off_to_later_cycles() {
    let seconds = |evictor, limits, extra: &[String]| {
        let steps = format!("timeline: [{{at: 1s, kubectl: '{TAINT_FIRST_NODE}'}}]");
        let input = [
            &[cluster(&steps), policy(TAINTS, "", evictor, limits)],
            extra,
            &web([3, 0, 0], "1", ""),
        ];
        play(&input.concat()).seconds_of(TAINTS)
    };
    assert_eq!(
        seconds("", "maxNoOfPodsToEvictPerNode: 2", &[]),
        [120, 120, 240]
    );
    assert_eq!(
        seconds("", "maxNoOfPodsToEvictPerNamespace: 1", &[]),
        [120, 240, 360]
    );
    assert_eq!(seconds("", "maxNoOfPodsToEvictTotal: 0", &[]), [0; 0]);
    assert_eq!(
        seconds("", "", &[budget("web", "minAvailable: 2")]),
        [120, 240, 360]
    );
    assert_eq!(seconds("minPodAge: 9m", "", &[]), [600; 3]);
}

#[test]
fn an_eviction_loop_is_named_and_stopped_after_an_hour() {
    // The pods may only run on the node that they are evicted from. The first replacement goes at
    // 240 s, and the loop has lasted an hour at 3840 s.
    let pinned = deployment(
        "web",
        3,
        "cpu: 1",
        "nodeSelector: {topology.kubernetes.io/zone: a}",
    );
    let levelling = policy(
        "LowNodeUtilization",
        "thresholds: {cpu: 20}, targetThresholds: {cpu: 20}",
        "",
        "",
    );
    let played = play(&[cluster(""), levelling, pinned]);
    let loop_name = "the descheduler's LowNodeUtilization evicts the pods of default/web, and then their replacements";
    assert_eq!(played.summary.endless.as_deref(), Some(loop_name));
    assert_eq!(played.seconds_of("LowNodeUtilization").last(), Some(&3840));
}

#[test]
fn other_plugins_are_named_and_bad_thresholds_are_refused() {
    assert!(
        one_cycle(policy("PodLifeTime", "", "", ""), "", &[]).leaves_out("the plugin PodLifeTime")
    );
    let crossed = policy(
        "LowNodeUtilization",
        "thresholds: {cpu: 60}, targetThresholds: {cpu: 50}",
        "",
        "",
    );
    let error = try_play(&[cluster(""), crossed]).err().unwrap();
    assert!(
        error.contains("`thresholds` for cpu is above `targetThresholds`"),
        "{error}"
    );
}

#[test]
fn a_loop_does_not_end_a_run_whose_timeline_has_more_to_bring() {
    let pinned = deployment(
        "web",
        3,
        "cpu: 1",
        "nodeSelector: {topology.kubernetes.io/zone: a}",
    );
    let levelling = policy(
        "LowNodeUtilization",
        "thresholds: {cpu: 20}, targetThresholds: {cpu: 20}",
        "",
        "",
    );
    let played = play(&[
        cluster("timeline: [{at: 3h, kubectl: delete deploy/web}]"),
        levelling,
        pinned,
    ]);
    assert_eq!(played.summary.endless, None);
    assert_eq!(played.summary.simulated_seconds, 10_802.0);
}
