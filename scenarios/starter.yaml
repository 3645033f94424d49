# A Scenario to start from: does `web` stay up through a drain and the loss of a zone?
#
#   podsim run scenarios/starter.yaml                         # one run, with charts
#   podsim sweep scenarios/starter.yaml                       # a hundred seeds: how likely is it?
#   podsim plan scenarios/starter.yaml --search nodes=3..12   # the fewest nodes that pass
#
# `podsim schema` prints every field, in a form that editors complete from.
apiVersion: podsim/v1
kind: Scenario
metadata: {name: starter}
spec:
  duration: 1h
  params: {nodes: 6}                # used below as $(nodes); try --set nodes=3
  # manifests: [apps/, cluster.json]    # your own manifests, or a dump of a real cluster

  nodePools:
  - name: general                   # nodes general-0, general-1, ...
    count: $(nodes)
    zones: [a, b, c]
    allocatable: {cpu: 4, memory: 16Gi}
    hourlyCost: 0.19

  arrivals:                         # batch jobs that come at random and compete for room
  - name: jobs
    rate: 2/m
    lifetime: {exponential: {mean: 5m}}
    requests: {cpu: {choice: [250m, 500m, 1]}, memory: 1Gi}

  timeline:
  - {at: 10m, nodes: {pick: 1}, kubectl: ['drain $(node) --ignore-daemonsets --force', 'uncordon $(node)']}
  - {at: 30m, nodes: {selector: topology.kubernetes.io/zone=a}, fail: {for: 15m}}

  expect:                           # one that fails makes the exit status 1
  - {metric: readyMin, workload: web, atLeast: 3}
  - {metric: waitP99Seconds, atMost: 120}
---
# Ordinary Kubernetes objects go in the same file, or in others.
apiVersion: apps/v1
kind: Deployment
metadata: {name: web}
spec:
  replicas: 6
  selector: {matchLabels: {app: web}}
  template:
    metadata: {labels: {app: web}}
    spec:
      containers:
      - name: web
        image: web:1
        resources: {requests: {cpu: 500m, memory: 1Gi}}
      topologySpreadConstraints:
      - maxSkew: 1
        topologyKey: topology.kubernetes.io/zone
        whenUnsatisfiable: ScheduleAnyway
        labelSelector: {matchLabels: {app: web}}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {name: web}
spec:
  maxUnavailable: 1
  selector: {matchLabels: {app: web}}
