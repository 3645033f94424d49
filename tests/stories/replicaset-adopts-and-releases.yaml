# A ReplicaSet adopts a bare pod that fits its selector and replaces one that is relabelled. Pods
# orphaned by its deletion keep running.
apiVersion: podsim/v1
kind: Scenario
metadata:
  name: replicaset-adopts-and-releases
  annotations:
    oracle/checks: |
      9s web images
      16s web images
      16s debug names
      24s web count
      32s web count
spec:
  duration: 34s
  timing: {podStartup: 1s, podShutdown: 1s}
  nodePools:
  - name: node
    count: 3
    allocatable: {cpu: 4, memory: 16Gi}
  timeline:
  - at: 3s
    apply:
    - apiVersion: apps/v1
      kind: ReplicaSet
      metadata: {name: web}
      spec:
        replicas: 3
        selector: {matchLabels: {app: web}}
        template:
          metadata: {labels: {app: web}}
          spec: {containers: [{name: app, image: 'app:1'}]}
  - {at: 11s, kubectl: label pod stray app=debug --overwrite}
  - {at: 18s, kubectl: delete replicaset web --cascade=orphan}
  - {at: 26s, kubectl: delete pods -l app=web --wait=false}
---
apiVersion: v1
kind: Pod
metadata:
  name: stray
  labels: {app: web}
spec:
  containers:
  - {name: app, image: 'bare:1'}
