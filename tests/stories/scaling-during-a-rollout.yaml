# Scaling a Deployment whose rollout is stuck shares the change among its ReplicaSets. While it is
# paused, a new template starts nothing.
apiVersion: podsim/v1
kind: Scenario
metadata:
  name: scaling-during-a-rollout
  annotations:
    oracle/checks: |
      12s web images
      20s web images
      28s web images
      36s web images
spec:
  duration: 38s
  timing: {podStartup: 1s, podShutdown: 1s}
  nodePools:
  - name: node
    count: 3
    allocatable: {cpu: 4, memory: 16Gi}
  timeline:
  - at: 6s
    kubectl: >-
      patch deployment web -p '{"spec":{"template":{"metadata":{"annotations":{"podsim/startup":"never"}},
      "spec":{"containers":[{"name":"app","image":"app:2"}]}}}}'
  - {at: 14s, kubectl: scale deployment/web --replicas=15}
  - {at: 22s, kubectl: scale deployment/web --replicas=4}
  - at: 30s
    kubectl: [rollout pause deployment/web, 'set image deployment/web app=app:3', scale deployment/web --replicas=8]
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: web}
spec:
  replicas: 10
  strategy: {rollingUpdate: {maxSurge: 3, maxUnavailable: 2}}
  selector:
    matchLabels: {app: web}
  template:
    metadata:
      labels: {app: web}
    spec:
      containers:
      - {name: app, image: 'app:1'}
