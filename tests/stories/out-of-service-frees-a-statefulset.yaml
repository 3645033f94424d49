# The out-of-service taint lets a StatefulSet replace its pod on a dead node.
apiVersion: podsim/v1
kind: Scenario
metadata:
  name: out-of-service-frees-a-statefulset
  annotations:
    oracle/checks: |
      62s db node
      89s db count
spec:
  duration: 89s
  timing: {podStartup: 1s, podShutdown: 1s}
  nodePools:
  - name: node
    count: 3
    allocatable: {cpu: 4, memory: 16Gi}
  timeline:
  - at: 3s
    nodes: {selector: kubernetes.io/hostname=node-0}
    fail: {}
  - at: 63s
    kubectl: >-
      taint node node-0 node.kubernetes.io/out-of-service=nodeshutdown:NoExecute
---
apiVersion: apps/v1
kind: StatefulSet
metadata: {name: db}
spec:
  serviceName: db
  selector:
    matchLabels: {app: db}
  template:
    metadata:
      labels: {app: db}
    spec:
      affinity:
        nodeAffinity:
          preferredDuringSchedulingIgnoredDuringExecution:
          - weight: 100
            preference:
              matchExpressions:
              - {key: kubernetes.io/hostname, operator: In, values: [node-0]}
      containers:
      - {name: app, image: 'app:1'}
