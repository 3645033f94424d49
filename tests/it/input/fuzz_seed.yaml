# Uses as much of the input language as it can, for the fuzzer to mutate.
apiVersion: podsim/v1
kind: Scenario
spec:
  duration: 1h30m
  params: {n: 3, z: [a, b]}
  timing: {podStartup: {lognormal: {median: 1.5s, sigma: 0.5}}}
  nodePools:
  - {name: a, count: $(n), zones: $(z), allocatable: {cpu: 4}, taints: ['a=b:NoSchedule'], autoscale: {max: 9}}
  - {name: b, selector: 'a notin (b),c', count: 50%}
  arrivals:
  - name: j
    rate: [{at: 0h, rate: $(n)/10m}]
    batch: {uniform: {min: 1, max: 3}}
    requests: {cpu: {choice: [{value: 250m, weight: 2}, 1]}}
  load: [{workload: web, cpu: [{at: 0h, value: 2}], period: 1d}]
  timeline:
  - {at: 1m, every: 5m, nodes: {pick: 10%}, kubectl: ['label node $(node) a=b']}
  - {nodes: {}, apply: [{kind: Namespace, metadata: {name: $(node)}}]}
  expect: [{metric: cost, atMost: 1}]
---
apiVersion: apps/v1
kind: Deployment
metadata: &a {name: web, labels: &labels {app: web}}
spec:
  replicas: $(n)
  selector: {matchLabels: *labels}
  template:
    metadata: {<<: *a, annotations: {podsim/startup: 5s}}
    spec:
      containers: [{name: c, resources: {limits: {memory: 1.5Gi}}}]
      tolerations: [{key: a, effect: NoExecute, tolerationSeconds: 1}]
      topologySpreadConstraints: [{maxSkew: 1, topologyKey: z, whenUnsatisfiable: DoNotSchedule}]
---
kind: ConfigMap
data:
  a: |
    kind: KubeSchedulerConfiguration
    profiles: [{plugins: {score: {disabled: [{name: '*'}]}}}]
