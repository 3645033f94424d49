# Only ordinals from the partition up are updated, and a pod below it comes back with the old
# template.
apiVersion: podsim/v1
kind: Scenario
metadata:
  name: statefulset-partition
  annotations:
    oracle/checks: |
      24s db images
      34s db images
      48s db images
spec:
  duration: 50s
  timing: {podStartup: 1s, podShutdown: 1s}
  nodePools:
  - name: node
    count: 3
    allocatable: {cpu: 4, memory: 16Gi}
  timeline:
  - at: 10s
    kubectl: >-
      set image statefulset/db app=app:2
  - {at: 26s, kubectl: delete pod db-0 --wait=false}
  - at: 36s
    kubectl: >-
      patch statefulset db -p '{"spec":{"updateStrategy":{"rollingUpdate":{"partition":0}}}}'
---
apiVersion: apps/v1
kind: StatefulSet
metadata: {name: db}
spec:
  replicas: 4
  serviceName: db
  updateStrategy: {type: RollingUpdate, rollingUpdate: {partition: 2}}
  selector:
    matchLabels: {app: db}
  template:
    metadata:
      labels: {app: db}
    spec:
      containers:
      - {name: app, image: 'app:1'}
