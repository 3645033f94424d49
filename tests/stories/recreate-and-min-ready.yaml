# Recreate waits until the old pods are gone. A rolling update waits out minReadySeconds for each
# pod.
apiVersion: podsim/v1
kind: Scenario
metadata:
  name: recreate-and-min-ready
  annotations:
    oracle/checks: |
      19s batch images
      19s slow images
      29s batch images
      29s slow images
      42s slow images
spec:
  duration: 44s
  timing: {podStartup: 1s, podShutdown: 1s}
  nodePools:
  - name: node
    count: 3
    allocatable: {cpu: 4, memory: 16Gi}
  timeline:
  - at: 14s
    kubectl: >-
      set image deployment/batch app=app:2
  - at: 14s
    kubectl: >-
      set image deployment/slow app=app:2
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: batch}
spec:
  replicas: 3
  strategy: {type: Recreate}
  selector:
    matchLabels: {app: batch}
  template:
    metadata:
      labels: {app: batch}
      annotations: {podsim/shutdown: 9s}
    spec:
      containers:
      - {name: app, image: 'app:1'}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: slow}
spec:
  replicas: 2
  minReadySeconds: 9
  selector:
    matchLabels: {app: slow}
  template:
    metadata:
      labels: {app: slow}
    spec:
      containers:
      - {name: app, image: 'app:1'}
