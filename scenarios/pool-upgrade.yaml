# How much faster is a pool upgrade with more surge, and when do the budgets take over?
#
# Doubling maxSurge halves the time at first. Then the database, which lets one pod go at a time and
# takes two minutes to start, sets the pace, and more surge mostly takes more of `web` down at once.
#
#   podsim run scenarios/pool-upgrade.yaml
#   podsim sweep scenarios/pool-upgrade.yaml
#   podsim run scenarios/pool-upgrade.yaml --set style=eks
apiVersion: podsim/v1
kind: Scenario
metadata: {name: pool-upgrade}
spec:
  params: {surge: 4, style: aks}
  nodePools:
  - {name: node, count: 24, zones: [a, b, c], allocatable: {cpu: 4, memory: 16Gi}, hourlyCost: 0.19}
  timeline:
  - {at: 15m, upgrade: {pool: node, maxSurge: $(surge), style: $(style)}}
  expect:
  - {metric: upgradeSeconds, atMost: 1800}
  - {metric: readyMin, workload: web, atLeast: 45}
  - {metric: readyMin, workload: db, atLeast: 4}
  sweep: {seeds: 50, vary: {surge: [1, 2, 4, 8, 24]}}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: web}
spec:
  replicas: 60
  selector: {matchLabels: {app: web}}
  template:
    metadata: {labels: {app: web}}
    spec:
      containers: [{name: web, image: 'web:1', resources: {requests: {cpu: 1, memory: 2Gi}}}]
---
apiVersion: apps/v1
kind: StatefulSet
metadata: {name: db}
spec:
  replicas: 5
  selector: {matchLabels: {app: db}}
  template:
    metadata: {labels: {app: db}, annotations: {podsim/startup: 2m}}
    spec:
      containers: [{name: db, image: 'db:1', resources: {requests: {cpu: 1, memory: 8Gi}}}]
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {name: web}
spec: {maxUnavailable: 25%, selector: {matchLabels: {app: web}}}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {name: db}
spec: {maxUnavailable: 1, selector: {matchLabels: {app: db}}}
