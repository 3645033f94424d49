//! Random Scenarios in which scores decide: uneven nodes that come, go and change their zones.

use serde_json::{Value, json};

use super::random_clusters::{HOST, ZONE};
use crate::draw::Draw;

const APPS: usize = 5;
const WEIGHTED: [&str; 4] = [
    "NodeResourcesFit",
    "NodeResourcesBalancedAllocation",
    "PodTopologySpread",
    "InterPodAffinity",
];

impl Draw {
    fn uneven_pool(&mut self, index: usize, count: usize) -> Value {
        let zones = 0..self.pick(&[0, 1, 3, 3, 3, 5, 11]);
        let zones: Vec<_> = zones.map(|zone| format!("z{zone}")).collect();
        let cpu = self.pick(&["4", "3920m", "31851m"]);
        let memory = self.pick(&["16Gi", "14957124Ki", "100G"]);
        let mut pool = json!({"name": format!("p{index}"), "count": count, "zones": zones,
            "labels": {"disk": self.pick(&["ssd", "hdd"])}, "allocatable": {"cpu": cpu, "memory": memory}});
        if self.one_in(4) {
            pool["taints"] = json!(["slow=true:PreferNoSchedule"]);
        }
        pool
    }

    fn preference(&mut self) -> Value {
        let selector = json!({"matchLabels": {"app": format!("app-{}", self.below(APPS))}});
        let key = self.pick(&[HOST, ZONE, ZONE, "disk"]);
        json!({"weight": 1 + self.below(100), "podAffinityTerm": {"labelSelector": selector, "topologyKey": key}})
    }

    fn choosy_deployment(&mut self, app: usize) -> Value {
        let labels = json!({"app": format!("app-{app}")});
        let requests = self.pick(&[
            json!({}),
            json!({"cpu": "1"}),
            json!({"cpu": "500m", "memory": "4Gi"}),
            json!({"cpu": "137m", "memory": "1234567891"}),
        ]);
        let container =
            json!({"name": "app", "image": "app:1", "resources": {"requests": requests}});
        let mut spec = json!({"containers": [container]});
        let preferred = "preferredDuringSchedulingIgnoredDuringExecution";
        for field in ["podAffinity", "podAntiAffinity"] {
            let terms = (0..self.pick(&[0, 0, 1, 3])).map(|_| self.preference());
            spec["affinity"][field][preferred] = terms.collect();
        }
        if self.one_in(2) {
            let test = json!({"key": "disk", "operator": "In", "values": ["ssd"]});
            let term =
                json!({"weight": 1 + self.below(100), "preference": {"matchExpressions": [test]}});
            spec["affinity"]["nodeAffinity"][preferred] = json!([term]);
        }
        if self.one_in(3) {
            spec["topologySpreadConstraints"] = json!([{"maxSkew": 1 + self.below(2),
                "topologyKey": self.pick(&[ZONE, HOST]), "labelSelector": {"matchLabels": labels},
                "whenUnsatisfiable": self.pick(&["DoNotSchedule", "ScheduleAnyway"])}]);
        }
        json!({"apiVersion": "apps/v1", "kind": "Deployment", "metadata": {"name": labels["app"]},
            "spec": {"replicas": 5 + self.below(30), "selector": {"matchLabels": labels},
                "template": {"metadata": {"labels": labels}, "spec": spec}}})
    }

    fn upheaval(&mut self, count: usize) -> Value {
        let node = format!("p0-{}", self.below(count));
        let command = match self.below(7) {
            0 => format!("delete node {node}"),
            1 => format!("label node {node} {ZONE}=z{} --overwrite", self.below(4)),
            2 => format!("label node {node} {ZONE}- {HOST}-"),
            3 => format!("resize p0 {}", count - self.below(3)),
            4 => format!("resize p1 {}", count + self.below(70)),
            _ => format!("rollout restart deploy/app-{}", self.below(APPS)),
        };
        json!({"at": format!("{}s", self.below(60)), "kubectl": command, "mayFail": true})
    }

    fn weighted_config(&mut self) -> Value {
        let weights = [1, 1, 1, 2, 7, 10_000, 2_000_000_000];
        let enabled = WEIGHTED.map(|name| json!({"name": name, "weight": self.pick(&weights)}));
        let resources =
            ["cpu", "memory"].map(|name| json!({"name": name, "weight": self.pick(&[1, 1, 7])}));
        let strategy = json!({"type": self.pick(&["LeastAllocated", "MostAllocated"]), "resources": resources});
        json!({"apiVersion": "kubescheduler.config.k8s.io/v1", "kind": "KubeSchedulerConfiguration",
            "percentageOfNodesToScore": self.pick(&[0, 0, 100]),
            "profiles": [{"plugins": {"score": {"enabled": enabled}},
                "pluginConfig": [{"name": "NodeResourcesFit", "args": {"scoringStrategy": strategy}}]}]})
    }
}

/// A Scenario and its objects. One in four has more nodes than one vector has bits.
pub fn objects(seed: u64) -> Vec<Value> {
    let mut draw = Draw::new(seed);
    let count = [3, 8, 21, 180][seed as usize % 4] + draw.below(4);
    let pools: Vec<_> = (0..3).map(|index| draw.uneven_pool(index, count)).collect();
    let timeline: Vec<_> = (0..10).map(|_| draw.upheaval(count)).collect();
    let spec = json!({"seed": seed, "duration": "150s", "timing": {"nodeStartup": "5s"},
        "nodePools": pools, "timeline": timeline});
    let mut objects = vec![
        json!({"apiVersion": "podsim/v1", "kind": "Scenario", "metadata": {"name": "random"}, "spec": spec}),
        draw.weighted_config(),
    ];
    objects.extend((0..APPS).map(|app| draw.choosy_deployment(app)));
    objects
}
