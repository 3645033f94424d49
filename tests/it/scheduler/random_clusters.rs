//! Random Scenarios that use every scheduling rule, for the tests of invariants.

use serde_json::{Value, json};

use crate::draw::Draw;

pub const ZONE: &str = "topology.kubernetes.io/zone";
pub const HOST: &str = "kubernetes.io/hostname";
const APPS: usize = 6;
const PRIORITIES: [(&str, i32); 3] = [("low", -5), ("usual", 10), ("high", 1000)];

impl Draw {
    fn term(&mut self, app: usize) -> Value {
        let other = self.below(APPS);
        let selector =
            json!({"matchLabels": {"app": format!("app-{}", self.pick(&[app, app, other]))}});
        json!({"labelSelector": selector, "topologyKey": self.pick(&[HOST, HOST, ZONE, "rack"])})
    }

    fn spread(&mut self, app: usize) -> Value {
        let mut constraint = self.term(app);
        constraint["maxSkew"] = self.pick(&[1, 1, 3]).into();
        constraint["whenUnsatisfiable"] = self.pick(&["DoNotSchedule", "ScheduleAnyway"]).into();
        constraint["nodeTaintsPolicy"] = self.pick(&["Honor", "Ignore"]).into();
        constraint
    }

    fn pod_spec(&mut self, app: usize) -> Value {
        let mut spec = json!({"priorityClassName": self.pick(&PRIORITIES).0});
        for (field, odds) in [("podAntiAffinity", 4), ("podAffinity", 7)] {
            if self.one_in(odds) {
                spec["affinity"][field]["requiredDuringSchedulingIgnoredDuringExecution"] =
                    json!([self.term(app)]);
            }
            if self.one_in(4) {
                let term =
                    json!({"weight": 1 + self.below(100), "podAffinityTerm": self.term(app)});
                spec["affinity"][field]["preferredDuringSchedulingIgnoredDuringExecution"] =
                    json!([term]);
            }
        }
        if self.one_in(3) {
            spec["topologySpreadConstraints"] = json!([self.spread(app)]);
        }
        if self.one_in(5) {
            spec["nodeSelector"] = json!({"disk": "ssd"});
        }
        if self.one_in(3) {
            spec["tolerations"] = json!([{"key": "spot", "operator": "Exists"}]);
        }
        if self.one_in(6) {
            spec["terminationGracePeriodSeconds"] = 0.into();
        }
        spec
    }

    fn deployment(&mut self, app: usize, nodes: usize) -> Value {
        let (labels, mut spec) = (json!({"app": format!("app-{app}")}), self.pod_spec(app));
        let requests = json!({"cpu": self.pick(&["100m", "700m", "1500m"]), "memory": self.pick(&["200Mi", "3Gi"])});
        let ports = if self.one_in(6) {
            json!([{"containerPort": 80, "hostPort": 80}])
        } else {
            json!([])
        };
        spec["containers"] = json!([{"name": "app", "image": "app:1", "resources": {"requests": requests}, "ports": ports}]);
        json!({"apiVersion": "apps/v1", "kind": "Deployment", "metadata": {"name": labels["app"]},
            "spec": {"replicas": 1 + self.below(nodes / 2 + 4), "selector": {"matchLabels": labels},
                "template": {"metadata": {"labels": labels}, "spec": spec}}})
    }

    /// More work than the nodes can take at once, so that a backlog forms.
    fn arrivals(&mut self, index: usize, nodes: usize) -> Value {
        let is_plain = self.one_in(2);
        // A few are so many that they wake as a crowd.
        let crowd = if nodes < 100 && self.one_in(4) {
            220
        } else {
            0
        };
        let spec = if is_plain {
            json!({"priorityClassName": self.pick(&PRIORITIES).0})
        } else {
            self.pod_spec(index)
        };
        let cpu = self.pick(&[
            json!({"uniform": {"min": "200m", "max": "4"}}),
            json!({"choice": ["1", "3"]}),
        ]);
        let mut stream = json!({"name": format!("jobs-{index}"), "count": crowd + 10 + self.below(nodes / 2 + 40),
            "from": format!("{}s", self.below(30)), "template": {"spec": spec},
            "onEviction": self.pick(&["restart", "drop"]),
            "requests": {"cpu": cpu, "memory": {"uniform": {"min": "100Mi", "max": "7Gi"}}},
            "lifetime": self.pick(&[json!("20s"), json!({"exponential": {"mean": "40s"}})])});
        if self.one_in(2) {
            stream["rate"] = "3/s".into();
        }
        stream
    }

    /// No step changes the rules' labels or adds a taint, so the tests can judge any binding.
    fn step(&mut self, main_nodes: usize) -> Value {
        let (node, app) = (
            format!("main-{}", self.below(main_nodes)),
            format!("app-{}", self.below(APPS)),
        );
        let command = match self.below(8) {
            0 => format!("cordon {node}"),
            1 => format!("uncordon {node}"),
            2 => format!("drain {node} --timeout=20s"),
            3 => format!("scale deploy/{app} --replicas={}", self.below(20)),
            4 => format!("rollout restart deploy/{app}"),
            5 => format!("delete pods -l app=jobs-{}", self.below(3)),
            6 => format!("taint node {node} slow=true:PreferNoSchedule --overwrite"),
            _ => format!("resize main {}", main_nodes + self.below(4)),
        };
        json!({"at": format!("{}s", self.below(90)), "kubectl": command, "mayFail": true})
    }

    fn config(&mut self) -> Value {
        let strategy =
            json!({"type": self.pick(&["LeastAllocated", "LeastAllocated", "MostAllocated"])});
        json!({"apiVersion": "kubescheduler.config.k8s.io/v1", "kind": "KubeSchedulerConfiguration",
            "profiles": [{"pluginConfig": [{"name": "NodeResourcesFit", "args": {"scoringStrategy": strategy}}]}]})
    }
}

/// A Scenario and its objects. One in four has so many nodes that only a window is searched.
pub fn objects(seed: u64) -> Vec<Value> {
    let mut draw = Draw::new(seed);
    let nodes = if seed % 4 == 3 {
        110 + draw.below(60)
    } else {
        2 + draw.below(12)
    };
    let pools = json!([
        {"name": "main", "count": nodes, "zones": ["a", "b", "c"], "allocatable": {"cpu": 4, "memory": "8Gi"}},
        {"name": "fast", "count": 1 + nodes / 8, "zones": ["a", "b"], "labels": {"disk": "ssd", "rack": "one"},
            "allocatable": {"cpu": 8, "memory": "12Gi", "pods": 6}},
        {"name": "spot", "count": 1 + nodes / 8, "labels": {"rack": "two"}, "taints": ["spot=true:NoSchedule"],
            "allocatable": {"cpu": 2, "memory": "16Gi"}},
    ]);
    let arrivals: Vec<_> = (0..3).map(|index| draw.arrivals(index, nodes)).collect();
    let timeline: Vec<_> = (0..6).map(|_| draw.step(nodes)).collect();
    let timing = draw.pick(&[json!({}), json!({"podStartup": "1s", "podShutdown": "3s"})]);
    let duration = if nodes > 100 { "100s" } else { "7m" };
    let mut objects = vec![
        json!({"apiVersion": "podsim/v1", "kind": "Scenario", "metadata": {"name": "random"},
        "spec": {"seed": seed, "duration": duration, "timing": timing, "nodePools": pools, "arrivals": arrivals, "timeline": timeline}}),
    ];
    objects.extend(PRIORITIES.map(|(name, value)| json!({"apiVersion": "scheduling.k8s.io/v1", "kind": "PriorityClass", "metadata": {"name": name}, "value": value})));
    objects.extend((0..draw.below(APPS + 1)).map(|app| draw.deployment(app, nodes)));
    objects.push(json!({"apiVersion": "policy/v1", "kind": "PodDisruptionBudget", "metadata": {"name": "app-0"},
        "spec": {"maxUnavailable": 1, "selector": {"matchLabels": {"app": "app-0"}}}}));
    objects.push(draw.config());
    objects
}
