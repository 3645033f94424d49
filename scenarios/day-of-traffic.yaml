# A day of traffic. The HorizontalPodAutoscaler follows the load, and Cluster Autoscaler follows
# the pods. How high can the cpu target go before the lunchtime spike outruns new nodes?
#
#   podsim run scenarios/day-of-traffic.yaml
#   podsim sweep scenarios/day-of-traffic.yaml
apiVersion: podsim/v1
kind: Scenario
metadata: {name: day-of-traffic}
spec:
  duration: 24h
  params: {target: 60}
  nodePools:
  - name: general
    zones: [a, b, c]
    allocatable: {cpu: 8, memory: 32Gi}
    hourlyCost: 0.38
    autoscale: {min: 3, max: 40}
  load:
  - workload: web
    period: 24h
    cpu:
    - {at: 0h, value: 8}
    - {at: 6h, value: 8}
    - {at: 9h, value: 50}
    - {at: 12h, value: 50}
    - {at: 12h5m, value: 100}   # lunchtime: twice the load in five minutes
    - {at: 14h, value: 60}
    - {at: 20h, value: 40}
    - {at: 22h, value: 8}
  expect:
  - {metric: secondsOverloaded, workload: web, atMost: 20}   # the first pods take up to 15 s to start
  - {metric: nodesFinal, atMost: 4}
  - {metric: cost, atMost: 100}                              # the peak of 21 nodes all day would cost 192
  sweep: {seeds: 20, vary: {target: [50, 60, 70, 80, 90]}}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: web}
spec:
  replicas: 14
  selector: {matchLabels: {app: web}}
  template:
    metadata: {labels: {app: web}}
    spec:
      containers:
      - {name: web, image: web, resources: {requests: {cpu: 1, memory: 2Gi}}}
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata: {name: web}
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: web}
  minReplicas: 6
  maxReplicas: 300
  metrics:
  - type: Resource
    resource:
      name: cpu
      target:
        type: Utilization
        averageUtilization: $(target)
