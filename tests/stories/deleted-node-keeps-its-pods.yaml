# The pods of a deleted node look Ready and are not replaced until the garbage collector's
# quarantine is over.
apiVersion: podsim/v1
kind: Scenario
metadata:
  name: deleted-node-keeps-its-pods
  annotations:
    oracle/checks: |
      38s web node
      88s web count
      88s agent count
spec:
  duration: 89s
  timing: {podStartup: 1s, podShutdown: 1s}
  nodePools:
  - name: node
    count: 3
    allocatable: {cpu: 4, memory: 16Gi}
  timeline:
  - {at: 4s, kubectl: delete node node-0}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: web}
spec:
  selector:
    matchLabels: {app: web}
  template:
    metadata:
      labels: {app: web}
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
---
apiVersion: apps/v1
kind: DaemonSet
metadata: {name: agent}
spec:
  selector:
    matchLabels: {app: agent}
  template:
    metadata:
      labels: {app: agent}
    spec:
      containers:
      - {name: app, image: 'app:1'}
