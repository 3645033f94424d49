# Undo does not free an ordered StatefulSet from a pod that never gets Ready, until that pod is
# deleted by hand. A parallel one recovers.
apiVersion: podsim/v1
kind: Scenario
metadata:
  name: statefulset-undo-stays-stuck
  annotations:
    oracle/checks: |
      17s db images
      17s cache images
      28s db images
      28s cache images
      38s db images
spec:
  duration: 40s
  timing: {podStartup: 1s, podShutdown: 1s}
  nodePools:
  - name: node
    count: 3
    allocatable: {cpu: 4, memory: 16Gi}
  timeline:
  - at: 9s
    kubectl: >-
      patch statefulset db -p '{"spec":{"template":{"metadata":{"annotations":{"podsim/startup":"never"}},
      "spec":{"containers":[{"name":"app","image":"app:2"}]}}}}'
  - at: 9s
    kubectl: >-
      patch statefulset cache -p '{"spec":{"template":{"metadata":{"annotations":{"podsim/startup":"never"}},
      "spec":{"containers":[{"name":"app","image":"app:2"}]}}}}'
  - {at: 19s, kubectl: rollout undo statefulset/db}
  - {at: 19s, kubectl: rollout undo statefulset/cache}
  - {at: 30s, kubectl: delete pod db-2 --wait=false}
---
apiVersion: apps/v1
kind: StatefulSet
metadata: {name: db}
spec:
  replicas: 3
  serviceName: db
  selector:
    matchLabels: {app: db}
  template:
    metadata:
      labels: {app: db}
    spec:
      containers:
      - {name: app, image: 'app:1'}
---
apiVersion: apps/v1
kind: StatefulSet
metadata: {name: cache}
spec:
  replicas: 3
  serviceName: cache
  podManagementPolicy: Parallel
  selector:
    matchLabels: {app: cache}
  template:
    metadata:
      labels: {app: cache}
    spec:
      containers:
      - {name: app, image: 'app:1'}
