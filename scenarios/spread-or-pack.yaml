# Do large jobs wait longer when the scheduler spreads small ones, or when it packs them?
#
# Small jobs take half of the cluster. Spread out, as by default, they leave no node free for a job
# that needs most of one. Both strategies meet the same arrivals, so the sweep pairs them by seed.
#
#   podsim run scenarios/spread-or-pack.yaml
#   podsim sweep scenarios/spread-or-pack.yaml
apiVersion: podsim/v1
kind: Scenario
metadata: {name: spread-or-pack}
spec:
  params: {strategy: MostAllocated}
  nodePools:
  - {name: node, count: 12, allocatable: {cpu: 16, memory: 64Gi}}
  arrivals:
  - {name: small, rate: 10/m, until: 3h, lifetime: {exponential: {mean: 10m}}, requests: {cpu: 1, memory: 4Gi}}
  - {name: large, rate: 6/h, until: 3h, lifetime: 10m, requests: {cpu: 14, memory: 56Gi}}
  expect:
  - {metric: waitMaxSeconds, atMost: 1200}
  sweep:
    vary: {strategy: [LeastAllocated, MostAllocated]}
---
apiVersion: kubescheduler.config.k8s.io/v1
kind: KubeSchedulerConfiguration
profiles:
- pluginConfig:
  - name: NodeResourcesFit
    args: {scoringStrategy: {type: $(strategy)}}
