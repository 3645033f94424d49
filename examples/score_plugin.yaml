# Small and whole-node jobs share 20 nodes, under the default profile or one with our own score.
apiVersion: podsim/v1
kind: Scenario
metadata: {name: spare-empty-nodes}
spec:
  duration: 2h
  params: {profile: sparing}
  nodePools:
  - {name: node, count: 20, allocatable: {cpu: 8, memory: 32Gi}}
  arrivals:
  - name: small
    rate: 0.1/s
    requests: {cpu: 1}
    lifetime: {exponential: {mean: 10m}}
    template: {spec: {schedulerName: $(profile)}}
  - name: large
    rate: 0.005/s
    requests: {cpu: 8}
    lifetime: {exponential: {mean: 10m}}
  sweep: {seeds: 30, vary: {profile: [default-scheduler, sparing]}}
---
apiVersion: kubescheduler.config.k8s.io/v1
kind: KubeSchedulerConfiguration
profiles:
- schedulerName: default-scheduler
- schedulerName: sparing
  plugins: {score: {enabled: [{name: SpareEmptyNodes, weight: 2}]}}
