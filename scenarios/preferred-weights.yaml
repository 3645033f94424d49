# Why preferred weights of 40, 35, 30 and 25 do not send every replica to the first node.
#
# A preference is one score among several. The scheduler scales the weights so that the best earns 200
# points, which puts `first` only 26 ahead of `second`. A Deployment's pods are also spread by
# default, and one replica on a node costs it more than that. The six replicas end up 2:2:1:1.
#
#   podsim get pods scenarios/preferred-weights.yaml -o wide
#   podsim explain scenarios/preferred-weights.yaml --pod web          # each plugin's score
#   podsim sweep scenarios/preferred-weights.yaml --vary best=40,60,100 --seeds 10
apiVersion: podsim/v1
kind: Scenario
metadata: {name: preferred-weights}
spec:
  params: {best: 40}
  nodePools:
  - {name: first, count: 1, allocatable: &size {cpu: 4, memory: 16Gi}}
  - {name: second, count: 1, allocatable: *size}
  - {name: third, count: 1, allocatable: *size}
  - {name: fourth, count: 1, allocatable: *size}
  - {name: other, count: 2, allocatable: *size}
  expect:                           # the fullest node has 2, and the `other` nodes have none
  - {metric: nodeSkewFinal, workload: web, atLeast: 2, atMost: 2}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: web}
spec:
  replicas: 6
  selector: {matchLabels: {app: web}}
  template:
    metadata: {labels: {app: web}}
    spec:
      containers: [{name: web, image: 'web:1', resources: {requests: {cpu: 100m, memory: 50Mi}}}]
      affinity:
        nodeAffinity:
          preferredDuringSchedulingIgnoredDuringExecution:
          - weight: $(best)
            preference: {matchExpressions: [{key: podsim/pool, operator: In, values: [first]}]}
          - weight: 35
            preference: {matchExpressions: [{key: podsim/pool, operator: In, values: [second]}]}
          - weight: 30
            preference: {matchExpressions: [{key: podsim/pool, operator: In, values: [third]}]}
          - weight: 25
            preference: {matchExpressions: [{key: podsim/pool, operator: In, values: [fourth]}]}
