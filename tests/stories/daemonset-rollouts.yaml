# A DaemonSet's bad release takes maxUnavailable pods down, rounded up. With maxSurge it takes none.
apiVersion: podsim/v1
kind: Scenario
metadata:
  name: daemonset-rollouts
  annotations:
    oracle/checks: |
      14s agent images
      14s surging images
      26s agent images
      26s surging images
spec:
  duration: 28s
  timing: {podStartup: 1s, podShutdown: 1s}
  nodePools:
  - name: node
    count: 3
    allocatable: {cpu: 4, memory: 16Gi}
  timeline:
  - at: 6s
    kubectl: >-
      patch daemonset agent -p '{"spec":{"template":{"metadata":{"annotations":{"podsim/startup":"never"}},
      "spec":{"containers":[{"name":"app","image":"app:2"}]}}}}'
  - at: 6s
    kubectl: >-
      patch daemonset surging -p '{"spec":{"template":{"metadata":{"annotations":{"podsim/startup":"never"}},
      "spec":{"containers":[{"name":"app","image":"app:2"}]}}}}'
  - {at: 16s, kubectl: rollout undo daemonset/agent}
  - {at: 16s, kubectl: rollout undo daemonset/surging}
---
apiVersion: apps/v1
kind: DaemonSet
metadata: {name: agent}
spec:
  updateStrategy: {type: RollingUpdate, rollingUpdate: {maxUnavailable: 40%}}
  selector:
    matchLabels: {app: agent}
  template:
    metadata:
      labels: {app: agent}
    spec:
      containers:
      - {name: app, image: 'app:1'}
---
apiVersion: apps/v1
kind: DaemonSet
metadata: {name: surging}
spec:
  updateStrategy: {type: RollingUpdate, rollingUpdate: {maxSurge: 1, maxUnavailable: 0}}
  selector:
    matchLabels: {app: surging}
  template:
    metadata:
      labels: {app: surging}
    spec:
      containers:
      - {name: app, image: 'app:1'}
