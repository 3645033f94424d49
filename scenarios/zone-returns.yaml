# Zone a is down for 20 minutes, and its pods move to b and c. When it returns, the scheduler moves
# nothing back: only the descheduler restores the spread.
#
#   podsim run scenarios/zone-returns.yaml                      # ends 4, 4, 4
#   podsim run scenarios/zone-returns.yaml --set evictions=0    # no descheduler: 0, 6, 6, and fails
apiVersion: podsim/v1
kind: Scenario
metadata: {name: zone-returns}
spec:
  duration: 1h
  params: {evictions: 2}
  deschedulingInterval: 5m
  nodePools:
  - {name: general, count: 6, zones: [a, b, c], allocatable: {cpu: 4, memory: 16Gi}}
  timeline:
  - {at: 10m, nodes: {selector: topology.kubernetes.io/zone=a}, fail: {for: 20m}}
  expect:
  - {metric: zoneSkewFinal, workload: web, atMost: 1}
  - {metric: readyMin, workload: web, atLeast: 8}
  sweep: {seeds: 20, vary: {evictions: [0, 2]}}
---
apiVersion: descheduler/v1alpha2
kind: DeschedulerPolicy
maxNoOfPodsToEvictTotal: $(evictions)   # in each cycle
profiles:
- name: spread
  pluginConfig:
  - name: RemovePodsViolatingTopologySpreadConstraint
  plugins:
    balance: {enabled: [RemovePodsViolatingTopologySpreadConstraint]}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: web}
spec:
  replicas: 12
  selector: {matchLabels: {app: web}}
  template:
    metadata: {labels: {app: web}}
    spec:
      topologySpreadConstraints:
      - maxSkew: 1
        topologyKey: topology.kubernetes.io/zone
        whenUnsatisfiable: DoNotSchedule
        nodeTaintsPolicy: Honor   # or the dead zone would still count, and keep its pods Pending
        labelSelector: {matchLabels: {app: web}}
      containers:
      - {name: web, image: web, resources: {requests: {cpu: 500m, memory: 1Gi}}}
