# How often does a rollout leave the zones uneven, with and without matchLabelKeys?
#
# The spread constraint counts old and new pods together, so the new ones can end up skewed although
# it held at every step. With `matchLabelKeys: [pod-template-hash]` each revision spreads by itself.
#
#   podsim run scenarios/skewed-rollout.yaml
#   podsim sweep scenarios/skewed-rollout.yaml
apiVersion: podsim/v1
kind: Scenario
metadata: {name: skewed-rollout}
spec:
  params: {matchLabelKeys: [pod-template-hash]}
  nodePools:
  - {name: node, count: 6, zones: [a, b, c], allocatable: {cpu: 4, memory: 16Gi}}
  timeline:
  - {at: 5m, kubectl: [rollout restart deploy/web, rollout status deploy/web]}
  expect:
  - {metric: zoneSkewFinal, workload: web, atMost: 1}
  sweep:
    seeds: 200
    vary: {matchLabelKeys: [[], [pod-template-hash]]}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: web}
spec:
  replicas: 9
  selector: {matchLabels: {app: web}}
  template:
    metadata: {labels: {app: web}}
    spec:
      containers: [{name: web, image: 'web:1', resources: {requests: {cpu: 500m, memory: 1Gi}}}]
      topologySpreadConstraints:
      - topologyKey: topology.kubernetes.io/zone
        maxSkew: 1
        whenUnsatisfiable: DoNotSchedule
        labelSelector: {matchLabels: {app: web}}
        matchLabelKeys: $(matchLabelKeys)
