# A day of random jobs beside a web service, while nodes are drained and tainted.
#
#   podsim run scenarios/busy-day.yaml                    # then open report.html
#   podsim sweep scenarios/busy-day.yaml --vary nodes=6,9,12
apiVersion: podsim/v1
kind: Scenario
metadata: {name: busy-day}
spec:
  duration: 24h
  params: {nodes: 12}
  nodePools:
  - {name: node, count: $(nodes), zones: [a, b, c], allocatable: {cpu: 8, memory: 32Gi}, hourlyCost: 0.38}

  arrivals:
  - name: jobs
    rate:                           # a quiet night, a rush after lunch
    - {at: 0h, rate: 1/m}
    - {at: 8h, rate: 4/m}
    - {at: 13h, rate: 6/m}
    - {at: 18h, rate: 2/m}
    lifetime: {lognormal: {median: 6m, sigma: 0.8}}
    requests:
      cpu: {choice: [{value: 500m, weight: 6}, {value: 1, weight: 3}, {value: 4, weight: 1}]}
      memory: {uniform: {min: 256Mi, max: 4Gi}}

  timeline:
  - at: 1h                          # every three hours, two nodes are patched, one after the other
    every: 3h
    nodes: {pick: 2}
    kubectl: ['drain $(node) --ignore-daemonsets', 'uncordon $(node)']
  # Zone c takes no new pods over lunch, and a bad disk throws everything off node-0.
  - {at: 12h, kubectl: 'taint nodes -l topology.kubernetes.io/zone=c network=flaky:NoSchedule'}
  - {at: 14h, kubectl: 'taint nodes -l topology.kubernetes.io/zone=c network-'}
  - {at: 20h, kubectl: 'taint node node-0 disk=failing:NoExecute'}
  - {at: 21h, kubectl: 'taint node node-0 disk-'}

  expect:
  - {metric: readyMin, workload: web, atLeast: 4}
  - {metric: waitP50Seconds, atMost: 1}
  - {metric: podsCompleted, atLeast: 3500}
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
      containers: [{name: web, image: 'web:1', resources: {requests: {cpu: 1, memory: 2Gi}}}]
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {name: web}
spec: {maxUnavailable: 1, selector: {matchLabels: {app: web}}}
