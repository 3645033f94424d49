# What is the fewest nodes that still hold every pod when a zone is lost?
#
# 30 replicas of one core fill 8 nodes. Two zones must hold them all, which takes 12: with 11, the
# loss of a zone of four leaves 7.
#
#   podsim run scenarios/survive-a-zone.yaml --do 'delete nodes -l topology.kubernetes.io/zone=a'
#   podsim plan scenarios/survive-a-zone.yaml --search nodes=1..50 --survive zone
apiVersion: podsim/v1
kind: Scenario
metadata: {name: survive-a-zone}
spec:
  params: {nodes: 12}
  nodePools:
  - {name: node, count: $(nodes), zones: [a, b, c], allocatable: {cpu: 4, memory: 16Gi}, hourlyCost: 0.19}
  expect:
  - {metric: readyFinal, workload: web, atLeast: 30}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: web}
spec:
  replicas: 30
  selector: {matchLabels: {app: web}}
  template:
    metadata: {labels: {app: web}}
    spec:
      containers: [{name: web, image: 'web:1', resources: {requests: {cpu: 1, memory: 2Gi}}}]
