# A cordoned zone still counts for topology spread, so half of the pods stay Pending.
#
# Zone b has no pods and can get none. With maxSkew 1, zones a and c may then hold one each.
# This is the last step of seven-ways.yaml, without the node affinity that hid zone b.
#
#   podsim explain scenarios/cordoned-zone.yaml --pod evenly
#   podsim run scenarios/cordoned-zone.yaml --set taints=Honor     # one cure; `expect` then fails
apiVersion: podsim/v1
kind: Scenario
metadata: {name: cordoned-zone}
spec:
  params: {taints: Ignore}
  nodePools:
  - {name: node, count: 3, zones: [a, b, c], allocatable: {cpu: 4, memory: 16Gi}}
  timeline:
  - {at: 1m, kubectl: [cordon node-1, scale deployment/evenly --replicas=4]}
  expect:
  - {metric: pendingFinal, workload: evenly, atLeast: 2, atMost: 2}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: evenly}
spec:
  replicas: 0
  selector: {matchLabels: {app: evenly}}
  template:
    metadata: {labels: {app: evenly}}
    spec:
      containers: [{name: web, image: 'nginx:1.27'}]
      topologySpreadConstraints:
      - maxSkew: 1
        topologyKey: topology.kubernetes.io/zone
        whenUnsatisfiable: DoNotSchedule
        labelSelector: {matchLabels: {app: evenly}}
        nodeTaintsPolicy: $(taints)     # a cordon is a taint; Honor leaves tainted nodes out
