# How many nodes can be spot, if 24 of 36 replicas must always be Ready?
#
# Every three hours the cloud takes three quarters of the spot nodes back, with two minutes' notice,
# and the pool refills. Nine regular nodes would do; `plan` finds the cheapest mix that keeps the bound.
#
#   podsim run scenarios/spot-share.yaml
#   podsim plan scenarios/spot-share.yaml --search spot=0..12 --search regular=0..12
apiVersion: podsim/v1
kind: Scenario
metadata: {name: spot-share}
spec:
  duration: 24h
  params: {regular: 7, spot: 3}
  nodePools:
  - {name: regular, count: $(regular), zones: [a, b, c], allocatable: &size {cpu: 4, memory: 16Gi}, hourlyCost: 0.19}
  - {name: spot, count: $(spot), zones: [a, b, c], allocatable: *size, hourlyCost: 0.06}
  timeline:
  - {at: 1h, every: 3h, nodes: {selector: podsim/pool=spot, pick: 75%}, reclaim: {notice: 2m}}
  - {at: 1h3m, every: 3h, resize: {pool: spot, count: $(spot)}}
  expect:
  - {metric: readyMin, workload: web, atLeast: 24}
  - {metric: readyFinal, workload: web, atLeast: 36}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: web}
spec:
  replicas: 36
  selector: {matchLabels: {app: web}}
  template:
    metadata: {labels: {app: web}}
    spec:
      containers: [{name: web, image: 'web:1', resources: {requests: {cpu: 1, memory: 2Gi}}}]
